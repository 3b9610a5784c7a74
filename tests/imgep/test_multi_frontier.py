import numpy as np
import pytest
from scipy.spatial.distance import cdist

import openended
from openended import behavior
from openended.goal_spaces.fixed import FixedSpace
from openended.goal_spaces.generic import (
    compute_band_amplitudes,
    compute_center_patch,
    compute_silhouette,
)
from openended.imgep.archive import GoalArchive
from openended.imgep.journal import Journal
from openended.imgep.multi_frontier import CombinedSpace, MultiFrontierSelection
from openended.imgep.rollouts import Outcome, Proposal
from openended.imgep.settings import FrontierSettings
from tests.api.helpers import assert_equal_histories, create_arguments
from tests.imgep.systems import compute_moments


def test_novelties_are_weighted_by_the_inverse_number_of_occupied_bins(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.random((80, 5)) * [0.4, 0.4, 0.4, 0.2, 0.2]
    spaces = [FixedSpace(lambda x, n=n: np.zeros((len(x), n)), "fitted") for n in (3, 2)]
    selection = MultiFrontierSelection(FrontierSettings(), CombinedSpace(spaces))
    journal, archive = Journal(tmp_path, (2, 2), 1), GoalArchive()
    journal.add_proposal(Proposal(0, "{}"))
    journal.add_outcome(0, Outcome(np.zeros((2, 2)), 1))
    archive.add_points(np.arange(1), np.array(["0"]), points[:1])
    assert selection.select_parent(archive.niche("0"), journal, rng).index == 0

    novelties, weights = [], []
    for block in (points[:, :3], points[:, 3:]):
        nearest = np.sort(cdist(block, block), axis=1)[:, 1:4]
        novelties.append((nearest / 0.05).clip(max=1).mean(axis=1))
        counts, _ = np.histogramdd(block, 20, [(0, 1)] * block.shape[1])
        weights.append(1 / np.count_nonzero(counts))
    expected = np.average(novelties, axis=0, weights=weights)
    np.testing.assert_allclose(selection.compute_novelties(points), expected)


def test_list_of_spaces_is_concatenated_and_can_be_extended(tmp_path):
    arguments = create_arguments(goal_space=[compute_moments, "statistics"], batch_size=4)
    history = openended.explore("multi_frontier", **arguments)
    statistics = list(map(behavior.statistics_features, history.patterns))
    np.testing.assert_allclose(
        history.points, np.hstack([compute_moments(history.patterns), statistics])
    )
    for runs in (30, 50):
        extended = openended.explore(
            "multi_frontier", runs=runs, out=tmp_path / "run.h5", extend=True, **arguments
        )
    assert_equal_histories(extended, history)
    with pytest.raises(openended.InputError, match="cannot include the learned space 'vae'"):
        openended.explore("multi_frontier", goal_space=["vae", "statistics"])


def test_sinusoid_has_its_amplitude_in_one_frequency_band():
    image = 0.5 + 0.4 * np.cos(2 * np.pi * 10 / 48 * np.indices((32, 48))[1])
    assert compute_band_amplitudes(image) == pytest.approx(0.2 * np.eye(8)[3], abs=1e-9)


def test_center_patch_does_not_depend_on_the_position():
    image = np.zeros((48, 48), np.float32)
    image[10:14, 10:13] = np.random.default_rng(0).random((4, 3))
    patch = compute_center_patch(image)
    assert patch.sum() == pytest.approx(image.sum())
    np.testing.assert_array_equal(compute_center_patch(np.roll(image, (20, 7), (0, 1))), patch)


def test_silhouette_is_the_largest_region_without_its_position_or_size():
    shape = np.tri(8, dtype=np.float32)
    image = np.zeros((48, 48), np.float32)
    assert not compute_silhouette(image).any()
    image[20:44, 5:29] = np.kron(shape, np.ones((3, 3)))
    image[21:23, 24:26] = image[:3, :3] = 1
    np.testing.assert_allclose(compute_silhouette(image), shape.ravel(), atol=1e-6)
