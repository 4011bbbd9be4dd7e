"""Classification of each candidate as a neighbor of all cells of a child, of none, or as undecided."""

from functools import cached_property, reduce
from typing import Any

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import PADDING_KEY, KeyBounds, LinearBounds
from knnviz.mesh.tiling.planar_points import SpatialPoints
from knnviz.mesh.tiling.ranks import (
    RankBounds,
    compare_pairs,
    gather_row_counts,
    get_min_int_dtype,
    rank_candidates,
)
from knnviz.mesh.tiling.tiles import MAX_SHORT_LENGTH
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE

MIN_CELLS_PER_AMBIGUOUS = 1000  # `predict` on one cell in this many costs less than vote bounds on all
MAX_PACKED_COUNT = (
    127  # the bits of a larger count would change a float64 distance by over a quarter tolerance
)
MAX_CELLS_PER_TIE = 30  # with fewer tied cells, `predict` on them costs less than exact distances in all
GROUPS_PER_NEIGHBOR = 5  # in an overestimate of the k-th key
COARSE_RATIO = 2  # with more possible candidates than this per remaining neighbor, hardly any is certain


class CandidateFilter:
    """The certain and possible candidates of each child in a batch.

    A candidate precedes another in every cell of a child if its `upper` is below the other's `lower`. All
    counts are of training rows: a candidate with duplicates counts once for each. Masks and bounds have the
    axes (candidate, child row, child column, tile), and counts have the last three.

    Attributes
    ----------
    certain : bool array
        True only if all rows of the candidate are neighbors of every cell of the child.
    possible : bool array
        False only if the candidate is a neighbor of no cell of the child.
    lower, upper : array
        Bounds on the keys, or on the ranks.
    sentinel : scalar
        A value above every real candidate's `upper`.
    is_coarse : bool
        Whether the children are so large that the search for certain candidates was skipped.
    ambiguous : bool array or None
        If not None, the ranks are exact in all cells but these, and no result is valid in these.
    """

    def __init__(
        self,
        bounds: KeyBounds,
        batch: TileBatch,
        row_counts: Ints | None,
        needs_distances: bool,
        keeps_kth: bool,
        ranks: RankBounds | None = None,
    ) -> None:
        """`row_counts` is (point + 1,), or None if every point is one row.

        With `keeps_kth`, a candidate that may be the k-th neighbor is certain only in a leaf batch. `ranks`
        is the result of `rank_candidates`, if it is known.
        """
        self.bounds, self.batch = bounds, batch
        self.lower: Array
        self.upper: Array
        self.sentinel: Any = np.float32(PADDING_KEY)
        self.row_counts = counts = gather_row_counts(batch, row_counts)
        self.max_row_count = len(batch.candidates) if counts is None else int(counts.sum(axis=0).max())
        self.count_dtype = get_min_int_dtype(self.max_row_count + 1)
        self.remaining_k = batch.remaining_k.astype(self.count_dtype)
        self._certain_k = self.remaining_k - (keeps_kth and not batch.is_leaf)
        self._packed_masks: dict[int, tuple[Bools, Array]] = {}
        self.is_coarse = False
        self.ambiguous: Bools | None = None
        is_short = len(batch.candidates) <= MAX_SHORT_LENGTH
        uses_distances = self._prefers_distances(is_short, needs_distances)
        if ranks:
            self.certain, self.possible = self._filter_by_ranks(ranks)
        elif uses_distances:
            self.certain, self.possible = self._filter_by_distances()
        elif is_short:
            self.certain, self.possible = self._filter_by_ranks(
                rank_candidates(bounds, batch, self.row_counts)
            )
        else:
            self.lower, self.upper = bounds.compute_key_bounds(batch)
            self.certain, self.possible = self._filter_by_sorting()
        if self.has_cell_distances and not uses_distances and self.ambiguous is None and row_counts is None:
            # Keys have a wider tolerance than the model, which matters far from all points.
            has_tie = self.count_rows(self.possible) > self.remaining_k
            if np.count_nonzero(has_tie) * MAX_CELLS_PER_TIE > has_tie.size:
                self.certain, self.possible = self._filter_by_distances()

    @cached_property
    def undecided(self) -> Bools:
        """The candidates that are possible but not certain."""
        return self.possible if self.is_coarse else self.possible ^ self.certain

    @cached_property
    def undecided_count(self) -> Ints:
        """The number of undecided rows."""
        return self.count_rows(self.undecided)

    @cached_property
    def undecided_k(self) -> Ints:
        """The number of neighbors that come from the undecided rows."""
        return self.remaining_k if self.is_coarse else self.remaining_k - self.count_rows(self.certain)

    @property
    def has_cell_distances(self) -> bool:
        """Whether `cell_distances` is available."""
        return self.batch.is_leaf and self.bounds.cell_distances is not None

    @cached_property
    def cell_distances(self) -> tuple[Floats, Floats]:
        """In a leaf batch, the model's distances and the rounding error of each cell's."""
        assert self.bounds.cell_distances
        queries, error = self._queries
        return self.bounds.cell_distances.compute_distances(self.batch, queries), error

    @cached_property
    def _queries(self) -> tuple[list[Floats], Floats]:
        assert self.bounds.cell_distances
        return self.bounds.cell_distances.compute_queries(self.batch)

    @cached_property
    def distance_groups(self) -> list[tuple[TileBatch, Floats]]:
        """In a leaf batch, the candidates and any retired points, each with the model's distances."""
        assert self.bounds.cell_distances
        compute_distances, (queries, _) = self.bounds.cell_distances.compute_distances, self._queries
        retired = [(batch, compute_distances(batch, queries)) for batch in self.batch.iter_retired()]
        return [(self.batch, self.cell_distances[0]), *retired]

    @cached_property
    def min_distance(self) -> Floats:
        """In a leaf batch, the model's distance from each cell to its nearest neighbor."""
        return reduce(np.minimum, (distances.min(axis=0) for _, distances in self.distance_groups))

    def count_rows(self, mask: Bools) -> Ints:
        """Return the number of training rows that `mask` selects in each child."""
        if self.row_counts is not None:
            return self.sum_values(mask, self.row_counts[None])[0]
        counts = np.bitwise_count(self._get_packed_mask(mask)) if self.batch.has_long_lists else mask
        return counts.view(np.int8).sum(axis=0, dtype=self.count_dtype)

    def multiply_by_row_counts(self, values: Array) -> Array:
        """Convert values per training row to values per candidate."""
        return values if self.row_counts is None else values * self.row_counts

    def sum_values(self, weights: Array, values: Array) -> Array:
        """Sum `values` (slot, candidate, 1, 1, tile) over the candidates, with `weights` or a mask.

        The result has shape (slot, child row, child column, tile).
        """
        dtype = np.result_type(weights, values, self.count_dtype)
        if not self.batch.has_long_lists or (weights.dtype == float and weights.flags.c_contiguous):
            if weights.dtype == float:  # without the temporary array
                return np.einsum("cyxt,sct->syxt", weights, values[:, :, 0, 0].astype(float))
            return (_view_as_numeric(weights) * _view_as_numeric(values)).sum(axis=1, dtype=dtype)
        if weights.dtype == values.dtype == bool:
            intersection = self._get_packed_mask(weights) & _pack_bits(values.swapaxes(0, 1)).swapaxes(0, 1)
            return np.bitwise_count(intersection).view(np.int8).sum(axis=1, dtype=dtype)
        tile_values = values[:, :, 0, 0].transpose(0, 2, 1)
        sums = np.einsum("txyc,stc->syxt", weights.T.astype(dtype), tile_values.astype(dtype, order="C"))
        return np.ascontiguousarray(sums)

    def compute_class_minima(self, keys: Array, membership: Bools) -> Array:
        """Return the minimum of `keys` (`lower` or `upper`) in each class, or `sentinel` if it is absent.

        `membership` is (slot, candidate, 1, 1, tile), and the result (slot, child row, child column, tile).
        """
        floors = self.create_mask_floor(membership)
        if self.batch.has_long_lists:
            return np.stack([np.maximum(keys, np.asfortranarray(floor)).min(axis=0) for floor in floors])
        return np.maximum(keys, floors).min(axis=1)

    def create_mask_floor(self, mask: Bools) -> Array:
        """Return `floor`: ``maximum(keys, floor)`` is the key where `mask` is true, else `sentinel`."""
        return (1 - 2 * mask.view(np.int8)) * self.sentinel

    def _get_packed_mask(self, mask: Bools) -> Array:
        """Cache the packed mask by `id`; the stored reference prevents reuse of that `id`."""
        if id(mask) not in self._packed_masks:
            self._packed_masks[id(mask)] = mask, _pack_bits(mask)
        return self._packed_masks[id(mask)][1]

    def _prefers_distances(self, is_short: bool, needs_distances: bool) -> bool:
        """Whether the model's distances filter the batch faster than bounds on the keys."""
        if not self.has_cell_distances or (
            self.row_counts is not None and self.remaining_k.max() > MAX_PACKED_COUNT
        ):
            return False
        points = self.bounds.points
        if isinstance(points, SpatialPoints) or (not is_short and (needs_distances or points.power == 1)):
            return True
        return needs_distances and not isinstance(self.bounds, LinearBounds)

    def _filter_by_distances(self) -> tuple[Bools, Bools]:
        """Return `certain` and `possible` in a leaf batch, from one order statistic of the distances."""
        distances, error = self.cell_distances
        if (is_padding := self.batch.candidates < 0).any():
            distances = np.maximum(distances, is_padding * PADDING_KEY, order=self.batch.memory_order)
        if len(distances) <= MAX_SHORT_LENGTH // 2:
            upper = distances * (1 + 2 * DISTANCE_TOLERANCE) + 2 * error
            return self._filter_by_ranks(compare_pairs(distances, upper, self.batch, self.row_counts))
        kth_distance = self._select_kth_key(distances, self.remaining_k)
        tolerance = 2 * (error + DISTANCE_TOLERANCE * kth_distance)
        # A tie-break compares distances of up to `kth_distance`, so its tolerance is valid for all.
        self.lower, self.upper, self.sentinel = distances, distances + tolerance, np.float32(PADDING_KEY)
        possible = distances <= kth_distance + tolerance
        has_no_tie = self.count_rows(possible) == self.remaining_k
        return distances < np.where(has_no_tie, kth_distance + tolerance, kth_distance - tolerance), possible

    def _filter_by_ranks(self, ranks: RankBounds) -> tuple[Bools, Bools]:
        """Return `certain` and `possible`. Ranks give the same order as keys, in fewer bytes."""
        self.lower, self.upper = min_rank, max_rank = ranks
        self.sentinel = self.count_dtype.type(self.max_row_count + 1)
        possible = min_rank < self.remaining_k
        if self.batch.is_leaf:
            ambiguous = ((max_rank != min_rank) & possible).any(axis=0)
            if np.count_nonzero(ambiguous) * MIN_CELLS_PER_AMBIGUOUS < ambiguous.size:
                self.ambiguous, self.upper = ambiguous, min_rank
                return possible, possible
        return (max_rank < self._certain_k) & possible, possible

    def _filter_by_sorting(self) -> tuple[Bools, Bools]:
        """Return `certain` and `possible`, from order statistics of the bounds."""
        is_leaf, remaining_k = self.batch.is_leaf, self.remaining_k
        group_size = 0 if is_leaf else len(self.upper) // (GROUPS_PER_NEIGHBOR * int(remaining_k.max()))
        possible = self.lower <= self._select_kth_key(self.upper, remaining_k, group_size)
        neighbor_count = int(remaining_k.sum(dtype=int)) * possible[0, ..., 0].size
        self.is_coarse = not is_leaf and bool(np.count_nonzero(possible) > COARSE_RATIO * neighbor_count)
        if self.is_coarse:
            return np.zeros_like(possible), possible
        if (
            group_size > 1
        ):  # otherwise candidates could remain possible where the certain ones have every vote
            possible = self.lower <= self._select_kth_key(self.upper, remaining_k)
        return (self.upper < self._select_kth_key(self.lower, self._certain_k + 1)) & possible, possible

    def _select_kth_key(self, keys: Floats, k: Ints, group_size: int = 1) -> Floats:
        """Return the k-th smallest key among the rows of each child. `k` is 1-based, of shape (tile,).

        With a `group_size` above 1, the result may be too large.
        """
        lists = keys.T  # (tile, child column, child row, candidate)
        max_k = int(k.max())
        if group_size > 1:
            # The k-th smallest group minimum is at least the k-th smallest key. It is nearly equal, because
            # few of the k nearest candidates share a group.
            group_count = len(keys) // group_size
            grouped_shape = *lists.shape[:3], group_size, group_count
            lists = lists[..., : group_size * group_count].reshape(grouped_shape).min(axis=3)
        lists = np.array(lists, order="C")
        row_counts = None if group_size > 1 else self.row_counts
        if row_counts is not None:
            # Each key carries its count through the sort in its lowest bits, which a float32 does not use.
            count_mask = (1 << max_k.bit_length()) - 1
            packed_counts = np.minimum(row_counts.T, max_k, dtype=np.int64)
            lists = (lists.astype(float, copy=False).view(np.int64) & ~count_mask | packed_counts).view(float)
        if lists.shape[-1] > max(256, 8 * max_k):
            lists.partition(max_k - 1)
            lists = lists[..., :max_k]
        lists.sort()
        if row_counts is None:
            return lists[np.arange(len(lists)), :, :, k - 1].T
        entries = lists[..., :max_k].view(np.int64)
        is_before_kth = (entries & count_mask).cumsum(axis=-1) < k[:, None, None, None]
        kth_index = np.count_nonzero(is_before_kth[..., :-1], axis=-1, keepdims=True)
        kth_keys = (np.take_along_axis(entries, kth_index, -1)[..., 0] & ~count_mask).view(float)
        return np.where(is_before_kth[..., -1], PADDING_KEY, kth_keys).astype(keys.dtype).T


def _view_as_numeric(array: Array) -> Array:
    """View a boolean array as int8; return any other array unchanged."""
    return array.view(np.int8) if array.dtype == bool else array


def _pack_bits(mask: Bools) -> Array:
    """Pack the first axis of `mask` into uint64 values."""
    # Padded to a multiple of 64, because `packbits` is fastest on one flat array.
    padded = np.zeros((*mask.T.shape[:-1], -(-len(mask) // 64) * 64), bool)
    padded[..., : len(mask)] = mask.T
    return np.packbits(padded).view(np.uint64).reshape(*padded.shape[:-1], -1).T.copy()
