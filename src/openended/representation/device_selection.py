"""Choosing the device. A GPU is used only after it has reproduced the CPU's result on one batch."""

import sys
from functools import cache

import numpy as np
import torch

from openended.base.errors import InputError
from openended.base.runtime import Device, check_device_name
from openended.base.seeding import Stream, create_rng
from openended.representation.architecture import Architecture
from openended.representation.boundary import Boundary
from openended.representation.hardware import get_cuda_unavailable_reason, resolve_training_dtype
from openended.representation.inference import locate_patterns
from openended.representation.network import ROOT, Network
from openended.representation.optimizer import Adam
from openended.representation.patterns import Patterns
from openended.representation.settings import Precision, TrainingSettings
from openended.representation.training import Trainer, TrainingSetup

_CPU, _CUDA = torch.device("cpu"), torch.device("cuda")
_BATCH_SIZE = 4
# The largest relative error, in the Euclidean norm. A gradient's is larger than the rounding error,
# because each activation that is rounded across zero switches its ReLU.
_ENCODING_TOLERANCE = 1e-3
_TRAINING_TOLERANCES = {torch.float32: 0.02, torch.bfloat16: 0.25}


def resolve_device(name: Device, architecture: Architecture, precision: Precision) -> torch.device:
    """Return the device called `name`; "auto" selects a GPU if one passes the self-test.

    Raises:
        InputError: `name` is unknown, or is "cuda" and no GPU can be used.
    """
    check_device_name(name)
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return _CPU
    reason = get_cuda_unavailable_reason() or _run_self_test(architecture, precision)
    if reason and name == "cuda":
        raise InputError(f"device: got 'cuda', but {reason}; use 'cpu' or 'auto'")
    if reason:
        print(f"Warning: the networks run on the CPU, because {reason}", file=sys.stderr)
    return _CPU if reason else _CUDA


@cache
def _run_self_test(architecture: Architecture, precision: Precision) -> str:
    """Return a description of the GPU's mismatch with the CPU's results, or "" if none."""
    dtype = resolve_training_dtype(precision, architecture.model, _CUDA)
    expected = compute_probe_results(architecture, _CPU, torch.float32)
    try:
        actual = compute_probe_results(architecture, _CUDA, dtype)
    except Exception as error:  # Triton, its C compiler and the driver all have their own types.
        return f"the GPU self-test raised {type(error).__name__}: {error}"
    for name, values in expected.items():
        tolerance = _ENCODING_TOLERANCE if name == "encodings" else _TRAINING_TOLERANCES[dtype]
        difference, norm = np.linalg.norm(actual[name] - values), np.linalg.norm(values)
        if not difference <= tolerance * norm:
            return (
                f"in the GPU self-test, the {name} differ from the CPU's by {difference:.3g} at a "
                f"norm of {norm:.3g}; the relative tolerance is {tolerance}"
            )
    return ""


def compute_probe_results(
    architecture: Architecture, device: torch.device, dtype: torch.dtype
) -> dict[str, np.ndarray]:
    """Encode a few fixed patterns, and train on them for two steps, the second as a CUDA graph."""
    rng = create_rng(0, Stream.MODEL_WEIGHTS)
    network = Network(architecture, device)
    root = network.add_node(ROOT, 0, rng)
    if architecture.model.tree:
        # So far from every latent that no rounding changes the routing.
        normal = np.ones(architecture.model.latent)
        network.freeze_node(root, Boundary(-1e9 * normal, normal))
        for side in "01":
            network.add_node(ROOT + side, 0, rng)
    # Smooth patterns of distinct brightness, whose codes differ even in an untrained encoder.
    _, rows, columns = shape = architecture.image_shape
    phases, row_rates, column_rates = rng.uniform(0, 20, (3, _BATCH_SIZE, shape[0], 1, 1))
    angles = phases + row_rates * np.arange(rows)[:, None] / rows
    waves = np.sin(angles + column_rates * np.arange(columns) / columns) ** 2
    patterns = Patterns("probe", waves * rng.uniform(0.2, 1, phases.shape), shape, device)
    results = {"encodings": locate_patterns(network, patterns, 1)[1]}

    optimizer = Adam(network.stack)
    # With so small a step, the first moments are a weighted sum of gradients at the same weights.
    setup = TrainingSetup(TrainingSettings(batch_size=_BATCH_SIZE, learning_rate=1e-12), dtype)
    trainer = Trainer(network, optimizer, patterns, setup)
    (losses,) = trainer.train_epoch(np.tile(np.arange(_BATCH_SIZE), 2), rng).values()
    trainer.release_graphs()
    results["losses"] = np.array(losses.loss)
    for part in network.stack.parts:
        results[f"gradients of the {part}"] = optimizer.get_state(part).moments[0].cpu().numpy()
    return results
