"""Direct implementations of the descriptors' formulas, for the tests and the benchmark."""

from functools import cache

import cv2
import numpy as np


@cache
def _create_ring_masks(shape):
    side = np.lcm(*shape)
    u, v = np.meshgrid(*[np.rint(np.fft.fftfreq(n) * side) for n in shape], indexing="ij")
    rings = np.where((u >= 0) & ((u != 0) | (v != 0)), np.hypot(u, v) * 40 // side, -1)
    return [rings == ring for ring in range(20)]


def compute_spectrum(pattern):
    power = np.abs(np.fft.fft2(pattern)) ** 2 / pattern.size
    power[power < power.mean()] = 0
    members = [power[mask] for mask in _create_ring_masks(pattern.shape)]
    return np.ravel([(m.mean(), m.std(ddof=1)) if len(m) else (0, 0) for m in members])


def _create_rotation_matrix(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def compute_elliptical_features(pattern):
    mask = (np.floor(255 * pattern) > 50).astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [np.diff(contour[:, 0], axis=0) for contour in contours]
    segments = max(polygons, key=lambda segments: np.abs(segments).sum(), default=[])
    if not len(segments):
        return np.zeros(100)
    lengths = np.linalg.norm(segments, axis=1)
    phase = 2 * np.pi * np.r_[0, lengths.cumsum()] / lengths.sum()
    harmonics = [
        segments.T / lengths @ np.diff([np.cos(n * phase), np.sin(n * phase)]).T / n**2
        for n in range(1, 26)
    ]
    (a, b), (c, d) = harmonics[0]
    start = np.arctan2(2 * (a * b + c * d), a**2 - b**2 + c**2 - d**2) / 2
    harmonics = np.array(
        [m @ _create_rotation_matrix(n * start) for n, m in enumerate(harmonics, 1)]
    )
    harmonics = (
        _create_rotation_matrix(-np.arctan2(harmonics[0, 1, 0], harmonics[0, 0, 0])) @ harmonics
    )
    return harmonics.ravel() / abs(harmonics[0, 0, 0])


def compute_statistics(pattern):
    """Return the first 11 of the 17 features, using OpenCV's moments."""
    mass, volume, center = pattern.sum(), (pattern > 1e-4).sum(), (np.array(pattern.shape) - 1) / 2
    if not volume:
        return np.eye(11)[3]
    cells = np.indices(pattern.shape)
    shift = np.trunc(center - (cells * pattern).sum(axis=(1, 2)) / mass).astype(int)
    rolled, distance = (
        np.roll(pattern, shift, (0, 1)),
        np.floor(np.hypot(*(cells - center[:, None, None]))),
    )
    centeredness = ((1 - distance / distance.max()) ** 2 * rolled).sum() / mass
    # OpenCV's first index belongs to the column.
    hu = cv2.HuMoments(cv2.moments(rolled.T.copy())).ravel()
    return np.r_[mass / pattern.size, volume / pattern.size, mass / volume, centeredness, hu]
