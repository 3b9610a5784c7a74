"""Exact nearest-neighbor search under a metric whose scale may change between queries.

Goal selection divides each dimension by the width of a bounding box that keeps growing, which would
invalidate a library's k-d tree. The bounding boxes of buckets are valid under any such scaling.
"""

import numpy as np

_BUCKET_SIZE = 128
# Points that were appended after the last partition are scanned linearly. Their number is limited
# to the larger of these two, which keeps the amortized cost of partitioning logarithmic.
_MAX_UNINDEXED_COUNT = 512
_MAX_UNINDEXED_FRACTION = 1 / 24
# Protects the lower bounds against rounding.
_BOUND_MARGIN = 1 + 1e-9


class BucketIndex:
    """An index over the rows of an array of points to which rows are only appended."""

    def __init__(self) -> None:
        self._rows = np.empty(0, dtype=np.int64)
        self._indexed_count = 0
        self._buckets: list[np.ndarray] = []
        self._lows = self._highs = np.empty((0, 0))

    def add_rows(self, rows: np.ndarray) -> None:
        """Include `rows` of the array in later searches."""
        if len(rows):
            self._rows = np.concatenate([self._rows, rows])

    def find_nearest_rows(
        self, points: np.ndarray, query: np.ndarray, scale: np.ndarray
    ) -> np.ndarray:
        """Return all added rows of `points` that minimize ``norm((point - query) / scale)``."""
        max_unindexed = max(_MAX_UNINDEXED_COUNT, _MAX_UNINDEXED_FRACTION * self._indexed_count)
        if len(self._rows) > max_unindexed:
            self._partition_rows(points, scale)
        rows = self._rows
        if self._buckets:
            bounds = _compute_distances(query.clip(self._lows, self._highs), query, scale)
            first_bucket = self._buckets[bounds.argmin()]
            limit = _compute_distances(points.take(first_bucket, axis=0), query, scale).min()
            reachable = np.flatnonzero(bounds <= limit * _BOUND_MARGIN)
            rows = np.concatenate([rows, *(self._buckets[bucket] for bucket in reachable)])
        if not len(rows):
            return rows
        distances = _compute_distances(points.take(rows, axis=0), query, scale)
        return np.asarray(rows[distances == distances.min()])

    def _partition_rows(self, points: np.ndarray, scale: np.ndarray) -> None:
        """Rebuild the buckets by median splits along the dimension of the largest scaled range."""
        stack, self._buckets = [np.concatenate([*self._buckets, self._rows])], []
        self._indexed_count, self._rows = len(stack[0]), self._rows[:0]
        columns, boxes = np.ascontiguousarray(points.T), []
        while stack:
            rows = stack.pop()
            values = columns.take(rows, axis=1)
            low, high = values.min(axis=1), values.max(axis=1)
            if len(rows) <= _BUCKET_SIZE or (low == high).all():
                self._buckets.append(rows)
                boxes.append((low, high))
            else:
                middle = len(rows) // 2
                order = np.argpartition(values[((high - low) / scale).argmax()], middle)
                stack += [rows[order[:middle]], rows[order[middle:]]]
        self._lows, self._highs = map(np.array, zip(*boxes, strict=True))


def _compute_distances(points: np.ndarray, query: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the squared scaled distance of each row of `points` from `query`."""
    offsets = points - query
    offsets /= scale
    return np.asarray(np.einsum("ij,ij->i", offsets, offsets))
