import os
import subprocess
import sys

import pytest

KERNEL = """
from openended.base.jit import compile_kernel
from helper import get_offset

@compile_kernel
def add_offset(value):
    return value + get_offset()

print(add_offset(1), sum(add_offset.stats.cache_hits.values()))
"""
HELPER = """
from openended.base.jit import jit_inline

@jit_inline
def get_offset():
    return {offset}
"""


@pytest.fixture
def run_kernel(tmp_path):
    """Return a function that runs KERNEL in a new process and returns (result, cache hits)."""
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run_process(offset, **environment):
        (tmp_path / "helper.py").write_text(HELPER.format(offset=offset))
        output = subprocess.check_output(
            [sys.executable, "-B", tmp_path / "kernel.py"],
            env=os.environ | {"NUMBA_CACHE_DIR": ""} | environment,
        )
        return tuple(map(int, output.split()))

    return run_process


def test_each_cpu_type_and_code_version_has_its_own_cache_files(run_kernel, tmp_path):
    assert run_kernel(1) == (2, 0)
    assert run_kernel(1, NUMBA_CPU_NAME="generic") == (2, 0)
    assert run_kernel(5) == (6, 0)
    assert run_kernel(1) == (2, 1)
    assert len(list(tmp_path.glob("__pycache__/*.nbi"))) == 3


def test_a_kernel_runs_without_a_writable_cache_directory(run_kernel, tmp_path):
    # A regular file at each directory path blocks writes even for root, unlike file permissions.
    blocker = tmp_path / "__pycache__"
    blocker.touch()
    assert run_kernel(1, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == (2, 0)
