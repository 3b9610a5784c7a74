"""Parent selection over several goal spaces, an extension that is not in the paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.imgep.archive import Niche
from openended.imgep.encoding import encode_rollouts, locate_patterns
from openended.imgep.frontier import FrontierSelection
from openended.imgep.journal import Journal
from openended.imgep.novelty import compute_novelty
from openended.imgep.protocols import GoalSpace, Learner
from openended.imgep.rounds import normalize_points
from openended.imgep.settings import FrontierSettings, LivingClass
from openended.metrics.pca import scale_min_max

_BIN_COUNT = 20


class CombinedSpace:
    """A goal space that concatenates the points of `spaces`, each with one fixed leaf."""

    leaves = ("0",)

    def __init__(self, spaces: Sequence[GoalSpace]) -> None:
        if any(len(space.leaves) != 1 or isinstance(space, Learner) for space in spaces):
            raise InputError(
                "goal_space: each space in a list must have one leaf and must not be a Learner"
            )
        self.spaces = spaces

    def locate(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.locate_with_features(patterns, {})

    def locate_with_features(
        self, patterns: np.ndarray, features: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        blocks = [locate_patterns(space, patterns, features)[1] for space in self.spaces]
        return np.full(len(patterns), "0"), np.hstack(blocks)


class MultiFrontierSelection(FrontierSelection):
    """Ranks rollouts by a weighted mean of their novelties in the parts of a `CombinedSpace`.

    A space's weight is inversely proportional to the number of its occupied bins. That is the
    derivative of the geometric mean of those numbers, so spaces with fewer bins get more weight.
    Distances are capped at the width of a bin, since a larger one occupies no further bin.
    """

    def __init__(
        self,
        settings: FrontierSettings,
        space: CombinedSpace,
        parent_class: LivingClass | None = None,
    ) -> None:
        super().__init__(settings, "mixed", parent_class)
        self._spaces = space.spaces
        self._boundaries: np.ndarray | None = None

    def select_candidates(
        self, niche: Niche, journal: Journal, ranked_count: int
    ) -> list[np.ndarray]:
        if self._boundaries is None:
            samples = [encode_rollouts(space, journal, niche.runs[:1]) for space in self._spaces]
            self._boundaries = np.cumsum([points.shape[1] for _, points in samples])[:-1]
        return super().select_candidates(niche, journal, ranked_count)

    def compute_novelties(self, points: np.ndarray) -> np.ndarray:
        assert self._boundaries is not None
        novelties, weights = [], []
        for space, block in zip(self._spaces, np.hsplit(points, self._boundaries), strict=True):
            units: Any = getattr(space, "units", "mixed")
            normalized = normalize_points(block, units, self.settings.dimensions)
            if units != "fitted":
                normalized = scale_min_max(normalized, normalized.min(), normalized.max())
            novelties.append(compute_novelty(normalized, self.settings.neighbours, 1 / _BIN_COUNT))
            weights.append(1 / len(np.unique((_BIN_COUNT * normalized).astype(int), axis=0)))
        return np.asarray(np.average(novelties, axis=0, weights=weights))
