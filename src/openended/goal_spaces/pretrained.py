"""The two goal spaces whose encoder is a pretrained β-VAE."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from openended.behavior.patch import centre_patches
from openended.behavior.projection import Projection
from openended.goal_spaces.fixed import FixedSpace, read_space
from openended.goal_spaces.images import convert_to_gray_squares
from openended.representation.pretraining import load_encoder
from openended.storage.hdf5 import StateDict


def preprocess_patterns(patterns: np.ndarray, patch_side: int) -> np.ndarray:
    """Return the β-VAE's input: a patch at the centroid, or the image if `patch_side` is 0."""
    squares = convert_to_gray_squares(patterns)
    return centre_patches(squares, patch_side) if patch_side else squares


def encode_patterns(network: StateDict, patch_side: int) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function from patterns to the posterior means of `network`, on the CPU."""
    encode = load_encoder(network, "cpu")
    return lambda patterns: np.asarray(encode(preprocess_patterns(patterns, patch_side)))


def load_pretrained_space(path: Path, size: int) -> FixedSpace:
    """Load the pretrained space at `path`, whose fitted pattern size must equal `size`."""
    space = read_space(path, size)
    encode = encode_patterns(space["network"], space["patch_side"])
    project = Projection.from_state(space["projection"])
    return FixedSpace(lambda patterns: project(encode(patterns)), "fitted")
