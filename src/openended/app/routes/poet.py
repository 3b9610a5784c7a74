"""Routes for a POET run's environments and for replays of its agents."""

import threading
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from openended.base.errors import InputError
from openended.figures.atep.environments import compute_tree_rows
from openended.figures.atep.networks import compute_node_positions
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.poet.records import Snapshot
from openended.walker import model
from openended.walker.controllers import ACTIONS, OBSERVATIONS, Controllers, GraphControllers
from openended.walker.courses import get_ground_vertices


def create_poet_router(open_history: Callable[[str], PoetHistory]) -> APIRouter:
    router = APIRouter(prefix="/poet/{key}")
    simulation_lock = threading.Lock()

    @router.get("/summary")
    def get_summary(key: str) -> dict[str, Any]:
        history = open_history(key)
        is_validated = history.settings.has_fresh_pushes
        rows = compute_tree_rows([environment.parent for environment in history.environments])
        return {
            "name": history.name,
            "seed": history.seed,
            "iterationCount": len(history.iterations),
            "annecs": int(history.annecs[-1]),
            # With fixed pushes, `validated_annecs` would first simulate every solver many times.
            "validatedAnnecs": int(history.validated_annecs[-1]) if is_validated else None,
            "validationEpisodeCount": history.settings.loop.validation_pushes
            if is_validated
            else 0,
            "solvingScore": history.settings.thresholds.solved,
            "environments": [
                {
                    "row": int(row),
                    "parent": environment.parent,
                    "created": environment.created,
                    "solved": environment.solved,
                    "archived": environment.archived,
                    "ground": get_ground_vertices(environment.heights).round(3).tolist(),
                }
                for environment, row in zip(history.environments, rows, strict=True)
            ],
        }

    @router.get("/environments/{environment}/episode")
    def replay_episode(key: str, environment: int, agent: int = 0) -> Response:
        history = open_history(key)
        agents = _list_agents(history, environment)
        if not 0 <= agent < len(agents):
            raise InputError(f"agent: expected 0 to {len(agents) - 1}, got {agent}")
        controller, course = agents[agent][1].controller, history.environments[environment].course
        with simulation_lock:
            (episode,) = EpisodeEvaluator(history.settings.walker, "cpu", 1).record_episodes(
                [controller], [course]
            )
        return JSONResponse(
            {
                "agents": [
                    {
                        "iteration": snapshot.iteration,
                        "environment": snapshot.environment,
                        "role": role,
                    }
                    for role, snapshot in agents
                ],
                "storedScore": agents[agent][1].score,
                "score": float(episode.score),
                "poses": episode.poses.astype(float).round(3).tolist(),
                "outlines": [outline.tolist() for outline in model.POLYGONS],
                "timeStep": model.TIME_STEP,
                "finish": model.get_finish_position(len(course.heights)),
                "network": describe_network(controller),
            }
        )

    return router


def describe_network(controller: Controllers) -> dict[str, Any]:
    """Return node positions in the unit square, and links as (source, target, weight)."""
    if isinstance(controller, GraphControllers):
        node_count, source, weight = len(controller.bias), controller.source, controller.weight
        target = controller.target
    else:
        node_count = sum(controller.widths)
        layers = np.split(
            np.arange(OBSERVATIONS + node_count),
            OBSERVATIONS + np.cumsum([0, *controller.widths[:-1]]),
        )
        endpoints = [np.meshgrid(*pair, indexing="ij") for pair in pairwise(layers)]
        source, target = np.hstack([np.reshape(pair, (2, -1)) for pair in endpoints])
        weight = np.concatenate([layer.ravel() for layer in controller.weights])
    return {
        "inputCount": OBSERVATIONS,
        "outputCount": ACTIONS,
        "nodes": compute_node_positions(source, target, node_count - ACTIONS).tolist(),
        "links": list(zip(source.tolist(), target.tolist(), weight.tolist(), strict=True)),
    }


def _list_agents(history: PoetHistory, environment: int) -> list[tuple[str, Snapshot]]:
    """Return (role, snapshot) for the best agent, the last champion and its ancestors."""
    if not 0 <= environment < len(history.environments):
        raise InputError(
            f"environment: expected 0 to {len(history.environments) - 1}, got {environment}"
        )
    best = history.best_agents[environment]
    *ancestors, champion = history.lineage(environment)
    lineage = [("champion", champion), *(("ancestor", item) for item in reversed(ancestors))]
    return [("best", best), *((role, item) for role, item in lineage if item[:2] != best[:2])]
