"""The settings, random number generators and start pushes of one iteration."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, unique

import numpy as np

from openended.base.seeding import Stream, create_rng
from openended.poet.evaluator import EpisodeEvaluator, Job
from openended.poet.protocols import Agent
from openended.poet.records import Course
from openended.poet.settings import PoetSettings
from openended.walker.controllers import Controllers
from openended.walker.model import MAX_START_PUSH


@unique
class Substream(IntEnum):
    """The IDs of a POET run's random number streams. Changing a value changes results."""

    FIRST_TERRAIN = 0
    NEW_AGENT = 1
    OPTIMIZATION = 2
    FINE_TUNING = 3
    TRANSFER_RULE = 4
    CHILDREN = 5
    ADAPTATION = 6
    GENERALIZATION_PUSHES = 7
    OPTIMIZATION_PUSHES = 8
    RESTART_PUSHES = 9
    TRANSFER_PUSHES = 10
    PARENT_PUSHES = 11
    ADMISSION_PUSHES = 12
    SCREENING_PUSHES = 13
    VALIDATION_PUSHES = 14
    HELD_OUT_PUSHES = 15
    BENCHMARK_PUSHES = 16


@dataclass(frozen=True)
class IterationContext:
    """The dependencies shared by all stages of one iteration.

    Each generator depends only on the seed, the iteration and its substream. A checkpoint therefore
    stores no generator, and the order in which threads draw does not affect results.
    """

    settings: PoetSettings
    evaluator: EpisodeEvaluator
    seed: int
    iteration: int = 0

    def create_rng(self, substream: Substream, *indices: int) -> np.random.Generator:
        """Return the generator of `substream`; `indices` separate its uses within an iteration."""
        return create_rng(self.seed, Stream.POET, self.iteration, substream, *indices)

    def sample_pushes(self, substream: Substream, count: int, *indices: int) -> np.ndarray:
        """Return `count` start pushes in newtons, uniformly distributed."""
        return self.create_rng(substream, *indices).uniform(-MAX_START_PUSH, MAX_START_PUSH, count)

    def run_jobs(
        self,
        jobs: Sequence[Job],
        purpose: str,
        substream: Substream = Substream.OPTIMIZATION_PUSHES,
    ) -> list[Agent]:
        """Evaluate the proposals of `jobs` on the training pushes and return the updated agents."""
        pushes = self._select_pushes(substream, self.settings.loop.training_pushes)
        return self.evaluator.run_jobs(jobs, purpose, pushes)

    def estimate_returns(
        self,
        controllers: Sequence[Controllers],
        courses: Sequence[Course],
        purpose: str,
        substream: Substream,
        mask: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return (controllers, courses) mean returns on the test pushes; NaN outside `mask`."""
        pushes = self._select_pushes(substream, self.settings.loop.test_pushes)
        returns = self.evaluator.compute_returns(controllers, courses, purpose, pushes, mask)
        return np.asarray(returns.mean(axis=-1))

    def _select_pushes(self, substream: Substream, count: int) -> np.ndarray | None:
        """Return `count` sampled pushes, or None if the run uses each course's fixed push."""
        return self.sample_pushes(substream, count) if self.settings.has_fresh_pushes else None
