"""Recursive subdivision of a mesh, at a cost that follows the length of its boundaries and not its area.

Each tile is split into children. A child whose value is proven is written to the output. The others inherit
shorter candidate lists and are split in turn, down to single cells.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from knnviz._typing import Array, Bools, Ints
from knnviz.mesh.grid import Mesh
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import KeyBounds
from knnviz.mesh.tiling.children import create_children
from knnviz.mesh.tiling.geometry import CellSet, MeshGeometry, Size, divide_size
from knnviz.mesh.tiling.grid_index import GRID_TILES, build_grid_index
from knnviz.mesh.tiling.merging import CandidateMerger
from knnviz.mesh.tiling.planar_points import PlanarPoints
from knnviz.mesh.tiling.ranks import RankBounds
from knnviz.mesh.tiling.tiles import MAX_SHORT_LENGTH, Job, Tiles
from knnviz.mesh.tiling.vote_bounds import VoteBound
from knnviz.neighbors.parallel import map_in_threads

# Limits on the (child, candidate) pairs of a level.
MAX_FIRST_LEVEL_PAIRS = 2**23
MIN_THREADED_PAIRS = 2**20  # with fewer, the threads mostly wait for each other
# Limits on candidates.
MAX_LEVEL_CANDIDATES = 2**21  # a larger level is processed in halves, depth first, to limit memory
MAX_QUARTERED_CANDIDATES = 2**18  # a tile with a longer list has 4 children, not 16
MAX_QUARTERED_AREA = 64  # a tile of up to this many cells has 4 children too
MIN_QUARTERED_ENTRIES = 2**14  # so have short lists with more entries in all, which repay another level
MAX_STALLED_AREA = 1024  # tiles this small go to `predict` if they still list nearly every point,
MAX_STALLED_CANDIDATES = 2**18  # and have more candidates than this in all
MIN_TREE_CANDIDATES = 2**13  # subdividing a shorter list takes less time than building the model's k-d tree


class UnprovenCells(NamedTuple):
    indices: Ints
    """(cell,): into `mesh.points()`."""
    tied_classes: Ints | None = None
    """(slot, cell): classes that tie for the most votes and include the winner, padded with -1."""


def concatenate_indices(groups: list[UnprovenCells]) -> Ints:
    return np.concatenate([np.zeros(0, int), *(group.indices for group in groups)])


type BatchResult = tuple[Tiles | None, UnprovenCells | None]


class TileSubdivider:
    """Computes the value of each cell of a mesh, one level of tiles at a time.

    Attributes
    ----------
    values : array of shape (padded ny, padded nx, *value_shape)
        The output, padded to a multiple of `first_child_size`. It is valid outside the pending tiles and
        unproven cells.
    pending : list of Tiles
        The tiles that are still to be split.
    unproven_cells : list of UnprovenCells
        The cells whose values tiling does not determine.
    """

    allows_leaves = True
    """False for a subdivision that is to stop at tiles of a chosen size, so that it skips no size."""

    def __init__(
        self, bounds: KeyBounds, mesh: Mesh, vote_bound: VoteBound, required_cells: Ints | None = None
    ) -> None:
        """If `required_cells` holds flat indices, then the values of other cells may be wrong."""
        self.bounds, self.mesh, self.vote_bound = bounds, mesh, vote_bound
        self.geometry = MeshGeometry(mesh, bounds.cell_extents)
        self._required = None if required_cells is None else CellSet(mesh, required_cells)
        self.unproven_cells: list[UnprovenCells] = []
        self._merger: CandidateMerger | None = None
        self.pending = self._initialize_tiles()

    def fill_cells(self) -> tuple[Array, list[UnprovenCells]]:
        """Return the values (ny, nx, *value_shape), and the cells in which they are not valid."""
        self._merger = CandidateMerger.from_bounds(self.bounds, self.vote_bound)
        self._subdivide_while(self.pending, lambda _: True)
        values = np.ascontiguousarray(self.values[: self.mesh.ny, : self.mesh.nx])
        return values, self.unproven_cells

    def _create_tiles(self, size: Size, columns: Ints, rows: Ints, lengths: Ints, candidates: Ints) -> Tiles:
        """Create tiles that have retired no neighbor."""
        remaining_k = np.full(len(rows), self.vote_bound.params.k)
        votes = self.vote_bound.create_initial_votes(len(rows))
        points = self.vote_bound.create_retired_points(len(rows))
        return Tiles(size, columns, rows, lengths, candidates, remaining_k, votes, points)

    def _initialize_tiles(self) -> list[Tiles]:
        """Allocate `values`. Return the root tile or, with a grid index, tiles no larger than the grid's."""
        mesh, points, vote_bound = self.mesh, self.bounds.points, self.vote_bound
        grid, grid_tile_size = None, self._get_tile_size(GRID_TILES)
        if mesh.is_uniform and isinstance(points, PlanarPoints):
            origin = np.array([mesh.nx, mesh.ny]) / -2
            grid = build_grid_index(points, vote_bound.params.k, origin, grid_tile_size)
        candidates = grid.outer_candidates if grid else np.arange(self.bounds.point_count, dtype=np.int32)
        child_count = next((n for n in (64, 16) if n * len(candidates) <= MAX_FIRST_LEVEL_PAIRS), 4)
        width, height = divide_size(self._get_tile_size(1), child_count, self.geometry.mean_aspect)
        self.first_child_size = width, height
        nx, ny = -(-mesh.nx // width) * width, -(-mesh.ny // height) * height
        self.values = np.zeros((ny, nx, *vote_bound.value_shape), vote_bound.value_dtype)
        zero = np.zeros(1, int)
        root = self._create_tiles((nx, ny), zero, zero, zero + len(candidates), candidates)
        if not grid:
            return [root]

        # The root's list lacks the interior points, so its values and ties are wrong in dense tiles.
        # Finish the levels that overlap dense tiles first, so that those values are overwritten.
        width, height = grid_tile_size
        small_tiles = self._subdivide_while(
            [root], lambda tiles: tiles.size[0] > width or tiles.size[1] > height
        )
        self.unproven_cells = [UnprovenCells(cells.indices) for cells in self.unproven_cells]
        groups = []
        for tiles in small_tiles:
            grid_index = tiles.rows * tiles.size[1] // height, tiles.columns * tiles.size[0] // width
            groups.append(tiles.apply_mask(~grid.is_dense[grid_index]))
        rows, columns = np.nonzero(grid.is_dense)
        dense_tiles = self._create_tiles(grid_tile_size, columns, rows, grid.lengths, grid.candidates)
        groups.append(dense_tiles.apply_mask(self._has_required_cells(columns, rows, grid_tile_size)))
        return [tiles for tiles in groups if len(tiles)]

    def _get_tile_size(self, divisions: int) -> Size:
        """Return the smallest powers of two such that `divisions` tiles cover each axis of the mesh."""
        nx, ny = (1 << (-(-count // divisions) - 1).bit_length() for count in (self.mesh.nx, self.mesh.ny))
        return nx, ny

    def _has_required_cells(self, columns: Ints, rows: Ints, size: Size) -> Bools:
        """Mark the tiles that are not entirely in the padding, and may contain one of `required_cells`."""
        x, y = columns * size[0], rows * size[1]
        is_required = (x < self.mesh.nx) & (y < self.mesh.ny)
        if self._required:
            is_required &= self._required.find_overlapping_tiles(x, y, size)
        return is_required

    def _subdivide_while(self, groups: list[Tiles], predicate: Callable[[Tiles], bool]) -> list[Tiles]:
        """Split tiles recursively while `predicate` holds, the largest first. Return those that fail it."""
        remaining = []
        while groups:
            size = max((group.size for group in groups), key=math.prod)
            tiles = Tiles.concatenate_groups([group for group in groups if group.size == size])
            groups = [group for group in groups if group.size != size]
            if not predicate(tiles):
                remaining.append(tiles)
            elif (mask := self._select_tiles_to_predict(tiles)).any():
                cells = self._get_cell_indices(tiles.columns[mask], tiles.rows[mask], tiles.size)
                self.unproven_cells.append(UnprovenCells(cells))
                groups += [] if mask.all() else [tiles.apply_mask(~mask)]
            elif tiles.entry_count > MAX_LEVEL_CANDIDATES and len(tiles) > 32:
                for half in tiles.split_in_half():
                    remaining += self._subdivide_while([half], predicate)
            else:
                groups += self._process_level(tiles)
        return remaining

    def _select_tiles_to_predict(self, tiles: Tiles) -> Bools:
        """Mark the tiles with so many candidates per cell that `predict` is faster than subdivision."""
        area, max_length = math.prod(tiles.size), self.vote_bound.max_candidates_per_cell
        if self._merger:  # `predict` is slow on tied points
            return np.zeros(len(tiles), bool)
        if area <= MAX_STALLED_AREA and len(tiles.candidates) > MAX_STALLED_CANDIDATES:
            # Far from a tight cluster, the bounds of a curved norm may not separate any of its points.
            is_stalled = tiles.lengths > max(0.9 * self.bounds.point_count, 10 * max_length)
            if tiles.lengths[is_stalled].sum() > MAX_STALLED_CANDIDATES:
                return is_stalled
        return tiles.lengths > max(MIN_TREE_CANDIDATES, max_length * area)

    def _iter_jobs(self, tiles: Tiles) -> Iterator[Job]:
        if tiles.size[::-1] == self.values.shape[:2]:
            yield from tiles.iter_batches(self.first_child_size, None, self.allows_leaves)
            return
        is_quartered = (
            not self.allows_leaves
            or math.prod(tiles.size) <= MAX_QUARTERED_AREA
            or MIN_QUARTERED_ENTRIES < len(tiles.candidates) < MAX_SHORT_LENGTH * len(tiles)
            or tiles.lengths.max() > MAX_QUARTERED_CANDIDATES
        )
        child_count = 4 if is_quartered else 16
        for size, mask in self.geometry.group_by_child_size(
            tiles.columns, tiles.rows, tiles.size, child_count
        ):
            yield from tiles.iter_batches(size, mask, self.allows_leaves)

    def _process_level(self, tiles: Tiles) -> list[Tiles]:
        """Split `tiles` once. Return the groups of children to split again."""
        if self._merger:
            tiles = self._merger.merge_candidates(tiles, self.geometry)
        jobs, process_batch = list(self._iter_jobs(tiles)), partial(self._process_batch, tiles)
        pair_count = tiles.entry_count * math.prod(tiles.size) // math.prod(jobs[0][1])
        use_threads = len(jobs) > 1 and pair_count > MIN_THREADED_PAIRS
        results = map_in_threads(process_batch, jobs) if use_threads else list(map(process_batch, jobs))
        return self._collect_results(results)

    def _collect_results(self, results: list[BatchResult]) -> list[Tiles]:
        """Store the unproven cells, and return the children."""
        self.unproven_cells += [cells for _, cells in results if cells]
        return [children for children, _ in results if children is not None]

    def _process_batch(self, tiles: Tiles, job: Job) -> BatchResult:
        batch = TileBatch.from_tiles(tiles, job, self.geometry)
        if self._merger:
            batch = replace(batch, source_points=self._merger.sources)
        return self._evaluate_batch(batch)

    def _evaluate_batch(self, batch: TileBatch, ranks: RankBounds | None = None) -> BatchResult:
        """Write the values of a batch's children. Return the children to split and the cells to predict."""
        size = batch.child_size
        candidates = self.vote_bound.filter_candidates(self.bounds, batch, ranks)
        result = self.vote_bound.evaluate_batch(candidates, batch.retired_votes)
        if batch.is_leaf or self.values.dtype != float:
            self._write_values(result.values, batch.tile_columns, batch.tile_rows, size)
        elif len(
            proven := np.flatnonzero(result.proven)
        ):  # for floats, selecting costs less than writing all
            self._write_values(result.values[result.proven][None, None], *batch.locate_children(proven), size)

        is_unproven = (
            ~result.proven if candidates.ambiguous is None else ~result.proven | candidates.ambiguous
        )
        if not len(unproven := np.flatnonzero(is_unproven)):
            return None, None
        columns, rows = batch.locate_children(unproven)
        to_split, cells = self._has_required_cells(columns, rows, size), None
        if batch.is_leaf:
            tied_classes = result.get_tied_classes(unproven[to_split], candidates.ambiguous)
            return None, UnprovenCells((rows * self.mesh.nx + columns)[to_split], tied_classes)
        if result.unprovable is not None:
            to_predict = to_split & result.unprovable.take(unproven)
            cells = UnprovenCells(self._get_cell_indices(columns[to_predict], rows[to_predict], size))
            to_split ^= to_predict
        return create_children(candidates, result, unproven[to_split]) if to_split.any() else None, cells

    def _get_cell_indices(self, columns: Ints, rows: Ints, size: Size) -> Ints:
        """Return the indices in `mesh.points()` of the cells of tiles that overlap the mesh."""
        x = columns[:, None, None] * size[0] + np.arange(size[0])
        y = rows[:, None, None] * size[1] + np.arange(size[1])[:, None]
        return (y * self.mesh.nx + x)[(x < self.mesh.nx) & (y < self.mesh.ny)]

    def _write_values(self, values: Array, columns: Ints, rows: Ints, child_size: Size) -> None:
        """Write `TileResult.values` to the cells of all children. The unproven ones are overwritten later."""
        (row_count, _, tile_count), (width, height) = values.shape[:3], child_size
        strips = np.ascontiguousarray(values.swapaxes(1, 2).swapaxes(0, 1), self.values.dtype)
        strips = (strips.repeat(width, axis=2) if width > 1 else strips).reshape(tile_count, row_count, -1)
        # A strip is one row of cells of a tile. With a void dtype, NumPy copies it as a single item.
        strip_dtype = np.dtype((np.void, strips[0, 0].nbytes))
        output = self.values.reshape(len(self.values), -1).view(strip_dtype)
        output.reshape(-1, row_count, height, output.shape[1])[rows, :, :, columns] = strips.view(strip_dtype)
