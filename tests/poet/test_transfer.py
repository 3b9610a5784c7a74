from dataclasses import replace

import numpy as np
import pytest

from openended.base.errors import InputError
from openended.poet.neat_agent import NeatAgentFactory
from openended.poet.records import Snapshot
from openended.poet.transfer import (
    TransferRound,
    skip_transfer,
    transfer_at_random,
    transfer_by_fitness,
    transfer_by_species,
)
from tests.poet.factories import assert_states_equal
from tests.poet.fakes import TUNED, FakeAgent, create_fake_context, create_pairs

POPULATION_SIZE = 30
RECENT = 1000


def transfer_best_champion(transfer_round):
    return transfer_round.copy_agents(
        dict(enumerate(transfer_round.evaluate_champions().argmax(0)))
    )


RULES = [transfer_by_fitness, transfer_by_species, transfer_at_random, transfer_best_champion]


@pytest.fixture(params=["fixed", "fresh"])
def pushes(request):
    return request.param


def run_fitness_round(monkeypatch, pushes, returns):
    """`returns` maps (agent, environment) to a return. Each target's best recent score is 50."""
    context = create_fake_context(
        monkeypatch,
        lambda number, course, _: (
            number - RECENT if number >= RECENT else returns.get((number, course), 0)
        ),
        loop={"pushes": pushes},
    )
    # With fresh pushes, a stored single-episode score must be ignored.
    score_offset = 200 * (pushes == "fresh")
    recent = [
        Snapshot(0, 0, s + score_offset, FakeAgent(RECENT + s).champion) for s in (10, 50, 20)
    ]
    pairs = [replace(pair, recent=recent) for pair in create_pairs(map(FakeAgent, range(4)))]
    result = transfer_by_fitness(TransferRound(pairs, context))
    return result, {
        t: (s, agent.number, agent.score) for t, (s, agent) in result.replacements.items()
    }


@pytest.mark.parametrize(
    ("direct", "tuned", "is_accepted"),
    [(51, 51, True), (50, 99, False), (99, 50, False), (30, 30, False)],
)
def test_source_must_outscore_recent_champions_before_and_after_fine_tuning(
    monkeypatch, pushes, direct, tuned, is_accepted
):
    returns = {(1, 2): direct, (1 + TUNED, 2): tuned}
    result, replacements = run_fitness_round(monkeypatch, pushes, returns)
    assert replacements == ({2: (1, 1 + TUNED, tuned)} if is_accepted else {})
    assert (result.tested_count, result.accepted_count) == (12, is_accepted)


def test_best_fine_tuned_source_is_chosen_from_the_state_before_the_round(monkeypatch, pushes):
    returns = {(source, target): 90 - source for source in range(4) for target in range(4)}
    returns |= {(source + TUNED, target): 60 + source for source, target in list(returns)}
    result, replacements = run_fitness_round(monkeypatch, pushes, returns)
    assert replacements == {**dict.fromkeys((0, 1, 2), (3, 3 + TUNED, 63)), 3: (2, 2 + TUNED, 62)}
    assert result.accepted_count == 12


@pytest.mark.parametrize(("pair_count", "max_count"), [(2, 2), (4, 2), (5, 5), (9, 5)])
def test_random_transfer_copies_untested_agents_within_a_sample(monkeypatch, pair_count, max_count):
    context = create_fake_context(monkeypatch, lambda number, course, _: -100 - course)
    pairs, counts = create_pairs(map(FakeAgent, range(pair_count))), set()
    for iteration in range(100):
        result = transfer_at_random(TransferRound(pairs, replace(context, iteration=iteration)))
        counts.add(len(result.replacements))
        for target, (source, agent) in result.replacements.items():
            assert target != source == agent.number
            assert agent.score == -100 - target
    assert max(counts) == max_count


@pytest.mark.parametrize("sources", [{0: 2}, {-1: 0}, {0: 0.5}, [1, 0]])
def test_copy_agents_rejects_invalid_indices(monkeypatch, sources):
    pairs = create_pairs(map(FakeAgent, range(2)))
    with pytest.raises(InputError, match="indices from 0 to 1"):
        TransferRound(pairs, create_fake_context(monkeypatch, None)).copy_agents(sources)


