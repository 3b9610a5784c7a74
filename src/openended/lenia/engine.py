"""The memory layout and the kernel schedule on which `stepping.apply_updates` operates."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from openended.base.errors import InputError
from openended.base.simd import NATIVE_WIDTH, allocate_vectors
from openended.lenia.fourier import TransformPlan, plan_transform
from openended.lenia.rule import GROWTHS, AnyRule, Kernel, compute_support_radius
from openended.lenia.stepping import BLOCK_WIDTH, KERNEL_PASS, add_mass_profiles, apply_updates

# Compiled code does not receive KeyboardInterrupt, so it returns after this many cell updates.
_MAX_UPDATES_PER_CALL = 2**27
_BUFFER_FIELDS = ("spectrum", "potential", "addend", "output")


class Engine:
    """The buffers of one simulation. Engines share no state, and run without holding the GIL.

    Args:
        cells: The initial state, of shape (channels, rows, columns).
        rule: Its kernels must fit on the grid.
        growth_only: If true, an update replaces each channel by the weighted sum of its kernels'
            growth, without normalization or clipping. This is Flow-Lenia's affinity map.
    """

    def __init__(
        self, cells: NDArray[np.floating], rule: AnyRule, growth_only: bool = False
    ) -> None:
        channel_count, height, width = self._shape = cells.shape
        if channel_count != rule.channel_count:
            raise InputError(
                f"initial: expected the rule's channel count {rule.channel_count} in the shape "
                f"(channels, rows, columns), got {cells.shape}"
            )
        if 2 * (reach := compute_support_radius(rule)) + 1 > min(height, width):
            raise InputError(
                f"rule: expected kernels that fit on the {height}x{width} grid, with a radius of "
                f"at most {(min(height, width) + 1) // 2} cells, got R = {rule.R:g}"
            )
        layout = _compute_layout(height, width, reach)
        plan = plan_transform(layout.length)
        passes, taps = _schedule_kernels(rule, plan, growth_only)
        buffer_count = 1 + max(int(passes[name].max()) for name in _BUFFER_FIELDS)
        buffers = allocate_vectors(max(buffer_count, 2 * channel_count), *layout.buffer_shape)
        self._buffers, self._mask = buffers, layout.mask
        # The axes are (channel, row, strip, column within the strip).
        self._strips = buffers[:channel_count, :, :height].transpose(0, 2, 3, 1)
        self._steps_per_call = max(1, _MAX_UPDATES_PER_CALL // (buffers[0].size * len(passes)))
        self._arguments = (
            buffers,
            allocate_vectors(buffers.shape[1] + 2 * reach),
            layout.halo,
            plan.radix2_passes,
            plan.radix4_passes,
            passes,
            taps,
            layout.mask,
            channel_count,
            height,
            GROWTHS.index(rule.growth),
        )
        self.write_cells(cells)

    def write_cells(self, cells: NDArray[np.floating]) -> None:
        """Replace the state by `cells`, of shape (channels, rows, columns)."""
        padded = np.zeros(self._strips.shape, dtype=np.float32)
        padded.reshape(*self._shape[:2], -1)[..., : self._shape[2]] = cells
        self._strips[:] = padded

    def read_cells(self) -> NDArray[np.float32]:
        """Return a copy of the state, of shape (channels, rows, columns)."""
        padded = self._strips.copy().reshape(*self._shape[:2], -1)
        return np.ascontiguousarray(padded[..., : self._shape[2]])

    def run_steps(self, steps: int) -> bool:
        """Apply at most `steps` updates. Return True once an update changes no cell."""
        return any(
            apply_updates(*self._arguments, min(self._steps_per_call, steps - start))
            for start in range(0, steps, self._steps_per_call)
        )

    def record_mass_profiles(self, steps: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Apply `steps` updates, and return the row and column sums of all `steps` + 1 states.

        Their shapes are (states, channels, rows) and (states, channels, columns). This is faster
        than summing the results of `read_cells`.
        """
        channel_count, height, width = self._shape
        row_sums = allocate_vectors(steps + 1, channel_count, height)
        column_sums = allocate_vectors(steps + 1, channel_count, len(self._mask))
        for step in range(steps + 1):
            self.run_steps(min(step, 1))
            add_mass_profiles(self._buffers, self._mask, row_sums[step], column_sums[step])
        columns = column_sums.swapaxes(2, 3).reshape(steps + 1, channel_count, -1)[..., :width]
        return np.einsum("scyl->scy", row_sums, dtype=np.float64), columns.astype(np.float64)


