"""A goal space that describes the last frames of a rollout, not only its final pattern."""

from collections.abc import Callable, Mapping

import numpy as np

from openended.base.errors import InputError
from openended.behavior.motion import motion_features
from openended.goal_spaces.motion import StoredFeatureSpace

_MOTION_FRAME_COUNT = 65


class FrameSpace(StoredFeatureSpace):
    """Encodes a rollout's last frames when it completes, and stores the point as features.

    Args:
        describe: Maps (n, frames, *observation_shape) stacks to (n, dimensions) points.
        frame_counts: The minimum and the maximum number of frames that `describe` accepts.
        space_index: Its index among the exploration's goal spaces, which names the features.
    """

    def __init__(
        self,
        describe: Callable[[np.ndarray], np.ndarray],
        frame_counts: tuple[int, int],
        space_index: int,
    ) -> None:
        self._describe, self._prefix = describe, f"space{space_index}_"
        self._min_frame_count, self.frame_count = frame_counts

    def compute_features(self, frames: np.ndarray) -> dict[str, float]:
        """Return the coordinates of the last `frame_count` of `frames`, by feature name."""
        if len(frames) < self._min_frame_count:
            raise InputError(
                f"goal_space: expected at least {self._min_frame_count} frames from the system's "
                f"run or frames method, got {len(frames)}"
            )
        (point,) = self._describe(frames[None, -self.frame_count :])
        return {f"{self._prefix}{index:05}": float(value) for index, value in enumerate(point)}

    def select_feature_names(self, features: Mapping[str, np.ndarray]) -> list[str]:
        return sorted(name for name in features if name.startswith(self._prefix))


def create_motion_space(space_index: int) -> FrameSpace:
    """Return the space of `motion_features`, for a system without `compute_features`."""
    return FrameSpace(_describe_motion, (2, _MOTION_FRAME_COUNT), space_index)


def _describe_motion(stacks: np.ndarray) -> np.ndarray:
    return np.array([motion_features(frames) for frames in stacks])
