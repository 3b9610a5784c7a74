"""The examples in the docs of release 0.1.0 still run.

released_docs/ holds each page's code blocks verbatim, and does not follow the current docs. Tests
replace only sizes and the names of input files. They assert no value that depends on a seed.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

import openended
from openended import lenia
from tests.compatibility import documented_names as documented
from tests.compatibility.readers import FIXTURE_DIRECTORY, PROJECT_ROOT, run_command, run_snakemake

pytestmark = pytest.mark.usefixtures("working_directory")

RELEASED_DOCS = Path(__file__).parent / "released_docs"
PAGES = sorted(path.stem for path in RELEASED_DOCS.glob("*.txt"))


def read_blocks(page, language):
    text = (RELEASED_DOCS / f"{page}.txt").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def apply_replacements(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return text


def run_python_blocks(page, replacements=None):
    """Execute the Python blocks of `page` in order and return their global variables."""
    source = apply_replacements("".join(read_blocks(page, "python")), replacements or {})
    variables = {}
    exec(compile(source, f"<{page}>", "exec"), variables)
    return variables


def read_commands(page, replacements=None):
    """Return the arguments of each `openended` command of `page`."""
    text = "".join(read_blocks(page, "sh")).replace("\\\n", "")
    text = apply_replacements(text, replacements or {})
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)^ *openended (.*)", text)]


def write_catalog():
    """Write animals.json with two small creatures, in place of Chan's catalog."""
    rule = '"params": {"R": 4, "T": 10, "b": "1", "m": 0.3, "s": 0.05, "kn": 1, "gn": 1}'
    records = (
        f'{{"code": "C{index}", "name": "Creature {index}", {rule}, "cells": "{cells}"}}'
        for index, cells in enumerate(["3yO$yO.yO$3yO!", "4rA$4rA$4rA!"])
    )
    Path("animals.json").write_text(f"[{', '.join(records)}]")


def test_library_examples_run(capsys):
    variables = run_python_blocks("library")
    output = capsys.readouterr().out
    assert "(40,)\n(100,)\n(17,)\n" in output
    assert "(200, 16)\n" in output
    assert re.search(r"(?m)^(dead|slp|tlp)$", output)
    np.testing.assert_allclose(variables["again"], variables["history"].patterns[150], atol=1e-3)
    assert variables["early"].shape == (len(variables["slps"]), 16)
    assert variables["steered"].feedback
    assert variables["episodes"].returns.shape == (100,)
    assert variables["observation"].shape == (24,)


def test_atep_examples_run():
    variables = run_python_blocks("atep")
    assert variables["episodes"].steps.shape == (1,)
    assert variables["population"].fitness.max() >= 1
    controllers = variables["walker"].GraphControllers(*variables["networks"])
    heights = np.full((2, 40), 10 / 3)
    assert variables["walker"].evaluate(controllers.take([0, 1]), heights, [0, 0]).steps.all()


def test_data_example_reads_new_history():
    history = openended.explore("holmes", scale="smoke", runs=100, out="new.h5")
    variables = run_python_blocks("data", {"results/quick/holmes/runs/holmes/seed-0.h5": "new.h5"})
    assert variables["slps"].dtype == np.float16
    np.testing.assert_array_equal(variables["slps"], history.patterns[history.categories == 1])


def test_lenia_examples_run():
    write_catalog()
    variables = run_python_blocks("lenia")
    assert (variables["final"].shape, variables["final"].dtype) == ((256, 256), np.float32)
    assert (variables["orbium"].code, variables["orbium"].rule.R) == ("C0", 4)
    history = variables["history"]
    assert history.patterns.shape == (20, 256, 256)
    assert "cells" in history.parameters(0)
    assert Path("slps.json").read_text().count('"cells"') == np.sum(history.categories == 1)


def test_measures_examples_run():
    shutil.copy(FIXTURE_DIRECTORY / "statistics.npz", "holmes_statistics_space.npz")
    variables = run_python_blocks("measures", {'scale="paper"': 'scale="smoke", runs=50'})
    assert variables["features"].shape == (200, 17)
    assert variables["points"].shape == (50, 8)


def test_representations_example_runs():
    variables = run_python_blocks("representations")
    assert list(variables["model"].leaves) == ["0"]
    assert variables["points"].shape == (200, 16)
    assert variables["records"][-1].loss > 0


def test_walker_examples_run():
    variables = run_python_blocks("walker")
    assert variables["heights"].shape == (20, 200)
    assert variables["episodes"].finished.shape == (20,)
    assert variables["frame"].shape == (400, 600, 3)
    assert variables["observation"].shape == (24,)


def test_own_system_examples_run(capsys):
    example = Path("examples/gray_scott.py")
    example.write_text(apply_replacements(example.read_text(), {"64, steps=1500": "32, steps=45"}))
    variables = run_python_blocks("own-system")
    assert "(200, 32, 32)" in capsys.readouterr().out
    assert variables["history"].ancestry(199)[-1] == 199

    for arguments in read_commands("own-system"):
        if arguments[0] in ("render", "export"):
            run_command(arguments)
    with Image.open("run.gif") as movie:
        assert movie.n_frames > 1
    assert pd.read_csv("gray_scott.csv")["parameter_feed"].between(0.01, 0.07).all()


