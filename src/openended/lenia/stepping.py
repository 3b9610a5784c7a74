"""Lenia's compiled update: a Fourier transform down the columns and direct sums along the rows.

The grid is divided into vertical strips, one per SIMD lane, and stored as (column within a strip,
row, strip). A column's transform then runs within the L1 cache, the neighbors of a vector along a
row are whole vectors, and no transposition is needed.
"""

import math
from typing import Any

import numpy as np

from openended.base.jit import compile_kernel, jit_function, jit_inline
from openended.base.simd import (
    add_to_exponent,
    broadcast,
    fma,
    is_any_lane_true,
    load_vector,
    maximum,
    minimum,
    rotate_lanes_left,
    rotate_lanes_right,
    store_vector,
    where,
)
from openended.lenia.fourier import invert_column, transform_column
from openended.lenia.rule import GROWTHS

BLOCK_WIDTH = 4
"""The number of columns that are summed together, which is the minimum strip width."""

KERNEL_PASS = np.dtype(
    [
        *((name, "i8") for name in ("spectrum", "potential", "addend", "output", "reach")),
        *((name, "f4") for name in ("rate", "low", "high")),
        *((name, "f8") for name in ("mu", "sigma")),
    ],
    align=True,
)
"""The work of one kernel: ``output = clip(addend + rate (2 g(potential) - 1), low, high)``.

The first four entries are indices of buffers. `potential` receives the convolution of the channel
whose transform is in `spectrum`.
"""

_GAUSSIAN, _POLYNOMIAL = GROWTHS.index("gaussian"), GROWTHS.index("polynomial")
# exp(-x^2 / 2) = 2^-(x _GAUSSIAN_SCALE)^2
_GAUSSIAN_SCALE = math.sqrt(0.5 / math.log(2))


@jit_inline
def _compute_negative_exp2(x: Any) -> Any:
    """Return 2^-min(x, 40) for x >= 0 to float32 precision; 2^-40 does not affect the growth."""
    x = minimum(x, 40)
    rounding_constant = broadcast(
        1.5 * 2**23
    )  # A float32 of this magnitude has no fractional bits.
    shifted = rounding_constant - x
    fraction = (rounding_constant - shifted) - x
    # The minimax polynomial for 2^f on [-1/2, 1/2] with the value 1 at 0: relative error 9.2e-8.
    power = fma(fraction, 0.00132647274, 0.00967151297)
    power = fma(fraction, power, 0.0555073375)
    power = fma(fraction, power, 0.240222421)
    power = fma(fraction, power, 0.693146978)
    return add_to_exponent(fma(fraction, power, 1), shifted)


@jit_inline
def _evaluate_growth_function(distance: Any, growth: int, sigma: float) -> Any:
    """Return the growth function g, in [0, 1], at `distance` from its center."""
    if growth == _GAUSSIAN:
        x = distance * (_GAUSSIAN_SCALE / sigma)
        return _compute_negative_exp2(x * x)
    if growth == _POLYNOMIAL:
        x = distance * (1 / (3 * sigma))
        bell = maximum(fma(-x, x, 1), 0)
        return (bell * bell) * (bell * bell)
    return where(sigma * sigma < distance * distance, 0, 1)


@jit_function
def _add_growth(
    buffers: Any, kernel: Any, first: int, row_count: int, rate: Any, growth: int
) -> bool:
    """Apply `kernel` to the column at index `first`, and return whether its output changed."""
    size = buffers.shape[1] * buffers.shape[2]
    potential, addend, output = kernel.potential * size, kernel.addend * size, kernel.output * size
    mu, sigma, low, high = kernel.mu, kernel.sigma, kernel.low, kernel.high
    changed = False
    for index in range(first, first + row_count):
        bell = _evaluate_growth_function(
            load_vector(buffers, potential + index) - mu, growth, sigma
        )
        new = fma(rate, fma(2, bell, -1), load_vector(buffers, addend + index))
        new = minimum(maximum(new, low), high)
        changed |= is_any_lane_true(new != load_vector(buffers, output + index))
        store_vector(buffers, output + index, new)
    return changed


