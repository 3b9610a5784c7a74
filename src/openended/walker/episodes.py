"""Batched simulation of episodes, each with its own controller, terrain and push."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.base.runtime import Device, get_thread_count
from openended.walker.controllers import Controllers
from openended.walker.devices import resolve_device
from openended.walker.physics import cpu
from openended.walker.physics.batch import allocate_results, create_task
from openended.walker.physics.networks import flatten_controllers
from openended.walker.settings import WalkerSettings
from openended.walker.validation import (
    MAX_PUSH,
    validate_floats,
    validate_heights,
    validate_settings,
)

# An episode's index must be exact as a float32.
MAX_EPISODES = 2**24
# Recording takes 76 bytes a step, so this is 3.8 GB.
MAX_RECORDED_STEPS = 50_000_000


@dataclass(frozen=True)
class Episodes:
    """The results of n episodes. One that neither finished nor fell reached `max_steps`.

    Attributes:
        returns: (n,) The sum of rewards.
        steps: (n,) Steps taken, not counting the reset step.
        finished: (n,) Whether the hull passed the finish line.
        fell: (n,) Whether the hull touched the ground or left the course's left end.
        poses: (n, T + 1, 5, 3) if recorded, with T the longest episode: the origin x, y and the
            angle of the hull, thigh A, shin A, thigh B and shin B. Row 0 is the pose after the
            reset, and rows after an episode's end are NaN.
        actions: (n, T, 4) if recorded. Action t leads from pose t to pose t + 1.
    """

    returns: NDArray[np.float64]
    steps: NDArray[np.int64]
    finished: NDArray[np.bool_]
    fell: NDArray[np.bool_]
    poses: NDArray[np.float32] | None = None
    actions: NDArray[np.float32] | None = None


def evaluate(
    controllers: Controllers,
    heights: ArrayLike,
    pushes: ArrayLike,
    *,
    settings: WalkerSettings | None = None,
    device: Device = "cpu",
    threads: int | None = None,
    record: bool = False,
) -> Episodes:
    """Run one episode for each controller.

    On the CPU an episode's result depends, bit for bit, on nothing but its own controller, heights,
    push and `settings`. A GPU rounds differently and walking is chaotic, so long episodes agree
    between the two only in distribution.

    Args:
        controllers: n networks, dense or of any topology.
        heights: (n, points) The ground's height every 14/30 m, for 32 to 2000 points; the papers
            use 200. The walker starts over point 10 as if the ground there were 10/3 m high.
            Shape (n, points, 2) gives the heights to the left and to the right of each point,
            which has a vertical wall where they differ.
        pushes: (n,) The horizontal force on the hull during the reset step, in newtons. The papers
            draw it from -5 to 5.
        settings: The solver's iterations and `max_steps`.
        device: "cpu", "cuda", or "auto" for a CUDA GPU if one is usable.
        threads: CPU threads to use; by default all available to the process.
        record: Also return every pose and action.

    Raises:
        InputError: An argument has the wrong type or shape, is not finite or is too large, or
            `device` is "cuda" and no GPU is usable.
    """
    if not isinstance(controllers, Controllers):
        raise InputError(
            "controllers must be DenseControllers or GraphControllers, "
            f"got {type(controllers).__name__}"
        )
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise InputError(f"threads must be a positive integer, got {threads!r}")
    device = resolve_device(device)
    settings = validate_settings(settings)
    count = len(controllers)
    if count > MAX_EPISODES:
        raise InputError(f"len(controllers) must be at most {MAX_EPISODES:,}, got {count:,}")
    if record and count * settings.max_steps > MAX_RECORDED_STEPS:
        raise InputError(
            f"record=True allows at most {MAX_RECORDED_STEPS:,} steps in a call, "
            f"got {count:,} episodes with max_steps={settings.max_steps:,}"
        )
    pushes = validate_floats("pushes", pushes, (count,), MAX_PUSH)
    task = create_task(validate_heights(heights, (count,)), pushes, settings)
    results = allocate_results(task, record)
    if count and device == "cuda":
        from openended.walker.physics import gpu

        gpu.run_batch(flatten_controllers(controllers), task, results)
    elif count:
        cpu.run_batch(
            flatten_controllers(controllers), task, results, threads or get_thread_count()
        )
    if not record:
        return Episodes(results.returns, results.steps, results.finished, results.fell)
    max_length = results.steps.max(initial=0)
    return Episodes(
        *results._replace(
            poses=results.poses[:, : max_length + 1].copy(),
            actions=results.actions[:, :max_length].copy(),
        )
    )
