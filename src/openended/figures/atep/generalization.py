"""Figures 6 and 7: agents on environments other than their own, and the actions that they use."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from openended.analysis.atep.labels import get_label
from openended.analysis.atep.results import Results
from openended.analysis.seeds import select_first_seed
from openended.figures.output import publish_figure
from openended.figures.panels import create_empty_figure, draw_stacked_shares
from openended.figures.style import get_color

_BANDS = {
    "mastered": ("Mastered", "#004488"),
    "solved": ("Solved", "#6699CC"),
    "unsolved": ("Unsolved", "#EECC66"),
}
_BAND_NOTE = (
    "With the paper's settings, solved is a score from 200 and mastered one from 300; "
    "both scale with the length of the course."
)
_PROTOCOLS = {
    "best_mean": "Best agent, mean over pushes",
    "best_maximum": "Best agent, best push",
    "every_mean": "Every agent, mean over pushes",
}


def publish_within_run_figure(results: Results, path: Path) -> None:
    # The actions table has every tested run, so a later seed never replaces one without solvers.
    runs = select_first_seed(results.read_table("actions"))[["method", "seed"]].drop_duplicates()
    publish_figure(
        path,
        runs.merge(results.read_table("within_bands")),
        draw_within_run_figure,
        title="Figure 6a-c. Each solver on all the solved environments of its own run",
        scale=results.scale,
        note=f"Means over pushes. A run that solved nothing has no panel. {_BAND_NOTE}",
    )


def publish_cross_method_figure(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("across_bands"),
        draw_cross_method_figure,
        title="Figure 6d. Each method's latest agents on the other methods' latest environments",
        scale=results.scale,
        note=f"Seeds are pooled. The left panel is the paper's. {_BAND_NOTE}",
    )


def publish_actions(results: Results, path: Path) -> None:
    publish_figure(
        path,
        results.read_table("actions"),
        draw_actions,
        title="Figure 7. Actions of the latest agents on their own environments",
        scale=results.scale,
        note="Means over seeds; SD is the standard deviation of the actions. The paper stretches "
        "each panel's range to 0 to 1, which would hide the differences in range.",
    )


def draw_within_run_figure(figure: Figure, table: pd.DataFrame) -> None:
    if table.empty:
        create_empty_figure(figure, "no tested method solved an environment")
        return
    runs = table.groupby("method", sort=False)
    figure.set_size_inches(max(6, 2.8 * runs.ngroups), 3.3)
    panels = figure.subplots(1, runs.ngroups, sharey=True, squeeze=False)[0]
    for axes, (method, rows) in zip(panels, runs, strict=True):
        counts = rows.pivot(index="agent", columns="band", values="environments")
        counts = counts.reindex(columns=list(_BANDS)).fillna(0)
        bottoms = counts.cumsum(axis="columns") - counts
        for band, (_, color) in _BANDS.items():
            axes.bar(range(1, len(counts) + 1), counts[band], 0.9, bottoms[band], color=color)
        axes.set(title=get_label(method), xlabel="Solver, in order of environments")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlim(0.4, len(counts) + 0.6)
    panels[0].set(ylabel="Environments")
    _draw_band_legend(figure)


def draw_cross_method_figure(figure: Figure, table: pd.DataFrame) -> None:
    if table.empty:
        create_empty_figure(
            figure, "fewer than two of the tested methods were run with the same seed"
        )
        return
    figure.set_size_inches(10.5, 1.7 + 0.33 * table["method"].nunique())
    panels = figure.subplots(1, len(_PROTOCOLS), sharey=True)
    for axes, (protocol, title) in zip(panels, _PROTOCOLS.items(), strict=True):
        rows = table[table["protocol"] == protocol]
        shares = rows.groupby(["method", "band"])["pooled_share"].first().unstack()
        shares = shares.reindex(index=table["method"].unique(), columns=list(_BANDS)).fillna(0)
        draw_stacked_shares(axes, shares.rename(index=get_label), _BANDS)
        unit = "pairings" if protocol == "every_mean" else "environments"
        axes.set(title=title, xlabel=f"Share of {unit}")
    _draw_band_legend(figure)


def draw_actions(figure: Figure, table: pd.DataFrame) -> None:
    if table.empty:
        create_empty_figure(figure, "none of the tested methods was run")
        return
    methods, joints = table.groupby("method", sort=False), table["joint"].nunique()
    figure.set_size_inches(9.5, 0.7 + 1.5 * methods.ngroups)
    grid = figure.subplots(methods.ngroups, joints, sharex=True, sharey=True, squeeze=False)
    for panels, (method, method_rows) in zip(grid, methods, strict=True):
        for axes, (joint, rows) in zip(
            panels, method_rows.groupby("joint", sort=False), strict=True
        ):
            shares = rows.groupby("action")["mean_share"].first()
            axes.bar(shares.index, shares, 1.8 / len(shares), color=get_color(method))
            axes.set(title=f"{joint}, SD {rows['mean_deviation'].iloc[0]:.2f}")
        panels[0].set(ylabel=f"{get_label(method)}\nShare of steps")
    for axes in grid[-1]:
        axes.set(xlabel="Action")


def _draw_band_legend(figure: Figure) -> None:
    handles = [Patch(color=color, label=text) for text, color in _BANDS.values()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
