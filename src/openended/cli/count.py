"""The `count` command, which measures the diversity of finished explorations."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer


def count(
    histories: Annotated[list[Path], typer.Argument(help="Histories of explorations.")],
    space: Annotated[
        list[Path],
        typer.Option(
            help="A file in a results directory's holmes/spaces, or an .npz such as the authors' "
            "Lenia-Statistics space; may be repeated."
        ),
    ],
    bins: Annotated[int, typer.Option(min=1, max=1000, help="Bins along each dimension.")] = 20,
) -> None:
    """Print, as CSV, the number of bins that each exploration occupies in each space."""
    from openended.analysis.holmes.counts import COLUMNS, count_bins

    rows = list(count_bins(histories, space, bins))
    csv.writer(sys.stdout, lineterminator="\n").writerows([COLUMNS, *rows])
