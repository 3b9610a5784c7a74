"""Confidence intervals for a mean over seeds."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from openended.base.errors import InputError
from openended.metrics.arrays import validate_array


def t_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """Return Student's confidence interval (low, high) for the mean of independent `values`.

    The variance of a single value is undefined, so its interval is (-inf, inf).
    """
    values = validate_array("values", values, ("n",))
    if not 0 < confidence < 1:
        raise InputError(f"confidence: expected a number between 0 and 1, got {confidence}")
    if len(values) == 0:
        raise InputError("values: expected at least one number, got none")
    if len(values) == 1:
        return -np.inf, np.inf
    quantile = stdtrit(len(values) - 1, (1 + confidence) / 2)
    margin = quantile * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - margin), float(values.mean() + margin)
