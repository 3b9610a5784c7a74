"""Recomputing the frames of a stored rollout."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from openended.base.errors import InputError
from openended.imgep.history import History
from openended.imgep.protocols import System


class RolloutReplay:
    """An iterable over the frames of the rollout `run` of `history`.

    Attributes:
        matches_stored: After iteration, whether the last frame equals the stored pattern. Chaotic
            rules amplify the rounding differences between CPUs or builds.
    """

    def __init__(self, history: History, run: int, system: System) -> None:
        self._system: Any = system
        self._parameters = history.parameters(run)
        self._stored = history.read_patterns([run])[0]
        self.matches_stored = False

    def __iter__(self) -> Iterator[np.ndarray]:
        if hasattr(self._system, "frames"):
            frames = self._system.frames(self._parameters)
        else:
            result = self._system.run(self._parameters)
            frames = np.array(result, dtype=float, ndmin=self._stored.ndim + 1)
        frame = None
        for frame in map(np.asarray, frames):
            if frame.shape != self._stored.shape or not np.isfinite(frame).all():
                raise InputError(
                    f"system: expected finite frames of shape {self._stored.shape}, like the "
                    f"stored patterns; got shape {frame.shape}, from {frame.min()} to {frame.max()}"
                )
            yield frame
        if frame is None:
            raise InputError("system: expected frames to yield at least one image, got none")
        self.matches_stored = np.array_equal(frame.astype(np.float16), self._stored)
