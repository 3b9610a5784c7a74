"""The β-VAEs that are trained once, on a reference set, to serve as analytic spaces.

Table 1 of the HOLMES supplement, trained as in Reinke et al. (2020).
"""

from collections.abc import Callable

import numpy as np

from openended.base.errors import InputError
from openended.base.progress import report_progress
from openended.base.runtime import Device
from openended.base.seeding import Stream, create_rng
from openended.representation.factory import create
from openended.representation.model import Model
from openended.representation.settings import (
    PAPER_SIZE,
    AugmentationSettings,
    ModelSettings,
    MonolithSettings,
    PretrainingSettings,
    TrainingSettings,
)
from openended.representation.torch_state import isolate_torch_state
from openended.storage.checkpoint import Checkpoint
from openended.storage.hdf5 import StateDict

PAPER_PATCH_SIZE = 32

AUGMENTATION = AugmentationSettings(
    zoom_probability=0, roll_probability=0.3, rotate_probability=0.3, max_angle=40
)

_CURVES = ("loss", "reconstruction", "validation")


@isolate_torch_state()
def pretrain(
    train: np.ndarray,
    validation: np.ndarray,
    settings: PretrainingSettings,
    *,
    seed: int,
    device: Device,
    checkpoint: Checkpoint | None = None,
    patches: bool = False,
    threads: int | None = None,
) -> StateDict:
    """Train a β-VAE on (n, side, side) images, and keep the encoder of its best epoch.

    An epoch is one shuffled pass.

    Args:
        checkpoint: An interrupted job resumes from it. The caller discards it afterward.
        patches: Whether the images are patches. The authors' 32x32 patches have an eighth of the
            KL weight of their 256x256 images. Either weight scales with the number of cells.
        threads: The number of CPU threads. By default, all available.

    Returns:
        `side`, `settings` (JSON), `best_epoch` (from 0; it had the lowest validation loss) and that
        epoch's `snapshot`; and `loss`, `reconstruction` and `validation`, one value for each epoch.

    Raises:
        InputError: A set is empty, or its images are not squares of a supported size in [0, 1].
        ResultError: The loss is no longer finite.
    """
    for name, images in (("train", train), ("validation", validation)):
        if np.ndim(images) != 3 or not len(images):
            raise InputError(
                f"{name}: expected shape (n, side, side) with n > 0, got {np.shape(images)}"
            )
    side = np.shape(train)[-1]
    model = create_pretraining_model(settings, side, seed, device, patches, threads)
    result: StateDict = {"side": side, "settings": settings.canonical_json()}
    result |= {curve: np.empty(0) for curve in _CURVES}
    if checkpoint is not None and (saved := checkpoint.load_state()):
        model.load_state(saved["model"])
        result = saved["result"]

    trainer = model.create_trainer(model.load_patterns(train, "train"))
    validator = model.create_trainer(model.load_patterns(validation, "validation"))
    first_epoch = len(result["loss"])
    with report_progress(f"beta-VAE {side}x{side}", settings.epochs, first_epoch) as advance:
        for epoch in range(first_epoch, settings.epochs):
            rng = create_rng(seed, Stream.MODEL_TRAINING, epoch)
            (trained,) = trainer.train_epoch(rng.permutation(len(train)), rng).values()
            # Every epoch is evaluated with the same noise, so that noise does not select the best.
            rng = create_rng(seed, Stream.MODEL_VALIDATION)
            (evaluated,) = validator.compute_validation_losses(rng).values()
            if evaluated.loss < result["validation"].min(initial=np.inf):
                result |= {"best_epoch": epoch, "snapshot": model.snapshot()}
            for curve, value in zip(_CURVES, (*trained, evaluated.loss), strict=True):
                result[curve] = np.append(result[curve], value)
            if checkpoint is not None and checkpoint.is_save_due():
                checkpoint.save_state({"model": model.state(), "result": result})
            advance()
    trainer.release_graphs()
    return result


def load_encoder(
    pretrained: StateDict, device: Device, threads: int | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function from (n, side, side) images to means, given a result of `pretrain`."""
    settings = PretrainingSettings.model_validate_json(pretrained["settings"])
    model = create_pretraining_model(settings, pretrained["side"], 0, device, threads=threads)
    model.load_snapshot(pretrained["snapshot"])
    return model.encode


def create_pretraining_model(
    settings: PretrainingSettings,
    side: int,
    seed: int,
    device: Device,
    patches: bool = False,
    threads: int | None = None,
) -> Model:
    """Return the untrained β-VAE; see `pretrain` for the arguments."""
    # A model scales beta with the area, where the authors' patch model scales it with the side.
    beta = settings.beta * (PAPER_SIZE / PAPER_PATCH_SIZE if patches else 1)
    return create(
        ModelSettings(latent=settings.latent).model_copy(update={"beta": beta}),
        size=side,
        seed=seed,
        device=device,
        training=TrainingSettings(
            batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            augmentation=AUGMENTATION,
            precision=settings.precision,
        ),
        monolith=MonolithSettings(channels=settings.channels, hidden=settings.hidden),
        threads=threads,
    )
