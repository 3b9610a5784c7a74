"""Saving a figure as PNG and PDF, with its table as CSV and its title and footer as text."""

import textwrap
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from openended.analysis.seeds import get_group_column
from openended.figures.footer import describe_seeds
from openended.figures.pages import write_description
from openended.figures.style import MUTED_COLOR, apply_style
from openended.storage.files import StrPath, write_atomically
from openended.storage.tables import write_csv

type Drawing = Callable[[Figure, pd.DataFrame], None]

_PNG_DPI = 150
# The resolution of embedded images. Everything else in a PDF is vector graphics.
_PDF_DPI = 300
_MARGIN_INCHES = 0.08
_TITLE_CHARACTERS_PER_INCH = 10.5
_FOOTER_CHARACTERS_PER_INCH = 17


def publish_figure(
    path: StrPath, table: pd.DataFrame, draw: Drawing, *, title: str, scale: str, note: str = ""
) -> None:
    """Write `table` and its figure to `path` with the suffixes .csv, .png, .pdf and .txt.

    `draw(figure, table)` sets the figure's size and adds its panels, under constrained layout.
    The PNG has `title` above them, and a footer with `scale`, the seeds in `table` and `note`.
    The PDF has neither, for use in a paper; the text file holds both.
    """
    path = Path(path)
    footer = f"{describe_seeds(table, scale)} {note}".strip()
    group = get_group_column(table)
    with apply_style(table[group].dropna().unique() if group else ()):
        figure = _create_figure(table, draw)
        with write_atomically(path.with_suffix(".pdf")) as partial:
            # Without a creation date, a rerun writes identical bytes.
            metadata = {"CreationDate": None}
            figure.savefig(
                partial, bbox_inches=_get_bounds(figure), dpi=_PDF_DPI, metadata=metadata
            )
        _add_title_and_footer(figure, title, footer)
        with write_atomically(path.with_suffix(".png")) as partial:
            figure.savefig(partial, bbox_inches=_get_bounds(figure))
    write_description(path, title, footer)
    write_csv(path.with_suffix(".csv"), table)


def _create_figure(table: pd.DataFrame, draw: Drawing) -> Figure:
    """Draw the panels and freeze their layout."""
    figure = Figure(layout="constrained", dpi=_PNG_DPI)
    FigureCanvasAgg(figure)
    draw(figure, table)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for legend in figure.legends:
        # A legend would otherwise follow the edge of the saved image, into the footer.
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    return figure


def _add_title_and_footer(figure: Figure, title: str, footer: str) -> None:
    # Outside the figure's own bounds, they cannot overlap a panel or legend.
    width, height = figure.get_size_inches()
    left, margin = _MARGIN_INCHES / width, _MARGIN_INCHES / height
    title = textwrap.fill(title, int(width * _TITLE_CHARACTERS_PER_INCH))
    footer = textwrap.fill(footer, int(width * _FOOTER_CHARACTERS_PER_INCH))
    figure.text(left, 1 + margin, title, va="bottom", fontsize=11, fontweight="bold")
    figure.text(left, -margin, footer, va="top", fontsize=7.5, color=MUTED_COLOR)


def _get_bounds(figure: Figure) -> Bbox:
    """Return the bounding box of all artists in inches, including those outside the figure."""
    return figure.get_tightbbox().padded(_MARGIN_INCHES)
