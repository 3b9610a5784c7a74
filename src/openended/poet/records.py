"""The records of a run, and their conversion to the arrays of a history or a checkpoint."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from openended.storage.hdf5 import StateDict
from openended.walker.controllers import Controllers, DenseControllers, GraphControllers

NONE = -1
"""The index of no environment, and the iteration of an event that has not occurred."""

PURPOSES = ("optimisation", "scoring", "transfer", "criterion", "novelty", "validation")

ITERATION_DTYPE = np.dtype(
    [
        ("active", np.int64),
        ("archived", np.int64),
        ("fitness", np.float64),
        ("hidden_nodes", np.float64),
        ("transfers_tested", np.int64),
        ("transfers_accepted", np.int64),
        *((f"episodes_{purpose}", np.int64) for purpose in PURPOSES),
        *((f"steps_{purpose}", np.int64) for purpose in PURPOSES),
    ]
)
TRANSFER_DTYPE = np.dtype([("iteration", np.int64), ("source", np.int64), ("target", np.int64)])

ENVIRONMENT_COLUMNS = (
    "terrain",
    "heights",
    "push",
    "created",
    "parent",
    "donor",
    "novelty",
    "challenging",
    "challenging_to_archive",
    "solved",
    "archived",
    "solved_by",
    "validation_count",
)
"""The stored name of each field of `Environment`. Version 0.1.0 did not store the last two."""

_SNAPSHOT_COLUMNS = ("environment", "iteration", "score")
_GRAPH_ARRAYS = ("node_start", "bias", "link_start", "source", "weight")


class Course(NamedTuple):
    """The ground heights of an environment, and its fixed start push in newtons."""

    heights: np.ndarray
    push: float = 0.0


class Environment(NamedTuple):
    """An admitted environment. Environments are indexed from 0 in order of admission.

    Attributes:
        terrain: The terrain generator's parameters, as JSON.
        parent: The index of the environment that was mutated to create this one.
        donor: The index of the environment from which its first agent was copied.
        challenging: Whether the best of all active and archived agents met the minimal criterion.
        challenging_to_archive: Whether the best archived agent met it.
        created, solved, archived: The iterations of these events.
        solved_by: The index of the environment whose agent first passed validation on this one.
        validation_count: The number of validation tests that have been run on it.
    """

    terrain: str
    heights: np.ndarray
    push: float
    created: int
    parent: int = NONE
    donor: int = NONE
    novelty: float = np.nan
    challenging: bool = False
    challenging_to_archive: bool = False
    solved: int = NONE
    archived: int = NONE
    solved_by: int = NONE
    validation_count: int = 0

    @property
    def course(self) -> Course:
        return Course(self.heights, self.push)

    @property
    def descent(self) -> float:
        """The depth of the lowest ground point below the first one, in meters."""
        return float(self.heights[0].min() - self.heights.min())


class Snapshot(NamedTuple):
    """A single controller, with its score on `environment` at `iteration`."""

    environment: int
    iteration: int
    score: float
    controller: Controllers


def concatenate_controllers(batches: Sequence[Controllers]) -> Controllers:
    """Concatenate `batches`, which must all have the same type."""
    batch_type: Any = type(batches[0])
    result: Controllers = batch_type.concatenate(batches)
    return result


def pack_environments(environments: Sequence[Environment]) -> StateDict:
    """Return one array for each of `ENVIRONMENT_COLUMNS`."""
    columns = zip(*environments, strict=True)
    return dict(zip(ENVIRONMENT_COLUMNS, map(np.array, columns), strict=True))


def unpack_environments(state: StateDict) -> list[Environment]:
    """Invert `pack_environments`. Fields that version 0.1.0 did not store get their defaults."""
    columns = (
        state[name] if name == "heights" else state[name].tolist()
        for name in ENVIRONMENT_COLUMNS
        if name in state
    )
    return [Environment(*row) for row in zip(*columns, strict=True)]


def pack_snapshots(snapshots: Sequence[Snapshot]) -> StateDict:
    """Return one array for each scalar field, and the controllers as one batch."""
    if not snapshots:
        return {}
    *columns, controllers = zip(*snapshots, strict=True)
    state: StateDict = dict(zip(_SNAPSHOT_COLUMNS, map(np.array, columns), strict=True))
    batch = concatenate_controllers(controllers)
    if isinstance(batch, GraphControllers):
        arrays = batch.node_start, batch.bias, batch.link_start, batch.source, batch.weight
        return {**state, "graph": dict(zip(_GRAPH_ARRAYS, arrays, strict=True))}
    return {**state, "weights": _pack_layers(batch.weights), "biases": _pack_layers(batch.biases)}


def unpack_snapshots(state: StateDict) -> list[Snapshot]:
    """Invert `pack_snapshots`."""
    if not state:
        return []
    batch = (
        GraphControllers(*(state["graph"][name] for name in _GRAPH_ARRAYS))
        if "graph" in state
        else DenseControllers(list(state["weights"].values()), list(state["biases"].values()))
    )
    rows = zip(*(state[name].tolist() for name in _SNAPSHOT_COLUMNS), strict=True)
    return [
        Snapshot(environment, iteration, score, batch.take([row]))
        for row, (environment, iteration, score) in enumerate(rows)
    ]


def _pack_layers(layers: Sequence[np.ndarray]) -> StateDict:
    return {str(index): array for index, array in enumerate(layers)}
