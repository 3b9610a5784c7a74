"""Measure one exploration in every space."""

from pathlib import Path

from openended.analysis.holmes.measures import measure_history
from openended.base.script import run_script


def main(history: Path, probe: Path, out: Path, spaces: list[Path]) -> None:
    measure_history(history, {path.stem: path for path in spaces}, probe, out)


if __name__ == "__main__":
    run_script(main)
