"""Checking whether an exploration may start from the rollouts of an earlier one."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py

from openended.api.history import History
from openended.base.errors import InputError
from openended.config.exploration import ExplorationSpec
from openended.imgep.event_log import contains_logged_results
from openended.imgep.scheduler import FIRST_SPLIT_GROUP
from openended.storage.checkpoint import find_checkpoint_directories

# These do not affect a tree's exploration before its first split.
_GUIDANCE_SETTINGS = {"variant", "strategy.guidance", "exploration.guidance_sharpness"}
_PROVENANCE_ATTRIBUTES = ("code", "versions", "device", "precision")


def get_extension_error(
    history: History, spec: ExplorationSpec, provenance: Mapping[str, Any]
) -> str:
    """Return why `history` cannot be extended to the exploration `spec`, or "" if it can.

    Args:
        provenance: The HDF5 attributes that the history of `spec` will have.
    """
    with history.open_file() as file:
        stored = dict(file.attrs)
    if history.failure:
        return f"it ended in a failure ({history.failure})"
    if spec.exploration.runs < len(history):
        return f"it has {len(history)} rollouts, more than runs={spec.exploration.runs}"
    if names := sorted({*spec.list_differences(history.spec)} - {"exploration.runs"}):
        return f"only runs may change, but these settings differ: {', '.join(names)}"
    if "fingerprints" not in stored:
        return "release 0.1.0 wrote it, whose random streams differ from the current ones"
    old, new = json.loads(stored["fingerprints"]), json.loads(provenance["fingerprints"])
    if names := sorted(name for name in old | new if old.get(name) != new.get(name)):
        return f"the code, state or data of these parts have changed: {', '.join(names)}"
    return ""


def check_no_abandoned_results(out: Path, own_directory: Path) -> None:
    """Raise `InputError` if another checkpoint of `out` holds results received by `tell`."""
    for directory in find_checkpoint_directories(out):
        if not own_directory.exists() and contains_logged_results(directory):
            raise InputError(
                f"{directory} holds results for out={str(out)!r}, but the settings or the code or "
                "state of a part have changed. Undo the change to continue, or pass overwrite=True "
                "(--overwrite) to start from the beginning"
            )


def has_shared_prefix(
    history: History, spec: ExplorationSpec, provenance: Mapping[str, Any]
) -> bool:
    """Return whether the guided tree `spec` equals `history` bit for bit until the first split."""
    with history.open_file() as file:
        has_split = FIRST_SPLIT_GROUP in file
        has_equal_provenance = all(
            file.attrs.get(name) == provenance[name] for name in provenance.keys() - {"threads"}
        )
    return (
        has_split
        and has_equal_provenance
        and not history.feedback
        and "guide" not in json.loads(provenance["fingerprints"])
        and {*spec.list_differences(history.spec)} <= _GUIDANCE_SETTINGS
    )


def record_earlier_provenance(source: History, extended: h5py.File) -> None:
    """If other code or hardware produced the rollouts of `source`, record that in `extended`."""
    with source.open_file() as file:
        segments = json.loads(file.attrs.get("earlier_provenance", "[]"))
        earlier = {name: str(file.attrs[name]) for name in _PROVENANCE_ATTRIBUTES}
    if any(earlier[name] != str(extended.attrs[name]) for name in earlier):
        segments.append({"runs": len(source), **earlier})
    if segments:
        extended.attrs["earlier_provenance"] = json.dumps(segments)
