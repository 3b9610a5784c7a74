import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.behavior import (
    FEATURES,
    centre_patches,
    elliptical_features,
    longest_contour,
    spectrum_features,
    statistics_features,
)
from tests.behavior import oracle

WIDTHS = {"spectrum": 40, "elliptical": 100, "statistics": 17}


@pytest.fixture
def cases(reference):
    return dict(np.load(reference / "lenia" / "patterns.npz"))


def test_spectrum_matches_the_reference_vectors(cases):
    actual = [spectrum_features(pattern) for pattern in cases["final"]]
    np.testing.assert_allclose(actual, cases["spectrum"], rtol=1e-4, atol=1e-9)


def test_elliptical_matches_the_reference_vectors(cases):
    actual, stable = (
        np.array([*map(elliptical_features, cases["final"])]),
        cases["elliptical_stable"],
    )
    np.testing.assert_allclose(actual[stable], cases["elliptical"][stable], rtol=0, atol=1e-8)
    np.testing.assert_array_equal(actual.any(axis=1), cases["has_contour"])


def test_statistics_match_the_reference_vectors(cases):
    errors = np.abs([*map(statistics_features, cases["final"])] - cases["statistics"])
    assert np.argwhere(~(errors <= cases["statistics_tolerance"])).tolist() == []


@given(
    st.integers(0, 2**32), st.sampled_from([(32, 32), (33, 33), (100, 100), (48, 64), (65, 100)])
)
def test_spectrum_matches_masks_on_the_full_transform(seed, shape):
    pattern = np.random.default_rng(seed).random(shape) ** 8
    pattern -= 0.9 * pattern * (np.arange(shape[1]) % 3 == 0)
    pattern = np.where(pattern > 0.5, pattern, 0)
    np.testing.assert_allclose(
        spectrum_features(pattern), oracle.compute_spectrum(pattern), atol=1e-12
    )


def test_single_cell_has_a_flat_spectrum():
    pattern = np.zeros((64, 64))
    pattern[17, 41] = 0.3
    np.testing.assert_allclose(spectrum_features(pattern)[::2], 0.09 / 64**2)


def draw_ellipse(angle):
    return cv2.ellipse(np.zeros((256, 256)), (128, 128), (100, 50), angle, 0, 360, 1.0, -1)


@pytest.mark.parametrize("angle", [20, 75, 130])
def test_harmonic_axes_match_the_fft_of_the_sampled_contour(angle):
    mask = draw_ellipse(angle).astype(np.uint8)
    vertices = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]
    path_lengths = np.r_[0, np.linalg.norm(np.diff(vertices, axis=0), axis=1).cumsum()]
    times = np.linspace(0, path_lengths[-1], 2**16)
    # The contour is open, so the formulas expand its velocity, not its position.
    velocity = np.diff([np.interp(times, path_lengths, axis) for axis in vertices.T])
    harmonics = (np.fft.rfft(velocity)[:, 1:26] / np.arange(1, 26)).T
    axes = np.linalg.svdvals(np.stack([harmonics.real, harmonics.imag], axis=2))
    features = elliptical_features(draw_ellipse(angle))
    assert features[:3].tolist() == [1, 0, 0]
    actual = np.linalg.svdvals(features.reshape(25, 2, 2))
    np.testing.assert_allclose(actual, axes / axes[0, 0], atol=1e-7)


@given(st.integers(0, 2**32))
def test_elliptical_matches_the_formulas_on_random_contours(seed):
    pattern = np.random.default_rng(seed).random((48, 48)) * 0.32
    np.testing.assert_allclose(
        elliptical_features(pattern), oracle.compute_elliptical_features(pattern), atol=1e-9
    )


@pytest.mark.parametrize("cells", [np.s_[3, 3:5], np.s_[:, 7], (range(13), range(13))])
def test_a_straight_line_is_a_triangle_wave(cells):
    pattern, expected = np.zeros((32, 32)), np.zeros((25, 4))
    pattern[cells], expected[::2, 0] = 1, 1 / np.arange(1, 26, 2) ** 2
    np.testing.assert_allclose(elliptical_features(pattern), expected.ravel(), atol=1e-12)


def draw_triangle():
    """Return a scalene triangle whose omitted contour segment is short."""
    vertices = np.array([[90, 20], [40, 130], [190, 230]])
    return cv2.fillPoly(np.zeros((256, 256)), [vertices], 1.0)


@given(st.integers(-15, 15), st.integers(-15, 15))
def test_elliptical_is_invariant_to_translation(row_shift, column_shift):
    pattern = draw_triangle()
    shifted = np.roll(pattern, (row_shift, column_shift), (0, 1))
    np.testing.assert_array_equal(elliptical_features(shifted), elliptical_features(pattern))


