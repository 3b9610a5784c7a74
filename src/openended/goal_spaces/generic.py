"""Simple descriptors that apply to any image, and need neither fitting nor training."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft

from openended.goal_spaces.fixed import FixedSpace

_THUMBNAIL_SIDE, _BAND_COUNT = 8, 8
_PATCH_FRACTION = 1 / 6


def compute_thumbnail(image: np.ndarray) -> np.ndarray:
    """Return the 64 cells of a (rows, columns) float32 `image` that is resized to 8x8."""
    size = (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA).ravel())


def compute_center_patch(image: np.ndarray) -> np.ndarray:
    """Return the thumbnail of a patch around the center of mass, wrapped at the borders."""
    indices = []
    for profile in (image.sum(axis=1), image.sum(axis=0)):
        positions, side = np.arange(len(profile)), max(1, round(_PATCH_FRACTION * len(profile)))
        center = int((profile * positions).sum() / (profile.sum() or 1))
        indices.append((center + np.arange(side) - side // 2) % len(profile))
    return compute_thumbnail(image[np.ix_(*indices)])


def compute_band_amplitudes(image: np.ndarray) -> np.ndarray:
    """Return the square root of the spectral power in 8 equal-width rings, excluding DC."""
    rows, columns = image.shape
    frequencies = np.hypot(fft.fftfreq(rows)[:, None], fft.rfftfreq(columns))
    bands = np.minimum(2 * _BAND_COUNT * frequencies, _BAND_COUNT - 1).astype(int)
    power = np.abs(fft.rfft2(image - image.mean(), norm="forward")) ** 2
    return np.asarray(np.sqrt(np.bincount(bands.ravel(), power.ravel(), _BAND_COUNT)))


def compute_silhouette(image: np.ndarray) -> np.ndarray:
    """Return the thumbnail of the largest region above the mean, cropped to its bounding box."""
    mask = (image > image.mean()).view(np.uint8)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    if count == 1:
        return np.zeros(_THUMBNAIL_SIDE**2, np.float32)
    label = 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height, _ = boxes[label]
    region = labels[top : top + height, left : left + width] == label
    return compute_thumbnail(region.astype(np.float32))


_DESCRIPTORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "thumbnail": compute_thumbnail,
    "center_patch": compute_center_patch,
    "frequency_bands": compute_band_amplitudes,
    "silhouette": compute_silhouette,
}


def create_generic_space(name: str) -> FixedSpace:
    """Return the space that concatenates the descriptor `name` of each channel."""

    def encode_patterns(patterns: np.ndarray) -> np.ndarray:
        images = patterns.astype(np.float32).reshape(-1, *patterns.shape[-2:])
        return np.reshape(list(map(_DESCRIPTORS[name], images)), (len(patterns), -1))

    return FixedSpace(encode_patterns, "mixed" if name == "frequency_bands" else "common")
