"""Every name that the docs of release 0.1.0 show still exists."""

import importlib
import inspect
import itertools
import pkgutil
import re
import subprocess
from operator import attrgetter
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import openended
from openended import lenia, poet, walker
from tests.compatibility import documented_names as documented
from tests.compatibility.readers import FIXTURE_DIRECTORY, PROJECT_ROOT, run_command, run_snakemake


@pytest.mark.parametrize(("module_name", "members"), documented.MODULE_MEMBERS.items())
def test_module_has_documented_members(module_name, members):
    module = importlib.import_module(module_name)
    assert [name for name in members.split() if not hasattr(module, name)] == []


def test_input_error_is_value_error():
    assert issubclass(openended.InputError, ValueError)


@pytest.mark.parametrize(("function_name", "parameters"), documented.PARAMETERS.items())
def test_function_has_documented_parameters(function_name, parameters):
    signature = inspect.signature(pkgutil.resolve_name(function_name))
    assert set(parameters.split()) <= set(signature.parameters)


def list_missing_attributes(kind, instance):
    missing = []
    for name in documented.ATTRIBUTES[kind].split():
        try:
            attrgetter(name)(instance)
        except AttributeError:
            missing.append(f"{kind}.{name}")
    return missing


def test_objects_have_documented_attributes():
    history = openended.History(FIXTURE_DIRECTORY / "tree.h5")
    es_run, neat_run = (
        poet.PoetHistory.load(FIXTURE_DIRECTORY / f"{n}.h5") for n in ("es", "neat")
    )
    system, terrain = lenia.Lenia(), walker.Terrain.first(np.random.default_rng(0))
    index = np.flatnonzero(history.categories)[0]
    creature = system.to_creature(history.parameters(index), history.patterns[index], "example")
    instances = {
        "history": history,
        "model": history.model(),
        "poet_history": neat_run,
        "rule": creature.rule,
        "system": system,
        "creature": creature,
        "terrain": terrain,
        "dense_controllers": es_run.champions[0].controller,
        "graph_controllers": neat_run.champions[0].controller,
        "episodes": walker.evaluate(
            walker.example_gait(), terrain.heights()[None], [terrain.push], record=True
        ),
        "walker_settings": walker.WalkerSettings(),
    }
    assert isinstance(instances["dense_controllers"], walker.DenseControllers)
    assert isinstance(instances["graph_controllers"], walker.GraphControllers)
    assert [name for item in instances.items() for name in list_missing_attributes(*item)] == []


def test_guide_and_watch_receive_explorer_with_documented_attributes():
    class InspectingGuide:
        call_count = 0

        def feedback(self, explorer):
            assert list_missing_attributes("explorer", explorer) == []
            niche = next(filter(None, map(explorer.reached.niche, explorer.leaves)))
            assert list_missing_attributes("niche", niche) == []
            assert len(niche.runs) == len(niche.points)
            assert explorer.journal.read_patterns(niche.runs[:2]).shape == (2, 32, 32)
            assert set(explorer.journal.categories[niche.runs]) <= {0, 1, 2}
            self.call_count += 1

    guide, watched_counts = InspectingGuide(), []
    openended.explore(
        "holmes",
        scale="smoke",
        runs=70,
        config={"holmes": {"exploration": {"random_runs": 60, "epochs": 1}}},
        guide=guide,
        watch=lambda explorer: watched_counts.append(len(explorer.journal.categories)),
    )
    assert guide.call_count >= 10
    assert max(watched_counts) >= 60


@pytest.mark.parametrize(("command", "options"), documented.COMMAND_OPTIONS.items())
def test_command_has_documented_options(command, options):
    assert set(options.split()) <= set(re.findall(r"--[\w-]+", run_command([command, "--help"])))


@pytest.mark.parametrize("target", documented.MAKE_TARGETS.split())
def test_makefile_has_documented_target(target):
    command = ["make", "--question", "--always-make", "MAKE=true", target]
    process = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (1, "")  # 1 is "out of date", 2 "no rule".


def test_every_documented_setting_is_accepted():
    config = yaml.safe_load((Path(__file__).parent / "released_docs/settings.yaml").read_text())
    assert openended.explore("random", config=config, runs=1).patterns.shape == (1, 256, 256)

    config["atep"]["neat"]["unknown_key"] = 1
    with pytest.raises(openended.InputError, match="unknown_key"):
        openended.explore("random", config=config, runs=1)


def expand_braces(pattern):
    alternatives = [part.split(",") for part in re.split("[{}]", pattern)]
    return ["".join(parts) for parts in itertools.product(*alternatives)]


def test_workflow_has_documented_rules_and_result_paths(tmp_path):
    (tmp_path / "also.yaml").write_text("holmes: {also: [frontier, frontier_statistics]}")
    paths = [
        f"results/smoke/{path}"
        for pattern in documented.RESULT_PATHS
        for path in expand_braces(pattern)
    ]
    options = ["--dry-run", "--configfile", "also.yaml", "--config", "scale=smoke"]
    output = run_snakemake(["all", "holmes", "atep", *paths, *options], tmp_path)
    assert set(documented.WORKFLOW_RULES.split()) <= set(re.findall(r"rule (\w+):", output))


def describe_entry(file, entry):
    """Return what code that reads `entry` with plain h5py relies on."""
    if entry.startswith("@"):
        return np.asarray(file.attrs[entry[1:]]).dtype.kind
    node = file[entry]
    return "group" if isinstance(node, h5py.Group) else (node.dtype.kind, node.ndim)


@pytest.mark.parametrize("name", documented.HISTORY_ENTRIES)
def test_new_history_has_documented_entries(name, tmp_path):
    path = tmp_path / "new.h5"
    if name == "tree":
        openended.explore("holmes", scale="smoke", runs=100, out=path)
    else:
        openended.evolve("sbt", scale="smoke", out=path)
    with h5py.File(path) as new, h5py.File(FIXTURE_DIRECTORY / f"{name}.h5") as released:
        assert new.attrs["kind"] == released.attrs["kind"]
        for entry in documented.HISTORY_ENTRIES[name].split():
            assert describe_entry(new, entry) == describe_entry(released, entry), entry
