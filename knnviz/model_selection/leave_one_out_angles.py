"""Angular distances between standardized rows, when each query is excluded from the mean and the variance."""

import math

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.neighbors.metric_transform import (
    COORDINATE_TOLERANCE,
    DIRECTION_TOLERANCE,
    MetricTransform,
    compute_norm,
)
from knnviz.neighbors.search import NeighborSearch

MIN_NORM = 1e-100  # replaces a norm of zero as a divisor


class ExcludedRowAngles(NeighborSearch):
    """A search of the directions of `points` that bounds how far the exclusion of a row rotates them.

    A point near the mean can rotate by any angle, so the nearest to the mean are added to every result.
    """

    def __init__(self, points: Floats, transform: MetricTransform) -> None:
        """`points` are in data units, and `transform` is fitted to all rows."""
        self._centers_rows = transform.centers_rows
        self.z_scores = (points - transform.shift) / transform.spread
        norms = self._normalize_vectors(self.z_scores.copy())
        order = np.argsort(norms)
        self._central_points, self._outer_points = np.split(order, [math.isqrt(len(points)) // 2])
        self._directions = transform.transform(points)[:, :-1]
        self._min_norm = norms[self._outer_points[0]]
        self._max_norm_ratio = (compute_norm(self.z_scores, 2) / norms)[self._outer_points].max()
        offsets = np.abs(transform.shift) / transform.spread * (np.ptp(points, axis=0) > 0)
        self._offset = float(np.linalg.norm(offsets))
        super().__init__(self._directions[self._outer_points], 2)

    def find_nearest(self, queries: Floats, count: int, job_query_count: int = 0) -> tuple[Floats, Ints]:
        """Return the central points, at distance 0, followed by the `count` nearest other points."""
        count = min(count, len(self._outer_points))
        distance, indices = super().find_nearest(queries[:, :-1], count, job_query_count)
        central_points = np.tile(self._central_points, (len(queries), 1))
        return (
            np.hstack([np.zeros(central_points.shape), distance]),
            np.hstack([central_points, self._outer_points[indices]]),
        )

    def compute_distances(
        self, neighbors: Ints, queries: Ints, means: Floats, factors: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Measure from the points `queries` to the points `neighbors`, (ranks, queries).

        Each query has its own `means` and scale `factors` of the z-scores, (queries, features). Return the
        distances, a bound on how much a separate fit would round each differently, and for each query a bound
        on the decrease of its distance to any outer point.
        """
        vectors = self.z_scores[np.vstack([queries, neighbors])]
        vectors -= means
        vectors *= factors
        norms = self._normalize_vectors(vectors)
        mean_norms, low, high = compute_norm(means, 2), factors.min(axis=1), factors.max(axis=1)
        errors = COORDINATE_TOLERANCE * high * (self._offset + math.sqrt(means.shape[1])) / norms
        # A common factor rotates no vector. A relative change r rotates one by a chord <= r / (1 - r / 2).
        stretch = (high - low) / (high + low)
        change = np.minimum(stretch * self._max_norm_ratio + (1 + stretch) * mean_norms / self._min_norm, 1)
        max_decrease = change / (1 - change / 2) + compute_norm(vectors[0] - self._directions[queries], 2)
        vectors[1:] -= vectors[0]
        return compute_norm(vectors[1:], 2), errors[1:] + errors[0], max_decrease + DIRECTION_TOLERANCE

    def _normalize_vectors(self, vectors: Floats) -> Floats:
        """Convert z-scores, (..., features), to unit vectors in place, and return their former norms."""
        if self._centers_rows:
            vectors -= vectors.mean(axis=-1, keepdims=True)
        norms = np.maximum(compute_norm(vectors, 2), MIN_NORM)
        vectors /= norms[..., None]
        return norms
