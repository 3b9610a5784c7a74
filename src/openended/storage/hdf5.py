"""HDF5 files whose attributes record their kind, format version and library versions."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from openended.base.errors import InputError
from openended.storage.files import StrPath, write_atomically

FORMAT_VERSION = 1

StateDict = dict[str, Any]
"""Nested dicts with arrays, numbers and strings as leaves."""

_RECORDED_PACKAGES = (
    "openended",
    "h5py",
    "numba",
    "numpy",
    "opencv-python-headless",
    "scikit-learn",
    "scipy",
    "torch",
)


@contextmanager
def create_file(path: StrPath, kind: str, **attributes: Any) -> Iterator[h5py.File]:
    """Write a new file of the given `kind`, which appears at `path` only once it is complete."""
    # HDF5 can crash when its own driver meets a full disk; through a Python file the error is an
    # ordinary OSError. It also takes no locks, which many cluster file systems refuse.
    with (
        write_atomically(path) as partial,
        partial.open("w+b") as stream,
        h5py.File(stream, "w", track_order=True) as file,
    ):
        file.attrs.update(
            kind=kind, format_version=FORMAT_VERSION, versions=_get_package_versions()
        )
        file.attrs.update(attributes)
        yield file


@contextmanager
def open_file(path: StrPath, kind: str | None) -> Iterator[h5py.File]:
    """Read a file that `create_file` wrote, of the given `kind` or, with None, of any.

    Raises:
        InputError: The file is missing, truncated, not written by this package, of another
            `kind` or of a newer format version.
    """
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    if not h5py.is_hdf5(path):
        raise InputError(f"{path} is not an HDF5 file")
    with ExitStack() as stack:
        # Through a Python file, HDF5 takes no lock and shares no state with other handles on `path`
        # in this process, whose flags would have to match.
        stream = stack.enter_context(Path(path).open("rb"))
        try:
            file = stack.enter_context(h5py.File(stream, "r"))
        except OSError as error:
            raise InputError(f"{path} is truncated or damaged: {error}") from None
        if not {"kind", "format_version"} <= file.attrs.keys():
            raise InputError(f"{path} is an HDF5 file that openended did not write")
        if (version := file.attrs["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, newer than the {FORMAT_VERSION} that this version "
                "of openended reads; upgrade openended"
            )
        if kind is not None and file.attrs["kind"] != kind:
            raise InputError(f"{path} is of kind {file.attrs['kind']!r}; expected {kind!r}")
        yield file


def write_state(group: h5py.Group, state: Mapping[str, Any]) -> None:
    """Store dicts as groups, arrays as datasets, and numbers and strings as attributes."""
    for name, value in state.items():
        if isinstance(value, Mapping):
            write_state(group.create_group(name, track_order=True), value)
        elif isinstance(value, str):
            group.attrs[name] = str(value)
        elif np.isscalar(value):
            group.attrs[name] = value
        elif (array := np.asarray(value)).dtype.kind in "UO":
            group.create_dataset(name, data=array.astype(object), dtype=h5py.string_dtype())
        else:
            group[name] = array


def read_state(group: h5py.Group) -> StateDict:
    """Read `group` into the nested dict that `write_state` stored in it."""
    state: StateDict = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in group.attrs.items()
    }
    for name, member in group.items():
        state[name] = read_state(member) if isinstance(member, h5py.Group) else read_array(member)
    return state


def read_array(dataset: h5py.Dataset) -> np.ndarray:
    """Read all of `dataset`, decoding text to `str`."""
    if h5py.check_string_dtype(dataset.dtype):
        return np.array(dataset.asstr()[...], dtype=str)
    return np.asarray(dataset[...])


@cache
def _get_package_versions() -> str:
    versions = {}
    for name in _RECORDED_PACKAGES:
        # For example, the walker's conda environment has no PyTorch.
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return json.dumps(versions)
