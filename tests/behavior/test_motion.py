import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openended import lenia
from openended.base.errors import InputError
from openended.behavior import MOTION_FEATURE_NAMES, motion_features

SHAPE = (40, 56)
STEPS = np.arange(49)


def render_blobs(positions, widths=2.0):
    """Return a frame for each complex position (x + iy), with a Gaussian blob on the torus."""
    y, x = (
        (np.arange(side) - centers[:, None] + side / 2) % side - side / 2
        for side, centers in zip(SHAPE, (positions.imag, positions.real), strict=True)
    )
    return np.exp(
        -(y[:, :, None] ** 2 + x[:, None] ** 2) / (2 * np.reshape(widths, (-1, 1, 1)) ** 2)
    )


def compute_named_features(frames):
    return dict(zip(MOTION_FEATURE_NAMES, motion_features(frames), strict=True))


@given(st.complex_numbers(max_magnitude=60), st.complex_numbers(max_magnitude=5))
def test_uniform_motion_is_measured_across_the_edges(start, velocity):
    expected = [abs(velocity), 0, 0, 0, abs(velocity)]
    actual = motion_features(render_blobs(start + velocity * STEPS))
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("rate", [-0.3, 0.05])
def test_circular_motion_gives_its_turning_rate(rate):
    positions = 9 * np.exp(1j * rate * STEPS)
    expected = [18 * abs(np.sin(rate / 2)), abs(rate), 0, 0, abs(positions[-1] - 9) / 48]
    np.testing.assert_allclose(motion_features(render_blobs(positions)), expected, atol=1e-6)


def test_alternating_jitter_is_not_turning():
    features = compute_named_features(render_blobs(0.1 * STEPS + 0.5j * (STEPS % 2)))
    assert (features["turning_rate"], features["net_speed"]) == pytest.approx((0, 0.1), abs=1e-6)


@given(st.integers(2, 30), st.complex_numbers(max_magnitude=2))
def test_a_moving_oscillator_gives_its_period(period, velocity):
    widths = 2.5 + 0.5 * np.cos(2 * np.pi * STEPS / period)
    assert compute_named_features(render_blobs(velocity * STEPS, widths))["period"] == period


def test_mass_change_is_relative_to_the_larger_mass():
    frames = render_blobs(STEPS * 0j) * np.linspace(1, 0.25, 49)[:, None, None]
    np.testing.assert_allclose(motion_features(frames), [0, 0, 0, -0.75, 0], atol=1e-9)
    np.testing.assert_allclose(motion_features(frames[::-1]), [0, 0, 0, 0.75, 0], atol=1e-9)


def test_channels_share_one_center_but_each_affects_the_period():
    blobs = render_blobs(0.5 * STEPS)
    is_odd = (STEPS % 2)[:, None, None]
    frames = np.stack([blobs * is_odd, blobs * (1 - is_odd)], axis=1)
    np.testing.assert_allclose(motion_features(frames), [0.5, 0, 2, 0, 0.5], atol=1e-9)


def test_patterns_without_a_center_have_no_velocity():
    assert not motion_features(np.zeros((2, 1, 1))).any()
    assert not motion_features(np.ones((5, *SHAPE))).any()
    noise = compute_named_features(np.random.default_rng(0).random((20, *SHAPE)))
    assert (noise["speed"], noise["turning_rate"], noise["period"]) == (0, 0, 0)


@pytest.mark.parametrize(
    "frames",
    [[], [np.eye(8)], np.eye(8), [np.eye(8), np.eye(9)], np.full((3, 8, 8), np.nan), 3],
)
def test_invalid_frames_are_rejected(frames):
    with pytest.raises(InputError, match=r"frames.*: expected"):
        motion_features(frames)


@pytest.fixture(scope="module")
def measure_animal(reference):
    animals = lenia.read_creatures(reference / "animals" / "animals.json")

    def measure_animal(code, shift=0):
        animal = next(animal for animal in animals if animal.code == code)
        state = np.roll(lenia.simulate(animal.world(64), animal.rule, 200), shift, (0, 1))
        return compute_named_features(lenia.frames(state, animal.rule, 120))

    return measure_animal


def test_orbium_glides_straight_at_any_position(measure_animal):
    orbium = measure_animal("O2u")
    assert orbium["net_speed"] > 0.99 * orbium["speed"] > 0.5
    assert max(orbium["turning_rate"], abs(orbium["mass_change"])) < 0.02
    assert measure_animal("O2u", shift=29) == pytest.approx(orbium, abs=1e-4)


def test_gyrorbium_turns_in_circles(measure_animal):
    gyrorbium = measure_animal("OG2g")
    assert gyrorbium["turning_rate"] > 0.1
    assert gyrorbium["speed"] > 0.5 > 5 * gyrorbium["net_speed"]


@pytest.mark.parametrize(("code", "net_speed"), [("~gldr", 2**0.5 / 4), ("~lwss", 1 / 2)])
def test_life_spaceships_have_their_known_speed_and_period(measure_animal, code, net_speed):
    features = measure_animal(code)
    actual = features["net_speed"], features["period"], features["turning_rate"]
    assert actual == pytest.approx((net_speed, 4, 0), abs=1e-9)
