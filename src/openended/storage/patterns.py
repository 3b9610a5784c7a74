"""The `patterns` dataset of a file: float16 images, each compressed separately."""

from collections.abc import Iterable, Iterator

import h5py
import numpy as np

_CELLS_PER_BATCH = 2**23


def create_patterns(group: h5py.Group, count: int, shape: int | tuple[int, ...]) -> h5py.Dataset:
    """Create the empty dataset `patterns` for `count` images; an integer `shape` is a square."""
    shape = tuple(shape) if isinstance(shape, tuple) else (shape, shape)
    # LZF is part of h5py, and compresses a pattern in a fraction of its simulation time.
    return group.create_dataset(
        "patterns",
        (count, *shape),
        maxshape=(None, *shape),
        dtype=np.float16,
        chunks=(1, *shape),
        compression="lzf",
        shuffle=True,
    )


def write_patterns(dataset: h5py.Dataset, start: int, patterns: np.ndarray) -> None:
    """Write `patterns` to the rows of `dataset` from index `start` on."""
    dataset[start : start + len(patterns)] = patterns


def copy_pattern(source: h5py.Dataset, row: int, target: h5py.Dataset, target_row: int) -> None:
    """Copy one pattern between datasets without decompressing it."""
    origin = (0,) * (source.ndim - 1)
    filter_mask, chunk = source.id.read_direct_chunk((row, *origin))
    target.id.write_direct_chunk((target_row, *origin), chunk, filter_mask)


def copy_patterns(source: h5py.Group, rows: Iterable[int], to: h5py.Dataset, start: int) -> None:
    """Copy `rows` of the patterns in `source` to the rows of `to` from index `start` on."""
    dataset = source["patterns"]
    for target_row, row in enumerate(rows, start):
        copy_pattern(dataset, row, to, target_row)


def read_patterns(group: h5py.Group, rows: Iterable[int] | None = None) -> np.ndarray:
    """Read all patterns, or those in `rows` in the given order, as float16."""
    dataset = group["patterns"]
    if rows is None:
        return np.asarray(dataset[...])
    rows = list(rows)
    patterns = np.empty((len(rows), *dataset.shape[1:]), dtype=dataset.dtype)
    for target, row in enumerate(rows):
        patterns[target] = dataset[row]
    return patterns


def iterate_pattern_batches(group: h5py.Group) -> Iterator[np.ndarray]:
    """Yield all patterns in order, in batches of a few megabytes."""
    dataset = group["patterns"]
    for rows in split_into_batches(range(len(dataset)), max(dataset.shape[-2:])):
        yield dataset[rows.start : rows.stop]


def split_into_batches(rows: range, size: int) -> Iterator[range]:
    """Split `rows` into batches of a few megabytes per channel, at the pattern size `size`."""
    step = max(1, _CELLS_PER_BATCH // size**2)
    return (rows[start : start + step] for start in range(0, len(rows), step))
