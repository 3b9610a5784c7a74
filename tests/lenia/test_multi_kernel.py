import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.lenia import (
    Creature,
    Kernel,
    Lenia,
    LeniaSettings,
    MultiKernelRule,
    Rule,
    classify,
    frames,
    read_creatures,
    simulate,
)
from openended.lenia.creatures import trim_cells
from tests.lenia import oracle
from tests.lenia.factories import LIFE_GLIDER, create_noise, sample_multi_kernel_rule

KERNEL = Kernel(0.3, 0.06, (0.4, 1))
THREE_CHANNELS = Lenia(LeniaSettings(size=32, steps=10, R=(4, 6), channels=3, self_kernels=2))


@pytest.mark.parametrize("case", range(9))
def test_rollouts_match_the_vectors_from_chans_program(reference, case):
    directory = reference / "animals" / "found"
    vectors = np.load(directory / "rollouts.npz")
    creature = read_creatures(directory / str(vectors[f"{case}/file"]))[vectors[f"{case}/index"]]
    initial = vectors[f"{case}/initial"]
    np.testing.assert_allclose(
        trim_cells(creature.world(128)).flat, trim_cells(initial).flat, atol=1e-7
    )
    for steps in (1, 10, 50):
        expected = vectors[f"{case}/after_{steps}"]
        np.testing.assert_allclose(simulate(initial, creature.rule, steps), expected, 0, 2e-5)


@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from([(32, 64), (21, 45), (64, 19)]))
def test_random_rules_match_the_equations(seed, channel_count, shape):
    rule = sample_multi_kernel_rule(np.random.default_rng(seed), channel_count, R=7)
    initial = create_noise(channel_count, *shape) ** 2
    states = list(frames(initial, rule, 3))
    for before, after in pairwise(states):
        np.testing.assert_allclose(after, oracle.apply_update(before, rule), rtol=0, atol=2e-5)
    np.testing.assert_array_equal(simulate(initial, rule, 3), states[-1])


def test_single_kernel_is_bitwise_equal_for_both_rule_types():
    initial = create_noise(32, 64) * 0.6
    expected = simulate(initial, Rule(5, 4, KERNEL.mu, KERNEL.sigma, KERNEL.beta), 20)
    actual = simulate(initial[None], MultiKernelRule(5, 4, [KERNEL]), 20)
    np.testing.assert_array_equal(actual, expected[None], strict=True)


def test_a_stationary_channel_does_not_stop_the_simulation():
    initial = np.array([np.zeros((32, 64)), create_noise(32, 64) * 0.6, np.zeros((32, 64))])
    kernels = [replace(KERNEL, source=index, target=index) for index in range(3)]
    expected = simulate(initial[1], MultiKernelRule(5, 4, [KERNEL]), 20)
    np.testing.assert_array_equal(
        simulate(initial, MultiKernelRule(5, 4, kernels, 3), 20)[1], expected
    )


def test_an_all_zero_kernel_clears_only_its_target():
    rule = MultiKernelRule(5, 4, [replace(KERNEL, beta=(0,)), KERNEL], channel_count=2)
    final = simulate(create_noise(2, 16, 16), rule, 1)
    np.testing.assert_array_equal(final, [np.zeros((16, 16)), create_noise(2, 16, 16)[1]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: MultiKernelRule(5, 4, []), "kernels: expected 1 to"),
        (lambda: MultiKernelRule(5, 4, [{"mu": 0.1}]), "kernels: expected 1 to"),
        (lambda: MultiKernelRule(5, 4, [replace(KERNEL, source=1)]), r"kernels\[0\].source"),
        (lambda: MultiKernelRule(5, 4, [KERNEL], 17), "channel_count: expected"),
        (lambda: MultiKernelRule(500, 4, [replace(KERNEL, radius=2)]), r"R \* radius"),
        (lambda: replace(KERNEL, weight=-1), "weight: expected"),
        (lambda: replace(KERNEL, radius=0), "radius: expected"),
        (lambda: replace(KERNEL, target=0.5), "target: expected"),
        (lambda: simulate(np.eye(16), MultiKernelRule(5, 4, [KERNEL], 2)), "channel count 2"),
        (lambda: Creature("", "", MultiKernelRule(5, 4, [KERNEL], 2), [[1]]), "channel count 2"),
        (lambda: THREE_CHANNELS.from_creature(LIFE_GLIDER), "lenia.channels is 3"),
    ],
)
def test_invalid_input_is_rejected(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_classification_combines_the_channels():
    empty, full, blob = np.zeros((32, 32)), np.ones((32, 32)), LIFE_GLIDER.world(32)
    shifted = np.roll(blob, 16, axis=0)
    for channels, expected in [
        ([empty, full], "dead"),
        ([empty, blob], "slp"),
        ([blob, shifted], "tlp"),
        ([full, blob], "tlp"),
    ]:
        assert classify(channels, channels, R=3) == expected


def test_sampled_kernels_follow_the_order_of_chans_program():
    kernels = THREE_CHANNELS.sample(np.random.default_rng(0))["kernels"]
    links = " ".join(f"{kernel['source']}{kernel['target']}" for kernel in kernels)
    assert links == "00 00 11 11 22 22 01 02 10 12 20 21"


def test_mutation_perturbs_every_kernel_and_keeps_the_topology():
    rng = np.random.default_rng(0)
    parent = THREE_CHANNELS.sample(rng)
    center = {"mu": 0.5, "sigma": 0.15, "weight": 0.5, "radius": 0.75}
    parent["kernels"] = [kernel | center for kernel in parent["kernels"]]
    children = [THREE_CHANNELS.mutate(parent, rng, strength=0.5)["kernels"] for _ in range(200)]
    for key, deviation in {"mu": 0.05, "sigma": 0.025, "weight": 0.05, "radius": 0.025}.items():
        values = np.array([[kernel[key] for kernel in child] for child in children])
        np.testing.assert_allclose(values.std(axis=0), deviation, rtol=0.2)
    for key in ("source", "target"):
        assert [k[key] for k in children[0]] == [k[key] for k in parent["kernels"]]


@pytest.mark.parametrize("seed", range(3))
def test_parameters_replay_from_json_and_round_trip_through_a_creature(seed):
    rng = np.random.default_rng(seed)
    parameters = THREE_CHANNELS.mutate(THREE_CHANNELS.sample(rng), rng)
    states = list(THREE_CHANNELS.frames(json.loads(json.dumps(parameters))))
    assert states[0].shape == THREE_CHANNELS.observation_shape == (3, 32, 32)
    np.testing.assert_array_equal(THREE_CHANNELS.run(parameters), states[-2:])
    imported = THREE_CHANNELS.from_creature(THREE_CHANNELS.to_creature(parameters, states[0], ""))
    assert imported["kernels"] == parameters["kernels"]
    np.testing.assert_allclose(next(THREE_CHANNELS.frames(imported)), states[0], atol=1 / 509)
    assert THREE_CHANNELS.run(THREE_CHANNELS.mutate(imported, rng)).shape == (2, 3, 32, 32)
