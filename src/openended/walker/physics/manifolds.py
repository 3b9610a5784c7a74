"""The contact manifold of a body and one ground edge: a normal and up to two points.

As in Box2D, the face of maximum separation is the reference face, and the incident face of the
other shape is clipped to it. The computation is scalar, and in the body's frame.
"""

from openended.base.jit import jit_inline
from openended.base.simd import fma, minimum
from openended.walker.physics.arithmetic import cross, dot, rotate_vector
from openended.walker.physics.bodies import (
    FACE_NORMAL_X,
    FACE_NORMAL_Y,
    VERTEX_COUNT,
    VERTEX_X,
    VERTEX_Y,
    Pose,
)
from openended.walker.physics.contacts import CONTACT_DISTANCE
from openended.walker.physics.ground import Edge, compute_outward_normal, transform_to_local
from openended.walker.physics.numeric import HUGE, ZERO, Real, f32

# An end of the clipped face: x, y and feature.
ClipVertex = tuple[Real, Real, int]
# The fields ANCHOR_X, ANCHOR_Y, GROUND_X, GROUND_Y and FEATURE.
Point = tuple[Real, Real, Real, Real, Real]
# The fields POINT_COUNT, ON_BODY, NORMAL_X and NORMAL_Y, and two points.
Manifold = tuple[int, bool, Real, Real, Point, Point]

# A feature has three octal digits, as Box2D's has three parts: whether a vertex of the reference
# shape is involved, an index on the reference shape, and an index on the other shape.
_REFERENCE_VERTEX = 0o100
# Hysteresis: the body's face is the reference only if its separation is clearly larger.
_RELATIVE_BIAS, _ABSOLUTE_BIAS = f32(0.98), f32(0.001)


@jit_inline
def find_support_vertex(body: int, axis_x: Real, axis_y: Real) -> tuple[int, Real]:
    """Return the vertex with the minimum projection on a local axis, and that projection."""
    support, min_projection = 0, HUGE
    for vertex in range(VERTEX_COUNT[body]):
        projection = dot(axis_x, axis_y, VERTEX_X[body, vertex], VERTEX_Y[body, vertex])
        if projection < min_projection:
            support, min_projection = vertex, projection
    return support, min_projection


@jit_inline
def compute_face_distance(body: int, face: int, point: tuple[Real, Real]) -> Real:
    """Return the signed distance of the local `point` from `face`, positive outside."""
    x, y = point[0] - VERTEX_X[body, face], point[1] - VERTEX_Y[body, face]
    return dot(FACE_NORMAL_X[body, face], FACE_NORMAL_Y[body, face], x, y)


@jit_inline
def find_separating_face(
    body: int, left: tuple[Real, Real], right: tuple[Real, Real]
) -> tuple[int, Real]:
    """Return the face with the maximum separation from a local edge, and that separation."""
    best, gap = 0, -HUGE
    for face in range(VERTEX_COUNT[body]):
        distance = minimum(
            compute_face_distance(body, face, left), compute_face_distance(body, face, right)
        )
        if distance > gap:
            best, gap = face, distance
    return best, gap


@jit_inline
def compute_facing_normal(pose: Pose, edge: Edge) -> tuple[Real, Real]:
    """Return the unit normal of `edge` that points to the side of the body's center."""
    nx, ny = compute_outward_normal(edge)
    if dot(nx, ny, pose[0] - edge[0], pose[1] - edge[1]) > ZERO:
        return nx, ny
    return -nx, -ny


@jit_inline
def _find_incident_face(body: int, nx: Real, ny: Real) -> int:
    incident, min_projection = 0, HUGE
    for face in range(VERTEX_COUNT[body]):
        projection = dot(nx, ny, FACE_NORMAL_X[body, face], FACE_NORMAL_Y[body, face])
        if projection < min_projection:
            incident, min_projection = face, projection
    return incident


@jit_inline
def _get_face_vertices(body: int, face: int) -> tuple[ClipVertex, ClipVertex]:
    next_vertex = face + 1 if face + 1 < VERTEX_COUNT[body] else 0
    return (
        (VERTEX_X[body, face], VERTEX_Y[body, face], face),
        (VERTEX_X[body, next_vertex], VERTEX_Y[body, next_vertex], next_vertex),
    )


