"""Test one run's agents on that run's environments, and count their actions."""

from pathlib import Path

from openended.analysis.atep.generalization import compute_action_distribution, evaluate_within_run
from openended.analysis.atep.settings import GeneralizationSettings
from openended.base.script import run_script
from openended.poet.evaluator import EpisodeEvaluator
from openended.poet.history import PoetHistory
from openended.storage.tables import write_csv


def main(
    settings: GeneralizationSettings,
    history: Path,
    out_within: Path,
    out_actions: Path,
    threads: int = 1,
) -> None:
    run = PoetHistory.load(history)
    evaluator = EpisodeEvaluator(run.settings.walker, "cpu", threads)
    write_csv(out_within, evaluate_within_run(run, settings, evaluator))
    write_csv(out_actions, compute_action_distribution(run, settings, evaluator))


if __name__ == "__main__":
    run_script(main)
