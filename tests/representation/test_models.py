"""The test suite that every entry of `MODELS` must pass."""

import math
import subprocess
import sys
from dataclasses import astuple
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from openended.base.errors import InputError, ResultError
from openended.representation import MODELS, ModelSettings, check_size, create
from openended.storage import hdf5

from .factories import create_patterns, create_small_model

PATTERNS = create_patterns(49, 16)
EPOCHS = 6

every_model = pytest.mark.parametrize("name", MODELS)


@cache
def get_trained_model(name):
    model = create_small_model(name)
    return model, model.fit(PATTERNS, EPOCHS, recent=9, validation=create_patterns(20, 16, 1))


def round_trip_through_file(tree, directory):
    with hdf5.create_file(directory / "model.h5", "test") as file:
        hdf5.write_state(file.create_group("tree"), tree)
    with hdf5.open_file(directory / "model.h5", "test") as file:
        return hdf5.read_state(file["tree"])


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("holmes", 86225),
        ("holmes_slp", 86225),
        ("vae", 2258657),
        ("beta_vae", 2258657),
        ("beta_tcvae", 2258657),
        ("big_vae", 2800033),
        ("triplet_clr", 1124752),
        ("simclr", 1125296),
    ],
)
def test_parameter_counts_match_paper(name, count):
    assert create(name, device="cpu").parameter_count == count


@every_model
def test_records_cover_each_epoch(name):
    model, records = get_trained_model(name)
    assert sorted({record.epoch for record in records}) == list(range(EPOCHS))
    assert len(model.modules) == (5 if MODELS[name].tree else 1)
    assert [record.module for record in records if record.epoch == EPOCHS - 1] == model.leaves
    for record in records:
        assert math.isfinite(record.loss)
        assert math.isnan(record.reconstruction) == MODELS[name].contrastive
    assert {record.epoch for record in records if math.isfinite(record.validation)} == {EPOCHS - 1}


@every_model
def test_training_lowers_the_loss(name):
    model = create_small_model(
        name, training={"learning_rate": 3e-3}, tree={"first_split_epoch": 3, "max_splits": 1}
    )
    first, *_ = model.fit(PATTERNS[:48], 1, validation=PATTERNS[:48])
    records = model.fit(PATTERNS[:48], 20, validation=PATTERNS[:48])
    last = [record.validation for record in records if math.isfinite(record.validation)]
    assert max(last) < first.validation


@every_model
def test_encode_and_locate_agree(name):
    model, _ = get_trained_model(name)
    encodings = model.encode_all(PATTERNS)
    leaves, points = model.locate(PATTERNS)
    assert list(encodings) == model.modules
    assert set(leaves) <= set(model.leaves)
    for module, encoded in encodings.items():
        assert (encoded.shape, encoded.dtype) == ((49, MODELS[name].latent), np.float32)
        assert_array_equal(model.encode(PATTERNS, module), encoded)
    for index in range(0, 49, 5):
        assert_allclose(points[index], encodings[leaves[index]][index], atol=1e-4)
        (leaf,), (point,) = model.locate(PATTERNS[index : index + 1])
        assert leaf == leaves[index]
        assert_allclose(point, points[index], atol=1e-4)


@every_model
def test_training_continues_bit_for_bit_from_a_stored_state(name, tmp_path):
    uninterrupted, records = get_trained_model(name)
    first = create_small_model(name)
    epochs = first.train_epochs(PATTERNS, EPOCHS, recent=9)
    head = [record for _ in range(4) for record in next(epochs)]
    state = first.state()
    next(epochs)

    second = create_small_model(name, seed=5)
    second.load_state(round_trip_through_file(state, tmp_path))
    tail = second.fit(PATTERNS, EPOCHS - 4, recent=9)
    assert_equal(second.state(), uninterrupted.state())
    assert_equal([astuple(r)[:4] for r in head + tail], [astuple(r)[:4] for r in records])


@every_model
def test_a_snapshot_encodes_and_locates_but_does_not_train(name, tmp_path):
    model, _ = get_trained_model(name)
    restored = create_small_model(name, seed=5)
    restored.load_snapshot(round_trip_through_file(model.snapshot(), tmp_path))
    assert restored.modules == model.modules
    assert_equal(restored.encode_all(PATTERNS), model.encode_all(PATTERNS))
    assert_equal(restored.locate(PATTERNS), model.locate(PATTERNS))
    for refused in (
        lambda: restored.fit(PATTERNS, 1),
        lambda: restored.reconstruct(PATTERNS),
        restored.state,
    ):
        with pytest.raises(InputError, match="snapshot"):
            refused()


@every_model
def test_results_depend_only_on_the_seed(name):
    before = torch.get_rng_state()
    encodings = []
    for seed in (0, 0, 1):
        model = create_small_model(name, seed=seed)
        model.fit(PATTERNS, 1)
        encodings.append(model.encode(PATTERNS))
    assert_array_equal(encodings[0], encodings[1])
    assert not np.allclose(encodings[0], encodings[2])
    assert torch.equal(before, torch.get_rng_state())


@every_model
@pytest.mark.parametrize("count", [1, 17])
def test_fit_accepts_all_zero_patterns_and_final_batch_size_one(name, count):
    model = create_small_model(name)
    patterns = np.zeros((count, 16, 16), dtype=np.float16)
    records = model.fit(patterns, 4, recent=count, validation=patterns[:0])
    assert all(math.isfinite(record.loss) for record in records)
    assert model.modules == ["0"]
    assert model.encode(patterns[:0]).shape == (0, MODELS[name].latent)
    assert [len(part) for part in model.locate(patterns[:0])] == [0, 0]


