"""How format_1/ was written. It runs only with release 0.1.0 (commit fc89fef) installed.

    openended reproduce --scale smoke --output RESULTS
    python -m tests.compatibility.write_fixtures RESULTS RELEASE/Snakefile

Never write these files again with later code: they stand for the files that users have.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

import openended
from tests.compatibility import readers
from tests.compatibility.readers import FIXTURE_DIRECTORY

EXPECTED_DIRECTORY = FIXTURE_DIRECTORY / "expected"
NETWORK = {"channels": 2, "hidden": 8}
CONFIG = {
    "holmes": {
        "exploration": {"runs": 60, "random_runs": 30, "stage_runs": 15, "min_living": 4},
        "monolith": NETWORK,
        "tree": NETWORK | {"first_split_epoch": 3, "min_leaf_draws": 4, "max_splits": 2},
    },
    "atep": {
        "loop": {"iterations": 18, "snapshot_interval": 6},
        "methods": {"es": {"agent": "es", "hidden": [6, 5], "transfer": "fitness"}},
    },
}
VARIANTS = ("holmes", "simclr", "holmes", "frontier", "random")


class DeepestLeaves:
    def feedback(self, explorer):
        scores = {leaf: len(leaf) / 4 + int(leaf[-1]) / 8 for leaf in explorer.leaves}
        return None if scores == explorer.scores else scores


def write_expected(name, values):
    arrays = {key: np.asarray(value) for key, value in values.items()}
    arrays = {key: a.astype(str) if a.dtype == object else a for key, a in arrays.items()}
    np.savez_compressed(EXPECTED_DIRECTORY / f"{name}.npz", **arrays)


def write_histories():
    options = {"scale": "smoke", "config": CONFIG, "device": "cpu", "threads": 1}
    for seed, (name, variant) in enumerate(zip(readers.EXPLORATION_NAMES, VARIANTS, strict=True)):
        path = FIXTURE_DIRECTORY / f"{name}.h5"
        guide = DeepestLeaves() if name == "steered" else None
        history = openended.explore(variant, seed=seed, out=path, guide=guide, **options)
        write_expected(name, readers.read_exploration(path))
        if name in readers.LEARNED_NAMES:
            write_expected(f"{name}_models", readers.read_models(path, history.stages))
    for name, method in zip(readers.POET_NAMES, ("es", "sbt"), strict=True):
        path = FIXTURE_DIRECTORY / f"{name}.h5"
        openended.evolve(method, seed=1, out=path, **options)
        write_expected(name, readers.read_poet_run(path))


def write_spaces(results_directory):
    shutil.copytree(results_directory / "holmes/spaces", FIXTURE_DIRECTORY / "holmes/spaces")
    for name in readers.SPACE_NAMES:
        write_expected(f"space_{name}", readers.project_patterns(name, FIXTURE_DIRECTORY))
    path = FIXTURE_DIRECTORY / "statistics.npz"
    with h5py.File(FIXTURE_DIRECTORY / "holmes/spaces/statistics.h5") as file:
        names = ("feature_min", "feature_max", "mean", "components", "low", "high")
        np.savez(path, size=32, **{name: file["projection"][name][...] for name in names})
    write_expected("space_npz", readers.project_patterns("statistics", path))


def write_study(results_directory, snakefile):
    """Answer every question: correctly for the spectrum space, and at random for the others."""
    directory = FIXTURE_DIRECTORY / "holmes/study"
    directory.mkdir()
    shutil.copy(results_directory / "holmes/study/questions.h5", directory)
    with h5py.File(directory / "questions.h5") as file:
        fingerprint, diverse = file.attrs["fingerprint"], file["diverse"][...]
        is_spectrum = file["space"].asstr()[...] == "spectrum"
    choices = np.where(
        is_spectrum, diverse, np.random.default_rng(0).integers(3, size=len(diverse))
    )
    answers = [("left", "right", "pass")[choice] for choice in choices]
    (directory / f"answers-{fingerprint}.json").write_text(json.dumps(answers))
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary, "results")
        shutil.copytree(directory, copy / "holmes/study")
        readers.tabulate_answers(copy, snakefile)
        shutil.copytree(copy / "holmes/tables", EXPECTED_DIRECTORY, dirs_exist_ok=True)


if __name__ == "__main__":
    results_directory, snakefile = (Path(argument).resolve() for argument in sys.argv[1:])
    EXPECTED_DIRECTORY.mkdir(parents=True)
    write_histories()
    write_spaces(results_directory)
    write_study(results_directory, snakefile)
