import itertools
import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from openended.poet.protocols import PoetParts
from openended.poet.records import NONE, Environment, Snapshot
from openended.poet.reproduction import select_child, update_archive_returns
from openended.poet.state import Pair, RunState
from openended.walker.model import PAD_HEIGHT
from tests.poet.fakes import TUNED, FakeAgent, create_course, create_fake_context

FIRST_CHILD_HEIGHT = 1000
UNTRAINED = FakeAgent(-1)


class CountingGenerator:
    """Numbers the children from 0, and stores that number in their last height."""

    def __init__(self):
        self.counter = itertools.count()

    def mutate(self, parameters, rng):
        return next(self.counter)

    def compute_heights(self, parameters, point_count):
        return [PAD_HEIGHT] * (point_count - 1) + [FIRST_CHILD_HEIGHT + parameters]


@pytest.fixture(params=["fixed", "fresh"])
def pushes(request):
    return request.param


def create_environments(count):
    return [Environment("0", *create_course(index), created=0) for index in range(count)]


def run_selection(
    monkeypatch, pushes, active, on_child, archived=(), on_known=lambda _: 100, inheritance="best"
):
    """Return the child, its agent and its number. `on_child(agent, child)` is a return."""

    def compute_return(number, course, _):
        child = int(course) - FIRST_CHILD_HEIGHT
        return on_known(number) if child < 0 else on_child(number, child)

    environments = create_environments(len(archived) + len(active))
    pairs = [Pair(i, environments[i].course, a) for i, a in enumerate(active, len(archived))]
    state = RunState(
        environments,
        pairs,
        archive=[Snapshot(index, 0, 0, agent.champion) for index, agent in enumerate(archived)],
        solvers={p.environment: p.create_snapshot(0) for p in pairs if p.agent.score >= 200},
    )
    factory = SimpleNamespace(create_agent=lambda rng: UNTRAINED)
    context = create_fake_context(monkeypatch, compute_return, loop={"pushes": pushes})
    parts = PoetParts(factory, None, CountingGenerator(), inheritance)
    selected = select_child(state, parts, replace(context, iteration=150))
    return selected and (*selected, json.loads(selected[0].terrain))


@pytest.mark.parametrize(
    ("score", "on_child", "is_admitted"),
    [(200, 25, True), (200, 340, True), (199, 100, False), (300, 24, False), (300, 341, False)],
)
def test_child_of_a_solved_parent_is_admitted_within_the_criterion(
    monkeypatch, pushes, score, on_child, is_admitted
):
    selected = run_selection(monkeypatch, pushes, [FakeAgent(0, score)], lambda *_: on_child)
    assert bool(selected) == is_admitted
    if selected:
        child, agent, _ = selected
        assert (child.parent, child.donor, child.created, child.novelty) == (0, 0, 150, 0)
        assert (child.challenging, child.challenging_to_archive) == (True, False)
        assert agent.score == on_child


def test_most_novel_child_within_criterion_is_assigned_the_best_agent(monkeypatch, pushes):
    # Known environments rank the agents 0 < 1 < 2. Child 3 reverses that, and child 5 partly does.
    returns = {3: (300, 200, 100), 5: (100, 300, 200)}

    def select_with_returns():
        return run_selection(
            monkeypatch,
            pushes,
            [FakeAgent(0), FakeAgent(1), FakeAgent(2, 250)],
            lambda number, child: returns.get(child, (100, 200, 300))[number],
            on_known=lambda number: 100 + number,
        )

    child, agent, index = select_with_returns()
    assert (index, child.parent, child.donor, agent.number, agent.score) == (3, 2, 0, 0, 300)
    assert child.novelty == pytest.approx(2**0.5)
    returns[3] = (341, 200, 100)
    child, agent, index = select_with_returns()
    assert (index, child.donor, agent.number) == (5, 1, 1)


@pytest.mark.parametrize(("inheritance", "donor"), [("best", 0), ("parent", 1), ("fresh", NONE)])
def test_inheritance_selects_the_first_agent(monkeypatch, pushes, inheritance, donor):
    active = [FakeAgent(0), FakeAgent(1, 250)]
    child, agent, _ = run_selection(
        monkeypatch, pushes, active, lambda number, _: 150 - number, inheritance=inheritance
    )
    assert (child.parent, child.donor, agent.number) == (1, donor, donor)


@pytest.mark.parametrize(("adapted", "expected"), [(90, 0), (150, TUNED), (341, None)])
def test_adapted_agent_counts_in_agent_selection_and_minimal_criterion(
    monkeypatch, pushes, adapted, expected
):
    active = [FakeAgent(0, 250, adapts=True)]
    selected = run_selection(monkeypatch, pushes, active, lambda n, _: adapted if n else 100)
    assert (selected and selected[1].number) == expected


@pytest.mark.parametrize(
    ("archived_return", "expected"), [(0, (True, False)), (99, (True, True)), (341, (False, False))]
)
def test_archived_agents_affect_both_annecs_flags(monkeypatch, pushes, archived_return, expected):
    child, agent, _ = run_selection(
        monkeypatch,
        pushes,
        [FakeAgent(1, 250)],
        lambda number, _: 50 if number else archived_return,
        archived=[FakeAgent(0)],
    )
    assert (child.challenging, child.challenging_to_archive) == expected
    assert agent.number == 1


def test_criterion_uses_the_mean_over_fresh_pushes(monkeypatch):
    # Single returns alternate between too hard and too easy.
    for pushes, is_admitted in ("fixed", False), ("fresh", True):
        returns = itertools.cycle([0, 400])
        active = [FakeAgent(0, 250)]
        selected = run_selection(monkeypatch, pushes, active, lambda *_, r=returns: next(r))
        assert bool(selected) == is_admitted


def test_archived_champion_is_evaluated_once_on_each_environment(monkeypatch):
    episode_counts = Counter()

    def compute_return(number, course, _):
        episode_counts[number, course] += 1
        return 10 * number + course

    evaluator, state = create_fake_context(monkeypatch, compute_return).evaluator, RunState([], [])
    for count in range(5):
        state.environments = create_environments(count + 2)
        update_archive_returns(state, evaluator)
        expected = 10 * np.arange(count)[:, None] + np.arange(count + 2)
        np.testing.assert_array_equal(state.archive_returns, expected)
        state.archive.append(Snapshot(count, 0, 0, FakeAgent(count).champion))
    assert set(episode_counts.values()) == {1}
