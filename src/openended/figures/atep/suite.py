"""The share of the graded terrain suite that each method solves, against the episode count."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from openended.analysis.atep.labels import get_labels
from openended.analysis.atep.results import Results
from openended.figures.output import publish_figure
from openended.figures.panels import BANDS, draw_band, draw_legend


def publish_suite(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("suite_shares"),
        draw_suite,
        title="Graded terrains solved, which no run trained on",
        scale=results.scale,
        note=f"{BANDS} Each kind has four grades. For each terrain, the best active champion is "
        "selected on one sample of pushes and must reach the solving score on another.",
    )


def draw_suite(figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(10.5, 6)
    grid = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (kind, kind_rows) in zip(grid.flat, table.groupby("kind", sort=False), strict=True):
        for method, rows in kind_rows.groupby("method", sort=False):
            draw_band(axes, rows, "mean_episodes", "share", method)
        axes.set(title=kind.capitalize(), ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid[-1]:
        axes.set(xlabel="Episodes spent (mean over seeds)")
    for axes in grid[:, 0]:
        axes.set(ylabel="Terrains solved")
    draw_legend(figure, get_labels(table["method"]))
