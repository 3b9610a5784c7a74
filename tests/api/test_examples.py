import subprocess
import sys
from runpy import run_path

import pytest

from openended.base.project import get_project_directory

EXAMPLES = get_project_directory() / "examples"
EXPECTED_OUTPUT = {
    "ask_tell": "200 rollouts, of which",
    "color_system": "(200, 3, 32, 48)",
    "encoder": "(200, 16)",
    "extend": "equal to one longer exploration: True",
    "goal_space": "(200, 2)",
    "parent_selection": "__main__:FarthestFromCenter",
}


@pytest.mark.parametrize(("name", "expected"), EXPECTED_OUTPUT.items())
def test_example_prints_its_result(name, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_process_pool_example_runs_as_a_program():
    output = subprocess.check_output([sys.executable, EXAMPLES / "process_pool.py"], text=True)
    assert output == "200 rollouts\n"
