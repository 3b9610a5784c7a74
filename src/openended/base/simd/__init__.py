"""Explicit SIMD vectors of float32 for Numba kernels.

Vectors support ``+ - * /``, negation, `abs` and comparisons, which give masks; masks support ``&``
and ``|``. A scalar operand is broadcast. Vector code cannot branch on a comparison: it selects with
`where`, and tests with `is_any_lane_true` whether work can be skipped.

The vectors are explicit because LLVM's auto-vectorizer skips large kernels without a diagnostic.
Every operation rounds as IEEE 754 specifies, and none is fused or reordered except by `fma`. A
result therefore does not depend on the lane, the vector width or inlining.
"""

from openended.base.simd.memory import (
    PACK_WIDTH,
    allocate_vectors,
    as_pack,
    fetch_and_increment,
    get_lane,
    get_lane_count,
    load_vector,
    store_vector,
)
from openended.base.simd.operations import (
    add_to_exponent,
    broadcast,
    fma,
    is_any_lane_true,
    maximum,
    minimum,
    rotate_lanes_left,
    rotate_lanes_right,
    sqrt,
    where,
)
from openended.base.simd.vector_type import NATIVE_WIDTH

__all__ = [
    "NATIVE_WIDTH",
    "PACK_WIDTH",
    "add_to_exponent",
    "allocate_vectors",
    "as_pack",
    "broadcast",
    "fetch_and_increment",
    "fma",
    "get_lane",
    "get_lane_count",
    "is_any_lane_true",
    "load_vector",
    "maximum",
    "minimum",
    "rotate_lanes_left",
    "rotate_lanes_right",
    "sqrt",
    "store_vector",
    "where",
]
