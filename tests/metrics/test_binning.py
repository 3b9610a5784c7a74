import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.metrics import binned_diversity, diversity_curve


def test_bins_are_half_open_with_one_overflow_bin_on_each_side():
    points = np.array([-1e300, -1e-9, 0, 0.49, 0.5, 0.99, 1, 1e300])[:, None]
    assert diversity_curve(points, 2).tolist() == [1, 1, 2, 2, 3, 3, 4, 4]


def test_empty_input_has_zero_diversity():
    assert binned_diversity(np.empty((0, 8))) == 0
    assert diversity_curve(np.ones((2, 8)), counted=[False, False]).tolist() == [0, 0]


@given(st.integers(0, 2**32), st.integers(1, 6))
def test_curve_matches_a_set_of_tuples(seed, bins):
    rng = np.random.default_rng(seed)
    points, counted = rng.normal(0.5, 0.5, (3, 50)).T, rng.random(50) < 0.7
    seen, expected = set(), []
    for point, counts in zip(points, counted, strict=True):
        if counts:
            seen.add(tuple(np.clip(np.floor(point * bins), -1, bins)))
        expected.append(len(seen))
    assert diversity_curve(points, bins, counted).tolist() == expected
    assert binned_diversity(points[counted], bins) == expected[-1]


def test_counts_match_the_reference_vectors(reference):
    case = np.load(reference / "published" / "holmes_diversity_case.npz")
    points, label = case["bc"], case["label"]
    subsets = [points, points[label == 1], points[label == 2]]
    counts = [[binned_diversity(subset, bins) for bins in case["bins"]] for subset in subsets]
    assert counts == case["expected"].tolist()
    curve = diversity_curve(points, 20, label == 2)
    np.testing.assert_array_equal(curve, case["expected_curve_tlp_20"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.5, np.nan]],), r"finite.*\[0, 1\]"),
        (([0.5, 0.2],), "shape"),
        (([["a"]],), "numbers"),
        (([[0.5]], 0), "bins"),
        (([[0.5]], 2.5), "bins"),
        (([[0.5]], 2, [1]), "counted"),
    ],
)
def test_invalid_input_is_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        diversity_curve(*arguments)
