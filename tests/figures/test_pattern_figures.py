"""Figures and videos of patterns, on tiny explorations of a user's own system."""

import shutil
from functools import partial

import h5py
import imageio.v2 as imageio
import numpy as np
import pandas as pd
import pytest

import openended
from openended.analysis.holmes import descriptor_steps, reference
from openended.analysis.holmes.pca_space import fit_space
from openended.analysis.holmes.reconstructions import compute_reconstructions
from openended.analysis.holmes.selection import select_diverse_runs
from openended.analysis.holmes.settings import MEASURES_KIND, PcaSpec
from openended.api.history import History
from openended.base.sampling import select_evenly_spaced
from openended.behavior.elliptical import elliptical_features
from openended.behavior.spectrum import spectrum_features
from openended.figures.holmes.descriptor_steps import (
    publish_elliptical_steps,
    publish_spectrum_steps,
)
from openended.figures.holmes.discoveries import publish_discovery_video
from openended.figures.holmes.gallery import publish_tree_gallery
from openended.figures.holmes.patterns import render_rgb
from openended.figures.holmes.reconstructions import publish_reconstructions
from openended.goal_spaces.engineered import load_engineered_space
from openended.storage import hdf5

SIZE = 32
Y, X = np.mgrid[:SIZE, :SIZE] - SIZE / 2


class Flowers:
    """Flowers that fade in: none if small, localised, or rippled and over the whole grid."""

    def sample(self, rng):
        return {"values": rng.random(4)}

    def mutate(self, parameters, rng):
        return {"values": rng.normal(parameters["values"], 0.1).clip(0, 1)}

    def run(self, parameters):
        size, depth, turn, pitch = parameters["values"]
        petals = np.cos((2 + int(4 * pitch)) * np.arctan2(Y, X) + 6 * turn)
        image = np.hypot(X, Y) < 16 * size * (1 + 0.4 * depth * petals)
        if size > 0.6:
            image = 0.5 + 0.5 * np.sin((0.3 + 2 * pitch) * np.hypot(X * turn, Y) + depth * petals)
        return np.float32([0.5 * image, image]) * (size > 0.2)

    def classify(self, parameters, frames):
        size = parameters["values"][0]
        return "tlp" if size > 0.6 else "slp" if size > 0.2 else "dead"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("explorations")


@pytest.fixture(scope="module")
def history(directory):
    out = directory / "holmes.h5"
    return openended.explore("holmes", scale="smoke", system=Flowers, out=out, threads=1)


@pytest.fixture(scope="module")
def measures(directory, history):
    points = np.random.default_rng(0).random((2, len(history), 8))
    with hdf5.create_file(directory / "measures.h5", MEASURES_KIND) as file:
        hdf5.write_state(file, {"elliptical": points[0], "statistics": points[1]})
    return directory / "measures.h5"


def write_reference_set(path, patterns, categories):
    with hdf5.create_file(path, reference.KIND) as file:
        hdf5.write_state(file, {"patterns": np.float16(patterns), "category": categories})
    return path


@pytest.fixture(scope="module")
def fitting(directory, history):
    alive = history.categories > 0
    path = write_reference_set(
        directory / "fitting.h5", history.patterns[alive], history.categories[alive]
    )
    for space in "spectrum", "elliptical":
        fit_space(PcaSpec(space=space, fitted_on=None), path, directory / f"{space}.h5")
    return path


def copy_history(history, path, failure="", **datasets):
    shutil.copy(history.path, path)
    with h5py.File(path, "r+") as file:
        file.attrs["failure"] = failure
        for name in datasets:
            del file[name]
        hdf5.write_state(file, datasets)
    return History(path)


def publish_steps(space, fitting_set, directory, path):
    compute, publish = {
        "spectrum": (descriptor_steps.compute_spectrum_example, publish_spectrum_steps),
        "elliptical": (descriptor_steps.compute_elliptical_example, publish_elliptical_steps),
    }[space]
    publish(compute(fitting_set, directory / f"{space}.h5"), path, scale="smoke")


