"""Triton kernels that work pixel by pixel: the reconstruction loss and the augmentation."""

import triton
import triton.language as tl


@triton.jit
def compute_cross_entropy_block(
    logits: tl.tensor, images: tl.tensor, losses: tl.tensor, gradient: tl.tensor,
    value_count: tl.tensor, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Write one block's summed loss to `losses` (image, block), and its gradient."""
    block, image = tl.program_id(0), tl.program_id(1).to(tl.int64)
    index = block * BLOCK + tl.arange(0, BLOCK)
    offset, mask = image * value_count + index, index < value_count
    logit = tl.load(logits + offset, mask, 0.0).to(tl.float32)
    target = tl.load(images + offset, mask, 0.0)
    loss = tl.maximum(logit, 0.0) - logit * target + tl.log(1 + tl.exp(-tl.abs(logit)))
    tl.store(losses + image * tl.num_programs(0) + block, tl.sum(tl.where(mask, loss, 0.0)))
    tl.store(gradient + offset, (tl.sigmoid(logit) - target).to(gradient.dtype.element_ty), mask)


@triton.jit
def _locate_neighbors(position: tl.tensor, SIZE: tl.constexpr, PERIODIC: tl.constexpr) -> tl.tuple:
    """Return the indices on both sides of `position`, and the weight of the second."""
    if not PERIODIC:
        position = tl.minimum(tl.maximum(position, 0.0), SIZE - 1.0)
    floor = tl.floor(position)
    first = (floor.to(tl.int32) % SIZE + SIZE) % SIZE
    return first, (first + 1) % SIZE, position - floor


@triton.jit
def warp_block(
    source: tl.tensor, matrices: tl.tensor, output: tl.tensor, CHANNELS: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, PERIODIC: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    """Resample one block of pixels. The grid axes are block, channel and image."""
    image = tl.program_id(2).to(tl.int64)
    start = (image * CHANNELS + tl.program_id(1)) * ROWS * COLUMNS
    pixel = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    column, row = (pixel % COLUMNS).to(tl.float32), (pixel // COLUMNS).to(tl.float32)
    matrix = matrices + 6 * image
    x = tl.load(matrix) * column + tl.load(matrix + 1) * row + tl.load(matrix + 2)
    y = tl.load(matrix + 3) * column + tl.load(matrix + 4) * row + tl.load(matrix + 5)
    left, right, x_weight = _locate_neighbors(x, COLUMNS, PERIODIC)
    top, bottom, y_weight = _locate_neighbors(y, ROWS, PERIODIC)
    upper_row, lower_row = source + start + top * COLUMNS, source + start + bottom * COLUMNS
    upper = tl.load(upper_row + left) * (1 - x_weight) + tl.load(upper_row + right) * x_weight
    lower = tl.load(lower_row + left) * (1 - x_weight) + tl.load(lower_row + right) * x_weight
    value = upper * (1 - y_weight) + lower * y_weight
    tl.store(output + start + pixel, value, pixel < ROWS * COLUMNS)
