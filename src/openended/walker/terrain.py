"""Courses drawn by a CPPN, and their mutation, as in Enhanced POET (Wang et al. 2020)."""

import json
import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError, ResultError
from openended.base.settings import MAX_SEED
from openended.cppn.evaluation import evaluate_acyclic
from openended.cppn.genome import OUTPUT, Genome, Link, Node
from openended.walker.model import MAX_START_PUSH, PAD_HEIGHT
from openended.walker.settings import (
    COURSE_POINTS,
    MAX_COURSE_POINTS,
    MIN_COURSE_POINTS,
    TerrainSettings,
)

_INPUT = -1
_ACTIVATIONS = ("identity", "sigmoid", "sin", "square", "tanh")
_MAX_GENE = 10.0
_MAX_ATTEMPTS = 10_000

_LAST_PAD_POINT = 21
_NOTCHES_FROM = 20
_NOTCH_GAPS = (5, 9)

# A child whose peak over the probe is outside these limits is rescaled into the nearer range.
_PROBE = np.arange(-100, 100) / 100
_LOW_PEAKS, _HIGH_PEAKS = (0.25, 0.75), (12.0, 16.0)


@dataclass(frozen=True)
class Terrain:
    """An environment of POET: a CPPN from position to height, and a seed for notches and push.

    Attributes:
        genome: A feed-forward CPPN with one input.
        seed: An integer from 0 to 2**32 - 1.
    """

    genome: Genome
    seed: int

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"seed must be an integer from 0 to {MAX_SEED}, got {self.seed!r}")

    @classmethod
    def first(cls, rng: np.random.Generator, settings: TerrainSettings | None = None) -> Self:
        """The terrain that a run starts from: a gentle ramp."""
        settings = settings or TerrainSettings()
        output = Node(OUTPUT, "identity", rng.normal(0, settings.bias_deviation))
        link = Link(_INPUT, OUTPUT, rng.normal(0, settings.initial_weight_deviation))
        return cls(Genome((output,), (link,)), _new_seed(rng))

    def mutate(self, rng: np.random.Generator, settings: TerrainSettings | None = None) -> Self:
        """A child with a new seed, perturbed genes, and at most one node more or less.

        Its heights are finite on a course of any length, but not bounded: long unselected lineages
        reach thousands of metres.

        Raises:
            ResultError: No mutation of this CPPN gives a course that rises anywhere.
        """
        settings = settings or TerrainSettings()
        parent = _with_response(self.genome, 1.0)
        for _ in range(_MAX_ATTEMPTS):
            child = _perturbed(_restructured(parent, rng, settings), rng, settings)
            response = _response(child, rng) if child != parent else math.nan
            if math.isfinite(response):
                child = _with_response(child, response)
                if np.isfinite(_profile(child, MAX_COURSE_POINTS)).all():
                    return type(self)(child, _new_seed(rng))
        raise ResultError(f"{_MAX_ATTEMPTS:,} mutations gave no usable child of {self.to_json()}")

    @property
    def push(self) -> float:
        """The force on the hull at the start of every episode here, from -5 to 5 N."""
        return np.random.default_rng([self.seed, 0]).uniform(-MAX_START_PUSH, MAX_START_PUSH)

    def notches(self, points: int = COURSE_POINTS) -> NDArray[np.int64]:
        """The ground points that repeat the height of the point before them."""
        gaps = np.random.default_rng([self.seed, 1]).integers(*_NOTCH_GAPS, points, endpoint=True)
        indices = _NOTCHES_FROM + np.cumsum(gaps)
        return indices[indices < points]

    def heights(
        self, points: int = COURSE_POINTS, settings: TerrainSettings | None = None
    ) -> NDArray[np.float64]:
        """Return the ground's height every 14/30 m.

        Unless `settings.centered` is set, a shorter course is the start of a longer one.

        Raises:
            InputError: `points` is not from 32 to 2000, or the CPPN overflows.
        """
        if not isinstance(points, Integral) or not MIN_COURSE_POINTS <= points <= MAX_COURSE_POINTS:
            raise InputError(
                f"points must be an integer from {MIN_COURSE_POINTS} to {MAX_COURSE_POINTS}, "
                f"got {points!r}"
            )
        settings = settings or TerrainSettings()
        center = min(points, COURSE_POINTS) if settings.centered else COURSE_POINTS
        heights = _profile(self.genome, points, center / 2)
        if not np.isfinite(heights).all():
            raise InputError(f"genome must give finite heights, got {self.to_json()}")
        if settings.notches:
            notches = self.notches(points)
            heights[notches] = heights[notches - 1]
        return heights

    def to_json(self) -> str:
        """Text from which `from_json` restores this terrain exactly."""
        return json.dumps({**self.genome.to_dict(), "seed": int(self.seed)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`."""
        try:
            record = json.loads(text.removeprefix("\ufeff"))
            seed = record["seed"]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"text must be JSON with 'nodes', 'connections' and 'seed' ({error!r})"
            ) from error
        return cls(Genome.from_dict(record), seed)


def _new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(MAX_SEED, endpoint=True))


def _rise(genome: Genome, inputs: NDArray[np.float64], start: int) -> NDArray[np.float64]:
    """The CPPN's output above that at ``inputs[start]``: 0 without a value, NaN on overflow."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = evaluate_acyclic(genome, [inputs])
        return np.zeros_like(inputs) if values is None else values - values[start]


def _profile(genome: Genome, points: int, center: float = COURSE_POINTS / 2) -> NDArray[np.float64]:
    inputs = np.pi * (np.arange(points) - center) / (COURSE_POINTS / 2)
    rise = _rise(genome, inputs, _LAST_PAD_POINT)
    rise[:_LAST_PAD_POINT] = 0
    return PAD_HEIGHT + rise


def _with_response(genome: Genome, response: float) -> Genome:
    nodes = (replace(n, response=response) if n.id == OUTPUT else n for n in genome.nodes)
    return replace(genome, nodes=tuple(nodes))


def _restructured(genome: Genome, rng: np.random.Generator, settings: TerrainSettings) -> Genome:
    draw = rng.random()
    if draw < settings.add_node_rate and genome.links:
        # Splitting a disabled link again is the only way in which parallel branches arise.
        link, activation = rng.integers(len(genome.links)), rng.choice(_ACTIVATIONS)
        return genome.split_link(int(link), str(activation), rng.normal(0, settings.bias_deviation))
    if draw < settings.add_node_rate + settings.delete_node_rate and genome.hidden:
        return genome.delete_node(int(rng.choice(genome.hidden)))
    return genome


def _perturbed(genome: Genome, rng: np.random.Generator, settings: TerrainSettings) -> Genome:
    def perturb(gene: float) -> float:
        if rng.random() >= settings.perturb_rate:
            return gene
        return min(max(gene + rng.normal(0, settings.perturb_deviation), -_MAX_GENE), _MAX_GENE)

    return Genome(
        tuple(replace(node, bias=perturb(node.bias)) for node in genome.nodes),
        tuple(replace(link, weight=perturb(link.weight)) for link in genome.links),
    )


def _response(genome: Genome, rng: np.random.Generator) -> float:
    """The output response that brings the peak into range; not finite if there is none."""
    peak = float(_rise(genome, _PROBE, 0).max())
    if not 0 < peak < math.inf:
        return math.nan
    if peak < _LOW_PEAKS[0]:
        return rng.uniform(*_LOW_PEAKS) / peak
    if peak > _HIGH_PEAKS[1]:
        return rng.uniform(*_HIGH_PEAKS) / peak
    return 1.0
