"""A CPU thread's pool of walkers, which are regrouped into packs for the solver.

A pack's solver runs as many contact slots and position iterations as its worst lane needs. In every
step the pool's walkers are therefore sorted by their contacts and copied, `PACK_WIDTH` at a time,
to a scratch pack for solving. The few whose positions converge slowly are then regrouped again.
Lanes are independent, so the grouping changes no result.
"""

from typing import NamedTuple

import numpy as np

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import PACK_WIDTH, allocate_vectors, as_pack, get_lane
from openended.walker.model import BODIES, HULL, JOINTS, SHIN_A, SHIN_B, THIGH_A, THIGH_B
from openended.walker.physics import state as fields
from openended.walker.physics.contacts import is_slot_used
from openended.walker.physics.numeric import ONE, ZERO, Array, State
from openended.walker.physics.state import (
    CONTACT_SIZE,
    CONTACTS,
    POINT_COUNT,
    RUNNING,
    STATE_SIZE,
    UNCONVERGED,
    get_body_offset,
)

# An entry of `Pool.order` is a sort key, followed by this many bits of a walker's index.
_INDEX_BITS = 16
_INDEX_MASK = 2**_INDEX_BITS - 1
_IDLE_KEY = 2**40
# From the most to the least significant part of the sort key.
_KEY_BODIES = np.array([HULL, THIGH_A, THIGH_B, SHIN_A, SHIN_B])


def _list_fields(offsets: list[int], *members: int) -> list[int]:
    return [offset + member for offset in offsets for member in members]


_BODIES = [get_body_offset(body) for body in range(BODIES)]
_JOINTS = [fields.get_joint_offset(joint) for joint in range(JOINTS)]
_POINTS = [fields.FIRST_POINT, fields.SECOND_POINT]
_POSES = _list_fields(_BODIES, fields.X, fields.Y, fields.ANGLE)
_LIMITS = [UNCONVERGED, *_list_fields(_JOINTS, fields.LIMIT_MIN, fields.LIMIT_MAX)]
_DYNAMICS = [
    *_POSES,
    *_list_fields(_BODIES, fields.VX, fields.VY, fields.OMEGA),
    *_list_fields(_JOINTS, *range(fields.IMPULSE_X, fields.LIMIT_IMPULSE + 1)),
]
_ROTATIONS = _list_fields(_BODIES, fields.COS, fields.SIN)
_ACTIONS = range(fields.ACTION, fields.ACTION + JOINTS)
_MANIFOLD = [
    *(POINT_COUNT, fields.ON_BODY, fields.NORMAL_X, fields.NORMAL_Y),
    *_list_fields(_POINTS, *range(fields.ANCHOR_X, fields.GROUND_Y + 1)),
]

# The fields that each stage of the solver reads and writes, of a walker and of each contact.
_VELOCITY_INPUTS = np.array([RUNNING, *_ACTIONS, *_DYNAMICS, *_ROTATIONS])
_VELOCITY_OUTPUTS = np.array([*_DYNAMICS, *_LIMITS])
_POSITION_INPUTS = np.array([*_POSES, *_LIMITS])
_POSITION_OUTPUTS = np.array(_POSES)
_CONTACT_OUTPUTS = np.array(_list_fields(_POINTS, fields.STORED_NORMAL, fields.STORED_TANGENT))
_CONTACT_INPUTS = np.array([*_MANIFOLD, *_CONTACT_OUTPUTS])


class Pool(NamedTuple):
    """The working memory of one CPU thread.

    Attributes:
        states: (packs, STATE_SIZE, PACK_WIDTH) A walker stays in one lane for its whole episode.
        memories: (packs, fields, PACK_WIDTH) The controllers' memory.
        scratch: (STATE_SIZE, PACK_WIDTH) The pack that is being solved.
        order: (walkers,) Sort keys and indices of all walkers. It stays nearly sorted.
        batch: (walkers,) The indices of the walkers that a stage of the solver has to process.
    """

    states: Array
    memories: Array
    scratch: Array
    order: Array
    batch: Array


