"""An in-place Fourier transform of real columns, one in each lane, for convolution only.

A column of N = 2^k values is a polynomial modulo x^N - 1, and its transform is its remainders
modulo ever smaller factors of x^N - 1 (Bernstein, "Multidigit multiplication for mathematicians"):

- x^n - 1 = (x^(n/2) - 1)(x^(n/2) + 1): sums go to the lower half, differences to the upper half.
- The real remainder modulo x^(n/2) + 1 is a complex one modulo x^(n/4) - i, whose real and
  imaginary parts are its two halves, in place.
- x^m - w^2 = (x^(m/2) - w)(x^(m/2) + w): the butterfly a +- w b, down to single values.

Each slot ends up with the real or imaginary part of one frequency, in a permuted order. An even
kernel has a real spectrum and multiplies both parts alike, so the permutation is never undone.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openended.base.jit import jit_function, jit_inline
from openended.base.simd import broadcast, fma, load_vector, store_vector

# A pass over one complex block: the index of its real parts, the offset of its imaginary parts, the
# length of its sub-blocks, and the roots w and sqrt(w).
_PASS = np.dtype(
    [("start", "i4"), ("offset", "i4"), ("stride", "i4"), ("root", "c8"), ("next_root", "c8")],
    align=True,
)


class TransformPlan(NamedTuple):
    """The passes of a transform, and for each slot its frequency and the gain of a round trip."""

    radix2_passes: NDArray[np.void]
    radix4_passes: NDArray[np.void]
    frequencies: NDArray[np.intp]
    gains: NDArray[np.float64]


@cache
def plan_transform(length: int) -> TransformPlan:
    """Return the plan for columns of `length` values, a power of two and at least 2."""
    passes: dict[int, list[tuple[int, int, int, complex, complex]]] = {2: [], 4: []}
    frequencies = np.zeros(length, dtype=np.intp)
    frequencies[1] = length // 2

    def plan_block(start: int, offset: int, size: int, turns: float) -> None:
        """Append the passes of the block modulo x^size - exp(2 pi i turns)."""
        if size == 1:
            frequency = round(turns * length)
            frequencies[[start, start + offset]] = min(frequency, length - frequency)
            return
        quarters = (0, 2, 1, 3) if size.bit_length() % 2 else (0, 1)
        radix = len(quarters)
        roots = np.exp(1j * np.pi * turns), np.exp(0.5j * np.pi * turns)
        passes[radix].append((start, offset, size // radix, *roots))
        for number, quarter in enumerate(quarters):
            plan_block(
                start + number * size // radix, offset, size // radix, (turns + quarter) / radix
            )

    for size in (2**k for k in range(length.bit_length() - 2)):
        plan_block(2 * size, size, size, 0.25)
    gains = np.where(np.arange(length) < 2, length, length / 2)
    return TransformPlan(np.array(passes[2], _PASS), np.array(passes[4], _PASS), frequencies, gains)


@jit_inline
def _apply_butterfly(a: Any, b: Any, root: Any) -> Any:
    """Return a + root b and a - root b, for (real, imaginary) pairs of vectors."""
    real = fma(-root[1], b[1], fma(root[0], b[0], a[0]))
    imag = fma(root[1], b[0], fma(root[0], b[1], a[1]))
    return (real, imag), (fma(2, a[0], -real), fma(2, a[1], -imag))


@jit_inline
def _invert_butterfly(a: Any, b: Any, root: Any) -> Any:
    """Return the inverse of `_apply_butterfly`, multiplied by 2."""
    real, imag = a[0] - b[0], a[1] - b[1]
    rotated = fma(root[1], imag, root[0] * real), fma(-root[1], real, root[0] * imag)
    return (a[0] + b[0], a[1] + b[1]), rotated


@jit_inline
def _broadcast_roots(block: Any) -> Any:
    """Return w, sqrt(w) and sqrt(-w) of the pass `block`."""
    real, imag = broadcast(block.next_root.real), broadcast(block.next_root.imag)
    root = broadcast(block.root.real), broadcast(block.root.imag)
    return root, (real, imag), (-imag, real)


@jit_inline
def _load_pair(data: Any, index: int, offset: int) -> Any:
    return load_vector(data, index), load_vector(data, index + offset)


@jit_inline
def _store_pair(data: Any, index: int, offset: int, value: Any) -> None:
    store_vector(data, index, value[0])
    store_vector(data, index + offset, value[1])


@jit_inline
def _apply_real_butterflies(source: Any, data: Any, first: int, half: int) -> None:
    for index in range(first, first + half):
        a, b = _load_pair(source, index, half)
        _store_pair(data, index, half, (a + b, a - b))


@jit_function
def transform_column(
    source: Any, data: Any, first: int, length: int, radix2_passes: Any, radix4_passes: Any
) -> None:
    """Transform ``source[first : first + length]``, in vectors, into the same range of `data`."""
    half = length // 2
    _apply_real_butterflies(source, data, first, half)
    while half > 1:
        half //= 2
        _apply_real_butterflies(data, data, first, half)
    for number in range(len(radix2_passes)):
        block = radix2_passes[number]
        start, offset, stride, root = (
            first + block.start,
            block.offset,
            block.stride,
            _broadcast_roots(block)[0],
        )
        for index in range(start, start + stride):
            a, b = _apply_butterfly(
                _load_pair(data, index, offset), _load_pair(data, index + stride, offset), root
            )
            _store_pair(data, index, offset, a)
            _store_pair(data, index + stride, offset, b)
    for number in range(len(radix4_passes)):
        block = radix4_passes[number]
        start, offset, stride = first + block.start, block.offset, block.stride
        root, lower_root, upper_root = _broadcast_roots(block)
        for index in range(start, start + stride):
            a, c = _apply_butterfly(
                _load_pair(data, index, offset), _load_pair(data, index + 2 * stride, offset), root
            )
            b, d = _apply_butterfly(
                _load_pair(data, index + stride, offset),
                _load_pair(data, index + 3 * stride, offset),
                root,
            )
            a, b = _apply_butterfly(a, b, lower_root)
            c, d = _apply_butterfly(c, d, upper_root)
            _store_pair(data, index, offset, a)
            _store_pair(data, index + stride, offset, b)
            _store_pair(data, index + 2 * stride, offset, c)
            _store_pair(data, index + 3 * stride, offset, d)


@jit_function
def invert_column(
    data: Any, first: int, length: int, radix2_passes: Any, radix4_passes: Any
) -> None:
    """Invert `transform_column` in place. Each slot must have been divided by its gain."""
    for number in range(len(radix4_passes) - 1, -1, -1):
        block = radix4_passes[number]
        start, offset, stride = first + block.start, block.offset, block.stride
        root, lower_root, upper_root = _broadcast_roots(block)
        for index in range(start, start + stride):
            a, b = _invert_butterfly(
                _load_pair(data, index, offset),
                _load_pair(data, index + stride, offset),
                lower_root,
            )
            c, d = (
                _load_pair(data, index + 2 * stride, offset),
                _load_pair(data, index + 3 * stride, offset),
            )
            c, d = _invert_butterfly(c, d, upper_root)
            a, c = _invert_butterfly(a, c, root)
            b, d = _invert_butterfly(b, d, root)
            _store_pair(data, index, offset, a)
            _store_pair(data, index + stride, offset, b)
            _store_pair(data, index + 2 * stride, offset, c)
            _store_pair(data, index + 3 * stride, offset, d)
    for number in range(len(radix2_passes)):
        block = radix2_passes[number]
        start, offset, stride, root = (
            first + block.start,
            block.offset,
            block.stride,
            _broadcast_roots(block)[0],
        )
        for index in range(start, start + stride):
            a, b = _invert_butterfly(
                _load_pair(data, index, offset), _load_pair(data, index + stride, offset), root
            )
            _store_pair(data, index, offset, a)
            _store_pair(data, index + stride, offset, b)
    half = 1
    while half < length:
        _apply_real_butterflies(data, data, first, half)
        half *= 2
