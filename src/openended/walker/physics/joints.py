"""Revolute joints of hips and knees: a point constraint, a motor and an angle limit.

Each is solved by sequential impulses. Box2D solves the point constraint and an active limit as a
3x3 system, and falls back to the point constraint alone. Eliminating the point constraint first
(the Schur complement) gives the same impulses without a branch.
"""

import math

import numpy as np

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, minimum, where
from openended.walker import model
from openended.walker.physics.arithmetic import clamp, compute_cos_sin, dot, rotate_vector
from openended.walker.physics.bodies import CENTERS, INVERSE_INERTIA, INVERSE_MASS, apply_impulse
from openended.walker.physics.numeric import HUGE, ONE, ZERO, Mask, Real, State, f32
from openended.walker.physics.state import (
    ACTION,
    ANGLE,
    CHILD_ARM_X,
    CHILD_ARM_Y,
    COS,
    COUPLING_X,
    COUPLING_Y,
    IMPULSE_X,
    IMPULSE_Y,
    LIMIT_IMPULSE,
    LIMIT_MASS,
    LIMIT_MAX,
    LIMIT_MIN,
    MASS_XX,
    MASS_XY,
    MASS_YY,
    MOTOR_IMPULSE,
    MOTOR_MAX,
    MOTOR_SPEED,
    OMEGA,
    PARENT_ARM_X,
    PARENT_ARM_Y,
    SIN,
    VX,
    VY,
    X,
    Y,
    get_body_offset,
    get_joint_offset,
)

# From the parent's and the child's center of mass to the anchor: x, y, x, y in the world's frame.
Arms = tuple[Real, Real, Real, Real]

PARENT = np.array(model.JOINT_PARENTS)
MAX_MOTOR_SPEED = np.array(model.MOTOR_SPEEDS, f32)
_PARENT_ANCHOR = (model.PARENT_ANCHORS - CENTERS[PARENT]).astype(f32)
_CHILD_ANCHOR_Y = f32(model.LEG_LENGTH / 2)
_LIMITS = np.array(model.JOINT_LIMITS, f32)
# Joint angles are relative to the start pose, in which the hips are at ±0.05.
_REFERENCE_ANGLE = (model.START_POSE[1:, 2] - model.START_POSE[PARENT, 2]).astype(f32)
_AXIAL_MASS = 1 / (INVERSE_INERTIA[PARENT] + INVERSE_INERTIA[1:])
_MAX_MOTOR_IMPULSE = f32(model.MOTOR_TORQUE * model.TIME_STEP)

_LINEAR_SLOP = f32(0.005)
_ANGULAR_SLOP = f32(math.radians(2))
_MAX_CORRECTION = f32(math.radians(8))


@jit_inline
def get_joint_angle(state: State, joint: int) -> Real:
    parent, child = get_body_offset(PARENT[joint]), get_body_offset(joint + 1)
    return state[child + ANGLE] - state[parent + ANGLE] - _REFERENCE_ANGLE[joint]


@jit_inline
def get_joint_speed(state: State, joint: int) -> Real:
    return state[get_body_offset(joint + 1) + OMEGA] - state[get_body_offset(PARENT[joint]) + OMEGA]


@jit_inline
def _compute_lever_arms(
    joint: int, parent_rotation: tuple[Real, Real], child_rotation: tuple[Real, Real]
) -> Arms:
    cos, sin = parent_rotation
    x, y = rotate_vector(cos, sin, _PARENT_ANCHOR[joint, 0], _PARENT_ANCHOR[joint, 1])
    return x, y, child_rotation[1] * -_CHILD_ANCHOR_Y, child_rotation[0] * _CHILD_ANCHOR_Y


@jit_inline
def _compute_point_mass(joint: int, arms: Arms) -> tuple[Real, Real, Real]:
    """Return the effective mass matrix (xx, xy, yy) of the point constraint."""
    px, py, cx, cy = arms
    linear = INVERSE_MASS[PARENT[joint]] + INVERSE_MASS[joint + 1]
    parent, child = INVERSE_INERTIA[PARENT[joint]], INVERSE_INERTIA[joint + 1]
    xx = fma(parent * py, py, fma(child * cy, cy, linear))
    yy = fma(parent * px, px, fma(child * cx, cx, linear))
    minus_xy = fma(parent * py, px, child * cy * cx)
    scale = ONE / fma(xx, yy, -(minus_xy * minus_xy))
    return scale * yy, scale * minus_xy, scale * xx


