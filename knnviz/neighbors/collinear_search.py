"""Chebyshev search among points that differ in one coordinate only.

A query at distance r from their line is at distance r from every point within r along the line. That window
can hold most of the points, so prefix sums merge it into one neighbor per class.
"""

from typing import Self

import numpy as np

from knnviz._typing import Floats
from knnviz.neighbors.neighbor_batch import EXCLUDED_DISTANCE, NeighborBatch
from knnviz.neighbors.unique_points import UniquePoints

MAX_PREFIX_SUMS = 2**24  # points x classes


class CollinearSearch:
    """Searches `points`, which differ only in the coordinate `axis`. `n_classes` is None for regression."""

    def __init__(self, points: UniquePoints, axis: int, n_classes: int | None) -> None:
        order = np.argsort(points.coordinates[:, axis])
        self.axis, self.origin = axis, points.coordinates[0]
        self.positions, self.target = points.coordinates[order, axis], points.target[order]
        self.counts = np.ones(len(order), np.intp) if points.counts is None else points.counts[order]
        membership = self.target == np.arange(n_classes)[:, None] if n_classes else np.ones((1, 1), bool)
        self.count_sums = np.cumulative_sum(membership * self.counts, axis=1, include_initial=True)
        self.target_sums = None
        if not n_classes:  # extended precision, since the difference of two sums cancels
            self.target_sums = np.cumulative_sum(
                self.target * self.counts, dtype=np.longdouble, include_initial=True
            )

    @classmethod
    def from_points(cls, points: UniquePoints, n_classes: int | None) -> Self | None:
        """Return None unless exactly one of several coordinates varies."""
        is_varying = (points.coordinates != points.coordinates[0]).any(axis=0)
        if is_varying.sum() != 1 or is_varying.all() or len(points) * (n_classes or 1) > MAX_PREFIX_SUMS:
            return None
        return cls(points, int(is_varying.argmax()), n_classes)

    def find_neighbors(self, queries: Floats, count: int, rounding_error: Floats) -> NeighborBatch:
        """Return the `count` nearest of the merged window and the points on both sides of it."""
        position, point_count = queries[:, self.axis], len(self.positions)
        radius = np.abs(np.delete((queries - self.origin).T, self.axis, axis=0)).max(axis=0)
        start = np.searchsorted(self.positions, position - radius)
        stop = np.searchsorted(self.positions, position + radius, "right")
        window_counts = self.count_sums[:, stop] - self.count_sums[:, start]
        if self.target_sums is None:
            window_target = np.indices(window_counts.shape)[0]
        else:
            window_target = (self.target_sums[stop] - self.target_sums[start]) / np.maximum(window_counts, 1)
        offsets = np.arange(count)[:, None]
        indices = np.vstack([start - 1 - offsets, stop + offsets])
        outer_counts = self.counts.take(indices, mode="clip") * ((indices >= 0) & (indices < point_count))
        counts = np.vstack([window_counts, outer_counts])
        target = np.vstack([window_target.astype(self.target.dtype), self.target.take(indices, mode="clip")])
        outer_distance = np.abs(self.positions.take(indices, mode="clip") - position)
        distance = np.maximum(np.vstack([np.zeros(window_counts.shape), outer_distance]), radius)
        distance[counts == 0] = EXCLUDED_DISTANCE
        nearest = np.argsort(distance, axis=0)[:count], np.arange(len(queries))
        distance = distance[nearest]
        is_complete = (distance[-1] == EXCLUDED_DISTANCE) | (count >= point_count)
        search_radius = np.where(is_complete, np.inf, distance[-1])
        return NeighborBatch(distance, target[nearest], counts[nearest], rounding_error, search_radius)
