"""Elliptical-Fourier: the harmonics of a contour (Kuhl and Giardina 1982)."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.behavior.pattern import validate_pattern

HARMONICS = 25

_ORDERS = np.arange(1, HARMONICS + 1)


def elliptical_features(pattern: ArrayLike) -> NDArray[np.float64]:
    """Return a, b, c and d of 25 harmonics of the longest outer contour at level 0.2: shape (100,).

    The first harmonic fixes the scale, orientation and phase, so the first three features are 1, 0
    and 0. Without a contour of positive length, all features are 0.

    As in the authors' runs, the contour does not wrap and lacks its closing segment, unless it is a
    straight line. The features are invariant to translation, but not to rotation: a rotation
    changes the omitted segment, and selects either end of the major axis as the starting point,
    which negates the even harmonics.

    Args:
        pattern: (rows, columns) in [0, 1], or (channels, rows, columns), which is averaged.
    """
    segments = np.diff(longest_contour(pattern), axis=0)
    if not len(segments):
        return np.zeros(4 * HARMONICS)
    if len(segments) == 1:
        # A single segment has a constant velocity, whose harmonics are all rounding errors.
        segments = np.concatenate([segments, -segments])
    return _normalize_harmonics(_compute_harmonics(segments)).ravel()


def longest_contour(pattern: ArrayLike) -> NDArray[np.int32]:
    """Return the vertices (x, y) of the longest outer contour: shape (n, 2), with n = 0 if none."""
    mask = (validate_pattern(pattern) * 255 >= 51).view(np.uint8)  # Above level 50 of 8 bits.
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.empty((0, 2), dtype=np.int32)
    # A texture has thousands of contours, so all are measured together.
    points = np.concatenate(contours).reshape(-1, 2)
    segments = points[1:] - points[:-1]
    path_lengths = np.concatenate([[0], np.abs(segments).ravel().cumsum()[1::2]])
    counts = np.fromiter(map(len, contours), np.intp)
    last_indices = counts.cumsum() - 1
    first_indices = last_indices - counts + 1
    longest = (path_lengths[last_indices] - path_lengths[first_indices]).argmax()
    return np.asarray(points[first_indices[longest] : last_indices[longest] + 1], dtype=np.int32)


def _compute_harmonics(segments: NDArray[np.int32]) -> NDArray[np.complex128]:
    """Return a + ib and c + id of each harmonic, up to a common factor: shape (25, 2)."""
    lengths = np.hypot(*segments.T)
    times = np.concatenate([[0], lengths.cumsum()])
    phasor = np.exp(2j * np.pi / times[-1] * times)
    phasors = np.broadcast_to(phasor, (HARMONICS, len(phasor))).cumprod(axis=0)
    sums = np.einsum("np,ap->na", phasors[:, 1:] - phasors[:, :-1], segments.T / lengths)
    return np.asarray(sums / _ORDERS[:, None] ** 2)


def _normalize_harmonics(harmonics: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Map the first harmonic's major axis to the unit x vector at phase 0. Returns (25, 4)."""
    (a, c), (b, d) = harmonics[0].real, harmonics[0].imag
    start = math.atan2(2 * (a * b + c * d), a * a - b * b + c * c - d * d) / 2
    x, y = (harmonics * np.exp(-1j * start * _ORDERS)[:, None]).T
    a, c = x[0].real, y[0].real
    features = np.column_stack([a * x + c * y, a * y - c * x]).view(np.float64) / (a * a + c * c)
    # These hold by construction. Scaling each feature to [0, 1] would inflate their rounding errors
    # into principal components, as it did in the authors' space.
    features[0, :3] = 1, 0, 0
    return np.asarray(features)
