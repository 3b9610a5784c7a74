from collections import Counter

import numpy as np
import pytest

from openended.base.errors import InputError
from openended.lenia import Category, Rule, classify, frames
from tests.lenia import oracle


def get_code(category):
    return list(Category).index(category)


def test_classes_match_the_corrected_labels(reference):
    cases = np.load(reference / "lenia" / "patterns.npz")
    categories = map(classify, cases["final"], cases["previous"], cases["R"], strict=True)
    assert [*map(get_code, categories)] == cases["label_corrected"].tolist()


def test_stable_rollouts_match_the_reference_classes(reference):
    cases = dict(np.load(reference / "lenia" / "rollouts.npz"))
    for case in np.flatnonzero(cases["stable"]):
        numbers = (cases[name][case] for name in ("R", "T", "mu", "sigma"))
        rule = Rule(*numbers, cases["beta"][case, : cases["n_rings"][case]])
        *_, previous, final = frames(cases["initial"][case], rule)
        assert get_code(classify(final, previous, rule.R)) == cases["label"][case]


def test_random_frames_match_a_flood_fill_of_the_unrolled_torus():
    rng, counts = np.random.default_rng(0), Counter()
    for _ in range(1500):
        shape, radius = rng.integers(4, 15, 2), rng.choice([1, 1.5, 2, 2.3, 3, 4])
        frame = rng.random(shape) * (rng.random(shape) < rng.uniform(0.1, 1) / radius**2)
        expected = oracle.classify_frames(frame, frame, radius)
        assert classify(frame, frame, radius) == expected
        counts[expected] += 1
    assert min(counts["slp"], counts["tlp"]) > 300


def draw_frame(*parts, level=1.0):
    frame = np.zeros((32, 32))
    for part in parts:
        frame[part] = level
    return frame


BLOB = draw_frame(np.s_[4:9, 4:9])


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (draw_frame(), "dead"),
        (draw_frame(np.s_[:]), "dead"),
        (draw_frame(np.s_[:], level=0.5), "tlp"),
        (draw_frame((3, 3), level=0.1), "slp"),
        (draw_frame((3, 3), level=0.099), "tlp"),
        (np.roll(BLOB, (-6, -6), (0, 1)), "slp"),
        (draw_frame((0, 0), (3, 4)), "slp"),
        (draw_frame((0, 0), (4, 4)), "tlp"),
        (draw_frame(np.s_[5, :4], (20, 20)), "slp"),
        (draw_frame(np.s_[5, :3], (20, 20)), "tlp"),
        (draw_frame(np.s_[5, :27]), "slp"),
        (draw_frame(np.s_[5, :28]), "tlp"),
        (np.roll(np.eye(32), 16, axis=1), "tlp"),
    ],
)
def test_classes_change_at_each_threshold(frame, expected):
    assert classify(frame, frame, R=5) == classify(frame.T, frame.T, R=5) == expected


def test_frames_are_segmented_independently():
    shifted = np.roll(BLOB, 15, axis=0)
    assert classify(BLOB, shifted, R=3) is Category.SLP
    assert classify(BLOB, BLOB + shifted, R=3) is Category.TLP
    assert classify(BLOB, draw_frame(), R=3) is Category.TLP


@pytest.mark.parametrize(
    ("previous", "radius", "name"),
    [(BLOB[1:], 3, "previous"), (BLOB * np.nan, 3, "previous"), (BLOB, 0, "R"), (BLOB, 33, "R")],
)
def test_invalid_input_is_rejected(previous, radius, name):
    with pytest.raises(InputError, match=f"{name}: expected"):
        classify(BLOB, previous, radius)
