"""The proposals and outcomes of a running exploration, written to disk in blocks."""

import json
from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

from openended.imgep.rollouts import Outcome, Parameters, Proposal
from openended.storage import hdf5
from openended.storage.patterns import copy_pattern, create_patterns, read_patterns

_BLOCK_KIND = "block of runs"
_MAX_UNWRITTEN_BYTES = 2**27


class Journal:
    """All proposed rollouts, by index. Outcomes may arrive in any order.

    A rollout that is pending or has failed has the category 0 and an all-zero pattern.

    Args:
        directory: Where the blocks are written.
        capacity: The maximum number of rollouts.
        cache_patterns: Whether patterns stay in memory after they are written, for training.

    Attributes:
        proposals: Every proposal, in order of index.
        pending: The proposals without an outcome, by index.
    """

    def __init__(
        self,
        directory: Path,
        observation_shape: tuple[int, ...],
        capacity: int,
        *,
        cache_patterns: bool = False,
    ) -> None:
        self.observation_shape = observation_shape
        self.proposals: list[Proposal] = []
        self.pending: dict[int, Proposal] = {}
        self.failure_count = 0
        self._directory, self._cache_patterns = directory, cache_patterns
        self._categories = np.zeros(capacity, dtype=np.int8)
        self._parents = np.zeros(capacity, dtype=np.int32)
        self._succeeded = np.zeros(capacity, dtype=bool)
        self._features: dict[str, np.ndarray] = {}
        self._zero_pattern = np.zeros(observation_shape, dtype=np.float16)
        self._cached_patterns: dict[int, np.ndarray] = {}
        self._unwritten: list[int] = []
        self._block_rows: dict[int, tuple[int, int]] = {}
        self._block_count = 0

    def __len__(self) -> int:
        return len(self.proposals)

    @property
    def result_count(self) -> int:
        """The number of rollouts that have succeeded or failed."""
        return len(self.proposals) - len(self.pending)

    @property
    def categories(self) -> np.ndarray:
        """0 for dead, 1 for SLP and 2 for TLP, shape (n,)."""
        return self._categories[: len(self)]

    @property
    def parents(self) -> np.ndarray:
        """The index of each rollout's parent, or -1, shape (n,)."""
        return self._parents[: len(self)]

    @property
    def succeeded(self) -> np.ndarray:
        """True for the rollouts that are neither pending nor failed, shape (n,)."""
        return self._succeeded[: len(self)]

    @property
    def features(self) -> dict[str, np.ndarray]:
        """The values from the system's `compute_features`, as one (n,) array for each name."""
        return {name: values[: len(self)] for name, values in self._features.items()}

    def add_proposal(self, proposal: Proposal) -> None:
        """Append `proposal`, whose index must be `len(self)`, as pending."""
        self._parents[proposal.index] = proposal.parent
        self.pending[proposal.index] = proposal
        self.proposals.append(proposal)

    def add_outcome(self, index: int, outcome: Outcome) -> None:
        """Store the outcome of the pending rollout `index`."""
        pattern = self._zero_pattern if outcome.pattern is None else outcome.pattern
        self._cached_patterns[index] = pattern
        self._categories[index] = outcome.category
        self._succeeded[index] = outcome.pattern is not None
        self.failure_count += outcome.pattern is None
        for name, value in outcome.features.items():
            self._get_feature_column(name)[index] = value
        del self.pending[index]
        self._unwritten.append(index)
        if len(self._unwritten) * pattern.nbytes >= _MAX_UNWRITTEN_BYTES:
            self._write_block()

    def read_parameters(self, runs: Iterable[int]) -> list[Parameters]:
        """Return the parameters of the rollouts with the indices `runs`."""
        return [self.proposals[index].parameters for index in runs]

    def read_patterns(self, runs: Iterable[int]) -> np.ndarray:
        """Return the float16 patterns of the rollouts with the indices `runs`."""
        indices = [self.proposals[index].index for index in runs]
        patterns = np.zeros((len(indices), *self.observation_shape), dtype=np.float16)
        rows_by_block: dict[int, dict[int, int]] = {}
        for row, index in enumerate(indices):
            if (pattern := self._cached_patterns.get(index)) is not None:
                patterns[row] = pattern
            elif index in self._block_rows:
                block_number, block_row = self._block_rows[index]
                rows_by_block.setdefault(block_number, {})[row] = block_row
        for block_number, rows in rows_by_block.items():
            with hdf5.open_file(self._get_block_path(block_number), _BLOCK_KIND) as block:
                patterns[list(rows)] = read_patterns(block, rows.values())
        return patterns

    def state_dict(self) -> hdf5.StateDict:
        """Write the unwritten rollouts as a block, and return the state that is not in blocks."""
        self._write_block()
        pending = json.dumps([proposal.to_record() for proposal in self.pending.values()])
        return {"block_count": self._block_count, "pending": pending}

    def load_state_dict(self, state: hdf5.StateDict) -> None:
        """Fill an empty journal from `state` and from the blocks in its directory."""
        records = json.loads(state["pending"])
        self.pending = {record[0]: Proposal.from_record(record) for record in records}
        self.proposals = list(self.pending.values())
        for _ in range(state["block_count"]):
            self._load_next_block()
        self.proposals.sort(key=lambda proposal: proposal.index)
        self._parents[np.arange(len(self))] = [proposal.parent for proposal in self.proposals]

    def import_rollouts(self, history: h5py.File, count: int) -> None:
        """Fill an empty journal with the first `count` rollouts of an open `history`."""
        with hdf5.create_file(self._get_block_path(0), _BLOCK_KIND) as block:
            columns = read_columns(history, slice(count))
            hdf5.write_state(block, {"index": np.arange(count), **columns})
            patterns = create_patterns(block, count, self.observation_shape)
            for index in range(count):
                copy_pattern(history["patterns"], index, patterns, index)
        self.load_state_dict({"block_count": 1, "pending": "[]"})

    def write_datasets(self, history: h5py.File) -> None:
        """Write all rollouts into `history`. Pending ones are stored as failed."""
        hdf5.write_state(history, self._create_columns(list(range(len(self)))))
        patterns = create_patterns(history, len(self), self.observation_shape)
        for block_number in range(self._block_count):
            with hdf5.open_file(self._get_block_path(block_number), _BLOCK_KIND) as block:
                source = block["patterns"]
                for row, index in enumerate(block["index"][...].tolist()):
                    copy_pattern(source, row, patterns, index)
        self._write_patterns(patterns, sorted([*self._unwritten, *self.pending]))

    def _write_patterns(self, dataset: h5py.Dataset, indices: list[int]) -> None:
        # One write for each contiguous range, since h5py's index lists take quadratic time.
        for part in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1):
            if len(part):
                dataset[part[0] : part[-1] + 1] = self.read_patterns(part)

    def _write_block(self) -> None:
        if not (indices := self._unwritten):
            return
        with hdf5.create_file(self._get_block_path(self._block_count), _BLOCK_KIND) as block:
            hdf5.write_state(block, {"index": np.array(indices), **self._create_columns(indices)})
            patterns = create_patterns(block, len(indices), self.observation_shape)
            patterns[...] = self.read_patterns(indices)
        self._register_block(indices)
        self._unwritten = []
        if not self._cache_patterns:
            self._cached_patterns.clear()

    def _load_next_block(self) -> None:
        with hdf5.open_file(self._get_block_path(self._block_count), _BLOCK_KIND) as block:
            indices, columns = block["index"][...].tolist(), read_columns(block, slice(None))
            if self._cache_patterns:
                self._cached_patterns.update(zip(indices, read_patterns(block), strict=True))
        self.proposals += create_proposals(indices, columns)
        self._categories[indices] = columns["category"]
        self._succeeded[indices] = ~columns["failed"]
        self.failure_count += int(columns["failed"].sum())
        for name, values in columns["features"].items():
            self._get_feature_column(name)[indices] = values
        self._register_block(indices)

    def _register_block(self, indices: list[int]) -> None:
        self._block_rows |= {index: (self._block_count, row) for row, index in enumerate(indices)}
        self._block_count += 1

    def _create_columns(self, indices: list[int]) -> hdf5.StateDict:
        proposals = [self.proposals[index] for index in indices]
        dimensions = max((len(proposal.goal) for proposal in proposals), default=0)
        goals = np.full((len(proposals), dimensions), np.nan)
        for row, proposal in zip(goals, proposals, strict=True):
            row[: len(proposal.goal)] = proposal.goal
        return {
            "category": self._categories[indices],
            "failed": ~self._succeeded[indices],
            "parameters": np.array([item.parameters_json for item in proposals], dtype=object),
            "parent": self._parents[indices],
            "goal_leaf": np.array([item.goal_leaf for item in proposals], dtype=object),
            "goal": goals,
            "features": {name: self._features[name][indices] for name in sorted(self._features)},
        }

    def _get_feature_column(self, name: str) -> np.ndarray:
        if name not in self._features:
            self._features[name] = np.full(len(self._categories), np.nan, dtype=np.float32)
        return self._features[name]

    def _get_block_path(self, block_number: int) -> Path:
        return self._directory / f"block-{block_number}.h5"


def read_columns(file: h5py.File, rows: slice) -> hdf5.StateDict:
    """Read `rows` of the per-rollout datasets of a block or history, except for the patterns."""
    columns: hdf5.StateDict = {name: file[name][rows] for name in ("category", "parent", "goal")}
    columns |= {name: file[name].asstr()[rows] for name in ("parameters", "goal_leaf")}
    no_failures = np.zeros(len(columns["category"]), dtype=bool)
    columns["failed"] = file["failed"][rows] if "failed" in file else no_failures
    columns["features"] = {name: values[rows] for name, values in file.get("features", {}).items()}
    return columns


def create_proposals(indices: Iterable[int], columns: hdf5.StateDict) -> list[Proposal]:
    """Convert the result of `read_columns` to the proposals with the given `indices`."""
    fields = [columns[name].tolist() for name in ("parameters", "parent", "goal_leaf")]
    return list(map(Proposal, indices, *fields, columns["goal"], strict=True))