def test_lenia_files_commands_run_on_released_history():
    write_catalog()
    shutil.copy(FIXTURE_DIRECTORY / "tree.h5", "run.h5")
    history = openended.History("run.h5")
    replacements = {
        "--run 987": "--run 59",
        "--steps 2000": "--steps 80",
        "explore holmes": "explore holmes --scale smoke --runs 40",
    }
    for arguments in read_commands("lenia-files", replacements):
        run_command(arguments)

    for name, image_format in (("orbium.gif", "GIF"), ("later.png", "PNG")):
        with Image.open(name) as image:
            assert image.format == image_format
    assert Path("discovery.mp4").read_bytes()[4:8] == b"ftyp"
    table = pd.read_csv("runs.csv", dtype={"leaf": str, "goal_leaf": str})
    assert {"run", "class", "parent", "goal_leaf", "point_0", "parameter_mu"} <= set(table)
    assert table["leaf"].tolist() == history.leaves.tolist()
    selected = table["run"][(table["class"] == "slp") & table["leaf"].str.startswith("01")]
    codes = [creature.code for creature in lenia.read_creatures("found.json")]
    assert codes == [f"run-{index}" for index in selected]
    for name in ("from_catalogue.h5", "from_orbium.h5"):
        started = openended.History(name)
        assert ["cells" in started.parameters(index) for index in range(3)] == [True, True, False]


def test_frontier_commands_run():
    shutil.copy(FIXTURE_DIRECTORY / "statistics.npz", "authors.npz")
    shutil.copytree(FIXTURE_DIRECTORY / "holmes/spaces", "own/holmes/spaces")
    replacements = {
        "--scale quick": "--scale smoke --runs 80",
        "$variant --scale paper --seed $seed --spaces $authors --out runs/$variant-$seed": (
            "frontier_statistics --scale smoke --runs 80 --seed 1 --spaces authors.npz --out runs/a"
        ),
        "$variant --scale paper --seed $seed --spaces $own --out runs/$variant-$seed": (
            "bc_spectrum --scale smoke --runs 80 --seed 1 --spaces own --out runs/b"
        ),
        "runs/*.h5 --space $authors": "runs/a.h5 runs/b.h5 --space authors.npz",
        "$own/holmes/spaces/{statistics,spectrum,elliptical}": "own/holmes/spaces/spectrum",
    }
    *explorations, count = read_commands("frontier", replacements)[:4]
    for arguments in explorations:
        run_command(arguments)
    assert len(openended.History("frontier.h5")) == 80
    assert len(pd.read_csv(io.StringIO(run_command(count)))) == 2 * 2


def test_evolve_command_runs():
    arguments = read_commands("atep", {"sbt --scale quick": "sbt --scale smoke"})[1]
    run_command(arguments)
    assert Path("one.h5").is_file()


def test_replay_command_repeats_steered_exploration():
    class LastLeaf:
        def feedback(self, explorer):
            scores = {leaf: float(leaf == max(explorer.leaves)) for leaf in explorer.leaves}
            return None if scores == explorer.scores else scores

    steered = openended.explore("holmes", scale="smoke", guide=LastLeaf(), out="steered.h5")
    (arguments,) = (command for command in read_commands("app") if "--replay" in command)
    run_command([*arguments, "--scale", "smoke"])
    again = openended.History("again.h5")
    assert again.feedback == steered.feedback
    np.testing.assert_array_equal(again.patterns, steered.patterns)


def test_view_command_serves_released_history():
    shutil.copy(FIXTURE_DIRECTORY / "tree.h5", "run.h5")
    script = "from tests.compatibility.readers import main; main()"
    command = [sys.executable, "-c", script, "view", Path("run.h5").resolve()]
    with subprocess.Popen(command, cwd=PROJECT_ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(m[0] for line in server.stdout if (m := re.search(r"http://\S+", line)))
            opener = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            with opener.open(address, timeout=60) as response:
                assert response.headers.get_content_type() == "text/html"
        finally:
            server.kill()


@pytest.mark.parametrize("page", [page for page in PAGES if read_commands(page)])
def test_commands_use_only_options_that_are_checked_to_exist(page):
    for command, *arguments in read_commands(page):
        options = {word.partition("=")[0] for word in arguments if word.startswith("--")}
        assert options <= set(documented.COMMAND_OPTIONS[command].split())


@pytest.mark.parametrize("page", [page for page in PAGES if read_blocks(page, "yaml")])
def test_config_examples_are_accepted(page):
    for config in map(yaml.safe_load, read_blocks(page, "yaml")):
        if "slurm_account" in config:
            profile = (PROJECT_ROOT / "workflow/profiles/slurm/config.yaml").read_text("utf-8")
            assert all(f"{key}:" in profile for key in config)
        else:
            assert len(openended.explore("random", scale="smoke", config=config, runs=1)) == 1


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("frontier", "holmes/runs/frontier/seed-2.h5"),
        ("gray_scott", "holmes/spaces/spectrum.h5"),
        ("paper_spaces", "holmes/spaces/statistics.h5"),
    ],
)
def test_example_config_file_schedules_its_results(name, target, working_directory):
    arguments = ["holmes", "--dry-run", "--configfile", f"examples/{name}.yaml"]
    assert f"results/{name}/{target}" in run_snakemake(arguments, working_directory)


def test_slurm_profile_schedules_paper_scale(working_directory):
    profile = PROJECT_ROOT / "workflow/profiles/slurm"
    arguments = ["atep", "--dry-run", "--profile", profile, "--config", "scale=paper"]
    assert "results/paper/atep/runs/sbt/seed-3.h5" in run_snakemake(arguments, working_directory)


def test_workflow_runs_as_module(working_directory):
    (source,) = read_blocks("clusters", "python")
    snakefile = working_directory / "Snakefile"
    snakefile.write_text(apply_replacements(source, {"path/to/openended": str(PROJECT_ROOT)}))
    run_snakemake(["mine", "--cores", "1"], working_directory, snakefile)
    assert len(openended.History("mine.h5")) == 200
