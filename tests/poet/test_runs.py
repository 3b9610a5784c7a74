"""Whole runs on the real walker, at the smoke scale."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from openended.base.errors import InputError
from openended.base.fingerprint import find_source_files
from openended.config.atep import METHODS
from openended.config.load import load_config
from openended.config.poet_parts import list_unused_modules
from openended.poet import evaluator
from openended.poet.context import IterationContext, Substream
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.poet.records import NONE, PURPOSES
from openended.poet.settings import PoetSettings
from openended.walker.episodes import evaluate
from openended.walker.terrain import Terrain
from tests.poet.factories import (
    EXAMPLES,
    assert_states_equal,
    copy_through_file,
    create_loop,
    read_file,
    replace_loop_settings,
    run_method,
)

PAPER_METHODS = ["epoet40", "epoet20", "sbt", "fbt", "rt", "nt"]


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_run_includes_admission_transfer_and_archiving(histories, smoke, name):
    history = histories[name]
    environments, log = history.environments, history.iterations
    assert len(environments) > smoke.loop.active_pairs == log["active"].max()
    assert bool(len(history.transfers)) == (name != "nt")
    assert np.all(history.transfers["iteration"] % smoke.loop.transfer_interval == 0)
    for index, environment in enumerate(environments):
        assert environment.created % smoke.loop.reproduction_interval == 0
        assert (environment.parent == NONE) == (index == 0)
        successor = environments[index + smoke.loop.active_pairs :][:1]
        assert environment.archived == (successor[0].created if successor else NONE)
        heights = Terrain.from_json(environment.terrain).heights(36, smoke.terrain)
        np.testing.assert_array_equal(environment.heights, heights)
    np.testing.assert_allclose(np.nanmean(history.scores, axis=1), log["fitness"], atol=1e-4)


@pytest.mark.parametrize("name", ["epoet20", "sbt", "fbt", "rt"])
def test_stored_scores_are_reproduced_with_fixed_pushes(smoke, tmp_path, name):
    settings = replace_loop_settings(smoke, pushes="fixed", iterations=15)
    history = run_method(name, settings, tmp_path / "run.h5")
    snapshots = history.champions + history.solvers + history.snapshots
    episodes = EpisodeEvaluator(smoke.walker, "cpu", 1).record_episodes(
        [snapshot.controller for snapshot in snapshots],
        [history.environments[snapshot.environment].course for snapshot in snapshots],
    )
    assert [episode.score for episode in episodes] == [snapshot.score for snapshot in snapshots]


@pytest.mark.parametrize("name", ["epoet20", "sbt"])
def test_stored_scores_are_means_over_the_pushes_of_their_iteration(histories, smoke, name):
    history = histories[name]
    context = IterationContext(smoke, EpisodeEvaluator(smoke.walker, "cpu", 1), history.seed)
    for snapshots, substream, count in (
        (history.snapshots, Substream.OPTIMIZATION_PUSHES, smoke.loop.training_pushes),
        (history.solvers, Substream.VALIDATION_PUSHES, smoke.loop.validation_pushes),
    ):
        for snapshot in snapshots:
            pushes = replace(context, iteration=snapshot.iteration).sample_pushes(substream, count)
            course = history.environments[snapshot.environment].course
            returns = context.evaluator.compute_returns([snapshot.controller], [course], "", pushes)
            assert returns.mean() == snapshot.score


@pytest.mark.parametrize("name", ["epoet20", "sbt", "fbt", "rt"])
def test_history_is_independent_of_thread_count_and_state_restoration(
    histories, smoke, run_directory, tmp_path, name
):
    loop = create_loop(name, smoke, threads=2)
    while loop.state.iteration < smoke.loop.iterations:
        loop.run_iteration()
        if loop.state.iteration % 3 == 1:
            state = copy_through_file(loop.state.to_state_dict(), tmp_path / "state.h5")
            loop = create_loop(name, smoke, threads=2)
            loop.load_state_dict(state)
    actual = copy_through_file(loop.state.to_state_dict(), tmp_path / "state.h5")
    expected = read_file(run_directory / f"{name}.h5")
    assert_states_equal(actual, {key: expected[key] for key in actual})


@pytest.mark.parametrize("name", ["epoet20", "fbt"])
def test_each_episode_is_counted_once_and_an_iteration_is_one_batch(
    histories, smoke, monkeypatch, name
):
    batches = []

    def record_batch(*arguments, **options):
        batches.append((episodes := evaluate(*arguments, **options)).steps)
        return episodes

    monkeypatch.setattr(evaluator, "evaluate", record_batch)
    loop = create_loop(name, smoke)
    population = smoke.es.population + 1 if name == "epoet20" else smoke.neat.population
    for iteration, row in enumerate(histories[name].iterations[:18]):
        batches.clear()
        loop.run_iteration()
        assert sum(row[f"episodes_{purpose}"] for purpose in PURPOSES) == sum(map(len, batches))
        assert sum(row[f"steps_{purpose}"] for purpose in PURPOSES) == sum(map(sum, batches))
        if iteration % 4 == 1:
            assert list(map(len, batches)) == [
                row["active"] * population * smoke.loop.training_pushes
            ]


def test_fall_penalty_scales_with_the_course(histories, smoke):
    champion = histories["epoet20"].snapshots[0].controller
    cliff = histories["epoet20"].environments[0].course
    cliff = cliff._replace(heights=cliff.heights + 2 * (np.arange(36) - 10))
    default = evaluate(champion, [cliff.heights], [cliff.push], settings=smoke.walker)
    assert default.fell.all()
    scaled = EpisodeEvaluator(smoke.walker, "cpu", 1).compute_returns([champion], [cliff], "test")
    assert scaled.item() == pytest.approx(default.returns.item() + 100 - 100 * 16 / 180)


def test_plain_h5py_reads_a_history(histories, run_directory):
    with h5py.File(run_directory / "sbt.h5") as file:
        assert (file.attrs["name"], file.attrs["seed"], file.attrs["device"]) == ("sbt", 0, "cpu")
        assert file["environments/heights"].shape == (len(histories["sbt"].environments), 36)
        assert len(file["iterations"]["fitness"]) == 30


def test_released_history_keeps_its_fixed_pushes_and_is_validated_on_demand():
    history = PoetHistory.load(EXAMPLES.parent / "tests/compatibility/format_1/neat.h5")
    assert (history.settings.loop.pushes, history.method.inherit) == ("fixed", "best")
    # Every agent reaches the negative solving score of this file.
    assert history.validated_annecs[-1] == history.annecs[-1] > 0
    strict = replace(history, settings=replace_loop_settings(history.settings, solved_score=200))
    assert strict.validated_annecs[-1] == 0


def test_run_without_solved_environments_writes_a_history(tmp_path):
    tiny = PoetSettings(loop={"iterations": 1}, es={"population": 2}, walker={"max_steps": 5})
    history = run_method("epoet20", tiny, tmp_path / "x.h5")
    assert (history.solvers, history.annecs.tolist(), len(history.best_agents)) == ([], [0], 1)


def test_a_truncated_history_is_reported_as_truncated(histories, run_directory, tmp_path):
    (tmp_path / "cut.h5").write_bytes((run_directory / "nt.h5").read_bytes()[:5000])
    with pytest.raises(InputError, match="truncated"):
        PoetHistory.load(tmp_path / "cut.h5")


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 1.5}, {"threads": 0}])
def test_invalid_arguments_are_rejected(smoke, tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        run_method("nt", smoke, tmp_path / "x.h5", **options)
    assert not list(tmp_path.iterdir())


def test_a_run_depends_only_on_its_own_agents_code_and_settings():
    def list_files(name):
        script = EXAMPLES.parent / "scripts/evolve.py"
        paths = find_source_files(script, exclude=list_unused_modules(METHODS[name]))
        return {f"{path.parent.name}/{path.name}" for path in paths}

    assert "neat/variation.py" in list_files("sbt") - list_files("epoet40")
    assert "poet/es_agent.py" in list_files("epoet40") - list_files("sbt")
    default = load_config({"scale": "paper"}).atep
    changes = {
        "es": {"noise": 0.2},
        "generalisation": {"episodes": 2},
        "loop": {"solved_score": 200},
    }
    changed = load_config({"scale": "paper", "atep": changes}).atep
    assert default.dump_run_settings(METHODS["sbt"]) == changed.dump_run_settings(METHODS["sbt"])
    assert default.dump_run_settings(METHODS["epoet40"]) != changed.dump_run_settings(
        METHODS["epoet40"]
    )
