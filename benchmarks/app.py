"""The app's pages on a history of the paper's size: ``python -m benchmarks.app``.

The history is synthetic: 5000 rollouts that repeat 125 real ones, and an untrained tree of 23
modules. A page counts as loaded when its content and its visible images are shown.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from playwright.sync_api import sync_playwright

import openended
from benchmarks.harness import measure_wall_seconds
from openended import representation
from openended.config.load import load_config
from openended.storage import hdf5
from openended.storage.patterns import copy_pattern
from tests.app.client import get_page_url
from tests.representation.factories import split_leaf

ROLLOUT_COUNT, DISTINCT_COUNT, SPLIT_COUNT = 5000, 125, 11
TARGET_SECONDS = 1
# The URL's suffix, and the element that shows that the page has its content.
PAGES = {
    "tree": ("", ".node"),
    "gallery": ("&view=gallery", ".tile"),
    "map of a leaf": ("&view=map&node=0110", ".thumbnails .tile"),
    "rollout with its replay": ("&view=map&node=0110&rollout=4001", "dialog canvas"),
    "map of the root, first points": ("&view=map", ".thumbnails .tile"),
}
ARE_IMAGES_LOADED = """() => [...document.images].every((image) => {
    const box = image.getBoundingClientRect();
    return image.complete || box.top > innerHeight || box.left > innerWidth || box.right <= 0;
})"""


def write_history(path):
    rng = np.random.default_rng(0)
    source = openended.explore("random", scale="paper", runs=DISTINCT_COUNT)
    model = representation.create("holmes", size=256, device="cpu")
    for _ in range(SPLIT_COUNT):
        split_leaf(model, model.leaves[0], source.patterns)
    rows = np.arange(ROLLOUT_COUNT) % DISTINCT_COUNT
    shutil.copy(source.path, path)
    with source.open_file() as original, h5py.File(path, "r+") as file:
        for name in ("category", "failed", "parameters", "parent", "goal_leaf"):
            del file[name]
            file.create_dataset(name, data=original[name][...][rows], dtype=original[name].dtype)
        file["patterns"].resize(ROLLOUT_COUNT, 0)
        for index, row in enumerate(rows):
            copy_pattern(original["patterns"], row, file["patterns"], index)
        for name in ("features", "leaf", "point", "modules"):
            del file[name]
        tree = {
            "features": {name: values[rows] for name, values in source.features.items()},
            "leaf": rng.choice(model.leaves, ROLLOUT_COUNT),
            "point": rng.normal(size=(ROLLOUT_COUNT, 16)),
            "modules": np.array(model.modules),
            "stages": {"1": model.snapshot()},
            "model": model.state(),
        }
        hdf5.write_state(file, tree)
        spec = load_config({"scale": "paper"}).holmes.create_exploration_spec("holmes", 0)
        file.attrs.update(variant="holmes", settings=spec.canonical_json())


def load_page(page, url, selector):
    page.goto(url)
    page.wait_for_selector(selector)
    page.wait_for_function(ARE_IMAGES_LOADED)


def measure_pages(server_url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for name, (suffix, selector) in PAGES.items():
            url = get_page_url(server_url) + suffix
            page.goto("about:blank")
            seconds = measure_wall_seconds(partial(load_page, page, url, selector))
            verdict = "met" if seconds < TARGET_SECONDS else "MISSED"
            print(f"App, {name}: {seconds:.2f} s (target under {TARGET_SECONDS} s: {verdict})")


def main():
    if not shutil.which("chromium"):
        print("App: not measured, as chromium is not on the PATH")
        return
    with tempfile.TemporaryDirectory() as directory:
        write_history(Path(directory) / "holmes.h5")
        command = [sys.executable, "-m", "openended.cli", "view", directory]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure_pages(server.stdout.readline().split()[-1])
            finally:
                server.kill()


if __name__ == "__main__":
    main()
