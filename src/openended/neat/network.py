"""Conversion of genomes to networks in compressed sparse row format."""

from typing import NamedTuple

import numpy as np

from openended.base.jit import compile_kernel, jit_function
from openended.neat.genomes import Genomes


class Networks(NamedTuple):
    """Recurrent networks as compressed sparse rows.

    A network's slots hold its inputs, then its hidden nodes (oldest first), then its
    outputs. One step sets each node in turn to ``tanh(bias + sum(weight * value[source]))``, in
    place, so a link from a later node reads the previous step's value. Values start at 0.

    Attributes:
        node_start: (networks + 1,) the offset of each network's non-input nodes.
        bias: (nodes,)
        link_start: (nodes + 1,) the offset of each node's incoming links.
        source: (links,) a slot of the link's own network.
        weight: (links,)
    """

    node_start: np.ndarray
    bias: np.ndarray
    link_start: np.ndarray
    source: np.ndarray
    weight: np.ndarray


def express(genomes: Genomes) -> Networks:
    """Return the networks that `genomes` encode, without their disabled links."""
    node_start = np.concatenate([[0], np.cumsum(genomes.node_count - genomes.inputs)])
    bias = np.empty(node_start[-1], np.float32)
    link_start = np.zeros(node_start[-1] + 1, np.int64)
    source = np.empty(genomes.link_count.sum(), np.int32)
    weight = np.empty(len(source), np.float32)
    _fill_sparse_rows(
        genomes.nodes,
        genomes.links,
        genomes.link_count,
        genomes.inputs,
        genomes.outputs,
        node_start,
        bias,
        link_start,
        source,
        weight,
    )
    enabled = link_start[-1]
    return Networks(node_start, bias, link_start, source[:enabled], weight[:enabled])


@compile_kernel
def _fill_sparse_rows(
    nodes: np.ndarray,
    links: np.ndarray,
    link_count: np.ndarray,
    inputs: int,
    outputs: int,
    node_start: np.ndarray,
    bias: np.ndarray,
    link_start: np.ndarray,
    source: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Fill the output arrays with a counting sort of each genome's enabled links by target."""
    link_total = 0
    for row in range(len(link_count)):
        first, stop = node_start[row], node_start[row + 1]
        for gene_index in range(inputs, inputs + stop - first):
            bias[_get_node_index(gene_index, inputs, outputs, first, stop)] = nodes[
                row, gene_index
            ].bias
        for link in links[row, : link_count[row]]:
            link_start[_get_node_index(link.target, inputs, outputs, first, stop) + 1] += (
                link.enabled
            )
        # link_start[node + 1] starts at the node's first link and advances with each link written.
        for node in range(first, stop):
            link_start[node + 1], link_total = link_total, link_total + link_start[node + 1]
        for link in links[row, : link_count[row]]:
            if link.enabled:
                cursor = _get_node_index(link.target, inputs, outputs, first, stop) + 1
                source[link_start[cursor]] = link.source - outputs * (link.source >= inputs)
                weight[link_start[cursor]] = link.weight
                link_start[cursor] += 1


@jit_function
def _get_node_index(gene_index: int, inputs: int, outputs: int, first: int, stop: int) -> int:
    """Map `gene_index` to a network node. Outputs precede hidden nodes only in a genome."""
    hidden_index = gene_index - inputs - outputs
    return hidden_index + (first if hidden_index >= 0 else stop)
