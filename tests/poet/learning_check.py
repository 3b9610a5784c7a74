"""Check that agents learn to walk at the paper's populations and course, and in Box2D too.

    python -m tests.poet.learning_check epoet40 0 1 2
    python -m tests.poet.learning_check epoet40 0 1 2 --rates quick
    python -m tests.poet.learning_check nt 0 1 2

Each seed takes minutes, so this is not part of the test suite. An agent trains on the first
environment, with the `paper` scale's physics, until it solves it. The controller is then evaluated
on 32 new pushes: with that physics, in Box2D, and with the faster default physics.
"""

import sys

import numpy as np
import typer

from openended.base.runtime import get_thread_count
from openended.config.atep import METHODS
from openended.config.load import load_config
from openended.config.poet_parts import create_parts
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.export import convert_to_policy
from openended.poet.loop import PoetLoop
from openended.poet.settings import EsSettings, LoopSettings, PoetSettings
from openended.walker.settings import WalkerSettings
from tests.walker.box2d import Box2DWalker

PUSHES = np.linspace(-5, 5, 32)


def compute_box2d_return(controller, heights, push, max_steps):
    walker, policy, total = Box2DWalker(heights, push), convert_to_policy(controller), 0.0
    for _ in range(max_steps):
        total += walker.step(policy(walker.get_observation()))
        if walker.fell or walker.finished:
            break
    return total


def format_mean(returns):
    return f"{np.mean(returns):.1f} ± {np.std(returns, ddof=1) / np.sqrt(len(returns)):.1f}"


def main(
    method: str, seeds: list[int], rates: str = "paper", score: float = 200, iterations: int = 1000
) -> None:
    """`rates` is the scale whose ES settings are used, except for the population size."""
    es = load_config({"scale": rates}).atep.es
    es = es.model_copy(update={"population": EsSettings().population})
    walker = load_config({"scale": "paper"}).atep.walker
    single_pair = LoopSettings(reproduction_interval=iterations, solved_score=score)
    settings = PoetSettings(loop=single_pair, walker=walker, es=es)
    evaluators = [
        EpisodeEvaluator(s, "cpu", get_thread_count()) for s in (walker, WalkerSettings())
    ]
    for seed in seeds:
        loop = PoetLoop(create_parts(METHODS[method], settings), settings, seed, evaluators[0])
        state = loop.state
        while state.iteration < iterations and not state.solvers:
            loop.run_iteration()
            if state.iteration % 25 == 0:
                print(f"{state.iteration}: {state.pairs[0].agent.score:.1f}", file=sys.stderr)

        course = state.pairs[0].course
        controller = state.solvers.get(0, state.pairs[0].recent[-1]).controller
        returns, default_returns = (
            evaluator.compute_returns([controller], [course], "check", PUSHES)[0, 0]
            for evaluator in evaluators
        )
        box2d_returns = [
            compute_box2d_return(controller, course.heights, push, walker.max_steps)
            for push in PUSHES
        ]
        print(
            f"{method}, seed {seed}: {'solved' if state.solvers else 'not solved'} after "
            f"{state.iteration} iterations. Mean ± standard error over pushes: "
            f"{format_mean(returns)}; in Box2D {format_mean(box2d_returns)}; "
            f"with the default physics {format_mean(default_returns)}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
