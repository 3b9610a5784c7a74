"""Reading the tidy CSV tables of the HOLMES paper."""

import pandas as pd

from openended.analysis.columns import TABLE_COLUMNS
from openended.storage.files import StrPath
from openended.storage.tables import read_csv


def read_table(path: StrPath) -> pd.DataFrame:
    """Read the CSV file at `path` with name columns as `str`, so that module "00" is not 0."""
    columns = list(pd.read_csv(path, nrows=0).columns)
    text_columns = {*TABLE_COLUMNS["variants"], "failure", "module", "encoder_state"}
    if columns == TABLE_COLUMNS["module_cka"]:
        text_columns |= {"first", "second"}
    return read_csv(
        path,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values={column: [""] for column in columns if column not in text_columns},
    )
