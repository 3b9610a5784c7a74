"""The CUDA back end: tile sizes and launches of the Triton kernels.

No shape depends on the routing and nothing is read back, so a whole step fits in a CUDA graph. Tile
sizes follow from the shapes alone, because autotuning would make the rounding depend on timing.
"""

import math

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from openended.representation.kernels import triton_layers, triton_pixels
from openended.representation.kernels.protocol import Routing

_MIN_TILE = 16
_PIXEL_BLOCK = 1024
_GRADIENT_PROGRAMS_PER_IMAGE = 8
_MIN_WIDE_CHANNEL_PAIRS = 512
# The default depends on the environment and on the version of Triton.
_OPTIONS = {"enable_fp_fusion": True}


def choose_downsampling_tile(fine: int, coarse: int, item_size: int) -> dict[str, int]:
    depth = math.gcd(16 * fine, 128 // item_size)
    return {"PIXELS": 128, "OUTPUTS": _fit_tile(coarse, 64), "DEPTH": depth}


def choose_upsampling_tile(fine: int, coarse: int, item_size: int) -> dict[str, int]:
    depth = _fit_tile(4 * coarse, 128 // item_size)
    return {"PIXELS": 128, "OUTPUTS": _fit_tile(4 * fine, 64), "DEPTH": depth}


def choose_gradient_tile(fine: int, coarse: int, item_size: int) -> dict[str, int]:
    taps = math.gcd(16 * fine, 64)
    return {"PIXELS": 128 // item_size, "OUTPUTS": _fit_tile(coarse, 64), "TAPS": taps}


def downsample(
    fine: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
) -> Tensor:
    count, rows, columns = fine.shape[0], fine.shape[1] // 2, fine.shape[2] // 2
    widths = weight.shape[4], weight.shape[1]
    coarse = fine.new_empty(count, rows, columns, widths[1])
    tile = choose_downsampling_tile(*widths, fine.itemsize)
    weight = _convert_wide_weight(weight, fine.dtype)
    grid = _count_tiles(rows, columns, tile["PIXELS"]), cdiv(widths[1], tile["OUTPUTS"]), count
    triton_layers.downsample_tile[grid](
        fine, weight, bias, gate, coarse, routing.indices, weight.stride(0), _get_stride(bias),
        rows, columns, *widths, relu, **tile, **_OPTIONS,
    )  # fmt: skip
    return coarse


def upsample(
    coarse: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    gate: Tensor | None,
) -> Tensor:
    count, rows, columns, _ = coarse.shape
    widths = weight.shape[4], weight.shape[1]
    fine = coarse.new_empty(count, 2 * rows, 2 * columns, widths[0])
    tile = choose_upsampling_tile(*widths, coarse.itemsize)
    weight = _convert_wide_weight(weight, coarse.dtype)
    tile_count = _count_tiles(rows + 1, columns + 1, tile["PIXELS"])
    triton_layers.upsample_tile[tile_count, cdiv(4 * widths[0], tile["OUTPUTS"]), count](
        coarse, weight, bias, gate, fine, routing.indices, weight.stride(0), _get_stride(bias),
        rows, columns, *widths, relu, **tile, **_OPTIONS,
    )  # fmt: skip
    return fine


def compute_weight_gradient(fine: Tensor, coarse: Tensor, routing: Routing) -> Tensor:
    count, rows, columns, _ = coarse.shape
    widths = fine.shape[3], coarse.shape[3]
    tile = choose_gradient_tile(*widths, fine.itemsize)
    program_count = 16 * widths[0] // tile["TAPS"] * cdiv(widths[1], tile["OUTPUTS"])
    # Splitting is faster only if each program still sums several tiles.
    max_splits = cdiv(_count_tiles(rows, columns, tile["PIXELS"]), 8)
    split_count = min(cdiv(_GRADIENT_PROGRAMS_PER_IMAGE, program_count), max_splits)
    partial = fine.new_empty(count, split_count, 16 * math.prod(widths), dtype=torch.float32)
    triton_layers.compute_gradient_tile[program_count, split_count, count](
        fine, coarse, partial, rows, columns, *widths, **tile, **_OPTIONS
    )
    per_image = partial.sum(1) if split_count > 1 else partial[:, 0]
    return (routing.membership @ per_image).view(-1, widths[1], 4, 4, widths[0])


def apply_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    routing: Routing,
    relu: bool,
    residual: Tensor | None,
) -> Tensor:
    count, rows, inputs = x.shape
    outputs = weight.shape[1]
    y = x.new_empty(count, rows, outputs)
    tile_rows, tile_outputs = (_MIN_TILE, 32) if rows == 1 else (256, _fit_tile(outputs, 32))
    depth = 64 if rows == 1 else _fit_tile(inputs, 32)
    triton_layers.multiply_tile[cdiv(rows, tile_rows), cdiv(outputs, tile_outputs), count](
        x, weight, bias, residual, y, routing.indices, *weight.stride(), _get_stride(bias),
        rows, inputs, outputs, relu, tile_rows, tile_outputs, depth, **_OPTIONS,
    )  # fmt: skip
    return y


def compute_cross_entropy(logits: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
    count, value_count = logits.shape[0], math.prod(logits.shape[1:])
    losses = images.new_empty(count, cdiv(value_count, _PIXEL_BLOCK))
    gradient = torch.empty_like(logits)
    triton_pixels.compute_cross_entropy_block[losses.shape[1], count](
        logits, images, losses, gradient, value_count, _PIXEL_BLOCK, **_OPTIONS
    )
    return losses.sum(1), gradient


def warp_images(images: Tensor, matrices: Tensor, periodic: bool) -> Tensor:
    count, channels, rows, columns = images.shape
    output = torch.empty_like(images)
    triton_pixels.warp_block[cdiv(rows * columns, _PIXEL_BLOCK), channels, count](
        images, matrices.contiguous(), output, channels, rows, columns, periodic, _PIXEL_BLOCK,
        **_OPTIONS,
    )  # fmt: skip
    return output


def _fit_tile(size: int, max_size: int) -> int:
    return max(_MIN_TILE, min(max_size, int(next_power_of_2(size))))


def _count_tiles(rows: int, columns: int, pixels: int) -> int:
    tile_columns = triton_layers.TILE_COLUMNS.value
    return int(cdiv(rows, pixels // tile_columns) * cdiv(columns, tile_columns))


def _get_stride(bias: Tensor | None) -> int:
    return 0 if bias is None else bias.stride(0)


def _convert_wide_weight(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """Cast `weight` to `dtype` once if that is cheaper than casting it in every tile."""
    return (
        weight.to(dtype) if weight.shape[1] * weight.shape[4] >= _MIN_WIDE_CHANNEL_PAIRS else weight
    )
