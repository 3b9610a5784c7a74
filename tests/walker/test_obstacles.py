"""Courses with vertical walls: obstacles, their evolution, and the graded suite."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended import walker
from openended.base.errors import InputError
from openended.walker import Obstacles, Terrain, TerrainSettings
from openended.walker.obstacles import add_obstacles
from tests.walker.factories import (
    PAD,
    assert_identical,
    generate_courses,
    perturb_gait,
    replay_actions,
)

SPACING = 14 / 30
EVOLVING = TerrainSettings(obstacles=True, obstacle_step=0.3)
GENERATORS = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def measure_walls(**sizes):
    """Return the point indices and the signed heights of the walls on a long level course."""
    heights = add_obstacles(np.full(2000, PAD), Obstacles(**sizes), np.random.default_rng(0))
    np.testing.assert_array_equal(heights[1:, 0], heights[:-1, 1])
    indices = np.flatnonzero(np.diff(heights))
    assert indices[0] == 22
    return indices, np.diff(heights)[indices, 0]


def test_stumps_have_the_documented_dimensions():
    indices, rises = measure_walls(stump_height=0.8)
    assert 0.4 <= rises[::2].min() < 0.42 < 0.78 < rises.max() <= 0.8
    np.testing.assert_allclose(rises[1::2], -rises[:-1:2])
    assert set(np.diff(indices)[::2]) == {1, 2}
    assert set(np.diff(indices)[1::2]) == {5, 6, 7, 8, 9}


@pytest.mark.parametrize(
    ("width", "segments", "depths"), [(0.1, {1}, (0.1, 0.2)), (1.4, {2, 3}, (1.4, 4 * SPACING))]
)
def test_pits_have_the_documented_dimensions(width, segments, depths):
    indices, rises = measure_walls(pit_width=width)
    assert set(np.diff(indices)[::2]) == segments
    assert (-rises[::2].max(), -rises.min()) == pytest.approx(depths, rel=0.03)


def test_stairs_have_the_documented_dimensions():
    indices, rises = measure_walls(stair_height=0.4)
    flights = np.split(rises, 1 + np.flatnonzero(np.diff(indices) != 4))[:-1]
    assert {len(flight) for flight in flights} == {3, 4}
    assert {np.sign(flight[0]) for flight in flights} == {-1, 1}
    assert max(np.ptp(flight) for flight in flights) < 1e-9
    assert 0.2 <= np.abs(rises).min() < np.abs(rises).max() <= 0.4


@given(GENERATORS)
def test_obstacles_evolve_in_steps_and_round_trip_through_json(rng):
    terrain = Terrain.first(rng, EVOLVING)
    np.testing.assert_array_equal(terrain.heights(50, EVOLVING).T, [terrain.heights(50)] * 2)
    sizes = [astuple(terrain.obstacles)]
    for _ in range(10):
        terrain = terrain.mutate(rng, EVOLVING)
        sizes.append(astuple(terrain.obstacles))
    assert set(np.abs(np.diff(sizes, axis=0)).round(6).ravel()) == {0, 0.3}
    restored = Terrain.from_json(terrain.to_json())
    assert restored == terrain
    np.testing.assert_array_equal(
        restored.heights(300, EVOLVING)[:50], terrain.heights(50, EVOLVING)
    )


def test_obstacles_persist_without_the_setting():
    rng = np.random.default_rng(0)
    terrain = replace(Terrain.first(rng), obstacles=Obstacles(stump_height=1))
    assert terrain.mutate(rng).obstacles == terrain.obstacles
    assert np.diff(terrain.heights()).max() > 0.5


def test_walls_of_zero_height_change_no_result():
    rng = np.random.default_rng(0)
    controllers, heights = perturb_gait(rng, 32, 0.3), generate_courses(rng, 32, points=50)
    doubled = np.stack([heights, heights], axis=-1)
    actual, expected = (
        walker.evaluate(controllers, courses, np.ones(32), record=True)
        for courses in (doubled, heights)
    )
    assert_identical(actual, expected)
    vertices = np.column_stack([SPACING * np.arange(50), heights[0]])
    np.testing.assert_allclose(walker.get_ground_vertices(doubled[0]), vertices, rtol=1e-6)


@given(GENERATORS, st.sampled_from([0.3, 1, 4]))
def test_no_body_passes_through_a_wall(rng, size):
    heights = add_obstacles(np.full(60, PAD), Obstacles(size, size, size), rng)[8:]
    episodes = walker.evaluate(
        perturb_gait(rng, 16, 0.2),
        [heights] * 16,
        rng.uniform(-5, 5, 16),
        settings=walker.WalkerSettings(max_steps=300),
        record=True,
    )
    x, y, _ = episodes.poses[np.isfinite(episodes.poses).all(axis=-1)].T
    assert np.isfinite(episodes.returns).all()
    assert (y > heights[(x / SPACING).astype(int), 1]).all()


def test_environment_and_renderer_accept_walls():
    heights = add_obstacles(np.full(48, PAD), Obstacles(0.9), np.random.default_rng(0))[8:]
    episodes = walker.evaluate(walker.example_gait(), [heights], [1], record=True)
    poses = replay_actions(heights, 1, episodes.actions[0])[1]
    np.testing.assert_array_equal(poses, episodes.poses[0])
    frame, level_frame = (walker.render_frame(h, poses[0]) for h in (heights, np.full(40, PAD)))
    assert (frame != level_frame).any(axis=-1).mean() > 0.002


def test_suite_is_fixed_and_a_short_course_is_a_prefix():
    suite, short_suite = walker.create_terrain_suite(), walker.create_terrain_suite(60)
    heights = np.array([course.heights for course in suite])
    np.testing.assert_array_equal([course.heights for course in short_suite], heights[:, :60])
    assert heights.shape == (20, 200, 2)
    assert (heights[:, :22] == PAD).all()
    assert np.abs(heights - PAD).sum() == pytest.approx(7870.823122)


def test_example_gait_crosses_the_lowest_grades_but_not_the_highest():
    heights = np.repeat([course.heights for course in walker.create_terrain_suite(60)], 16, axis=0)
    episodes = walker.evaluate(
        walker.example_gait().take([0] * 320),
        heights,
        np.tile(np.linspace(-5, 5, 16), 20),
        settings=walker.WalkerSettings(max_steps=600),
    )
    finished = episodes.finished.reshape(5, 4, 16).mean(axis=2)
    assert (finished[:, 0] > 0.5).all()
    assert (finished[:, -1] < 0.1).all()


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Obstacles(stump_height=-1), r"stump_height must be in \[0, 4\]"),
        (lambda: Obstacles(pit_width=np.nan), "pit_width must be in"),
        (lambda: Obstacles(stair_height="1"), "stair_height must be in"),
        (lambda: Terrain.from_json('{"seed": 1, "obstacles": {"wall": 1}}'), "'wall'"),
        (lambda: walker.create_terrain_suite(31), "points must be"),
        (lambda: walker.get_ground_vertices(np.zeros((40, 3))), "heights must have shape"),
    ],
)
def test_invalid_arguments_are_rejected(invalid_call, message):
    with pytest.raises(InputError, match=message):
        invalid_call()
