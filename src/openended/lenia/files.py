"""Read and write creatures in the JSON format of Bert Chan's Lenia programs."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.lenia.creatures import Creature, pad_centered
from openended.lenia.rule import CORES, GROWTHS, AnyRule, Kernel, Rule, create_rule
from openended.lenia.runlength import Runs, encode_cells, parse_runs
from openended.metrics.arrays import MAX_CHANNELS, add_channel_axis, check_count
from openended.storage.files import StrPath, write_atomically

MAX_FILE_BYTES = 2**30
MAX_FILE_CELLS = 2**29

_NAME_KEYS = ("code", "name", "cname")
_FRACTION = re.compile(r"\s*([0-9]{1,20})\s*/\s*([1-9][0-9]{0,19})\s*")


def read_creatures(path: StrPath) -> list[Creature]:
    """Return the patterns of the file at `path` in order, skipping headings and labels.

    The file contains an array of records, or records that each may be followed by a comma.

    Raises:
        InputError: The file is malformed or too large, or a pattern has more than two dimensions.
            The message names the record.
    """
    parsed, cell_count = [], 0
    for number, record in enumerate(_read_records(Path(path)), start=1):
        is_heading = isinstance(record, dict) and str(record.get("code")).startswith(">")
        if isinstance(record, str) or (is_heading and "cells" not in record):
            continue
        try:
            rule, channels = _parse_record(record)
        except InputError as error:
            raise InputError(f"{path}, record {number}: {error}") from None
        shape = np.max([runs.shape for runs in channels], axis=0).tolist()
        if (cell_count := cell_count + len(channels) * math.prod(shape)) > MAX_FILE_CELLS:
            raise InputError(
                f"{path}: expected at most {MAX_FILE_CELLS:,} cells in all, "
                f"got at least {cell_count:,}"
            )
        names = {key: str(record.get(key) or "") for key in _NAME_KEYS}
        parsed.append((names, rule, channels, shape))
    if not parsed:
        raise InputError(f"{path}: expected records with 'params' and 'cells', got none")
    return [
        Creature(rule=rule, cells=_expand_channels(channels, shape), **names)
        for names, rule, channels, shape in parsed
    ]


def write_creatures(path: StrPath, creatures: Iterable[Creature]) -> None:
    """Write a JSON array with one record per line. Rules are exact, and cells to within 1/510.

    `creatures` is consumed one item at a time, so memory use does not grow with its length.
    """
    with write_atomically(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write("[")
        for index, creature in enumerate(creatures):
            file.write(",\n" if index else "\n")
            file.write(json.dumps(_format_record(creature), ensure_ascii=False))
        file.write("\n]\n")


def _read_records(path: Path) -> list[Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(f"{path}: expected at most {MAX_FILE_BYTES:,} bytes, got {size:,}")
    try:
        text = path.read_text(encoding="utf-8-sig").rstrip().removesuffix(",")
        # Chan's programs end every record with a comma, so an array may have a trailing one.
        if text.lstrip().startswith("[") and text.endswith("]"):
            text = text[:-1].rstrip().removesuffix(",").replace("[", " ", 1)
        records: list[Any] = json.loads(f"[{text}]")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: expected Lenia patterns as JSON in UTF-8 ({error})") from None
    return records


def _parse_record(record: Any) -> tuple[AnyRule, list[Runs]]:
    if not isinstance(record, dict) or not {"params", "cells"} <= record.keys():
        raise InputError(f"expected an object with 'params' and 'cells', got {record!r:.80}")
    texts = _split_channels(record["cells"])
    check_count("the number of channels in cells", len(texts), 1, MAX_CHANNELS)
    return _parse_rule(record["params"], len(texts)), [*map(parse_runs, texts)]


def _split_channels(cells: Any) -> list[str]:
    """Return one run-length text per channel. Any text in `cells` may be a list of pieces."""
    pieces = [
        piece
        for entry in (cells if isinstance(cells, list) else [cells])
        for piece in (entry if isinstance(entry, list) else [entry])
    ]
    if not all(isinstance(piece, str) for piece in pieces):
        raise InputError(f"cells: expected run-length text, got {cells!r:.80}")
    # Every channel ends in "!", which distinguishes a list of channels from a list of pieces.
    if isinstance(cells, list) and sum("!" in piece for piece in pieces) > 1:
        return ["".join(entry) for entry in cells]
    return ["".join(pieces)]


def _expand_channels(channels: list[Runs], shape: Sequence[int]) -> Any:
    """Decode `channels` to one array. As in Chan's program, each is centered on `shape`."""
    return np.array([pad_centered(runs.expand_cells(), shape) for runs in channels])


