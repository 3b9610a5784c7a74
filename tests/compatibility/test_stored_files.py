"""Files that release 0.1.0 wrote give the values that it read from them."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

import openended
from openended import behavior
from tests.compatibility import readers
from tests.compatibility.readers import FIXTURE_DIRECTORY

EXPECTED_DIRECTORY = FIXTURE_DIRECTORY / "expected"
# For float32 arithmetic on stored weights, whose rounding depends on the CPU.
COMPUTED_TOLERANCE = 1e-4
POSE_TOLERANCE = 1e-3


def assert_matches_release(values, name, tolerance=0.0):
    """Compare `values` with expected/`name`.npz. A table may have gained columns."""
    with np.load(EXPECTED_DIRECTORY / f"{name}.npz") as archive:
        expected_values = dict(archive)
    assert {key for key in values if not key.startswith("iterations.")} <= set(expected_values)
    for key, expected in expected_values.items():
        actual = np.asarray(values[key])
        assert actual.shape == expected.shape, key
        if expected.dtype.kind == "f":
            assert actual.dtype.kind == "f", key
            limit = POSE_TOLERANCE if key.endswith(".poses") else tolerance
            np.testing.assert_allclose(actual, expected, rtol=limit, atol=limit, err_msg=key)
        else:
            assert actual.tolist() == expected.tolist(), key


@pytest.mark.parametrize("name", readers.EXPLORATION_NAMES)
def test_exploration_history_has_released_values(name):
    values = readers.read_exploration(FIXTURE_DIRECTORY / f"{name}.h5")
    assert values["patterns"].dtype == np.float32
    assert_matches_release(values, name)


@pytest.mark.parametrize("name", readers.LEARNED_NAMES)
def test_stored_models_give_released_outputs(name):
    path = FIXTURE_DIRECTORY / f"{name}.h5"
    with h5py.File(path) as file:
        stages = [int(stage) for stage in file["stages"]]
    assert_matches_release(readers.read_models(path, stages), f"{name}_models", COMPUTED_TOLERANCE)


@pytest.mark.parametrize("name", readers.LEARNED_NAMES)
def test_stored_model_continues_training(name):
    history = openended.History(FIXTURE_DIRECTORY / f"{name}.h5")
    model = history.model()
    before = model.locate(history.patterns)[1]
    records = model.fit(history.patterns, epochs=1)
    assert np.isfinite([record.loss for record in records]).all()
    assert not np.array_equal(model.locate(history.patterns)[1], before)


@pytest.mark.filterwarnings("ignore:run .* stored pattern")
@pytest.mark.parametrize("name", ["tree", "frontier"])
def test_stored_parameters_replay_to_stored_patterns(name):
    history = openended.History(FIXTURE_DIRECTORY / f"{name}.h5")
    living = np.flatnonzero(history.categories)
    errors = np.array([np.abs(history.replay(i) - history.patterns[i]).max() for i in living])
    # Up to a third of the living rules are chaotic, and amplify another CPU's rounding.
    assert np.mean(errors < 0.01) >= 2 / 3


@pytest.mark.parametrize("name", readers.POET_NAMES)
def test_poet_history_has_released_values(name):
    assert_matches_release(readers.read_poet_run(FIXTURE_DIRECTORY / f"{name}.h5"), name)


@pytest.mark.parametrize("name", readers.SPACE_NAMES)
def test_fitted_space_gives_released_points(name):
    values = readers.project_patterns(name, FIXTURE_DIRECTORY)
    assert_matches_release(values, f"space_{name}", COMPUTED_TOLERANCE)


def test_npz_space_gives_released_points():
    path = FIXTURE_DIRECTORY / "statistics.npz"
    values = readers.project_patterns("statistics", path)
    assert_matches_release(values, "space_npz", COMPUTED_TOLERANCE)

    patterns = openended.History(FIXTURE_DIRECTORY / "random.h5").patterns
    points = behavior.Projection.from_npz(path)(list(map(behavior.statistics_features, patterns)))
    assert_matches_release({"points": points}, "space_npz", COMPUTED_TOLERANCE)


def test_study_answers_give_released_tables(tmp_path):
    results_directory = tmp_path / "results"
    shutil.copytree(FIXTURE_DIRECTORY / "holmes/study", results_directory / "holmes/study")
    readers.tabulate_answers(results_directory)
    for name in ("table_2.csv", "class_spaces.csv"):
        expected = pd.read_csv(EXPECTED_DIRECTORY / name)
        actual = pd.read_csv(results_directory / "holmes/tables" / name)
        pd.testing.assert_frame_equal(actual[expected.columns], expected)
