"""Validation of the arguments that `explore` and `evolve` share."""

import tempfile
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.base.runtime import get_thread_count
from openended.storage.files import StrPath

MAX_THREADS = 1024


def drop_none_values(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def resolve_thread_count(threads: int | None) -> int:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads: expected 1 to {MAX_THREADS}, got {threads}")
    return threads or get_thread_count()


def prepare_output_path(out: StrPath | None, overwrite: bool) -> Path:
    """Return `out` as a path that may be written, or a temporary path if it is None."""
    if out is None:
        return Path(tempfile.mkdtemp(prefix="openended-"), "history.h5")
    path = Path(out).expanduser()
    if path.is_dir():
        raise InputError(f"out: {path} is a directory; expected a file name")
    if path.exists() and not overwrite:
        raise InputError(
            f"{path} exists; choose another name, or pass --overwrite (in Python, overwrite=True)"
        )
    return path
