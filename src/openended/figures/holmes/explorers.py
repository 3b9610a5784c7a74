"""The final diversity of every explorer, relative to random search."""

import pandas as pd
from matplotlib.figure import Figure

from openended.analysis.holmes.figure_tables import ALL_SPACES
from openended.analysis.holmes.results import get_labels
from openended.figures.holmes.labels import get_space_label
from openended.figures.panels import create_empty_figure
from openended.figures.style import MUTED_COLOR, TEXT_COLOR

_ABOVE_COLOR, _BELOW_COLOR = "#88BBDD", "#E8B090"


def draw_explorers(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a panel per space, with a bar per variant that starts at the `ratio` 1."""
    if table.empty:
        create_empty_figure(figure, "it needs random search and another explorer")
        return
    means = table.pivot_table("ratio", "variant", "space", sort=False)
    means = means.sort_values(ALL_SPACES, ascending=False)
    figure.set_size_inches(12, 0.25 * len(means) + 1.2)
    panels = figure.subplots(1, len(means.columns), sharey=True)
    for axes, space in zip(panels, means, strict=True):
        colors = [_ABOVE_COLOR if mean >= 1 else _BELOW_COLOR for mean in means[space]]
        axes.barh(range(len(means)), means[space] - 1, 0.72, left=1, color=colors)
        rows = table[table["space"] == space]
        positions = means.index.get_indexer(rows["variant"])
        axes.scatter(rows["ratio"], positions, s=5, color=TEXT_COLOR, linewidths=0)
        axes.axvline(1, color=MUTED_COLOR, linewidth=0.8)
        axes.set_title("Geometric mean" if space == ALL_SPACES else get_space_label(space))
        axes.use_sticky_edges = False
    panels[0].set_yticks(range(len(means)), means.index.map(get_labels(table)))
    panels[0].set_ylim(len(means) - 0.5, -0.5)
    figure.supxlabel("Bins filled, relative to random search", fontsize="medium")
