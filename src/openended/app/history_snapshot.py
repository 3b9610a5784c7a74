"""A read-only `History` interface to a running exploration."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from openended.api.explorer import PersistentExplorer
from openended.api.history import History
from openended.imgep.protocols import Parameters


class HistorySnapshot(History):
    """The history that `explorer` would write to `path` if it ended now, without its model.

    Creating a snapshot does not modify `explorer`, so watching an exploration cannot change it.
    """

    def __init__(self, explorer: PersistentExplorer, path: Path) -> None:
        self._journal, self.path, self.failure = explorer.journal, path, ""
        self.spec, self.size = explorer.spec, max(self._journal.observation_shape[-2:])
        self.observation_shape = self._journal.observation_shape
        self.variant, self.seed = self.spec.variant, self.spec.seed
        # The snapshot ends before the first pending rollout, which would otherwise look failed.
        rows = slice(min(self._journal.pending, default=len(self._journal)))
        self.failed = ~self._journal.succeeded[rows]
        self.features = {name: array[rows].copy() for name, array in self._journal.features.items()}
        self.categories = self._journal.categories[rows].copy()
        self.parents = self._journal.parents[rows].copy()
        self.goal_leaves = np.array([item.goal_leaf for item in self._journal.proposals[rows]], str)
        self.leaves, self.points = (array[rows] for array in explorer.reached.to_arrays())
        self.modules, self.stages, self.feedback = list(explorer.modules), {}, {}

    def __len__(self) -> int:
        return len(self.categories)

    def read_patterns(self, runs: Iterable[int]) -> np.ndarray:
        return self._journal.read_patterns(map(self._check_index, runs)).astype(np.float32)

    def read_parameters(self, runs: Iterable[int]) -> list[Parameters]:
        return self._journal.read_parameters(map(self._check_index, runs))
