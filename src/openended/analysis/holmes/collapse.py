"""Detecting encoders whose output barely depends on their input (posterior collapse)."""

import math

import numpy as np

ACTIVE = "active"
NEARLY_COLLAPSED = "nearly collapsed"
COLLAPSED = "collapsed"
UNMEASURED = "unmeasured"

# Limits on the largest standard deviation of a latent mean, in units of the latent scale. In the
# authors' trees every module lies either below 0.1 or at 0.36 or more.
COLLAPSED_BELOW = 0.1
ACTIVE_FROM = 0.2


def measure_latent_spread(means: np.ndarray, *, contrastive: bool) -> tuple[float, float]:
    """Return the largest standard deviation of a column of `means` (n, latent), and its unit.

    For a VAE the unit is 1, the standard deviation of its prior. A contrastive loss is invariant to
    the scale of the codes, so there the unit is their root mean square.
    """
    means = means.astype(np.float64)
    scale = math.sqrt(np.square(means).mean()) if contrastive else 1.0
    return float(means.std(axis=0).max()), scale


def classify_encoder(max_latent_sd: float, latent_scale: float) -> str:
    """Return the encoder state for a result of `measure_latent_spread`; NaN is `UNMEASURED`."""
    if math.isnan(max_latent_sd):
        return UNMEASURED
    if max_latent_sd == 0 or max_latent_sd < COLLAPSED_BELOW * latent_scale:
        return COLLAPSED
    return NEARLY_COLLAPSED if max_latent_sd < ACTIVE_FROM * latent_scale else ACTIVE
