"""The novelty of a rollout, and the expected novelty of its next child.

Novelty as the distance to the nearest neighbors is due to Lehman and Stanley (2011).
"""

import numpy as np
from scipy.spatial import KDTree

from openended.metrics.pca import compute_principal_components

# Neighbor distances are capped at this quantile, because the children of an outlier can fill only
# a limited volume around it.
_CAP_QUANTILE = 0.9
# Weights in `estimate_child_novelty`, relative to a weight of 1 for each child.
_ROLLOUT_WEIGHT, _FAMILY_WEIGHT = 2, 1


def project_pca(points: np.ndarray, dimensions: int) -> np.ndarray:
    """Project `points` on `dimensions` principal axes, each divided by the root of its deviation.

    This partial whitening gives minor axes more weight without amplifying rounding noise.
    """
    pca = compute_principal_components(points, min(dimensions, points.shape[1]))
    variances = np.maximum(pca.variances, 1e-12 * pca.variances[0] or 1)
    return np.asarray(pca.project_points(points) / variances**0.25)


def compute_novelty(
    points: np.ndarray, neighbor_count: int, cap: float | None = None
) -> np.ndarray:
    """Return each point's mean distance to its `neighbor_count` nearest others, scaled to [0, 1].

    Equal points count as one point, whose novelty is divided among them.

    Args:
        cap: The distance that counts as 1. By default, a high quantile of all neighbor distances.
    """
    distinct, inverse, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    scores = np.ones(len(distinct))
    if ranks := list(range(2, min(neighbor_count + 1, len(distinct)) + 1)):
        distances = KDTree(distinct).query(distinct, ranks)[0]
        if cap := cap or np.quantile(distances, _CAP_QUANTILE):
            scores = np.minimum(distances / cap, 1).mean(axis=1)
    return np.asarray((scores / counts)[inverse.ravel()])


def estimate_child_novelty(
    indices: np.ndarray, novelties: np.ndarray, parents: np.ndarray
) -> np.ndarray:
    """Estimate the novelty of the next child of each rollout in `indices`.

    The estimate is a weighted mean of the novelty of the rollout, of each of its children, and of
    its family (the mean over its parent and the parent's children). It therefore decreases when the
    children are dead or similar to each other.

    Args:
        novelties: One value for each of `indices`. All other rollouts have a novelty of 0.
        parents: The parent index of every rollout, or -1.
    """
    rollout_novelties = np.zeros(len(parents))
    rollout_novelties[indices] = novelties
    mutated = parents >= 0
    child_counts = np.bincount(parents[mutated], minlength=len(rollout_novelties))
    child_sums = np.bincount(
        parents[mutated], rollout_novelties[mutated], minlength=len(rollout_novelties)
    )
    family_means = (rollout_novelties + child_sums) / (1 + child_counts)
    family = np.where(mutated, family_means[parents], novelties.mean())
    weighted = _ROLLOUT_WEIGHT * rollout_novelties + _FAMILY_WEIGHT * family + child_sums
    return np.asarray((weighted / (_ROLLOUT_WEIGHT + _FAMILY_WEIGHT + child_counts))[indices])
