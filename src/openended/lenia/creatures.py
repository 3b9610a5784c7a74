"""Named patterns with their rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.lenia.rule import AnyRule, compute_support_radius
from openended.metrics.arrays import MAX_SIDE, add_channel_axis, validate_grid


@dataclass(frozen=True, eq=False)
class Creature:
    """A named pattern and its rule.

    Attributes:
        name: Its name. Neither `name` nor `code` need be unique in a file.
        code: Its short code.
        rule: Its rule.
        cells: float32 in [0, 1], of shape (rows, columns) if `rule` has one channel, and (channels,
            rows, columns) otherwise.
        cname: Its Chinese and Japanese name.
    """

    name: str
    code: str
    rule: AnyRule
    cells: NDArray[np.float32] = field(repr=False)
    cname: str = ""

    def __post_init__(self) -> None:
        cells = add_channel_axis(validate_grid("cells", self.cells).astype(np.float32))
        if len(cells) != self.rule.channel_count:
            raise InputError(
                f"cells: expected the rule's channel count {self.rule.channel_count}, "
                f"got {len(cells)}"
            )
        object.__setattr__(self, "cells", cells[0] if len(cells) == 1 else cells)

    def world(self, size: int) -> NDArray[np.float32]:
        """Return `cells` centered on an empty grid of `size` rows and columns."""
        min_size = max(*self.cells.shape[-2:], 2 * compute_support_radius(self.rule) + 1)
        if not min_size <= size <= MAX_SIDE:
            raise InputError(
                f"size: expected {min_size} to {MAX_SIDE} cells, to hold {self.name!r} and its "
                f"kernel; got {size}"
            )
        return pad_centered(self.cells, (size, size))

    def resized(self, factor: float) -> Self:
        """Return a copy with R and both sides multiplied by `factor`, by nearest-neighbor sampling.

        A creature may become unstable if a ring of its kernel is only a few cells wide.
        """
        max_factor = MAX_SIDE / max(self.cells.shape[-2:])
        if not 0 < factor <= max_factor:
            raise InputError(f"factor: expected a number in (0, {max_factor:g}], got {factor}")
        rule, cells = replace(self.rule, R=self.rule.R * factor), self.cells
        for axis in (-2, -1):
            side = cells.shape[axis]
            new_side = max(1, round(side * factor))
            cells = cells.take((2 * np.arange(new_side) + 1) * side // (2 * new_side), axis=axis)
        return replace(self, rule=rule, cells=cells)


def pad_centered[T: np.generic](cells: NDArray[T], shape: Sequence[int]) -> NDArray[T]:
    """Pad the last two axes of `cells` with zeros to `shape`, equally on both sides."""
    extra = np.subtract((*cells.shape[:-2], *shape), cells.shape)
    return np.pad(cells, np.column_stack([extra // 2, (extra + 1) // 2]))


def trim_cells(pattern: ArrayLike) -> NDArray[np.floating]:
    """Crop `pattern` to the smallest window of the torus that contains all nonzero cells."""
    cells = validate_grid("pattern", pattern)
    is_nonzero = add_channel_axis(cells).any(axis=0)
    if not is_nonzero.any():
        return cells[..., :1, :1]
    for axis, side in enumerate(is_nonzero.shape):
        occupied = np.flatnonzero(is_nonzero.any(axis=1 - axis))
        gaps = np.diff(occupied, prepend=occupied[-1] - side)
        start, length = occupied[gaps.argmax()], side - gaps.max() + 1
        cells = cells.take(range(start, start + length), axis=axis - 2, mode="wrap")
    return cells


def find_creature(creatures: Sequence[Creature], key: int | str) -> Creature:
    """Return the creature at the index `key`, or the only one whose code or name is `key`."""
    if not isinstance(key, str):
        if not 0 <= key < len(creatures):
            raise InputError(f"creature: expected a position below {len(creatures)}, got {key}")
        return creatures[key]
    indices = [index for index, one in enumerate(creatures) if key in (one.code, one.name)]
    if not indices:
        raise InputError(f"creature: none has the code or name {key!r}")
    if len(indices) > 1:
        raise InputError(f"creature: {key!r} is ambiguous; give one of the positions {indices}")
    return creatures[indices[0]]
