"""Running one job of the workflow: reusing or creating its entry, and recording its outputs."""

import json
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

from openended.base.errors import InputError, ResultError
from openended.storage.checkpoint import find_checkpoint_directories
from openended.storage.files import guard_writes, write_atomically
from openended.storage.lock import LockedError, OutputLock
from openended.storage.records import Digests, JobSpec, Record, ResourceUsage
from openended.storage.store import Entry, ResultStore

REPEAT_VARIABLE = "OPENENDED_REPEATED_RULES"
"""Names the rules whose jobs call their script twice, to separate the cost of starting."""

_EXTENDED_ENTRY_FILE = ".extended-entry"

type Script = Callable[[list[str]], None]
"""Runs a workflow script with the given command-line options."""


class _SupersededError(BaseException):
    """Aborts a job of a superseded workflow run. `except Exception` does not catch it."""


def run_job(store: ResultStore, job: JobSpec, script: Script, options: Sequence[str]) -> None:
    """Bring the outputs of `job` up to date by calling `script`, unless they are already stored.

    For a stored job, the `options` that are paths of its outputs or inputs are replaced by paths in
    the store. Once a newer workflow run has started, the job stops at its next write. It may still
    finish an entry, but it changes no output path and no checkpoint.

    Raises:
        InputError: An input is missing.
        ResultError: `script` did not write an output.
    """
    try:
        _check_run(store)
        if job.is_stored:
            entry = _obtain_entry(store, job, script, options)
            _check_run(store)
            store.link_entry(entry)
        else:
            paths = {output: store.root / output for output in job.outputs}
            input_digests = _compute_input_digests(store, _resolve_inputs(store, job))
            with guard_writes(lambda path: _check_run(store)):
                usage = _measure_script(job, script, list(options))
                store.write_record(_create_record(store, job, input_digests, paths, usage))
    except _SupersededError:
        # Not a failure, after which Snakemake would delete the newer run's outputs.
        print(f"Stopped: a newer workflow run has started in {store.root}.", file=sys.stderr)


def _check_run(store: ResultStore) -> None:
    if store.is_run_superseded():
        raise _SupersededError


def _resolve_inputs(store: ResultStore, job: JobSpec) -> dict[str, Path]:
    """Resolve each input path of `job`, since a symlink may be retargeted while the job runs."""
    paths = {path: store.root / path for path in job.inputs}
    return {
        name: path.resolve() if store.contains_file(path) else path for name, path in paths.items()
    }


def _compute_input_digests(store: ResultStore, inputs: dict[str, Path]) -> Digests:
    digests = {}
    for name, path in inputs.items():
        if (digest := store.compute_digest(path)) is None:
            raise InputError(f"the input {store.root / name} does not exist")
        digests[name] = digest
    return digests


def _obtain_entry(
    store: ResultStore, job: JobSpec, script: Script, options: Sequence[str]
) -> Entry:
    inputs = _resolve_inputs(store, job)
    input_digests = _compute_input_digests(store, inputs)
    key = job.compute_key(input_digests)
    with _wait_for_lock(store.get_job_directory(job) / key):
        if entry := store.find_entry(job, key):
            print(f"Reusing {entry.directory}", file=sys.stderr)
            return entry
        directory = store.get_unfinished_directory(job, key)
        outputs = {output: directory / PurePath(output).name for output in job.outputs}
        usage = None
        # Outputs are written atomically, so those of an attempt that was killed later are complete.
        if not all(path.exists() for path in outputs.values()):
            redirects = {
                str(store.root / name): str(path) for name, path in (inputs | outputs).items()
            }
            options = [redirects.get(option, option) for option in options]
            if shorter := _choose_entry_to_extend(store, job, input_digests, directory):
                options += ["--extend-from", str(shorter.get_file(job.outputs[0]))]
            with guard_writes(lambda path: None if path in outputs.values() else _check_run(store)):
                usage = _measure_script(job, script, options)
        record = _create_record(store, job, input_digests, outputs, usage)
        return store.finish_entry(directory, record)


