import json

import numpy as np
import pytest

from openended.cppn import Genome
from openended.lenia.initial import mutate_genome, render_genome, sample_genome


def test_rendered_genomes_match_the_reference_images(reference):
    directory = reference / "lenia"
    records = json.loads((directory / "genomes.json").read_text())
    first, mutated = (
        np.array([render_genome(_parse_genome(record), 256) for record in records[group]])
        for group in ("rollouts", "mutated")
    )
    expected = np.load(directory / "rollouts.npz")["initial"]
    np.testing.assert_allclose(first, expected, rtol=0, atol=1e-6)
    expected = np.load(directory / "cppn.npz")["image_every_5"]
    np.testing.assert_allclose(mutated[:, ::5, ::5], expected, rtol=0, atol=1e-9)


def _parse_genome(record):
    names = [node | {"activation": f"bipolar_{node['activation']}"} for node in record["nodes"]]
    return Genome.from_dict(record | {"nodes": names})


def test_a_new_genome_has_7_of_11_links():
    rng = np.random.default_rng(0)
    genomes = [sample_genome(rng) for _ in range(2000)]
    assert {(len(genome.nodes), len(genome.links)) for genome in genomes} == {(2, 7)}
    weights = {}
    for link in (link for genome in genomes for link in genome.links):
        weights.setdefault((link.source, link.target), []).append(link.weight)
    assert len(weights) == 11
    for (source, target), samples in weights.items():
        assert len(samples) / 2000 == pytest.approx(7 / 11, abs=0.04)
        assert np.std(samples) == pytest.approx(0.5 if source == target else 0.4, abs=0.035)


def test_mutation_rates_match_the_reference():
    rng = np.random.default_rng(0)
    parent = sample_genome(rng)
    children = [mutate_genome(parent, rng) for _ in range(10_000)]
    nodes = np.array([len(child.nodes) for child in children])
    assert [np.mean(nodes == 3), np.mean(nodes == 1)] == pytest.approx([0.02, 0.02], rel=0.25)
    same_nodes = [child for child in children if child.hidden == parent.hidden]
    links = np.array([len(child.links) for child in same_nodes])
    # Of 12 pairs, 7 are taken; the output's loop is never added.
    free_count = 5 - (not parent.has_link(0, 0))
    assert [np.mean(links == 8), np.mean(links == 6)] == pytest.approx(
        [0.05 * free_count / 12, 0.01], rel=0.3
    )
    pairs = [
        pair
        for child in same_nodes
        if len(child.links) == 7
        for pair in zip(parent.links, child.links, strict=True)
    ]
    assert np.mean([a.weight != b.weight for a, b in pairs]) == pytest.approx(0.06, rel=0.08)
    assert np.mean([not b.enabled for _, b in pairs]) == pytest.approx(0.01, rel=0.15)
    switched = [child.nodes[0] != parent.nodes[0] for child in children]
    assert np.mean(switched) == pytest.approx(0.05, rel=0.15)


def test_long_lineages_stay_valid():
    rng = np.random.default_rng(0)
    genome = sample_genome(rng)
    for generation in range(4000):
        genome = mutate_genome(genome, rng)
        assert all(abs(link.weight) <= 3 for link in genome.links)
        if generation % 20 == 0:
            state = render_genome(genome, 9)
            assert state.shape == (9, 9)
            assert 0 <= state.min() <= state.max() <= 1
