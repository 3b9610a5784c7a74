"""Lenia-Statistics: mass, volume, density, centredness and invariant moments (Chan 2019)."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.behavior.pattern import compute_centroid, validate_pattern

_ACTIVE_THRESHOLD = 1e-4
_MIN_MASS_FOR_MOMENTS = 1e-5
_DEGREES = np.arange(5)


def statistics_features(pattern: ArrayLike) -> NDArray[np.float64]:
    """Return mass, volume, density, centredness, and 13 moments of Hu and Flusser: shape (17,).

    As in the authors' runs, the pattern is first rolled to center its non-toroidal centroid.

    Args:
        pattern: (rows, columns) in [0, 1], or (channels, rows, columns), which is averaged.
    """
    pattern = validate_pattern(pattern)
    mass = float(pattern.sum())
    volume = np.count_nonzero(pattern > _ACTIVE_THRESHOLD)
    features = np.zeros(17)
    features[:4] = mass / pattern.size, volume / pattern.size, mass / volume if volume else 0, 1
    if mass < _MIN_MASS_FOR_MOMENTS:
        return features
    shift = [
        int((side - 1) / 2 - center)
        for side, center in zip(pattern.shape, compute_centroid(pattern), strict=True)
    ]
    rolled = np.roll(pattern, shift, axis=(0, 1))
    if mass > _ACTIVE_THRESHOLD:
        features[3] = np.einsum("yx,yx", _compute_center_weights(*pattern.shape), rolled) / mass
    features[4:] = _compute_invariants(_compute_moments(rolled, mass).tolist())
    return features


@lru_cache(maxsize=4)
def _compute_center_weights(height: int, width: int) -> NDArray[np.float64]:
    y, x = (np.arange(side) - (side - 1) / 2 for side in (height, width))
    distances = np.floor(np.hypot(y[:, None], x))
    return np.asarray((1 - distances / distances.max()) ** 2)


def _compute_moments(pattern: NDArray[np.float64], mass: float) -> NDArray[np.float64]:
    """Return the normalized central moments eta[p, q] for p, q <= 4, with p the row's power."""
    y, x = (
        np.vander(np.arange(side) - center, 5, True)
        for side, center in zip(pattern.shape, compute_centroid(pattern), strict=True)
    )
    # Unlike a BLAS product, einsum adds in one order whatever the number of threads.
    moments = np.einsum("yp,qy->pq", y, np.einsum("yx,qx->qy", pattern, x.T.copy()))
    return np.asarray(moments / mass ** (1 + (_DEGREES[:, None] + _DEGREES) / 2))


def _compute_invariants(eta: list[list[float]]) -> list[float]:
    """Return Hu's 7 and Flusser's 6 moment invariants, in the authors' formulas."""
    a, b = eta[3][0] + eta[1][2], eta[0][3] + eta[2][1]
    c, d = eta[3][0] - 3 * eta[1][2], 3 * eta[2][1] - eta[0][3]
    e, f = eta[1][1], eta[2][0] - eta[0][2]
    g = (eta[3][0] - eta[1][2]) * (eta[0][3] - eta[2][1])
    u, v = a * a - b * b, a * b
    j, k, m = eta[4][0] - eta[0][4], eta[3][1] + eta[1][3], eta[3][1] - eta[1][3]
    w = eta[4][0] + eta[0][4] - 6 * eta[2][2]
    return [
        eta[2][0] + eta[0][2],
        f * f + 4 * e * e,
        c * c + d * d,
        a * a + b * b,
        c * a * (a * a - 3 * b * b) + d * b * (3 * a * a - b * b),
        f * u + 4 * e * v,
        d * a * (a * a - 3 * b * b) - c * b * (3 * a * a - b * b),
        e * u - f * v,
        eta[4][0] + eta[0][4] + 2 * eta[2][2],
        j * u + 4 * m * g,
        -2 * k * u - 2 * j * g,
        16 * m * u * v + w * (u * u - 4 * v * v),
        4 * w * u * v - 4 * m * (u * u - 4 * v * v),
    ]
