"""The layout of a walker's state, a flat record of float32 fields.

A field's index is a sum of nested offsets: ``state[get_body_offset(SHIN_A) + OMEGA]``, or
``state[contact + SECOND_POINT + NORMAL_IMPULSE]``. Counts and flags are stored as floats too.
"""

from openended.base.jit import jit_inline
from openended.walker.model import BODIES, JOINTS

# A point of a contact manifold.
(
    ANCHOR_X,  # on the body, in the body's frame
    ANCHOR_Y,
    GROUND_X,  # on the ground, in the world's frame
    GROUND_Y,
    FEATURE,  # identifies the vertex and face, to match the point in the next step
    STORED_NORMAL,  # impulses for warm starting
    STORED_TANGENT,
    NORMAL_IMPULSE,
    TANGENT_IMPULSE,
    NORMAL_ARM,
    TANGENT_ARM,
    NORMAL_MASS,
    TANGENT_MASS,
    POINT_SIZE,
) = range(14)

# A contact between a body and one ground edge.
(
    POINT_COUNT,  # 1 or 2; 0 marks a free slot, and free slots come last
    EDGE,
    ON_BODY,  # whether the normal is that of a face of the body, and so in the body's frame
    NORMAL_X,  # from the ground towards the body
    NORMAL_Y,
    AXIS_X,  # the normal in the world's frame
    AXIS_Y,
    IS_BLOCK,  # whether the two points are solved as a 2x2 block
    K12,  # two entries of that block's inverse mass matrix
    K22,
    BLOCK_MASS_11,  # its effective mass matrix
    BLOCK_MASS_12,
    BLOCK_MASS_22,
    FIRST_POINT,
) = range(14)
SECOND_POINT = FIRST_POINT + POINT_SIZE
CONTACT_SIZE = SECOND_POINT + POINT_SIZE
# A leg touches at most four edges, and may gain four new contacts before it loses the old ones.
MAX_CONTACTS = 8

# A body. Its position and velocity are those of its center of mass.
(
    X,
    Y,
    ANGLE,
    COS,
    SIN,
    VX,
    VY,
    OMEGA,  # angular velocity
    START_X,  # the pose at the start of the current sweep
    START_Y,
    START_ANGLE,
    START_COS,
    START_SIN,
    TOUCHING,
    CONTACTS,
) = range(15)
BODY_SIZE = CONTACTS + MAX_CONTACTS * CONTACT_SIZE

# A joint.
(
    IMPULSE_X,  # accumulated impulses
    IMPULSE_Y,
    MOTOR_IMPULSE,
    LIMIT_IMPULSE,
    MOTOR_SPEED,
    MOTOR_MAX,  # the bound on MOTOR_IMPULSE
    LIMIT_MIN,  # the range of LIMIT_IMPULSE: zero unless the joint is at a limit
    LIMIT_MAX,
    PARENT_ARM_X,
    PARENT_ARM_Y,
    CHILD_ARM_X,
    CHILD_ARM_Y,
    MASS_XX,  # the effective mass matrix of the point constraint
    MASS_XY,
    MASS_YY,
    COUPLING_X,  # the point impulse that accompanies a unit limit impulse
    COUPLING_Y,
    LIMIT_MASS,
    JOINT_SIZE,
) = range(19)

# The walker as a whole.
(
    RUNNING,
    EPISODE,
    STEPS,  # -1 until the reset step is done
    FELL,
    FINISHED,
    HULL_X,  # the hull's origin
    HULL_Y,
    TILT,
    REWARD,
    RETURN,
    RETURN_ERROR,  # the compensation term of Kahan's summation
    WINDOW_X,  # the x of the first ground point in WINDOW
    UNCONVERGED,  # whether the position solver needs another iteration in this step
    ACTION,
) = range(14)
OBSERVATION = ACTION + JOINTS
WINDOW = OBSERVATION + 24
WINDOW_POINTS = 15  # each has up to two heights
_JOINTS = WINDOW + 2 * WINDOW_POINTS
_BODIES = _JOINTS + JOINTS * JOINT_SIZE
STATE_SIZE = _BODIES + BODIES * BODY_SIZE


@jit_inline
def get_body_offset(body: int) -> int:
    return _BODIES + body * BODY_SIZE


@jit_inline
def get_joint_offset(joint: int) -> int:
    return _JOINTS + joint * JOINT_SIZE
