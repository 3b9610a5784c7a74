"""Statistical validation, on newly sampled start pushes, that an agent solves an environment.

A test that is repeated until it passes has a false positive rate that approaches 1. Candidates are
therefore selected on one sample of pushes and validated on another, and each further validation on
an environment uses a smaller significance level. The levels sum to `SIGNIFICANCE_LEVEL`, which
bounds the error rate only approximately, because returns are not normally distributed.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.records import NONE, Course, Environment, Snapshot
from openended.poet.settings import PoetSettings
from openended.poet.state import RunState
from openended.walker.controllers import Controllers

SIGNIFICANCE_LEVEL = 0.05


def compute_lower_bound(returns: np.ndarray, test_number: int) -> float:
    """Return the one-sided t confidence bound on the mean of `returns`.

    Args:
        test_number: k for the k-th test on an environment, whose level is 0.05 / (k (k + 1)).
    """
    level = SIGNIFICANCE_LEVEL / (test_number * (test_number + 1))
    standard_error = returns.std(ddof=1) / np.sqrt(len(returns))
    return float(returns.mean() - stats.t.isf(level, len(returns) - 1) * standard_error)


def validate_candidates(state: RunState, context: IterationContext) -> None:
    """Validate at most one candidate on each environment, and record the solvers in `state`."""
    candidates = _screen_candidates(state, context)
    returns = evaluate_on_paired_courses(
        [candidate.controller for candidate in candidates.values()],
        [state.environments[index].course for index in candidates],
        context.sample_pushes(Substream.VALIDATION_PUSHES, context.settings.loop.validation_pushes),
        context.evaluator,
    )
    for sample, (index, candidate) in zip(returns, candidates.items(), strict=True):
        test_number = state.environments[index].validation_count + 1
        state.update_environment(index, validation_count=test_number)
        mean = float(sample.mean())
        if compute_lower_bound(
            sample, test_number
        ) < context.settings.thresholds.solved or mean < _get_required_score(state, index, context):
            continue
        state.solvers[index] = Snapshot(index, context.iteration, mean, candidate.controller)
        if state.environments[index].solved == NONE:
            solved_by = candidate.environment
            state.update_environment(index, solved=context.iteration, solved_by=solved_by)


def select_valid_solvers(
    solvers: Sequence[Snapshot],
    environments: Sequence[Environment],
    settings: PoetSettings,
    seed: int,
) -> list[Snapshot]:
    """Return those `solvers` of a finished run with fixed pushes that pass one validation."""
    context = IterationContext(settings, EpisodeEvaluator(settings.walker, "cpu", 1), seed)
    returns = evaluate_on_paired_courses(
        [solver.controller for solver in solvers],
        [environments[solver.environment].course for solver in solvers],
        context.sample_pushes(Substream.VALIDATION_PUSHES, settings.loop.validation_pushes),
        context.evaluator,
    )
    return [
        solver
        for solver, sample in zip(solvers, returns, strict=True)
        if compute_lower_bound(sample, 1) >= settings.thresholds.solved
    ]


def evaluate_on_paired_courses(
    controllers: Sequence[Controllers],
    courses: Sequence[Course],
    pushes: np.ndarray,
    evaluator: EpisodeEvaluator,
) -> np.ndarray:
    """Return the (controllers, pushes) returns of ``controllers[i]`` on ``courses[i]``."""
    diagonal = np.eye(len(courses), dtype=bool)
    returns = evaluator.compute_returns(controllers, courses, "validation", pushes, diagonal)
    return np.asarray(returns[diagonal])


def record_fixed_push_solvers(state: RunState, context: IterationContext) -> None:
    """Record each champion whose single episode reached the solving score, as the authors do."""
    for pair in state.pairs:
        if pair.agent.score >= context.settings.thresholds.solved:
            state.solvers[pair.environment] = pair.create_snapshot(context.iteration)
            if state.environments[pair.environment].solved == NONE:
                state.update_environment(pair.environment, solved=context.iteration)


def _screen_candidates(state: RunState, context: IterationContext) -> dict[int, Snapshot]:
    """Return, by environment index, the best candidate that reaches the required mean return.

    An unsolved environment, active or archived, screens its own recent champions and the latest
    champion of every pair. A solved one screens only its own latest champion.
    """
    candidates = [snapshot for pair in state.pairs for snapshot in pair.recent]
    is_latest = np.array([[snapshot.iteration == context.iteration] for snapshot in candidates])
    owners = np.array([[snapshot.environment] for snapshot in candidates])
    is_paired = owners == np.arange(len(state.environments))
    is_unsolved = np.array([environment.solved == NONE for environment in state.environments])
    mask = np.where(is_unsolved, is_paired | is_latest, is_paired & is_latest)
    means = context.estimate_returns(
        [candidate.controller for candidate in candidates],
        [environment.course for environment in state.environments],
        "validation",
        Substream.SCREENING_PUSHES,
        mask,
    )
    means[~mask] = -np.inf
    return {
        index: candidates[row]
        for index, row in enumerate(means.argmax(axis=0).tolist())
        if means[row, index] >= _get_required_score(state, index, context)
    }


def _get_required_score(state: RunState, index: int, context: IterationContext) -> float:
    """Return the solving score, or the score of the solver that a candidate would replace."""
    solver = state.solvers.get(index)
    return solver.score if solver else context.settings.thresholds.solved
