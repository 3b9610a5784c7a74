"""The records that describe one rollout: its parent, its proposal and its outcome."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

type Parameters = dict[str, Any]
"""The parameters of a rollout: any JSON-serializable values. Arrays are stored as lists."""

NO_PARENT = -1


@dataclass(frozen=True)
class ParentChoice:
    """The result of a parent selection.

    Attributes:
        index: The rollout to mutate, or None to draw one uniformly from all rollouts.
        goal: The target point in the goal space, if any. The history records it.
    """

    index: int | None
    goal: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Proposal:
    """A rollout that the explorer requests.

    Attributes:
        index: The first argument of `Explorer.tell`, and the rollout's row in the history.
        parameters_json: `parameters` as stored.
        parent: The index of the mutated rollout, or -1 if the parameters were sampled.
        goal_leaf: The leaf in which the parent was selected, or "".
        goal: The goal in that leaf's space, or an empty array.
    """

    index: int
    parameters_json: str
    parent: int = NO_PARENT
    goal_leaf: str = ""
    goal: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def parameters(self) -> Parameters:
        """A new copy of the parameters to pass to the system's `run`."""
        parameters: Parameters = json.loads(self.parameters_json)
        return parameters

    def to_record(self) -> list[Any]:
        """Return the fields as JSON-serializable values."""
        return [self.index, self.parameters_json, self.parent, self.goal_leaf, self.goal.tolist()]

    @classmethod
    def from_record(cls, record: list[Any]) -> Self:
        """Create a proposal from `record`, a result of `to_record`."""
        index, parameters_json, parent, goal_leaf, goal = record
        return cls(index, parameters_json, parent, goal_leaf, np.array(goal, dtype=float))


@dataclass(frozen=True, eq=False)
class Outcome:
    """The validated result of a rollout.

    Attributes:
        pattern: The final frame, or None if the rollout failed. It has the stored type, float16,
            so that a resumed exploration encodes the same values.
        category: An index into `CLASSES`.
        features: The values that the system's `compute_features` returned.
    """

    pattern: np.ndarray | None
    category: int = 0
    features: Mapping[str, float] = field(default_factory=dict)
