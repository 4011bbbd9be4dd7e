"""The boundary of a query's neighborhood, in data coordinates: all points at the k-th distance."""

import numpy as np

from knnviz._typing import Floats
from knnviz.mesh.grid import Interval
from knnviz.neighbors.metric_transform import MetricTransform, compute_norm
from knnviz.neighbors.query_result import QueryResult

BALL_VERTEX_COUNT = 720
"""A multiple of 8, so that the vertices include the corners of the L1 and L-infinity balls."""
SECTOR_VERTEX_COUNT = 17


def compute_half_widths(query_result: QueryResult) -> Floats:
    """Return the neighborhood's half-width along each feature, shape (features,), for a Minkowski metric."""
    metric_transform = query_result.model.metric_transform
    half_widths = np.linalg.norm(_compute_ball_matrix(metric_transform), axis=0) * metric_transform.spread
    return query_result.radius * half_widths


def compute_outline(query_result: QueryResult, xlim: Interval, ylim: Interval) -> Floats:
    """Return the neighborhood's vertices, shape (n, 2), for one or two features; empty if it is undefined.

    An unbounded neighborhood (a sector or a vertical band) is closed outside `xlim` and `ylim`.
    """
    if query_result.model.data.feature_categories:  # no distance is defined between the bands of an axis
        return np.empty((0, 2))
    if query_result.model.data.n_features == 1:
        (left, right), (bottom, top) = _compute_interval(query_result, xlim), _extend_interval(ylim)
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    if query_result.model.params.is_angular:
        return _compute_sector(query_result, xlim, ylim)
    return _compute_ball(query_result)


def _compute_ball_matrix(metric_transform: MetricTransform) -> Floats:
    """Return the map from the unit ball to scaled features; 0 if the metric ignores a direction."""
    matrix, factors = metric_transform.whitening, metric_transform.feature_factors
    if matrix is None:
        matrix = np.diag(np.ones_like(metric_transform.spread) if factors is None else factors)
    return np.linalg.inv(matrix) if matrix.any(axis=0).all() else np.zeros_like(matrix)


def _compute_ball(query_result: QueryResult) -> Floats:
    """Return the vertices of the Minkowski ball, or the Mahalanobis ellipse, around the query."""
    metric_transform, query = query_result.model.metric_transform, query_result.point
    if not (matrix := _compute_ball_matrix(metric_transform)).any():
        return np.empty((0, 2))
    # An extra vertex at the k-th neighbor makes the polygon pass through it at any zoom level.
    kth_neighbor = query_result.get_points([query_result.neighbor_count - 1])[0]
    dx, dy = metric_transform.scale_offsets((kth_neighbor - query)[None])[0]
    angles = np.sort(np.r_[np.linspace(-np.pi, np.pi, BALL_VERTEX_COUNT, endpoint=False), np.arctan2(dy, dx)])
    directions = _compute_unit_vectors(angles)
    unit_ball = directions / compute_norm(directions, metric_transform.power)[:, None]
    return query + query_result.radius * (unit_ball @ matrix * metric_transform.spread)


def _compute_sector(query_result: QueryResult, xlim: Interval, ylim: Interval) -> Floats:
    """Return the vertices of the sector within the k-th cosine distance, starting with its apex."""
    metric_transform = query_result.model.metric_transform
    shift, spread = metric_transform.shift, metric_transform.spread
    x, y, is_zero_vector = metric_transform.transform(query_result.point[None])[0]
    if is_zero_vector:
        return np.empty((0, 2))
    half_angle = 2 * np.arcsin(np.sqrt(min(query_result.radius / 2, 1)))  # distance = 1 - cos(angle)
    arc_radius = 2 * np.hypot(*np.abs((np.array([xlim, ylim]).T - shift) / spread).max(axis=0))
    angles = np.arctan2(y, x) + np.linspace(-half_angle, half_angle, SECTOR_VERTEX_COUNT)
    return shift + np.vstack([(0, 0), arc_radius * _compute_unit_vectors(angles)]) * spread


def _compute_interval(query_result: QueryResult, xlim: Interval) -> Interval:
    """Return the neighborhood of a query with one feature."""
    metric_transform = query_result.model.metric_transform
    if not metric_transform.is_angular:
        query, half_width = query_result.point[0], compute_half_widths(query_result)[0]
        return query - half_width, query + half_width
    # There are only two directions: that of the query, at distance 0, and the opposite one, at distance 2.
    (left, right), origin = _extend_interval(xlim), metric_transform.shift[0]
    sign = metric_transform.transform(query_result.point[None])[0, 0]
    if query_result.radius > (1.5 if sign else 0):
        return left, right
    return (min(left, origin) if sign < 0 else origin), (max(right, origin) if sign > 0 else origin)


def _extend_interval(interval: Interval) -> Interval:
    """Extend `interval` by its length on both sides."""
    low, high = sorted(interval)
    return 2 * low - high, 2 * high - low


def _compute_unit_vectors(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])
