"""The fixed decision boundary between the two children of a split module."""

from dataclasses import dataclass

import numpy as np

_EASY_PERCENTILE = 20
_HARD_PERCENTILE = 80
_MAX_ITERATIONS = 300


@dataclass(frozen=True)
class Boundary:
    """A plane in the parent's latent space, whose normal points to child 1."""

    point: np.ndarray
    normal: np.ndarray

    def compute_sides(self, latents: np.ndarray) -> np.ndarray:
        """Return whether each of the (n, latent) points is routed to child 1."""
        return np.asarray((latents - self.point) @ self.normal > 0)


def fit_boundary(latents: np.ndarray, losses: np.ndarray) -> Boundary | None:
    """Run 2-means on the min-max scaled `latents`; return None if a cluster is empty.

    Child 0's center starts at the median of the best reconstructed fifth of the points and child
    1's at that of the worst, so child 0 tends to get the low-loss patterns. Lloyd's algorithm is
    implemented here because importing scikit-learn takes longer than all the splits of a run.
    """
    points = latents.astype(np.float64)
    widths = np.ptp(points, axis=0)
    widths[widths == 0] = 1
    easy, hard = np.percentile(losses, [_EASY_PERCENTILE, _HARD_PERCENTILE])
    if not (losses > hard).any():
        return None
    first = np.median(points[losses <= easy], axis=0)
    second = np.median(points[losses > hard], axis=0)

    previous = np.zeros(len(points), dtype=bool)
    for _ in range(_MAX_ITERATIONS):
        # The points equally far from both centers, once each dimension is divided by its width.
        boundary = Boundary((first + second) / 2, (second - first) / widths**2)
        sides = boundary.compute_sides(points)
        if sides.all() or not sides.any():
            return None
        if np.array_equal(sides, previous):
            break
        first, second, previous = points[~sides].mean(0), points[sides].mean(0), sides
    return boundary
