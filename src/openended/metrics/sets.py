"""Distance-based diversity of a small set (Scheiner 2019; HOLMES supplement, section B.3)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.metrics.arrays import check_count, validate_array

MAX_SET_SIZE = 2000
MAX_CANDIDATES = 100_000


def set_diversity(points: ArrayLike) -> float:
    """Return D = 1 + (S - 1) E M for S points, with M their mean distance and E its evenness.

    D is 1 for points that coincide, and S for points that are all at distance 1.

    Args:
        points: (S, dimensions), with S from 1 to 2000.
    """
    points = validate_array("points", points, ("n", "dimensions"))
    check_count("the number of points", len(points), 1, MAX_SET_SIZE)
    return float(_compute_diversities(points[None])[0])


def most_diverse_set(
    points: ArrayLike, size: int, rng: np.random.Generator, candidates: int = 750
) -> NDArray[np.intp]:
    """Sample `candidates` sets of `size` distinct rows; return the most diverse set's indices.

    Raises:
        InputError: There are fewer than ``size`` points.
    """
    sets, diversities = _score_random_sets(points, size, rng, candidates)
    return np.array(sets[diversities.argmax()])


def least_diverse_set(
    points: ArrayLike, size: int, rng: np.random.Generator, candidates: int = 750
) -> NDArray[np.intp]:
    """As `most_diverse_set`, but return the indices of the set with the lowest diversity."""
    sets, diversities = _score_random_sets(points, size, rng, candidates)
    return np.array(sets[diversities.argmin()])


def _score_random_sets(
    points: ArrayLike, size: int, rng: np.random.Generator, candidates: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    points = validate_array("points", points, ("n", "dimensions"))
    check_count("size", size, 1, min(len(points), MAX_SET_SIZE))
    check_count("candidates", candidates, 1, MAX_CANDIDATES)
    sets = _sample_subsets(len(points), size, candidates, rng)
    batch_size = max(1, 2**20 // (size * max(size, points.shape[1])))
    scores = [
        _compute_diversities(points[sets[start : start + batch_size]])
        for start in range(0, candidates, batch_size)
    ]
    return sets, np.concatenate(scores)


def _sample_subsets(
    total: int, size: int, count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return uniform subsets of ``range(total)`` by Floyd's algorithm, with shape (count, size)."""
    sets = np.empty((count, size), dtype=np.intp)
    for column, last in enumerate(range(total - size, total)):
        indices = rng.integers(last, size=count, endpoint=True)
        sets[:, column] = np.where(
            (sets[:, :column] == indices[:, None]).any(axis=1), last, indices
        )
    return sets


def _compute_diversities(sets: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the `set_diversity` of each of `sets`, whose shape is (n, S, dimensions)."""
    size = sets.shape[1]
    squares = np.stack([np.square(sets - sets[:, [i]]).sum(axis=2) for i in range(size)], axis=1)
    total, total_square = np.sqrt(squares).sum(axis=(1, 2)), squares.sum(axis=(1, 2))
    hill_number = np.divide(total**2, total_square, out=np.zeros_like(total), where=total > 0)
    evenness = (1 + np.sqrt(1 + 4 * hill_number)) / (2 * size)
    # (S - 1) M, with M = total / (S (S - 1)).
    return np.asarray(1 + evenness * total / size)
