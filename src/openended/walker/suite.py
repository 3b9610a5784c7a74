"""A fixed suite of graded courses, on which the agents of different runs can be compared."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from openended.walker.model import LAST_PAD_POINT, PAD_HEIGHT, SPACING
from openended.walker.obstacles import Obstacles, add_obstacles
from openended.walker.settings import COURSE_POINTS
from openended.walker.validation import validate_point_count

SUITE_SIZES = {
    "slope": (0.1, 0.2, 0.35, 0.5),
    "steps": (0.1, 0.25, 0.47, 0.93),
    "roughness": (0.05, 0.15, 0.3, 0.6),
    "gaps": (0.1, 0.5, 1.4, 2.3),
    "stumps": (0.2, 0.47, 0.93, 1.4),
}
"""The size of each kind of course at grades 1 to 4. Grade 3 has the obstacles of Hardcore."""

_OBSTACLE_FIELDS = {"steps": "stair_height", "gaps": "pit_width", "stumps": "stump_height"}
_HILL_SEGMENTS = 20


class GradedCourse(NamedTuple):
    """One course of the suite.

    Attributes:
        kind: "slope", "steps", "roughness", "gaps" or "stumps".
        grade: 1 to 4, by increasing `size`.
        size: The gradient of the hills for "slope", and the amplitude in meters of uniform noise
            for "roughness". For the others, the field of `Obstacles`.
        heights: (points, 2) The course, as `evaluate` takes it.
    """

    kind: str
    grade: int
    size: float
    heights: NDArray[np.float64]


def create_terrain_suite(points: int = COURSE_POINTS) -> list[GradedCourse]:
    """Return the 20 courses of the suite, truncated to `points`, independent of a run's seed.

    Raises:
        InputError: `points` is not an integer from 32 to 2000.
    """
    points = validate_point_count(points)
    return [
        GradedCourse(kind, grade, size, _create_heights(kind, size, points))
        for kind, sizes in SUITE_SIZES.items()
        for grade, size in enumerate(sizes, start=1)
    ]


def _create_heights(kind: str, size: float, points: int) -> NDArray[np.float64]:
    # The grades of a kind share their random numbers, so that they differ in size only.
    rng = np.random.default_rng(0)
    heights, obstacles = np.full(points, PAD_HEIGHT), Obstacles()
    segments = np.arange(1, points - LAST_PAD_POINT)
    if kind == "slope":
        # A triangle wave that starts uphill.
        distance_to_peak = np.abs(segments % (2 * _HILL_SEGMENTS) - _HILL_SEGMENTS)
        heights[LAST_PAD_POINT + 1 :] += size * SPACING * (_HILL_SEGMENTS - distance_to_peak)
    elif kind == "roughness":
        heights[LAST_PAD_POINT + 1 :] += rng.uniform(-size, size, len(segments))
    else:
        obstacles = Obstacles(**{_OBSTACLE_FIELDS[kind]: size})
    return add_obstacles(heights, obstacles, rng)
