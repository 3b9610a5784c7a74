"""The plateau test of a HOLMES tree's leaves, and their splits (supplement, section C.3)."""

import math

import numpy as np
from torch import Tensor

from openended.base.seeding import Stream, create_rng
from openended.representation.boundary import fit_boundary
from openended.representation.inference import locate_patterns, map_over_patterns
from openended.representation.network import Network
from openended.representation.objectives import compute_reconstruction_loss
from openended.representation.patterns import Patterns
from openended.representation.settings import TreeSettings
from openended.representation.training import TrainingSetup


class Splitter:
    """Records the leaves' reconstruction losses on `patterns`, and splits those on a plateau."""

    def __init__(
        self,
        network: Network,
        patterns: Patterns,
        settings: TreeSettings,
        setup: TrainingSetup,
        seed: int,
    ) -> None:
        self._network, self._patterns, self._settings = network, patterns, settings
        self._setup, self._seed = setup, seed
        # The index of each pattern's leaf. Only a split changes it.
        self._leaf_indices: np.ndarray | None = None

    def split_ready_leaves(self, draws: np.ndarray, epoch: int) -> None:
        """Run the plateau test before `epoch` on the patterns at `draws`, oldest leaf first."""
        network, settings = self._network, self._settings
        remaining_splits = settings.max_splits - len(network.nodes) // 2
        # A younger leaf's loss would have left the window by the time that it may split.
        min_age = settings.min_leaf_epochs - settings.plateau_window + 1
        monitored = [leaf for leaf in network.leaves if epoch - leaf.created_epoch >= min_age]
        if epoch < settings.first_split_epoch or remaining_splits <= 0 or not monitored:
            return

        leaf_indices, latents, losses = self._evaluate_draws(draws, [n.index for n in monitored])
        threshold = settings.plateau_threshold * network.architecture.size_ratio
        for leaf in monitored:
            is_routed = leaf_indices == leaf.index
            loss = float(losses[is_routed].mean(dtype=np.float64)) if is_routed.any() else math.nan
            leaf.recent_losses = [*leaf.recent_losses, loss][-settings.plateau_window :]
            is_ready = (
                remaining_splits > 0
                and epoch - leaf.created_epoch >= settings.min_leaf_epochs
                and is_routed.sum() >= settings.min_leaf_draws
                and is_plateau(leaf.recent_losses, threshold)
            )
            if is_ready and (boundary := fit_boundary(latents[is_routed], losses[is_routed])):
                network.freeze_node(leaf, boundary)
                for side in "01":
                    rng = create_rng(self._seed, Stream.MODEL_WEIGHTS, len(network.nodes))
                    network.add_node(leaf.name + side, epoch, rng)
                remaining_splits -= 1
                self._leaf_indices = None

    def _evaluate_draws(self, draws: np.ndarray, leaves: list[int]) -> list[np.ndarray]:
        """Return the leaf, posterior mean and reconstruction loss of each draw in `leaves`."""
        network, threads = self._network, self._setup.threads
        if self._leaf_indices is None:
            self._leaf_indices, _ = locate_patterns(network, self._patterns, threads)
        draws = draws[np.isin(self._leaf_indices[draws], leaves)]
        if not len(draws):
            return [draws] * 3

        def evaluate_images(images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            outputs = network(images, dtype=self._setup.dtype)
            losses = compute_reconstruction_loss(images, outputs.logits)
            return outputs.leaf_indices, outputs.latents, losses

        # Without augmentation or noise, the repeats of a pattern need computing only once.
        distinct, inverse = np.unique(draws, return_inverse=True)
        outputs = map_over_patterns(evaluate_images, network, self._patterns, threads, distinct)
        return [output[inverse] for output in outputs]


def is_plateau(losses: list[float], threshold: float) -> bool:
    """Return whether the mean change of `losses` per epoch is below `threshold`."""
    return len(losses) > 1 and abs(losses[-1] - losses[0]) / (len(losses) - 1) < threshold
