"""Selecting the rollouts that galleries and videos show."""

from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.holmes.modules import count_module_classes, get_module_mask
from openended.analysis.holmes.settings import CLASS_SPACES, MEASURES_KIND
from openended.analysis.seeding import Purpose, create_analysis_rng
from openended.base.sampling import select_evenly_spaced
from openended.imgep.history import History
from openended.imgep.settings import CLASSES
from openended.metrics.sets import most_diverse_set
from openended.storage import hdf5

_GALLERY_COLUMNS = ["variant", "seed", "module", "share", "dead", "slp", "tlp", "run"]
_LARGE_MODULE_SHARE = 0.2
HIGHLIGHTS_PER_CLASS = 7
_HIGHLIGHT_CANDIDATES = 300


def read_points(measures: Path, *spaces: str) -> np.ndarray:
    """Return each rollout's coordinates in `spaces`, concatenated and clipped to [0, 1]."""
    with hdf5.open_file(measures, MEASURES_KIND) as file:
        points = np.hstack([file[space][...] for space in spaces])
    # Without clipping, a few outliers would be selected every time.
    return np.asarray(points.clip(0, 1))


def select_diverse_runs(points: np.ndarray, eligible: np.ndarray, count: int) -> list[int]:
    """Return at most `count` indices where `eligible` is true.

    They are the most diverse of 750 random sets of `points`, by the measure of section B.3.
    """
    indices = np.flatnonzero(eligible)
    if len(indices) > count > 0:
        rng = create_analysis_rng(Purpose.DIVERSE_SELECTION)
        indices = indices[most_diverse_set(points[indices], count, rng)]
    return sorted(indices[:count].tolist())


def select_discoveries(history: History, measures: Path, subset: str, count: int) -> list[int]:
    """Return at most `count` diverse rollouts of the class `subset`, goal-directed ones first."""
    points = read_points(measures, CLASS_SPACES[subset])
    # All variants of a seed share their random rollouts, so those tell them apart least.
    is_member = history.categories == CLASSES.index(subset)
    return _select_with_fallback(points, is_member, history.parents >= 0, count)


def tabulate_highlights(history: History, measures: Path) -> pd.DataFrame:
    """Return a diverse set per non-dead class, from the top third of candidates by contrast."""
    rows = []
    for subset, space in () if history.failure else CLASS_SPACES.items():
        members = np.flatnonzero(history.categories == CLASSES.index(subset))
        candidates = select_evenly_spaced(members, _HIGHLIGHT_CANDIDATES)
        contrasts = np.array([pattern.std() for pattern in history.read_patterns(candidates)])
        count = max(HIGHLIGHTS_PER_CLASS, len(candidates) // 3)
        eligible = np.isin(np.arange(len(history)), candidates[contrasts.argsort()[-count:]])
        rollouts = select_diverse_runs(read_points(measures, space), eligible, HIGHLIGHTS_PER_CLASS)
        rows += [(history.variant, history.seed, subset, rollout) for rollout in rollouts]
    return pd.DataFrame(rows, columns=["variant", "seed", "category", "run"])


def tabulate_gallery(history: History, measures: Path) -> pd.DataFrame:
    """Return a row per pattern to show in each module, with the module's share and class counts.

    An empty module has one row whose `run` is missing. A failed exploration has no rows.
    """
    if history.failure:
        return pd.DataFrame(columns=_GALLERY_COLUMNS)
    points = read_points(measures, *CLASS_SPACES.values())
    rows: list[tuple[object, ...]] = []
    for module in history.modules:
        mask = get_module_mask(history, module)
        count = get_gallery_side(mask.mean()) ** 2
        rollouts = _select_with_fallback(points, mask, history.categories > 0, count)
        counts = count_module_classes(history, module)
        prefix = (history.variant, history.seed, module, mask.mean(), *counts)
        rows += [(*prefix, rollout) for rollout in rollouts] or [(*prefix, None)]
    return pd.DataFrame(rows, columns=_GALLERY_COLUMNS).astype({"run": "Int64"})


def get_gallery_side(share: float) -> int:
    """Return the number of patterns per side for a module with this `share` of the rollouts."""
    return 3 if share >= _LARGE_MODULE_SHARE else 2


def _select_with_fallback(
    points: np.ndarray, eligible: np.ndarray, preferred: np.ndarray, count: int
) -> list[int]:
    """Select among `eligible & preferred`, and fill up to `count` from the other eligible rows."""
    selected = select_diverse_runs(points, eligible & preferred, count)
    return selected + select_diverse_runs(points, eligible & ~preferred, count - len(selected))
