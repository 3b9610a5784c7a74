"""Tests of finished runs on environments and pushes that their agents did not train on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from openended.analysis.atep.columns import PAIRING_COLUMNS, RESULT_COLUMNS, TEST_COLUMNS
from openended.analysis.atep.settings import GeneralizationSettings
from openended.base.errors import InputError
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.poet.records import Course, Snapshot
from openended.poet.settings import compute_course_ratio

BANDS = ("unsolved", "solved", "mastered")
JOINTS = ("hip A", "knee A", "hip B", "knee B")
ACTION_BINS = 20


def evaluate_across_methods(
    histories: Sequence[PoetHistory], settings: GeneralizationSettings, evaluator: EpisodeEvaluator
) -> pd.DataFrame:
    """Evaluate each run's latest agents on every other run's latest environments (figure 6d).

    Returns:
        A row for each `agent` of a `method` on each `environment` of another method, the `host`,
        with the mean and the maximum over pushes and the band of `BANDS` in which each falls.

    Raises:
        InputError: The runs differ in their walker settings, so scores are not comparable.
    """
    walkers = [history.settings.walker.model_dump() for history in histories]
    if keys := sorted(
        {key for w in walkers for key, value in w.items() if value != walkers[0][key]}
    ):
        raise InputError(
            f"histories must share their walker settings; got different values of {', '.join(keys)}"
        )
    latest = [history.best_agents[-settings.latest_environments :] for history in histories]
    parts = [
        _evaluate_pairings(
            source, agents, host, [agent.environment for agent in host_agents], settings, evaluator
        )
        for source, agents in zip(histories, latest, strict=True)
        for host, host_agents in zip(histories, latest, strict=True)
        if host is not source
    ]
    return (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=TEST_COLUMNS["across"])
    )


def evaluate_within_run(
    history: PoetHistory, settings: GeneralizationSettings, evaluator: EpisodeEvaluator
) -> pd.DataFrame:
    """Evaluate a run's first solvers on each other's environments (figures 6a to 6c).

    The columns are those of `evaluate_across_methods`. A run that solved nothing has no rows.
    """
    solvers = history.solvers[: settings.own_environments]
    environments = [solver.environment for solver in solvers]
    return _evaluate_pairings(history, solvers, history, environments, settings, evaluator)


def compute_action_distribution(
    history: PoetHistory, settings: GeneralizationSettings, evaluator: EpisodeEvaluator
) -> pd.DataFrame:
    """Return the action histograms of a run's latest agents on their environments (figure 7).

    Returns:
        For each joint, the `share` of steps in each bin around `action`, and the `deviation` of
        its actions.
    """
    edges = np.linspace(-1, 1, ACTION_BINS + 1)
    centers = np.round((edges[:-1] + edges[1:]) / 2, 6)
    agents = history.best_agents[-settings.recorded_agents :]
    courses = [history.environments[agent.environment].course for agent in agents]
    episodes = evaluator.record_episodes([agent.controller for agent in agents], courses)
    actions = np.clip(np.concatenate([episode.actions for episode in episodes]), -1, 1)
    rows = [
        (history.name, history.seed, joint, center, steps / len(values), values.std(), len(values))
        for joint, values in zip(JOINTS, actions.T, strict=True)
        for center, steps in zip(centers, np.histogram(values, edges)[0], strict=True)
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS["actions"])


def _evaluate_pairings(
    source: PoetHistory,
    agents: Sequence[Snapshot],
    host: PoetHistory,
    environments: Sequence[int],
    settings: GeneralizationSettings,
    evaluator: EpisodeEvaluator,
) -> pd.DataFrame:
    # All agents get the same pushes on an environment, and its notches are unchanged.
    context = IterationContext(host.settings, evaluator, host.seed)
    courses = [
        Course(host.environments[index].heights, push)
        for index in environments
        for push in context.sample_pushes(Substream.GENERALIZATION_PUSHES, settings.episodes, index)
    ]
    controllers = [agent.controller for agent in agents]
    returns = evaluator.compute_returns(controllers, courses, "generalization")
    returns = returns.reshape(-1, settings.episodes)
    solved = host.settings.thresholds.solved
    mastered = max(solved, compute_course_ratio(host.settings.walker) * settings.mastered_score)
    mean, maximum = returns.mean(axis=1), returns.max(axis=1)
    pairings = [
        (source.name, source.seed, agent.environment, host.name, environment)
        for agent in agents
        for environment in environments
    ]
    bands = (np.take(BANDS, np.digitize(score, [solved, mastered])) for score in (mean, maximum))
    results = dict(zip(RESULT_COLUMNS, (mean, maximum, *bands), strict=True))
    return pd.DataFrame(pairings, columns=PAIRING_COLUMNS).assign(**results)
