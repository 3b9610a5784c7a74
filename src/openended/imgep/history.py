"""Reading the HDF5 file of a finished exploration."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import cast

import h5py
import numpy as np

from openended.base.errors import InputError
from openended.imgep.rollouts import Parameters
from openended.imgep.settings import HISTORY_KIND
from openended.storage import hdf5
from openended.storage.files import StrPath
from openended.storage.patterns import read_patterns


class History:
    """The data of a finished exploration. Arrays have one row per rollout, and are read on demand.

    Attributes:
        variant, seed: The name and the seed of the exploration.
        settings_json: All settings that it read.
        failure: The reason why it ended early, or "".
        observation_shape: (rows, columns) or (channels, rows, columns) of each pattern.
        size: The larger of rows and columns.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()
        with hdf5.open_file(path, HISTORY_KIND) as file:
            self.variant: str = file.attrs["variant"]
            self.seed = int(file.attrs["seed"])
            self.failure: str = file.attrs["failure"]
            self.settings_json: str = file.attrs["settings"]
            self._rollout_count: int = len(file["patterns"])
            self.observation_shape: tuple[int, ...] = file["patterns"].shape[1:]
            self.size = max(self.observation_shape[-2:])
            self._identity = _identify_file(file)

    def __len__(self) -> int:
        return self._rollout_count

    def __repr__(self) -> str:
        return f"<History of {self.variant}, seed {self.seed}: {len(self)} runs in {self.path}>"

    @property
    def encoder_name(self) -> str | None:
        """The name of the user's encoder, without which the stored model cannot be loaded."""
        return cast(str | None, json.loads(self.settings_json)["strategy"].get("encoder"))

    @cached_property
    def patterns(self) -> np.ndarray:
        """The final frames, `(n, *observation_shape)` float32. `read_patterns` reads a subset."""
        with self.open_file() as file:
            return read_patterns(file).astype(np.float32)

    def read_patterns(self, runs: Iterable[int]) -> np.ndarray:
        """Read the final frames of the rollouts with the indices `runs`."""
        with self.open_file() as file:
            return read_patterns(file, map(self._check_index, runs)).astype(np.float32)

    @cached_property
    def categories(self) -> np.ndarray:
        """0 for dead, 1 for SLP, 2 for TLP."""
        return self._read_array("category")

    @cached_property
    def failed(self) -> np.ndarray:
        """True for failed rollouts, which have category 0, a zero pattern and no leaf or point."""
        with self.open_file() as file:
            return (
                hdf5.read_array(file["failed"]) if "failed" in file else np.zeros(len(self), bool)
            )

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        """The values from the system's `compute_features`, as one (n,) array for each name."""
        with self.open_file() as file:
            return hdf5.read_state(file["features"]) if "features" in file else {}

    @cached_property
    def parents(self) -> np.ndarray:
        """The index of each rollout's parent, or -1 for a random rollout."""
        return self._read_array("parent")

    @cached_property
    def goals(self) -> np.ndarray:
        """Each rollout's goal in its `goal_leaves` space at that time, or NaN if it had none."""
        return self._read_array("goal")

    @cached_property
    def goal_leaves(self) -> np.ndarray:
        """The leaf in which each parent was selected, or "" for a random rollout."""
        return self._read_array("goal_leaf")

    @cached_property
    def leaves(self) -> np.ndarray:
        """Each rollout's final leaf. Empty for random search; truncated if `failure` is set."""
        return self._read_array("leaf")

    @cached_property
    def points(self) -> np.ndarray:
        """Each rollout's point in the final space of its leaf, with as many rows as `leaves`."""
        return self._read_array("point")

    @cached_property
    def modules(self) -> list[str]:
        """Module names in order of creation: "0" is the root, and p has the children p0 and p1."""
        return cast(list[str], self._read_array("modules").tolist())

    @cached_property
    def feedback(self) -> dict[int, dict[str, float]]:
        """The guide's scores, by the rollout index from which they applied."""
        runs, scores = self._read_array("feedback/run"), self._read_array("feedback/scores")
        return {int(run): json.loads(text) for run, text in zip(runs, scores, strict=True)}

    @cached_property
    def stages(self) -> dict[int, list[str]]:
        """The names of the updated modules, by the index of each stage that ran training."""
        with self.open_file() as file:
            return {int(stage): list(changed) for stage, changed in file.get("stages", {}).items()}

    @cached_property
    def training(self) -> dict[str, np.ndarray]:
        """Columns of losses, with one row for each epoch and leaf."""
        with self.open_file() as file:
            return hdf5.read_state(file["training"]) if "training" in file else {}

    def parameters(self, run: int) -> Parameters:
        """Return the parameters of rollout `run`: for Lenia, the rule and the initial state."""
        return self.read_parameters([run])[0]

    def read_parameters(self, runs: Iterable[int]) -> list[Parameters]:
        """Read the parameters of the rollouts with the indices `runs`, opening the file once."""
        with self.open_file() as file:
            stored = file["parameters"]
            return [json.loads(stored[self._check_index(run)]) for run in runs]

    def ancestry(self, run: int) -> list[int]:
        """Return the rollout indices from the randomly sampled ancestor of `run` to `run`."""
        lineage = [self._check_index(run)]
        while self.parents[lineage[-1]] >= 0:
            lineage.append(int(self.parents[lineage[-1]]))
        return lineage[::-1]

    @contextmanager
    def open_file(self) -> Iterator[h5py.File]:
        """Open the HDF5 file for reading. Raise `InputError` if it has been replaced."""
        with hdf5.open_file(self.path, HISTORY_KIND) as file:
            if _identify_file(file) != self._identity:
                raise InputError(
                    f"{self.path} has been replaced by another exploration since it was opened; "
                    "open it again, or use a separate `out` for each exploration"
                )
            yield file

    def _read_array(self, name: str) -> np.ndarray:
        with self.open_file() as file:
            return hdf5.read_array(file[name])

    def _check_index(self, run: int) -> int:
        if not 0 <= run < len(self):
            raise InputError(f"run: expected 0 to {len(self) - 1}, got {run}")
        return int(run)


def _identify_file(file: h5py.File) -> tuple[str, int]:
    # Patterns are compressed, so the file size also distinguishes explorations with equal settings.
    return file.attrs["settings"], file.id.get_filesize()
