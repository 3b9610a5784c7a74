"""Queries on the HOLMES tables of one results directory."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from openended.analysis.holmes.collapse import ACTIVE
from openended.analysis.holmes.settings import CLASS_SPACES, BinSettings
from openended.analysis.tables import read_table
from openended.storage.files import StrPath

EXPLORATION = ["variant", "seed"]


class HolmesResults:
    """The CSV files in `directory`, each read on first use.

    Args:
        bins: The bin counts with which the tables were computed.
        class_spaces: The space in which figures measure each class. Claims use `CLASS_SPACES`.
    """

    def __init__(
        self, directory: StrPath, bins: BinSettings, class_spaces: Mapping[str, str] = CLASS_SPACES
    ) -> None:
        self.bins = bins
        self._class_spaces = dict(class_spaces)
        self._directory = Path(directory)
        self._tables: dict[str, pd.DataFrame] = {}
        self.variants = read_table(self._directory / "variants.csv")
        self.failures = read_table(self._directory / "failures.csv")

    def list_variants(self, *families: str) -> list[str]:
        """Return the variants of `families`, or all variants if none is given, in display order."""
        names = self.variants["variant"]
        return list(names[self.variants["family"].isin(families)] if families else names)

    def select_rows(self, table: str, variants: Iterable[str], **values: object) -> pd.DataFrame:
        """Return the rows of `variants` whose columns equal `values`, with a `label` column."""
        if table not in self._tables:
            self._tables[table] = read_table(self._directory / f"{table}.csv")
        rows = self._tables[table]
        for column, value in values.items():
            rows = rows[rows[column] == value]
        selected = self.variants[self.variants["variant"].isin(list(variants))]
        return selected[["variant", "label"]].merge(rows.astype({"variant": str}), on="variant")

    def select_class_diversity(self, variants: Iterable[str], **values: object) -> pd.DataFrame:
        """Return the diversity of SLPs and of TLPs, each in the space of its class."""
        rows = self.select_rows("diversity", variants, **values)
        return rows[rows["space"] == rows["subset"].astype(object).map(self._class_spaces)]

    def select_module_pairs(self, variants: list[str]) -> pd.DataFrame:
        """Return the CKA of all pairs of final modules, in order of creation.

        The columns `first_state` and `second_state` hold the encoder states. `counted` marks each
        unordered pair of distinct active modules once.
        """
        modules = self.select_rows("modules", variants).sort_values("order", kind="stable")
        keys = ["variant", "label", "seed"]
        first, second = (
            modules[keys].assign(**{end: modules["module"], state: modules["encoder_state"]})
            for end, state in (("first", "first_state"), ("second", "second_state"))
        )
        pairs = self.variants[["variant"]].merge(first.merge(second, on=keys))
        pairs = pairs.merge(self.select_rows("module_cka", variants), how="left")
        both_active = (pairs["first_state"] == ACTIVE) & (pairs["second_state"] == ACTIVE)
        return pairs.assign(counted=both_active & (pairs["first"] < pairs["second"]))


def select_final_rows(diversity: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a diversity table that count all rollouts of their exploration."""
    return diversity[diversity["runs"] == diversity.groupby("variant")["runs"].transform("max")]


def get_labels(rows: pd.DataFrame) -> dict[str, str]:
    """Return the label of each variant, in the order of `rows`."""
    return dict(rows[["variant", "label"]].drop_duplicates().itertuples(index=False))
