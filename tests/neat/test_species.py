import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.neat.settings import NeatSettings
from openended.neat.species import UNASSIGNED, assign_species, compute_distances
from openended.neat.variation import create_initial_genomes
from tests.neat.factories import convert_to_dicts, create_related_genomes


def compute_reference_distance(one, other, settings):
    (biases, links), (other_biases, other_links) = one, other
    both = {**links, **other_links}
    last_shared_innovation = min(
        max(gene[2] for gene in genes.values()) for genes in (links, other_links)
    )
    unshared = links.keys() ^ other_links.keys()
    excess = sum(both[key][2] > last_shared_innovation for key in unshared)
    size = max(len(links), len(other_links))
    weights = [abs(links[key][0] - other_links[key][0]) for key in both.keys() - unshared]
    offsets = [abs(biases[node] - other_biases[node]) for node in biases.keys() & other_biases]
    return (
        settings.excess_coefficient * excess / size
        + settings.disjoint_coefficient * (len(unshared) - excess) / size
        + settings.weight_coefficient * np.mean(weights)
        + settings.bias_coefficient * np.mean(offsets)
    )


@given(st.integers(0, 10_000), st.sampled_from([0.0, 3.7]))
def test_distance_matches_set_based_reference(seed, bias_coefficient):
    settings = NeatSettings(disjoint_coefficient=2.5, bias_coefficient=bias_coefficient)
    genomes = create_related_genomes(seed)
    plain = [convert_to_dicts(genomes, row) for row in range(len(genomes))]
    for row, one in enumerate(plain):
        expected = [compute_reference_distance(one, other, settings) for other in plain]
        actual = compute_distances(genomes, row, np.arange(len(genomes)), settings)
        assert actual == pytest.approx(expected, abs=1e-5)


def test_unrelated_initial_genomes_have_the_expected_mean_distance():
    settings = NeatSettings()
    genomes = create_initial_genomes(24, 4, settings, np.random.default_rng(0))
    others = np.arange(500, 1000)
    mean_distance = np.mean(
        [compute_distances(genomes, row, others, settings) for row in range(100)]
    )
    assert mean_distance == pytest.approx(3.7 * 2 / 3, rel=0.01)


@given(st.integers(0, 10_000), st.floats(0.2, 2))
def test_genomes_join_the_first_species_within_the_threshold(seed, threshold):
    settings = NeatSettings(species_threshold=threshold)
    genomes = create_related_genomes(seed, size=20)
    plain = [convert_to_dicts(genomes, row) for row in range(20)]
    expected, representatives = [0, 0, 1], [plain[0], plain[2]]
    for genome in plain[3:]:
        near = [
            compute_reference_distance(representative, genome, settings) <= threshold
            for representative in representatives
        ]
        if not any(near):
            representatives.append(genome)
        expected.append([*near, True].index(True))
    assert (
        assign_species(genomes, np.array([0, 0, 1] + [UNASSIGNED] * 17), settings).tolist()
        == expected
    )
