"""Search for many neighbors in a plane: each query scans the leaves of points that are nearest to it.

A k-d tree updates a heap for each neighbor; selection from a fixed number of candidates is vectorized.
Private functions take coordinates with the features on the first axis, and compare squares for a power of 2.
"""

import math

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.neighbors.parallel import map_in_threads, split_into_blocks

TILE_SIZE = 16  # queries that share a preselection of leaves
LEAVES_PER_QUERY = 12
CANDIDATES_PER_NEIGHBOR = 3  # with fewer, many queries have a neighbor in a leaf that they do not scan
SPARE_COUNT = 6  # further neighbors, which absorb ties at the last distance
BLOCK_CANDIDATES = 2**17


class LeafScan:
    """Searches `coordinates` (points, 2) for `count` neighbors. `power` must be 1, 2 or infinity."""

    def __init__(self, coordinates: Floats, power: float, count: int) -> None:
        self.power, self.count = power, count
        self._indices, points = _partition_rows(
            coordinates, count * CANDIDATES_PER_NEIGHBOR / LEAVES_PER_QUERY
        )
        self._boxes = np.stack([points.min(axis=2), points.max(axis=2)])
        """(low or high, features, leaves)."""
        self._points = np.where(self._indices < len(coordinates), points, np.inf)

    def find_nearest(self, queries: Floats) -> tuple[Floats, Ints, Bools]:
        """Return the distances and the indices, (queries, count), and whether they are exact, (queries,)."""
        tile_rows, tiles = _partition_rows(queries, TILE_SIZE)
        shape = tile_rows.size, self.count
        distance, indices, is_exact = np.empty(shape), np.empty(shape, np.intp), np.empty(shape[0], bool)

        def search_block(block: slice) -> None:
            rows = tile_rows[block].ravel()
            distance[rows], indices[rows], is_exact[rows] = self._scan_tiles(tiles[:, block])

        block_size = BLOCK_CANDIDATES // (TILE_SIZE * CANDIDATES_PER_NEIGHBOR * self.count)
        map_in_threads(search_block, split_into_blocks(len(tile_rows), block_size))
        return distance[: len(queries)], indices[: len(queries)], is_exact[: len(queries)]

    def _scan_tiles(self, tiles: Floats) -> tuple[Floats, Ints, Bools]:
        """Return the result of `find_nearest` for `tiles`, (features, tiles, queries)."""
        leaves, leaf_bound = self._select_leaves(tiles[..., None])
        differences = self._points.take(leaves, axis=1).reshape(2, len(leaves), -1)
        differences -= tiles.reshape(2, -1, 1)
        pairwise = self._compute_norms(differences)
        columns, bound = _select_smallest(pairwise, self.count + SPARE_COUNT)
        distance = _take_columns(pairwise, columns)
        if len(unsorted := np.flatnonzero((distance[:, 1:] < distance[:, :-1]).any(axis=1))):
            order = unsorted[:, None], distance[unsorted].argsort(axis=1, kind="stable")
            distance[unsorted], columns[unsorted] = distance[order], columns[order]
        distance, columns = distance[:, : self.count], columns[:, : self.count]
        is_exact = distance[:, -1] <= np.minimum(bound, leaf_bound)
        indices = _take_columns(self._indices.take(leaves, axis=0).reshape(pairwise.shape), columns)
        return np.sqrt(distance) if self.power == 2 else distance, indices, is_exact

    def _select_leaves(self, tiles: Floats) -> tuple[Ints, Floats]:
        """Return the leaves to scan, (queries, leaves), and a lower bound of the distance to the others."""
        leaf_count = math.ceil(CANDIDATES_PER_NEIGHBOR * self.count / self._indices.shape[1])
        gaps = self._measure_gaps(tiles.min(axis=2), tiles.max(axis=2), self._boxes[:, :, None])
        # The leaves that a tile overlaps, and a margin as wide as that around a query.
        overlap_count = np.count_nonzero(gaps == 0) / len(gaps)
        tile_leaf_count = math.ceil((math.sqrt(overlap_count) + math.sqrt(leaf_count)) ** 2) + 1
        tile_leaves, tile_bound = _select_smallest(gaps, min(tile_leaf_count, gaps.shape[1] - 1))
        gaps = self._measure_gaps(tiles, tiles, self._boxes.take(tile_leaves[:, None], axis=2))
        columns, bound = _select_smallest(gaps.reshape(-1, gaps.shape[2]), leaf_count)
        leaves = _take_columns(tile_leaves, columns.reshape(len(tile_leaves), -1)).reshape(columns.shape)
        return leaves, np.minimum(bound, tile_bound.repeat(tiles.shape[2]))

    def _measure_gaps(self, low: Floats, high: Floats, boxes: Floats) -> Floats:
        """Return the distances from the boxes between `low` and `high` to `boxes`."""
        gaps = boxes[0] - high
        np.maximum(gaps, low - boxes[1], out=gaps)
        return self._compute_norms(np.maximum(gaps, 0, out=gaps))

    def _compute_norms(self, differences: Floats) -> Floats:
        """Reduce the first axis of `differences`, in place."""
        x, y = (np.square if self.power == 2 else np.abs)(differences, out=differences)
        return (np.maximum if self.power == math.inf else np.add)(x, y, out=x)


def _select_smallest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the columns of the `count` smallest `values` in each row, and a lower bound of the others.

    Replacing the lowest bits of each value by its column is several times faster than `argpartition`.
    Values must not be negative. Those that differ only in these bits are in arbitrary order.
    """
    mask = (1 << (values.shape[1] - 1).bit_length()) - 1
    keys = values.view(np.int64) & ~mask
    keys |= np.arange(values.shape[1])
    keys.partition(count, axis=1)
    return np.sort(keys[:, :count], axis=1) & mask, (keys[:, count] & ~mask).view(float)


def _take_columns(values: Array, columns: Ints) -> Array:
    """`np.take_along_axis` for axis 1, but faster."""
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])


def _partition_rows(points: Floats, size: float) -> tuple[Ints, Floats]:
    """Split `points` at medians into equal groups of about `size`, after padding them with copies of rows.

    Return the indices, (groups, size), which are at least ``len(points)`` for copies, and the coordinates.
    """
    depth = max(0, round(math.log2(len(points) / size)))
    indices = np.arange(math.ceil(len(points) / 2**depth) * 2**depth)
    copied_rows = np.linspace(0, len(points) - 1, len(indices) - len(points), dtype=np.intp)
    columns = np.concatenate([points, points[copied_rows]]).T.copy()
    for level in range(depth):
        groups = columns.reshape(2, 2**level, -1)
        width, height = np.ptp(groups, axis=2)
        order = np.where((width > height)[:, None], *groups).argpartition(groups.shape[2] // 2, axis=1)
        order = (order + groups.shape[2] * np.arange(2**level)[:, None]).ravel()
        indices, columns = indices.take(order), columns.take(order, axis=1)
    return indices.reshape(2**depth, -1), columns.reshape(2, 2**depth, -1)
