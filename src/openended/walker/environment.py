"""The Gymnasium environment ``openended/Walker-v0``: one walker, stepped from Python."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.base.jit import compile_with_progress
from openended.walker import model
from openended.walker.controllers import ACTIONS, OBSERVATIONS
from openended.walker.physics.bodies import get_origin
from openended.walker.physics.cpu import step_single_walker
from openended.walker.physics.state import (
    ACTION,
    ANGLE,
    FELL,
    FINISHED,
    OBSERVATION,
    REWARD,
    STATE_SIZE,
    STEPS,
    get_body_offset,
)
from openended.walker.render import render_frame
from openended.walker.settings import WalkerSettings
from openended.walker.validation import (
    MAX_PUSH,
    validate_floats,
    validate_heights,
    validate_settings,
)

Vector = NDArray[np.float32]

_FLOAT32_MAX = float(np.finfo(np.float32).max)
# The contact flags and the lidar.
_IS_UNIT_INTERVAL = np.isin(np.arange(OBSERVATIONS), [8, 13, *range(14, OBSERVATIONS)])


class WalkerEnv(gymnasium.Env[Vector, Vector]):
    """A single walker whose poses are bit-identical to those of `evaluate` for equal actions.

    `reset` draws the start push from -5 to 5 N, unless ``options={"push": newtons}`` sets it.
    The info dict of `step` has the boolean keys ``fell`` and ``finished``.

    Args:
        heights: (points,) or (points, 2) The course; by default `settings.course_points` points of
            level ground.
        settings: The solver's iterations, and the step at which an episode is truncated unless
            `gymnasium.make` is given ``max_episode_steps``.
        render_mode: "rgb_array" or None.

    Raises:
        InputError: An argument, option or action has the wrong type or shape, or is not finite.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": round(1 / model.TIME_STEP),
    }

    def __init__(
        self,
        heights: ArrayLike | None = None,
        settings: WalkerSettings | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode must be 'rgb_array' or None, got {render_mode!r}")
        self.render_mode = render_mode
        self.settings = validate_settings(settings)
        if heights is None:
            heights = np.full(self.settings.course_points, model.PAD_HEIGHT)
        self._courses = validate_heights(heights)[np.newaxis]
        self._state = np.zeros(STATE_SIZE, np.float32)
        self._running = False
        self.max_steps = self.settings.max_steps
        self.action_space = gymnasium.spaces.Box(-1, 1, (ACTIONS,), np.float32)
        # Angles and velocities are unbounded, because a fall can have any height.
        low, high = np.where(
            _IS_UNIT_INTERVAL, [[0], [1]], [[-_FLOAT32_MAX], [_FLOAT32_MAX]]
        ).astype(np.float32)
        self.observation_space = gymnasium.spaces.Box(low, high)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        if set(options) - {"push"}:
            raise InputError(f"options may contain only 'push', got {list(options)}")
        default_push = self.np_random.uniform(-model.MAX_START_PUSH, model.MAX_START_PUSH)
        push = validate_floats("push", options.get("push", default_push), (), MAX_PUSH).item()
        self._running = True
        return self._simulate_step(reset=True, push=push), {"push": push}

    def step(self, action: ArrayLike) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No episode is running; call reset before step")
        state = self._state
        state[ACTION : ACTION + ACTIONS] = validate_floats(
            "action", action, (ACTIONS,), _FLOAT32_MAX
        )
        observation = self._simulate_step()
        fell, finished = bool(state[FELL]), bool(state[FINISHED])
        terminated = fell or finished
        truncated = not terminated and bool(state[STEPS] >= self.max_steps)
        self._running = not (terminated or truncated)
        info = {"fell": fell, "finished": finished}
        return observation, float(state[REWARD]), terminated, truncated, info

    @property
    def pose(self) -> Vector:
        """(5, 3) Each body's origin and angle, as in `Episodes.poses`."""
        state, bodies = self._state, range(model.BODIES)
        return np.array(
            [(*get_origin(state, body), state[get_body_offset(body) + ANGLE]) for body in bodies]
        )

    def render(self) -> Any:
        return render_frame(self._courses[0].squeeze(), self.pose) if self.render_mode else None

    def _simulate_step(self, reset: bool = False, push: float = 0.0) -> Vector:
        iterations = self.settings.velocity_iterations, self.settings.position_iterations
        arguments = self._state, self._courses, iterations, reset, np.float32(push)
        compile_with_progress("the walker environment", step_single_walker, *arguments)
        step_single_walker(*arguments)
        return self._state[OBSERVATION : OBSERVATION + OBSERVATIONS].copy()


class TimeLimitOverride(
    gymnasium.Wrapper[Vector, Vector, Vector, Vector], gymnasium.utils.RecordConstructorArgs
):
    """Makes the ``max_episode_steps`` of `gymnasium.make` replace the walker's own `max_steps`.

    `make` applies it outside its `TimeLimit`, which cannot by itself lengthen an episode.
    """

    def __init__(self, env: gymnasium.Env[Vector, Vector]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        if env.spec and env.spec.max_episode_steps:
            env.set_wrapper_attr("max_steps", env.spec.max_episode_steps)
