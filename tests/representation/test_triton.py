"""The Triton kernels without a GPU: run in Triton's interpreter, and compiled ahead of time."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from openended.representation import TrainingSettings, augmentation, layers
from openended.representation.boundary import Boundary
from openended.representation.kernels.protocol import Routing
from openended.representation.network import Network
from openended.representation.optimizer import Adam
from openended.representation.training import Trainer, TrainingSetup

from . import oracle_checks
from .factories import create_small_model

triton = pytest.importorskip("triton", reason="PyTorch installs Triton on Linux only")

from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.compiler import ASTSource  # noqa: E402

from openended.representation.kernels import cuda  # noqa: E402

POINTER_TYPES = {torch.float32: "*fp32", torch.bfloat16: "*bf16", torch.int64: "*i64"}


def run_interpreter_checks():
    layers.get_backend = augmentation.get_backend = lambda tensor: cuda
    for transposed in (False, True):
        for fine, coarse, rows, columns in [(1, 16, 9, 18), (16, 16, 4, 4), (3, 70, 2, 5)]:
            oracle_checks.check_convolution(fine, coarse, rows, columns, transposed, True)
    oracle_checks.check_linear(1, 70, 40, True)
    oracle_checks.check_linear(300, 6, 6, False)
    oracle_checks.check_cross_entropy(50)
    for flag in (False, True):
        oracle_checks.check_warp(periodic=flag)
        oracle_checks.check_batch("holmes", (16, 16), laterals=flag, count=3)


def test_kernels_match_pytorch_in_the_interpreter():
    # Triton reads the variable when a kernel is defined, so the checks need a process of their own.
    program = f"from {__name__} import run_interpreter_checks; run_interpreter_checks()"
    subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"TRITON_INTERPRET": "1"},
        cwd=Path(__file__).parents[2],
        check=True,
    )


@pytest.mark.parametrize(("capability", "dtype"), [(80, torch.float32), (90, torch.bfloat16)])
def test_kernels_compile(capability, dtype, monkeypatch):
    assemblies = []

    def compile_launch(kernel, *arguments, grid, warmup, **options):
        values = dict(zip(kernel.arg_names, arguments, strict=False)) | options
        signature, constants = {}, {}
        for name in kernel.arg_names:
            value = values.pop(name)
            if name.isupper() or value is None:
                signature[name], constants[name] = "constexpr", value
            else:
                signature[name] = POINTER_TYPES[value.dtype] if torch.is_tensor(value) else "i32"
        target = GPUTarget("cuda", capability, 32)
        compiled = triton.compile(ASTSource(kernel, signature, constants), target, values)
        assert compiled.asm["cubin"]
        assemblies.append(compiled.asm["ptx"])

    monkeypatch.setattr(triton.JITFunction, "run", compile_launch)
    routing = Routing(torch.zeros(2, dtype=torch.int64), 1)
    weight, bias, images = torch.zeros(1, 16, 4, 4, 16), torch.zeros(1, 16), torch.zeros(2, 8, 8, 1)
    fine = torch.zeros(2, 8, 8, 16, dtype=dtype)
    coarse = cuda.downsample(fine, weight, bias, routing, True, None)
    cuda.upsample(coarse, weight, None, routing, False, fine)
    cuda.compute_weight_gradient(fine, coarse, routing)
    cuda.apply_linear(fine[:, 0], weight[:, :, 0, 0], bias, routing, True, fine[:, 0])
    cuda.compute_cross_entropy(images.to(dtype), images)
    cuda.warp_images(images, torch.zeros(2, 2, 3), True)

    assert all(f".target sm_{capability}" in assembly for assembly in assemblies)
    assert ["mma" in assembly for assembly in assemblies] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    ("name", "laterals"),
    [("holmes", False), ("holmes", True), ("beta_tcvae", False), ("simclr", False)],
)
def test_step_has_no_host_sync_and_launches_kernels_per_level(name, laterals, monkeypatch):
    """Meta tensors have no values, so any read-back or data-dependent shape raises an error."""
    launches = []
    monkeypatch.setattr(triton.JITFunction, "run", lambda kernel, *_, **__: launches.append(kernel))

    def count_launches(parents):
        network = Network(create_small_model(name).network.architecture, torch.device("meta"))
        network.add_node("0", 0, None)
        for parent in parents:
            network.freeze_node(network.nodes[parent], Boundary(np.zeros(16), np.ones(16)))
            for side in "01":
                network.add_node(parent + side, 0, None)
        patterns = Mock(centroids=np.zeros((8, 2)))
        patterns.gather_images = lambda indices: torch.empty(len(indices), 1, 16, 16, device="meta")
        setup = TrainingSetup(TrainingSettings(), torch.bfloat16)
        trainer = Trainer(network, Adam(network.stack), patterns, setup)
        parts = tuple(part for part in network.stack.parts if (part == "connections") == laterals)
        launches.clear()
        batch = trainer.sample_draws(np.arange(8), np.random.default_rng(0), augment=True)
        assert trainer.run_step(parts, *batch).shape == (3, 8)
        return len(launches)

    if name == "holmes":
        assert count_launches(["0", "00"]) == count_launches(["0", "00", "01"])
    else:
        assert count_launches([]) > 0
