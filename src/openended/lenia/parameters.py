"""Sampling, mutation and decoding of a rollout's parameters, for Lenia and Flow-Lenia.

Parameters are a dictionary that JSON serializes without loss. It has the fields of a rule, and the
initial state as either a CPPN (``genome``) or run-length text (``cells``). With several channels,
either of these is a list with one entry per channel.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError
from openended.cppn.genome import Genome
from openended.lenia.creatures import Creature, pad_centered
from openended.lenia.initial import mutate_genome, perturb_weights, render_genome, sample_genome
from openended.lenia.rule import AnyRule, Kernel, MultiKernelRule, Rule, create_rule
from openended.lenia.runlength import decode_cells, encode_cells
from openended.lenia.settings import LeniaSettings
from openended.metrics.arrays import add_channel_axis

type Parameters = dict[str, Any]

# Keys in stored parameters.
_RULE_KEYS = ("R", "T", "mu", "sigma", "beta", "core", "growth")
_MULTI_KERNEL_RULE_KEYS = ("R", "T", "kernels", "channel_count", "growth")
_KERNEL_KEYS = ("mu", "sigma", "beta", "core", "weight", "radius", "source", "target")
_STATE_KEYS = ("genome", "cells")


def sample_parameters(settings: LeniaSettings, rng: np.random.Generator) -> Parameters:
    """Sample a rule uniformly from the ranges in `settings`, and one genome per channel."""
    R, T = (int(rng.integers(*limits, endpoint=True)) for limits in (settings.R, settings.T))
    # This is the order of the kernels in Chan's program.
    channels = range(settings.channels)
    links = [(channel, channel) for channel in channels for _ in range(settings.self_kernels)]
    links += [pair for pair in permutations(channels, 2) for _ in range(settings.cross_kernels)]
    kernels = []
    for source, target in links:
        mu, sigma = rng.uniform(*settings.mu), rng.uniform(*settings.sigma)
        beta = tuple(rng.random(rng.integers(*settings.rings, endpoint=True)))
        weight = rng.uniform(*settings.weight) if len(links) > 1 else 1
        radius = rng.uniform(*settings.radius) if len(links) > 1 else 1
        kernels.append(Kernel(mu, sigma, beta, settings.core, weight, radius, source, target))
    rule = create_rule(R, T, kernels, settings.channels, "gaussian")
    return _encode_parameters(rule, "genome", [sample_genome(rng).to_dict() for _ in channels])


def mutate_parameters(
    parameters: Mapping[str, Any],
    settings: LeniaSettings,
    rng: np.random.Generator,
    strength: float | None,
) -> Parameters:
    """Return a mutated copy of `parameters`; see `Lenia.mutate` for `strength`."""
    if strength is not None and not 0 < strength < math.inf:
        raise InputError(f"strength: expected a finite number above 0, got {strength}")
    rule, noise = (
        _mutate_rule(decode_rule(parameters), settings, rng, strength or 1),
        settings.mutation,
    )

    def mutate_cells(text: str) -> str:
        cells = decode_cells(text)
        noisy = cells + (cells > 0) * rng.normal(0, (strength or 1) * noise.cells, cells.shape)
        return encode_cells(noisy.clip(0, 1))

    def mutate_cppn(record: Mapping[str, Any]) -> dict[str, Any]:
        genome = Genome.from_dict(record)
        if strength is None or rng.random() < strength:
            genome = mutate_genome(genome, rng)
        if strength is not None:
            genome = perturb_weights(genome, strength * noise.weights, rng)
        return genome.to_dict()

    key, entries = _get_state_entries(parameters, rule)
    mutated = [mutate_cells(entry) if key == "cells" else mutate_cppn(entry) for entry in entries]
    return _encode_parameters(rule, key, mutated)


def encode_creature(creature: Creature) -> Parameters:
    """Return parameters with the rule and the cells of `creature`."""
    texts = [encode_cells(channel) for channel in add_channel_axis(creature.cells)]
    return _encode_parameters(creature.rule, "cells", texts)


def decode_rule(parameters: Mapping[str, Any]) -> AnyRule:
    """Return the rule in `parameters`."""
    fields = {key: value for key, value in parameters.items() if key not in _STATE_KEYS}
    if len(parameters) != len(fields) + 1:
        raise InputError(f"parameters: expected either genome or cells, got {list(parameters)}")
    try:
        if "kernels" not in fields:
            return Rule(**fields)
        kernels = tuple(Kernel(**kernel) for kernel in fields.pop("kernels"))
        return MultiKernelRule(kernels=kernels, **fields)
    except TypeError as error:
        raise InputError(f"parameters: expected the fields of a rule ({error})") from error


def decode_parameters(
    parameters: Mapping[str, Any], settings: LeniaSettings
) -> tuple[NDArray[np.floating], AnyRule]:
    """Return the initial state, of shape ``settings.observation_shape``, and the rule."""
    rule = decode_rule(parameters)
    if rule.channel_count != settings.channels:
        raise InputError(
            f"channels: the rule has {rule.channel_count}, but the setting lenia.channels is "
            f"{settings.channels}"
        )
    key, entries = _get_state_entries(parameters, rule)
    if key == "cells":
        channels: Any = [decode_cells(text) for text in entries]
        return Creature("cells", "", rule, channels).world(settings.size), rule
    channels = [_render_channel(Genome.from_dict(entry), rule.R, settings) for entry in entries]
    return np.reshape(channels, settings.observation_shape), rule


def _render_channel(genome: Genome, R: float, settings: LeniaSettings) -> NDArray[np.float64]:
    if settings.initial_radius is None:
        return render_genome(genome, settings.size)
    diameter = min(math.ceil(2 * settings.initial_radius * R), settings.size)
    offsets = np.arange(diameter) - (diameter - 1) / 2
    disk = render_genome(genome, diameter) * (np.hypot(offsets[:, None], offsets) <= diameter / 2)
    return pad_centered(disk, (settings.size, settings.size))


def _mutate_rule(
    rule: AnyRule, settings: LeniaSettings, rng: np.random.Generator, scale: float
) -> AnyRule:
    noise = settings.mutation

    def perturb_value(value: float, deviation: float, limits: tuple[float, float]) -> float:
        # A value of an imported creature may lie outside `limits`; it never moves farther out.
        low, high = min(limits[0], value), max(limits[1], value)
        return float(min(max(rng.normal(value, deviation), low), high))

    def mutate_kernel(kernel: Kernel) -> Kernel:
        mu = perturb_value(kernel.mu, scale * noise.mu, settings.mu)
        sigma = perturb_value(kernel.sigma, scale * noise.sigma, settings.sigma)
        beta = tuple(perturb_value(height, scale * noise.beta, (0, 1)) for height in kernel.beta)
        weight, radius = kernel.weight, kernel.radius
        if isinstance(rule, MultiKernelRule):
            weight = perturb_value(weight, scale * noise.weight, settings.weight)
            radius = perturb_value(radius, scale * noise.radius, settings.radius)
        return replace(kernel, mu=mu, sigma=sigma, beta=beta, weight=weight, radius=radius)

    R = round(perturb_value(rule.R, noise.R, settings.R))
    T = round(perturb_value(rule.T, noise.T, settings.T))
    return create_rule(R, T, map(mutate_kernel, rule.kernels), rule.channel_count, rule.growth)


def _encode_parameters(rule: AnyRule, state_key: str, entries: list[Any]) -> Parameters:
    def encode_fields(instance: AnyRule | Kernel, keys: tuple[str, ...]) -> Parameters:
        fields = {key: getattr(instance, key) for key in keys}
        return fields | ({"beta": list(fields["beta"])} if "beta" in fields else {})

    if isinstance(rule, Rule):
        fields = encode_fields(rule, _RULE_KEYS)
    else:
        kernels = [encode_fields(kernel, _KERNEL_KEYS) for kernel in rule.kernels]
        fields = encode_fields(rule, _MULTI_KERNEL_RULE_KEYS) | {"kernels": kernels}
    return fields | {state_key: entries[0] if len(entries) == 1 else entries}


def _get_state_entries(parameters: Mapping[str, Any], rule: AnyRule) -> tuple[str, list[Any]]:
    """Return the key of the initial state in `parameters`, and its entry for each channel."""
    key = "cells" if "cells" in parameters else "genome"
    entries = parameters[key] if isinstance(parameters[key], list) else [parameters[key]]
    if len(entries) != rule.channel_count:
        raise InputError(
            f"parameters: expected one {key} entry per channel, {rule.channel_count} in total, "
            f"got {len(entries)}"
        )
    return key, entries
