"""Export of rollouts as a CSV table or as creatures in Bert Chan's JSON format."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from openended.api.history import History
from openended.app.selection import DISPLAY_CLASSES, compute_display_categories, get_leaf
from openended.base.errors import InputError
from openended.lenia import Creature, write_creatures
from openended.storage.patterns import split_into_batches
from openended.storage.tables import write_csv

EXPORT_SUFFIXES = (".json", ".csv")


def export_rollouts(history: History, rollouts: Sequence[int], path: Path) -> None:
    """Write `rollouts` to `path`, in the format that its suffix selects."""
    if not rollouts:
        raise InputError("nothing to export: no rollout matches the selected node and filters")
    if path.suffix.lower() == ".csv":
        write_csv(path, _build_table(history, rollouts))
    elif history.spec.lenia:
        write_creatures(path, _iterate_creatures(history, rollouts))
    else:
        raise InputError(
            f"a .json export requires a Lenia history, but the system is {history.spec.system}; "
            "export a .csv file instead"
        )


def _build_table(history: History, rollouts: Sequence[int]) -> pd.DataFrame:
    """Return one row per rollout: class, parent, leaves, parameters, point and features."""
    categories = compute_display_categories(history)
    rows = [
        {
            "run": rollout,
            "class": DISPLAY_CLASSES[categories[rollout]],
            "parent": history.parents[rollout],
            "goal_leaf": str(history.goal_leaves[rollout]),
            "leaf": get_leaf(history, rollout),
            **{f"parameter_{name}": _format_cell(value) for name, value in parameters.items()},
        }
        for rollout, parameters in zip(rollouts, history.read_parameters(rollouts), strict=True)
    ]
    points = pd.DataFrame(history.points).add_prefix("point_").reindex(rollouts)
    features = pd.DataFrame(history.features).add_prefix("feature_").reindex(rollouts)
    # dtype=object keeps integers from becoming floats in columns with missing values.
    return (
        pd.DataFrame(rows, dtype=object)
        .join(points.reset_index(drop=True))
        .join(features.reset_index(drop=True))
    )


def _iterate_creatures(history: History, rollouts: Sequence[int]) -> Iterator[Creature]:
    lenia = history.system()
    for rows in split_into_batches(range(len(rollouts)), history.size):
        batch = rollouts[rows.start : rows.stop]
        for rollout, parameters, pattern in zip(
            batch, history.read_parameters(batch), history.read_patterns(batch), strict=True
        ):
            name = f"{history.variant} seed {history.seed} run {rollout}"
            yield lenia.to_creature(parameters, pattern, name, code=f"run-{rollout}")


def _format_cell(value: Any) -> Any:
    """Serialize lists and dicts as JSON, and return other values unchanged."""
    return json.dumps(value, separators=(",", ":")) if isinstance(value, list | dict) else value
