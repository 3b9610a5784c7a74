"""Agents and episodes whose returns a test specifies, behind a real `EpisodeEvaluator`."""

from dataclasses import dataclass, replace

import numpy as np

from openended.poet import evaluator
from openended.poet.context import IterationContext
from openended.poet.protocols import Proposal
from openended.poet.records import Course, Snapshot
from openended.poet.settings import PoetSettings
from openended.poet.state import Pair
from openended.walker.controllers import DenseControllers
from openended.walker.episodes import Episodes

TUNED = 100


@dataclass(frozen=True)
class FakeAgent:
    """An agent identified by `number`, to which fine-tuning and adaptation add `TUNED`."""

    number: int
    score: float = 0.0
    adapts: bool = False

    @property
    def champion(self):
        return DenseControllers([np.zeros((1, 24, 4))], [np.full((1, 4), self.number)])

    def propose_restart(self):
        return Proposal(self.champion, 1, lambda returns: replace(self, score=returns[0]))

    def propose_fine_tuning(self, target, iteration, rng):
        return Proposal(self.champion, 1, lambda _: FakeAgent(self.number + TUNED))

    def propose_adaptation(self, rng):
        return self.propose_fine_tuning(self, 0, rng) if self.adapts else None


def create_fake_context(monkeypatch, compute_return, **settings):
    """Return a context in which an episode's return is `compute_return(number, course, push)`.

    A course is identified by its last height. A NEAT network's number is its sum of weights.
    """

    def evaluate(controllers, heights, pushes, **_):
        count = len(controllers)
        if isinstance(controllers, DenseControllers):
            numbers = controllers.biases[0][:, 0].astype(int)
        else:
            starts = controllers.link_start[controllers.node_start[:-1]]
            numbers = np.add.reduceat(controllers.weight, starts)
        episodes = zip(numbers, heights[:, -1], pushes, strict=True)
        returns = np.array([compute_return(*episode) for episode in episodes], float)
        return Episodes(returns, np.full(count, 10), np.zeros(count, bool), np.zeros(count, bool))

    monkeypatch.setattr(evaluator, "evaluate", evaluate)
    settings = PoetSettings(**settings)
    return IterationContext(settings, evaluator.EpisodeEvaluator(settings.walker, "cpu", 1), 0)


def create_course(index):
    return Course(np.full(200, float(index)))


def create_pairs(agents, iteration=0):
    """Return pairs whose only recent champion is the current one, on `create_course(index)`."""
    return [
        Pair(
            index,
            create_course(index),
            agent,
            (Snapshot(index, iteration, agent.score, agent.champion),),
        )
        for index, agent in enumerate(agents)
    ]
