"""Reproduction (`Population.breed`) and survivor selection (`Generation.select`).

>>> population = Population.random(24, 4, settings, rng)
>>> for generation_index in range(100):
...     generation = population.breed(generation_index, rng)
...     population = generation.select(compute_fitness(generation.genomes))

Only survivors can be parents, so a `Population` stores no other genomes. It is immutable.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from openended.base.errors import InputError
from openended.neat.genomes import Genomes
from openended.neat.settings import NeatSettings
from openended.neat.species import UNASSIGNED, assign_species
from openended.neat.variation import NO_MATE, create_initial_genomes, create_offspring
from openended.storage.hdf5 import StateDict

SPECIES_DTYPE = np.dtype([("quota", np.int64), ("best", np.float64), ("stagnant", np.int64)])

# The numbers of pseudo-evaluations with which noisy fitness is shrunk; see `Generation.select`.
_CHAMPION_PRIOR_COUNT, _CHALLENGER_PRIOR_COUNT = 8, 2


@dataclass(frozen=True, eq=False)
class Population:
    """The survivors of a generation, sorted by species and then by descending fitness.

    Attributes:
        fitness: (n,) the fitness of each survivor; -inf before the first selection.
        species_of: (n,) row of `species` to which each survivor belongs.
        species: One `SPECIES_DTYPE` row per species: its quota in the next generation, its best
            fitness so far, and the number of generations since that improved.
        evaluation_counts: (n,) the number of evaluations that each `fitness` is the mean of.
        prior_fitness: The mean fitness in the generation from which the survivors were selected.
    """

    settings: NeatSettings
    genomes: Genomes
    fitness: np.ndarray
    species_of: np.ndarray
    species: np.ndarray
    evaluation_counts: np.ndarray
    prior_fitness: float = 0.0

    @staticmethod
    def random(
        inputs: int, outputs: int, settings: NeatSettings, rng: np.random.Generator
    ) -> Population:
        """Return fully connected genomes without hidden nodes, which form the first generation."""
        genomes = create_initial_genomes(inputs, outputs, settings, rng)
        species_of = assign_species(genomes, np.full(len(genomes), UNASSIGNED), settings)
        species = _create_species(np.bincount(species_of))
        fitness, counts = np.full(len(genomes), -np.inf), np.zeros(len(genomes), np.int64)
        return _sort_population(settings, genomes, fitness, species_of, species, counts)

    @property
    def champion(self) -> int:
        """The row of the fittest survivor, after shrinking each mean toward `prior_fitness`."""
        counts = np.maximum(self.evaluation_counts, 1)
        return int(
            _shrink_means(self.fitness - self.prior_fitness, counts, _CHAMPION_PRIOR_COUNT).argmax()
        )

    def breed(self, clock: int, rng: np.random.Generator) -> Generation:
        """Return `settings.population` genomes, assigned to species: survivors, then children.

        `clock` is the generation number in the ids of new nodes. Populations that exchange genomes
        should share it.
        """
        settings = self.settings
        member_counts = np.bincount(self.species_of)
        child_species = np.repeat(
            np.arange(len(member_counts)), self.species["quota"] - member_counts
        )
        start, size = (
            (np.cumsum(member_counts) - member_counts)[child_species],
            member_counts[child_species],
        )
        first = rng.integers(size)
        second = (first + 1 + rng.integers(np.maximum(size - 1, 1))) % size
        crossed = (rng.random(len(child_species)) < settings.crossover_probability) & (size > 1)
        parent = start + np.where(crossed, np.minimum(first, second), first)
        mate = np.where(crossed, start + np.maximum(first, second), NO_MATE)

        survivors = len(self.genomes)
        genomes = create_offspring(
            self.genomes,
            np.concatenate([np.arange(survivors), parent]),
            np.concatenate([np.full(survivors, NO_MATE), mate]),
            np.concatenate([np.zeros(survivors, np.int64), settings.mutations * ~crossed]),
            clock,
            settings,
            rng,
        )
        known = np.concatenate([self.species_of, np.full(len(child_species), UNASSIGNED)])
        return Generation(self, genomes, assign_species(genomes, known, settings))

    def replace_fitness(self, fitness: ArrayLike) -> Population:
        """Return a copy whose fitness values are `fitness`, measured in another environment."""
        fitness = _validate_fitness(fitness, len(self.genomes))
        counts = np.ones(len(fitness), np.int64)
        return _sort_population(
            self.settings, self.genomes, fitness, self.species_of, self.species.copy(), counts
        )

    def reset_stagnation(self) -> Population:
        """Return a copy with each species' best fitness and stagnation count reset."""
        return replace(self, species=_create_species(self.species["quota"]))

    def replace_champion_species(self, source: Population) -> Population:
        """Return a copy whose champion's species is replaced by that of `source`'s champion.

        The new species gets the quota of the replaced one, so the population size is unchanged.
        Its fitness is that of the source environment until the caller uses `replace_fitness`.
        """
        label = self.species_of[self.champion]
        species = self.species.copy()
        species[label] = _create_species(species["quota"])[label]
        kept_rows = np.flatnonzero(self.species_of != label)
        source_rows = np.flatnonzero(source.species_of == source.species_of[source.champion])
        source_rows = source_rows[: _count_survivors(species, self.settings)[label]]
        return _sort_population(
            self.settings,
            Genomes.concatenate([self.genomes.take(kept_rows), source.genomes.take(source_rows)]),
            np.concatenate([self.fitness[kept_rows], source.fitness[source_rows]]),
            np.concatenate([self.species_of[kept_rows], np.full(len(source_rows), label)]),
            species,
            np.concatenate(
                [self.evaluation_counts[kept_rows], source.evaluation_counts[source_rows]]
            ),
        )

    def to_state_dict(self) -> StateDict:
        """Return all fields except `settings`, for a checkpoint."""
        return {
            "genomes": self.genomes.to_state_dict(),
            "fitness": self.fitness,
            "species_of": self.species_of,
            "species": self.species,
            "evaluation_counts": self.evaluation_counts,
            "prior_fitness": self.prior_fitness,
        }

    @staticmethod
    def from_state_dict(state: StateDict, settings: NeatSettings) -> Population:
        """Invert `to_state_dict`."""
        return Population(
            settings,
            Genomes.from_state_dict(state["genomes"]),
            state["fitness"],
            state["species_of"],
            state["species"],
            state["evaluation_counts"],
            state["prior_fitness"],
        )


