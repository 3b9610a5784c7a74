"""Stumps, pits and stairs, the obstacles of the original POET (Wang et al. 2019).

Their widths and spacing follow Gymnasium's BipedalWalkerHardcore. Their sizes are mutated.
"""

from dataclasses import asdict, astuple, dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError
from openended.walker.model import LAST_PAD_POINT, SPACING

MAX_OBSTACLE_SIZE = 4.0

# Inclusive ranges, in ground segments or risers.
_GAP_SEGMENTS = (5, 9)
_STUMP_SEGMENTS = (1, 2)
_STAIR_RISERS = (3, 4)
_TREAD_SEGMENTS = 4
_MAX_PIT_DEPTH = 4 * SPACING


@dataclass(frozen=True)
class Obstacles:
    """The maximum size of each kind of obstacle, from 0 to 4 m. A kind of size 0 does not occur.

    Each obstacle's size is uniform from half the maximum to the maximum. Hardcore's obstacles are
    about ``Obstacles(0.93, 1.4, 0.47)``.

    Attributes:
        stump_height: A stump is one or two ground segments wide.
        pit_width: A pit's width is rounded to a positive number of segments. Its depth is twice
            the unrounded width, up to four segments (1.87 m).
        stair_height: The height of a riser. A flight has three or four, up or down.
    """

    stump_height: float = 0.0
    pit_width: float = 0.0
    stair_height: float = 0.0

    def __post_init__(self) -> None:
        for name, size in asdict(self).items():
            if not isinstance(size, Real) or not 0 <= float(size) <= MAX_OBSTACLE_SIZE:
                raise InputError(f"{name} must be in [0, {MAX_OBSTACLE_SIZE:g}], got {size!r}")
            object.__setattr__(self, name, float(size))

    def mutate_sizes(self, rng: np.random.Generator, step: float) -> Self:
        """Return a copy in which each size changed by -`step`, 0 or `step`, within its range."""
        sizes = np.add(astuple(self), step * rng.integers(-1, 1, 3, endpoint=True))
        # Rounding lets a size return to exactly 0.
        return type(self)(*np.clip(sizes.round(9), 0, MAX_OBSTACLE_SIZE))


def add_obstacles(
    heights: NDArray[np.float64], obstacles: Obstacles, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return (points, 2) heights: `heights` (points,) with random obstacles after the start pad.

    Obstacles are sampled left to right, so a shorter course's are a prefix of a longer course's.
    """
    kinds = [(kind, size) for kind, size in asdict(obstacles).items() if size]
    # The height added to each segment. Segment i + 1 lies between points i and i + 1.
    offsets = [0.0] * (LAST_PAD_POINT + 2)
    while kinds and len(offsets) <= len(heights):
        kind, max_size = kinds[rng.integers(len(kinds))]
        profile = _sample_profile(kind, max_size * rng.uniform(0.5, 1), rng)
        profile += profile[-1:] * (rng.integers(*_GAP_SEGMENTS, endpoint=True) - 1)
        offsets += [offsets[-1] + height for height in profile]
    segments = np.resize(offsets, len(heights) + 1)
    return np.column_stack([heights + segments[:-1], heights + segments[1:]])


def _sample_profile(kind: str, size: float, rng: np.random.Generator) -> list[float]:
    """Return the relative height of each segment of one obstacle, and of the segment after it."""
    if kind == "stump_height":
        return [size] * int(rng.integers(*_STUMP_SEGMENTS, endpoint=True)) + [0.0]
    if kind == "pit_width":
        return [-min(2 * size, _MAX_PIT_DEPTH)] * max(1, round(size / SPACING)) + [0.0]
    riser, riser_count = size * rng.choice([-1, 1]), rng.integers(*_STAIR_RISERS, endpoint=True)
    treads = riser * np.arange(1, riser_count + 1)
    return [float(height) for height in np.repeat(treads, _TREAD_SEGMENTS)[: 1 - _TREAD_SEGMENTS]]
