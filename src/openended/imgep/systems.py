"""A wrapper that validates everything that a system returns."""

import inspect
import json
from annotationlib import Format
from collections import deque
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.imgep.observations import (
    convert_to_frames,
    get_final_frame,
    infer_observation_shape,
    parse_observation_shape,
)
from openended.imgep.rollouts import Outcome, Parameters
from openended.imgep.settings import CLASSES

_MAX_TRIAL_ROLLOUTS = 20


class CheckedSystem:
    """A system whose parameters are passed as JSON text, so that a stored rollout replays exactly.

    Args:
        system: Implements the `System` protocol; `run` is optional if it has `observation_shape`.
        default_classifier: Maps a final frame to its class if `system` has no `classify`.

    Attributes:
        trial_frames: The result of the rollout from which `observation_shape` was inferred, or None
            if the system declares it.
        frame_spaces: Goal spaces with a `frame_count`, whose `compute_features(frames)` is added to
            each rollout's features.

    Raises:
        InputError: A method is missing, or the shape of the images is invalid or ambiguous.
    """

    def __init__(self, system: Any, default_classifier: Callable[[np.ndarray], str]) -> None:
        self.system, self._default_classifier = system, default_classifier
        self.name = type(system).__name__
        self.require_method("sample")
        self.require_method("mutate")
        self.thread_safe = bool(getattr(system, "thread_safe", False))
        signature = inspect.signature(system.mutate, annotation_format=Format.FORWARDREF)
        self._accepts_strength = "strength" in signature.parameters
        self.frame_spaces: list[Any] = []
        self.trial_frames: np.ndarray | None = None
        if (declared := getattr(system, "observation_shape", None)) is not None:
            setting = f"{self.name}.observation_shape"
            self.observation_shape = parse_observation_shape(declared, setting)
        else:
            self.trial_frames = self._run_trial_rollout()
            self.observation_shape = infer_observation_shape(self.trial_frames, self.name)

    def require_method(self, method: str, alternative: str = "") -> None:
        """Raise `InputError` unless the system has `method`."""
        if not callable(getattr(self.system, method, None)):
            raise InputError(f"system: {self.name} has no method {method}{alternative}")

    def sample_parameters(self, rng: np.random.Generator) -> str:
        return self.serialize_parameters(self.system.sample(rng))

    def mutate_parameters(
        self, parameters_json: str, rng: np.random.Generator, strength: float | None
    ) -> str:
        """Return a child's parameters. `strength` is passed on if `mutate` has that parameter."""
        options = {"strength": strength} if strength and self._accepts_strength else {}
        child = self.system.mutate(json.loads(parameters_json), rng, **options)
        return self.serialize_parameters(child)

    def serialize_parameters(self, parameters: Parameters) -> str:
        try:
            return json.dumps(
                parameters, default=_convert_array, allow_nan=False, separators=(",", ":")
            )
        except (TypeError, ValueError) as error:
            message = f"{self.name}: parameters must be finite and JSON-serializable: {error}"
            raise InputError(message) from None

    def run_rollout(self, parameters_json: str) -> Outcome:
        """Call the system's `run`, and validate and classify the result."""
        observation = self.system.run(json.loads(parameters_json))
        return self.create_outcome(parameters_json, observation, f"{self.name}.run")

    def create_outcome(self, parameters_json: str, observation: Any, source: str) -> Outcome:
        """Validate and classify `observation`. None and non-finite values give a failed outcome.

        Raises:
            InputError: The shape, range, class or features are invalid. `source` is in the message.
        """
        if observation is None:
            return Outcome(None)
        frames = convert_to_frames(observation, source)
        final = get_final_frame(frames, self.observation_shape, source)
        if not np.isfinite(frames).all():
            return Outcome(None)
        if final.min() < 0 or final.max() > 1:
            raise InputError(
                f"{source}: expected values in [0, 1], got {final.min()} to {final.max()} "
                f"with the parameters {parameters_json[:500]}"
            )
        parameters = json.loads(parameters_json)
        if hasattr(self.system, "classify"):
            category = self.system.classify(parameters, frames)
        else:
            category = self._default_classifier(final)
        if category not in CLASSES:
            raise InputError(f"{self.name}.classify: expected one of {CLASSES}, got {category!r}")
        features = self._compute_features(parameters, frames)
        if self.frame_spaces:
            last_frames = self._collect_last_frames(parameters, frames)
            for space in self.frame_spaces:
                features |= space.compute_features(last_frames)
        return Outcome(final.astype(np.float16), CLASSES.index(category), features)

    def _collect_last_frames(self, parameters: Parameters, frames: np.ndarray) -> np.ndarray:
        """Return `frames` as a stack, or replay the rollout if `frame_spaces` need more frames."""
        stack = frames.reshape(-1, *self.observation_shape)
        count = max(space.frame_count for space in self.frame_spaces)
        if len(stack) >= count or not callable(getattr(self.system, "frames", None)):
            return stack
        # A generator may yield one array that it updates in place, so each frame is copied.
        stack = np.array(deque(map(np.array, self.system.frames(parameters)), maxlen=count))
        get_final_frame(stack, self.observation_shape, f"{self.name}.frames")
        return stack

    def _compute_features(self, parameters: Parameters, frames: np.ndarray) -> dict[str, float]:
        if not hasattr(self.system, "compute_features"):
            return {}
        features = self.system.compute_features(parameters, frames)
        if not isinstance(features, Mapping) or not all(
            isinstance(name, str) and name.isidentifier() and isinstance(value, Real)
            for name, value in features.items()
        ):
            raise InputError(
                f"{self.name}.compute_features: expected a dict from identifiers to numbers, "
                f"got {features!r:.200}"
            )
        return {name: float(value) for name, value in features.items()}

    def _run_trial_rollout(self) -> np.ndarray:
        self.require_method("run", " and no observation_shape")
        rng = np.random.default_rng(0)
        for _ in range(_MAX_TRIAL_ROLLOUTS):
            observation = self.system.run(json.loads(self.sample_parameters(rng)))
            if observation is not None:
                return convert_to_frames(observation, f"{self.name}.run")
        raise InputError(
            f"{self.name}.run: expected an image, but it returned None {_MAX_TRIAL_ROLLOUTS} times"
        )


def _convert_array(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"got a value of type {type(value).__name__}")
