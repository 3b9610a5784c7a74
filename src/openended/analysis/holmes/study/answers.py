"""One participant's answers, written to disk after each answer."""

import json
import threading
from pathlib import Path
from typing import Literal, get_args

from openended.analysis.holmes.study.questions import Questions
from openended.base.errors import InputError
from openended.storage.files import write_atomically

Choice = Literal["left", "right", "pass"]
CHOICES: tuple[Choice, ...] = get_args(Choice)


class Study:
    """A questions file and the answers file in its directory: a JSON list, in question order.

    The answers file is named after the questions' fingerprint. If the workflow generates other
    questions, earlier answers are neither overwritten nor counted.
    """

    def __init__(self, questions_file: Path) -> None:
        self.questions = Questions(questions_file)
        self.answers_file = questions_file.with_name(f"answers-{self.questions.fingerprint}.json")
        self._write_lock = threading.Lock()

    def read_choices(self) -> list[Choice]:
        """Return the answers given so far, in the order of the questions."""
        if not self.answers_file.exists():
            return []
        try:
            choices = json.loads(self.answers_file.read_bytes())
        except ValueError, RecursionError:
            choices = None
        max_count = len(self.questions.sets)
        if not (
            isinstance(choices, list)
            and len(choices) <= max_count
            and all(choice in CHOICES for choice in choices)
        ):
            raise InputError(
                f"{self.answers_file}: expected a JSON list of up to {max_count} of "
                f"{', '.join(CHOICES)}"
            )
        return choices

    def record_answer(self, question: int, choice: Choice | None) -> None:
        """Answer the first unanswered question or, if `choice` is None, undo the last answer.

        Raises:
            InputError: `question` is not the index of that question, for example because another
                browser window has answered it.
        """
        with self._write_lock:
            choices = self.read_choices()
            expected_index = len(choices) if choice else len(choices) - 1
            if question != expected_index or not 0 <= expected_index < len(self.questions.sets):
                raise InputError(
                    f"question {question + 1} is not the current question {expected_index + 1} "
                    f"of {len(self.questions.sets)}; the answer was not saved"
                )
            with write_atomically(self.answers_file) as partial:
                partial.write_text(json.dumps([*choices, choice] if choice else choices[:-1]))
