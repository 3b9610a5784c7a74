from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from openended.analysis.atep import benchmark
from openended.analysis.atep.aggregates import compute_suite_shares
from openended.analysis.atep.settings import BenchmarkSettings
from openended.analysis.atep.tables import build_outcomes_table, build_profiles_table
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.records import Course, Snapshot
from openended.walker import example_gait
from openended.walker.settings import TerrainSettings
from tests.poet.factories import run_method
from tests.poet.fakes import FakeAgent, create_fake_context
from tests.poet.test_analysis import create_history


def create_two_stage_history():
    """Return a history whose active agents are number 0 at first, and 2 and 3 at the end."""
    history = create_history()
    history.iterations["active"] = 2
    return replace(history, snapshots=[Snapshot(0, 0, 0, FakeAgent(0).champion)])


def test_holds_column_requires_95_percent_of_solving_score(monkeypatch):
    context = create_fake_context(monkeypatch, lambda n, *_: {0: 189.9, 1: 190, 3: 300}[n])
    table = benchmark.evaluate_solvers(create_history(), BenchmarkSettings(), context.evaluator)
    assert table["holds"].tolist() == [False, True, True]


def test_suite_scores_the_selected_agent_on_other_pushes(monkeypatch):
    selection_pushes = set()

    def compute_return(number, course, push):
        if len(selection_pushes) < 4:
            selection_pushes.add(push)
        # Agent 0 succeeds only on the pushes that select it.
        return {0: 300 * (push in selection_pushes), 2: 250, 3: 100}[number]

    evaluator = create_fake_context(monkeypatch, compute_return).evaluator
    table, agent = benchmark.evaluate_suite(
        create_two_stage_history(), BenchmarkSettings(), evaluator
    )
    assert (len(table), agent.environment) == (40, 2)
    shares = compute_suite_shares(table).query("kind == 'all'")
    assert shares[["iteration", "episodes", "share"]].to_numpy().tolist() == [
        [1, 10, 0],
        [10, 100, 1],
    ]


def test_gymnasium_returns_equal_those_of_the_batched_simulator(monkeypatch):
    # The project's own environment replaces Box2D's, which is an optional dependency.
    monkeypatch.setattr(benchmark, "GYMNASIUM_TASKS", ["openended/Walker-v0"])
    monkeypatch.setattr(benchmark, "has_gymnasium_walker", lambda: True)
    history, agent = create_history(), Snapshot(0, 0, 0, example_gait())
    table = benchmark.evaluate_in_gymnasium(history, agent, 1)
    push = gymnasium.make("openended/Walker-v0").reset(seed=0)[1]["push"]
    evaluator = EpisodeEvaluator(history.settings.walker, "cpu", 1)
    course = Course(np.full(200, 10 / 3), push)
    expected = evaluator.compute_returns([agent.controller], [course], "test").item()
    assert table["return"].item() == pytest.approx(expected, rel=0.03)

    monkeypatch.setattr(benchmark, "has_gymnasium_walker", lambda: False)
    assert benchmark.evaluate_in_gymnasium(history, agent, 1).empty


def test_outcomes_report_descending_terrains_separately():
    history = create_history()
    history.environments[1].heights[100:] = -11
    (row,) = build_outcomes_table(history).to_dict("records")
    assert (row["first_solved"], row["admitted"], row["solved"], row["descending"]) == (1, 3, 2, 1)


def test_run_with_obstacles_stores_and_tabulates_walls(smoke, tmp_path):
    terrain = TerrainSettings(obstacles=True, obstacle_step=0.3)
    history = run_method("nt", smoke.model_copy(update={"terrain": terrain}), tmp_path / "run.h5")
    assert {environment.heights.shape for environment in history.environments} == {(36, 2)}
    assert build_profiles_table(history).duplicated(["environment", "point"]).any()
