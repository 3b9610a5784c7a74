"""Goal spaces of engineered features, either raw or projected by a fitted PCA."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from openended.base.errors import InputError
from openended.behavior.features import FEATURES
from openended.behavior.projection import Projection
from openended.goal_spaces.fixed import (
    FixedSpace,
    check_fitted_size,
    is_projection_file,
    read_space,
)

# The authors' .npz files record neither their descriptor nor their grid.
_AUTHORS_DESCRIPTORS = {40: "spectrum", 100: "elliptical", 17: "statistics"}
_AUTHORS_SIZE = 256


def compute_raw_features(descriptor: str, patterns: np.ndarray) -> np.ndarray:
    """Return one row of the features named `descriptor` for each pattern."""
    return np.array(list(map(FEATURES[descriptor], patterns)))


def create_descriptor_space(descriptor: str) -> FixedSpace:
    """Return the space of the raw features named `descriptor`."""
    return FixedSpace(partial(compute_raw_features, descriptor), "mixed")


def load_engineered_space(path: Path, size: int, expected: str | None = None) -> FixedSpace:
    """Load the fitted space from the HDF5 or .npz file `path`, for pattern size `size`.

    Raises:
        InputError: It was fitted on another size, or its descriptor is not `expected`.
    """
    if is_projection_file(path):
        name, project = _read_projection_file(path, size)
    else:
        space = read_space(path, size)
        name, project = space["name"], Projection.from_state(space["projection"])
    if expected and name != expected:
        raise InputError(f"{path}: expected the {expected} space, got the {name} space")
    return FixedSpace(lambda patterns: project(compute_raw_features(name, patterns)), "fitted")


def _read_projection_file(path: Path, size: int) -> tuple[str, Projection]:
    project = Projection.from_npz(path)
    with np.load(path) as archive:
        name = str(archive.get("name", _AUTHORS_DESCRIPTORS.get(len(project.mean))))
        if name not in FEATURES:
            raise InputError(
                f"{path}: expected an entry 'name' among {list(FEATURES)}, or a projection of one "
                f"of {list(_AUTHORS_DESCRIPTORS)} features; got {len(project.mean)} features"
            )
        check_fitted_size(path, archive.get("size", _AUTHORS_SIZE), size)
    return name, replace(project, zero_is_missing=name == "elliptical")
