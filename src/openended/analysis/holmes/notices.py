"""Notices about failures and collapsed encoders, which the report shows beside the verdicts."""

from collections.abc import Iterator

import pandas as pd

from openended.analysis.holmes.collapse import ACTIVE, ACTIVE_FROM, COLLAPSED, NEARLY_COLLAPSED
from openended.analysis.holmes.results import HolmesResults


def describe_problems(results: HolmesResults) -> Iterator[str]:
    """Yield a sentence each for failed explorations, failed rollouts and inactive encoders."""
    variants = results.list_variants()
    failures = results.select_rows("failures", variants)
    if len(failures):
        names = "; ".join(f"{row.label}, seed {row.seed}" for row in failures.itertuples())
        yield f"Explorations that failed and are left out of all figures: {names}."

    classes = results.select_rows("classes", variants)
    if failed_count := classes["failed"].sum():
        totals = classes[["dead", "slp", "tlp", "failed"]].sum(axis="columns")
        counts = _format_counts(classes, classes["failed"], totals)
        yield f"Rollouts that failed and fill no bin: {failed_count} ({counts})."

    modules = results.select_rows("modules", variants)
    is_collapsed = modules["encoder_state"].isin([COLLAPSED, NEARLY_COLLAPSED])
    if is_collapsed.any():
        counts = _format_counts(modules, is_collapsed, pd.Series(1, modules.index))
        yield (
            f"Encoders that have collapsed or nearly so: {is_collapsed.sum()} of {len(modules)} "
            f"({counts}). None of their latent means reaches a standard deviation of "
            f"{ACTIVE_FROM}, and no CKA test counts them. modules.csv lists every encoder."
        )
    if unmeasured_count := (~is_collapsed & (modules["encoder_state"] != ACTIVE)).sum():
        yield (
            f"Encoders that were never checked for collapse: {unmeasured_count}. No CKA test "
            "counts them. Run the workflow with --forcerun measure."
        )


def _format_counts(rows: pd.DataFrame, counts: pd.Series, totals: pd.Series) -> str:
    """Return "LABEL: COUNT of TOTAL" for each variant in `rows` whose count is not 0."""
    sums = rows.assign(part=counts, total=totals).groupby(["variant", "label"], sort=False)
    sums = sums[["part", "total"]].sum().query("part > 0")
    return "; ".join(f"{label}: {part} of {total}" for (_, label), part, total in sums.itertuples())
