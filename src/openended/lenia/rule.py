"""Lenia rules: ring-shaped kernels and their growth functions (Chan 2019, 2020)."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError
from openended.metrics.arrays import MAX_CHANNELS, check_count

MAX_RADIUS = 512
MAX_RINGS = 64
MAX_KERNELS = 256
MAX_TIME_RESOLUTION = 1_000_000
MIN_SIGMA = 1e-6
MIN_RELATIVE_RADIUS = 1e-3

type _FloatArray = NDArray[np.float64]

# Both are in the order of Chan's codes `kn` and `gn`, which count from 1.
CORES: dict[str, Callable[[_FloatArray], _FloatArray]] = {
    "polynomial": lambda q: (4 * q * (1 - q)) ** 4,
    "exponential": lambda q: np.exp(4 - 1 / np.maximum(q * (1 - q), 1e-9)),
    "step": lambda q: 1.0 * ((q >= 0.25) & (q <= 0.75)),
    "staircase": lambda q: np.where(q < 0.25, 0.5, q <= 0.75),
}
GROWTHS = ("polynomial", "gaussian", "step")

_NUMBER_RANGES = {
    "R": (1, MAX_RADIUS),
    "T": (1, MAX_TIME_RESOLUTION),
    "mu": (0, 1),
    "sigma": (MIN_SIGMA, 1000),
    "beta": (0, 1000),
    "weight": (0, 1000),
    "radius": (MIN_RELATIVE_RADIUS, 10),
}
_CHOICES = {"core": tuple(CORES), "growth": GROWTHS}


@dataclass(frozen=True)
class Kernel:
    """One kernel K of a `MultiKernelRule`, with the parameters of its growth function g.

    Attributes:
        mu: The center of g.
        sigma: The width of g.
        beta: The heights of the rings, innermost first.
        core: The profile of a ring: "polynomial", "exponential", "step" or "staircase".
        weight: The weight of its growth among the kernels with the same `target` (Chan's h).
        radius: Its radius as a fraction of the rule's R (Chan's r).
        source: The index of the channel that it is convolved with.
        target: The index of the channel that its growth is added to.
    """

    mu: float
    sigma: float
    beta: tuple[float, ...] = (1.0,)
    core: str = "polynomial"
    weight: float = 1
    radius: float = 1
    source: int = 0
    target: int = 0

    def __post_init__(self) -> None:
        _validate_fields(self)

    def compute_support_radius(self, R: float) -> int:
        """Return the largest offset along an axis at which the kernel can be nonzero."""
        return math.ceil(R * self.radius) - 1

    def compute_values(self, R: float) -> _FloatArray:
        """Return K on a square of side 2 reach + 1. It sums to 1, unless it is all 0."""
        reach = self.compute_support_radius(R)
        squares = np.arange(-reach, reach + 1) ** 2
        distances = np.sqrt(squares[:, None] + squares)
        position, ring = np.modf(len(self.beta) * distances / (R * self.radius))
        heights = np.take([*self.beta, 0.0], ring.astype(np.intp), mode="clip")
        values: _FloatArray = heights * CORES[self.core](position)
        return values / (values.sum() or 1.0)


@dataclass(frozen=True)
class Rule:
    """A rule with one kernel and one channel: ``A <- clip(A + (2 g(K * A) - 1) / T, 0, 1)``.

    The default `core` and `growth` are those of the HOLMES authors' runs.

    Attributes:
        R: The radius of the kernel K, in cells.
        T: Updates per unit of time.
        mu: The center of the growth function g.
        sigma: The width of g.
        beta: The heights of the kernel's rings, innermost first.
        core: The profile of a ring: "polynomial", "exponential", "step" or "staircase".
        growth: The shape of g: "gaussian", "polynomial" or "step".

    Raises:
        InputError: A value is out of range or not a number.
    """

    R: float
    T: float
    mu: float
    sigma: float
    beta: tuple[float, ...] = (1.0,)
    core: str = "polynomial"
    growth: str = "gaussian"

    def __post_init__(self) -> None:
        _validate_fields(self)

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """A tuple with the rule's single kernel, matching `MultiKernelRule.kernels`."""
        return (Kernel(self.mu, self.sigma, self.beta, self.core),)

    @property
    def channel_count(self) -> int:
        return 1


