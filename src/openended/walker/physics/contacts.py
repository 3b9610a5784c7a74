"""The contact solver: non-penetration and friction between a body and the ground.

These functions take a pack in the discrete step, and one walker after an impact. A lane with
fewer contacts than the others has zero effective masses in the unused slots, so it gets no impulse.
"""

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, is_any_lane_true, maximum, minimum, where
from openended.walker.physics.arithmetic import clamp, compute_cos_sin, cross, dot, rotate_vector
from openended.walker.physics.bodies import (
    FRICTION,
    INVERSE_INERTIA,
    INVERSE_MASS,
    Pose,
    apply_impulse,
    get_pose,
)
from openended.walker.physics.numeric import HALF, ONE, ZERO, Mask, Real, State, f32
from openended.walker.physics.state import (
    ANCHOR_X,
    ANCHOR_Y,
    ANGLE,
    AXIS_X,
    AXIS_Y,
    BLOCK_MASS_11,
    BLOCK_MASS_12,
    BLOCK_MASS_22,
    BODY_SIZE,
    CONTACT_SIZE,
    CONTACTS,
    FIRST_POINT,
    GROUND_X,
    GROUND_Y,
    IS_BLOCK,
    K12,
    K22,
    NORMAL_ARM,
    NORMAL_IMPULSE,
    NORMAL_MASS,
    NORMAL_X,
    NORMAL_Y,
    OMEGA,
    ON_BODY,
    POINT_COUNT,
    POINT_SIZE,
    SECOND_POINT,
    STORED_NORMAL,
    STORED_TANGENT,
    TANGENT_ARM,
    TANGENT_IMPULSE,
    TANGENT_MASS,
    VX,
    VY,
    X,
    Y,
    get_body_offset,
)

# Shapes are in contact below this distance: each has a skin radius of 0.01 m.
CONTACT_DISTANCE = f32(0.02)
# Penetration that is not corrected, so that resting contacts persist.
LINEAR_SLOP = f32(0.005)
_MAX_CORRECTION = f32(0.2)
_MAX_CONDITION = f32(1000)


@jit_inline
def is_slot_used(state: State, offset: int, contact: int) -> bool:
    """Return whether `contact` is a slot of the body at `offset` that at least one lane uses."""
    return contact < offset + BODY_SIZE and is_any_lane_true(state[contact + POINT_COUNT] > ZERO)


@jit_inline
def _evaluate_contact_point(
    state: State, contact: int, point: int, pose: Pose
) -> tuple[Real, Real, Real, Real, Real]:
    """Return a contact point's normal (x, y), normal and tangent lever arms, and separation."""
    x, y, cos, sin = pose
    on_body = state[contact + ON_BODY] > ZERO
    nx, ny = state[contact + NORMAL_X], state[contact + NORMAL_Y]
    rotated_x, rotated_y = rotate_vector(cos, sin, nx, ny)
    nx, ny = where(on_body, rotated_x, nx), where(on_body, rotated_y, ny)
    body_x, body_y = rotate_vector(cos, sin, state[point + ANCHOR_X], state[point + ANCHOR_Y])
    ground_x, ground_y = state[point + GROUND_X] - x, state[point + GROUND_Y] - y
    normal_arm = cross(where(on_body, ground_x, body_x), where(on_body, ground_y, body_y), nx, ny)
    body_projection = dot(nx, ny, body_x, body_y)
    ground_projection = dot(nx, ny, ground_x, ground_y)
    tangent_arm = -HALF * (body_projection + ground_projection)
    return nx, ny, normal_arm, tangent_arm, body_projection - ground_projection


@jit_inline
def _compute_inverse_mass(body: int, arm: Real, other_arm: Real) -> Real:
    """Return the velocity change at lever arm `other_arm` from a unit impulse at `arm`."""
    return fma(INVERSE_INERTIA[body] * arm, other_arm, INVERSE_MASS[body])


