"""Validation and the centroid of a pattern, shared by the descriptors."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.metrics.arrays import validate_grid

MIN_SIDE = 8


def validate_pattern(pattern: ArrayLike) -> NDArray[np.float64]:
    """Return `pattern` as float64 (rows, columns) in [0, 1], averaged over any channel axis."""
    grid = validate_grid("pattern", pattern)
    if min(grid.shape[-2:]) < MIN_SIDE:
        raise InputError(f"pattern: expected sides of at least {MIN_SIDE}, got {grid.shape}")
    return np.asarray(grid.mean(axis=0) if grid.ndim == 3 else grid, dtype=np.float64)


def compute_centroid(pattern: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the center of mass (row, column) without wrapping; the grid's center if mass is 0."""
    profiles = np.einsum("yx->y", pattern), np.einsum("yx->x", pattern)
    if not profiles[0].any():
        return np.array([(side - 1) / 2 for side in pattern.shape])
    return np.array([(mass * np.arange(len(mass))).sum() / mass.sum() for mass in profiles])
