"""The history of a finished POET run, loaded from its HDF5 file."""

import json
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from openended.base.errors import InputError
from openended.poet import records
from openended.poet.export import convert_to_policy
from openended.poet.policy import Policy
from openended.poet.records import NONE, Environment, Snapshot
from openended.poet.settings import Method, PoetSettings
from openended.storage import hdf5
from openended.storage.files import StrPath

KIND = "poet history"


@dataclass(frozen=True, eq=False, repr=False)
class PoetHistory:
    """The environments, champions and metrics of one run.

    Attributes:
        name: The method's name.
        settings: The run's settings. Sections that the run did not use have their defaults.
        iterations: One `records.ITERATION_DTYPE` row for each iteration. Fitness and nodes are
            means over the active pairs; episodes, steps and transfers are not cumulative.
        scores: (iterations, active pairs). Column j of row t is the score of environment
            ``iterations["archived"][t] + j``, or NaN.
        transfers: One `records.TRANSFER_DTYPE` row for each transferred agent or species.
        environments: All admitted environments, in order of admission.
        champions: Each environment's last champion.
        solvers: For each solved environment, the validated agent with the highest mean return.
            With fixed pushes, its last champion that reached the solving score.
        snapshots: Every active champion at every `snapshot_interval` iterations.
    """

    name: str
    method: Method
    seed: int
    settings: PoetSettings
    iterations: np.ndarray
    scores: np.ndarray
    transfers: np.ndarray
    environments: list[Environment]
    champions: list[Snapshot]
    solvers: list[Snapshot]
    snapshots: list[Snapshot]

    @classmethod
    def load(cls, path: StrPath) -> PoetHistory:
        """Load the history file at `path`, written by `evolve`.

        Raises:
            InputError: The file is missing, damaged or of another kind.
        """
        with hdf5.open_file(path, KIND) as file:
            state = hdf5.read_state(file)
        settings = json.loads(state["settings"])
        # Version 0.1.0 had only fixed pushes, and no setting for them.
        settings["loop"].setdefault("pushes", "fixed")
        return cls(
            state["name"],
            Method.model_validate(json.loads(state["method"])),
            state["seed"],
            PoetSettings.model_validate(settings),
            state["iterations"],
            state["scores"],
            state["transfers"],
            records.unpack_environments(state["environments"]),
            records.unpack_snapshots(state["champions"]),
            records.unpack_snapshots(state["solvers"]),
            records.unpack_snapshots(state["snapshots"]),
        )

    def __repr__(self) -> str:
        if self.settings.has_fresh_pushes:
            annecs = f"validated ANNECS {self.validated_annecs[-1]}"
        else:
            annecs = f"ANNECS {self.annecs[-1]} with fixed pushes"
        return (
            f"PoetHistory({self.name!r}, seed {self.seed}: {len(self.iterations)} iterations, "
            f"{len(self.environments)} environments, {len(self.solvers)} solved, {annecs})"
        )

    @property
    def annecs(self) -> np.ndarray:
        """(iterations,) ANNECS as the paper defines it.

        It counts the environments on which the best of all agents met the minimal criterion at
        admission, and that have since been solved. The first environment is excluded.
        """
        return self._count_cumulatively(
            [e.solved for e in self.environments if e.challenging and e.solved != NONE]
        )

    @cached_property
    def validated_annecs(self) -> np.ndarray:
        """(iterations,) `annecs` of the solvers that passed validation on fresh pushes.

        Terrains that descend more than `loop.max_descent` are excluded. A run with fixed pushes
        validated nothing, so the first access runs the validation episodes of its solvers.
        """
        if self.settings.has_fresh_pushes:
            solved = {s.environment: self.environments[s.environment].solved for s in self.solvers}
        else:
            from openended.poet.validation import select_valid_solvers

            valid = select_valid_solvers(self.solvers, self.environments, self.settings, self.seed)
            solved = {solver.environment: solver.iteration for solver in valid}
        return self._count_cumulatively(
            [
                iteration
                for index, iteration in solved.items()
                if self.environments[index].challenging
                and self.environments[index].descent <= self.settings.loop.max_descent
            ]
        )

    @property
    def released_annecs(self) -> np.ndarray:
        """(iterations,) ANNECS as the authors' code counts it, and as their curves show it.

        An environment counts on admission if the best archived agent meets the minimal criterion.
        """
        return self._count_cumulatively(
            [e.created for e in self.environments if e.challenging_to_archive]
        )

    @property
    def best_agents(self) -> list[Snapshot]:
        """For each environment, its solver or, if it was never solved, its last champion."""
        solvers = {solver.environment: solver for solver in self.solvers}
        return [solvers.get(champion.environment, champion) for champion in self.champions]

    def create_policy(self, environment_index: int = -1) -> Policy:
        """Return ``best_agents[environment_index]`` as a callable from observation to action.

        Raises:
            InputError: `environment_index` is not an index into `environments`.
        """
        count = len(self.environments)
        if not isinstance(environment_index, Integral) or not -count <= environment_index < count:
            raise InputError(
                f"environment_index must be an integer from {-count} to {count - 1}; "
                f"got {environment_index!r}"
            )
        return convert_to_policy(self.best_agents[environment_index].controller)

    def lineage(self, environment: int) -> list[Snapshot]:
        """Return the snapshots of the ancestors of `environment`'s last champion, oldest first.

        The lineage is traced backwards through transfers and admissions. It is approximate where
        only a species was transferred, because the next champion may come from another species.
        """
        ancestors = [self.champions[environment]]
        environment, last_iteration = ancestors[0].environment, ancestors[0].iteration
        snapshots = {(s.environment, s.iteration): s for s in self.snapshots}
        sources = {(target, t): source for t, source, target in self.transfers.tolist()}
        for iteration in range(last_iteration, -1, -1):
            # Within an iteration, admission comes first, then the snapshot, then transfer.
            environment = sources.get((environment, iteration), environment)
            if (environment, iteration) in snapshots and iteration < last_iteration:
                ancestors.append(snapshots[environment, iteration])
            if self.environments[environment].created == iteration:
                environment = self.environments[environment].donor
                if environment == NONE:
                    break
        return ancestors[::-1]

    def _count_cumulatively(self, event_iterations: list[int]) -> np.ndarray:
        counts = np.bincount(np.array(event_iterations, np.intp), minlength=len(self.iterations))
        return np.cumsum(counts)
