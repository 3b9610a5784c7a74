"""Tables and figures of a non-square color system with failing rollouts and a user's descriptor."""

from functools import partial

import numpy as np
import pytest

import openended
from openended.analysis.holmes import descriptor_steps, pca_space, reference, user_spaces
from openended.analysis.holmes.counts import count_bins
from openended.analysis.holmes.measures import encode_history, measure_history
from openended.analysis.holmes.reconstructions import compute_reconstructions
from openended.analysis.holmes.settings import USER_SPACES_GROUP, PcaSpec, SetSettings
from openended.base.errors import InputError
from openended.config.workflow import load_workflow_config
from openended.figures.holmes.descriptor_steps import (
    publish_elliptical_steps,
    publish_spectrum_steps,
)
from openended.figures.holmes.discoveries import publish_discovery_video, publish_highlights
from openended.figures.holmes.patterns import render_mosaic, render_rgb
from openended.figures.holmes.reconstructions import publish_reconstructions
from openended.metrics.binning import binned_diversity
from openended.storage import hdf5
from openended.storage.tables import read_csv
from tests.hdf5_helpers import read_contents

Y, X = np.mgrid[-12:12, -20:20]


class ColorSystem:
    """Colored rippled blobs. One rollout in ten returns NaN."""

    observation_shape = (3, 24, 40)

    def sample(self, rng):
        return {"values": rng.random(7)}

    def mutate(self, parameters, rng):
        return self.sample(rng)

    def run(self, parameters):
        *color, size, pitch, phase, failure = parameters["values"]
        radius = (4 + 6 * size) * (
            1 + 0.3 * np.cos(int(2 + 5 * pitch) * np.arctan2(Y, X) + 6 * phase)
        )
        image = (np.hypot(X, Y) < radius) * (0.8 + 0.2 * np.sin(3 * pitch * X))
        image = np.multiply.outer(0.4 + 0.6 * np.array(color), image)
        return image * (np.nan if failure < 0.1 else 1)

    def classify(self, parameters, frames):
        return "slp" if parameters["values"][3] < 0.5 else "tlp"


def describe_channels(patterns):
    return patterns.mean(axis=(2, 3))


def describe_columns(patterns):
    return patterns.mean(axis=(1, 2))


def compute_scalar_descriptor(patterns):
    return patterns.mean()


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("color")


@pytest.fixture(scope="module")
def history(directory):
    history = openended.explore(
        "random", scale="smoke", system=ColorSystem, out=directory / "history.h5", threads=1
    )
    settings = SetSettings(fitting=60, training=20, validation=20, probe=20)
    files = (directory / f"{name}.h5" for name in ("fitting", "pretraining", "probe"))
    reference.write_sets([history.path], settings, *files)
    for space in "spectrum", "elliptical", "statistics":
        spec = PcaSpec(space=space, fitted_on=None)
        pca_space.fit_space(spec, directory / "fitting.h5", directory / f"{space}.h5")
    return history


@pytest.mark.parametrize(("name", "dimensions"), [("channels", 3), ("columns", 8)])
def test_user_space_spans_fitting_set_and_skips_failures(
    tmp_path, directory, history, name, dimensions
):
    descriptor, space = f"{__name__}:describe_{name}", tmp_path / "space.h5"
    user_spaces.fit_user_space(name, descriptor, directory / "fitting.h5", space)
    user_spaces.measure_user_space(history, descriptor, space, tmp_path / "points.h5")
    points = read_contents(tmp_path / "points.h5")[USER_SPACES_GROUP][name]
    assert points.shape == (len(history), dimensions)
    np.testing.assert_array_equal(np.isnan(points).any(axis=1), history.failed)
    fitted = points[read_contents(directory / "fitting.h5")["run"]]
    np.testing.assert_allclose(
        np.percentile(fitted, [0.01, 99.9], axis=0).T, [[0, 1]] * dimensions, atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [
        ("mine", "describe_columns", r"evaluation_spaces.mine: expected the shape \(2, dim"),
        ("mine", "missing", "defines no missing"),
        ("spectrum", "describe_channels", "'spectrum' is the name of a built-in space"),
    ],
)
def test_an_invalid_descriptor_is_rejected_before_any_job(name, function, message):
    with pytest.raises(InputError, match=message):
        load_workflow_config({"holmes": {"evaluation_spaces": {name: f"{__name__}:{function}"}}})


