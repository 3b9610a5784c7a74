import pytest

from openended.config.load import load_config
from tests.figures.conftest import render_figure  # noqa: F401
from tests.poet.factories import run_method


@pytest.fixture(scope="session")
def smoke():
    return load_config({"scale": "smoke"}).atep


@pytest.fixture(scope="session")
def run_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def histories(smoke, run_directory):
    """A real run of each method at the smoke scale, on one thread."""
    return {name: run_method(name, smoke, run_directory / f"{name}.h5") for name in smoke.selected}
