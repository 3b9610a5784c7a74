"""Aggregate all POET histories (.h5) and their test results (.csv) into tables."""

from pathlib import Path

from openended.analysis.atep.summary import write_tables
from openended.base.script import run_script


def main(histories: list[Path], tests: list[Path], output_directory: Path) -> None:
    write_tables(histories, tests, output_directory)


if __name__ == "__main__":
    run_script(main)