def allocate_pool(pack_count: int, memory_size: int) -> Pool:
    return Pool(
        allocate_vectors(pack_count, STATE_SIZE, width=PACK_WIDTH),
        allocate_vectors(pack_count, memory_size, width=PACK_WIDTH),
        allocate_vectors(STATE_SIZE, width=PACK_WIDTH),
        np.arange(pack_count * PACK_WIDTH),
        np.arange(pack_count * PACK_WIDTH),
    )


@jit_inline
def _get_walker(pool: Pool, index: int) -> State:
    return get_lane(as_pack(pool.states[index // PACK_WIDTH]), index % PACK_WIDTH)


@jit_inline
def _compute_sort_key(walker: State) -> int:
    """Return each body's number of contacts and of two-point contacts, in four bits each."""
    key = 0
    for rank in range(BODIES):
        offset = get_body_offset(_KEY_BODIES[rank])
        contact = offset + CONTACTS
        key <<= 8
        while is_slot_used(walker, offset, contact):
            key += 16 + (walker[contact + POINT_COUNT] > ONE)
            contact += CONTACT_SIZE
    return key


@jit_function
def sort_walkers(pool: Pool) -> int:
    """Put the running walkers' indices in `pool.batch`, sorted by contacts. Return their count."""
    order, running_count = pool.order, 0
    for position in range(len(order)):
        index = order[position] & _INDEX_MASK
        walker, key = _get_walker(pool, index), _IDLE_KEY
        if walker[RUNNING] > ZERO:
            key = _compute_sort_key(walker)
            running_count += 1
        entry, target = key << _INDEX_BITS | index, position
        while target and order[target - 1] > entry:
            order[target] = order[target - 1]
            target -= 1
        order[target] = entry
    for position in range(running_count):
        pool.batch[position] = order[position] & _INDEX_MASK
    return running_count


@jit_inline
def _copy_fields(source: State, target: State, offset: int, indices: Array) -> None:
    for position in range(len(indices)):
        target[offset + indices[position]] = source[offset + indices[position]]


@jit_inline
def _copy_contacts(source: State, target: State, indices: Array) -> None:
    """Copy the fields `indices` of each contact of `source`, and free `target`'s other slots."""
    for body in range(BODIES):
        offset = get_body_offset(body)
        contact = offset + CONTACTS
        while is_slot_used(source, offset, contact):
            _copy_fields(source, target, contact, indices)
            contact += CONTACT_SIZE
        while is_slot_used(target, offset, contact):
            target[contact + POINT_COUNT] = ZERO
            contact += CONTACT_SIZE


@jit_function
def gather_walkers(pool: Pool, start: int, count: int, is_first_stage: bool) -> None:
    """Copy the walkers ``batch[start:count]`` to `scratch`, repeating the last to fill it."""
    for lane in range(PACK_WIDTH):
        source = _get_walker(pool, pool.batch[min(start + lane, count - 1)])
        target = get_lane(as_pack(pool.scratch), lane)
        if is_first_stage:
            _copy_fields(source, target, 0, _VELOCITY_INPUTS)
        else:
            _copy_fields(source, target, 0, _POSITION_INPUTS)
        _copy_contacts(source, target, _CONTACT_INPUTS)


@jit_function
def scatter_walkers(pool: Pool, start: int, count: int, is_first_stage: bool) -> None:
    """Copy the solver's outputs from `scratch` back to the walkers ``batch[start:count]``."""
    for lane in range(min(PACK_WIDTH, count - start)):
        source = get_lane(as_pack(pool.scratch), lane)
        target = _get_walker(pool, pool.batch[start + lane])
        if is_first_stage:
            _copy_fields(source, target, 0, _VELOCITY_OUTPUTS)
            _copy_contacts(source, target, _CONTACT_OUTPUTS)
        else:
            _copy_fields(source, target, 0, _POSITION_OUTPUTS)


@jit_function
def select_unconverged(pool: Pool, count: int) -> int:
    """Keep those of ``batch[:count]`` that need more position iterations. Return their count."""
    selected_count = 0
    for position in range(count):
        pool.batch[selected_count] = pool.batch[position]
        selected_count += _get_walker(pool, pool.batch[position])[UNCONVERGED] > ZERO
    return selected_count
