import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from openended.analysis.claims.verdicts import (
    Claim,
    assess_claims,
    compute_paired_difference,
    compute_verdict,
)


@pytest.mark.parametrize(
    ("values", "side", "verdict", "reason"),
    [
        ([2.0, 2.1, 2.2], "above", "supported", ""),
        ([2.0, 2.1, 2.2], "below", "contradicted", ""),
        ([0.1, 0.2, 0.3], "above", "contradicted", ""),
        ([0.1, 0.2, 0.3], "below", "supported", ""),
        ([1.1, 1.2, 3.0], "above", "inconclusive", "the interval contains the threshold"),
        ([9.0, 9.001], "above", "not tested at this scale", "fewer than 3 seeds"),
        ([9.0, 9.1, np.nan, 9.2], "above", "inconclusive", "undefined for seed 2"),
        ([np.inf, 9.1, 9.2], "above", "inconclusive", "undefined for seed 0"),
        ([0.1 + 0.2, 0.3, 0.3], "below", "inconclusive", "every seed gives the same value"),
        ([2.0] * 5, "above", "inconclusive", "every seed gives the same value"),
        ([2.0] * 6, "above", "supported", ""),
        ([1 + 1e-15] * 6, "above", "inconclusive", "every seed gives the same value"),
        ([], "above", "not tested at this scale", "no seed has the data"),
    ],
)
def test_verdicts_against_a_threshold_of_one(values, side, verdict, reason):
    finding = compute_verdict(pd.Series(values), side, 1.0)
    assert (finding.verdict, finding.reason, finding.seed_count) == (verdict, reason, len(values))


@given(seed=st.integers(0, 10**6), count=st.integers(3, 12), effect=st.floats(-2, 2))
def test_a_verdict_on_a_difference_is_the_paired_t_test(seed, count, effect):
    rng = np.random.default_rng(seed)
    second = rng.normal(0, 50, count)
    first = second + rng.normal(effect, 1, count)
    test = stats.ttest_rel(first, second)
    finding = compute_verdict(
        compute_paired_difference(pd.Series(first), pd.Series(second)), "above", 0
    )
    decided = "supported" if test.statistic > 0 else "contradicted"
    assert finding.verdict == (decided if test.pvalue < 0.05 else "inconclusive")
    assert (finding.low, finding.high) == pytest.approx(test.confidence_interval())


def test_values_are_paired_by_seed_and_keep_nan():
    first = pd.Series({3: 30.0, 0: np.nan, 1: 10.0, 7: 70.0})
    second = pd.Series({0: 0.0, 1: 1.0, 2: 2.0, 3: 3.0})
    pd.testing.assert_series_equal(
        compute_paired_difference(first, second), pd.Series({0: np.nan, 1: 9, 3: 27})
    )


@pytest.mark.parametrize(
    ("side", "values", "direction"),
    [
        ("above", [2.0], "claimed"),
        ("below", [2.0], "opposite"),
        ("below", [-9.0, 0.0, 9.0], "claimed"),
        ("above", [0.0, 2.0], ""),
        ("above", [np.nan], ""),
    ],
)
def test_direction_compares_mean_with_threshold(side, values, direction):
    claim = Claim("Topic", "Text", "Statistic", side, 1, None, pd.Series)
    assert assess_claims([claim], values, paper="A", scale="s")["direction"].item() == direction
