"""Training beside plain float32 PyTorch: ``python -m benchmarks.training [cpu|cuda]``.

Our time is that of the public call, so it includes sampling and augmenting the patterns. The peer
is given its batch ready-made. Both run on one thread, or on the GPU.
"""

import sys
from functools import partial

import numpy as np
import torch

from benchmarks.harness import measure_cpu_seconds, measure_wall_seconds, report_comparison
from openended.base.allocator import retain_freed_memory
from openended.representation import (
    ModelSettings,
    MonolithSettings,
    PretrainingSettings,
    TrainingSettings,
    create,
)
from tests.representation.factories import create_patterns, split_leaf
from tests.representation.reference import ReferenceTree

SIZE = 256
ROUND_COUNT = 3
RNG = np.random.default_rng()


def measure_best_times(device, *functions):
    """Call the functions in turn, and return each one's shortest time after a warm-up round."""
    measure_time = measure_cpu_seconds if device == "cpu" else measure_wall_seconds
    times = [[measure_time(function) for function in functions] for _ in range(1 + ROUND_COUNT)]
    return np.min(times[1:], axis=0)


def create_plain_step(model, patterns, device):
    """Return a function that takes one Adam step on a plain copy of `model`."""
    reference = ReferenceTree(model)
    leaves = torch.nn.ModuleList(reference.modules[leaf] for leaf in model.leaves)
    optimizer = torch.optim.Adam(leaves.parameters(), weight_decay=1e-5)
    images = torch.from_numpy(patterns)[:, None].to(device)
    if model.settings.contrastive:
        images = torch.stack([images, images.flip(3)], dim=1).flatten(0, 1)
    noise_shape = (len(patterns), model.network.level_count, model.settings.latent)

    def run_step():
        optimizer.zero_grad()
        reference.compute_loss(images, torch.randn(noise_shape, device=device)).backward()
        optimizer.step()
        if device == "cuda":
            torch.cuda.synchronize()

    return run_step


def compare_training(title, name, device, batch_size, target=0, split_count=0, monolith=None):
    seed = int(RNG.integers(2**32))
    patterns = create_patterns(batch_size, SIZE, seed)
    training = TrainingSettings(batch_size=batch_size)
    options = {"training": training, "monolith": monolith, "threads": 1}
    model = create(name, size=SIZE, seed=seed, device=device, **options)
    model.epochs_done = 2  # Past the epochs that train only the connections, which are cheaper.
    for _ in range(split_count):
        split_leaf(model, model.leaves[0], patterns, seed)
    plain_step = create_plain_step(model, patterns, device)
    step_count = 2 if device == "cpu" else 16
    epochs = model.train_epochs(np.tile(patterns.astype(np.float16), (step_count, 1, 1)), 8)

    rate, peer_rate = batch_size / measure_best_times(device, partial(next, epochs), plain_step)
    work = f"{title}, batch {batch_size}, {model.precision}"
    report_comparison(work, "images/s", rate * step_count, "plain PyTorch", peer_rate, target)


def compare_encoding(device, count=128):
    patterns = create_patterns(count, SIZE, int(RNG.integers(2**32)))
    model = create("holmes", size=SIZE, device=device, threads=1)
    root, images = ReferenceTree(model).modules["0"], torch.from_numpy(patterns)[:, None]
    encode_plain = torch.no_grad(lambda: root.encode(images.to(device))[0].cpu())
    locate = partial(model.locate, patterns.astype(np.float16))
    rate, peer_rate = count / measure_best_times(device, locate, encode_plain)
    report_comparison(
        "Encoding by one module, float32", "images/s", rate, "plain PyTorch", peer_rate
    )


def main(device="cpu"):
    retain_freed_memory()
    torch.set_num_threads(1)
    on_cpu = device == "cpu"
    print(f"Training at {SIZE}x{SIZE} on {device if on_cpu else torch.cuda.get_device_name()}")
    compare_training("One HOLMES module", "holmes", device, 128, 4 * on_cpu)
    compare_training("A tree of 23 modules", "holmes", device, 128, 10 * (not on_cpu), 11)
    # On a CPU, the plain wide networks take over ten seconds and several GB for 128 images.
    compare_training("The 64-channel VAE", "vae", device, 16 if on_cpu else 128, 5 * on_cpu)
    compare_training("SimCLR, two views", "simclr", device, 16 if on_cpu else 128, 4 * on_cpu)
    paper = PretrainingSettings()
    compare_training(
        "The pretrained β-VAE's network",
        ModelSettings(beta=paper.beta, latent=paper.latent),
        device,
        32 if on_cpu else paper.batch_size,
        monolith=MonolithSettings(channels=paper.channels, hidden=paper.hidden),
    )
    compare_encoding(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
