"""Updates one walker's contact lists and contact flags.

A body's contacts are stored and solved from right to left. Box2D solves the newest first, which is
the same order for a foot that moves forwards.
"""

from openended.base.jit import jit_function, jit_inline
from openended.walker.model import HULL
from openended.walker.physics.bodies import Pose, get_pose
from openended.walker.physics.contacts import CONTACT_DISTANCE, is_slot_used
from openended.walker.physics.ground import (
    compute_half_extent,
    find_edge_index,
    get_edge,
    get_lowest_y,
    is_clear_of_edge,
    is_degenerate,
    is_far_above,
)
from openended.walker.physics.manifolds import Manifold, find_manifold
from openended.walker.physics.numeric import ONE, ZERO, Array, Real, State, f32
from openended.walker.physics.state import (
    ANCHOR_X,
    BODY_SIZE,
    CONTACT_SIZE,
    CONTACTS,
    EDGE,
    FEATURE,
    FELL,
    FIRST_POINT,
    NORMAL_X,
    NORMAL_Y,
    ON_BODY,
    POINT_COUNT,
    SECOND_POINT,
    STORED_NORMAL,
    STORED_TANGENT,
    TOUCHING,
    get_body_offset,
)

_CONTACT_MARGIN = CONTACT_DISTANCE + f32(0.001)


@jit_inline
def _get_stored_impulses(walker: State, contact: int, feature: Real) -> tuple[Real, Real]:
    first, second = contact + FIRST_POINT, contact + SECOND_POINT
    if walker[contact + POINT_COUNT] > ZERO and walker[first + FEATURE] == feature:
        return walker[first + STORED_NORMAL], walker[first + STORED_TANGENT]
    if walker[contact + POINT_COUNT] > ONE and walker[second + FEATURE] == feature:
        return walker[second + STORED_NORMAL], walker[second + STORED_TANGENT]
    return ZERO, ZERO


@jit_inline
def _store_manifold(walker: State, contact: int, manifold: Manifold) -> None:
    """Overwrite slot `contact` with `manifold`. Points with equal feature IDs keep impulses."""
    points, on_body, nx, ny, a, b = manifold
    first, second = contact + FIRST_POINT, contact + SECOND_POINT
    impulses_a = _get_stored_impulses(walker, contact, a[FEATURE])
    impulses_b = _get_stored_impulses(walker, contact, b[FEATURE])
    walker[first + STORED_NORMAL], walker[first + STORED_TANGENT] = impulses_a
    walker[second + STORED_NORMAL], walker[second + STORED_TANGENT] = impulses_b
    for field in range(ANCHOR_X, FEATURE + 1):
        walker[first + field], walker[second + field] = a[field], b[field]
    walker[contact + POINT_COUNT], walker[contact + ON_BODY] = f32(points), f32(on_body)
    walker[contact + NORMAL_X], walker[contact + NORMAL_Y] = nx, ny


@jit_inline
def _find_contacts_end(walker: State, offset: int) -> int:
    contact = offset + CONTACTS
    while is_slot_used(walker, offset, contact):
        contact += CONTACT_SIZE
    return contact


@jit_inline
def find_contact_slot(walker: State, offset: int, index: int) -> int:
    """Return the slot of the contact with edge `index`, or the slot at which to insert it."""
    contact = offset + CONTACTS
    while is_slot_used(walker, offset, contact) and walker[contact + EDGE] > f32(index):
        contact += CONTACT_SIZE
    return contact


@jit_function
def move_contact(walker: State, source: int, target: int) -> None:
    """Move the contact in slot `source` to slot `target`, preserving the order of the others."""
    stride = CONTACT_SIZE if target > source else -CONTACT_SIZE
    while source != target:
        for field in range(source, source + CONTACT_SIZE):
            walker[field], walker[field + stride] = walker[field + stride], walker[field]
        source += stride


@jit_function
def update_contact(walker: State, ground: Array, body: int, pose: Pose, index: int) -> bool:
    """Insert, update or remove the contact of `body` with edge `index`. Return whether they touch.

    TOUCHING follows the last contact to begin or end, so it can be 0 while another edge is still in
    contact. The papers' walker behaves this way, and trained controllers depend on it.
    """
    offset = get_body_offset(body)
    contact = find_contact_slot(walker, offset, index)
    touched = is_slot_used(walker, offset, contact) and walker[contact + EDGE] == f32(index)
    manifold = find_manifold(body, pose, get_edge(ground, index))

    if manifold[0] == 0:
        if touched:
            last = _find_contacts_end(walker, offset) - CONTACT_SIZE
            for field in range(contact, last):
                walker[field] = walker[field + CONTACT_SIZE]
            walker[last + POINT_COUNT] = ZERO
            walker[offset + TOUCHING] = ZERO
        return False

    if not touched:
        walker[offset + TOUCHING] = ONE
        if body == HULL:
            walker[FELL] = ONE
        end = _find_contacts_end(walker, offset)
        if end == offset + BODY_SIZE:
            return False
        for field in range(end - 1, contact - 1, -1):
            walker[field + CONTACT_SIZE] = walker[field]
        walker[contact + POINT_COUNT], walker[contact + EDGE] = ZERO, f32(index)
    _store_manifold(walker, contact, manifold)
    return True


@jit_inline
def update_contacts(walker: State, ground: Array, body: int) -> None:
    """Call `update_contact` for every edge that is near `body` or was in contact with it."""
    offset = get_body_offset(body)
    pose = get_pose(walker, offset)
    extent = compute_half_extent(body, pose[2], pose[3]) + _CONTACT_MARGIN
    leftmost = find_edge_index(ground, pose[0] - extent)
    rightmost = find_edge_index(ground, pose[0] + extent)
    touched_left, touched_right = rightmost + 1, -1
    end = _find_contacts_end(walker, offset)
    if end > offset + CONTACTS:
        touched_left = int(walker[end - CONTACT_SIZE + EDGE])
        touched_right = int(walker[offset + CONTACTS + EDGE])
    elif is_far_above(ground, leftmost, rightmost, get_lowest_y(body, pose)):
        return
    for index in range(max(rightmost, touched_right), min(leftmost, touched_left) - 1, -1):
        edge, touched = get_edge(ground, index), touched_left <= index <= touched_right
        if is_degenerate(edge):
            continue
        if touched or not is_clear_of_edge(body, pose, edge, _CONTACT_MARGIN):
            update_contact(walker, ground, body, pose, index)
