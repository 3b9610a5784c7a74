"""The lineage tree of a run's environments, and their ground profiles."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from openended.analysis.atep.labels import get_label
from openended.analysis.atep.results import Results
from openended.analysis.seeds import select_first_seed
from openended.figures.output import publish_figure
from openended.figures.style import MUTED_COLOR, TEXT_COLOR, get_color
from openended.poet.records import NONE

_MAX_COLUMNS = 3
# A cliff of hundreds of metres would flatten every other terrain on a linear axis.
_MAX_LINEAR_HEIGHT = 10


def publish_family_trees(results: Results, path: Path) -> None:
    publish_figure(
        path,
        select_first_seed(results.read_table("environments")),
        draw_lineage_trees,
        title="Family tree of the environments",
        scale=results.scale,
        note="A line leads from each environment to its children, which are mutations of it.",
    )


def publish_terrains(results: Results, path: Path) -> None:
    publish_figure(
        path,
        select_first_seed(results.read_table("profiles")),
        draw_terrains,
        title="Terrains from the first to the last",
        scale=results.scale,
        note="Environments evenly spread over each run. Ground points are 0.47 m apart, and the "
        "walker starts at point 10. Heights are exaggerated.",
    )


def compute_tree_rows(parents: Sequence[int]) -> np.ndarray:
    """Return a row for each environment, such that no parent-child line crosses another.

    A parent shares its row with its last-created child; earlier children get more distant rows.
    """
    leaves = np.zeros(len(parents), int)
    for child in range(len(parents) - 1, 0, -1):
        leaves[parents[child]] += max(leaves[child], 1)
    rows = np.zeros(len(parents), int)
    unused = np.maximum(leaves, 1)
    for child in range(1, len(parents)):
        unused[parents[child]] -= max(leaves[child], 1)
        rows[child] = rows[parents[child]] + unused[parents[child]]
    return rows


def draw_lineage_trees(figure: Figure, table: pd.DataFrame) -> None:
    for axes, method, run in _create_panels(figure, table, share_y=False):
        parents, created = run["parent"].to_numpy(), run["created"].to_numpy()
        rows = compute_tree_rows(parents.tolist())
        for child, parent in enumerate(parents[1:], 1):
            x, y = created[[parent, parent, child]], rows[[parent, child, child]]
            axes.plot(x, y, color=MUTED_COLOR, linewidth=0.7, zorder=1)
        fills = [get_color(method) if iteration != NONE else "white" for iteration in run["solved"]]
        size = np.clip(900 / len(run), 8, 36)
        axes.scatter(created, rows, size, c=fills, edgecolors=get_color(method), zorder=2)
        solved = np.count_nonzero(run["solved"] != NONE)
        axes.set(title=f"{get_label(method)}: {solved} of {len(run)} solved", yticks=[])
        axes.set(xlabel="Iteration of admission", ylim=(-0.7, rows.max() + 0.7))
        axes.spines["left"].set_visible(False)
    handles = [
        Line2D([], [], linestyle="", marker="o", mfc=fill, mec=TEXT_COLOR, label=text)
        for text, fill in (("Solved", TEXT_COLOR), ("Not solved", "white"))
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)


def draw_terrains(figure: Figure, table: pd.DataFrame) -> None:
    color_scale = ScalarMappable(Normalize(0, max(1, table["created"].max())), colormaps["viridis"])
    for axes, method, run in _create_panels(figure, table, share_y=True):
        for created, ground in run.groupby("created"):
            axes.plot(
                ground["point"], ground["height"], color=color_scale.to_rgba(created), linewidth=1.1
            )
        axes.set(
            title=get_label(method), xlabel="Ground point", ylabel="Height above the start (m)"
        )
        if table["height"].abs().max() > _MAX_LINEAR_HEIGHT:
            axes.set_yscale("symlog", linthresh=1, linscale=2)
            axes.yaxis.set_major_formatter("{x:g}")  # The default needs mathtext, which is off.
            axes.set(ylabel="Height (m), log scale past ±1")
    figure.colorbar(color_scale, ax=figure.axes, label="Iteration of admission", aspect=30)


def _create_panels(
    figure: Figure, table: pd.DataFrame, share_y: bool
) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    runs = table.groupby("method", sort=False)
    columns = min(runs.ngroups, _MAX_COLUMNS)
    rows = -(-runs.ngroups // columns)
    figure.set_size_inches(max(6, 3.6 * columns), 0.4 + 2.8 * rows)
    first = None
    for position, (method, run) in enumerate(runs, 1):
        axes = figure.add_subplot(
            rows, columns, position, sharex=first, sharey=first if share_y else None
        )
        first = first or axes
        yield axes, method, run
