"""The Lenia system: sampling, mutation and simulation of parameters, and classification."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from openended.lenia.categories import Category, classify
from openended.lenia.creatures import Creature, trim_cells
from openended.lenia.gliders import measure_motion
from openended.lenia.parameters import (
    Parameters,
    decode_parameters,
    decode_rule,
    encode_creature,
    mutate_parameters,
    sample_parameters,
)
from openended.lenia.settings import LeniaSettings
from openended.lenia.simulation import Frame, World


class LeniaBase:
    """The parameter space that `Lenia` and `FlowLenia` share. It has no mutable state."""

    thread_safe = True

    def __init__(self, settings: LeniaSettings) -> None:
        self.settings = settings

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """(size, size) with one channel, and (channels, size, size) with several."""
        return self.settings.observation_shape

    def sample(self, rng: np.random.Generator) -> Parameters:
        """Sample a rule uniformly from the ranges in `settings`, and one genome per channel."""
        return sample_parameters(self.settings, rng)

    def mutate(
        self, parameters: Mapping[str, Any], rng: np.random.Generator, strength: float | None = None
    ) -> Parameters:
        """Return a copy of `parameters` with noise on the rule and a mutated initial state.

        If `strength` is None, this is the HOLMES paper's mutation. Otherwise `strength` multiplies
        the noise, except on R and T, where rounding would cancel it. It is also the probability of
        the paper's structural CPPN mutation, and every CPPN weight receives noise.
        """
        return mutate_parameters(parameters, self.settings, rng, strength)

    def classify(self, parameters: Mapping[str, Any], frames: Frame) -> Category:
        """Return the class of `frames`, the result of ``run(parameters)``."""
        return classify(frames[-1], frames[-2], parameters["R"])


class Lenia(LeniaBase):
    """The system of the HOLMES paper, and its extension to several kernels and channels."""

    def __init__(self, settings: LeniaSettings | None = None) -> None:
        super().__init__(settings or LeniaSettings())

    def run(self, parameters: Mapping[str, Any]) -> Frame:
        """Return the previous and the final frame, with shape `(2, *observation_shape)`."""
        world = World(*decode_parameters(parameters, self.settings))
        return np.array([world.advance_steps(self.settings.steps - 1), world.advance_steps(1)])

    def frames(self, parameters: Mapping[str, Any]) -> Iterator[Frame]:
        """Yield every frame of a rollout, from the initial state to the final frame of `run`."""
        world = World(*decode_parameters(parameters, self.settings))
        return world.generate_frames(self.settings.steps)

    def compute_features(self, parameters: Mapping[str, Any], frames: Frame) -> dict[str, float]:
        """Return the motion features of `frames`, the result of `run`; see `measure_motion`."""
        return measure_motion(frames, decode_rule(parameters), self.settings)

    def from_creature(self, creature: Creature) -> Parameters:
        """Return parameters whose initial state is `creature`, centered on an empty grid.

        Raises:
            InputError: `creature` or its kernel exceeds the grid, or its channel count differs
                from ``settings.channels``.
        """
        creature.world(self.settings.size)
        parameters = encode_creature(creature)
        decode_parameters(parameters, self.settings)
        return parameters

    def to_creature(
        self, parameters: Mapping[str, Any], pattern: ArrayLike, name: str, code: str = ""
    ) -> Creature:
        """Return a creature with the rule in `parameters` and `pattern` cropped to its support."""
        return Creature(name, code, decode_rule(parameters), trim_cells(pattern).astype(np.float32))
