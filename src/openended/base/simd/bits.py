"""Masks of SIMD vectors as integers, for loops over the lanes in which a comparison is true."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def pack_mask_bits(typing_context: Any, mask: Any) -> Any:
    """Return the uint64 whose bit i is lane i of `mask`."""

    def emit_packing(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.zext(builder.bitcast(operands[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.uint64(mask), emit_packing


@intrinsic
def find_lowest_bit(typing_context: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit of the nonzero uint64 `bits`."""

    def emit_search(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.cttz(operands[0], ir.IntType(1)(1))

    return types.uint64(types.uint64), emit_search
