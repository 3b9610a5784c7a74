"""The claims page, and the self-contained report that also embeds every figure and video."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from openended.analysis.claims.verdicts import MIN_SEEDS, Verdict
from openended.figures.pages import read_description, write_page
from openended.storage.tables import read_csv

_PREVIEW_ROWS = 10
# The items that the report shows beside the headline effects, by preference for each paper.
_FEATURED_STEMS = {"HOLMES": ("discoveries",), "ATEP": ("video_sbt", "video_")}


@dataclass(frozen=True)
class ReportItem:
    """A figure, video or table, with its text and its data.

    Attributes:
        path: A PNG, MP4 or CSV file, in a subdirectory of its paper's directory.
        table: The CSV file beside it, if there is one.
        preview: The first rows of `table`, as text.
    """

    path: Path
    title: str
    footer: str
    caption: str
    table: Path | None
    preview: pd.DataFrame

    @property
    def paper(self) -> str:
        return self.path.parent.parent.name.upper()

    @property
    def anchor(self) -> str:
        return f"{self.paper.lower()}-{self.path.stem}"


def load_report_item(path: Path, caption_file: Path) -> ReportItem:
    """Load the text and table of `path`. A CSV file's title is the first line of `caption_file`."""
    if path.suffix == ".csv":
        (title, caption), footer = read_description(caption_file), ""
    else:
        (title, footer), caption = read_description(path), caption_file.read_text("utf-8")
    table = path.with_suffix(".csv")
    if not table.exists():
        return ReportItem(path, title, footer, caption, None, pd.DataFrame())
    preview = read_csv(table, nrows=_PREVIEW_ROWS, dtype=str, keep_default_na=False)
    return ReportItem(path, title, footer, caption, table, preview)


def write_claims_page(path: Path, claims: pd.DataFrame, notices: pd.DataFrame) -> None:
    """Write the verdicts to `path`, with relative links to the files of their figures."""
    write_page(path, "claims.html", **_get_claim_variables(claims, notices))


def write_report(
    paths: Iterable[Path], claims: pd.DataFrame, notices: pd.DataFrame, items: Sequence[ReportItem]
) -> None:
    """Write to each of `paths` a page with the headline effects, all verdicts and `items`."""
    variables = _get_claim_variables(claims, notices)
    featured = list(filter(None, (_find_featured_item(items, paper) for paper in _FEATURED_STEMS)))
    by_anchor = {item.anchor: item for item in items}
    for path in paths:
        write_page(path, "report.html", **variables, report_items=by_anchor, featured=featured)


def _get_claim_variables(claims: pd.DataFrame, notices: pd.DataFrame) -> dict[str, object]:
    return {
        "papers": list(claims.groupby(["paper", "scale"], sort=False)),
        "notices": list(notices.itertuples()),
        "verdicts": [verdict.value for verdict in Verdict],
        "min_seeds": MIN_SEEDS,
    }


def _find_featured_item(items: Sequence[ReportItem], paper: str) -> ReportItem | None:
    candidates = (
        item
        for prefix in _FEATURED_STEMS[paper]
        for item in items
        if item.paper == paper and item.path.stem.startswith(prefix)
    )
    return next(candidates, None)
