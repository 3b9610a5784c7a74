"""Moving untracked files from output paths into the store.

Snakemake deletes a job's outputs before the job starts. A history that a user has put at an output
path, or that version 0.1 wrote there, is therefore first made an entry of the store. Its record
holds the provenance that can be established, so that `--touch` can check it.
"""

import ast
import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from openended.base.errors import InputError
from openended.storage import hdf5
from openended.storage.records import Digests, JobSpec, Record
from openended.storage.store import Entry, ResultStore

_RELEASED_ROOT = "$RESULTS/"
_SETTINGS_ATTRIBUTES = ("settings", "method")


def adopt_unknown_outputs(store: ResultStore, job: JobSpec) -> None:
    """Preserve each file at an output path of `job` that the store cannot restore or rebuild."""
    paths = tuple(output for output in job.outputs if not store.contains_file(store.root / output))
    digests = store.compute_digests(paths)
    if not job.is_stored:
        digests = _drop_recorded_outputs(store, digests)
    elif digests:
        digests = _drop_stored_outputs(store, job, digests)
    if not digests:
        return

    record = Record(job=_replace_settings(job, []), output_digests=digests)
    if job.is_stored and len(digests) == len(job.outputs):
        record = _infer_record(store, job, digests) or record
    directory = store.get_unfinished_directory(job, f"found-{next(iter(digests.values()))[:8]}")
    directory.mkdir(parents=True, exist_ok=True)
    for output in digests:
        source = store.root / output
        # Snakemake may have seen the path already, so it must exist until its job starts.
        can_move = job.is_stored and not source.is_symlink()
        (shutil.move if can_move else shutil.copy2)(source, directory / source.name)
    entry = store.finish_entry(directory, record)
    if job.is_stored:
        store.link_entry(entry)
    else:
        store.write_record(record)
    first, *others = digests
    names = f"{store.root / first}{f' and {len(others)} more files' if others else ''}"
    print(f"Saved {names} in {directory}: no record matches the content.", file=sys.stderr)


def _drop_recorded_outputs(store: ResultStore, digests: Digests) -> Digests:
    return {
        output: digest
        for output, digest in digests.items()
        if not (record := store.read_record(output)) or record.output_digests.get(output) != digest
    }


def _drop_stored_outputs(store: ResultStore, job: JobSpec, digests: Digests) -> Digests:
    """Replace copies of stored files (from `cp -rL`) with links; return the remaining outputs."""
    for entry in store.list_entries(job):
        if digests.items() <= entry.record.output_digests.items() and store.is_intact(entry):
            record = entry.record.model_copy(update={"output_digests": digests})
            store.link_entry(Entry(entry.directory, record))
            return {}
    return digests


def _infer_record(store: ResultStore, job: JobSpec, digests: Digests) -> Record | None:
    """Return a record for the files at the output paths, or None if their origin is unknown."""
    record = store.read_record(job.outputs[0])
    if record and record.output_digests == digests:
        return record
    attributes = _read_attributes(store.root / job.outputs[0])
    released_record = _read_released_record(store.get_record_path(job.outputs[0]))
    settings = [attributes[name] for name in _SETTINGS_ATTRIBUTES if name in attributes]
    if not (settings or released_record) or not _matches_wildcards(attributes, job):
        return None
    settings = settings or [str(ast.literal_eval(text)) for text in released_record["params"]]
    input_digests = store.compute_digests(job.inputs)
    if not _matches_inputs(store, job, input_digests, attributes, released_record):
        return None
    return Record(
        job=_replace_settings(job, settings),
        input_digests=input_digests,
        output_digests=digests,
    )


def _replace_settings(job: JobSpec, settings: list[str]) -> JobSpec:
    """Return a copy of `job` with an empty `code`, and with `settings` keyed by list index."""
    numbered = {str(index): text for index, text in enumerate(settings)}
    return job.model_copy(update={"settings": numbered, "code": ""})


def _read_attributes(path: Path) -> dict[str, str]:
    with suppress(InputError), hdf5.open_file(path, None) as file:
        return {name: str(value) for name, value in file.attrs.items()}
    return {"damaged": ""} if path.suffix == ".h5" else {}


def _read_released_record(path: Path) -> dict[str, Any]:
    """Return the Snakemake metadata that version 0.1 kept in `path`, or an empty dict."""
    with suppress(OSError, ValueError):
        record = json.loads(path.read_bytes())
        if isinstance(record, dict) and "record_format_version" in record:
            return record
    return {}


def _matches_wildcards(attributes: dict[str, str], job: JobSpec) -> bool:
    """Return whether the file is readable and its attributes name the seed and variant of `job`."""
    names = {"seed": "seed", "variant": "variant", "method": "name", "space": "name"}
    return "damaged" not in attributes and all(
        attributes.get(names.get(wildcard, ""), value) == value
        for wildcard, value in job.wildcards.items()
    )


def _matches_inputs(
    store: ResultStore,
    job: JobSpec,
    input_digests: Digests,
    attributes: dict[str, str],
    released_record: dict[str, Any],
) -> bool:
    """Return whether the outputs of `job` are consistent with its current inputs.

    An input is compared by its digest if that was recorded, and otherwise must not be newer.
    """
    released_inputs = {
        path.removeprefix(_RELEASED_ROOT) for path in released_record.get("input", ())
    }
    if len(input_digests) < len(job.inputs) or (
        released_record and released_inputs != {*job.inputs}
    ):
        return False
    output_time = min((store.root / output).stat().st_mtime for output in job.outputs)
    for path, digest in input_digests.items():
        recorded = released_record.get("input_checksums", {}).get(f"{_RELEASED_ROOT}{path}")
        if attributes.get("space_file") == Path(path).name:
            recorded = attributes["space_hash"]
        if recorded:
            if recorded.removeprefix("sha256:") != digest:
                return False
        elif (store.root / path).stat().st_mtime > output_time:
            return False
    return True
