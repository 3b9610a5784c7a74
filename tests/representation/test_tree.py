"""Connections, freezing, alternation and splits of the HOLMES tree."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from sklearn.cluster import KMeans
from sklearn.preprocessing import MinMaxScaler

from openended.representation import TrainingSettings, TreeSettings, create
from openended.representation.boundary import fit_boundary
from openended.representation.kernels.protocol import Routing
from openended.representation.module_stack import ModulePass
from openended.representation.splitting import Splitter, is_plateau
from openended.representation.training import TrainingSetup, sample_epoch

from .factories import create_patterns, create_small_model, get_module_weights, split_leaf

PATTERNS = create_patterns(64, 16)
SCHEMES = {
    "holmes": ({"lf", "gfi", "lfi", "recon"}, 4673),
    "holmes_no_connection": (set(), 0),
    "holmes_only_lf": ({"lf"}, 256),
    "holmes_only_gfi": ({"gfi"}, 4160),
    "holmes_only_lfi": ({"lfi"}, 256),
    "holmes_only_recon": ({"recon"}, 1),
}


def get_creation_epochs(model):
    return {name: node.created_epoch for name, node in model.network.nodes.items()}


@pytest.mark.parametrize("name", SCHEMES)
def test_child_initialization_with_paper_architecture(name):
    connections, count = SCHEMES[name]
    model = create(name, device="cpu")
    split_leaf(model, "0", create_patterns(2, 256))
    assert model.parameter_count == 3 * 86225 + 2 * count

    parent, child = (get_module_weights(model, key) for key in ("0", "01"))
    laterals = model.network.architecture.parameter_shapes.get("connections", {})
    assert {key.split(".")[0] for key in laterals} == connections
    for key, tensor in child.items():
        if key.endswith("bias"):
            assert not tensor.any()
        elif key in laterals:
            assert 0 < tensor.min() <= tensor.max() <= 0.01
        else:
            assert torch.equal(tensor, parent[key]) == key.startswith(("conv0", "conv1", "conv2"))
            bound = (6 / tensor[0].numel()) ** 0.5
            assert 0.95 * bound < tensor.abs().max() <= bound


@pytest.mark.parametrize(("size", "side"), [(256, 32), (64, 16), (32, 16)])
def test_shapes_at_the_connection_points(size, side):
    stack = create("holmes", size=size, device="cpu").network.stack
    routing = Routing(torch.tensor([0]), 1)
    module = ModulePass(stack.architecture, stack.split_parameters(()), routing, {})
    module.decode(module.encode(torch.zeros(1, size, size, 1))[:, :16], torch.float32, "recon")
    assert {name: tuple(tensor.shape[1:]) for name, tensor in module.activations.items()} == {
        "lf": (side, side, 16),
        "gfi": (64,),
        "lfi": (side, side, 16),
        "recon": (size, size, 1),
    }


@pytest.mark.parametrize("name", SCHEMES)
def test_a_child_depends_on_its_parent_through_its_connections_alone(name):
    """Perturb the parent's layers from last to first; one before a connection affects the child."""
    model = create_small_model(name)
    split_leaf(model, "0", PATTERNS)
    parent = get_module_weights(model, "0")
    # With a zero normal, every pattern is routed to child 0.
    model.network.boundaries[0] = 0
    preceding_layers = {"recon": "deconv1", "lfi": "deconv0", "gfi": "decode0", "lf": "conv0"}
    reached = set()
    for point, layer in preceding_layers.items():
        encoded, decoded = model.encode(PATTERNS, "00"), model.reconstruct(PATTERNS)
        parent[f"{layer}.bias"] += 1
        reached |= {point} & SCHEMES[name][0]
        assert np.array_equal(model.reconstruct(PATTERNS), decoded) == (not reached)
        assert np.array_equal(model.encode(PATTERNS, "00"), encoded) == ("lf" not in reached)


def test_a_frozen_module_never_changes():
    model = create_small_model("holmes", tree={"max_splits": 4})
    frozen = {}
    for _ in model.train_epochs(PATTERNS, 12):
        state, snapshot, encoded = model.state(), model.snapshot(), model.encode_all(PATTERNS)
        for name in set(model.modules) - set(model.leaves):
            now = state["modules"][name], snapshot[name], encoded[name]
            assert_equal(now, frozen.setdefault(name, now))
    assert len(frozen) == 4


@pytest.mark.parametrize("name", ["holmes", "holmes_no_connection"])
def test_training_alternates_between_connections_and_other_parts(name):
    model = create_small_model(
        name, tree={"max_splits": 0, "alternation_period": 10, "connection_epochs": 2}
    )
    split_leaf(model, "0", PATTERNS)
    for epoch in range(13):
        before = model.state()["modules"]["00"]
        model.fit(PATTERNS, 1)
        after = model.state()["modules"]["00"]
        moved = {part for part in after["adam"] if not np.array_equal(before[part], after[part])}
        lateral = name == "holmes" and epoch in (0, 1, 10, 11)
        assert moved == ({"connections"} if lateral else {"encoder", "decoder"})


