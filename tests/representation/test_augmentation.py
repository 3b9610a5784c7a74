"""The warps against the same steps taken one by one with NumPy and SciPy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from openended.representation import AugmentationSettings
from openended.representation.augmentation import (
    augment_images,
    create_rigid_matrices,
    create_zoom_matrices,
    restrict_augmentation,
    sample_warps,
)
from openended.representation.kernels.cpu import warp_images
from openended.representation.patterns import Patterns

ROWS, COLUMNS = 32, 40
SIZE = np.array([COLUMNS, ROWS])
IMAGE = np.random.default_rng(0).random((ROWS, COLUMNS), dtype=np.float32)
NO_STEPS = dict.fromkeys(
    ["zoom_probability", "roll_probability", "rotate_probability", "flip_probability"], 0
)


def compute_centroids(image):
    return Patterns("image", image[None], image.shape, torch.device("cpu")).centroids


def apply_warp(image, matrices):
    return warp_images(torch.tensor(image)[None, None], torch.from_numpy(matrices), True)[0, 0]


def augment_copies(image, count, **steps):
    settings, rng = AugmentationSettings(**NO_STEPS | steps), np.random.default_rng(0)
    warps = sample_warps(
        compute_centroids(image).repeat(count, 0), image.shape[::-1], settings, rng
    )
    images = torch.tensor(image).repeat(count, 1, 1, 1)
    return augment_images(images, torch.from_numpy(warps), periodic=True)[:, 0].numpy()


@given(
    roll=st.tuples(*[st.integers(-16, 16)] * 2),
    angle=st.floats(-180, 180),
    flips=st.tuples(st.booleans(), st.booleans()),
)
def test_roll_then_rotate_then_flip(roll, angle, flips):
    expected = np.pad(np.roll(IMAGE, roll, axis=(1, 0)), ROWS, mode="wrap")
    expected = ndimage.rotate(expected, angle, reshape=False, order=1)[ROWS:-ROWS, ROWS:-ROWS]
    expected = np.flip(expected, [axis for axis, flip in zip((1, 0), flips, strict=True) if flip])
    matrices = create_rigid_matrices(SIZE, np.array([roll]), np.array([angle]), np.array([flips]))
    assert_allclose(apply_warp(IMAGE, matrices), expected, atol=1e-4)


@given(factor=st.floats(1.01, 4), corner=st.integers(2, ROWS))
def test_zoom_magnifies_around_the_centroid(factor, corner):
    image = IMAGE * 0.01
    image[:corner, -corner:] = IMAGE[:corner, -corner:]
    axes = [
        center + (np.arange(length) - (length - 1) / 2) / factor
        for center, length in zip(ndimage.center_of_mass(image), image.shape, strict=True)
    ]
    positions = np.meshgrid(*axes, indexing="ij")
    expected = ndimage.map_coordinates(image, positions, order=1, mode="grid-wrap")
    matrices = create_zoom_matrices(SIZE, compute_centroids(image), np.array([factor]))
    assert_allclose(apply_warp(image, matrices), expected, atol=1e-4)


@pytest.mark.parametrize("value", [0, 1])
def test_constant_images_are_unchanged(value):
    image = np.full_like(IMAGE, value)
    assert (augment_copies(image, 50, **AugmentationSettings().model_dump()) == value).all()


def test_values_are_floored_to_eight_bits():
    image = np.array([[0, 0.9 / 255], [100.6 / 255, 1]], np.float32)
    assert_allclose(augment_copies(image, 1)[0] * 255, [[0, 0], [100, 255]], atol=1e-4)


@pytest.mark.parametrize(
    ("step", "unchanged_share"),
    [
        ("zoom_probability", 0.4),
        ("rotate_probability", 0.4),
        ("roll_probability", (0.4 + 0.6 / ROWS) * (0.4 + 0.6 / COLUMNS)),
        ("flip_probability", 0.4**2),
    ],
)
def test_step_frequencies_match_configured_probabilities(step, unchanged_share):
    same = (augment_copies(IMAGE, 2000, **{step: 0.6}) == augment_copies(IMAGE, 1)).all(axis=(1, 2))
    assert same.mean() == pytest.approx(unchanged_share, abs=0.035)


def test_roll_after_zoom_preserves_pixel_values():
    zoomed = augment_copies(IMAGE, 20, zoom_probability=1)
    rolled = augment_copies(IMAGE, 20, zoom_probability=1, roll_probability=1)
    assert_array_equal(np.sort(rolled.reshape(20, -1)), np.sort(zoomed.reshape(20, -1)))
    assert not np.array_equal(rolled, zoomed)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("rotation_invariant", [False, True])
def test_only_the_symmetries_of_a_system_are_applied(periodic, rotation_invariant):
    settings = restrict_augmentation(
        AugmentationSettings(), periodic=periodic, rotation_invariant=rotation_invariant
    )
    rigid = sample_warps(np.zeros((200, 2)), (COLUMNS, ROWS), settings, np.random.default_rng(0))
    linear, offsets, center = rigid[:, -1, :, :2], rigid[:, -1, :, 2], (SIZE - 1) / 2
    assert np.allclose(linear @ center + offsets, center, atol=1e-4) == (not periodic)
    assert np.allclose(linear, np.eye(2)) == (not rotation_invariant)
