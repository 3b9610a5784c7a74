"""Batched evaluation and counting of episodes."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from openended.base.runtime import Device
from openended.poet.protocols import Agent, Proposal
from openended.poet.records import Course, concatenate_controllers
from openended.poet.settings import compute_course_ratio
from openended.walker.controllers import Controllers
from openended.walker.episodes import Episodes, evaluate
from openended.walker.model import FALL_REWARD
from openended.walker.settings import WalkerSettings

# Bounds the memory of a batch of tests, and is large enough to occupy a GPU.
_MAX_BATCH_EPISODES = 32_768

type Job = tuple[Callable[[], Proposal | None], Course]
"""A function that creates a proposal, and the course on which to evaluate it."""


class RecordedEpisode(NamedTuple):
    """An episode's return, its poses (steps + 1, 5, 3) and its actions (steps, 4)."""

    score: float
    poses: np.ndarray
    actions: np.ndarray


class EpisodeEvaluator:
    """Evaluates controllers on the walker, and counts episodes and steps by purpose.

    The penalty for falling is scaled with the course length, like the score thresholds. On a short
    course, a fall just before the finish would otherwise fail the minimal criterion, and standing
    still would score higher than most attempts to walk.

    Where a method takes `pushes`, it runs one episode for each of them, or, if `pushes` is None,
    one episode with the course's fixed push.

    Attributes:
        costs: The cumulative counts, with the keys ``episodes_PURPOSE`` and ``steps_PURPOSE``.
    """

    def __init__(self, settings: WalkerSettings, device: Device, threads: int) -> None:
        self._settings, self._device, self._threads = settings, device, threads
        self._fall_correction = FALL_REWARD * (compute_course_ratio(settings) - 1)
        self.costs: Counter[str] = Counter()

    def run_jobs(
        self, jobs: Sequence[Job], purpose: str, pushes: np.ndarray | None = None
    ) -> list[Agent]:
        """Evaluate the proposals of `jobs` as one batch and return the updated agents.

        A job whose proposal is None contributes no agent.
        """
        with ThreadPoolExecutor(self._threads) as pool:
            created = zip(pool.map(lambda job: job[0](), jobs), jobs, strict=True)
            pending = [(proposal, course) for proposal, (_, course) in created if proposal]
            if not pending:
                return []
            proposals, courses = zip(*pending, strict=True)
            sizes = [len(proposal.controllers) for proposal in proposals]
            episodes = self._run_episodes(
                concatenate_controllers([proposal.controllers for proposal in proposals]),
                courses,
                np.repeat(np.arange(len(courses)), sizes),
                pushes,
            )
            bounds = np.cumsum(sizes)[:-1]
            steps = np.split(episodes.steps.reshape(sum(sizes), -1), bounds)
            for proposal, proposal_steps in zip(proposals, steps, strict=True):
                scoring_count = proposal.incumbent_count if purpose == "optimisation" else 0
                self._add_costs("scoring", proposal_steps[:scoring_count])
                self._add_costs(purpose, proposal_steps[scoring_count:])
            returns = np.split(episodes.returns.reshape(sum(sizes), -1).mean(axis=1), bounds)
            return list(pool.map(lambda p, values: p.apply_returns(values), proposals, returns))

    def compute_returns(
        self,
        controllers: Sequence[Controllers],
        courses: Sequence[Course],
        purpose: str,
        pushes: np.ndarray | None = None,
        mask: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the (controllers, courses, pushes) returns of single controllers.

        Pairings outside the boolean `mask` (controllers, courses) are not run, and are NaN.
        """
        push_count = 1 if pushes is None else len(pushes)
        returns = np.full((len(controllers), len(courses), push_count), np.nan)
        rows, columns = np.nonzero(np.ones(returns.shape[:2]) if mask is None else mask)
        batch_size = _MAX_BATCH_EPISODES // push_count
        for start in range(0, len(rows), batch_size):
            row, column = (indices[start : start + batch_size] for indices in (rows, columns))
            batch = concatenate_controllers(controllers).take(row)
            episodes = self._run_episodes(batch, courses, column, pushes)
            returns[row, column] = episodes.returns.reshape(-1, push_count)
            self._add_costs(purpose, episodes.steps)
        return returns

    def record_episodes(
        self, controllers: Sequence[Controllers], courses: Sequence[Course]
    ) -> list[RecordedEpisode]:
        """Record one episode of each single controller on the course with the same index."""
        batch = concatenate_controllers(controllers)
        episodes = self._run_episodes(batch, courses, np.arange(len(courses)), None, record=True)
        assert episodes.poses is not None
        assert episodes.actions is not None
        return [
            RecordedEpisode(score, poses[: steps + 1], actions[:steps])
            for score, steps, poses, actions in zip(
                episodes.returns, episodes.steps, episodes.poses, episodes.actions, strict=True
            )
        ]

    def _run_episodes(
        self,
        controllers: Controllers,
        courses: Sequence[Course],
        course_indices: np.ndarray,
        pushes: np.ndarray | None,
        record: bool = False,
    ) -> Episodes:
        if pushes is None:
            episode_pushes = np.array([course.push for course in courses])[course_indices]
        else:
            episode_pushes = np.tile(pushes, len(controllers))
            course_indices = np.repeat(course_indices, len(pushes))
            if len(pushes) > 1:
                controllers = controllers.take(np.repeat(np.arange(len(controllers)), len(pushes)))
        episodes = evaluate(
            controllers,
            np.array([course.heights for course in courses])[course_indices],
            episode_pushes,
            settings=self._settings,
            device=self._device,
            threads=self._threads,
            record=record,
        )
        return replace(episodes, returns=episodes.returns + self._fall_correction * episodes.fell)

    def _add_costs(self, purpose: str, steps: np.ndarray) -> None:
        self.costs[f"episodes_{purpose}"] += steps.size
        self.costs[f"steps_{purpose}"] += int(steps.sum())
