"""Writing the datasets of a history, and restoring an explorer from them."""

import json
from typing import Any

import h5py
import numpy as np

from openended.base.errors import ResultError
from openended.imgep.driver import complete_batch, find_batch_start
from openended.imgep.explorer import Explorer
from openended.imgep.journal import create_proposals, read_columns
from openended.imgep.rollouts import Outcome
from openended.imgep.scheduler import FIRST_SPLIT_GROUP
from openended.storage import hdf5
from openended.storage.patterns import read_patterns

_STALE_BOXES_GROUP = "stale_boxes"
_GUIDE_GROUP = "guide"


def finalize_explorer(explorer: Explorer) -> hdf5.StateDict:
    """Encode the last rollouts of the finished `explorer`, which may set its `failure`.

    Returns:
        The HDF5 groups that are needed only to extend the history.
    """
    groups: hdf5.StateDict = {}
    if explorer.parts.settings.stale_boxes:
        groups[_STALE_BOXES_GROUP] = explorer.reached.get_boxes()
    guide: Any = explorer.parts.guide
    if hasattr(guide, "load_state_dict"):
        groups[_GUIDE_GROUP] = guide.state_dict()
    if not explorer.failure:
        try:
            explorer.check_failure_rate(1)
            explorer.locate_new_rollouts()
        except ResultError as error:
            explorer.failure = f"after {len(explorer.journal)} runs, {error}"
    return groups


def write_explorer(explorer: Explorer, history: h5py.File, final_state: hdf5.StateDict) -> None:
    """Write the data of `explorer`, and `final_state` from `finalize_explorer`, into `history`."""
    hdf5.write_state(history, final_state)
    history.attrs["failure"] = explorer.failure
    explorer.journal.write_datasets(history)
    leaves, points = explorer.reached.to_arrays(0 if explorer.failure else len(explorer.journal))
    feedback = {
        "run": np.array(list(explorer.feedback), dtype=np.int32),
        "scores": np.array(list(map(json.dumps, explorer.feedback.values())), dtype=object),
    }
    modules = np.array(explorer.modules, dtype=str)
    hdf5.write_state(
        history, {"leaf": leaves, "point": points, "modules": modules, "feedback": feedback}
    )
    if explorer.scheduler:
        explorer.scheduler.write_datasets(history)


def restore_final_state(explorer: Explorer, history: h5py.File, *, batched: bool) -> None:
    """Restore a new `explorer` to the end of `history`, as if its budget had been larger.

    Args:
        batched: Whether rollouts follow `batch_size`. If the history ends inside a batch, the rest
            of that batch is then proposed without knowledge of its first results.
    """
    count = len(history["patterns"])
    batch_start = find_batch_start(explorer, count) if batched else count
    explorer.journal.import_rollouts(history, batch_start)
    # Random rollouts are encoded only after training, or before the first goal.
    located_count = batch_start if count > explorer.random_count else 0
    if scheduler := explorer.scheduler:
        last_stage = (count - 1) // explorer.parts.settings.stage_runs
        trained_count = scheduler.import_stages(
            history, last_stage, history["model"], explorer.journal
        )
        located_count = max(located_count, trained_count)
    boxes = hdf5.read_state(history[_STALE_BOXES_GROUP]) if _STALE_BOXES_GROUP in history else {}
    leaves, points = (hdf5.read_array(history[name])[:located_count] for name in ("leaf", "point"))
    explorer.load_archive({"leaves": leaves, "points": points, "boxes": boxes})
    indices, scores = (hdf5.read_array(history[f"feedback/{name}"]) for name in ("run", "scores"))
    explorer.feedback = dict(zip(indices.tolist(), map(json.loads, scores), strict=True))
    if load_guide_state := getattr(explorer.parts.guide, "load_state_dict", None):
        load_guide_state(hdf5.read_state(history[_GUIDE_GROUP]))
    if batch_start < count:
        _restore_partial_batch(explorer, history, range(batch_start, count))


def restore_first_split(explorer: Explorer, history: h5py.File) -> None:
    """Restore a new `explorer` to the state of `history` after the stage of its first split."""
    assert explorer.scheduler is not None
    stage, model = (
        int(history[FIRST_SPLIT_GROUP].attrs["stage"]),
        history[FIRST_SPLIT_GROUP]["model"],
    )
    explorer.journal.import_rollouts(history, stage * explorer.parts.settings.stage_runs)
    explorer.scheduler.import_stages(history, stage, model, explorer.journal)
    explorer.load_archive({"leaves": np.empty(0), "points": np.empty(0), "boxes": {}})
    explorer.locate_new_rollouts()


def _restore_partial_batch(explorer: Explorer, history: h5py.File, indices: range) -> None:
    columns = read_columns(history, slice(indices.start, indices.stop))
    for proposal in create_proposals(indices, columns):
        explorer.journal.add_proposal(proposal)
    complete_batch(explorer, 1)
    for row, pattern in enumerate(read_patterns(history, indices)):
        features = {name: values[row] for name, values in columns["features"].items()}
        stored = None if columns["failed"][row] else pattern
        explorer.record_outcome(indices[row], Outcome(stored, columns["category"][row], features))
