"""Training an encoder and a loss of your own in a monolithic explorer. See docs/own-parts.md."""

import math

from torch import nn

import openended


def create_encoder(image_shape, code_size):
    """Return a module from (n, channels, rows, columns) images to (n, code_size) codes."""
    hidden = nn.Linear(math.prod(image_shape), 64)
    return nn.Sequential(nn.Flatten(), hidden, nn.GELU(), nn.Linear(64, code_size))


def compute_loss(images, logits, mean, log_variance):
    """Return the squared reconstruction error plus the KL divergence, for each image."""
    divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
    return (logits.sigmoid() - images).square().sum(dim=(1, 2, 3)) + divergence


if __name__ == "__main__":
    history = openended.explore("vae", encoder=create_encoder, loss=compute_loss, scale="smoke")
    print(history.model(encoder=create_encoder).encode(history.patterns).shape)
