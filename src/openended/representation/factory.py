"""Creating an untrained model from a name or from settings."""

from dataclasses import replace

from openended.base.errors import InputError
from openended.base.runtime import Device, get_thread_count
from openended.base.seeding import Stream, create_rng
from openended.base.settings import MAX_SEED
from openended.metrics.arrays import check_count
from openended.representation.architecture import Architecture
from openended.representation.augmentation import restrict_augmentation
from openended.representation.custom import CustomEncoder, EncoderFactory, Loss
from openended.representation.device_selection import resolve_device
from openended.representation.hardware import resolve_training_dtype
from openended.representation.model import Model
from openended.representation.network import ROOT, Network
from openended.representation.settings import (
    MODELS,
    ModelSettings,
    MonolithSettings,
    TrainingSettings,
    TreeSettings,
    check_observation_shape,
    check_size,
)
from openended.representation.torch_state import isolate_torch_state
from openended.representation.training import TrainingSetup

_MAX_THREADS = 1024

# The guided explorers choose their goals differently but learn the same model.
_MODELS_BY_NAME = MODELS | dict.fromkeys(("holmes_slp", "holmes_tlp"), MODELS["holmes"])


def create(
    model: str | ModelSettings,
    *,
    size: int = 256,
    seed: int = 0,
    device: Device = "auto",
    training: TrainingSettings | None = None,
    tree: TreeSettings | None = None,
    monolith: MonolithSettings | None = None,
    observation_shape: tuple[int, ...] | None = None,
    periodic: bool = True,
    rotation_invariant: bool = True,
    encoder: EncoderFactory | None = None,
    loss: Loss | None = None,
    threads: int | None = None,
) -> Model:
    """Return an untrained model.

    Args:
        model: A name in `MODELS`, or settings.
        size: The side of square one-channel patterns, unless `observation_shape` is given.
        seed: Determines all randomness. The state of PyTorch's global generator has no effect.
        training, tree, monolith: By default, the paper's values. `tree` applies to trees, and
            `monolith` to the other models.
        observation_shape: (rows, columns) or (channels, rows, columns) of each pattern.
        periodic: If False, augmentation does not roll, and extends the edges instead of wrapping.
        rotation_invariant: If False, augmentation neither rotates nor flips.
        encoder, loss: Replace those of a monolithic model; see `EncoderFactory` and `Loss`.
        threads: The number of CPU threads, which changes no result. By default, all available.

    Raises:
        InputError: The name is unknown, the pattern shape is unsupported, `device`
            cannot be used, or `encoder` or `loss` is invalid.
    """
    if not isinstance(model, ModelSettings):
        if not isinstance(model, str) or model not in _MODELS_BY_NAME:
            raise InputError(f"model: expected one of {', '.join(_MODELS_BY_NAME)}; got {model!r}")
        model = _MODELS_BY_NAME[model]
    if observation_shape is None:
        check_size(size)
    shape = (size, size) if observation_shape is None else tuple(observation_shape)
    check_observation_shape(shape)
    shape = tuple(map(int, shape))
    check_count("seed", seed, 0, MAX_SEED)
    if threads is not None:
        check_count("threads", threads, 1, _MAX_THREADS)
    for name, value in {"encoder": encoder, "loss": loss}.items():
        if value is not None and not callable(value):
            raise InputError(f"{name}: expected a function or a class, got {value!r}")
        if value is not None and model.tree:
            raise InputError(f"{name}: expected a monolithic model, got one with tree: true")

    tree, training = tree or TreeSettings(), training or TrainingSettings()
    widths = tree if model.tree else monolith or MonolithSettings()
    image_shape = (shape[0] if len(shape) == 3 else 1, shape[-2], shape[-1])
    architecture = Architecture(model, image_shape, widths.channels, widths.hidden)
    rng = create_rng(seed, Stream.MODEL_WEIGHTS, 0)
    with isolate_torch_state():
        target = resolve_device(device, architecture, training.precision)
        if encoder is not None:
            custom_encoder = CustomEncoder(encoder, image_shape, model.code_size, rng, target)
            architecture = replace(architecture, custom_encoder=custom_encoder)
        network = Network(architecture, target)
        network.add_node(ROOT, 0, rng)

    augmentation = restrict_augmentation(
        training.augmentation, periodic=periodic, rotation_invariant=rotation_invariant
    )
    # A user's module is evaluated by swapping its parameters, which is not thread-safe.
    is_parallel = target.type == "cpu" and encoder is None
    setup = TrainingSetup(
        training.model_copy(update={"augmentation": augmentation}),
        resolve_training_dtype(training.precision, model, target),
        (threads or get_thread_count()) if is_parallel else 1,
        periodic,
        loss,
    )
    return Model(network, shape, int(seed), setup, tree)
