"""The input table of each HOLMES figure that is derived from the summary tables.

Similarity tables have a row per pair. Their column `compared` says whether `first` and `second`
are training stages of one module or final modules of one tree.
"""

from statistics import geometric_mean

import pandas as pd

from openended.analysis.holmes.results import EXPLORATION, HolmesResults, select_final_rows
from openended.analysis.holmes.settings import SPACE_LABELS
from openended.analysis.seeds import select_first_seed

# The variants that the paper shows only outside Figure 5.
SIDE_VARIANTS = frozenset(
    {
        *("beta_vae", "beta_tcvae", "big_vae", "triplet_clr", "simclr", "holmes_no_connection"),
        *("holmes_only_lf", "holmes_only_gfi", "holmes_only_lfi", "holmes_only_recon"),
        *("bc_spectrum", "bc_elliptical", "bc_statistics", "bc_beta_vae", "bc_patch_beta_vae"),
    }
)
ALL_SPACES = "geometric mean"
MEAN_SHARE_COLUMNS = {
    "dead": "mean_dead_share",
    "slp": "mean_slp_share",
    "tlp": "mean_tlp_share",
    "failed": "mean_failed_share",
}


def list_main_variants(results: HolmesResults) -> list[str]:
    """Return the paper's five main variants and all variants that are not from the paper."""
    return [name for name in results.list_variants() if name not in SIDE_VARIANTS]


def tabulate_fixed_spaces(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 2's table: final diversity, also `relative` to each space's maximum."""
    variants, fixed = results.list_variants("random", "fixed"), results.list_variants("fixed")
    rows = results.select_rows("diversity", variants, subset="all", bins=results.bins.radar)
    rows = _select_rows_with_variant_seeds(select_final_rows(rows), fixed)
    best = rows.groupby("space")["diversity"].transform("max")
    return rows.assign(relative=rows["diversity"] / best)


def tabulate_explorers(results: HolmesResults) -> pd.DataFrame:
    """Return each exploration's final diversity, and its `ratio` to random search, by space.

    The ratio is to the mean of random search on the variant's seeds. Rows whose space is
    `ALL_SPACES` hold the geometric mean of an exploration's ratios.
    """
    rows = results.select_rows(
        "diversity", results.list_variants(), subset="all", bins=results.bins.main
    )
    rows = select_final_rows(rows[rows["space"].isin(list(SPACE_LABELS))])
    baseline = rows.loc[rows["variant"] == "random", ["seed", "space", "diversity"]]
    rows = rows[rows["variant"] != "random"].merge(
        baseline, on=["seed", "space"], suffixes=("", "_random")
    )
    random_means = rows.groupby(["variant", "space"])["diversity_random"].transform("mean")
    rows = rows.assign(ratio=(rows["diversity"] / random_means).astype(float))
    means = rows.groupby(["variant", "label", "seed"], sort=False)["ratio"].agg(geometric_mean)
    return pd.concat([rows, means.reset_index().assign(space=ALL_SPACES)], ignore_index=True)


def tabulate_diversity_curves(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 5's table: SLP and TLP diversity against the number of rollouts."""
    return results.select_class_diversity(list_main_variants(results), bins=results.bins.main)


def tabulate_user_spaces(results: HolmesResults) -> pd.DataFrame:
    """Return the diversity curves of Figure 5's variants in each user-defined space."""
    rows = results.select_rows("diversity", list_main_variants(results), bins=results.bins.main)
    return rows[~rows["space"].isin(list(SPACE_LABELS))]


def tabulate_bin_sweep(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 9's table: final SLP and TLP diversity against the number of bins."""
    return select_final_rows(results.select_class_diversity(list_main_variants(results)))


def tabulate_first_seed_similarity(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 3's table: CKA between VAE stages and between HOLMES modules, for one seed."""
    stages = _tabulate_stage_pairs(results, ["vae"])
    modules = results.select_module_pairs(results.list_variants("holmes"))
    return select_first_seed(pd.concat([stages, modules.assign(compared="modules")]))


def tabulate_module_stages(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 11's table: CKA between the stages of each HOLMES module, for one seed."""
    return select_first_seed(_tabulate_stage_pairs(results, ["holmes"]))


def tabulate_similarity_over_seeds(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 12's table: Figure 3's, plus all seeds' consecutive stages and module pairs."""
    stages = _tabulate_stage_pairs(results, ["vae"])
    in_first_seed = stages.index.isin(select_first_seed(stages).index)
    stages = stages[in_first_seed | (stages["second"] - stages["first"] == 1)]
    return pd.concat([stages, _tabulate_module_pairs(results, "holmes")])


def tabulate_baselines(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 13's table: stage CKA and diversity curves of the monolithic baselines.

    The variants that they are compared with are restricted to the seeds that some baseline has.
    """
    baselines = results.list_variants("monolithic", "contrastive")
    variants = [*baselines, *results.list_variants("random", "holmes", "guided")]
    curves = results.select_class_diversity(variants, bins=results.bins.main)
    curves = _select_rows_with_variant_seeds(curves, baselines)
    rows = pd.concat([select_first_seed(_tabulate_stage_pairs(results, baselines)), curves])
    return rows.assign(baseline=rows["variant"].isin(baselines))


def tabulate_connections(results: HolmesResults) -> pd.DataFrame:
    """Return Figure 14's table: CKA between modules for each set of lateral connections."""
    return pd.concat(_tabulate_module_pairs(results, family) for family in ("ablation", "holmes"))


def tabulate_outcomes(results: HolmesResults) -> pd.DataFrame:
    """Return the class counts or failure of each exploration, with each variant's mean shares."""
    variants = results.list_variants()
    rows = pd.concat(results.select_rows(table, variants) for table in ("classes", "failures"))
    rows = results.variants[["variant"]].merge(
        rows.astype(dict.fromkeys(MEAN_SHARE_COLUMNS, "Int64"))
    )
    counts = rows[list(MEAN_SHARE_COLUMNS)].astype(float)
    shares = counts.div(counts.sum(axis="columns"), axis="index")
    mean_shares = shares.groupby(rows["variant"]).transform("mean")
    return rows.join(mean_shares.rename(columns=MEAN_SHARE_COLUMNS))


def tabulate_training(results: HolmesResults) -> pd.DataFrame:
    """Return the training and validation losses of the first seed of each learned variant."""
    return select_first_seed(results.select_rows("training", results.list_variants()))


def _select_rows_with_variant_seeds(rows: pd.DataFrame, variants: list[str]) -> pd.DataFrame:
    """Return the `rows` of the seeds that at least one of `variants` has."""
    return rows[rows["seed"].isin(rows["seed"][rows["variant"].isin(variants)])]


def _tabulate_stage_pairs(results: HolmesResults, variants: list[str]) -> pd.DataFrame:
    """Return the CKA between stages, with the final `encoder_state` of each module."""
    rows = results.select_rows("stage_cka", variants).astype({"first": int, "second": int})
    states = results.select_rows("modules", variants)[[*EXPLORATION, "module", "encoder_state"]]
    return rows.merge(states, how="left").assign(compared="stages")


def _tabulate_module_pairs(results: HolmesResults, family: str) -> pd.DataFrame:
    """Return the module pairs of `family`, with the `mean_cka` of each variant's counted pairs."""
    pairs = results.select_module_pairs(results.list_variants(family))
    counted_cka = pairs["cka"].astype(float).where(pairs["counted"])
    mean_cka = counted_cka.groupby(pairs["variant"]).transform("mean")
    return pairs.assign(compared="modules", mean_cka=mean_cka)
