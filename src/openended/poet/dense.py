"""Conversion from flat parameter vectors to fully connected controllers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from openended.walker.controllers import ACTIONS, OBSERVATIONS, DenseControllers


def count_parameters(hidden_widths: Sequence[int]) -> int:
    """Return the number of weights and biases of a network with `hidden_widths`."""
    return sum((inputs + 1) * outputs for inputs, outputs in _list_layer_shapes(hidden_widths))


def create_controllers(parameters: np.ndarray, hidden_widths: Sequence[int]) -> DenseControllers:
    """Return one network for each row of `parameters`: each layer's weights, then its biases."""
    weights, biases, start = [], [], 0
    for inputs, outputs in _list_layer_shapes(hidden_widths):
        bias_start = start + inputs * outputs
        weights.append(parameters[:, start:bias_start].reshape(-1, inputs, outputs))
        biases.append(parameters[:, bias_start : bias_start + outputs])
        start = bias_start + outputs
    return DenseControllers(weights, biases)


def _list_layer_shapes(hidden_widths: Sequence[int]) -> list[tuple[int, int]]:
    return list(pairwise((OBSERVATIONS, *hidden_widths, ACTIONS)))
