"""`render` and `export` with color, non-square observations, stored features and policies."""

import json
import runpy

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import openended
from openended import InputError, lenia
from openended.cli import app
from tests.lenia.factories import LIFE_GLIDER

LIFE = {"R": 2, "T": 1, "b": "1", "m": 0.35, "s": 0.07, "kn": 4, "gn": 3}
# A glider in the red channel, nothing in the green channel and a block in the blue channel.
COLOR_GLIDER = {
    "params": [LIFE | {"c": [channel, channel]} for channel in range(3)],
    "cells": [".o$2.o$3o!", "2$3.!", "2o$2o$3.!"],
}
RECTANGLE_SYSTEM = """
import numpy as np

class Rectangle:
    observation_shape = (3, 10, 24)

    def sample(self, rng):
        return {"channel": int(rng.integers(3))}

    def mutate(self, parameters, rng):
        return self.sample(rng)

    def run(self, parameters):
        frames = np.zeros((2, 3, 10, 24))
        frames[0, parameters["channel"], :, :5] = frames[1, parameters["channel"], :, 5:] = 1
        return frames
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "color.json").write_text(json.dumps(COLOR_GLIDER))
    (tmp_path / "rectangle.py").write_text(RECTANGLE_SYSTEM)


def run_command(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).output


def read_channels(path, frame_index=0):
    with Image.open(path) as image:
        image.seek(frame_index)
        return np.asarray(image.convert("RGB")).transpose(2, 0, 1) / 255


def explore_starts(system, creatures):
    starts = [system.from_creature(creature) for creature in creatures]
    options = {"scale": "smoke", "runs": len(starts), "threads": 1, "out": "run.h5"}
    return openended.explore("random", system=system, starts=starts, **options)


def test_three_channels_are_rendered_as_red_green_and_blue():
    run_command("render color.json --steps 4 --zoom 1 --out color.gif")
    red, green, blue = lenia.read_creatures("color.json")[0].world(64)
    np.testing.assert_array_equal(read_channels("color.gif"), [red, green, blue])
    expected = [np.roll(red, (1, 1), (0, 1)), green, blue]
    np.testing.assert_array_equal(read_channels("color.gif", 4), expected)


def test_a_non_square_color_rollout_is_rendered_and_exported():
    system = "rectangle.py:Rectangle"
    history = openended.explore("random", system=system, scale="smoke", runs=2, out="run.h5")
    for name in ("last.png", "all.gif", "all.mp4"):
        assert "Warning" not in run_command(
            f"render run.h5 --run 1 --zoom 1 --system {system} --out {name}"
        )
    np.testing.assert_array_equal(read_channels("last.png"), history.patterns[1])
    np.testing.assert_array_equal(read_channels("all.gif", 1), history.patterns[1])
    assert "2 of 2" in run_command("export run.h5 --out table.csv")


def test_a_multi_channel_rollout_is_exported_as_a_creature():
    (creature,) = lenia.read_creatures("color.json")
    system = lenia.Lenia(lenia.LeniaSettings(size=32, steps=4, R=(2, 5), channels=3))
    explore_starts(system, [creature])
    run_command("export run.h5 --out found.json")
    (exported,) = lenia.read_creatures("found.json")
    assert (exported.rule, exported.cells.shape) == (creature.rule, (3, 4, 4))
    assert exported.cells.sum(axis=(1, 2)).tolist() == [5, 0, 4]


def test_export_selects_by_stored_features():
    block = lenia.Creature("block", "", LIFE_GLIDER.rule, np.ones((2, 2)))
    dead = lenia.Creature("dead", "", LIFE_GLIDER.rule, [[1]])
    system = lenia.Lenia(lenia.LeniaSettings(size=32, steps=4, R=(2, 5)))
    explore_starts(system, [block, LIFE_GLIDER, dead])
    run_command("export run.h5 --min glide_steps=2000 --min speed=0.1 --out gliders.json")
    assert [creature.code for creature in lenia.read_creatures("gliders.json")] == ["run-1"]
    assert "2 of 3" in run_command("export run.h5 --min speed=0 --out measured.csv")
    for condition, message in [
        ("sped=1", "stored features .*'speed'"),
        ("speed", "expected FEATURE=NUMBER"),
        ("speed=nan", "expected FEATURE=NUMBER"),
        ("speed=9", "nothing to export"),
    ]:
        with pytest.raises(InputError, match=message):
            run_command(f"export run.h5 --min {condition} --out none.json")


def test_a_walker_policy_is_exported_as_a_python_module():
    history = openended.evolve("epoet20", scale="smoke", iterations=1, threads=1, out="poet.h5")
    run_command("export poet.h5 --environment 0 --out policy.py")
    observation = np.linspace(-1, 1, 24)
    exported = runpy.run_path("policy.py")["create_policy"]()
    np.testing.assert_array_equal(exported(observation), history.create_policy(0)(observation))
    for options, message in [
        ("--environment 99 --out other.py", "99"),
        ("--class slp --out other.py", "--class is for"),
        ("--environment 0 --out other.csv", "--environment is for"),
    ]:
        with pytest.raises(InputError, match=message):
            run_command(f"export poet.h5 {options}")
