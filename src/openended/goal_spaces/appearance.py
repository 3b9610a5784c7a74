"""A descriptor that applies to any image and needs neither fitting nor training.

For each channel it concatenates the intensity histogram, the histograms of successively halved
copies of the image, and a thumbnail.
"""

import cv2
import numpy as np

from openended.goal_spaces.fixed import FixedSpace

_BIN_COUNT, _THUMBNAIL_SIDE = 4, 4
# Relative to a weight of 1 for the histogram of each halved copy.
_HISTOGRAM_WEIGHT, _THUMBNAIL_WEIGHT = 4.0, 0.3

# Each 8-bit level is divided between its two nearest bins. The bins are evenly spaced in the cube
# root, like perceived lightness, so that dim patterns are distinguished from black.
_LIGHTNESS = np.cbrt(np.arange(256) / 255) * (_BIN_COUNT - 1)
_BIN_WEIGHTS = np.maximum(0, 1 - np.abs(_LIGHTNESS[:, None] - np.arange(_BIN_COUNT)))


def compute_appearance(pattern: np.ndarray) -> np.ndarray:
    """Return the features of a ([channels,] rows, columns) `pattern` with values in [0, 1].

    A channel has 20 features, plus 4 for each halving of the shorter side down to 4 cells.
    """
    parts = []
    for image in np.array(pattern, dtype=np.float32, ndmin=3):
        parts.append(_HISTOGRAM_WEIGHT * _compute_histogram(image))
        while min(image.shape) >= 2 * _THUMBNAIL_SIDE:
            image = _resize_image(image, image.shape[0] // 2, image.shape[1] // 2)
            parts.append(_compute_histogram(image))
        thumbnail = _resize_image(image, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        parts.append(_THUMBNAIL_WEIGHT * np.sqrt(thumbnail.ravel()))
    return np.concatenate(parts)


def create_appearance_space() -> FixedSpace:
    return FixedSpace(lambda patterns: np.array(list(map(compute_appearance, patterns))), "common")


def _compute_histogram(image: np.ndarray) -> np.ndarray:
    """Return the square roots of the bin frequencies, so that distances are Hellinger distances."""
    counts = np.bincount((255 * image + 0.5).astype(np.uint8).ravel(), minlength=len(_BIN_WEIGHTS))
    return np.asarray(np.sqrt(np.einsum("g,gt->t", counts / image.size, _BIN_WEIGHTS)))


def _resize_image(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return np.asarray(cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA))
