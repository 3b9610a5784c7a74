"""Deciding, from the content of files, which jobs of the workflow have to run."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from openended.storage.adoption import adopt_unknown_outputs
from openended.storage.records import Digests, JobSpec, Record
from openended.storage.store import Entry, ResultStore


@dataclass
class RerunPlanner:
    """Compares jobs with their records, for one invocation of the workflow.

    Attributes:
        mode: "inspect" changes no result. "run" also preserves unknown files and links entries that
            are already stored. "touch" also accepts outputs that differ only in their code hash.
        describe_job: Returns the job of a rule and its wildcards under the present settings.
        is_forced: Returns whether the user asked for a job to be computed again.
        has_equal_settings: Compares a job's settings with recorded ones, which may be older text.
    """

    store: ResultStore
    mode: Literal["inspect", "run", "touch"]
    describe_job: Callable[[str, dict[str, str]], JobSpec | None]
    is_forced: Callable[[JobSpec], bool]
    has_equal_settings: Callable[[JobSpec, dict[str, str]], bool]
    _output_digests: dict[str, Digests | None] = field(default_factory=dict)

    def is_current(self, job: JobSpec) -> bool:
        """Return whether the outputs of `job` and its transitive inputs are up to date."""
        return self._resolve_job(job) is not None

    def _resolve_job(self, job: JobSpec) -> Digests | None:
        """Return the digests of the current outputs of `job`, or None if the job has to run."""
        name = f"{job.rule_name} {job.outputs[0]}"
        if name not in self._output_digests:
            record = self._find_current_record(job)
            self._output_digests[name] = record.output_digests if record else None
            if record and self.mode != "inspect":
                self._order_modification_times(job)
        return self._output_digests[name]

    def _resolve_input(self, path: str) -> str | None:
        """Return the digest that the input `path` will have, or None if that is not known yet."""
        record = self.store.read_record(path)
        producer = record and self.describe_job(record.job.rule_name, record.job.wildcards)
        if producer and path in producer.outputs:
            return (self._resolve_job(producer) or {}).get(path)
        return self.store.compute_digest(self.store.root / path)

    def _find_current_record(self, job: JobSpec) -> Record | None:
        if self.mode != "inspect":
            adopt_unknown_outputs(self.store, job)
        if self.mode != "touch" and self.is_forced(job):
            self._supersede_entries(job)
            return None
        input_digests = {
            path: digest for path in job.inputs if (digest := self._resolve_input(path))
        }
        if input_digests.keys() != set(job.inputs):
            return None
        key = job.compute_key(input_digests)
        if not job.is_stored:
            return self._check_unstored_outputs(job, key, input_digests)
        entry = self.store.find_entry(job, key) or self._accept_entry(job, key, input_digests)
        if entry is None:
            # A run would have moved files with a matching record into the store by now.
            is_unmoved = self.mode == "inspect"
            return self._check_unstored_outputs(job, key, input_digests) if is_unmoved else None
        if not self.store.is_linked(entry):
            action = "A run will link" if self.mode == "inspect" else "Linked"
            link = self.store.root / job.outputs[0]
            print(f"{action} {link} to the stored version {entry.directory.name}.", file=sys.stderr)
        if self.mode != "inspect":
            self.store.link_entry(entry)
        return entry.record

    def _check_unstored_outputs(self, job: JobSpec, key: str, inputs: Digests) -> Record | None:
        record = self.store.read_record(job.outputs[0])
        if not record or record.is_superseded:
            return None
        is_accepted = key not in record.keys and self._can_accept(job, record, inputs)
        if not (key in record.keys or is_accepted):
            return None
        if self.store.compute_digests(job.outputs) != record.output_digests:
            return None
        if is_accepted:
            self.store.write_record(record.add_key(job, key))
        return record

    def _accept_entry(self, job: JobSpec, key: str, inputs: Digests) -> Entry | None:
        """In "touch" mode, mark an entry with equal settings and `inputs` as valid for `key`."""
        if self.mode != "touch":
            return None
        entries = self.store.list_entries(job)
        for entry in sorted(entries, key=self.store.is_linked, reverse=True):
            if self._can_accept(job, entry.record, inputs) and self.store.is_intact(entry):
                return entry.update_record(entry.record.add_key(job, key))
        if entries:
            print(
                f"--touch did not accept {self.store.root / job.outputs[0]}: "
                "no stored version has the present settings and inputs.",
                file=sys.stderr,
            )
        return None

    def _can_accept(self, job: JobSpec, record: Record, inputs: Digests) -> bool:
        return (
            self.mode == "touch"
            and record.input_digests == inputs
            and record.output_digests.keys() == set(job.outputs)
            and self.has_equal_settings(job, record.job.settings)
        )

    def _supersede_entries(self, job: JobSpec) -> None:
        """Mark the forced `job`'s entries superseded, to prevent reuse even if interrupted."""
        if self.mode == "run":
            for entry in self.store.list_entries(job):
                stored = entry.record.job
                if (stored.settings, stored.code) == (job.settings, job.code) or (
                    self.store.is_linked(entry) and len(entry.record.keys) > 1
                ):
                    record = entry.record.model_copy(update={"is_superseded": True})
                    if self.store.is_linked(entry.update_record(record)):
                        self.store.write_record(record)

    def _order_modification_times(self, job: JobSpec) -> None:
        """Raise the outputs' mtimes to the newest input's, so Snakemake does not rerun `job`."""
        inputs = [self.store.root / path for path in job.inputs]
        statuses = [status for path in inputs for status in (path.stat(), path.lstat())]
        input_time = max((status.st_mtime_ns for status in statuses), default=0)
        for output in job.outputs:
            if (path := self.store.root / output).lstat().st_mtime_ns < input_time:
                os.utime(path, ns=(input_time, input_time), follow_symlinks=False)
