"""The data that the app displays for one exploration: tree nodes, samples and maps."""

import math
import threading
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from openended.analysis.holmes.selection import select_diverse_runs
from openended.api.history import History
from openended.app.embedding import (
    FeatureCache,
    NodeEncoder,
    compute_log_spectra,
    normalize_ranges,
    project_to_unit_square,
)
from openended.app.selection import (
    ALL_ROLLOUTS,
    DISPLAY_CLASSES,
    ROOT,
    RolloutFilter,
    compute_display_categories,
)
from openended.base.sampling import select_evenly_spaced
from openended.figures.holmes.tree_layout import compute_tree_columns
from openended.imgep.settings import CLASSES

SAMPLE_SIZE = 9
# A history stores goal-space coordinates for leaves only; this limits those computed on demand.
MAX_COMPUTED_POINTS = 2000
# Observation values processed per map request: 64 patterns of 256 x 256 cells.
VALUES_PER_MAP_REQUEST = 2**22
_MAX_SAMPLE_CANDIDATES = 64


class ExplorationView:
    """Cached queries on one immutable history.

    Args:
        live_spectra: For a running exploration, the spectrum cache that its snapshots share.
    """

    def __init__(self, history: History, live_spectra: FeatureCache | None = None) -> None:
        self.history = history
        self.node_names = history.modules or [ROOT]
        self.leaves = [name for name in self.node_names if f"{name}0" not in self.node_names]
        self.categories = compute_display_categories(history)
        self._is_live = live_spectra is not None
        self._spectra = live_spectra or FeatureCache(compute_log_spectra)
        self._encoder = NodeEncoder(history)
        self._map_lock = threading.Lock()
        self.select_samples = lru_cache(maxsize=8)(self._select_samples)

    def build_preview(self) -> np.ndarray:
        """Concatenate four patterns horizontally: the last two of each non-dead class, repeated."""
        rollouts = [
            rollout
            for name in CLASSES[1:]
            for rollout in RolloutFilter(frozenset([name])).select_rollouts(self.history)[-2:]
        ]
        return np.concatenate(self.history.read_patterns(np.resize(rollouts or [0], 4)), axis=-1)

    def describe_nodes(self) -> list[dict[str, Any]]:
        """Return each node's layout column and its class and goal counts, parents first."""
        history, columns = self.history, compute_tree_columns(self.node_names)
        return [
            {
                "name": name,
                "isLeaf": name in self.leaves,
                "column": columns[name] - min(columns.values()),
                "classCounts": np.bincount(
                    self.categories[ALL_ROLLOUTS.select_rollouts(history, name)],
                    minlength=len(DISPLAY_CLASSES),
                ).tolist(),
                "goalCount": int(np.count_nonzero(history.goal_leaves == name)),
            }
            for name in sorted(self.node_names)
        ]

    def compute_feature_ranges(self) -> dict[str, list[float]]:
        """Return the minimum and maximum of each stored feature that has a finite value."""
        finite = {name: array[np.isfinite(array)] for name, array in self.history.features.items()}
        return {
            name: [float(values.min()), float(values.max())]
            for name, values in finite.items()
            if len(values)
        }

    def compute_map(
        self, node: str, rollout_filter: RolloutFilter = ALL_ROLLOUTS
    ) -> dict[str, Any]:
        """Project the rollouts of `node` onto the first two principal components of its space.

        The projection does not depend on the classes of `rollout_filter`, and omits failures.
        Coordinates that the history does not store are computed one batch per call, so that every
        call returns quickly. The map is complete when its `pendingCount` is 0.
        """
        history = self.history
        rollouts = RolloutFilter(frozenset(CLASSES)).select_rollouts(history, node)
        total_count, pending_count, space = len(rollouts), 0, "goal"
        if node in self.leaves and len(history.points):
            rollouts = rollouts[rollouts < len(history.points)]
            points = history.points[rollouts]
        else:
            if history.stages and node not in self.leaves:
                cache = self._encoder.get_cache(node)
            else:
                cache, space = self._spectra, "spectrum"
            if rollout_filter.feature_ranges:  # A rare match would be lost by subsampling first.
                rollouts = np.intersect1d(rollouts, rollout_filter.select_rollouts(history, node))
                total_count = len(rollouts)
            candidates = self._select_stable_subset(rollouts, MAX_COMPUTED_POINTS)
            batch_size = max(1, VALUES_PER_MAP_REQUEST // math.prod(history.observation_shape))
            with self._map_lock:
                batch = select_evenly_spaced(cache.select_missing(candidates), batch_size)
                cache.compute_features(history, batch)
            rollouts = np.setdiff1d(candidates, cache.select_missing(candidates))
            points = cache.compute_features(history, rollouts)
            pending_count = len(candidates) - len(rollouts)
        coordinates, explained_variance = project_to_unit_square(points)
        mapped_count = len(rollouts)
        is_selected = np.isin(rollouts, rollout_filter.select_rollouts(history, node))
        rollouts, coordinates = rollouts[is_selected], coordinates[is_selected]
        return {
            "space": space,
            "mappedCount": mapped_count,
            "totalCount": total_count,
            "pendingCount": pending_count,
            "explainedVariance": explained_variance,
            "rollouts": rollouts.tolist(),
            "categories": self.categories[rollouts].tolist(),
            "x": coordinates[:, 0].round(4).tolist(),
            "y": coordinates[:, 1].round(4).tolist(),
        }

    def _select_samples(self, rollout_filter: RolloutFilter) -> dict[str, list[int]]:
        """Return sample rollouts matching `rollout_filter`; inner nodes reuse their children's."""
        samples: dict[str, list[int]] = {}
        for name in sorted(self.node_names, reverse=True):
            children = [samples[child] for child in (f"{name}0", f"{name}1") if child in samples]
            merged = [item for row in zip_longest(*children) for item in row if item is not None]
            samples[name] = merged[:SAMPLE_SIZE] or self._select_diverse_sample(
                name, rollout_filter
            )
        return samples

    def _select_diverse_sample(self, node: str, rollout_filter: RolloutFilter) -> list[int]:
        rollouts = rollout_filter.select_rollouts(self.history, node)
        rollouts = rollouts[~self.history.failed[rollouts]]
        if self._is_live and len(rollouts) > 2 * SAMPLE_SIZE:
            # Truncating to a power of two keeps the sample fixed until the candidates double.
            rollouts = rollouts[: 1 << len(rollouts).bit_length() - 1]
        if len(encoded := rollouts[rollouts < len(self.history.points)]):
            rollouts, points = encoded, self.history.points[encoded]
        else:
            rollouts = select_evenly_spaced(rollouts, _MAX_SAMPLE_CANDIDATES)
            points = self._spectra.compute_features(self.history, rollouts)
        eligible = np.ones(len(rollouts), bool)
        rows = select_diverse_runs(normalize_ranges(points), eligible, SAMPLE_SIZE)
        return [int(rollout) for rollout in rollouts[rows]]

    def _select_stable_subset(self, rollouts: np.ndarray, max_count: int) -> np.ndarray:
        """Return at most `max_count` evenly spaced `rollouts`.

        In a live view the stride is a power of two, so that cached features stay in the subset.
        """
        if not self._is_live:
            return select_evenly_spaced(rollouts, max_count)
        return rollouts[:: 1 << (max(0, len(rollouts) - 1) // max_count).bit_length()]
