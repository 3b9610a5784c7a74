"""The input and output arguments of the kernels for a batch of episodes."""

from typing import NamedTuple

import numpy as np

from openended.walker.controllers import ACTIONS
from openended.walker.model import BODIES
from openended.walker.physics.numeric import Array
from openended.walker.settings import WalkerSettings


class Task(NamedTuple):
    """A batch's inputs. `queue` holds one int32: the index of the next unassigned episode."""

    heights: Array
    pushes: Array
    queue: Array
    velocity_iterations: int
    position_iterations: int
    max_steps: int


class Results(NamedTuple):
    """The output arrays of `Episodes`. Without recording, `poses` and `actions` are empty."""

    returns: Array
    steps: Array
    finished: Array
    fell: Array
    poses: Array
    actions: Array


def create_task(heights: Array, pushes: Array, settings: WalkerSettings) -> Task:
    """Return a task for validated `heights` (n, points, 1 or 2) and `pushes` (n,)."""
    iterations = settings.velocity_iterations, settings.position_iterations
    return Task(heights, pushes, np.zeros(1, np.int32), *iterations, settings.max_steps)


def allocate_results(task: Task, record: bool) -> Results:
    count = len(task.pushes)
    recorded_count = count if record else 0
    return Results(
        np.zeros(count),
        np.zeros(count, np.int64),
        np.zeros(count, np.bool_),
        np.zeros(count, np.bool_),
        np.full((recorded_count, task.max_steps + 1, BODIES, 3), np.nan, np.float32),
        np.full((recorded_count, task.max_steps, ACTIONS), np.nan, np.float32),
    )
