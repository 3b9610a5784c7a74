import itertools
import subprocess
import sys

import cv2
import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from openended.figures.style import COLORS, PAPER_COLORS, apply_style, get_color, get_line_style

# Machado, Oliveira and Fernandes (2009), severity 1, on linear RGB.
VISION = {
    "typical": np.eye(3),
    "protanopia": np.array(
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]]
    ),
    "deuteranopia": np.array(
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]]
    ),
}
MAIN = ["random", "holmes", "holmes_slp", "holmes_tlp"]
BASELINES = ["vae", "beta_vae", "beta_tcvae", "big_vae", "triplet_clr", "simclr"]
PANELS = [
    *([*MAIN, baseline] for baseline in BASELINES),
    BASELINES,
    ["random", "frontier", "frontier_statistics", "multi_frontier", "map_elites", "aurora"],
    [name for name in COLORS if name.startswith("bc_")],
    ["sbt", "fbt", "epoet40", "epoet20", "rt", "nt"],
]


def simulate_lab_color(name, vision):
    rgb = np.array(to_rgb(get_color(name)))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.clip(VISION[vision] @ linear, 0, 1).astype(np.float32)
    return cv2.cvtColor(seen[None, None], cv2.COLOR_LRGB2Lab)[0, 0]


@pytest.mark.parametrize("vision", VISION)
def test_colors_in_one_panel_are_distinguishable(vision):
    for panel in PANELS:
        for first, second in itertools.combinations(panel, 2):
            distance = np.linalg.norm(
                simulate_lab_color(first, vision) - simulate_lab_color(second, vision)
            )
            assert distance > 15, (first, second)


def test_user_variant_style_is_dashed_and_stable_across_processes():
    style = get_line_style("my_vae")
    assert style["linestyle"] != "-"
    assert style["color"] not in PAPER_COLORS.values()
    code = "from openended.figures.style import get_line_style; print(get_line_style('my_vae'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(style)


@given(st.sets(st.integers(0, 10**6).map("own_{}".format), min_size=1, max_size=21))
def test_user_variants_in_one_figure_have_distinct_styles(names):
    with apply_style([*names, "holmes"]):
        assert len({str(get_line_style(name)) for name in names}) == len(names)
        assert len({get_color(name) for name in names}) == min(len(names), 7)
        assert get_color("holmes") == COLORS["holmes"]


def test_apply_style_ignores_and_restores_the_users_settings():
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        with apply_style():
            assert not matplotlib.rcParams["text.usetex"]
        assert matplotlib.rcParams["font.size"] == 30
