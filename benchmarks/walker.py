"""The walker compared with EnvPool, Gymnasium and the release: ``python -m benchmarks.walker``.

The peers' controller is not timed; ours is, and so is our input validation. The comparison with the
released commit runs if OPENENDED_BASELINE_PYTHON names a Python that has it installed. With the
argument ``cuda`` the same episodes run on a GPU instead.
"""

import argparse
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from unittest.mock import Mock

import gymnasium
import numpy as np

from benchmarks import walker_episodes
from benchmarks.harness import (
    get_baseline_command,
    measure_cpu_seconds,
    measure_wall_seconds,
    report_comparison,
)
from benchmarks.walker_episodes import (
    GAIT_BIASES,
    GAIT_WEIGHTS,
    Controllers,
    sample_courses,
    sample_dense_controllers,
    sample_graphs,
    sample_noise,
    sample_untrained_controllers,
    time_paper_episodes,
)
from openended import walker
from openended.base.runtime import get_thread_count
from openended.walker.devices import get_cuda_unavailable_reason

EPISODES = 2048
BASELINE_ROUNDS = 2
GPU_EPISODES = 2**17
PEER_STEPS = 40_000
GPU_TARGET = 50e6
NETWORKS = {"24-40-40-4": sample_dense_controllers, "NEAT": sample_graphs}


def measure_rate(
    controllers: Controllers,
    batch_size: int | None = None,
    timer: Callable[[Callable[[], object]], float] = measure_cpu_seconds,
    **options,
) -> tuple[float, np.ndarray]:
    """Return the steps per second in calls of `batch_size` episodes, and each episode's length."""
    count, options = len(controllers), {"threads": 1} | options
    heights, pushes = sample_courses(count)
    calls = [
        (controllers.take(indices), heights[indices], pushes[indices])
        for indices in np.arange(count).reshape(-1, batch_size or count)
    ]
    walker.evaluate(controllers.take([0]), heights[:1], pushes[:1], **options)
    steps = []
    seconds = timer(lambda: steps.extend(walker.evaluate(*call, **options).steps for call in calls))
    return np.sum(steps) / seconds, np.concatenate(steps)


