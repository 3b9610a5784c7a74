"""Loading and storing SIMD vectors. No access is bounds-checked.

`load_vector` and `store_vector` address an array in vectors of `NATIVE_WIDTH` lanes.

A *pack* holds `PACK_WIDTH` records of float32 fields, one in each lane. ``pack[field]`` is a vector
and ``get_lane(pack, lane)[field]`` a scalar. A plain float32 array acts as a pack of one record, so
the same source compiles to vector code and to scalar code.
"""

import math
import operator
import threading
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from openended.base.simd.vector_type import INT32, NATIVE_WIDTH, REAL, Vector, register_signature

PACK_WIDTH = 16
"""The lanes of a pack. On 8-lane CPUs the two halves hide each other's instruction latency."""

_CACHE_LINE_BYTES = 64
_NATIVE_VECTOR = Vector(REAL, NATIVE_WIDTH)
_counter_lock = threading.Lock()


def allocate_vectors(*shape: int, width: int = NATIVE_WIDTH) -> NDArray[np.float32]:
    """Return zeros of shape (*shape, width), aligned to a cache line."""
    size = math.prod(shape) * width
    buffer = np.zeros(size + _CACHE_LINE_BYTES // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[start : start + size].reshape(*shape, width)


def _emit_data_pointer(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, operands[0]).data


def _emit_vector_pointer(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    data = _emit_data_pointer(context, builder, signature, operands)
    return builder.gep(builder.bitcast(data, _NATIVE_VECTOR.llvm_type.as_pointer()), [operands[1]])


@intrinsic
def load_vector(typing_context: Any, array: Any, index: Any) -> Any:
    """Return ``array.reshape(-1, NATIVE_WIDTH)[index]`` of a C-contiguous float32 array."""

    def emit_load(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_emit_vector_pointer(context, builder, signature, operands), align=4)

    return _NATIVE_VECTOR(array, types.intp), emit_load


@intrinsic
def store_vector(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Assign `value` to ``array.reshape(-1, NATIVE_WIDTH)[index]``."""

    def emit_store(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _emit_vector_pointer(context, builder, signature, operands), 4)

    return types.none(array, types.intp, _NATIVE_VECTOR), emit_store


class _FieldPointer(types.Type):  # type: ignore[misc]
    """A pointer to the first field of a pack or of a lane. Fields are `PACK_WIDTH` floats apart."""


_PACK, _LANE = _FieldPointer("SimdPack"), _FieldPointer("SimdLane")
register_model(_FieldPointer)(
    lambda manager, pointer: models.PrimitiveModel(manager, pointer, ir.FloatType().as_pointer())
)


def _register_for_pointer(function: Any, signature: Any, emit: Any) -> None:
    def infer_signature(pointer: Any, *arguments: Any) -> Any:
        return signature if pointer == signature.args[0] else None

    register_signature(function, signature.args, infer_signature, emit)


def _register_field_access(pointer: _FieldPointer, value_type: Any, llvm_type: Any) -> None:
    def emit_address(builder: Any, base: Any, field: Any) -> Any:
        offset = builder.mul(field, field.type(PACK_WIDTH))
        return builder.bitcast(builder.gep(base, [offset], inbounds=True), llvm_type.as_pointer())

    _register_for_pointer(
        operator.getitem,
        value_type(pointer, types.intp),
        lambda builder, base, field: builder.load(emit_address(builder, base, field), align=4),
    )
    _register_for_pointer(
        operator.setitem,
        types.none(pointer, types.intp, value_type),
        lambda builder, base, field, new: builder.store(new, emit_address(builder, base, field), 4),
    )


_register_field_access(_PACK, Vector(REAL, PACK_WIDTH), Vector(REAL, PACK_WIDTH).llvm_type)
_register_field_access(_LANE, REAL, ir.FloatType())


@intrinsic
def as_pack(typing_context: Any, array: Any) -> Any:
    """View a C-contiguous float32 array of shape (fields, PACK_WIDTH) as a pack."""
    return _PACK(array), _emit_data_pointer


def get_lane_count(pack: Any) -> int:
    """Return the number of records in `pack`."""
    return 1


def get_lane(pack: Any, lane: int) -> Any:
    """Return a view of the record at index `lane` of `pack`."""
    return pack


_register_for_pointer(
    get_lane_count,
    types.intp(_PACK),
    lambda builder, pack: ir.IntType(types.intp.bitwidth)(PACK_WIDTH),
)
_register_for_pointer(
    get_lane, _LANE(_PACK, types.intp), lambda builder, pack, lane: builder.gep(pack, [lane])
)
overload(get_lane_count, strict=False)(lambda pack: None if pack == _PACK else get_lane_count)
overload(get_lane, strict=False)(lambda pack, lane: None if pack == _PACK else get_lane)


def fetch_and_increment(counter: Any) -> int:
    """Atomically add 1 to the int32 ``counter[0]``, and return its previous value."""
    with _counter_lock:
        counter[0] += 1
        return int(counter[0]) - 1


@intrinsic
def _increment_atomically(typing_context: Any, counter: Any) -> Any:
    def emit_increment(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        pointer = _emit_data_pointer(context, builder, signature, operands)
        return builder.atomic_rmw("add", pointer, INT32(1), "monotonic")

    return types.int32(counter), emit_increment


overload(fetch_and_increment, strict=False)(
    lambda counter: lambda counter: _increment_atomically(counter)
)
