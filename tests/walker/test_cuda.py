"""The CUDA path: compiled ahead of time, interpreted in Python, and on a GPU if there is one."""

import re
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from openended import walker
from openended.base.errors import InputError
from openended.walker import devices
from openended.walker.physics import cpu
from tests.walker.factories import (
    EXACT,
    assert_identical,
    create_level_courses,
    generate_courses,
    perturb_gait,
    sample_dense_controllers,
    sample_graphs,
)


@pytest.fixture
def gpu(monkeypatch):
    """The `gpu` module, with a GPU reported as present and the self-test's result uncached."""
    pytest.importorskip("numba_cuda_mlir", reason="needs the cuda extra")
    from openended.walker.physics import gpu

    monkeypatch.setattr(gpu, "is_available", lambda: True)
    uncached = devices.get_cuda_unavailable_reason.__wrapped__
    monkeypatch.setattr(devices, "get_cuda_unavailable_reason", uncached)
    return gpu


def test_interpreted_thread_function_equals_cpu_bit_for_bit(gpu, monkeypatch):
    def interpret_batch(networks, task, results):
        memory = np.full((gpu.get_memory_size(networks), 2), np.nan, np.float32)
        gpu.run_thread(memory, networks, task, results)

    local = SimpleNamespace(array=lambda size, dtype: np.full(size, np.nan, dtype))
    monkeypatch.setattr(gpu, "cuda", SimpleNamespace(grid=lambda dimensions: 1, local=local))
    monkeypatch.setattr(gpu, "run_batch", interpret_batch)
    monkeypatch.setattr(devices, "get_cuda_unavailable_reason", lambda: None)
    rng = np.random.default_rng(0)
    heights = create_level_courses(3, 40) + rng.normal(0, 0.05, (3, 40))
    heights[1, 13:] += 1000
    settings = walker.WalkerSettings(velocity_iterations=8, position_iterations=8, max_steps=20)
    for controllers in (
        sample_dense_controllers(rng, 3, (7, 4)),
        sample_graphs(rng, 3, max_hidden=8),
    ):
        actual, expected = (
            walker.evaluate(
                controllers, heights, [3, 5000, -2], settings=settings, record=True, device=device
            )
            for device in ("cuda", "cpu")
        )
        assert actual.fell.tolist() == [False, True, False]
        assert_identical(actual, expected)


def test_kernel_compiles_to_single_precision_ptx_for_sm_80_and_sm_90(gpu, monkeypatch):
    from numba_cuda_mlir import cuda
    from numba_cuda_mlir.numba_cuda.typing.typeof import typeof

    launches = []
    monkeypatch.setattr(devices, "get_cuda_unavailable_reason", lambda: None)
    monkeypatch.setattr(gpu, "run_batch", lambda *arguments: launches.append(arguments))
    walker.evaluate(walker.example_gait(), create_level_courses(), [0], device="auto")
    signature = tuple(map(typeof, (np.zeros((2, 2), np.float32), *launches[0])))
    # The device functions are lowered once, to code that does not depend on the architecture.
    function = gpu.create_kernel(8, 0).py_func
    for major in (8, 9):
        ptx = cuda.compile_ptx(function, signature, cc=(major, 0))[0]
        assert f".target sm_{major}0" in ptx
        assert "fma.rn.f32" in ptx
        assert "atom." in ptx
        assert not re.findall(r"\b(?:add|sub|mul|div|fma|sqrt)[.\w]*\.f64", ptx)


def assert_cuda_is_rejected_and_auto_uses_cpu(reason):
    inputs = walker.example_gait(), create_level_courses(1, 32), [0]
    with pytest.raises(InputError, match=f"device='cuda' is unavailable: .*{reason}"):
        walker.evaluate(*inputs, device="cuda")
    assert_identical(walker.evaluate(*inputs, device="auto"), walker.evaluate(*inputs))


def test_gpu_is_unavailable_without_the_cuda_extra(monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    uncached = devices.get_cuda_unavailable_reason.__wrapped__
    monkeypatch.setattr(devices, "get_cuda_unavailable_reason", uncached)
    assert_cuda_is_rejected_and_auto_uses_cpu(r"openended\[cuda\]")


@pytest.mark.parametrize(
    ("field", "error", "reason"),
    [
        ("poses", 0.01, "median pose error"),
        ("actions", np.nan, "median action error"),
        ("returns", 3, "median return error"),
        ("missing", 0, "AttributeError"),
    ],
)
def test_gpu_that_fails_the_self_test_is_not_used(gpu, monkeypatch, field, error, reason):
    def run_faulty_batch(networks, task, results):
        cpu.run_batch(networks, task, results, threads=1)
        getattr(results, field)[...] += error

    monkeypatch.setattr(gpu, "run_batch", run_faulty_batch)
    with pytest.warns(RuntimeWarning, match=reason):
        assert_cuda_is_rejected_and_auto_uses_cpu(reason)


def test_self_test_tolerates_rounding_differences():
    def run_perturbed_batch(networks, task, results):
        heights = np.nextafter(task.heights, np.float32(0))
        cpu.run_batch(networks, task._replace(heights=heights), results, threads=1)

    assert devices.find_cpu_mismatch(run_perturbed_batch) is None


@pytest.fixture
def real_gpu():
    if not find_spec("numba_cuda_mlir"):
        pytest.skip("needs the cuda extra")
    from openended.walker.physics import gpu

    if not gpu.is_available():
        pytest.skip("needs a CUDA device")


@pytest.mark.gpu
@pytest.mark.usefixtures("real_gpu")
class TestOnAGpu:
    @pytest.mark.parametrize("create", [sample_dense_controllers, sample_graphs])
    def test_first_steps_match_cpu(self, create):
        rng = np.random.default_rng(0)
        inputs = (
            create(rng, 100, deviation=0.1),
            generate_courses(rng, 100),
            rng.uniform(-5, 5, 100),
        )
        settings = EXACT.model_copy(update={"max_steps": 10})
        actual, expected = (
            walker.evaluate(*inputs, settings=settings, device=device, record=True)
            for device in ("cuda", "cpu")
        )
        errors = np.abs(actual.poses - expected.poses).max(axis=(2, 3))
        assert errors[:, 0].max() < 1e-4
        assert np.median(errors[:, 10]) < 1e-3

    def test_median_return_matches_cpu(self):
        rng = np.random.default_rng(0)
        inputs = perturb_gait(rng, 512, 0.01), create_level_courses(512), rng.uniform(-5, 5, 512)
        actual, expected = (walker.evaluate(*inputs, device=device) for device in ("cuda", "cpu"))
        assert actual.finished.mean() >= 31 / 32
        assert np.median(actual.returns) == pytest.approx(np.median(expected.returns), abs=2)

    @pytest.mark.parametrize("create", [sample_dense_controllers, sample_graphs])
    def test_episode_is_independent_of_its_thread(self, create, monkeypatch):
        rng = np.random.default_rng(0)
        controllers, pushes, order = create(rng, 200), rng.uniform(-5, 5, 200), rng.permutation(200)
        heights = generate_courses(rng, 200)
        heights[::10, 12:] += 1000
        expected = walker.evaluate(controllers, heights, pushes, device="cuda")
        assert np.isfinite(expected.returns).all()
        monkeypatch.setattr("openended.walker.physics.gpu.MAX_THREADS", 50)
        shuffled = controllers.take(order), heights[order], pushes[order]
        assert_identical(walker.evaluate(*shuffled, device="cuda"), expected, order)
