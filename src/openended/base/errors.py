"""The two kinds of failure that are reported to users as one message, without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An argument, setting or file is invalid."""


class ResultError(RuntimeError):
    """A computation has no valid result: it diverged, collapsed or yielded too few samples."""


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Print an `InputError`, `ResultError` or `OSError` without a traceback, and exit with 1."""
    try:
        yield
    except (InputError, ResultError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
