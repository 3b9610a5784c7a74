"""Figures 2, 4 and 5: ANNECS, fitness and network size against the iteration."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from openended.analysis.atep.labels import get_labels
from openended.analysis.atep.results import Results
from openended.figures.output import publish_figure
from openended.figures.panels import BANDS, draw_band, draw_legend
from openended.figures.style import get_color

_KEYS = ["method", "seed", "iteration"]
_NEAT_NOTE = "NEAT runs with one seed coincide until their first transfer."
_POINTS_PER_RUN = 20


def publish_annecs(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("progress")[
            [*_KEYS, "episodes", "mean_episodes", "validated_annecs", "annecs", "released_annecs"]
        ],
        draw_annecs,
        title="Figure 2. Accumulated number of novel environments created and solved (ANNECS)",
        scale=results.scale,
        note=f"{BANDS} The authors' counter, which their curves show, stays at 0 until the first "
        f"environment is archived and does not check that an environment is solved. {_NEAT_NOTE}",
    )


def publish_fitness_to_nodes(results: Results, path: Path) -> None:
    rows = results.read_table("progress")[[*_KEYS, "hidden_nodes", "fitness"]]
    iterations = np.unique(rows["iteration"])
    plotted_iterations = iterations[:: -max(1, len(iterations) // _POINTS_PER_RUN)]
    publish_figure(
        path,
        rows[rows["iteration"].isin(plotted_iterations)],
        draw_fitness_to_nodes,
        title="Figure 4. Fitness against network size",
        scale=results.scale,
        note="A point is one run at one of evenly spaced iterations: the mean score of its active "
        f"environments, and the mean size of their networks. Boxes show each method's median, "
        f"quartiles and range. {_NEAT_NOTE}",
    )


def publish_ratios(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("progress")[[*_KEYS, "fnr", "anr", "hidden_nodes", "fitness"]],
        draw_ratios,
        title="Figure 5. Fitness and ANNECS for each hidden node",
        scale=results.scale,
        note=f"{BANDS} Ratios are drawn from a mean of one hidden node on. {_NEAT_NOTE}",
    )


def draw_annecs(figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(10.5, 3.7)
    by_iteration, by_episodes, released = figure.subplots(1, 3, sharey=True)
    _draw_curves(by_iteration, table, "iteration", "validated_annecs")
    _draw_curves(by_episodes, table, "mean_episodes", "validated_annecs")
    _draw_curves(released, table, "iteration", "released_annecs")
    by_iteration.set(title="Validated on fresh pushes", xlabel="Iteration", ylabel="ANNECS")
    by_episodes.set(title="The same, by cost", xlabel="Episodes spent (mean over seeds)")
    released.set(title="The authors' counter", xlabel="Iteration")
    by_episodes.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_iteration.yaxis.set_major_locator(MaxNLocator(integer=True))
    by_iteration.set_ylim(-0.03 * (top := max(1, by_iteration.get_ylim()[1])), top)
    draw_legend(figure, get_labels(table["method"]))


def draw_fitness_to_nodes(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a scatter plot, with a box plot per method along each axis."""
    figure.set_size_inches(7, 5.6)
    panels = figure.subplot_mosaic(
        [["top", "."], ["scatter", "right"]], width_ratios=[5, 1], height_ratios=[1, 4]
    )
    scatter, top, right = panels["scatter"], panels["top"], panels["right"]
    top.sharex(scatter)
    right.sharey(scatter)
    for position, (method, rows) in enumerate(table.groupby("method", sort=False)):
        color = get_color(method)
        scatter.scatter(rows["hidden_nodes"], rows["fitness"], 16, color=color, alpha=0.7, lw=0)
        _draw_box(top, rows["hidden_nodes"], position, color, "horizontal")
        _draw_box(right, rows["fitness"], position, color, "vertical")
    scatter.set(xlabel="Hidden nodes", ylabel="Fitness")
    top.set_axis_off()
    right.set_axis_off()
    draw_legend(figure, get_labels(table["method"]))


def draw_ratios(figure: Figure, table: pd.DataFrame) -> None:
    figure.set_size_inches(9, 6.2)
    # A population's mean can be a tiny fraction of a node, whose ratios would flatten all others.
    has_nodes = table["hidden_nodes"] >= 1
    table = table.assign(fnr=table["fnr"].where(has_nodes), anr=table["anr"].where(has_nodes))
    panels = {
        "fnr": ("(a) Fitness to nodes ratio", "FNR"),
        "anr": ("(b) ANNECS to nodes ratio", "ANR"),
        "hidden_nodes": ("(c) Network size", "Hidden nodes"),
        "fitness": ("Mean score of the active environments", "Fitness"),
    }
    for axes, (column, (title, name)) in zip(
        figure.subplots(2, 2).flat, panels.items(), strict=True
    ):
        _draw_curves(axes, table, "iteration", column)
        axes.set(title=title, xlabel="Iteration", ylabel=name, xlim=(0, table["iteration"].max()))
    draw_legend(figure, get_labels(table["method"]))


def _draw_curves(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    for method, rows in table.groupby("method", sort=False):
        draw_band(axes, rows, x, y, method)


def _draw_box(
    axes: Axes,
    values: pd.Series,
    position: int,
    color: str,
    orientation: Literal["horizontal", "vertical"],
) -> None:
    """Draw the median, the quartiles and the range of `values`."""
    line = {"color": color, "linewidth": 1.3}
    axes.boxplot(
        values,
        positions=[position],
        widths=0.65,
        whis=(0, 100),
        orientation=orientation,
        showcaps=False,
        manage_ticks=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line | {"linewidth": 2.2},
    )
