"""Finding and deleting the files of a results directory that no output path uses."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from openended.storage.lock import OutputLock
from openended.storage.records import Record
from openended.storage.store import RECORD_FILE, Entry, ResultStore

_CHECKPOINT_NAME = re.compile(r"(?P<output>.+)\.(checkpoint-[0-9a-f]{16}|damaged)-[0-9a-f]{8}")
_STUDY_ANSWERS = "answers-*.json"


@dataclass(frozen=True)
class UnusedDirectory:
    """A directory that may be deleted while no process holds the lock on `lock_target`."""

    path: Path
    description: str
    byte_count: int
    lock_target: Path


def find_unused_entries(store: ResultStore) -> list[UnusedDirectory]:
    """List the entries that no output path links to.

    Entries are excluded if their job's output path has no link, because the job that replaces them
    is unfinished. Study questions are excluded while answers to any version of them exist.
    """
    return [
        _create_item(path.parent, description, path.parent.with_name(path.parent.name[:16]))
        for path in sorted(store.directory.rglob(RECORD_FILE))
        if (description := _describe_unused_entry(store, path.parent))
    ]


def find_checkpoints(store: ResultStore) -> list[UnusedDirectory]:
    """List the checkpoints in the results directory, each of which holds unfinished work."""
    return [
        _create_item(path, "checkpoint of unfinished work", path.with_name(match["output"]))
        for path in sorted(store.root.rglob("*.*-*"))
        if (match := _CHECKPOINT_NAME.fullmatch(path.name)) and path.is_dir()
    ]


def delete_directory(item: UnusedDirectory) -> None:
    """Delete the directory of `item` while holding the lock on `item.lock_target`.

    Raises:
        LockedError: A running job holds the lock.
    """
    with OutputLock(item.lock_target, description=str(item.path)):
        # Without its outputs a record matches nothing, so it is removed last.
        for path in item.path.iterdir():
            if path.name != RECORD_FILE and not path.is_dir():
                path.unlink()
        shutil.rmtree(item.path)


def _describe_unused_entry(store: ResultStore, directory: Path) -> str | None:
    record = Record.read_json(directory / RECORD_FILE)
    if record is None or store.is_linked(Entry(directory, record)):
        return None
    output = store.root / record.job.outputs[0]
    if record.job.is_stored and (not output.exists() or any(output.parent.glob(_STUDY_ANSWERS))):
        return None
    if not record.keys:
        return "found at an output path"
    return (
        "replaced by a forced rerun" if record.is_superseded else "other settings, code or inputs"
    )


def _create_item(path: Path, description: str, lock_target: Path) -> UnusedDirectory:
    sizes = (os.lstat(parent / name).st_size for parent, _, names in path.walk() for name in names)
    return UnusedDirectory(path, description, sum(sizes), lock_target)
