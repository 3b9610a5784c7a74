import io
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from openended import History, InputError
from openended.app import exploration_view
from openended.app.catalog import Catalog
from openended.app.embedding import project_to_unit_square
from openended.app.exploration_view import ExplorationView
from openended.app.routes.poet import describe_network
from openended.app.selection import RolloutFilter
from openended.app.thumbnails import build_sprite_sheet
from openended.walker.controllers import DenseControllers
from tests.app.client import fetch_json, get_api_url, send_request


def test_nodes_count_and_sample_the_rollouts_of_their_subtree(history):
    view = ExplorationView(history)
    nodes, samples = view.describe_nodes(), view.select_samples(RolloutFilter(frozenset({"tlp"})))
    assert [node["name"] for node in nodes] == sorted(history.modules)
    for node in nodes:
        in_subtree = np.char.startswith(history.leaves, node["name"])
        categories, sample = history.categories[in_subtree].tolist(), samples[node["name"]]
        assert node["classCounts"] == [categories.count(category) for category in range(4)]
        assert len(set(sample)) == min(9, categories.count(2))
        assert all(in_subtree[rollout] and history.categories[rollout] == 2 for rollout in sample)
    assert sum(node["goalCount"] for node in nodes) == np.count_nonzero(history.parents >= 0)


def test_each_node_is_mapped_in_its_own_space(history):
    view, model = ExplorationView(history), history.model()
    for node in history.modules:
        node_map = view.compute_map(node)
        rollouts = np.flatnonzero(np.char.startswith(history.leaves, node))
        assert node_map["rollouts"] == rollouts.tolist()
        points = minmax_scale(model.encode(history.patterns[rollouts], node))
        pca = PCA(2).fit(points)
        actual, expected = pdist(np.c_[node_map["x"], node_map["y"]]), pdist(pca.transform(points))
        np.testing.assert_allclose(actual / actual.max(), expected / expected.max(), atol=0.02)
        expected_variance = pca.explained_variance_ratio_.sum()
        assert node_map["explainedVariance"] == pytest.approx(expected_variance, abs=0.01)


def test_map_computed_in_batches_equals_the_map_computed_at_once(random_history, monkeypatch):
    expected = ExplorationView(random_history).compute_map("0")
    assert (expected["space"], len(expected["x"])) == ("spectrum", 40)
    monkeypatch.setattr(exploration_view, "VALUES_PER_MAP_REQUEST", 15 * 32**2)
    view = ExplorationView(random_history)
    maps = [view.compute_map("0") for _ in range(3)]
    assert [node_map["pendingCount"] for node_map in maps] == [25, 10, 0]
    assert maps[-1] == expected


def test_encoder_weights_in_another_file_are_rejected(history, tmp_path):
    path = shutil.copy(history.path, tmp_path / "history.h5")
    stage = max(stage for stage, modules in history.stages.items() if "0" in modules)
    with h5py.File(path, "r+") as file:
        file[f"stages/{stage}/0/extra"] = h5py.ExternalLink(str(history.path), "parent")
    Catalog(path).preload_kernels()  # A damaged history must not prevent the app from starting.
    with pytest.raises(InputError, match="stores its data in another file"):
        ExplorationView(History(path)).compute_map("0")


@given(st.integers(0, 5), st.integers(1, 4), st.booleans())
def test_projection_lies_in_the_unit_square(point_count, dimension_count, all_equal):
    points = np.random.default_rng(point_count).normal(size=(point_count, dimension_count))
    coordinates, explained_variance = project_to_unit_square(points * (not all_equal))
    assert coordinates.shape == (point_count, 2)
    assert np.all(np.abs(coordinates - 0.5) <= 0.5 + 1e-9)
    assert 0 <= explained_variance <= 1 + 1e-9


@given(st.integers(1, 2000))
def test_sprite_sheet_subsamples_evenly_and_keeps_the_first_and_last_frame(frame_count):
    sheet, indices = build_sprite_sheet(np.full((2, 3), index) for index in range(frame_count))
    assert (indices[0], indices[-1]) == (0, frame_count - 1)
    assert min(frame_count, 200) <= len(indices) <= 400
    assert len(set(np.diff(indices[:-1]))) <= 1
    assert sheet[::2, ::3].ravel()[: len(indices)].tolist() == indices


def test_thumbnail_shows_the_stored_pattern(server_url, history):
    rollout = int(np.flatnonzero(history.categories == 2)[-1])
    url = f"{get_api_url(server_url, 'holmes.h5')}/rollouts/{rollout}/pattern.png"
    expected = colormaps["magma"](history.patterns[rollout])[..., :3] * 255
    actual = Image.open(io.BytesIO(send_request(url).body)).convert("RGB")
    np.testing.assert_allclose(actual, expected, atol=4)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("rollouts/-1", "expected 0 to 39, got -1"),
        ("rollouts/40/replay", "expected 0 to 39, got 40"),
        ("rollouts/x", "rollout: input should be a valid integer"),
        ("samples?feature=size", "feature: expected one of the stored features"),
        ("nodes/2/map", "node: expected one of 0"),
        ("nodes/0/rollouts?classes=animal", "class: expected one of"),
    ],
)
def test_invalid_request_returns_a_message(server_url, path, message):
    response = send_request(f"{get_api_url(server_url, 'random.h5')}/{path}")
    assert (response.status, message in response.body.decode()) == (400, True)


@pytest.mark.parametrize("method", ["sbt", "epoet20"])
def test_replayed_episode_reproduces_the_stored_score(server_url, poet_histories, method):
    api_url, best = get_api_url(server_url, f"{method}.h5"), poet_histories[method].best_agents[-1]
    episode = fetch_json(f"{api_url}/environments/{best.environment}/episode")
    assert episode["score"] == pytest.approx(best.score)
    assert send_request(f"{api_url}/environments/-1/episode").status == 400


def test_dense_network_links_have_the_corresponding_weights():
    rng = np.random.default_rng(0)
    first, second = rng.random((1, 24, 3), np.float32), rng.random((1, 3, 4), np.float32)
    network = DenseControllers([first, second], [np.zeros((1, 3)), np.zeros((1, 4))])
    links = {(a, b): weight for a, b, weight in describe_network(network)["links"]}
    assert len(links) == 24 * 3 + 3 * 4
    assert (links[5, 24 + 2], links[24 + 1, 27 + 3]) == (first[0, 5, 2], second[0, 1, 3])
