"""Interpolates the queries of an animation along a path."""

from collections.abc import Collection
from typing import Any

import numpy as np

from knnviz import limits
from knnviz._typing import Floats
from knnviz.data.conversion import as_queries
from knnviz.data.table import as_table
from knnviz.errors import InputError
from knnviz.mesh.scene import Scene


def interpolate_queries(path: Any, scene: Scene, frame_count: int) -> tuple[Floats, dict[bytes, Floats]]:
    """Return evenly spaced queries, shape (about `frame_count`, features), that include each waypoint.

    If `path` is in map coordinates, also return the position of each query by ``query.tobytes()``,
    because an embedding does not project a query exactly back to its position.
    """
    is_map_path = scene.data.n_features > 2 and len(as_table(path).names) == 2
    waypoints = as_table(path).to_floats([0, 1]) if is_map_path else as_queries(path, scene.data)
    waypoints = waypoints if isinstance(waypoints, np.ndarray) else waypoints.toarray()
    max_frames = limits.FRAMES.maximum
    is_valid_path = 2 <= len(waypoints) <= max_frames and np.isfinite(waypoints).all()
    if not is_valid_path or frame_count > max_frames:
        raise InputError(
            f"path must have from 2 to {max_frames:,} finite points, and frames must be at most "
            f"{max_frames:,}; got {len(waypoints):,} point(s) and {frame_count:,} frames",
            parameter="frames" if is_valid_path else "path",
        )
    ranges = np.ptp(np.vstack([scene.positions if is_map_path else scene.data.points, waypoints]), axis=0)
    categorical_columns = () if is_map_path else scene.data.feature_categories
    points = _interpolate_waypoints(
        waypoints, np.where(ranges == 0, 1, ranges), frame_count, categorical_columns
    )
    if not is_map_path:
        return points, {}
    queries = scene.projection.unproject(points)
    return queries, {query.tobytes(): position for query, position in zip(queries, points, strict=True)}


def _interpolate_waypoints(
    waypoints: Floats, ranges: Floats, frame_count: int, categorical_columns: Collection[int]
) -> Floats:
    """Interpolate linearly, at a constant speed relative to the `ranges` of the coordinates.

    Interpolated points are rounded to 3 digits of the range, because the heading displays them.
    In `categorical_columns` they have the value of the nearest waypoint.
    """
    segment_lengths = np.linalg.norm(np.diff(waypoints, axis=0) / ranges, axis=1) + 1e-12
    path_fractions = np.r_[0, segment_lengths.cumsum()] / segment_lengths.sum()
    extra_frame_count = max(frame_count - len(waypoints), 0)
    waypoint_frames = np.arange(len(waypoints)) + np.rint(path_fractions * extra_frame_count).astype(int)
    frames, decimals = np.arange(waypoint_frames[-1] + 1), 3 - np.ceil(np.log10(ranges)).astype(int)
    columns = [
        np.interp(frames, waypoint_frames, column).round(decimal_count)
        for column, decimal_count in zip(waypoints.T, decimals, strict=True)
    ]
    points = np.column_stack(columns)
    nearest_waypoints = np.interp(frames, waypoint_frames, range(len(waypoints))).round().astype(int)
    points[:, list(categorical_columns)] = waypoints[nearest_waypoints][:, list(categorical_columns)]
    points[waypoint_frames] = waypoints
    return points
