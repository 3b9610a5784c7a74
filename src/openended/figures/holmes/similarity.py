"""Figures 3 and 11 to 14: the similarity of representations, by centered kernel alignment."""

import math

import pandas as pd
from matplotlib.figure import Figure

from openended.analysis.holmes.results import get_labels
from openended.figures.footer import format_seeds
from openended.figures.holmes.cka_panels import (
    NO_DATA,
    draw_color_bar,
    draw_consecutive_stages,
    draw_matrix,
    draw_module_matrix,
    draw_pair_histogram,
    draw_stage_matrix,
    flag_collapse,
    get_stage_range,
)
from openended.figures.holmes.diversity import draw_class_panels
from openended.figures.holmes.tree_layout import create_tree_canvas
from openended.figures.panels import create_empty_figure, draw_legend, draw_placeholder
from openended.figures.style import get_color

_COLOR_BAR_INCHES = 0.8


def draw_comparison(figure: Figure, table: pd.DataFrame, over_seeds: bool) -> None:
    """Draw a matrix for the VAE and for each tree, and with `over_seeds` a summary under each."""
    if table.empty:
        create_empty_figure(figure, "neither the VAE nor HOLMES finished its training")
        return
    stages = table[table["compared"] == "stages"]
    trees = _split_by_variant(table[table["compared"] == "modules"])
    heights = [4.2, 2.1] if over_seeds else [4.2]
    column_count = 1 + max(len(trees), 1)
    figure.set_size_inches(4.4 * column_count + _COLOR_BAR_INCHES, sum(heights) + 0.2)
    panels = figure.subplots(len(heights), column_count, squeeze=False, height_ratios=heights)
    draw_stage_matrix(panels[0, 0], stages, "the VAE")
    if over_seeds:
        draw_consecutive_stages(panels[1, 0], stages)
    for column, rows in enumerate(trees, start=1):
        draw_module_matrix(panels[0, column], rows)
        if over_seeds:
            draw_pair_histogram(panels[1, column], rows)
    for axes in panels[1:].flat:
        axes.set_box_aspect(heights[1] / heights[0])
    if not trees:
        for axes in panels[:, 1]:
            draw_placeholder(axes, f"HOLMES {NO_DATA}")
    draw_color_bar(figure, panels[0], shrink=0.8)


def draw_stage_tree(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the stage matrix of each module at its position in the tree."""
    if table.empty:
        create_empty_figure(figure, f"HOLMES {NO_DATA}")
        return
    modules = dict(list(table.groupby("module")))
    canvas = create_tree_canvas(figure, modules, box_inches=1.25 if len(modules) > 3 else 2.2)
    stages = get_stage_range(table)
    for name, rows in modules.items():
        draw_matrix(canvas.axes, rows, stages, extent=canvas.get_extent(name))
        label = flag_collapse(f"BC {name}", rows["encoder_state"].iloc[0])
        canvas.draw_title(name, f"{label}\nfrom stage {rows['first'].min()}")
    x, y = canvas.corners["0"]
    style = {"fontsize": canvas.font_size, "ha": "right"}
    canvas.axes.text(x - 0.04, y, str(stages[0]), style, va="top")
    canvas.axes.text(x - 0.04, y + 1, str(stages[-1]), style, va="bottom")
    canvas.axes.text(x - 0.04, y + 0.5, "Stage", style, va="center", rotation=90)
    figure.set_figwidth(figure.get_figwidth() + _COLOR_BAR_INCHES)
    draw_color_bar(figure, canvas.axes, shrink=min(0.8, 3 / figure.get_figheight()))


def draw_baselines(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a row per baseline: its stage matrix, and its diversity beside the other variants."""
    baselines = get_labels(table[table["baseline"]])
    if not baselines:
        create_empty_figure(figure, "no monolithic explorer finished")
        return
    figure.set_size_inches(11.5, 2.6 * len(baselines) + 0.6)
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.12)
    panels = figure.subplots(len(baselines), 3, squeeze=False, width_ratios=[0.7, 1, 1])
    stages, curves = table[table["compared"].notna()], table[table["compared"].isna()]
    for (name, label), (matrix, *diversity) in zip(baselines.items(), panels, strict=True):
        draw_stage_matrix(matrix, stages[stages["variant"] == name], label)
        draw_color_bar(figure, matrix, shrink=1)
        is_row_variant = curves["variant"] == name
        seeds = curves["seed"][is_row_variant]
        # Seeds differ more than explorers do, so a row compares the same seeds.
        rows = curves[(is_row_variant | ~curves["baseline"]) & curves["seed"].isin(seeds)]
        draw_class_panels(diversity, rows, "runs")
        for axes in diversity:
            axes.set_xlabel(f"Rollouts ({format_seeds(seeds)})")
            for line in axes.lines:
                thick = line.get_color() == get_color(name)
                line.set(linewidth=2.6 if thick else 0.9, zorder=3 if thick else 2)
    draw_legend(figure, get_labels(curves))


def draw_connections(figure: Figure, table: pd.DataFrame) -> None:
    """Draw the module matrix of each variant above the histogram of its module pairs."""
    trees = _split_by_variant(table)
    if not trees:
        create_empty_figure(figure, "neither HOLMES nor any ablation of it finished its training")
        return
    column_count = min(len(trees), 3)
    row_count = math.ceil(len(trees) / column_count)
    figure.set_size_inches(max(4.2 * column_count + _COLOR_BAR_INCHES, 6), 5.7 * row_count)
    heights = [3.8, 1.3] * row_count
    panels = figure.subplots(2 * row_count, column_count, squeeze=False, height_ratios=heights)
    pairs = list(zip(panels[0::2].flat, panels[1::2].flat, strict=True))
    for rows, (matrix, histogram) in zip(trees, pairs, strict=False):
        draw_module_matrix(matrix, rows)
        draw_pair_histogram(histogram, rows)
        histogram.set_box_aspect(heights[1] / heights[0])
    for matrix, histogram in pairs[len(trees) :]:
        matrix.set_axis_off()
        histogram.set_axis_off()
    draw_color_bar(figure, panels, shrink=0.55 / row_count)


def _split_by_variant(table: pd.DataFrame) -> list[pd.DataFrame]:
    return [rows for _, rows in table.groupby("variant", sort=False)]
