from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from openended.analysis.atep import tables
from openended.analysis.atep.generalization import (
    compute_action_distribution,
    evaluate_across_methods,
    evaluate_within_run,
)
from openended.analysis.atep.settings import GeneralizationSettings
from openended.base.errors import InputError
from openended.config.atep import METHODS
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.poet.records import ITERATION_DTYPE, TRANSFER_DTYPE, Environment, Snapshot
from openended.poet.settings import PoetSettings
from tests.poet.fakes import FakeAgent, create_fake_context


def create_history(name="epoet20", first_agent=0):
    """Ten iterations. Environment 2 is never solved, and 3 was too easy for an archived agent."""
    rows = [
        {"created": 0, "solved": 1},
        {"created": 2, "donor": 0, "solved": 5, "challenging": True},
        {"created": 4, "donor": 0, "challenging": True, "challenging_to_archive": True},
        {"created": 6, "donor": 2, "solved": 6},
    ]
    log = np.zeros(10, ITERATION_DTYPE)
    log["fitness"], log["hidden_nodes"] = 120, [0, *[4] * 9]
    log["episodes_optimisation"], log["episodes_transfer"] = 7, 3
    champions = [
        Snapshot(index, 9, 0, FakeAgent(first_agent + index).champion) for index in range(4)
    ]
    return PoetHistory(
        name,
        METHODS[name],
        0,
        PoetSettings(loop={"pushes": "fresh"}),
        log,
        np.zeros((10, 4)),
        np.array([(5, 1, 2), (5, 2, 1)], TRANSFER_DTYPE),
        [Environment("", np.zeros(200), 0.0, **row) for row in rows],
        champions,
        [champions[index] for index in (0, 1, 3)],
        [
            Snapshot(index, iteration, 0, None)
            for iteration in range(10)
            for index, row in enumerate(rows)
            if row["created"] <= iteration
        ],
    )


def test_annecs_matches_paper_and_released_definitions():
    assert create_history().annecs.tolist() == [0] * 5 + [1] * 5
    assert create_history().released_annecs.tolist() == [0] * 4 + [1] * 6


@pytest.mark.parametrize(("descent", "expected"), [(10, 1), (10.1, 0), (-50, 1)])
def test_validated_annecs_excludes_terrains_that_descend_over_ten_meters(descent, expected):
    history = create_history()
    history.environments[1].heights[100:] = -descent
    assert history.validated_annecs.tolist() == [0] * 5 + [expected] * 5
    assert history.annecs[-1] == 1


def test_a_lineage_ends_at_an_untrained_agent():
    history = create_history()
    history.environments[3] = history.environments[3]._replace(donor=-1)
    assert [snapshot.iteration for snapshot in history.lineage(3)] == [6, 7, 8, 9]


def test_a_lineage_follows_admissions_and_transfers_backwards():
    assert [snapshot.environment for snapshot in create_history().lineage(3)] == [
        0,
        0,
        1,
        1,
        1,
        1,
        3,
        3,
        3,
        3,
    ]


def test_ratios_are_undefined_without_nodes_and_episodes_are_cumulative():
    table = tables.build_progress_table(create_history()).set_index("iteration")
    assert table.loc[1, ["fnr", "anr"]].isna().all()
    assert table.loc[10, ["fnr", "anr", "episodes"]].tolist() == [30, 0.25, 100]


def test_annecs_table_has_episode_count_at_each_increase():
    rows = tables.build_annecs_table(create_history())[["iteration", "annecs", "episodes"]]
    assert rows.to_numpy().tolist() == [[6, 1, 60], [10, 1, 100]]


def test_solvers_get_the_same_new_pushes_and_are_assigned_bands(monkeypatch):
    pushes = {}

    def compute_return(number, course, push):
        pushes.setdefault(number, []).append(push)
        return {0: 199 + 200 * (len(pushes[number]) % 30 == 0) - 10, 1: 200, 3: 300}[number]

    table = evaluate_within_run(
        create_history(),
        GeneralizationSettings(),
        create_fake_context(monkeypatch, compute_return).evaluator,
    )
    assert pushes[0] == pushes[1] == pushes[3]
    assert len(set(pushes[0])) == 90
    assert 4 < np.abs(pushes[0]).max() <= 5
    bands = table.groupby("agent")[["band_of_mean", "band_of_maximum"]].agg(set)
    assert bands.to_numpy().tolist() == [
        [{"unsolved"}, {"mastered"}],
        [{"solved"}, {"solved"}],
        [{"mastered"}, {"mastered"}],
    ]


def test_the_latest_agents_are_tested_only_on_the_other_methods_latest_environments(monkeypatch):
    runs = [create_history("epoet20"), create_history("epoet40", first_agent=10)]
    evaluator = create_fake_context(monkeypatch, lambda number, *_: number).evaluator
    table = evaluate_across_methods(runs, GeneralizationSettings(latest_environments=2), evaluator)
    assert table[["method", "agent", "host", "environment", "mean"]].to_numpy().tolist() == [
        [source, agent, host, environment, first + agent]
        for source, host, first in (("epoet20", "epoet40", 0), ("epoet40", "epoet20", 10))
        for agent in (2, 3)
        for environment in (2, 3)
    ]


def test_runs_on_different_courses_are_not_compared(monkeypatch):
    short = replace(create_history(), settings=PoetSettings(walker={"course_points": 50}))
    with pytest.raises(InputError, match="walker settings"):
        evaluate_across_methods([create_history(), short], GeneralizationSettings(), None)


def test_constant_actions_occupy_one_histogram_bin():
    history = create_history()
    evaluator = EpisodeEvaluator(history.settings.walker, "cpu", 1)
    flat = [e._replace(heights=np.full(200, 10 / 3)) for e in history.environments]
    settings = GeneralizationSettings(recorded_agents=1)
    table = compute_action_distribution(replace(history, environments=flat), settings, evaluator)
    used = table[table["share"] > 0]
    assert used[["action", "share"]].to_numpy().tolist() == [[0.95, 1]] * 4
    assert used["deviation"].max() < 1e-6


def test_networks_table_contains_links_of_last_champion(histories):
    history = histories["fbt"]
    table, champion = tables.build_networks_table(history), history.champions[-1].controller
    last = table[table["iteration"] == 29]
    pd.testing.assert_series_equal(
        last["weight"], pd.Series(champion.weight), check_index=False, check_names=False
    )
    assert last["target"].max() == 24 + last["hidden_nodes"].iloc[0] + 3
    assert tables.build_networks_table(histories["epoet20"]).empty
