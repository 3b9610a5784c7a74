"""The saved state from which an interrupted job resumes.

It is saved after 40 times the duration of the last save, and at most once a second, which bounds
its cost at about 2.5%. A truncated checkpoint is moved to ``OUTPUT.damaged-*``, and the job
continues from the save before it.
"""

import glob
import hashlib
import json
import shutil
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from openended.base.errors import InputError
from openended.storage import hdf5
from openended.storage.files import TOKEN_GLOB, StrPath, create_token
from openended.storage.lock import OutputLock

KIND = "checkpoint"
STATE_FILE = "state.h5"
_PREVIOUS_STATE_FILE = "previous.h5"
_NEXT_STATE_FILE = "next.h5"
_STATE_FILES = (STATE_FILE, _PREVIOUS_STATE_FILE)

# An interval of this many times the duration of a save keeps the cost of saving under 2.5%.
_INTERVAL_PER_SAVE_DURATION = 40
_MIN_INTERVAL_SECONDS = 1.0


class Checkpoint:
    """The lock on `output`, and a directory beside it named OUTPUT.checkpoint-KEY-OWNER.

    KEY is a hash of `settings_json` and `code`, so a job never resumes from a different job's
    state. The caller may keep its own files in `directory`. They must stay valid for the last two
    saved states, and those named `*.h5` are checked for truncation when a state is loaded.

    The constructor acquires an `OutputLock`; leaving a `with` block or `release_lock` releases it.
    It also renames the directories of `output` to a new OWNER. On a file system whose locks do not
    reach other hosts, a process that still uses the old name therefore fails at its next save.

    Raises:
        InputError: `output` is locked, or its directory is not writable.
    """

    def __init__(self, output: StrPath, settings_json: str, code: str) -> None:
        self._output = Path(output)
        self._lock = OutputLock(output)
        key = hashlib.sha256(f"{settings_json}\n{code}".encode()).hexdigest()[:16]
        self._prefix = f"{self._output.name}.checkpoint-{key}"
        owner = create_token()
        self.directory = self._output.with_name(f"{self._prefix}-{owner}")
        for directory in reversed(find_checkpoint_directories(output)):
            if _contains_state(directory):
                renamed = directory.with_name(f"{_get_prefix(directory)}-{owner}")
                with suppress(OSError):  # Another process, or a newer directory, has the name.
                    directory.rename(renamed)
                    if renamed != self.directory:
                        print(f"Not resumed, other settings or code: {renamed}", file=sys.stderr)
        self._has_state = _contains_state(self.directory)
        self._next_save_time = time.monotonic() + _MIN_INTERVAL_SECONDS

    def __enter__(self) -> Self:
        self._lock.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self.release_lock()

    def release_lock(self) -> None:
        """Release the lock on `output`, and keep the saved state."""
        self._lock.release_lock()

    def load_state(self) -> hdf5.StateDict | None:
        """Return the latest saved state that is intact, or None if there is none.

        Damaged files are moved to the directory OUTPUT.damaged-TOKEN, with a warning.
        """
        if not self._has_state:
            return None
        for name in _STATE_FILES:
            if (self.directory / name).exists() and (state := self._read_state(name)) is not None:
                return state
        self._has_state = False
        self._move_damaged_path(
            self.directory, "no intact state is left; starting from the beginning"
        )
        return None

    def is_save_due(self) -> bool:
        """Return whether the interval since the last save has elapsed."""
        return time.monotonic() >= self._next_save_time

    def save_state(self, state: Mapping[str, Any]) -> None:
        """Save `state`, and keep the previous state as a fallback.

        Raises:
            OSError: The disk is full, or another call has taken over `output`.
        """
        start_time = time.monotonic()
        next_file = self.directory / _NEXT_STATE_FILE
        names = {path.name for path in self.directory.glob("[!.]*.h5")}
        data_files = json.dumps(sorted(names - {_NEXT_STATE_FILE, *_STATE_FILES}))
        with hdf5.create_file(next_file, KIND, data_files=data_files) as file:
            hdf5.write_state(file.create_group("state", track_order=True), state)
        # Checked after writing: from here on, a takeover moves `next_file` too.
        is_renamed = self._has_state and not _contains_state(self.directory)
        if is_renamed or not self._lock.is_held:
            if not _contains_state(self.directory):
                shutil.rmtree(self.directory, ignore_errors=True)
            raise OSError(
                f"another call has taken over out={str(self._output)!r}, "
                "or its checkpoint directory was deleted"
            )
        with suppress(FileNotFoundError):
            (self.directory / STATE_FILE).replace(self.directory / _PREVIOUS_STATE_FILE)
        next_file.replace(self.directory / STATE_FILE)
        self._has_state = True
        now = time.monotonic()
        interval = _INTERVAL_PER_SAVE_DURATION * (now - start_time)
        self._next_save_time = now + max(_MIN_INTERVAL_SECONDS, interval)

    def discard_state(self) -> None:
        """Remove the directories of `output`, except those with a state of other settings or code.

        Call this once `output` is written.
        """
        for directory in find_checkpoint_directories(self._output):
            if _get_prefix(directory) == self._prefix or not _contains_state(directory):
                # The states are removed first, so that a partly removed directory is never resumed.
                for name in reversed(_STATE_FILES):
                    (directory / name).unlink(missing_ok=True)
                shutil.rmtree(directory, ignore_errors=True)

    def _read_state(self, name: str) -> hdf5.StateDict | None:
        """Return the state in the file `name`, or None if it or a data file of it is damaged."""
        state_path = self.directory / name
        try:
            with hdf5.open_file(state_path, KIND) as file:
                for data_file in json.loads(file.attrs["data_files"]):
                    if (self.directory / data_file).exists():
                        with hdf5.open_file(self.directory / data_file, None):
                            pass
                return hdf5.read_state(file["state"])
        except (InputError, OSError, KeyError, RuntimeError) as error:
            self._move_damaged_path(state_path, str(error))
            return None

    def _move_damaged_path(self, path: Path, reason: str) -> None:
        destination = self._output.with_name(f"{self._output.name}.damaged-{create_token()}")
        destination.mkdir()
        path.rename(destination / path.name)
        print(f"Warning: moved checkpoint {path} to {destination}: {reason}", file=sys.stderr)


def find_checkpoint_directories(output: StrPath) -> list[Path]:
    """Return the checkpoint directories of `output`, sorted by modification time."""
    path = Path(output)
    modification_times = {}
    for directory in path.parent.glob(f"{glob.escape(path.name)}.checkpoint-*-{TOKEN_GLOB}"):
        with suppress(FileNotFoundError):
            modification_times[directory] = directory.stat().st_mtime
    return sorted(modification_times, key=modification_times.__getitem__)


def _contains_state(directory: Path) -> bool:
    return any((directory / name).exists() for name in _STATE_FILES)


def _get_prefix(directory: Path) -> str:
    """Return the name of a checkpoint directory without its OWNER."""
    return directory.name.rpartition("-")[0]