@jit_inline
def _clip_segment(
    a: ClipVertex, b: ClipVertex, vertex: ClipVertex, out_x: Real, out_y: Real
) -> tuple[bool, ClipVertex, ClipVertex]:
    """Clip (`a`, `b`) to the half-plane through `vertex` with outward normal (`out_x`, `out_y`).

    Return whether a part of the segment remains, and its two ends.
    """
    distance_a = dot(out_x, out_y, a[0] - vertex[0], a[1] - vertex[1])
    distance_b = dot(out_x, out_y, b[0] - vertex[0], b[1] - vertex[1])
    if distance_a * distance_b >= ZERO:
        return distance_a <= ZERO and distance_b <= ZERO, a, b
    fraction = distance_a / (distance_a - distance_b)
    feature = _REFERENCE_VERTEX + 8 * vertex[2] + (a[2] & 7)
    intersection = fma(fraction, b[0] - a[0], a[0]), fma(fraction, b[1] - a[1], a[1]), feature
    return True, a if distance_a < ZERO else b, intersection


@jit_inline
def _create_body_face_point(pose: Pose, end: ClipVertex, vertex: ClipVertex) -> Point:
    x, y = rotate_vector(pose[2], pose[3], end[0], end[1])
    # In a stored feature the ground's index always comes first.
    feature = (~end[2] & _REFERENCE_VERTEX) + 8 * (end[2] & 7) + (end[2] >> 3 & 7)
    return vertex[0], vertex[1], pose[0] + x, pose[1] + y, f32(feature)


@jit_inline
def find_manifold(body: int, pose: Pose, edge: Edge) -> Manifold:
    """Return the manifold of `body` and `edge`: 0 points if they are not in contact."""
    no_point = ZERO, ZERO, ZERO, ZERO, ZERO
    world_nx, world_ny = compute_facing_normal(pose, edge)
    nx, ny = rotate_vector(pose[2], -pose[3], world_nx, world_ny)
    left = transform_to_local(pose, edge[0], edge[1])
    right = transform_to_local(pose, edge[2], edge[3])
    edge_gap = find_support_vertex(body, nx, ny)[1] - dot(nx, ny, left[0], left[1])
    face, face_gap = find_separating_face(body, left, right)
    if edge_gap > CONTACT_DISTANCE or face_gap > CONTACT_DISTANCE:
        return 0, False, ZERO, ZERO, no_point, no_point

    on_body = face_gap > fma(_RELATIVE_BIAS, edge_gap, _ABSOLUTE_BIAS)
    if on_body:
        start, stop = _get_face_vertices(body, face)
        nx, ny = FACE_NORMAL_X[body, face], FACE_NORMAL_Y[body, face]
        a = left[0], left[1], _REFERENCE_VERTEX + face
        b = right[0], right[1], _REFERENCE_VERTEX + face
    else:
        start, stop = (left[0], left[1], 0), (right[0], right[1], 1)
        if cross(edge[2] - edge[0], edge[3] - edge[1], world_nx, world_ny) > ZERO:
            start, stop = stop, start
        a, b = _get_face_vertices(body, _find_incident_face(body, nx, ny))
    past_start, a, b = _clip_segment(a, b, start, ny, -nx)
    before_stop, a, b = _clip_segment(a, b, stop, -ny, nx)
    if not (past_start and before_stop):
        return 0, False, ZERO, ZERO, no_point, no_point

    a_touches = dot(nx, ny, a[0] - start[0], a[1] - start[1]) <= CONTACT_DISTANCE
    b_touches = dot(nx, ny, b[0] - start[0], b[1] - start[1]) <= CONTACT_DISTANCE
    points = int(a_touches) + int(b_touches)
    if not a_touches:
        a = b
    if on_body:
        first = _create_body_face_point(pose, a, start)
        second = _create_body_face_point(pose, b, start)
        return points, True, -nx, -ny, first, second
    first = a[0], a[1], edge[0], edge[1], f32(a[2])
    second = b[0], b[1], edge[0], edge[1], f32(b[2])
    return points, False, world_nx, world_ny, first, second
