"""The geometry and the padded candidate lists of tiles that are processed together.

Arrays have the axes (candidate, child row, child column, tile), or broadcast to them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.mesh.tiling.geometry import CELL_SIZE, MeshGeometry, Size
from knnviz.mesh.tiling.tiles import MAX_SHORT_LENGTH, Job, Tiles
from knnviz.neighbors.parallel import split_into_blocks

MAX_RETIRED_PAIRS = 2**17  # at once, so that the temporary float64 arrays stay in the cache


@dataclass(frozen=True, eq=False)
class TileBatch:
    """Tiles of one size, each split into children of one size. See `AxisSplit` for centers and radii."""

    lists: Ints
    """(tile, candidate): indices of unique points, padded with -1."""
    candidates: Ints
    """(candidate, 1, 1, tile): the transpose of `lists`."""
    child_size: Size
    tile_columns: Ints
    tile_rows: Ints
    lengths: Ints
    remaining_k: Ints
    retired_votes: Array
    retired_points: Ints
    """As in `Tiles`."""
    center_x: Floats
    center_y: Floats
    """(tile,): relative to the center of the mesh."""
    offset_x: Floats
    offset_y: Floats
    """(child column, tile) and (child row, 1, tile): from the center of the tile to that of the child."""
    child_radius: tuple[Any, Any]
    """In x and y: scalars, or arrays with the shapes of the offsets."""
    tile_radius: tuple[Any, Any]
    """In x and y: scalars, or arrays of shape (tile,)."""
    columns: Ints
    rows: Ints
    """(child column, tile) and (child row, 1, tile): the indices of each child's first cell."""
    is_leaf: bool
    """Whether the children are single cells."""
    has_long_lists: bool
    """Whether the candidate axis, and not the tile axis, is the one to vectorize over."""
    source_points: Ints | None = None
    """`CandidateMerger.sources`, if the candidates may include merged points."""

    @classmethod
    def from_tiles(cls, tiles: Tiles, job: Job, geometry: MeshGeometry) -> Self:
        indices, child_size = job
        columns, rows = tiles.columns[indices], tiles.rows[indices]
        lengths, remaining_k = tiles.lengths[indices], tiles.remaining_k[indices]
        # The test for certain candidates reads entry `remaining_k + 1` of the sorted list, so it must exist.
        max_length = int(lengths.max())
        offsets = np.arange(max_length + int(max_length == remaining_k.max()))
        lists = tiles.candidates.take(tiles.list_starts[indices, None] + offsets, mode="clip").astype(np.intp)
        lists[offsets >= lengths[:, None]] = -1
        has_long_lists = len(offsets) > min(max(len(lists), MAX_SHORT_LENGTH), 255)
        candidates = lists.T[:, None, None]
        x = geometry.split_axis(0, columns, tiles.size[0], child_size[0])
        y = geometry.split_axis(1, rows, tiles.size[1], child_size[1])
        child_radius_y = y.child_radius if isinstance(y.child_radius, float) else y.child_radius[:, None]
        return cls(
            lists=lists,
            candidates=candidates if has_long_lists else candidates.copy(),
            child_size=child_size,
            tile_columns=columns,
            tile_rows=rows,
            lengths=lengths,
            remaining_k=remaining_k,
            retired_votes=tiles.retired_votes[indices],
            retired_points=tiles.retired_points[indices],
            center_x=x.center,
            center_y=y.center,
            offset_x=x.child_offset,
            offset_y=y.child_offset[:, None],
            child_radius=(x.child_radius, child_radius_y),
            tile_radius=(x.radius, y.radius),
            columns=x.starts,
            rows=y.starts[:, None],
            is_leaf=child_size == CELL_SIZE,
            has_long_lists=has_long_lists,
        )

    def locate_children(self, flat_indices: Ints) -> tuple[Ints, Ints]:
        """Convert indices into (child row, child column, tile) to the children's columns and rows."""
        row_count, (column_count, tile_count) = len(self.rows), self.columns.shape
        row, column, tile = np.unravel_index(flat_indices, (row_count, column_count, tile_count))
        return self.tile_columns[tile] * column_count + column, self.tile_rows[tile] * row_count + row

    def to_corners(self) -> Self:
        """Return a leaf batch whose cells are a lattice: each child lies between two adjacent lines of it."""
        return replace(
            self,
            offset_x=_get_corner_offsets(self.offset_x, self.child_radius[0]),
            offset_y=_get_corner_offsets(self.offset_y, self.child_radius[1]),
            child_radius=(0.0, 0.0),
            is_leaf=True,
        )

    def iter_retired(self) -> Iterator[Self]:
        """Yield batches whose candidates are consecutive groups of the `retired_points`."""
        width = int((self.retired_points >= 0).any(axis=0).sum())
        points = self.retired_points.T[:width, None, None].astype(np.intp, order="C")
        cell_count = len(self.offset_y) * len(self.offset_x) * len(self.lengths)
        for block in split_into_blocks(width, MAX_RETIRED_PAIRS // cell_count) if width else ():
            yield replace(self, candidates=points[block], has_long_lists=False)

    @property
    def memory_order(self) -> Literal["C", "F"]:
        """The layout in which the long axis is contiguous, where NumPy is fastest."""
        return "F" if self.has_long_lists else "C"

    def gather_values(self, table: Array) -> Array:
        """Return each candidate's entry of `table`, (point + 1,), whose last entry is for the padding.

        The columns of a 2-D table become the first axis of the result.
        """
        if self.has_long_lists:
            return table.take(self.candidates.T, axis=0).T
        values = table.take(self.candidates, axis=0)
        return values if table.ndim == 1 else values.transpose(4, 0, 1, 2, 3)

    def gather_coordinates(self, table: Floats) -> Floats:
        """Like `gather_values`, for a `table` without entries for merged points or for the padding."""
        return (self if self.source_points is None else self._source_batch).gather_values(table)

    @cached_property
    def _source_batch(self) -> Self:
        assert self.source_points is not None
        return replace(self, candidates=self.gather_values(self.source_points))

    def allocate_array(self, dtype: Any) -> Array:
        """Return an uninitialized array of shape (candidate, child row, child column, tile)."""
        shape = len(self.candidates), len(self.offset_y), len(self.offset_x), len(self.center_x)
        return np.empty(shape, dtype, self.memory_order)


def _get_corner_offsets(offsets: Floats, radius: Any) -> Floats:
    """Return the offsets of each child's first cell and of the tile's last, unless the children are cells."""
    if isinstance(radius, float) and radius == 0:
        return offsets
    return np.concatenate([offsets - radius, (offsets + radius)[-1:]])
