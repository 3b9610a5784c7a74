import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from openended.base.errors import InputError
from openended.representation import PretrainingSettings, load_encoder, pretrain, pretraining
from openended.storage.checkpoint import Checkpoint

from .factories import create_patterns

TRAIN = create_patterns(80, 16)[::2]
# Unlike the training set, so that the validation loss soon rises.
VALIDATION = np.ones((4, 16, 16), dtype=np.float32)


def run_pretraining(epochs, checkpoint=None, validation=VALIDATION):
    settings = PretrainingSettings(
        epochs=epochs, channels=4, hidden=16, batch_size=8, precision="float32"
    )
    return pretrain(TRAIN, validation, settings, seed=0, device="cpu", checkpoint=checkpoint)


@pytest.mark.parametrize(("side", "count"), [(256, 566129), (32, 467633)])
def test_parameter_counts_match_paper(side, count):
    model = pretraining.create_pretraining_model(PretrainingSettings(), side, 0, "cpu")
    assert model.parameter_count == count


@pytest.mark.parametrize(
    ("side", "patches", "weight"),
    [(256, False, 5), (32, True, 0.625), (64, False, 5 / 16), (16, True, 0.625 / 4)],
)
def test_kl_weight_matches_reference_and_scales_with_image_area(side, patches, weight):
    model = pretraining.create_pretraining_model(PretrainingSettings(), side, 0, "cpu", patches)
    assert model.settings.beta * model.network.architecture.size_ratio == weight


def test_pretrain_returns_encoder_with_lowest_validation_loss():
    result = run_pretraining(8)
    assert result["loss"][-1] < result["loss"][0]
    assert result["best_epoch"] == result["validation"].argmin() < 7
    encoded = load_encoder(result, "cpu")(TRAIN)
    assert encoded.shape == (40, 8)
    assert_array_equal(
        encoded, load_encoder(run_pretraining(result["best_epoch"] + 1), "cpu")(TRAIN)
    )


def test_an_interrupted_job_resumes_bit_for_bit(tmp_path):
    class InterruptingCheckpoint(Checkpoint):
        save_count = 0

        def is_save_due(self):
            return True

        def save_state(self, state):
            super().save_state(state)
            self.save_count += 1
            if self.save_count == 2:
                raise KeyboardInterrupt

    checkpoint = InterruptingCheckpoint(tmp_path / "space.h5", "{}", "")
    with pytest.raises(KeyboardInterrupt):
        run_pretraining(5, checkpoint, TRAIN)
    assert_equal(run_pretraining(5, checkpoint, TRAIN), run_pretraining(5, None, TRAIN))
    assert checkpoint.save_count == 5


@pytest.mark.parametrize("validation", [VALIDATION[:0], VALIDATION[0], VALIDATION[:, :8, :8]])
def test_invalid_validation_shape_is_rejected(validation):
    with pytest.raises(InputError, match=r"^validation: "):
        run_pretraining(1, validation=validation)
