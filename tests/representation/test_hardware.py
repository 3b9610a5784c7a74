"""Device selection, precision, threads and PyTorch's global settings."""

from contextlib import ExitStack

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal

from openended import InputError
from openended.representation import create, device_selection, hardware, layers
from openended.representation.kernels import cpu

from .factories import create_patterns, create_small_model

PATTERNS = create_patterns(64, 32).astype(np.float16)


def train_and_encode(name, **options):
    model = create_small_model(name, 32, **options)
    model.load_state(model.state())
    model.fit(PATTERNS, 4, validation=PATTERNS)
    return model.state(), model.locate(PATTERNS), model.encode_all(PATTERNS)


@pytest.mark.parametrize("name", ["holmes", "beta_tcvae", "simclr"])
def test_bfloat16_loss_is_close_to_float32(name):
    curves = []
    for precision in ("float32", "bfloat16"):
        model = create_small_model(
            name, 32, training={"precision": precision}, tree={"max_splits": 1}
        )
        records = model.fit(PATTERNS, 5)
        curves.append([np.mean([r.loss for r in records if r.epoch == e]) for e in range(5)])
    assert curves[0] != curves[1]
    assert_allclose(*curves, rtol=0.02)


@pytest.mark.parametrize(
    ("name", "precision"), [("vae", "bfloat16"), ("holmes", "float32"), ("simclr", "float32")]
)
def test_default_precision_on_a_cpu_with_bfloat16(name, precision, monkeypatch):
    monkeypatch.setattr(hardware, "get_cpu_features", lambda: "+avx512bf16")
    assert create(name, size=16, device="cpu").precision == precision


@pytest.mark.parametrize("name", ["holmes", "beta_tcvae", "simclr"])
def test_results_do_not_depend_on_the_thread_count(name, monkeypatch):
    monkeypatch.setattr(hardware, "_CPU_CHUNK_VALUES", 6 * 32**2)
    assert_equal(train_and_encode(name, threads=3), train_and_encode(name, threads=1))


@pytest.mark.parametrize("name", ["holmes", "vae"])
def test_global_settings_neither_affect_results_nor_change(name):
    def read_settings():
        backends = torch.backends
        return (
            torch.get_num_threads(),
            torch.get_default_dtype(),
            torch.get_default_device(),
            torch.is_grad_enabled(),
            torch.is_autocast_enabled("cpu"),
            backends.cudnn.conv.fp32_precision,
            backends.mkldnn.matmul.fp32_precision,
            backends.mkldnn.enabled,
        )

    expected = train_and_encode(name)
    with ExitStack() as stack:
        for target, attribute, value in [
            (torch.backends.cudnn.conv, "fp32_precision", "ieee"),
            (torch.backends.mkldnn.matmul, "fp32_precision", "bf16"),
            (torch.backends.mkldnn, "enabled", False),
        ]:
            stack.callback(setattr, target, attribute, getattr(target, attribute))
            setattr(target, attribute, value)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        stack.callback(torch.use_deterministic_algorithms, False)
        torch.set_num_threads(2)
        torch.set_default_dtype(torch.float64)
        torch.use_deterministic_algorithms(True)
        for context in (torch.inference_mode(), torch.autocast("cpu"), torch.device("meta")):
            stack.enter_context(context)
        before = read_settings()
        assert_equal(train_and_encode(name), expected)
        assert read_settings() == before


def test_cuda_without_gpu_is_rejected(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        create("holmes", device="cuda")


@pytest.fixture
def mock_gpu(monkeypatch):
    """PyTorch reports a Hopper GPU, and the self-test runs on the CPU instead."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
    monkeypatch.setattr(device_selection, "_CUDA", torch.device("cpu"))
    yield
    device_selection._run_self_test.cache_clear()


def create_with_device(name, device):
    return create_small_model(name, 32, training={"precision": "bfloat16"}, device=device)


@pytest.mark.usefixtures("mock_gpu")
def test_gpu_older_than_the_pytorch_build_is_not_used(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    assert create_with_device("vae", "auto").device == "cpu"
    assert "compute capability 7.0" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"at least 7\.5"):
        create_with_device("vae", "cuda")


@pytest.mark.usefixtures("mock_gpu")
@pytest.mark.parametrize("name", ["holmes", "big_vae", "beta_tcvae", "triplet_clr", "simclr"])
def test_self_test_accepts_rounding_errors(name, capsys):
    assert create_with_device(name, "cuda").precision == "bfloat16"
    assert not capsys.readouterr().err


@pytest.mark.usefixtures("mock_gpu")
@pytest.mark.parametrize(
    ("corrupt", "message"),
    [(lambda gradient: gradient.flip(2), "gradients of the encoder"), (None, "raised TypeError")],
)
def test_self_test_rejects_a_faulty_kernel(corrupt, message, monkeypatch, capsys):
    compute_gradient = cpu.compute_weight_gradient

    def compute_faulty_gradient(fine, *arguments):
        gradient = compute_gradient(fine, *arguments)
        return corrupt(gradient) if fine.dtype == torch.bfloat16 else gradient

    monkeypatch.setattr(layers.cpu, "compute_weight_gradient", compute_faulty_gradient)
    create_with_device("holmes", "auto")
    assert message in capsys.readouterr().err
    with pytest.raises(InputError, match=message):
        create_with_device("holmes", "cuda")
