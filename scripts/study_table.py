"""Compute Table 2 and the selected spaces from the study's answers file, if it exists."""

from pathlib import Path

from openended.analysis.holmes.study.agreement import write_tables
from openended.base.script import run_script


def main(questions: Path, out_table: Path, out_spaces: Path) -> None:
    write_tables(questions, out_table, out_spaces)


if __name__ == "__main__":
    run_script(main)