@dataclass(frozen=True)
class MultiKernelRule:
    """A rule with any number of kernels and channels.

    Each channel is updated as under a `Rule`, with the weighted mean of ``2 g(K * A) - 1`` over the
    kernels that target it. A channel that no kernel targets is constant.

    Attributes:
        R: The unit of the kernels' radii, in cells.
        T: Updates per unit of time.
        kernels: From 1 to `MAX_KERNELS` kernels.
        channel_count: The number of channels of a world.
        growth: The shape of every kernel's g: "gaussian", "polynomial" or "step".

    Raises:
        InputError: A value is out of range, or a kernel names a channel that does not exist.
    """

    R: float
    T: float
    kernels: tuple[Kernel, ...]
    channel_count: int = 1
    growth: str = "gaussian"

    def __post_init__(self) -> None:
        _validate_fields(self)
        kernels = tuple(self.kernels) if isinstance(self.kernels, Iterable) else ()
        if not 1 <= len(kernels) <= MAX_KERNELS or not all(isinstance(k, Kernel) for k in kernels):
            raise InputError(
                f"kernels: expected 1 to {MAX_KERNELS} Kernel objects, got {self.kernels!r:.80}"
            )
        object.__setattr__(self, "kernels", kernels)
        for index, kernel in enumerate(kernels):
            check_count(f"kernels[{index}].source", kernel.source, 0, self.channel_count - 1)
            check_count(f"kernels[{index}].target", kernel.target, 0, self.channel_count - 1)
        if compute_support_radius(self) >= MAX_RADIUS:
            raise InputError(
                f"kernels: expected R * radius of at most {MAX_RADIUS}, "
                f"got {self.R * max(kernel.radius for kernel in kernels):g}"
            )


type AnyRule = Rule | MultiKernelRule


def create_rule(
    R: float, T: float, kernels: Iterable[Kernel], channel_count: int, growth: str
) -> AnyRule:
    """Return a `Rule` if it can represent the arguments, and a `MultiKernelRule` otherwise."""
    rule = MultiKernelRule(R, T, tuple(kernels), channel_count, growth)
    first = rule.kernels[0]
    single = Rule(R, T, first.mu, first.sigma, first.beta, first.core, growth)
    return single if (single.kernels, 1) == (rule.kernels, channel_count) else rule


def compute_support_radius(rule: AnyRule) -> int:
    """Return the largest offset along an axis at which a kernel of `rule` can be nonzero."""
    return max(kernel.compute_support_radius(rule.R) for kernel in rule.kernels)


def _validate_fields(instance: Kernel | AnyRule) -> None:
    """Check the fields of `instance`, and convert its numbers to types that JSON can serialize."""
    for name, value in list(vars(instance).items()):
        if name == "beta":
            heights = tuple(value) if isinstance(value, Iterable) else ()
            if not 1 <= len(heights) <= MAX_RINGS:
                raise InputError(f"beta: expected 1 to {MAX_RINGS} ring heights, got {value!r:.80}")
            value = tuple(_validate_number(name, height) for height in heights)
        elif name in _NUMBER_RANGES:
            value = _validate_number(name, value)
        elif name in ("source", "target", "channel_count"):
            low = int(name == "channel_count")
            check_count(name, value, low, MAX_CHANNELS - 1 + low)
            value = int(value)
        elif name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(f"{name}: expected one of {', '.join(_CHOICES[name])}, got {value!r}")
        object.__setattr__(instance, name, value)


def _validate_number(name: str, value: object) -> float:
    low, high = _NUMBER_RANGES[name]
    number = value.item() if isinstance(value, np.generic) else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise InputError(f"{name}: expected a number from {low:g} to {high:g}, got {value!r:.80}")
    return number
