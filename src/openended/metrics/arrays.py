"""Validation of the arrays and counts that public functions receive."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError

MAX_SIDE = 4096
MAX_CHANNELS = 16


def validate_array(name: str, values: ArrayLike, axes: tuple[str, ...]) -> NDArray[np.float64]:
    """Return `values` as a finite float64 array with the named `axes`; only axis 0 may be empty."""
    expected = f"an array of numbers with the axes ({', '.join(axes)})"
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected {expected} ({error})") from error
    if array.ndim != len(axes) or 0 in array.shape[1:]:
        raise InputError(f"{name}: expected {expected}, got the shape {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}: expected finite numbers, got {array[tuple(index)]} at {index}")
    return array


def validate_grid(
    name: str, cells: ArrayLike, max_value: float = 1, dtype: type[np.floating] = np.float64
) -> NDArray[np.floating]:
    """Return `cells` as a contiguous array of `dtype`, with values in [0, `max_value`].

    The shape, which is kept, must be (rows, columns) or (channels, rows, columns).
    """
    try:
        grid = np.asarray(cells)
    except ValueError as error:
        raise InputError(f"{name}: expected rows of equal length ({error})") from error
    if grid.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers, got {grid.dtype}")
    max_shape = (MAX_CHANNELS, MAX_SIDE, MAX_SIDE)[-grid.ndim :]
    if grid.ndim not in (2, 3) or not grid.size or np.greater(grid.shape, max_shape).any():
        raise InputError(
            f"{name}: expected the shape (rows, columns) or (channels, rows, columns), with sides "
            f"from 1 to {MAX_SIDE} and 1 to {MAX_CHANNELS} channels, got {grid.shape}"
        )
    low, high = float(grid.min()), float(grid.max())
    if not 0 <= low <= high <= max_value:
        raise InputError(
            f"{name}: expected finite values in [0, {max_value:g}], got {low:g} to {high:g}"
        )
    return np.ascontiguousarray(grid, dtype=dtype)


def add_channel_axis[T: np.generic](grid: NDArray[T]) -> NDArray[T]:
    """Return a (channels, rows, columns) view of `grid`, which may lack the channel axis."""
    return grid[None] if grid.ndim == 2 else grid


def check_count(name: str, value: int, low: int, high: int) -> None:
    """Raise `InputError` unless `value` is an integer from `low` to `high`."""
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{name}: expected an integer from {low} to {high}, got {value!r}")
