import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError, ResultError
from openended.metrics import cka, cka_matrix


def compute_cka_from_hsic(x, y):
    """Return CKA by Kornblith et al.'s HSIC definition, from n x n Gram matrices."""
    centering = np.eye(len(x)) - 1 / len(x)
    k, m = centering @ x @ x.T @ centering, centering @ y @ y.T @ centering
    return np.trace(k @ m) / np.sqrt(np.trace(k @ k) * np.trace(m @ m))


@given(st.integers(0, 2**32))
def test_cka_matches_the_kernel_form(seed):
    rng = np.random.default_rng(seed)
    encodings = [rng.normal(1, 2, (30, width)) for width in (1, 4, 40)]
    expected = [[compute_cka_from_hsic(x, y) for y in encodings] for x in encodings]
    np.testing.assert_allclose(cka_matrix(encodings), expected, atol=1e-12)
    assert cka(*encodings[:2]) == pytest.approx(expected[0][1])


def test_wide_encodings_match_the_kernel_form():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 700))
    y = np.tanh(x[:, :300]) + rng.normal(size=(600, 1))
    assert cka(x, y) == pytest.approx(compute_cka_from_hsic(x, y), abs=1e-12)


def test_memory_is_not_quadratic_in_the_width():
    pixels = np.random.default_rng(0).random((10, 2**18))
    assert cka(pixels, pixels[:, :9]) == pytest.approx(compute_cka_from_hsic(pixels, pixels[:, :9]))


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_cka_is_invariant_to_rotation_translation_and_scale(scale):
    rng = np.random.default_rng(0)
    x, rotation = rng.normal(size=(50, 5)), np.linalg.qr(rng.normal(size=(5, 5)))[0]
    assert cka(x, scale * (x @ rotation + 3)) == pytest.approx(1)


def test_cka_of_a_constant_encoding_is_undefined():
    x, collapsed = np.arange(14.0).reshape(7, 2), np.full((7, 3), 0.1)
    with pytest.raises(ResultError, match="y has collapsed"):
        cka(x, collapsed)
    np.testing.assert_array_equal(cka_matrix([x, collapsed]), [[1, np.nan], [np.nan, np.nan]])


def test_invalid_input_is_rejected():
    with pytest.raises(InputError, match="rows"):
        cka(np.eye(3), np.eye(4))
    with pytest.raises(InputError, match="y: expected finite"):
        cka(np.eye(3), np.full((3, 3), np.nan))