def step_agents(agents, context, rng):
    proposals = [agent.propose_step(context.iteration, rng) for agent in agents]
    assert [len(proposal.controllers) for proposal in proposals] == [POPULATION_SIZE] * 4
    courses = [pair.course for pair in create_pairs(agents)]
    jobs = [(lambda p=p: p, course) for p, course in zip(proposals, courses, strict=True)]
    return context.run_jobs(jobs, "optimisation")


def create_neat_round(monkeypatch, compute_return, threshold, pushes="fixed"):
    neat = {"population": POPULATION_SIZE, "species_threshold": threshold}
    context = create_fake_context(monkeypatch, compute_return, neat=neat, loop={"pushes": pushes})
    factory = NeatAgentFactory(context.settings.neat, context.settings.has_fresh_pushes)
    rng = np.random.default_rng(0)
    agents = [factory.create_agent(rng) for _ in range(4)]
    for iteration in range(3):
        agents = step_agents(agents, replace(context, iteration=iteration), rng)
    return TransferRound(create_pairs(agents), replace(context, iteration=3))


def list_arrays(agent):
    values = [*vars(agent.population).values(), *vars(agent.population.genomes).values()]
    return [value for value in values if isinstance(value, np.ndarray)]


@pytest.mark.parametrize("rule", [*RULES, skip_transfer])
def test_rule_is_deterministic_and_returns_independent_agents_scored_on_the_target(
    monkeypatch, pushes, rule
):
    first = create_neat_round(monkeypatch, lambda n, course, _: n + 100 * course, 2.6, pushes)
    pairs, rng, replacement_count = first.pairs, np.random.default_rng(1), 0
    for iteration in range(3, 12):
        context, agents = replace(first.context, iteration=iteration), [p.agent for p in pairs]
        before = [[array.copy() for array in list_arrays(agent)] for agent in agents]
        result, repeated = (rule(TransferRound(pairs, context)) for _ in range(2))
        np.testing.assert_equal([list_arrays(agent) for agent in agents], before)
        assert len(result.replacements) <= result.accepted_count <= result.tested_count <= 12
        assert result.replacements.keys() == repeated.replacements.keys()

        new_agents = [agent for _, agent in result.replacements.values()]
        arrays = [array for agent in agents + new_agents for array in list_arrays(agent)]
        for index, array in enumerate(arrays):
            assert not any(np.shares_memory(array, other) for other in arrays[:index])
        for target, (source, agent) in result.replacements.items():
            assert target != source
            expected_score = agent.champion.weight.sum() + 100 * target
            assert agent.score == pytest.approx(expected_score, abs=1e-3)
            repeated_state = repeated.replacements[target][1].to_state_dict()
            assert_states_equal(agent.to_state_dict(), repeated_state)
            agents[target], replacement_count = agent, replacement_count + 1
        pairs = create_pairs(step_agents(agents, context, rng))
    assert bool(replacement_count) == (rule is not skip_transfer)


@pytest.mark.parametrize("threshold", [1.0, 2.6, 100.0])
def test_species_transfer_selects_nearest_source_within_threshold(monkeypatch, threshold):
    transfer_round = create_neat_round(monkeypatch, lambda number, *_: number, threshold)
    agents = [pair.agent for pair in transfer_round.pairs]
    distances = {
        (target, source): agents[target].compute_distances([agents[source]])[0]
        for target in range(4)
        for source in set(range(4)) - {target}
    }
    near = [pair for pair in distances if distances[pair] <= threshold]
    near.sort(key=distances.get, reverse=True)
    result = transfer_by_species(transfer_round)
    assert {target: source for target, (source, _) in result.replacements.items()} == dict(near)
    assert result.accepted_count == len(near)
    assert (bool(near), result.tested_count) == (threshold > 1, 12)
    for source, agent in result.replacements.values():
        assert agents[source].score in agent.population.fitness
