"""Validation of arrays before they reach compiled code, which does no bounds checks."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.walker.settings import MAX_COURSE_POINTS, MIN_COURSE_POINTS, WalkerSettings

type Shape = tuple[int | None, ...]
"""The expected length of each axis; None matches any length."""

MAX_PUSH = 1e4
# An edge that rises to this height is effectively vertical, and its squared length fits in float32.
MAX_HEIGHT = 1e6


def validate_floats(
    name: str, values: ArrayLike, shape: Shape, limit: float
) -> NDArray[np.float32]:
    """Return `values` as contiguous float32, if it has `shape` and lies within ±`limit`."""
    array = _convert_to_array(name, values)
    _check_shape_and_range(name, array, shape, limit)
    return np.require(array, np.float32, ["C", "W", "A", "E"])


def validate_heights(heights: ArrayLike, batch_shape: Shape = ()) -> NDArray[np.float32]:
    """Return `heights` as float32 of shape (*batch_shape, points, 1 or 2), clipped to ±1e6.

    The input has shape (*batch_shape, points), or (*batch_shape, points, 2) for courses with walls.
    """
    array = _convert_to_array("heights", heights)
    has_walls = array.ndim == len(batch_shape) + 2 and array.shape[-1] == 2
    shape = (*batch_shape, None, 2) if has_walls else (*batch_shape, None)
    _check_shape_and_range("heights", array, shape, math.inf)
    if not has_walls:
        array = array[..., np.newaxis]
    if not MIN_COURSE_POINTS <= array.shape[-2] <= MAX_COURSE_POINTS:
        raise InputError(
            f"heights must have {MIN_COURSE_POINTS} to {MAX_COURSE_POINTS} points per course, "
            f"got {array.shape[-2]}"
        )
    limit = np.float32(MAX_HEIGHT)
    return np.clip(array, -limit, limit, out=np.empty(array.shape, np.float32))


def validate_point_count(points: int) -> int:
    """Return `points`, if it is a valid number of ground points for a course."""
    if not isinstance(points, int | np.integer) or not (
        MIN_COURSE_POINTS <= points <= MAX_COURSE_POINTS
    ):
        raise InputError(
            f"points must be an integer from {MIN_COURSE_POINTS} to {MAX_COURSE_POINTS}, "
            f"got {points!r}"
        )
    return int(points)


def validate_settings(settings: WalkerSettings | None) -> WalkerSettings:
    """Return `settings`, or the defaults if it is None."""
    if not isinstance(settings, WalkerSettings | None):
        raise InputError(f"settings must be WalkerSettings, got {type(settings).__name__}")
    return settings or WalkerSettings()


def validate_indices(name: str, values: ArrayLike, stop: int) -> NDArray[np.int64]:
    """Return `values` as int64, if it is a vector of integers in ``range(stop)``."""
    array = _convert_to_array(name, values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(
            f"{name} must be a vector of integers, got {array.dtype} with shape {array.shape}"
        )
    if array.size and (array.min() < 0 or array.max() >= stop):
        raise InputError(f"{name} must be in [0, {stop - 1}], got {array.min()} to {array.max()}")
    return np.require(array, np.int64, ["C", "W", "A", "E"])


def _check_shape_and_range(
    name: str, array: NDArray[np.number], shape: Shape, limit: float
) -> None:
    if array.ndim != len(shape) or any(
        expected not in (None, length) for expected, length in zip(shape, array.shape, strict=True)
    ):
        lengths = ", ".join("any" if length is None else str(length) for length in shape)
        raise InputError(f"{name} must have shape ({lengths}), got {array.shape}")
    for extreme in (float(array.min(initial=0)), float(array.max(initial=0))):
        if not math.isfinite(extreme):
            raise InputError(f"{name} must be finite, got {extreme}")
        if abs(extreme) > limit:
            raise InputError(f"{name} must be within ±{limit:g}, got {extreme:g}")


def _convert_to_array(name: str, values: ArrayLike) -> NDArray[np.number]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from error
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must contain real numbers, got {array.dtype}")
    return array
