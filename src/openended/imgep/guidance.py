"""Automated guides that provide the leaf scores of Algorithm 1."""

from collections.abc import Mapping

import numpy as np

from openended.imgep.protocols import ExplorerView, Scores
from openended.imgep.settings import CLASSES, LivingClass


class SimulatedGuide:
    """The paper's simulated user: after a split, it scores leaves by their `target_class` count."""

    def __init__(self, target_class: LivingClass) -> None:
        self._category = CLASSES.index(target_class)

    def feedback(self, explorer: ExplorerView) -> Scores | None:
        leaves = explorer.leaves
        if len(leaves) == 1 or set(leaves) == set(explorer.scores):
            return None
        is_target = explorer.journal.categories == self._category
        niches = {leaf: explorer.reached.niche(leaf) for leaf in leaves}
        return {
            leaf: float(np.count_nonzero(is_target[niche.runs])) if niche else 0.0
            for leaf, niche in niches.items()
        }


class RecordedGuide:
    """Returns the scores in `feedback`, a `History.feedback`, at the same rollout indices."""

    def __init__(self, feedback: Mapping[int, Scores]) -> None:
        self._feedback = feedback

    def feedback(self, explorer: ExplorerView) -> Scores | None:
        return self._feedback.get(len(explorer.journal))
