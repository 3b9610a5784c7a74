"""Loading a fitted space, whether engineered or pretrained."""

from pathlib import Path

from openended.goal_spaces import engineered, pretrained
from openended.goal_spaces.fixed import FixedSpace, is_projection_file, read_space_name
from openended.goal_spaces.names import PRETRAINED_SPACES


def load_space(path: Path, size: int) -> FixedSpace:
    """Load the space at `path`, whose fitted pattern size must equal `size`."""
    if not is_projection_file(path) and read_space_name(path) in PRETRAINED_SPACES:
        return pretrained.load_pretrained_space(path, size)
    return engineered.load_engineered_space(path, size)
