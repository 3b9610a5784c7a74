"""Initial genomes, mutation and crossover, and the innovation numbers that align genes.

NEAT keeps a table that gives equal structural changes of one generation equal numbers. Here the
number is computed: the generation in the high bits, and a hash of the change in the low bits.
Numbers then mean the same in every population of a run, grow with time as the table's would, and
need no shared state, so populations breed in parallel and memory does not grow with the run.
"""

from typing import NamedTuple

import numpy as np

from openended.base.errors import InputError
from openended.base.jit import compile_kernel, jit_function
from openended.neat.genomes import LINK_DTYPE, NODE_DTYPE, Genomes
from openended.neat.settings import NeatSettings

NO_MATE = -1

_HASH_BITS = 40
MAX_GENERATION = 2 ** (63 - _HASH_BITS) - 2


class _MutationRates(NamedTuple):
    link_probability: float
    node_probability: float
    weight_probability: float
    gene_rate: float
    weight_step: float
    redraw_probability: float
    weight_range: float
    max_hidden_nodes: float


def create_initial_genomes(
    inputs: int, outputs: int, settings: NeatSettings, rng: np.random.Generator
) -> Genomes:
    """Return `settings.population` genomes that link every input to every output, with bias 0."""
    size = settings.population
    nodes = np.zeros((size, inputs + outputs), NODE_DTYPE)
    nodes["id"] = np.arange(inputs + outputs)
    genes = sorted(
        (_compute_link_innovation(source, target), 0.0, source, target, True)
        for source in range(inputs)
        for target in range(inputs, inputs + outputs)
    )
    links = np.tile(np.array(genes, LINK_DTYPE), (size, 1))
    links["weight"] = rng.uniform(-settings.weight_range, settings.weight_range, links.shape)
    return Genomes(
        inputs, outputs, nodes, np.full(size, inputs + outputs), links, np.full(size, len(genes))
    )


def create_offspring(
    parents: Genomes,
    parent: np.ndarray,
    mate: np.ndarray,
    mutations: np.ndarray,
    generation: int,
    settings: NeatSettings,
    rng: np.random.Generator,
) -> Genomes:
    """Return one child for each entry of `parent`, `mate` and `mutations`.

    Args:
        parents: The genomes that `parent` and `mate` index.
        parent: (n,) the fitter parent, which gives the child its structure and biases.
        mate: (n,) the other parent, or `NO_MATE`. Each shared link is copied from either parent.
        mutations: (n,) the number of mutations after crossover.
        generation: Part of new nodes' ids. Populations that exchange genomes should share it.
    """
    if not 0 <= generation <= MAX_GENERATION:
        raise InputError(f"generation must be from 0 to {MAX_GENERATION}; got {generation}")
    children = Genomes.concatenate([parents], extra_capacity=2 * int(mutations.max())).take(parent)
    _apply_crossover(
        children.links, children.link_count, parents.links, parents.link_count, mate, rng
    )
    _apply_mutations(
        children.nodes,
        children.node_count,
        children.links,
        children.link_count,
        children.inputs,
        children.outputs,
        mutations,
        generation,
        _MutationRates(*(float(getattr(settings, name) or 0) for name in _MutationRates._fields)),
        rng,
    )
    return children


@compile_kernel
def _compute_innovation(generation: int, first: int, second: int) -> int:
    # The finalizer of SplitMix64.
    bits = np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (generation << _HASH_BITS) | int(np.int64(bits >> np.uint64(64 - _HASH_BITS)))


@compile_kernel
def _compute_link_innovation(source_id: int, target_id: int) -> int:
    """Return the innovation number of a link, whose generation is that of its newer node."""
    number: int = _compute_innovation(max(source_id, target_id) >> _HASH_BITS, source_id, target_id)
    return number


@compile_kernel
def _apply_crossover(
    links: np.ndarray,
    link_count: np.ndarray,
    mate_links: np.ndarray,
    mate_link_count: np.ndarray,
    mate: np.ndarray,
    rng: np.random.Generator,
) -> None:
    for child in range(len(mate)):
        if mate[child] == NO_MATE:
            continue
        mate_genes, index = mate_links[mate[child]], 0
        last = mate_link_count[mate[child]] - 1
        for link in links[child, : link_count[child]]:
            while index < last and mate_genes[index].innovation < link.innovation:
                index += 1
            if mate_genes[index].innovation == link.innovation and rng.random() < 0.5:
                link.weight = mate_genes[index].weight
                link.enabled = mate_genes[index].enabled


