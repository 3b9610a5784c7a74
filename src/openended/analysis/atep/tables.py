"""Tidy tables of one run. Each has the columns `method` and `seed`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from openended.base.sampling import select_evenly_spaced
from openended.poet.history import PoetHistory
from openended.poet.records import ENVIRONMENT_COLUMNS, NONE, PURPOSES
from openended.walker.controllers import ACTIONS, GraphControllers
from openended.walker.courses import get_ground_vertices
from openended.walker.model import SPACING

_MAX_PROGRESS_ROWS = 200
_MAX_PROFILES = 12
# In the paper's 20,000 iterations, the first four are the 0 to 6000 of its figures 9 and 10.
_NETWORK_STAGES = (0, 0.1, 0.2, 0.3, 1)


def build_progress_table(history: PoetHistory) -> pd.DataFrame:
    """Return the metrics at evenly spaced iterations, including the first and the last.

    Episodes and steps are running totals. FNR and ANR are fitness and validated ANNECS divided
    by the number of hidden nodes, and NaN where that is 0.
    """
    log = history.iterations
    nodes = np.where(log["hidden_nodes"] > 0, log["hidden_nodes"], np.nan)
    table = pd.DataFrame(
        {
            "iteration": np.arange(1, len(log) + 1),
            "environments": log["active"] + log["archived"],
            "validated_annecs": history.validated_annecs,
            "annecs": history.annecs,
            "released_annecs": history.released_annecs,
            "fitness": log["fitness"],
            "hidden_nodes": log["hidden_nodes"],
            "fnr": log["fitness"] / nodes,
            "anr": history.validated_annecs / nodes,
            "episodes": accumulate_costs(history, "episodes"),
            "steps": accumulate_costs(history, "steps"),
        }
    )
    stride = -(-len(log) // _MAX_PROGRESS_ROWS)
    selected = (table["iteration"] % stride == 0) | table["iteration"].isin([1, len(log)])
    return _add_run_columns(table[selected], history)


def build_annecs_table(history: PoetHistory) -> pd.DataFrame:
    """Return every iteration at which either ANNECS increases, and the last iteration."""
    counts = {"validated_annecs": history.validated_annecs, "annecs": history.annecs}
    is_selected = np.diff(list(counts.values()), prepend=0).any(axis=0)
    is_selected[-1] = True
    iterations, episodes = np.arange(1, len(is_selected) + 1), accumulate_costs(history, "episodes")
    table = pd.DataFrame({"iteration": iterations, **counts, "episodes": episodes})[is_selected]
    return _add_run_columns(table, history)


def build_costs_table(history: PoetHistory) -> pd.DataFrame:
    """Return the episodes and steps of the whole run, by purpose."""
    rows = [
        (purpose, *(_get_costs(history, unit, purpose).sum() for unit in ("episodes", "steps")))
        for purpose in PURPOSES
    ]
    return _add_run_columns(pd.DataFrame(rows, columns=["purpose", "episodes", "steps"]), history)


def build_transfers_table(history: PoetHistory) -> pd.DataFrame:
    """Return one row with the numbers of tested, accepted and applied transfers."""
    tested, accepted = (history.iterations[f"transfers_{n}"].sum() for n in ("tested", "accepted"))
    row = {"tested": tested, "accepted": accepted, "applied": len(history.transfers)}
    acceptance = accepted / tested if tested else np.nan
    return _add_run_columns(pd.DataFrame([{**row, "acceptance": acceptance}]), history)


def build_environments_table(history: PoetHistory) -> pd.DataFrame:
    """Return one row for each `records.Environment`, with -1 for a missing value."""
    table = pd.DataFrame(history.environments, columns=list(ENVIRONMENT_COLUMNS))
    table = table.drop(columns=["terrain", "heights"])
    table.insert(0, "environment", table.index)
    return _add_run_columns(
        table.assign(
            relief=[np.ptp(environment.heights) for environment in history.environments],
            descent=[environment.descent for environment in history.environments],
            last_score=[champion.score for champion in history.champions],
        ),
        history,
    )


def build_outcomes_table(history: PoetHistory) -> pd.DataFrame:
    """Return one row with the counts of admitted environments by outcome, excluding the first.

    `descending` counts the solved ones that exceed `loop.max_descent`. `solved_on_admission`
    counts those solved in their first validation round or, with fixed pushes, first iteration.
    """
    loop, children = history.settings.loop, history.environments[1:]
    solved = [child for child in children if child.solved != NONE]
    interval = loop.validation_interval if history.settings.has_fresh_pushes else 1
    row = {
        "first_solved": history.environments[0].solved,
        "admitted": len(children),
        "solved": len(solved),
        "solved_on_admission": sum(child.solved - child.created < interval for child in solved),
        "descending": sum(child.descent > loop.max_descent for child in solved),
    }
    return _add_run_columns(pd.DataFrame([row]), history)


def build_profiles_table(history: PoetHistory) -> pd.DataFrame:
    """Return the ground heights, relative to the start, of evenly spaced environments."""
    indices = select_evenly_spaced(np.arange(len(history.environments)), _MAX_PROFILES)
    selected = {index: history.environments[index] for index in indices.tolist()}
    rows = []
    for index, environment in selected.items():
        vertices = get_ground_vertices(environment.heights)
        rows += [
            (index, environment.created, round(x / SPACING), y - vertices[0, 1])
            for x, y in vertices
        ]
    columns = ["environment", "created", "point", "height"]
    return _add_run_columns(pd.DataFrame(rows, columns=columns), history)


def build_networks_table(history: PoetHistory) -> pd.DataFrame:
    """Return the enabled links of a few ancestors of the newest NEAT agent; none for ES.

    Sources and targets are slots: 24 inputs, then `hidden_nodes` hidden nodes, then 4 outputs.
    """
    lineage = history.lineage(len(history.environments) - 1)
    iterations = np.array([snapshot.iteration for snapshot in lineage])
    selected = {
        int(np.abs(iterations - stage * len(history.iterations)).argmin())
        for stage in _NETWORK_STAGES
    }
    rows = []
    for snapshot in (lineage[index] for index in sorted(selected)):
        if isinstance(network := snapshot.controller, GraphControllers):
            nodes = len(network.bias)
            rows += [
                (snapshot.iteration, snapshot.environment, nodes - ACTIONS, *link)
                for link in zip(network.source, network.target, network.weight, strict=True)
            ]
    columns = ["iteration", "environment", "hidden_nodes", "source", "target", "weight"]
    return _add_run_columns(pd.DataFrame(rows, columns=columns), history)


TABLE_BUILDERS: dict[str, Callable[[PoetHistory], pd.DataFrame]] = {
    "progress": build_progress_table,
    "annecs": build_annecs_table,
    "costs": build_costs_table,
    "transfers": build_transfers_table,
    "environments": build_environments_table,
    "outcomes": build_outcomes_table,
    "profiles": build_profiles_table,
    "networks": build_networks_table,
}


def accumulate_costs(history: PoetHistory, unit: str) -> np.ndarray:
    """Return the running total of `unit`, "episodes" or "steps", after each iteration."""
    return np.cumsum(sum(_get_costs(history, unit, purpose) for purpose in PURPOSES))


def _get_costs(history: PoetHistory, unit: str, purpose: str) -> np.ndarray:
    """Return the `unit` count of `purpose` per iteration, or zeros if the column is missing.

    Histories of version 0.1.0 have no validation columns.
    """
    log, column = history.iterations, f"{unit}_{purpose}"
    return log[column] if column in (log.dtype.names or ()) else np.zeros(len(log), np.int64)


def _add_run_columns(table: pd.DataFrame, history: PoetHistory) -> pd.DataFrame:
    return table.assign(method=history.name, seed=history.seed)[["method", "seed", *table.columns]]
