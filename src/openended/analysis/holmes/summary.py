"""Combining the measures of all explorations into tables."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.columns import TABLE_COLUMNS
from openended.analysis.holmes.collapse import classify_encoder
from openended.analysis.holmes.settings import (
    MEASURES_KIND,
    USER_SPACES_GROUP,
    BinSettings,
    SummarySpec,
)
from openended.goal_spaces.names import SPACES
from openended.imgep.settings import CLASSES
from openended.metrics.binning import binned_diversity, diversity_curve
from openended.storage import hdf5
from openended.storage.tables import write_csv

_CURVE_POINTS = 50


def write_summary_tables(
    spec: SummarySpec, measure_files: Sequence[Path], output_directory: Path
) -> None:
    """Write each table of `TABLE_COLUMNS`. A failed exploration appears only in `failures.csv`."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLE_COLUMNS}
    parts["variants"].append(pd.DataFrame([row.model_dump() for row in spec.variants]))
    for measures in _read_measures(measure_files):
        for name, rows in _tabulate_exploration(measures, spec):
            parts[name].append(rows.assign(variant=measures["variant"], seed=measures["seed"]))
    for name, columns in TABLE_COLUMNS.items():
        table = pd.concat(parts[name])[columns] if parts[name] else pd.DataFrame(columns=columns)
        write_csv(output_directory / f"{name}.csv", table)


def get_subset_masks(categories: np.ndarray, failed: np.ndarray) -> dict[str, np.ndarray]:
    """Return boolean masks for "all", "slp" and "tlp", each excluding the `failed` rollouts."""
    masks = {name: ~failed & (categories == CLASSES.index(name)) for name in CLASSES[1:]}
    return {"all": ~failed, **masks}


def _read_measures(paths: Sequence[Path]) -> list[hdf5.StateDict]:
    """Return the measures of each exploration, merged with its points in user-defined spaces."""
    explorations: dict[tuple[str, int], hdf5.StateDict] = {}
    for path in paths:
        with hdf5.open_file(path, MEASURES_KIND) as file:
            state = hdf5.read_state(file)
        measures = explorations.setdefault((state["variant"], state["seed"]), {})
        user_spaces = measures.get(USER_SPACES_GROUP, {}) | state.get(USER_SPACES_GROUP, {})
        measures |= state | {USER_SPACES_GROUP: user_spaces}
    return list(explorations.values())


def _tabulate_exploration(
    measures: hdf5.StateDict, spec: SummarySpec
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the name and the rows of each table to which one exploration contributes."""
    if failure := measures["failure"]:
        exploration = f"{measures['variant']}, seed {measures['seed']}"
        print(f"Warning: {exploration} is excluded from all figures: {failure}", file=sys.stderr)
        yield "failures", pd.DataFrame({"failure": [failure]})
        return
    categories = measures["category"]
    # Files of release 0.1.0 have neither failed rollouts nor the latent spread of modules.
    failed = measures.get("failed", np.zeros(len(categories), dtype=bool))
    counts = np.bincount(categories[~failed], minlength=len(CLASSES))
    yield "classes", pd.DataFrame([counts], columns=CLASSES).assign(failed=failed.sum())
    spaces = {space: measures[space] for space in SPACES} | measures[USER_SPACES_GROUP]
    diversity = [
        (space, subset, *counted)
        for space, points in spaces.items()
        for subset, mask in get_subset_masks(categories, failed).items()
        for counted in _count_diversity(points, mask, spec.bins)
    ]
    yield "diversity", pd.DataFrame(diversity, columns=TABLE_COLUMNS["diversity"][2:])
    if "modules" in measures:
        unmeasured = {"max_latent_sd": np.nan, "latent_scale": np.nan}
        modules = pd.DataFrame(unmeasured | measures["modules"])
        states = map(
            classify_encoder, modules["max_latent_sd"], modules["latent_scale"], strict=True
        )
        yield "modules", modules.assign(encoder_state=list(states))
    for name in ("module_cka", "stage_cka", "training"):
        if name in measures:
            yield name, pd.DataFrame(measures[name])


def _count_diversity(
    points: np.ndarray, mask: np.ndarray, bins: BinSettings
) -> Iterator[tuple[int, int, int]]:
    """Yield the bin count, rollout count and diversity of `points[mask]`.

    These form a curve over the rollouts at `bins.main`, and a final value at other bin counts.
    """
    total, members = len(points), points[mask]
    curve = np.concatenate([[0], diversity_curve(members, bins.main)])[mask.cumsum()]
    for count in np.unique(np.linspace(0, total, _CURVE_POINTS + 1).round().astype(int))[1:]:
        yield bins.main, count, curve[count - 1]
    for bin_count in sorted({bins.radar, *range(bins.fewest, bins.most + 1)} - {bins.main}):
        yield bin_count, total, binned_diversity(members, bin_count)
