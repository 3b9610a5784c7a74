#!/usr/bin/env bash
# Lets this environment import the copy of the library that the workflow itself runs on.
echo 'import os, sys; sys.path += os.environ.get("OPENENDED_LIBRARY", "").splitlines()' \
    > "$CONDA_PREFIX/lib/python3.14/site-packages/openended.pth"
