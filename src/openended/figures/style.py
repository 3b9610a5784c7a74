"""The Matplotlib style of all figures, and the color of each variant and method.

The colors are those of Okabe and Ito (2008) and of Paul Tol's schemes. They are assigned so that
any two in one panel are distinguishable with red-green color blindness.
"""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib

TEXT_COLOR = "#222222"
MUTED_COLOR = "#666666"
FAINT_COLOR = "#E6E6E6"
BACKGROUND_COLOR = "#F4F4F4"
WARNING_COLOR = "#B34700"

PAPER_COLORS = {
    "random": "#000000",
    "holmes": "#0072B2",
    "holmes_slp": "#009E73",
    "holmes_tlp": "#E69F00",
    "vae": "#CC79A7",
    "beta_vae": "#882255",
    "beta_tcvae": "#332288",
    "big_vae": "#D55E00",
    "triplet_clr": "#56B4E9",
    "simclr": "#DDCC77",
    "holmes_no_connection": "#777777",
    "holmes_only_lf": "#88CCEE",
    "holmes_only_gfi": "#117733",
    "holmes_only_lfi": "#DDAA33",
    "holmes_only_recon": "#661100",
    "bc_spectrum": "#004488",
    "bc_elliptical": "#EE7733",
    "bc_statistics": "#009988",
    "bc_beta_vae": "#992244",
    "bc_patch_beta_vae": "#66CCEE",
    "sbt": "#0072B2",
    "fbt": "#56B4E9",
    "epoet40": "#D55E00",
    "epoet20": "#E69F00",
    "rt": "#009E73",
    "nt": "#000000",
}
# With the variants and methods that this project adds to those of the papers.
COLORS = PAPER_COLORS | {
    "frontier": "#CC3311",
    "frontier_statistics": "#AA4499",
    "multi_frontier": "#332288",
    "multi_frontier_fitted": "#882255",
    "map_elites": "#DDCC77",
    "aurora": "#88CCEE",
    "fbt_fresh": "#CC79A7",
    "nt_fresh": "#999999",
}

_EXTRA_COLORS = ("#AA4499", "#999933", "#CC3311", "#44AA99", "#6699CC", "#997700", "#555555")
_EXTRA_DASHES = ("--", ":", "-.")
_EXTRA_STYLE_COUNT = len(_EXTRA_COLORS) * len(_EXTRA_DASHES)
_PROJECT_DASHES = (0, (6, 1.5, 1, 1.5, 1, 1.5))
_style_indices: ContextVar[dict[str, int]] = ContextVar("style_indices")

_RC_PARAMS: dict[Any, Any] = {
    "axes.edgecolor": MUTED_COLOR,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9.5,
    "axes.formatter.useoffset": False,
    "font.size": 9,
    "image.cmap": "viridis",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    # Journals reject Matplotlib's default, Type 3 fonts.
    "pdf.fonttype": 42,
    "text.color": TEXT_COLOR,
    # Labels come from user settings, so a dollar sign must not start mathtext.
    "text.parse_math": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}


@contextmanager
def apply_style(names: Iterable[str] = ()) -> Iterator[None]:
    """Replace the caller's Matplotlib settings with the project's for the duration of the block.

    Up to 21 user-defined variants or methods among `names` get distinct line styles.
    """
    indices: dict[str, int] = {}
    for name in sorted(set(names) - COLORS.keys()):
        # Indices that are equal modulo 7 share a color, and modulo 21 a dash pattern too.
        period = len(_EXTRA_COLORS) if len(indices) < len(_EXTRA_COLORS) else _EXTRA_STYLE_COUNT
        used = {index % period for index in indices.values()}
        candidates = range(_get_style_index(name), _get_style_index(name) + period)
        indices[name] = next((i for i in candidates if i % period not in used), candidates[0])
    defaults = matplotlib.rcParamsDefault.find_all("^(?!backend)")
    with _style_indices.set(indices), matplotlib.rc_context(defaults | _RC_PARAMS):
        yield


def get_color(name: str) -> str:
    """Return the color of the variant or method `name`; user-defined ones derive from `name`."""
    return COLORS.get(name) or _EXTRA_COLORS[_get_style_index(name) % len(_EXTRA_COLORS)]


def get_line_style(name: str) -> dict[str, Any]:
    """Return keyword arguments for `Axes.plot`. Only the papers' variants and methods are solid."""
    if name in COLORS:
        return {
            "color": COLORS[name],
            "linestyle": "-" if name in PAPER_COLORS else _PROJECT_DASHES,
        }
    dashes = _EXTRA_DASHES[_get_style_index(name) % len(_EXTRA_DASHES)]
    return {"color": get_color(name), "linestyle": dashes}


def _get_style_index(name: str) -> int:
    return _style_indices.get({}).get(name, zlib.crc32(name.encode()))
