"""Figures 9 and 10: the networks of one lineage.

Every network starts with a link from each input to each output. As lines, those would hide the
structure that evolution adds, so they are drawn as a matrix beside the inputs.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from openended.analysis.atep.labels import get_label
from openended.analysis.atep.results import Results
from openended.analysis.seeds import select_first_seed
from openended.figures.output import publish_figure
from openended.figures.panels import create_empty_figure
from openended.figures.style import MUTED_COLOR, TEXT_COLOR
from openended.walker.controllers import ACTIONS, OBSERVATIONS

_NODE_COLORS = {"Input": "#F0E442", "Hidden": "#44DDDD", "Output": "white"}
_POSITIVE_COLOR, _NEGATIVE_COLOR = "#0072B2", "#D55E00"
_COLOR_MAP = LinearSegmentedColormap.from_list(
    "weights", [_NEGATIVE_COLOR, "white", _POSITIVE_COLOR]
).with_extremes(bad="#999999")
_INPUT_GROUPS = {"Hull": (0, 4), "Leg 1": (4, 9), "Leg 2": (9, 14), "Lidar": (14, 24)}
_OUTPUT_LABELS = ("Hip 1", "Knee 1", "Hip 2", "Knee 2")
_MATRIX_LEFT, _MATRIX_RIGHT = -0.46, -0.06
_MAX_LINES = 40


def publish_networks(results: Results, path: Path) -> None:
    publish_figure(
        path,
        select_first_seed(results.read_table("networks")),
        draw_networks,
        title="Figures 9 and 10. Ancestors of the newest environment's champion",
        scale=results.scale,
        note="The matrix holds the direct links from each input (rows) to the four outputs "
        "(columns), in gray where there is none. Lines are all other links, or the "
        f"{_MAX_LINES} strongest of them; width shows the size of a weight. A recurrent link reads "
        "its source's value of the step before. The lineage is followed back through transfers and "
        "admissions; where only a species moved, the next champion may stem from one that stayed.",
    )


def draw_networks(figure: Figure, table: pd.DataFrame) -> None:
    """Draw a row per method, with a panel for each of its snapshots."""
    if table.empty:
        create_empty_figure(figure, "no method with NEAT agents was run")
        return
    runs = table.groupby("method", sort=False)
    column_count = runs["iteration"].nunique().max()
    figure.set_size_inches(max(8, 2.6 * column_count + 0.8), 0.4 + 2.7 * runs.ngroups)
    grid = figure.subplots(runs.ngroups, column_count, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    limit = table["weight"].abs().quantile(0.95)
    norm = Normalize(-limit, limit)
    for panels, (method, rows) in zip(grid, runs, strict=True):
        _label_inputs(panels[0])
        for axes, (iteration, links) in zip(panels, rows.groupby("iteration"), strict=False):
            description = _draw_network(axes, links, norm)
            axes.set_title(f"{get_label(method)}, iteration {iteration}\n{description}", size=9)
    scale = ScalarMappable(norm, _COLOR_MAP)
    shrink = min(0.8, 1.5 / runs.ngroups)
    figure.colorbar(scale, ax=grid, label="Weight", extend="both", shrink=shrink, pad=0.02)
    handles = [
        *(
            Line2D([], [], ls="", marker="o", mfc=color, mec=TEXT_COLOR, label=label)
            for label, color in _NODE_COLORS.items()
        ),
        Line2D([], [], color=_POSITIVE_COLOR, label="Positive"),
        Line2D([], [], color=_NEGATIVE_COLOR, label="Negative"),
        Line2D([], [], color=TEXT_COLOR, linestyle=":", label="Recurrent"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))


def compute_node_positions(source: np.ndarray, target: np.ndarray, hidden: int) -> np.ndarray:
    """Return (slots, 2) positions in the unit square, with one column for each link depth."""
    first_output = OBSERVATIONS + hidden
    depth = np.zeros(first_output + ACTIONS, int)
    for slot in range(OBSERVATIONS, first_output):
        depth[slot] = 1 + depth[source[(target == slot) & (source < slot)]].max(initial=0)
    depth[first_output:] = depth.max() + 1
    height = np.zeros(len(depth))
    for column in range(depth.max() + 1):
        slots = np.flatnonzero(depth == column)
        height[slots] = 1 - (np.arange(len(slots)) + 0.5) / len(slots)
    return np.column_stack([depth / depth.max(), height])


def _draw_network(axes: Axes, links: pd.DataFrame, norm: Normalize) -> str:
    """Draw one network, and return a text with its numbers of hidden nodes and drawn links."""
    hidden_count = int(links["hidden_nodes"].iloc[0])
    first_output = OBSERVATIONS + hidden_count
    is_direct = (links["source"] < OBSERVATIONS) & (links["target"] >= first_output)
    direct, others = links[is_direct], links[~is_direct]
    matrix = np.full((OBSERVATIONS, ACTIONS), np.nan)
    matrix[direct["source"], direct["target"] - first_output] = direct["weight"]
    extent = (_MATRIX_LEFT, _MATRIX_RIGHT, 0, 1)
    axes.imshow(matrix, _COLOR_MAP, norm, aspect="auto", extent=extent, interpolation="none")

    source, target = links["source"].to_numpy(), links["target"].to_numpy()
    positions = compute_node_positions(source, target, hidden_count)
    strongest = others.sort_values("weight", key=np.abs).tail(_MAX_LINES)
    for link in strongest.itertuples():
        start, end = positions[link.source], positions[link.target]
        _draw_link(axes, start, end, link.weight / norm.vmax, link.source >= link.target)
    counts = [OBSERVATIONS, hidden_count, ACTIONS]
    colors, sizes = np.repeat(list(_NODE_COLORS.values()), counts), np.repeat([14, 36, 36], counts)
    x, y = positions.T
    axes.scatter(x, y, sizes, c=colors, edgecolors=TEXT_COLOR, linewidths=0.5, zorder=3)
    for label, height in zip(_OUTPUT_LABELS, y[first_output:], strict=True):
        axes.text(1.07, height, label, va="center", size=7, color=MUTED_COLOR)
    axes.set(xlim=(_MATRIX_LEFT - 0.02, 1.35), ylim=(-0.02, 1.02))
    description = f"hidden nodes: {hidden_count}"
    if len(others) > len(strongest):
        description += f"; {len(strongest)} of {len(others)} lines"
    return description


def _draw_link(
    axes: Axes, start: np.ndarray, end: np.ndarray, relative_weight: float, is_recurrent: bool
) -> None:
    """Draw a straight line, a dotted arc if `is_recurrent`, or a dotted ring for a self-loop."""
    color = _POSITIVE_COLOR if relative_weight > 0 else _NEGATIVE_COLOR
    width = float(np.clip(1.6 * abs(relative_weight), 0.5, 1.8))
    if not is_recurrent:
        axes.plot(*np.transpose([start, end]), color=color, linewidth=width, alpha=0.8)
    elif np.array_equal(start, end):
        axes.scatter(
            start[0], start[1], 150, facecolors="none", edgecolors=color, lw=width, linestyles=":"
        )
    else:
        style: dict[str, Any] = {
            "arrowstyle": "->",
            "mutation_scale": 8,
            "connectionstyle": "arc3,rad=0.3",
        }
        axes.add_patch(
            FancyArrowPatch(tuple(start), tuple(end), color=color, lw=width, ls=":", **style)
        )


def _label_inputs(axes: Axes) -> None:
    for label, (start, stop) in _INPUT_GROUPS.items():
        top, bottom = 1 - (start + 0.2) / OBSERVATIONS, 1 - (stop - 0.2) / OBSERVATIONS
        x = _MATRIX_LEFT - 0.04
        axes.plot([x, x], [top, bottom], color=MUTED_COLOR, linewidth=0.8, clip_on=False)
        axes.text(x - 0.03, (top + bottom) / 2, label, ha="right", va="center", size=7.5)
