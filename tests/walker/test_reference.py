"""Agreement with vectors recorded from Enhanced POET's walker on Box2D."""

from types import SimpleNamespace

import numpy as np
import pytest

from openended import walker
from openended.walker.physics import sensors
from openended.walker.physics import state as fields
from tests.walker.factories import EXACT, SOLVERS, replay_actions
from tests.walker.states import compute_step_errors, create_state

FLAGS = [8, 13]


@pytest.fixture(scope="module")
def terrains(reference):
    return np.load(reference / "walker/terrains.npz")["heights"]


@pytest.fixture(scope="module")
def recordings(reference, terrains):
    file = np.load(reference / "walker/open_loop.npz")
    arrays = ("actions", "rewards", "obs", "lidar_nearest", "bodies")
    return [
        SimpleNamespace(
            heights=terrains[terrain], push=push, **{key: file[f"{name}__{key}"] for key in arrays}
        )
        for name, terrain, push in zip(file["names"], file["terrain"], file["push"], strict=True)
    ]


def test_observations_and_rewards_match_recorded_bodies(recordings):
    for case in recordings:
        for row in range(1, len(case.actions), 23):
            state = create_state(case.bodies[row], case.actions[row - 1])
            x, _, angle = case.bodies[row - 1, 0, :3]
            state[fields.HULL_X], state[fields.TILT] = x, abs(angle)
            sensors.copy_lidar_window(state, np.float32(case.heights)[:, np.newaxis])
            sensors.compute_reward(state, len(case.heights))
            sensors.compute_observations(state, 0)
            observations = state[fields.OBSERVATION :][:24]
            assert np.delete(observations - case.obs[row], FLAGS)[:12] == pytest.approx(0, abs=1e-5)
            assert observations[14:] == pytest.approx(case.lidar_nearest[row], abs=1e-4)
            assert state[fields.REWARD] == pytest.approx(case.rewards[row - 1], abs=1e-5)


def test_first_steps_match_recording(recordings):
    errors = []
    for case in recordings:
        observations, poses, _ = replay_actions(case.heights, case.push, case.actions[:10], EXACT)
        errors.append(np.abs(poses - case.bodies[:11, :, :3]).max(axis=(1, 2)))
        np.testing.assert_array_equal(observations[:, FLAGS], case.obs[:11, FLAGS])
    at_reset, at_step_10 = np.array(errors)[:, [0, 10]].T
    assert at_reset.max() < 1e-4
    assert np.median(at_step_10) < 1e-3
    assert at_step_10.max() < 5e-2


def test_single_steps_match_recording(recordings):
    errors = np.concatenate(
        [compute_step_errors(c.heights, c.bodies, c.actions) for c in recordings]
    )
    assert len(errors) == 5346
    assert np.percentile(errors, 90) < 1e-3


@pytest.mark.parametrize("solver", SOLVERS)
def test_returns_of_trained_controllers_match_recording(reference, terrains, solver):
    file = np.load(reference / "walker/closed_loop.npz")
    expected = file["returns_nearest"]
    controller, terrain, push = np.indices(expected.shape).reshape(3, -1)
    networks = walker.DenseControllers(*([file[kind + layer] for layer in "123"] for kind in "wb"))
    episodes = walker.evaluate(
        networks.take(controller), terrains[terrain], file["push"][push], settings=SOLVERS[solver]
    )
    shifts = (episodes.returns.reshape(expected.shape) - expected).mean(axis=2)
    finished = episodes.finished.reshape(expected.shape).sum(axis=2)
    easy = (file["outcome_nearest"] == 1).all(axis=2)
    trained = (file["names"] != "untrained")[:, None]
    assert easy.sum() == 10
    assert np.abs(shifts[easy]).max() < 2
    assert finished[easy].min() >= 31
    assert abs(shifts[trained & ~easy].mean()) < 25
