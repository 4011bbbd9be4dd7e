"""Geometry of a grid of cells: runs of equal cells, and the boundaries between unequal ones."""

from typing import NamedTuple

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.grid import Mesh

MIN_SMOOTHED_RESOLUTION = 128
"""On a coarser mesh the individual cells are visible, so boundaries follow their edges exactly."""
SMOOTHING_ITERATIONS = 24
MAX_DISPLACEMENT = 0.49
"""How far smoothing may move a vertex, in cells. Below 0.5, so that a one-cell region does not collapse."""


class Runs(NamedTuple):
    """Rectangles of equal cells that tile a mesh, in row-major order. Each field has shape (n_runs,)."""

    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    value: Array


def find_runs(cells: Array, mesh: Mesh) -> Runs:
    """Run-length encode each row of `cells`, shape (ny, nx). Consecutive equal rows are merged."""
    distinct_rows = np.flatnonzero(np.r_[True, (cells[1:] != cells[:-1]).any(axis=1)])
    rows = cells[distinct_rows]
    is_start = np.ones(rows.shape, bool)
    is_start[:, 1:] = rows[:, 1:] != rows[:, :-1]
    starts = np.flatnonzero(is_start)
    row, column = np.divmod(starts, mesh.nx)
    lengths = np.diff(starts, append=rows.size)
    x, y = mesh.x_edges, mesh.y_edges[np.r_[distinct_rows, mesh.ny]]
    return Runs(x[column], x[column + lengths], y[row], y[row + 1], rows[row, column])


def convert_runs_to_quads(runs: Runs) -> tuple[Floats, Floats, Array]:
    """Return x and y, shape (2, n_quads + 1), and values, shape (1, n_quads), of a one-row `QuadMesh`.

    A masked quad connects the end of each row to the start of the next, so no row needs padding. Odd rows
    are reversed, so that the connecting quads have zero width and cost nothing to draw.
    """
    row_ends = np.flatnonzero(np.r_[runs.bottom[1:] != runs.bottom[:-1], True])
    indices = np.arange(len(runs.value))
    row = np.searchsorted(row_ends, indices)
    is_reversed = row % 2 == 1
    order = np.where(is_reversed, np.r_[0, row_ends + 1][row] + row_ends[row] - indices, indices)
    start, stop = np.where(is_reversed, [runs.right[order], runs.left[order]], [runs.left, runs.right])
    x = np.insert(start, row_ends + 1, stop[row_ends])
    y = [np.insert(side, row_ends + 1, side[row_ends]) for side in (runs.bottom, runs.top)]
    is_connector = np.insert(np.zeros(len(order), bool), row_ends + 1, True)
    values = np.ma.masked_array(np.insert(runs.value[order], row_ends + 1, 0), is_connector)
    return np.array([x, x]), np.array(y), values[None, :-1]


def trace_boundaries(cells: Array, mesh: Mesh) -> Floats:
    """Return the polylines between unequal cells, shape (n_vertices, 2), each followed by a row of NaN.

    Each cell edge is traced once. Unlike contouring, that cannot interpolate a third class between two,
    and its cost depends on the length of the boundaries, not on the number of classes.
    """
    points, first, last = trace_polylines(cells)
    if min(mesh.shape) >= MIN_SMOOTHED_RESOLUTION:
        points = smooth_polylines(points, first, last)
    vertices = np.column_stack([mesh.to_data_coordinates(index, points[index]) for index in (0, 1)])
    return np.insert(vertices, last + 1, np.nan, axis=0)


def trace_polylines(cells: Array) -> tuple[Floats, Ints, Ints]:
    """Return the corners along the boundaries, shape (2, n), and each polyline's first and last index."""
    corners, lengths = _chain_edges(_find_edges(cells))
    last = np.cumsum(lengths) - 1
    return np.array(np.divmod(corners, cells.shape[1] + 1)[::-1], float), last - lengths + 1, last


