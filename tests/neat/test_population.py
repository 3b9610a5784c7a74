from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from openended.base.errors import InputError
from openended.neat.network import express
from openended.neat.population import Population
from openended.neat.settings import NeatSettings
from tests.neat.factories import convert_to_dicts
from tests.neat.test_network import run_network


def evolve_population(seed, generations=5, **options):
    rng = np.random.default_rng(seed)
    settings = NeatSettings(**{"population": 40, "species_threshold": 2.0, **options})
    population = Population.random(3, 2, settings, rng)
    for generation_index in range(generations):
        generation = population.breed(generation_index, rng)
        population = generation.select(rng.normal(size=settings.population))
    return population, rng


@given(st.integers(0, 10_000), st.integers(2, 40), st.floats(0.01, 4), st.integers(1, 4))
def test_every_generation_has_the_configured_size(seed, size, threshold, stagnation):
    options = {"population": size, "species_threshold": threshold, "stagnation": stagnation}
    (population, rng), (source, _) = (
        evolve_population(seed, **options),
        evolve_population(seed + 1, **options),
    )
    for generation_index in range(5, 10):
        generation = population.replace_champion_species(source).breed(generation_index, rng)
        assert len(generation.genomes) == size
        population = generation.select(rng.normal(size=size))


@pytest.mark.parametrize("fitness", [-100.0, 0.0, 7.0])
def test_constant_fitness_with_minimum_stagnation_leaves_one_species(fitness):
    population, rng = evolve_population(0, generations=0, stagnation=1)
    assert len(population.species) > 1
    for generation_index in range(10):
        generation = population.breed(generation_index, rng)
        population = generation.select(np.full(40, fitness))
        assert np.count_nonzero(population.species["stagnant"]) == (generation_index > 0)


def test_species_elites_survive_unchanged():
    population, rng = evolve_population(1, population=200, survivors=3)
    generation = population.breed(5, rng)
    fitness = rng.normal(size=200)
    selected = generation.select(fitness)
    following = selected.breed(6, rng).genomes
    for label, quota in enumerate(selected.species["quota"]):
        members = np.flatnonzero(generation.species_of == label)
        best = members[np.argsort(-fitness[members])][: min(3, (quota + 1) // 2)]
        kept = np.flatnonzero(selected.species_of == label)
        assert [convert_to_dicts(following, row) for row in kept] == [
            convert_to_dicts(generation.genomes, row) for row in best
        ]


def test_quotas_follow_mean_fitness_and_not_species_size():
    population, rng = evolve_population(0, generations=0, population=1000, species_threshold=3.0)
    generation = population.breed(0, rng)
    count = len(population.species)
    quota = generation.select(generation.species_of - 50.0).species["quota"]
    assert count > 3
    assert quota == pytest.approx(1 + (1000 - count) * np.arange(count) / sum(range(count)), abs=1)


def test_a_species_is_removed_after_the_stagnation_limit():
    options = {"stagnation": 3, "link_probability": 0, "node_probability": 0}
    population, rng = evolve_population(
        0, 0, weight_probability=0, crossover_probability=0, **options
    )
    counts = []
    for generation_index in range(5):
        generation = population.breed(generation_index, rng)
        population = generation.select(np.where(generation.species_of == 0, 100.0, 0.0))
        counts.append(len(population.species))
    assert counts == [counts[0]] * 3 + [1, 1]
    assert counts[0] > 1


def test_species_transfer_replaces_only_the_champion_species():
    (target, _), (source, _) = (
        evolve_population(2, population=200),
        evolve_population(3, population=200),
    )
    merged = target.replace_champion_species(source)

    def list_members(population, label):
        rows = np.flatnonzero(population.species_of == label)
        return [convert_to_dicts(population.genomes, row) for row in rows]

    replaced = target.species_of[target.champion]
    assert len(target.species) > 1
    for label, quota in enumerate(target.species["quota"]):
        incoming = list_members(source, source.species_of[source.champion])[: (quota + 1) // 2]
        assert list_members(merged, label) == (
            incoming if label == replaced else list_members(target, label)
        )


def test_xor_is_learned():
    cases = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float)
    expected = np.array([-1, 1, 1, -1])

    def compute_outputs(networks, row):
        return np.array([next(run_network(networks, row, case[None], 1))[0] for case in cases])

    rng = np.random.default_rng(0)
    # With two links a genome, the walker's threshold would make most genomes a species.
    population = Population.random(2, 1, NeatSettings(population=150, species_threshold=8), rng)
    for generation_index in range(60):
        generation = population.breed(generation_index, rng)
        networks = express(generation.genomes)
        errors = [np.square(compute_outputs(networks, row) - expected).sum() for row in range(150)]
        population = generation.select(-np.array(errors))
        if min(errors) < 0.5:
            break
    assert compute_outputs(express(population.genomes), population.champion) == pytest.approx(
        expected, abs=0.71
    )


@pytest.mark.parametrize("fitness", [np.zeros(39), np.full(40, np.nan), np.zeros((40, 1))])
def test_invalid_fitness_is_rejected(fitness):
    population, rng = evolve_population(0, generations=0)
    with pytest.raises(InputError, match="fitness must"):
        population.breed(0, rng).select(fitness)


def test_structural_probabilities_must_sum_to_at_most_one():
    with pytest.raises(ValidationError, match="at most 1"):
        NeatSettings(node_probability=0.5)


def test_noisy_selection_averages_survivors_and_limits_children():
    population, rng = evolve_population(0, generations=0, survivors=4, species_threshold=1e6)
    population = population.breed(0, rng).select(np.arange(40.0), is_noisy=True)
    assert population.fitness.tolist() == [39, 38, 37, 36]
    # Every child has a higher single evaluation than the survivors' means.
    fitness = np.concatenate([[1, 2, 13, 24], np.arange(100, 136)])
    population = population.breed(1, rng).select(fitness, is_noisy=True)
    assert population.fitness.tolist() == [135, 134, 30, 25]
    assert population.evaluation_counts.tolist() == [1, 1, 2, 2]
    assert population.champion == 0
    fitness = np.concatenate([[-135, -134, 0, 40], np.full(36, 200)])
    population = population.breed(2, rng).select(fitness, is_noisy=True)
    assert population.fitness == pytest.approx([200, 200, 30, 20])
    assert population.champion == 0


def test_noisy_selection_prefers_a_reliable_genome_to_briefly_lucky_ones():
    population, rng = evolve_population(0, generations=0, survivors=4, species_threshold=1e6)
    population = population.breed(0, rng).select(np.zeros(40), is_noisy=True)
    counts = np.array([2, 2, 2, 30])
    population = replace(
        population, fitness=np.array([118.0, 117, 116, 100]), evaluation_counts=counts
    )
    fitness = np.concatenate([[118, 117, 116, 100], [120, 120], np.zeros(34)])
    population = population.breed(1, rng).select(fitness, is_noisy=True)
    assert population.fitness.tolist() == [120, 120, 118, 100]
    assert population.fitness[population.champion] == 100
    assert Population.from_state_dict(population.to_state_dict(), population.settings).champion == 3