def test_gallery_shows_non_dead_patterns_routed_to_each_module(render_figure, history, measures):
    result = render_figure(partial(publish_tree_gallery, history, measures, scale="smoke"))
    assert len(history.modules) > 3
    assert set(result.table["module"]) == set(history.modules)
    assert "Figure 15." in result.text
    images = iter(result.figure.axes[0].images)
    for module, rows in result.table.dropna(subset="run").groupby("module"):
        inside = np.array([leaf.startswith(module) for leaf in history.leaves])
        runs = rows["run"].to_numpy(dtype=int)
        assert rows["share"].iloc[0] == pytest.approx(inside.mean())
        assert rows["slp"].iloc[0] == (history.categories[inside] == 1).sum()
        assert inside[runs].all()
        living = np.count_nonzero(history.categories[inside])
        assert np.count_nonzero(history.categories[runs]) == min(living, len(runs))
        corner = next(images).get_array()[:SIZE, :SIZE]
        np.testing.assert_array_equal(corner, render_rgb(history.patterns[runs[0]]))


@pytest.mark.parametrize(
    ("modules", "expected"),
    [(["0"], "The tree never split"), (["0", "00", "01"], "No rollouts")],
)
def test_gallery_handles_unsplit_tree_and_empty_leaf(
    render_figure, tmp_path, history, measures, modules, expected
):
    leaves = np.full(len(history), modules[-1])
    changed = copy_history(history, tmp_path / "h.h5", modules=modules, leaf=leaves)
    assert (
        expected
        in render_figure(partial(publish_tree_gallery, changed, measures, scale="smoke")).text
    )


def test_a_failed_exploration_shows_no_patterns(
    render_figure, tmp_path, history, measures, fitting
):
    failed = copy_history(history, tmp_path / "h.h5", failure="after 80 runs, it diverged")
    result = render_figure(partial(publish_tree_gallery, failed, measures, scale="smoke"))
    assert "Seed 0 failed after 80 runs, it diverged" in result.text
    assert result.table.empty
    result = render_figure(
        partial(
            publish_reconstructions,
            compute_reconstructions([failed], {"holmes": "H"}, fitting),
            scale="smoke",
        )
    )
    assert "or have your own encoder: holmes" in result.text
    assert result.table.empty


