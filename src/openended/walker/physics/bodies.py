"""The five rigid bodies: polygons about their centers of mass, inertia and integration."""

import math

import numpy as np
from numpy.typing import NDArray

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, maximum, sqrt
from openended.walker import model
from openended.walker.model import BODIES, HULL
from openended.walker.physics.arithmetic import compute_cos_sin, dot, rotate_vector
from openended.walker.physics.numeric import ZERO, Real, State, f32
from openended.walker.physics.state import (
    ANGLE,
    COS,
    OMEGA,
    SIN,
    START_ANGLE,
    START_COS,
    START_SIN,
    START_X,
    START_Y,
    STATE_SIZE,
    VX,
    VY,
    X,
    Y,
    get_body_offset,
)

# The x and y of a center of mass, and the cosine and sine of the angle.
Pose = tuple[Real, Real, Real, Real]

TIME_STEP = f32(model.TIME_STEP)
_MAX_TRANSLATION = f32(2)
_MAX_ROTATION = f32(math.pi / 2)


def _compute_mass_properties(
    polygon: NDArray[np.float64],
) -> tuple[float, NDArray[np.float64], float]:
    """Return a polygon's area, centroid and polar moment about the centroid."""
    a, b = polygon, np.roll(polygon, -1, axis=0)
    areas = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    center = areas @ (a + b) / (3 * areas.sum())
    about_origin = areas @ (a * a + a * b + b * b).sum(axis=1) / 6
    return areas.sum(), center, float(about_origin - areas.sum() * center @ center)


_areas, CENTERS, _moments = (
    np.array(column) for column in zip(*map(_compute_mass_properties, model.POLYGONS), strict=True)
)
INVERSE_MASS = (1 / (_areas * model.DENSITIES)).astype(f32)
INVERSE_INERTIA = (1 / (_moments * model.DENSITIES)).astype(f32)
FRICTION = np.sqrt(np.multiply(model.FRICTIONS, model.GROUND_FRICTION)).astype(f32)

VERTEX_COUNT = np.array([len(polygon) for polygon in model.POLYGONS])
# Face i runs from vertex i to vertex i + 1. Each row is padded by repeating its vertices.
_vertices = np.array([np.resize(polygon, (6, 2)) for polygon in model.POLYGONS]) - CENTERS[:, None]
_faces = np.diff(_vertices, axis=1)
_normals = _faces[..., ::-1] * (1, -1) / np.linalg.norm(_faces, axis=2, keepdims=True)
VERTEX_X, VERTEX_Y = np.ascontiguousarray(_vertices.transpose(2, 0, 1), f32)
FACE_NORMAL_X, FACE_NORMAL_Y = np.ascontiguousarray(_normals.transpose(2, 0, 1), f32)
HALF_WIDTH, HALF_HEIGHT = np.ascontiguousarray(np.abs(_vertices).max(axis=1).T, f32)
RADIUS = np.linalg.norm(_vertices, axis=2).max(axis=1).astype(f32)

_CENTER = CENTERS.astype(f32)
# Only the hull's center of mass is off its origin, and the hull starts at angle 0.
_START = np.column_stack([model.START_POSE[:, :2] + CENTERS, model.START_POSE[:, 2]]).astype(f32)


@jit_inline
def get_pose(state: State, offset: int) -> Pose:
    return state[offset + X], state[offset + Y], state[offset + COS], state[offset + SIN]


@jit_inline
def get_origin(state: State, body: int) -> tuple[Real, Real]:
    offset = get_body_offset(body)
    x, y = rotate_vector(
        state[offset + COS], state[offset + SIN], _CENTER[body, 0], _CENTER[body, 1]
    )
    return state[offset + X] - x, state[offset + Y] - y


@jit_inline
def update_rotation(state: State, offset: int) -> None:
    state[offset + COS], state[offset + SIN] = compute_cos_sin(state[offset + ANGLE])


@jit_inline
def begin_sweep(state: State, offset: int) -> None:
    state[offset + START_X] = state[offset + X]
    state[offset + START_Y] = state[offset + Y]
    state[offset + START_ANGLE] = state[offset + ANGLE]
    state[offset + START_COS] = state[offset + COS]
    state[offset + START_SIN] = state[offset + SIN]


@jit_inline
def apply_impulse(state: State, body: int, field: int, x: Real, y: Real, moment: Real) -> None:
    """Add an impulse to a body's velocity if `field` is VX, or to its position if it is X."""
    offset = get_body_offset(body) + field
    state[offset] = fma(INVERSE_MASS[body], x, state[offset])
    state[offset + 1] = fma(INVERSE_MASS[body], y, state[offset + 1])
    state[offset + 2] = fma(INVERSE_INERTIA[body], moment, state[offset + 2])


@jit_inline
def integrate_position(state: State, offset: int, duration: Real) -> None:
    """Integrate a body over `duration`, limiting translation to 2 m and rotation to pi / 2."""
    vx, vy, omega = state[offset + VX], state[offset + VY], state[offset + OMEGA]
    distance = duration * sqrt(dot(vx, vy, vx, vy))
    scale = _MAX_TRANSLATION / maximum(distance, _MAX_TRANSLATION)
    vx, vy = scale * vx, scale * vy
    omega *= _MAX_ROTATION / maximum(duration * abs(omega), _MAX_ROTATION)
    state[offset + VX], state[offset + VY], state[offset + OMEGA] = vx, vy, omega
    state[offset + X] = fma(duration, vx, state[offset + X])
    state[offset + Y] = fma(duration, vy, state[offset + Y])
    state[offset + ANGLE] = fma(duration, omega, state[offset + ANGLE])


@jit_function
def reset_state(walker: State, push: Real) -> None:
    """Zero the state, set the start pose, and apply `push` newtons to the hull for one step."""
    for field in range(STATE_SIZE):
        walker[field] = ZERO
    for body in range(BODIES):
        offset = get_body_offset(body)
        walker[offset + X], walker[offset + Y] = _START[body, 0], _START[body, 1]
        walker[offset + ANGLE] = _START[body, 2]
        update_rotation(walker, offset)
    walker[get_body_offset(HULL) + VX] = TIME_STEP * INVERSE_MASS[HULL] * push
