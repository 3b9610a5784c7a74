"""The claims of the HOLMES paper, each with its statistic and threshold.

This table does not depend on any run of this project. The published values are the same statistics
on the result files of the authors' release (github.com/flowersteam/holmes).
"""

from functools import partial
from pathlib import Path

from openended.analysis.claims import holmes_statistics as statistics
from openended.analysis.claims.verdicts import Claim, assess_claims
from openended.analysis.holmes.results import HolmesResults
from openended.analysis.holmes.settings import SPACE_LABELS
from openended.storage.tables import write_csv

_GOAL_SPACE_CLAIM = "Each explorer with a fixed goal space wins in its own space"
_PLASTICITY = "A monolithic VAE saturates, and contrastive encoders are unstable"
_MODULES = "HOLMES modules are dissimilar, and the lateral connections cause that"
_RANDOM = "HOLMES beats random search on both SLP and TLP diversity"
_BIAS = "Small VAEs favour SLPs, and BigVAE favours TLPs"
_GUIDANCE = "Guidance raises the diversity of the target class, and grows the tree towards it"
_BINS = "The ranking does not depend on the number of bins"

_LATE_CKA = "Mean CKA of consecutive stages, over the last 70% of the stages"
_BIAS_STATISTIC = "SLP diversity minus TLP diversity, each as a ratio to random search"
_SMALL_VAES = {"vae": "VAE", "beta_vae": "β-VAE", "beta_tcvae": "β-TCVAE"}
_LABELS = _SMALL_VAES | {"big_vae": "BigVAE", "triplet_clr": "TripletCLR", "simclr": "SimCLR"}

CLAIMS: tuple[Claim[HolmesResults], ...] = (
    *(
        Claim(
            _GOAL_SPACE_CLAIM,
            f"The {SPACE_LABELS[space]} explorer fills most bins of its space",
            "Its bins over those of the baseline with the highest mean, as counted in Figure 2",
            "above",
            1,
            published,
            partial(statistics.compute_goal_space_diversity_ratio, space=space),
            figure="figure_02",
        )
        for space, published in zip(SPACE_LABELS, (2.361, 1.577, 1.813, 2.821, 1.960), strict=True)
    ),
    *(
        Claim(
            _PLASTICITY,
            f"{_LABELS[variant]} saturates",
            _LATE_CKA,
            "above",
            0.95,
            published,
            partial(statistics.compute_late_stage_cka, variant=variant),
            figure="figure_12" if variant == "vae" else "figure_13",
        )
        for variant, published in zip(
            (*_SMALL_VAES, "big_vae"), (0.993, 0.985, 0.993, 0.976), strict=True
        )
    ),
    *(
        Claim(
            _PLASTICITY,
            f"{_LABELS[variant]} is unstable",
            _LATE_CKA,
            "below",
            0.9,
            published,
            partial(statistics.compute_late_stage_cka, variant=variant),
            figure="figure_13",
        )
        for variant, published in (("triplet_clr", 0.708), ("simclr", 0.782))
    ),
    Claim(
        _MODULES,
        "Modules are dissimilar",
        "Mean CKA over pairs of active final modules",
        "below",
        0.3,
        0.188,
        partial(statistics.compute_module_cka, variant="holmes"),
        figure="figure_12",
        headline=True,
    ),
    Claim(
        _MODULES,
        "Without connections, modules are more alike",
        "Mean CKA of modules with no connection, minus that with all four",
        "above",
        0,
        0.652,
        statistics.compute_connection_effect,
        figure="figure_14",
        headline=True,
    ),
    *(
        Claim(
            _MODULES,
            f"The {connection} connection matters more than lf and gfi",
            f"Mean CKA with only lf or only gfi (the lower), minus that with only {connection}",
            "above",
            0,
            published,
            partial(statistics.compute_connection_advantage, connection=connection),
            figure="figure_14",
        )
        for connection, published in (("lfi", 0.434), ("recon", 0.306))
    ),
    *(
        Claim(
            _RANDOM,
            f"HOLMES finds more diverse {subset.upper()}s",
            f"{subset.upper()} diversity as a ratio to random search",
            "above",
            1,
            published,
            partial(statistics.compute_ratio_to_random, variant="holmes", subset=subset),
            figure="figure_05",
            headline=True,
        )
        for subset, published in (("slp", 2.278), ("tlp", 1.162))
    ),
    *(
        Claim(
            _BIAS,
            f"{_LABELS[variant]} favours SLPs",
            _BIAS_STATISTIC,
            "above",
            0,
            published,
            partial(statistics.compute_slp_bias, variant=variant),
            figure="figure_13",
        )
        for variant, published in zip(_SMALL_VAES, (2.017, 1.706, 1.862), strict=True)
    ),
    Claim(
        _BIAS,
        "BigVAE favours TLPs",
        _BIAS_STATISTIC,
        "below",
        0,
        -0.219,
        partial(statistics.compute_slp_bias, variant="big_vae"),
        figure="figure_13",
    ),
    *(
        Claim(
            _BIAS,
            f"{_LABELS[variant]} does so at the expense of {subset.upper()}s",
            f"{subset.upper()} diversity as a ratio to random search",
            "below",
            1,
            published,
            partial(statistics.compute_ratio_to_random, variant=variant, subset=subset),
            figure="figure_13",
        )
        for variant, subset, published in (
            ("vae", "tlp", 0.905),
            ("beta_vae", "tlp", 1.018),
            ("beta_tcvae", "tlp", 0.955),
            ("big_vae", "slp", 1.071),
        )
    ),
    *(
        Claim(
            _GUIDANCE,
            f"Guidance towards {subset.upper()}s raises their diversity",
            f"{subset.upper()} diversity as a ratio to random search, guided minus unguided",
            "above",
            0,
            published,
            partial(statistics.compute_guidance_gain, subset=subset),
            figure="figure_05",
        )
        for subset, published in (("slp", 0.554), ("tlp", 0.166))
    ),
    *(
        Claim(
            _GUIDANCE,
            f"The tree grows towards {subset.upper()}s",
            f"Splits above the average {subset.upper()} less those above the average {other}, "
            "guided minus unguided (published: seed 0 only)",
            "above",
            0,
            published,
            partial(statistics.compute_depth_gain, subset=subset),
            figure="figure_16" if subset == "slp" else "figure_17",
        )
        for subset, other, published in (("slp", "TLP", 1.639), ("tlp", "SLP", 1.799))
    ),
    *(
        Claim(
            _BINS,
            f"The five main explorers keep their order on {subset.upper()}s",
            "Mean Kendall's τ between the ranking at the usual bin count and at each other count "
            "(published: of the means over seeds, at 7 counts)",
            "above",
            0.8,
            published,
            partial(statistics.compute_rank_agreement, subset=subset),
            figure="figure_09",
        )
        for subset, published in (("slp", 1.0), ("tlp", 0.933))
    ),
)


def write_claims(results: HolmesResults, path: Path, *, scale: str) -> None:
    """Assess `CLAIMS` on `results`, and write the table to `path`."""
    write_csv(path, assess_claims(CLAIMS, results, paper="HOLMES", scale=scale))
