"""Detecting result files that were computed with different library versions or precisions."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd

from openended.storage import hdf5

_COLUMNS = ["file", "variant", "property", "value"]
_PRECISION = "precision"


def tabulate_provenance(files: Mapping[str, Path]) -> pd.DataFrame:
    """Return a row per HDF5 file and `property`: each library's version, and the precision.

    Args:
        files: The paths, by the name to put in the column `file`.
    """
    rows = []
    for name, path in files.items():
        with hdf5.open_file(path, None) as file:
            attributes = dict(file.attrs)
        variant = attributes.get("variant", "")
        # An extended history also records what computed its earlier part.
        for part in [attributes, *json.loads(attributes.get("earlier_provenance", "[]"))]:
            properties = json.loads(part["versions"]) | {_PRECISION: part.get("precision", "")}
            rows += [(name, variant, key, value) for key, value in properties.items() if value]
    return pd.DataFrame(rows, columns=_COLUMNS).drop_duplicates()


def describe_mixed_provenance(
    provenance: pd.DataFrame, float32_variants: Collection[str] = ()
) -> Iterator[str]:
    """Yield a sentence for each property that has several values in `provenance`.

    Args:
        float32_variants: Variants that train in float32 on all hardware. Their precision is
            compared only among themselves.
    """
    is_separate = provenance["variant"].isin(float32_variants)
    is_separate &= provenance["property"] == _PRECISION
    for (name, _), rows in provenance.groupby(["property", is_separate]):
        if rows["value"].nunique() > 1:
            subject = "training precisions" if name == _PRECISION else f"versions of {name}"
            file_count = rows["file"].nunique()
            values = "; ".join(
                f"{value} in {len(files)} of {file_count} files, such as {files.iloc[0]}"
                for value, files in rows.groupby("value")["file"]
            )
            yield f"The tables mix {subject}: {values}. provenance.csv lists every file."
