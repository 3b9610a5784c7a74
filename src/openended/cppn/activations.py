"""Named activation functions, with the argument scaling of neat-python 0.92."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def _apply_gain(z: Values, gain: float) -> Values:
    return np.clip(gain * z, -60.0, 60.0)


def _compute_bipolar_gaussian(z: Values) -> Values:
    # Below -60 the result rounds to exactly -1, and exp is much slower where it underflows.
    return 2.0 * np.exp(np.maximum(-6.25 * z * z, -60.0)) - 1.0


ACTIVATIONS: dict[str, Callable[[Values], Values]] = {
    "identity": lambda z: z,
    "square": lambda z: z * z,
    "sin": lambda z: np.sin(_apply_gain(z, 5.0)),
    "sigmoid": lambda z: 1.0 / (1.0 + np.exp(-_apply_gain(z, 5.0))),
    "tanh": lambda z: np.tanh(_apply_gain(z, 2.5)),
    # The activations of Lenia's initial states, with values in [-1, 1].
    "bipolar_gauss": _compute_bipolar_gaussian,
    "bipolar_sigmoid": lambda z: 2.0 / (1.0 + np.exp(_apply_gain(z, -5.0))) - 1.0,
}