def test_diverse_sample_selects_one_rollout_per_cluster():
    points = np.repeat(np.eye(4), 10, axis=0)
    runs = select_diverse_runs(points, np.arange(40) >= 10, 3)
    assert [run // 10 for run in runs] == [1, 2, 3]


def test_reconstructions_and_errors_equal_the_model_output(render_figure, history, fitting):
    result = render_figure(
        partial(
            publish_reconstructions,
            compute_reconstructions([history], {"holmes": "H"}, fitting),
            scale="smoke",
        )
    )
    assert list(result.table["category"]) == ["slp"] * 5 + ["tlp"] * 5
    patterns = history.patterns[history.categories > 0][result.table["probe_row"]]
    decoded = history.model().reconstruct(patterns)
    errors = np.abs(decoded - patterns).mean(axis=(1, 2))
    np.testing.assert_allclose(result.table["mean_absolute_error"], errors, rtol=1e-5)
    image = result.figure.axes[0].images[0].get_array()
    np.testing.assert_array_equal(image[:SIZE, -SIZE:], render_rgb(patterns[-1]))
    np.testing.assert_array_equal(image[-SIZE:, -SIZE:], render_rgb(decoded[-1]))


def test_final_video_frame_matches_stored_patterns(tmp_path, history, measures):
    publish_discovery_video({history: measures}, Flowers(), "slp", tmp_path / "v", scale="smoke")
    table = pd.read_csv(tmp_path / "v.csv")
    assert list(history.categories[table["run"]]) == [1] * 5
    assert table["replay_matches"].all()
    assert (history.parents[table["run"]] >= 0).all()
    with imageio.get_reader(tmp_path / "v.mp4") as reader:
        *_, last = reader.iter_data()
    expected = render_rgb(history.patterns[table["run"][0]])
    assert np.abs(last[26:152:4, 6:132:4].astype(int) - expected).mean() < 6


def test_a_video_reports_replay_mismatches_failures_and_an_empty_class(tmp_path, history, measures):
    class AttenuatedFlowers(Flowers):
        def frames(self, parameters):
            yield from 0.9 * self.run(parameters)

    explorations = [
        history,
        copy_history(history, tmp_path / "failed.h5", failure="after 80 runs, it diverged"),
        copy_history(history, tmp_path / "none.h5", category=np.full(len(history), 2)),
    ]
    videos = dict.fromkeys(explorations, measures)
    publish_discovery_video(videos, AttenuatedFlowers(), "slp", tmp_path / "v", scale="smoke")
    assert pd.read_csv(tmp_path / "v.csv")["replay_matches"].tolist() == [False] * 5
    assert "5 of these replays end differently" in (tmp_path / "v.html").read_text()


@pytest.mark.parametrize(
    ("space", "category", "features"),
    [
        ("spectrum", 2, spectrum_features),
        ("elliptical", 1, elliptical_features),
    ],
)
def test_descriptor_coordinates_match_space_encoding(
    render_figure, directory, history, fitting, space, category, features
):
    result = render_figure(partial(publish_steps, space, fitting, directory))
    run = np.flatnonzero(history.categories)[result.table["fitting_row"][0]]
    pattern = history.patterns[run]
    assert history.categories[run] == category
    is_point = result.table["quantity"] == "coordinate"
    stored = result.table[~is_point].sort_values("number", kind="stable")["value"]
    np.testing.assert_allclose(stored, features(pattern))
    point = load_engineered_space(directory / f"{space}.h5", SIZE).encode(pattern[None])[0]
    np.testing.assert_allclose(result.table["value"][is_point], point)
    assert "Nothing to show" not in result.text


@pytest.mark.parametrize("space", ["spectrum", "elliptical"])
def test_descriptor_steps_handle_low_intensity_uniform_pattern(
    render_figure, tmp_path, directory, fitting, space
):
    faint = write_reference_set(tmp_path / "set.h5", np.full((1, SIZE, SIZE), 0.125), [2])
    result = render_figure(partial(publish_steps, space, faint, directory))
    assert "Nothing to show, because the pattern" in result.text


def test_plotted_spectrum_reproduces_the_features():
    pattern = np.random.default_rng(0).random((80, 80)) ** 8
    _, retained = descriptor_steps.compute_power_spectra(pattern)
    rows, columns = np.mgrid[-40:40, -40:40]
    counted = (rows >= 0) & ((rows != 0) | (columns != 0))
    rings = np.hypot(rows, columns) // 2
    means = [np.nan_to_num(retained)[counted & (rings == ring)].mean() for ring in range(20)]
    np.testing.assert_allclose(means, spectrum_features(pattern)[::2])


def test_plotted_outline_matches_the_pattern_contour():
    y, x = np.mgrid[-128:128, -128:128]
    flower = np.float32(np.hypot(x, y) < 90 * (1 + 0.25 * np.cos(5 * np.arctan2(y, x))))
    radii = np.hypot(*descriptor_steps.compute_outline(elliptical_features(flower).reshape(25, 4)))
    assert radii.max() / radii.min() == pytest.approx(1.25 / 0.75, rel=0.05)
    assert np.abs(np.fft.rfft(radii[:-1]))[1:].argmax() + 1 == 5


@pytest.mark.parametrize(("count", "expected"), [(0, []), (3, [0, 1, 2]), (9, [0, 2, 4, 6, 8])])
def test_evenly_spaced_selection_includes_the_last_row(count, expected):
    assert select_evenly_spaced(np.arange(count), 5).tolist() == expected
