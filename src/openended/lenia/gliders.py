"""Measure the motion of a rollout's final pattern by continuing its simulation.

A glider is an SLP whose net speed over `motion_steps` updates is at least 0.05 R per T updates. It
is tested each time the number of steps has doubled, and last at `glide_horizon`.
"""

import math

from openended.behavior.motion import MOTION_FEATURE_NAMES, compute_profile_motion
from openended.lenia.categories import Category, classify
from openended.lenia.engine import Engine
from openended.lenia.rule import AnyRule
from openended.lenia.settings import LeniaSettings
from openended.lenia.simulation import Frame
from openended.metrics.arrays import add_channel_axis

MIN_GLIDER_SPEED = 0.05
"""The minimum net speed of a glider, in kernel radii R per unit of time (T updates)."""

_GLIDE_STEPS_KEY = "glide_steps"


def measure_motion(frames: Frame, rule: AnyRule, settings: LeniaSettings) -> dict[str, float]:
    """Return the motion features and ``glide_steps`` of a rollout from its last two `frames`.

    The features describe the next ``settings.motion_steps`` updates, and are NaN unless the rollout
    is an SLP. A glider is then tested again each time the step count has doubled, and finally at
    ``settings.glide_horizon``. ``glide_steps`` is the step count at the last test passed, or 0.
    """
    previous, final = frames[-2:]
    if classify(final, previous, rule.R) != Category.SLP:
        return dict.fromkeys(MOTION_FEATURE_NAMES, math.nan) | {_GLIDE_STEPS_KEY: 0}
    if (final == previous).all():
        return dict.fromkeys((*MOTION_FEATURE_NAMES, _GLIDE_STEPS_KEY), 0)
    engine, window = Engine(add_channel_axis(final), rule), settings.motion_steps
    features, is_glider = _observe_window(engine, rule, window)
    step, glide_steps = settings.steps + window, 0
    while is_glider:
        glide_steps = step
        if step >= settings.glide_horizon:
            break
        step = max(step + window, min(2 * step, settings.glide_horizon))
        engine.run_steps(step - window - glide_steps)
        is_glider = _observe_window(engine, rule, window)[1]
    return features | {_GLIDE_STEPS_KEY: glide_steps}


def _observe_window(engine: Engine, rule: AnyRule, steps: int) -> tuple[dict[str, float], bool]:
    """Apply `steps` updates. Return their motion features, and whether the pattern is a glider."""
    values = compute_profile_motion(*engine.record_mass_profiles(steps)).tolist()
    features = dict(zip(MOTION_FEATURE_NAMES, values, strict=True))
    if features["net_speed"] * rule.T / rule.R < MIN_GLIDER_SPEED:
        return features, False
    final = engine.read_cells()
    return features, classify(final, final, rule.R) == Category.SLP
