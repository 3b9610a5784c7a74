"""Float32 matrix products on a CPU, whose operands are read and written through offset tables.

Both add ``A @ b`` to C, where ``A[i, k] = a[a_rows[i] + a_columns[k]]``. Columns ``16 j`` to
``16 j + 15`` of row i go to ``c[c_rows[i] + c_columns[j]:]``. `b` is C-contiguous, with
`PACK_WIDTH` columns for each entry of `c_columns`.
"""

import numpy as np
from numpy.typing import NDArray

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import PACK_WIDTH, as_pack, fma
from openended.base.simd.bits import find_lowest_bit, pack_mask_bits

type Floats = NDArray[np.float32]
type Offsets = NDArray[np.uint64]

SPARSE_BLOCK = 64
"""The side of the blocks of `b` in the sparse product. One block fills half of an L1 cache."""

# Six accumulators of 16 lanes fill 12 of the 16 AVX2 registers.
_TILE_ROWS = 6
_DEPTH_PER_PASS = 128
_ROWS_PER_PASS = 512


@jit_function
def add_dense_product(
    a: Floats,
    a_rows: Offsets,
    a_columns: Offsets,
    b: Floats,
    c: Floats,
    c_rows: Offsets,
    c_columns: Offsets,
) -> None:
    """Compute the product in tiles of 6 rows and 16 columns."""
    last, pack_count, b_packs = len(a_rows) - 1, len(c_columns), as_pack(b)
    for start in range(0, len(a_columns), _DEPTH_PER_PASS):
        columns = a_columns[start : start + _DEPTH_PER_PASS]
        for row in range(0, last + 1, _TILE_ROWS):
            a0 = a[a_rows[row] :]
            a1 = a[a_rows[min(row + 1, last)] :]
            a2 = a[a_rows[min(row + 2, last)] :]
            a3 = a[a_rows[min(row + 3, last)] :]
            a4 = a[a_rows[min(row + 4, last)] :]
            a5 = a[a_rows[min(row + 5, last)] :]
            for pack in range(pack_count):
                c0 = c1 = c2 = c3 = c4 = c5 = np.float32(0)
                for k in range(len(columns)):
                    column, factors = columns[k], b_packs[(start + k) * pack_count + pack]
                    c0 = fma(a0[column], factors, c0)
                    c1 = fma(a1[column], factors, c1)
                    c2 = fma(a2[column], factors, c2)
                    c3 = fma(a3[column], factors, c3)
                    c4 = fma(a4[column], factors, c4)
                    c5 = fma(a5[column], factors, c5)
                target = c[c_columns[pack] :]
                _add_pack(target, c_rows, row, c0)
                _add_pack(target, c_rows, row + 1, c1)
                _add_pack(target, c_rows, row + 2, c2)
                _add_pack(target, c_rows, row + 3, c3)
                _add_pack(target, c_rows, row + 4, c4)
                _add_pack(target, c_rows, row + 5, c5)


@jit_inline
def _add_pack(target: Floats, offsets: Offsets, row: int, value: np.float32) -> None:
    if row < len(offsets):
        as_pack(target[offsets[np.uint64(row)] :])[0] += value


@jit_function
def add_sparse_product(
    a: Floats,
    a_rows: Offsets,
    a_columns: Offsets,
    b: Floats,
    c: Floats,
    c_rows: Offsets,
    c_columns: Offsets,
) -> None:
    """Compute the product row by row and skip the zeros of A, which ReLUs make the majority.

    `a_columns` must consist of runs of `PACK_WIDTH` consecutive offsets. `b` is stored in panels,
    as (panel, k, `SPARSE_BLOCK`), and `c_columns` has four entries for each panel.
    """
    depth = len(a_columns)
    for first_row in range(0, len(a_rows), _ROWS_PER_PASS):
        for start in range(0, depth, SPARSE_BLOCK):
            columns = a_columns[start : start + SPARSE_BLOCK]
            for panel in range(len(c_columns) // 4):
                factors = as_pack(b[(panel * depth + start) * SPARSE_BLOCK :])
                target0, target1 = c[c_columns[4 * panel] :], c[c_columns[4 * panel + 1] :]
                target2, target3 = c[c_columns[4 * panel + 2] :], c[c_columns[4 * panel + 3] :]
                for row in range(first_row, min(first_row + _ROWS_PER_PASS, len(a_rows))):
                    values, nonzero = a[a_rows[row] :], np.uint64(0)
                    for first in range(0, len(columns), PACK_WIDTH):
                        mask = as_pack(values[columns[first] :])[0] != 0
                        nonzero |= pack_mask_bits(mask) << np.uint64(first)
                    c0 = c1 = c2 = c3 = np.float32(0)
                    while nonzero:
                        k = find_lowest_bit(nonzero)
                        nonzero &= nonzero - np.uint64(1)
                        value, index = values[columns[k]], 4 * np.int64(k)
                        c0 = fma(value, factors[index], c0)
                        c1 = fma(value, factors[index + 1], c1)
                        c2 = fma(value, factors[index + 2], c2)
                        c3 = fma(value, factors[index + 3], c3)
                    _add_pack(target0, c_rows, row, c0)
                    _add_pack(target1, c_rows, row, c1)
                    _add_pack(target2, c_rows, row, c2)
                    _add_pack(target3, c_rows, row, c3)
