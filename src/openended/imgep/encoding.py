"""Encoding the rollouts of a journal in a goal space."""

from collections.abc import Mapping

import numpy as np

from openended.base.errors import InputError, ResultError
from openended.imgep.journal import Journal
from openended.imgep.protocols import GoalSpace
from openended.storage.patterns import split_into_batches


def encode_rollouts(
    goal_space: GoalSpace, journal: Journal, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the leaves (n,) and points (n, dimensions) of the rollouts with the given `indices`.

    Raises:
        InputError: The goal space returned arrays of the wrong shape, or an unknown leaf.
        ResultError: A point is not finite.
    """
    batches = split_into_batches(range(len(indices)), max(journal.observation_shape[-2:]))
    results = []
    for batch in (indices[rows.start : rows.stop] for rows in batches):
        features = {name: values[batch] for name, values in journal.features.items()}
        results.append(locate_patterns(goal_space, journal.read_patterns(batch), features))
    leaves, points = map(np.concatenate, zip(*results, strict=True))
    return leaves, points


def locate_patterns(
    goal_space: GoalSpace, patterns: np.ndarray, features: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Locate one batch of `patterns` with their stored `features`, and validate the result."""
    if locate_with_features := getattr(goal_space, "locate_with_features", None):
        leaves, points = map(np.asarray, locate_with_features(patterns, features))
    else:
        leaves, points = map(np.asarray, goal_space.locate(patterns))
    count, known_leaves = len(patterns), set(goal_space.leaves)
    has_valid_shapes = leaves.shape == (count,) and points.ndim == 2 and len(points) == count
    if not has_valid_shapes or not known_leaves.issuperset(leaves.tolist()):
        raise InputError(
            f"goal_space: expected locate to return {count} of the leaves {sorted(known_leaves)} "
            f"and points of the shape ({count}, dimensions); got {leaves} and {points.shape}"
        )
    if not np.isfinite(points).all():
        raise ResultError("goal_space: expected finite points from locate, got NaN or infinity")
    return leaves, points
