"""Lenia beside a plain torch.fft loop and CAX: ``python -m benchmarks.lenia``.

All apply 199 updates of the same random rules to the same CPPN states, on one thread. Our time
includes building the kernels; the peers receive theirs, and CAX is compiled beforehand.
"""

import os
from functools import partial
from itertools import islice

import jax.numpy as jnp
import numpy as np
import torch
from cax.cs import lenia as cax

import openended
from benchmarks.harness import measure_cpu_seconds, measure_wall_seconds, report_comparison
from openended.base.runtime import get_thread_count
from openended.lenia import LeniaSettings, simulate
from openended.lenia.parameters import decode_parameters, sample_parameters
from openended.metrics.arrays import add_channel_axis
from tests.lenia.oracle import create_toroidal_kernel

STEPS = 199
EXPLORATION_ROLLOUTS = 300
# The ranges of Chan's multi-channel creatures.
MULTI_CHANNEL = {"R": (10, 35), "T": (10, 10), "mu": (0.1, 0.5), "sigma": (0.01, 0.2)}


def get_kernel_values(rule, name):
    return np.array([getattr(kernel, name) for kernel in rule.kernels])


def compute_rates(rule):
    """Return the (channels, kernels) matrix that maps growth to the change of each channel."""
    is_target = np.arange(rule.channel_count)[:, None] == get_kernel_values(rule, "target")
    weights = is_target * get_kernel_values(rule, "weight")
    return weights / weights.sum(axis=1, keepdims=True) / rule.T


def create_torch_loop(initial, rule):
    """Return a function of `steps` that transforms all channels and all kernels in one batch."""
    shape = initial.shape[1:]
    kernels = np.array([create_toroidal_kernel(kernel, rule.R, shape) for kernel in rule.kernels])
    spectra = torch.fft.rfft2(torch.from_numpy(kernels).float())
    sources = torch.from_numpy(get_kernel_values(rule, "source"))
    rates = torch.from_numpy(compute_rates(rule)).float()
    mu, sigma = (
        torch.from_numpy(get_kernel_values(rule, name)).float()[:, None, None]
        for name in ("mu", "sigma")
    )
    is_single = len(kernels) == 1

    def run_steps(steps=STEPS):
        cells = torch.from_numpy(initial)
        for _ in range(steps):
            spectrum = torch.fft.rfft2(cells)
            spectrum = spectrum if is_single else spectrum[sources]
            potential = torch.fft.irfft2(spectrum * spectra, s=shape)
            growth = 2 * torch.exp(-((potential - mu) ** 2) / (2 * sigma**2)) - 1
            change = growth / rule.T if is_single else torch.tensordot(rates, growth, 1)
            cells = torch.clamp(cells + change, 0, 1)
        return cells.numpy()

    return run_steps


def create_cax_loop(initial, rule):
    heights = [[*kernel.beta, np.nan, np.nan][:3] for kernel in rule.kernels]
    source, target, radius, mu, sigma = (
        jnp.array(get_kernel_values(rule, name) * factor)
        for name, factor in {"source": 1, "target": 1, "radius": 1.0, "mu": 1, "sigma": 1}.items()
    )
    rates = compute_rates(rule).sum(axis=0)
    parameters = cax.LeniaRuleParams(
        channel_source=source,
        channel_target=target,
        weight=jnp.array(rates),
        kernel_params=cax.LeniaKernelParams(r=radius, beta=jnp.array(heights)),
        growth_params=cax.LeniaGrowthParams(mean=mu, std=sigma),
    )
    # CAX normalizes the weights over all channels, which T cancels. As arrays, R and T cause no
    # recompilation for each rule.
    world = cax.Lenia(
        spatial_dims=initial.shape[1:],
        channel_size=len(initial),
        R=jnp.float32(rule.R),
        T=jnp.float32(1 / rates.sum()),
        kernel_fn=cax.polynomial_kernel_fn,
        rule_params=parameters,
    )
    cells = jnp.asarray(initial.transpose(1, 2, 0))
    return lambda steps=STEPS: np.asarray(world(cells, num_steps=steps)).transpose(2, 0, 1)


PEERS = {"torch.fft": create_torch_loop, "CAX": create_cax_loop}


def generate_worlds(settings, rng, skip_stationary):
    while True:
        initial, rule = decode_parameters(sample_parameters(settings, rng), settings)
        initial = add_channel_axis(initial).astype(np.float32)
        final_frames = (simulate(initial, rule, steps) for steps in (STEPS - 1, STEPS))
        if not (skip_stationary and np.array_equal(*final_frames)):
            yield initial, rule


def compare_simulators(settings, count, rng, *, skip_stationary=True, targets=(1, 1)):
    """Report our rate beside each peer's, and return the torch loop's rollouts per second."""
    seconds = dict.fromkeys(["ours", *PEERS], 0.0)
    worlds = islice(generate_worlds(settings, rng, skip_stationary), count)
    for index, (initial, rule) in enumerate(worlds):
        runs = {"ours": partial(simulate, initial, rule)}
        runs |= {name: create_loop(initial, rule) for name, create_loop in PEERS.items()}
        for name, run in runs.items():
            if index == 0:
                run()
            seconds[name] += measure_cpu_seconds(run)
        if index == 0 and all(kernel.compute_values(rule.R).any() for kernel in rule.kernels):
            tolerance = 1e-5 / get_kernel_values(rule, "sigma").min()
            for name in PEERS:
                np.testing.assert_allclose(runs[name](1), runs["ours"](1), atol=tolerance)
    label = f"Lenia, {settings.size}x{settings.size}, "
    if len(rule.kernels) > 1:
        label += f"{settings.channels} channels, {len(rule.kernels)} kernels, "
    label += "rules that do not settle" if skip_stationary else "random rules"
    for name, target in zip(PEERS, targets, strict=True):
        report_comparison(
            label, "rollouts/s", count / seconds["ours"], name, count / seconds[name], target
        )
    return count / seconds["torch.fft"]


def main() -> None:
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    threads, rng = get_thread_count(), np.random.default_rng()
    torch.set_num_threads(1)
    torch_rate = compare_simulators(LeniaSettings(), 40, rng, skip_stationary=False, targets=(5, 4))
    for size, count in ((256, 10), (64, 30), (100, 20), (512, 3)):
        compare_simulators(LeniaSettings(size=size), count, rng)
    for size, self_kernels, count in ((128, 1, 10), (128, 3, 6), (256, 1, 4)):
        settings = LeniaSettings(size=size, channels=3, self_kernels=self_kernels, **MULTI_CHANNEL)
        compare_simulators(settings, count, rng, targets=(4, 2))

    explore = partial(openended.explore, "random", scale="paper", seed=int(rng.integers(2**32)))
    explore(runs=2)
    explore = partial(explore, runs=EXPLORATION_ROLLOUTS)
    rate = EXPLORATION_ROLLOUTS / measure_cpu_seconds(partial(explore, threads=1))
    label = "Random exploration: CPPN, rollout, class, motion, storing"
    report_comparison(label, "rollouts/s", rate, "the torch.fft loop alone", torch_rate, 3)
    if threads > 1:
        many, one = (
            EXPLORATION_ROLLOUTS / measure_wall_seconds(partial(explore, threads=n))
            for n in (threads, 1)
        )
        report_comparison(
            f"Random exploration on {threads} threads", "rollouts/s", many, "one thread", one
        )


if __name__ == "__main__":
    main()
