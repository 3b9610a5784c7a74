"""The goal space of the features that a system computes for each rollout, such as its speed."""

import re
from collections.abc import Mapping

import numpy as np

from openended.base.errors import InputError
from openended.imgep.protocols import Units


class StoredFeatureSpace:
    """Has one dimension for each result of the system's `compute_features`. NaN becomes 0."""

    leaves = ("0",)
    units: Units = "mixed"

    def locate(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.locate_with_features(patterns, {})

    def locate_with_features(
        self, patterns: np.ndarray, features: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (names := self.select_feature_names(features)):
            raise InputError("goal_space: 'motion' needs features from the system, but got none")
        points = np.stack([features[name] for name in names], axis=1)
        return np.full(len(patterns), "0"), np.where(np.isfinite(points), points, 0)

    def select_feature_names(self, features: Mapping[str, np.ndarray]) -> list[str]:
        """Return the dimension names: the keys of `features`, except those of a `FrameSpace`."""
        return sorted(name for name in features if not re.fullmatch(r"space\d+_\d+", name))
