"""Reading the ATEP tables of a results directory."""

from pathlib import Path

import pandas as pd

from openended.analysis.atep.labels import LABELS
from openended.storage.files import StrPath
from openended.storage.tables import read_csv


class Results:
    """The CSV files in `table_directory`, which were computed at `scale`."""

    def __init__(self, table_directory: StrPath, scale: str) -> None:
        self._table_directory, self.scale = Path(table_directory), scale

    def read_table(self, name: str) -> pd.DataFrame:
        """Return the table `name`, with the built-in methods first and in the paper's order."""
        rows = read_method_table(self._table_directory / f"{name}.csv")
        ranks = {method: rank for rank, method in enumerate(LABELS)}
        return rows.sort_values("method", key=lambda names: names.map(ranks), kind="stable")


def read_method_table(path: Path) -> pd.DataFrame:
    """Read a CSV file, keeping method names such as "nan" as text."""
    return read_csv(
        path,
        dtype={"method": str, "host": str},
        keep_default_na=False,
        na_values=[""],
    )