@jit_inline
def _apply_joint_impulse(
    state: State, joint: int, field: int, arms: Arms, impulse: tuple[Real, Real, Real]
) -> None:
    """Apply `impulse` (x, y, axial) to the child at the anchor, and its negative to the parent."""
    px, py, cx, cy = arms
    x, y, axial = impulse
    parent, child = PARENT[joint], joint + 1
    apply_impulse(state, parent, field, -x, -y, -fma(px, y, fma(-py, x, axial)))
    apply_impulse(state, child, field, x, y, fma(cx, y, fma(-cy, x, axial)))


@jit_function
def prepare_joint(state: State, joint: int) -> None:
    """Set the motor from its action, compute the effective masses, and warm start."""
    offset = get_joint_offset(joint)
    parent = get_body_offset(PARENT[joint])
    child = get_body_offset(joint + 1)
    action = state[ACTION + joint]
    state[offset + MOTOR_SPEED] = where(
        action < ZERO, -MAX_MOTOR_SPEED[joint], MAX_MOTOR_SPEED[joint]
    )
    state[offset + MOTOR_MAX] = _MAX_MOTOR_IMPULSE * minimum(abs(action), ONE)

    angle = get_joint_angle(state, joint)
    state[offset + LIMIT_MAX] = where(angle <= _LIMITS[joint, 0], HUGE, ZERO)
    state[offset + LIMIT_MIN] = where(angle >= _LIMITS[joint, 1], -HUGE, ZERO)
    state[offset + LIMIT_IMPULSE] = clamp(
        state[offset + LIMIT_IMPULSE], state[offset + LIMIT_MIN], state[offset + LIMIT_MAX]
    )

    arms = _compute_lever_arms(
        joint, (state[parent + COS], state[parent + SIN]), (state[child + COS], state[child + SIN])
    )
    px, py, cx, cy = arms
    state[offset + PARENT_ARM_X], state[offset + PARENT_ARM_Y] = px, py
    state[offset + CHILD_ARM_X], state[offset + CHILD_ARM_Y] = cx, cy
    xx, xy, yy = _compute_point_mass(joint, arms)
    state[offset + MASS_XX], state[offset + MASS_XY], state[offset + MASS_YY] = xx, xy, yy

    # A unit limit impulse separates the anchors at velocity (k13, k23), which the coupling cancels.
    parent_term, child_term = INVERSE_INERTIA[PARENT[joint]], INVERSE_INERTIA[joint + 1]
    k13 = -fma(parent_term, py, child_term * cy)
    k23 = fma(parent_term, px, child_term * cx)
    coupling_x, coupling_y = -dot(xx, xy, k13, k23), -dot(xy, yy, k13, k23)
    state[offset + COUPLING_X], state[offset + COUPLING_Y] = coupling_x, coupling_y
    state[offset + LIMIT_MASS] = ONE / (
        dot(k13, k23, coupling_x, coupling_y) + (parent_term + child_term)
    )

    axial = state[offset + MOTOR_IMPULSE] + state[offset + LIMIT_IMPULSE]
    _apply_joint_impulse(
        state, joint, VX, arms, (state[offset + IMPULSE_X], state[offset + IMPULSE_Y], axial)
    )