def _parse_rule(params: Any, channel_count: int) -> AnyRule:
    entries = params if isinstance(params, list) else [params]
    if not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"params: expected an object or a list of objects, got {params!r:.80}")
    kernels, first = [], entries[0]
    for index, entry in enumerate(entries):
        required = ["R", "T"] * (index == 0) + ["b", "m", "s"] + ["c"] * (channel_count > 1)
        location = f"params[{index}]" if isinstance(params, list) else "params"
        if missing := [key for key in required if key not in entry]:
            raise InputError(f"{location}: missing {', '.join(missing)}")
        try:
            kernels.append(_parse_kernel(entry))
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
    growth = _parse_code(first, "gn", GROWTHS)
    return create_rule(first["R"], first["T"], kernels, channel_count, growth)


def _parse_kernel(entry: dict[str, Any]) -> Kernel:
    channels = entry.get("c", [0, 0])
    if not isinstance(channels, list) or len(channels) != 2:
        raise InputError(f"c: expected [source, target], got {channels!r:.80}")
    beta, core = _parse_ring_heights(entry["b"]), _parse_code(entry, "kn", tuple(CORES))
    weight, radius = entry.get("h", 1), entry.get("r", 1)
    return Kernel(entry["m"], entry["s"], beta, core, weight, radius, *channels)


def _parse_code(entry: dict[str, Any], key: str, names: tuple[str, ...]) -> str:
    """Return the name for the 1-based code ``entry[key]``, which early files omit if it is 1."""
    if (code := entry.get(key, 1)) not in range(1, len(names) + 1):
        raise InputError(f"{key}: expected a code from 1 to {len(names)}, got {code!r:.80}")
    return names[int(code) - 1]


def _parse_ring_heights(b: Any) -> tuple[float, ...]:
    def parse_height(text: str) -> float:
        match = _FRACTION.fullmatch(text)
        return int(match[1]) / int(match[2]) if match else float(text)

    try:
        parts = b if isinstance(b, list) else str(b).split(",")
        return tuple(parse_height(str(part)) for part in parts)
    except ValueError:
        raise InputError(f"b: expected fractions such as '1/2,1', got {b!r:.80}") from None


def _format_record(creature: Creature) -> dict[str, Any]:
    rule = creature.rule
    params = [_format_kernel(rule, kernel) for kernel in rule.kernels]
    texts = [encode_cells(channel) for channel in add_channel_axis(creature.cells)]
    return {key: getattr(creature, key) for key in _NAME_KEYS} | {
        "params": params[0] if isinstance(rule, Rule) else params,
        "cells": texts[0] if len(texts) == 1 else texts,
    }


def _format_kernel(rule: AnyRule, kernel: Kernel) -> dict[str, Any]:
    entry = {
        "R": rule.R,
        "T": rule.T,
        "b": ",".join(map(_format_ring_height, kernel.beta)),
        "m": kernel.mu,
        "s": kernel.sigma,
        "kn": list(CORES).index(kernel.core) + 1,
        "gn": GROWTHS.index(rule.growth) + 1,
    }
    if isinstance(rule, Rule):
        return entry
    return entry | {"h": kernel.weight, "r": kernel.radius, "c": [kernel.source, kernel.target]}


def _format_ring_height(height: float) -> str:
    """Return a fraction if one with a denominator up to 1000 equals `height`, else a decimal."""
    fraction = Fraction(height).limit_denominator(1000)
    return str(fraction) if float(fraction) == height else repr(height)
