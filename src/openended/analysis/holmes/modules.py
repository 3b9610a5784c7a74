"""Masks and counts of the rollouts that are routed through each module of a HOLMES tree."""

import numpy as np

from openended.imgep.history import History
from openended.imgep.settings import CLASSES
from openended.storage import hdf5


def tabulate_modules(history: History) -> hdf5.StateDict:
    """Return each module's creation stage, and its number of rollouts of each class."""
    modules = history.modules
    counts = np.array([count_module_classes(history, module) for module in modules])
    return {
        "module": modules,
        "order": np.arange(len(modules)),
        "born_stage": [
            min(stage for stage, changed in history.stages.items() if module in changed)
            for module in modules
        ],
        "is_leaf": [f"{module}0" not in modules for module in modules],
        "patterns": counts.sum(axis=1),
        **dict(zip(CLASSES, counts.T, strict=True)),
    }


def get_module_mask(history: History, module: str) -> np.ndarray:
    """Return a boolean mask of the rollouts that are routed through `module`."""
    return np.char.startswith(history.leaves, module)


def count_module_classes(history: History, module: str) -> np.ndarray:
    """Return the number of rollouts of each of `CLASSES` that are routed through `module`."""
    return np.bincount(history.categories[get_module_mask(history, module)], minlength=len(CLASSES))
