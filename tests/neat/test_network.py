import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neat.nn import FeedForwardNetwork

from openended.neat.network import express
from tests.neat.factories import convert_to_dicts, create_related_genomes


def run_network(networks, index, observations, outputs):
    nodes = range(networks.node_start[index], networks.node_start[index + 1])
    inputs = observations.shape[1]
    values = np.zeros(inputs + len(nodes))
    for observation in observations:
        values[:inputs] = observation
        for slot, node in enumerate(nodes, inputs):
            links = slice(networks.link_start[node], networks.link_start[node + 1])
            total = values[networks.source[links]] @ networks.weight[links]
            values[slot] = np.tanh(networks.bias[node] + total)
        yield values[-outputs:].copy()


def create_neat_python_network(genomes, row):
    """Return a neat-python network, which is recurrent because it also updates in place."""
    biases, links = convert_to_dicts(genomes, row)
    outputs = list(range(genomes.inputs, genomes.inputs + genomes.outputs))
    evaluations = [
        (
            node,
            math.tanh,
            sum,
            biases[node],
            1.0,
            [(s, gene[0]) for (s, target), gene in links.items() if target == node and gene[1]],
        )
        for node in [*sorted(biases.keys() - outputs), *outputs]
    ]
    network = FeedForwardNetwork(list(range(genomes.inputs)), outputs, evaluations)
    network.values.update(dict.fromkeys(biases, 0.0))
    return network


@given(st.integers(0, 10_000))
def test_network_outputs_match_neat_python(seed):
    genomes = create_related_genomes(seed)
    networks = express(genomes)
    observations = np.random.default_rng(seed).normal(size=(5, genomes.inputs))
    for row in range(len(genomes)):
        oracle = create_neat_python_network(genomes, row)
        for observation, actual in zip(
            observations, run_network(networks, row, observations, 2), strict=True
        ):
            assert actual == pytest.approx(oracle.activate(observation), abs=1e-6)
