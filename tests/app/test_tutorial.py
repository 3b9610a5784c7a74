import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from typer.testing import CliRunner

from openended.cli import app
from openended.config.systems import load_system
from openended.config.workflow import load_workflow_config
from openended.config.yaml_files import read_yaml
from tests.app.client import fetch_json, get_api_url

ROOT = Path(__file__).parents[2]
SYSTEM = "examples/gray_scott.py:GrayScott"


def test_the_tutorial_runs(tmp_path, monkeypatch, capsys, start_server):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, namespace = (ROOT / "docs/own-system.md").read_text("utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), namespace)
    assert "(200, 32, 32)" in capsys.readouterr().out
    history = namespace["history"]
    assert len(history.modules) > 1
    assert set(history.categories) >= {0, 2}

    for command in re.findall(r"^openended ((?:render|export) .*)", text, re.MULTILINE):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert (result.exit_code, "Warning" in result.output) == (0, False)
    with Image.open("run.gif") as gif:
        assert gif.n_frames > 1
    assert pd.read_csv("gray_scott.csv")["parameter_feed"].between(0.01, 0.07).all()
    replay = fetch_json(
        f"{get_api_url(start_server(history.path, load_system(SYSTEM)))}/rollouts/199/replay"
    )
    assert (len(replay["frameIndices"]), replay["matchesStored"]) == (101, True)
    assert load_workflow_config(read_yaml(Path("examples/gray_scott.yaml"))).holmes.system == SYSTEM


def test_gray_scott_converges_to_the_analytic_steady_state():
    feed, kill = 0.06, 0.05
    drops = [(row / 4, column / 4) for row in range(4) for column in range(4)]
    parameters = {"feed": feed, "kill": kill, "diffusion": 0.1, "drops": drops}
    system = load_system(f"{ROOT}/{SYSTEM}")
    # The stable uniform state of u v² = feed (1 - u) = (feed + kill) v.
    v = (feed + np.sqrt(feed**2 - 4 * feed * (feed + kill) ** 2)) / (2 * (feed + kill))
    np.testing.assert_allclose(system.run(parameters), 2.5 * v, atol=1e-3)
    assert not system.run(parameters | {"kill": 0.08}).any()
