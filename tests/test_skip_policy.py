"""The option --fail-on-skip of conftest.py, with which CI runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TEST_FILES = {
    "test_module.py": "import pytest\npytest.importorskip('uninstalled_oracle')\n",
    "test_functions.py": """
import pytest

@pytest.fixture
def browser():
    pytest.skip("no browser")

def test_fixture(browser): ...

@pytest.mark.skipif(True, reason="no oracle")
def test_marker(): ...

@pytest.mark.gpu
@pytest.mark.skipif(True, reason="no GPU")
def test_gpu(): ...

def test_reference(reference): ...

@pytest.mark.xfail(strict=True)
def test_expected_failure():
    assert False
""",
}


@pytest.mark.parametrize(
    ("options", "exit_code", "summary"),
    [([], 0, "5 skipped, 1 xfailed in"), (["--fail-on-skip"], 1, "2 skipped, 1 xfailed, 3 errors")],
)
def test_only_gpu_and_reference_tests_may_skip(options, exit_code, summary, tmp_path):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = gpu\n")
    for name, source in TEST_FILES.items():
        (tmp_path / name).write_text(source)
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors", *options],
        cwd=tmp_path,
        env=os.environ | {"OPENENDED_REFERENCE": "", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    assert process.returncode == exit_code, process.stdout
    assert summary in process.stdout
