"""One step of 0.02 s for every running walker of a pack, in Box2D's order."""

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, get_lane, get_lane_count, is_any_lane_true, maximum, where
from openended.walker import model
from openended.walker.model import BODIES, HIP_A, HIP_B, JOINTS, KNEE_A, KNEE_B
from openended.walker.physics.bodies import (
    TIME_STEP,
    begin_sweep,
    integrate_position,
    reset_state,
    update_rotation,
)
from openended.walker.physics.collision import update_contacts
from openended.walker.physics.contacts import (
    LINEAR_SLOP,
    prepare_contacts,
    solve_contact_positions,
    solve_contact_velocities,
    store_impulses,
)
from openended.walker.physics.ground import get_vertex_shift
from openended.walker.physics.impacts import resolve_impacts
from openended.walker.physics.joints import (
    prepare_joint,
    solve_joint_position,
    solve_joint_velocity,
)
from openended.walker.physics.numeric import ONE, ZERO, Array, Real, State, f32
from openended.walker.physics.sensors import compute_observations, compute_reward, copy_lidar_window
from openended.walker.physics.state import EPISODE, RUNNING, STEPS, UNCONVERGED, VY, get_body_offset

_GRAVITY_PER_STEP = f32(-model.GRAVITY * model.TIME_STEP)
_BAUMGARTE = f32(0.2)
_MAX_PENETRATION = f32(3) * LINEAR_SLOP
_JOINT_ORDER = (KNEE_B, HIP_B, HIP_A, KNEE_A)


@jit_inline
def begin_episode(walker: State, episode: int, push: Real) -> None:
    """Reset `walker` for episode index `episode`. Its next step is the reset step."""
    reset_state(walker, push)
    walker[RUNNING], walker[EPISODE], walker[STEPS] = ONE, f32(episode), -ONE


@jit_function
def detect_contacts(pack: State, heights: Array) -> None:
    """Begin a step: update the contacts, and store each body's pose as the start of its sweep."""
    for lane in range(get_lane_count(pack)):
        walker = get_lane(pack, lane)
        if walker[RUNNING] > ZERO:
            ground = heights[int(walker[EPISODE])]
            for body in range(BODIES):
                update_contacts(walker, ground, body)
    for body in range(BODIES):
        begin_sweep(pack, get_body_offset(body))


@jit_function
def solve_velocities(pack: State, iterations: int) -> None:
    """Apply gravity and the ACTION fields, solve the velocities, and integrate the positions."""
    for body in range(BODIES):
        offset = get_body_offset(body)
        pack[offset + VY] = fma(_GRAVITY_PER_STEP, pack[RUNNING], pack[offset + VY])
        prepare_contacts(pack, body, ONE)
    for joint in range(JOINTS):
        prepare_joint(pack, joint)
    for _ in range(iterations):
        # Unrolled so that each joint's masses become constants.
        solve_joint_velocity(pack, KNEE_B)
        solve_joint_velocity(pack, HIP_B)
        solve_joint_velocity(pack, HIP_A)
        solve_joint_velocity(pack, KNEE_A)
        # Any order gives the same result. This one lets the processor overlap the two legs.
        for body in range(BODIES - 1, -1, -1):
            solve_contact_velocities(pack, body)
    for body in range(BODIES):
        store_impulses(pack, body)
        integrate_position(pack, get_body_offset(body), TIME_STEP)
    pack[UNCONVERGED] = pack[RUNNING]


@jit_function
def solve_positions(pack: State, iterations: int) -> None:
    """Run up to `iterations` position iterations in the lanes that are UNCONVERGED."""
    active = pack[UNCONVERGED] > ZERO
    for _ in range(iterations):
        if not is_any_lane_true(active):
            break
        depth = ZERO
        for body in range(BODIES):
            depth = maximum(depth, solve_contact_positions(pack, body, _BAUMGARTE, active))
        has_error = depth > _MAX_PENETRATION
        for joint in _JOINT_ORDER:
            has_error |= solve_joint_position(pack, joint, active)
        active &= has_error
    pack[UNCONVERGED] = where(active, ONE, ZERO)


@jit_function
def finish_step(pack: State, heights: Array, velocity_iterations: int) -> None:
    """Resolve the impacts of the step, and compute its reward and observations."""
    for body in range(BODIES):
        update_rotation(pack, get_body_offset(body))
    for lane in range(get_lane_count(pack)):
        walker = get_lane(pack, lane)
        if walker[RUNNING] > ZERO:
            ground = heights[int(walker[EPISODE])]
            for body in range(BODIES):
                resolve_impacts(walker, ground, body, velocity_iterations)
            copy_lidar_window(walker, ground)
    compute_reward(pack, heights.shape[1])
    compute_observations(pack, get_vertex_shift(heights[0]))


@jit_inline
def simulate_step(
    pack: State, heights: Array, velocity_iterations: int, position_iterations: int
) -> None:
    """Apply the ACTION fields, and update the bodies, the reward and the observations."""
    detect_contacts(pack, heights)
    solve_velocities(pack, velocity_iterations)
    solve_positions(pack, position_iterations)
    finish_step(pack, heights, velocity_iterations)
