"""The class shares and failures of each explorer. The paper has no such figure."""

import pandas as pd
from matplotlib.figure import Figure

from openended.analysis.holmes.figure_tables import MEAN_SHARE_COLUMNS
from openended.figures.holmes.patterns import CLASS_STYLES
from openended.figures.panels import draw_stacked_shares
from openended.figures.style import TEXT_COLOR, WARNING_COLOR

_MIN_LABELED_SHARE = 0.05
_FAILED_COLOR = "#E8896B"


def draw_outcomes(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a stacked bar per variant, and the number of its finished or failed explorations."""
    shares = table.drop_duplicates("variant").set_index("label")
    shares = shares[list(MEAN_SHARE_COLUMNS.values())].astype(float).fillna(0)
    figure.set_size_inches(8.5, 0.27 * len(shares) + 1.1)
    axes = figure.subplots()
    parts = {MEAN_SHARE_COLUMNS[name]: style for name, style in CLASS_STYLES.items()}
    if table["failed"].any():
        parts[MEAN_SHARE_COLUMNS["failed"]] = ("Failed rollout", _FAILED_COLOR)
    for column, bars in draw_stacked_shares(axes, shares, parts).items():
        texts = [f"{share:.0%}" if share >= _MIN_LABELED_SHARE else "" for share in shares[column]]
        axes.bar_label(bars, texts, label_type="center", fontsize=7.5, color=TEXT_COLOR)
    axes.set_xlabel("Share of rollouts")
    for index, (_, failures) in enumerate(table.groupby("variant", sort=False)["failure"]):
        if failed_count := failures.count():
            text = f"{failed_count} of {len(failures)} failed"
            style = {"color": WARNING_COLOR, "fontweight": "bold"}
        else:
            text, style = f"{len(failures)} finished", {}
        axes.text(1.015, index, text, style, va="center", fontsize=8)
    figure.legend(loc="outside lower center", ncols=len(parts))
