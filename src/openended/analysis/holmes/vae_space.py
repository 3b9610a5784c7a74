"""Fitting a β-VAE space: the pretrained encoder and the range of its means (section B.1.1)."""

import hashlib
from pathlib import Path

import h5py
import numpy as np

from openended.analysis.holmes import reference
from openended.analysis.holmes.settings import PretrainingSpec
from openended.base.fingerprint import compute_code_hash
from openended.base.runtime import Device
from openended.behavior.projection import fit_scaling
from openended.goal_spaces.fixed import write_space
from openended.goal_spaces.pretrained import encode_patterns, preprocess_patterns
from openended.representation.pretraining import pretrain
from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint
from openended.storage.patterns import iterate_pattern_batches


def fit_space(
    spec: PretrainingSpec,
    pretraining_set: Path,
    fitting_set: Path,
    out: Path,
    device: Device,
    threads: int,
) -> None:
    """Pretrain the β-VAE, resuming from any checkpoint, and write the space to `out`."""
    with hdf5.open_file(pretraining_set, reference.KIND) as file:
        training = _read_network_inputs(file["training"], spec.patch_side)
        validation = _read_network_inputs(file["validation"], spec.patch_side)
    digest = hashlib.sha256(training.data)
    digest.update(validation.data)
    checkpoint_key = f"{spec.canonical_json()}\n{digest.hexdigest()}"
    with Checkpoint(out, checkpoint_key, compute_code_hash(__name__)) as checkpoint:
        network = pretrain(
            training,
            validation,
            spec.pretraining,
            seed=0,
            device=device,
            checkpoint=checkpoint,
            patches=spec.patch_side > 0,
            threads=threads,
        )
        _write_network_space(spec, network, fitting_set, out, threads)
        checkpoint.discard_state()


def _write_network_space(
    spec: PretrainingSpec, network: hdf5.StateDict, fitting_set: Path, out: Path, threads: int
) -> None:
    """Fit the range of the means of `network` on `fitting_set`, and write the space to `out`."""
    encode = encode_patterns(network, spec.patch_side)
    with hdf5.open_file(fitting_set, reference.KIND) as file:
        means = np.concatenate([encode(batch) for batch in iterate_pattern_batches(file)])
        size = reference.get_pattern_size(file)
    parts = {
        "projection": fit_scaling(means).to_state(),
        "network": network,
        "patch_side": spec.patch_side,
        "threads": threads,
    }
    write_space(out, spec.space, size, spec.canonical_json(), parts)


def _read_network_inputs(group: h5py.Group, patch_side: int) -> np.ndarray:
    """Return the preprocessed patterns of `group`, read in batches to limit peak memory."""
    count, size = len(group["patterns"]), reference.get_pattern_size(group)
    # A patch has 8-bit levels, a third of which float16 would round down to the level below.
    dtype = np.float32 if patch_side else np.float16
    inputs = np.empty((count, patch_side or size, patch_side or size), dtype)
    start = 0
    for batch in iterate_pattern_batches(group):
        inputs[start : start + len(batch)] = preprocess_patterns(batch, patch_side)
        start += len(batch)
    return inputs
