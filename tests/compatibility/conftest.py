import shutil
from pathlib import Path

import pytest


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """The current directory: empty but for the examples/ of release 0.1.0."""
    shutil.copytree(Path(__file__).parent / "released_docs/examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path
