"""Read each kind of file completely, through the names that the docs of release 0.1.0 show.

`write_fixtures` ran these functions under that release and stored their results. The tests run
them under the current code and compare.
"""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import numpy as np

import openended
from openended import poet, walker
from openended.cli import main  # The only name in these tests that the docs do not show.

PROJECT_ROOT = Path(__file__).parents[2]
FIXTURE_DIRECTORY = Path(__file__).parent / "format_1"

EXPLORATION_NAMES = ("tree", "contrastive", "steered", "frontier", "random")
LEARNED_NAMES = ("tree", "contrastive", "steered")
POET_NAMES = ("es", "neat")
SPACE_NAMES = ("spectrum", "elliptical", "statistics", "beta_vae", "patch_beta_vae")

PROBE_COUNT = 8
# Few enough that rounding differences between CPUs are not yet amplified.
EPISODE_STEPS = 4


def read_exploration(path):
    """Return all that `History` reads from the file at `path`, as arrays by name."""
    history = openended.History(path)
    indices = range(len(history))
    attributes = "variant seed failure patterns categories parents goals goal_leaves points leaves"
    return {name: getattr(history, name) for name in attributes.split()} | {
        "modules": np.array(history.modules, dtype=str),
        "feedback": json.dumps(history.feedback, sort_keys=True),
        "parameters": [json.dumps(history.parameters(i), sort_keys=True) for i in indices],
        "ancestry": json.dumps([history.ancestry(i) for i in indices]),
        "selected_patterns": history.read_patterns([5, 2]),
    }


def read_models(path, stages):
    """Return the outputs of the final model in `path`, and of the model after each of `stages`."""
    history = openended.History(path)
    patterns = history.patterns[history.categories > 0][:PROBE_COUNT]
    model = history.model()
    values = {"parameter_count": model.parameter_count, "leaves": list(model.leaves)}
    values["located_leaves"], values["located_points"] = model.locate(history.patterns)
    if history.variant != "simclr":
        values["reconstructions"] = model.reconstruct(patterns[:2])
    models = {"final": model} | {f"stage_{stage}": history.model(stage=stage) for stage in stages}
    for label, stored_model in models.items():
        for module, points in stored_model.encode_all(patterns).items():
            values[f"{label}.{module}"] = points
    return values


def read_poet_run(path):
    """Return all that `PoetHistory` reads from the file at `path`, as arrays by name."""
    history = poet.PoetHistory.load(path)
    attributes = "name seed scores annecs released_annecs"
    values = {name: getattr(history, name) for name in attributes.split()}
    values["transfers"] = history.transfers.tolist()
    for column in history.iterations.dtype.names:
        values[f"iterations.{column}"] = history.iterations[column]
    for field in ("heights", "push", "parent", "donor", "novelty", "created", "solved", "archived"):
        values[f"environments.{field}"] = [getattr(item, field) for item in history.environments]
    values["lineage"] = [snapshot.iteration for snapshot in history.lineage(1)]

    settings = history.settings.walker
    values["walker_settings"] = [settings.course_points, settings.velocity_iterations]
    for group in ("champions", "solvers", "snapshots", "best_agents"):
        snapshots = getattr(history, group)
        for field in ("environment", "iteration", "score"):
            values[f"{group}.{field}"] = [getattr(snapshot, field) for snapshot in snapshots]
        values[f"{group}.poses"] = [
            record_poses(snapshot.controller, history.environments[snapshot.environment])
            for snapshot in snapshots
        ]
    return values


def record_poses(controller, environment):
    """Return the poses of the first steps of an episode, which depend on every weight."""
    settings = walker.WalkerSettings(max_steps=EPISODE_STEPS, velocity_iterations=180)
    episodes = walker.evaluate(
        controller, environment.heights[None], [environment.push], settings=settings, record=True
    )
    return episodes.poses[0]


class StoredPatterns:
    """A system whose rollout `index` is `patterns[index]`."""

    def __init__(self, patterns):
        self.patterns = patterns

    def sample(self, rng):
        return {"index": int(rng.integers(len(self.patterns)))}

    def mutate(self, parameters, rng):
        return self.sample(rng)

    def run(self, parameters):
        return self.patterns[parameters["index"]]


def project_patterns(space_name, spaces):
    """Return the points of the patterns of random.h5 in the fitted space under `spaces`."""
    patterns = openended.History(FIXTURE_DIRECTORY / "random.h5").patterns
    history = openended.explore(
        f"bc_{space_name}",
        scale="smoke",
        runs=len(patterns),
        config={"holmes": {"exploration": {"random_runs": 1}}},
        system=StoredPatterns(patterns),
        starts=[{"index": index} for index in range(len(patterns))],
        spaces=spaces,
        device="cpu",
        threads=1,
    )
    return {"points": history.points}


def run_snakemake(arguments, directory, snakefile=PROJECT_ROOT / "Snakefile"):
    """Run Snakemake in `directory` and return its output."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *arguments]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    output = process.stdout + process.stderr
    assert process.returncode == 0, output
    return output


def tabulate_answers(results_directory, snakefile=PROJECT_ROOT / "Snakefile"):
    """Write table_2.csv and class_spaces.csv from the study files in `results_directory`."""
    name = results_directory.name
    arguments = [f"{name}/holmes/tables/table_2.csv", "--allowed-rules", "study_table"]
    arguments += ["--cores", "1", "--config", "scale=smoke", f"output={name}"]
    run_snakemake(arguments, results_directory.parent, snakefile)


def run_command(arguments):
    """Run the `openended` command in this process and return its standard output."""
    stdout = io.StringIO()
    with mock.patch("sys.argv", ["openended", *map(str, arguments)]), redirect_stdout(stdout):
        try:
            main()
        except SystemExit as end:
            if end.code:
                raise AssertionError(f"openended {arguments} exited with {end.code}") from end
    return stdout.getvalue()
