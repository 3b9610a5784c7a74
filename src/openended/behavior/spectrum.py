"""Spectrum-Fourier: texture as the power in rings of spatial frequency."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.behavior.pattern import validate_pattern

RINGS = 20


def spectrum_features(pattern: ArrayLike) -> NDArray[np.float64]:
    """Return the interleaved mean and standard deviation of the power in 20 rings: shape (40,).

    Power below the mean of the whole spectrum counts as 0, and the zero frequency is excluded. On
    small grids a ring may hold too few frequencies for a mean or a deviation, which are then 0.

    Args:
        pattern: (rows, columns) in [0, 1], or (channels, rows, columns), which is averaged.
    """
    pattern = validate_pattern(pattern)
    rings, sizes = _assign_rings(*pattern.shape)
    half = np.fft.rfftn(pattern, axes=(1, 0))
    power = (half.real**2 + half.imag**2).ravel()
    # The mean power, by Parseval. A single cell has this power at every frequency, so the margin
    # prevents rounding errors from deciding the comparison.
    kept = np.flatnonzero(power >= np.einsum("yx,yx", pattern, pattern) * (1 - 1e-12))
    ring, power = rings[kept], power[kept] / pattern.size

    means = np.bincount(ring, power, RINGS + 1) / np.maximum(sizes, 1)
    dropped = sizes - np.bincount(ring, minlength=RINGS + 1)
    squares = np.bincount(ring, (power - means[ring]) ** 2, RINGS + 1) + dropped * means**2
    return np.column_stack([means, np.sqrt(squares / np.maximum(sizes - 1, 1))])[:RINGS].ravel()


@lru_cache(maxsize=4)
def _assign_rings(height: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each frequency's ring index (`RINGS` for none) and the size of each ring."""
    u, v = np.arange(height // 2 + 1), np.minimum(np.arange(width), width - np.arange(width))
    # Ring i starts at i / (2 RINGS) cycles per cell. Integer arithmetic keeps ties exact.
    edges = (np.arange(1, RINGS + 1) * height * width) ** 2
    squares = (2 * RINGS) ** 2 * ((u[:, None] * width) ** 2 + (v * height) ** 2)
    rings = np.searchsorted(edges, squares.ravel(), side="right")
    rings[0] = RINGS
    return rings, np.bincount(rings, minlength=RINGS + 1)
