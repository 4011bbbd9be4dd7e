"""Vote bounds for distance and Gaussian weights, which vary from cell to cell."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.regions import Quantity
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import ROUNDING_ERROR
from knnviz.mesh.tiling.candidates import CandidateFilter
from knnviz.mesh.tiling.cell_distances import has_cell_distances
from knnviz.mesh.tiling.planar_points import UNDERFLOW_DISTANCE
from knnviz.mesh.tiling.vote_bounds import SingleClassBound, TileResult, VoteBound, count_slots
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.voting import VOTE_TOLERANCE

MAX_WEIGHT_ERROR = 1e-10  # relative; a cell whose weights may differ more from the model's goes to `predict`


class WeightedMeanBound(VoteBound):
    """Regression with nonuniform weights: the mean varies from cell to cell, so only cells are proven."""

    needs_distances = True

    def __init__(self, model: KNNModel) -> None:
        super().__init__(model)
        self.max_retired_points = self.params.k - 1

    def evaluate_batch(self, candidates: CandidateFilter, retired_votes: Array) -> TileResult:
        if candidates.has_cell_distances:
            with np.errstate(all="ignore"):
                (total, total_weight), error = _sum_cell_weights(self, candidates, self._get_summands)
                return TileResult(total / total_weight, error < MAX_WEIGHT_ERROR)
        result = replace(super().evaluate_batch(candidates, retired_votes), retired=candidates.certain)
        if self.params.k > (1 if self.row_counts is None else self.row_counts.max()):
            return result
        # If one point has the whole vote, its weight has no effect.
        proven = (count_slots(candidates.possible) == 1) & (candidates.remaining_k == self.params.k)
        targets = candidates.batch.gather_values(self.target)[None]
        return replace(result, values=candidates.sum_values(candidates.possible, targets)[0], proven=proven)

    def _get_summands(self, batch: TileBatch) -> Floats:
        targets = batch.gather_values(self.target)
        return np.stack([targets, np.ones_like(targets)])


class CellWeightBound(SingleClassBound):
    """Distance or Gaussian weights: in a leaf batch, the votes are computed from the model's distances."""

    needs_distances = True

    def __init__(self, model: KNNModel, quantity: Quantity, shares_ties: bool = True) -> None:
        super().__init__(model, quantity, shares_ties)
        if quantity in ("shares", "confidence") and has_cell_distances(model, shares_ties):
            self.max_retired_points = self.params.k - 1

    def _evaluate_slots(
        self, candidates: CandidateFilter, slot_classes: Ints, membership: Bools, retired_votes: Ints
    ) -> TileResult:
        if candidates.has_cell_distances:
            with np.errstate(all="ignore"):
                return self._evaluate_cells(candidates, slot_classes, membership, retired_votes)
        result = super()._evaluate_slots(candidates, slot_classes, membership, retired_votes)
        if self.max_retired_points is None:
            return result
        has_retired = (retired_votes > 0) | (candidates.sum_values(candidates.certain, membership) > 0)
        assert result.retired_votes is not None
        return replace(result, retired=candidates.certain, retired_votes=result.retired_votes + has_retired)

    def _evaluate_cells(
        self, candidates: CandidateFilter, slot_classes: Ints, membership: Bools, retired_votes: Ints
    ) -> TileResult:
        totals, error = _sum_cell_weights(
            self, candidates, lambda batch: batch.gather_values(self.target) == slot_classes[:, None]
        )
        if not (is_accurate := error < MAX_WEIGHT_ERROR).all():  # a single class needs no weights
            present = (candidates.sum_values(candidates.possible, membership) > 0) | (retired_votes > 0)
            is_single_class = ~is_accurate & (count_slots(present) == 1)
            np.copyto(totals, present, where=is_single_class)
            error[is_single_class] = 0
            is_accurate |= is_single_class
        if self.quantity == "shares":
            totals /= totals.sum(axis=0)
            return TileResult(self._scatter_to_classes(totals, slot_classes), is_accurate)
        _, rounding_error = candidates.cell_distances
        vote_tolerance = MAX_WEIGHT_ERROR + rounding_error / np.maximum(
            candidates.min_distance, UNDERFLOW_DISTANCE
        )
        error = np.minimum(2 * (error + vote_tolerance), 1)
        max_total = totals.max(axis=0)
        contenders = (totals >= max_total * (1 - error)) & (totals > 0)
        if self.quantity == "confidence":  # any contender may win the tie, so all must have the maximum
            is_unique = ~(contenders & (totals < max_total)).any(axis=0)
            return TileResult(max_total / totals.sum(axis=0), is_accurate & is_unique)
        contenders &= error < 1
        is_known, tied_slots = count_slots(contenders) == 1, None
        if self.position_ids is not None:  # classes with equal rows among the neighbors have equal totals
            is_behind = contenders & (totals < max_total * (1 - VOTE_TOLERANCE / 8))
            tied_slots = contenders & ~is_behind.any(axis=0)
        if self.quantity == "tied":
            is_tied = np.zeros_like(is_known) if tied_slots is None else count_slots(tied_slots) > 1
            return TileResult(is_tied, is_known | is_tied)
        if tied_slots is not None and self.params.ties != "nearest":
            contenders = self._select_by_class_order(contenders)
            is_known, tied_slots = tied_slots.any(axis=0), None
        values = (contenders * slot_classes).max(axis=0)
        return TileResult(values, is_known, slot_classes=slot_classes[:, 0, 0], tied_slots=tied_slots)


