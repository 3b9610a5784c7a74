"""Genomes as plain dicts, for oracles that share nothing with the array code."""

import numpy as np

from openended.neat.settings import NeatSettings
from openended.neat.variation import NO_MATE, create_initial_genomes, create_offspring


def convert_to_dicts(genomes, row):
    """Return {node id: bias} and {(source id, target id): (weight, enabled, innovation)}."""
    nodes = genomes.nodes[row, : genomes.node_count[row]]
    ids = nodes["id"].tolist()
    biases = dict(zip(ids[genomes.inputs :], nodes["bias"][genomes.inputs :].tolist(), strict=True))
    links = {
        (ids[source], ids[target]): (weight, enabled, innovation)
        for innovation, weight, source, target, enabled in genomes.links[
            row, : genomes.link_count[row]
        ].tolist()
    }
    return biases, links


def mutate_genomes(genomes, generation, rng, times=1, **settings):
    rows = np.arange(len(genomes))
    mates, counts = np.full(len(rows), NO_MATE), np.full(len(rows), times)
    return create_offspring(genomes, rows, mates, counts, generation, NeatSettings(**settings), rng)


def create_related_genomes(seed, generations=12, size=6, inputs=3, outputs=2):
    """Return genomes that share their early structure and then diverge."""
    rng = np.random.default_rng(seed)
    genomes = create_initial_genomes(inputs, outputs, NeatSettings(population=size), rng)
    for generation in range(generations):
        genomes = genomes.take(rng.integers(size, size=size))
        genomes = mutate_genomes(
            genomes, generation, rng, 3, link_probability=0.6, node_probability=0.4
        )
    return genomes


def assert_well_formed(genomes):
    inputs, first_hidden = genomes.inputs, genomes.inputs + genomes.outputs
    for row in range(len(genomes)):
        nodes = genomes.nodes[row, : genomes.node_count[row]]
        links = genomes.links[row, : genomes.link_count[row]]
        assert np.all(np.diff(nodes["id"]) > 0)
        assert np.all(np.diff(links["innovation"]) > 0)
        assert len(convert_to_dicts(genomes, row)[1]) == len(links)
        assert np.all(links["source"] != links["target"])
        assert np.all((links["target"] >= inputs) & (links["target"] < len(nodes)))
        assert np.all((links["source"] < inputs) | (links["source"] >= first_hidden))
        assert np.all(links["source"] < len(nodes))
