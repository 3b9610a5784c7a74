"""Routed layers with their gradients: each image uses the weights of its own tree module.

See `kernels.protocol` for the tensor layouts. Backward passes require that no image was skipped.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from openended.representation.kernels import cpu
from openended.representation.kernels.protocol import Backend, Routing


def get_backend(tensor: Tensor) -> Backend:
    """Return the kernels for the device of `tensor`."""
    if tensor.is_cpu:
        return cpu
    from openended.representation.kernels import cuda  # Triton is installed on Linux only.

    return cuda


def apply_convolutions(
    x: Tensor,
    parameters: Sequence[Tensor],
    routing: Routing,
    *,
    transposed: bool = False,
    final_relu: bool = True,
) -> Tensor:
    """Apply consecutive 4x4 stride-2 layers with ReLUs; `parameters` alternate weight and bias."""
    y: Tensor = _Convolutions.apply(x.contiguous(), routing, transposed, final_relu, *parameters)
    return y


def apply_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    *,
    relu: bool,
    residual: Tensor | None = None,
) -> Tensor:
    """Apply a dense layer to the last axis of `x`, then the ReLU if any, then add `residual`.

    With a `residual`, a skipped image's output is its `x`.
    """
    if routing.module_count == 1 and residual is None:
        y = functional.linear(x, weight.squeeze(0), None if bias is None else bias.squeeze(0))
        return y.relu_() if relu else y
    shape = (x.shape[0], -1, x.shape[-1])
    residual = None if residual is None else residual.contiguous().view(shape)
    rows: Tensor = _Linear.apply(x.contiguous().view(shape), weight, bias, residual, routing, relu)
    return rows.view(*x.shape[:-1], -1)


def compute_cross_entropy(logits: Tensor, images: Tensor) -> Tensor:
    """Return the binary cross-entropy of each image, summed over its values in float32: (n,)."""
    losses: Tensor = _CrossEntropy.apply(logits.contiguous(), images.contiguous())
    return losses


class _Convolutions(torch.autograd.Function):
    """One autograd node for several layers, which fuses ReLU masks into the backward kernels."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, routing: Routing, transposed: bool, relu: bool, *parameters: Tensor
    ) -> Tensor:
        backend, weights, maps = get_backend(x), parameters[::2], [x]
        convolve = backend.upsample if transposed else backend.downsample
        for weight, bias in zip(weights, parameters[1::2], strict=True):
            has_relu = relu or len(maps) < len(weights)
            maps.append(convolve(maps[-1], weight, bias, routing, has_relu, None))
        ctx.save_for_backward(*weights, *maps)
        ctx.options = routing, transposed, relu, len(weights)
        return maps[-1]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        routing, transposed, relu, layer_count = ctx.options
        weights, maps = ctx.saved_tensors[:layer_count], ctx.saved_tensors[layer_count:]
        backend = get_backend(dy)
        convolve = backend.downsample if transposed else backend.upsample
        dy = (_mask_gradient(dy, maps[-1]) if relu else dy).contiguous()
        gradients: list[Tensor | None] = [None] * (2 * layer_count)
        for layer in reversed(range(layer_count)):
            x = maps[layer]
            if any(ctx.needs_input_grad[4:]):
                fine, coarse = (dy, x) if transposed else (x, dy)
                gradients[2 * layer] = backend.compute_weight_gradient(fine, coarse, routing)
                # Summing the rows first keeps the inner loop long and contiguous.
                sums = dy.sum(1, dtype=torch.float32).sum(1)
                gradients[2 * layer + 1] = routing.membership @ sums
            if layer or ctx.needs_input_grad[0]:
                dy = convolve(dy, weights[layer], None, routing, False, x if layer else None)
        return dy if ctx.needs_input_grad[0] else None, None, None, None, *gradients


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        residual: Tensor | None,
        routing: Routing,
        relu: bool,
    ) -> Tensor:
        y = get_backend(x).apply_linear(x, weight, bias, routing, relu, residual)
        ctx.save_for_backward(x, weight, bias, y if residual is None else None)
        ctx.options = routing, relu
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, bias, y), (routing, relu) = ctx.saved_tensors, ctx.options
        needs_x, needs_weight, needs_bias, needs_residual, _, _ = ctx.needs_input_grad
        backend, d_residual = get_backend(dy), dy if needs_residual else None
        dx = d_weight = d_bias = None
        if relu and (needs_x or needs_weight or needs_bias):
            y = backend.apply_linear(x, weight, bias, routing, True, None) if y is None else y
            dy = _mask_gradient(dy, y)
        if needs_x:
            dx = backend.apply_linear(dy.contiguous(), weight.mT, None, routing, False, None)
        if needs_weight and x.shape[1] == 1:
            d_weight = (routing.membership[:, None] * dy[:, 0].T) @ x[:, 0]
        elif needs_weight:
            per_image = dy.float().mT @ x.float()
            d_weight = (routing.membership @ per_image.flatten(1)).view(weight.shape)
        if needs_bias:
            d_bias = routing.membership @ (dy.sum(1) if x.shape[1] > 1 else dy[:, 0])
        return dx, d_weight, d_bias, d_residual, None, None


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, images: Tensor) -> Tensor:
        losses, gradient = get_backend(logits).compute_cross_entropy(logits, images)
        ctx.save_for_backward(gradient)
        return losses

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None]:
        (gradient,) = ctx.saved_tensors
        return gradient * dy.to(gradient.dtype).view(-1, 1, 1, 1), None


def _mask_gradient(dy: Tensor, y: Tensor) -> Tensor:
    """Backpropagate the gradient `dy` through a ReLU whose output was `y`."""
    masked: Tensor = torch.ops.aten.threshold_backward.default(dy, y, 0)
    return masked
