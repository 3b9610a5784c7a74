"""Combine all explorations' measures into tables."""

from pathlib import Path

from openended.analysis.holmes.settings import SummarySpec
from openended.analysis.holmes.summary import write_summary_tables
from openended.base.script import run_script


def main(spec: SummarySpec, output_directory: Path, measures: list[Path]) -> None:
    write_summary_tables(spec, measures, output_directory)


if __name__ == "__main__":
    run_script(main)
