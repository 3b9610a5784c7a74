"""The goal-space points of past rollouts, grouped by leaf."""

import numpy as np

from openended.storage.hdf5 import StateDict


class Niche:
    """The rollouts in one leaf. Rows are only appended; re-encoding creates a new `Niche`.

    Attributes:
        low, high: The corners of the bounding box from which goals are drawn, shape (dimensions,).
    """

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.low, self.high = low, high
        self._count = 0
        self._indices = np.empty(0, dtype=np.int64)
        self._points = np.empty((0, len(low)))

    def __len__(self) -> int:
        return self._count

    @property
    def runs(self) -> np.ndarray:
        """The rollout indices, shape (n,)."""
        return self._indices[: self._count]

    @property
    def points(self) -> np.ndarray:
        """The point of each rollout in `runs`, shape (n, dimensions)."""
        return self._points[: self._count]

    def add_points(self, indices: np.ndarray, points: np.ndarray) -> None:
        """Append rows in amortized constant time, and widen the bounding box to contain them."""
        end = self._count + len(indices)
        if end > len(self._indices):
            self._indices = np.resize(self._indices, 2 * end)
            self._points = np.resize(self._points, (2 * end, len(self.low)))
        self._indices[self._count : end] = indices
        self._points[self._count : end] = points
        self._count = end
        self.low = np.minimum(self.low, points.min(axis=0))
        self.high = np.maximum(self.high, points.max(axis=0))


class GoalArchive:
    """The leaf and the point of every rollout that has been encoded."""

    def __init__(self) -> None:
        self._niches: dict[str, Niche] = {}

    def __len__(self) -> int:
        return sum(map(len, self._niches.values()))

    def niche(self, leaf: str) -> Niche | None:
        """Return the rollouts in `leaf`, or None if it has none."""
        return self._niches.get(leaf) or None

    def add_points(self, indices: np.ndarray, leaves: np.ndarray, points: np.ndarray) -> None:
        """Add the rollouts with the given `indices`. Rows whose leaf is "" are skipped."""
        for leaf in filter(None, dict.fromkeys(leaves.tolist())):
            if leaf not in self._niches:
                infinity = np.full(points.shape[1], np.inf)
                self._niches[leaf] = Niche(infinity, -infinity)
            in_leaf = leaves == leaf
            self._niches[leaf].add_points(indices[in_leaf], points[in_leaf])

    def get_boxes(self) -> dict[str, np.ndarray]:
        """Return each leaf's bounding box as the two rows low and high."""
        return {leaf: np.stack([niche.low, niche.high]) for leaf, niche in self._niches.items()}

    def clear_points(self, boxes: dict[str, np.ndarray]) -> None:
        """Remove all points, and replace the bounding boxes by `boxes`."""
        self._niches = {leaf: Niche(low, high) for leaf, (low, high) in boxes.items()}

    def to_arrays(self, min_row_count: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return leaf names (n,) and points (n, dimensions), indexed by rollout.

        They extend to the last encoded rollout, or to `min_row_count`. A rollout that is not in the
        archive has the leaf "" and a NaN point. An empty archive gives no rows.
        """
        niches = {leaf: niche for leaf, niche in self._niches.items() if niche}
        if not niches:
            return np.empty(0, dtype=str), np.empty((0, 0))
        row_count = max(min_row_count, *(niche.runs.max() + 1 for niche in niches.values()))
        leaves = np.full(row_count, "", dtype=np.array(list(niches)).dtype)
        points = np.full((row_count, len(next(iter(niches.values())).low)), np.nan)
        for leaf, niche in niches.items():
            leaves[niche.runs], points[niche.runs] = leaf, niche.points
        return leaves, points

    def state_dict(self) -> StateDict:
        leaves, points = self.to_arrays()
        return {"leaves": leaves, "points": points, "boxes": self.get_boxes()}

    def load_state_dict(self, state: StateDict) -> None:
        self.clear_points(state["boxes"])
        self.add_points(np.arange(len(state["leaves"])), state["leaves"], state["points"])
