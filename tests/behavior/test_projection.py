import numpy as np
import pytest

from openended.base.errors import InputError, ResultError
from openended.behavior import Projection, elliptical_features, fit_pca, fit_scaling
from openended.storage import hdf5


@pytest.fixture
def features():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 12)) @ rng.normal(size=(12, 12)) * 10.0 ** np.arange(12)
    values[:, 3] = 7
    return values


def test_pca_matches_an_eigendecomposition(features):
    width = np.ptp(features, axis=0)
    scaled = (features - features.min(axis=0)) / np.where(width, width, 1)
    axes = np.linalg.eigh(np.cov(scaled.T))[1][:, :-9:-1]
    projection = fit_pca(features)
    z = scaled @ (axes * np.sign(np.diag(projection.components @ axes)))
    low, high = np.percentile(z, [0.01, 99.9], axis=0)
    points = projection(features)
    np.testing.assert_allclose(points, (z - low) / (high - low), atol=1e-9)
    assert points.min() < 0 < 1 < points.max()


def test_projection_is_bitwise_independent_of_batch_size(features):
    projection = fit_pca(features)
    row_by_row = [projection(row[None])[0] for row in features]
    np.testing.assert_array_equal(row_by_row, projection(np.asfortranarray(features)))


def test_only_an_elliptical_space_maps_zeros_to_the_origin(features):
    noise = np.random.default_rng(0).random((30, 32, 32)) * 0.35
    noise[0] = 0
    contour_features = np.array([elliptical_features(pattern) for pattern in noise])
    for values, expected in ((contour_features, True), (features, False)):
        space = fit_pca(values)
        origin = -space.low / (space.high - space.low)
        assert np.allclose(space(np.zeros_like(values[:1])), origin) == expected
    assert np.abs(fit_pca(contour_features[1:]).components[:, :3]).max() < 1e-12


def test_scaling_uses_per_dimension_percentiles():
    latents = np.linspace(0, 1, 10001)[:, None] * [1, 50, 0]
    ends = fit_scaling(latents)([[0.0001, 0.005, 0], [0.999, 49.95, 0]])
    np.testing.assert_allclose(ends, [[0, 0, 0], [1, 1, 0]], atol=1e-12)


def test_projection_round_trips_through_storage(features, tmp_path):
    projection = Projection.from_state(fit_pca(features).to_state() | {"zero_is_missing": True})
    features[0] = 0
    with hdf5.create_file(tmp_path / "space.h5", "space") as file:
        hdf5.write_state(file, projection.to_state())
    with hdf5.open_file(tmp_path / "space.h5", "space") as file:
        stored = Projection.from_state(hdf5.read_state(file))
    np.savez(tmp_path / "space.npz", **projection.to_state())
    for copy in (stored, Projection.from_npz(tmp_path / "space.npz")):
        np.testing.assert_array_equal(copy(features), projection(features))


def test_the_authors_space_follows_its_published_formula(reference):
    path = reference / "published" / "holmes_statistics_space.npz"
    space, raw = np.load(path), np.load(reference / "lenia" / "patterns.npz")["statistics"]
    x = (raw - space["feature_min"]) / (space["feature_max"] - space["feature_min"])
    z = (x - space["mean"]) @ space["components"].T
    expected = (z - space["low"]) / (space["high"] - space["low"])
    np.testing.assert_allclose(Projection.from_npz(path)(raw), expected, atol=1e-9)


def test_rank_deficient_features_are_rejected(features):
    with pytest.raises(ResultError, match="more patterns"):
        fit_pca(features[:8])
    with pytest.raises(ResultError, match="only 3 directions"):
        fit_pca(np.tile(features[:4], (10, 1)))
    with pytest.raises(ResultError, match="one encoding"):
        fit_scaling(np.ones((5, 8)))


def test_invalid_input_is_rejected(features, tmp_path):
    projection = fit_pca(features)
    with pytest.raises(InputError, match=r"\(n, 12\)"):
        projection(features[:, :5])
    with pytest.raises(InputError, match="low"):
        Projection.from_state(projection.to_state() | {"low": np.zeros(3)})
    np.savez(tmp_path / "other.npz", mean=np.zeros(3))
    with pytest.raises(InputError, match="missing feature_min"):
        Projection.from_npz(tmp_path / "other.npz")
