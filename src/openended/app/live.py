"""The guide that a user controls from the browser.

The explorer's thread calls `watch` and `feedback`; request handlers call the other methods.
"""

import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from openended.api.explorer import PersistentExplorer
from openended.api.history import History
from openended.app.embedding import FeatureCache, compute_log_spectra
from openended.app.exploration_view import ExplorationView
from openended.app.history_snapshot import HistorySnapshot
from openended.base.errors import InputError
from openended.imgep.protocols import Scores
from openended.imgep.selection import compute_leaf_probabilities
from openended.storage.hdf5 import StateDict

type Phase = Literal["sampling", "exploring", "training", "paused", "split", "finished"]

_SNAPSHOT_INTERVAL_SECONDS = 0.25
_RECENT_ROLLOUT_COUNT = 24
_PAUSE_MESSAGES = {
    "paused": "Paused; resume at",
    "split": "The tree has split; score its leaves at",
}


class LiveGuide:
    """A guide for `explore(guide=guide, watch=guide.watch)` that can pause and score leaves.

    Args:
        output_path: The path to which the history will be written.
        notify: Called with a message for the terminal at the start and at each pause.

    Attributes:
        pause_at_splits: Whether a split pauses the exploration, as in Algorithm 1.
    """

    def __init__(
        self, output_path: Path, notify: Callable[[str], None] = lambda message: None
    ) -> None:
        self.pause_at_splits = True
        self._output_path, self._notify = output_path, notify
        self._view: ExplorationView | None = None
        self._spectra = FeatureCache(compute_log_spectra)
        self._next_snapshot_time = 0.0
        self._phase: Phase = "sampling"
        self._acknowledged_leaf_count = 0  # Until the first `watch`, or a restored checkpoint.
        self._controls_changed = threading.Condition()
        self._pause_requested = False
        self._scores: dict[str, float] = {}  # Replaced, never mutated, so reads need no lock.

    @property
    def view(self) -> ExplorationView:
        if self._view is None:
            raise InputError("the exploration has not started yet")
        return self._view

    def watch(self, explorer: PersistentExplorer) -> None:
        """Update the snapshot that the app displays, and block while the user has paused."""
        phase, is_first_call = _get_phase(explorer), self._view is None
        if not self._acknowledged_leaf_count:  # An extended history has scores and earlier splits.
            self._scores = dict(explorer.scores)
            self._acknowledged_leaf_count = max(1, len(explorer.leaves))
        training_started = phase == "training" != self._phase
        if training_started or time.monotonic() >= self._next_snapshot_time:
            self._update_snapshot(explorer, phase)
        if is_first_call:
            self._notify("Watch and steer at")
        self._wait_while_paused(explorer, "paused")

    def feedback(self, explorer: PersistentExplorer) -> Scores | None:
        """Pause after a split, then return the user's scores, or None if they are unchanged."""
        if len(explorer.leaves) > self._acknowledged_leaf_count and self.pause_at_splits:
            self.set_paused(True)
            self._wait_while_paused(explorer, "split")
        self._acknowledged_leaf_count = len(explorer.leaves)
        return scores if (scores := self._scores) != explorer.scores else None

    def fingerprint(self) -> str:
        """Return a constant, so that any `LiveGuide` resumes the checkpoint of another."""
        return ""

    def state_dict(self) -> StateDict:
        """Return the state that the exploration's checkpoint stores for this guide."""
        return {"scores": json.dumps(self._scores), "leaf_count": self._acknowledged_leaf_count}

    def load_state_dict(self, state: StateDict) -> None:
        self._scores = json.loads(state["scores"])
        self._acknowledged_leaf_count = state["leaf_count"]

    def mark_finished(self, history: History) -> None:
        """Replace the snapshot with the finished `history`."""
        self._view, self._phase = ExplorationView(history), "finished"

    def set_paused(self, paused: bool) -> None:
        with self._controls_changed:
            self._pause_requested = paused
            self._controls_changed.notify()

    def update_scores(self, scores: Scores) -> None:
        """Merge `scores` into the current scores; they apply from the next goal on."""
        if self._phase == "finished":
            raise InputError("scores cannot be changed after the exploration has finished")
        for name, score in scores.items():
            if name not in self.view.node_names or not 0 <= score <= 1:
                raise InputError(
                    f"scores: expected 0 to 1 for leaves among {self.view.leaves}, "
                    f"got {name!r}: {score!r}"
                )
        with self._controls_changed:
            self._scores = self._scores | dict(scores)
            self._controls_changed.notify()

    def get_status(self) -> dict[str, Any]:
        """Return the progress and the control state as a JSON-serializable dict."""
        phase, view, scores = self._phase, self.view, self._scores
        history, settings = view.history, view.history.spec.exploration
        probabilities = compute_leaf_probabilities(view.leaves, scores, settings.guidance_sharpness)
        return {
            "phase": phase,
            "pauseRequested": self._pause_requested,
            "pauseAtSplits": self.pause_at_splits,
            "canSplit": history.spec.tree is not None,
            "rolloutCount": len(history),
            "encodedCount": len(history.leaves),
            "budget": settings.runs,
            "scores": scores,
            "probabilities": dict(zip(view.leaves, probabilities.tolist(), strict=True)),
            "recent": np.flatnonzero(history.categories)[::-1][:_RECENT_ROLLOUT_COUNT].tolist(),
        }

    def _update_snapshot(self, explorer: PersistentExplorer, phase: Phase) -> None:
        view = ExplorationView(HistorySnapshot(explorer, self._output_path), self._spectra)
        self._view, self._phase = view, phase
        self._next_snapshot_time = time.monotonic() + _SNAPSHOT_INTERVAL_SECONDS

    def _wait_while_paused(
        self, explorer: PersistentExplorer, reason: Literal["paused", "split"]
    ) -> None:
        """Block until the user resumes, saving a checkpoint first and after each score change."""
        if not self._pause_requested:
            return
        previous_phase, saved_scores = self._phase, self._scores
        explorer.save_checkpoint()
        self._update_snapshot(explorer, reason)
        self._notify(_PAUSE_MESSAGES[reason])
        try:
            while self._pause_requested:
                with self._controls_changed:
                    if self._pause_requested and self._scores is saved_scores:
                        self._controls_changed.wait()
                if (scores := self._scores) is not saved_scores:
                    explorer.save_checkpoint()
                    saved_scores = scores
        except KeyboardInterrupt:
            explorer.save_checkpoint()  # Ctrl-C may have interrupted the save of the last score.
            raise
        self._phase, self._next_snapshot_time = previous_phase, 0.0


def _get_phase(explorer: PersistentExplorer) -> Phase:
    if explorer.training_due:
        return "training"
    has_goals = bool(explorer.leaves) and len(explorer.journal) >= explorer.random_count
    return "exploring" if has_goals else "sampling"
