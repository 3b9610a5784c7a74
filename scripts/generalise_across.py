"""Test the agents of one seed's runs on each other's environments."""

from pathlib import Path

from openended.analysis.atep.generalization import evaluate_across_methods
from openended.analysis.atep.settings import GeneralizationSettings
from openended.base.script import run_script
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.storage.tables import write_csv


def main(
    settings: GeneralizationSettings, out: Path, histories: list[Path], threads: int = 1
) -> None:
    runs = [PoetHistory.load(history) for history in histories]
    evaluator = EpisodeEvaluator(runs[0].settings.walker, "cpu", threads)
    table = evaluate_across_methods(runs, settings, evaluator)
    write_csv(out, table)


if __name__ == "__main__":
    run_script(main)
