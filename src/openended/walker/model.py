"""The walker's dimensions and the layout of its course, in meters, kilograms and seconds.

The values are those of OpenAI Gym's BipedalWalker, which Enhanced POET and ATEP use unchanged.
"""

import numpy as np

TIME_STEP = 0.02
GRAVITY = 10.0

SPACING = 14 / 30
PAD_HEIGHT = 10 / 3
START_POINT = 10
# Generated courses are level up to this point.
LAST_PAD_POINT = 21
# The finish line lies this many points before the end of the ground.
RUN_OUT_POINTS = 10
GROUND_FRICTION = 2.5
MAX_START_PUSH = 5.0

HULL, THIGH_A, SHIN_A, THIGH_B, SHIN_B = range(5)
BODIES = 5
LEG_LENGTH = 34 / 30

_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_HULL = np.array([(34, -8), (34, 1), (6, 9), (-30, 9), (-30, -8)]) / 30
_THIGH = _BOX * (8 / 30, LEG_LENGTH)
_SHIN = _BOX * (6.4 / 30, LEG_LENGTH)
# Each body's vertices about its origin, counterclockwise.
POLYGONS = (_HULL, _THIGH, _SHIN, _THIGH, _SHIN)
DENSITIES = (5.0, 1.0, 1.0, 1.0, 1.0)
FRICTIONS = (0.1, 0.2, 0.2, 0.2, 0.2)

_X = START_POINT * SPACING
_HULL_Y = PAD_HEIGHT + 2 * LEG_LENGTH
_THIGH_Y = _HULL_Y - LEG_LENGTH / 2 + 8 / 30
# Origin and angle of each body. The hips start 16/30 m apart and are joined in the reset step;
# trained controllers depend on that transient.
START_POSE = np.array(
    [
        (_X, _HULL_Y, 0.0),
        (_X, _THIGH_Y, -0.05),
        (_X, _THIGH_Y - LEG_LENGTH, -0.05),
        (_X, _THIGH_Y, 0.05),
        (_X, _THIGH_Y - LEG_LENGTH, 0.05),
    ]
)

# Joint j takes action j, and is anchored at the center of the top face of body j + 1.
HIP_A, KNEE_A, HIP_B, KNEE_B = range(4)
JOINTS = 4
JOINT_PARENTS = (HULL, THIGH_A, HULL, THIGH_B)
PARENT_ANCHORS = ((0.0, -8 / 30), (0.0, -LEG_LENGTH / 2)) * 2
JOINT_LIMITS = ((-0.8, 1.1), (-1.6, -0.1)) * 2
MOTOR_SPEEDS = (4.0, 6.0) * 2
MOTOR_TORQUE = 80.0

LIDAR_RANGE = 16 / 3
# From straight down towards the front, in the world's frame.
LIDAR_ANGLES = 0.15 * np.arange(10)

REWARD_PER_METER = 13 / 3
TILT_COST = 5.0
ACTION_COST = 0.028
FALL_REWARD = -100.0


def get_finish_position(points: int) -> float:
    """Return the x of the finish line on a course of `points` ground points."""
    return (points - RUN_OUT_POINTS) * SPACING
