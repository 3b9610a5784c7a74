import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from openended import walker
from openended.base.errors import InputError
from openended.walker.environment import WalkerEnv
from tests.walker.factories import (
    create_level_courses,
    generate_courses,
    perturb_gait,
    replay_actions,
)

NAME = "openended/Walker-v0"
# With both hips and knees at their lower limits, the walker rests on its shins.
STANDING_ACTION = np.float32([-1, -1, -1, -1])


def run_until_end(env, action):
    """Apply a constant `action` until the episode ends. Return the step count and last result."""
    env.reset(seed=0)
    for steps in range(1, 3001):
        _, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return steps, reward, terminated, truncated, info
    pytest.fail("the episode did not end")


@pytest.mark.filterwarnings("error")
def test_gymnasium_checker_passes_without_warnings():
    check_env(gymnasium.make(NAME, render_mode="rgb_array").unwrapped)


def test_environment_equals_evaluate_bit_for_bit():
    rng = np.random.default_rng(0)
    heights, pushes = generate_courses(rng, 8, points=40), rng.uniform(-5, 5, 8)
    episodes = walker.evaluate(perturb_gait(rng, 8, 0.6), heights, pushes, record=True)
    assert episodes.fell.any()
    assert episodes.finished.any()
    for index, steps in enumerate(episodes.steps):
        _, poses, rewards = replay_actions(heights[index], pushes[index], episodes.actions[index])
        np.testing.assert_array_equal(poses, episodes.poses[index, : steps + 1])
        assert rewards.sum() == pytest.approx(episodes.returns[index], abs=1e-4)


def test_fall_terminates_with_penalty_and_requires_reset():
    env = WalkerEnv()
    assert run_until_end(env, np.zeros(4))[1:] == (
        -100,
        True,
        False,
        {"fell": True, "finished": False},
    )
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(4))


@pytest.mark.parametrize(
    ("options", "expected_steps"),
    [
        ({}, 2000),
        ({"settings": walker.WalkerSettings(max_steps=7)}, 7),
        ({"settings": walker.WalkerSettings(max_steps=2100)}, 2100),
        ({"max_episode_steps": 9}, 9),
        ({"max_episode_steps": 2500}, 2500),
    ],
)
def test_step_limit_truncates_without_penalty(options, expected_steps):
    original = gymnasium.make(NAME, **options)
    for env in (original, gymnasium.make(original.spec)):
        steps, reward, terminated, truncated, _ = run_until_end(env, STANDING_ACTION)
        assert (steps, terminated, truncated) == (expected_steps, False, True)
        assert abs(reward) < 1


def test_reset_depends_only_on_seed_or_push_option():
    env = WalkerEnv()
    first, info = env.reset(seed=1)
    run_until_end(env, np.ones(4))
    assert abs(info["push"]) <= 5
    np.testing.assert_array_equal(env.reset(seed=1)[0], first)
    np.testing.assert_array_equal(env.reset(seed=2, options=info)[0], first)
    assert not np.array_equal(env.reset(seed=2)[0], first)


def test_actions_are_clipped_to_unit_range():
    large, unit = (
        replay_actions(create_level_courses()[0], 1, [np.array([1, -1, -1, 1]) * k] * 20)
        for k in (1e30, 1)
    )
    for actual, expected in zip(large, unit, strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_frame_shows_hull_above_ground_and_changes_with_pose():
    env = gymnasium.make(NAME, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((400, 600, 3), np.uint8)
    sky, hull, earth = frame[[10, 168, 390], 180].astype(int)
    assert sky.min() > 200
    assert (hull.argmax(), earth.argmax()) == (2, 1)
    for _ in range(10):
        env.step(np.ones(4, np.float32))
    assert not np.array_equal(env.render(), frame)


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda env: env.step([0, 0, np.nan, 0]), "action must be finite"),
        (lambda env: env.step(0.5), r"action must have shape \(4\)"),
        (lambda env: env.reset(options={"push": np.inf}), "push must be finite"),
        (lambda env: env.reset(options={"push": [1, 2]}), "push must have shape"),
        (lambda env: env.reset(options={"force": 1}), "only 'push'"),
        (lambda env: WalkerEnv(create_level_courses()), "heights must have shape"),
        (lambda env: WalkerEnv(settings={"max_steps": 5}), "settings must be WalkerSettings"),
        (lambda env: WalkerEnv(render_mode="human"), "render_mode"),
        (
            lambda env: walker.render_frame(create_level_courses()[0], env.pose * np.nan),
            "pose must be finite",
        ),
        (
            lambda env: walker.render_frame(create_level_courses()[0], env.pose, (0, 10)),
            "size must be",
        ),
    ],
)
def test_invalid_arguments_are_rejected(invalid_call, message):
    env = WalkerEnv()
    env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        invalid_call(env)
