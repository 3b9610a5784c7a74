"""Random zooms, rolls, rotations and flips of patterns (supplement, section C.3).

The steps reduce to two affine warps. They cannot be one, because the zoomed image becomes the torus
on which the other steps act. A warp is a (2, 3) matrix from an output pixel (column, row, 1) to the
position that it reads. Pairs of values are in the order (column, row) throughout.
"""

import numpy as np
from torch import Tensor

from openended.representation.layers import get_backend
from openended.representation.settings import AugmentationSettings

_LEVELS = 255
# Interpolating between ones can give 0.9999999, which must not drop to the level below.
_ROUNDING_MARGIN = 0.01


def restrict_augmentation(
    settings: AugmentationSettings, *, periodic: bool, rotation_invariant: bool
) -> AugmentationSettings:
    """Disable the steps that are not symmetries of the system. Two flips make a rotation."""
    disabled = [] if periodic else ["roll_probability"]
    disabled += [] if rotation_invariant else ["rotate_probability", "flip_probability"]
    return settings.model_copy(update=dict.fromkeys(disabled, 0.0))


def sample_warps(
    centroids: np.ndarray,
    image_size: tuple[int, int],
    settings: AugmentationSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return (n, warps, 2, 3) matrices for images of `image_size` with these (n, 2) `centroids`."""
    count, size, warps = len(centroids), np.array(image_size), []
    if settings.zoom_probability:
        is_zoomed = rng.random(count) < settings.zoom_probability
        factors = np.where(is_zoomed, rng.uniform(1, settings.max_zoom, count), 1)
        warps.append(create_zoom_matrices(size, centroids, factors))
    rolls = np.rint(rng.uniform(-size / 2, size / 2, (count, 2)))
    rolls *= rng.random((count, 2)) < settings.roll_probability
    angles = rng.uniform(-settings.max_angle, settings.max_angle, count)
    angles *= rng.random(count) < settings.rotate_probability
    flips = rng.random((count, 2)) < settings.flip_probability
    warps.append(create_rigid_matrices(size, rolls, angles, flips))
    return np.stack(warps, axis=1)


def create_zoom_matrices(
    size: np.ndarray, centroids: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Center each image on its centroid and magnify it; a factor of 1 gives the identity."""
    scales = 1 / factors[:, None]
    offsets = (centroids + (size - 1) / 2 * (1 - scales)) * (scales != 1)
    linear = scales[:, None] * np.eye(2)
    return np.concatenate([linear, offsets[:, :, None]], axis=2, dtype=np.float32)


def create_rigid_matrices(
    size: np.ndarray, rolls: np.ndarray, angles: np.ndarray, flips: np.ndarray
) -> np.ndarray:
    """Roll, then rotate counterclockwise by `angles` degrees, then flip."""
    center = (size - 1) / 2
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    linear = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)
    linear *= np.where(flips, -1, 1)[:, None]
    offsets = center - (linear * center).sum(2) - rolls
    return np.concatenate([linear, offsets[:, :, None]], axis=2, dtype=np.float32)


def augment_images(images: Tensor, warps: Tensor, periodic: bool) -> Tensor:
    """Apply (n, warps, 2, 3) `warps` and floor to 8 bits. `images` may be overwritten."""
    for matrices in warps.unbind(1):
        images = get_backend(images).warp_images(images, matrices, periodic)
    return images.mul_(_LEVELS).add_(_ROUNDING_MARGIN).floor_().div_(_LEVELS)
