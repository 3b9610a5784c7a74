"""An exclusive lock on an output path, released by the operating system if its process dies."""

import errno
import fcntl
import os
import socket
import tempfile
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from openended.base.errors import InputError
from openended.storage.files import StrPath

# Some cluster file systems are mounted without support for locks. `Checkpoint` and the workflow
# then still stop the older of two processes at its next write.
_UNSUPPORTED_ERRNOS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}


class LockedError(InputError):
    """Another process, or another call in this one, holds the lock."""


class OutputLock:
    """Holds `flock` on the file `.NAME.lock` beside `output`, from construction to `release_lock`.

    Outside a `with` block, a later lock on `output` in the same process replaces this one, so that
    a notebook cell that creates a long-lived object can run twice.

    Args:
        description: How error messages name `output`.
        blocking: Wait for another process to release the lock instead of raising `LockedError`.

    Raises:
        LockedError: The lock is held. The message names the holder's process ID and host.
        InputError: The directory of `output` cannot be created or written to.
    """

    def __init__(self, output: StrPath, *, description: str = "", blocking: bool = False) -> None:
        output = Path(output)
        description = description or f"out={str(output)!r}"
        self._is_entered = False
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=output.parent).close()
        except OSError as error:
            raise InputError(
                f"{description}: cannot write to the directory {output.parent} ({error.strerror})"
            ) from None
        self._path = get_lock_path(output.parent.resolve() / output.name)
        if (earlier := _held_locks.get(self._path)) and not earlier._is_entered:
            earlier.release_lock()
        while not self._try_lock(description, blocking):
            self._file.close()
        self._file.truncate(0)
        self._file.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
        _held_locks[self._path] = self

    @property
    def is_held(self) -> bool:
        return not self._file.closed

    def release_lock(self) -> None:
        """Release the lock and remove its file; do nothing if it is already released."""
        if self.is_held:
            _held_locks.pop(self._path, None)
            with self._file:
                self._path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        self._is_entered = True
        return self

    def __exit__(self, *exception: object) -> None:
        self.release_lock()

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self.release_lock()

    def _try_lock(self, description: str, blocking: bool) -> bool:
        """Open and lock the file. Return False if the previous holder unlinked it concurrently."""
        self._file = self._path.open("a+b", buffering=0)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
        except BlockingIOError:
            with self._file:
                self._file.seek(0)
                holder = self._file.read().decode(errors="replace") or "another process"
            raise LockedError(f"{description} is locked by {holder}") from None
        except BaseException as error:
            if not isinstance(error, OSError) or error.errno not in _UNSUPPORTED_ERRNOS:
                self._file.close()
                raise
        try:
            return os.path.samestat(os.fstat(self._file.fileno()), self._path.stat())
        except FileNotFoundError:
            return False


def get_lock_path(output: Path) -> Path:
    """Return the path of the file that `OutputLock` locks for `output`."""
    return output.with_name(f".{output.name}.lock")


def _close_inherited_locks() -> None:
    """Close inherited lock files, so a forked worker cannot hold a killed parent's locks."""
    for lock in _held_locks.values():
        lock._file.close()
    _held_locks.clear()


_held_locks: WeakValueDictionary[Path, OutputLock] = WeakValueDictionary()
os.register_at_fork(after_in_child=_close_inherited_locks)
