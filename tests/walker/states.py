"""Simulator states created from Box2D's body positions and velocities."""

import numpy as np

from openended.walker.physics import state as fields
from openended.walker.physics.bodies import CENTERS, get_origin, update_rotation
from openended.walker.physics.cpu import step_single_walker
from openended.walker.validation import validate_heights


def create_state(motion, action=0):
    """Return a running state without stored impulses. `motion` is a (5, 6) `Box2DWalker.motion`."""
    state = np.zeros(fields.STATE_SIZE, np.float32)
    state[fields.RUNNING] = 1
    state[fields.ACTION : fields.ACTION + 4] = action
    for body, (x, y, angle, *velocity) in enumerate(motion.astype(float)):
        offset, center = (
            fields.get_body_offset(body),
            x + 1j * y + complex(*CENTERS[body]) * np.exp(1j * angle),
        )
        state[offset + fields.X : offset + fields.ANGLE + 1] = center.real, center.imag, angle
        state[offset + fields.VX : offset + fields.OMEGA + 1] = velocity
        update_rotation(state, offset)
    return state


def compute_step_errors(heights, motions, actions):
    """Return the maximum pose error of one step from each of `motions`, with 180 iterations."""
    errors, course = [], validate_heights(heights)[np.newaxis]
    for before, after, action in zip(motions, motions[1:], actions, strict=False):
        state = create_state(before, action)
        step_single_walker(state, course, (180, 60), False, np.float32(0))
        pose = [
            (*get_origin(state, b), state[fields.get_body_offset(b) + fields.ANGLE])
            for b in range(5)
        ]
        errors.append(np.abs(pose - after[:, :3]).max())
    return errors
