from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from openended.base.errors import InputError
from openended.metrics import least_diverse_set, most_diverse_set, set_diversity


def test_diversity_ranges_from_one_to_the_point_count():
    assert set_diversity(np.ones((6, 8))) == 1
    assert set_diversity(np.ones((1, 8))) == 1
    assert set_diversity(np.eye(6) / np.sqrt(2)) == pytest.approx(6)


def test_diversity_follows_the_papers_formula():
    points = np.random.default_rng(0).random((6, 8))
    d = cdist(points, points)
    magnitude = 6 / 5 * (d / 36).sum()
    evenness = (1 + np.sqrt(1 + 4 / ((d / d.sum()) ** 2).sum())) / 12
    assert set_diversity(points) == pytest.approx(1 + 5 * evenness * magnitude)


def test_sampling_finds_the_most_and_least_diverse_sets():
    rng = np.random.default_rng(0)
    points = rng.random((7, 2))
    ranked = sorted(combinations(range(7), 3), key=lambda rows: set_diversity(points[list(rows)]))
    assert tuple(sorted(most_diverse_set(points, 3, rng))) == ranked[-1]
    assert tuple(sorted(least_diverse_set(points, 3, rng))) == ranked[0]


def test_size_above_the_point_count_is_rejected():
    with pytest.raises(InputError, match="size"):
        most_diverse_set(np.eye(3), 4, np.random.default_rng(0))


def test_subsets_are_sampled_uniformly():
    rng = np.random.default_rng(0)
    samples = [sorted(most_diverse_set(np.eye(5), 3, rng, candidates=1)) for _ in range(2000)]
    subsets, counts = np.unique(samples, axis=0, return_counts=True)
    assert subsets.tolist() == [list(subset) for subset in combinations(range(5), 3)]
    assert counts == pytest.approx(200, abs=45)
