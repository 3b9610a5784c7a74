"""Flow-Lenia (Plantec et al. 2023): growth directs a flow of mass, so mass is conserved.

Each channel flows up the gradient of its affinity map, the weighted sum of its kernels' growth.
Where a channel is dense, it flows down the gradient of the total mass instead. Reintegration
tracking then moves the mass of each cell as a small uniform square.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.jit import compile_kernel, jit_inline
from openended.behavior.motion import MOTION_FEATURE_NAMES, motion_features
from openended.lenia.categories import Category
from openended.lenia.engine import Engine
from openended.lenia.parameters import decode_parameters
from openended.lenia.rule import AnyRule
from openended.lenia.settings import MAX_STEPS, LeniaSettings
from openended.lenia.simulation import Frame
from openended.lenia.system import LeniaBase
from openended.metrics.arrays import add_channel_axis, check_count, validate_grid

MAX_DENSITY = 1e6

# Half the side of the square over which a cell's mass is spread, the paper's s. At most 1.
_SPREAD = 0.65
# The maximum displacement along an axis in one update, as in the authors' program.
_MAX_DISPLACEMENT = 5 - _SPREAD
# Less mass than this does not move. Spreading it further would produce slow denormal numbers.
_MIN_MOVING_MASS = 1e-10

_DEFAULT_SETTINGS = {
    "size": 128,
    "channels": 3,
    "R": (8, 24),
    "T": (5, 5),
    "mu": (0.05, 0.5),
    "sigma": (0.001, 0.2),
    "weight": (0.01, 1.0),
    "initial_radius": 1.0,
}


def simulate_flow(initial: ArrayLike, rule: AnyRule, steps: int = 199) -> NDArray[np.float64]:
    """Return the mass densities after `steps` updates of Flow-Lenia, with the shape of `initial`.

    The sum of each channel is conserved to float64 precision. Densities may exceed 1.

    Args:
        initial: Non-negative (channels, rows, columns), or (rows, columns) with one channel.
        rule: The kernels and growth functions. The time step is 1 / T.
        steps: The number of updates.
    """
    return deque(_generate_densities(initial, rule, steps), maxlen=1)[0]


class FlowLenia(LeniaBase):
    """The Flow-Lenia system. Observations are densities clipped to [0, 1].

    Args:
        settings: Fields of `LeniaSettings`. The defaults are 3 channels on a grid of size 128.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(LeniaSettings.model_validate(_DEFAULT_SETTINGS | settings))

    def run(self, parameters: Mapping[str, Any]) -> Frame:
        """Return the last ``settings.motion_steps + 1`` frames, or all if there are fewer."""
        return np.array(deque(self.frames(parameters), maxlen=self.settings.motion_steps + 1))

    def frames(self, parameters: Mapping[str, Any]) -> Iterator[Frame]:
        """Yield every frame of a rollout, from the initial state to the final frame of `run`."""
        initial, rule = decode_parameters(parameters, self.settings)
        densities = _generate_densities(initial, rule, self.settings.steps)
        return (np.minimum(density, 1, dtype=np.float32) for density in densities)

    def compute_features(self, parameters: Mapping[str, Any], frames: Frame) -> dict[str, float]:
        """Return the motion features of `frames`, the result of `run`; NaN unless it is an SLP."""
        if self.classify(parameters, frames) != Category.SLP:
            return dict.fromkeys(MOTION_FEATURE_NAMES, math.nan)
        return dict(zip(MOTION_FEATURE_NAMES, motion_features(frames).tolist(), strict=True))


def _generate_densities(
    initial: ArrayLike, rule: AnyRule, steps: int
) -> Iterator[NDArray[np.float64]]:
    check_count("steps", steps, 0, MAX_STEPS)
    grid = validate_grid("initial", initial, MAX_DENSITY).astype(np.float64)
    density = add_channel_axis(grid)
    engine = Engine(density, rule, growth_only=True)
    yield grid
    for _ in range(steps):
        engine.write_cells(density)
        engine.run_steps(1)
        density = _transport_mass(density, density.sum(axis=0), engine.read_cells(), 1 / rule.T)
        yield density.reshape(grid.shape)


@jit_inline
def _apply_sobel(field: Any, rows: Any, columns: Any) -> tuple[float, float]:
    """Return the unnormalized Sobel gradient (y, x) of `field` on 3 `rows` and 3 `columns`."""
    (up, row, down), (left, column, right) = rows, columns
    diagonal = field[down, right] - field[up, left]
    antidiagonal = field[down, left] - field[up, right]
    return (
        diagonal + antidiagonal + 2 * (field[down, column] - field[up, column]),
        diagonal - antidiagonal + 2 * (field[row, right] - field[row, left]),
    )


@jit_inline
def _split_interval(displacement: float) -> tuple[int, tuple[float, float, float]]:
    """Return the offset of the first of 3 cells that a displaced square covers, and its shares."""
    start = min(max(displacement, -_MAX_DISPLACEMENT), _MAX_DISPLACEMENT) + 0.5 - _SPREAD
    offset = math.floor(start)
    first = (offset + 1 - start) / (2 * _SPREAD)
    second = min(1 / (2 * _SPREAD), 1 - first)
    return offset, (first, second, 1 - first - second)


@compile_kernel
def _transport_mass(density: Any, total: Any, affinity: Any, time_step: float) -> Any:
    """Return `density` (channels, rows, columns) after one step of reintegration tracking."""
    channel_count, height, width = density.shape
    margin = math.ceil(_MAX_DISPLACEMENT + _SPREAD) + 2
    wrapped_rows = np.arange(-margin, height + margin) % height
    wrapped_columns = np.arange(-margin, width + margin) % width
    result = np.zeros_like(density)
    for channel in range(channel_count):
        source, target, attraction = density[channel], result[channel], affinity[channel]
        for y in range(height):
            rows = wrapped_rows[margin + y - 1], y, wrapped_rows[margin + y + 1]
            for x in range(width):
                mass = source[y, x]
                if mass < _MIN_MOVING_MASS:
                    target[y, x] += mass
                    continue
                columns = wrapped_columns[margin + x - 1], x, wrapped_columns[margin + x + 1]
                affinity_y, affinity_x = _apply_sobel(attraction, rows, columns)
                total_y, total_x = _apply_sobel(total, rows, columns)
                alpha = min((mass / channel_count) ** 2, 1.0)
                flow_y = (1 - alpha) * affinity_y - alpha * total_y
                flow_x = (1 - alpha) * affinity_x - alpha * total_x
                top, row_shares = _split_interval(time_step * flow_y)
                left, column_shares = _split_interval(time_step * flow_x)
                for i in range(3):
                    row, row_mass = wrapped_rows[margin + y + top + i], mass * row_shares[i]
                    for j in range(3):
                        column = wrapped_columns[margin + x + left + j]
                        target[row, column] += row_mass * column_shares[j]
    return result
