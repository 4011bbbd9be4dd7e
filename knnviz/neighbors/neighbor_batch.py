"""The nearest unique points of many queries: the output of the search and the input of the vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE

EXCLUDED_DISTANCE = 1e30  # of an entry without rows; finite, so that arithmetic on it gives no NaN


@dataclass(frozen=True, eq=False)
class NeighborBatch:
    """Matrices are (ranks, queries), by ascending distance, since NumPy is fastest on a long last axis."""

    distance: Floats
    target: Array
    counts: Ints | None
    """The number of training rows at each unique point; None if it is always 1."""
    rounding_error: Floats
    """(queries,): the absolute error that is common to all distances from the query."""
    search_radius: Floats
    """(queries,): every unique point at a smaller distance is in the batch."""

    @property
    def row_counts(self) -> Ints:
        """`counts`, or ones that broadcast to its shape."""
        return np.ones((len(self.distance), 1), np.intp) if self.counts is None else self.counts

    def get_tolerance(self, distance: Floats) -> Floats:
        """Return the largest difference from `distance`, (..., queries), that counts as equal."""
        return self.rounding_error + DISTANCE_TOLERANCE * distance

    def take_queries(self, indices: Ints) -> Self:
        """Return the batch for the queries at `indices`."""
        counts = None if self.counts is None else self.counts.take(indices, axis=1)
        distance, target = self.distance.take(indices, axis=1), self.target.take(indices, axis=1)
        return type(self)(distance, target, counts, self.rounding_error[indices], self.search_radius[indices])

    def truncate_at(self, max_distance: Floats) -> Self:
        """Drop the ranks at which the distance exceeds `max_distance`, (queries,), for every query."""
        end = int(np.count_nonzero((self.distance <= max_distance).any(axis=1)))
        distance, target = self.distance[:end], self.target[:end]
        counts = None if self.counts is None else self.counts[:end]
        return type(self)(distance, target, counts, self.rounding_error, self.search_radius)
