"""A user's function or PyTorch module as a descriptor, with validation of its results."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from openended.base.errors import InputError


class CheckedDescriptor:
    """Calls `describe` on (n, *observation_shape) float32 patterns, and returns (n, d) points.

    Args:
        describe: A function of a NumPy array, or a `torch.nn.Module`.
        name: How error messages name `describe`.

    Raises:
        InputError: A call returned another shape, a non-finite value, or a different d than before.
    """

    def __init__(self, describe: Any, name: str) -> None:
        if not callable(describe):
            raise InputError(f"{name}: expected a function or a torch.nn.Module, got {describe!r}")
        self._describe: Callable[[np.ndarray], Any] = describe
        if (torch := sys.modules.get("torch")) and isinstance(describe, torch.nn.Module):
            from openended.goal_spaces.network import wrap_network

            self._describe = wrap_network(describe)
        self._name = name
        self._dimensions: int | None = None

    def __call__(self, patterns: np.ndarray) -> np.ndarray:
        result = self._describe(patterns.astype(np.float32))
        try:
            points = np.array(result.tolist() if hasattr(result, "detach") else result, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self._name}: expected an array of numbers: {error}") from None
        if points.ndim != 2 or len(points) != len(patterns) or not points.shape[1]:
            raise InputError(
                f"{self._name}: expected the shape ({len(patterns)}, dimensions) for patterns of "
                f"the shape {patterns.shape}, got {points.shape}"
            )
        self._dimensions = self._dimensions or points.shape[1]
        if points.shape[1] != self._dimensions:
            raise InputError(
                f"{self._name}: the number of dimensions changed from {self._dimensions} to "
                f"{points.shape[1]}"
            )
        if not (is_finite := np.isfinite(points).all(axis=1)).all():
            pattern = patterns[is_finite.argmin()]
            raise InputError(
                f"{self._name}: expected finite values, got NaN or infinity for a pattern with "
                f"values from {pattern.min():g} to {pattern.max():g}"
            )
        return points

    def check_on_noise(self, observation_shape: tuple[int, ...]) -> None:
        """Validate the results for two batches of random images, before any rollout is run."""
        rng = np.random.default_rng(0)
        for count in (2, 1):
            self(rng.random((count, *observation_shape)))
