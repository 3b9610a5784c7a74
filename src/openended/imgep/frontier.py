"""Parent selection by estimated child novelty, an extension that is not in the paper."""

import numpy as np

from openended.imgep.novelty import compute_novelty, estimate_child_novelty
from openended.imgep.rounds import RoundSelection, normalize_points
from openended.imgep.settings import FrontierSettings

_MIN_CANDIDATE_COUNT = 5


class FrontierSelection(RoundSelection[FrontierSettings]):
    """Selects uniformly among the living rollouts with the highest estimated child novelty."""

    def select_rows(
        self, indices: np.ndarray, points: np.ndarray, parents: np.ndarray
    ) -> np.ndarray:
        scores = estimate_child_novelty(indices, self.compute_novelties(points), parents)
        count = max(_MIN_CANDIDATE_COUNT, round(self.settings.best_share * len(indices)))
        return np.argsort(-scores, kind="stable")[:count]

    def compute_novelties(self, points: np.ndarray) -> np.ndarray:
        """Return a novelty in [0, 1] for each row of `points`."""
        normalized = normalize_points(points, self.units, self.settings.dimensions)
        return compute_novelty(normalized, self.settings.neighbours)
