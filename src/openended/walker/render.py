"""Images of the walker on its course, rendered without a display."""

from numbers import Integral

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.walker import model
from openended.walker.courses import get_ground_vertices
from openended.walker.model import BODIES, HULL, SHIN_A, SHIN_B, THIGH_A, THIGH_B
from openended.walker.validation import MAX_HEIGHT, validate_floats

FRAME_SIZE = (600, 400)
MAX_FRAME_SIDE = 4096

Color = tuple[int, int, int]

_VIEW_HEIGHT_METERS = 8.0
# The hull's position in the frame, as fractions of its width and height.
_HULL_POSITION = np.array([0.3, 0.42])
_SKY, _EARTH, _GRASS = (226, 238, 248), (168, 196, 140), (74, 116, 62)
_OUTLINE, _FLAG = (36, 40, 56), (213, 94, 0)
_FAR_LEG, _NEAR_LEG = (176, 122, 20), (240, 176, 52)
# In drawing order, back to front.
_BODY_COLORS = {
    SHIN_A: _FAR_LEG,
    THIGH_A: _FAR_LEG,
    HULL: (0, 114, 178),
    SHIN_B: _NEAR_LEG,
    THIGH_B: _NEAR_LEG,
}
_FLAG_POLYGON = np.array([(0, 0), (0, 1.8), (0.8, 1.55), (0, 1.3)])
# OpenCV takes coordinates as integers with this many fractional bits.
_FRACTION_BITS = 4


def render_frame(
    heights: ArrayLike, pose: ArrayLike, size: tuple[int, int] = FRAME_SIZE
) -> NDArray[np.uint8]:
    """Draw a side view, 8 m high, that follows the hull.

    Args:
        heights: (points,) or (points, 2) The course.
        pose: (5, 3) One row of `Episodes.poses`.
        size: The width and height in pixels, each up to 4096.

    Returns:
        (height, width, 3) RGB values.

    Raises:
        InputError: A shape or `size` is invalid, or a value is not finite, as in the rows that
            follow an episode's end.
    """
    surface = get_ground_vertices(heights)
    bodies = validate_floats("pose", pose, (BODIES, 3), 2 * MAX_HEIGHT).astype(np.float64)
    if np.shape(size) != (2,) or not all(
        isinstance(side, Integral) and 1 <= side <= MAX_FRAME_SIDE for side in size
    ):
        raise InputError(f"size must be two integers from 1 to {MAX_FRAME_SIDE}, got {size!r}")
    canvas = _Canvas(size, bodies[HULL, :2])

    points = surface[np.unique(surface[:, 0], return_index=True)[1]]
    floor = [(surface[-1, 0], -2 * MAX_HEIGHT), (0, -2 * MAX_HEIGHT)]
    canvas.draw_polygon(np.vstack([surface, floor]), _EARTH, _GRASS)
    # Marks in the earth show the walker's speed on level ground.
    for x, y in points[::5][canvas.is_visible(points[::5, 0])]:
        canvas.draw_polygon(np.array([(x, y), (x, y - 0.25)]), _GRASS, _GRASS)
    canvas.draw_polygon(points[-model.RUN_OUT_POINTS] + _FLAG_POLYGON, _FLAG, _OUTLINE)

    for body, color in _BODY_COLORS.items():
        cos, sin = np.cos(bodies[body, 2]), np.sin(bodies[body, 2])
        outline = model.POLYGONS[body] @ np.array([(cos, sin), (-sin, cos)])
        canvas.draw_polygon(bodies[body, :2] + outline, color, _OUTLINE)
    return canvas.pixels


class _Canvas:
    """An image whose drawing methods take world coordinates."""

    def __init__(self, size: tuple[int, int], hull: NDArray[np.float64]) -> None:
        width, height = size
        self.pixels = np.tile(np.array([_SKY] * width, np.uint8), (height, 1, 1))
        self._scale = np.array([1, -1]) * height / _VIEW_HEIGHT_METERS
        self._origin = hull - _HULL_POSITION * size / self._scale
        self._line_width = max(1, round(height / 400))

    def is_visible(self, x: NDArray[np.float64]) -> NDArray[np.bool_]:
        column = (x - self._origin[0]) * self._scale[0]
        return np.asarray((column >= 0) & (column <= self.pixels.shape[1]))

    def draw_polygon(self, vertices: NDArray[np.float64], fill: Color, outline: Color) -> None:
        # OpenCV visits every row that a polygon spans, also those far outside the image.
        limit = 2 * MAX_FRAME_SIDE
        pixels = np.clip((vertices - self._origin) * self._scale, -limit, limit)
        points = [np.rint(pixels * 2**_FRACTION_BITS).astype(np.int32)]
        cv2.fillPoly(self.pixels, points, fill, cv2.LINE_8, _FRACTION_BITS)
        cv2.polylines(
            self.pixels, points, True, outline, self._line_width, cv2.LINE_AA, _FRACTION_BITS
        )
