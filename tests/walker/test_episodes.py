from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended import walker
from openended.base.errors import InputError
from openended.walker.physics.cpu import step_single_walker
from openended.walker.physics.state import ACTION, FELL, FINISHED, STATE_SIZE
from tests.walker.factories import (
    PAD,
    assert_identical,
    create_level_courses,
    generate_courses,
    perturb_gait,
    sample_dense_controllers,
    sample_graphs,
)

SHORT = walker.WalkerSettings(max_steps=300)
# More than one thread holds at once, so that lanes are reused.
COUNT = 150
KINDS = {
    "gaits": lambda rng, count: perturb_gait(rng, count, 0.5),
    "dense": sample_dense_controllers,
    "graphs": sample_graphs,
}


@pytest.fixture(scope="module", params=KINDS)
def run_episodes(request):
    """Return a function that runs given indices of a batch whose episodes differ in length."""
    rng = np.random.default_rng(0)
    controllers, pushes = KINDS[request.param](rng, COUNT), rng.uniform(-5, 5, COUNT)
    heights = generate_courses(rng, COUNT, points=40) + rng.normal(0, 0.05, (COUNT, 40))

    def run_episodes(indices, threads=1, record=True):
        inputs = controllers.take(indices), heights[indices], pushes[indices]
        return walker.evaluate(*inputs, settings=SHORT, threads=threads, record=record)

    run_episodes.expected = run_episodes(np.arange(COUNT))
    assert len(set(run_episodes.expected.steps)) > 16
    return run_episodes


def test_episode_is_identical_in_a_batch_of_one(run_episodes):
    for index in range(0, COUNT, 7):
        assert_identical(run_episodes([index]), run_episodes.expected, [index])


def test_episode_is_identical_in_every_lane(run_episodes):
    assert_identical(run_episodes([5] * 33), run_episodes.expected, [5] * 33)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_episode_is_independent_of_order_and_thread_count(run_episodes, threads):
    order = np.random.default_rng(threads).permutation(COUNT)
    assert_identical(run_episodes(order, threads), run_episodes.expected, order)


def test_concurrent_unrecorded_calls_give_identical_results(run_episodes):
    parts = np.arange(COUNT).reshape(2, -1)
    with ThreadPoolExecutor(2) as pool:
        halves = list(pool.map(lambda part: run_episodes(part, record=False), parts))
    for half, part in zip(halves, parts, strict=True):
        assert half.poses is None
        assert_identical(half, run_episodes.expected, part)


def test_outcome_and_return_match_the_recording(run_episodes):
    episodes = run_episodes.expected
    assert not (episodes.fell & episodes.finished).any()
    assert (episodes.fell | episodes.finished | (episodes.steps == SHORT.max_steps)).all()
    for index, steps in enumerate(episodes.steps):
        poses, actions = episodes.poses[index].astype(float), episodes.actions[index]
        assert np.isnan(poses[steps + 1 :]).all()
        assert np.isnan(actions[steps:]).all()
        x, _, angle = poses[: steps + 1, 0].T
        rewards = np.diff(13 / 3 * x - 5 * abs(angle)) - 0.028 * abs(actions[:steps]).sum(axis=1)
        if episodes.fell[index]:
            rewards[-1] = -100
        assert episodes.returns[index] == pytest.approx(rewards.sum(), abs=1e-4)
        assert (x[:-1] <= 14).all()
        assert episodes.finished[index] == (x[-1] > 14 and not episodes.fell[index])


def test_the_example_gait_crosses_a_level_course():
    episodes = walker.evaluate(
        walker.example_gait().take([0] * 16), create_level_courses(16), np.arange(16) / 2 - 4
    )
    assert episodes.finished.all()


def test_a_batch_may_be_empty():
    for controllers in (walker.example_gait(), sample_graphs(np.random.default_rng(0), 1)):
        assert walker.evaluate(
            controllers.take([]), create_level_courses(0), [], record=True
        ).returns.shape == (0,)


def create_extreme_course(rng, size, start, shape):
    """Return a course that is level up to point `start`, and has relief `shape` from there on."""
    points = np.arange(40 - start)
    relief = {
        "step": np.ones(len(points)),
        "spike": points == 0,
        "comb": points % 2,
        "slope": points,
        "noise": rng.normal(size=len(points)),
    }
    return PAD + size * np.concatenate([np.zeros(start), relief[shape]])


EXTREME_COURSES = st.builds(
    create_extreme_course,
    st.integers(0, 999).map(np.random.default_rng),
    st.sampled_from([sign * size for size in (1, 3, 30, 1e3, 1e6, 1e300) for sign in (1, -1)]),
    st.integers(0, 16),
    st.sampled_from(["step", "spike", "comb", "slope", "noise"]),
)


