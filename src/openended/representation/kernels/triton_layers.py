"""Triton kernels of the routed layers. The last grid axis is the image.

`rows` and `columns` are always those of the coarse map. They are run-time values, so that all
layers of equal widths share one compiled kernel.
"""

import triton
import triton.language as tl

# Three TF32 products give the accuracy of float32 on tensor cores. Bfloat16 ignores this setting.
PRECISION = tl.constexpr("tf32x3")
TILE_COLUMNS = tl.constexpr(16)

_compile_for_any_size = triton.jit(do_not_specialize=["rows", "columns"])


@triton.jit
def _locate_tile(tile: tl.tensor, columns: tl.tensor, PIXELS: tl.constexpr) -> tl.tuple:
    """Return the row and the column, each (PIXELS, 1), of the pixels of a rectangular tile."""
    tiles_per_row, pixel = tl.cdiv(columns, TILE_COLUMNS), tl.arange(0, PIXELS)[:, None]
    row = tile // tiles_per_row * (PIXELS // TILE_COLUMNS) + pixel // TILE_COLUMNS
    return row, tile % tiles_per_row * TILE_COLUMNS + pixel % TILE_COLUMNS


@triton.jit
def _locate_values(
    row: tl.tensor, column: tl.tensor, channel: tl.tensor,
    rows: tl.tensor, columns: tl.tensor, CHANNELS: tl.constexpr,
) -> tl.tuple:  # fmt: skip
    """Return the offsets in a (rows, columns, CHANNELS) map, and whether each pixel is inside."""
    is_inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return (row * columns + column) * CHANNELS + channel, is_inside


@triton.jit
def _load_patches(
    fine: tl.tensor, row: tl.tensor, column: tl.tensor, tap: tl.tensor,
    rows: tl.tensor, columns: tl.tensor, FINE: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """Load the (pixel, tap) tile of one image's im2col matrix."""
    offset, is_inside = _locate_values(
        2 * row - 1 + tap // (4 * FINE), 2 * column - 1 + tap // FINE % 4, tap % FINE,
        2 * rows, 2 * columns, FINE,
    )  # fmt: skip
    return tl.load(fine + offset, is_inside, 0.0)


@triton.jit
def _activate_outputs(
    total: tl.tensor, bias: tl.tensor, index: tl.tensor, is_output: tl.tensor, RELU: tl.constexpr
) -> tl.tensor:
    if bias is not None:
        total += tl.load(bias + index, is_output, 0.0)
    if RELU:
        total = tl.where(total < 0, 0.0, total)  # Unlike `maximum`, this propagates NaN.
    return total


@triton.jit
def _store_outputs(
    output: tl.tensor, gate: tl.tensor, offset: tl.tensor, mask: tl.tensor, total: tl.tensor
) -> None:
    if gate is not None:
        total = tl.where(tl.load(gate + offset, mask, 0.0) > 0, total, 0.0)
    tl.store(output + offset, total.to(output.dtype.element_ty), mask)


@_compile_for_any_size
def downsample_tile(
    fine: tl.tensor, weight: tl.tensor, bias: tl.tensor, gate: tl.tensor, coarse: tl.tensor,
    module_indices: tl.tensor, weight_stride: tl.tensor, bias_stride: tl.tensor,
    rows: tl.tensor, columns: tl.tensor, FINE: tl.constexpr, COARSE: tl.constexpr,
    RELU: tl.constexpr, PIXELS: tl.constexpr, OUTPUTS: tl.constexpr, DEPTH: tl.constexpr,
) -> None:  # fmt: skip
    """Compute PIXELS x OUTPUTS values of a convolution. DEPTH must divide 16 FINE."""
    image = tl.program_id(2).to(tl.int64)
    module = tl.load(module_indices + image)
    if module >= 0:
        fine += image * 4 * rows * columns * FINE
        row, column = _locate_tile(tl.program_id(0), columns, PIXELS)
        channel = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)[None, :]
        kernels = weight + module * weight_stride + channel * 16 * FINE
        total = tl.zeros((PIXELS, OUTPUTS), tl.float32)
        for start in range(0, 16 * FINE, DEPTH):
            tap = start + tl.arange(0, DEPTH)
            patches = _load_patches(fine, row, column, tap[None, :], rows, columns, FINE)
            factors = tl.load(kernels + tap[:, None], channel < COARSE, 0.0)
            total = tl.dot(patches, factors.to(patches.dtype), total, input_precision=PRECISION)
        is_output = channel < COARSE
        total = _activate_outputs(total, bias, module * bias_stride + channel, is_output, RELU)
        offset, is_inside = _locate_values(row, column, channel, rows, columns, COARSE)
        offset += image * rows * columns * COARSE
        _store_outputs(coarse, gate, offset, is_inside & is_output, total)


