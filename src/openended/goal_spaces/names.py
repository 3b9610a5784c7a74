"""The names of the built-in goal spaces, among them the paper's five analytic spaces."""

from typing import Literal, get_args

Descriptor = Literal["spectrum", "elliptical", "statistics"]
PretrainedSpace = Literal["beta_vae", "patch_beta_vae"]
Space = Literal[Descriptor, PretrainedSpace]
DESCRIPTORS: tuple[Descriptor, ...] = get_args(Descriptor)
PRETRAINED_SPACES: tuple[PretrainedSpace, ...] = get_args(PretrainedSpace)
SPACES: tuple[Space, ...] = get_args(Space)

APPEARANCE = "appearance"
MOTION = "motion"
GENERIC_SPACES = ("thumbnail", "center_patch", "frequency_bands", "silhouette")
FITTED_PREFIX = "fitted:"
"""Precedes a name in `SPACES`. Without it, a name in `DESCRIPTORS` means the raw features."""
HUB_PREFIX = "hf:"
"""Precedes the name or the directory of a pretrained image model."""

FIXED_SPACES = (
    APPEARANCE,
    MOTION,
    *GENERIC_SPACES,
    *DESCRIPTORS,
    *(FITTED_PREFIX + name for name in SPACES),
)
