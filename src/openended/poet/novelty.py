"""PATA-EC (Wang et al., 2020), which describes an environment by its ranking of all agents."""

import numpy as np
from scipy.stats import rankdata

from openended.poet.settings import Thresholds


def compute_centered_ranks(values: np.ndarray) -> np.ndarray:
    """Return the average ranks along the last axis, scaled to [-0.5, 0.5]; 0 for a single value."""
    count = values.shape[-1]
    return np.asarray((rankdata(values, axis=-1) - (count + 1) / 2) / max(count - 1, 1))


def compute_descriptors(returns: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """Convert (agents, environments) `returns` to (environments, agents) PATA-EC descriptors."""
    clipped = np.clip(returns, thresholds.too_hard_below, thresholds.too_easy_above)
    return np.ascontiguousarray(compute_centered_ranks(clipped.T))


def compute_novelty(candidates: np.ndarray, known: np.ndarray, neighbor_count: int) -> np.ndarray:
    """Return each candidate's mean distance to its `neighbor_count` nearest rows of `known`."""
    distances = np.array([np.linalg.norm(known - candidate, axis=1) for candidate in candidates])
    return np.asarray(np.sort(distances, axis=1)[:, :neighbor_count].mean(axis=1))
