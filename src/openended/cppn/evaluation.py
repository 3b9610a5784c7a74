"""Evaluate a CPPN at many points at once, in float64."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from openended.base.errors import InputError
from openended.cppn.activations import ACTIVATIONS, Values
from openended.cppn.genome import OUTPUT, Genome, Link, Node


def evaluate_recurrent(genome: Genome, inputs: Sequence[Values], passes: int) -> Values:
    """Return the output after `passes` synchronous updates of a network that may have cycles.

    Nodes start at 0, and each pass reads the values of the previous pass.

    Args:
        genome: The network.
        inputs: The values of the inputs -1, -2, ..., as arrays that broadcast together.
        passes: The number of updates of every node.

    Returns:
        An array of the broadcast shape.
    """
    incoming = _group_links_by_target(genome, len(inputs))
    nodes = {node.id: node for node in genome.nodes}
    # The inputs' term in each sum is the same in every pass. It keeps its own broadcast shape, so
    # a node that reads only a row coordinate costs one column of work.
    input_sums = {
        node_id: _add_weighted_terms(
            [(link.weight, inputs[-link.source - 1]) for link in links if link.source < 0]
        )
        for node_id, links in incoming.items()
    }
    # A pass updates only the nodes that can still reach the output in the passes that remain.
    schedule, required = [], {OUTPUT}
    for _ in range(passes):
        schedule.append(required)
        required = {
            link.source for node_id in required for link in incoming[node_id] if link.source >= 0
        }

    values: dict[int, Values] = {}
    for required in reversed(schedule):
        previous, values = values, {}
        for node_id in required:
            terms = [
                (link.weight, previous[link.source])
                for link in incoming[node_id]
                if link.source in previous
            ]
            values[node_id] = _apply_activation(
                nodes[node_id], _add_weighted_terms(terms, input_sums[node_id])
            )
    return _broadcast_output(values.get(OUTPUT, _ZERO), inputs)


def evaluate_acyclic(genome: Genome, inputs: Sequence[Values]) -> Values | None:
    """Return the output of the feed-forward network `genome`, or None if it is undefined.

    As in neat-python, a node is undefined if it has no enabled link or reads an undefined node.

    Raises:
        InputError: The enabled links form a cycle.
    """
    incoming = _group_links_by_target(genome, len(inputs))
    nodes = {node.id: node for node in genome.nodes}
    sources = {node_id: [link.source for link in links] for node_id, links in incoming.items()}
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        raise InputError(f"genome: expected no cycle, got {error.args[1]}") from error

    values = {-index - 1: value for index, value in enumerate(inputs)}
    for node_id in order:
        if sources.get(node_id) and all(source in values for source in sources[node_id]):
            terms = [(link.weight, values[link.source]) for link in incoming[node_id]]
            values[node_id] = _apply_activation(nodes[node_id], _add_weighted_terms(terms))
    return _broadcast_output(values[OUTPUT], inputs) if OUTPUT in values else None


_ZERO = np.zeros(())


def _group_links_by_target(genome: Genome, input_count: int) -> dict[int, list[Link]]:
    incoming: dict[int, list[Link]] = {node.id: [] for node in genome.nodes}
    for link in genome.links:
        if link.source < -input_count:
            raise InputError(f"genome: expected inputs -1 to {-input_count}, got {link.source}")
        if link.enabled:
            incoming[link.target].append(link)
    return incoming


def _add_weighted_terms(terms: list[tuple[float, Values]], total: Values = _ZERO) -> Values:
    for weight, value in terms:
        total = total + weight * value
    return total


def _apply_activation(node: Node, total: Values) -> Values:
    if (node.bias, node.response) != (0.0, 1.0):
        total = node.bias + node.response * total
    return ACTIVATIONS[node.activation](total)


def _broadcast_output(value: Values, inputs: Sequence[Values]) -> Values:
    return np.full(np.broadcast(*inputs).shape, value)
