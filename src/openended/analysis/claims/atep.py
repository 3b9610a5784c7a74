"""The claims of the ATEP paper, each with its statistic and threshold.

This table does not depend on any run of this project. The published values are the same statistics
on the tables of the authors' release (github.com/umair-nasir14/ATEP): at iteration 20,000, or at
12,500 where RT and NT stop. Their ANNECS is that of the released counter.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from openended.analysis.atep.aggregates import select_best_agents
from openended.analysis.atep.columns import RUN_COLUMNS
from openended.analysis.atep.labels import LABELS
from openended.analysis.atep.results import Results
from openended.analysis.claims.verdicts import (
    Claim,
    NoEvidence,
    Side,
    assess_claims,
    compute_paired_difference,
)
from openended.storage.tables import write_csv

type Statistic = Callable[[Results], pd.Series]
"""Returns one value for each run, indexed by method and seed."""


def get_final_values(results: Results, column: str) -> pd.Series:
    return results.read_table("progress").groupby(RUN_COLUMNS)[column].last()


def compute_cross_method_solve_rate(results: Results) -> pd.Series:
    return _compute_percent_solved(select_best_agents(results.read_table("across"), "mean"))


def compute_within_run_solve_rate(results: Results) -> pd.Series:
    """Return each tested run's percent solved in the table `within`.

    A run that solved nothing has the value NaN, so that it is not dropped from the comparison.
    """
    return _compute_percent_solved(results.read_table("within")).reindex(
        compute_action_deviation(results).index
    )


def compute_action_deviation(results: Results) -> pd.Series:
    return results.read_table("actions").groupby(RUN_COLUMNS)["deviation"].mean()


def compute_equal_cost_annecs(results: Results, methods: tuple[str, str]) -> pd.Series:
    """Return the validated ANNECS of both `methods` at the smaller of their episode totals."""
    rows = results.read_table("annecs")
    rows = rows[rows["method"].isin(methods)]
    budget = rows.groupby(RUN_COLUMNS)["episodes"].max().groupby("seed").min()
    within_budget = rows["validated_annecs"].where(rows["episodes"] <= rows["seed"].map(budget), 0)
    return rows.assign(annecs=within_budget).groupby(RUN_COLUMNS)["annecs"].max()


def compare_methods(results: Results, statistic: Statistic, first: str, second: str) -> pd.Series:
    """Return `statistic` of the method `first` minus that of `second`, paired by seed."""
    values = statistic(results)
    for method in first, second:
        if method not in values.index.get_level_values("method"):
            raise NoEvidence(f"{method} was not run, or not tested")
    return compute_paired_difference(values.loc[first], values.loc[second])


def _compute_percent_solved(pairings: pd.DataFrame) -> pd.Series:
    solved = 100.0 * (pairings["band_of_mean"] != "unsolved")
    return pairings.assign(solved=solved).groupby(RUN_COLUMNS)["solved"].mean()


def _create_comparisons(
    topic: str,
    template: str,
    name: str,
    statistic: Statistic,
    published: dict[tuple[str, str], float | None],
    figure: str,
    side: Side = "above",
    headline: tuple[str, str] | None = None,
) -> list[Claim[Results]]:
    return [
        Claim(
            topic,
            template.format(LABELS[first], LABELS[second]),
            f"{name}: {LABELS[first]} minus {LABELS[second]}",
            side,
            0,
            value,
            partial(compare_methods, statistic=statistic, first=first, second=second),
            figure=figure,
            headline=(first, second) == headline,
        )
        for (first, second), value in published.items()
    ]


_RANKING = "ANNECS ranks SBT, FBT, EPOET40x40, EPOET20x20"
_GENERALIZATION = "SBT generalises best, and uses a wider range of actions"

CLAIMS = (
    *_create_comparisons(
        _RANKING,
        "{} creates and solves more than {}",
        "Final validated ANNECS",
        partial(get_final_values, column="validated_annecs"),
        {("sbt", "fbt"): 7.0, ("fbt", "epoet40"): 10.0, ("epoet40", "epoet20"): 30.5},
        "figure_02",
        headline=("fbt", "epoet40"),
    ),
    *_create_comparisons(
        _RANKING,
        "{} still leads {} at equal cost, which the paper does not test",
        "Validated ANNECS after the episodes of the cheaper run",
        partial(compute_equal_cost_annecs, methods=("sbt", "epoet40")),
        {("sbt", "epoet40"): None},
        "figure_02",
    ),
    *_create_comparisons(
        "Transfer matters",
        "{} creates and solves more than {}",
        "Final validated ANNECS",
        partial(get_final_values, column="validated_annecs"),
        {("sbt", "rt"): 30.0, ("sbt", "nt"): 48.0, ("fbt", "rt"): 31.0, ("fbt", "nt"): 49.0},
        "figure_02",
        headline=("fbt", "nt"),
    ),
    *_create_comparisons(
        "Transfer matters",
        "{} creates and solves more than {}",
        "Final validated ANNECS",
        partial(get_final_values, column="validated_annecs"),
        {("fbt_fresh", "nt_fresh"): 49.0},
        "figure_02",
        headline=("fbt_fresh", "nt_fresh"),
    ),
    *_create_comparisons(
        "SBT needs fewer nodes",
        "{} ends with smaller networks than {}",
        "Final hidden nodes",
        partial(get_final_values, column="hidden_nodes"),
        {("sbt", "fbt"): -72, ("sbt", "epoet40"): -41, ("sbt", "epoet20"): -1},
        "figure_05",
        side="below",
    ),
    *_create_comparisons(
        _GENERALIZATION,
        "{} solves more of the other methods' environments than {}",
        "Percentage solved by the best agent, as in Figure 6d",
        compute_cross_method_solve_rate,
        {("sbt", "fbt"): 10.0, ("sbt", "epoet40"): 13.3, ("sbt", "epoet20"): 33.3},
        "figure_06_across",
    ),
    *_create_comparisons(
        _GENERALIZATION,
        "{} agents solve more of their own run's environments than {} agents",
        "Percentage of pairings solved, as in Figure 6a-c",
        compute_within_run_solve_rate,
        {("sbt", "fbt"): 9.4, ("sbt", "epoet40"): 13.1},
        "figure_06_within",
    ),
    *_create_comparisons(
        _GENERALIZATION,
        "{} spreads its actions more widely than {}",
        "Standard deviation of actions, averaged over joints",
        compute_action_deviation,
        {("sbt", "fbt"): 0.095, ("sbt", "epoet40"): 0.105},
        "figure_07",
    ),
)


def write_claims(results: Results, path: Path) -> None:
    """Assess every claim, and write the claims table to `path`."""
    write_csv(path, assess_claims(CLAIMS, results, paper="ATEP", scale=results.scale))
