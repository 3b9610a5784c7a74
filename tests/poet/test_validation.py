from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from openended.poet.records import NONE, Environment, Snapshot
from openended.poet.settings import PoetSettings
from openended.poet.state import RunState
from openended.poet.validation import compute_lower_bound, select_valid_solvers, validate_candidates
from tests.poet.fakes import FakeAgent, create_course, create_fake_context, create_pairs


def create_environments(count):
    return [Environment("", *create_course(index), created=0) for index in range(count)]


def run_validations(context, iterations, agent_count=1, state=None):
    state = state or RunState(create_environments(agent_count), [])
    for iteration in iterations:
        state.pairs = create_pairs(map(FakeAgent, range(agent_count)), iteration)
        validate_candidates(state, replace(context, iteration=iteration))
    return state


def create_fresh_context(monkeypatch, compute_return):
    return create_fake_context(monkeypatch, compute_return, loop={"pushes": "fresh"})


@pytest.mark.parametrize(("test_number", "level"), [(1, 0.025), (4, 0.0025)])
def test_lower_bound_is_that_of_a_one_sided_t_test(test_number, level):
    returns = np.random.default_rng(0).normal(200, 30, 32)
    test = stats.ttest_1samp(returns, 0, alternative="greater")
    expected = test.confidence_interval(1 - level).low
    assert compute_lower_bound(returns, test_number) == pytest.approx(expected)


@pytest.mark.parametrize(("success_rate", "max_count", "min_count"), [(0.72, 6, 0), (0.97, 40, 40)])
def test_repeated_validation_rejects_false_positives_and_accepts_robust_agents(
    monkeypatch, success_rate, max_count, min_count
):
    # The first rate gives a mean of 188, but passes a plain test of 8 pushes in 3 of 10 attempts.
    # For these two-valued returns, the t-tests accept it in about 7% of runs: 3 ± 1.6 of 40.
    context = create_fresh_context(
        monkeypatch, lambda _, course, push: 300 if push < 10 * success_rate - 5 else -100
    )
    states = [run_validations(replace(context, seed=seed), range(30)) for seed in range(40)]
    assert min_count <= sum(bool(state.solvers) for state in states) <= max_count


def test_later_agent_can_solve_an_archived_environment(monkeypatch):
    context = create_fresh_context(monkeypatch, lambda n, course, _: 250 * ((n, course) == (1, 2)))
    state = run_validations(context, [7], 2, RunState(create_environments(3), []))
    assert [e.solved for e in state.environments] == [NONE, NONE, 7]
    assert (state.environments[2].solved_by, state.solvers[2][:3]) == (1, (2, 7, 250))


def test_solver_is_replaced_only_by_a_better_validated_champion(monkeypatch):
    state = None
    for iteration, (score, expected) in enumerate([(250, 250), (220, 250), (280, 280)]):
        context = create_fresh_context(monkeypatch, lambda *_, score=score: score)
        state = run_validations(context, [iteration], state=state)
        assert (state.environments[0].solved, state.solvers[0].score) == (0, expected)


def test_no_push_is_used_twice(monkeypatch):
    pushes = []
    context = create_fresh_context(monkeypatch, lambda _, c, push: pushes.append(push) or 250)
    run_validations(context, range(3))
    assert len(set(pushes)) == len(pushes) == 3 * (8 + 32)


def test_fixed_push_solver_must_pass_validation_on_new_pushes(monkeypatch):
    create_fake_context(monkeypatch, lambda number, _, push: 250 if number or push == 0 else 0)
    solvers = [Snapshot(index, 0, 250, FakeAgent(index).champion) for index in range(2)]
    assert select_valid_solvers(solvers, create_environments(2), PoetSettings(), 0) == solvers[1:]
