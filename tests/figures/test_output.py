import base64

import imageio.v2 as imageio
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from openended.base.errors import InputError
from openended.figures.footer import describe_seeds
from openended.figures.output import publish_figure
from openended.figures.pages import read_description
from openended.figures.panels import draw_band, draw_legend, set_log_scale
from openended.figures.video import publish_video

CURVES = pd.DataFrame({"seed": [0, 0, 1, 1], "x": [1, 2, 1, 2], "y": [1.0, 4.0, 3.0, 10.0]})


def draw_curves(figure, table):
    axes = figure.subplots()
    draw_band(axes, table, "x", "y", "holmes")
    draw_legend(figure, {"holmes": r"costs $\frac$"})


def test_publish_writes_four_deterministic_files(tmp_path):
    contents = []
    for _ in range(2):
        publish_figure(tmp_path / "a.png", CURVES, draw_curves, title="$^$", scale="smoke")
        contents.append({file.name: file.read_bytes() for file in tmp_path.iterdir()})
    assert sorted(contents[0]) == ["a.csv", "a.pdf", "a.png", "a.txt"]
    assert contents[0] == contents[1]
    assert contents[0]["a.pdf"].startswith(b"%PDF")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), CURVES)
    image = imageio.imread(tmp_path / "a.png")
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    assert (border == 255).all()


def test_the_pdf_depends_on_neither_title_nor_footer(tmp_path):
    for name in ("short", "a much longer text"):
        publish_figure(tmp_path / name, CURVES, draw_curves, title=name, scale="smoke", note=name)
        assert read_description(tmp_path / name) == (name, f"Scale: smoke. Seeds 0, 1. {name}")
    assert len({path.read_bytes() for path in tmp_path.glob("*.pdf")}) == 1
    assert len({path.read_bytes() for path in tmp_path.glob("*.png")}) == 2


def test_draw_exception_writes_no_file(tmp_path):
    with pytest.raises(KeyError):
        publish_figure(tmp_path / "a", CURVES[["seed"]], draw_curves, title="", scale="smoke")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("seeds", "expected"),
    [
        ({}, "Scale: quick."),
        ({"a": [4], "b": [4]}, "Scale: quick. Seed 4."),
        ({"a": [1], "b": [0]}, "Scale: quick. Seed 1 for a; seed 0 for the rest."),
        ({"a": [0, 1], "b": [0, 1]}, "Scale: quick. Seeds 0, 1."),
        (
            {"a": [0, 1], "b": [0], "c": [0, 1]},
            "Scale: quick. Seed 0 for b; seeds 0, 1 for the rest.",
        ),
        ({"a": [5, 3, 4]}, "Scale: quick. Seeds 3 to 5."),
        ({"a": [0, 2, 3]}, "Scale: quick. Seeds 0, 2, 3."),
    ],
)
def test_the_footer_names_scale_and_seeds(seeds, expected):
    rows = [(name, seed) for name, own in seeds.items() for seed in own * 2]
    assert describe_seeds(pd.DataFrame(rows, columns=["variant", "seed"]), "quick") == expected


def test_a_band_is_the_mean_and_one_standard_deviation():
    axes = Figure().subplots()
    draw_band(axes, CURVES, "x", "y", "holmes")
    assert axes.lines[0].get_xydata().tolist() == [[1, 2], [2, 7]]
    edges = np.unique(axes.collections[0].get_paths()[0].vertices[:, 1])
    assert edges == pytest.approx([2 - 2**0.5, 7 - 18**0.5, 2 + 2**0.5, 7 + 18**0.5])


def test_one_seed_has_no_band():
    axes = Figure().subplots()
    draw_band(axes, CURVES[CURVES["seed"] == 0], "x", "y", "holmes")
    assert len(axes.collections) == 0


def test_nan_value_creates_a_gap_and_isolated_points_have_markers():
    axes = Figure().subplots()
    draw_band(axes, CURVES.assign(y=[1, 4, 3, np.nan]), "x", "y", "holmes")
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [2, np.nan])
    assert axes.lines[0].get_markevery() == [True, False]


def test_a_log_axis_has_plain_labels():
    axes = Figure().subplots()
    set_log_scale(axes, "y")
    assert axes.yaxis.get_major_formatter()(1000) == "1000"


def test_video_contains_all_frames_and_is_embedded_in_its_page(tmp_path):
    frames = [np.full((33, 47, 3), level, dtype=np.uint8) for level in (20, 120, 220)]
    publish_video(tmp_path / "v", iter(frames), fps=5, title="<b>", caption="Scale: smoke.")
    with imageio.get_reader(tmp_path / "v.mp4") as reader:
        decoded = np.array(list(reader.iter_data()))
    assert decoded.shape == (3, 34, 48, 3)
    assert decoded.mean(axis=(1, 2, 3)) == pytest.approx([20, 120, 220], abs=4)
    page = (tmp_path / "v.html").read_text()
    assert base64.b64encode((tmp_path / "v.mp4").read_bytes()).decode() in page
    assert "<b>" not in page


def test_video_without_frames_is_rejected(tmp_path):
    with pytest.raises(InputError, match="at least one frame"):
        publish_video(tmp_path / "v", [], fps=5, title="", caption="")
    assert not list(tmp_path.iterdir())
