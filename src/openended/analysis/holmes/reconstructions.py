"""Reconstruction errors of the final models on patterns that they were not trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.holmes import reference
from openended.base.sampling import select_evenly_spaced
from openended.goal_spaces.learned import load_model
from openended.imgep.history import History
from openended.imgep.settings import CLASSES
from openended.storage import hdf5
from openended.storage.patterns import read_patterns

_PATTERNS_PER_CLASS = 5
_COLUMNS = [
    *["variant", "label", "seed", "probe_row", "category"],
    *["mean_absolute_error", "variant_error"],
]


@dataclass(frozen=True)
class Reconstructions:
    """Patterns of the probe set, and the output of each variant's decoder for them.

    Attributes:
        table: A row per variant and pattern. `variant_error` is the mean over the patterns.
        excluded: The variants that failed, never trained or have a user's encoder.
    """

    table: pd.DataFrame
    patterns: np.ndarray
    images: dict[str, np.ndarray]
    excluded: list[str]


def compute_reconstructions(
    histories: Sequence[History], labels: Mapping[str, str], probe_set: Path
) -> Reconstructions:
    """Reconstruct patterns of `probe_set` with the models of `histories`, which need a decoder."""
    with hdf5.open_file(probe_set, reference.KIND) as file:
        categories = file["category"][...]
        members = (np.flatnonzero(categories == index) for index in range(1, len(CLASSES)))
        indices = np.concatenate([select_evenly_spaced(m, _PATTERNS_PER_CLASS) for m in members])
        patterns = read_patterns(file, indices).astype(np.float32)
    rows, images, excluded = [], {}, []
    for history in histories:
        name = history.variant
        if history.failure or not history.stages or history.encoder_name is not None:
            excluded.append(name)
            continue
        images[name] = load_model(history).reconstruct(patterns)
        errors = np.abs(images[name] - patterns).mean(axis=tuple(range(1, patterns.ndim)))
        rows += [
            (name, labels[name], history.seed, i, CLASSES[categories[i]], error, errors.mean())
            for i, error in zip(indices, errors, strict=True)
        ]
    return Reconstructions(pd.DataFrame(rows, columns=_COLUMNS), patterns, images, excluded)
