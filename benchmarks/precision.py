"""Loss curves in bfloat16 beside float32: ``python -m benchmarks.precision [cpu|cuda]``.

Both precisions train on the living patterns of a random Lenia exploration, from the same weights
and with the same draws. Training amplifies any rounding, so for scale a second float32 run starts
from weights that differ by one part in a million.
"""

import sys
from typing import NamedTuple

import numpy as np

import openended
from openended.representation import MonolithSettings, TrainingSettings, create
from tests.representation.factories import split_leaf

SEED = 0
TARGET = 0.02
PERTURBATION = 1e-6
# A curve has a point for each tenth of the training: the mean loss of its epochs.
POINT_COUNT = 10


class Case(NamedTuple):
    model: str
    size: int
    pattern_count: int
    batch_size: int
    epochs: int
    split: bool = False
    """Whether the root splits half-way."""


CPU_CASES = (
    Case("holmes", 256, 64, 16, 30),
    Case("holmes", 64, 256, 64, 60, split=True),
    Case("vae", 64, 256, 64, 40),
    Case("beta_tcvae", 64, 256, 64, 40),
    Case("simclr", 64, 256, 64, 40),
)
GPU_CASES = tuple(
    case._replace(size=256, pattern_count=512, batch_size=128) for case in CPU_CASES[1:]
)


def generate_living_patterns(size, count):
    scale = "paper" if size == 256 else "laptop"
    history = openended.explore("random", scale=scale, seed=SEED, runs=2 * count)
    return history.read_patterns(np.flatnonzero(history.categories)[:count])


def compute_loss_curve(case, patterns, device, precision, perturbation=0.0):
    training = TrainingSettings(batch_size=case.batch_size, precision=precision)
    narrow = MonolithSettings(channels=24, hidden=128) if case.size < 256 else None
    model = create(
        case.model, size=case.size, seed=SEED, device=device, training=training, monolith=narrow
    )
    model.network.stack.parts["encoder"].detach().mul_(1 + perturbation)
    losses = []
    for epoch in range(case.epochs):
        if case.split and epoch == case.epochs // 2:
            split_leaf(model, "0", patterns, SEED)
        losses.append(np.mean([record.loss for record in model.fit(patterns, 1)]))
    return np.reshape(losses, (POINT_COUNT, -1)).mean(1)


def main(device="cpu"):
    if create("vae", size=16, device=device).precision != "bfloat16":
        print(f"This {device} has no bfloat16, so it trains in float32.")
        return
    for case in CPU_CASES if device == "cpu" else GPU_CASES:
        patterns = generate_living_patterns(case.size, case.pattern_count)
        exact = compute_loss_curve(case, patterns, device, "float32")
        gaps = np.abs(compute_loss_curve(case, patterns, device, "bfloat16") / exact - 1)
        drift = np.abs(
            compute_loss_curve(case, patterns, device, "float32", PERTURBATION) / exact - 1
        )
        print(
            f"{case.model}{' with a split' * case.split}, {case.size}x{case.size}, "
            f"{len(patterns)} patterns, {case.epochs} epochs, loss {exact[0]:.4g} to "
            f"{exact[-1]:.4g}: bfloat16 differs by {gaps.mean():.2%} on average and "
            f"{gaps.max():.2%} at most (target {TARGET:.0%}: "
            f"{'met' if gaps.max() <= TARGET else 'MISSED'}); "
            f"perturbed float32 by {drift.mean():.2%} and {drift.max():.2%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
