"""The parent selection of MAP-Elites (Mouret and Clune 2015), on an archive of pyribs."""

import numpy as np
from ribs.archives import GridArchive

from openended.imgep.novelty import project_pca
from openended.imgep.rounds import RoundSelection, normalize_points
from openended.imgep.settings import GridSettings
from openended.metrics.pca import scale_min_max


class GridSelection(RoundSelection[GridSettings]):
    """Selects uniformly among the elites of a grid, which spans the rollouts so far.

    An exploration has no fitness, so the objective is the rollout's index: a cell's elite is its
    latest rollout.
    """

    def select_rows(
        self, indices: np.ndarray, points: np.ndarray, parents: np.ndarray
    ) -> np.ndarray:
        measures = normalize_points(points, self.units, self.settings.dimensions)
        if measures.shape[1] > self.settings.dimensions:
            measures = project_pca(measures, self.settings.dimensions)
        measures = scale_min_max(measures, measures.min(axis=0), measures.max(axis=0))
        dimensions = measures.shape[1]
        archive = GridArchive(
            solution_dim=(),
            solution_dtype=np.int64,
            dims=[self.settings.bins] * dimensions,
            ranges=[(0, 1)] * dimensions,
        )
        archive.add(np.arange(len(indices)), indices, measures)
        return np.sort(np.asarray(archive.data("solution")))
