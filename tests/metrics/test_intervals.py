import numpy as np
import pytest
from scipy import stats

from openended.base.errors import InputError
from openended.metrics import t_interval


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_interval_matches_a_t_test(confidence):
    values = [3.0, 4.5, 1.0, 7.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval(confidence)
    assert t_interval(values, confidence) == pytest.approx(tuple(expected))


def test_single_value_gives_an_unbounded_interval():
    assert t_interval([2.0]) == (-np.inf, np.inf)


@pytest.mark.parametrize("arguments", [([],), ([1, np.nan],), ([1, 2], 95)])
def test_invalid_input_is_rejected(arguments):
    with pytest.raises(InputError):
        t_interval(*arguments)
