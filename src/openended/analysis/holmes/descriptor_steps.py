"""The intermediate results of the two Fourier descriptors on one pattern (Figures 7 and 8)."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.holmes import reference
from openended.base.sampling import select_evenly_spaced
from openended.behavior.elliptical import elliptical_features, longest_contour
from openended.behavior.pattern import validate_pattern
from openended.behavior.spectrum import spectrum_features
from openended.goal_spaces.engineered import load_engineered_space
from openended.imgep.settings import CLASSES
from openended.storage import hdf5
from openended.storage.patterns import read_patterns

COEFFICIENTS = ("a", "b", "c", "d")
_CANDIDATE_COUNT = 200


@dataclass(frozen=True)
class DescriptorExample:
    """A pattern, its index in the fitting set, and a table of its features and coordinates."""

    index: int
    pattern: np.ndarray
    table: pd.DataFrame


def compute_spectrum_example(fitting_set: Path, space_file: Path) -> DescriptorExample:
    """Return a TLP with a wide spectrum, and its coordinates in the space in `space_file`."""
    index, pattern = _select_pattern(fitting_set, "tlp", _score_spectrum_width)
    features = pd.DataFrame(
        spectrum_features(pattern).reshape(-1, 2), columns=["mean", "deviation"]
    )
    return _create_example(index, pattern, features, space_file)


def compute_elliptical_example(fitting_set: Path, space_file: Path) -> DescriptorExample:
    """Return an SLP with a long contour, and its coordinates in the space in `space_file`."""
    index, pattern = _select_pattern(fitting_set, "slp", _score_contour_length)
    harmonics = elliptical_features(pattern).reshape(-1, len(COEFFICIENTS))
    return _create_example(
        index, pattern, pd.DataFrame(harmonics, columns=COEFFICIENTS), space_file
    )


def compute_power_spectra(pattern: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centered power spectrum, and a copy with NaN where the descriptor discards it."""
    gray = validate_pattern(pattern)
    power = np.abs(np.fft.fftshift(np.fft.fft2(gray))) ** 2 / gray.size
    filtered = np.where(power >= power.mean(), power, np.nan)
    center_row, center_column = np.array(gray.shape) // 2
    filtered[:center_row] = filtered[center_row, center_column] = np.nan
    return power, filtered


def compute_outline(harmonics: np.ndarray) -> np.ndarray:
    """Return the closed curve (2, points) of `harmonics`, whose rows hold a, b, c and d."""
    angles = np.outer(np.arange(1, len(harmonics) + 1), np.linspace(0, 2 * np.pi, 400))
    return np.asarray(harmonics[:, ::2].T @ np.cos(angles) + harmonics[:, 1::2].T @ np.sin(angles))


def _select_pattern(
    fitting_set: Path, subset: str, score: Callable[[np.ndarray], float]
) -> tuple[int, np.ndarray]:
    """Return the candidate of `subset` with the highest `score`; use all classes if it has none."""
    with hdf5.open_file(fitting_set, reference.KIND) as file:
        is_member = file["category"][...] == CLASSES.index(subset)
        eligible = np.flatnonzero(is_member | ~is_member.any())
        indices = select_evenly_spaced(eligible, _CANDIDATE_COUNT)
        patterns = read_patterns(file, indices).astype(np.float32)
    best = np.argmax([score(pattern) for pattern in patterns])
    return int(indices[best]), patterns[best]


def _score_spectrum_width(pattern: np.ndarray) -> float:
    """Count the retained frequencies, weighted by variance and nonzero rings to penalize noise."""
    ring_count = np.count_nonzero(spectrum_features(pattern)[::2])
    frequency_count = np.isfinite(compute_power_spectra(pattern)[1]).sum()
    return float(np.sqrt(frequency_count) * ring_count * pattern.var())


def _score_contour_length(pattern: np.ndarray) -> float:
    """Count the contour's vertices. A contour that touches the border scores less than 1."""
    contour = longest_contour(pattern)
    touches_border = ((contour == 0) | (contour == np.array(pattern.shape[:-3:-1]) - 1)).any()
    return len(contour) / (pattern.size if touches_border else 1)


def _create_example(
    index: int, pattern: np.ndarray, features: pd.DataFrame, space_file: Path
) -> DescriptorExample:
    point = load_engineered_space(space_file, max(pattern.shape[-2:])).encode(pattern[None])[0]
    rows = [
        (index, quantity, number, value)
        for quantity, values in {**dict(features.items()), "coordinate": point}.items()
        for number, value in enumerate(values, start=1)
    ]
    table = pd.DataFrame(rows, columns=["fitting_row", "quantity", "number", "value"])
    return DescriptorExample(index, pattern, table)
