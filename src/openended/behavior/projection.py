"""Projection of raw features to a BC space in which the reference set lies in about [0, 1]."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike

from openended.base.errors import InputError, ResultError
from openended.metrics.arrays import check_count, validate_array
from openended.metrics.pca import (
    FloatArray,
    compute_principal_components,
    project_centered_points,
    scale_min_max,
)
from openended.storage.files import StrPath

PERCENTILES = (0.01, 99.9)

# Names in stored spaces and .npz files.
_ARRAY_KEYS = ("feature_min", "feature_max", "mean", "components", "low", "high")
_FLAG_KEY = "zero_is_missing"


@dataclass(frozen=True, eq=False)
class Projection:
    """Min-max scaling of each feature, a linear map, and scaling by two percentiles. No clipping.

    Attributes:
        feature_min: (features,).
        feature_max: (features,); a constant feature is divided by 1.
        mean: (features,), after that scaling.
        components: (dimensions, features).
        low: (dimensions,), mapped to 0.
        high: (dimensions,), mapped to 1; a constant dimension is divided by 1.
        zero_is_missing: A row of zeros means "no contour", and maps to the origin of the
            components. This is the rule of the Elliptical-Fourier space.
    """

    feature_min: FloatArray
    feature_max: FloatArray
    mean: FloatArray
    components: FloatArray
    low: FloatArray
    high: FloatArray
    zero_is_missing: bool = False

    def __post_init__(self) -> None:
        dimensions, width = validate_array("components", self.components, ("n", "features")).shape
        shapes: dict[str, tuple[int, ...]] = {"components": (dimensions, width)}
        shapes |= dict.fromkeys(("feature_min", "feature_max", "mean"), (width,))
        shapes |= dict.fromkeys(("low", "high"), (dimensions,))
        for name, shape in shapes.items():
            array = validate_array(
                name, getattr(self, name), ("n", "features")[: len(shape)]
            ).copy()
            if array.shape != shape:
                raise InputError(f"{name}: expected the shape {shape}, got {array.shape}")
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __call__(self, features: ArrayLike) -> FloatArray:
        """Map `features` of shape (n, features) to (n, dimensions), each row independently."""
        features = validate_array("features", features, ("n", "features"))
        if features.shape[1] != len(self.mean):
            raise InputError(f"features: expected (n, {len(self.mean)}), got {features.shape}")
        centered = scale_min_max(features, self.feature_min, self.feature_max) - self.mean
        if self.zero_is_missing:
            centered[~features.any(axis=1)] = 0
        return scale_min_max(
            project_centered_points(centered, self.components), self.low, self.high
        )

    def to_state(self) -> dict[str, Any]:
        """Return a dictionary of the fields, keyed by their serialized names."""
        return {key: getattr(self, key) for key in (*_ARRAY_KEYS, _FLAG_KEY)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Invert `to_state`, ignoring other keys of `state`."""
        if missing := [key for key in _ARRAY_KEYS if key not in state]:
            raise InputError(f"projection: missing {', '.join(missing)}")
        arrays = {key: state[key] for key in _ARRAY_KEYS}
        return cls(**arrays, zero_is_missing=bool(state.get(_FLAG_KEY, False)))

    @classmethod
    def from_npz(cls, path: StrPath) -> Self:
        """Read a NumPy archive with an array for each field, such as the authors' fitted space."""
        try:
            with np.load(path, allow_pickle=False) as archive:
                return cls.from_state(archive)
        except (OSError, EOFError, TypeError, ValueError, BadZipFile) as error:
            raise InputError(f"{path}: expected a projection as an .npz file ({error})") from None


def fit_pca(features: ArrayLike, dimensions: int = 8) -> Projection:
    """Fit an engineered space on a reference set's raw features, of shape (n, features).

    Elliptical features are detected by their form: 100 columns, in rows that start with 1, 0, 0
    or are all 0. Their space gets the rule `Projection.zero_is_missing`.

    Raises:
        ResultError: The centered features have a rank below ``dimensions``, so that an axis
            of the space would be rounding noise.
    """
    features = validate_array("features", features, ("n", "features"))
    check_count("dimensions", dimensions, 1, features.shape[1])
    if len(features) <= dimensions:
        raise ResultError(
            f"features: expected more patterns than {dimensions=}, got {len(features)}"
        )
    minimum, maximum = features.min(axis=0), features.max(axis=0)
    scaled = scale_min_max(features, minimum, maximum)
    pca = compute_principal_components(scaled, dimensions)
    if (rank := np.count_nonzero(pca.variances > 1e-28)) < dimensions:
        raise ResultError(
            f"features: expected a rank of at least {dimensions=}, got nonzero variance in "
            f"only {rank} directions for {len(features)} patterns; use a larger reference set"
        )
    low, high = np.percentile(pca.project_points(scaled), PERCENTILES, axis=0)
    nonzero_rows = features[features.any(axis=1)]
    is_elliptical = features.shape[1] == 100 and bool((nonzero_rows[:, :3] == (1, 0, 0)).all())
    return Projection(minimum, maximum, pca.mean, pca.components, low, high, is_elliptical)


def fit_scaling(latents: ArrayLike) -> Projection:
    """Fit a beta-VAE's space on a reference set's posterior means, of shape (n, dimensions).

    Raises:
        ResultError: All patterns have the same encoding.
    """
    latents = validate_array("latents", latents, ("n", "dimensions"))
    if not (latents != latents[:1]).any():
        raise ResultError(
            f"latents: expected nonzero variance, got one encoding for all {len(latents)} patterns"
        )
    width = latents.shape[1]
    low, high = np.percentile(latents, PERCENTILES, axis=0)
    return Projection(np.zeros(width), np.ones(width), np.zeros(width), np.eye(width), low, high)