def test_failed_rollouts_are_excluded_from_diversity(directory, history):
    space = directory / "statistics.h5"
    points = encode_history(history, {"space": space})["space"]
    ((*_, count, _, _),) = count_bins([history.path], [space], 20)
    assert count == binned_diversity(points[~history.failed]) == binned_diversity(points) - 1


def test_figures_and_videos_render_rgb_patterns(render_figure, tmp_path, directory, history):
    spaces = {name: directory / f"{name}.h5" for name in ("elliptical", "statistics")}
    with hdf5.create_file(
        measures := tmp_path / "measures.h5", "measures of an exploration"
    ) as file:
        hdf5.write_state(file, encode_history(history, spaces))
    result = render_figure(partial(publish_highlights, {history: measures}, scale="test"))
    expected = np.rint(255 * history.patterns[result.table["run"][0]]).transpose(1, 2, 0)
    np.testing.assert_array_equal(result.figure.axes[0].images[0].get_array()[8:32, :40], expected)
    assert "red, green and blue" in result.text
    publish_discovery_video({history: measures}, ColorSystem(), "tlp", tmp_path / "v", scale="test")
    assert read_csv(tmp_path / "v.csv")["replay_matches"].tolist() == [True] * 5


@pytest.mark.parametrize(
    ("space", "compute", "publish"),
    [
        ("spectrum", descriptor_steps.compute_spectrum_example, publish_spectrum_steps),
        ("elliptical", descriptor_steps.compute_elliptical_example, publish_elliptical_steps),
    ],
)
def test_descriptor_figures_show_the_rgb_input(
    render_figure, directory, history, space, compute, publish
):
    example = compute(directory / "fitting.h5", directory / f"{space}.h5")
    result = render_figure(partial(publish, example, scale="test"))
    assert result.figure.axes[0].images[0].get_array().shape == (24, 40, 3)
    assert "Nothing to show" not in result.text


def test_tree_measures_and_reconstructions_support_rgb(render_figure, tmp_path, directory, history):
    tree = openended.explore(
        "holmes", scale="smoke", system=ColorSystem, runs=90, out=tmp_path / "tree.h5", threads=1
    )
    measure_history(tree.path, {}, directory / "probe.h5", tmp_path / "measures.h5")
    modules = read_contents(tmp_path / "measures.h5")["modules"]
    means = tree.model().encode(read_contents(directory / "probe.h5")["patterns"])
    assert modules["max_latent_sd"][0] == pytest.approx(means.std(axis=0).max(), rel=1e-4)
    assert modules["patterns"][0] == np.count_nonzero(~tree.failed) < len(tree)
    reconstructions = compute_reconstructions([tree], {"holmes": "H"}, directory / "probe.h5")
    result = render_figure(partial(publish_reconstructions, reconstructions, scale="test"))
    image = result.figure.axes[0].images[0].get_array()
    np.testing.assert_array_equal(
        image[-32:-8, :40], render_rgb(reconstructions.images["holmes"][0])
    )


@pytest.mark.parametrize("channel_count", [2, 3, 4, 7])
def test_channel_colors_are_distinct_and_their_sum_does_not_saturate(channel_count):
    colors = render_rgb(np.eye(channel_count)[:, None])[0].astype(int)
    assert len(np.unique(colors, axis=0)) == channel_count
    total = render_mosaic(np.ones((1, channel_count, 1, 1)), 1, 1)[0, 0]
    np.testing.assert_allclose(total, colors.sum(axis=0), atol=channel_count)
