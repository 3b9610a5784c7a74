"""CSV files whose text cells a spreadsheet never evaluates as formulas."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from openended.storage.files import StrPath, write_atomically

# Text that already starts with apostrophes gets one more, which makes the escape reversible.
_FORMULA_PREFIX = re.compile(r"'*\s*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?", re.IGNORECASE)


def write_csv(path: StrPath, table: pd.DataFrame) -> None:
    """Write `table` atomically, without its index, escaped as by `format_csv`."""
    with write_atomically(path) as partial:
        partial.write_text(format_csv(table), "utf-8", newline="")


def format_csv(table: pd.DataFrame) -> str:
    """Return `table` as CSV, with an apostrophe before text that starts like a formula."""
    # Python's CSV writer quotes carriage returns and line feeds whatever the line terminator is.
    return str(_map_text(table, _escape_cell).to_csv(index=False, lineterminator="\n"))


def read_csv(path: StrPath, **options: Any) -> pd.DataFrame:
    """Call `pandas.read_csv` with `options`, and remove the apostrophes that `format_csv` added."""
    return _map_text(pd.read_csv(path, **options), _unescape_cell)


def _escape_cell(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def _unescape_cell(cell: object) -> object:
    is_escaped = isinstance(cell, str) and cell.startswith("'") and _is_formula(cell[1:])
    return str(cell)[1:] if is_escaped else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA_PREFIX.match(text)) and not _SIGNED_NUMBER.fullmatch(text)


def _map_text(table: pd.DataFrame, convert: Callable[[object], object]) -> pd.DataFrame:
    """Return `table` with `convert` applied to its column names and non-numeric cells."""
    result = table.rename(columns=convert)
    for index, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            cells = [convert(cell) for cell in column.tolist()]
            dtype = column.dtype if isinstance(column.dtype, pd.StringDtype) else object
            result.isetitem(index, pd.array(cells, dtype=dtype))
    return result
