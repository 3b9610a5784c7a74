"""The losses of each learned goal space over its exploration. The paper has no such figure."""

import math

import pandas as pd
from matplotlib.figure import Figure

from openended.figures.holmes.labels import wrap_label
from openended.figures.panels import create_empty_figure
from openended.figures.style import get_color

_MAX_COLUMNS = 4


def draw_training(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a panel per variant, with a training and a validation curve per module."""
    variants = list(table.groupby("variant", sort=False))
    if not variants:
        create_empty_figure(figure, "no explorer trained a goal space")
        return
    column_count = min(len(variants), _MAX_COLUMNS)
    row_count = math.ceil(len(variants) / column_count)
    figure.set_size_inches(max(3 * column_count, 6), max(2.1 * row_count, 3))
    for index, (name, rows) in enumerate(variants, start=1):
        axes = figure.add_subplot(row_count, column_count, index)
        for _, module in rows.groupby("module"):
            marker = "." if len(module) == 1 else ""
            axes.plot("epoch", "loss", data=module, color=get_color(name), lw=1.1, marker=marker)
            validated = module.dropna(subset="validation")
            axes.plot("epoch", "validation", ".", data=validated, color="black", ms=2.5, zorder=3)
        axes.set(title=wrap_label(rows), xlabel="Epoch", ylabel="Loss")
        axes.locator_params("x", integer=True, nbins=5, min_n_ticks=1)
        axes.locator_params("y", nbins=4)