@given(st.lists(EXTREME_COURSES, min_size=16, max_size=16), st.sampled_from([5, 1e4]))
def test_extreme_terrain_gives_finite_results(courses, push):
    rng = np.random.default_rng(0)
    episodes = walker.evaluate(
        perturb_gait(rng, 16, 0.3),
        courses,
        rng.uniform(-push, push, 16),
        settings=SHORT,
        record=True,
    )
    assert (episodes.fell | episodes.finished | (episodes.steps == SHORT.max_steps)).all()
    assert np.isfinite(episodes.returns).all()
    for poses, steps in zip(episodes.poses, episodes.steps, strict=True):
        assert np.isfinite(poses[: steps + 1]).all()


@given(EXTREME_COURSES, st.sampled_from([-1e4, 0, 1e4]))
def test_no_out_of_bounds_access_to_course_or_state(course, push):
    def compute_final_state(guard_value):
        ground, memory = np.full((2, 3, STATE_SIZE), guard_value, np.float32)
        heights, state = ground[1, None, : len(course), None], memory[1]
        heights[0, :, 0] = np.clip(course, -1e6, 1e6)
        for step, action in enumerate(np.random.default_rng(0).uniform(-1, 1, (200, 4))):
            step_single_walker(state, heights, (60, 60), step == 0, np.float32(push))
            state[ACTION : ACTION + 4] = action
            if state[FELL] or state[FINISHED]:
                break
        assert (memory[::2] == guard_value).all()
        return state

    np.testing.assert_array_equal(compute_final_state(4), compute_final_state(-1000))


def test_maximum_weights_give_finite_returns():
    rng = np.random.default_rng(0)
    for controllers in (
        sample_dense_controllers(rng, 4, deviation=1e11),
        sample_graphs(rng, 4, deviation=1e11),
    ):
        episodes = walker.evaluate(
            controllers, create_level_courses(4), np.zeros(4), settings=SHORT
        )
        assert np.isfinite(episodes.returns).all()


def test_results_are_independent_of_input_layout_and_dtype():
    rng = np.random.default_rng(0)
    controllers, heights = (
        perturb_gait(rng, 3, 0.1),
        np.float32(generate_courses(rng, 3, points=40)),
    )
    expected = walker.evaluate(controllers, heights, [1.0, 2.0, 3.0])
    heights.flags.writeable = False
    for given_heights in (np.asfortranarray(heights), heights.tolist(), heights.astype(">f8")):
        assert_identical(walker.evaluate(controllers, given_heights, np.arange(1, 4)), expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"controllers": np.zeros((2, 24, 4))}, "controllers must be DenseControllers"),
        ({"heights": create_level_courses(3)}, r"heights must have shape \(2, any\)"),
        ({"heights": create_level_courses()[0]}, "heights must have shape"),
        ({"heights": create_level_courses(2, 31)}, "32 to 2000 points"),
        ({"heights": create_level_courses(2, 2001)}, "32 to 2000 points"),
        ({"heights": [[1.0] * 40, [1.0] * 41]}, "heights must be a rectangular array"),
        ({"heights": create_level_courses(2) * [[1], [np.nan]]}, "heights must be finite"),
        ({"heights": create_level_courses(2) * -np.inf}, "heights must be finite"),
        ({"heights": create_level_courses(2) * 1j}, "heights must contain real numbers"),
        ({"pushes": 0.0}, "pushes must have shape"),
        ({"pushes": [0, np.nan]}, "pushes must be finite"),
        ({"pushes": [0, 1e5]}, "pushes must be within"),
        ({"threads": 0}, "threads must be a positive integer"),
        ({"threads": 1.5}, "threads must be a positive integer"),
        ({"device": "gpu"}, "device: expected one of auto, cpu, cuda"),
        ({"settings": {"max_steps": 5}}, "settings must be WalkerSettings"),
    ],
)
def test_invalid_arguments_are_rejected(changes, message):
    valid_arguments = {
        "controllers": walker.example_gait().take([0, 0]),
        "heights": create_level_courses(2),
        "pushes": [0, 0],
    }
    with pytest.raises(InputError, match=message):
        walker.evaluate(**valid_arguments | changes)


def test_oversized_recording_is_rejected():
    inputs = walker.example_gait().take([0] * 501), create_level_courses(501), np.zeros(501)
    with pytest.raises(InputError, match="record=True allows at most"):
        walker.evaluate(*inputs, settings=walker.WalkerSettings(max_steps=100_000), record=True)
