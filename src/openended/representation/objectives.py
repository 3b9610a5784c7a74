"""The training loss of each kind of model, from the network's outputs."""

import math

import torch
from torch import Tensor

from openended.representation import losses
from openended.representation.architecture import Architecture
from openended.representation.custom import Loss, evaluate_custom_loss
from openended.representation.layers import compute_cross_entropy
from openended.representation.network import Outputs


class Objective:
    """Splits a loss into terms that are computed chunk by chunk, and their combination."""

    def __init__(self, architecture: Architecture, custom_loss: Loss | None) -> None:
        self._model, self._custom_loss = architecture.model, custom_loss
        # The reconstruction loss is a sum over the image, so the KL term must scale likewise.
        self._kl_scale = architecture.size_ratio
        self.view_count = 2 if self._model.contrastive else 1
        """How many independent augmentations of a draw the loss compares."""
        self.couples_draws = custom_loss is not None or self._model.objective != "vae"
        """Whether a draw's loss depends on the other draws of its batch."""

    def compute_terms(self, images: Tensor, outputs: Outputs) -> tuple[Tensor, ...]:
        """Return one chunk's inputs to `combine_terms`. The views of a draw are adjacent rows."""
        if outputs.logits is None:
            return (outputs.codes if outputs.projections is None else outputs.projections,)
        terms = compute_reconstruction_loss(images, outputs.logits), outputs.codes
        if self._custom_loss:
            return *terms, images, outputs.logits.float()
        return (*terms, outputs.latents) if self.couples_draws else terms

    def combine_terms(self, *terms: Tensor) -> tuple[Tensor, Tensor]:
        """Return each draw's loss and reconstruction loss, which is NaN without a decoder."""
        if self._model.contrastive:
            first, second = terms[0].unflatten(0, (-1, 2)).unbind(1)
            if self._custom_loss:
                loss = evaluate_custom_loss(self._custom_loss, first, second)
            elif self._model.objective == "simclr":
                loss = losses.compute_simclr_loss(first, second)
            else:
                loss = losses.compute_triplet_loss(first, second)
            return loss, torch.full_like(loss, math.nan)

        reconstruction, codes, *others = terms
        if self._custom_loss:
            loss = evaluate_custom_loss(self._custom_loss, *others, *codes.chunk(2, dim=1))
        elif self._model.objective == "beta_tcvae":
            divergence = losses.compute_decomposed_kl(codes, others[0], self._model.beta)
            loss = reconstruction.add(divergence, alpha=self._kl_scale)
        else:
            divergence = losses.compute_kl_divergence(codes)
            loss = reconstruction.add(divergence, alpha=self._model.beta * self._kl_scale)
        return loss, reconstruction


def compute_reconstruction_loss(images: Tensor, logits: Tensor) -> Tensor:
    """Return each image's summed cross-entropy; both arguments are (n, channels, rows, columns)."""
    return compute_cross_entropy(logits.permute(0, 2, 3, 1), images.permute(0, 2, 3, 1))