@jit_function
def _convolve_rows(spectrum: Any, output: Any, taps: Any, reach: int, window: Any) -> None:
    """Convolve each row circularly with the symmetric `taps` of its frequency.

    `output` may be `spectrum` itself, because each row is first copied to `window`.
    """
    column_count, pitch, _ = spectrum.shape
    for row in range(len(taps)):
        for column in range(column_count):
            store_vector(window, reach + column, load_vector(spectrum, column * pitch + row))
        for offset in range(reach):
            right, left = reach + column_count + offset, reach - 1 - offset
            store_vector(
                window, right, rotate_lanes_left(load_vector(window, right - column_count))
            )
            store_vector(window, left, rotate_lanes_right(load_vector(window, left + column_count)))
        for start in range(0, column_count, BLOCK_WIDTH):
            first = min(start, column_count - BLOCK_WIDTH)
            index = reach + first
            l0, l1 = load_vector(window, index), load_vector(window, index + 1)
            l2, l3 = load_vector(window, index + 2), load_vector(window, index + 3)
            r0, r1, r2, r3 = l0, l1, l2, l3
            tap = broadcast(taps[row, 0])
            s0, s1, s2, s3 = tap * l0, tap * l1, tap * l2, tap * l3
            for distance in range(1, reach + 1):
                l0, l1, l2, l3 = load_vector(window, index - distance), l0, l1, l2
                r0, r1, r2, r3 = r1, r2, r3, load_vector(window, index + 3 + distance)
                tap = broadcast(taps[row, distance])
                s0, s1 = fma(tap, l0 + r0, s0), fma(tap, l1 + r1, s1)
                s2, s3 = fma(tap, l2 + r2, s2), fma(tap, l3 + r3, s3)
            index = first * pitch + row
            store_vector(output, index, s0)
            store_vector(output, index + pitch, s1)
            store_vector(output, index + 2 * pitch, s2)
            store_vector(output, index + 3 * pitch, s3)


@compile_kernel
def apply_updates(
    buffers: Any,
    window: Any,
    halo: Any,
    radix2_passes: Any,
    radix4_passes: Any,
    kernels: Any,
    taps: Any,
    mask: Any,
    channel_count: int,
    row_count: int,
    growth: int,
    steps: int,
) -> bool:
    """Update the channels at most `steps` times. Return True once an update changes no cell.

    Args:
        buffers: (n, columns, pitch, lanes): the channels, then their spectra, then scratch space.
        window: Scratch space of shape (columns + 2 reach, lanes).
        halo: (n, 2), the flat indices in a channel of each halo cell and of the cell it copies.
        radix2_passes: From the `TransformPlan`.
        radix4_passes: From the `TransformPlan`.
        kernels: Records of `KERNEL_PASS`, in order of execution. The last one writes a channel.
        taps: (kernels, transform length, reach + 1), each kernel's transform divided by the gains.
        mask: (columns, lanes), 1 inside the world and 0 in the padding.
        channel_count: The number of channels.
        row_count: The height of the world.
        growth: An index into `GROWTHS`.
        steps: The maximum number of updates.
    """
    _, column_count, pitch, _ = buffers.shape
    length, transformed_channel = taps.shape[1], -1
    for step in range(steps):
        for channel in range(channel_count):
            if channel == transformed_channel:
                continue
            cells, spectrum = buffers[channel], buffers[channel_count + channel]
            flat = cells.reshape(-1)
            for index in range(len(halo)):
                flat[halo[index, 0]] = flat[halo[index, 1]]
            for first in range(0, column_count * pitch, pitch):
                transform_column(cells, spectrum, first, length, radix2_passes, radix4_passes)
        changed = False
        for index in range(len(kernels)):
            kernel = kernels[index]
            potential = buffers[kernel.potential]
            _convolve_rows(buffers[kernel.spectrum], potential, taps[index], kernel.reach, window)
            # No kernel reads a spectrum after the last one. Unless a halo must be copied first,
            # each of its columns is transformed for the next step while it is still in cache.
            is_fused = index == len(kernels) - 1 and len(halo) == 0 and step < steps - 1
            transformed_channel = kernel.output if is_fused else -1
            cells = buffers[kernel.output]
            spectrum = buffers[channel_count + kernel.output] if is_fused else potential
            for column in range(column_count):
                first, rate = column * pitch, load_vector(mask, column) * kernel.rate
                invert_column(potential, first, length, radix2_passes, radix4_passes)
                if _add_growth(buffers, kernel, first, row_count, rate, growth):
                    changed |= kernel.output < channel_count
                if is_fused:
                    transform_column(cells, spectrum, first, length, radix2_passes, radix4_passes)
        if not changed:
            return True
    return False


@compile_kernel
def add_mass_profiles(buffers: Any, mask: Any, row_sums: Any, column_sums: Any) -> None:
    """Add the row and column sums of each channel in `buffers` to the outputs, lane by lane.

    Args:
        buffers: As in `apply_updates`.
        mask: As in `apply_updates`.
        row_sums: (channels, rows, lanes).
        column_sums: (channels, columns, lanes).
    """
    _, column_count, pitch, _ = buffers.shape
    channel_count, row_count, _ = row_sums.shape
    for channel in range(channel_count):
        for column in range(column_count):
            index, inside = channel * column_count + column, load_vector(mask, column)
            total = load_vector(column_sums, index)
            for row in range(row_count):
                cells, output = (
                    inside * load_vector(buffers, index * pitch + row),
                    channel * row_count + row,
                )
                store_vector(row_sums, output, load_vector(row_sums, output) + cells)
                total += cells
            store_vector(column_sums, index, total)
