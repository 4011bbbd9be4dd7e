"""A grid of bins that gives the candidate lists of small tiles directly, where the points are dense.

A tile is *dense* if each of its bins has k points within a few bins, so that all its neighbors are within a
known margin of at most one tile. A point is *interior* if its tile and the eight adjacent ones are dense. It
is then a neighbor of no cell outside the dense tiles.
"""

from dataclasses import dataclass

import numpy as np

from knnviz._typing import Bools, Floats, Ints
from knnviz.mesh.tiling.geometry import Size
from knnviz.mesh.tiling.planar_points import PlanarPoints
from knnviz.neighbors.metric_transform import compute_norm

# Counts along one axis.
GRID_TILES = 32
TILE_BINS = 8  # also the maximum margin
GRID_BINS = GRID_TILES * TILE_BINS  # a flat bin index fits in 16 bits, which NumPy sorts in linear time

MIN_POINT_COUNT = 20_000  # with fewer points, the index costs more than it saves


@dataclass(frozen=True, eq=False)
class GridIndex:
    is_dense: Bools
    """(tile row, tile column)."""
    lengths: Ints
    """(dense tile,): the length of each candidate list, in row-major order of the tiles."""
    candidates: Ints
    """(lengths.sum(),): the concatenated lists."""
    outer_candidates: Ints
    """The points that are not interior: one candidate list for all other tiles."""


def build_grid_index(points: PlanarPoints, k: int, origin: Floats, tile_size: Size) -> GridIndex | None:
    """Return the index, or None if there are few points, the plane is degenerate or no tile is interior.

    `origin` is the first corner of the grid, in cells from the center of the mesh.
    """
    bins_to_plane = points.steps * tile_size / TILE_BINS
    if len(points.u) < MIN_POINT_COUNT or not np.linalg.cond(bins_to_plane) < 1e6:
        return None
    plane_to_bins = np.linalg.inv(bins_to_plane)
    x, y = (
        u_factor * points.u + v_factor * points.v - start
        for (u_factor, v_factor), start in zip(plane_to_bins, origin * TILE_BINS / tile_size, strict=True)
    )
    in_grid = (x >= 0) & (x < GRID_BINS) & (y >= 0) & (y < GRID_BINS)
    indices = np.flatnonzero(in_grid).astype(np.int32)
    bins = y[in_grid].astype(np.uint16) * GRID_BINS + x[in_grid].astype(np.uint16)
    bin_counts = np.bincount(bins, minlength=GRID_BINS**2)

    radii = _compute_search_radii(bin_counts.reshape(GRID_BINS, GRID_BINS), k)
    margins = _compute_margins(points, bins_to_plane, plane_to_bins, radii)
    # The margins of the outermost tiles would extend past the grid.
    is_dense = np.pad((margins[:, 1:-1, 1:-1] <= TILE_BINS).all(axis=0), 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(is_dense, 1), (3, 3))
    is_interior_bin = windows.all(axis=(2, 3)).repeat(TILE_BINS, axis=0).repeat(TILE_BINS, axis=1)
    if not is_interior_bin.any():
        return None
    is_interior = np.zeros_like(in_grid)
    is_interior[indices] = is_interior_bin.ravel()[bins]
    sorted_indices = indices[np.argsort(bins, kind="stable")]
    lengths, ranks = _collect_candidates(is_dense, margins[:, is_dense].astype(int), bin_counts)
    return GridIndex(is_dense, lengths, sorted_indices[ranks], np.flatnonzero(~is_interior).astype(np.int32))


def _compute_search_radii(bin_counts: Ints, k: int) -> Ints:
    """Return, per tile, the least r such that the (2r + 1)² bins around each of its bins hold k points.

    The result is `TILE_BINS` if no smaller r suffices.
    """
    sums = np.pad(bin_counts, TILE_BINS).cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    radii = np.zeros(bin_counts.shape, np.int8)
    for radius in range(TILE_BINS):
        low_start, high_start = TILE_BINS - radius - 1, TILE_BINS + radius
        low, high = slice(low_start, low_start + GRID_BINS), slice(high_start, high_start + GRID_BINS)
        radii += sums[high, high] - sums[low, high] - sums[high, low] + sums[low, low] < k
    return radii.reshape(GRID_TILES, TILE_BINS, GRID_TILES, TILE_BINS).max(axis=(1, 3))


def _compute_margins(
    points: PlanarPoints, bins_to_plane: Floats, plane_to_bins: Floats, radii: Ints
) -> Floats:
    """Return (axis, tile row, tile column): how many bins outside a tile its neighbors can lie."""
    power = points.power
    diagonal = compute_norm(np.array([[1, 1], [1, -1]]) @ bins_to_plane.T, power).max()
    max_key = ((radii + 1) * diagonal) ** power + np.ptp(points.residual) + 4 * points.key_error.max()
    # By Hölder's inequality, a unit distance spans at most the dual norm of a row of `plane_to_bins`.
    bins_per_unit = compute_norm(plane_to_bins, power / (power - 1) if power > 1 else np.inf)
    # The 1e-3 covers points that rounding assigns to an adjacent bin.
    return np.ceil(bins_per_unit[:, None, None] * max_key ** (1 / power) + 1e-3)


def _collect_candidates(is_dense: Bools, margins: Ints, bin_counts: Ints) -> tuple[Ints, Ints]:
    """Return the length of each dense tile's list, and the concatenated lists as ranks in bin order.

    `margins` is (axis, dense tile). Each row of bins within the margins contributes one run of ranks.
    """
    rows, columns = np.nonzero(is_dense)
    margin_x, margin_y = margins[:, :, None]
    row_offsets = np.arange(-TILE_BINS, 2 * TILE_BINS)
    first_bins = (rows[:, None] * TILE_BINS + row_offsets) * GRID_BINS + columns[:, None] * TILE_BINS
    bin_starts = np.append(0, bin_counts.cumsum())
    run_starts = bin_starts[first_bins - margin_x]
    in_margin = (row_offsets >= -margin_y) & (row_offsets < TILE_BINS + margin_y)
    run_lengths = (bin_starts[first_bins + TILE_BINS + margin_x] - run_starts) * in_margin
    shifts = run_starts.ravel() - (run_lengths.cumsum() - run_lengths.ravel())
    ranks = shifts.astype(np.int32).repeat(run_lengths.ravel()) + np.arange(run_lengths.sum(), dtype=np.int32)
    return run_lengths.sum(axis=1), ranks
