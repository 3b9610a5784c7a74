"""The final models' reconstructions of patterns that they were not trained on."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from openended.analysis.holmes.reconstructions import Reconstructions
from openended.figures.holmes.labels import wrap_label
from openended.figures.holmes.patterns import describe_colors, render_mosaic
from openended.figures.output import publish_figure
from openended.figures.panels import create_empty_figure


def publish_reconstructions(reconstructions: Reconstructions, path: Path, *, scale: str) -> None:
    """Write a figure with a row of original patterns, and a row per variant below it."""
    note = (
        "The patterns come from the probe set, which no explorer trains on. A tree reconstructs a "
        "pattern with the leaf that it is routed to. Errors are means over the row. "
        + describe_colors(reconstructions.patterns.shape[1:])
    )
    if excluded := ", ".join(reconstructions.excluded):
        note += f" Left out, since they failed, never trained or have your own encoder: {excluded}."
    draw = partial(_draw_reconstructions, reconstructions=reconstructions)
    title = "Reconstructions by the final models"
    publish_figure(path, reconstructions.table, draw, title=title, scale=scale, note=note)


def _draw_reconstructions(
    figure: Figure, table: pd.DataFrame, reconstructions: Reconstructions
) -> None:
    if table.empty:
        create_empty_figure(figure, "no explorer trained a decoder")
        return
    variants = dict(list(table.groupby("variant", sort=False)))
    images = [reconstructions.patterns, *(reconstructions.images[name] for name in variants)]
    row_count, column_count = len(images), len(reconstructions.patterns)
    figure.set_size_inches(0.8 * column_count + 2, 0.8 * row_count + 0.4)
    axes = figure.subplots()
    extent = (-0.5, column_count - 0.5, row_count - 0.5, -0.5)
    axes.imshow(render_mosaic(np.concatenate(images), row_count, column_count), extent=extent)
    labels = [
        f"{wrap_label(rows)}\nerror {rows['variant_error'].iloc[0]:.3f}"
        for rows in variants.values()
    ]
    axes.set_yticks(range(row_count), ["Pattern", *labels])
    axes.set_xticks(range(column_count), table["category"].iloc[:column_count].str.upper())
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
