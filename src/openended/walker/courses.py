"""Conversion of a course's heights to a polyline, for figures and tables."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.walker.model import SPACING
from openended.walker.validation import validate_heights


def get_ground_vertices(heights: ArrayLike) -> NDArray[np.float64]:
    """Return the (vertices, 2) x and y of the ground's polyline, without repeated vertices.

    Args:
        heights: (points,), or (points, 2) for a course with vertical walls.
    """
    ground = validate_heights(heights)
    points, heights_per_point = ground.shape
    x = SPACING * np.repeat(np.arange(points), heights_per_point)
    vertices = np.column_stack([x, ground.ravel()]).astype(np.float64)
    return vertices[np.diff(vertices, axis=0, prepend=np.nan).any(axis=1)]
