"""Draw the HOLMES figures that need only the tables. The stems of `--out` select them."""

from pathlib import Path

from openended.analysis.holmes.results import HolmesResults
from openended.analysis.holmes.settings import BinSettings
from openended.base.script import run_script
from openended.figures.holmes.catalog import publish_table_figure
from openended.storage.tables import read_csv


def main(scale: str, bins: BinSettings, tables: Path, class_spaces: Path, out: list[Path]) -> None:
    spaces = dict(read_csv(class_spaces).set_index("subset")["space"])
    results = HolmesResults(tables, bins, spaces)
    for path in out:
        publish_table_figure(path.stem, results, path, scale=scale)


if __name__ == "__main__":
    run_script(main)
