"""The agent of ATEP: a NEAT population."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from openended.neat.genomes import Genomes
from openended.neat.network import express
from openended.neat.population import Population
from openended.neat.settings import NeatSettings
from openended.neat.species import compute_distances
from openended.poet.protocols import Proposal
from openended.storage.hdf5 import StateDict
from openended.walker.controllers import ACTIONS, OBSERVATIONS, GraphControllers


@dataclass(frozen=True)
class NeatAgentFactory:
    """Creates `NeatAgent` instances.

    Attributes:
        has_noisy_returns: Whether a genome's return differs between generations.
    """

    settings: NeatSettings
    has_noisy_returns: bool

    def create_agent(self, rng: np.random.Generator) -> NeatAgent:
        population = Population.random(OBSERVATIONS, ACTIONS, self.settings, rng)
        return self.create_from_population(population, 0.0)

    def create_from_population(self, population: Population, hidden_nodes: float) -> NeatAgent:
        """Return an agent whose champion is that of `population`."""
        genome = population.genomes.take([population.champion])
        score = float(population.fitness[population.champion])
        return NeatAgent(self, population, hidden_nodes, genome, score)

    def restore_agent(self, state: StateDict) -> NeatAgent:
        return NeatAgent(
            self,
            Population.from_state_dict(state["population"], self.settings),
            state["hidden_nodes"],
            Genomes.from_state_dict(state["champion"]),
            state["score"],
        )


@dataclass(frozen=True, eq=False)
class NeatAgent:
    """A population whose optimization step is one generation.

    With deterministic returns, the champion is the fittest survivor. With noisy returns, the
    maximum over a generation overestimates its genome's mean return. The champion is then that of
    the previous generation, and `score` is its independent new return.
    """

    factory: NeatAgentFactory
    population: Population
    hidden_nodes: float
    champion_genome: Genomes
    score: float

    @cached_property
    def champion(self) -> GraphControllers:
        return _create_controllers(self.champion_genome)

    def propose_step(self, iteration: int, rng: np.random.Generator) -> Proposal:
        population, factory = self.population, self.factory
        generation = population.breed(iteration, rng)
        hidden_nodes = float(generation.genomes.hidden_nodes.mean())
        # The initial population has no fitness yet, so its episodes count as optimization.
        survivor_count = int(np.isfinite(population.fitness).sum())

        def apply_returns(returns: np.ndarray) -> NeatAgent:
            selected = generation.select(returns, is_noisy=factory.has_noisy_returns)
            agent = factory.create_from_population(selected, hidden_nodes)
            if not factory.has_noisy_returns:
                return agent
            genome = population.genomes.take([population.champion])
            return replace(agent, champion_genome=genome, score=float(returns[population.champion]))

        return Proposal(_create_controllers(generation.genomes), survivor_count, apply_returns)

    def propose_restart(self) -> Proposal:
        return self._propose_rescoring(self.population.reset_stagnation())

    def propose_fine_tuning(
        self, target: Self, iteration: int, rng: np.random.Generator
    ) -> Proposal:
        # The fitness from the source environment must not be averaged with the new returns.
        population = self.population.reset_stagnation()
        counts = np.zeros_like(population.evaluation_counts)
        population = replace(population, evaluation_counts=counts)
        restarted = replace(self, population=population)
        return restarted.propose_step(iteration, rng)

    def propose_adaptation(self, rng: np.random.Generator) -> None:
        """Return None: ATEP admits environments on the returns of the champions alone."""

    def compute_distances(self, others: Sequence[Self]) -> np.ndarray:
        champions = Genomes.concatenate([agent.champion_genome for agent in (self, *others)])
        return compute_distances(champions, 0, np.arange(1, len(champions)), self.factory.settings)

    def propose_species_transfer(self, source: Self) -> Proposal:
        return self._propose_rescoring(self.population.replace_champion_species(source.population))

    def to_state_dict(self) -> StateDict:
        return {
            "population": self.population.to_state_dict(),
            "hidden_nodes": self.hidden_nodes,
            "champion": self.champion_genome.to_state_dict(),
            "score": self.score,
        }

    def _propose_rescoring(self, population: Population) -> Proposal:
        def apply_returns(returns: np.ndarray) -> NeatAgent:
            rescored = population.replace_fitness(returns)
            return self.factory.create_from_population(rescored, self.hidden_nodes)

        controllers = _create_controllers(population.genomes)
        return Proposal(controllers, len(controllers), apply_returns)


def _create_controllers(genomes: Genomes) -> GraphControllers:
    return GraphControllers(*express(genomes))
