"""Figure 3, with the episodes of each method, and the figure of transfer acceptance."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from openended.analysis.atep.labels import get_label
from openended.analysis.atep.results import Results
from openended.figures.output import publish_figure
from openended.figures.panels import create_empty_figure, draw_stacked_shares
from openended.figures.style import TEXT_COLOR, get_color

_PURPOSES = {
    "optimisation": ("Optimisation", "#BBBBBB"),
    "scoring": ("Scoring", "#332288"),
    "transfer": ("Transfer", "#CC6677"),
    "criterion": ("Minimal criterion", "#DDCC77"),
    "novelty": ("PATA-EC", "#117733"),
    "validation": ("Validation", "#88CCEE"),
}
_BAR_NOTE = "Bars are means over seeds, and dots are single seeds."


def publish_costs(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("costs"),
        draw_costs,
        title="Figure 3. Function evaluations of a whole run",
        scale=results.scale,
        note=f"A function evaluation is one episode, counted once. {_BAR_NOTE} The paper's axis is "
        "logarithmic; these totals lie too close together for that.",
    )


def publish_transfers(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("transfers"),
        draw_transfers,
        title="Transfers between environments",
        scale=results.scale,
        note=f"A target takes at most one of its accepted sources in a round. {_BAR_NOTE}",
    )


def draw_costs(figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(10.5, 1.6 + 0.33 * table["method"].nunique())
    episodes, steps, purposes = figure.subplots(1, 3, sharey=True)
    totals = table.drop_duplicates(["method", "seed"])
    for axes, column, name in (episodes, "run_episodes", "Episodes"), (steps, "run_steps", "Steps"):
        _draw_seed_bars(axes, totals, column)
        axes.set(xlabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    shares = table.groupby(["method", "purpose"], sort=False)["pooled_share"].first()
    draw_stacked_shares(purposes, shares.unstack(sort=False).rename(index=get_label), _PURPOSES)
    purposes.set(xlabel="Share of episodes")
    figure.legend(
        *purposes.get_legend_handles_labels(), loc="outside lower right", ncols=len(_PURPOSES)
    )


def draw_transfers(figure: Figure, table: pd.DataFrame) -> None:
    if not table["tested"].any():
        create_empty_figure(figure, "no run with a transfer rule had two active environments")
        return
    figure.set_size_inches(8, 1.2 + 0.33 * table["method"].nunique())
    acceptance, applied = figure.subplots(1, 2, sharey=True)
    _draw_seed_bars(acceptance, table, "acceptance")
    acceptance.set(xlim=(0, 1.04), xlabel="Ordered pairs that met the rule")
    acceptance.xaxis.set_major_formatter(PercentFormatter(1))
    for row, tested in enumerate(table.groupby("method", sort=False)["tested"].sum()):
        if not tested:
            acceptance.text(0.02, row, "none tested", va="center")
    _draw_seed_bars(applied, table, "applied")
    applied.set(xlabel="Agents or species replaced")


def _draw_seed_bars(axes: Axes, table: pd.DataFrame, column: str) -> None:
    methods = list(table["method"].unique())
    for row, (method, runs) in enumerate(table.groupby("method", sort=False)):
        values = runs[column]
        axes.barh(row, runs[f"mean_{column}"].iloc[0], 0.7, color=get_color(method))
        rows = [row] * len(values)
        axes.scatter(
            values, rows, 14, color="white", edgecolors=TEXT_COLOR, zorder=3, clip_on=False
        )
    axes.set_yticks(range(len(methods)), map(get_label, methods))
    axes.set_ylim(len(methods) - 0.5, -0.5)
