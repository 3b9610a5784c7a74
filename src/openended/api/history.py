"""A history with the methods that rebuild its system and its model from the stored settings."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from openended.base.errors import InputError, ResultError
from openended.config.exploration import ExplorationSpec
from openended.imgep import history as reader
from openended.imgep.observations import get_final_frame
from openended.imgep.protocols import System

if TYPE_CHECKING:
    from openended.representation.model import Model

# An alias is evaluated lazily, so `inspect.signature` works without importing PyTorch.
type LearnedModel = Model


class ReplayWarning(UserWarning):
    """A replayed rollout ended in a different frame than the stored one."""


class History(reader.History):
    """A finished exploration. Arrays have one row per rollout, and are read on first use."""

    @cached_property
    def spec(self) -> ExplorationSpec:
        """All settings of the exploration."""
        return ExplorationSpec.model_validate_json(self.settings_json)

    def raise_for_failure(self) -> None:
        """Raise `ResultError` if the exploration ended early."""
        if self.failure:
            raise ResultError(f"{self.failure}. The completed rollouts are in {self.path}")

    def system(self) -> Any:
        """Return the explored Lenia system. Raise `InputError` for a user-defined system."""
        from openended.lenia.system import Lenia

        if not self.spec.lenia:
            raise InputError(f"{self.path} explored {self.spec.system}; pass that as the system")
        return Lenia(self.spec.lenia)

    def replay(self, run: int, system: System | None = None) -> np.ndarray:
        """Recompute the rollout `run` from its parameters, and return its final frame.

        A `ReplayWarning` is issued if the frame differs from the stored pattern. Chaotic rules
        amplify the rounding differences between CPUs or builds.
        """
        frames = np.asarray((system or self.system()).run(self.parameters(run)))
        final = get_final_frame(frames, self.observation_shape, "system")
        if difference := np.abs(final.astype(np.float16) - self.read_patterns([run])[0]).max():
            message = f"run {run} differs from its stored pattern by up to {difference:.2g}"
            warnings.warn(message, ReplayWarning, stacklevel=2)
        return final

    def model(self, stage: int | None = None, encoder: Any = None) -> LearnedModel:
        """Load the learned model on the CPU: the final one, or its encoders after `stage`.

        If the exploration had the argument `encoder`, it must be passed again.
        """
        from openended.goal_spaces.learned import load_model

        return load_model(self, stage, encoder)
