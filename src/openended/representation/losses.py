"""Loss terms of the latents (supplement, sections A.1 and D.2), with one value for each draw."""

import math

import torch
from torch import Tensor
from torch.nn import functional

TRIPLET_MARGIN = 1.0
TEMPERATURE = 0.1
# The authors' runs keep this size in the estimator while the training set grows.
DATASET_SIZE = 4000


def sample_posterior(codes: Tensor, noise: Tensor) -> Tensor:
    """Reparameterize `noise`; the halves of `codes` are the means and the log-variances."""
    mean, log_variance = codes.chunk(2, dim=1)
    return torch.addcmul(mean, noise, (0.5 * log_variance).exp())


def compute_kl_divergence(codes: Tensor) -> Tensor:
    """Return the KL divergence from each diagonal Gaussian posterior to the standard normal."""
    mean, log_variance = codes.chunk(2, dim=1)
    return 0.5 * (mean.square() + log_variance.expm1() - log_variance).sum(1)


def compute_decomposed_kl(codes: Tensor, z: Tensor, beta: float) -> Tensor:
    """Return mutual information + β x total correlation + dimension-wise KL, at the samples `z`.

    The aggregate posterior is estimated by minibatch stratified sampling (Chen et al. 2018).
    """
    mean, log_variance = codes.chunk(2, dim=1)
    # Entry (i, j, d) is the log-density of sample i's dimension d under image j's posterior.
    densities = _compute_log_density(z[:, None] - mean, log_variance)
    weights = _compute_stratified_weights(len(z), z.device).log()
    posterior = densities.diagonal().sum(0)
    aggregate = (densities.sum(2) + weights).logsumexp(1)
    marginals = (densities + weights[:, :, None]).logsumexp(1).sum(1)
    prior = _compute_log_density(z, z.new_zeros(())).sum(1)
    return (posterior - aggregate) + beta * (aggregate - marginals) + (marginals - prior)


def compute_triplet_loss(anchors: Tensor, positives: Tensor) -> Tensor:
    """Return the hinge loss on cosine distances. Draw i's negative is draw i - 1's positive."""
    positive_similarity = functional.cosine_similarity(anchors, positives)
    negative_similarity = functional.cosine_similarity(anchors, positives.roll(1, 0))
    return (negative_similarity - positive_similarity + TRIPLET_MARGIN).relu()


def compute_simclr_loss(first: Tensor, second: Tensor) -> Tensor:
    """Return NT-Xent averaged over the two views, divided by 2n as in the authors' code."""
    views = functional.normalize(torch.cat([first, second]))
    index = torch.arange(len(views), device=views.device)
    logits = (views @ views.T / TEMPERATURE).masked_fill(index[:, None] == index, -math.inf)
    losses = functional.cross_entropy(logits, index.roll(len(first)), reduction="none")
    return losses.view(2, -1).mean(0) / len(views)


def _compute_log_density(offset: Tensor, log_variance: Tensor) -> Tensor:
    return -0.5 * (offset.square() * (-log_variance).exp() + log_variance + math.log(2 * math.pi))


def _compute_stratified_weights(batch_size: int, device: torch.device) -> Tensor:
    """Return (batch_size, batch_size) weights of the posteriors for each sample; rows sum to 1."""
    diagonal = torch.eye(batch_size, device=device)
    other_count = batch_size - 1
    if not other_count:
        return diagonal
    next_diagonal = diagonal.roll(1, 1)
    return (
        diagonal / DATASET_SIZE
        + next_diagonal * (DATASET_SIZE - other_count) / (DATASET_SIZE * other_count)
        + (1 - diagonal - next_diagonal) / other_count
    )
