"""Evaluation of a run's agents on held-out pushes, the terrain suite and Gymnasium tasks."""

import gymnasium
import numpy as np
import pandas as pd

from openended.analysis.atep.columns import TEST_COLUMNS
from openended.analysis.atep.settings import BenchmarkSettings, has_gymnasium_walker
from openended.analysis.atep.tables import accumulate_costs
from openended.base.sampling import select_evenly_spaced
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.export import convert_to_policy
from openended.poet.history import PoetHistory
from openended.poet.policy import Policy
from openended.poet.records import Course, Snapshot
from openended.poet.validation import evaluate_on_paired_courses
from openended.walker.suite import create_terrain_suite

GYMNASIUM_TASKS = ("BipedalWalker-v3", "BipedalWalkerHardcore-v3")
HOLD_RATIO = 0.95
"""A solver holds if its mean on held-out pushes is at least this fraction of the solving score."""

_SELECTION_SAMPLE, _TEST_SAMPLE = 0, 1


def run_benchmarks(
    history: PoetHistory, settings: BenchmarkSettings, evaluator: EpisodeEvaluator
) -> dict[str, pd.DataFrame]:
    """Return the tables `solvers`, `suite` and `gymnasium` of one run."""
    suite, generalist = evaluate_suite(history, settings, evaluator)
    return {
        "solvers": evaluate_solvers(history, settings, evaluator),
        "suite": suite,
        "gymnasium": evaluate_in_gymnasium(history, generalist, settings.gymnasium_episodes),
    }


def evaluate_solvers(
    history: PoetHistory, settings: BenchmarkSettings, evaluator: EpisodeEvaluator
) -> pd.DataFrame:
    """Return each solver's stored `score`, and its `mean` return on held-out pushes."""
    context = IterationContext(history.settings, evaluator, history.seed)
    means = evaluate_on_paired_courses(
        [solver.controller for solver in history.solvers],
        [history.environments[solver.environment].course for solver in history.solvers],
        context.sample_pushes(Substream.HELD_OUT_PUSHES, settings.pushes),
        evaluator,
    ).mean(axis=1)
    solved = history.settings.thresholds.solved
    required = solved - (1 - HOLD_RATIO) * abs(solved)
    rows = [
        (history.name, history.seed, solver.environment, solver.score, mean, mean >= required)
        for solver, mean in zip(history.solvers, means, strict=True)
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS["solvers"])


def evaluate_suite(
    history: PoetHistory, settings: BenchmarkSettings, evaluator: EpisodeEvaluator
) -> tuple[pd.DataFrame, Snapshot]:
    """Evaluate the active champions of evenly spaced iterations on the graded terrain suite.

    For each terrain, the best champion is selected on one sample of pushes and scored on another.

    Returns:
        One row for each iteration and terrain, and the last iteration's champion with the highest
        mean return over all terrains.
    """
    context = IterationContext(history.settings, evaluator, history.seed)
    terrains = create_terrain_suite(history.settings.walker.course_points)
    courses = [Course(terrain.heights) for terrain in terrains]
    substream, episodes = Substream.BENCHMARK_PUSHES, accumulate_costs(history, "episodes")
    selection_pushes = context.sample_pushes(
        substream, settings.selection_pushes, _SELECTION_SAMPLE
    )
    test_pushes = context.sample_pushes(substream, settings.pushes, _TEST_SAMPLE)
    rows = []
    for iteration, agents in _select_stages(history, settings.stages).items():
        controllers = [agent.controller for agent in agents]
        returns = evaluator.compute_returns(controllers, courses, "benchmark", selection_pushes)
        selected = [agents[index] for index in returns.mean(axis=2).argmax(axis=0)]
        controllers = [agent.controller for agent in selected]
        means = evaluate_on_paired_courses(controllers, courses, test_pushes, evaluator).mean(
            axis=1
        )
        stage = history.name, history.seed, iteration + 1, episodes[iteration]
        solved = means >= history.settings.thresholds.solved
        rows += [
            (*stage, terrain.kind, terrain.grade, agent.environment, mean, is_solved)
            for terrain, agent, mean, is_solved in zip(
                terrains, selected, means, solved, strict=True
            )
        ]
    generalist = agents[int(returns.mean(axis=(1, 2)).argmax())]
    return pd.DataFrame(rows, columns=TEST_COLUMNS["suite"]), generalist


def evaluate_in_gymnasium(
    history: PoetHistory, agent: Snapshot, episode_count: int
) -> pd.DataFrame:
    """Return `agent`'s return per episode of `GYMNASIUM_TASKS`; no rows if not installed."""
    rows = []
    for task in GYMNASIUM_TASKS if episode_count and has_gymnasium_walker() else ():
        policy = convert_to_policy(agent.controller)
        with gymnasium.make(task) as environment:
            for episode in range(episode_count):
                total = _run_episode(environment, policy, seed=episode)
                rows.append((history.name, history.seed, agent.environment, task, episode, total))
    return pd.DataFrame(rows, columns=TEST_COLUMNS["gymnasium"])


def _select_stages(history: PoetHistory, max_count: int) -> dict[int, list[Snapshot]]:
    """Return the active champions of at most `max_count` iterations, including the last one."""
    last = len(history.iterations) - 1
    stages: dict[int, list[Snapshot]] = {}
    for snapshot in history.snapshots:
        stages.setdefault(snapshot.iteration, []).append(snapshot)
    stages[last] = history.champions[-history.iterations["active"][-1] :]
    iterations = select_evenly_spaced(np.array(sorted(stages, reverse=True)), max_count)
    return {iteration: stages[iteration] for iteration in sorted(iterations.tolist())}


def _run_episode(
    environment: gymnasium.Env[np.ndarray, np.ndarray], policy: Policy, seed: int
) -> float:
    observation, _ = environment.reset(seed=seed)
    policy.reset()
    total, is_done = 0.0, False
    while not is_done:
        observation, reward, terminated, truncated, _ = environment.step(policy(observation))
        total, is_done = total + float(reward), terminated or truncated
    return total
