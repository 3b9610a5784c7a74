"""New environments: mutation, the minimal criterion, and admission of the most novel child."""

import json
from functools import partial

import numpy as np

from openended.base.errors import InputError
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator, Job
from openended.poet.novelty import compute_descriptors, compute_novelty
from openended.poet.protocols import Agent, PoetParts, TerrainGenerator
from openended.poet.records import NONE, Environment
from openended.poet.state import RunState
from openended.poet.terrains import create_environment
from openended.walker.controllers import Controllers


def select_child(
    state: RunState, parts: PoetParts, context: IterationContext
) -> tuple[Environment, Agent] | None:
    """Return the most novel child on which the best active agent meets the minimal criterion.

    Returns:
        The child and its first agent, or None if no child qualifies.
    """
    children = _sample_viable_children(state, parts.terrain_generator, context)
    if not children:
        return None
    thresholds, evaluator = context.settings.thresholds, context.evaluator
    archived = [champion.controller for champion in state.archive]
    active = [pair.agent.champion for pair in state.pairs]
    # PATA-EC uses each environment's fixed push, so that the archive's returns can be cached.
    update_archive_returns(state, evaluator)
    courses = [environment.course for environment in state.environments]
    active_returns = evaluator.compute_returns(active, courses, "novelty")[..., 0]
    courses = [child.course for child in children]
    child_returns = evaluator.compute_returns(archived + active, courses, "novelty")[..., 0]
    novelties = compute_novelty(
        compute_descriptors(child_returns, thresholds),
        compute_descriptors(np.vstack([state.archive_returns, active_returns]), thresholds),
        context.settings.loop.neighbours,
    )

    for index in np.argsort(-novelties, kind="stable").tolist():
        child = children[index]._replace(novelty=float(novelties[index]))
        archived_returns, returns = np.split(child_returns[:, index], [len(archived)])
        if context.settings.has_fresh_pushes:
            returns = _estimate_child_returns(active, child, context)
        # Adaptation can only raise the best return, so a child that is too easy stays too easy.
        if returns.max() > thresholds.too_easy_above:
            continue
        adapted = _adapt_agents(state, child, index, context)
        champions = [agent.champion for agent in adapted]
        returns = np.concatenate([returns, _estimate_child_returns(champions, child, context)])
        best = int(returns.argmax())
        if thresholds.meets_criterion(returns[best]):
            if context.settings.has_fresh_pushes:
                archived_returns = _estimate_child_returns(archived, child, context)
            best_archived = archived_returns.max(initial=-np.inf)
            child = child._replace(
                donor=state.pairs[best % len(active)].environment,
                challenging=thresholds.meets_criterion(max(returns[best], best_archived)),
                challenging_to_archive=thresholds.meets_criterion(best_archived),
            )
            best_agent = [*(pair.agent for pair in state.pairs), *adapted][best]
            return _assign_first_agent(child, best_agent, state, parts, context)
    return None


def update_archive_returns(state: RunState, evaluator: EpisodeEvaluator) -> None:
    """Extend `state.archive_returns` to all archived champions and all environments."""
    row_count, column_count = state.archive_returns.shape
    missing = np.ones((len(state.archive), len(state.environments)), bool)
    missing[:row_count, :column_count] = False
    returns = evaluator.compute_returns(
        [champion.controller for champion in state.archive],
        [environment.course for environment in state.environments],
        "novelty",
        mask=missing,
    )[..., 0]
    returns[:row_count, :column_count] = state.archive_returns
    state.archive_returns = returns


def _sample_viable_children(
    state: RunState, generator: TerrainGenerator, context: IterationContext
) -> list[Environment]:
    """Mutate solved environments; keep children whose parent agent meets the minimal criterion."""
    settings = context.settings
    if settings.has_fresh_pushes:
        parents = [pair for pair in state.pairs if pair.environment in state.solvers]
    else:
        parents = [pair for pair in state.pairs if pair.agent.score >= settings.thresholds.solved]
    if not parents:
        return []
    rng = context.create_rng(Substream.CHILDREN)
    parent_indices = rng.integers(len(parents), size=settings.loop.children)
    children = []
    for parent in (parents[index].environment for index in parent_indices):
        parameters = generator.mutate(json.loads(state.environments[parent].terrain), rng)
        point_count = settings.walker.course_points
        children.append(
            create_environment(generator, parameters, point_count, context.iteration, parent)
        )
    if len(shapes := {e.heights.shape for e in (state.environments[0], *children)}) > 1:
        raise InputError(f"terrain: all heights must have one shape; got {sorted(shapes)}")
    returns = context.estimate_returns(
        [parent.agent.champion for parent in parents],
        [child.course for child in children],
        "criterion",
        Substream.PARENT_PUSHES,
        mask=np.arange(len(parents))[:, None] == parent_indices,
    )
    return [
        child
        for index, child in enumerate(children)
        if settings.thresholds.meets_criterion(returns[parent_indices[index], index])
    ]


def _estimate_child_returns(
    controllers: list[Controllers], child: Environment, context: IterationContext
) -> np.ndarray:
    substream = Substream.ADMISSION_PUSHES
    return context.estimate_returns(controllers, [child.course], "criterion", substream)[:, 0]


def _adapt_agents(
    state: RunState, child: Environment, child_index: int, context: IterationContext
) -> list[Agent]:
    jobs: list[Job] = []
    for pair in state.pairs:
        rng = context.create_rng(Substream.ADAPTATION, child_index, pair.environment)
        jobs.append((partial(pair.agent.propose_adaptation, rng), child.course))
    return context.run_jobs(jobs, "criterion")


def _assign_first_agent(
    child: Environment,
    best_agent: Agent,
    state: RunState,
    parts: PoetParts,
    context: IterationContext,
) -> tuple[Environment, Agent]:
    if parts.inheritance == "fresh":
        rng = context.create_rng(Substream.NEW_AGENT)
        return child._replace(donor=NONE), parts.agent_factory.create_agent(rng)
    source = best_agent
    if parts.inheritance == "parent":
        child = child._replace(donor=child.parent)
        source = next(pair.agent for pair in state.pairs if pair.environment == child.parent)
    jobs = [(source.propose_restart, child.course)]
    return child, context.run_jobs(jobs, "criterion", Substream.RESTART_PUSHES)[0]
