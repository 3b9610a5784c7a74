import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import openended
from openended.api.history import History
from openended.base.errors import InputError
from openended.cli import app
from tests.imgep import systems


def run_command(*arguments):
    command = [sys.executable, "-m", "openended.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_cli_and_api_produce_equal_histories(tmp_path):
    out = tmp_path / "nouveau dossier" / "é.h5"
    process = run_command(
        "explore", "Random", "--scale", "SMOKE", "--seed", 2, "--runs", 30, "--out", out
    )
    assert "30 runs" in process.stdout
    expected = openended.explore("random", scale="smoke", seed=2, runs=30)
    np.testing.assert_array_equal(History(out).patterns, expected.patterns)


def test_ask_and_tell_options_drive_an_exploration_across_invocations(tmp_path):
    out, space = tmp_path / "run.h5", f"{systems.__file__}:compute_moments"
    command = ["explore", "frontier", "--scale", "smoke", "--runs", "34", "--out", str(out)]
    command += ["--system", f"{systems.__file__}:Disc", "--goal-space", space, "--ask", "20"]
    options, images = [], {}
    while lines := CliRunner().invoke(app, command + options, catch_exceptions=False).stdout:
        options = []
        for proposal in map(json.loads, lines.splitlines()[:15]):
            index = proposal["index"]
            images[index] = systems.Disc().run(proposal["parameters"]) * (index != 7)
            np.save(path := tmp_path / f"{index}.npy", images[index])
            options += ["--tell", f"{index}={'failed' if index == 7 else path}"]
    history = History(out)
    np.testing.assert_array_equal(history.patterns, np.float16([images[i] for i in range(34)]))
    assert np.flatnonzero(history.failed).tolist() == [7]
    assert history.spec.strategy.goal_space == (space,)


def test_replacing_existing_file_requires_overwrite(tmp_path):
    out = tmp_path / "run.h5"
    out.write_text("existing")
    arguments = ["explore", "random", "--scale", "smoke", "--runs", 3, "--out", out]
    refused = run_command(*arguments)
    assert (refused.returncode, out.read_text()) == (1, "existing")
    assert refused.stderr.startswith(f"Error: {out} exists")
    run_command(*arguments, "--overwrite")
    assert len(History(out)) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"variant": "holms"}, "did you mean 'holmes'"),
        ({"variant": "bc_spectrum"}, "needs a results directory"),
        ({"variant": "bc_spectrum", "spaces": "."}, "has no holmes.spaces.spectrum.h5"),
        ({"variant": "random", "runs": 0}, "runs"),
        ({"variant": "frontier", "spaces": len}, "pass a function or a module as goal_space"),
        ({"variant": "frontier", "goal_space": "statistcs"}, "did you mean 'statistics'"),
        ({"variant": "frontier", "goal_space": 3}, "expected a function"),
        ({"variant": "frontier", "selection": dict}, "needs the methods select_parent"),
        ({"variant": "random", "goal_space": len}, "is random search"),
        ({"variant": "random", "executor": 4}, "expected a concurrent.futures.Executor"),
        ({"variant": "random", "extend": True}, "expected an `out`"),
        ({"variant": "random", "seed": -1}, "seeds"),
        ({"variant": "random", "threads": 0}, "threads"),
        ({"variant": "random", "out": "."}, "is a directory"),
        ({"variant": "vae", "config": {"holmes": {"lenia": {"size": 50}}}}, "got 50"),
    ],
)
def test_invalid_arguments_raise_an_error_that_names_them(arguments, message):
    with pytest.raises(InputError, match=message):
        openended.explore(**arguments)


@pytest.mark.parametrize("module", ["openended", "openended.cli", "openended.config.workflow"])
def test_import_loads_no_slow_library(module):
    listing = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert not {"torch", "numba", "matplotlib", "pandas", "snakemake"} & set(loaded)
