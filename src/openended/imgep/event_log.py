"""An append-only log of the proposals and outcomes since the last checkpoint.

Results that arrive through `tell` may be impossible to recompute, and a checkpoint after each would
be too slow. A record is one line of JSON, so a line that a killed process left incomplete is
recognizable. Each checkpoint starts a new generation, which has a file of its own.
"""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np

from openended.imgep.explorer import Explorer
from openended.imgep.rollouts import Outcome, Proposal

_RESULTS_MARKER = "has-external-results"


class EventLog:
    """The log files in a checkpoint's `directory`.

    Attributes:
        generation: The number of the file to which records are appended.
    """

    def __init__(self, directory: Path, generation: int = 0) -> None:
        self._directory, self._has_marker = directory, False
        self.generation = self._checkpoint_generation = generation

    def append_proposals(self, proposals: list[Proposal], feedback: dict[int, Any]) -> None:
        """Record new `proposals`, and the entries of the guide's `feedback` that apply to them."""
        scores = [
            (item.index, feedback[item.index]) for item in proposals if item.index in feedback
        ]
        self._append_record(
            {"proposals": [item.to_record() for item in proposals], "scores": scores}
        )

    def append_outcome(self, index: int, outcome: Outcome) -> None:
        if not self._has_marker:
            (self._directory / _RESULTS_MARKER).touch()
            self._has_marker = True
        record = {"index": index, "category": outcome.category, "features": outcome.features}
        pattern = b"" if outcome.pattern is None else outcome.pattern.tobytes()
        self._append_record(record, base64.b64encode(pattern))

    def replay_records(self, explorer: Explorer) -> None:
        """Apply the records of this generation, and of all later ones, to `explorer`."""
        for generation in self._list_generations():
            if generation >= self.generation:
                self.generation = generation
                with self._get_path(generation).open("rb") as file:
                    for line in file:
                        if line.endswith(b"\t\n"):
                            record, pattern, _ = line.split(b"\t")
                            _apply_record(explorer, json.loads(record), base64.b64decode(pattern))

    def start_generation(self) -> None:
        """Increment `generation`, and delete the logs older than the previous checkpoint."""
        for generation in self._list_generations():
            if generation < self._checkpoint_generation:
                self._get_path(generation).unlink()
        self.generation = self._checkpoint_generation = self.generation + 1

    def _list_generations(self) -> list[int]:
        return sorted(int(path.stem) for path in self._directory.glob("*.log"))

    def _append_record(self, record: dict[str, Any], pattern: bytes = b"") -> None:
        with self._get_path(self.generation).open("ab") as file:
            file.write(b"\t".join([json.dumps(record).encode(), pattern, b"\n"]))

    def _get_path(self, generation: int) -> Path:
        return self._directory / f"{generation}.log"


def contains_logged_results(directory: Path) -> bool:
    """Return whether an `EventLog` has ever recorded an outcome in `directory`."""
    return (directory / _RESULTS_MARKER).exists()


def _apply_record(explorer: Explorer, record: dict[str, Any], pattern: bytes) -> None:
    journal = explorer.journal
    if "proposals" in record:
        for proposal in map(Proposal.from_record, record["proposals"]):
            if proposal.index == len(journal):
                if proposal.goal_leaf:
                    # Rounding depends on which rollouts are encoded together.
                    explorer.locate_new_rollouts()
                journal.add_proposal(proposal)
        explorer.feedback.update(record["scores"])
    elif record["index"] in journal.pending:
        image = np.frombuffer(pattern, np.float16)
        stored = image.reshape(journal.observation_shape) if pattern else None
        outcome = Outcome(stored, record["category"], record["features"])
        explorer.record_outcome(record["index"], outcome)
