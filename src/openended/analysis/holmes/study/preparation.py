"""Sampling the study's questions from the reference set."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from openended.analysis.holmes import reference
from openended.analysis.holmes.study.questions import QUESTIONS_KIND
from openended.analysis.seeding import Purpose, create_analysis_rng
from openended.goal_spaces.stored import load_space
from openended.imgep.settings import CLASSES
from openended.metrics.sets import least_diverse_set, most_diverse_set
from openended.storage import hdf5
from openended.storage.patterns import copy_patterns, create_patterns, iterate_pattern_batches

SET_SIZE = 6
ROUNDS = 50


def prepare_study(reference_set: Path, spaces: Mapping[str, Path], out: Path) -> None:
    """Sample questions from `reference_set` in the fitted `spaces`, and write them to `out`."""
    with hdf5.open_file(reference_set, reference.KIND) as file:
        points = {}
        for name, path in spaces.items():
            space = load_space(path, reference.get_pattern_size(file))
            points[name] = np.concatenate(
                [space.encode(batch.astype(np.float32)) for batch in iterate_pattern_batches(file)]
            )
        questions = sample_questions(points, file["category"][...])
    write_questions(reference_set, questions, out)


def sample_questions(
    points: Mapping[str, np.ndarray], categories: np.ndarray, rounds: int = ROUNDS
) -> dict[str, np.ndarray]:
    """Return the columns `space`, `subset`, `sets` and `diverse`, with a row per question.

    `sets` (n, 2, 6) holds pattern indices, and `diverse` the side that is more diverse in `space`.
    Each round asks once about every space and class, in a random order, so that an unfinished
    study is still balanced. A class with too few patterns for two sets is left out.
    """
    members = {name: np.flatnonzero(categories == CLASSES.index(name)) for name in CLASSES[1:]}
    pairs = [(s, c) for s in points for c, rows in members.items() if len(rows) >= 2 * SET_SIZE]
    rng = create_analysis_rng(Purpose.STUDY_ORDER)
    schedule = [pairs[index] for _ in range(rounds) for index in rng.permutation(len(pairs))]
    diverse = rng.integers(2, size=len(schedule))
    sets = np.empty((len(schedule), 2, SET_SIZE), dtype=np.int64)
    for index, ((space, subset), side) in enumerate(zip(schedule, diverse, strict=True)):
        rows = members[subset]
        for position, select_set in ((side, most_diverse_set), (1 - side, least_diverse_set)):
            # Identical generators, so that both sets come from the same 750 candidates.
            set_rng = create_analysis_rng(Purpose.STUDY_SETS, index)
            sets[index, position] = rows[select_set(points[space][rows], SET_SIZE, set_rng)]
    spaces, subsets = np.array(schedule, dtype=str).reshape(-1, 2).T
    return {"space": spaces, "subset": subsets, "sets": sets, "diverse": diverse}


def write_questions(reference_set: Path, questions: Mapping[str, np.ndarray], out: Path) -> None:
    """Write `questions` to `out`, with copies of the `reference_set` patterns that they show."""
    rollout_indices, sets = np.unique(questions["sets"], return_inverse=True)
    columns = {**questions, "sets": sets.reshape(questions["sets"].shape)}
    digest = hashlib.sha256(repr([column.tolist() for column in columns.values()]).encode())
    with (
        hdf5.open_file(reference_set, None) as source,
        hdf5.create_file(out, QUESTIONS_KIND) as file,
    ):
        hdf5.write_state(file, columns)
        shape = source["patterns"].shape[1:]
        copy_patterns(
            source, rollout_indices, create_patterns(file, len(rollout_indices), shape), 0
        )
        for row in rollout_indices:
            digest.update(source["patterns"][row].tobytes())
        file.attrs["fingerprint"] = digest.hexdigest()[:12]
