"""Tiles with their candidate lists, and their grouping into batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from knnviz._typing import Array, Bools, Ints
from knnviz.mesh.tiling.geometry import CELL_SIZE, Size

type Job = tuple[Ints, Size]
"""The indices of a batch of tiles, and the size of their children."""

MAX_SHORT_LENGTH = 40  # up to this list length, all pairs of candidates are compared
MIN_SHORT_ENTRIES = 2048  # with fewer in all, short lists share a batch with long ones

# Work is measured in (child, candidate) pairs.
MAX_BATCH_PAIRS = 2**19
BATCH_OVERHEAD_PAIRS = 2**15  # the fixed cost of a batch
MIN_WEIGHTED_WORK = 8  # per cell; weights take many arrays of one float per cell, which should stay cached
MAX_LEAF_PAIRS = 768  # a tile with at most this many (cell, candidate) pairs is split directly into cells


@dataclass(frozen=True, eq=False)
class Tiles:
    """Tiles of one size. Arrays have shape (tile,), unless stated otherwise.

    Invariant: in every cell of a tile, the k neighbors are the tile's retired neighbors and the nearest
    `remaining_k` training rows of its candidate list.
    """

    size: Size
    columns: Ints
    rows: Ints
    """The indices of each tile in the grid of tiles of this size."""
    lengths: Ints
    """The length of each candidate list."""
    candidates: Ints
    """(lengths.sum(),): the concatenated lists, as indices of unique points."""
    remaining_k: Ints
    """k minus the number of retired training rows."""
    retired_votes: Array
    """(tile, class + 1): the votes of the retired neighbors. For regression (tile, 1): their target sum."""
    retired_points: Ints
    """(tile, k - 1): the retired neighbors, padded with -1, if their weights vary. Otherwise (tile, 0)."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def list_starts(self) -> Ints:
        """The index in `candidates` at which each list starts."""
        return self.lengths.cumsum() - self.lengths

    @property
    def entry_count(self) -> int:
        """The number of point indices that the tiles store."""
        return self.candidates.size + self.retired_points.size

    @classmethod
    def concatenate_groups(cls, groups: Sequence[Self]) -> Self:
        """Concatenate groups of tiles of the same size."""
        if len(groups) == 1:
            return groups[0]
        arrays = (
            np.concatenate([getattr(group, field.name) for group in groups]) for field in fields(cls)[1:]
        )
        return cls(groups[0].size, *arrays)

    def apply_mask(self, mask: Bools) -> Tiles:
        """Return the tiles for which `mask` is true."""
        return Tiles(
            self.size,
            self.columns[mask],
            self.rows[mask],
            self.lengths[mask],
            self.candidates[mask.repeat(self.lengths)],
            self.remaining_k[mask],
            self.retired_votes[mask],
            self.retired_points[mask],
        )

    def split_in_half(self) -> list[Tiles]:
        """Return two groups with half of the tiles each."""
        in_first_half = np.arange(len(self)) < len(self) // 2
        return [self.apply_mask(in_first_half), self.apply_mask(~in_first_half)]

    def iter_batches(
        self, child_size: Size, mask: Bools | None = None, allows_leaves: bool = True
    ) -> Iterator[Job]:
        """Group the tiles, or those that `mask` selects, by the length of their lists.

        Children have `child_size`. With `allows_leaves`, they are cells where another level would cost more.
        """
        order = np.argsort(self.lengths)
        order = order if mask is None else order[mask[order]]
        lengths, (nx, ny) = self.lengths[order], self.size
        leaf_count = int(np.searchsorted(lengths, MAX_LEAF_PAIRS // (nx * ny), "right"))
        if child_size == CELL_SIZE or lengths[leaf_count:].sum() * nx * ny < BATCH_OVERHEAD_PAIRS:
            leaf_count = len(order)
        elif leaf_count * MAX_LEAF_PAIRS < BATCH_OVERHEAD_PAIRS:
            leaf_count = 0
        leaf_count *= allows_leaves
        short_count = int(np.searchsorted(lengths, MAX_SHORT_LENGTH, "right"))
        if lengths[leaf_count:short_count].sum() < MIN_SHORT_ENTRIES:
            short_count = 0
        work = lengths.copy()
        if retired_count := self.retired_points.shape[1]:
            work[:leaf_count] += max(retired_count // 2, MIN_WEIGHTED_WORK)
        start = 0
        for stop in sorted({leaf_count, short_count, len(order)}):
            size = CELL_SIZE if stop <= leaf_count else child_size
            child_count = nx * ny // (size[0] * size[1])
            max_work, max_padding = MAX_BATCH_PAIRS // child_count, BATCH_OVERHEAD_PAIRS // child_count
            while start < stop:
                # Extend the batch until it is full, or padding its short lists costs more than a new batch.
                next_work = work[start : min(stop, start + 1 + max_work // work[start])]
                padded_work = np.arange(1, len(next_work) + 1) * next_work
                fits = (padded_work <= max_work) & (padded_work - next_work.cumsum() <= max_padding)
                tile_count = max(1, int(np.count_nonzero(fits)))
                yield order[start : start + tile_count], size
                start += tile_count
