"""The statistics of the HOLMES claims. Each public function returns a series indexed by seed."""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from openended.analysis.claims.verdicts import (
    InvalidEvidence,
    NoEvidence,
    compute_paired_difference,
    select_shared_seeds,
)
from openended.analysis.holmes.collapse import ACTIVE
from openended.analysis.holmes.results import HolmesResults, select_final_rows
from openended.analysis.holmes.settings import CLASS_SPACES, SPACE_LABELS
from openended.analysis.seeds import compute_mean_and_std

MAIN_VARIANTS = ("random", "vae", "holmes", "holmes_slp", "holmes_tlp")


def compute_goal_space_diversity_ratio(results: HolmesResults, space: str) -> pd.Series:
    """Divide the diversity in `space` of ``bc_{space}`` by that of the best other bc variant."""
    explorers = [space, *(name for name in SPACE_LABELS if name != space)]
    variant_values, *baselines = select_shared_seeds(
        *(
            _get_final_diversity(results, f"bc_{name}", space, "all", results.bins.radar)
            for name in explorers
        )
    )
    return variant_values / max(baselines, key=pd.Series.mean)


def compute_late_stage_cka(results: HolmesResults, variant: str) -> pd.Series:
    """Average the CKA of consecutive stages over the last 70% of stages (paper: 15 to 49).

    The value is NaN for a seed whose final encoder is not active.
    """
    rows = _select_complete_rows(results, "stage_cka", variant)
    rows = rows.astype({"first": int, "second": int})
    is_late = rows["first"] * 10 >= rows["first"].max() * 3
    active = results.select_rows("modules", [variant], encoder_state=ACTIVE)
    is_consecutive = rows["second"] - rows["first"] == 1
    return _compute_mean_cka(rows, is_late & is_consecutive & rows["seed"].isin(active["seed"]))


def compute_module_cka(results: HolmesResults, variant: str) -> pd.Series:
    """Average the CKA over the distinct pairs of a tree's active final modules.

    The value is NaN for a seed with fewer than two active modules.
    """
    if (_select_complete_rows(results, "modules", variant)["module"] == "0").all():
        raise NoEvidence(f"the tree of {variant} never split")
    pairs = results.select_module_pairs([variant])
    return _compute_mean_cka(pairs, pairs["counted"])


def compute_connection_effect(results: HolmesResults) -> pd.Series:
    """Return the module CKA without lateral connections minus that with all of them."""
    return compute_paired_difference(
        compute_module_cka(results, "holmes_no_connection"), compute_module_cka(results, "holmes")
    )


def compute_connection_advantage(results: HolmesResults, connection: str) -> pd.Series:
    """Return the lower module CKA of the lf-only and gfi-only variants minus `connection`'s."""
    variant_values, *early = select_shared_seeds(
        *(compute_module_cka(results, f"holmes_only_{name}") for name in (connection, "lf", "gfi"))
    )
    # A baseline with an undefined seed sorts first, so that the result is undefined too.
    best_baseline = min(early, key=lambda values: (values.notna().all(), values.mean()))
    return best_baseline - variant_values


def compute_ratio_to_random(results: HolmesResults, variant: str, subset: str) -> pd.Series:
    """Divide the final diversity of the class `subset` by that of random search."""
    variant_values, random = select_shared_seeds(
        *(
            _get_final_diversity(results, name, CLASS_SPACES[subset], subset, results.bins.main)
            for name in (variant, "random")
        )
    )
    return variant_values / random


def compute_guidance_gain(results: HolmesResults, subset: str) -> pd.Series:
    """Return `compute_ratio_to_random` of HOLMES guided to `subset` minus that of unguided."""
    return compute_paired_difference(
        *(compute_ratio_to_random(results, name, subset) for name in (f"holmes_{subset}", "holmes"))
    )


def compute_slp_bias(results: HolmesResults, variant: str) -> pd.Series:
    """Return `compute_ratio_to_random` of `variant` for SLPs minus that for TLPs."""
    return compute_paired_difference(
        *(compute_ratio_to_random(results, variant, subset) for subset in ("slp", "tlp"))
    )


def compute_depth_gain(results: HolmesResults, subset: str) -> pd.Series:
    """Return the increase in leaf depth of `subset` under guidance, relative to the other class.

    Guidance also makes `subset` more frequent and the tree less balanced. Neither changes this
    contrast unless the new splits lie on the paths that the patterns of `subset` take.
    """
    (other,) = CLASS_SPACES.keys() - {subset}
    contrasts = []
    for variant in (f"holmes_{subset}", "holmes"):
        leaves = _select_complete_rows(results, "modules", variant).query("is_leaf")
        counts = leaves[[subset, other]]
        splits = counts.mul(leaves["module"].str.len() - 1, axis=0)
        depth = splits.groupby(leaves["seed"]).sum() / counts.groupby(leaves["seed"]).sum()
        contrasts.append(depth[subset] - depth[other])
    return compute_paired_difference(*contrasts)


def compute_rank_agreement(results: HolmesResults, subset: str) -> pd.Series:
    """Average Kendall's τ-b between the ranking at `bins.main` and those at other bin counts."""
    rows = pd.concat(
        _select_complete_rows(results, "diversity", name, space=CLASS_SPACES[subset], subset=subset)
        for name in MAIN_VARIANTS
    )
    rows = select_final_rows(rows)
    counts = rows.pivot(index=["seed", "bins"], columns="variant", values="diversity")
    agreement = {}
    for seed, table in counts.dropna().groupby("seed"):
        is_main = table.index.get_level_values("bins") == results.bins.main
        if is_main.all():
            raise NoEvidence("only one bin count was measured")
        taus = [kendalltau(table[is_main], other).statistic for other in table[~is_main].to_numpy()]
        agreement[seed] = np.mean(taus)
    return pd.Series(agreement, dtype=float)


def _select_complete_rows(
    results: HolmesResults, table: str, variant: str, **values: object
) -> pd.DataFrame:
    """Return the rows of `variant`, or raise if any of its seeds is missing from `table`."""
    if variant not in results.list_variants():
        raise NoEvidence(f"{variant} was not run")
    if failed := list(results.failures["seed"][results.failures["variant"] == variant]):
        raise InvalidEvidence(f"{variant} failed for seed {', '.join(map(str, failed))}")
    rows = results.select_rows(table, [variant], **values)
    seeds = set(results.select_rows("classes", [variant])["seed"])
    if missing := sorted(seeds - set(rows["seed"])):
        raise InvalidEvidence(f"{variant} never trained for seed {', '.join(map(str, missing))}")
    return rows


def _get_final_diversity(
    results: HolmesResults, variant: str, space: str, subset: str, bins: int
) -> pd.Series:
    rows = _select_complete_rows(
        results, "diversity", variant, space=space, subset=subset, bins=bins
    )
    return select_final_rows(rows).set_index("seed")["diversity"].astype(float)


def _compute_mean_cka(rows: pd.DataFrame, mask: pd.Series) -> pd.Series:
    """Average `rows[mask]` by seed. A seed with no such row, or with a NaN, gets NaN."""
    return compute_mean_and_std(rows[mask], "seed", "cka")["mean"].reindex(rows["seed"].unique())