def _wait_for_lock(path: Path) -> OutputLock:
    try:
        return OutputLock(path, description=str(path))
    except LockedError as error:
        print(f"Waiting: {error}", file=sys.stderr, flush=True)
        return OutputLock(path, blocking=True)


def _choose_entry_to_extend(
    store: ResultStore, job: JobSpec, inputs: Digests, directory: Path
) -> Entry | None:
    """Return the entry to extend; the choice is fixed while `directory` has a checkpoint."""
    if not job.budget:
        return None
    choice_file = directory / _EXTENDED_ENTRY_FILE
    if choice_file.exists() and find_checkpoint_directories(directory / Path(job.outputs[0]).name):
        name = choice_file.read_text()
        entries = (entry for entry in store.list_entries(job) if entry.directory.name == name)
        return next(filter(store.is_intact, entries), None)
    entry = _find_extendable_entry(store, job, inputs)
    with write_atomically(choice_file) as partial:
        partial.write_text(entry.directory.name if entry else "")
    return entry


def _find_extendable_entry(store: ResultStore, job: JobSpec, inputs: Digests) -> Entry | None:
    """Return the entry with the largest budget below that of `job`, and otherwise equal to it."""
    budget, other_settings = _split_budget(job)
    candidates = {}
    for entry in store.list_entries(job):
        record = entry.record
        if (record.job.code, record.job.budget, record.input_digests) == (
            job.code,
            job.budget,
            inputs,
        ):
            entry_budget, entry_settings = _split_budget(record.job)
            is_shorter = entry_budget < budget and entry_settings == other_settings
            if is_shorter and not record.is_superseded and store.is_intact(entry):
                candidates[entry_budget] = entry
    return candidates[max(candidates)] if candidates else None


def _split_budget(job: JobSpec) -> tuple[int, dict[str, Any]]:
    """Return the value at the key path `job.budget`, and the settings without it."""
    name, *sections, last = job.budget
    settings: dict[str, Any] = job.settings | {name: json.loads(job.settings[name])}
    section = settings[name]
    for key in sections:
        section = section[key]
    return section.pop(last), settings


def _create_record(
    store: ResultStore,
    job: JobSpec,
    inputs: Digests,
    outputs: dict[str, Path],
    usage: ResourceUsage | None,
) -> Record:
    output_digests = {}
    for output, path in outputs.items():
        if (digest := store.compute_digest(path)) is None:
            raise ResultError(f"rule {job.rule_name} did not write its output {path}")
        output_digests[output] = digest
    size = sum(path.stat().st_size for path in outputs.values())
    return Record(
        job=job,
        keys=(job.compute_key(inputs),),
        input_digests=inputs,
        output_digests=output_digests,
        usage=usage and usage.model_copy(update={"output_bytes": size}),
    )


def _measure_script(job: JobSpec, script: Script, options: list[str]) -> ResourceUsage:
    """Call `script`, and return the resource usage of this process and its children."""
    start_time = time.monotonic()
    script(options)
    cpu_seconds, peak_memory_bytes = _read_process_usage()
    end_time = time.monotonic()
    if job.rule_name in os.environ.get(REPEAT_VARIABLE, "").split():
        script(options)
    return ResourceUsage(
        cpu_seconds=cpu_seconds,
        wall_seconds=end_time - start_time,
        peak_memory_bytes=peak_memory_bytes,
        has_gpu=any(name == "--device" and value != "cpu" for name, value in pairwise(options)),
        repeat_cpu_seconds=round(_read_process_usage()[0] - cpu_seconds, 3),
        repeat_wall_seconds=round(time.monotonic() - end_time, 3),
    )


def _read_process_usage() -> tuple[float, int]:
    """Return the CPU seconds and the peak resident bytes of this process and its children."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    bytes_per_rss_unit = 1 if sys.platform == "darwin" else 1024
    return (
        sum(usage.ru_utime + usage.ru_stime for usage in usages),
        max(usage.ru_maxrss for usage in usages) * bytes_per_rss_unit,
    )
