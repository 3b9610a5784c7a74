"""Continuous collision: a body that penetrated the ground is moved back to its time of impact.

As in Box2D, its contacts are then solved without its joints, and it is integrated over the rest of
the step, so bodies are independent here. The control flow is irregular, and the code scalar.
"""

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import fma, maximum, minimum
from openended.walker.physics.bodies import (
    RADIUS,
    TIME_STEP,
    begin_sweep,
    get_pose,
    integrate_position,
    update_rotation,
)
from openended.walker.physics.collision import (
    find_contact_slot,
    move_contact,
    update_contact,
    update_contacts,
)
from openended.walker.physics.contacts import (
    LINEAR_SLOP,
    is_slot_used,
    prepare_contacts,
    solve_contact_positions,
    solve_contact_velocities,
)
from openended.walker.physics.ground import (
    compute_half_extent,
    find_edge_index,
    get_edge,
    get_lowest_y,
    is_clear_of_edge,
    is_degenerate,
    is_far_above,
)
from openended.walker.physics.numeric import ONE, ZERO, Array, Real, State, f32
from openended.walker.physics.state import (
    ANGLE,
    CONTACTS,
    OMEGA,
    START_X,
    VX,
    VY,
    X,
    Y,
    get_body_offset,
)
from openended.walker.physics.time_of_impact import (
    MAX_SEPARATION,
    Sweep,
    compute_time_of_impact,
    interpolate_pose,
    interpolate_position,
)

_POSITION_ITERATIONS = 20
_BAUMGARTE = f32(0.75)
_MAX_PENETRATION = f32(1.5) * LINEAR_SLOP
# A single body's velocity converges long before Box2D's fixed iteration count.
_VELOCITY_TOLERANCE = f32(1e-5)
_MAX_IMPACTS_PER_EDGE = 9
_MAX_IMPACT_TIME = f32(1 - 1.2e-6)


@jit_inline
def _get_sweep(walker: State, offset: int) -> Sweep:
    start = offset + START_X
    return (
        walker[start + X],
        walker[start + Y],
        walker[start + ANGLE],
        walker[offset + X],
        walker[offset + Y],
        walker[offset + ANGLE],
    )


@jit_inline
def _get_counter_shift(index: int) -> int:
    """Return the bit offset of the 4-bit counter of edge `index`.

    Edges that share a counter are at least 3 m apart.
    """
    return 4 * (index % 15)


@jit_inline
def _find_first_impact(
    walker: State, ground: Array, body: int, impact_counts: int, excluded_edges: int
) -> tuple[int, Real]:
    """Return the first edge that `body` hits, and the fraction of its sweep (1 if none)."""
    offset = get_body_offset(body)
    sweep = _get_sweep(walker, offset)
    start, finish = get_pose(walker, offset + START_X), get_pose(walker, offset)
    # An upper bound on a rotating vertex's distance from the chord of its path.
    rotation = sweep[5] - sweep[2]
    margin = fma(f32(1 / 8) * RADIUS[body], rotation * rotation, MAX_SEPARATION)
    extent = maximum(
        compute_half_extent(body, start[2], start[3]),
        compute_half_extent(body, finish[2], finish[3]),
    )
    leftmost = find_edge_index(ground, minimum(start[0], finish[0]) - extent - margin)
    rightmost = find_edge_index(ground, maximum(start[0], finish[0]) + extent + margin)
    first, earliest = 0, ONE
    lowest_y = minimum(get_lowest_y(body, start), get_lowest_y(body, finish)) - margin
    if is_far_above(ground, leftmost, rightmost, lowest_y):
        return first, earliest
    for index in range(rightmost, leftmost - 1, -1):
        edge = get_edge(ground, index)
        if is_degenerate(edge):
            continue
        if is_clear_of_edge(body, start, edge, margin) & is_clear_of_edge(
            body, finish, edge, margin
        ):
            continue
        shift = _get_counter_shift(index)
        if (
            impact_counts >> shift & 15
        ) < _MAX_IMPACTS_PER_EDGE and not excluded_edges >> shift & 1:
            time = compute_time_of_impact(body, sweep, start, finish, edge)
            if time < earliest:
                first, earliest = index, time
    return first, earliest


@jit_function
def _solve_impact(
    walker: State, ground: Array, body: int, hit_edge: int, duration: Real, iterations: int
) -> None:
    """Solve the positions and velocities of the contacts of `body`; integrate for `duration`."""
    offset = get_body_offset(body)
    update_rotation(walker, offset)
    update_contacts(walker, ground, body)
    # As in Box2D, the edge that was hit is solved first. The order affects the rotation.
    slot = find_contact_slot(walker, offset, hit_edge)
    first_slot = offset + CONTACTS if is_slot_used(walker, offset, slot) else slot
    move_contact(walker, slot, first_slot)
    for _ in range(_POSITION_ITERATIONS):
        if solve_contact_positions(walker, body, _BAUMGARTE, True) <= _MAX_PENETRATION:
            break
    update_rotation(walker, offset)
    begin_sweep(walker, offset)
    prepare_contacts(walker, body, ZERO)
    for _ in range(iterations):
        vx, vy, omega = walker[offset + VX], walker[offset + VY], walker[offset + OMEGA]
        solve_contact_velocities(walker, body)
        change = abs(walker[offset + VX] - vx) + abs(walker[offset + VY] - vy)
        if change + abs(walker[offset + OMEGA] - omega) < _VELOCITY_TOLERANCE:
            break
    move_contact(walker, first_slot, slot)
    integrate_position(walker, offset, duration)
    update_rotation(walker, offset)


@jit_inline
def resolve_impacts(walker: State, ground: Array, body: int, iterations: int) -> None:
    """Resolve the impacts of `body` during the current step, in order of time."""
    offset = get_body_offset(body)
    elapsed, impact_counts, excluded_edges = ZERO, 0, 0
    while True:
        index, fraction = _find_first_impact(walker, ground, body, impact_counts, excluded_edges)
        impact_time = fma(ONE - elapsed, fraction, elapsed)
        if impact_time > _MAX_IMPACT_TIME:
            return
        impact_counts += 1 << _get_counter_shift(index)
        sweep = _get_sweep(walker, offset)
        if update_contact(walker, ground, body, interpolate_pose(sweep, fraction), index):
            walker[offset + X], walker[offset + Y], walker[offset + ANGLE] = interpolate_position(
                sweep, fraction
            )
            _solve_impact(walker, ground, body, index, (ONE - impact_time) * TIME_STEP, iterations)
            elapsed, excluded_edges = impact_time, 0
        else:
            # Two vertices can be within the target separation and yet give no manifold.
            excluded_edges |= 1 << _get_counter_shift(index)
