"""Fitting an engineered space: scaled features, their PCA, and its range (section B.1.1)."""

from pathlib import Path

import numpy as np

from openended.analysis.holmes import reference
from openended.analysis.holmes.settings import PcaSpec
from openended.behavior.projection import fit_pca
from openended.goal_spaces.engineered import compute_raw_features
from openended.goal_spaces.fixed import write_space
from openended.imgep.settings import CLASSES
from openended.storage import hdf5
from openended.storage.patterns import iterate_pattern_batches


def fit_space(spec: PcaSpec, fitting_set: Path, out: Path) -> None:
    """Fit `spec.space` on `fitting_set`, or on its class `spec.fitted_on`, and write `out`."""
    with hdf5.open_file(fitting_set, reference.KIND) as file:
        features = np.concatenate(
            [compute_raw_features(spec.space, batch) for batch in iterate_pattern_batches(file)]
        )
        if spec.fitted_on:
            features = features[file["category"][...] == CLASSES.index(spec.fitted_on)]
        size = reference.get_pattern_size(file)
    parts = {"projection": fit_pca(features).to_state()}
    write_space(out, spec.space, size, spec.canonical_json(), parts)
