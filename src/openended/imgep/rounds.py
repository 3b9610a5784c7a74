"""The base of parent selections that compute a set of candidates once for each round."""

from abc import ABC, abstractmethod
from weakref import WeakKeyDictionary

import numpy as np

from openended.imgep.archive import Niche
from openended.imgep.journal import Journal
from openended.imgep.novelty import project_pca
from openended.imgep.protocols import Units
from openended.imgep.rollouts import ParentChoice
from openended.imgep.settings import CLASSES, LivingClass, RoundSettings

# The round length is proportional to the rollout count, so that the total cost of all rounds is a
# constant multiple of the cost of the last one.
_MIN_ROUND_LENGTH, _ROLLOUTS_PER_ROUND_LENGTH = 25, 50


def compute_round_start(result_count: int) -> int:
    """Return the number of rollouts that are ranked once `result_count` results are known."""
    start, end = 0, _MIN_ROUND_LENGTH
    while end <= result_count:
        start, end = end, end + max(_MIN_ROUND_LENGTH, end // _ROLLOUTS_PER_ROUND_LENGTH)
    return start or result_count


def normalize_points(points: np.ndarray, units: Units, dimensions: int) -> np.ndarray:
    """Map `points` to coordinates in which Euclidean distance weights all directions similarly."""
    if units == "fitted":
        # A fitted space has outliers at millions of box widths.
        return points.clip(0, 1)
    if units == "mixed":
        widths = np.ptp(points, axis=0)
        points = points / np.where(widths > 0, widths, np.inf)
    return project_pca(points, dimensions)


class RoundSelection[SettingsType: RoundSettings](ABC):
    """Selects uniformly among the candidates of the current round, which are living rollouts.

    The candidates depend only on the stored rollouts, so a checkpoint needs no further state.

    Args:
        units: Determines how points are normalized before distances are computed.
        parent_class: If given, only rollouts of this class are selected.
    """

    def __init__(
        self, settings: SettingsType, units: Units, parent_class: LivingClass | None = None
    ) -> None:
        self.settings, self.units = settings, units
        categories = [CLASSES.index(parent_class)] if parent_class else [1, 2]
        self._groups = [[one] for one in categories] if settings.by_class else [categories]
        self._rounds: WeakKeyDictionary[Niche, tuple[int, list[np.ndarray]]] = WeakKeyDictionary()

    def select_parent(
        self, niche: Niche, journal: Journal, rng: np.random.Generator
    ) -> ParentChoice:
        round_start = compute_round_start(journal.result_count)
        ranked_count, groups = self._rounds.get(niche, (None, []))
        if ranked_count != round_start:
            groups = self.select_candidates(niche, journal, round_start)
            self._rounds[niche] = round_start, groups
        if not groups:
            return ParentChoice(None)
        return ParentChoice(int(rng.choice(groups[rng.integers(len(groups))])))

    def sample_strength(self, rng: np.random.Generator) -> float:
        """Sample log-uniformly from the range `strength` of the settings."""
        low, high = self.settings.strength
        return float(low * (high / low) ** rng.random())

    def select_candidates(
        self, niche: Niche, journal: Journal, ranked_count: int
    ) -> list[np.ndarray]:
        """Return the candidates' indices, all below `ranked_count`, for each class group."""
        candidates, parents = [], journal.parents[:ranked_count]
        for group in self._groups:
            is_ranked = np.isin(journal.categories[niche.runs], group) & (niche.runs < ranked_count)
            if len(indices := niche.runs[is_ranked]):
                rows = self.select_rows(indices, niche.points[is_ranked], parents)
                candidates.append(indices[rows])
        return candidates

    @abstractmethod
    def select_rows(
        self, indices: np.ndarray, points: np.ndarray, parents: np.ndarray
    ) -> np.ndarray:
        """Return the rows of the candidates among the rollouts `indices`, located at `points`.

        Args:
            parents: The parent index of every rollout before this round, or -1.
        """
