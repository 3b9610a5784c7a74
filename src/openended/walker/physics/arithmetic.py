"""Plane geometry and elementary functions for SIMD vectors and scalars.

The C library's sine and tanh do not vectorize, and their rounding differs between systems.
"""

import math

from openended.base.jit import jit_inline
from openended.base.simd import fma, maximum, minimum
from openended.walker.physics.numeric import HALF, ONE, Real, f32

_TURN = f32(math.tau)
_TURNS_PER_RADIAN = f32(1 / math.tau)
# Adding and subtracting this rounds a float32 to the nearest integer.
_ROUNDING_BIAS = f32(1.5 * 2**23)
_S3, _S5, _S7, _S9, _S11 = (f32((-1) ** k / math.factorial(2 * k + 1)) for k in range(1, 6))
_C2, _C4, _C6, _C8, _C10, _C12 = (f32((-1) ** k / math.factorial(2 * k)) for k in range(1, 7))


@jit_inline
def clamp(value: Real, low: Real, high: Real) -> Real:
    """Return `value` limited to [`low`, `high`], or `low` if it is NaN."""
    return minimum(maximum(value, low), high)


@jit_inline
def dot(ax: Real, ay: Real, bx: Real, by: Real) -> Real:
    return fma(ax, bx, ay * by)


@jit_inline
def cross(ax: Real, ay: Real, bx: Real, by: Real) -> Real:
    return fma(ax, by, -(ay * bx))


@jit_inline
def rotate_vector(cos: Real, sin: Real, x: Real, y: Real) -> tuple[Real, Real]:
    return fma(cos, x, -(sin * y)), fma(sin, x, cos * y)


@jit_inline
def compute_cos_sin(angle: Real) -> tuple[Real, Real]:
    """Return cosine and sine to within 1e-6, from the Taylor series at ``angle / 2``."""
    turns = fma(angle, _TURNS_PER_RADIAN, _ROUNDING_BIAS) - _ROUNDING_BIAS
    half = HALF * fma(turns, -_TURN, angle)
    square = half * half
    odd = fma(fma(fma(fma(_S11, square, _S9), square, _S7), square, _S5), square, _S3)
    even = fma(fma(fma(fma(_C12, square, _C10), square, _C8), square, _C6), square, _C4)
    sin = fma(odd, square * half, half)
    cos = fma(fma(even, square, _C2), square, ONE)
    twice_sin = sin + sin
    return fma(-twice_sin, sin, ONE), twice_sin * cos


@jit_inline
def tanh(value: Real) -> Real:
    """Return tanh to within 1e-6, from Lambert's continued fraction at ``value / 2``."""
    half = HALF * minimum(maximum(value, -10), 10)
    square = half * half
    numerator = half * fma(fma(square + f32(378), square, 17325), square, 135135)
    denominator = fma(fma(fma(28, square, 3150), square, 62370), square, 135135)
    return (
        (numerator + numerator) * denominator / fma(numerator, numerator, denominator * denominator)
    )
