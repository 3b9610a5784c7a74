"""The outer loop that all methods share (figure 1 of the ATEP paper)."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from openended.base.errors import InputError
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator, Job
from openended.poet.protocols import PoetParts
from openended.poet.records import ITERATION_DTYPE, NONE
from openended.poet.reproduction import select_child
from openended.poet.settings import PoetSettings
from openended.poet.state import Pair, RunState
from openended.poet.terrains import create_environment
from openended.poet.transfer import TransferResult, TransferRound
from openended.poet.validation import record_fixed_push_solvers, validate_candidates
from openended.storage.hdf5 import StateDict

# A first agent makes progress once it reaches this fraction of the solving score.
_MIN_PROGRESS = 1 / 8


class IterationMetrics(NamedTuple):
    """The metrics of a run in progress, as passed to `watch`.

    Attributes:
        iteration: The number of completed iterations.
        annecs, validated_annecs: The latest values of the `PoetHistory` properties. The second is
            None with fixed pushes, where solvers are validated only after the run.
        best_score: The highest score of the active pairs in the latest iteration.
        transfer_count, environment_count: Totals since the start of the run.
    """

    iteration: int
    annecs: int
    validated_annecs: int | None
    best_score: float
    transfer_count: int
    environment_count: int


class PoetLoop:
    """A run in progress, which starts with one environment and an untrained agent."""

    def __init__(
        self, parts: PoetParts, settings: PoetSettings, seed: int, evaluator: EpisodeEvaluator
    ) -> None:
        self._parts, self._settings = parts, settings
        self._context = context = IterationContext(settings, evaluator, seed)
        generator = parts.terrain_generator
        parameters = generator.sample(context.create_rng(Substream.FIRST_TERRAIN))
        environment = create_environment(generator, parameters, settings.walker.course_points, 0)
        agent = parts.agent_factory.create_agent(context.create_rng(Substream.NEW_AGENT))
        self.state = RunState([environment], [Pair(0, environment.course, agent)])

    def load_state_dict(self, state: StateDict) -> None:
        """Continue from the stored state of a run with the same parts, settings and seed."""
        self.state = RunState.from_state_dict(state, self._parts.agent_factory)

    def run_iteration(self) -> None:
        """Optimize every pair; run reproduction, validation and transfer at their intervals."""
        loop, iteration = self._settings.loop, self.state.iteration
        context = replace(self._context, iteration=iteration)
        context.evaluator.costs.clear()
        if iteration and iteration % loop.reproduction_interval == 0:
            self._admit_child(context)
        if self._is_first_agent_stalled():
            agent = self._parts.agent_factory.create_agent(context.create_rng(Substream.NEW_AGENT))
            self.state.pairs[0] = replace(self.state.pairs[0], agent=agent)
        self._optimize_pairs(context)
        row, scores = self._summarize_pairs()
        if iteration % loop.snapshot_interval == 0:
            self.state.snapshots += [pair.recent[-1] for pair in self.state.pairs]
        if not self._settings.has_fresh_pushes:
            record_fixed_push_solvers(self.state, context)
        elif (iteration + 1) % loop.validation_interval == 0:
            validate_candidates(self.state, context)
        if iteration % loop.transfer_interval == 0 and len(self.state.pairs) > 1:
            row["transfers_tested"], row["transfers_accepted"], _ = self._transfer_agents(context)
        for column, amount in context.evaluator.costs.items():
            row[column] = amount
        self.state.log.append(row)
        self.state.scores.append(scores)

    def compute_metrics(self) -> IterationMetrics:
        """Return the metrics after the latest iteration."""
        state = self.state
        counted = [e for e in state.environments if e.challenging and e.solved != NONE]
        validated_count = sum(e.descent <= self._settings.loop.max_descent for e in counted)
        return IterationMetrics(
            state.iteration,
            len(counted),
            validated_count if self._settings.has_fresh_pushes else None,
            float(np.nanmax(state.scores[-1])),
            len(state.transfers),
            len(state.environments),
        )

    def _is_first_agent_stalled(self) -> bool:
        """Return whether a period of `restart_after` iterations has ended without progress."""
        state, period = self.state, self._settings.loop.restart_after
        if not period or not state.iteration or state.iteration % period or state.solvers:
            return False
        best_score = max(scores[0] for scores in state.scores[-period:])
        return bool(best_score < _MIN_PROGRESS * self._settings.thresholds.solved)

    def _admit_child(self, context: IterationContext) -> None:
        state = self.state
        if (selected := select_child(state, self._parts, context)) is None:
            return
        environment, agent = selected
        state.pairs.append(Pair(len(state.environments), environment.course, agent))
        state.environments.append(environment)
        if len(state.pairs) > self._settings.loop.active_pairs:
            oldest = state.pairs.pop(0)
            state.archive.append(oldest.create_snapshot(context.iteration - 1))
            state.update_environment(oldest.environment, archived=context.iteration)

    def _optimize_pairs(self, context: IterationContext) -> None:
        pairs = self.state.pairs
        jobs: list[Job] = []
        for pair in pairs:
            rng = context.create_rng(Substream.OPTIMIZATION, pair.environment)
            jobs.append((partial(pair.agent.propose_step, context.iteration, rng), pair.course))
        for index, agent in enumerate(context.run_jobs(jobs, "optimisation")):
            pair = replace(pairs[index], agent=agent)
            recent = (*pair.recent, pair.create_snapshot(context.iteration))
            pairs[index] = replace(pair, recent=recent[-self._settings.loop.recent_scores :])

    def _summarize_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the iteration's `log` row, without costs and transfers, and its `scores` row."""
        agents = [pair.agent for pair in self.state.pairs]
        scores = np.full(self._settings.loop.active_pairs, np.nan, np.float32)
        scores[: len(agents)] = [agent.score for agent in agents]
        row = np.zeros((), ITERATION_DTYPE)
        row["active"], row["archived"] = len(agents), len(self.state.archive)
        row["fitness"] = np.mean([agent.score for agent in agents])
        row["hidden_nodes"] = np.mean([agent.hidden_nodes for agent in agents])
        return row, scores

    def _transfer_agents(self, context: IterationContext) -> TransferResult:
        pairs = self.state.pairs
        result = self._parts.transfer_rule(TransferRound(tuple(pairs), context))
        if not isinstance(result, TransferResult):
            raise InputError(
                "transfer: the rule must return a TransferResult, such as that of "
                f"transfer_round.copy_agents({{target: source}}); got {result!r:.200}"
            )
        for target, (source, agent) in sorted(result.replacements.items()):
            pairs[target] = replace(pairs[target], agent=agent)
            self.state.transfers.append(
                (context.iteration, pairs[source].environment, pairs[target].environment)
            )
        if not self._settings.has_fresh_pushes:
            record_fixed_push_solvers(self.state, context)
        return result
