import numpy as np
import pytest

import openended
from openended import InputError


class MovingDot:
    """A single cell that moves `speed` columns in each of 9 steps. `run` returns the last frame."""

    observation_shape = (8, 16)

    def sample(self, rng):
        return {"speed": int(rng.integers(4))}

    def mutate(self, parameters, rng):
        return self.sample(rng)

    def frames(self, parameters):
        dot = np.eye(1, 128).reshape(8, 16)
        return (np.roll(dot, step * parameters["speed"], axis=1) for step in range(10))

    def run(self, parameters):
        return list(self.frames(parameters))[-1]


class StackedDot(MovingDot):
    frames = None

    def run(self, parameters):
        return np.array(list(MovingDot().frames(parameters)))


class DotColumns:
    def __init__(self, frame_count):
        self.frame_count = frame_count

    def __call__(self, stacks):
        return stacks.sum(axis=2).argmax(axis=2)


def explore_dot(system, goal_space):
    history = openended.explore(
        "frontier", system=system, goal_space=goal_space, scale="smoke", runs=40, threads=1
    )
    return history, np.array([history.parameters(index)["speed"] for index in range(40)])


@pytest.mark.parametrize("system", [MovingDot, StackedDot])
def test_a_goal_space_receives_the_last_frames(system):
    history, speeds = explore_dot(system(), DotColumns(3))
    np.testing.assert_array_equal(history.points, np.outer(speeds, [7, 8, 9]) % 16)


def test_motion_is_computed_from_frames_if_the_system_has_no_features():
    history, speeds = explore_dot(MovingDot(), "motion")
    np.testing.assert_allclose(history.points, np.outer(speeds, [1, 0, 0, 0, 1]), atol=1e-6)


@pytest.mark.parametrize(("frame_count", "message"), [(11, "at least 11"), (0, "frame_count")])
def test_an_unavailable_frame_count_is_rejected(frame_count, message):
    with pytest.raises(InputError, match=message):
        explore_dot(MovingDot(), DotColumns(frame_count))
