"""Panels that show centered kernel alignment (CKA) between stages or between modules."""

from collections.abc import Iterable

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from openended.analysis.holmes.collapse import COLLAPSED, NEARLY_COLLAPSED
from openended.analysis.seeds import select_first_seed
from openended.figures.footer import format_seeds
from openended.figures.holmes.labels import wrap_label
from openended.figures.panels import draw_band, draw_placeholder
from openended.figures.style import FAINT_COLOR, get_color

NO_DATA = "was not run, failed or never trained"

_COLOR_MAP = matplotlib.colormaps["viridis"].with_extremes(bad=FAINT_COLOR)
_NO_SPLIT = "the tree never split"
_MAX_LABELED_MODULES = 31
_FLAGGED_STATES = (COLLAPSED, NEARLY_COLLAPSED)

type Extent = tuple[float, float, float, float]


def draw_stage_matrix(axes: Axes, rows: pd.DataFrame, subject: str) -> None:
    """Draw the CKA between the stages of the first seed, or state that `subject` has no data."""
    if rows.empty:
        draw_placeholder(axes, f"{subject} {NO_DATA}, or has your own encoder")
        return
    rows = select_first_seed(rows)
    stages = get_stage_range(rows)
    start, end = stages[0] - 0.5, stages[-1] + 0.5
    draw_matrix(axes, rows, stages, extent=(start, end, end, start))
    axes.set_title(flag_collapse(wrap_label(rows), rows["encoder_state"].iloc[0]))
    axes.set(xlabel=f"Training stage ({format_seeds(rows['seed'])})", ylabel="Training stage")
    axes.locator_params(integer=True, min_n_ticks=1, nbins=6)


def draw_module_matrix(axes: Axes, rows: pd.DataFrame) -> None:
    """Draw the CKA between the final modules of the first seed, with collapsed ones in gray."""
    rows = select_first_seed(rows)
    states = dict(zip(rows["first"], rows["first_state"], strict=True))
    axes.set(title=wrap_label(rows), box_aspect=1)
    if len(states) == 1:
        draw_placeholder(axes, _NO_SPLIT)
        return
    is_flagged = rows[["first_state", "second_state"]].isin(_FLAGGED_STATES).any(axis="columns")
    draw_matrix(axes, rows.assign(cka=rows["cka"].mask(is_flagged)), list(states))
    axes.set_xlabel(f"Module, in order of creation ({format_seeds(rows['seed'])})")
    axes.set_ylabel("Module")
    if len(states) <= _MAX_LABELED_MODULES:
        labels = [flag_collapse(module, state) for module, state in states.items()]
        font_size = 8 if len(states) < 16 else 6.5
        axes.set_xticks(range(len(states)), labels, rotation=90, fontsize=font_size)
        axes.set_yticks(range(len(states)), labels, fontsize=font_size)
        for texts in axes.get_xticklabels(), axes.get_yticklabels():
            for module, text in zip(states, texts, strict=True):
                text.set_fontweight("normal" if f"{module}0" in states else "bold")


def draw_consecutive_stages(axes: Axes, rows: pd.DataFrame) -> None:
    """Draw the CKA of each stage with the previous one, over all seeds."""
    rows = rows.astype({"first": int, "second": int})
    rows = rows[rows["second"] - rows["first"] == 1]
    if rows["cka"].isna().all():
        draw_placeholder(axes, "no two consecutive stages of the VAE can be compared")
        return
    draw_band(axes, rows, "second", "cka", rows["variant"].iloc[0])
    axes.set_xlabel(f"Training stage ({format_seeds(rows['seed'])})")
    axes.set(ylabel="CKA with the stage before", ylim=(0, 1.04))
    axes.locator_params("x", integer=True, min_n_ticks=1)
    if undefined_count := rows["cka"].isna().sum():
        axes.set_title(f"{undefined_count} of {len(rows)} undefined")


def draw_pair_histogram(axes: Axes, rows: pd.DataFrame) -> None:
    """Draw the distribution of CKA over the pairs of active modules of all seeds."""
    pair_count = (rows["first"] < rows["second"]).sum()
    values = rows["cka"][rows["counted"].astype(bool)]
    if values.empty:
        draw_placeholder(axes, "no two modules are active" if pair_count else _NO_SPLIT)
        return
    counts, edges = np.histogram(values.clip(0, 1), bins=20, range=(0, 1))
    axes.stairs(counts, edges, fill=True, color=get_color(rows["variant"].iloc[0]))
    axes.set_xlabel(f"CKA between two modules ({format_seeds(rows['seed'])})")
    axes.set(ylabel="Pairs", xlim=(0, 1))
    axes.locator_params("y", integer=True, nbins=4)
    title = f"Mean {rows['mean_cka'].iloc[0]:.2f}"
    if excluded_count := pair_count - len(values):
        title += f"; {excluded_count} of {pair_count} pairs left out (†)"
    axes.set_title(title, size=8.5, loc="right")


def draw_matrix(
    axes: Axes, rows: pd.DataFrame, order: range | list[str], extent: Extent | None = None
) -> None:
    """Draw the column `cka` with the stages or modules in `order`. Missing pairs are gray."""
    pairs = rows.astype(dict.fromkeys(("first", "second"), type(order[0])))
    matrix = pairs.pivot(index="first", columns="second", values="cka")
    matrix = matrix.reindex(index=order, columns=order).astype(float)
    axes.imshow(matrix, cmap=_COLOR_MAP, vmin=0, vmax=1, interpolation="none", extent=extent)


def draw_color_bar(figure: Figure, panels: Axes | Iterable[Axes], shrink: float) -> None:
    """Draw the CKA color bar to the right of `panels`, unless the figure has no matrix."""
    if any(axes.images for axes in figure.axes):
        scale = ScalarMappable(Normalize(0, 1), _COLOR_MAP)
        label = "CKA (0 unrelated, 1 identical)"
        figure.colorbar(scale, ax=panels, shrink=shrink, pad=0.03, label=label)


def get_stage_range(rows: pd.DataFrame) -> range:
    """Return all stages from the first to the last in `rows`."""
    stages = rows["first"].astype(int)
    return range(stages.min(), stages.max() + 1)


def flag_collapse(label: str, encoder_state: str) -> str:
    """Append a dagger to `label` if `encoder_state` is collapsed or nearly collapsed."""
    return f"{label} †" if encoder_state in _FLAGGED_STATES else label
