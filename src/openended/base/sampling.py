"""Deterministic subsampling."""

import numpy as np


def select_evenly_spaced(values: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` of `values` at equal intervals, from the first to the last."""
    indices = np.linspace(0, len(values) - 1, min(max_count, len(values)))
    return np.asarray(values[indices.round().astype(int)])
