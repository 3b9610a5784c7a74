import numpy as np
import pytest
import torch

import openended
from openended import behavior, representation
from openended.base.project import get_project_directory
from openended.goal_spaces.hub import HubEncoder
from tests.api.helpers import assert_equal_histories, create_arguments
from tests.imgep import systems
from tests.imgep.systems import ColorDisc, compute_moments


def run_frontier(**arguments):
    return openended.explore("frontier", **create_arguments(**arguments))


@pytest.mark.parametrize("goal_space", [compute_moments, f"{systems.__file__}:compute_moments"])
def test_history_records_the_function_and_its_points(goal_space):
    history = run_frontier(goal_space=goal_space, system=ColorDisc)
    assert history.patterns.shape == (50, 3, 32, 48)
    np.testing.assert_allclose(history.points, compute_moments(history.patterns), rtol=1e-6)
    (name,) = history.spec.strategy.fixed_space_names
    assert name.endswith(":compute_moments")
    np.testing.assert_allclose(history.replay(40, ColorDisc()), history.patterns[40], atol=1e-3)


def test_module_runs_in_evaluation_mode_and_is_left_unchanged():
    layers = [torch.nn.Flatten(), torch.nn.Linear(32 * 32, 4), torch.nn.BatchNorm1d(4)]
    network = torch.nn.Sequential(*layers)
    history = run_frontier(goal_space=network)
    assert (network.training, int(layers[2].num_batches_tracked)) == (True, 0)
    expected = network.eval()(torch.from_numpy(history.patterns)).detach()
    np.testing.assert_allclose(history.points, expected, atol=1e-5)


def test_built_in_name_equals_its_setting():
    variants = {"frontier": {"appearance": False, "descriptor": "statistics"}}
    history = run_frontier(goal_space="Statistics")
    assert_equal_histories(history, run_frontier(variants=variants))
    expected = list(map(behavior.statistics_features, history.patterns))
    np.testing.assert_array_equal(history.points, expected)


def test_object_with_several_leaves_is_a_goal_space():
    class BySize:
        leaves = ("00", "01")

        def locate(self, patterns):
            points = compute_moments(patterns.astype(float))
            return np.where(points[:, 0] > 40, "01", "00"), points

    history = run_frontier(goal_space=BySize())
    assert set(history.goal_leaves[7:]) == {"00", "01"}
    np.testing.assert_array_equal(history.leaves[history.parents[7:]], history.goal_leaves[7:])


@pytest.mark.parametrize(
    ("describe", "message", "max_rollout_count"),
    [
        (lambda x: x.mean(axis=(1, 2)), r"expected the shape \(2, dimensions\).* got \(2,\)", 0),
        (lambda x: x[:, 0].squeeze(), r"expected the shape \(1, dimensions\)", 0),
        (lambda x: [["a"]] * len(x), "expected an array of numbers", 0),
        (lambda x: np.eye(len(x)), "dimensions changed from 2 to 1", 0),
        (lambda x: np.where(x[:, 0] == 0, np.nan, 1), "got NaN or infinity", 16),
    ],
)
def test_invalid_function_fails_before_the_random_phase_ends(describe, message, max_rollout_count):
    counts = [0]
    with pytest.raises(openended.InputError, match=message):
        run_frontier(
            goal_space=describe,
            runs=1000,
            exploration={"random_runs": 1000},
            watch=lambda explorer: counts.append(len(explorer.journal)),
        )
    assert max(counts) <= max_rollout_count


def test_encoder_and_loss_are_trained_recorded_and_required_for_loading():
    example = get_project_directory() / "examples/encoder.py"
    parts = {"encoder": f"{example}:create_encoder", "loss": f"{example}:compute_loss"}
    history = openended.explore("vae", **create_arguments(**parts))
    assert history.spec.strategy.model_dump(include=set(parts)) == parts
    # The squared error is at most 1 per cell, and about a quarter at first; the paper's is ln 2.
    assert history.training["loss"][0] < 0.5 * 32 * 32
    model = history.model(encoder=parts["encoder"])
    np.testing.assert_allclose(model.encode(history.patterns), history.points, atol=1e-4)
    with pytest.raises(openended.InputError, match="create_encoder; pass that as the encoder"):
        history.model()
    with pytest.raises(openended.InputError, match="need a monolithic model"):
        openended.explore("holmes", **create_arguments(**parts))


@pytest.mark.parametrize("attribute", ["periodic", "rotation_invariant"])
def test_system_symmetries_are_passed_to_augmentation(attribute):
    system = type("Asymmetric", (ColorDisc,), {attribute: False})
    history = openended.explore("vae", **create_arguments(system=system, runs=13))
    settings = {name: getattr(history.spec, name) for name in ("training", "monolith")}
    model = representation.create(
        "vae", observation_shape=(3, 32, 48), **settings, **{attribute: False}
    )
    records = model.fit(np.delete(history.patterns[:12], 9, axis=0), epochs=2)
    np.testing.assert_array_equal(history.training["loss"], [record.loss for record in records])


def test_dinov2_points_are_the_class_tokens_of_the_whole_image():
    from transformers import AutoModel

    name = "facebook/dinov2-small"
    # An image of the model's input size passes the preprocessing without resampling.
    members = {
        "observation_shape": (3, 224, 224),
        "run": lambda self, p: ColorDisc().run(p)[:, :, :32].repeat(7, 1).repeat(7, 2).round(),
    }
    system = type("Large", (ColorDisc,), members)
    history = run_frontier(goal_space=f"hf:{name}", system=system, runs=1)
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with torch.no_grad():
        pixels = torch.from_numpy((history.patterns - mean) / deviation)
        expected = AutoModel.from_pretrained(name)(pixels).last_hidden_state[:, 0]
    np.testing.assert_allclose(history.points, expected, atol=1e-3)
    assert history.spec.strategy.goal_space == (f"hf:{name}",)


def test_local_classifier_without_a_pooling_layer_is_deterministic(tmp_path):
    from transformers import ViTConfig, ViTForImageClassification

    widths = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = ViTConfig(image_size=32, num_hidden_layers=1, **widths)
    ViTForImageClassification(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": 32}'
    )
    first, second = (run_frontier(goal_space=f"hf:{tmp_path}", runs=12) for _ in range(2))
    assert first.points.shape == (12, 8)
    assert_equal_histories(first, second)
    with pytest.raises(openended.InputError, match="1 to 3 channels, got 4"):
        HubEncoder(str(tmp_path), "cpu")(np.zeros((1, 4, 8, 8)))
    (tmp_path / "empty").mkdir()
    with pytest.raises(openended.InputError, match="cannot load"):
        run_frontier(goal_space=f"hf:{tmp_path}/empty")