class WeightedVoteBound(CellWeightBound):
    """Distance weights: a class wins if its minimum total weight exceeds every other class's maximum."""

    def _find_contenders(self, candidates: CandidateFilter, present: Bools, membership: Bools) -> Bools:
        if candidates.is_coarse:
            return present
        if (distances := candidates.bounds.compute_distance_bounds(candidates.batch)) is None:
            return present
        min_distance, max_distance = distances
        # Bounds on the fraction of a vote that each row casts.
        min_fraction: Array = candidates.certain
        max_fraction: Array = candidates.possible
        class_rows = candidates.multiply_by_row_counts(membership)
        if (is_equidistant := self.find_equidistant_children(candidates)) is not None:
            fraction = candidates.undecided_k / np.maximum(candidates.undecided_count, 1)
            min_fraction = min_fraction + candidates.undecided * (is_equidistant * fraction)
            undecided_fraction = np.where(is_equidistant, fraction, 1)
            max_fraction = candidates.certain + candidates.undecided * undecided_fraction
        top_min_weight = candidates.sum_values(min_fraction / max_distance, class_rows).max(axis=0)
        max_weights = candidates.sum_values(max_fraction / np.maximum(min_distance, 1e-100), class_rows)
        return present & (max_weights >= top_min_weight)


class GaussianVoteBound(CellWeightBound):
    """Gaussian weights: like `WeightedVoteBound`, but the undecided rows have only `undecided_k` votes.

    That limit matters because the k-th neighbor can weigh nearly as much as the first.
    """

    def __init__(self, model: KNNModel, quantity: Quantity, shares_ties: bool = True) -> None:
        super().__init__(model, quantity, shares_ties)
        self.coordinate_unit = model.metric_transform.unit

    def _find_contenders(self, candidates: CandidateFilter, present: Bools, membership: Bools) -> Bools:
        if candidates.is_coarse:
            return present
        if (distances := candidates.bounds.compute_distance_bounds(candidates.batch)) is None:
            return present
        # The relative margin of the distance bounds covers their rounding to float32.
        min_distance, max_distance = (distance.astype(np.float32) for distance in distances)
        min_weight, max_weight = self._bound_weights(candidates, np.maximum(min_distance, 0), max_distance)
        class_rows, undecided = candidates.multiply_by_row_counts(membership), candidates.undecided
        undecided_rows, undecided_k = candidates.sum_values(undecided, class_rows), candidates.undecided_k
        min_votes: Array = np.maximum(undecided_rows - (candidates.undecided_count - undecided_k), 0)
        max_votes: Array = np.minimum(undecided_rows, undecided_k)
        if (is_equidistant := self.find_equidistant_children(candidates)) is not None:
            votes = undecided_rows * (undecided_k / np.maximum(candidates.undecided_count, 1))
            min_votes, max_votes = (np.where(is_equidistant, votes, v) for v in (min_votes, max_votes))
        min_totals = candidates.sum_values(candidates.certain * min_weight, class_rows)
        max_totals = candidates.sum_values(candidates.certain * max_weight, class_rows)
        min_totals += min_votes * np.maximum(min_weight, ~undecided).min(axis=0)
        max_totals += max_votes * (undecided * max_weight).max(axis=0)
        return present & (max_totals * (1 + ROUNDING_ERROR * (len(undecided) + 4)) >= min_totals.max(axis=0))

    def _bound_weights(
        self, candidates: CandidateFilter, min_distance: Floats, max_distance: Floats
    ) -> tuple[Floats, Floats]:
        """Bound the weight, at most 1, of each candidate where it is a neighbor, up to a common factor."""
        if self.params.bandwidth is None:
            # The k-th distance is at least that of each certain row, and of one undecided row if they vote.
            nearest_undecided = np.maximum(min_distance, ~candidates.undecided * max_distance.max()).min(
                axis=0
            )
            min_bandwidth = np.maximum(
                (candidates.certain * min_distance).max(axis=0),
                nearest_undecided * (candidates.undecided_k > 0),
            )
            max_bandwidth = (candidates.possible * max_distance).max(axis=0)
            max_exponent = np.square(max_distance / np.maximum(min_bandwidth, max_distance))
            min_exponent = np.square(np.minimum(min_distance, max_bandwidth) / max_bandwidth)
        else:
            bandwidth = self.params.bandwidth / self.coordinate_unit / candidates.bounds.points.distance_unit
            reference = np.square(min_distance.min(axis=0), dtype=float)  # against underflow of all weights
            with np.errstate(over="ignore"):
                max_exponent, min_exponent = (
                    (np.square(distance, dtype=float) - reference) / bandwidth / bandwidth
                    for distance in (max_distance, min_distance)
                )
        return np.exp(-0.5 * max_exponent), np.exp(-0.5 * min_exponent)


