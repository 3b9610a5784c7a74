"""Arithmetic on SIMD vectors.

A function with a Python body also takes float32 scalars, and the body defines its result in each
lane. The others take vectors only, and can be called only from compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from openended.base.simd.vector_type import (
    INT32,
    MASK,
    NATIVE_WIDTH,
    REAL,
    Emitter,
    Vector,
    register_scalar_operation,
    register_signature,
    register_vector_operation,
)


def _register_elementwise[F](signature: Any, emit: Emitter) -> Callable[[F], F]:
    def register_function(function: F) -> F:
        register_vector_operation(function, signature, emit)
        register_scalar_operation(function, signature, emit)
        return function

    return register_function


def _create_intrinsic_emitter(name: str) -> Emitter:
    def emit_call(builder: Any, *operands: Any) -> Any:
        kind = operands[0].type
        suffix = f"v{kind.count}f32" if isinstance(kind, ir.VectorType) else "f32"
        function_type = ir.FunctionType(kind, [kind] * len(operands))
        function = builder.module.declare_intrinsic(f"llvm.{name}.{suffix}", fnty=function_type)
        return builder.call(function, operands)

    return emit_call


def _create_comparison_emitter(relation: str) -> Emitter:
    """Return the emitter for `relation`. As in Python, only ``!=`` is true for a NaN operand."""
    if relation == "!=":
        return lambda builder, a, b: builder.fcmp_unordered(relation, a, b)
    return lambda builder, a, b: builder.fcmp_ordered(relation, a, b)


def _create_selection_emitter(relation: str) -> Emitter:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


for _name, _element, _emit in (
    ("add", REAL, ir.IRBuilder.fadd),
    ("sub", REAL, ir.IRBuilder.fsub),
    ("mul", REAL, ir.IRBuilder.fmul),
    ("truediv", REAL, ir.IRBuilder.fdiv),
    ("and", MASK, ir.IRBuilder.and_),
    ("or", MASK, ir.IRBuilder.or_),
):
    for _operator in (getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")):
        register_vector_operation(_operator, _element(_element, _element), _emit)
for _operator, _relation in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    register_vector_operation(_operator, MASK(REAL, REAL), _create_comparison_emitter(_relation))
register_vector_operation(operator.neg, REAL(REAL), ir.IRBuilder.fneg)
register_vector_operation(abs, REAL(REAL), _create_intrinsic_emitter("fabs"))


@_register_elementwise(REAL(MASK, REAL, REAL), ir.IRBuilder.select)
def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return np.float32(if_true) if condition else np.float32(if_false)


@_register_elementwise(REAL(REAL, REAL), _create_selection_emitter("<"))
def minimum(a: Any, b: Any) -> Any:
    """Return the smaller operand, or `b` if either is NaN."""
    return where(np.float32(a) < np.float32(b), a, b)


@_register_elementwise(REAL(REAL, REAL), _create_selection_emitter(">"))
def maximum(a: Any, b: Any) -> Any:
    """Return the larger operand, or `b` if either is NaN."""
    return where(np.float32(a) > np.float32(b), a, b)


@_register_elementwise(REAL(REAL, REAL, REAL), _create_intrinsic_emitter("fma"))
def fma(a: Any, b: Any, c: Any) -> Any:
    """Return ``a * b + c`` without rounding the product."""
    return np.float32(float(a) * float(b) + float(c))


@_register_elementwise(REAL(REAL), _create_intrinsic_emitter("sqrt"))
def sqrt(a: Any) -> Any:
    return np.sqrt(np.float32(a))


def is_any_lane_true(condition: Any) -> bool:
    """Return whether `condition`, a mask or a bool, is true in at least one lane."""
    return bool(condition)


def _emit_any_lane(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


register_scalar_operation(is_any_lane_true, MASK(MASK), lambda builder, condition: condition)
register_signature(
    is_any_lane_true,
    (Vector,),
    lambda mask: MASK(mask) if isinstance(mask, Vector) and mask.element == MASK else None,
    _emit_any_lane,
)


@intrinsic
def broadcast(typing_context: Any, number: Any) -> Any:
    """Return a vector of `NATIVE_WIDTH` lanes, each of which holds `number`."""
    vector = Vector(REAL, NATIVE_WIDTH)
    return vector(vector), lambda context, builder, signature, operands: operands[0]


def _define_rotation(vector: Vector, shift: int) -> Any:
    def emit_shuffle(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        sources = np.roll(range(vector.width), shift).tolist()
        indices = ir.VectorType(INT32, vector.width)(sources)
        return builder.shuffle_vector(operands[0], operands[0], indices)

    return vector(vector), emit_shuffle


@intrinsic
def rotate_lanes_left(typing_context: Any, vector: Any) -> Any:
    """Return ``np.roll(vector, -1)``."""
    return _define_rotation(vector, -1)


@intrinsic
def rotate_lanes_right(typing_context: Any, vector: Any) -> Any:
    """Return ``np.roll(vector, 1)``."""
    return _define_rotation(vector, 1)


@intrinsic
def add_to_exponent(typing_context: Any, value: Any, exponent: Any) -> Any:
    """Return ``value * 2**n``, where n is the integer in the lowest 9 bits of `exponent`."""

    def emit_addition(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        integers = ir.VectorType(INT32, value.width)
        bits, addend = (builder.bitcast(operand, integers) for operand in operands)
        addend = builder.shl(addend, integers([23] * value.width))
        return builder.bitcast(builder.add(bits, addend), value.llvm_type)

    return value(value, value), emit_addition
