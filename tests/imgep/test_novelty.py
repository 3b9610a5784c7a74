import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA

from openended.goal_spaces.appearance import compute_appearance
from openended.imgep.novelty import compute_novelty, estimate_child_novelty, project_pca


def test_novelty_is_capped_mean_nearest_neighbor_distance():
    points = np.random.default_rng(0).normal(size=(200, 5))
    nearest = np.sort(cdist(points, points), axis=1)[:, 1:4]
    cap = np.quantile(nearest, 0.9)
    assert compute_novelty(points, 3) == pytest.approx(nearest.clip(max=cap).mean(axis=1) / cap)


def test_duplicate_points_divide_their_novelty():
    points = np.array([[0.0], [1], [3], [7]])
    alone, with_copies = compute_novelty(points, 2), compute_novelty(points[[0, 1, 2, 3, 3, 3]], 2)
    assert with_copies == pytest.approx([*alone[:3], *[alone[3] / 3] * 3])


@given(
    arrays(float, st.tuples(st.integers(1, 12), st.integers(1, 8)), elements=st.floats(-1e9, 1e9))
)
def test_novelty_is_in_unit_interval_for_degenerate_points(points):
    scores = compute_novelty(project_pca(points, 6), 3)
    assert scores.shape == (len(points),)
    assert ((scores >= 0) & (scores <= 1)).all()


def test_projection_equals_partially_whitened_sklearn_pca():
    points = np.random.default_rng(0).normal(size=(300, 9)) * np.arange(1, 10) + 5
    pca = PCA(4).fit(points)
    ratios = pdist(project_pca(points, 4)) / pdist(
        pca.transform(points) / pca.explained_variance_**0.25
    )
    assert ratios == pytest.approx(1)


def test_child_novelty_is_weighted_mean_of_rollout_family_and_children():
    # Run 3, a child of run 0, is dead.
    parents, runs = np.array([-1, -1, 0, 0, 2]), np.array([0, 1, 2, 4])
    scores = estimate_child_novelty(runs, np.array([0.9, 0.5, 0.6, 0.4]), parents)
    mean, family_of_0, family_of_2 = 0.6, (0.9 + 0.6 + 0) / 3, (0.6 + 0.4) / 2
    assert scores == pytest.approx(
        [
            (2 * 0.9 + mean + 0.6 + 0) / 5,
            (2 * 0.5 + mean) / 3,
            (2 * 0.6 + family_of_0 + 0.4) / 4,
            (2 * 0.4 + family_of_2) / 3,
        ]
    )


def test_checkerboard_histogram_is_bimodal_and_becomes_gray_when_downsampled():
    features = compute_appearance(np.indices((16, 16)).sum(axis=0) % 2)
    histogram, coarse_histograms, thumbnail = np.split(features, [4, 12])
    assert histogram == pytest.approx(4 * np.sqrt([0.5, 0, 0, 0.5]))
    white = 3 * (128 / 255) ** (1 / 3) - 2
    assert coarse_histograms == pytest.approx(np.sqrt([0, 0, 1 - white, white] * 2))
    assert thumbnail == pytest.approx([0.3 * 0.5**0.5] * 16)


def test_rotation_changes_only_the_thumbnail():
    pattern = np.random.default_rng(0).integers(0, 2, (32, 32)) * np.tri(32)
    before, after = compute_appearance(pattern), compute_appearance(np.rot90(pattern))
    assert after[:-16] == pytest.approx(before[:-16])
    assert after[-16:] == pytest.approx(np.rot90(before[-16:].reshape(4, 4)).ravel())


@pytest.mark.parametrize("side", [1, 3, 7, 50, 101])
def test_appearance_accepts_any_image_size(side):
    white = compute_appearance(np.ones((side, side), dtype=np.float16))
    assert white[:4] == pytest.approx([0, 0, 0, 4])
    assert white[-16:] == pytest.approx([0.3] * 16)
