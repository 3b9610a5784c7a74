"""The observations and the reward of a step."""

import math

import numpy as np

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, minimum, where
from openended.walker import model
from openended.walker.model import HULL, JOINTS, RUN_OUT_POINTS, SHIN_A, SHIN_B
from openended.walker.physics.arithmetic import clamp, cross
from openended.walker.physics.bodies import get_origin
from openended.walker.physics.ground import POINTS_PER_METER, SPACING, get_vertex_shift
from openended.walker.physics.joints import MAX_MOTOR_SPEED, get_joint_angle, get_joint_speed
from openended.walker.physics.numeric import ONE, ZERO, Array, Real, State, f32
from openended.walker.physics.state import (
    ACTION,
    ANGLE,
    FELL,
    FINISHED,
    HULL_X,
    HULL_Y,
    OBSERVATION,
    OMEGA,
    RETURN,
    RETURN_ERROR,
    REWARD,
    STEPS,
    TILT,
    TOUCHING,
    VX,
    VY,
    WINDOW,
    WINDOW_POINTS,
    WINDOW_X,
    get_body_offset,
)

_RAYS = len(model.LIDAR_ANGLES)
_RAY_X = (model.LIDAR_RANGE * np.sin(model.LIDAR_ANGLES)).astype(f32)
_RAY_Y = (-model.LIDAR_RANGE * np.cos(model.LIDAR_ANGLES)).astype(f32)
# The window begins one edge behind the hull's, so rounding cannot hide the edge straight below.
_RAY_EDGES = np.ceil(_RAY_X / SPACING + 0.01).astype(np.int64) + 2
_NO_GROUND = f32(math.nan)

_REWARD_PER_METER, _TILT_COST = f32(model.REWARD_PER_METER), f32(model.TILT_COST)
_ACTION_COST, _FALL_REWARD = f32(model.ACTION_COST), f32(model.FALL_REWARD)


@jit_inline
def copy_lidar_window(walker: State, ground: Array) -> None:
    """Copy the heights within lidar range to the WINDOW fields, which load as vectors."""
    x = get_origin(walker, HULL)[0]
    first = int(clamp(x * POINTS_PER_METER, ZERO, f32(len(ground)))) - 1
    walker[WINDOW_X] = f32(first) * SPACING
    shift = get_vertex_shift(ground)
    for index in range(WINDOW_POINTS << shift):
        vertex = first * (1 + shift) + index
        # Walls at the two ends of the course are ignored, as in collisions.
        exists = shift <= vertex < (len(ground) << shift) - shift
        walker[WINDOW + index] = ground[vertex >> shift, vertex & shift] if exists else _NO_GROUND


@jit_inline
def _cast_lidar_ray(state: State, ray: int, shift: int) -> Real:
    """Return the fraction of `ray` before its leftmost hit, the nearest as no ray points left."""
    ray_x, ray_y = _RAY_X[ray], _RAY_Y[ray]
    window_x, hull_y = state[WINDOW_X] - state[HULL_X], state[HULL_Y]
    edges = _RAY_EDGES[ray] << shift
    right_y = state[WINDOW + edges] - hull_y
    right_side = cross(ray_x, ray_y, fma(f32(edges >> shift), SPACING, window_x), right_y)
    numerator, denominator = ONE, ONE
    for edge in range(edges - 1, -1, -1):
        x, y = fma(f32(edge >> shift), SPACING, window_x), state[WINDOW + edge] - hull_y
        run = f32(((edge + 1) >> shift) - (edge >> shift)) * SPACING
        side = cross(ray_x, ray_y, x, y)
        # The lines cross at distance / determinant. NaN heights fail every comparison.
        distance, determinant = cross(x, y, run, right_y - y), right_side - side
        hit = (side * right_side <= ZERO) & (distance * determinant > ZERO)
        numerator = where(hit, distance, numerator)
        denominator = where(hit, determinant, denominator)
        right_y, right_side = y, side
    return minimum(numerator / denominator, ONE)


@jit_function
def compute_observations(state: State, shift: int) -> None:
    """Set the 24 OBSERVATION fields. Call `compute_reward` and `copy_lidar_window` first.

    `shift` is the ground's `get_vertex_shift`.
    """
    hull = get_body_offset(HULL)
    state[OBSERVATION] = state[hull + ANGLE]
    state[OBSERVATION + 1] = f32(0.04) * state[hull + OMEGA]
    state[OBSERVATION + 2] = f32(0.12) * state[hull + VX]
    state[OBSERVATION + 3] = f32(0.08) * state[hull + VY]
    for joint in range(JOINTS):
        leg, is_knee = joint >> 1, joint & 1
        offset = OBSERVATION + 4 + 5 * leg + 2 * is_knee
        state[offset] = get_joint_angle(state, joint) + f32(is_knee)
        state[offset + 1] = get_joint_speed(state, joint) / MAX_MOTOR_SPEED[joint]
    state[OBSERVATION + 8] = state[get_body_offset(SHIN_A) + TOUCHING]
    state[OBSERVATION + 13] = state[get_body_offset(SHIN_B) + TOUCHING]
    for ray in range(_RAYS):
        state[OBSERVATION + 14 + ray] = _cast_lidar_ray(state, ray, shift)


@jit_function
def compute_reward(state: State, course_points: int) -> None:
    """Update STEPS, REWARD, RETURN, FELL and FINISHED. The reward of the reset step is 0."""
    x, y = get_origin(state, HULL)
    tilt = abs(state[get_body_offset(HULL) + ANGLE])
    reward = fma(_REWARD_PER_METER, x - state[HULL_X], _TILT_COST * (state[TILT] - tilt))
    for joint in range(JOINTS):
        reward = fma(-_ACTION_COST, minimum(abs(state[ACTION + joint]), ONE), reward)
    state[HULL_X], state[HULL_Y], state[TILT] = x, y, tilt

    state[FELL] = where(x < ZERO, ONE, state[FELL])
    fell = state[FELL] > ZERO
    crossed = x > f32(course_points - RUN_OUT_POINTS) * SPACING
    state[FINISHED] = where(fell, ZERO, where(crossed, ONE, ZERO))
    reward = where(state[STEPS] < ZERO, ZERO, where(fell, _FALL_REWARD, reward))
    state[REWARD] = reward
    state[STEPS] += ONE

    # Kahan's summation: thousands of float32 rewards would otherwise drift.
    addend = reward - state[RETURN_ERROR]
    total = state[RETURN] + addend
    state[RETURN_ERROR] = (total - state[RETURN]) - addend
    state[RETURN] = total
