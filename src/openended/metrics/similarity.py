"""Linear centred kernel alignment (Kornblith et al. 2019; HOLMES supplement, section B.2)."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError, ResultError
from openended.metrics.arrays import validate_array

_TILE_SIZE = 256


def cka(x: ArrayLike, y: ArrayLike) -> float:
    """Return the linear CKA of two encodings `x` and `y` of the same patterns, in [0, 1].

    With centred columns, `CKA = |x'y|^2 / (|x'x| |y'y|)` in Frobenius norms. It is invariant to
    rotation, translation and isotropic scaling of either encoding.

    Args:
        x: (n, any width).
        y: (n, any width), rows in the same order.

    Raises:
        ResultError: An encoding is the same for every pattern, so that CKA is undefined.
    """
    matrix = _compute_alignments({"x": x, "y": y})
    for name, diagonal in zip("xy", np.diag(matrix), strict=True):
        if np.isnan(diagonal):
            raise ResultError(f"CKA is undefined: {name} has collapsed, all its rows are equal")
    return float(matrix[0, 1])


def cka_matrix(encodings: Sequence[ArrayLike]) -> NDArray[np.float64]:
    """Return `cka` for all pairs of `encodings`. A constant encoding's row and column are NaN."""
    return _compute_alignments({f"encodings[{index}]": x for index, x in enumerate(encodings)})


def _compute_alignments(encodings: dict[str, ArrayLike]) -> NDArray[np.float64]:
    arrays = [validate_array(name, x, ("n", "width")) for name, x in encodings.items()]
    lengths = [len(x) for x in arrays]
    if len(set(lengths)) > 1 or min(lengths, default=2) < 2:
        raise InputError(
            f"encodings: expected the same number of rows in each, at least 2, got {lengths}"
        )
    varying = {index: _normalize_encoding(x) for index, x in enumerate(arrays) if (x != x[0]).any()}
    matrix = np.full((len(arrays), len(arrays)), np.nan)
    if varying:
        # The two forms are equal. The faster one also needs no more memory than its input.
        is_narrow = sum(x.shape[1] for x in varying.values()) <= lengths[0]
        multiply = _multiply_columns if is_narrow else _multiply_gram_matrices
        products = multiply(list(varying.values()))
        diagonal = np.diag(products)
        alignments = products / np.sqrt(np.outer(diagonal, diagonal))
        matrix[np.ix_(list(varying), list(varying))] = alignments.clip(0, 1)
    return matrix


def _normalize_encoding(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Center the columns of `x` and scale it so that eighth powers stay in float64's range."""
    # Subtracting a row first makes a constant column exactly 0, which its rounded mean may not.
    x = x - x[0]
    x -= x.mean(axis=0)
    return np.asarray(x / np.abs(x).max())


def _multiply_columns(encodings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return |x'y|^2 for all pairs of `encodings`, from their column covariances."""
    stacked = np.hstack(encodings)
    starts = np.cumsum([0, *(x.shape[1] for x in encodings[:-1])])
    sums = np.add.reduceat(np.add.reduceat(np.square(stacked.T @ stacked), starts), starts, axis=1)
    return np.asarray((sums + sums.T) / 2)  # Exactly symmetric, whatever the order of the sums.


def _multiply_gram_matrices(encodings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return |x'y|^2 for all pairs of `encodings`, from tiles of the Gram matrices xx' and yy'."""
    sums = np.zeros((len(encodings), len(encodings)))
    for i, j in combinations_with_replacement(range(0, len(encodings[0]), _TILE_SIZE), 2):
        tiles = np.array(
            [(x[i : i + _TILE_SIZE] @ x[j : j + _TILE_SIZE].T).ravel() for x in encodings]
        )
        sums += (1 if i == j else 2) * (tiles @ tiles.T)
    return sums
