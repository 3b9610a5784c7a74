"""Agreement with the Box2D package, on controllers and terrains that are generated here."""

import numpy as np
import pytest

from openended import walker
from openended.walker.obstacles import add_obstacles
from openended.walker.physics.bodies import CENTERS, INVERSE_INERTIA, INVERSE_MASS
from tests.walker.box2d import SPACING, Box2DWalker
from tests.walker.factories import (
    EXACT,
    PAD,
    SOLVERS,
    create_level_courses,
    generate_courses,
    perturb_gait,
    replay_actions,
    sample_dense_controllers,
)
from tests.walker.policies import create_reference_policy
from tests.walker.states import compute_step_errors


def run_box2d_episode(controller, world, max_steps, warm_starting=True):
    """Return `world`, the motions from the reset on, the actions and the rewards."""
    policy = create_reference_policy(controller)
    world.world.warmStarting = warm_starting
    motions, actions, rewards = [world.motion], [], []
    while len(actions) < max_steps and not (world.fell or world.finished):
        actions.append(policy(world.get_observation()))
        rewards.append(world.step(actions[-1]))
        motions.append(world.motion)
    return world, np.array(motions), np.array(actions), np.array(rewards)


def add_height_noise(rng, heights, deviation):
    """Add noise to every point, so that the first steps also meet vertices of the ground."""
    return heights + rng.normal(0, deviation, heights.shape)


def test_mass_properties_match_box2d():
    world = Box2DWalker(create_level_courses()[0], 0)  # It owns the memory of the bodies.
    bodies = world.bodies
    central_inertias = [b.inertia - b.mass * b.localCenter.lengthSquared for b in bodies]
    np.testing.assert_allclose(1 / INVERSE_MASS, [b.mass for b in bodies], rtol=1e-6)
    np.testing.assert_allclose(1 / INVERSE_INERTIA, central_inertias, rtol=1e-6)
    np.testing.assert_allclose(CENTERS, [tuple(b.localCenter) for b in bodies], atol=1e-7)


def test_first_steps_match_box2d():
    rng, errors, observation_errors, reward_errors = np.random.default_rng(0), [], [], []
    for heights in generate_courses(rng, 24):
        push, actions = rng.uniform(-5, 5), rng.uniform(-1.2, 1.2, (10, 4))
        observations, poses, rewards = replay_actions(heights, push, actions, EXACT)
        world = Box2DWalker(heights, push)
        assert poses[0] == pytest.approx(world.motion[:, :3], abs=1e-4)
        reward_errors.append(np.abs(rewards - [world.step(action) for action in actions]).max())
        errors.append(np.abs(poses[10] - world.motion[:, :3]).max())
        observation_errors.append(np.abs(observations[10] - world.get_observation()).max())
    assert np.median([errors, observation_errors, reward_errors], axis=1).max() < 1e-3
    assert max(errors) < 5e-2


@pytest.mark.parametrize("shape", [(200,), (200, 2)])
def test_lidar_matches_box2d_on_rough_ground(shape):
    rng = np.random.default_rng(0)
    for _ in range(20):
        heights = np.full(shape, PAD)
        heights[14:] += rng.normal(0, 1.5, heights[14:].shape)
        observations = replay_actions(heights, 0, [], EXACT)[0][0]
        assert observations[14:] == pytest.approx(
            Box2DWalker(heights, 0).get_observation()[14:], abs=1e-4
        )


@pytest.mark.parametrize("kind", ["gait", "random"])
def test_single_steps_match_box2d_on_rough_ground(kind):
    rng, errors = np.random.default_rng(0), []
    for heights in add_height_noise(rng, generate_courses(rng, 10), 0.04):
        controller = (
            perturb_gait(rng, 1, 0.05) if kind == "gait" else sample_dense_controllers(rng, 1)
        )
        # Box2D's stored impulses cannot all be copied, so both sides start each step without any.
        push = rng.uniform(-5, 5)
        _, motions, actions, _ = run_box2d_episode(
            controller, Box2DWalker(heights, push), 200, warm_starting=False
        )
        errors += compute_step_errors(heights, motions, actions)
    assert len(errors) > 500
    assert np.percentile(errors, 90) < 1e-4


