"""The explorer's own cost: its overhead, its growth with the budget, and its default threads."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import openended
from benchmarks.harness import measure_cpu_seconds
from openended import behavior

MAX_GROWTH, MAX_OVERHEAD_MS, MAX_SLOWDOWN = 11, 1.0, 1.15
ROLLOUT_COUNT = 10_000


class ConstantTimeSystem:
    """A system whose own cost is negligible, so that the time measured is the library's."""

    observation_shape = (3, 32, 48)

    def sample(self, rng):
        return {"color": rng.random(3)}

    def mutate(self, parameters, rng):
        return {"color": (parameters["color"] + 0.1 * rng.random(3)) % 1}

    def run(self, parameters):
        return np.broadcast_to(np.reshape(parameters["color"], (3, 1, 1)), self.observation_shape)


def read_color(patterns):
    return patterns[:, :, 0, 0]


def benchmark_goal_search(directory):
    # Without the motion features a rollout is cheaper, so the search has a larger share.
    config = {"holmes": {"lenia": {"motion_steps": 2, "glide_horizon": 0}}}
    explore = partial(openended.explore, scale="smoke", threads=1, config=config)
    patterns = explore("random", runs=1000, seed=1).patterns
    projection = behavior.fit_pca([behavior.statistics_features(pattern) for pattern in patterns])
    np.savez(directory / "space.npz", size=32, **projection.to_state())
    for variant in ("bc_statistics", "frontier"):
        run = partial(explore, variant, spaces=directory / "space.npz")
        run(runs=200)
        short, long = (measure_cpu_seconds(partial(run, runs=runs)) for runs in (5000, 50_000))
        verdict = "met" if long <= MAX_GROWTH * short else "MISSED"
        print(
            f"Goal search, {variant}: 50,000 rollouts {long:.1f} s; 5000 rollouts {short:.1f} s; "
            f"{long / short:.1f}x (target at most {MAX_GROWTH}x: {verdict})"
        )


def benchmark_overhead(directory):
    system = ConstantTimeSystem()
    arguments = {"system": system, "goal_space": read_color, "threads": 1, "batch_size": 8}
    explore = partial(openended.explore, "frontier", **arguments)

    def run_ask_tell_loop():
        explorer = openended.create_explorer("frontier", runs=ROLLOUT_COUNT, **arguments)
        while not explorer.finished:
            for proposal in explorer.ask(8):
                explorer.tell(proposal.index, system.run(proposal.parameters))
        explorer.write_history()

    extend = partial(explore, out=directory / "extended.h5", extend=True)
    extend(runs=ROLLOUT_COUNT // 10)
    with ThreadPoolExecutor(1) as executor:
        for name, work in {
            "explore": partial(explore, runs=ROLLOUT_COUNT),
            "executor": partial(explore, runs=ROLLOUT_COUNT, executor=executor),
            "ask and tell": run_ask_tell_loop,
            "extension from 10%": partial(extend, runs=ROLLOUT_COUNT),
        }.items():
            milliseconds = 1000 * measure_cpu_seconds(work) / ROLLOUT_COUNT
            verdict = "met" if milliseconds < MAX_OVERHEAD_MS else "MISSED"
            print(
                f"Overhead, {name}: {milliseconds:.2f} ms per rollout "
                f"(target under {MAX_OVERHEAD_MS:g} ms: {verdict})"
            )


def benchmark_default_threads():
    explore = partial(openended.explore, "holmes", scale="quick", runs=400, device="cpu")
    explore(runs=101)
    busy_process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    seconds = {1: [], None: []}
    try:
        for threads in (1, None, None, 1):
            start_time = time.perf_counter()
            explore(threads=threads)
            seconds[threads].append(time.perf_counter() - start_time)
    finally:
        busy_process.kill()
    single, default = map(np.mean, seconds.values())
    verdict = "met" if default <= MAX_SLOWDOWN * single else "MISSED"
    print(
        f"Default threads with a concurrent CPU-bound process: {default:.1f} s;"
        f" one thread {single:.1f} s; {default / single:.2f}x "
        f"(target at most {MAX_SLOWDOWN}x: {verdict})"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        benchmark_overhead(Path(temporary_directory))
        benchmark_goal_search(Path(temporary_directory))
    benchmark_default_threads()
