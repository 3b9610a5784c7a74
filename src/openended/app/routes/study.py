"""Routes of the diversity study. No response reveals which set a space ranks as more diverse."""

import json
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from openended.analysis.holmes.settings import SPACE_LABELS
from openended.analysis.holmes.study.agreement import compute_agreement_table, select_spaces
from openended.analysis.holmes.study.answers import Choice, Study
from openended.app.routes.responses import create_thumbnail_response


class Answer(BaseModel, extra="forbid"):
    """The `choice` for the question with index `question`; None deletes the stored answer."""

    question: int
    choice: Choice | None


def create_study_router(open_study: Callable[[str], Study]) -> APIRouter:
    router = APIRouter(prefix="/study/{key}")

    @router.get("/question")
    def get_question(key: str) -> dict[str, Any]:
        study = open_study(key)
        answer_count, sets = len(study.read_choices()), study.questions.sets
        return {
            "answerCount": answer_count,
            "questionCount": len(sets),
            "version": study.questions.fingerprint,
            "sets": sets[answer_count].tolist() if answer_count < len(sets) else None,
        }

    @router.post("/answer")
    def record_answer(key: str, answer: Answer) -> dict[str, Any]:
        open_study(key).record_answer(answer.question, answer.choice)
        return get_question(key)

    @router.get("/table")
    def get_agreement_table(key: str) -> dict[str, Any]:
        study = open_study(key)
        table = compute_agreement_table(study.questions, study.read_choices())
        return {
            "labels": SPACE_LABELS,
            "rows": json.loads(table.to_json(orient="records")),
            "selectedSpaces": select_spaces(table).to_dict("records"),
        }

    @router.get("/patterns/{row}.png")
    def get_thumbnail(key: str, row: int) -> Response:
        return create_thumbnail_response(open_study(key).questions.read_pattern(row))

    return router
