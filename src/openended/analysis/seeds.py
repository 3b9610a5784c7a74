"""Selecting and aggregating the seeds of a tidy table."""

import pandas as pd


def get_group_column(table: pd.DataFrame) -> str | None:
    """Return "variant" for a HOLMES table, "method" for an ATEP table, and otherwise None."""
    return next((column for column in ("variant", "method") if column in table), None)


def select_first_seed(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the lowest seed of each variant or method."""
    return rows[rows["seed"] == rows.groupby(get_group_column(rows))["seed"].transform("min")]


def compute_mean_and_std(rows: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
    """Return the `mean` and sample `std` of `column` for each value of the column `key`.

    The mean is NaN where any value is NaN, because the other values are a biased sample.
    """
    values = rows.groupby(key)[column]
    mean = values.mean().where(values.count() == values.size())
    return pd.DataFrame({"mean": mean, "std": values.std()})
