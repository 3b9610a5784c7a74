"""MAP-Elites and AURORA against the definitions of their archives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

import openended
from openended.base import extras
from openended.config.load import load_config
from openended.config.workflow import load_workflow_config
from openended.imgep.container import sample_farthest_points
from openended.imgep.map_elites import GridSelection
from openended.imgep.selection import GoalSelection
from openended.imgep.settings import GridSettings
from tests.api.helpers import assert_equal_histories, create_arguments


@given(st.integers(0, 1000), st.integers(1, 200), st.integers(1, 3), st.integers(2, 9))
def test_elites_are_the_latest_rollouts_of_the_occupied_cells(seed, count, dimensions, bins):
    rng = np.random.default_rng(seed)
    cells = np.vstack([rng.integers(bins, size=(count, dimensions)), np.zeros((2, dimensions))])
    cells[-1] = bins - 1
    points = (cells + rng.uniform(0.1, 0.9, cells.shape)) / bins
    points[-2:] = [[0], [1]]
    indices = 3 * rng.permutation(len(points))
    expected = {tuple(cells[row]): row for row in indices.argsort()}
    selection = GridSelection(GridSettings(bins=bins), "fitted")
    assert list(selection.select_rows(indices, points, indices)) == sorted(expected.values())


@given(st.integers(0, 1000), st.integers(2, 60))
def test_container_members_are_farther_apart_than_any_rollout_from_them(seed, size):
    points = np.random.default_rng(seed).integers(6, size=(100, 2)).astype(float)
    members = points[sample_farthest_points(points, size)]
    assert len(members) == min(size, len(np.unique(points, axis=0)))
    assert pdist(members).min() >= max(1, cdist(points, members).min(axis=1).max())


@pytest.mark.parametrize("variant", ["map_elites", "aurora"])
def test_baseline_mutates_living_rollouts_and_can_be_extended(variant, tmp_path):
    arguments = create_arguments()
    history = openended.explore(variant, **arguments)
    parents = history.parents[history.parents >= 0]
    assert len(set(parents)) > 5
    assert history.categories[parents].all()
    assert bool(history.stages) == (variant == "aurora")
    for runs in (30, len(history)):
        extended = openended.explore(
            variant, runs=runs, out=tmp_path / "run.h5", extend=True, **arguments
        )
    assert_equal_histories(extended, history)


def test_own_selection_replaces_that_of_a_baseline():
    arguments = create_arguments(selection=GoalSelection(), goal_space="appearance")
    assert openended.explore("map_elites", **arguments).goals.shape[1] > 0


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"appearance": True, "grid": {}, "frontier": {}}, "got frontier and grid"),
        ({"container": {}}, "random search has no parents"),
        ({"appearance": True, "grid": {"bins": 100, "dimensions": 6}}, "at most 10,000,000 cells"),
    ],
)
def test_inconsistent_selection_settings_are_refused(variant, message):
    with pytest.raises(openended.InputError, match=message):
        load_config({"holmes": {"variants": {"own": variant}}})


def test_missing_extra_is_reported_before_any_rollout(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(openended.InputError, match="pip install ribs"):
        openended.explore("map_elites", **create_arguments())
    with pytest.raises(openended.InputError, match="variant map_elites needs the extra 'elites'"):
        load_workflow_config({"holmes": {"also": ["map_elites"]}})
