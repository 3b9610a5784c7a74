"""Test the runs of one seed on held-out pushes, on the graded terrains and in Gymnasium."""

from pathlib import Path

import pandas as pd

from openended.analysis.atep.benchmark import run_benchmarks
from openended.analysis.atep.settings import BenchmarkSettings
from openended.base.script import run_script
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.storage.tables import write_csv


def main(
    settings: BenchmarkSettings,
    histories: list[Path],
    out_solvers: Path,
    out_suite: Path,
    out_gymnasium: Path,
    threads: int = 1,
) -> None:
    results = [
        run_benchmarks(history, settings, EpisodeEvaluator(history.settings.walker, "cpu", threads))
        for history in map(PoetHistory.load, histories)
    ]
    for name, out in ("solvers", out_solvers), ("suite", out_suite), ("gymnasium", out_gymnasium):
        write_csv(out, pd.concat([tables[name] for tables in results]))


if __name__ == "__main__":
    run_script(main)
