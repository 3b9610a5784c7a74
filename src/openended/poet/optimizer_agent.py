"""An agent that trains a fixed network with a user's ask-and-tell optimizer."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from openended.base.errors import InputError
from openended.base.settings import MAX_SEED
from openended.base.user_code import describe_object
from openended.poet.dense import count_parameters, create_controllers
from openended.poet.protocols import Proposal
from openended.storage.hdf5 import StateDict
from openended.walker.controllers import DenseControllers


class Optimizer(Protocol):
    """A maximizer over parameter vectors, constructed as ``Optimizer(parameters, seed)``.

    It must be deterministic given `seed`, because a run is resumed by replaying its calls.
    """

    @property
    def solution(self) -> ArrayLike:
        """The (d,) parameters that the optimizer currently recommends."""

    def ask(self) -> ArrayLike:
        """Return (n, d) candidate parameters."""

    def tell(self, candidates: np.ndarray, returns: np.ndarray) -> None:
        """Update the optimizer with the (n,) `returns` of `candidates`; higher is better."""


@dataclass(frozen=True)
class OptimizerAgentFactory:
    """Creates `OptimizerAgent` instances.

    Attributes:
        initial_deviation: The standard deviation of an untrained agent's parameters.
        weight_coefficient: c3 of the NEAT distance, for species-based transfer.
    """

    create_optimizer: Callable[[np.ndarray, int], Optimizer]
    hidden_widths: tuple[int, ...]
    initial_deviation: float
    weight_coefficient: float

    def create_agent(self, rng: np.random.Generator) -> OptimizerAgent:
        parameters = rng.normal(0, self.initial_deviation, count_parameters(self.hidden_widths))
        return self.create_from_parameters(parameters, int(rng.integers(MAX_SEED)))

    def create_from_parameters(
        self, parameters: np.ndarray, seed: int, score: float = -np.inf
    ) -> OptimizerAgent:
        """Return an agent whose optimizer starts at `parameters`."""
        return OptimizerAgent(self, parameters, seed, (), parameters, parameters, float(score))

    def restore_agent(self, state: StateDict) -> OptimizerAgent:
        history = np.split(state["returns"], np.cumsum(state["batch_sizes"]))[:-1]
        return OptimizerAgent(
            self,
            state["initial_parameters"],
            state["seed"],
            tuple(history),
            state["solution"],
            state["champion_parameters"],
            state["score"],
        )

    def check_optimizer(self) -> None:
        """Raise `InputError` unless the optimizer has all members and is deterministic."""
        start = np.zeros(count_parameters(self.hidden_widths))
        batches = []
        for _ in range(2):
            optimizer = self.create_optimizer(start.copy(), 0)
            for member in "ask", "tell", "solution":
                if not hasattr(optimizer, member):
                    raise InputError(
                        f"agent: {self._get_optimizer_name()} has no attribute {member!r}"
                    )
            batches.append(self.validate_parameters(optimizer.ask(), "ask()", 2))
        if not np.array_equal(batches[0], batches[1]):
            raise InputError(
                f"agent: {self._get_optimizer_name()} returned different candidates for the "
                "same seed, so the run could not be reproduced or resumed; draw all random "
                "numbers from `seed`"
            )

    def validate_parameters(self, values: ArrayLike, source: str, ndim: int) -> np.ndarray:
        """Return a copy of `values`, which must be finite: (d,) if `ndim` is 1, else (n, d)."""
        size = count_parameters(self.hidden_widths)
        expected = f"finite numbers of shape {f'({size},)' if ndim == 1 else f'(n, {size})'}"
        prefix = f"agent: {self._get_optimizer_name()}.{source} must produce {expected}"
        try:
            array = np.array(values, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{prefix}: {error}") from None
        if array.ndim != ndim or array.shape[-1] != size or not array.size:
            raise InputError(f"{prefix}; got shape {array.shape}")
        if not np.isfinite(array).all():
            raise InputError(f"{prefix}; got {array[~np.isfinite(array)][0]}")
        return array

    def _get_optimizer_name(self) -> str:
        return describe_object(self.create_optimizer).rpartition(":")[2]


@dataclass(frozen=True, eq=False)
class OptimizerAgent:
    """The immutable record of an optimizer's inputs, from which its state can be rebuilt.

    The optimizer object itself passes from each agent to its successor, so it is rebuilt only after
    a checkpoint is loaded. No user-defined object is pickled.

    Attributes:
        returns_history: The returns passed to `Optimizer.tell` in each completed step.
        solution: The optimizer's solution after those steps. The next step scores it.
        champion_parameters: The value of `solution` before the latest step.
    """

    factory: OptimizerAgentFactory
    initial_parameters: np.ndarray
    seed: int
    returns_history: tuple[np.ndarray, ...]
    solution: np.ndarray
    champion_parameters: np.ndarray
    score: float
    _optimizer_cache: list[Optimizer] = field(default_factory=list)

    @property
    def champion(self) -> DenseControllers:
        return create_controllers(self.champion_parameters[None], self.factory.hidden_widths)

    @property
    def hidden_nodes(self) -> float:
        return sum(self.factory.hidden_widths)

    def propose_step(self, iteration: int, rng: np.random.Generator) -> Proposal:
        optimizer = self._optimizer_cache.pop() if self._optimizer_cache else self._replay_steps()
        if optimizer is None:
            print(
                "agent: replaying the optimizer gave another solution, as on another type of CPU; "
                "it restarts from its stored solution",
                file=sys.stderr,
            )
            restarted = self.factory.create_from_parameters(self.solution, self._derive_seed())
            return restarted.propose_step(iteration, rng)
        candidates = self.factory.validate_parameters(optimizer.ask(), "ask()", 2)

        def apply_returns(returns: np.ndarray) -> OptimizerAgent:
            optimizer.tell(candidates, returns[1:].copy())
            return replace(
                self,
                returns_history=(*self.returns_history, returns[1:].copy()),
                solution=self.factory.validate_parameters(optimizer.solution, "solution", 1),
                champion_parameters=self.solution,
                score=float(returns[0]),
                _optimizer_cache=[optimizer],
            )

        parameters = np.vstack([self.solution, candidates])
        controllers = create_controllers(parameters, self.factory.hidden_widths)
        return Proposal(controllers, 1, apply_returns)

    def propose_restart(self) -> Proposal:
        create, seed = self.factory.create_from_parameters, self._derive_seed()
        return Proposal(
            self.champion, 1, lambda returns: create(self.champion_parameters, seed, returns[0])
        )

    def propose_fine_tuning(
        self, target: Self, iteration: int, rng: np.random.Generator
    ) -> Proposal:
        """Propose one step of a new optimizer from the champion."""
        create = self.factory.create_from_parameters
        start = create(self.champion_parameters, int(rng.integers(MAX_SEED)))
        step = start.propose_step(iteration, rng)

        def apply_returns(returns: np.ndarray) -> OptimizerAgent:
            stepped = step.apply_returns(returns)
            assert isinstance(stepped, OptimizerAgent)
            return create(stepped.solution, stepped._derive_seed())

        return step._replace(apply_returns=apply_returns)

    def propose_adaptation(self, rng: np.random.Generator) -> None:
        """Return None: environments are admitted on the returns of the champions alone."""

    def compute_distances(self, others: Sequence[Self]) -> np.ndarray:
        """Return the NEAT distances, which for equal topologies have only the weight term."""
        differences = [other.champion_parameters - self.champion_parameters for other in others]
        return np.asarray(self.factory.weight_coefficient * np.abs(differences).mean(axis=1))

    def propose_species_transfer(self, source: Self) -> Proposal:
        """Propose a copy of `source`, because an optimizer's population is a single species."""
        return source.propose_restart()

    def to_state_dict(self) -> StateDict:
        return {
            "initial_parameters": self.initial_parameters,
            "seed": self.seed,
            "returns": np.concatenate([[], *self.returns_history]),
            "batch_sizes": np.array([len(batch) for batch in self.returns_history], np.int64),
            "solution": self.solution,
            "champion_parameters": self.champion_parameters,
            "score": self.score,
        }

    def _derive_seed(self) -> int:
        sequence = np.random.SeedSequence(self.seed, spawn_key=(len(self.returns_history),))
        return int(sequence.generate_state(1)[0])

    def _replay_steps(self) -> Optimizer | None:
        """Rebuild the optimizer. Return None if it does not reproduce `solution`."""
        optimizer = self.factory.create_optimizer(self.initial_parameters.copy(), self.seed)
        for returns in self.returns_history:
            candidates = self.factory.validate_parameters(optimizer.ask(), "ask()", 2)
            if len(candidates) != len(returns):
                return None
            optimizer.tell(candidates, returns.copy())
        if self.returns_history and not np.array_equal(optimizer.solution, self.solution):
            return None
        return optimizer
