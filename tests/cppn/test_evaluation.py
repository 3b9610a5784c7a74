import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.cppn import ACTIVATIONS, Genome, Link, Node, evaluate_acyclic, evaluate_recurrent

FORMULAS = {
    "identity": lambda z: z,
    "square": lambda z: z**2,
    "sin": lambda z: math.sin(max(-60, min(60, 5 * z))),
    "sigmoid": lambda z: (1 + math.tanh(2.5 * z)) / 2,
    "tanh": lambda z: math.tanh(2.5 * z),
    "bipolar_gauss": lambda z: 2 * math.exp(-((2.5 * z) ** 2)) - 1,
    "bipolar_sigmoid": lambda z: math.tanh(2.5 * z),
}
X = np.linspace(-2, 2, 5)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_follow_their_formulas(name):
    z = np.array([-500, -13, -0.3, 0, 0.1, 2, 13, 500])
    np.testing.assert_allclose(ACTIVATIONS[name](z), [FORMULAS[name](v) for v in z], atol=1e-15)


def evaluate_scalar(genome, inputs, passes):
    values = {node.id: 0.0 for node in genome.nodes}
    for _ in range(passes):
        previous = values | {-i - 1: value for i, value in enumerate(inputs)}
        for node in genome.nodes:
            links = [link for link in genome.links if link.enabled and link.target == node.id]
            total = sum(link.weight * previous[link.source] for link in links)
            values[node.id] = FORMULAS[node.activation](node.bias + node.response * total)
    return values[0]


@given(st.integers(0, 2**32), st.integers(0, 5))
def test_recurrent_networks_match_a_scalar_loop(seed, passes):
    rng = np.random.default_rng(seed)
    names = ["bipolar_gauss", "bipolar_sigmoid", "identity"]
    nodes = tuple(Node(i, str(rng.choice(names)), *rng.normal(0, 0.5, 2)) for i in range(4))
    pairs = [(a, b) for a in range(-2, 4) for b in range(4) if rng.random() < 0.4]
    genome = Genome(nodes, tuple(Link(a, b, rng.normal(), rng.random() < 0.8) for a, b in pairs))
    expected = [[evaluate_scalar(genome, (y, x), passes) for x in X] for y in X]
    actual = evaluate_recurrent(genome, [X[:, None], X[None, :]], passes)
    np.testing.assert_allclose(actual, expected, atol=1e-10)


def test_acyclic_network_applies_bias_and_response():
    genome = Genome((Node(0, "identity", 1.0, 2.0),), (Link(-1, 0, 0.5),))
    genome = genome.split_link(0, "square", bias=3.0)
    np.testing.assert_allclose(evaluate_acyclic(genome, [X]), 1 + (3 + X) ** 2)


def test_undefined_node_affects_only_its_successors():
    genome = Genome((Node(0, "identity"), Node(1, "sigmoid")), (Link(-1, 0, 2.0),))
    np.testing.assert_array_equal(evaluate_acyclic(genome, [X]), 2 * X)
    assert evaluate_acyclic(genome.add_link(Link(1, 0, 1.0)), [X]) is None
    assert evaluate_acyclic(genome.delete_link(0), [X]) is None


def test_cycles_and_missing_inputs_are_rejected():
    with pytest.raises(InputError, match="cycle"):
        evaluate_acyclic(Genome((Node(0, "sin"),), (Link(0, 0, 1.0),)), [X])
    with pytest.raises(InputError, match="inputs"):
        evaluate_recurrent(Genome((Node(0, "sin"),), (Link(-2, 0, 1.0),)), [X], 1)