@jit_function
def prepare_contacts(state: State, body: int, warm_start: Real) -> None:
    """Compute the effective masses, and apply the stored impulses times `warm_start` (1 or 0)."""
    offset = get_body_offset(body)
    pose = get_pose(state, offset)
    contact = offset + CONTACTS
    while is_slot_used(state, offset, contact):
        first, second = contact + FIRST_POINT, contact + SECOND_POINT
        nx, ny, arm_1, state[first + TANGENT_ARM], _ = _evaluate_contact_point(
            state, contact, first, pose
        )
        _, _, arm_2, state[second + TANGENT_ARM], _ = _evaluate_contact_point(
            state, contact, second, pose
        )
        state[contact + AXIS_X], state[contact + AXIS_Y] = nx, ny
        state[first + NORMAL_ARM], state[second + NORMAL_ARM] = arm_1, arm_2

        k11 = _compute_inverse_mass(body, arm_1, arm_1)
        k22 = _compute_inverse_mass(body, arm_2, arm_2)
        k12 = _compute_inverse_mass(body, arm_1, arm_2)
        determinant = fma(k11, k22, -(k12 * k12))
        # If the 2x2 matrix is ill-conditioned, only the first point is solved.
        is_block = (state[contact + POINT_COUNT] > ONE) & (k11 * k11 < _MAX_CONDITION * determinant)
        scale = where(is_block, ONE / where(is_block, determinant, ONE), ZERO)
        state[contact + IS_BLOCK] = where(is_block, ONE, ZERO)
        state[contact + K12], state[contact + K22] = k12, k22
        state[contact + BLOCK_MASS_11] = scale * k22
        state[contact + BLOCK_MASS_12] = scale * -k12
        state[contact + BLOCK_MASS_22] = scale * k11

        for point in (first, second):
            used = minimum(state[contact + (POINT_COUNT if point == first else IS_BLOCK)], ONE)
            normal_arm, tangent_arm = state[point + NORMAL_ARM], state[point + TANGENT_ARM]
            state[point + NORMAL_MASS] = used / _compute_inverse_mass(body, normal_arm, normal_arm)
            state[point + TANGENT_MASS] = used / _compute_inverse_mass(
                body, tangent_arm, tangent_arm
            )
            normal = used * warm_start * state[point + STORED_NORMAL]
            tangent = used * warm_start * state[point + STORED_TANGENT]
            state[point + NORMAL_IMPULSE], state[point + TANGENT_IMPULSE] = normal, tangent
            moment = dot(normal, tangent, normal_arm, tangent_arm)
            x, y = dot(normal, tangent, nx, ny), cross(normal, tangent, nx, ny)
            apply_impulse(state, body, VX, x, y, moment)
        contact += CONTACT_SIZE


@jit_function
def store_impulses(state: State, body: int) -> None:
    """Store the accumulated impulses for warm starting the next step."""
    offset = get_body_offset(body)
    contact = offset + CONTACTS
    while is_slot_used(state, offset, contact):
        for point in (contact + FIRST_POINT, contact + SECOND_POINT):
            state[point + STORED_NORMAL] = state[point + NORMAL_IMPULSE]
            state[point + STORED_TANGENT] = state[point + TANGENT_IMPULSE]
        contact += CONTACT_SIZE


@jit_inline
def _solve_friction(
    state: State, body: int, point: int, tangent_speed: Real, omega: Real
) -> tuple[Real, Real]:
    """Apply Coulomb friction at `point`. Return the impulse increment and the new `omega`."""
    old, arm = state[point + TANGENT_IMPULSE], state[point + TANGENT_ARM]
    limit = FRICTION[body] * state[point + NORMAL_IMPULSE]
    new = clamp(
        fma(-state[point + TANGENT_MASS], fma(omega, arm, tangent_speed), old), -limit, limit
    )
    state[point + TANGENT_IMPULSE] = new
    return new - old, fma(INVERSE_INERTIA[body] * arm, new - old, omega)


@jit_inline
def _solve_normal_block(
    state: State, contact: int, speed_1: Real, speed_2: Real
) -> tuple[Real, Real]:
    """Return the normal impulses of both points, from their 2x2 linear complementarity problem."""
    first, second = contact + FIRST_POINT, contact + SECOND_POINT
    old_1 = state[first + NORMAL_IMPULSE]
    old_2 = state[second + NORMAL_IMPULSE]
    k12 = state[contact + K12]
    m12 = state[contact + BLOCK_MASS_12]
    both_1 = fma(-state[contact + BLOCK_MASS_11], speed_1, fma(-m12, speed_2, old_1))
    both_2 = fma(-state[contact + BLOCK_MASS_22], speed_2, fma(-m12, speed_1, old_2))
    only_1 = maximum(fma(-state[first + NORMAL_MASS], fma(-k12, old_2, speed_1), old_1), ZERO)
    only_2 = maximum(fma(-state[second + NORMAL_MASS], fma(-k12, old_1, speed_2), old_2), ZERO)
    released_speed = fma(-state[contact + K22], old_2, speed_2)
    both = minimum(both_1, both_2) >= ZERO
    first_suffices = fma(k12, only_1 - old_1, released_speed) >= ZERO
    return (
        where(both, both_1, where(first_suffices, only_1, ZERO)),
        where(both, both_2, where(first_suffices, ZERO, only_2)),
    )


