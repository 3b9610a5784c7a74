"""Figures 15 to 17: a HOLMES tree, with a diverse sample of the patterns in each module."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from openended.analysis.holmes.selection import get_gallery_side, tabulate_gallery
from openended.figures.holmes.patterns import (
    CLASS_STYLES,
    describe_colors,
    draw_class_legend,
    render_mosaic,
)
from openended.figures.holmes.tree_layout import create_tree_canvas
from openended.figures.output import publish_figure
from openended.figures.panels import create_empty_figure
from openended.figures.style import BACKGROUND_COLOR, MUTED_COLOR
from openended.imgep.history import History

_TITLES = {
    "holmes": "Figure 15. The tree of HOLMES, unguided",
    "holmes_slp": "Figure 16. The tree of HOLMES, guided towards SLPs",
    "holmes_tlp": "Figure 17. The tree of HOLMES, guided towards TLPs",
}


def publish_tree_gallery(history: History, measures: Path, path: Path, *, scale: str) -> None:
    """Write the tree of `history` to `path`. `measures` is the file of its descriptors."""
    table = tabulate_gallery(history, measures)
    status = "The tree never split. " if table["module"].nunique() == 1 else ""
    if history.failure:
        status = f"Seed {history.seed} failed {history.failure}. "
    publish_figure(
        path,
        table,
        partial(_draw_gallery, history=history),
        title=_TITLES.get(history.variant, f"The tree of {history.variant}"),
        scale=scale,
        note=f"{status}Over each module: its name, in bold for a leaf, and its share of all "
        "rollouts. Under it: the classes of those rollouts. The patterns are the most diverse of "
        "750 random sets, with dead ones only where too few are alive. "
        + describe_colors(history.observation_shape),
    )


def _draw_gallery(figure: Figure, table: pd.DataFrame, history: History) -> None:
    if table.empty:
        create_empty_figure(figure, "the exploration failed")
        return
    modules = dict(list(table.groupby("module")))
    canvas = create_tree_canvas(figure, modules, box_inches=1.8 if len(modules) > 1 else 3.5)
    for name, rows in modules.items():
        share, counts = rows["share"].iloc[0], rows[list(CLASS_STYLES)].iloc[0]
        x, y = canvas.corners[name]
        canvas.draw_title(name, f"BC {name}\n{share:.1%} of rollouts")
        if not counts.any():
            canvas.axes.add_patch(Rectangle((x, y), 1, 1, color=BACKGROUND_COLOR))
            style = {"fontsize": canvas.font_size, "color": MUTED_COLOR}
            canvas.axes.text(x + 0.5, y + 0.5, "No rollouts", style, ha="center", va="center")
            continue
        side = get_gallery_side(share)
        image = render_mosaic(history.read_patterns(rows["run"].astype(int)), side, side)
        canvas.axes.imshow(image, extent=canvas.get_extent(name))
        for category, width in (counts / counts.sum()).items():
            _, color = CLASS_STYLES[category]
            canvas.axes.add_patch(Rectangle((x, y + 1.02), width, 0.06, facecolor=color))
            x += width
    draw_class_legend(figure)
