"""Sample the pairs of pattern sets for the study's questions."""

from pathlib import Path

from openended.analysis.holmes.study.preparation import prepare_study
from openended.base.script import run_script


def main(patterns: Path, out: Path, spaces: list[Path]) -> None:
    prepare_study(patterns, {path.stem: path for path in spaces}, out)


if __name__ == "__main__":
    run_script(main)
