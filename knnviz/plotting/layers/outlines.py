"""The regions of a grid of cells as simplified polylines and polygons, which share their vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.grid import Mesh
from knnviz.plotting.layers.geometry import MIN_SMOOTHED_RESOLUTION, smooth_polylines, trace_polylines

SIMPLIFICATION_TOLERANCE = 0.4
"""The maximum distance between a removed vertex and the segment that replaces it, in cells."""
MIN_CLEARANCE = 0.005
"""The minimum distance between a simplified segment and a cell center, in cells."""
OUTSIDE = -1
"""The value of the cells around the mesh."""


class Polylines(NamedTuple):
    """Polylines that end at junctions or are closed. All fields but `vertices` have shape (n_polylines,)."""

    vertices: Floats
    """Shape (n_vertices, 2), in data coordinates."""
    first: Ints
    last: Ints
    """With `first`, the indices of the endpoints in `vertices`."""
    first_corner: Ints
    last_corner: Ints
    """With `first_corner`, the row-major indices of the cell corners at the endpoints."""
    left: Ints
    right: Ints
    """With `left`, the values of the cells on each side."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """The outlines of the regions of equal `cells`, shape (ny, nx). They are computed on first use.

    Each polygon contains exactly the centers of the cells that have its value.
    """

    cells: Array
    mesh: Mesh
    is_uniform: bool = True
    """Whether the cells are displayed at equal sizes. Otherwise a diagonal line is displayed as a curve."""

    def get_boundaries(self) -> Floats:
        """Return the polylines between unequal cells, shape (n, 2), each followed by a row of NaN."""
        vertices, lengths = self._select_boundaries()
        return np.insert(vertices, lengths.cumsum(), np.nan, axis=0)

    def get_boundary_path(self, value: int) -> Path:
        """Return the boundaries with `value` on their left. Each boundary is in the path of one value."""
        vertices, lengths = self._select_boundaries(value)
        return _create_path(vertices, lengths, is_closed=False)

    def get_polygon_path(self, value: int) -> Path:
        """Return the closed rings around the cells equal to `value`. Those of holes run clockwise."""
        lines = self._polylines
        is_forward, is_backward = lines.left == value, lines.right == value
        starts = np.r_[lines.first[is_forward], lines.last[is_backward]]
        stops = np.r_[lines.last[is_forward], lines.first[is_backward]]
        order, ring_ends = _link_rings(
            np.r_[lines.first_corner[is_forward], lines.last_corner[is_backward]],
            np.r_[lines.last_corner[is_forward], lines.first_corner[is_backward]],
        )
        starts, stops = starts[order], stops[order]
        # The last vertex of a polyline is the first of the next, so only that of a ring is included.
        counts = np.abs(stops - starts)
        counts[ring_ends] += 1
        indices = _concatenate_ranges(starts, counts, np.sign(stops - starts))
        lengths = np.diff(counts.cumsum()[ring_ends], prepend=0)
        return _create_path(lines.vertices[indices], lengths, is_closed=True)

    def _select_boundaries(self, left_value: int | None = None) -> tuple[Floats, Ints]:
        lines = self._polylines
        is_selected = (lines.left != OUTSIDE) & (lines.right != OUTSIDE)
        if left_value is not None:
            is_selected &= lines.left == left_value
        lengths = (lines.last - lines.first + 1)[is_selected]
        return lines.vertices[_concatenate_ranges(lines.first[is_selected], lengths)], lengths

    @cached_property
    def _polylines(self) -> Polylines:
        mesh = self.mesh
        # The padding makes the border of the mesh a boundary too, which closes every region.
        cells = np.pad(
            self.cells.astype(np.promote_types(self.cells.dtype, np.int16)), 1, constant_values=OUTSIDE
        )
        corners, first, last = trace_polylines(cells)
        points = corners
        is_smoothed = min(mesh.shape) >= MIN_SMOOTHED_RESOLUTION
        if is_smoothed:
            is_on_border = ((corners == 1) | (corners == [[mesh.nx + 1], [mesh.ny + 1]])).any(axis=0)
            points = smooth_polylines(corners, first, last, is_on_border)
        # The centers of the cells beside the edge that starts at each vertex.
        steps = np.diff(corners, axis=1)
        midpoints, normals = corners[:, :-1] + steps / 2, np.array([-steps[1], steps[0]]) / 2
        centers = np.array([midpoints + normals, midpoints - normals])
        if is_smoothed and self.is_uniform:
            is_kept = _simplify_polylines(points, first, last, centers)
        else:
            is_kept = _find_turns(points, first, last)
        left, right = (cells[y, x] for x, y in centers[:, :, first].astype(int))
        vertices = [mesh.to_data_coordinates(index, points[index, is_kept] - 1) for index in (0, 1)]
        kept_indices = is_kept.cumsum() - 1
        corner_indices = (corners[1] * (mesh.nx + 3) + corners[0]).astype(int)
        return Polylines(
            np.column_stack(vertices),
            *(kept_indices[first], kept_indices[last]),
            *(corner_indices[first], corner_indices[last]),
            *(left, right),
        )


def _find_turns(points: Floats, first: Ints, last: Ints) -> Bools:
    """Return a mask of the endpoints, and of the `points` that are not inside an axis-parallel run."""
    is_constant = np.diff(points, axis=1) == 0
    is_kept = np.r_[True, ~(is_constant[:, 1:] & is_constant[:, :-1]).any(axis=0), True]
    is_kept[first] = is_kept[last] = True
    return is_kept


def _simplify_polylines(points: Floats, first: Ints, last: Ints, centers: Floats) -> Bools:
    """Return a mask of the `points`, shape (2, n), that Douglas-Peucker simplification keeps.

    `centers`, shape (2, 2, n - 1), holds the cell centers to the left and right of each edge. A segment
    replaces edges only if it separates their centers too. So no cell changes its region, and since two
    polylines pass between the same four centers only at a junction, they cannot cross.
    """
    is_kept = np.zeros(points.shape[1], bool)
    is_kept[first] = is_kept[last] = True
    starts, stops = first, last
    while (is_reducible := stops - starts > 1).any():
        starts, stops = starts[is_reducible], stops[is_reducible]
        is_valid, farthest = _check_segments(points, starts, stops, centers)
        splits = farthest[~is_valid]
        is_kept[splits] = True
        starts, stops = np.r_[starts[~is_valid], splits], np.r_[splits, stops[~is_valid]]
    # Splitting keeps many needless vertices on straight lines. Each pass tries every other remaining one.
    is_endpoint = np.zeros_like(is_kept)
    is_endpoint[first] = is_endpoint[last] = True
    for offset in (0, 1, 0, 1):
        kept = np.flatnonzero(is_kept)
        candidates = np.flatnonzero(~is_endpoint[kept])[offset::2]
        is_valid, _ = _check_segments(points, kept[candidates - 1], kept[candidates + 1], centers)
        is_kept[kept[candidates[is_valid]]] = False
    return is_kept


def _check_segments(points: Floats, starts: Ints, stops: Ints, centers: Floats) -> tuple[Bools, Ints]:
    """Return whether each segment can replace the vertices between its ends, and the farthest of them."""
    counts = stops - starts
    indices, offsets = _concatenate_ranges(starts, counts), counts.cumsum() - counts
    chords = points[:, stops] - points[:, starts]
    lengths = np.hypot(*chords)
    origins = points[:, starts].repeat(counts, axis=1)
    directions = (chords / np.maximum(lengths, 1e-12)).repeat(counts, axis=1)
    displacements = points[:, indices] - origins
    projections = (displacements * directions).sum(axis=0).clip(0, lengths.repeat(counts))
    distances = np.hypot(*(displacements - projections * directions))
    distances[offsets] = -1  # The start of a segment is never the farthest vertex.
    left, right = (directions[0] * y - directions[1] * x for x, y in centers[:, :, indices] - origins)
    is_valid = (distances <= SIMPLIFICATION_TOLERANCE) & (np.minimum(left, -right) >= MIN_CLEARANCE)
    # Among equal distances the most central vertex is selected, which bounds the number of iterations.
    scores = distances - 1e-9 * np.abs(2 * indices - (starts + stops).repeat(counts))
    is_farthest = scores == np.maximum.reduceat(scores, offsets).repeat(counts)
    return np.logical_and.reduceat(is_valid, offsets), np.maximum.reduceat(indices * is_farthest, offsets)


def _link_rings(start_corners: Ints, stop_corners: Ints) -> tuple[Ints, Ints]:
    """Join directed polylines into rings. Return their order, and the position of each ring's last in it."""
    # As many polylines start at a corner as stop there. Where two do, both pairings fill the same area.
    successors = np.empty(len(start_corners), int)
    successors[np.argsort(stop_corners, kind="stable")] = np.argsort(start_corners, kind="stable")
    next_index, visited = successors.tolist(), bytearray(len(successors))
    order: list[int] = []
    ring_ends = []
    for index in range(len(successors)):
        if not visited[index]:
            while not visited[index]:
                visited[index] = True
                order.append(index)
                index = next_index[index]
            ring_ends.append(len(order) - 1)
    return np.array(order, int), np.array(ring_ends, int)


def _concatenate_ranges(starts: Ints, counts: Ints, steps: Ints | int = 1) -> Ints:
    positions = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    return starts.repeat(counts) + positions * np.broadcast_to(steps, counts.shape).repeat(counts)


def _create_path(vertices: Floats, lengths: Ints, *, is_closed: bool) -> Path:
    codes = np.full(len(vertices), Path.LINETO)
    codes[lengths.cumsum() - lengths] = Path.MOVETO
    if is_closed:
        codes[lengths.cumsum() - 1] = Path.CLOSEPOLY
    path = Path(vertices, codes)
    path.should_simplify = False
    return path
