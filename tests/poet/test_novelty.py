import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from openended.poet.novelty import compute_centered_ranks, compute_descriptors, compute_novelty
from openended.poet.settings import PoetSettings


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=30))
def test_ranks_equal_the_normalized_balance_of_pairwise_comparisons(values):
    expected = np.sign(np.subtract.outer(values, values)).sum(axis=1) / (2 * (len(values) - 1))
    np.testing.assert_allclose(compute_centered_ranks(np.array(values)), expected, atol=1e-12)


def test_a_single_agent_has_rank_zero():
    assert compute_centered_ranks(np.array([7.0])).tolist() == [0]


def test_returns_beyond_a_criterion_bound_have_equal_rank():
    returns = np.array([[-100, 20, 100, 341, 360]]).T
    descriptors = compute_descriptors(returns, PoetSettings().thresholds)
    assert descriptors.tolist() == [[-0.375, -0.375, 0, 0.375, 0.375]]


@given(st.integers(1, 12), st.integers(0, 100))
def test_novelty_is_mean_distance_to_k_nearest_neighbors(known, seed):
    candidates, others = np.split(np.random.default_rng(seed).random((4 + known, 6)), [4])
    nearest = KDTree(others).query(candidates, range(1, min(5, known) + 1))[0]
    np.testing.assert_allclose(compute_novelty(candidates, others, 5), nearest.mean(axis=1))
