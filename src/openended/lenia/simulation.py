"""Run Lenia on a torus of any size, in float32."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.lenia.engine import Engine
from openended.lenia.rule import AnyRule
from openended.lenia.settings import MAX_STEPS
from openended.metrics.arrays import add_channel_axis, check_count, validate_grid

type Frame = NDArray[np.float32]


def simulate(initial: ArrayLike, rule: AnyRule, steps: int = 199) -> Frame:
    """Return the state after `steps` updates, with the shape of `initial`.

    The simulation stops early if an update changes no cell, which does not affect the result.

    Args:
        initial: (channels, rows, columns) in [0, 1], or (rows, columns) if `rule` has one channel.
            It is not modified.
        rule: Its kernels must fit on the grid.
        steps: 199 gives the 200th frame, which the HOLMES paper observes.
    """
    return World(initial, rule).advance_steps(steps)


def frames(initial: ArrayLike, rule: AnyRule, steps: int = 199) -> Iterator[Frame]:
    """Yield `initial` and the next `steps` states. The last equals `simulate`'s bit for bit."""
    return World(initial, rule).generate_frames(steps)


class World:
    """A running simulation of `rule` from the state `initial`."""

    def __init__(self, initial: ArrayLike, rule: AnyRule) -> None:
        cells = validate_grid("initial", initial, dtype=np.float32)
        self._shape, self._is_stationary = cells.shape, False
        self._engine = Engine(add_channel_axis(cells), rule)

    def advance_steps(self, steps: int) -> Frame:
        """Apply `steps` updates, and return a copy of the state."""
        check_count("steps", steps, 0, MAX_STEPS)
        self._is_stationary = self._is_stationary or self._engine.run_steps(int(steps))
        return self._engine.read_cells().reshape(self._shape)

    def generate_frames(self, steps: int) -> Iterator[Frame]:
        """Yield the current state, then the state after each of `steps` updates."""
        check_count("steps", steps, 0, MAX_STEPS)
        return (self.advance_steps(min(step, 1)) for step in range(steps + 1))
