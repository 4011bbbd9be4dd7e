"""Bounds on the votes, which prove that all cells of a child have one value whatever the undecided rows do.

No bound compares nearly equal distances: a cell that depends on them is left to the model's `predict`.

A *slot* is an index along the class axis of a batch. Each tile assigns its slots to the classes that it has
not eliminated, so the cost does not grow with the number of classes. Arrays of votes have the axes
(slot, child row, child column, tile).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.regions import Quantity
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import KeyBounds
from knnviz.mesh.tiling.candidates import MAX_CELLS_PER_TIE, CandidateFilter
from knnviz.mesh.tiling.ranks import RankBounds, get_min_int_dtype
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE
from knnviz.neighbors.model import KNNModel

ELIMINATED = -1  # replaces the retired votes of a class that cannot affect the value in a tile


@dataclass(frozen=True, eq=False)
class TileResult:
    """The values of the children of a batch, and the state that the unproven children inherit."""

    values: Array
    """(child row, child column, tile, *value_shape); valid only where `proven`."""
    proven: Bools
    """(child row, child column, tile)."""
    retired: Bools | None = None
    """(candidate, child row, child column, tile): the neighbors to remove from the lists."""
    retired_votes: Array | None = None
    """(slot, child row, child column, tile): the votes of all neighbors retired so far, or `ELIMINATED`."""
    slot_classes: Ints | None = None
    """(slot, tile): the class code of each slot."""
    unprovable: Bools | None = None
    """(child row, child column, tile): the children in which further subdivision would prove nothing."""
    tied_slots: Bools | None = None
    """(slot, row, column, tile), in a leaf batch: classes that are known to tie, and include the winner."""

    def get_tied_classes(self, cells: Ints, ambiguous: Bools | None) -> Ints | None:
        """Return `UnprovenCells.tied_classes` for the flat indices `cells`."""
        if self.tied_slots is None or self.slot_classes is None:
            return None
        is_tied = self.tied_slots.reshape(len(self.tied_slots), -1).take(cells, axis=1)
        if ambiguous is not None:
            is_tied &= ~ambiguous.take(cells)
        slot_classes = self.slot_classes.astype(np.int32).take(cells % self.proven.shape[-1], axis=1)
        return (slot_classes + 1) * is_tied - 1


class VoteBound:
    """The base class. It proves nothing, so a subdivision that uses it only shortens the candidate lists.

    Attributes
    ----------
    value_dtype, value_shape
        The type and shape of one cell's value.
    target, row_counts, position_ids : array of shape (point + 1,)
        Each unique point's target, number of training rows and position index. The last two are None without
        duplicates, and `position_ids` also unless `shares_ties`.
    needs_distances : bool
        Whether every leaf batch uses `CandidateFilter.cell_distances`, if they are available.
    max_retired_points : int or None
        The width of `Tiles.retired_points`, or None if their weights are not needed. It is k - 1: the k-th
        neighbor stays on the list, since its distance sets the Gaussian bandwidth.
    max_candidates_per_cell : float
        In a tile with a longer list, `predict` is faster than subdivision.
    """

    value_dtype: Any = float
    value_shape: tuple[int, ...] = ()
    needs_distances = False
    max_retired_points: int | None = None

    def __init__(self, model: KNNModel, shares_ties: bool = True) -> None:
        unique_points = model.unique_points
        counts, position_ids = unique_points.counts, unique_points.position_ids
        self.params, self.kernel = model.params, model.kernel
        self.target = np.append(unique_points.target, 0)
        self.row_counts = None if counts is None else np.append(counts, 0)
        # The time of a query in a k-d tree grows exponentially with the number of coordinates.
        coordinate_count = unique_points.coordinates.shape[1]
        self.max_candidates_per_cell = 3 * (self.params.k + 8) * 2.0 ** np.clip(coordinate_count - 3, 0, 30)
        self.position_ids = None
        if shares_ties and position_ids is not None:
            self.position_ids = np.append(position_ids, 0).astype(np.min_scalar_type(len(position_ids)))

    def create_initial_votes(self, tile_count: int) -> Array:
        """Return `Tiles.retired_votes` for tiles that have retired no neighbor."""
        return np.zeros((tile_count, 1))

    def create_retired_points(self, tile_count: int) -> Ints:
        """Return `Tiles.retired_points` for tiles that have retired no neighbor."""
        return np.full((tile_count, self.max_retired_points or 0), -1, np.int32)

    def filter_candidates(
        self, bounds: KeyBounds, batch: TileBatch, ranks: RankBounds | None
    ) -> CandidateFilter:
        keeps_kth = self.max_retired_points is not None
        return CandidateFilter(bounds, batch, self.row_counts, self.needs_distances, keeps_kth, ranks)

    def evaluate_batch(self, candidates: CandidateFilter, retired_votes: Array) -> TileResult:
        """Return the value of each child where it can be proven. `retired_votes` is as in `Tiles`."""
        proven = np.zeros(candidates.lower.shape[1:], bool)
        return TileResult(proven, proven)

    def find_equidistant_children(self, candidates: CandidateFilter) -> Bools | None:
        """Mark the children whose undecided rows tie in every cell; None if there can be none.

        Each of those rows has exactly ``undecided_k / undecided_count`` of a vote.
        """
        if candidates.ambiguous is not None or not (
            candidates.has_cell_distances or self.position_ids is not None
        ):
            return None
        undecided, has_undecided, is_equidistant = candidates.undecided, candidates.undecided_count > 0, None
        if self.position_ids is not None:
            # Compare positions, not row counts: some rows at a position may have been retired.
            ids = candidates.batch.gather_values(self.position_ids)
            is_equidistant = ~(undecided & (ids != (undecided * ids).max(axis=0))).any(axis=0) & has_undecided
        is_open = has_undecided if is_equidistant is None else has_undecided ^ is_equidistant
        if candidates.has_cell_distances and np.count_nonzero(is_open) * MAX_CELLS_PER_TIE > is_open.size:
            # Distinct positions can tie over whole areas, as on a lattice with Manhattan distance.
            distances, error = candidates.cell_distances
            with np.errstate(invalid="ignore"):
                max_distance = (undecided * distances).max(axis=0)
                is_nearer = distances < max_distance - (error + DISTANCE_TOLERANCE * max_distance) / 2
            return ~(undecided & is_nearer).any(axis=0) & has_undecided & np.isfinite(max_distance)
        return is_equidistant


class MeanBound(VoteBound):
    """Regression with uniform weights: the mean is constant where the set of neighbors is."""

    def evaluate_batch(self, candidates: CandidateFilter, retired_votes: Array) -> TileResult:
        targets = candidates.multiply_by_row_counts(candidates.batch.gather_values(self.target)[None])
        certain_sum = retired_votes[:, 0] + candidates.sum_values(candidates.certain, targets)
        total, proven = certain_sum[0], candidates.undecided_count == 0
        if (is_equidistant := self.find_equidistant_children(candidates)) is not None:
            fraction = candidates.undecided_k / np.maximum(candidates.undecided_count, 1)
            total = total + fraction * candidates.sum_values(candidates.undecided, targets)[0]
            proven = proven | is_equidistant
        slot_classes = np.zeros((1, len(retired_votes)), int)
        return TileResult(total / self.params.k, proven, candidates.certain, certain_sum, slot_classes)


class SingleClassBound(VoteBound):
    """If all possible candidates have one class, it gets every vote: with any weights, and any smaller k."""

    def __init__(self, model: KNNModel, quantity: Quantity, shares_ties: bool = True) -> None:
        super().__init__(model, shares_ties)
        self.quantity, self.n_classes = quantity, model.n_classes or 0
        self.target = self.target.astype(np.min_scalar_type(self.n_classes))
        self.value_dtype = {"winner": self.target.dtype, "tied": bool}.get(quantity, float)
        self.value_shape = (self.n_classes,) if quantity == "shares" else ()
        self.dominated_classes = model.dominated_classes if quantity == "winner" and shares_ties else None

    def create_initial_votes(self, tile_count: int) -> Array:
        votes = np.zeros((tile_count, self.n_classes + 1), np.int32)
        votes[:, -1] = ELIMINATED  # the dummy class of unused slots
        if self.dominated_classes is not None:
            votes[:, :-1][:, self.dominated_classes] = ELIMINATED
        return votes

    def evaluate_batch(self, candidates: CandidateFilter, retired_votes: Array) -> TileResult:
        # Sorting moves the eliminated classes, as the dummy class, to the end.
        codes = np.maximum(
            np.arange(self.n_classes + 1, dtype=np.int32), (retired_votes < 0) * np.int32(self.n_classes)
        )
        codes.sort()
        codes = codes[:, : np.count_nonzero(codes.min(axis=0) < self.n_classes)].T[:, None, None]
        slot_classes = codes.astype(self.target.dtype, order="C")
        membership = candidates.batch.gather_values(self.target) == slot_classes[:, None]
        slot_votes = np.maximum(retired_votes[np.arange(len(retired_votes)), slot_classes], 0)
        return self._evaluate_slots(candidates, slot_classes, membership, slot_votes)

    def _evaluate_slots(
        self, candidates: CandidateFilter, slot_classes: Ints, membership: Bools, retired_votes: Ints
    ) -> TileResult:
        """Evaluate a batch whose classes are assigned to slots.

        `slot_classes` and `retired_votes` are (slot, 1, 1, tile). `membership` is (slot, candidate, 1, 1,
        tile): whether the candidate has the slot's class.
        """
        present = (candidates.sum_values(candidates.possible, membership) > 0) | (retired_votes > 0)
        contenders = self._find_contenders(candidates, present, membership)
        values: Array
        if self.quantity == "shares":
            values = self._scatter_to_classes(contenders, slot_classes)
        elif self.quantity == "winner":
            values = (contenders * slot_classes).max(axis=0)
        else:  # with one contender, the confidence is 1 and there is no tie
            values = np.full(contenders.shape[1:], self.quantity == "confidence")
        unprovable = None
        if self.quantity in ("shares", "confidence") and not (
            self.needs_distances and candidates.bounds.cell_distances
        ):
            # Two classes have votes in every cell.
            unprovable = count_slots(candidates.sum_values(candidates.certain, membership) > 0) > 1
        return TileResult(
            values,
            proven=count_slots(contenders) == 1,
            retired_votes=present + np.int8(ELIMINATED),  # 0 if present
            slot_classes=slot_classes[:, 0, 0],
            unprovable=unprovable,
        )

    def _find_contenders(self, candidates: CandidateFilter, present: Bools, membership: Bools) -> Bools:
        """Mark the classes that may have the most votes, of those `present` among the possible candidates."""
        return present

    def _select_by_class_order(self, contenders: Bools) -> Bools:
        """Keep the first or the last of `contenders`. Slots are in the order of the class codes."""
        order = np.arange(1, len(contenders) + 1, dtype=self.target.dtype)[:, None, None, None]
        priority = contenders * (order if self.params.ties == "last" else order[::-1])
        return contenders & (priority == priority.max(axis=0))

    def _scatter_to_classes(self, slot_values: Array, slot_classes: Ints) -> Floats:
        """Convert (slot, child row, child column, tile) to (child row, child column, tile, class)."""
        slot_count, row_count, column_count, tile_count = slot_values.shape
        indicators = slot_classes[:, 0, 0].T[:, :, None] == np.arange(self.n_classes)
        tile_values = slot_values.reshape(slot_count, -1, tile_count).transpose(2, 1, 0)
        values = tile_values.astype(float, order="C") @ indicators.astype(float)
        return values.reshape(tile_count, row_count, column_count, -1).transpose(1, 2, 0, 3)


class UniformVoteBound(SingleClassBound):
    """Uniform weights: each quantity follows from a lower and an upper bound on each class's votes."""

    def _evaluate_slots(
        self, candidates: CandidateFilter, slot_classes: Ints, membership: Bools, retired_votes: Ints
    ) -> TileResult:
        class_rows, k = candidates.multiply_by_row_counts(membership), self.params.k
        inherited_votes = retired_votes.astype(get_min_int_dtype(k + candidates.max_row_count + 1))

        def add_votes(mask: Bools | None) -> Ints:
            if mask is None:
                return inherited_votes
            return inherited_votes + candidates.sum_values(mask, class_rows)

        retired = None if candidates.is_coarse else candidates.certain
        retired_votes = add_votes(retired)
        min_votes, max_votes, denominator = self._compute_vote_range(candidates, retired_votes, class_rows)
        top_min_votes = min_votes.max(axis=0)
        contenders = max_votes >= (1 if self.quantity == "shares" else np.maximum(top_min_votes, 1))
        values: Array
        tied_slots = None
        if self.quantity == "winner":
            tie_winners, retirable = self._apply_tie_rule(candidates, contenders, membership)
            values = (tie_winners * slot_classes).max(axis=0)
            is_unbeaten = (tie_winners * min_votes).max(axis=0) >= (~tie_winners * max_votes).max(axis=0)
            proven = (count_slots(tie_winners) == 1) & is_unbeaten
            if candidates.batch.is_leaf and self.position_ids is not None:
                tied_slots = tie_winners & ~(tie_winners & (min_votes < max_votes.max(axis=0))).any(axis=0)
            if retirable is not retired:
                retired, retired_votes = retirable, add_votes(retirable)
        elif self.quantity == "tied":
            values = count_slots(min_votes >= max_votes.max(axis=0)) > 1
            proven = values | (count_slots(contenders) == 1)
        elif self.quantity == "confidence":
            values = top_min_votes / (denominator * float(k))
            proven = top_min_votes == max_votes.max(axis=0)
        else:
            values = self._scatter_to_classes(min_votes / (denominator * float(k)), slot_classes)
            proven = (min_votes == max_votes).all(axis=0)
        if candidates.batch.is_leaf:
            return TileResult(values, proven, slot_classes=slot_classes[:, 0, 0], tied_slots=tied_slots)
        retired_votes = (retired_votes - ELIMINATED) * contenders + ELIMINATED  # a branchless `where`
        return TileResult(values, proven, retired, retired_votes, slot_classes[:, 0, 0])

    def _compute_vote_range(
        self, candidates: CandidateFilter, certain_votes: Ints, class_rows: Array
    ) -> tuple[Ints, Ints, Any]:
        """Return each class's minimum and maximum votes as integer numerators, and their denominator."""
        if candidates.ambiguous is not None:
            return certain_votes, certain_votes, 1
        undecided_k, undecided_count = candidates.undecided_k, candidates.undecided_count
        undecided_rows = candidates.sum_values(candidates.undecided, class_rows)
        min_votes = certain_votes + undecided_rows - np.minimum(undecided_rows, undecided_count - undecided_k)
        max_votes = certain_votes + np.minimum(undecided_rows, undecided_k)
        if (is_equidistant := self.find_equidistant_children(candidates)) is None:
            return min_votes, max_votes, 1
        # `denominator` and `exact_votes` are 0 in the other children, which keep their range.
        dtype = get_min_int_dtype(self.params.k * candidates.max_row_count)
        denominator = (is_equidistant * undecided_count).astype(dtype)
        numerator = (is_equidistant * undecided_k).astype(dtype)
        exact_votes = certain_votes * denominator + undecided_rows * numerator
        is_range = ~is_equidistant
        return min_votes * is_range + exact_votes, max_votes * is_range + exact_votes, denominator + is_range

    def _apply_tie_rule(
        self, candidates: CandidateFilter, contenders: Bools, membership: Bools
    ) -> tuple[Bools, Bools | None]:
        """Return the contenders that may win a tie, and the certain candidates that no tie-break needs.

        Returning all contenders is always valid: the proof then requires a single contender.
        """
        is_leaf = candidates.batch.is_leaf
        if candidates.is_coarse:
            return contenders, None
        if self.n_classes <= 2 and self.params.k % 2 and self.row_counts is None:
            return contenders, candidates.certain  # a tied vote requires tied distances
        if self.params.ties != "nearest":
            return self._select_by_class_order(contenders), candidates.certain
        if len(candidates.lower) / 4 > max(candidates.remaining_k.max(), 8) and not is_leaf:
            return contenders, None  # too few candidates could be retired to justify the search

        # Bounds on the key of each class's nearest candidate.
        floor = candidates.create_mask_floor(contenders)
        nearest_lower = nearest_upper = candidates.compute_class_minima(candidates.upper, membership)
        if candidates.lower is not candidates.upper:
            nearest_lower = candidates.compute_class_minima(candidates.lower, membership)
        tie_winners = contenders & (nearest_lower <= np.maximum(nearest_upper, floor).min(axis=0))
        if is_leaf:
            return tie_winners, candidates.certain
        # Keep every candidate that may be the nearest of a contender. Other classes get the limit -sentinel.
        retirable = candidates.certain.copy(order="K")
        for is_member, limit in zip(membership, np.minimum(nearest_upper, -floor), strict=True):
            retirable &= ~is_member | (candidates.lower > limit)
        return tie_winners, retirable


def count_slots(mask: Bools) -> Ints:
    """Count the true values along the first axis, in the narrowest integer type."""
    return mask.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(mask)))
