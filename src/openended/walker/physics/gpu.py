"""The CUDA kernel, in which each thread is a pack of one walker. It needs numba-cuda-mlir."""

import math
import warnings
from functools import cache, partial
from types import FunctionType
from typing import Any

import numba_cuda_mlir.cuda
import numpy as np

from openended.base import simd
from openended.base.jit import JIT_FUNCTIONS, apply_cached_jit
from openended.walker.physics.batch import Results, Task
from openended.walker.physics.episode import collect_results, start_episodes
from openended.walker.physics.networks import Networks, compute_actions, get_memory_size
from openended.walker.physics.numeric import ZERO, Array, f32
from openended.walker.physics.state import RUNNING, STATE_SIZE
from openended.walker.physics.step import simulate_step

cuda: Any = numba_cuda_mlir.cuda  # Its type stubs omit most of the API.

# One warp a block spreads a small batch over as many multiprocessors as possible.
BLOCK_SIZE = 32
# About the number that the largest GPUs keep resident. Further episodes wait in the queue.
MAX_THREADS = 2**16
_MAX_MEMORY_BYTES = 2**30

_SCALAR_PRIMITIVES: dict[Any, Any] = {
    simd.where: lambda condition, a, b: f32(a) if condition else f32(b),
    simd.minimum: lambda a, b: f32(a) if f32(a) < f32(b) else f32(b),
    simd.maximum: lambda a, b: f32(a) if f32(a) > f32(b) else f32(b),
    simd.fma: lambda a, b, c: cuda.fma(f32(a), f32(b), f32(c)),
    simd.sqrt: lambda a: cuda.libdevice.fsqrt_rn(a),
    simd.is_any_lane_true: lambda condition: condition,
    simd.get_lane_count: lambda pack: 1,
    simd.get_lane: lambda pack, lane: pack,
    simd.fetch_and_increment: lambda counter: cuda.atomic.add(counter, 0, 1),
}


def run_thread(memory: Array, networks: Networks, task: Task, results: Results) -> None:
    """Run episodes from `task.queue` until none is left, one at a time."""
    thread = cuda.grid(1)
    if thread < memory.shape[1]:
        # Local arrays are interleaved between the threads of a warp, and so is `memory`.
        state, thread_memory = cuda.local.array(STATE_SIZE, np.float32), memory[:, thread]
        state[RUNNING] = ZERO
        while start_episodes(state, thread_memory, networks, task):
            simulate_step(state, task.heights, task.velocity_iterations, task.position_iterations)
            collect_results(state, task, results)
            compute_actions(state, thread_memory, networks)


@cache
def create_kernel(major: int, minor: int) -> Any:
    """Return the kernel for a compute capability. It compiles at its first launch.

    Each function of the physics is copied with a new global namespace, in which the names of the
    functions that it calls refer to CUDA device functions. Overloads would need no copies, but
    numba-cuda-mlir compiles one again at each call site, which is exponential in the call depth.
    """
    jit = partial(cuda.jit, chip=f"sm_{major}{minor}", annotations_as_signatures=False)
    namespaces: dict[str, dict[str, Any]] = {}

    def copy_function(function: Any) -> Any:
        namespace = namespaces.setdefault(function.__module__, dict(function.__globals__))
        return FunctionType(function.__code__, namespace)

    sources = {function: function for function in JIT_FUNCTIONS} | _SCALAR_PRIMITIVES
    device_functions = {
        function: jit(device=True, inline="never")(copy_function(source))
        for function, source in sources.items()
    }
    kernel = apply_cached_jit(jit, copy_function(run_thread))
    for namespace in namespaces.values():
        for name, value in namespace.items():
            if isinstance(value, FunctionType):
                namespace[name] = device_functions.get(value, value)
    return kernel


def is_available() -> bool:
    return bool(cuda.is_available())


def run_batch(networks: Networks, task: Task, results: Results) -> None:
    """Run every episode of `task` in one kernel launch."""
    field_count = get_memory_size(networks)
    thread_count = min(len(task.pushes), MAX_THREADS, _MAX_MEMORY_BYTES // (4 * field_count))
    memory = cuda.device_array((field_count, thread_count), np.float32)
    kernel = create_kernel(*cuda.get_current_device().compute_capability)
    device_results = _copy_to_device(results)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*under-utilization")
        launch = kernel[math.ceil(thread_count / BLOCK_SIZE), BLOCK_SIZE]
    launch(memory, _copy_to_device(networks), _copy_to_device(task), device_results)
    for device_array, host_array in zip(device_results, results, strict=True):
        if host_array.size:
            device_array.copy_to_host(host_array)


def _copy_to_device[T: (Networks, Task, Results)](arguments: T) -> T:
    fields: list[Any] = [cuda.to_device(a) if isinstance(a, np.ndarray) else a for a in arguments]
    return type(arguments)(*fields)
