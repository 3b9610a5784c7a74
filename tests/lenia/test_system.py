import copy
import json

import numpy as np
import pytest
from pydantic import ValidationError

import openended
from openended.base.errors import InputError
from openended.lenia import (
    Lenia,
    LeniaSettings,
    read_creatures,
    simulate,
    write_creatures,
)
from tests.lenia.factories import LIFE, LIFE_GLIDER

SMALL = Lenia(LeniaSettings(size=32, steps=20, R=(2, 5)))


def get_column(records, name):
    return np.array([record[name] for record in records])


def test_rules_are_sampled_from_the_default_ranges():
    system, rng = Lenia(), np.random.default_rng(0)
    samples = [system.sample(rng) for _ in range(2000)]
    assert set(get_column(samples, "R")) == set(range(2, 21))
    assert set(get_column(samples, "T")) == set(range(1, 21))
    assert {len(parameters["beta"]) for parameters in samples} == {1, 2, 3}
    for name, low, high in (("mu", 0, 1), ("sigma", 0.001, 0.3)):
        quantiles = np.quantile((get_column(samples, name) - low) / (high - low), [0, 0.5, 1])
        assert quantiles == pytest.approx([0, 0.5, 1], abs=0.04)


def test_mutation_adds_the_authors_noise_to_a_copy():
    system, rng = Lenia(), np.random.default_rng(0)
    parent = system.sample(rng) | {"R": 10, "T": 20, "mu": 0.5, "sigma": 0.15, "beta": [0.5, 1.0]}
    original = copy.deepcopy(parent)
    children = [system.mutate(parent, rng) for _ in range(2000)]
    assert parent == original
    heights = get_column(children, "beta")
    deviations = [
        get_column(children, "mu").std(),
        get_column(children, "sigma").std(),
        heights[:, 0].std(),
    ]
    assert deviations == pytest.approx([0.1, 0.05, 0.1], rel=0.06)
    # Rounding keeps a value unless the noise exceeds one deviation.
    assert np.mean(get_column(children, "R") == 10) == pytest.approx(0.683, abs=0.035)
    assert (get_column(children, "T").max(), heights.max(), heights.shape[1]) == (20, 1, 2)


def test_strength_scales_the_noise_and_perturbs_every_weight():
    system, rng = Lenia(), np.random.default_rng(0)
    parent = system.sample(rng) | {"R": 10, "mu": 0.5, "sigma": 0.15}
    children = [system.mutate(parent, rng, strength=0.1) for _ in range(1000)]
    deviations = [get_column(children, name).std() for name in ("mu", "sigma")]
    assert deviations == pytest.approx([0.01, 0.005], rel=0.08)
    assert np.mean(get_column(children, "R") == 10) == pytest.approx(0.683, abs=0.05)
    start, *ends = (one["genome"]["connections"][0]["weight"] for one in (parent, *children))
    assert np.median(np.abs(np.subtract(ends, start))) == pytest.approx(0.6745 * 0.05, rel=0.12)


@pytest.mark.parametrize("strength", [0, -1, np.nan, np.inf])
def test_a_strength_must_be_a_positive_number(strength):
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="strength"):
        SMALL.mutate(SMALL.sample(rng), rng, strength)


@pytest.mark.parametrize("seed", range(8))
def test_parameters_replay_from_json(seed):
    rng = np.random.default_rng(seed)
    parameters = SMALL.mutate(SMALL.sample(rng), rng)
    frames = list(SMALL.frames(json.loads(json.dumps(parameters))))
    assert len(frames) == 21
    np.testing.assert_array_equal(SMALL.run(parameters), frames[-2:])


def test_initial_radius_confines_the_initial_state_to_a_disk():
    system = Lenia(LeniaSettings(size=32, R=(4, 4), initial_radius=1.5))
    initial = next(system.frames(system.sample(np.random.default_rng(0))))
    np.testing.assert_array_equal(initial > 0, np.hypot(*(np.indices((32, 32)) - 15.5)) <= 6)


def test_an_imported_creature_keeps_its_rule_through_mutation():
    parameters = SMALL.from_creature(LIFE_GLIDER)
    frames = SMALL.run(parameters)
    np.testing.assert_array_equal(frames[-1], np.roll(LIFE_GLIDER.world(32), (5, 5), (0, 1)))
    assert SMALL.classify(parameters, frames) == "slp"
    child = SMALL.mutate(parameters | {"T": 500}, np.random.default_rng(0))
    assert (child["core"], child["growth"]) == ("staircase", "step")
    assert 497 <= child["T"] <= 500
    initial = next(SMALL.frames(child))
    np.testing.assert_array_equal(initial > 0, LIFE_GLIDER.world(32) > 0)
    assert 0 < np.abs(initial - LIFE_GLIDER.world(32)).max() < 0.25


def test_an_exploration_imports_and_exports_a_stable_creature(tmp_path):
    starts = [SMALL.from_creature(LIFE_GLIDER)]
    history = openended.explore("random", scale="smoke", runs=3, starts=starts, threads=1)
    final = history.patterns[0]
    assert (history.categories[0], final.sum()) == (1, 5)
    found = history.system().to_creature(history.parameters(0), final, "found")
    write_creatures(tmp_path / "found.json", [found])
    (loaded,) = read_creatures(tmp_path / "found.json")
    assert (loaded.rule, loaded.cells.shape) == (LIFE, (3, 3))
    assert simulate(loaded.world(16), loaded.rule).sum() == 5


def test_invalid_creatures_parameters_and_settings_are_rejected():
    with pytest.raises(InputError, match="size: expected 43"):
        SMALL.from_creature(LIFE_GLIDER.resized(11))
    parameters = SMALL.from_creature(LIFE_GLIDER)
    for invalid in (parameters | {"genome": {}}, parameters | {"radius": 3}, {"cells": "o!"}):
        with pytest.raises(InputError, match="parameters: expected"):
            SMALL.run(invalid)
    for settings in (
        {"size": 32},
        {"T": (5, 2)},
        {"sigma": (0, 0.1)},
        {"channels": 16, "cross_kernels": 5},
    ):
        with pytest.raises(ValidationError):
            LeniaSettings(**settings)
