"""The time at which a moving body first comes within 5 mm of a ground edge.

This is Box2D's conservative advancement: find the separating axis, advance to the time at which
the separation along it reaches the target, and repeat until the distance is within tolerance.
"""

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, sqrt
from openended.walker.physics.arithmetic import clamp, compute_cos_sin, cross, dot, rotate_vector
from openended.walker.physics.bodies import (
    FACE_NORMAL_X,
    FACE_NORMAL_Y,
    VERTEX_COUNT,
    VERTEX_X,
    VERTEX_Y,
    Pose,
)
from openended.walker.physics.ground import Edge, transform_to_local
from openended.walker.physics.manifolds import (
    compute_face_distance,
    compute_facing_normal,
    find_separating_face,
    find_support_vertex,
)
from openended.walker.physics.numeric import HALF, HUGE, ONE, ZERO, Real, f32

# The x, y and angle at the start of a motion, then at its end.
Sweep = tuple[Real, Real, Real, Real, Real, Real]
# A direction from the ground to the body: x, y and whether it is in the body's frame.
Axis = tuple[Real, Real, bool]
# The x and y of a vertex in the body's frame, then of an end of the edge in the world's.
Pair = tuple[Real, Real, Real, Real]

_TARGET_SEPARATION, _TOLERANCE = f32(0.005), f32(0.00125)
MAX_SEPARATION = _TARGET_SEPARATION + _TOLERANCE
_MIN_SEPARATION = _TARGET_SEPARATION - _TOLERANCE


@jit_inline
def interpolate_position(sweep: Sweep, time: Real) -> tuple[Real, Real, Real]:
    """Return the x, y and angle of `sweep` at `time` in [0, 1]."""
    return (
        fma(time, sweep[3] - sweep[0], sweep[0]),
        fma(time, sweep[4] - sweep[1], sweep[1]),
        fma(time, sweep[5] - sweep[2], sweep[2]),
    )


@jit_inline
def interpolate_pose(sweep: Sweep, time: Real) -> Pose:
    x, y, angle = interpolate_position(sweep, time)
    cos, sin = compute_cos_sin(angle)
    return x, y, cos, sin


@jit_inline
def _find_separating_axis(body: int, pose: Pose, edge: Edge) -> tuple[Real, Axis]:
    """Return the distance between `body` and `edge`, 0 if they overlap, and its direction."""
    world_nx, world_ny = compute_facing_normal(pose, edge)
    nx, ny = rotate_vector(pose[2], -pose[3], world_nx, world_ny)
    left = transform_to_local(pose, edge[0], edge[1])
    right = transform_to_local(pose, edge[2], edge[3])
    vertex, projection = find_support_vertex(body, nx, ny)
    gap = projection - dot(nx, ny, left[0], left[1])
    x, y = VERTEX_X[body, vertex], VERTEX_Y[body, vertex]
    from_left = cross(nx, ny, x - left[0], y - left[1])
    from_right = cross(nx, ny, x - right[0], y - right[1])
    if gap > ZERO and from_left * from_right < ZERO:
        return gap, (world_nx, world_ny, False)
    if gap <= ZERO and find_separating_face(body, left, right)[1] <= ZERO:
        return ZERO, (world_nx, world_ny, False)

    # Otherwise an end of the edge is closest, either to a face or to a vertex.
    min_square, nearest, on_face, delta_x, delta_y = HUGE, 0, False, ZERO, ZERO
    for end_index in range(2):
        end = right if end_index else left
        for face in range(VERTEX_COUNT[body]):
            x, y = VERTEX_X[body, face], VERTEX_Y[body, face]
            run, rise = VERTEX_X[body, face + 1] - x, VERTEX_Y[body, face + 1] - y
            projection = dot(run, rise, end[0] - x, end[1] - y) / dot(run, rise, run, rise)
            fraction = clamp(projection, ZERO, ONE)
            x, y = fma(fraction, run, x - end[0]), fma(fraction, rise, y - end[1])
            square = dot(x, y, x, y)
            if square < min_square:
                min_square, nearest, delta_x, delta_y = square, face, x, y
                on_face = fraction == projection and compute_face_distance(body, face, end) > ZERO
    distance = sqrt(min_square)
    if on_face or distance == ZERO:
        return distance, (-FACE_NORMAL_X[body, nearest], -FACE_NORMAL_Y[body, nearest], True)
    x, y = rotate_vector(pose[2], pose[3], delta_x / distance, delta_y / distance)
    return distance, (x, y, False)


