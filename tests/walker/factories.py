"""Controllers, courses and comparisons that several test files share."""

from dataclasses import astuple

import numpy as np

from openended import walker
from openended.walker.environment import WalkerEnv

PAD = 10 / 3
EXACT = walker.WalkerSettings(velocity_iterations=180)
SOLVERS = {"default": walker.WalkerSettings(), "exact": EXACT}


def create_level_courses(count=1, points=200):
    return np.full((count, points), PAD)


def generate_courses(rng, count, generations=6, points=200):
    """Return the heights of `count` terrains from unrelated lineages."""
    heights = []
    for _ in range(count):
        terrain = walker.Terrain.first(rng)
        for _ in range(generations):
            terrain = terrain.mutate(rng)
        heights.append(terrain.heights(points))
    return np.array(heights)


def perturb_gait(rng, count, deviation):
    """Return `count` copies of the example gait, with normal noise on the weights."""
    gait = walker.example_gait()
    return walker.DenseControllers(
        [gait.weights[0] + rng.normal(0, deviation, (count, 24, 4))],
        [np.repeat(gait.biases[0], count, axis=0)],
    )


def sample_dense_controllers(rng, count, widths=(40, 40, 4), deviation=0.3):
    shapes = zip((24, *widths), widths, strict=False)
    return walker.DenseControllers(
        [rng.normal(0, deviation, (count, *shape)) for shape in shapes],
        [rng.normal(0, deviation, (count, width)) for width in widths],
    )


def sample_graphs(rng, count, max_hidden=40, deviation=0.5):
    """Return random graphs with recurrent links, self-loops, duplicate links and isolated nodes."""
    batch = []
    for nodes in 4 + rng.integers(max_hidden, size=count, endpoint=True):
        starts = np.concatenate([[0], np.cumsum(rng.integers(7, size=nodes))])
        sources = rng.integers(24 + nodes, size=starts[-1])
        bias, weight = rng.normal(0, deviation, nodes), rng.normal(0, deviation, starts[-1])
        batch.append(walker.GraphControllers([0, nodes], bias, starts, sources, weight))
    return walker.GraphControllers.concatenate(batch)


def replay_actions(heights, push, actions, settings=None):
    """Step a `WalkerEnv`. Return its observations and poses from the reset on, and its rewards."""
    env = WalkerEnv(heights, settings)
    observations, poses, rewards = [env.reset(options={"push": push})[0]], [env.pose], []
    for action in actions:
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        poses.append(env.pose)
        rewards.append(reward)
        if terminated or truncated:
            break
    return np.array(observations), np.array(poses), np.array(rewards)


def assert_identical(episodes, expected, indices=slice(None)):
    """Assert that `episodes` equals ``expected[indices]``, whose recording may be longer."""
    for actual, expected_array in zip(astuple(episodes), astuple(expected), strict=True):
        if actual is not None:
            expected_array = expected_array[indices]
            np.testing.assert_array_equal(actual, expected_array[tuple(map(slice, actual.shape))])
