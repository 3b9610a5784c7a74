import csv
import json
import shutil
import sys

import h5py
import imageio.v2 as imageio
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from openended import History, InputError, lenia
from openended.app import thumbnails
from openended.cli import app
from openended.lenia.creatures import trim_cells

LIFE = {"R": 2, "T": 1, "b": "1", "m": 0.35, "s": 0.07, "kn": 4, "gn": 3}
GLIDER = {"code": "g", "name": "Glider", "params": LIFE, "cells": ".o$2.o$3o!"}
BAR = {"code": "b", "name": "Bar", "params": LIFE, "cells": "50o!"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, history):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "creatures.json").write_text(json.dumps([GLIDER, BAR]))
    (tmp_path / "run.h5").symlink_to(history.path)
    return tmp_path


def run_command(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).output


def read_rgb_frame(path, frame=0):
    with Image.open(path) as image:
        image.seek(frame % getattr(image, "n_frames", 1))
        return np.asarray(image.convert("RGB"))


def test_rendered_glider_translates_by_one_cell_in_four_steps():
    run_command("render creatures.json --creature Glider --steps 4 --zoom 1 --out g.gif")
    run_command("render creatures.json --position 0 --zoom 1 --out g.png")
    first = read_rgb_frame("g.png")
    assert (first.shape, np.count_nonzero(first[..., 0] > 200)) == ((64, 64, 3), 5)
    np.testing.assert_array_equal(read_rgb_frame("g.gif"), first)
    np.testing.assert_array_equal(read_rgb_frame("g.gif", 4), np.roll(first, (1, 1), (0, 1)))


def test_last_rendered_frame_matches_stored_pattern(history):
    run = np.flatnonzero(history.categories == 2)[-1]
    for name in ("a.png", "a.GIF", "a.mp4"):
        assert "Warning" not in run_command(f"render run.h5 --run {run} --zoom 4 --out {name}")
    stored = read_rgb_frame("a.png").astype(float)
    np.testing.assert_allclose(read_rgb_frame("a.GIF", -1), stored, atol=4)
    video = imageio.mimread("a.mp4")
    assert len(video) == history.spec.lenia.steps + 1
    assert np.abs(video[-1] - stored).mean() < 15


def test_replay_that_differs_from_the_stored_pattern_warns(history):
    with h5py.File(shutil.copy(history.path, "other.h5"), "r+") as file:
        file["patterns"][0] = 0.123
    assert "does not end in the stored pattern" in run_command(
        "render other.h5 --run 0 --out a.gif"
    )


def test_gif_above_the_pixel_limit_is_rejected(working_directory, monkeypatch):
    monkeypatch.setattr(thumbnails, "MAX_GIF_PIXELS", 3 * 64**2)
    with pytest.raises(InputError, match="at most 3 frames"):
        run_command("render creatures.json --creature g --zoom 1 --out g.gif")
    assert not list(working_directory.glob("*.gif"))


def test_exported_creatures_are_the_non_dead_rollouts_of_the_node(history):
    run_command("export run.h5 --node 01 --out found.json")
    runs = np.flatnonzero(np.char.startswith(history.leaves, "01") & (history.categories > 0))
    for run, creature in zip(runs, lenia.read_creatures("found.json"), strict=True):
        parameters = history.parameters(run)
        assert (creature.code, creature.rule.mu) == (f"run-{run}", parameters["mu"])
        assert (creature.rule.core, creature.rule.growth) == ("polynomial", "gaussian")
        np.testing.assert_allclose(creature.cells, trim_cells(history.patterns[run]), atol=1 / 509)


def test_csv_export_has_exact_values(history, working_directory):
    run_command("export run.h5 --run 150 --run 3 --run 150 --out table.csv")
    rows = csv.DictReader((working_directory / "table.csv").read_text().splitlines())
    for run, row in zip((150, 3), rows, strict=True):
        assert (int(row["run"]), int(row["parent"])) == (run, history.parents[run])
        assert (row["leaf"], float(row["point_1"])) == (history.leaves[run], history.points[run, 1])
        assert json.loads(row["parameter_genome"]) == history.parameters(run)["genome"]
        assert float(row["parameter_mu"]) == history.parameters(run)["mu"]


def test_csv_export_escapes_formulas(random_history, working_directory):
    with h5py.File(shutil.copy(random_history.path, "other.h5"), "r+") as file:
        file["parameters"][0] = json.dumps({"=name": "=1+1", "number": -2})
    run_command("export other.h5 --run 0 --out table.csv")
    header, row = (working_directory / "table.csv").read_text().splitlines()
    cells = dict(zip(header.split(","), row.split(","), strict=True))
    assert (cells["parameter_=name"], cells["parameter_number"]) == ("'=1+1", "-2")


def test_explore_skips_incompatible_creatures():
    output = run_command(
        "explore random --scale smoke --runs 3 --creatures creatures.json --out a.h5"
    )
    assert "1 of the 2 creatures do not fit" in output
    history = History("a.h5")
    assert history.patterns[0].sum() == 5
    assert ["cells" in history.parameters(run) for run in range(3)] == [True, False, False]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("render creatures.json --out a.gif", "has 2 creatures"),
        ("render creatures.json --creature g --position 1 --out a.gif", "exactly one of"),
        ("render creatures.json --creature b --size 32 --out a.gif", "size: expected 50"),
        ("render creatures.json --creature g --zoom 999 --out a.gif", "zoom: expected at most"),
        ("render creatures.json --creature g --steps 99999999999 --out a.mp4", "steps: expected"),
        ("render creatures.json --run 0 --out a.gif", "--run is for histories"),
        ("render missing.h5 --run 0 --out a.gif", "no such file"),
        ("render run.h5 --out a.gif", "--run is required"),
        ("render run.h5 --run 200 --out a.png", "run: expected 0 to 199"),
        ("render run.h5 --run 0 --size 64 --out a.png", "--size is for creatures"),
        ("render run.h5 --run 0 --out a.jpg", "ending in .gif"),
        ("export run.h5 --out creatures.json", "exists"),
        ("export run.h5 --run -1 --out a.csv", "got -1"),
        ("export run.h5 --node 1 --out a.csv", "node: expected one of"),
        ("export run.h5 --class slps --out a.csv", "did you mean 'slp'"),
        ("explore random --creature g --out a.h5", "require --creatures"),
        ("explore random --scale smoke --creatures creatures.json --creature b --out a.h5", "Bar"),
        ("explore random --scale smoke --replay run.h5 --out a.h5", "differ in: variant"),
        ("explore holmes --interactive --replay run.h5 --out a.h5", "at most one of --interactive"),
    ],
)
def test_invalid_input_raises_error_and_writes_no_file(working_directory, command, message):
    before = {path: path.stat().st_mtime_ns for path in working_directory.iterdir()}
    with pytest.raises(InputError, match=message):
        run_command(command)
    assert {p: p.stat().st_mtime_ns for p in working_directory.iterdir() if p.is_file()} == before


def test_missing_extra_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    for module in ("openended.cli.browser", "openended.app.server"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(InputError, match="pip install fastapi uvicorn"):
        run_command("view run.h5")
