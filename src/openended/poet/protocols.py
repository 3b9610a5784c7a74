"""The interfaces of the parts of a POET run: agent, transfer rule and terrain generator.

An agent is immutable and runs no episodes. It proposes controllers, and their returns produce a
new agent. The loop can therefore evaluate the episodes of all pairs as one batch, and testing an
agent on another environment cannot modify it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from openended.poet.settings import Inheritance
from openended.storage.hdf5 import StateDict
from openended.walker.controllers import Controllers

if TYPE_CHECKING:
    from openended.poet.transfer import TransferResult, TransferRound


class Proposal(NamedTuple):
    """A batch of controllers to evaluate on one environment.

    Attributes:
        incumbent_count: The number of leading controllers that the agent already had. Their
            episodes are counted as scoring, not as optimization.
        apply_returns: Maps one episode return per controller to the updated agent. It is
            called at most once.
    """

    controllers: Controllers
    incumbent_count: int
    apply_returns: Callable[[np.ndarray], Agent]


class Agent(Protocol):
    """The immutable state of the optimizer of one environment."""

    @property
    def champion(self) -> Controllers:
        """The batch of one controller that represents the agent in tests."""

    @property
    def score(self) -> float:
        """The return of `champion` in the agent's latest evaluation."""

    @property
    def hidden_nodes(self) -> float:
        """The mean number of hidden nodes of the controllers of the latest step."""

    def propose_step(self, iteration: int, rng: np.random.Generator) -> Proposal:
        """Propose one optimization step."""

    def propose_restart(self) -> Proposal:
        """Propose to score a copy of the agent, with a reset optimizer, on another environment."""

    def propose_fine_tuning(
        self, target: Self, iteration: int, rng: np.random.Generator
    ) -> Proposal:
        """Propose one step on the environment of `target`. `propose_restart` scores the result."""

    def propose_adaptation(self, rng: np.random.Generator) -> Proposal | None:
        """Propose one step on a candidate environment, or return None to test only `champion`."""

    def to_state_dict(self) -> StateDict:
        """Return the state from which `AgentFactory.restore_agent` rebuilds the agent."""


class SpeciesAgent(Agent, Protocol):
    """An agent that supports species-based transfer."""

    def compute_distances(self, others: Sequence[Self]) -> np.ndarray:
        """Return the genome distance from this agent's champion to each champion of `others`."""

    def propose_species_transfer(self, source: Self) -> Proposal:
        """Propose to replace the champion's species with the champion's species in `source`."""


class AgentFactory(Protocol):
    """Creates and restores the agents of a run."""

    def create_agent(self, rng: np.random.Generator) -> Agent:
        """Return an untrained agent."""

    def restore_agent(self, state: StateDict) -> Agent:
        """Return the agent whose `to_state_dict` returned `state`."""


class TransferRule(Protocol):
    """Decides which agents are copied between the active environments."""

    def __call__(self, transfer_round: TransferRound, /) -> TransferResult:
        """Return the replacements of one round, usually from `TransferRound.copy_agents`."""


class TerrainGenerator(Protocol):
    """Samples and mutates terrains, whose parameters are any JSON-serializable value.

    The optional method ``get_push(parameters)`` returns the terrain's fixed push in newtons.
    """

    def sample(self, rng: np.random.Generator) -> Any:
        """Return the parameters of the first terrain of a run."""

    def mutate(self, parameters: Any, rng: np.random.Generator) -> Any:
        """Return the parameters of a child of `parameters`."""

    def compute_heights(self, parameters: Any, point_count: int) -> ArrayLike:
        """Return `point_count` ground heights in meters, 14/30 m apart. The start is point 10.

        With shape (point_count, 2), they are the heights just left and right of each point, which
        gives a vertical wall where they differ. All terrains must have the same shape.
        """


class PoetParts(NamedTuple):
    """The objects that define a method.

    Attributes:
        inheritance: The source of a new environment's agent, as in `Method.inherit`.
        fingerprint: A hash of the parts' code and state. A checkpoint or a history is continued
            only if it is unchanged.
    """

    agent_factory: AgentFactory
    transfer_rule: TransferRule
    terrain_generator: TerrainGenerator
    inheritance: Inheritance = "best"
    fingerprint: str = ""
