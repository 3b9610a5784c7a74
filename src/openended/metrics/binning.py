"""Diversity as the number of occupied bins (HOLMES supplement, section B.1.2)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.metrics.arrays import check_count, validate_array

MAX_BINS = 1_000_000


def binned_diversity(points: ArrayLike, bins: int = 20) -> int:
    """Return the number of bins that contain at least one of `points`.

    Each dimension has ``bins`` equal half-open bins on [0, 1), one bin for values below 0 and one
    for values of at least 1, as in the authors' indices.

    Args:
        points: (n, dimensions), finite; n may be 0.
        bins: Bins per dimension within [0, 1).
    """
    return len(
        _find_first_index_per_bin(validate_array("points", points, ("n", "dimensions")), bins)
    )


def diversity_curve(
    points: ArrayLike, bins: int = 20, counted: ArrayLike | None = None
) -> NDArray[np.int64]:
    """Return the `binned_diversity` of each prefix of `points`, with shape (n,).

    Args:
        points: (n, dimensions), in rollout order.
        bins: Bins per dimension within [0, 1).
        counted: (n,) booleans; only the selected rows occupy bins. By default, all rows.
    """
    points = validate_array("points", points, ("n", "dimensions"))
    mask = np.ones(len(points), dtype=bool) if counted is None else np.asarray(counted)
    if mask.dtype != bool or mask.shape != (len(points),):
        raise InputError(
            f"counted: expected {len(points)} booleans, got {mask.dtype} of shape {mask.shape}"
        )
    indices = np.flatnonzero(mask)
    first_indices = indices[_find_first_index_per_bin(points[indices], bins)]
    return np.bincount(first_indices, minlength=len(points)).cumsum()


def _find_first_index_per_bin(points: NDArray[np.float64], bins: int) -> NDArray[np.intp]:
    check_count("bins", bins, 1, MAX_BINS)
    edges = np.arange(bins + 1) / bins
    bin_indices = np.searchsorted(edges, points, side="right").astype(np.int32, order="C")
    # Sorting each row as one block of bytes is several times faster than unique(axis=0).
    rows = bin_indices.view(
        np.dtype((np.void, bin_indices.itemsize * bin_indices.shape[1]))
    ).ravel()
    return np.unique(rows, return_index=True)[1]
