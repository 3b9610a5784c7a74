"""A trained controller of the bipedal walker. This file needs only NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

OBSERVATION_SIZE = 24
ACTION_SIZE = 4


class Policy:
    """A callable from an observation (24,) to an action (4,). Call `reset` before each episode.

    The network stores the observation, followed by the values of each layer's nodes. Layers are
    evaluated in order, so a link from the same or a later layer reads the previous step's value.

    Args:
        layers: For each layer, the indices of the values that it reads (k,), its weights (k, n)
            and its biases (n,). The last four nodes are the action.
    """

    def __init__(self, layers: Sequence[Sequence[ArrayLike]]) -> None:
        self.layers = []
        for sources, weights, biases in layers:
            indices, offsets = np.array(sources, np.intp), np.array(biases, np.float64)
            matrix = np.array(weights, np.float64).reshape(len(indices), len(offsets))
            self.layers.append((indices, matrix, offsets))
        self._values = np.zeros(OBSERVATION_SIZE + sum(len(layer[2]) for layer in self.layers))

    def reset(self) -> None:
        """Set the recurrent state to 0."""
        self._values[:] = 0

    def __call__(self, observation: ArrayLike) -> np.ndarray:
        if np.shape(observation) != (OBSERVATION_SIZE,):
            raise ValueError(
                f"observation must have shape ({OBSERVATION_SIZE},); got {np.shape(observation)}"
            )
        values, start = self._values, OBSERVATION_SIZE
        values[:start] = observation
        for sources, weights, biases in self.layers:
            values[start : start + len(biases)] = np.tanh(values[sources] @ weights + biases)
            start += len(biases)
        return values[-ACTION_SIZE:].astype(np.float32)