def test_a_leaf_without_images_is_not_updated():
    model = create_small_model("holmes", tree={"max_splits": 0})
    split_leaf(model, "0", PATTERNS)
    model.fit(PATTERNS, 2)
    model.network.boundaries[0] = 0
    before = model.state()["modules"]["01"]
    assert {record.module for record in model.fit(PATTERNS, 3)} == {"00"}
    assert_equal(model.state()["modules"]["01"], before)


def test_splits_follow_the_schedule_and_the_limit():
    model = create_small_model("holmes", tree={"first_split_epoch": 5, "min_leaf_epochs": 3})
    model.fit(PATTERNS, 14)
    # The first check gives one loss and the second a change. Both children are then ready at once.
    assert get_creation_epochs(model) == {"0": 0, "00": 6, "01": 6, "000": 9, "001": 9}
    assert model.leaves == ["01", "000", "001"]


@pytest.mark.parametrize(
    ("rule", "modules"),
    [({"min_leaf_draws": 64}, 3), ({"min_leaf_draws": 65}, 1), ({"plateau_threshold": 1e-9}, 1)],
)
def test_small_or_improving_leaves_do_not_split(rule, modules):
    model = create_small_model("holmes", tree=rule)
    model.fit(PATTERNS, 6)
    assert len(model.modules) == modules


def test_plateau_test_uses_mean_loss_change_over_window():
    assert is_plateau([1000, 5000, 961], 20)
    assert not is_plateau([1000, 990, 960], 20)
    assert not is_plateau([1000, 1020], 20)
    assert not is_plateau([1000], 20)
    assert not is_plateau([np.nan, 1000], 20)


@pytest.mark.parametrize(("change", "splits"), [(0.9, True), (1.1, False)])
def test_split_check_uses_sampled_losses_truncated_window_and_scaled_threshold(change, splits):
    model = create_small_model("holmes")
    draws = np.r_[np.arange(20), np.zeros(10, int)]
    decoded, images = model.reconstruct(PATTERNS[draws]).astype(float), PATTERNS[draws]
    loss = -(images * np.log(decoded) + (1 - images) * np.log1p(-decoded)).sum() / 30
    # At 16x16 a threshold of 256 is 1 nat an epoch; the first entry has left a window of three.
    model.network.nodes["0"].recent_losses = [1e6, loss + 2 * change, loss]
    rules = TreeSettings(
        first_split_epoch=0, min_leaf_draws=30, plateau_threshold=256, plateau_window=3
    )
    setup = TrainingSetup(TrainingSettings(), torch.float32)
    splitter = Splitter(model.network, model.load_patterns(PATTERNS), rules, setup, seed=0)
    splitter.split_ready_leaves(draws, epoch=200)
    assert (len(model.modules) == 3) == splits


@given(st.integers(0, 10**6), st.integers(10, 200), st.integers(1, 16))
def test_boundary_matches_k_means_on_scaled_latents(seed, count, latent):
    rng = np.random.default_rng(seed)
    scales = 10 ** rng.uniform(-3, 2, latent + 1)
    scales[-1] = 0
    latents, later = 3 + scales * rng.standard_normal((2, count, latent + 1))
    losses = rng.random(count)

    scaler = MinMaxScaler().fit(latents)
    scaled = scaler.transform(latents)
    easy, hard = losses <= np.percentile(losses, 20), losses > np.percentile(losses, 80)
    starts = [np.median(scaled[easy], axis=0), np.median(scaled[hard], axis=0)]
    clusters = KMeans(2, init=np.array(starts), n_init=1, tol=0).fit(scaled)

    boundary = fit_boundary(latents, losses)
    assert_array_equal(boundary.compute_sides(latents), clusters.labels_)
    assert_array_equal(
        boundary.compute_sides(5 * later), clusters.predict(scaler.transform(5 * later))
    )


def test_inseparable_points_produce_no_boundary():
    assert fit_boundary(np.ones((9, 4)), np.arange(9.0)) is None
    assert fit_boundary(np.eye(9), np.ones(9)) is None


@pytest.mark.parametrize(("recent", "share"), [(2000, 0.3), (0, 0.02), (100_000, 0.02)])
def test_recent_patterns_are_sampled_with_recent_share(recent, share):
    draws = sample_epoch(100_000, recent, 0.3, np.random.default_rng(0))
    observed = np.bincount(draws // 2000) / 100_000
    assert observed == pytest.approx([(1 - share) / 49] * 49 + [share], abs=0.004)
