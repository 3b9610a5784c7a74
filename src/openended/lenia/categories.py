"""Classify final patterns as dead, spatially localized or Turing-like (Reinke et al. 2020)."""

import math
from enum import StrEnum
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from openended.base.errors import InputError
from openended.base.jit import compile_kernel, jit_function, jit_inline
from openended.metrics.arrays import add_channel_axis, validate_grid

ACTIVE_THRESHOLD = 0.1
MIN_MASS_FRACTION = 0.8

# A pair of winding numbers is packed in one integer: vertical * _DOWN + horizontal.
_DOWN = 1 << 32


class Category(StrEnum):
    """The classes of patterns, in the order of their stored codes 0, 1 and 2."""

    DEAD = "dead"
    SLP = "slp"
    TLP = "tlp"


def classify(final: ArrayLike, previous: ArrayLike, R: float) -> Category:
    """Return the class of a rollout from its last two frames, `final` and `previous`.

    Dead: the final frame is all 0 or all 1. SLP: in each frame, one bounded object holds at least
    80% of the mass. TLP: anything else. Cells of at least 0.1 belong to one object if they are
    within R of each other, and an object is bounded unless it winds around the torus.

    With several channels, a rollout is dead if every channel is, and objects are found in the
    maximum over the channels.

    Args:
        final: (rows, columns) or (channels, rows, columns) in [0, 1].
        previous: The frame before it.
        R: The rule's radius, from 1 to the grid's shorter side.
    """
    # Converting a simulation's float32 frames would take longer than classifying them.
    is_float32 = all(getattr(frame, "dtype", None) == np.float32 for frame in (final, previous))
    dtype = np.float32 if is_float32 else np.float64
    final = validate_grid("final", final, dtype=dtype)
    previous = validate_grid("previous", previous, dtype=dtype)
    if previous.shape != final.shape:
        raise InputError(f"previous: expected the shape {final.shape}, got {previous.shape}")
    if not isinstance(R, Real) or not 1 <= R <= min(final.shape[-2:]):
        raise InputError(f"R: expected a number from 1 to {min(final.shape[-2:])}, got {R!r}")
    if all(grid[0, 0] in (0, 1) and (grid == grid[0, 0]).all() for grid in add_channel_axis(final)):
        return Category.DEAD
    frames = (frame.max(axis=0) if frame.ndim == 3 else frame for frame in (final, previous))
    return Category.SLP if all(_is_localized(frame, float(R)) for frame in frames) else Category.TLP


@compile_kernel
def _is_localized(frame: Any, radius: float) -> bool:
    """Return whether one bounded object of `frame` has at least `MIN_MASS_FRACTION` of the mass.

    This is union-find over horizontal runs of active cells. Each run stores its winding numbers
    relative to its parent. A link within one object that contradicts them closes a loop around
    the torus.
    """
    rows, width = frame.shape
    first_run, runs, masses, total = _find_runs(frame)
    parents, windings = np.empty(len(runs), np.int64), np.empty(len(runs), np.int64)
    is_unbounded = np.empty(len(runs), np.bool_)
    for run in range(len(runs)):
        parents[run], windings[run], is_unbounded[run] = run, 0, False

    for row_offset in range(int(radius) + 1):
        span = int(math.sqrt(radius * radius - row_offset * row_offset))
        for row in range(rows):
            down, other_row = divmod(row + row_offset, rows)
            for right in range(-1, 2):
                shift, nearest, end = right * width, first_run[other_row], first_run[other_row + 1]
                for run in range(first_run[row], first_run[row + 1]):
                    low, high = runs[run, 0] - span - shift, runs[run, 1] + span - shift
                    if high < 0 or low >= width:
                        continue
                    while nearest < end and runs[nearest, 1] < low:
                        nearest += 1
                    for other in range(nearest, end):
                        if runs[other, 0] > high:
                            break
                        nearest = other  # Earlier runs are already joined to this one.
                        a, a_windings = _find_root(parents, windings, run)
                        b, b_windings = _find_root(parents, windings, other)
                        mismatch = a_windings + down * _DOWN + right - b_windings
                        if a == b:
                            is_unbounded[a] |= mismatch != 0
                            continue
                        if masses[a] < masses[b]:
                            a, b, mismatch = b, a, -mismatch
                        parents[b], windings[b] = a, mismatch
                        masses[a] += masses[b]
                        is_unbounded[a] |= is_unbounded[b]
        bounded, largest = 0.0, 0.0
        for run in range(len(runs)):
            if parents[run] == run and not is_unbounded[run]:
                bounded, largest = bounded + masses[run], max(largest, masses[run])
        # Longer links cannot make an unbounded object bounded, so most textures return early.
        if bounded < MIN_MASS_FRACTION * total:
            return False
    return bool(largest >= MIN_MASS_FRACTION * total > 0)


@jit_function
def _find_runs(frame: Any) -> Any:
    """Return each row's first run index, each run's column range and mass, and the total mass."""
    rows, width = frame.shape
    max_run_count = rows * ((width + 1) // 2)
    first_run = np.empty(rows + 1, np.int64)
    runs, masses = np.empty((max_run_count, 2), np.int32), np.empty(max_run_count, np.float64)
    count, total = 0, 0.0
    for row in range(rows):
        first_run[row], column = count, 0
        while column < width:
            start, mass = column, 0.0
            while column < width and frame[row, column] >= ACTIVE_THRESHOLD:
                mass += frame[row, column]
                column += 1
            if column > start:
                runs[count, 0], runs[count, 1], masses[count] = start, column - 1, mass
                count += 1
            while column < width and frame[row, column] < ACTIVE_THRESHOLD:
                mass += frame[row, column]
                column += 1
            total += mass
    first_run[rows] = count
    return first_run, runs[:count], masses, total


@jit_inline
def _find_root(parents: Any, windings: Any, run: int) -> tuple[int, int]:
    """Return the root of `run` and its winding numbers relative to it, with path halving."""
    displacement = 0
    while parents[run] != run:
        parent = parents[run]
        windings[run] += windings[parent]
        parents[run] = parents[parent]
        displacement += windings[run]
        run = parents[run]
    return run, displacement
