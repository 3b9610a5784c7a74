"""Computing the verdict on a claim from one value per seed.

A claim is supported if the whole 95% t-interval of its statistic lies on the claimed side of the
threshold, and contradicted if it lies on the other side.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Literal

import numpy as np
import pandas as pd

from openended.metrics.intervals import t_interval
from openended.storage.files import StrPath
from openended.storage.tables import read_csv

MIN_SEEDS = 3
# Equal values give an interval of zero width, so the sign test must agree: 2 / 2**6 < 0.05.
_MIN_EQUAL_SEEDS = 6
_NUMERIC_COLUMNS = ("threshold", "published", "mean", "low", "high")

type Side = Literal["above", "below"]


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTED = "not tested at this scale"


class NoEvidence(Exception):
    """Raised by `Claim.measure` if the scale produces no data for the claim."""


class InvalidEvidence(Exception):
    """Raised by `Claim.measure` if some seeds failed, so that the others are a biased sample."""


@dataclass(frozen=True)
class Claim[Data]:
    """One testable statement of a paper, fixed before any result is seen.

    Attributes:
        topic: The paper's claim. Several tests may share one.
        text: The part of `topic` that is tested.
        side: Where the statistic lies relative to `threshold` if the paper is right.
        published: The same statistic on the authors' results, or None if it is not computable.
        measure: Returns one value per seed, indexed by seed.
        figure: The file stem of the figure that shows the data.
        headline: Whether the report shows this test at its top.
    """

    topic: str
    text: str
    statistic: str
    side: Side
    threshold: float
    published: float | None
    measure: Callable[[Data], pd.Series]
    _: KW_ONLY
    figure: str = ""
    headline: bool = False


@dataclass(frozen=True)
class Finding:
    """A verdict with its seed count, mean and interval. Undefined numbers are NaN."""

    verdict: Verdict
    reason: str = ""
    seed_count: int = 0
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan


def compute_verdict(values: pd.Series, side: Side, threshold: float) -> Finding:
    """Return the verdict on `values`, which are indexed by seed.

    A seed whose value is undefined is never dropped, because the others would be a biased sample.
    """
    count = len(values)
    if count == 0:
        return Finding(Verdict.NOT_TESTED, "no seed has the data")
    numbers = values.to_numpy(dtype=float)
    undefined = values.index[~np.isfinite(numbers)]
    mean = math.nan if len(undefined) else float(numbers.mean())
    if count < MIN_SEEDS:
        return Finding(Verdict.NOT_TESTED, f"fewer than {MIN_SEEDS} seeds", count, mean)
    if len(undefined):
        reason = f"undefined for seed {', '.join(map(str, undefined))}"
        return Finding(Verdict.INCONCLUSIVE, reason, count)
    all_equal = np.allclose(numbers, mean, rtol=1e-12, atol=1e-12)
    if all_equal and (count < _MIN_EQUAL_SEEDS or math.isclose(mean, threshold, abs_tol=1e-12)):
        return Finding(Verdict.INCONCLUSIVE, "every seed gives the same value", count, mean)
    low, high = t_interval(numbers)
    if low <= threshold <= high:
        verdict, reason = Verdict.INCONCLUSIVE, "the interval contains the threshold"
    elif (low > threshold) == (side == "above"):
        verdict, reason = Verdict.SUPPORTED, ""
    else:
        verdict, reason = Verdict.CONTRADICTED, ""
    return Finding(verdict, reason, count, mean, low, high)


def select_shared_seeds(*samples: pd.Series) -> list[pd.Series]:
    """Restrict `samples` to their common seeds, so that arithmetic on them is paired by seed."""
    shared = sorted(set.intersection(*(set(sample.index) for sample in samples)))
    return [sample.loc[shared] for sample in samples]


def compute_paired_difference(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return `first` minus `second` for each seed that both have."""
    first, second = select_shared_seeds(first, second)
    return first - second


def assess_claims[Data](
    claims: Iterable[Claim[Data]], data: Data, *, paper: str, scale: str
) -> pd.DataFrame:
    """Return the claims table of one paper: a row per claim, with its verdict and seed values."""
    return pd.DataFrame({"paper": paper, "scale": scale} | _assess_claim(c, data) for c in claims)


def read_claims(paths: Iterable[StrPath]) -> pd.DataFrame:
    """Concatenate the claims tables in the CSV files at `paths`."""
    na_values = {column: [""] for column in _NUMERIC_COLUMNS}
    return pd.concat(
        read_csv(path, dtype={"scale": str}, keep_default_na=False, na_values=na_values)
        for path in paths
    )


def _assess_claim[Data](claim: Claim[Data], data: Data) -> dict[str, object]:
    values = pd.Series([])
    try:
        values = claim.measure(data)
        finding = compute_verdict(values, claim.side, claim.threshold)
    except NoEvidence as error:
        finding = Finding(Verdict.NOT_TESTED, str(error))
    except InvalidEvidence as error:
        finding = Finding(Verdict.INCONCLUSIVE, str(error))
    return {
        "topic": claim.topic,
        "claim": claim.text,
        "statistic": claim.statistic,
        "side": claim.side,
        "threshold": claim.threshold,
        "published": math.nan if claim.published is None else claim.published,
        "verdict": finding.verdict,
        "reason": finding.reason,
        "seeds": finding.seed_count,
        "mean": finding.mean,
        "low": finding.low,
        "high": finding.high,
        "values": "; ".join(f"seed {seed}: {value:.6g}" for seed, value in values.items()),
        "direction": _classify_direction(finding.mean, claim.side, claim.threshold),
        "figure": claim.figure,
        "headline": claim.headline,
    }


def _classify_direction(mean: float, side: Side, threshold: float) -> str:
    """Return "claimed" or "opposite" for `mean`'s side of `threshold`, or "" for neither."""
    if math.isnan(mean) or math.isclose(mean, threshold, abs_tol=1e-12):
        return ""
    return "claimed" if (mean > threshold) == (side == "above") else "opposite"
