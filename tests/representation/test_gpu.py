"""The CUDA back end on a GPU, against plain PyTorch and against the CPU."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal

from openended.representation import (
    MODELS,
    PretrainingSettings,
    TrainingSettings,
    create,
    load_encoder,
    pretrain,
    training,
)

from . import oracle_checks
from .factories import create_patterns, create_small_model

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]

PATTERNS = create_patterns(72, 32).astype(np.float16)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "sizes", [(1, 16, 64, 64), (16, 16, 33, 20), (64, 64, 32, 32), (3, 24, 6, 7), (24, 70, 5, 4)]
)
def test_convolution(sizes, transposed, dtype):
    oracle_checks.check_convolution(*sizes, transposed, False, "cuda", dtype)


@pytest.mark.parametrize("sizes", [(1, 256, 64), (1, 70, 41), (1000, 16, 16)])
def test_linear_layer(sizes):
    oracle_checks.check_linear(*sizes, True, "cuda")


@pytest.mark.parametrize("scale", [0.1, 200])
def test_cross_entropy(scale):
    oracle_checks.check_cross_entropy(scale, "cuda")


@pytest.mark.parametrize("periodic", [False, True])
def test_warp(periodic):
    oracle_checks.check_warp(periodic, "cuda")


@pytest.mark.parametrize(
    ("name", "shape", "laterals"),
    [(name, (32, 32), False) for name in ("holmes", "holmes_only_gfi", "beta_tcvae", "simclr")]
    + [("holmes", (32, 32), True), ("holmes", (3, 32, 48), False)],
)
def test_batch_loss_and_gradients_match_reference(name, shape, laterals):
    oracle_checks.check_batch(name, shape, laterals, device="cuda")


@pytest.mark.parametrize("name", MODELS)
def test_gpu_agrees_with_the_cpu_and_graphs_with_direct_calls(name, monkeypatch):
    graphed, direct, cpu = (create_small_model(name, 32, device=d) for d in ("cuda", "cuda", "cpu"))
    expected_loss = cpu.fit(PATTERNS, 1)[0].loss
    assert graphed.fit(PATTERNS, 1)[0].loss == pytest.approx(expected_loss, rel=0.01)
    direct.load_state(graphed.state())
    graphed.fit(PATTERNS, 7)
    monkeypatch.setattr(training, "GraphedFunction", lambda function: function)
    direct.fit(PATTERNS, 7)
    assert len(graphed.modules) == (5 if MODELS[name].tree else 1)
    assert_equal(direct.state(), graphed.state())
    cpu.load_snapshot(graphed.snapshot())
    for module, points in graphed.encode_all(PATTERNS).items():
        assert_allclose(points, cpu.encode(PATTERNS, module), atol=1e-3)


@pytest.mark.parametrize("name", ["holmes", "vae", "beta_tcvae"])
def test_default_gpu_precision_loss_matches_cpu_float32(name):
    losses = []
    for device, precision in (("cuda", "auto"), ("cpu", "float32")):
        settings = TrainingSettings(batch_size=16, precision=precision)
        model = create(name, size=32, device=device, training=settings)
        losses.append([record.loss for record in model.fit(PATTERNS, 2)])
    assert_allclose(*losses, rtol=0.02)


def test_global_matmul_precision_does_not_affect_results():
    expected = create_small_model("holmes", 32, device="cuda")
    actual = create_small_model("holmes", 32, device="cuda")
    expected.fit(PATTERNS, 4)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cuda"):
            actual.fit(PATTERNS, 4)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_equal(actual.state(), expected.state())


def test_custom_encoder_trains_as_on_the_cpu():
    def create_encoder(shape, code_size):
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(32 * 32, code_size))

    gpu, cpu = (
        create_small_model("vae", 32, device=device, encoder=create_encoder).fit(PATTERNS, 2)
        for device in ("cuda", "cpu")
    )
    assert gpu[-1].loss == pytest.approx(cpu[-1].loss, rel=0.01)


def test_encoder_pretrained_on_a_gpu_runs_on_a_cpu():
    settings = PretrainingSettings(epochs=2, batch_size=16)
    result = pretrain(PATTERNS[:48], PATTERNS[48:], settings, seed=0, device="cuda")
    assert result["loss"][1] < result["loss"][0]
    points = [load_encoder(result, device)(PATTERNS) for device in ("cuda", "cpu")]
    assert_allclose(*points, atol=1e-3)
