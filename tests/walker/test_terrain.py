import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError, ResultError
from openended.cppn.evaluation import evaluate_acyclic
from openended.cppn.genome import Genome, Link, Node
from openended.walker import Terrain, TerrainSettings
from tests.walker.factories import PAD

SMOOTH = TerrainSettings(notches=False)
GENERATORS = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def create_ramp(weight, seed=0):
    return Terrain(Genome((Node(0, "identity", 0.3),), (Link(-1, 0, weight),)), seed)


def compute_peak(terrain):
    values = evaluate_acyclic(terrain.genome, [np.arange(-100, 100) / 100])
    return values.max() - values[0]


def test_heights_match_enhanced_poet_recordings(reference):
    records = json.loads((reference / "walker/cppn.json").read_text("utf-8"))
    assert len(records) == 12
    for record in records:
        heights = Terrain(Genome.from_dict(record), 0).heights(settings=SMOOTH)
        notches = np.array(record["repeat_indices"])
        heights[notches] = heights[notches - 1]
        np.testing.assert_allclose(heights, record["heights"], rtol=0, atol=1e-9)


def test_single_link_cppn_produces_level_start_pad_and_ramp():
    expected = PAD + 0.5 * np.pi / 100 * np.maximum(np.arange(200) - 21, 0)
    np.testing.assert_allclose(create_ramp(0.5).heights(settings=SMOOTH), expected)


@given(GENERATORS)
def test_a_centered_course_is_the_middle_of_the_full_course(rng):
    terrain = Terrain.first(rng).mutate(rng, TerrainSettings(add_node_rate=0.9))
    centered, full = TerrainSettings(notches=False, centered=True), terrain.heights(200, SMOOTH)
    heights = terrain.heights(100, centered)
    assert (heights[:22] == PAD).all()
    np.testing.assert_allclose(heights[21:] - PAD, full[71:150] - full[71], atol=1e-9)
    np.testing.assert_array_equal(terrain.heights(300, centered)[:200], full)


def test_disconnected_cppn_produces_level_ground():
    assert (Terrain(Genome((Node(0, "identity", 1.0),), ()), 0).heights() == PAD).all()


def test_seed_determines_notches_and_push():
    gaps, pushes = set(), []
    for seed in range(200):
        terrain = create_ramp(1.0, seed)
        notch_indices = 22 + np.flatnonzero(np.diff(terrain.heights()[21:]) == 0)
        np.testing.assert_array_equal(notch_indices, terrain.get_notch_indices())
        assert notch_indices[-1] > 190
        gaps.update(np.diff(notch_indices, prepend=20))
        pushes.append(terrain.push)
    assert gaps == {5, 6, 7, 8, 9}
    assert -5 <= min(pushes) < -4.5 < 4.5 < max(pushes) <= 5


@given(GENERATORS)
def test_descendants_have_bounded_peaks_and_round_trip_through_json(rng):
    terrain = Terrain.first(rng)
    for _ in range(10):
        parent, terrain = terrain, terrain.mutate(rng, TerrainSettings(add_node_rate=0.5))
        assert terrain.genome != parent.genome
        assert abs(len(terrain.genome.nodes) - len(parent.genome.nodes)) <= 1
        assert 0.25 - 1e-6 <= compute_peak(terrain) <= 16 + 1e-6
    restored = Terrain.from_json(terrain.to_json())
    assert restored == terrain
    np.testing.assert_array_equal(restored.heights(2000)[:50], terrain.heights(50))


def test_push_and_notches_of_a_stored_seed_are_unchanged():
    terrain = create_ramp(1.0, seed=12345)
    assert terrain.push == -2.7266397753283034
    assert terrain.get_notch_indices(60).tolist() == [28, 35, 44, 50, 58]


def test_mutation_rates_match_enhanced_poet():
    rng, parent = np.random.default_rng(0), create_ramp(2.0)
    children = [parent.mutate(rng).genome for _ in range(1500)]
    shifts = np.array([child.links[0].weight - 2 for child in children if not child.hidden])
    # Children that equal their parent (1 in 16 of those not split) or never rise are drawn again.
    assert 0.07 < 1 - len(shifts) / len(children) < 0.13
    assert np.mean(shifts != 0) == pytest.approx(0.75 / (15 / 16), abs=0.04)
    assert shifts[shifts != 0].std() == pytest.approx(0.1, abs=0.01)
    activations = {child.nodes[-1].activation for child in children if child.hidden}
    assert activations == {"identity", "sigmoid", "sin", "square", "tanh"}


@pytest.mark.parametrize(("weight", "low", "high"), [(0.01, 0.25, 0.75), (9.5, 12, 16)])
def test_a_peak_out_of_bounds_is_rescaled(weight, low, high):
    rng, small_steps = (
        np.random.default_rng(0),
        TerrainSettings(add_node_rate=0, perturb_deviation=1e-3),
    )
    peaks = [compute_peak(create_ramp(weight).mutate(rng, small_steps)) for _ in range(100)]
    assert low <= min(peaks) < max(peaks) <= high
    assert np.ptp(peaks) > 0.8 * (high - low)


def test_mutation_without_a_positive_peak_raises(monkeypatch):
    monkeypatch.setattr("openended.walker.terrain._MAX_ATTEMPTS", 20)
    with pytest.raises(ResultError, match="no child with a positive"):
        create_ramp(-5.0).mutate(np.random.default_rng(0), TerrainSettings(add_node_rate=0))


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: create_ramp(1.0, seed=-1), "seed must be"),
        (lambda: create_ramp(1.0, seed=0.5), "seed must be"),
        (lambda: create_ramp(1.0).heights(31), "points must be"),
        (lambda: create_ramp(1.0).heights(2001), "points must be"),
        (lambda: create_ramp(1e308).heights(), "finite heights"),
        (lambda: Terrain.from_json("{"), "must be JSON"),
        (lambda: Terrain.from_json('{"seed": 1}'), "nodes"),
    ],
)
def test_invalid_arguments_are_rejected(invalid_call, message):
    with pytest.raises(InputError, match=message):
        invalid_call()
