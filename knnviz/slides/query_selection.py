"""The selection of a query that illustrates a vote."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from knnviz._typing import Floats, Ints
from knnviz.data.row_order import sample_rows
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.query_result import QueryResult

MAX_CANDIDATE_ROWS = 500
MAX_RADIUS_RATIO = 1.0
"""A query whose k-th distance exceeds this multiple of the candidates' median is outside the data."""
MIN_SPOKE_ANGLE = np.radians(30)


def select_example_query(model: KNNModel) -> QueryResult:
    """Return the result for the candidate query that best illustrates a vote: split, but not tied.

    The candidates are grid points with round coordinates or, for wide or categorical data, training rows,
    each excluded from its own vote.
    """
    data, k = model.data, model.params.k
    uses_rows = (data.n_features > 2 or bool(data.feature_categories)) and k < len(data)
    rows = sample_rows(data, MAX_CANDIDATE_ROWS) if uses_rows else None
    queries = data.points[rows] if uses_rows else _create_candidate_grid(data.points)
    votes = model.compute_votes(queries, rows)
    self_count = int(uses_rows)  # a training row is its own nearest neighbor
    nearest = model.find_nearest_rows(queries, min(k + 1 + self_count, len(data)))
    distances, neighbor_rows = nearest[0][:, self_count:], nearest[1][:, self_count:]
    radii = distances[:, k - 1]

    # The lower quartile is inside the data but not in its densest part. The deviation is rounded because
    # its last digits depend on the row order.
    radius_deviation = np.round(np.abs(radii - np.quantile(radii, 0.25)) / (radii.max() or 1), 9)
    has_indistinct_ranks = (np.diff(distances) < 0.02 * radii[:, None]).any(axis=1)
    overlaps_neighbor = distances[:, 0] < 0.3 * radii
    has_distance_tie = np.isclose(distances[:, k:], radii[:, None], atol=0).any(axis=1)
    penalties = [  # in ascending priority, as `np.lexsort` requires
        radius_deviation,
        _count_close_spokes(model, queries, neighbor_rows[:, :k]),
        has_indistinct_ranks,
        overlaps_neighbor,
        radii > MAX_RADIUS_RATIO * np.median(radii),
        has_distance_tie,
    ]
    if data.classes is not None:
        is_misclassified = votes.winner != (data.target[rows] if uses_rows else votes.winner)
        penalties += [is_misclassified, votes.vote_fractions.max(axis=1) > 0.99, votes.tied]
    best_index = np.lexsort(penalties)[0]
    excluded_row = None if rows is None else int(rows[best_index])
    return QueryResult.from_query(model, queries[[best_index]], excluded_row)


def _count_close_spokes(model: KNNModel, queries: Floats, neighbor_rows: Ints) -> Ints:
    """Count, for each query, the gaps between its spokes that are too narrow for a distance label."""
    if model.data.n_features != 2:
        return np.zeros(len(queries), int)
    offsets = (model.data.points[neighbor_rows] - queries[:, None]) / model.metric_transform.spread
    angles = np.sort(np.arctan2(offsets[..., 1], offsets[..., 0]))
    return (np.diff(angles, append=angles[:, :1] + 2 * np.pi) < MIN_SPOKE_ANGLE).sum(axis=1)


def _create_candidate_grid(points: Floats) -> Floats:
    """Return (n_queries, n_features) round coordinates that span `points`; over 2 features, the median."""
    if points.shape[1] > 2:
        return np.median(points, axis=0)[None]
    locator = MaxNLocator(60, steps=[1, 2, 5, 10])
    axis_ticks = [
        [float(f"{tick:.12g}") for tick in locator.tick_values(column.min(), column.max())]
        for column in points.T
    ]
    return np.column_stack([coordinates.ravel() for coordinates in np.meshgrid(*axis_ticks)])
