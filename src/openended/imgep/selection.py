"""The paper's selection of a leaf, a goal and a parent (sections 3.2 and C.2)."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from openended.imgep.archive import Niche
from openended.imgep.journal import Journal
from openended.imgep.neighbors import BucketIndex
from openended.imgep.protocols import Scores
from openended.imgep.rollouts import ParentChoice
from openended.imgep.settings import CLASSES, LivingClass


def compute_leaf_probabilities(
    leaves: Sequence[str], scores: Scores, sharpness: float
) -> np.ndarray:
    """Return the softmax of `sharpness` times the score of each leaf.

    A leaf without a score has that of its nearest scored ancestor, or 0.
    """
    inherited = [
        next((scores[leaf[:end]] for end in range(len(leaf), 0, -1) if leaf[:end] in scores), 0.0)
        for leaf in leaves
    ]
    weights = np.exp(sharpness * (np.array(inherited, dtype=float) - max(inherited)))
    return np.asarray(weights / weights.sum())


class GoalSelection:
    """Draws a goal uniformly in the niche's bounding box, and selects the nearest rollout.

    Each dimension is divided by the width of the box, and ties are broken uniformly.

    Args:
        parent_class: If given, only rollouts of this class are selected.
    """

    def __init__(self, parent_class: LivingClass | None = None) -> None:
        self._category = CLASSES.index(parent_class) if parent_class else None
        self._indexes: WeakKeyDictionary[Niche, tuple[BucketIndex, int]] = WeakKeyDictionary()

    def select_parent(
        self, niche: Niche, journal: Journal, rng: np.random.Generator
    ) -> ParentChoice:
        goal = rng.uniform(niche.low, niche.high)
        width = niche.high - niche.low
        if not width.any():
            return ParentChoice(None, goal)
        # An infinite scale removes a constant dimension from the distance.
        scale = np.where(width > 0, width, np.inf)
        rows = self._update_index(niche, journal).find_nearest_rows(niche.points, goal, scale)
        if not len(rows):
            return ParentChoice(None, goal)
        return ParentChoice(int(np.sort(niche.runs[rows])[rng.integers(len(rows))]), goal)

    def sample_strength(self, rng: np.random.Generator) -> None:
        return None

    def _update_index(self, niche: Niche, journal: Journal) -> BucketIndex:
        index, seen_count = self._indexes.get(niche) or (BucketIndex(), 0)
        rows = np.arange(seen_count, len(niche))
        if self._category is not None:
            rows = rows[journal.categories[niche.runs[rows]] == self._category]
        index.add_rows(rows)
        self._indexes[niche] = index, len(niche)
        return index
