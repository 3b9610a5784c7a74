"""Device selection (CPU or GPU), and the self-test that a GPU must pass before it is used."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import numpy as np

from openended.base.errors import InputError
from openended.base.runtime import Device, check_device_name
from openended.walker.controllers import ACTIONS, OBSERVATIONS, Controllers, GraphControllers
from openended.walker.gait import example_gait
from openended.walker.model import MAX_START_PUSH, PAD_HEIGHT
from openended.walker.physics import cpu
from openended.walker.physics.batch import Results, Task, allocate_results, create_task
from openended.walker.physics.networks import Networks, flatten_controllers
from openended.walker.settings import WalkerSettings

type BatchRunner = Callable[[Networks, Task, Results], None]

_TEST_EPISODES = 32
_TEST_SETTINGS = WalkerSettings(course_points=40, max_steps=400)
# Rounding differences grow chaotically, so poses and actions are compared only this early.
_COMPARED_STEPS = 10
_EARLY_TOLERANCE = 1e-3
_RETURN_TOLERANCE = 2.0


def resolve_device(device: Device) -> Device:
    """Return "cuda" if `device` allows it and the GPU is usable, and otherwise "cpu"."""
    check_device_name(device)
    if device == "cuda" and (reason := get_cuda_unavailable_reason()):
        raise InputError(f"device='cuda' is unavailable: {reason}; use 'cpu' or 'auto'")
    return "cpu" if device == "cpu" or get_cuda_unavailable_reason() else "cuda"


@cache
def get_cuda_unavailable_reason() -> str | None:
    """Return why this process cannot run episodes on a GPU, or None if it can."""
    if not find_spec("numba_cuda_mlir"):
        return "numba-cuda-mlir is not installed (it is in the extra openended[cuda])"
    try:
        from openended.walker.physics import gpu
    except ImportError as error:
        return f"numba-cuda-mlir cannot be imported ({error})"
    if not gpu.is_available():
        return "numba-cuda-mlir finds no GPU"
    print("Testing the walker's CUDA kernel; its first use compiles it", file=sys.stderr)
    try:
        mismatch = find_cpu_mismatch(gpu.run_batch)
    except Exception as error:  # The compiler and the driver share no exception class.
        mismatch = repr(error)
    if mismatch is None:
        return None
    reason = f"the walker's CUDA kernel failed its self-test ({mismatch})"
    warnings.warn(f"The GPU is not used: {reason}", RuntimeWarning, stacklevel=2)
    return reason


def find_cpu_mismatch(run_batch: BatchRunner) -> str | None:
    """Run two small batches with `run_batch` and on the CPU. Describe the first disagreement.

    One batch has dense networks, and the other has graph networks and vertical walls. The check
    uses the median, over episodes, of the errors in the first poses and actions and in the return.
    """
    rng, gait = np.random.default_rng(0), example_gait()
    pushes = rng.uniform(-MAX_START_PUSH, MAX_START_PUSH, _TEST_EPISODES).astype(np.float32)
    links = OBSERVATIONS * np.arange(ACTIONS + 1), np.tile(np.arange(OBSERVATIONS), ACTIONS)
    graph = GraphControllers([0, ACTIONS], gait.biases[0][0], *links, gait.weights[0][0].T.ravel())
    controllers: tuple[Controllers, ...] = gait, graph
    for heights_per_point, controller in enumerate(controllers, start=1):
        shape = _TEST_EPISODES, _TEST_SETTINGS.course_points, heights_per_point
        heights = rng.normal(PAD_HEIGHT, 0.003, shape).astype(np.float32)
        networks = flatten_controllers(controller.take([0] * _TEST_EPISODES))
        task = create_task(heights, pushes, _TEST_SETTINGS)
        actual, expected = allocate_results(task, record=True), allocate_results(task, record=True)
        run_batch(networks, task, actual)
        cpu.run_batch(networks, create_task(heights, pushes, _TEST_SETTINGS), expected, threads=1)
        for name, errors, tolerance in (
            ("pose", (actual.poses - expected.poses)[:, :_COMPARED_STEPS], _EARLY_TOLERANCE),
            ("action", (actual.actions - expected.actions)[:, :_COMPARED_STEPS], _EARLY_TOLERANCE),
            ("return", actual.returns - expected.returns, _RETURN_TOLERANCE),
        ):
            error = np.median(np.abs(errors).reshape(_TEST_EPISODES, -1).max(axis=1))
            if not error < tolerance:
                return f"median {name} error against the CPU: {error:.3g}, expected < {tolerance:g}"
    return None
