"""The CPU back end. Float32 layers run on `gemm`, and bfloat16 convolutions on `onednn`."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from openended.base.simd import PACK_WIDTH, allocate_vectors
from openended.representation.kernels import gemm, layouts, onednn
from openended.representation.kernels.products import Floats, Offsets
from openended.representation.kernels.protocol import Routing

# Far lower logits would give denormal gradients, on which a CPU is a hundred times slower. At this
# bound a product of four probabilities is still a normal number.
_MIN_LOGIT = -21.0
_ABSENT_MAPS = np.empty((0, 0, 0), np.float32)
_ABSENT_BIAS = np.empty((0, 0), np.float32)


def downsample(
    fine: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
) -> Tensor:
    if fine.dtype == torch.bfloat16:
        return onednn.apply_convolution(fine, weight, bias, routing, relu, gate, transposed=False)
    count, rows, columns, channels = fine.shape
    layout = layouts.create_downsampling_layout(rows // 2, columns // 2, channels, weight.shape[1])
    coarse = fine.new_empty(count, rows // 2, columns // 2, weight.shape[1])
    return _apply_layout(layout, fine, weight, bias, routing, relu, gate, None, coarse)


def upsample(
    coarse: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
) -> Tensor:
    if coarse.dtype == torch.bfloat16:
        return onednn.apply_convolution(coarse, weight, bias, routing, relu, gate, transposed=True)
    count, rows, columns, channels = coarse.shape
    layout = layouts.create_upsampling_layout(rows, columns, weight.shape[4], channels)
    fine = coarse.new_empty(count, 2 * rows, 2 * columns, weight.shape[4])
    return _apply_layout(layout, coarse, weight, bias, routing, relu, gate, None, fine)


def compute_weight_gradient(fine: Tensor, coarse: Tensor, routing: Routing) -> Tensor:
    if fine.dtype == torch.bfloat16:
        return onednn.compute_weight_gradient(fine, coarse, routing)
    count, rows, columns, channels = coarse.shape
    tap_count, width = 16 * fine.shape[3], channels + -channels % PACK_WIDTH
    layout = layouts.create_gradient_layout(rows, columns, fine.shape[3], width)
    gradients = fine.new_zeros(routing.module_count, tap_count, width)
    padded = coarse if width == channels else functional.pad(coarse, (0, width - channels))
    gemm.add_weight_gradients(
        _to_array(fine, count, 2 * rows),
        _to_array(padded, count),
        routing.indices.numpy(),
        _to_array(gradients, routing.module_count),
        _create_buffer(layout.pixel_offsets, layout.tap_offsets),
        *layout,
    )
    return gradients[:, :, :channels].mT.view(-1, channels, 4, 4, fine.shape[3])


def apply_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    residual: Tensor | None,
) -> Tensor:
    if x.dtype == torch.bfloat16:
        residual = None if residual is None else residual.float()
        return apply_linear(x.float(), weight, bias, routing, relu, residual).bfloat16()
    count, rows, inputs = x.shape
    transposed = weight.stride(2) != 1
    layout = layouts.create_linear_layout(rows, inputs, weight.shape[1], transposed)
    output = x.new_empty(count, rows, weight.shape[1])
    return _apply_layout(layout, x, weight, bias, routing, relu, None, residual, output)


def compute_cross_entropy(logits: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
    exact = logits.float()
    bounded = exact.clamp(min=_MIN_LOGIT)
    probabilities = bounded.sigmoid()
    # The loss is logit (1 - pixel) - log(probability). Four pixels share the slow logarithm.
    quarters = (len(logits), 4, -1)
    linear = bounded.addcmul_(exact, images, value=-1).view(quarters).sum(1)
    losses = linear.sub_(probabilities.view(quarters).prod(1).log_()).sum(1)
    return losses, probabilities.sub_(images).to(logits.dtype)


def warp_images(images: Tensor, matrices: Tensor, periodic: bool) -> Tensor:
    size = np.array(images.shape[:1:-1])
    maps = matrices.numpy().astype(np.float64)
    changed = np.flatnonzero((maps != np.eye(2, 3)).any(axis=(1, 2)))
    # OpenCV is four times faster where it reads no position outside, so it gets a border instead.
    extents = maps[:, :, :2] * (size - 1)
    before = np.ceil(2 - maps[:, :, 2] - extents.clip(max=0).sum(2)).clip(min=0)
    after = np.ceil(3 + maps[:, :, 2] + extents.clip(min=0).sum(2) - size).clip(min=0)
    maps[:, :, 2] += before
    borders = np.concatenate([before, after], axis=1).astype(int).tolist()

    array, output_size = images.numpy(), size.tolist()
    border_type = cv2.BORDER_WRAP if periodic else cv2.BORDER_REPLICATE
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for index in changed.tolist():
        left, top, right, bottom = borders[index]
        for plane in array[index]:
            source = cv2.copyMakeBorder(plane, top, bottom, left, right, border_type)
            cv2.warpAffine(source, maps[index], output_size, plane, flags)
    return images


def _apply_layout(
    layout: layouts.Layout,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
    residual: Tensor | None,
    output: Tensor,
) -> Tensor:
    output_shape = x.shape[0], len(layout.output_starts)
    # A view from the first module's weight to the last one's, which spares a contiguous copy.
    weight_size = weight.stride(0) * (routing.module_count - 1) + math.prod(weight.shape[1:])
    target = _create_buffer(layout.target_rows, layout.target_columns)
    gemm.apply_routed_layer(
        _to_array(x, x.shape[0], len(layout.input_starts)),
        weight.detach().as_strided((weight_size,), (1,)).numpy(),
        weight.stride(0),
        _ABSENT_BIAS if bias is None else _to_array(bias, bias.shape[0]),
        routing.indices.numpy(),
        relu,
        _ABSENT_MAPS if gate is None else _to_array(gate, *output_shape),
        _ABSENT_MAPS if residual is None else _to_array(residual, *output_shape),
        _to_array(output, *output_shape),
        _create_buffer(layout.source_rows, layout.source_columns),
        allocate_vectors(width=len(layout.weight_offsets)),
        np.zeros(len(layout.product_rows) * len(layout.product_columns) * PACK_WIDTH, np.float32),
        np.zeros(len(target), np.float32),
        target,
        *layout,
    )
    return output


def _to_array(tensor: Tensor, *leading_shape: int) -> Floats:
    """Return a C-contiguous array of shape (*leading_shape, -1), sharing memory if possible."""
    return np.ascontiguousarray(tensor.detach().numpy()).reshape(*leading_shape, -1)


def _create_buffer(rows: Offsets, columns: Offsets) -> Floats:
    """Return a zero buffer that fits one pack at the last, and highest, offset of the tables."""
    return allocate_vectors(width=int(rows[-1] + columns[-1]) + PACK_WIDTH)
