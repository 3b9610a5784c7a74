"""The random number generators of the analysis, which are independent of exploration seeds."""

from enum import IntEnum, unique

import numpy as np

from openended.base.seeding import Stream, create_rng


@unique
class Purpose(IntEnum):
    """The first index of a random stream. Changing a value changes all results that use it."""

    REFERENCE_SETS = 0
    STUDY_ORDER = 1
    STUDY_SETS = 2
    DIVERSE_SELECTION = 3


def create_analysis_rng(purpose: Purpose, *indices: int) -> np.random.Generator:
    """Return a generator that depends only on `purpose` and `indices`."""
    return create_rng(0, Stream.ANALYSIS, purpose, *indices)
