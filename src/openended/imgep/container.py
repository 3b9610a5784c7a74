"""The parent selection of AURORA (Cully 2019; Grillotti and Cully 2022)."""

import numpy as np
from scipy.spatial.distance import cdist

from openended.imgep.rounds import RoundSelection, normalize_points
from openended.imgep.settings import ContainerSettings


def sample_farthest_points(points: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` rows of distinct `points`, each farthest from the earlier ones.

    For some threshold, the selected points are at least that far apart, and every other point is
    at most that far from one of them.
    """
    distances = np.full(len(points), np.inf)
    rows: list[int] = []
    while len(rows) < max_count and distances.any():
        rows.append(row := int(distances.argmax()))
        np.minimum(distances, cdist(points[row, None], points, "sqeuclidean")[0], out=distances)
    return np.array(rows)


class ContainerSelection(RoundSelection[ContainerSettings]):
    """Selects uniformly among the members of an unstructured container.

    AURORA adjusts the container's distance threshold until it has a target size. Farthest-point
    sampling gives a container of that size directly.
    """

    def select_rows(
        self, indices: np.ndarray, points: np.ndarray, parents: np.ndarray
    ) -> np.ndarray:
        normalized = normalize_points(points, self.units, self.settings.dimensions)
        return sample_farthest_points(normalized, self.settings.size)
