"""The extent of a map that shows a query and its neighborhood.

An extent has shape (2, 2): the lower left corner, then the upper right corner.
"""

from collections.abc import Sequence

import numpy as np

from knnviz._typing import Floats
from knnviz.explanation.neighborhood_outline import compute_half_widths
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.viewport import MAX_EQUAL_ASPECT_RATIO

ZOOM_THRESHOLD = 0.38
"""The map zooms in by default if the neighborhood is narrower than this fraction of it."""
MAX_SMALL_DATASET_ROWS = 20
"""Up to this row count the threshold is halved, since such data is an example to be calculated by hand."""
MAX_RANGE_RATIO = 10
"""Two axes have comparable units if the ratio of their ranges is below this."""


def compute_full_extent(
    positions: Floats, queries: Sequence[tuple[QueryResult, Floats]], *, has_outline: bool
) -> Floats:
    """Return the extent of `positions`, of `queries` (pairs of result and position) and of their outlines."""
    point_extent = _compute_extent(np.vstack([positions, *(position for _, position in queries)]))
    if not has_outline:
        return point_extent
    outline_corners = [_compute_outline_corners(*query) for query in queries]
    outline_extent = _compute_extent(np.vstack([point_extent, *outline_corners]))
    # If one feature's range is tiny relative to the other's, the outline extends far beyond its data.
    # It is clipped on that axis, because including it would compress the data into a line.
    model = queries[0][0].model
    ranges = np.ptp(positions, axis=0) / model.metric_transform.spread
    is_narrow = (ranges > 0) & (ranges * MAX_RANGE_RATIO < ranges.max())
    is_oversized = np.ptp(outline_extent, axis=0) > 3 * np.ptp(point_extent, axis=0)
    return np.where(is_narrow & is_oversized & (model.data.n_features == 2), point_extent, outline_extent)


def compute_zoom_extent(
    query_result: QueryResult,
    query_position: Floats,
    neighbor_positions: Floats,
    full_extent: Floats,
    *,
    has_outline: bool,
    force: bool = False,
    padding_factor: float,
) -> Floats | None:
    """Return an extent centered on the query that contains its neighbors, or None if no zoom is needed.

    With `force`, any extent that is smaller than `full_extent` is accepted.
    """
    ranges = np.ptp(full_extent, axis=0)
    ranges[ranges == 0] = ranges.max() or 1
    points = neighbor_positions
    if has_outline:
        points = np.vstack([points, _compute_outline_corners(query_result, query_position)])
    offsets = np.abs(points - query_position)
    fractions = 2 * offsets.max(axis=0) / ranges
    if query_result.model.data.n_features == 1:
        fractions[1] = 1  # y is not a feature, so only x is zoomed.
    elif not (has_outline and query_result.radius) or query_result.model.params.is_angular:
        # Without a bounded outline the extent is square: in data units if comparable, else in axes units.
        is_comparable = ranges.max() < MAX_RANGE_RATIO * ranges.min()
        fractions = 2 * offsets.max() / ranges if is_comparable else np.full(2, fractions.max())
    threshold = ZOOM_THRESHOLD / 2 if len(query_result.rows) <= MAX_SMALL_DATASET_ROWS else ZOOM_THRESHOLD
    if not 1e-12 < fractions.min() < (1 / padding_factor if force else threshold):
        return None
    zoom_extent = query_position + np.outer([-0.5, 0.5], fractions * ranges) * padding_factor
    return np.where(fractions * padding_factor < 1, zoom_extent, full_extent)


def extend_to_square(extent: Floats) -> Floats:
    """Return the square around `extent` if that gets an equal aspect, at which its map would be narrow."""
    ranges = np.ptp(extent, axis=0)
    if ranges.max() > MAX_EQUAL_ASPECT_RATIO * ranges.min():
        return extent
    return extent + np.outer([-0.5, 0.5], ranges.max() - ranges)


def _compute_outline_corners(query_result: QueryResult, query_position: Floats) -> Floats:
    """Return two opposite corners of the outline's bounding box; for a sector, its apex and the query."""
    metric_transform, feature_count = query_result.model.metric_transform, query_result.model.data.n_features
    corners = np.array([query_position, query_position], float)
    if metric_transform.is_angular:
        corners[0, :feature_count] = metric_transform.shift
    else:
        corners[:, :feature_count] += np.outer([-1, 1], compute_half_widths(query_result))
    return corners


def _compute_extent(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])