def _sum_cell_weights(
    bound: VoteBound, candidates: CandidateFilter, get_values: Callable[[TileBatch], Array]
) -> tuple[Floats, Floats]:
    """In a leaf batch, sum the neighbors' values with the model's nonuniform weights.

    `get_values` returns (slot, candidate, 1, 1, tile). Return the sums, and the relative difference from
    the model's that its tolerance for equal distances allows in each cell. That is infinite where the
    weights are unknown.
    """
    distances, error = candidates.cell_distances
    membership: Array = candidates.certain
    is_known: Any = True
    if candidates.ambiguous is None:
        is_known = candidates.undecided_count == 0
        if (is_equidistant := bound.find_equidistant_children(candidates)) is not None:
            fraction = candidates.undecided_k / np.maximum(candidates.undecided_count, 1)
            membership = membership + candidates.undecided * fraction
            is_known |= is_equidistant
    min_distance = candidates.min_distance
    is_known &= min_distance > 4 * error + UNDERFLOW_DISTANCE  # otherwise a neighbor may coincide
    relative_error: Any = 0.0
    if kernel := bound.kernel:
        kth_distance = (candidates.possible * distances).max(axis=0)
        relative_error = 2 * bound.params.k * (error / kth_distance + DISTANCE_TOLERANCE)
        min_distance, kth_distance = map(kernel.to_metric_distance, (min_distance, kth_distance))
        if bound.params.bandwidth:
            relative_error *= np.square(kth_distance / bound.params.bandwidth)
    sums: Any = 0
    for batch, distances in candidates.distance_groups:
        if kernel:
            weights = kernel.compute_gaussian(
                kernel.to_metric_distance(distances), min_distance, kth_distance
            )
        else:
            weights = 1 / (np.square(distances) if bound.params.is_angular else distances)
        if batch is candidates.batch:
            weights *= membership
        counts = batch.candidates >= 0 if bound.row_counts is None else batch.gather_values(bound.row_counts)
        sums += candidates.sum_values(weights, get_values(batch) * counts)
    magnitude = np.abs(sums).max(axis=0)
    is_known &= (magnitude > 0) & (magnitude + relative_error < np.inf)
    return sums, np.where(is_known, relative_error, np.inf)