@compile_kernel
def _apply_mutations(
    all_nodes: np.ndarray,
    node_count: np.ndarray,
    all_links: np.ndarray,
    link_count: np.ndarray,
    inputs: int,
    outputs: int,
    mutations: np.ndarray,
    generation: int,
    rates: _MutationRates,
    rng: np.random.Generator,
) -> None:
    structural = rates.link_probability + rates.node_probability
    for child in range(len(mutations)):
        nodes, links = all_nodes[child], all_links[child]
        node_total, link_total = node_count[child], link_count[child]
        for _ in range(mutations[child]):
            hidden = node_total - inputs - outputs
            change = rng.random()
            if change < rates.link_probability:
                source = target = 0
                while source == target:
                    source = int(rng.random() * (inputs + hidden))
                    source += outputs * (source >= inputs)
                    target = inputs + int(rng.random() * (outputs + hidden))
                weight = rates.weight_range * (2 * rng.random() - 1)
                link_total = _enable_link(nodes, links, link_total, source, target, weight)
            elif change < structural and hidden < rates.max_hidden_nodes:
                node_total, link_total = _split_link(
                    nodes, node_total, links, link_total, generation, rng.random()
                )
            if rng.random() < rates.weight_probability:
                _perturb_values(links[:link_total]["weight"], rates, rng)
                _perturb_values(nodes[inputs:node_total]["bias"], rates, rng)
        node_count[child], link_count[child] = node_total, link_total


@jit_function
def _enable_link(
    nodes: np.ndarray, links: np.ndarray, link_count: int, source: int, target: int, weight: float
) -> int:
    """Enable a link, adding it with `weight` if it is new, and return the number of links."""
    innovation = _compute_link_innovation(nodes[source].id, nodes[target].id)
    index = link_count
    while index > 0 and links[index - 1].innovation >= innovation:
        index -= 1
    if index == link_count or links[index].innovation != innovation:
        for shifted in range(link_count, index, -1):
            links[shifted] = links[shifted - 1]
        link = links[index]
        link.innovation, link.weight, link.source, link.target = innovation, weight, source, target
        link_count += 1
    links[index].enabled = True
    return link_count


@jit_function
def _split_link(
    nodes: np.ndarray,
    node_total: int,
    links: np.ndarray,
    link_total: int,
    generation: int,
    choice: float,
) -> tuple[int, int]:
    """Split the enabled link selected by `choice` in [0, 1); return the node and link counts."""
    enabled = 0
    for link in links[:link_total]:
        enabled += link.enabled
    if enabled == 0:
        return node_total, link_total
    skip_count, selected = int(choice * enabled), 0
    while skip_count > 0 or not links[selected].enabled:
        skip_count -= links[selected].enabled
        selected += 1
    old = links[selected]

    node_id = _compute_innovation(generation + 1, old.innovation, generation)
    index = node_total
    while nodes[index - 1].id >= node_id:
        index -= 1
    if index < node_total and nodes[index].id == node_id:
        # This link was split, and enabled again, earlier in the same generation.
        return node_total, link_total
    for shifted in range(node_total, index, -1):
        nodes[shifted] = nodes[shifted - 1]
    nodes[index].id, nodes[index].bias = node_id, 0.0
    for link in links[:link_total]:
        link.source += link.source >= index
        link.target += link.target >= index

    old.enabled = False
    source, target, weight = int(np.int64(old.source)), int(np.int64(old.target)), old.weight
    link_total = _enable_link(nodes, links, link_total, source, index, 1.0)
    return node_total + 1, _enable_link(nodes, links, link_total, index, target, np.float64(weight))


@jit_function
def _perturb_values(values: np.ndarray, rates: _MutationRates, rng: np.random.Generator) -> None:
    first, stop = 0, len(values)
    if rates.gene_rate == 0:
        first = int(rng.random() * len(values))
        stop = first + 1
    for gene in range(first, stop):
        if rates.gene_rate == 0 or rng.random() < rates.gene_rate:
            draw = 2 * rng.random() - 1
            if rng.random() < rates.redraw_probability:
                values[gene] = rates.weight_range * draw
            else:
                values[gene] += rates.weight_step * draw
