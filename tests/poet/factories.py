"""Real parts, loops and runs for tests."""

import numpy as np

from openended.base.project import get_project_directory
from openended.config.atep import METHODS
from openended.config.poet_parts import create_parts
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.evolve import run_poet
from openended.poet.loop import PoetLoop
from openended.storage import hdf5

EXAMPLES = get_project_directory() / "examples"


def run_method(name, settings, out, **options):
    method = METHODS[name]
    options = {"name": name, "seed": 0, "device": "cpu", "threads": 1, **options}
    return run_poet(method, settings, create_parts(method, settings), out=out, **options)


def create_loop(name, settings, threads=1):
    evaluator = EpisodeEvaluator(settings.walker, "cpu", threads)
    return PoetLoop(create_parts(METHODS[name], settings), settings, 0, evaluator)


def replace_loop_settings(settings, **changes):
    return settings.model_copy(update={"loop": settings.loop.model_copy(update=changes)})


def read_file(path):
    with hdf5.open_file(path, None) as file:
        return hdf5.read_state(file)


def copy_through_file(state, path):
    with hdf5.create_file(path, "test") as file:
        hdf5.write_state(file.create_group("copy", track_order=True), state)
    return read_file(path)["copy"]


def assert_states_equal(actual, expected):
    assert actual.keys() == expected.keys()
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_states_equal(actual[key], value)
        else:
            np.testing.assert_equal(actual[key], value, err_msg=key)
