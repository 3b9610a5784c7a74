"""Routed bfloat16 convolutions on a CPU, through PyTorch's oneDNN kernels, module by module.

Each product is rewritten as an ordinary convolution on a layout that fills the vector registers.
The private functions take PyTorch's axis order: maps (n, channels, rows, columns) with the channels
last in memory, and one module's weight (coarse channels, fine channels, 4, 4).
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from openended.representation.kernels.protocol import Routing

# From this channel count on, the library's own transposed convolution is the faster.
_MIN_WIDE_CHANNELS = 48


def apply_convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
    *,
    transposed: bool,
) -> Tensor:
    """Compute `Backend.upsample` if `transposed`, and `Backend.downsample` if not."""
    count, rows, columns, _ = x.shape
    if transposed:
        y = x.new_empty(count, 2 * rows, 2 * columns, weight.shape[4])
    else:
        y = x.new_empty(count, rows // 2, columns // 2, weight.shape[1])
    convolve = _upsample_maps if transposed else _downsample_maps
    for module, images in _group_images(routing):
        result = convolve(
            x[images].permute(0, 3, 1, 2),
            weight[module].to(x.dtype).permute(0, 3, 1, 2),
            None if bias is None else bias[module].to(x.dtype),
        ).permute(0, 2, 3, 1)
        if isinstance(images, slice):
            y = result.contiguous()
        else:
            y[images] = result
    # Read as int16, bfloat16 values keep their signs and are compared six times as fast.
    bits = y.view(torch.int16)
    if relu:
        bits.relu_()
    if gate is not None:
        bits = torch.ops.aten.threshold_backward(bits, gate.view(torch.int16), 0)
    return bits.view(x.dtype)


def compute_weight_gradient(fine: Tensor, coarse: Tensor, routing: Routing) -> Tensor:
    shape = (routing.module_count, coarse.shape[3], 4, 4, fine.shape[3])
    gradients = fine.new_zeros(shape, dtype=torch.float32)
    weight = fine.new_empty(shape[1:]).permute(0, 3, 1, 2)
    for module, images in _group_images(routing):
        maps, kernel, stride, padding = _arrange_operands(fine[images].permute(0, 3, 1, 2), weight)
        gradient = torch.ops.aten.convolution_backward(
            coarse[images].permute(0, 3, 1, 2), maps, kernel, None,
            stride, padding, (1, 1), False, (0, 0), 1, (False, True, False),
        )[1]  # fmt: skip
        gradients[module] = gradient.permute(0, 2, 3, 1).reshape(shape[1:])
    return gradients


def _group_images(routing: Routing) -> Iterator[tuple[int, Tensor | slice]]:
    """Yield each used module with its image indices, or a zero-copy slice if it has all images."""
    modules = routing.indices.unique().tolist()
    for module in modules:
        if module >= 0:
            yield module, slice(None) if len(modules) == 1 else routing.indices == module


def _arrange_operands(
    fine: Tensor, weight: Tensor
) -> tuple[Tensor, Tensor, tuple[int, int], tuple[int, int]]:
    """Return the input, kernel, stride and padding of the convolution.

    A one-channel map is padded, and each two pixels of a row are read as two channels.
    """
    count, channels, rows, _ = fine.shape
    if channels > 1:
        return fine, weight, (2, 2), (1, 1)
    pairs = functional.pad(fine, (1, 1, 1, 1)).reshape(count, rows + 2, -1, 2)
    kernel = weight.reshape(-1, 4, 2, 2)
    return pairs.permute(0, 3, 1, 2), kernel.permute(0, 3, 1, 2), (2, 1), (0, 0)


def _downsample_maps(fine: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    maps, kernel, stride, padding = _arrange_operands(fine, weight)
    return functional.conv2d(maps, kernel, bias, stride, padding)


def _upsample_maps(coarse: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Run an ordinary convolution whose channels are square blocks of output pixels."""
    count, _, rows, columns = coarse.shape
    channels = weight.shape[1]
    if channels >= _MIN_WIDE_CHANNELS:
        return functional.conv_transpose2d(coarse, weight, bias, stride=2, padding=1)

    if channels == 1 and rows % 2 == columns % 2 == 0:
        # A 2x2 block of one channel would fill a quarter of a register; a 4x4 block fills it.
        blocks = _convolve_to_blocks(coarse, functional.pad(weight, (2, 2, 2, 2)), bias, 4)
        # One int64 holds four neighboring pixels, and is copied as fast as one of them.
        pixels = blocks.view(torch.int64).transpose(2, 3).contiguous().view(blocks.dtype)
        return pixels.view(count, 1, 2 * rows + 4, 2 * columns + 4)[:, :, 3:-1, 3:-1]

    blocks = _convolve_to_blocks(coarse, weight, bias, 2)
    # NumPy gathers twice as fast as PyTorch, but has no bfloat16.
    bits = blocks.view(count, -1, channels).view(torch.int16).numpy()
    pixels = torch.from_numpy(bits.take(_locate_pixels(rows, columns), axis=1, mode="clip"))
    return pixels.view(blocks.dtype).view(count, 2 * rows, 2 * columns, -1).permute(0, 3, 1, 2)


def _convolve_to_blocks(coarse: Tensor, taps: Tensor, bias: Tensor | None, block: int) -> Tensor:
    """Return the output pixels as (n, block row, block column, row x column x channel)."""
    windows = taps.unfold(2, block, 2).unfold(3, block, 2).flip(2, 3)
    kernel = windows.permute(4, 5, 1, 2, 3, 0).flatten(0, 2).contiguous().permute(0, 3, 1, 2)
    if bias is not None:
        bias = torch.cat([bias] * block**2)
    blocks = functional.conv2d(coarse, kernel, bias, stride=block // 2, padding=block // 2)
    return blocks.permute(0, 2, 3, 1).contiguous()


@cache
def _locate_pixels(rows: int, columns: int) -> np.ndarray:
    """Return each pixel's index among the 2x2 blocks, which start one pixel outside the map."""
    indices = np.arange(4 * (rows + 1) * (columns + 1)).reshape(rows + 1, columns + 1, 2, 2)
    return indices.swapaxes(1, 2).reshape(2 * rows + 2, -1)[1:-1, 1:-1].flatten()
