"""Breeding and speciating 1000 genomes, compared with neat-python: ``python -m benchmarks.neat``.

Both start each generation from 1000 genomes with random fitness, and have the paper's rates. Ours
mutates three times a child and also builds the networks; neat-python mutates once and builds none.

Then the share of a POET iteration, at the paper's size, that is spent outside the walker.
"""

import configparser
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import neat
import numpy as np

from benchmarks.harness import measure_cpu_seconds, report_comparison
from openended.config.atep import METHODS
from openended.config.poet_parts import create_parts
from openended.neat.network import express
from openended.neat.population import Population
from openended.neat.settings import NeatSettings
from openended.poet import evaluator
from openended.poet.loop import PoetLoop
from openended.poet.settings import PoetSettings
from openended.walker.episodes import evaluate

GENERATIONS = 3
WARMUP_ITERATIONS = 4
MAX_OVERHEAD_SHARE = 0.2
SETTINGS = NeatSettings()


def create_peer_config() -> neat.Config:
    genome = {
        "num_inputs": 24,
        "num_outputs": 4,
        "num_hidden": 0,
        "feed_forward": False,
        "initial_connection": "full_direct",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 3.7,
        "single_structural_mutation": True,
        "conn_add_prob": 0.85,
        "node_add_prob": 0.15,
        "conn_delete_prob": 0,
        "node_delete_prob": 0,
        "enabled_default": True,
        "enabled_mutate_rate": 0,
    }
    for name, value in (("activation", "tanh"), ("aggregation", "sum")):
        genome |= {f"{name}_default": value, f"{name}_options": value, f"{name}_mutate_rate": 0}
    # A deviation of 0.5 makes the uniform draw U(-1, 1).
    for name, mean, deviation, rate in (
        ("weight", 0, 0.5, 0.01),
        ("bias", 0, 0, 0.2),
        ("response", 1, 0, 0),
    ):
        values = {"init_mean": mean, "init_stdev": deviation, "init_type": "uniform"}
        values |= {"mutate_rate": rate, "mutate_power": 0.5, "replace_rate": 0.15 * rate}
        values |= {"min_value": -30, "max_value": 30}
        genome |= {f"{name}_{key}": value for key, value in values.items()}
    parser = configparser.ConfigParser()
    parser.read_dict(
        {
            "NEAT": {
                "pop_size": SETTINGS.population,
                "fitness_criterion": "max",
                "fitness_threshold": 1e9,
                "reset_on_extinction": False,
                "no_fitness_termination": True,
            },
            "DefaultGenome": genome,
            "DefaultSpeciesSet": {"compatibility_threshold": SETTINGS.species_threshold},
            "DefaultStagnation": {"max_stagnation": SETTINGS.stagnation},
            "DefaultReproduction": {"elitism": SETTINGS.survivors, "survival_threshold": 0.004},
        }
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "neat.ini"
        with path.open("w") as file:
            parser.write(file)
        parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(neat.DefaultGenome, *parts, str(path))


def time_peer_generation(hidden_nodes: int) -> float:
    config = create_peer_config()
    population = neat.Population(config)

    def assign_random_fitness(genomes, _config):
        for _, genome in genomes:
            genome.fitness = random.random()

    if hidden_nodes:
        ancestor = population.population[1]
        while len(ancestor.nodes) - 4 < hidden_nodes:
            ancestor.mutate(config.genome_config)
        for genome in population.population.values():
            genome.nodes = {key: gene.copy() for key, gene in ancestor.nodes.items()}
            genome.connections = {key: gene.copy() for key, gene in ancestor.connections.items()}
        population.species = neat.DefaultSpeciesSet(config.species_set_config, population.reporters)
        population.species.speciate(config, population.population, 0)
    return (
        measure_cpu_seconds(lambda: population.run(assign_random_fitness, GENERATIONS))
        / GENERATIONS
    )


def time_openended_generation(hidden_nodes: int) -> float:
    rng = np.random.default_rng()
    population, generation_index = Population.random(24, 4, SETTINGS, rng), 0

    def run_generations(generations: int) -> None:
        nonlocal population, generation_index
        for _ in range(generations):
            generation = population.breed(generation_index, rng)
            express(generation.genomes)
            population, generation_index = (
                generation.select(rng.random(SETTINGS.population)),
                generation_index + 1,
            )

    run_generations(1)
    while population.genomes.hidden_nodes.mean() < hidden_nodes:
        run_generations(1)
    return measure_cpu_seconds(lambda: run_generations(GENERATIONS)) / GENERATIONS


def report_share_outside_walker(name: str) -> None:
    """Time one iteration of 20 pairs, each a copy of an agent after `WARMUP_ITERATIONS`."""
    settings, walker_seconds = PoetSettings(), []
    simulator = evaluator.EpisodeEvaluator(settings.walker, "cpu", 1)
    loop = PoetLoop(create_parts(METHODS[name], settings), settings, 0, simulator)
    for _ in range(WARMUP_ITERATIONS):
        loop.run_iteration()
    pairs = settings.loop.active_pairs
    loop.state.environments *= pairs
    loop.state.pairs = [replace(loop.state.pairs[0], environment=number) for number in range(pairs)]

    def evaluate_with_timing(*arguments, **options):
        started = time.process_time()
        episodes = evaluate(*arguments, **options)
        walker_seconds.append(time.process_time() - started)
        return episodes

    with mock.patch.object(evaluator, "evaluate", evaluate_with_timing):
        seconds = measure_cpu_seconds(loop.run_iteration)
    share = 1 - sum(walker_seconds) / seconds
    episodes, steps = (simulator.costs[f"{unit}_optimisation"] for unit in ("episodes", "steps"))
    print(
        f"An iteration of {name}, {episodes:,} episodes of {steps / episodes:.0f} steps: "
        f"{seconds:.1f} s; {share:.1%} outside the walker (target under "
        f"{MAX_OVERHEAD_SHARE:.0%}: {'met' if share < MAX_OVERHEAD_SHARE else 'MISSED'})",
        flush=True,
    )


if __name__ == "__main__":
    for hidden in (0, 40):
        genome_rate, peer_rate = (
            SETTINGS.population / cost(hidden)
            for cost in (time_openended_generation, time_peer_generation)
        )
        report_comparison(
            f"NEAT, {hidden} hidden nodes",
            "genomes/s",
            genome_rate,
            "neat-python",
            peer_rate,
            target=20,
        )
    for method in ("epoet40", "sbt"):
        report_share_outside_walker(method)
