"""The ground: two-sided edges between evenly spaced points, and conservative proximity tests.

`ground` has shape (points, 1), or (points, 2) with the heights to the left and to the right of each
point. Its elements, in order, are the vertices of a polyline, and edge i joins vertices i and
i + 1. With two heights per point, the even edges are vertical walls, most of them of zero length.
"""

from openended.base.jit import jit_inline
from openended.base.simd import fma, maximum, sqrt, where
from openended.walker import model
from openended.walker.physics.arithmetic import clamp, cross, dot, rotate_vector
from openended.walker.physics.bodies import HALF_HEIGHT, HALF_WIDTH, Pose
from openended.walker.physics.numeric import HUGE, ZERO, Array, Real, f32

# The x and y of an edge's first vertex, then of its second.
Edge = tuple[Real, Real, Real, Real]

SPACING = f32(model.SPACING)
POINTS_PER_METER = f32(1 / model.SPACING)
_BROAD_PHASE_MARGIN = f32(0.1)
_MIN_WALL_HEIGHT = f32(1e-6)


@jit_inline
def get_vertex_shift(ground: Array) -> int:
    """Return the right shift, 0 or 1, that converts a vertex index to a point index."""
    return ground.shape[1] - 1  # type: ignore[no-any-return]


@jit_inline
def get_edge(ground: Array, index: int) -> Edge:
    shift = get_vertex_shift(ground)
    first, second = index >> shift, (index + 1) >> shift
    return (
        f32(first) * SPACING,
        ground[first, index & shift],
        f32(second) * SPACING,
        ground[second, (index + 1) & shift],
    )


@jit_inline
def is_degenerate(edge: Edge) -> bool:
    """Return whether `edge` is a wall of negligible height, which has no normal."""
    return edge[0] == edge[2] and abs(edge[3] - edge[1]) < _MIN_WALL_HEIGHT  # type: ignore[no-any-return]


@jit_inline
def find_edge_index(ground: Array, x: Real) -> int:
    """Return the index of the non-vertical edge at `x`, clamped to the ends of `ground`."""
    shift = get_vertex_shift(ground)
    return (int(clamp(x * POINTS_PER_METER, ZERO, f32(len(ground) - 2))) << shift) + shift


@jit_inline
def compute_outward_normal(edge: Edge) -> tuple[Real, Real]:
    run, rise = edge[2] - edge[0], edge[3] - edge[1]
    length = sqrt(dot(run, rise, run, rise))
    return -rise / length, run / length


@jit_inline
def transform_to_local(pose: Pose, x: Real, y: Real) -> tuple[Real, Real]:
    """Return the world point (`x`, `y`) in the frame of `pose`."""
    return rotate_vector(pose[2], -pose[3], x - pose[0], y - pose[1])


@jit_inline
def compute_half_extent(body: int, cos: Real, sin: Real) -> Real:
    """Return half the extent along x of the rotated bounding box of `body`."""
    return fma(abs(cos), HALF_WIDTH[body], abs(sin) * HALF_HEIGHT[body])


@jit_inline
def is_clear_of_edge(body: int, pose: Pose, edge: Edge, margin: Real) -> bool:
    """Return True only if all of `body` is more than `margin` outside the line through `edge`."""
    x, y, cos, sin = pose
    run, rise = where(edge[0] == edge[2], ZERO, SPACING), edge[3] - edge[1]
    # All three terms are scaled by the edge's length; the last uses an upper bound on it.
    height = cross(run, rise, x - edge[0], y - edge[1])
    extent = compute_half_extent(body, cross(run, rise, cos, sin), dot(run, rise, cos, sin))
    return height - extent > margin * (run + abs(rise))  # type: ignore[no-any-return]


@jit_inline
def get_lowest_y(body: int, pose: Pose) -> Real:
    """Return a lower bound on the y of every point of `body`."""
    return pose[1] - compute_half_extent(body, pose[3], pose[2])


@jit_inline
def is_far_above(ground: Array, leftmost: int, rightmost: int, y: Real) -> bool:
    """Return whether `y` is over 0.1 m above all edges from `leftmost` to `rightmost`."""
    shift, top = get_vertex_shift(ground), -HUGE
    for vertex in range(leftmost, rightmost + 2):
        top = maximum(top, ground[vertex >> shift, vertex & shift])
    return y - top > _BROAD_PHASE_MARGIN  # type: ignore[no-any-return]
