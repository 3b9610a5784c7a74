"""The input of Patch-BetaVAE: a crop of each pattern around its centroid."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.behavior.pattern import compute_centroid, validate_pattern
from openended.metrics.arrays import MAX_SIDE, check_count


def centre_patches(patterns: Iterable[ArrayLike], side: int = 32) -> NDArray[np.float32]:
    """Return (n, side, side) crops around each centroid, wrapped and rounded down to 8 bits.

    Args:
        patterns: Patterns in [0, 1], whose channels are averaged. They are read one at a time,
            so an HDF5 dataset need not fit in memory.
        side: At most the patterns' shorter side.
    """
    check_count("side", side, 1, MAX_SIDE)
    offsets = np.arange(side) - side // 2
    patches = []
    for pattern in map(validate_pattern, patterns):
        if side > min(pattern.shape):
            raise InputError(
                f"side: expected at most the shorter pattern side {min(pattern.shape)}, got {side}"
            )
        # A symmetric pattern's centroid may be an integer, which rounding must not lower.
        center = np.floor(compute_centroid(pattern) + 1e-9).astype(int)
        rows, columns = (center[:, None] + offsets) % np.array(pattern.shape)[:, None]
        # In float32, a value of k / 255 keeps its level.
        patches.append(np.floor(pattern[rows[:, None], columns].astype(np.float32) * 255) / 255)
    return np.array(patches, dtype=np.float32).reshape(-1, side, side)
