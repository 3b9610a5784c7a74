"""Direct float64 implementations of Lenia's equations, the oracle for the compiled code."""

import math
from itertools import product

import numpy as np
from scipy import ndimage

CORES = {
    "polynomial": lambda q: (4 * q * (1 - q)) ** 4,
    "exponential": lambda q: math.exp(4 - 1 / (q * (1 - q))) if q else 0,
    "step": lambda q: 0.25 <= q <= 0.75,
    "staircase": lambda q: 0.5 if q < 0.25 else q <= 0.75,
}
BELLS = {
    "gaussian": lambda d, s: np.exp(-(d**2) / (2 * s**2)),
    "polynomial": lambda d, s: np.maximum(0, 1 - d**2 / (9 * s**2)) ** 4,
    "step": lambda d, s: np.abs(d) <= s,
}


def list_offsets(radius):
    steps = range(-int(radius), int(radius) + 1)
    return [(dy, dx) for dy, dx in product(steps, steps) if dy * dy + dx * dx <= radius * radius]


def create_toroidal_kernel(kernel, R, shape):
    values, radius = np.zeros(shape), R * kernel.radius
    for dy, dx in list_offsets(radius):
        ring, q = divmod(len(kernel.beta) * math.sqrt(dy * dy + dx * dx) / radius, 1)
        if ring < len(kernel.beta):
            values[dy, dx] += kernel.beta[int(ring)] * CORES[kernel.core](q)
    return values / (values.sum() or 1)


def compute_potential(channel, kernel, R):
    spectrum = np.fft.fft2(create_toroidal_kernel(kernel, R, channel.shape))
    return np.fft.ifft2(np.fft.fft2(channel.astype(np.float64)) * spectrum).real


def compute_weighted_growth(cells, rule):
    """Return the sum of weight * growth for each of the channels of `cells`."""
    growth = np.zeros(cells.shape)
    for kernel in rule.kernels:
        distance = compute_potential(cells[kernel.source], kernel, rule.R) - kernel.mu
        growth[kernel.target] += kernel.weight * (
            2 * BELLS[rule.growth](distance, kernel.sigma) - 1
        )
    return growth


def apply_update(cells, rule):
    channels = np.array(cells, ndmin=3, dtype=np.float64)
    for index, growth in enumerate(compute_weighted_growth(channels, rule)):
        if total_weight := sum(kernel.weight for kernel in rule.kernels if kernel.target == index):
            channels[index] += growth / (rule.T * total_weight)
    return channels.clip(0, 1).reshape(cells.shape)


def apply_flow_update(density, rule, spread=0.65, max_offset=5):
    """Apply Flow-Lenia's update, in which each cell gathers its overlap with nearby squares."""

    def compute_gradient(field):
        return np.array([ndimage.sobel(field, axis, mode="wrap") for axis in (0, 1)])

    result, limit = np.zeros(density.shape), max_offset - spread
    for index, affinity in enumerate(compute_weighted_growth(density, rule)):
        alpha = np.minimum((density[index] / len(density)) ** 2, 1)
        flow = (1 - alpha) * compute_gradient(affinity) - alpha * compute_gradient(density.sum(0))
        displacement = np.clip(flow / rule.T, -limit, limit)
        for offset in product(range(-max_offset, max_offset + 1), repeat=2):
            distance = np.abs(displacement - np.reshape(offset, (2, 1, 1)))
            overlap = np.clip(0.5 + spread - distance, 0, 1).prod(axis=0) / (2 * spread) ** 2
            result[index] += np.roll(density[index] * overlap, offset, (0, 1))
    return result


def classify_frames(final, previous, radius):
    if (final == 0).all() or (final == 1).all():
        return "dead"
    return "slp" if _is_localized(final, radius) and _is_localized(previous, radius) else "tlp"


def _is_localized(frame, radius):
    """Flood-fill each object on the unrolled plane. It winds if a cell gets two positions."""
    offsets, (rows, width) = list_offsets(radius), frame.shape
    unvisited = set(zip(*np.nonzero(frame >= 0.1), strict=True))
    while unvisited:
        start = unvisited.pop()
        positions, stack, winds = {start: start}, [start], False
        while stack:
            y, x = stack.pop()
            for dy, dx in offsets:
                position, cell = (y + dy, x + dx), ((y + dy) % rows, (x + dx) % width)
                if cell in unvisited:
                    unvisited.remove(cell)
                    positions[cell] = position
                    stack.append(position)
                winds |= positions.get(cell, position) != position
        if not winds and sum(frame[cell] for cell in positions) >= 0.8 * frame.sum():
            return True
    return False
