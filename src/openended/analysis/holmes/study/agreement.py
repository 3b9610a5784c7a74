"""Table 2: the agreement rate of the participant with each space, and the selected spaces."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from openended.analysis.holmes.settings import CLASS_SPACES
from openended.analysis.holmes.study.answers import CHOICES, Choice, Study
from openended.analysis.holmes.study.questions import Questions
from openended.goal_spaces.names import SPACES
from openended.storage.tables import write_csv

_CRITICAL_Z = 1.96


def write_tables(questions_file: Path, table_file: Path, spaces_file: Path) -> None:
    """Write Table 2 and the selected spaces, from the answers in `questions_file`'s directory."""
    study = Study(questions_file)
    for path in sorted(set(questions_file.parent.glob("answers-*.json")) - {study.answers_file}):
        print(
            f"Warning: {path} has a different question fingerprint and is ignored", file=sys.stderr
        )
    table = compute_agreement_table(study.questions, study.read_choices())
    write_csv(table_file, table)
    write_csv(spaces_file, select_spaces(table))


def compute_agreement_table(questions: Questions, choices: Sequence[Choice]) -> pd.DataFrame:
    """Return a row per class and space. Agreement scores 1, disagreement 0 and a pass 0.5.

    A mean is `significant` above the paper's threshold, 0.5 + 1.96 sqrt(0.25 / answers). Means
    and sample deviations of too few answers are NaN.
    """
    sides = np.array([CHOICES.index(choice) for choice in choices], dtype=int)
    scores = np.full(len(questions.sets), np.nan)
    agreed = sides == questions.diverse[: len(sides)]
    scores[: len(sides)] = np.where(sides == CHOICES.index("pass"), 0.5, agreed)
    rows = []
    for subset in CLASS_SPACES:
        for space in SPACES:
            pair_scores = pd.Series(
                scores[(questions.subsets == subset) & (questions.spaces == space)]
            )
            count, mean = int(pair_scores.count()), pair_scores.mean()
            significant = count > 0 and mean > 0.5 + _CRITICAL_Z * math.sqrt(0.25 / count)
            rows.append(
                (subset, space, len(pair_scores), count, mean, pair_scores.std(), bool(significant))
            )
    columns = ["subset", "space", "questions", "answers", "mean", "std", "significant"]
    return pd.DataFrame(rows, columns=columns)


def select_spaces(table: pd.DataFrame) -> pd.DataFrame:
    """Return the space in which to measure each class, and whether the study or paper chose it.

    The paper's space is used until all questions about the class are answered and some space is
    significant. Ties are also resolved in favor of the paper's space.
    """
    chosen = []
    for subset, paper_space in CLASS_SPACES.items():
        rows = table[table["subset"] == subset]
        best = rows["space"][rows["significant"] & (rows["mean"] == rows["mean"].max())].tolist()
        if best and (rows["answers"] == rows["questions"]).all():
            chosen.append((subset, paper_space if paper_space in best else best[0], "study"))
        else:
            chosen.append((subset, paper_space, "paper"))
    return pd.DataFrame(chosen, columns=["subset", "space", "chosen_by"])
