"""Goal spaces that are not trained, and the file format of the fitted ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from openended.base.errors import InputError
from openended.imgep.protocols import Units
from openended.storage import hdf5

_KIND = "analytic space"


class FixedSpace:
    """A goal space with one leaf, in which a pattern's point is given by the function `encode`."""

    leaves = ("0",)

    def __init__(self, encode: Callable[[np.ndarray], np.ndarray], units: Units) -> None:
        self.encode, self.units = encode, units

    def locate(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(len(patterns), "0"), self.encode(patterns)


def is_projection_file(path: Path) -> bool:
    """Return whether `path` is an .npz projection, like the authors' Lenia-Statistics space."""
    return path.suffix.lower() == ".npz"


def write_space(path: Path, name: str, size: int, settings: str, parts: hdf5.StateDict) -> None:
    """Write the space `name`, fitted on patterns with side length `size`, to `path`."""
    with hdf5.create_file(path, _KIND, name=name, size=size, settings=settings) as file:
        hdf5.write_state(file, parts)


def read_space_name(path: Path) -> str:
    with hdf5.open_file(path, _KIND) as file:
        return str(file.attrs["name"])


def read_space(path: Path, size: int) -> hdf5.StateDict:
    """Read the space at `path`, and check that its fitted pattern size equals `size`."""
    with hdf5.open_file(path, _KIND) as file:
        space = hdf5.read_state(file)
    check_fitted_size(path, space["size"], size)
    return space


def check_fitted_size(path: Path, fitted: int, size: int) -> None:
    """Raise `InputError` unless `fitted` equals `size`, since features depend on the grid."""
    if not np.array_equal(fitted, size):
        raise InputError(
            f"{path}: expected pattern size {fitted}, got {size}; "
            "use a space fitted at the same `scale`"
        )