@every_model
def test_reconstructions_are_images(name):
    model, _ = get_trained_model(name)
    if MODELS[name].contrastive:
        with pytest.raises(InputError, match="no decoder"):
            model.reconstruct(PATTERNS)
    else:
        images = model.reconstruct(PATTERNS)
        assert (images.shape, images.dtype) == (PATTERNS.shape, np.float32)
        assert 0 <= images.min() < images.max() <= 1


@pytest.mark.parametrize(
    "convert",
    [
        lambda array: array.astype(np.float32),
        lambda array: array.astype(np.float64),
        np.asfortranarray,
        lambda array: array[:, ::-1].copy()[:, ::-1],
        lambda array: np.broadcast_to(array.astype(np.float32), array.shape),
    ],
)
def test_results_are_independent_of_pattern_dtype_and_layout(convert):
    float16_patterns = PATTERNS.astype(np.float16)
    given = convert(float16_patterns)
    models = create_small_model("vae"), create_small_model("vae")
    models[0].fit(float16_patterns, 1)
    models[1].fit(given, 1)
    assert_array_equal(models[0].encode(float16_patterns), models[1].encode(given))
    assert_array_equal(given, float16_patterns)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (PATTERNS[0], r"shape \(n, 16, 16\), got \(16, 16\)"),
        (np.zeros((2, 16, 32)), "shape"),
        (PATTERNS * 255, r"in \[0, 1\]"),
        (PATTERNS - 0.5, r"in \[0, 1\]"),
        (np.where(PATTERNS[-1, 9, 9] == PATTERNS, np.nan, PATTERNS).astype(np.float16), "finite"),
        (PATTERNS.astype(np.uint8), "got uint8"),
    ],
)
def test_invalid_patterns_are_rejected(patterns, message):
    model = create_small_model("holmes")
    for use in (
        model.encode,
        model.locate,
        model.reconstruct,
        lambda invalid_patterns: model.fit(invalid_patterns, 1),
    ):
        with pytest.raises(InputError, match=f"patterns: .*{message}"):
            use(patterns)
    with pytest.raises(InputError, match=f"validation: .*{message}"):
        model.fit(PATTERNS, 1, validation=patterns)


@pytest.mark.parametrize(
    ("argument", "call"),
    [
        ("model", lambda: create("holms")),
        ("size", lambda: create("vae", size=100)),
        ("size", lambda: check_size(8)),
        ("size", lambda: check_size(2048)),
        ("observation_shape", lambda: create("vae", observation_shape=(32,))),
        ("observation_shape", lambda: create("vae", observation_shape=(3, 32, 50))),
        ("observation_shape", lambda: create("vae", observation_shape=(30, 64))),
        ("threads", lambda: create("vae", threads=0)),
        ("seed", lambda: create("vae", seed=-1)),
        ("device", lambda: create("vae", device="tpu")),
        ("epochs", lambda: create_small_model("vae").fit(PATTERNS, 1.5)),
        ("epochs", lambda: create_small_model("vae").train_epochs(PATTERNS, -1)),
        ("recent", lambda: create_small_model("vae").fit(PATTERNS, 1, recent=50)),
        ("patterns", lambda: create_small_model("vae").fit(PATTERNS[:0], 1)),
        ("module", lambda: create_small_model("vae").encode(PATTERNS, "00")),
        (
            "state",
            lambda: create_small_model("vae").load_state(create_small_model("vae").snapshot()),
        ),
    ],
)
def test_invalid_arguments_are_named_in_the_error(argument, call):
    with pytest.raises(InputError, match=f"^{argument}: "):
        call()


@pytest.mark.parametrize(
    "settings",
    [
        {"connections": ["lf"]},
        {"tree": True, "connections": ["lf", "lf"]},
        {"tree": True, "objective": "simclr"},
        {"tree": True, "objective": "beta_tcvae"},
        {"objective": "triplet", "beta": 2},
    ],
)
def test_inconsistent_settings_are_rejected(settings):
    with pytest.raises(ValueError, match=r"connections|objective"):
        ModelSettings(**settings)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("vae", "big_vae"),
        ("simclr", "triplet_clr"),
        ("holmes", "holmes_only_lf"),
        ("holmes", "vae"),
    ],
)
def test_state_of_another_variant_is_rejected(source, target):
    model = create_small_model(target)
    before = model.state()
    with pytest.raises(InputError, match="other settings"):
        model.load_state(get_trained_model(source)[0].state())
    assert_equal(model.state(), before)


def test_snapshot_with_missing_module_is_rejected():
    snapshot = get_trained_model("holmes")[0].snapshot()
    del snapshot["01"]
    with pytest.raises(InputError, match="not one tree"):
        create_small_model("holmes").load_snapshot(snapshot)


def test_divergence_raises_result_error():
    model = create_small_model("vae", training={"learning_rate": 1.0})
    with pytest.raises(ResultError, match="diverged"):
        model.fit(PATTERNS, 20)
    with pytest.raises(ResultError, match="diverged"):
        model.encode(PATTERNS)


def test_slow_imports_are_avoided():
    program = """
import sys
import openended.representation.settings
assert "torch" not in sys.modules
from tests.representation.factories import create_patterns, create_small_model
model = create_small_model("holmes")
model.fit(create_patterns(32, 16), 3)
assert len(model.modules) == 3
imported = {"torch._dynamo", "sympy", "sklearn", "scipy.stats", "triton"} & sys.modules.keys()
assert not imported, imported
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
