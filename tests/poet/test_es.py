from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import rankdata

from openended.config.atep import METHODS
from openended.poet.es_agent import EsAgentFactory
from openended.poet.settings import EsSettings


def create_small_agent(seed=0, **es):
    factory = EsAgentFactory(EsSettings(population=20, **es), (3,))
    return factory.create_agent(np.random.default_rng(seed))


def flatten_parameters(controllers):
    layers = zip(controllers.weights, controllers.biases, strict=True)
    return np.hstack([part.reshape(len(part), -1) for layer in layers for part in layer])


def compute_reference_gradient(proposal, returns, noise):
    """Return the gradient of Salimans et al. (2017), as a sum over all perturbed networks."""
    center, *perturbed = flatten_parameters(proposal.controllers).astype(float)
    utilities = (rankdata(returns[1:]) - 1) / (len(perturbed) - 1) - 0.5
    ascent = utilities @ ((perturbed - center) / noise) / (len(perturbed) / 2 * noise)
    return 0.01 * center - ascent


@pytest.mark.parametrize(("name", "size", "nodes"), [("epoet40", 2804, 80), ("epoet20", 1004, 40)])
def test_networks_have_the_papers_sizes(name, size, nodes):
    agent = EsAgentFactory(EsSettings(), METHODS[name].hidden).create_agent(
        np.random.default_rng(0)
    )
    assert (flatten_parameters(agent.champion).size, agent.hidden_nodes) == (size, nodes)
    assert agent.center.std() == pytest.approx(0.1, rel=0.1)


def test_steps_equal_adam_on_the_gradient_of_the_ranks():
    agent, rng = (
        create_small_agent(noise_decay=0.9, learning_rate_decay=0.8),
        np.random.default_rng(1),
    )
    theta, m, v, rate, noise = agent.center.astype(float), 0, 0, 0.01, 0.1
    for t in range(1, 26):
        proposal, returns = agent.propose_step(t, rng), rng.integers(8, size=21).astype(float)
        sampled = flatten_parameters(proposal.controllers)
        np.testing.assert_allclose(sampled[1:11] + sampled[11:], 2 * sampled[[0] * 10], atol=1e-6)
        gradient = compute_reference_gradient(proposal, returns, noise)
        m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
        theta -= rate * np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * m / (np.sqrt(v) + 1e-8)
        rate, noise = max(0.8 * rate, 0.001), max(0.9 * noise, 0.01)
        agent = proposal.apply_returns(returns)
        np.testing.assert_allclose(agent.center, theta, atol=1e-5)
        assert agent.score == returns[0]
        np.testing.assert_array_equal(flatten_parameters(agent.champion)[0], sampled[0])
    assert (agent.learning_rate, agent.noise) == (0.001, 0.01)


def test_adaptation_is_one_plain_gradient_step():
    agent, rng = replace(create_small_agent(), step_count=900), np.random.default_rng(1)
    proposal, returns = agent.propose_adaptation(rng), rng.random(21)
    expected = agent.champion_parameters - 0.01 * compute_reference_gradient(proposal, returns, 0.1)
    np.testing.assert_allclose(
        flatten_parameters(proposal.apply_returns(returns).champion)[0], expected, atol=1e-6
    )


def test_fine_tuning_uses_the_targets_optimizer_and_then_resets_it():
    source, target = create_small_agent(0), create_small_agent(1)
    ones = np.ones(len(target.center))
    target = replace(target, momentum=1e6 * ones, variance=1e12 * ones, step_count=100_000)
    rng = np.random.default_rng(2)
    tuned = source.propose_fine_tuning(target, 0, rng).apply_returns(rng.random(21))
    np.testing.assert_allclose(
        source.champion_parameters - tuned.champion_parameters, 0.001 * 0.9 / 0.999**0.5, rtol=1e-3
    )
    assert (tuned.step_count, tuned.momentum.any(), tuned.variance.any()) == (0, False, False)
    assert np.all(target.momentum == 1e6)
