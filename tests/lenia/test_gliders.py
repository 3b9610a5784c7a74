from dataclasses import replace

import numpy as np
import pytest

from openended.behavior import MOTION_FEATURE_NAMES, motion_features
from openended.lenia import Lenia, LeniaSettings, frames, gliders
from tests.lenia.factories import LIFE_GLIDER, create_noise, sample_multi_kernel_rule


def compute_features(cells, **settings):
    system = Lenia(LeniaSettings(**{"size": 32, "steps": 20, "R": (2, 5)} | settings))
    parameters = system.from_creature(replace(LIFE_GLIDER, cells=cells))
    return system.compute_features(parameters, system.run(parameters))


@pytest.mark.parametrize(("horizon", "expected"), [(2000, 2000), (0, 84), (90, 148)])
def test_glider_is_simulated_until_glide_horizon(horizon, expected):
    features = compute_features(LIFE_GLIDER.cells, glide_horizon=horizon)
    assert (features["glide_steps"], features["period"]) == (expected, 4)
    assert features["net_speed"] == pytest.approx(2**0.5 / 4)


@pytest.mark.parametrize("shape", [(1, 32, 64), (3, 45, 51)])
def test_stored_features_equal_those_of_the_continued_frames(shape):
    rule = replace(sample_multi_kernel_rule(np.random.default_rng(3), shape[0], R=5), T=50)
    initial = create_noise(*shape)
    initial[:, 14:] = initial[:, :, 10:] = 0
    initial = np.roll(initial, -4, (1, 2))
    settings = LeniaSettings(motion_steps=12)
    actual = gliders.measure_motion(np.array([initial * 0.9, initial]), rule, settings)
    expected = motion_features(frames(initial, rule, 12))
    assert expected[0] > 1e-3
    np.testing.assert_allclose([actual[name] for name in MOTION_FEATURE_NAMES], expected, atol=1e-4)


def test_transient_is_simulated_until_it_fails_the_glider_test(monkeypatch):
    categories = iter(["slp", "slp", "slp", "tlp"])
    monkeypatch.setattr(gliders, "classify", lambda *_: next(categories))
    assert compute_features(LIFE_GLIDER.cells)["glide_steps"] == 2 * (20 + 64)


@pytest.mark.parametrize(("cells", "period"), [(np.ones((2, 2)), 0), (np.ones((1, 3)), 2)])
def test_still_lifes_and_oscillators_are_not_gliders(cells, period):
    features = compute_features(cells)
    assert features == pytest.approx(dict.fromkeys(features, 0) | {"period": period}, abs=1e-9)


def test_motion_is_not_measured_without_a_localized_pattern():
    features = compute_features([[1]])
    assert features.pop("glide_steps") == 0
    assert np.isnan([*features.values()]).tolist() == [True] * 5
