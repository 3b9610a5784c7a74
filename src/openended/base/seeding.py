"""Random number generators, one independent stream for each seed, purpose and index."""

from enum import IntEnum, unique

import numpy as np


@unique
class Stream(IntEnum):
    """The purposes of randomness. Changing a value changes every result that draws from it."""

    ROLLOUT = 0
    MODEL_WEIGHTS = 1
    MODEL_TRAINING = 2
    MODEL_VALIDATION = 3
    MODEL_SPLITTING = 4
    POET = 5
    ANALYSIS = 6


def create_rng(seed: int, stream: Stream, *indices: int) -> np.random.Generator:
    """Return a generator that depends only on the arguments, so a checkpoint need not store it.

    `stream` and `indices`, each in [0, 2**32), form the spawn key of a `SeedSequence`. Different
    arguments therefore never give the same stream, even if they differ only by a trailing zero.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *indices)))
