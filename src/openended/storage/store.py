"""The immutable store of a results directory, and the links and records that point into it.

The job with the output ``holmes/runs/vae/seed-0.h5`` has these files::

    holmes/runs/vae/seed-0.h5                       a link to the current entry's file
    records/holmes/runs/vae/seed-0.h5.json          a copy of the current entry's record
    store/holmes/runs/vae/seed-0/KEY/seed-0.h5      one entry for each version, read-only
    store/holmes/runs/vae/seed-0/KEY/record.json    written last; it marks the entry as finished
"""

import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path, PurePath

from openended.storage.digests import compute_digest
from openended.storage.files import create_token
from openended.storage.lock import OutputLock
from openended.storage.records import Digests, JobSpec, Record

STORE_DIRECTORY = "store"
RECORDS_DIRECTORY = "records"
RECORD_FILE = "record.json"
RUN_TOKEN_VARIABLE = "OPENENDED_RUN_TOKEN"


@dataclass(frozen=True)
class Entry:
    """One finished version of a job's outputs."""

    directory: Path
    record: Record

    def get_file(self, output: str) -> Path:
        """Return the path of this entry's version of `output`."""
        return self.directory / PurePath(output).name

    def update_record(self, record: Record) -> Entry:
        record.write_json(self.directory / RECORD_FILE)
        return Entry(self.directory, record)


class ResultStore:
    """Reads and writes the entries, links and records of the results directory `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.directory = root / STORE_DIRECTORY
        self._records = root / RECORDS_DIRECTORY

    def acquire_lock(self) -> OutputLock:
        """Lock `root` against other workflow runs and `openended prune`.

        Raises:
            InputError: The results directory is locked or not writable.
        """
        return OutputLock(self._records / "workflow", description=f"output={str(self.root)!r}")

    def start_run(self) -> None:
        """Invalidate the token of earlier workflow runs, and pass a new one to child processes."""
        for marker in self._records.glob("run-*"):
            shutil.rmtree(marker)
        token = os.environ[RUN_TOKEN_VARIABLE] = create_token()
        (self._records / f"run-{token}").mkdir(parents=True)

    def is_run_superseded(self) -> bool:
        """Return whether a workflow run has started after the one that started this process."""
        token = os.environ.get(RUN_TOKEN_VARIABLE)
        return token is not None and not (self._records / f"run-{token}").exists()

    def contains_file(self, path: Path) -> bool:
        """Return whether `path`, with links resolved, is inside the store."""
        return path.resolve().is_relative_to(self.directory.resolve())

    def compute_digest(self, path: Path) -> str | None:
        """Return the SHA-256 of the file `path`, or None if it does not exist."""
        if not path.is_file():
            return None
        return compute_digest(path.resolve(), persist=self.contains_file(path))

    def compute_digests(self, paths: tuple[str, ...]) -> Digests:
        """Return the digests of those `paths`, relative to `root`, that exist."""
        return {path: digest for path in paths if (digest := self.compute_digest(self.root / path))}

    def get_record_path(self, output: str) -> Path:
        return self._records / f"{output}.json"

    def read_record(self, output: str) -> Record | None:
        """Return the record of the job that last wrote or linked `output`."""
        return Record.read_json(self.get_record_path(output))

    def list_records(self) -> list[Record]:
        """Return the latest record of each job."""
        records = filter(None, map(Record.read_json, sorted(self._records.rglob("*.json"))))
        return list({record.job.outputs[0]: record for record in records}.values())

    def write_record(self, record: Record) -> None:
        for output in record.output_digests:
            if self.read_record(output) != record:
                record.write_json(self.get_record_path(output))

    def get_job_directory(self, job: JobSpec) -> Path:
        """Return the directory that holds all entries of `job`, whatever their settings."""
        return self.directory / PurePath(job.outputs[0]).with_suffix("")

    def list_entries(self, job: JobSpec) -> list[Entry]:
        """Return the finished entries of `job`, the most recently recorded first."""
        paths = self.get_job_directory(job).glob(f"*/{RECORD_FILE}")
        return [
            Entry(path.parent, record)
            for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)
            if (record := Record.read_json(path))
        ]

    def is_intact(self, entry: Entry) -> bool:
        """Return whether the files of `entry` have the content that its record describes."""
        return all(
            self.compute_digest(entry.get_file(output)) == digest
            for output, digest in entry.record.output_digests.items()
        )

    def find_entry(self, job: JobSpec, key: str) -> Entry | None:
        """Return an intact entry that holds the outputs of `job` for `key`."""
        for entry in self.list_entries(job):
            record = entry.record
            if key in record.keys and not record.is_superseded and self.is_intact(entry):
                return entry
        return None

    def get_unfinished_directory(self, job: JobSpec, name: str) -> Path:
        """Return the first of the entry directories `name`, `name`-2, ... that has no record."""
        directory, number = self.get_job_directory(job) / name, 1
        while (directory / RECORD_FILE).exists():
            number += 1
            directory = directory.with_name(f"{name}-{number}")
        return directory

    def finish_entry(self, directory: Path, record: Record) -> Entry:
        """Make the outputs in `directory` read-only, and write their record."""
        entry = Entry(directory, record)
        for output in record.output_digests:
            path = entry.get_file(output)
            path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
        return entry.update_record(record)

    def is_linked(self, entry: Entry) -> bool:
        """Return whether any output path links to a file of `entry`."""
        return any(self._points_to(entry, output) for output in entry.record.output_digests)

    def link_entry(self, entry: Entry) -> None:
        """Atomically replace each output path with a relative link to the file of `entry`."""
        for output in entry.record.output_digests:
            if not self._points_to(entry, output):
                link = self.root / output
                link.parent.mkdir(parents=True, exist_ok=True)
                target = self.root.resolve() / entry.get_file(output).relative_to(self.root)
                temporary = link.with_name(f".partial-{create_token()}-{link.name}")
                temporary.symlink_to(os.path.relpath(target, link.parent.resolve()))
                temporary.replace(link)
        self.write_record(entry.record)

    def _points_to(self, entry: Entry, output: str) -> bool:
        return (self.root / output).resolve() == entry.get_file(output).resolve()


def is_store_directory(directory: Path) -> bool:
    """Return whether `directory` is the store of a results directory."""
    return directory.name == STORE_DIRECTORY and directory.with_name(RECORDS_DIRECTORY).is_dir()


def is_stored_result(link: Path) -> bool:
    """Return whether `link` resolves into the store of a results directory that contains it."""
    return any(
        is_store_directory(root / STORE_DIRECTORY) and ResultStore(root).contains_file(link)
        for root in (link.parent.resolve() / link.name).parents
    )
