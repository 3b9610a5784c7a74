"""The offset tables that express each layer as one matrix product per image, for `gemm`.

`rows` and `columns` are those of the coarse map, and `fine` and `coarse` are channel counts. Both
maps get a border of one pixel. Each 2x2 window of the coarse map then interacts with exactly one
2x2 block of the fine map, through all 16 taps of the kernel.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from openended.base.simd import PACK_WIDTH
from openended.representation.kernels.products import SPARSE_BLOCK, Offsets

_CACHE_SIZE = 256
_NO_OFFSETS = np.empty(0, np.uint64)
# With fewer channels, a 2x2 block would leave most of a pack empty, so the product is dense.
_MIN_SPARSE_CHANNELS = 4


class Layout(NamedTuple):
    """The flat-array offsets of the operands of ``target += source @ weight``; see `products`."""

    input_starts: Offsets
    """The offset in `source` of each row of the input map. The rest of `source` stays zero."""
    source_rows: Offsets
    source_columns: Offsets
    weight_offsets: NDArray[np.int32]
    """The offset in the stored weight of each entry of the matrix, or -1 for a zero."""
    product_rows: Offsets
    """Empty unless the products pass through an array of their own, from which groups of four
    columns go to the `target_columns`."""
    product_columns: Offsets
    target_rows: Offsets
    target_columns: Offsets
    output_starts: Offsets
    """The offset in `target` of each row of the output map."""
    channel_count: int
    """The period at which the bias repeats in `target`."""
    is_sparse: bool


class GradientLayout(NamedTuple):
    """The offset tables of `gemm.add_weight_gradients`."""

    input_starts: Offsets
    pixel_offsets: Offsets
    tap_offsets: Offsets
    gradient_rows: Offsets
    gradient_columns: Offsets


class _Operand(NamedTuple):
    """A matrix whose rows consist of segments of `segment_length` adjacent values."""

    map_rows: Offsets
    rows: Offsets
    segments: Offsets
    segment_length: int

    def list_columns(self, step: int = 1, length: int = 0) -> Offsets:
        """Return the offset of every `step`-th column, with segments extended to `length`."""
        within = np.arange(0, length or self.segment_length, step, dtype=np.uint64)
        return np.add.outer(self.segments, within).ravel()


@lru_cache(_CACHE_SIZE)
def create_linear_layout(rows: int, inputs: int, outputs: int, transposed: bool) -> Layout:
    """The weight is stored as (outputs, inputs), or as (inputs, outputs) if `transposed`."""
    offsets = np.arange(inputs * outputs)
    weight = offsets.reshape(inputs, outputs) if transposed else offsets.reshape(outputs, inputs).T
    source, target = _describe_matrix(rows, inputs), _describe_matrix(rows, outputs)
    return _create_layout(source, weight, target, outputs, is_sparse=rows == 1)


@lru_cache(_CACHE_SIZE)
def create_downsampling_layout(rows: int, columns: int, fine: int, coarse: int) -> Layout:
    if fine < _MIN_SPARSE_CHANNELS:
        patches = _describe_patches(rows, columns, fine)
        weight = np.arange(16 * fine * coarse).reshape(coarse, -1).T
        pixels = _describe_matrix(rows * columns, coarse)
        return _create_layout(patches, weight, pixels, coarse, is_sparse=False)
    blocks, weight, windows = _describe_blocks(rows, columns, fine, coarse)
    return _create_layout(blocks, weight, windows, coarse, is_sparse=True)


@lru_cache(_CACHE_SIZE)
def create_upsampling_layout(rows: int, columns: int, fine: int, coarse: int) -> Layout:
    if fine < _MIN_SPARSE_CHANNELS:  # Each pixel maps to a 4x4 patch, and the patches add up.
        patches = _describe_patches(rows, columns, fine)
        weight = np.arange(16 * fine * coarse).reshape(coarse, -1)
        pixels, products = (_describe_matrix(rows * columns, width) for width in weight.shape)
        linear = _create_layout(pixels, weight, products, fine, is_sparse=False)
        return linear._replace(
            product_rows=linear.target_rows,
            product_columns=linear.target_columns,
            target_rows=patches.rows,
            target_columns=patches.list_columns(step=4),
            output_starts=patches.map_rows,
        )
    blocks, weight, windows = _describe_blocks(rows, columns, fine, coarse)
    return _create_layout(windows, weight.T, blocks, fine, is_sparse=True)


@lru_cache(_CACHE_SIZE)
def create_gradient_layout(rows: int, columns: int, fine: int, coarse: int) -> GradientLayout:
    patches, gradient = _describe_patches(rows, columns, fine), _describe_matrix(16 * fine, coarse)
    taps, packs = patches.list_columns(), gradient.list_columns(PACK_WIDTH)
    return GradientLayout(patches.map_rows, patches.rows, taps, gradient.rows, packs)


def _create_layout(
    source: _Operand, weight: np.ndarray, target: _Operand, channel_count: int, *, is_sparse: bool
) -> Layout:
    """Pad the (source columns, target columns) offsets `weight` with zeros to whole packs."""
    source_padding = -source.segment_length % PACK_WIDTH * is_sparse
    padding = (0, 0), (0, source_padding), (0, 0), (0, -target.segment_length % PACK_WIDTH)
    weight = weight.reshape(len(source.segments), source.segment_length, len(target.segments), -1)
    weight = np.pad(weight, padding, constant_values=-1)
    source_columns = source.list_columns(length=weight.shape[1])
    target_columns = target.list_columns(PACK_WIDTH)
    weight = weight.reshape(len(source_columns), -1)
    if is_sparse:
        extra = -weight.shape[1] % SPARSE_BLOCK
        weight = np.pad(weight, ((0, 0), (0, extra)), constant_values=-1)
        weight = weight.reshape(len(weight), -1, SPARSE_BLOCK).swapaxes(0, 1)
        target_columns = np.pad(target_columns, (0, extra // PACK_WIDTH), mode="edge")
    return Layout(
        source.map_rows, source.rows, source_columns, weight.astype(np.int32).ravel(),
        _NO_OFFSETS, _NO_OFFSETS, target.rows, target_columns, target.map_rows,
        channel_count, is_sparse,
    )  # fmt: skip


def _describe_matrix(rows: int, columns: int) -> _Operand:
    origin = _create_offsets(1, 0)
    return _Operand(origin, _create_offsets(rows, columns), origin, columns)


def _describe_squares(rows: int, columns: int, channels: int, side: int, step: int) -> _Operand:
    """Describe the squares of `side` pixels, `step` apart, of a map with a border of one pixel."""
    stride = (columns + 2) * channels
    corners = np.add.outer(
        _create_offsets((rows + 2 - side) // step + 1, step * stride),
        _create_offsets((columns + 2 - side) // step + 1, step * channels),
    )
    map_rows = _create_offsets(rows, stride) + np.uint64(stride + channels)
    return _Operand(map_rows, corners.ravel(), _create_offsets(side, stride), side * channels)


def _describe_patches(rows: int, columns: int, fine: int) -> _Operand:
    return _describe_squares(2 * rows, 2 * columns, fine, side=4, step=2)


def _describe_blocks(
    rows: int, columns: int, fine: int, coarse: int
) -> tuple[_Operand, np.ndarray, _Operand]:
    """Return the operand of fine blocks, the weight offsets, and the operand of coarse windows."""
    # Kernel index 2 (1 - w) + b joins position w of a window to position b of a block.
    offsets = np.arange(16 * fine * coarse).reshape(coarse, 2, 2, 2, 2, fine)[:, ::-1, :, ::-1]
    weight = offsets.transpose(2, 4, 5, 1, 3, 0).reshape(4 * fine, 4 * coarse)
    blocks = _describe_squares(2 * rows, 2 * columns, fine, side=2, step=2)
    return blocks, weight, _describe_squares(rows, columns, coarse, side=2, step=1)


def _create_offsets(count: int, stride: int) -> Offsets:
    return np.arange(count, dtype=np.uint64) * np.uint64(stride)
