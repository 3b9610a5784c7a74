"""The built-in transfer rules, and the operations from which a rule is built.

Every rule reads the pairs as they were before the round, and gives each target at most one agent.
Sources and targets are indices into `TransferRound.pairs`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import NamedTuple, cast

import numpy as np

from openended.base.errors import InputError
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import Job
from openended.poet.protocols import Agent, SpeciesAgent
from openended.poet.state import Pair
from openended.walker.controllers import Controllers

_RANDOM_SAMPLE_SIZE = 5
_SMALL_RANDOM_SAMPLE_SIZE = 2


class TransferResult(NamedTuple):
    """The result of one transfer round.

    Attributes:
        tested_count: The number of ordered (source, target) pairs that the rule considered.
        accepted_count: The number of those pairs that the rule accepted.
        replacements: The source and the new agent of each target.
    """

    tested_count: int
    accepted_count: int
    replacements: dict[int, tuple[int, Agent]]


@dataclass(frozen=True, eq=False)
class TransferRound:
    """The argument of a transfer rule.

    Attributes:
        pairs: The active pairs, oldest first. There are at least two.
    """

    pairs: Sequence[Pair]
    context: IterationContext

    @cached_property
    def rng(self) -> np.random.Generator:
        """The generator for the rule's random choices in this round."""
        return self.context.create_rng(Substream.TRANSFER_RULE)

    def evaluate_champions(self, mask: np.ndarray | None = None) -> np.ndarray:
        """Return the (source, target) mean returns of all champions on all active environments."""
        return self.evaluate_controllers([pair.agent.champion for pair in self.pairs], mask)

    def evaluate_controllers(
        self, controllers: Sequence[Controllers], mask: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the (controllers, targets) mean returns; NaN outside the boolean `mask`."""
        courses = [pair.course for pair in self.pairs]
        substream = Substream.TRANSFER_PUSHES
        return self.context.estimate_returns(controllers, courses, "transfer", substream, mask)

    def copy_agents(self, sources: Mapping[int, int]) -> TransferResult:
        """Assign each target a copy of its source's agent; `sources` maps target to source.

        A target that is its own source keeps its agent.

        Raises:
            InputError: `sources` is not a mapping between indices into `pairs`.
        """
        count = len(self.pairs)
        if not isinstance(sources, Mapping) or not all(
            isinstance(index, Integral) and 0 <= index < count
            for index in (*sources, *sources.values())
        ):
            raise InputError(
                f"transfer: copy_agents expects {{target: source}} with indices from 0 to "
                f"{count - 1}; got {sources!r:.200}"
            )
        sources = {int(target): int(s) for target, s in sources.items() if target != s}
        jobs = [
            (self.pairs[source].agent.propose_restart, self.pairs[target].course)
            for target, source in sources.items()
        ]
        replacements = _run_replacement_jobs(sources, jobs, self.context)
        return TransferResult(count * (count - 1), len(sources), replacements)


def transfer_by_fitness(transfer_round: TransferRound) -> TransferResult:
    """Apply the rule of Enhanced POET, which with NEAT agents is ATEP's FBT (algorithm 2).

    A source's champion must outscore the target's recent champions on the target, both before and
    after one step of fine-tuning. The best fine-tuned agent replaces the target's agent.
    """
    pairs = transfer_round.pairs
    thresholds = _compute_best_recent_scores(transfer_round)
    off_diagonal = ~np.eye(len(pairs), dtype=bool)
    candidates = np.argwhere(transfer_round.evaluate_champions(off_diagonal) > thresholds).tolist()
    accepted_count = 0
    best_scores = thresholds.copy()
    replacements: dict[int, tuple[int, Agent]] = {}
    # Batches of len(pairs) proposals need no more memory than an optimization step.
    for start in range(0, len(candidates), len(pairs)):
        batch = candidates[start : start + len(pairs)]
        agents, scores = _fine_tune_agents(transfer_round, batch)
        for (source, target), agent, score in zip(batch, agents, scores, strict=True):
            accepted_count += int(score > thresholds[target])
            if score > best_scores[target]:
                best_scores[target], replacements[target] = score, (source, agent)
    return TransferResult(int(off_diagonal.sum()), accepted_count, replacements)


def transfer_by_species(transfer_round: TransferRound) -> TransferResult:
    """Apply ATEP's SBT (algorithm 1), which ignores scores.

    If the distance between two champions is within the species threshold, the source champion's
    species replaces the target champion's species. The nearest source is used for each target.
    """
    pairs, context = transfer_round.pairs, transfer_round.context
    agents = [cast(SpeciesAgent, pair.agent) for pair in pairs]
    distances = np.array([agent.compute_distances(agents) for agent in agents])
    np.fill_diagonal(distances, np.inf)
    is_near = distances <= context.settings.neat.species_threshold
    sources = {t: int(distances[t].argmin()) for t in range(len(pairs)) if is_near[t].any()}
    jobs = [
        (partial(agents[target].propose_species_transfer, agents[source]), pairs[target].course)
        for target, source in sources.items()
    ]
    replacements = _run_replacement_jobs(sources, jobs, context)
    return TransferResult(len(pairs) * (len(pairs) - 1), int(is_near.sum()), replacements)


def transfer_at_random(transfer_round: TransferRound) -> TransferResult:
    """Apply ATEP's RT (random transfer) to a sample of pairs, drawn with replacement.

    Each sampled pair receives the agent of the last sampled pair other than itself.
    """
    count = len(transfer_round.pairs)
    size = _RANDOM_SAMPLE_SIZE if count >= _RANDOM_SAMPLE_SIZE else _SMALL_RANDOM_SAMPLE_SIZE
    sample = transfer_round.rng.integers(count, size=size).tolist()
    sources = {target: source for source in sample for target in sample if source != target}
    tested_count = len(sources) * (len(sources) - 1)
    replacements = transfer_round.copy_agents(sources).replacements
    return TransferResult(tested_count, tested_count, replacements)


def skip_transfer(transfer_round: TransferRound) -> TransferResult:
    """Apply ATEP's NT (no transfer), which replaces no agent."""
    return TransferResult(0, 0, {})


def _compute_best_recent_scores(transfer_round: TransferRound) -> np.ndarray:
    """Return the highest score of each pair's recent champions, on the pushes of the round."""
    pairs = transfer_round.pairs
    if not transfer_round.context.settings.has_fresh_pushes:
        return np.array([max(snapshot.score for snapshot in pair.recent) for pair in pairs])
    controllers = [snapshot.controller for pair in pairs for snapshot in pair.recent]
    mask = np.repeat(np.eye(len(pairs), dtype=bool), [len(pair.recent) for pair in pairs], axis=0)
    return np.asarray(np.nanmax(transfer_round.evaluate_controllers(controllers, mask), axis=0))


def _fine_tune_agents(
    transfer_round: TransferRound, batch: Sequence[Sequence[int]]
) -> tuple[list[Agent], list[float]]:
    """Fine-tune each (source, target) of `batch`; return the agents and their scores."""
    pairs, context = transfer_round.pairs, transfer_round.context
    jobs: list[Job] = []
    for source, target in ((pairs[source], pairs[target]) for source, target in batch):
        rng = context.create_rng(Substream.FINE_TUNING, source.environment, target.environment)
        propose = partial(source.agent.propose_fine_tuning, target.agent, context.iteration, rng)
        jobs.append((propose, target.course))
    tuned = context.run_jobs(jobs, "transfer")
    jobs = [(agent.propose_restart, job[1]) for agent, job in zip(tuned, jobs, strict=True)]
    agents = context.run_jobs(jobs, "transfer", Substream.RESTART_PUSHES)
    if not context.settings.has_fresh_pushes:
        return agents, [agent.score for agent in agents]
    mask = np.eye(len(pairs), dtype=bool)[[target for _, target in batch]]
    returns = transfer_round.evaluate_controllers([agent.champion for agent in agents], mask)
    return agents, returns[mask].tolist()


def _run_replacement_jobs(
    sources: Mapping[int, int], jobs: Sequence[Job], context: IterationContext
) -> dict[int, tuple[int, Agent]]:
    agents = context.run_jobs(jobs, "transfer", Substream.RESTART_PUSHES)
    return dict(zip(sources, zip(sources.values(), agents, strict=True), strict=True))