@jit_inline
def _transform_axis_to_world(axis: Axis, pose: Pose) -> tuple[Real, Real]:
    return rotate_vector(pose[2], pose[3], axis[0], axis[1]) if axis[2] else (axis[0], axis[1])


@jit_inline
def _find_deepest_pair(body: int, pose: Pose, edge: Edge, axis: Axis) -> Pair:
    x, y = _transform_axis_to_world(axis, pose)
    local_x, local_y = (axis[0], axis[1]) if axis[2] else rotate_vector(pose[2], -pose[3], x, y)
    vertex = find_support_vertex(body, local_x, local_y)[0]
    if dot(x, y, edge[2] - edge[0], edge[3] - edge[1]) > ZERO:
        return VERTEX_X[body, vertex], VERTEX_Y[body, vertex], edge[2], edge[3]
    return VERTEX_X[body, vertex], VERTEX_Y[body, vertex], edge[0], edge[1]


@jit_inline
def _compute_separation(pose: Pose, axis: Axis, pair: Pair) -> Real:
    nx, ny = _transform_axis_to_world(axis, pose)
    x, y = rotate_vector(pose[2], pose[3], pair[0], pair[1])
    return dot(nx, ny, pose[0] - pair[2] + x, pose[1] - pair[3] + y)


@jit_inline
def _find_root_time(
    sweep: Sweep, axis: Axis, pair: Pair, lower: tuple[Real, Real], upper: tuple[Real, Real]
) -> Real:
    """Return the time of the target separation, bracketed by two (time, separation) tuples."""
    time = upper[0]
    for iteration in range(50):
        # Bisection guarantees progress, and the secant gives speed.
        fraction = (
            (_TARGET_SEPARATION - lower[1]) / (upper[1] - lower[1]) if iteration & 1 else HALF
        )
        time = fma(fraction, upper[0] - lower[0], lower[0])
        gap = _compute_separation(interpolate_pose(sweep, time), axis, pair)
        if abs(gap - _TARGET_SEPARATION) < _TOLERANCE:
            break
        if gap > _TARGET_SEPARATION:
            lower = time, gap
        else:
            upper = time, gap
    return time


@jit_function
def compute_time_of_impact(body: int, sweep: Sweep, start: Pose, finish: Pose, edge: Edge) -> Real:
    """Return the fraction of `sweep` before impact, or 1 if there is none or the shapes overlap."""
    time, pose = ZERO, start
    for _ in range(20):
        distance, axis = _find_separating_axis(body, pose, edge)
        if distance <= ZERO:
            return ONE
        if distance < MAX_SEPARATION:
            return time
        end_time, end_pose = ONE, finish
        for _ in range(8):
            pair = _find_deepest_pair(body, end_pose, edge, axis)
            end_gap = _compute_separation(end_pose, axis, pair)
            if end_gap > MAX_SEPARATION:
                return ONE
            if end_gap > _MIN_SEPARATION:
                time, pose = end_time, end_pose
                break
            gap = _compute_separation(pose, axis, pair)
            if gap <= MAX_SEPARATION:
                return ONE if gap < _MIN_SEPARATION else time
            end_time = _find_root_time(sweep, axis, pair, (time, gap), (end_time, end_gap))
            end_pose = interpolate_pose(sweep, end_time)
    return ONE
