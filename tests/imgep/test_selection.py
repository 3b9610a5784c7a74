from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from openended.imgep.archive import GoalArchive
from openended.imgep.neighbors import BucketIndex
from openended.imgep.selection import GoalSelection, compute_leaf_probabilities

seeds = st.integers(0, 2**32 - 1)


def create_niche(points):
    archive = GoalArchive()
    archive.add_points(np.arange(len(points)), np.full(len(points), "0"), np.array(points, float))
    return archive.niche("0")


def test_leaf_probabilities_are_a_softmax_of_inherited_scores():
    probabilities = compute_leaf_probabilities(["000", "001", "01"], {"00": 0.4, "001": 0.1}, 5)
    np.testing.assert_allclose(probabilities, softmax([2, 0.5, 0]))
    np.testing.assert_allclose(compute_leaf_probabilities(["00", "01"], {}, 5), [0.5, 0.5])
    np.testing.assert_allclose(
        compute_leaf_probabilities(["00", "01"], {"00": 4000, "01": 10}, 5), [1, 0]
    )


@given(seeds, st.sampled_from([None, "slp"]))
def test_parent_minimizes_box_normalized_goal_distance(seed, parent_class):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 3)) * [1, 100, 0.01]
    journal = SimpleNamespace(categories=rng.integers(3, size=40))
    choice = GoalSelection(parent_class).select_parent(create_niche(points), journal, rng)
    distances = cdist([choice.goal], points, "seuclidean", V=np.ptp(points, axis=0) ** 2)[0]
    if parent_class:
        distances[journal.categories != 1] = np.inf
    assert choice.index == distances.argmin()


@given(seeds, st.integers(1, 16))
def test_bucket_index_equals_linear_search_as_points_and_scale_change(seed, dimensions):
    rng, index = np.random.default_rng(seed), BucketIndex()
    points = rng.standard_t(2, (3000, dimensions)).round(1)
    points[rng.random(3000) < 0.3] = 0
    for rows in np.array_split(np.arange(3000), 8):
        index.add_rows(rows)
        known = points[: rows[-1] + 1]
        scale = np.ptp(known, axis=0) * rng.uniform(0.5, 2, dimensions)
        for query in (rng.uniform(known.min(axis=0), known.max(axis=0)), np.zeros(dimensions)):
            distances = cdist([query], known, "seuclidean", V=scale**2)[0]
            expected = np.flatnonzero(distances == distances.min())
            np.testing.assert_equal(np.sort(index.find_nearest_rows(known, query, scale)), expected)


def test_ties_are_broken_uniformly_and_a_constant_dimension_is_ignored():
    niche, rng = create_niche([[0, 7], [0, 7], [1, 7]]), np.random.default_rng(0)
    parents = [GoalSelection().select_parent(niche, None, rng).index for _ in range(1000)]
    assert np.bincount(parents) == pytest.approx([250, 250, 500], abs=50)


def test_no_parent_is_selected_in_a_zero_width_box_or_without_the_required_class():
    rng, journal = np.random.default_rng(0), SimpleNamespace(categories=np.zeros(2))
    assert GoalSelection().select_parent(create_niche([[1], [1]]), journal, rng).index is None
    assert GoalSelection("slp").select_parent(create_niche([[0], [1]]), journal, rng).index is None


@given(seeds)
def test_archive_restores_points_that_were_added_in_any_order(seed):
    rng = np.random.default_rng(seed)
    leaves, points = rng.choice(["00", "010", "011"], 60), rng.normal(size=(60, 4))
    archive, restored = GoalArchive(), GoalArchive()
    for rows in np.split(rng.permutation(60), np.unique(rng.integers(1, 60, 12))):
        archive.add_points(rows, leaves[rows], points[rows])
    restored.load_state_dict(archive.state_dict())
    np.testing.assert_equal(restored.to_arrays(), (leaves, points))
    niche = restored.niche("010")
    np.testing.assert_equal(niche.runs, np.flatnonzero(leaves == "010"))
    np.testing.assert_equal(niche.low, points[leaves == "010"].min(axis=0))


@pytest.mark.parametrize(("keep_boxes", "high"), [(True, 9), (False, 2)])
def test_clear_points_resets_bounding_boxes_unless_passed(keep_boxes, high):
    archive, indices, leaves = GoalArchive(), np.arange(2), np.array(["0", "0"])
    archive.add_points(indices, leaves, np.array([[0.0], [9.0]]))
    archive.clear_points(archive.get_boxes() if keep_boxes else {})
    archive.add_points(indices, leaves, np.array([[1.0], [2.0]]))
    assert archive.niche("0").high == high
