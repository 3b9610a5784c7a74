"""Selection of a history's rollouts by tree node, class and feature values."""

from dataclasses import dataclass

import numpy as np

from openended.api.history import History
from openended.base.errors import InputError
from openended.imgep.settings import CLASSES

ROOT = "0"
DISPLAY_CLASSES = (*CLASSES, "failed")
"""The stored classes, and one more for failed rollouts, which a history stores as dead."""


@dataclass(frozen=True)
class RolloutFilter:
    """A hashable set of conditions on rollouts.

    Attributes:
        classes: The accepted names among `DISPLAY_CLASSES`.
        feature_ranges: (feature name, minimum, maximum), inclusive. NaN lies in no range.
    """

    classes: frozenset[str] = frozenset(DISPLAY_CLASSES)
    feature_ranges: tuple[tuple[str, float, float], ...] = ()

    def select_rollouts(self, history: History, node: str = ROOT) -> np.ndarray:
        """Return the ascending indices of the matching rollouts in the subtree of `node`.

        The root's subtree includes the rollouts that have not been assigned to a leaf.
        """
        if node not in (node_names := history.modules or [ROOT]):
            raise InputError(f"node: expected one of {', '.join(node_names)}, got {node!r}")
        mask = self._compute_mask(history)
        if node == ROOT:
            return np.flatnonzero(mask)
        # `history.leaves` is shorter than the history while it runs, or if it ended early.
        subtree_rollouts = np.flatnonzero(np.strings.startswith(history.leaves, node))
        return np.extract(mask[subtree_rollouts], subtree_rollouts)

    def _compute_mask(self, history: History) -> np.ndarray:
        if unknown := sorted(self.classes - set(DISPLAY_CLASSES)):
            raise InputError(
                f"class: expected one of {', '.join(DISPLAY_CLASSES)}, got {unknown[0]!r}"
            )
        categories = [DISPLAY_CLASSES.index(name) for name in self.classes]
        mask = np.isin(compute_display_categories(history), categories)
        for name, minimum, maximum in self.feature_ranges:
            if name not in history.features:
                raise InputError(
                    f"feature: expected one of the stored features {list(history.features)}, "
                    f"got {name!r}"
                )
            # Python floats are compared in the array's precision, so 0.1 matches a stored 0.1.
            mask &= (history.features[name] >= minimum) & (history.features[name] <= maximum)
        return mask


ALL_ROLLOUTS = RolloutFilter()


def compute_display_categories(history: History) -> np.ndarray:
    """Return the index in `DISPLAY_CLASSES` of each rollout's class."""
    return np.where(history.failed, DISPLAY_CLASSES.index("failed"), history.categories)


def get_leaf(history: History, rollout: int) -> str:
    """Return the name of the leaf that `rollout` is assigned to, or "" if it is unassigned."""
    return str(history.leaves[rollout]) if rollout < len(history.leaves) else ""
