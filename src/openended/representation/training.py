"""The training loop for a HOLMES tree or a monolithic network (supplement, section C.3)."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from openended.base.errors import ResultError
from openended.representation.architecture import LATERALS
from openended.representation.augmentation import augment_images, sample_warps
from openended.representation.cuda_graphs import GraphedFunction
from openended.representation.custom import Loss
from openended.representation.hardware import compute_chunk_size, map_in_threads, split_range
from openended.representation.network import Network
from openended.representation.objectives import Objective
from openended.representation.optimizer import Adam
from openended.representation.patterns import Patterns
from openended.representation.settings import TrainingSettings


@dataclass(frozen=True)
class TrainingSetup:
    """Everything that determines a training step, besides the weights and the data."""

    settings: TrainingSettings
    dtype: torch.dtype
    threads: int = 1
    periodic: bool = True
    custom_loss: Loss | None = None


class Draws(NamedTuple):
    """The random inputs of an epoch, a batch or a chunk, on the network's device."""

    indices: Tensor
    """(n, views): the draw's pattern, repeated for each view."""
    warps: Tensor
    """(n, views, warps, 2, 3). Without warps, the patterns are used as they are."""
    noise: Tensor
    """(n, levels, latent)."""

    def select_range(self, rows: slice) -> Draws:
        return Draws(*(tensor[rows] for tensor in self))


class MeanLosses(NamedTuple):
    """Means over the draws that reached one leaf. Without a decoder, `reconstruction` is NaN."""

    loss: float
    reconstruction: float


