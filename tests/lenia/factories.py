"""Rules and states that several test modules use."""

import numpy as np

from openended.lenia import Creature, Kernel, MultiKernelRule, Rule

LIFE = Rule(R=2, T=1, mu=0.35, sigma=0.07, core="staircase", growth="step")
LIFE_GLIDER = Creature("glider", "", LIFE, [[0, 1, 0], [0, 0, 1], [1, 1, 1]])


def create_noise(*shape):
    return np.random.default_rng(shape).random(shape, dtype=np.float32)


def sample_multi_kernel_rule(rng, channel_count, R):
    """Return 1 to 7 kernels between random channels, so some channels may have none."""
    kernels = [
        Kernel(
            *rng.uniform(0.05, 0.5, 2),
            beta=rng.uniform(0.1, 1, rng.integers(1, 4)),
            core=str(rng.choice(["polynomial", "exponential"])),
            weight=rng.choice([0, 1, rng.random()]),
            radius=rng.uniform(0.5, 1),
            source=rng.integers(channel_count),
            target=rng.integers(channel_count),
        )
        for _ in range(rng.integers(1, 8))
    ]
    growth = str(rng.choice(["gaussian", "polynomial"]))
    return MultiKernelRule(R, rng.uniform(1, 10), kernels, channel_count, growth)
