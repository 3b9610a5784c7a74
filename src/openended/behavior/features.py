"""The registry of engineered pattern descriptors."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.behavior.elliptical import elliptical_features
from openended.behavior.spectrum import spectrum_features
from openended.behavior.statistics import statistics_features

FEATURES: dict[str, Callable[[ArrayLike], NDArray[np.float64]]] = {
    "spectrum": spectrum_features,
    "elliptical": elliptical_features,
    "statistics": statistics_features,
}