@pytest.mark.parametrize("kind", ["stump_height", "pit_width", "stair_height"])
def test_single_steps_match_box2d_at_obstacles(kind):
    rng, errors = np.random.default_rng(0), []
    for size in (0.15, 0.3, 0.6, 1.2) * 2:
        heights = add_obstacles(np.full(60, PAD), walker.Obstacles(**{kind: size}), rng)[8:]
        world = Box2DWalker(heights, rng.uniform(-5, 5))
        _, motions, actions, _ = run_box2d_episode(
            perturb_gait(rng, 1, 0.05), world, 200, warm_starting=False
        )
        walls = SPACING * np.flatnonzero(np.diff(heights))
        shin_distances = np.abs(motions[:-1, [2, 4], :1] - walls).min(axis=(1, 2))
        errors.extend(
            np.array(compute_step_errors(heights, motions, actions))[shin_distances < 0.4]
        )
    assert len(errors) > 400
    assert np.percentile(errors, 90) < 1e-4


def test_mean_return_over_stumps_matches_box2d_with_solid_boxes():
    rng, courses, returns, finished = np.random.default_rng(0), [], [], []
    for _ in range(64):
        heights = add_obstacles(np.full(44, PAD), walker.Obstacles(stump_height=0.35), rng)
        world = Box2DWalker(np.full(44, PAD), 0)
        walls = np.flatnonzero(np.diff(heights))
        for left, right in zip(walls[::2], walls[1::2], strict=False):
            world.add_box(left * SPACING, right * SPACING, PAD, heights[left, 1])
        returns.append(run_box2d_episode(walker.example_gait(), world, 300)[-1].sum())
        finished.append(world.finished)
        courses.append(heights)
    episodes = walker.evaluate(
        walker.example_gait().take([0] * 512),
        np.repeat(courses, 8, axis=0),
        np.tile(1e-3 * np.arange(8), 64),
        settings=EXACT.model_copy(update={"max_steps": 300}),
    )
    assert 0.2 < np.mean(finished) < 0.9
    assert episodes.finished.mean() == pytest.approx(np.mean(finished), abs=0.2)
    assert episodes.returns.mean() == pytest.approx(np.mean(returns), abs=10)


@pytest.fixture(scope="module")
def box2d_episodes():
    """The example gait in Box2D: 32 episodes on gentle ground, then 32 on rough ground."""
    rng = np.random.default_rng(0)
    smooth = generate_courses(rng, 32, generations=0, points=50)
    heights = np.vstack([smooth, add_height_noise(rng, generate_courses(rng, 32, points=50), 0.08)])
    pushes = rng.uniform(-5, 5, 64)
    runs = [
        run_box2d_episode(walker.example_gait(), Box2DWalker(*case), 500)
        for case in zip(heights, pushes, strict=True)
    ]
    returns = np.array([rewards.sum() for *_, rewards in runs])
    return heights, pushes, returns, np.array([world.finished for world, *_ in runs])


@pytest.mark.parametrize("solver", SOLVERS)
def test_mean_return_matches_box2d(box2d_episodes, solver):
    heights, pushes, returns, finished = box2d_episodes
    # Episodes are cheap here, so each is repeated with pushes that differ in the last digits.
    repeats = 8
    episodes = walker.evaluate(
        walker.example_gait().take([0] * 64 * repeats),
        heights.repeat(repeats, axis=0),
        np.add.outer(pushes, 1e-3 * np.arange(repeats)).ravel(),
        settings=SOLVERS[solver].model_copy(update={"max_steps": 500}),
    )
    smooth, rough = episodes.returns.reshape(2, -1).mean(1) - returns.reshape(2, -1).mean(1)
    assert finished[:32].all()
    assert not finished[32:].all()
    assert episodes.finished[: 32 * repeats].mean() >= 31 / 32
    assert abs(smooth) < 2
    assert abs(rough) < 25
