import json
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from openended import InputError
from openended.analysis.holmes.study.agreement import (
    compute_agreement_table,
    select_spaces,
    write_tables,
)
from openended.analysis.holmes.study.answers import Study
from openended.analysis.holmes.study.preparation import sample_questions
from openended.goal_spaces.names import SPACES
from openended.metrics.sets import set_diversity

PAPER_SPACES = [["slp", "elliptical", "paper"], ["tlp", "statistics", "paper"]]
QUESTIONS = SimpleNamespace(
    spaces=np.tile(SPACES, 100),
    subsets=np.tile(np.repeat(["slp", "tlp"], 5), 50),
    sets=np.zeros((500, 2, 6)),
    diverse=np.random.default_rng(0).integers(2, size=500),
)


def create_agreeing_choices(**rounds):
    """Return answers that agree with each space in its first `rounds[space]` rounds, else pass."""
    return [
        ("left", "right")[side] if index // 10 < rounds.get(space, 0) else "pass"
        for index, (space, side) in enumerate(zip(QUESTIONS.spaces, QUESTIONS.diverse, strict=True))
    ]


def test_questions_pair_a_diverse_and_a_similar_set_of_one_class():
    rng = np.random.default_rng(0)
    points, categories = {space: rng.random((90, 8)) for space in SPACES}, np.arange(90) % 3
    questions = sample_questions(points, categories, rounds=3)
    assert set(
        Counter(zip(questions["space"][:10], questions["subset"][:10], strict=True)).values()
    ) == {1}
    assert (len(questions["sets"]), set(questions["diverse"])) == (30, {0, 1})
    for space, subset, sets, side in zip(*questions.values(), strict=True):
        assert set(categories[sets.ravel()]) == {("dead", "slp", "tlp").index(subset)}
        diverse, similar = (set_diversity(points[space][sets[item]]) for item in (side, 1 - side))
        assert diverse > 1.2 * similar


def test_a_class_with_too_few_patterns_is_excluded():
    points = {"spectrum": np.random.default_rng(0).random((30, 8))}
    assert set(sample_questions(points, np.repeat([1, 2], [3, 27]), 1)["subset"]) == {"tlp"}


def test_agreement_scores_are_1_for_match_half_for_pass_0_for_mismatch():
    choices = create_agreeing_choices(spectrum=50)[:40]
    choices[10], choices[20] = "pass", ("right", "left")[QUESTIONS.diverse[20]]
    row = compute_agreement_table(QUESTIONS, choices).iloc[0]
    assert row.tolist()[:5] == ["slp", "spectrum", 50, 4, 0.625]
    assert row["std"] == pytest.approx(np.std([1, 0.5, 0, 1], ddof=1))


@pytest.mark.parametrize(("rounds", "significant"), [(13, False), (14, True)])
def test_significance_threshold_for_50_answers_matches_the_paper(rounds, significant):
    row = compute_agreement_table(QUESTIONS, create_agreeing_choices(spectrum=rounds)).iloc[0]
    assert (row["mean"], row["significant"]) == (pytest.approx(0.5 + rounds / 100), significant)


def test_only_a_finished_and_significant_study_changes_the_spaces():
    def list_selected_spaces(choices):
        return select_spaces(compute_agreement_table(QUESTIONS, choices)).to_numpy().tolist()

    assert list_selected_spaces(create_agreeing_choices(beta_vae=50)[:490]) == PAPER_SPACES
    assert list_selected_spaces(create_agreeing_choices(beta_vae=13)) == PAPER_SPACES
    assert list_selected_spaces(create_agreeing_choices(spectrum=40, statistics=40)) == [
        ["slp", "spectrum", "study"],
        ["tlp", "statistics", "study"],
    ]


def test_table_is_empty_without_answers(questions_file, tmp_path, capsys):
    questions_file.with_name("answers-earlier.json").write_text('["left"]')
    write_tables(questions_file, tmp_path / "table.csv", tmp_path / "spaces.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    assert (len(table), table["answers"].sum(), table["mean"].count()) == (10, 0, 0)
    assert pd.read_csv(tmp_path / "spaces.csv").to_numpy().tolist() == PAPER_SPACES
    assert "answers-earlier.json has a different question fingerprint" in capsys.readouterr().err


def test_duplicate_answer_from_second_client_is_rejected(questions_file):
    first, second = Study(questions_file), Study(questions_file)
    first.record_answer(0, "left")
    for question, choice in [(0, "right"), (2, "right"), (1, None)]:
        with pytest.raises(InputError, match="not the current question"):
            second.record_answer(question, choice)
    assert second.read_choices() == ["left"]


@pytest.mark.parametrize("text", ['["left", "up"]', '["left"', "{}", json.dumps(["pass"] * 11)])
def test_damaged_answers_are_rejected_and_preserved(questions_file, text):
    study = Study(questions_file)
    study.answers_file.write_text(text)
    with pytest.raises(InputError, match="expected a JSON list"):
        study.record_answer(0, "left")
    assert study.answers_file.read_text() == text


def test_answers_with_a_bom_and_crlf_are_read(questions_file):
    study = Study(questions_file)
    study.answers_file.write_text('[\r\n"left",\r\n"pass"]\r\n', encoding="utf-8-sig")
    assert study.read_choices() == ["left", "pass"]
