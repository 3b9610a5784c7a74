"""Counts, shares and means over seeds, computed from the tables of all runs."""

from collections.abc import Mapping

import pandas as pd

from openended.analysis.atep.columns import RUN_COLUMNS


def add_aggregates(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return `tables` with the aggregate columns and tables that the figures draw."""
    costs, actions = tables["costs"], tables["actions"]
    run_totals = costs.groupby(RUN_COLUMNS)[["episodes", "steps"]].transform("sum")
    costs = costs.assign(
        run_episodes=run_totals["episodes"],
        run_steps=run_totals["steps"],
        pooled_share=_compute_pooled_share(costs, ["method"], "purpose", "episodes"),
    )
    actions = _add_seed_means(actions, ["joint", "action"], ["share"])
    return {
        **tables,
        "progress": _add_seed_means(tables["progress"], ["iteration"], ["episodes"]),
        "costs": _add_seed_means(costs, [], ["run_episodes", "run_steps"]),
        "transfers": _add_seed_means(tables["transfers"], [], ["acceptance", "applied"]),
        "actions": _add_seed_means(actions, ["joint"], ["deviation"]),
        "suite_shares": compute_suite_shares(tables["suite"]),
        "within_bands": _count_within_bands(tables["within"]),
        "across_bands": _count_across_bands(tables["across"]),
    }


def select_best_agents(across: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the row of `across` with the highest `column` per run, `host` and `environment`."""
    ranked = across.sort_values(column, ascending=False, kind="stable")
    best = ranked.drop_duplicates([*RUN_COLUMNS, "host", "environment"]).index
    return across[across.index.isin(best)]


def _add_seed_means(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """Add ``mean_COLUMN``, the mean over the rows with the same method and `keys`."""
    groups = table.groupby(["method", *keys])
    return table.assign(**{f"mean_{name}": groups[name].transform("mean") for name in columns})


def _compute_pooled_share(
    table: pd.DataFrame, keys: list[str], part: str, column: str
) -> pd.Series:
    """Return the sum of `column` per `keys` and `part` divided by its sum per `keys`, per row."""
    part_totals = table.groupby([*keys, part])[column].transform("sum")
    return part_totals / table.groupby(keys)[column].transform("sum")


def compute_suite_shares(suite: pd.DataFrame) -> pd.DataFrame:
    """Return the share of terrains solved by each run and stage, for each kind and for "all"."""
    rows = pd.concat([suite.assign(kind="all"), suite]).astype({"solved": float})
    groups = rows.groupby([*RUN_COLUMNS, "iteration", "episodes", "kind"], sort=False)
    shares = groups["solved"].mean().reset_index(name="share")
    return _add_seed_means(shares, ["iteration"], ["episodes"])


def _count_within_bands(within: pd.DataFrame) -> pd.DataFrame:
    pairings = within.rename(columns={"band_of_mean": "band"})
    counts = pairings.groupby([*RUN_COLUMNS, "agent", "band"], sort=False).size()
    return counts.reset_index(name="environments")


def _count_across_bands(across: pd.DataFrame) -> pd.DataFrame:
    protocols = {
        "best_mean": (select_best_agents(across, "mean"), "band_of_mean"),
        "best_maximum": (select_best_agents(across, "maximum"), "band_of_maximum"),
        "every_mean": (across, "band_of_mean"),
    }
    pairings = pd.concat(
        rows.assign(protocol=protocol, band=rows[column])
        for protocol, (rows, column) in protocols.items()
    )
    sizes = pairings.groupby(["protocol", *RUN_COLUMNS, "band"], sort=False).size()
    counts = sizes.reset_index(name="count")
    share = _compute_pooled_share(counts, ["protocol", "method"], "band", "count")
    return counts.assign(pooled_share=share)
