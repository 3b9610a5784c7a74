"""Instantiating and wrapping the system that the `system` setting specifies."""

from typing import Any, cast

import numpy as np

from openended.base.user_code import load_reference
from openended.imgep.protocols import System
from openended.imgep.systems import CheckedSystem
from openended.lenia.categories import classify

# The default classifier links active cells up to this distance into one object.
_LINK_RADIUS = 2


def load_system(reference: str) -> System:
    """Instantiate the class named ``FILE.py:Class`` or ``module:Class``."""
    loaded = load_reference(reference, "system")
    return cast(System, loaded() if callable(loaded) else loaded)


def wrap_system(system: Any) -> CheckedSystem:
    """Validate `system`, and add Lenia's classifier if it defines no classifier."""
    return CheckedSystem(system, _classify_final_frame)


def _classify_final_frame(frame: np.ndarray) -> str:
    gray = frame.mean(axis=0) if frame.ndim == 3 else frame
    return classify(gray, gray, R=min(_LINK_RADIUS, *gray.shape))
