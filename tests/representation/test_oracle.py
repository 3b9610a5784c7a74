"""The CPU's routed layers, chunks and routing against plain PyTorch, in outputs and gradients."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from openended.representation import MODELS, hardware

from . import oracle_checks
from .factories import create_observations, create_perturbed_model
from .oracle_checks import assert_close
from .reference import ReferenceTree

TREES = [name for name, settings in MODELS.items() if settings.tree]
WIDTHS, SIDES = st.sampled_from([1, 2, 3, 5, 16, 24, 48]), st.integers(1, 13)


@pytest.mark.parametrize("transposed", [False, True])
@given(WIDTHS, WIDTHS, SIDES, SIDES, st.booleans())
def test_convolution(transposed, fine, coarse, rows, columns, relu):
    oracle_checks.check_convolution(fine, coarse, rows, columns, transposed, relu)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("fine", "rows"), [(1, 4), (1, 3), (5, 3), (48, 2)])
def test_convolution_in_bfloat16(transposed, fine, rows):
    oracle_checks.check_convolution(fine, 6, rows, 6, transposed, False, dtype=torch.bfloat16)


@given(SIDES, st.integers(1, 300), st.integers(1, 40), st.booleans())
def test_linear_layer(rows, inputs, outputs, relu):
    oracle_checks.check_linear(rows, inputs, outputs, relu)


@pytest.mark.parametrize("scale", [0.1, 5, 200])
def test_cross_entropy_is_accurate_for_saturated_logits(scale):
    oracle_checks.check_cross_entropy(scale)


@pytest.mark.parametrize("periodic", [False, True])
def test_warp(periodic):
    oracle_checks.check_warp(periodic)


@pytest.fixture
def small_chunks(monkeypatch):
    """Seven images in a chunk at 32x32, so that a batch has several chunks."""
    monkeypatch.setattr(hardware, "_CPU_CHUNK_VALUES", 7 * 32**2)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    ("name", "shape", "laterals"),
    [(name, (32, 32), False) for name in MODELS]
    + [(name, (32, 32), True) for name in TREES if MODELS[name].connections]
    + [("holmes", (20, 20), False), ("holmes", (64, 64), False), ("holmes", (64, 64), True)]
    + [("holmes", (3, 32, 48), False), ("holmes", (3, 32, 48), True), ("simclr", (28, 16), False)],
)
def test_batch_loss_and_gradients_match_reference(name, shape, laterals):
    oracle_checks.check_batch(name, shape, laterals)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    ("name", "shape"), [(name, (32, 32)) for name in ["vae", *TREES]] + [("holmes", (2, 24, 16))]
)
def test_inference_matches_reference_outputs(name, shape):
    patterns = create_observations(40, shape)
    model = create_perturbed_model(name, patterns)
    reference, images = ReferenceTree(model), torch.from_numpy(patterns).view(40, -1, *shape[-2:])
    leaves, points = model.locate(patterns)
    reconstructions = model.reconstruct(patterns)

    assert set(leaves) == set(model.leaves)
    for leaf, indices, means, logits, _ in reference.iterate_leaves(images, torch.zeros(40, 3, 16)):
        assert np.all(leaves[indices] == leaf)
        assert_close(points[indices], means)
        assert_close(reconstructions[indices], logits.sigmoid().reshape(-1, *shape))

    activations = {"": None}
    for module, encoded in model.encode_all(patterns).items():
        parent = activations[module[:-1]]
        codes, activations[module] = reference.modules[module].encode(images, parent)
        assert_close(encoded, codes[:, :16])
