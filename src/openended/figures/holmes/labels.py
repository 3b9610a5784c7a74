"""Text for the panels of HOLMES figures."""

import textwrap

import pandas as pd

from openended.analysis.holmes.settings import SPACE_LABELS

_LINE_CHARACTERS = 26


def wrap_label(rows: pd.DataFrame) -> str:
    """Return the label of one variant's `rows`, wrapped to fit above a small panel."""
    return textwrap.fill(rows["label"].iloc[0], _LINE_CHARACTERS)


def get_space_label(space: str) -> str:
    """Return the display name of a built-in `space`, or else `space` unchanged."""
    return SPACE_LABELS.get(space, space)
