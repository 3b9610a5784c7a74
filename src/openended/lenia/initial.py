"""Initial states from recurrent CPPNs, with the sampling and mutation of the authors' runs."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from openended.cppn.activations import Values
from openended.cppn.evaluation import evaluate_recurrent
from openended.cppn.genome import OUTPUT, Genome, Link, Node

_INPUTS = (-1, -2, -3, -4)  # The constant 1, the row, the column, the distance to the center.
_ACTIVATIONS = ("bipolar_gauss", "bipolar_sigmoid")
_PASSES = 4
_MAX_WEIGHT = 3.0
_POSSIBLE_LINKS = [(source, node) for node in (0, 1) for source in (*_INPUTS, node)] + [(1, 0)]
_INITIAL_LINK_COUNT = 7

# Probabilities in one mutation: the first four per genome, the others per link or node.
_ADD_NODE, _DELETE_NODE, _ADD_LINK, _DELETE_LINK = 0.02, 0.02, 0.05, 0.01
_PERTURB_WEIGHT, _REDRAW_WEIGHT, _REDRAW_FLAG, _REDRAW_ACTIVATION = 0.05, 0.01, 0.02, 0.1


def render_genome(genome: Genome, size: int) -> Values:
    """Return the (size, size) image 1 - |output| of `genome`, over coordinates from -2 to 2."""
    return 1 - np.abs(evaluate_recurrent(genome, _create_inputs(size), _PASSES))


def sample_genome(rng: np.random.Generator) -> Genome:
    """Return a genome with an output node, a hidden node and 7 of their 11 possible links."""
    nodes = Node(OUTPUT, _sample_activation(rng)), Node(1, _sample_activation(rng))
    chosen = rng.permutation(len(_POSSIBLE_LINKS))[:_INITIAL_LINK_COUNT]
    pairs = [_POSSIBLE_LINKS[index] for index in chosen]
    return Genome(nodes, tuple(_sample_link(source, target, rng) for source, target in pairs))


def mutate_genome(genome: Genome, rng: np.random.Generator) -> Genome:
    """Apply the independent mutation steps of neat-python 0.92. The result may equal `genome`."""
    if rng.random() < _ADD_NODE and genome.links:
        genome = genome.split_link(int(rng.integers(len(genome.links))), _sample_activation(rng))
    if rng.random() < _DELETE_NODE and genome.hidden:
        genome = genome.delete_node(int(rng.choice(genome.hidden)))
    if rng.random() < _ADD_LINK:
        ids = [node.id for node in genome.nodes]
        target, source = int(rng.choice(ids)), int(rng.choice([*ids, *_INPUTS]))
        if not (genome.has_link(source, target) or source == target == OUTPUT):
            genome = genome.add_link(_sample_link(source, target, rng))
    if rng.random() < _DELETE_LINK and genome.links:
        genome = genome.delete_link(int(rng.integers(len(genome.links))))
    links = tuple(_mutate_link(link, rng) for link in genome.links)
    nodes = tuple(
        replace(node, activation=_sample_activation(rng))
        if rng.random() < _REDRAW_ACTIVATION
        else node
        for node in genome.nodes
    )
    return Genome(nodes, links)


def perturb_weights(genome: Genome, deviation: float, rng: np.random.Generator) -> Genome:
    """Add noise from N(0, `deviation`) to every weight. The paper has no such mutation."""
    links = (
        replace(link, weight=_clip_weight(rng.normal(link.weight, deviation)))
        for link in genome.links
    )
    return Genome(genome.nodes, tuple(links))


def _mutate_link(link: Link, rng: np.random.Generator) -> Link:
    weight, enabled, sample = link.weight, link.enabled, rng.random()
    if sample < _PERTURB_WEIGHT:
        weight = _clip_weight(weight + rng.normal())
    elif sample < _PERTURB_WEIGHT + _REDRAW_WEIGHT:
        weight = _sample_link(link.source, link.target, rng).weight
    if rng.random() < _REDRAW_FLAG:
        enabled = rng.random() < 0.5
    return Link(link.source, link.target, weight, enabled)


def _sample_link(source: int, target: int, rng: np.random.Generator) -> Link:
    return Link(source, target, _clip_weight(rng.normal(0, 0.5 if source == target else 0.4)))


def _clip_weight(weight: float) -> float:
    return min(max(weight, -_MAX_WEIGHT), _MAX_WEIGHT)


def _sample_activation(rng: np.random.Generator) -> str:
    return _ACTIVATIONS[rng.integers(len(_ACTIVATIONS))]


@lru_cache(maxsize=4)
def _create_inputs(size: int) -> tuple[Values, ...]:
    axis = np.linspace(-2, 2, size)
    y, x = axis[:, None], axis[None, :]
    return np.ones(()), y, x, np.sqrt(y * y + x * x)