@jit_inline
def solve_joint_velocity(state: State, joint: int) -> None:
    """Run one solver iteration: the motor, then the point constraint and the limit together."""
    offset = get_joint_offset(joint)
    parent = get_body_offset(PARENT[joint])
    child = get_body_offset(joint + 1)
    parent_omega, child_omega = state[parent + OMEGA], state[child + OMEGA]

    old, bound = state[offset + MOTOR_IMPULSE], state[offset + MOTOR_MAX]
    error = state[offset + MOTOR_SPEED] + parent_omega - child_omega
    motor = clamp(fma(_AXIAL_MASS[joint], error, old), -bound, bound)
    state[offset + MOTOR_IMPULSE] = motor
    parent_omega = fma(-INVERSE_INERTIA[PARENT[joint]], motor - old, parent_omega)
    child_omega = fma(INVERSE_INERTIA[joint + 1], motor - old, child_omega)
    state[parent + OMEGA], state[child + OMEGA] = parent_omega, child_omega

    px, py = state[offset + PARENT_ARM_X], state[offset + PARENT_ARM_Y]
    cx, cy = state[offset + CHILD_ARM_X], state[offset + CHILD_ARM_Y]
    error_x = fma(child_omega, cy, fma(-parent_omega, py, state[parent + VX] - state[child + VX]))
    error_y = fma(-child_omega, cx, fma(parent_omega, px, state[parent + VY] - state[child + VY]))
    coupling_x, coupling_y = state[offset + COUPLING_X], state[offset + COUPLING_Y]
    error = fma(coupling_y, error_y, fma(coupling_x, error_x, parent_omega - child_omega))
    old = state[offset + LIMIT_IMPULSE]
    limit = clamp(
        fma(state[offset + LIMIT_MASS], error, old),
        state[offset + LIMIT_MIN],
        state[offset + LIMIT_MAX],
    )
    state[offset + LIMIT_IMPULSE] = limit

    xx, xy, yy = state[offset + MASS_XX], state[offset + MASS_XY], state[offset + MASS_YY]
    x = fma(coupling_x, limit - old, dot(xx, xy, error_x, error_y))
    y = fma(coupling_y, limit - old, dot(xy, yy, error_x, error_y))
    state[offset + IMPULSE_X] += x
    state[offset + IMPULSE_Y] += y
    _apply_joint_impulse(state, joint, VX, (px, py, cx, cy), (x, y, limit - old))


@jit_inline
def solve_joint_position(state: State, joint: int, active: Mask) -> Mask:
    """Correct the limit error and the anchor separation in the `active` lanes.

    Return the mask of lanes in which either exceeded its tolerance before the correction.
    """
    offset = get_joint_offset(joint)
    parent = get_body_offset(PARENT[joint])
    child = get_body_offset(joint + 1)
    angle = get_joint_angle(state, joint)
    below = where(state[offset + LIMIT_MAX] > ZERO, _LIMITS[joint, 0] - angle, ZERO)
    above = where(state[offset + LIMIT_MIN] < ZERO, angle - _LIMITS[joint, 1], ZERO)
    lower_correction = clamp(below - _ANGULAR_SLOP, ZERO, _MAX_CORRECTION)
    upper_correction = clamp(above - _ANGULAR_SLOP, ZERO, _MAX_CORRECTION)
    axial = where(active, _AXIAL_MASS[joint] * (lower_correction - upper_correction), ZERO)
    state[parent + ANGLE] = fma(-INVERSE_INERTIA[PARENT[joint]], axial, state[parent + ANGLE])
    state[child + ANGLE] = fma(INVERSE_INERTIA[joint + 1], axial, state[child + ANGLE])

    arms = _compute_lever_arms(
        joint, compute_cos_sin(state[parent + ANGLE]), compute_cos_sin(state[child + ANGLE])
    )
    gap_x = (state[parent + X] - state[child + X]) + (arms[0] - arms[2])
    gap_y = (state[parent + Y] - state[child + Y]) + (arms[1] - arms[3])
    xx, xy, yy = _compute_point_mass(joint, arms)
    x = where(active, dot(xx, xy, gap_x, gap_y), ZERO)
    y = where(active, dot(xy, yy, gap_x, gap_y), ZERO)
    _apply_joint_impulse(state, joint, X, arms, (x, y, ZERO))
    is_separated = dot(gap_x, gap_y, gap_x, gap_y) > _LINEAR_SLOP * _LINEAR_SLOP
    return is_separated | (below > _ANGULAR_SLOP) | (above > _ANGULAR_SLOP)
