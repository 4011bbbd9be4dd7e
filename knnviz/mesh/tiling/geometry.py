"""The positions and shapes of tiles, which do not depend on their candidates."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from knnviz._typing import Bools, Floats, Ints
from knnviz.mesh.grid import Mesh

type Size = tuple[int, int]
"""The width and height of a tile, in cells."""

CELL_SIZE = (1, 1)
MAX_SQUARE_ASPECT = 2  # log2 of the largest ratio of its sides at which a cell counts as square
MAX_ASPECT = 64  # log2; the aspect of a cell whose other side does not separate any points
CELL_SET_BLOCK = 8  # the side of the blocks to which a `CellSet` is rounded


class AxisSplit(NamedTuple):
    """The geometry of tiles and their children along one axis, in units of the mean cell size.

    A center is the midpoint between the outermost cell centers, and a radius is half their distance. On a
    uniform axis the radii are scalars and the tile dimension of `child_offset` has length 1.
    """

    center: Floats
    """(tile,): relative to the center of the mesh."""
    radius: Any
    """(tile,)."""
    child_offset: Floats
    """(child, tile): from the center of the tile to that of the child."""
    child_radius: Any
    """(child, tile)."""
    starts: Ints
    """(child, tile): the index of the child's first cell."""


class MeshGeometry:
    """The cells of a mesh. An *aspect* is log2(width / height) in the model's metric, rounded."""

    def __init__(self, mesh: Mesh, cell_extents: Floats) -> None:
        """`cell_extents` is the width and height of the mean cell in the model's metric."""
        width, height = (math.log2(extent) if extent else -10_000 for extent in cell_extents.tolist())
        self._log_ratio = width - height
        self._cell_counts = mesh.nx, mesh.ny
        self._centers: tuple[Floats | None, Floats | None] = None, None
        """The x and y of the cell centers, in mean cell sizes from the mesh center; None if uniform."""
        self._edges = None
        if not mesh.is_uniform:
            self._edges = mesh.x_edges / mesh.step[0], mesh.y_edges / mesh.step[1]
            self._centers = (
                (mesh.x - np.mean(mesh.xlim)) / mesh.step[0],
                (mesh.y - np.mean(mesh.ylim)) / mesh.step[1],
            )
        # On a nonuniform axis, the mean cell is typical only if the other axis separates no points.
        is_typical = mesh.is_uniform or not cell_extents.all()
        self.mean_aspect = int(_round_aspects(np.array(self._log_ratio))) if is_typical else 0

    def split_axis(self, axis: int, tile_indices: Ints, tile_size: int, child_size: int) -> AxisSplit:
        """Divide tiles of `tile_size` cells into children of `child_size` cells.

        On a nonuniform axis, padding cells past the end of the mesh repeat its last center.
        """
        starts = tile_indices * tile_size + np.arange(0, tile_size, child_size)[:, None]
        if (cell_centers := self._centers[axis]) is None:
            offsets = np.arange((child_size - tile_size) / 2, tile_size / 2, child_size)[:, None]
            centers = starts[0] + (tile_size - self._cell_counts[axis]) / 2
            return AxisSplit(centers, (tile_size - 1) / 2, offsets, (child_size - 1) / 2, starts)
        first, last = (cell_centers.take(cells, mode="clip") for cells in (starts, starts + child_size - 1))
        centers, radii = (first[0] + last[-1]) / 2, (last[-1] - first[0]) / 2
        child_radii = (last - first) / 2 if child_size > 1 else 0.0
        return AxisSplit(centers, radii, (first + last) / 2 - centers, child_radii, starts)

    def group_by_child_size(
        self, columns: Ints, rows: Ints, size: Size, child_count: int
    ) -> list[tuple[Size, Bools | None]]:
        """Return each child size that suits the middle cell of some tiles, with their mask; None for all."""
        if self._edges is None:
            return [(divide_size(size, child_count, self.mean_aspect), None)]
        widths, heights = (
            np.diff(edges).take(indices * length + length // 2, mode="clip").clip(1e-300)
            for edges, indices, length in zip(self._edges, (columns, rows), size, strict=True)
        )
        aspects = _round_aspects(self._log_ratio + np.log2(widths) - np.log2(heights))
        aspects_by_size = defaultdict(list)
        for aspect in np.unique(aspects).tolist():
            aspects_by_size[divide_size(size, child_count, aspect)].append(aspect)
        return [(child_size, np.isin(aspects, values)) for child_size, values in aspects_by_size.items()]


def _round_aspects(aspects: Floats) -> Ints:
    return (aspects.clip(-MAX_ASPECT, MAX_ASPECT).round() * (np.abs(aspects) > MAX_SQUARE_ASPECT)).astype(int)


def divide_size(size: Size, child_count: int, cell_aspect: int) -> Size:
    """Return the size of at most `child_count` children, by halving the longer side repeatedly.

    The sides are measured in the model's metric, since only a long side separates the candidates.
    """
    nx, ny = size
    for _ in range(child_count.bit_length() - 1):
        is_wide = nx > 1 and (ny == 1 or nx * 2.0**cell_aspect >= ny)
        nx, ny = (nx // 2, ny) if is_wide else (nx, max(1, ny // 2))
    return nx, ny


class CellSet:
    """A summed-area table of the blocks of a mesh that contain any of `cell_indices`."""

    def __init__(self, mesh: Mesh, cell_indices: Ints) -> None:
        rows, columns = np.divmod(cell_indices, mesh.nx)
        is_occupied = np.zeros((mesh.ny // CELL_SET_BLOCK + 2, mesh.nx // CELL_SET_BLOCK + 2), np.int32)
        is_occupied[rows // CELL_SET_BLOCK + 1, columns // CELL_SET_BLOCK + 1] = 1
        self._sums = is_occupied.cumsum(axis=0).cumsum(axis=1)

    def find_overlapping_tiles(self, x: Ints, y: Ints, size: Size) -> Bools:
        """Mark the tiles, with their first cells at `x` and `y`, that overlap such a block."""
        sums = self._sums
        (left, right), (bottom, top) = (
            np.minimum([start // CELL_SET_BLOCK, (start + length - 1) // CELL_SET_BLOCK + 1], count - 1)
            for start, length, count in zip((x, y), size, sums.shape[::-1], strict=True)
        )
        return sums[top, right] - sums[top, left] > sums[bottom, right] - sums[bottom, left]
