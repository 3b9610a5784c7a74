import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.lenia import FlowLenia, Rule, simulate_flow
from tests.lenia import oracle
from tests.lenia.factories import create_noise, sample_multi_kernel_rule

SYSTEM = FlowLenia(size=32, steps=30, R=(4, 6), channels=2, motion_steps=8)
SHAPES = st.sampled_from([(32, 64), (21, 45), (13, 13)])


@given(st.integers(0, 2**32), st.integers(1, 3), SHAPES)
@settings(max_examples=15)
def test_each_channel_conserves_its_mass(seed, channel_count, shape):
    rule = sample_multi_kernel_rule(np.random.default_rng(seed), channel_count, R=6)
    initial = create_noise(channel_count, *shape).astype(np.float64) ** 4
    initial[:, 8:] = 0
    final = simulate_flow(initial, rule, 200)
    np.testing.assert_allclose(final.sum(axis=(1, 2)), initial.sum(axis=(1, 2)), rtol=1e-12)
    assert final.min() >= 0
    assert np.abs(final - initial).max() > 0.1


@given(st.integers(0, 2**32), st.integers(1, 3), SHAPES, st.sampled_from([1, 30]))
@settings(max_examples=15)
def test_an_update_matches_the_equations(seed, channel_count, shape, max_density):
    rule = sample_multi_kernel_rule(np.random.default_rng(seed), channel_count, R=6)
    initial = create_noise(channel_count, *shape).astype(np.float64) ** 3 * max_density
    expected = oracle.apply_flow_update(initial, rule)
    np.testing.assert_allclose(simulate_flow(initial, rule, 1), expected, atol=1e-4 * max_density)


def test_one_channel_keeps_its_shape_and_the_input_is_not_modified():
    initial = create_noise(16, 20).astype(np.float64)
    assert simulate_flow(initial, Rule(4, 5, 0.3, 0.1), 3).shape == (16, 20)
    np.testing.assert_array_equal(initial, create_noise(16, 20))


def test_the_system_replays_from_json_and_clips_its_observations():
    rng = np.random.default_rng(0)
    parameters = SYSTEM.mutate(SYSTEM.sample(rng), rng, strength=0.5)
    frames = SYSTEM.run(parameters)
    assert (frames.shape, frames.min(), frames.max()) == ((9, *SYSTEM.observation_shape), 0, 1)
    replayed = list(SYSTEM.frames(json.loads(json.dumps(parameters))))
    np.testing.assert_array_equal(frames, replayed[-9:], strict=True)
    assert SYSTEM.classify(parameters, frames) == "slp"
    assert np.isfinite([*SYSTEM.compute_features(parameters, frames).values()]).all()


@pytest.mark.parametrize("factor", [-1, np.nan, np.inf])
def test_invalid_densities_are_rejected(factor):
    with pytest.raises(InputError, match="initial: expected finite values"):
        simulate_flow(np.full((16, 16), factor), Rule(4, 5, 0.3, 0.1))
