"""Figures 7 and 8: the intermediate results of the two Fourier descriptors on one pattern."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Arc

from openended.analysis.holmes.descriptor_steps import (
    COEFFICIENTS,
    DescriptorExample,
    compute_outline,
    compute_power_spectra,
)
from openended.behavior.elliptical import HARMONICS, longest_contour
from openended.behavior.pattern import validate_pattern
from openended.behavior.spectrum import RINGS
from openended.figures.holmes.patterns import describe_colors, render_rgb
from openended.figures.output import publish_figure
from openended.figures.panels import draw_placeholder, set_log_scale
from openended.figures.style import BACKGROUND_COLOR, FAINT_COLOR, MUTED_COLOR, get_color

_DECADES = 8
_POWER_COLOR_MAP = matplotlib.colormaps["viridis"].with_extremes(bad=FAINT_COLOR)
_SERIES_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")


def publish_spectrum_steps(example: DescriptorExample, path: Path, *, scale: str) -> None:
    """Write Figure 7 for `example` to `path`."""
    publish_figure(
        path,
        example.table,
        partial(_draw_spectrum_steps, pattern=example.pattern),
        title="Figure 7. From a pattern to its point in the Spectrum-Fourier space",
        scale=scale,
        note=f"Pattern {example.index} of the fitting set, chosen for its wide spectrum. "
        f"{describe_colors(example.pattern.shape)} "
        "Frequencies are in cycles per side; gray ones count as 0.",
    )


def publish_elliptical_steps(example: DescriptorExample, path: Path, *, scale: str) -> None:
    """Write Figure 8 for `example` to `path`."""
    publish_figure(
        path,
        example.table,
        partial(_draw_elliptical_steps, pattern=example.pattern),
        title="Figure 8. From a pattern to its point in the Elliptical-Fourier space",
        scale=scale,
        note=f"Pattern {example.index} of the fitting set, chosen for its long contour. "
        f"{describe_colors(example.pattern.shape)} "
        "As in the authors' runs, the contour lacks its closing segment. "
        "Normalising turns and scales the first ellipse to a major axis from −1 to 1.",
    )


def _draw_spectrum_steps(figure: Figure, table: pd.DataFrame, pattern: np.ndarray) -> None:
    spectrum, filtered, rings, features = _draw_endpoints(figure, table, pattern)
    power, retained = compute_power_spectra(pattern)
    height, width = power.shape
    left, upper = -(width // 2) - 0.5, -(height // 2) - 0.5
    top = np.log10(max(power.max(), 1e-12))
    steps = {
        spectrum: ("Step 1: power spectrum", power),
        filtered: ("Step 2: one half, above the mean", retained),
        rings: (f"Step 3: {RINGS} rings", retained),
    }
    for axes, (title, values) in steps.items():
        image = axes.imshow(
            np.log10(values.clip(10 ** (top - _DECADES))),
            cmap=_POWER_COLOR_MAP,
            clim=(top - _DECADES, top),
            extent=(left, left + width, upper + height, upper),
            aspect="auto",
            interpolation="none",
        )
        axes.set(title=title, xlabel="Column frequency", ylabel="Row frequency")
    figure.colorbar(image, ax=filtered, label="log₁₀ power", shrink=0.85)
    for fraction in np.linspace(0, 1, RINGS + 1)[1:]:
        diameters = fraction * width, fraction * height
        rings.add_patch(Arc((0, 0), *diameters, theta2=180, color=MUTED_COLOR, linewidth=0.5))

    features.set_title(f"Step 4: {2 * RINGS} features")
    measured = table[(table["quantity"] != "coordinate") & (table["value"] > 0)]
    if measured.empty:
        draw_placeholder(features, "the pattern is uniform")
        return
    for (name, rows), color in zip(
        measured.groupby("quantity", sort=False), _SERIES_COLORS, strict=False
    ):
        features.plot(rows["number"], rows["value"], "o", ms=4, color=color, label=name.title())
    features.set(xlabel="Ring", ylabel="Power (zeros are not drawn)", xlim=(0, RINGS + 1))
    features.locator_params("x", integer=True)
    set_log_scale(features, "y")
    features.legend(frameon=True, handletextpad=0)


def _draw_elliptical_steps(figure: Figure, table: pd.DataFrame, pattern: np.ndarray) -> None:
    contour_axes, partial_sums, full_sum, features = _draw_endpoints(figure, table, pattern)
    contour_axes.set_title("Step 1: longest contour at 0.2")
    partial_sums.set_title("Step 2: sums of its first ellipses")
    full_sum.set_title(f"Step 3: all {HARMONICS} ellipses")
    features.set_title(f"Step 4: {len(COEFFICIENTS) * HARMONICS} features")
    harmonics = table.pivot(index="number", columns="quantity", values="value")[list(COEFFICIENTS)]
    if not harmonics.any(axis=None):
        for axes in contour_axes, partial_sums, full_sum, features:
            draw_placeholder(axes, "the pattern has no contour")
        return
    contour = longest_contour(pattern)
    contour_axes.imshow(validate_pattern(pattern), cmap="Greys", clim=(0, 3), interpolation="none")
    contour_axes.plot(*contour.T, color=_SERIES_COLORS[0])
    (x, y), radius = (contour.min(0) + contour.max(0)) / 2, 0.6 * np.ptp(contour, axis=0).max() + 1
    contour_axes.set(xlabel="Column", ylabel="Row")
    contour_axes.set(xlim=(x - radius, x + radius), ylim=(y + radius, y - radius))
    contour_axes.locator_params(integer=True, nbins=5)

    for count, color in zip((1, 3, 9), _SERIES_COLORS[1:], strict=True):
        partial_sums.plot(
            *compute_outline(harmonics.to_numpy()[:count]), color=color, lw=1.2, label=str(count)
        )
    partial_sums.legend(loc="upper center", ncols=3, handlelength=1.2, columnspacing=1)
    full = compute_outline(harmonics.to_numpy())
    full_sum.plot(*full, color=_SERIES_COLORS[0])
    limit = 1.35 * max(np.abs(full).max(), 1)
    for axes in partial_sums, full_sum:
        axes.set(xlim=(-limit, limit), ylim=(limit, -limit), aspect="equal")
        axes.set(xlabel="Normalised x", ylabel="Normalised y")
    for name, color in zip(COEFFICIENTS, _SERIES_COLORS, strict=True):
        features.plot(harmonics[name], ".-", color=color, lw=0.8, ms=4, label=name)
    features.set(xlabel="Harmonic", ylabel="Coefficient")
    features.legend(ncols=2, handlelength=1.2, columnspacing=1)


def _draw_endpoints(figure: Figure, table: pd.DataFrame, pattern: np.ndarray) -> Sequence[Axes]:
    """Draw `pattern` and its coordinates in the outer panels; return the four inner panels."""
    figure.set_size_inches(10.5, 6.6)
    first, *steps, last = figure.subplots(2, 3, subplot_kw={"box_aspect": 1}).flat
    first.imshow(render_rgb(pattern), interpolation="none")
    first.set(title="Pattern", xlabel="Column", ylabel="Row")
    point = table[table["quantity"] == "coordinate"]
    last.axhspan(0, 1, color=BACKGROUND_COLOR)
    last.bar(point["number"], point["value"], 0.65, color=get_color("holmes"))
    last.set(title="Step 5: after scaling and PCA", xticks=point["number"], xlabel="Dimension")
    last.set_ylabel("Coordinate (reference set: 0 to 1)")
    return list(steps)
