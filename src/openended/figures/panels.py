"""Components of figures: bands over seeds, stacked bars, legends and placeholder panels."""

import math
import textwrap
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, PercentFormatter, StrMethodFormatter

from openended.analysis.seeds import compute_mean_and_std
from openended.figures.style import BACKGROUND_COLOR, MUTED_COLOR, get_color, get_line_style

BANDS = "Lines are means over seeds; bands are ±1 standard deviation, given two seeds or more."
BAND_OPACITY = 0.16


def draw_band(axes: Axes, rows: pd.DataFrame, x: str, y: str, name: str) -> None:
    """Draw the mean of column `y` against column `x`, ±1 standard deviation, styled as `name`.

    `rows` has one row per seed and value of `x`. The line has a gap where any seed's value is NaN.
    """
    summary = compute_mean_and_std(rows, x, y)
    mean, std = summary["mean"], summary["std"]
    defined = mean.notna()
    isolated = defined & ~defined.shift(1, fill_value=False) & ~defined.shift(-1, fill_value=False)
    # A point between two gaps has no line, and would be invisible without a marker.
    axes.plot(mean, marker="o", markersize=3.5, markevery=isolated.tolist(), **get_line_style(name))
    if np.isfinite(std).any():
        color = get_color(name)
        axes.fill_between(mean.index, mean - std, mean + std, color=color, alpha=BAND_OPACITY, lw=0)


def draw_stacked_shares(
    axes: Axes, shares: pd.DataFrame, parts: Mapping[str, tuple[str, str]]
) -> dict[str, BarContainer]:
    """Draw one horizontal bar per row of `shares`, and return the segments of each column.

    Args:
        shares: Fractions from 0 to 1. The index holds the labels of the bars.
        parts: The legend label and the color of each column, in stacking order.
    """
    shares = shares[list(parts)]
    starts = shares.cumsum(axis="columns") - shares
    positions = range(len(shares))
    segments = {
        column: axes.barh(positions, shares[column], 0.72, starts[column], color=color, label=label)
        for column, (label, color) in parts.items()
    }
    axes.set_yticks(positions, shares.index)
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return segments


def draw_legend(figure: Figure, labels: Mapping[str, str]) -> None:
    """Draw one legend under all panels. `labels` maps variant or method names to their text."""
    if not labels:
        return
    entry_inches = 0.65 + 0.072 * max(map(len, labels.values()))
    row_count = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / entry_inches)))
    column_count = math.ceil(len(labels) / row_count)
    handles = [Line2D([], [], **get_line_style(name)) for name in labels]
    figure.legend(handles, list(labels.values()), loc="outside lower center", ncols=column_count)


def draw_placeholder(axes: Axes, reason: str) -> None:
    """Draw a placeholder in `axes` that states `reason`, such as "no rollout is an SLP"."""
    axes.set(xticks=[], yticks=[], facecolor=BACKGROUND_COLOR)
    axes.spines[:].set_visible(False)
    text = textwrap.fill(f"Nothing to show, because {reason}.", 28)
    axes.text(0.5, 0.5, text, ha="center", va="center", color=MUTED_COLOR, transform=axes.transAxes)


def create_empty_figure(figure: Figure, reason: str) -> None:
    """Make `figure` a single placeholder panel that states `reason`."""
    figure.set_size_inches(6, 1.8)
    draw_placeholder(figure.subplots(), reason)


def set_log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """Make an axis logarithmic, with plain tick labels because mathtext is disabled."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(LogFormatter())
