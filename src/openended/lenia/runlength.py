"""The run-length encoding of cells in Bert Chan's programs, with 256 levels."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openended.base.errors import InputError
from openended.metrics.arrays import MAX_SIDE, validate_grid

_LETTERS, _PREFIXES = ascii_uppercase[:24], "pqrstuvwxy"
_PAIRS = [prefix + letter for prefix in ["", *_PREFIXES] for letter in _LETTERS]
_ROW_END = 256
_TOKENS = np.array([".", *_PAIRS[:255], "$"], dtype=object)
_COUNTS = np.array(["", "", *map(str, range(2, MAX_SIDE + 1))], dtype=object)

# The contribution of each character to the level of its token.
_CHARACTER_VALUES = np.zeros(128, dtype=np.int16)
_CHARACTER_VALUES[list(_LETTERS.encode())] = np.arange(1, 25)
_CHARACTER_VALUES[list(_PREFIXES.encode())] = np.arange(24, 241, 24)
_CHARACTER_VALUES[list(b"o$")] = 255, _ROW_END

_MALFORMED = re.compile(r"[^0-9A-Xp-y.bo$]|[p-x](?![A-X])|y(?![A-O])|0(?<![0-9]0)|[0-9]$")
_OVERSIZED_COUNT = re.compile(r"[0-9]{5}")
_TOO_LARGE = f"cells: expected at most {MAX_SIDE} on a side"


@dataclass(frozen=True)
class Runs:
    """Parsed but unexpanded runs, whose `shape` is known before the cells are allocated."""

    levels: NDArray[np.uint8]
    counts: NDArray[np.uint16]
    widths: NDArray[np.uint16]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.widths), max(1, int(self.widths.max()))

    def expand_cells(self) -> NDArray[np.float32]:
        """Return the (rows, columns) states in [0, 1], with short rows padded on the right."""
        levels = np.zeros(self.shape, dtype=np.uint8)
        levels[np.arange(self.shape[1]) < self.widths[:, None]] = self.levels.repeat(self.counts)
        return levels.astype(np.float32) / np.float32(255)


def parse_runs(text: str) -> Runs:
    """Validate and parse the run-length `text`. Whitespace is ignored.

    Raises:
        InputError: The text is malformed, truncated, not 2-D, or over 4096 cells on a side.
    """
    characters = np.frombuffer(_validate_body(text).encode(), dtype=np.uint8)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    ends = np.flatnonzero(~is_digit & (characters < ord(_PREFIXES[0])))
    # At position 0, the index wraps around to the last character, which is never a prefix.
    before = characters[ends - 1]
    has_prefix = before >= ord(_PREFIXES[0])
    levels = _CHARACTER_VALUES[characters[ends]] + has_prefix * _CHARACTER_VALUES[before]

    digits = np.flatnonzero(is_digit)
    token_indices = ends.searchsorted(digits)
    digit_values = 10 ** (ends[token_indices] - has_prefix[token_indices] - 1 - digits)
    counts = np.bincount(token_indices, (characters[digits] - ord("0")) * digit_values, len(ends))
    counts = np.maximum(counts, 1).astype(np.intp)

    is_cell = levels != _ROW_END
    if (rows := counts[~is_cell].sum() + 1) > MAX_SIDE:
        raise InputError(f"{_TOO_LARGE}, got {rows} rows")
    row_of_run = np.where(is_cell, 0, counts).cumsum()[is_cell]
    widths = np.bincount(row_of_run, counts[is_cell], rows)
    if widths.max() > MAX_SIDE:
        raise InputError(f"{_TOO_LARGE}, got {widths.max():.0f} columns")
    return Runs(
        levels[is_cell].astype(np.uint8),
        counts[is_cell].astype(np.uint16),
        widths.astype(np.uint16),
    )


def decode_cells(text: str) -> NDArray[np.float32]:
    """Return the (rows, columns) states in [0, 1] that `text` encodes; see `parse_runs`."""
    return parse_runs(text).expand_cells()


def encode_cells(cells: ArrayLike) -> str:
    """Encode (rows, columns) `cells` in [0, 1], each rounded to the nearest of 256 levels."""
    levels = np.rint(255 * validate_grid("cells", cells)).astype(np.int16)
    is_encoded = np.logical_or.accumulate(levels[:, ::-1] > 0, axis=1)[:, ::-1]
    # No size is stored, so empty margins below and to the right must be encoded explicitly once.
    if not (is_encoded[-1, 0] and is_encoded[:, -1].any()):
        is_encoded[-1] = True
    terminated = np.insert(levels, levels.shape[1], _ROW_END, axis=1)
    stream = terminated[np.insert(is_encoded, levels.shape[1], True, axis=1)][:-1]
    starts = np.flatnonzero(np.diff(stream, prepend=-1))
    counts = np.diff(starts, append=len(stream))
    pieces = np.column_stack([_COUNTS[counts], _TOKENS[stream[starts]]])
    return "".join(pieces.ravel().tolist()) + "!"


def _validate_body(text: str) -> str:
    body, end, rest = "".join(text.split()).partition("!")
    if "%" in body or "#" in body:
        raise InputError("cells: 3-D and 4-D patterns are not supported")
    if not end or rest:
        raise InputError(f"cells: expected one '!', at the end; got text ending in {text[-20:]!r}")
    if len(body) > 2 * MAX_SIDE * (MAX_SIDE + 1):
        raise InputError(f"{_TOO_LARGE}, got {len(body):,} characters")
    if oversized := _OVERSIZED_COUNT.search(body):
        raise InputError(f"{_TOO_LARGE}, got the count in {_format_excerpt(oversized)}")
    if malformed := _MALFORMED.search(body):
        raise InputError(
            f"cells: expected counts from 1 up, levels and '$', got {_format_excerpt(malformed)}"
        )
    return body


def _format_excerpt(match: re.Match[str]) -> str:
    return f"{match.string[match.start() :][:20]!r} at character {match.start() + 1}"
