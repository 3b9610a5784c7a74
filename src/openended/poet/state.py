"""The mutable state of a run in progress, and its serialization."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from openended.poet import records
from openended.poet.protocols import Agent, AgentFactory
from openended.poet.records import Course, Environment, Snapshot
from openended.storage.hdf5 import StateDict


@dataclass(frozen=True, eq=False)
class Pair:
    """An active environment and its agent.

    Attributes:
        environment: The index of the environment.
        recent: The champions of the latest iterations, oldest first. A transfer keeps them.
    """

    environment: int
    course: Course
    agent: Agent
    recent: tuple[Snapshot, ...] = ()

    def create_snapshot(self, iteration: int) -> Snapshot:
        return Snapshot(self.environment, iteration, self.agent.score, self.agent.champion)


@dataclass(eq=False)
class RunState:
    """The input state of the next iteration, and the records of the completed iterations.

    Attributes:
        environments: All admitted environments. The archived ones come first.
        pairs: The active environments with their agents, oldest first.
        archive: The last champion of each archived environment.
        archive_returns: The cached returns of the first champions of `archive` on the first
            `environments`, with each environment's fixed push.
        solvers: The solver of each solved environment, by the environment's index.
        transfers: (iteration, source, target) of each transfer.
        log: One `records.ITERATION_DTYPE` row for each completed iteration.
        scores: The scores of the pairs for each completed iteration, padded with NaN.
    """

    environments: list[Environment]
    pairs: list[Pair]
    archive: list[Snapshot] = field(default_factory=list)
    archive_returns: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    solvers: dict[int, Snapshot] = field(default_factory=dict)
    snapshots: list[Snapshot] = field(default_factory=list)
    transfers: list[tuple[int, int, int]] = field(default_factory=list)
    log: list[np.ndarray] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)

    @property
    def iteration(self) -> int:
        """The number of completed iterations."""
        return len(self.log)

    def update_environment(self, index: int, **changes: Any) -> None:
        self.environments[index] = self.environments[index]._replace(**changes)

    def to_state_dict(self) -> StateDict:
        """Return the contents of a history file. Only `from_state_dict` reads the group `state`."""
        latest = [pair.create_snapshot(self.iteration - 1) for pair in self.pairs]
        pairs = {
            str(pair.environment): {
                "agent": pair.agent.to_state_dict(),
                "recent": records.pack_snapshots(pair.recent),
            }
            for pair in self.pairs
        }
        return {
            "iterations": np.array(self.log, records.ITERATION_DTYPE),
            "scores": np.array(self.scores),
            "transfers": np.array(self.transfers, records.TRANSFER_DTYPE),
            "environments": records.pack_environments(self.environments),
            "champions": records.pack_snapshots(self.archive + latest),
            "solvers": records.pack_snapshots([self.solvers[key] for key in sorted(self.solvers)]),
            "snapshots": records.pack_snapshots(self.snapshots),
            "state": {"pairs": pairs, "archive_returns": self.archive_returns},
        }

    @classmethod
    def from_state_dict(cls, state: StateDict, agent_factory: AgentFactory) -> Self:
        """Invert `to_state_dict`."""
        environments = records.unpack_environments(state["environments"])
        pairs = [
            Pair(
                int(key),
                environments[int(key)].course,
                agent_factory.restore_agent(pair["agent"]),
                tuple(records.unpack_snapshots(pair["recent"])),
            )
            for key, pair in state["state"]["pairs"].items()
        ]
        return cls(
            environments,
            pairs,
            records.unpack_snapshots(state["champions"])[: -len(pairs)],
            state["state"]["archive_returns"],
            {solver.environment: solver for solver in records.unpack_snapshots(state["solvers"])},
            records.unpack_snapshots(state["snapshots"]),
            state["transfers"].tolist(),
            list(state["iterations"]),
            list(state["scores"]),
        )
