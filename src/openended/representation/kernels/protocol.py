"""The operations that a back end implements.

Feature maps are contiguous (n, rows, columns, channels) tensors in float32 or bfloat16. Weights and
biases are float32, with one contiguous entry per tree module along the first axis; a linear layer's
entries may also be transposed. A 4x4 stride-2 layer joins
a fine map to a coarse map of half the side, and its weight is (modules, coarse channels, 4, 4, fine
channels) in either direction. No operation uses atomics, so each is deterministic.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor


@dataclass(frozen=True)
class Routing:
    """The assignment of each image in a batch to the module whose weights it uses."""

    indices: Tensor
    """(n,) int64. A negative index skips the image, and leaves its output undefined."""
    module_count: int

    @cached_property
    def membership(self) -> Tensor:
        """(modules, n) float32: 1 where the image is routed to the module, and 0 elsewhere."""
        modules = torch.arange(self.module_count, device=self.indices.device)
        return (modules[:, None] == self.indices).float()


class Backend(Protocol):
    """In `downsample` and `upsample`, the output is set to 0 where `gate` is not positive."""

    def downsample(
        self,
        fine: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        routing: Routing,
        relu: bool,
        gate: Tensor | None,
    ) -> Tensor:
        """Compute the convolution with stride 2 and padding 1."""

    def upsample(
        self,
        coarse: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        routing: Routing,
        relu: bool,
        gate: Tensor | None,
    ) -> Tensor:
        """Compute the transposed convolution, which is the adjoint of `downsample`."""

    def compute_weight_gradient(self, fine: Tensor, coarse: Tensor, routing: Routing) -> Tensor:
        """Differentiate ``(downsample(fine, weight) * coarse).sum()`` with respect to `weight`."""

    def apply_linear(
        self,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        routing: Routing,
        relu: bool,
        residual: Tensor | None,
    ) -> Tensor:
        """Map (n, rows, inputs) through (modules, outputs, inputs), then add `residual`.

        With a `residual`, inputs must equal outputs, and a skipped image's output is its `x`.
        """

    def compute_cross_entropy(self, logits: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return each image's summed binary cross-entropy, and its gradient in `logits`."""

    def warp_images(self, images: Tensor, matrices: Tensor, periodic: bool) -> Tensor:
        """Resample float32 (n, channels, rows, columns) images bilinearly, possibly in place.

        Each (2, 3) matrix maps an output pixel (column, row, 1) to the position that it reads.
        Positions outside wrap around if `periodic`, and move to the nearest edge otherwise.
        """