def _schedule_kernels(
    rule: AnyRule, plan: TransformPlan, growth_only: bool
) -> tuple[NDArray[np.void], NDArray[np.float32]]:
    """Return the `KERNEL_PASS` records of `rule`, grouped by target channel, and their taps."""
    channel_count = rule.channel_count
    scratch, partial_sum, zeros = range(2 * channel_count, 2 * channel_count + 3)
    active = [kernel for kernel in rule.kernels if kernel.weight]
    records, kernel_values = [], []
    for target in range(channel_count):
        kernels = [kernel for kernel in active if kernel.target == target]
        values = [kernel.compute_values(rule.R) for kernel in kernels]
        # A kernel that is all 0 cannot be normalized; in the authors' runs the cells become 0.
        high = float(all(weights.any() for weights in values))
        bounds = (-math.inf, math.inf) if growth_only else (0, high)
        divisor = 1 if growth_only else rule.T * sum(kernel.weight for kernel in kernels) or 1
        if not kernels:
            # A pass of rate 0 keeps the channel, or sets its growth to 0.
            kernels, values = [Kernel(0, 1, weight=0, source=target)], [np.zeros((1, 1))]
        addend = zeros if growth_only else target
        for index, (kernel, weights) in enumerate(zip(kernels, values, strict=True)):
            is_last = index == len(kernels) - 1
            spectrum = channel_count + kernel.source
            # The last convolution works in place, so a single kernel needs no scratch buffer.
            potential = spectrum if is_last and target == channel_count - 1 else scratch
            buffers = spectrum, potential, addend, target if is_last else partial_sum
            limits = bounds if is_last else (-math.inf, math.inf)
            rate = kernel.weight / divisor
            records.append((*buffers, len(weights) // 2, rate, *limits, kernel.mu, kernel.sigma))
            addend = partial_sum
        kernel_values += values
    return np.array(records, KERNEL_PASS), _compute_taps(kernel_values, plan)


def _compute_taps(kernels: list[NDArray[np.float64]], plan: TransformPlan) -> NDArray[np.float32]:
    """Transform the columns of each kernel's right half: shape (kernels, length, reach + 1)."""
    length = len(plan.frequencies)
    taps = np.zeros((len(kernels), length, max(map(len, kernels)) // 2 + 1), dtype=np.float32)
    for kernel_taps, values in zip(taps, kernels, strict=True):
        reach = len(values) // 2
        right_half = np.zeros((length, reach + 1))
        right_half[np.arange(-reach, reach + 1)] = values[:, reach:]
        spectrum = np.fft.rfft(right_half, axis=0).real
        kernel_taps[:, : reach + 1] = spectrum[plan.frequencies] / plan.gains[:, None]
    taps[np.abs(taps) < 1e-25] = 0  # Products with these would be denormal, and slow.
    return taps


class _Layout(NamedTuple):
    length: int
    buffer_shape: tuple[int, int]
    mask: NDArray[np.float32]
    halo: NDArray[np.uint32]


@lru_cache(maxsize=64)
def _compute_layout(height: int, width: int, reach: int) -> _Layout:
    """Embed a world in a torus of a power of two of rows and `NATIVE_WIDTH` equal strips.

    Along an axis of any other size, the world is padded by `reach` copies of its opposite edges,
    the halo.
    """

    def compute_transform_length(size: int) -> int:
        return max(2, 1 << (size - 1).bit_length())

    def compute_strip_width(size: int) -> int:
        return max(BLOCK_WIDTH, -(-size // NATIVE_WIDTH))

    row_halo = 0 if compute_transform_length(height) == height else reach
    column_halo = 0 if NATIVE_WIDTH * compute_strip_width(width) == width else reach
    length = compute_transform_length(height + 2 * row_halo)
    strip_width = compute_strip_width(width + 2 * column_halo)
    pitch = length + 1  # With a power of two, a whole row would map to one cache set.

    def compute_flat_index(y: NDArray[np.intp], x: NDArray[np.intp]) -> NDArray[np.intp]:
        strip, column = np.divmod(x % (NATIVE_WIDTH * strip_width), strip_width)
        return np.asarray((column * pitch + y % length) * NATIVE_WIDTH + strip)

    is_halo = np.ones((height + 2 * row_halo, width + 2 * column_halo), dtype=bool)
    is_halo[row_halo : row_halo + height, column_halo : column_halo + width] = False
    y, x = (np.argwhere(is_halo) - (row_halo, column_halo)).T
    halo = np.column_stack([compute_flat_index(y, x), compute_flat_index(y % height, x % width)])
    is_inside = np.arange(strip_width)[:, None] + strip_width * np.arange(NATIVE_WIDTH) < width
    sorted_halo = halo[halo[:, 0].argsort()].astype(np.uint32)
    return _Layout(length, (strip_width, pitch), is_inside.astype(np.float32), sorted_halo)