@dataclass(frozen=True, eq=False)
class Generation:
    """Genomes to evaluate: the survivors in `parents` first, then their children."""

    parents: Population
    genomes: Genomes
    species_of: np.ndarray

    def select(self, fitness: ArrayLike, *, is_noisy: bool = False) -> Population:
        """Remove stagnant species, allocate quotas to the others, and keep their best genomes.

        With fitness sharing, a quota is proportional to the species' mean fitness minus the
        generation's minimum. Every quota is at least 1. The champion's species is never removed.

        Args:
            is_noisy: Whether a genome's fitness varies between evaluations. A survivor's fitness
                is then the mean of all its evaluations. Children, whose single evaluation may be
                an outlier, displace at most half of a species' survivors, rounded up. Briefly
                lucky genomes would still displace reliable ones, so a species also keeps its best
                under a strong and a weak shrinkage of the means toward the generation's mean.

        Raises:
            InputError: `fitness` is not one finite number for each genome.
        """
        settings = self.parents.settings
        fitness = _validate_fitness(fitness, len(self.genomes))
        counts, prior_fitness = np.ones(len(fitness), np.int64), float(fitness.mean())
        if is_noisy:
            rows = np.flatnonzero(self.parents.evaluation_counts)
            counts[rows] += self.parents.evaluation_counts[rows]
            fitness = fitness.copy()
            fitness[rows] += (self.parents.fitness[rows] - fitness[rows]) * (1 - 1 / counts[rows])
        member_counts = np.bincount(self.species_of)
        order = np.lexsort((-fitness, self.species_of))
        start = np.cumsum(member_counts) - member_counts
        best = fitness[order[start]]

        species = _create_species(member_counts)
        species[: len(self.parents.species)] = self.parents.species
        species["stagnant"] = np.where(best > species["best"], 0, species["stagnant"] + 1)
        species["best"] = np.maximum(best, species["best"])
        is_retained = species["stagnant"] < settings.stagnation
        is_retained[best.argmax()] = True
        if is_noisy:
            is_retained[self.species_of[self.parents.champion]] = True

        weights = np.bincount(self.species_of, fitness - fitness.min()) / member_counts
        species["quota"] = 0
        species["quota"][is_retained] = 1 + _allocate_quotas(
            settings.population - int(is_retained.sum()), weights[is_retained]
        )
        limits = _count_survivors(species, settings)[self.species_of]
        is_child = counts == 1
        child_ranks = _rank_within_groups(2 * self.species_of + is_child, -fitness)
        is_excess = is_child & (child_ranks >= (limits + 1) // 2)
        is_unprotected = [
            _rank_within_groups(
                self.species_of, -_shrink_means(fitness - prior_fitness, counts, prior_count)
            )
            > 0
            for prior_count in (_CHALLENGER_PRIOR_COUNT, _CHAMPION_PRIOR_COUNT)
        ]
        kept = _rank_within_groups(self.species_of, -fitness, is_excess, *is_unprotected) < limits
        species_of = (np.cumsum(is_retained) - 1)[self.species_of[kept]]
        genomes = self.genomes.take(np.flatnonzero(kept))
        survivors = _sort_population(
            settings, genomes, fitness[kept], species_of, species[is_retained], counts[kept]
        )
        return replace(survivors, prior_fitness=prior_fitness if is_noisy else 0.0)


def _shrink_means(means: np.ndarray, counts: np.ndarray, prior_count: int) -> np.ndarray:
    """Return the `means` of `counts` values each, after adding `prior_count` values of 0."""
    return np.asarray(means * (counts / (counts + prior_count)))


def _rank_within_groups(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Return each row's rank, from 0, within its group. The last of `keys` is the primary one."""
    order = np.lexsort((*keys, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _create_species(quotas: np.ndarray) -> np.ndarray:
    species = np.zeros(len(quotas), SPECIES_DTYPE)
    species["quota"], species["best"] = quotas, -np.inf
    return species


def _count_survivors(species: np.ndarray, settings: NeatSettings) -> np.ndarray:
    """Return each species' maximum number of survivors, at most half its quota, rounded up."""
    return np.asarray(np.minimum(settings.survivors, (species["quota"] + 1) // 2))


def _sort_population(
    settings: NeatSettings,
    genomes: Genomes,
    fitness: np.ndarray,
    species_of: np.ndarray,
    species: np.ndarray,
    counts: np.ndarray,
) -> Population:
    order = np.lexsort((-fitness, species_of))
    return Population(
        settings, genomes.take(order), fitness[order], species_of[order], species, counts[order]
    )


def _allocate_quotas(total: int, weights: np.ndarray) -> np.ndarray:
    """Return integers that sum to `total`, each within 1 of its proportion of `weights`."""
    cumulative = np.cumsum(weights if weights.any() else np.ones(len(weights)))
    return np.asarray(
        np.diff(np.rint(total * (cumulative / cumulative[-1])).astype(np.int64), prepend=0)
    )


def _validate_fitness(fitness: ArrayLike, size: int) -> np.ndarray:
    values = np.asarray(fitness, np.float64)
    if values.shape != (size,):
        raise InputError(
            f"fitness must have shape ({size},), one value for each genome; got {values.shape}"
        )
    if not np.isfinite(values).all():
        raise InputError(f"fitness must be finite; got {values[~np.isfinite(values)][0]}")
    return values
