"""Genome distance and speciation."""

import numpy as np

from openended.base.jit import compile_kernel, jit_function
from openended.neat.genomes import Genomes
from openended.neat.settings import NeatSettings

UNASSIGNED = -1


def compute_distances(
    genomes: Genomes, row: int, others: np.ndarray, settings: NeatSettings
) -> np.ndarray:
    """Return the distance from the genome in `row` to each genome in the rows `others`.

    It is equation 1 of the ATEP paper, ``c1 E / N + c2 D / N + c3 W``: E and D count the excess
    and disjoint links, N the links of the larger genome, and W is the mean absolute difference of
    the shared links' weights. Disabled links count.
    """
    result = np.empty(len(others))
    _fill_distances(
        genomes.nodes,
        genomes.node_count,
        genomes.links,
        genomes.link_count,
        genomes.inputs,
        row,
        others,
        settings.excess_coefficient,
        settings.disjoint_coefficient,
        settings.weight_coefficient,
        settings.bias_coefficient,
        result,
    )
    return result


def assign_species(genomes: Genomes, species: np.ndarray, settings: NeatSettings) -> np.ndarray:
    """Fill in the `UNASSIGNED` entries of `species`, whose other entries are indices from 0.

    In order of rows, a genome joins the first species whose first member is within the threshold,
    and otherwise starts a new species.
    """
    species = species.copy()
    species_count = species.max() + 1
    unassigned = np.flatnonzero(species == UNASSIGNED)
    label = 0
    while len(unassigned):
        first = int(np.argmax(species == label) if label < species_count else unassigned[0])
        near = compute_distances(genomes, first, unassigned, settings) <= settings.species_threshold
        species[unassigned[near]] = label
        unassigned = unassigned[~near]
        label += 1
    return species


@compile_kernel
def _fill_distances(
    nodes: np.ndarray,
    node_count: np.ndarray,
    links: np.ndarray,
    link_count: np.ndarray,
    inputs: int,
    row: int,
    others: np.ndarray,
    excess_coefficient: float,
    disjoint_coefficient: float,
    weight_coefficient: float,
    bias_coefficient: float,
    result: np.ndarray,
) -> None:
    for index in range(len(others)):
        other = others[index]
        genes, other_genes = links[row, : link_count[row]], links[other, : link_count[other]]
        shared, difference, visited = _align_genes(
            genes["innovation"], genes["weight"], other_genes["innovation"], other_genes["weight"]
        )
        excess, disjoint = len(genes) + len(other_genes) - visited, visited - 2 * shared
        structure = excess_coefficient * excess + disjoint_coefficient * disjoint
        result[index] = (
            structure / max(len(genes), len(other_genes)) + weight_coefficient * difference
        )
        if bias_coefficient:
            node_genes, other_node_genes = (
                nodes[row, inputs : node_count[row]],
                nodes[other, inputs : node_count[other]],
            )
            difference = _align_genes(
                node_genes["id"],
                node_genes["bias"],
                other_node_genes["id"],
                other_node_genes["bias"],
            )[1]
            result[index] += bias_coefficient * difference


@jit_function
def _align_genes(
    keys: np.ndarray, values: np.ndarray, other_keys: np.ndarray, other_values: np.ndarray
) -> tuple[int, float, int]:
    """Merge two gene arrays, sorted by key, until one is exhausted.

    Returns:
        The number of shared genes, their mean absolute difference, and the total number of
        genes consumed from the two arrays.
    """
    index = other_index = shared = 0
    total = 0.0
    while index < len(keys) and other_index < len(other_keys):
        key, other_key = keys[index], other_keys[other_index]
        if key == other_key:
            shared += 1
            total += abs(values[index] - other_values[other_index])
        index += key <= other_key
        other_index += other_key <= key
    return shared, total / max(shared, 1), index + other_index
