import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.neat.genomes import Genomes
from openended.neat.settings import NeatSettings
from openended.neat.variation import create_initial_genomes, create_offspring
from tests.neat.factories import (
    assert_well_formed,
    convert_to_dicts,
    create_related_genomes,
    mutate_genomes,
)

ONLY_SPLITS = {"link_probability": 0, "node_probability": 1, "weight_probability": 0}
ONLY_VALUES = {"link_probability": 0, "node_probability": 0, "weight_probability": 1}


def create_genomes_and_rng(inputs, outputs, size, seed=0):
    rng = np.random.default_rng(seed)
    return create_initial_genomes(inputs, outputs, NeatSettings(population=size), rng), rng


def test_initial_genomes_are_fully_connected_with_uniform_weights():
    genomes, _ = create_genomes_and_rng(24, 4, 200)
    biases, links = convert_to_dicts(genomes, 7)
    assert set(links) == {(i, o) for i in range(24) for o in range(24, 28)}
    assert biases == dict.fromkeys(range(24, 28), 0.0)
    assert np.abs(genomes.links["weight"]).max() <= 1
    assert genomes.links["weight"].std() == pytest.approx(3**-0.5, rel=0.02)


@given(st.integers(0, 10_000))
def test_mutation_keeps_genomes_well_formed(seed):
    assert_well_formed(create_related_genomes(seed))


def test_a_split_replaces_a_link_by_a_path_with_its_weight():
    genomes, rng = create_genomes_and_rng(1, 1, 2)
    weight = convert_to_dicts(genomes, 0)[1][0, 1][0]
    biases, links = convert_to_dicts(mutate_genomes(genomes, 0, rng, **ONLY_SPLITS), 0)
    node = max(biases)
    assert biases[node] == 0
    assert {key: gene[:2] for key, gene in links.items()} == {
        (0, 1): (weight, False),
        (0, node): (1.0, True),
        (node, 1): (weight, True),
    }


def test_splits_of_one_link_in_one_generation_share_their_innovation_numbers():
    genomes, rng = create_genomes_and_rng(2, 2, 40)
    children = mutate_genomes(genomes, 5, rng, **ONLY_SPLITS)
    by_link = {}
    for row in range(len(children)):
        biases, links = convert_to_dicts(children, row)
        (split,) = (key for key, gene in links.items() if not gene[1])
        numbers = max(biases), tuple(gene[2] for gene in links.values())
        by_link.setdefault(split, set()).add(numbers)
    assert [len(numbers) for numbers in by_link.values()] == [1] * 4
    assert len({node for ((node, _),) in by_link.values()}) == 4


def test_innovation_numbers_increase_with_generation():
    genomes, rng = create_genomes_and_rng(1, 1, 2)
    early, late = (
        convert_to_dicts(mutate_genomes(genomes, when, rng, **ONLY_SPLITS), 0) for when in (3, 4)
    )
    assert max(early[0]) < max(late[0])
    assert max(gene[2] for gene in early[1].values()) < late[1][0, max(late[0])][2]


def test_new_node_ids_are_unique_at_an_earlier_generation_index():
    large = create_related_genomes(0, generations=40).take([0])
    initial_genomes, rng = create_genomes_and_rng(3, 2, 5)
    mixed = Genomes.concatenate([initial_genomes, large])
    for generation in range(10):
        mixed = mutate_genomes(mixed, generation, rng, **ONLY_SPLITS)
    assert_well_formed(mixed)
    (old_nodes, old_links), (nodes, links) = convert_to_dicts(large, 0), convert_to_dicts(mixed, 5)
    assert len(nodes) == len(old_nodes) + 10
    assert old_nodes.items() <= nodes.items()
    assert all(links[key][0] == gene[0] for key, gene in old_links.items())


def test_a_link_split_twice_in_one_generation_adds_no_duplicate_node():
    genomes, rng = create_genomes_and_rng(1, 1, 300)
    assert_well_formed(
        mutate_genomes(genomes, 0, rng, 8, link_probability=0.6, node_probability=0.4)
    )


def test_hidden_node_count_is_limited_to_max_hidden_nodes():
    genomes, rng = create_genomes_and_rng(2, 2, 5)
    assert set(
        mutate_genomes(genomes, 0, rng, 9, max_hidden_nodes=3, **ONLY_SPLITS).hidden_nodes
    ) == {3}


def test_mutation_rates_match_the_settings():
    genomes, rng = create_genomes_and_rng(24, 4, 4000)
    assert mutate_genomes(genomes, 0, rng).hidden_nodes.mean() == pytest.approx(0.15, abs=0.02)
    one_each = mutate_genomes(genomes, 0, rng, **ONLY_VALUES)
    assert set((one_each.links["weight"][:, :96] != genomes.links["weight"]).sum(axis=1)) == {1}
    assert set(np.count_nonzero(one_each.nodes["bias"][:, 24:], axis=1)) == {1}

    options = {"gene_rate": 0.3, "weight_step": 0.1, "redraw_probability": 0, **ONLY_VALUES}
    change = (
        mutate_genomes(genomes, 0, rng, **options).links["weight"][:, :96] - genomes.links["weight"]
    )
    assert np.mean(change != 0) == pytest.approx(0.3, abs=0.01)
    assert np.abs(change).max() == pytest.approx(0.1, rel=0.01)


def test_crossover_uses_fitter_parent_topology_and_mixes_shared_links():
    rng = np.random.default_rng(0)
    parents = mutate_genomes(create_related_genomes(1, generations=6), 6, rng, 5, gene_rate=1)
    zeros = np.zeros(200, np.int64)
    children = create_offspring(parents, zeros, zeros + 1, zeros, 7, NeatSettings(), rng)
    (biases, fitter), (_, other) = convert_to_dicts(parents, 0), convert_to_dicts(parents, 1)
    assert fitter.keys() - other.keys()
    from_other = []
    for row in range(len(children)):
        child_biases, links = convert_to_dicts(children, row)
        assert child_biases == biases
        assert links.keys() == fitter.keys()
        assert all(gene in (fitter[key], other.get(key)) for key, gene in links.items())
        from_other += [links[key] == other[key] for key in fitter.keys() & other.keys()]
    assert np.mean(from_other) == pytest.approx(0.5, abs=0.03)


def test_a_generation_index_out_of_range_is_rejected():
    genomes, rng = create_genomes_and_rng(1, 1, 2)
    with pytest.raises(InputError, match="generation must be"):
        mutate_genomes(genomes, 2**23, rng)
