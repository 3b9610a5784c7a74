import shutil
from contextlib import ExitStack

import numpy as np
import pytest

import openended
from openended.analysis.holmes.study.preparation import sample_questions, write_questions
from openended.app.application import create_viewer_app
from openended.app.catalog import Catalog
from openended.app.server import run_server
from openended.goal_spaces.names import SPACES
from tests.app.client import get_page_url

# Long enough for the first replay to compile a simulator on a loaded machine.
BROWSER_TIMEOUT_MS = 180_000


@pytest.fixture(scope="session")
def results_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="session")
def history(results_directory):
    path = results_directory / "holmes.h5"
    history = openended.explore("holmes", scale="smoke", out=path, threads=1)
    assert len(history.modules) > 1
    return history


@pytest.fixture(scope="session")
def random_history(results_directory):
    path = results_directory / "random.h5"
    return openended.explore("random", scale="smoke", runs=40, out=path, threads=1)


@pytest.fixture(scope="session")
def poet_histories(results_directory):
    """A NEAT run and an ES run by method name, with fixed pushes so that scores reproduce."""
    config = {"atep": {"loop": {"iterations": 10, "pushes": "fixed"}}}
    options = {"scale": "smoke", "config": config, "threads": 1}
    return {
        method: openended.evolve(method, out=results_directory / f"{method}.h5", **options)
        for method in ("sbt", "epoet20")
    }


@pytest.fixture
def questions_file(history, tmp_path):
    """One round of questions on the patterns of `history`, with synthetic classes and points."""
    rng = np.random.default_rng(0)
    points = {space: rng.random((len(history), 8)) for space in SPACES}
    path = tmp_path / "study" / "questions.h5"
    write_questions(
        history.path, sample_questions(points, 1 + np.arange(len(history)) % 2, 1), path
    )
    return path


@pytest.fixture(scope="session")
def server_url(results_directory, random_history):
    """The URL of the shared server for `results_directory`."""
    with run_server(create_viewer_app(Catalog(results_directory))) as url:
        yield url


@pytest.fixture
def exploration_url(server_url, history):
    """The URL of the page of `history`."""
    return get_page_url(server_url, history.path.name)


@pytest.fixture
def start_server():
    """A function that serves a path until the end of the test, and returns the server's URL."""
    with ExitStack() as stack:
        yield lambda path, system=None: stack.enter_context(
            run_server(create_viewer_app(Catalog(path), system))
        )


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=BROWSER_TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a remaining error banner or a remote URL."""
    page = browser.new_page(viewport={"width": 900, "height": 600}, reduced_motion="reduce")
    page.set_default_timeout(BROWSER_TIMEOUT_MS)
    script_errors, request_urls = [], []
    page.on("pageerror", lambda error: script_errors.append(error))
    page.on("request", lambda request: request_urls.append(request.url))
    yield page
    displayed_error = page.locator("#error:visible p").all_inner_texts()
    page.close()
    assert not script_errors
    assert not displayed_error
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in request_urls)