def _find_edges(cells: Array) -> Ints:
    """Return the row-major indices of the two corners of each edge between unequal cells, shape (n, 2)."""
    nx = cells.shape[1]
    row, column = np.divmod(np.flatnonzero(cells[:, 1:] != cells[:, :-1]), max(nx - 1, 1))
    vertical = row * (nx + 1) + column + 1
    row, column = np.divmod(np.flatnonzero(cells[1:] != cells[:-1]), nx)
    horizontal = (row + 1) * (nx + 1) + column
    return np.column_stack([np.r_[vertical, horizontal], np.r_[vertical + nx + 1, horizontal + 1]])


def _chain_edges(edges: Ints) -> tuple[Ints, Ints]:
    """Join edges into polylines that are closed, or end at a junction or the border.

    Returns the concatenated corner indices of the polylines, and the number of corners in each.
    """
    # Edge e has the endpoints 2e and 2e + 1. Two endpoints are linked if no third is at their corner.
    corners = edges.ravel()
    order = np.argsort(corners)
    _, offsets, degrees = np.unique(corners[order], return_index=True, return_counts=True)
    first, second = order[offsets[degrees == 2]], order[offsets[degrees == 2] + 1]
    links = np.full(len(corners), -1)
    links[first], links[second] = second, first

    # A polyline enters an edge at one endpoint, and leaves it at the other.
    successors = links[np.arange(len(links)) ^ 1].tolist()
    entries: list[int] = []
    starts, is_used = [], bytearray(len(edges))

    def follow_edges(start_endpoints: Ints) -> None:
        for start in start_endpoints.tolist():
            if is_used[start >> 1]:
                continue
            starts.append(len(entries))
            entries.append(start)
            endpoint = successors[start]
            while endpoint >= 0 and endpoint != start:
                entries.append(endpoint)
                is_used[endpoint >> 1] = True
                endpoint = successors[endpoint]
            is_used[start >> 1] = True

    # Open polylines first, from their unlinked endpoints; the remaining edges form cycles.
    follow_edges(np.flatnonzero(links < 0))
    follow_edges(2 * np.flatnonzero(~np.frombuffer(is_used, bool)))
    entered = np.array(entries, np.intp)
    endpoints = np.insert(entered ^ 1, starts, entered[starts])
    return corners[endpoints], np.diff([*starts, len(entries)]) + 1


def smooth_polylines(points: Floats, first: Ints, last: Ints, is_fixed: Bools | None = None) -> Floats:
    """Apply Laplacian smoothing to `points`, shape (2, n), moving none by more than `MAX_DISPLACEMENT`.

    `first` and `last` index the endpoints of each polyline. Those of an open polyline are fixed, and so are
    the points in the mask `is_fixed`.
    """
    endpoints = np.array([1, 1j]) @ points[:, np.r_[first, last]]
    _, inverse, degrees = np.unique(endpoints, return_inverse=True, return_counts=True)
    # Two ends meet only in a cycle. A loop that starts and ends at a junction counts as open.
    is_closed = degrees[inverse[: len(first)]] == 2
    head, tail, fixed = first[is_closed], last[is_closed], np.r_[first[~is_closed], last[~is_closed]]
    if is_fixed is not None:
        fixed = np.r_[fixed, np.flatnonzero(is_fixed)]
    lower, upper, smoothed = points - MAX_DISPLACEMENT, points + MAX_DISPLACEMENT, points.copy()
    lower[:, fixed] = upper[:, fixed] = points[:, fixed]
    # Both coordinates in one flat array, which is faster to index. They adjoin only at endpoints.
    lower, upper, smoothed = lower.ravel(), upper.ravel(), smoothed.ravel()
    head, tail = (np.r_[indices, indices + points.shape[1]] for indices in (head, tail))
    after_head, before_tail = head + 1, tail - 1
    for _ in range(SMOOTHING_ITERATIONS):
        closing_values = (smoothed[before_tail] + 2 * smoothed[head] + smoothed[after_head]) * 0.25
        smoothed[1:-1] = (smoothed[:-2] + 2 * smoothed[1:-1] + smoothed[2:]) * 0.25
        smoothed[head] = smoothed[tail] = closing_values
        np.minimum(np.maximum(smoothed, lower, out=smoothed), upper, out=smoothed)
    return smoothed.reshape(points.shape)
