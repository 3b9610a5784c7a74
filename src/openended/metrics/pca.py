"""Principal component analysis, and the min-max scaling that usually precedes it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from threadpoolctl import ThreadpoolController

type FloatArray = NDArray[np.float64]

_THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    """The leading principal components of a set of points, in order of decreasing variance.

    Attributes:
        mean: Shape (dimensions,).
        components: Shape (component_count, dimensions). In each row, the entry of the largest
            magnitude is positive. Rows beyond the number of points or dimensions are zero.
        variances: The sample variance along each component, shape (component_count,).
        explained_variance_ratio: The fraction of the total variance that lies along `components`,
            or 0 if all points are equal.
    """

    mean: FloatArray
    components: FloatArray
    variances: FloatArray
    explained_variance_ratio: float

    def project_points(self, points: FloatArray) -> FloatArray:
        """Map `points` of shape (n, dimensions) to coordinates of shape (n, component_count)."""
        return project_centered_points(points - self.mean, self.components)


def compute_principal_components(points: FloatArray, component_count: int) -> PrincipalComponents:
    """Fit a PCA to finite `points` of shape (n, dimensions), with n of at least 1.

    The result does not depend on the number of BLAS threads.
    """
    points = np.asarray(points, dtype=np.float64)
    components, variances = np.zeros((component_count, points.shape[1])), np.zeros(component_count)
    if (points == points[0]).all():
        return PrincipalComponents(points[0].copy(), components, variances, 0.0)
    # Not scikit-learn's PCA, whose import takes longer than all the fits of a short exploration.
    mean = points.mean(axis=0)
    with _THREAD_POOLS.limit(limits=1):
        _, singular_values, axes = linalg.svd(points - mean, full_matrices=False)
    axes = axes[:component_count]
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    all_variances = singular_values**2 / (len(points) - 1)
    components[: len(axes)] = axes * signs[:, None]
    variances[: len(axes)] = all_variances[:component_count]
    ratio = float(variances.sum() / (all_variances.sum() or 1))
    return PrincipalComponents(mean, components, variances, ratio)


def project_centered_points(centered: FloatArray, components: FloatArray) -> FloatArray:
    """Return ``centered @ components.T``; each row is bitwise independent of the other rows."""
    # BLAS rounds a row differently alone and in a batch; einsum does not.
    return np.asarray(np.einsum("nf,df->nd", np.ascontiguousarray(centered), components))


def scale_min_max(values: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    """Map `low` to 0 and `high` to 1 in each column. Where they are equal, only subtract `low`."""
    return (values - low) / np.where(high == low, 1, high - low)
