"""Running a network on many patterns, without augmentation, noise or gradients."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from openended.representation.hardware import compute_chunk_size, map_in_threads, split_range
from openended.representation.network import Network
from openended.representation.patterns import Patterns


def map_over_patterns(
    function: Callable[[Tensor], Sequence[Tensor]],
    network: Network,
    patterns: Patterns,
    threads: int,
    indices: np.ndarray | None = None,
) -> list[np.ndarray]:
    """Call `function` on chunks of images, and concatenate each of its outputs on the host.

    Args:
        indices: The patterns to use; by default all. There must be at least one.
    """
    indices = np.arange(len(patterns)) if indices is None else indices
    selected = torch.from_numpy(indices).to(network.device)
    chunks = split_range(len(indices), compute_chunk_size(network.architecture, network.device))

    @torch.no_grad()
    def process_chunk(rows: slice) -> Sequence[Tensor]:
        return function(patterns.gather_images(selected[rows]))

    outputs = zip(*map_in_threads(process_chunk, chunks, threads), strict=True)
    return [torch.cat(pieces).cpu().numpy() for pieces in outputs]


def locate_patterns(network: Network, patterns: Patterns, threads: int) -> list[np.ndarray]:
    """Return each pattern's leaf index and its posterior mean in that leaf's latent space."""

    def locate_images(images: Tensor) -> tuple[Tensor, Tensor]:
        outputs = network(images, decode=False)
        return outputs.leaf_indices, outputs.latents

    return map_over_patterns(locate_images, network, patterns, threads)
