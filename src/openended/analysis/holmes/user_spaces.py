"""Evaluation spaces that are fitted on the output of a user's descriptor."""

from pathlib import Path

import numpy as np

from openended.analysis.holmes import reference
from openended.analysis.holmes.settings import MEASURES_KIND, USER_SPACES_GROUP
from openended.base.user_code import load_instance
from openended.behavior.projection import Projection, fit_pca, fit_scaling
from openended.goal_spaces.fixed import read_space, write_space
from openended.goal_spaces.function import CheckedDescriptor
from openended.imgep.history import History
from openended.storage import hdf5
from openended.storage.patterns import iterate_pattern_batches, split_into_batches

_MAX_DIMENSIONS = 8


def load_descriptor(name: str, descriptor_reference: str) -> CheckedDescriptor:
    """Load the descriptor ``FILE.py:name`` of the evaluation space `name`."""
    setting = f"holmes.evaluation_spaces.{name}"
    return CheckedDescriptor(load_instance(descriptor_reference, setting), setting)


def fit_user_space(name: str, descriptor_reference: str, fitting_set: Path, out: Path) -> None:
    """Scale the descriptor's output on `fitting_set` to about [0, 1], and write the space to `out`.

    Up to 8 features are used directly as axes. More than 8 are reduced to 8 by PCA.
    """
    describe = load_descriptor(name, descriptor_reference)
    with hdf5.open_file(fitting_set, reference.KIND) as file:
        features = np.concatenate([describe(batch) for batch in iterate_pattern_batches(file)])
        size = reference.get_pattern_size(file)
    is_wide = features.shape[1] > _MAX_DIMENSIONS
    projection = fit_pca(features, _MAX_DIMENSIONS) if is_wide else fit_scaling(features)
    write_space(out, name, size, descriptor_reference, {"projection": projection.to_state()})


def measure_user_space(
    history: History, descriptor_reference: str, space_file: Path, out: Path
) -> None:
    """Write to `out` the point of each rollout in `space_file`, and NaN for a failed rollout."""
    space = read_space(space_file, history.size)
    describe = load_descriptor(space["name"], descriptor_reference)
    project = Projection.from_state(space["projection"])
    points = np.full((len(history), len(project.low)), np.nan)
    rollouts = np.flatnonzero(~history.failed)
    for batch in split_into_batches(range(0 if history.failure else len(rollouts)), history.size):
        points[rollouts[batch]] = project(describe(history.read_patterns(rollouts[batch])))
    with hdf5.create_file(out, MEASURES_KIND, variant=history.variant, seed=history.seed) as file:
        hdf5.write_state(file, {USER_SPACES_GROUP: {space["name"]: points}})
