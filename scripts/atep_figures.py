"""Draw the ATEP figures from their tables."""

from pathlib import Path

from openended.analysis.atep.results import Results
from openended.base.script import run_script
from openended.figures.atep.catalog import FIGURES


def main(scale: str, tables: Path, output_directory: Path) -> None:
    for name, publish in FIGURES.items():
        publish(Results(tables, scale), output_directory / name)


if __name__ == "__main__":
    run_script(main)