def sample_epoch(count: int, recent: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` indices with replacement; the last `recent` have total probability `share`."""
    old_count = count - recent
    if not old_count or not recent:
        return rng.integers(count, size=count)
    is_recent = rng.random(count) < share
    recent_draws = rng.integers(old_count, count, count)
    return np.where(is_recent, recent_draws, rng.integers(old_count, size=count))


class Trainer:
    """Trains the leaves of `network` on `patterns`, each leaf on the images routed to it."""

    def __init__(
        self, network: Network, optimizer: Adam, patterns: Patterns, setup: TrainingSetup
    ) -> None:
        self._network, self._optimizer, self._patterns = network, optimizer, patterns
        self._setup = setup
        self._objective = Objective(network.architecture, setup.custom_loss)
        self._graphs: dict[tuple[int, tuple[str, ...]], GraphedFunction] = {}
        self._graphed_module_count = 0

    def train_epoch(
        self, indices: np.ndarray, rng: np.random.Generator, *, laterals: bool = False
    ) -> dict[str, MeanLosses]:
        """Train on the patterns at `indices`: only connections if `laterals`, else all other parts.

        Raises:
            ResultError: A loss is not finite.
        """
        parts = tuple(part for part in self._network.stack.parts if (part == LATERALS) == laterals)
        batches = self._split_into_batches(self.sample_draws(indices, rng, augment=True))
        return self._average_losses(self._get_step(batch, parts)(*batch) for batch in batches)

    def compute_validation_losses(self, rng: np.random.Generator) -> dict[str, MeanLosses]:
        """Evaluate all patterns in float32, without augmentation unless the loss compares views."""
        augment = self._objective.view_count > 1
        draws = self.sample_draws(np.arange(len(self._patterns)), rng, augment=augment)
        batches = self._split_into_batches(draws)
        return self._average_losses(self.evaluate_batch(b, (), torch.float32)[0] for b in batches)

    def sample_draws(self, indices: np.ndarray, rng: np.random.Generator, augment: bool) -> Draws:
        """Draw the warps and the noise for the patterns at `indices`, and upload them."""
        architecture = self._network.architecture
        views = np.repeat(indices[:, None], self._objective.view_count, axis=1)
        warps = np.empty((views.size, 0, 2, 3), np.float32)
        if augment:
            centroids, size = self._patterns.centroids[views.ravel()], architecture.image_shape
            warps = sample_warps(centroids, size[:0:-1], self._setup.settings.augmentation, rng)
        noise_shape = len(indices), self._network.level_count, architecture.model.latent
        noise = rng.standard_normal(noise_shape, dtype=np.float32)
        arrays = views, warps.reshape(views.shape + warps.shape[1:]), noise
        return Draws(*(torch.from_numpy(array).to(self._network.device) for array in arrays))

    def evaluate_batch(
        self, batch: Draws, parts: Sequence[str], dtype: torch.dtype
    ) -> tuple[Tensor, list[Tensor]]:
        """Return (3, n) leaf indices, losses and reconstruction losses, and the mean's gradients.

        Unless the loss couples the draws, each chunk is differentiated while it is still in cache.
        """
        count, threads = batch.indices.shape[0], self._setup.threads
        image_count = compute_chunk_size(self._network.architecture, self._network.device)
        chunk_size = max(1, image_count // self._objective.view_count)
        chunks = [batch.select_range(rows) for rows in split_range(count, chunk_size)]
        groups = [chunks] if self._objective.couples_draws else [[chunk] for chunk in chunks]
        evaluate = partial(self._evaluate_chunks, parts=parts, dtype=dtype, batch_size=count)
        return reduce(_merge_results, map_in_threads(evaluate, groups, threads))

    def _evaluate_chunks(
        self, chunks: list[Draws], parts: Sequence[str], dtype: torch.dtype, batch_size: int
    ) -> tuple[Tensor, list[Tensor]]:
        """Run forward and backward chunk by chunk, and compute the loss on all `chunks` at once."""
        network, threads = self._network, self._setup.threads

        @torch.enable_grad()
        def run_forward(chunk: Draws) -> tuple[Tensor, ...]:
            images = self._patterns.gather_images(chunk.indices.flatten())
            if chunk.warps.shape[2]:
                images = augment_images(images, chunk.warps.flatten(0, 1), self._setup.periodic)
            weights = network.stack.split_parameters(parts)
            outputs = network(images, chunk.noise, dtype=dtype, weights=weights)
            leaf_indices = outputs.leaf_indices[:: self._objective.view_count]
            return leaf_indices, *self._objective.compute_terms(images, outputs)

        chunk_leaves, *chunk_terms = zip(*map_in_threads(run_forward, chunks, threads), strict=True)
        with torch.enable_grad():
            copies = [
                [piece.detach().requires_grad_(piece.requires_grad) for piece in term]
                for term in chunk_terms
            ]
            loss, reconstruction = self._objective.combine_terms(*map(_concatenate_tensors, copies))
        results = torch.stack(
            [_concatenate_tensors(chunk_leaves), loss.detach(), reconstruction.detach()]
        )
        if not parts:
            return results, []
        # Both backward passes start from scalars, because explicit output gradients import SymPy.
        with torch.enable_grad():
            (loss.sum() / batch_size).backward()

        @torch.enable_grad()
        def run_backward(index: int) -> Sequence[Tensor]:
            pairs = zip(chunk_terms, copies, strict=True)
            used = [(term[index], g) for term, copy in pairs if (g := copy[index].grad) is not None]
            total = reduce(torch.add, ((term * gradient).sum() for term, gradient in used))
            parameters = [network.stack.parts[part] for part in parts]
            return torch.autograd.grad(total, parameters, materialize_grads=True)

        chunk_gradients = map_in_threads(run_backward, range(len(chunks)), threads)
        return results, list(reduce(_add_gradients, chunk_gradients))

    def run_step(self, parts: tuple[str, ...], *batch: Tensor) -> Tensor:
        """Update `parts` on the fields of one `Draws`, and return the batch's (3, n) results."""
        results, gradients = self.evaluate_batch(Draws(*batch), parts, self._setup.dtype)
        modules = torch.arange(len(self._network.nodes), device=results.device)
        self._optimizer.update_parameters(
            dict(zip(parts, gradients, strict=True)),
            (modules[:, None] == results[0]).any(1),
            self._setup.settings.learning_rate,
            self._setup.settings.weight_decay,
        )
        return results

    def _get_step(self, batch: Draws, parts: tuple[str, ...]) -> Callable[..., Tensor]:
        """Return the step for this batch's length: on a GPU, one CUDA graph for each tree shape."""
        step = partial(self.run_step, parts)
        runs_user_code = self._setup.custom_loss or self._network.architecture.custom_encoder
        if not batch.indices.is_cuda or runs_user_code:
            return step
        if self._graphed_module_count != len(self._network.nodes):
            self._graphs, self._graphed_module_count = {}, len(self._network.nodes)
        return self._graphs.setdefault((batch.indices.shape[0], parts), GraphedFunction(step))

    def release_graphs(self) -> None:
        """Free the CUDA graphs, whose reference cycle holds GPU memory until garbage collection."""
        self._graphs.clear()

    def _split_into_batches(self, draws: Draws) -> Iterable[Draws]:
        batch_size = self._setup.settings.batch_size
        return map(draws.select_range, split_range(draws.indices.shape[0], batch_size))

    def _average_losses(self, batch_results: Iterable[Tensor]) -> dict[str, MeanLosses]:
        """Read the losses back to the host, once for all batches, and average them by leaf."""
        leaf_indices, *losses = torch.cat(list(batch_results), dim=1).cpu().double().numpy()
        means = {}
        for leaf in self._network.leaves:
            if (is_routed := leaf_indices == leaf.index).any():
                means[leaf.name] = MeanLosses(*(float(x[is_routed].mean()) for x in losses))
                if not math.isfinite(means[leaf.name].loss):
                    raise ResultError(
                        f"training diverged: the loss of module {leaf.name} is "
                        f"{means[leaf.name].loss}; lower learning_rate"
                    )
        return means


def _concatenate_tensors(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(list(tensors))


def _add_gradients(totals: Sequence[Tensor], gradients: Sequence[Tensor]) -> list[Tensor]:
    return [total.add_(gradient) for total, gradient in zip(totals, gradients, strict=True)]


def _merge_results(
    first: tuple[Tensor, list[Tensor]], second: tuple[Tensor, list[Tensor]]
) -> tuple[Tensor, list[Tensor]]:
    return torch.cat([first[0], second[0]], dim=1), _add_gradients(first[1], second[1])
