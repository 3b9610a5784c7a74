"""The agent of Enhanced POET: a fixed network, trained by an evolution strategy with Adam."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from openended.poet.dense import count_parameters, create_controllers
from openended.poet.novelty import compute_centered_ranks
from openended.poet.protocols import Proposal
from openended.poet.settings import EsSettings
from openended.storage.hdf5 import StateDict
from openended.walker.controllers import DenseControllers

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_STATE_KEYS = ("center", "champion_parameters", "score", "momentum", "variance", "step_count")


@dataclass(frozen=True)
class EsAgentFactory:
    """Creates `EsAgent` instances whose hidden layers have `hidden_widths`."""

    settings: EsSettings
    hidden_widths: tuple[int, ...]

    def create_agent(self, rng: np.random.Generator) -> EsAgent:
        size = count_parameters(self.hidden_widths)
        return self.create_from_parameters(rng.normal(0, self.settings.initial_deviation, size))

    def create_from_parameters(self, parameters: np.ndarray, score: float = -np.inf) -> EsAgent:
        """Return an agent whose `center` is `parameters`, with Adam's initial state."""
        center, zeros = parameters.astype(np.float32), np.zeros(len(parameters))
        return EsAgent(self, center, center.copy(), float(score), zeros, zeros.copy(), 0)

    def restore_agent(self, state: StateDict) -> EsAgent:
        return EsAgent(self, *(state[key] for key in _STATE_KEYS))


@dataclass(frozen=True, eq=False)
class EsAgent:
    """A parameter vector and the state of its optimizer.

    Attributes:
        center: The parameters around which the next step samples. That step also scores them, in
            the same batch, which saves a second call of the simulator in every iteration.
        champion_parameters: The value of `center` before the latest step.
        momentum, variance, step_count: Adam's state.
    """

    factory: EsAgentFactory
    center: np.ndarray
    champion_parameters: np.ndarray
    score: float
    momentum: np.ndarray
    variance: np.ndarray
    step_count: int

    @property
    def champion(self) -> DenseControllers:
        return create_controllers(self.champion_parameters[None], self.factory.hidden_widths)

    @property
    def hidden_nodes(self) -> float:
        return sum(self.factory.hidden_widths)

    @property
    def learning_rate(self) -> float:
        settings = self.factory.settings
        decayed = settings.learning_rate * settings.learning_rate_decay**self.step_count
        return max(decayed, min(settings.least_learning_rate, settings.learning_rate))

    @property
    def noise(self) -> float:
        settings = self.factory.settings
        decayed = settings.noise * settings.noise_decay**self.step_count
        return max(decayed, min(settings.least_noise, settings.noise))

    def propose_step(self, iteration: int, rng: np.random.Generator) -> Proposal:
        directions, controllers = self._sample_population(rng)
        return Proposal(controllers, 1, lambda returns: self._apply_adam_step(directions, returns))

    def propose_restart(self) -> Proposal:
        create = self.factory.create_from_parameters
        return Proposal(
            self.champion, 1, lambda returns: create(self.champion_parameters, returns[0])
        )

    def propose_fine_tuning(
        self, target: Self, iteration: int, rng: np.random.Generator
    ) -> Proposal:
        """Propose a step from the champion with the noise, step size and moments of `target`."""
        start = replace(target, center=self.champion_parameters)
        directions, controllers = start._sample_population(rng)

        def apply_returns(returns: np.ndarray) -> EsAgent:
            stepped = start._apply_adam_step(directions, returns)
            return self.factory.create_from_parameters(stepped.center)

        return Proposal(controllers, 1, apply_returns)

    def propose_adaptation(self, rng: np.random.Generator) -> Proposal:
        """Propose a plain gradient step from the champion, with the initial noise and step size."""
        start = self.factory.create_from_parameters(self.champion_parameters)
        directions, controllers = start._sample_population(rng)

        def apply_returns(returns: np.ndarray) -> EsAgent:
            change = start.learning_rate * start._estimate_gradient(directions, returns)
            return self.factory.create_from_parameters(start.center - change)

        return Proposal(controllers, 1, apply_returns)

    def to_state_dict(self) -> StateDict:
        values = self.center, self.champion_parameters, self.score, self.momentum, self.variance
        return dict(zip(_STATE_KEYS, (*values, self.step_count), strict=True))

    def _sample_population(self, rng: np.random.Generator) -> tuple[np.ndarray, DenseControllers]:
        """Return random directions, and the networks at `center` and at both mirrored offsets."""
        half = self.factory.settings.population // 2
        directions = rng.standard_normal((half, len(self.center)), np.float32)
        offsets = np.float32(self.noise) * directions
        parameters = np.empty((1 + 2 * half, len(self.center)), np.float32)
        parameters[0] = self.center
        np.add(self.center, offsets, out=parameters[1 : 1 + half])
        np.subtract(self.center, offsets, out=parameters[1 + half :])
        return directions, create_controllers(parameters, self.factory.hidden_widths)

    def _estimate_gradient(self, directions: np.ndarray, returns: np.ndarray) -> np.ndarray:
        """Return the gradient of the loss: weight decay minus the gradient of the return's rank."""
        plus, minus = np.split(compute_centered_ranks(returns[1:]).astype(np.float32), 2)
        # The rounding of a matrix product would depend on the number of threads.
        ascent = np.einsum("i,ij->j", plus - minus, directions) / (len(directions) * self.noise)
        return np.asarray(self.factory.settings.weight_decay * self.center - ascent, np.float64)

    def _apply_adam_step(self, directions: np.ndarray, returns: np.ndarray) -> Self:
        gradient, step_count = self._estimate_gradient(directions, returns), self.step_count + 1
        momentum = _BETA1 * self.momentum + (1 - _BETA1) * gradient
        variance = _BETA2 * self.variance + (1 - _BETA2) * gradient**2
        step_size = self.learning_rate * np.sqrt(1 - _BETA2**step_count) / (1 - _BETA1**step_count)
        center = self.center - step_size * momentum / (np.sqrt(variance) + _EPSILON)
        return replace(
            self,
            center=center.astype(np.float32),
            champion_parameters=self.center,
            score=float(returns[0]),
            momentum=momentum,
            variance=variance,
            step_count=step_count,
        )
