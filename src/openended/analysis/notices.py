"""The table of notices: caveats about a paper's results that are shown before the verdicts."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pandas as pd

from openended.analysis.provenance import describe_mixed_provenance, tabulate_provenance
from openended.storage.tables import read_csv, write_csv


def write_notices(
    paper: str,
    files: Sequence[Path],
    out: Path,
    out_provenance: Path,
    *,
    notices: Iterable[str] = (),
    float32_variants: Collection[str] = (),
) -> None:
    """Write the provenance of the HDF5 `files`, and `notices` plus one for each mixed property.

    `files` must lie below the directory of `out`, relative to which they are named.
    """
    provenance = tabulate_provenance({str(path.relative_to(out.parent)): path for path in files})
    write_csv(out_provenance, provenance)
    sentences = [*describe_mixed_provenance(provenance, float32_variants), *notices]
    write_csv(out, pd.DataFrame({"paper": paper, "notice": sentences}))


def read_notices(paths: Iterable[Path]) -> pd.DataFrame:
    """Concatenate the tables that `write_notices` wrote to `paths`."""
    return pd.concat(read_csv(path, dtype=str, keep_default_na=False) for path in paths)
