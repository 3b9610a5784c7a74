"""Feature vectors that are computed on demand for the map, and their projection onto a plane.

Inner nodes use their frozen encoder. Explorers without a goal space use the logarithms of the
Spectrum-Fourier features. Both map at most 2000 evenly spaced rollouts.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from openended.api.history import History
from openended.app.containment import check_self_contained
from openended.behavior.spectrum import spectrum_features
from openended.goal_spaces.images import convert_to_gray_squares
from openended.metrics.pca import compute_principal_components, scale_min_max

if TYPE_CHECKING:
    from openended.representation.model import Model


class FeatureCache:
    """Feature vectors by rollout index.

    Args:
        extract_features: Maps a batch of patterns to an array of shape (n, dimensions).
    """

    def __init__(self, extract_features: Callable[[np.ndarray], np.ndarray]) -> None:
        self._extract_features = extract_features
        self._features: dict[int, np.ndarray] = {}

    def select_missing(self, rollouts: np.ndarray) -> np.ndarray:
        """Return the indices in `rollouts` whose features are not cached."""
        return np.array([item for item in rollouts.tolist() if item not in self._features], int)

    def compute_features(self, history: History, rollouts: np.ndarray) -> np.ndarray:
        """Return one row per index in `rollouts`, computing the missing rows in a single batch."""
        if missing := self.select_missing(rollouts).tolist():
            features = self._extract_features(history.read_patterns(missing))
            self._features.update(zip(missing, features, strict=True))
        return np.array([self._features[rollout] for rollout in rollouts.tolist()])


class NodeEncoder:
    """The frozen encoders of a history's inner nodes. Loads the model on first use."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._caches: dict[str, FeatureCache] = {}

    def get_cache(self, node: str) -> FeatureCache:
        """Return the cache of the encodings by the encoder of `node`."""
        return self._caches.setdefault(
            node, FeatureCache(lambda patterns: self._model.encode(patterns, node))
        )

    @cached_property
    def _model(self) -> Model:
        stages = self._history.stages
        last_stages = {module: stage for stage, modules in stages.items() for module in modules}
        groups = [f"stages/{stage}/{module}" for module, stage in last_stages.items()]
        check_self_contained(self._history.path, ["stages"], excluded=last_stages)
        check_self_contained(self._history.path, groups)
        return self._history.model(max(stages))


def compute_log_spectra(patterns: np.ndarray) -> np.ndarray:
    """Return the logarithms of the Spectrum-Fourier features of each of `patterns`."""
    squares = convert_to_gray_squares(patterns)
    return np.log(np.array([spectrum_features(square) for square in squares]) + 1e-4)


def project_to_unit_square(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Project `points` onto two principal components, centered and scaled to the unit square.

    Each dimension is first divided by its range, as it is when the explorer selects a parent.

    Returns:
        Coordinates of shape (n, 2), and the fraction of the variance that they explain.
    """
    if not len(points):
        return np.empty((0, 2)), 0.0
    normalized = normalize_ranges(points)
    pca = compute_principal_components(normalized, 2)
    coordinates = pca.project_points(normalized)
    coordinates -= (coordinates.min(axis=0) + coordinates.max(axis=0)) / 2
    return 0.5 + coordinates / (np.ptp(coordinates) or 1), pca.explained_variance_ratio


def normalize_ranges(points: np.ndarray) -> np.ndarray:
    """Scale each column of `points` to [0, 1]; constant columns become 0."""
    if not len(points):
        return points
    return scale_min_max(points.astype(float), points.min(axis=0), points.max(axis=0))
