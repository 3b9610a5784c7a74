"""The study's questions file, which stores the pairs of sets and their patterns."""

from pathlib import Path

import numpy as np

from openended.base.errors import InputError
from openended.storage import hdf5
from openended.storage.patterns import read_patterns

QUESTIONS_KIND = "questions of the study"


class Questions:
    """A file of questions. `fingerprint` is a hash of the questions and their patterns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with hdf5.open_file(path, QUESTIONS_KIND) as file:
            self.fingerprint = str(file.attrs["fingerprint"])
            self.spaces, self.subsets, self.sets, self.diverse = (
                hdf5.read_array(file[name]) for name in ("space", "subset", "sets", "diverse")
            )
        if not self.fingerprint.isalnum():  # It becomes part of a file name.
            raise InputError(f"{path} is damaged: its fingerprint is {self.fingerprint!r:.80}")

    def read_pattern(self, row: int) -> np.ndarray:
        """Return the pattern that the index `row` in `sets` refers to."""
        with hdf5.open_file(self._path, QUESTIONS_KIND) as file:
            if not 0 <= row < len(file["patterns"]):
                raise InputError(f"pattern: expected 0 to {len(file['patterns']) - 1}, got {row}")
            return np.asarray(read_patterns(file, [row])[0])
