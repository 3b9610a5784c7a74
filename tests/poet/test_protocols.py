"""The shared tests of all agents and terrain generators. `test_transfer` has those of the rules."""

import json

import numpy as np
import pytest

from openended.config.poet_parts import create_parts
from openended.poet.records import Snapshot, pack_snapshots
from openended.poet.settings import Method, PoetSettings
from openended.poet.terrains import create_environment
from openended.walker.model import MAX_START_PUSH, PAD_HEIGHT
from tests.poet.factories import EXAMPLES, assert_states_equal, copy_through_file

AGENTS = {
    "es": {"agent": "es", "hidden": [3]},
    "neat": {"agent": "neat"},
    "optimizer": {"agent": f"{EXAMPLES}/poet_cma.py:CmaEs"},
}
GENERATORS = {"cppn": "cppn", "example": f"{EXAMPLES}/poet_parts.py:Waves"}


@pytest.fixture(params=["fixed", "fresh"])
def settings(request):
    population = {"population": 16}
    return PoetSettings(es=population, neat=population, loop={"pushes": request.param})


@pytest.fixture(params=AGENTS)
def factory(request, settings):
    return create_parts(Method(transfer="none", **AGENTS[request.param]), settings).agent_factory


def compute_returns(controllers):
    """Return a deterministic objective: the sum of each network's output biases."""
    if hasattr(controllers, "biases"):
        return controllers.biases[-1].sum(axis=1, dtype=float)
    ends = controllers.node_start[1:]
    return np.array([controllers.bias[end - 4 : end].sum(dtype=float) for end in ends])


def apply_proposal(proposal, offset=0):
    assert 0 <= proposal.incumbent_count <= len(proposal.controllers)
    return proposal.apply_returns(compute_returns(proposal.controllers) + offset)


def train_agent(agent, iterations):
    for iteration in iterations:
        agent = apply_proposal(agent.propose_step(iteration, np.random.default_rng(iteration)))
    return agent


def create_trained_agent(factory, seed=0):
    return train_agent(factory.create_agent(np.random.default_rng(seed)), range(3))


def pack_champion(agent):
    return pack_snapshots([Snapshot(0, 0, agent.score, agent.champion)])


def test_agent_improves_and_reports_its_champions_return(factory):
    agent = create_trained_agent(factory)
    trained = train_agent(agent, range(3, 30))
    assert trained.score > agent.score
    for stage in agent, trained:
        assert compute_returns(stage.champion).tolist() == [stage.score]
        assert stage.hidden_nodes >= 0


def test_restarted_agent_is_scored_on_the_new_environment(factory):
    restarted = apply_proposal(create_trained_agent(factory).propose_restart(), offset=100)
    assert restarted.score == compute_returns(restarted.champion).item() + 100


def test_proposals_do_not_modify_an_agent(factory):
    agent, target = create_trained_agent(factory), create_trained_agent(factory, 1)
    rng = np.random.default_rng(0)
    proposals = [
        agent.propose_step(3, rng),
        agent.propose_restart(),
        agent.propose_fine_tuning(target, 3, rng),
        agent.propose_adaptation(rng),
    ]
    for proposal in filter(None, proposals):
        train_agent(apply_proposal(proposal), [4])
    for seed, used in enumerate([agent, target]):
        expected = train_agent(create_trained_agent(factory, seed), [3])
        assert_states_equal(train_agent(used, [3]).to_state_dict(), expected.to_state_dict())


@pytest.mark.parametrize("step_count", [0, 3])
def test_restored_agent_continues_identically(factory, tmp_path, step_count):
    agent = train_agent(factory.create_agent(np.random.default_rng(0)), range(step_count))
    restored = factory.restore_agent(copy_through_file(agent.to_state_dict(), tmp_path / "a.h5"))
    assert_states_equal(pack_champion(restored), pack_champion(agent))
    actual, expected = (train_agent(start, range(3, 6)) for start in (restored, agent))
    assert_states_equal(actual.to_state_dict(), expected.to_state_dict())


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.parametrize("point_count", [32, 200])
def test_generator_is_seeded_and_produces_distinct_valid_children(name, point_count):
    method = Method(agent="es", transfer="none", terrain=GENERATORS[name])
    generator = create_parts(method, PoetSettings()).terrain_generator

    def create_lineage():
        rng = np.random.default_rng(0)
        lineage = [create_environment(generator, generator.sample(rng), point_count, 0)]
        for _ in range(5):
            parameters = generator.mutate(json.loads(lineage[-1].terrain), rng)
            lineage.append(create_environment(generator, parameters, point_count, 0))
        return lineage

    lineage = create_lineage()
    np.testing.assert_equal(create_lineage(), lineage)
    assert len({environment.heights.tobytes() for environment in lineage}) == len(lineage)
    for environment in lineage:
        assert environment.heights[10] == pytest.approx(PAD_HEIGHT)
        assert abs(environment.push) <= MAX_START_PUSH
