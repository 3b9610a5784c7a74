"""The goal exploration process: Algorithm 1 of Etcheverry, Moulin-Frier and Oudeyer (2020)."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from openended.base.errors import InputError, ResultError
from openended.imgep.archive import GoalArchive
from openended.imgep.encoding import encode_rollouts
from openended.imgep.journal import Journal
from openended.imgep.protocols import GoalSpace, Guide, Learner, ParentSelection, Scores
from openended.imgep.rollouts import Outcome, ParentChoice, Proposal
from openended.imgep.scheduler import TrainingScheduler
from openended.imgep.selection import compute_leaf_probabilities
from openended.imgep.settings import ExplorationSettings
from openended.imgep.systems import CheckedSystem
from openended.storage import hdf5

# An exploration stops if more than this fraction of at least this many results are failures.
_MAX_FAILED_FRACTION, _MIN_RESULTS_TO_STOP = 0.95, 100


@dataclass(frozen=True)
class ExplorerParts:
    """The objects and settings that define an exploration.

    Attributes:
        goal_space: None for random search. A `Learner` is trained.
        create_rng: Returns the generator of a rollout index. Proposals therefore share no random
            state, and a checkpoint needs to store none.
        starts: Parameters, as JSON text, that replace the first random ones.
    """

    system: CheckedSystem
    goal_space: GoalSpace | None
    selection: ParentSelection
    settings: ExplorationSettings
    create_rng: Callable[[int], np.random.Generator]
    guide: Guide | None = None
    starts: Sequence[str] = ()


class Explorer:
    """Proposes rollouts with `ask`, and receives their results with `tell`.

    Args:
        directory: Holds rollouts and snapshots until the history is written.

    Attributes:
        journal: All rollouts so far.
        reached: Their points in the goal space.
        random_count: The number of rollouts whose parameters are not mutations.
        feedback: The guide's scores, by the rollout index from which they apply.
        failure: The reason why the exploration ended early, or "".
    """

    def __init__(self, parts: ExplorerParts, directory: Path) -> None:
        self.parts, settings = parts, parts.settings
        self.scheduler = None
        if isinstance(parts.goal_space, Learner):
            self.scheduler = TrainingScheduler(parts.goal_space, settings, directory)
        shape = parts.system.observation_shape
        self.journal = Journal(directory, shape, settings.runs, cache_patterns=bool(self.scheduler))
        self.reached = GoalArchive()
        self.random_count = settings.runs
        if parts.goal_space is not None:
            self.random_count = min(settings.runs, max(settings.random_runs, len(parts.starts)))
        self.feedback: dict[int, Scores] = {}
        self.failure = ""
        self._unlocated: list[int] = []
        self._restored: list[int] = []

    @property
    def leaves(self) -> Sequence[str]:
        """The current leaves of the goal space."""
        return () if self.parts.goal_space is None else self.parts.goal_space.leaves

    @property
    def modules(self) -> Sequence[str]:
        """The leaves and their ancestors, in order of creation."""
        return self.scheduler.learner.modules if self.scheduler else self.leaves

    @property
    def scores(self) -> Scores:
        """The guide's latest scores."""
        return next(reversed(self.feedback.values()), {})

    @property
    def pending(self) -> list[Proposal]:
        """The proposals that have no result yet, in order of index."""
        return list(self.journal.pending.values())

    @property
    def finished(self) -> bool:
        """Whether all rollouts have a result, or the exploration has failed."""
        return bool(self.failure) or self.journal.result_count == self.parts.settings.runs

    @property
    def training_due(self) -> bool:
        """Whether a training stage must run before the next proposal."""
        return (
            self.scheduler is not None
            and self.journal.result_count >= self.scheduler.next_result_count
            and len(self.journal) < self.parts.settings.runs
        )

    def ask(self, max_count: int = 1) -> list[Proposal]:
        """Return at most `max_count` proposals, after training the goal space if a stage is due.

        After a restart, the proposals that were pending are returned first, once. The list is empty
        if all rollouts have been proposed, or while half of the random ones are pending.

        Raises:
            ResultError: Training diverged or collapsed, or nearly all rollouts have failed.
        """
        if not isinstance(max_count, Integral) or max_count < 1:
            raise InputError(f"ask: expected a count of 1 or more, got {max_count!r}")
        restored = [index for index in self._restored if index in self.journal.pending]
        self._restored = restored[max_count:]
        if restored:
            return [self.journal.pending[index] for index in restored[:max_count]]
        return self.create_proposals(max_count)

    def tell(self, index: int, observation: Any) -> None:
        """Record the result of the pending proposal `index`. Results may arrive in any order.

        Args:
            observation: What the system's `run` would return. None, or an array with a non-finite
                value, marks the rollout as failed.

        Raises:
            InputError: `index` is unknown or repeated, or `observation` is invalid. The explorer is
                unchanged.
        """
        proposal_count = len(self.journal)
        if not isinstance(index, Integral) or not 0 <= index < proposal_count:
            raise InputError(
                f"tell: unknown index {index!r}; proposals have indices below {proposal_count}"
            )
        if (proposal := self.journal.pending.get(index)) is None:
            raise InputError(f"tell: index {index} already has a result")
        source = f"tell({index}, observation)"
        outcome = self.parts.system.create_outcome(proposal.parameters_json, observation, source)
        self.record_outcome(proposal.index, outcome)

    def record_outcome(self, index: int, outcome: Outcome) -> None:
        """Like `tell`, for an outcome that is already validated."""
        self.journal.add_outcome(index, outcome)
        if outcome.pattern is not None and self.parts.goal_space is not None:
            self._unlocated.append(index)

    def create_proposals(
        self, max_count: int, on_epoch: Callable[[], None] | None = None
    ) -> list[Proposal]:
        """Like `ask`, but return only new proposals. `on_epoch` is passed to `train_stage`."""
        if self.failure:
            return []
        first = len(self.journal)
        try:
            self.check_failure_rate(_MIN_RESULTS_TO_STOP)
            while self.training_due:
                self.train_stage(on_epoch)
            for index in range(first, min(first + max_count, self._get_proposal_limit())):
                self.journal.add_proposal(self._create_proposal(index))
        except BaseException as error:
            self._restored += range(first, len(self.journal))  # The caller has not seen them.
            if isinstance(error, ResultError):
                self.failure = f"after {self.journal.result_count} runs, {error}"
            raise
        return self.journal.proposals[first:]

    def check_failure_rate(self, min_result_count: int) -> None:
        """Raise `ResultError` if nearly all of at least `min_result_count` results are failures."""
        failure_count, result_count = self.journal.failure_count, self.journal.result_count
        if result_count >= min_result_count and failure_count > _MAX_FAILED_FRACTION * result_count:
            raise ResultError(
                f"{failure_count} of {result_count} rollouts of {self.parts.system.name} failed: "
                "their observation was None or not finite"
            )

    def train_stage(self, on_epoch: Callable[[], None] | None = None) -> None:
        """Run the stage that is due, calling `on_epoch` between epochs, and encode all rollouts."""
        assert self.scheduler is not None
        keep_boxes = self.parts.settings.stale_boxes
        if keep_boxes:
            self.locate_new_rollouts()  # The authors' boxes include the encodings before training.
        for _ in self.scheduler.train_stage(self.journal):
            if on_epoch:
                on_epoch()
        has_trained, has_split = self.scheduler.finish_stage()
        if has_trained:
            boxes = self.reached.get_boxes() if keep_boxes and not has_split else {}
            self.load_archive({"leaves": np.empty(0), "points": np.empty(0), "boxes": boxes})
            self.locate_new_rollouts()
            leaves, points = self.reached.to_arrays()
            if not np.ptp(points[leaves != ""], axis=0).any():
                raise ResultError("the representation collapsed: all patterns have one encoding")

    def locate_new_rollouts(self) -> None:
        """Encode the successful rollouts that are not in the archive, and add them to it."""
        if self._unlocated:
            assert self.parts.goal_space is not None
            indices = np.sort(self._unlocated)
            leaves, points = encode_rollouts(self.parts.goal_space, self.journal, indices)
            self.reached.add_points(indices, leaves, points)
            self._unlocated = []

    def load_archive(self, state: hdf5.StateDict) -> None:
        """Replace the archive with `state`. Rollouts missing from it are encoded on demand."""
        self.reached.load_state_dict(state)
        is_unlocated = self.journal.succeeded & (self.parts.goal_space is not None)
        is_unlocated[[index for index, leaf in enumerate(state["leaves"]) if leaf]] = False
        self._unlocated = np.flatnonzero(is_unlocated).tolist()

    def reissue_pending(self) -> None:
        """Make `ask` return the pending proposals before any new one."""
        self._restored = list(self.journal.pending)

    def state_dict(self) -> hdf5.StateDict:
        guide: Any = self.parts.guide
        return {
            "journal": self.journal.state_dict(),
            "reached": self.reached.state_dict(),
            "feedback": json.dumps(list(self.feedback.items())),
            "scheduler": self.scheduler.state_dict() if self.scheduler else {},
            "guide": guide.state_dict() if hasattr(guide, "load_state_dict") else {},
        }

    def load_state_dict(self, state: hdf5.StateDict) -> None:
        self.journal.load_state_dict(state["journal"])
        self.load_archive(state["reached"])
        self.feedback = dict(json.loads(state["feedback"]))
        if self.scheduler:
            self.scheduler.load_state_dict(state["scheduler"])
        if load_guide_state := getattr(self.parts.guide, "load_state_dict", None):
            load_guide_state(state["guide"])

    def _get_proposal_limit(self) -> int:
        """Return the index at which a batch ends: a change of phase, or the next training stage."""
        settings, first = self.parts.settings, len(self.journal)
        if first < self.random_count:
            limit = self.random_count
        else:
            limit = settings.runs if 2 * self.journal.result_count >= self.random_count else first
        if self.scheduler:
            return min(limit, (first // settings.stage_runs + 1) * settings.stage_runs)
        return limit

    def _create_proposal(self, index: int) -> Proposal:
        parts, journal = self.parts, self.journal
        if index < len(parts.starts):
            return Proposal(index, parts.starts[index])
        rng = parts.create_rng(index)
        if index < self.random_count or journal.failure_count == journal.result_count:
            return Proposal(index, parts.system.sample_parameters(rng))
        self.locate_new_rollouts()
        self._request_feedback()
        leaves, sharpness = self.leaves, parts.settings.guidance_sharpness
        probabilities = compute_leaf_probabilities(leaves, self.scores, sharpness)
        leaf = leaves[rng.choice(len(leaves), p=probabilities)]
        niche = self.reached.niche(leaf)
        choice = parts.selection.select_parent(niche, journal, rng) if niche else ParentChoice(None)
        parent = self._resolve_parent(choice, rng)
        strength = parts.selection.sample_strength(rng)
        source = journal.proposals[parent].parameters_json
        parameters_json = parts.system.mutate_parameters(source, rng, strength)
        return Proposal(index, parameters_json, parent, leaf, np.asarray(choice.goal, dtype=float))

    def _resolve_parent(self, choice: ParentChoice, rng: np.random.Generator) -> int:
        succeeded = self.journal.succeeded
        if isinstance(choice, ParentChoice):
            if (index := choice.index) is None:
                candidates = np.flatnonzero(succeeded)
                return int(candidates[rng.integers(len(candidates))])
            if isinstance(index, Integral) and 0 <= index < len(succeeded) and succeeded[index]:
                return int(index)
        raise InputError(
            f"{type(self.parts.selection).__name__}.select_parent: expected a ParentChoice with "
            f"an index from niche.runs, got {choice!r}"
        )

    def _request_feedback(self) -> None:
        if self.parts.guide is None or (scores := self.parts.guide.feedback(self)) is None:
            return
        for name, score in scores.items():
            if not any(leaf.startswith(name) for leaf in self.leaves) or not math.isfinite(score):
                raise InputError(
                    f"scores: expected finite numbers for the leaves {list(self.leaves)} or their "
                    f"ancestors, got {name!r}: {score!r}"
                )
        self.feedback[len(self.journal)] = {name: float(score) for name, score in scores.items()}
