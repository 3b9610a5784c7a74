"""The training stages of an exploration, with their losses and snapshots (section C.3)."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from openended.imgep.journal import Journal
from openended.imgep.protocols import Learner
from openended.imgep.settings import ExplorationSettings
from openended.storage import hdf5

FIRST_SPLIT_GROUP = "first_split"
"""Holds the `stage` in which the root split, and the whole `model` at the end of that stage."""

_SNAPSHOT_KIND = "snapshot of a stage"


class TrainingScheduler:
    """Trains `learner` for `epochs` epochs after every `stage_runs` results.

    Args:
        directory: Where the snapshot of each stage is written.
    """

    def __init__(self, learner: Learner, settings: ExplorationSettings, directory: Path) -> None:
        self.learner, self._settings, self._directory = learner, settings, directory
        self._stage = 1
        self._completed_epochs = 0
        self._previous_training_size = 0
        self._frozen_modules: list[str] = []
        self._trained_stages: list[int] = []
        self._losses: dict[str, list[Any]] = {}

    @property
    def next_result_count(self) -> int:
        """The number of results at which the next stage is due."""
        return self._stage * self._settings.stage_runs

    def train_stage(self, journal: Journal) -> Iterator[None]:
        """Run the remaining epochs of the next stage. `state_dict` is valid at each yield."""
        training, validation = self._split_living_rollouts(journal.categories)
        if len(training) + len(validation) < self._settings.min_living:
            return
        previous_size = self._previous_training_size
        epochs = self.learner.train_epochs(
            journal.read_patterns(training),
            self._settings.epochs - self._completed_epochs,
            recent=len(training) - previous_size if previous_size else 0,
            validation=journal.read_patterns(validation) if len(validation) else None,
        )
        for records in epochs:
            for record in records:
                for column, value in {"stage": self._stage, **asdict(record)}.items():
                    self._losses.setdefault(column, []).append(value)
            self._completed_epochs += 1
            if self._completed_epochs < self._settings.epochs:
                yield
        self._previous_training_size = len(training)

    def finish_stage(self) -> tuple[bool, bool]:
        """Advance to the next stage. Return whether training ran, and whether a leaf split."""
        has_trained, previously_frozen = self._completed_epochs > 0, self._frozen_modules
        if has_trained:
            self._frozen_modules = self._list_frozen_modules()
            modules = self.learner.snapshot()
            changed = {name: modules[name] for name in modules if name not in previously_frozen}
            snapshot = {"modules": changed}
            if self._frozen_modules and not previously_frozen:
                snapshot[FIRST_SPLIT_GROUP] = {"stage": self._stage, "model": self.learner.state()}
            self._write_snapshot(self._stage, snapshot)
        self._stage += 1
        self._completed_epochs = 0
        return has_trained, self._frozen_modules != previously_frozen

    def state_dict(self) -> hdf5.StateDict:
        return {
            "learner": self.learner.state(),
            "stage": self._stage,
            "completed_epochs": self._completed_epochs,
            "previous_training_size": self._previous_training_size,
            "frozen_modules": np.array(self._frozen_modules, dtype=str),
            "trained_stages": np.array(self._trained_stages, dtype=int),
            "losses": self._losses,
        }

    def load_state_dict(self, state: hdf5.StateDict) -> None:
        self.learner.load_state(state["learner"])
        self._stage, self._completed_epochs = state["stage"], state["completed_epochs"]
        self._previous_training_size = state["previous_training_size"]
        self._frozen_modules = state["frozen_modules"].tolist()
        self._trained_stages = state["trained_stages"].tolist()
        self._losses = {column: values.tolist() for column, values in state["losses"].items()}

    def import_stages(
        self, history: h5py.File, last_stage: int, model: h5py.Group, journal: Journal
    ) -> int:
        """Restore the state after `last_stage` from `history` and from that stage's `model`.

        Returns:
            The number of rollouts at the last stage that trained, or 0.
        """
        self.learner.load_state(hdf5.read_state(model))
        self._stage, self._frozen_modules = last_stage + 1, self._list_frozen_modules()
        first_split = history.get(FIRST_SPLIT_GROUP)
        for stage in sorted(map(int, history["stages"])):
            if stage <= last_stage:
                snapshot = {"modules": hdf5.read_state(history[f"stages/{stage}"])}
                if first_split and first_split.attrs["stage"] == stage:
                    snapshot[FIRST_SPLIT_GROUP] = hdf5.read_state(first_split)
                self._write_snapshot(stage, snapshot)
        losses = hdf5.read_state(history["training"])
        self._losses = {
            column: values[losses["stage"] <= last_stage].tolist()
            for column, values in losses.items()
        }
        rollout_count = max(self._trained_stages, default=0) * self._settings.stage_runs
        training, _ = self._split_living_rollouts(journal.categories[:rollout_count])
        self._previous_training_size = len(training)
        return rollout_count

    def write_datasets(self, history: h5py.File) -> None:
        """Write the losses, the final model and each stage's changed modules into `history`."""
        hdf5.write_state(history, {"training": self._losses, "model": self.learner.state()})
        stages = history.create_group("stages", track_order=True)
        for stage in self._trained_stages:
            with hdf5.open_file(self._get_snapshot_path(stage), _SNAPSHOT_KIND) as file:
                hdf5.write_state(stages, {str(stage): hdf5.read_state(file["modules"])})
                if FIRST_SPLIT_GROUP in file:
                    first_split = hdf5.read_state(file[FIRST_SPLIT_GROUP])
                    hdf5.write_state(history, {FIRST_SPLIT_GROUP: first_split})

    def _split_living_rollouts(self, categories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rollout indices of the training set and of the validation set."""
        living = np.flatnonzero(categories)
        is_validation = np.arange(1, len(living) + 1) % self._settings.validation_every == 0
        return living[~is_validation], living[is_validation]

    def _list_frozen_modules(self) -> list[str]:
        return [name for name in self.learner.modules if name not in self.learner.leaves]

    def _write_snapshot(self, stage: int, snapshot: hdf5.StateDict) -> None:
        with hdf5.create_file(self._get_snapshot_path(stage), _SNAPSHOT_KIND) as file:
            hdf5.write_state(file, snapshot)
        self._trained_stages.append(stage)

    def _get_snapshot_path(self, stage: int) -> Path:
        return self._directory / f"stage-{stage}.h5"