def measure_environment_rate(environments, count: int) -> float:
    """Return the steps per CPU second of `count` vectorized environments with autoreset."""
    weights = GAIT_WEIGHTS + sample_noise(count, 24, 4)
    observations, seconds = environments.reset()[0], 0.0
    for _ in range(PEER_STEPS // count):
        actions = np.tanh(np.einsum("ni,nio->no", observations, weights) + GAIT_BIASES)
        start_time = time.process_time()
        observations = environments.step(actions)[0]
        seconds += time.process_time() - start_time
    return PEER_STEPS // count * count / seconds


def compare_with_peers() -> None:
    import envpool  # A GPU machine need not have the peers.

    # Gymnasium's Box2D environments import pygame, which only their rendering uses.
    sys.modules.setdefault("pygame", Mock())
    pool = envpool.make_gymnasium("BipedalWalker-v3", num_envs=64, num_threads=1)
    envpool_rate = measure_environment_rate(pool, 64)
    gym_rate = measure_environment_rate(gymnasium.make_vec("BipedalWalker-v3", 16, "sync"), 16)

    def report_row(label: str, rate: float, steps: np.ndarray, target: float = 0) -> None:
        lengths = "/".join(f"{length:.0f}" for length in np.percentile(steps, [10, 50, 90]))
        label = f"Walker, {label} (deciles 1/5/9: {lengths} steps)"
        report_comparison(label, "steps/s", rate, "EnvPool", envpool_rate, target)

    exact = walker.WalkerSettings(velocity_iterations=180)
    for name, sample_controllers in NETWORKS.items():
        controllers = sample_controllers(EPISODES)
        rate, steps = measure_rate(controllers)
        report_row(f"{name}, {EPISODES} episodes", rate, steps, target=31)
        report_comparison(
            f"Walker, {name}, {EPISODES} episodes", "steps/s", rate, "Gymnasium", gym_rate
        )
        report_row(f"{name}, 180 iterations", *measure_rate(controllers, settings=exact), target=22)
        for batch_size, count in ((20, 400), (1, 60)):
            subset = controllers.take(np.arange(count))
            report_row(f"{name}, {batch_size} per call", *measure_rate(subset, batch_size))
    report_row("untrained 24-40-40-4", *measure_rate(sample_untrained_controllers(EPISODES)))
    rate = measure_environment_rate(gymnasium.make_vec("openended/Walker-v0", 16, "sync"), 16)
    report_comparison("Walker-v0, stepped from Python", "steps/s", rate, "Gymnasium", gym_rate)


def compare_thread_counts() -> None:
    if get_thread_count() == 1:
        print("Walker, 2 threads: not measured, as this process was granted one core")
        return
    controllers = sample_dense_controllers(2 * EPISODES)
    one, two = (measure_rate(controllers, timer=measure_wall_seconds, threads=n)[0] for n in (1, 2))
    report_comparison(
        "Walker, 2 threads, elapsed time", "steps/s", two, "1 thread", one, target=1.8
    )


def compare_with_release() -> None:
    """Time equal episodes at paper settings, which take over 98% of a POET iteration."""
    if not (baseline := get_baseline_command()):
        print("POET iteration: not measured, as OPENENDED_BASELINE_PYTHON is not set")
        return
    for name, sample_controllers in NETWORKS.items():
        controllers, seconds, steps = sample_controllers(EPISODES), np.zeros(2), np.zeros(3)
        for _ in range(BASELINE_ROUNDS):
            inputs = controllers, *sample_courses(EPISODES)
            command = [*baseline, walker_episodes.__file__]
            output = subprocess.check_output(command, input=pickle.dumps(inputs))
            released_seconds, expected = pickle.loads(output)
            current_seconds, episodes = time_paper_episodes(*inputs)
            np.testing.assert_array_equal(episodes.returns, expected.returns)
            seconds += current_seconds, released_seconds
            outcomes = np.select([episodes.fell, episodes.finished], [0, 2], default=1)
            steps += np.bincount(outcomes, episodes.steps, minlength=3)
        shares = "/".join(f"{share:.0%}" for share in steps / steps.sum())
        label = f"POET iteration's episodes, {name} (falls/timeouts/crossings: {shares} of steps)"
        rate, released_rate = steps.sum() / seconds
        report_comparison(label, "steps/s", rate, "the released commit", released_rate, target=1.5)


def run_gpu_benchmarks() -> None:
    if reason := get_cuda_unavailable_reason():
        sys.exit(f"The GPU benchmark cannot run: {reason}")
    for name, sample_controllers in NETWORKS.items():
        controllers = sample_controllers(GPU_EPISODES)
        rate = measure_rate(controllers, timer=measure_wall_seconds, device="cuda")[0]
        label = f"Walker, {name}, GPU, {GPU_EPISODES} episodes"
        report_comparison(label, "steps/s", rate, "the target for an H100", GPU_TARGET, target=1)
        # A launch lasts as long as its longest episode, so small batches are faster on the CPU.
        for count in (512, 16384):
            subset, threads = controllers.take(np.arange(count)), get_thread_count()
            rate, steps = measure_rate(subset, timer=measure_wall_seconds, device="cuda")
            cpu_rate = measure_rate(subset, timer=measure_wall_seconds, threads=threads)[0]
            latency = steps.sum() / rate / steps.max()
            label = f"Walker, {name}, GPU, {count} episodes ({1e6 * latency:.0f} µs per step)"
            report_comparison(label, "steps/s", rate, f"{threads} CPU threads", cpu_rate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.walker", description=__doc__)
    parser.add_argument("device", nargs="?", choices=("cpu", "cuda"), default="cpu")
    if parser.parse_args().device == "cuda":
        run_gpu_benchmarks()
    else:
        compare_with_peers()
        compare_thread_counts()
        compare_with_release()
