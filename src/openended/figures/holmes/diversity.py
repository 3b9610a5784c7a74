"""Figures 2, 5 and 9, and user-defined spaces: the number of occupied bins per variant."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from openended.analysis.holmes.results import get_labels
from openended.analysis.holmes.settings import CLASS_SPACES
from openended.analysis.seeds import compute_mean_and_std
from openended.figures.holmes.labels import get_space_label
from openended.figures.panels import (
    BAND_OPACITY,
    create_empty_figure,
    draw_band,
    draw_legend,
    draw_placeholder,
)
from openended.figures.style import FAINT_COLOR, get_color, get_line_style

_AXIS_LABELS = {"runs": "Rollouts", "bins": "Bins per dimension"}
_RADIAL_TICKS = (0, 0.25, 0.5, 0.75, 1)
_MAX_RADIUS = 1.06


def draw_radar(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the column `relative` with an axis per space and a polygon per variant."""
    if table.empty:
        create_empty_figure(figure, "no explorer with a fixed goal space was run")
        return
    figure.set_size_inches(8.4, 5.2)
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    spaces = list(table["space"].unique())
    angles = np.linspace(0, 2 * np.pi, len(spaces) + 1)
    for name, rows in table.groupby("variant", sort=False):
        summary = compute_mean_and_std(rows, "space", "relative").reindex([*spaces, spaces[0]])
        mean, std = summary["mean"], summary["std"]
        axes.plot(angles, mean, marker="o", markersize=3.5, clip_on=False, **get_line_style(name))
        low, high = (mean - std).clip(lower=0), mean + std
        axes.fill_between(angles, low, high, color=get_color(name), alpha=BAND_OPACITY, linewidth=0)
    axes.set_xticks(angles[:-1], map(get_space_label, spaces), fontsize=10.5, fontweight="bold")
    for sine, text in zip(np.sin(angles).round(6), axes.get_xticklabels(), strict=False):
        text.set_horizontalalignment("left" if sine > 0 else "right" if sine < 0 else "center")
    axes.set_yticks(_RADIAL_TICKS, [""] * len(_RADIAL_TICKS))
    axes.set_ylim(0, _MAX_RADIUS)
    axes.grid(color=FAINT_COLOR)
    axes.spines[:].set_visible(False)
    _draw_radial_scale(axes)
    draw_legend(figure, get_labels(table))


def draw_class_diversity(figure: Figure, table: pd.DataFrame, x: str) -> None:
    """Draw SLP and TLP diversity against the column `x`, with a line per variant."""
    if table.empty:
        create_empty_figure(figure, "none of the main explorers finished")
        return
    figure.set_size_inches(9.5, 4.2)
    draw_class_panels(figure.subplots(1, 2), table, x)
    draw_legend(figure, get_labels(table))


def draw_user_spaces(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a row per space, with the diversity curves of all patterns, SLPs and TLPs."""
    spaces = [rows for _, rows in table.groupby("space", sort=False)]
    if not spaces:
        create_empty_figure(figure, "none of the main explorers was measured in your own spaces")
        return
    figure.set_size_inches(11.5, 3.2 * len(spaces) + 0.7)
    for rows, panels in zip(spaces, figure.subplots(len(spaces), 3, squeeze=False), strict=True):
        for axes, (_, subset_rows) in zip(panels, rows.groupby("subset"), strict=True):
            _draw_diversity_panel(axes, subset_rows, "runs")
    draw_legend(figure, get_labels(table))


def draw_class_panels(panels: Sequence[Axes], table: pd.DataFrame, x: str) -> None:
    """Draw diversity against the column `x`, for SLPs and TLPs in the first and second panel."""
    for axes, subset in zip(panels, CLASS_SPACES, strict=True):
        _draw_diversity_panel(axes, table[table["subset"] == subset], x)


def _draw_diversity_panel(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    subset, space = rows[["subset", "space"]].iloc[0]
    patterns = "All patterns" if subset == "all" else f"{subset.upper()}s"
    axes.set_title(textwrap.fill(f"{patterns} in the {get_space_label(space)} space", 42))
    if not rows["diversity"].any():
        draw_placeholder(axes, f"no exploration found any {subset.upper()}")
        return
    for name, variant_rows in rows.groupby("variant", sort=False):
        draw_band(axes, variant_rows, x, "diversity", name)
    axes.set(xlabel=_AXIS_LABELS[x], ylabel="Bins filled", ylim=(0, None), xmargin=0.02)
    axes.locator_params(integer=True, nbins=6)


def _draw_radial_scale(radar: Axes) -> None:
    """Draw the radial ticks on an axis beside `radar`, where no line can cross their labels."""
    axes = radar.inset_axes((-0.42, 0.5, 0.001, 0.5))
    axes.set(xticks=[], yticks=_RADIAL_TICKS, ylim=(0, _MAX_RADIUS))
    axes.set_ylabel("Distance from the center:\nbins filled, relative to the best")
    axes.spines["left"].set_bounds(0, 1)