@jit_inline
def solve_contact_velocities(state: State, body: int) -> None:
    """Run one solver iteration over a body's contacts: friction first, then the normal impulse."""
    offset = get_body_offset(body)
    inverse_mass, inverse_inertia = INVERSE_MASS[body], INVERSE_INERTIA[body]
    vx, vy, omega = state[offset + VX], state[offset + VY], state[offset + OMEGA]
    contact = offset + CONTACTS
    while is_slot_used(state, offset, contact):
        first, second = contact + FIRST_POINT, contact + SECOND_POINT
        nx, ny = state[contact + AXIS_X], state[contact + AXIS_Y]
        normal_speed, tangent_speed = dot(vx, vy, nx, ny), cross(vx, vy, nx, ny)
        is_block = state[contact + IS_BLOCK] > ZERO
        any_block = is_any_lane_true(is_block)

        tangent, omega = _solve_friction(state, body, first, tangent_speed, omega)
        if any_block:
            second_tangent, omega = _solve_friction(
                state, body, second, fma(inverse_mass, tangent, tangent_speed), omega
            )
            tangent += second_tangent

        old_1, arm_1 = state[first + NORMAL_IMPULSE], state[first + NORMAL_ARM]
        speed_1 = fma(omega, arm_1, normal_speed)
        new_1 = maximum(fma(-state[first + NORMAL_MASS], speed_1, old_1), ZERO)
        normal = ZERO
        if any_block:
            old_2, arm_2 = state[second + NORMAL_IMPULSE], state[second + NORMAL_ARM]
            pair_1, pair_2 = _solve_normal_block(
                state, contact, speed_1, fma(omega, arm_2, normal_speed)
            )
            new_1, new_2 = where(is_block, pair_1, new_1), where(is_block, pair_2, ZERO)
            state[second + NORMAL_IMPULSE] = new_2
            normal = new_2 - old_2
            omega = fma(inverse_inertia * arm_2, normal, omega)
        state[first + NORMAL_IMPULSE] = new_1
        normal += new_1 - old_1
        omega = fma(inverse_inertia * arm_1, new_1 - old_1, omega)

        vx = fma(inverse_mass * nx, normal, fma(inverse_mass * ny, tangent, vx))
        vy = fma(inverse_mass * ny, normal, fma(-inverse_mass * nx, tangent, vy))
        contact += CONTACT_SIZE
    state[offset + VX], state[offset + VY], state[offset + OMEGA] = vx, vy, omega


@jit_inline
def solve_contact_positions(state: State, body: int, fraction: Real, active: Mask) -> Real:
    """Correct `fraction` of each penetration in the `active` lanes. Return the maximum depth."""
    offset = get_body_offset(body)
    max_depth = ZERO
    contact = offset + CONTACTS
    while is_slot_used(state, offset, contact):
        for index in range(2):
            used = active & (state[contact + POINT_COUNT] > f32(index))
            if is_any_lane_true(used):
                cos, sin = compute_cos_sin(state[offset + ANGLE])
                point = contact + FIRST_POINT + index * POINT_SIZE
                pose = state[offset + X], state[offset + Y], cos, sin
                nx, ny, arm, _, distance = _evaluate_contact_point(state, contact, point, pose)
                depth = where(used, CONTACT_DISTANCE - distance, ZERO)
                max_depth = maximum(max_depth, depth)
                correction = clamp(fraction * (depth - LINEAR_SLOP), ZERO, _MAX_CORRECTION)
                impulse = correction / _compute_inverse_mass(body, arm, arm)
                apply_impulse(state, body, X, impulse * nx, impulse * ny, impulse * arm)
        contact += CONTACT_SIZE
    return max_depth