@_compile_for_any_size
def upsample_tile(
    coarse: tl.tensor, weight: tl.tensor, bias: tl.tensor, gate: tl.tensor, fine: tl.tensor,
    module_indices: tl.tensor, weight_stride: tl.tensor, bias_stride: tl.tensor,
    rows: tl.tensor, columns: tl.tensor, FINE: tl.constexpr, COARSE: tl.constexpr,
    RELU: tl.constexpr, PIXELS: tl.constexpr, OUTPUTS: tl.constexpr, DEPTH: tl.constexpr,
) -> None:  # fmt: skip
    """Map each 2x2 window of the zero-padded coarse map to one 2x2 block of the fine map."""
    image = tl.program_id(2).to(tl.int64)
    module = tl.load(module_indices + image)
    if module >= 0:
        coarse += image * rows * columns * COARSE
        row, column = _locate_tile(tl.program_id(0), columns + 1, PIXELS)
        output = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)[None, :]
        block_row, block_column, channel = output // (2 * FINE), output // FINE % 2, output % FINE
        is_output = output < 4 * FINE
        kernels = weight + module * weight_stride + (4 * block_row + block_column) * FINE + channel
        total = tl.zeros((PIXELS, OUTPUTS), tl.float32)
        for start in range(0, 4 * COARSE, DEPTH):
            tap = start + tl.arange(0, DEPTH)
            tap_row, tap_column, tap_channel = tap // (2 * COARSE), tap // COARSE % 2, tap % COARSE
            offset, is_inside = _locate_values(
                row - 1 + tap_row[None, :], column - 1 + tap_column[None, :], tap_channel[None, :],
                rows, columns, COARSE,
            )  # fmt: skip
            is_tap = tap < 4 * COARSE
            windows = tl.load(coarse + offset, is_inside & is_tap[None, :], 0.0)
            # The window's top left pixel meets kernel entry (2, 2), which has index 10.
            entry = (16 * tap_channel + 10 - 8 * tap_row - 2 * tap_column) * FINE
            factors = tl.load(kernels + entry[:, None], is_tap[:, None] & is_output, 0.0)
            total = tl.dot(windows, factors.to(windows.dtype), total, input_precision=PRECISION)
        total = _activate_outputs(total, bias, module * bias_stride + channel, is_output, RELU)
        fine_offset, is_pixel = _locate_values(
            2 * row - 1 + block_row, 2 * column - 1 + block_column, channel,
            2 * rows, 2 * columns, FINE,
        )  # fmt: skip
        fine_offset += image * 4 * rows * columns * FINE
        _store_outputs(fine, gate, fine_offset, is_pixel & is_output, total)


@_compile_for_any_size
def compute_gradient_tile(
    fine: tl.tensor, coarse: tl.tensor, gradients: tl.tensor,
    rows: tl.tensor, columns: tl.tensor, FINE: tl.constexpr, COARSE: tl.constexpr,
    PIXELS: tl.constexpr, OUTPUTS: tl.constexpr, TAPS: tl.constexpr,
) -> None:  # fmt: skip
    """Sum ``patches.T @ coarse`` over one split of an image's tiles.

    `gradients` is (image, split, COARSE, 16 FINE), and grid axis 1 is the split.
    """
    split, split_count, image = tl.program_id(1), tl.num_programs(1), tl.program_id(2).to(tl.int64)
    fine += image * 4 * rows * columns * FINE
    coarse += image * rows * columns * COARSE
    tap = tl.program_id(0) % (16 * FINE // TAPS) * TAPS + tl.arange(0, TAPS)
    channel = tl.program_id(0) // (16 * FINE // TAPS) * OUTPUTS + tl.arange(0, OUTPUTS)[None, :]
    total = tl.zeros((TAPS, OUTPUTS), tl.float32)
    tile_count = tl.cdiv(rows, PIXELS // TILE_COLUMNS) * tl.cdiv(columns, TILE_COLUMNS)
    for tile in range(split, tile_count, split_count):
        row, column = _locate_tile(tile, columns, PIXELS)
        patches = _load_patches(fine, row, column, tap[None, :], rows, columns, FINE)
        offset, is_inside = _locate_values(row, column, channel, rows, columns, COARSE)
        values = tl.load(coarse + offset, is_inside & (channel < COARSE), 0.0)
        total = tl.dot(tl.trans(patches), values, total, input_precision=PRECISION)
    gradients += (image * split_count + split) * COARSE * 16 * FINE
    tl.store(gradients + channel * 16 * FINE + tap[:, None], total, channel < COARSE)


@triton.jit(do_not_specialize=["rows"])
def multiply_tile(
    x: tl.tensor, weight: tl.tensor, bias: tl.tensor, residual: tl.tensor, y: tl.tensor,
    module_indices: tl.tensor, weight_stride: tl.tensor, output_stride: tl.tensor,
    input_stride: tl.tensor, bias_stride: tl.tensor, rows: tl.tensor, inputs: tl.tensor,
    outputs: tl.tensor, RELU: tl.constexpr, ROWS: tl.constexpr, OUTPUTS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:  # fmt: skip
    """Compute ROWS x OUTPUTS values of one image's (rows, inputs) @ (outputs, inputs).T."""
    image = tl.program_id(2).to(tl.int64)
    module = tl.load(module_indices + image)
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    output = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)[None, :]
    offset, mask = (image * rows + row) * outputs + output, (row < rows) & (output < outputs)
    if module >= 0:
        values = x + (image * rows + row) * inputs
        kernels = weight + module * weight_stride + output * output_stride
        total = tl.zeros((ROWS, OUTPUTS), tl.float32)
        for start in range(0, inputs, DEPTH):
            index = start + tl.arange(0, DEPTH)
            is_input = index < inputs
            left = tl.load(values + index[None, :], (row < rows) & is_input[None, :], 0.0)
            is_factor = is_input[:, None] & (output < outputs)
            right = tl.load(kernels + index[:, None] * input_stride, is_factor, 0.0)
            total = tl.dot(left, right.to(left.dtype), total, input_precision=PRECISION)
        is_output = output < outputs
        total = _activate_outputs(total, bias, module * bias_stride + output, is_output, RELU)
        if residual is not None:
            total += tl.load(residual + offset, mask, 0.0)
        _store_outputs(y, None, offset, mask, total)
    elif residual is not None:
        tl.store(y + offset, tl.load(x + offset, mask), mask)