def test_rotating_by_180_degrees_negates_the_even_harmonics():
    pattern = draw_triangle()
    original, rotated = (elliptical_features(np.rot90(pattern, k)).reshape(25, 4) for k in (0, 2))
    assert np.abs(rotated - original).max() > 0.1
    rotated[1::2] *= -1
    np.testing.assert_allclose(rotated, original, atol=0.03)


def test_rotating_a_rectangle_changes_the_omitted_segment():
    pattern = np.zeros((64, 64))
    pattern[20:40, 10:50] = 1
    original, rotated = (elliptical_features(np.rot90(pattern, k)).reshape(25, 4) for k in (0, 1))
    assert np.abs(np.abs(rotated) - np.abs(original)).max() > 0.1


@pytest.mark.parametrize("name", FEATURES)
def test_channels_are_averaged(name):
    pattern = np.random.default_rng(0).random((3, 20, 31)) * 0.4
    np.testing.assert_array_equal(FEATURES[name](pattern), FEATURES[name](pattern.mean(axis=0)))


def test_contour_vertices_are_in_xy_order():
    pattern = np.zeros((16, 16), dtype=np.float32)
    assert longest_contour(pattern).shape == (0, 2)
    pattern[2:5, 7:13] = 0.2
    assert longest_contour(pattern).tolist() == [[7, 2], [7, 4], [12, 4], [12, 2]]


def test_shorter_contours_are_ignored():
    cluttered = draw_ellipse(20)
    cluttered[:10:2, ::3] = cluttered[240:250, 5:40] = 1
    np.testing.assert_array_equal(
        elliptical_features(cluttered), elliptical_features(draw_ellipse(20))
    )


@given(st.integers(0, 2**32), st.sampled_from([(64, 64), (40, 75)]))
def test_statistics_match_opencv_hu_moments(seed, shape):
    pattern = np.zeros(shape)
    pattern[5:25, 30:60] = np.random.default_rng(seed).random((20, 30)) ** 6
    np.testing.assert_allclose(
        statistics_features(pattern)[:11], oracle.compute_statistics(pattern), 1e-6
    )


def test_centeredness_is_scale_invariant():
    small, large = np.zeros((64, 64)), np.zeros((256, 256))
    small[4:36, 4:36] = large[16:144, 16:144] = 1
    assert statistics_features(small)[3] == pytest.approx(statistics_features(large)[3], abs=0.01)


def generate_degenerate_patterns(side):
    yield from (np.full((side, side), level) for level in (0, 1e-300, 1e-9, 0.4, 1))
    line, cross = np.s_[3, 2:9], ([4, 5, 5, 5, 6], [5, 4, 5, 6, 5])
    for cells in [(0, 0), (5, 7), np.s_[3, 3:5], line, cross, np.s_[:, 4], np.s_[::2, ::2]]:
        for level in (2e-5, 1):
            pattern = np.zeros((side, side))
            pattern[cells] = level
            yield pattern


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("side", [8, 32, 33, 256])
def test_degenerate_patterns_give_finite_features(name, side):
    for pattern in generate_degenerate_patterns(side):
        features = FEATURES[name](pattern)
        assert features.shape == (WIDTHS[name],)
        assert np.isfinite(features).all()


@given(st.integers(0, 2**32), st.floats(0.02, 0.6))
def test_thin_contours_with_repeated_points_give_bounded_features(seed, density):
    pattern = np.random.default_rng(seed).random((32, 32)) < density
    assert np.abs(elliptical_features(pattern)).max() < 100


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize(
    "pattern", [np.zeros((4, 64)), np.zeros(64), np.full((32, 32), np.nan), np.full((32, 32), 255)]
)
def test_invalid_patterns_are_rejected(name, pattern):
    with pytest.raises(InputError, match="pattern: expected"):
        FEATURES[name](pattern)


def test_patches_wrap_around_the_centroid_and_round_down():
    patterns = np.zeros((2, 70, 64))
    patterns[0, 1, 62] = 0.7
    expected = np.zeros((2, 8, 8), dtype=np.float32)
    expected[0, 4, 4] = 178 / 255
    np.testing.assert_array_equal(centre_patches(patterns, 8), expected)
    assert centre_patches(patterns[:0], 8).shape == (0, 8, 8)
    with pytest.raises(InputError, match="side"):
        centre_patches(patterns, 65)


def test_patches_preserve_every_8_bit_level():
    levels = np.arange(256, dtype=np.float32).reshape(16, 16) / 255
    np.testing.assert_array_equal(np.sort(centre_patches([levels], 16), axis=None), levels.ravel())
