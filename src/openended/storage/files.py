"""Atomic writes: a file appears under its final name only when it is complete."""

import glob
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]

TOKEN_GLOB = "[0-9a-f]" * 8
"""The glob pattern that matches the results of `create_token`."""

_write_checks: list[Callable[[Path], None]] = []


def create_token() -> str:
    """Return 8 random hexadecimal digits, to make a file name unique across processes and hosts."""
    return secrets.token_hex(4)


@contextmanager
def write_atomically(path: StrPath) -> Iterator[Path]:
    """Yield a hidden temporary path, and rename it to `path` if the block succeeds.

    The temporary name keeps the suffix, from which writers infer the format, and is unique to the
    call. The first call to succeed removes the temporary files of other calls, including those of
    killed processes. If `path` is a symbolic link, the link is replaced and its target is kept.
    """
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{create_token()}-{final.name}")
    try:
        yield partial
        try:
            # Without this, a node that loses power can leave an empty file under the final name.
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            for check in _write_checks:
                check(final)
            partial.replace(final)
        except FileNotFoundError:
            raise OSError(
                f"{final} was not written: another process removed {partial.name}"
            ) from None
    finally:
        partial.unlink(missing_ok=True)
    for leftover in final.parent.glob(f".partial-{TOKEN_GLOB}-{glob.escape(final.name)}"):
        leftover.unlink(missing_ok=True)


@contextmanager
def guard_writes(check: Callable[[Path], None]) -> Iterator[None]:
    """Make `write_atomically` call `check(path)`, which may raise, before it renames a file."""
    _write_checks.append(check)
    try:
        yield
    finally:
        _write_checks.remove(check)
