"""The CPU kernels, compiled at their first call and cached on disk."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from openended.base.jit import compile_kernel, compile_with_progress
from openended.base.simd import PACK_WIDTH, as_pack, is_any_lane_true
from openended.walker.physics.batch import Results, Task
from openended.walker.physics.episode import collect_results, start_episodes
from openended.walker.physics.networks import Networks, compute_actions, get_memory_size
from openended.walker.physics.numeric import ZERO, Array
from openended.walker.physics.pool import (
    Pool,
    allocate_pool,
    gather_walkers,
    scatter_walkers,
    select_unconverged,
    sort_walkers,
)
from openended.walker.physics.state import RUNNING
from openended.walker.physics.step import (
    begin_episode,
    detect_contacts,
    finish_step,
    simulate_step,
    solve_positions,
    solve_velocities,
)

MAX_PACKS_PER_THREAD = 8
# Nearly every walker's positions converge within this many iterations, or not at all.
_FIRST_POSITION_ITERATIONS = 3


@compile_kernel(_nrt=False)
def _run_pool(pool: Pool, networks: Networks, task: Task, results: Results) -> None:
    """Run episodes from `task.queue` until none is left, with the stages of `simulate_step`."""
    scratch = as_pack(pool.scratch)
    first_iterations = min(task.position_iterations, _FIRST_POSITION_ITERATIONS)
    while True:
        for index in range(len(pool.states)):
            pack, memory = as_pack(pool.states[index]), as_pack(pool.memories[index])
            if start_episodes(pack, memory, networks, task):
                detect_contacts(pack, task.heights)
        count = sort_walkers(pool)
        if count == 0:
            return
        for start in range(0, count, PACK_WIDTH):
            gather_walkers(pool, start, count, True)
            solve_velocities(scratch, task.velocity_iterations)
            solve_positions(scratch, first_iterations)
            scatter_walkers(pool, start, count, True)
        count = select_unconverged(pool, count)
        for start in range(0, count, PACK_WIDTH):
            gather_walkers(pool, start, count, False)
            solve_positions(scratch, task.position_iterations - first_iterations)
            scatter_walkers(pool, start, count, False)
        for index in range(len(pool.states)):
            pack, memory = as_pack(pool.states[index]), as_pack(pool.memories[index])
            if is_any_lane_true(pack[RUNNING] > ZERO):
                finish_step(pack, task.heights, task.velocity_iterations)
                collect_results(pack, task, results)
                compute_actions(pack, memory, networks)


@compile_kernel(_nrt=False)
def step_single_walker(
    state: Array, heights: Array, iterations: tuple[int, int], reset: bool, push: np.float32
) -> None:
    """Simulate one step of `state` on ``heights[0]``: the reset step with `push` if `reset`."""
    if reset:
        begin_episode(state, 0, push)
    simulate_step(state, heights, iterations[0], iterations[1])


def run_batch(networks: Networks, task: Task, results: Results, threads: int) -> None:
    """Run every episode of `task` on at most `threads` threads, each with its own pool."""
    total_packs = math.ceil(len(task.pushes) / PACK_WIDTH)
    worker_count = min(threads, total_packs)
    pack_count = min(total_packs // worker_count, MAX_PACKS_PER_THREAD)
    pools = [allocate_pool(pack_count, get_memory_size(networks)) for _ in range(worker_count)]
    compile_with_progress("the walker", _run_pool, pools[0], networks, task, results)
    # A single worker also gets its own thread, so that this one can receive KeyboardInterrupt.
    with ThreadPoolExecutor(worker_count) as executor:
        try:
            list(executor.map(lambda pool: _run_pool(pool, networks, task, results), pools))
        finally:
            task.queue[0] = len(task.pushes)
