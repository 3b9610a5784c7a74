import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.metrics.pca import compute_principal_components


@given(st.integers(0, 2**32))
def test_components_match_an_eigendecomposition_of_the_covariance(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6)) + 5
    variances, axes = (values[..., ::-1] for values in np.linalg.eigh(np.cov(points.T)))
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(6)])
    pca = compute_principal_components(points, 3)
    np.testing.assert_allclose(pca.variances, variances[:3])
    assert pca.explained_variance_ratio == pytest.approx(variances[:3].sum() / variances.sum())
    expected = (points - points.mean(axis=0)) @ axes[:, :3]
    np.testing.assert_allclose(pca.project_points(points), expected, atol=1e-9)


def test_components_beyond_the_dimension_count_are_zero():
    points = np.array([[1.0], [3.0]])
    pca = compute_principal_components(points, 2)
    np.testing.assert_allclose(pca.project_points(points), [[-1, 0], [1, 0]])


@pytest.mark.parametrize("point_count", [1, 7])
def test_equal_points_have_no_variance(point_count):
    points = np.full((point_count, 3), 0.1)
    pca = compute_principal_components(points, 2)
    assert pca.explained_variance_ratio == 0
    np.testing.assert_array_equal(pca.project_points(points), np.zeros((point_count, 2)))
