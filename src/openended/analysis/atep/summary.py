"""The tables of all runs, from which the ATEP figures and claims are computed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from openended.analysis.atep.aggregates import add_aggregates
from openended.analysis.atep.columns import TEST_COLUMNS
from openended.analysis.atep.results import read_method_table
from openended.analysis.atep.tables import TABLE_BUILDERS
from openended.poet.history import PoetHistory
from openended.storage.tables import write_csv


def write_tables(histories: Sequence[Path], tests: Sequence[Path], output_directory: Path) -> None:
    """Write one CSV file for each of `TABLE_BUILDERS` and `TEST_COLUMNS`, and their aggregates.

    Args:
        tests: Parts of the test tables, each in a file named after its table.
    """
    parts: defaultdict[str, list[pd.DataFrame]] = defaultdict(list)
    for history in map(PoetHistory.load, histories):
        for name, build_table in TABLE_BUILDERS.items():
            parts[name].append(build_table(history))
    for path in tests:
        parts[path.stem].append(read_method_table(path))
    tables = {}
    for name in *TABLE_BUILDERS, *TEST_COLUMNS:
        frames = parts[name] or [pd.DataFrame(columns=TEST_COLUMNS[name])]
        # An empty part would convert integer columns to objects.
        tables[name] = pd.concat(
            [part for part in frames if len(part)] or frames, ignore_index=True
        )
    for name, table in add_aggregates(tables).items():
        write_csv(output_directory / f"{name}.csv", table)
