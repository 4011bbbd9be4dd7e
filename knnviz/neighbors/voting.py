"""The vote and its tie-breaking rules, which predictions, meshes, scores and explanations all use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.neighbors.kernels import Kernel
from knnviz.neighbors.neighbor_batch import NeighborBatch
from knnviz.neighbors.params import KNNParams

VOTE_TOLERANCE = 1e-12  # vote totals within this relative difference are tied


@dataclass(frozen=True, eq=False)
class VoteResult:
    """The outcome of the vote for many queries."""

    winner: Array
    """(queries,): the class code; for regression, the weighted mean."""
    totals: Floats
    """(classes, queries): the sums of the weights, which add up to k for uniform weights."""
    is_leading: Bools
    """(classes, queries): whether the class has the most votes."""
    is_resolved: Bools
    """(queries,): False if the outcome depends on points beyond the search radius."""

    @property
    def vote_fractions(self) -> Floats:
        """(queries, classes): the fraction of the vote for each class."""
        return (self.totals / self.totals.sum(axis=0)).T

    @property
    def tied(self) -> Bools:
        """(queries,): whether more than one class has the most votes."""
        return self.is_leading.sum(axis=0) > 1


def compute_votes(
    neighbors: NeighborBatch,
    ks: Sequence[int],
    params: KNNParams,
    dominated_classes: Bools | None,
    kernel: Kernel | None,
) -> Iterator[VoteResult]:
    """Yield the vote for each of `ks`, which must be ascending.

    `dominated_classes` is None for regression. Otherwise it marks the classes that lose every tie to a class
    with identical points; without it, resolving such a tie would take a search of all the points.
    `kernel` is None for uniform and distance weights.
    """
    distance, search_radius = neighbors.distance, neighbors.search_radius
    n_ranks, n_queries = distance.shape
    n_classes = None if dominated_classes is None else len(dominated_classes)
    # Fast path: cumulative sums over the ranks. They are valid while every neighbor is a single row, no
    # distance equals the k-th, and no neighbor with a nonuniform weight coincides with the query.
    weights = _compute_inverse_distances(neighbors, params) if params.weights == "distance" else None
    is_irregular = (distance[0] <= neighbors.rounding_error) & (params.weights != "uniform")
    cumulative, previous_k = _sum_votes(neighbors.target[:0], None, n_classes), 0
    for k in ks:
        ranks, previous_k = slice(previous_k, k), k
        rank_weights = None if weights is None else weights[ranks]
        cumulative = cumulative + _sum_votes(neighbors.target[ranks], rank_weights, n_classes)
        if neighbors.counts is not None:
            is_irregular |= (neighbors.counts[ranks] != 1).any(axis=0)
        if kernel:
            inner = distance[max(ranks.start - 1, 0) : k]
            is_irregular |= (np.diff(inner, axis=0) <= neighbors.get_tolerance(inner[1:])).any(axis=0)
        kth_distance = distance[min(k, n_ranks) - 1]
        max_tied_distance = kth_distance + neighbors.get_tolerance(kth_distance)
        next_distance = np.minimum(distance[k], search_radius) if k < n_ranks else search_radius
        is_slow = is_irregular | (next_distance <= max_tied_distance)
        slow_queries = np.flatnonzero(is_slow)

        totals, is_resolved = cumulative, np.ones(n_queries, bool)
        if kernel:  # its weights depend on k, so they do not accumulate
            fast_queries = np.flatnonzero(~is_slow) if len(slow_queries) else slice(None)
            kernel_weights = kernel.compute_weights(distance[:k, fast_queries])
            totals = np.empty_like(cumulative)
            totals[:, fast_queries] = _sum_votes(
                neighbors.target[:k, fast_queries], kernel_weights, n_classes
            )
        if len(slow_queries):
            subset = neighbors.truncate_at(max_tied_distance).take_queries(slow_queries)
            subset_weights, is_resolved[slow_queries] = compute_weights(subset, k, params, kernel)
            totals = totals.copy()
            totals[:, slow_queries] = _sum_votes(subset.target, subset_weights, n_classes)
        if dominated_classes is None:
            yield VoteResult(totals[0] / totals[1], totals[1:], np.ones((1, n_queries), bool), is_resolved)
        else:
            yield _select_winners(neighbors, totals, is_resolved, params, dominated_classes)


def find_distinct_queries(neighbors: NeighborBatch, max_k: int) -> Bools:
    """Return whether the first `max_k` neighbors are single rows without tied distances: (queries,)."""
    distance = neighbors.distance[: max_k + 1]
    if len(distance) <= max_k:
        return np.zeros(distance.shape[1], bool)
    tolerance = 2 * neighbors.get_tolerance(distance[-2])  # an upper bound for all ranks
    is_distinct = np.diff(distance, axis=0).min(axis=0) > tolerance
    if neighbors.counts is not None:
        is_distinct &= (neighbors.counts[:max_k] == 1).all(axis=0)
    return is_distinct & (neighbors.search_radius > distance[-2] + tolerance)


def compute_running_winners(target: Ints, n_classes: int, ties: str) -> Ints:
    """Return the winner of the uniform vote for every k, from the classes of the neighbors: (ranks, queries).

    It equals the winner of `compute_votes` for the queries that `find_distinct_queries` marks.
    """
    n_ranks, n_queries = target.shape
    bins = target * np.intp(n_queries) + np.arange(n_queries)
    # From its high to its low bits, the score of a class has its votes, its priority in a tie, and its code.
    code_bits, codes = n_classes.bit_length(), np.arange(n_classes)
    priorities = codes if ties == "last" else codes[::-1]
    vote = 1 << code_bits + max(n_ranks, n_classes).bit_length()
    dtype = np.min_scalar_type(vote * (n_ranks + 1))
    scores = (priorities << code_bits | codes).astype(dtype).repeat(n_queries)
    if ties == "nearest":
        for rank in reversed(range(n_ranks)):
            scores[bins[rank]] = (n_ranks - rank) << code_bits | target[rank]
    best_scores, previous = np.empty(target.shape, dtype), 0
    for rank_bins, output in zip(bins, best_scores, strict=True):
        scores[rank_bins] = rank_scores = scores.take(rank_bins) + vote
        previous = np.maximum(previous, rank_scores, out=output)
    return np.bitwise_and(best_scores, (1 << code_bits) - 1, out=best_scores)


def compute_weights(
    neighbors: NeighborBatch, k: int, params: KNNParams, kernel: Kernel | None = None
) -> tuple[Floats, Bools]:
    """Return the vote weights, (ranks, queries), and whether the batch has all tied points, (queries,)."""
    distance, row_counts = neighbors.distance, neighbors.row_counts
    kth_rank = (row_counts.cumsum(axis=0) < k).sum(axis=0)
    kth_distance = distance[kth_rank, np.arange(distance.shape[1])]
    tolerance = neighbors.get_tolerance(kth_distance)
    inner_counts = row_counts * (distance < kth_distance - tolerance)
    tied_counts = row_counts * (distance <= kth_distance + tolerance) - inner_counts
    # Rows tied at the k-th distance share the remaining votes equally.
    weights = inner_counts + tied_counts * ((k - inner_counts.sum(axis=0)) / tied_counts.sum(axis=0))
    if params.weights == "distance":
        is_zero = distance <= neighbors.rounding_error
        weights *= np.where(is_zero[0], is_zero, _compute_inverse_distances(neighbors, params))
    is_resolved = kth_distance + tolerance < neighbors.search_radius
    if kernel:  # only where the k distances are final, since a callable may reject others
        resolved = np.flatnonzero(is_resolved)
        weights[:, resolved] *= kernel.compute_tied_weights(neighbors.take_queries(resolved), k)
    return weights, is_resolved


def _compute_inverse_distances(neighbors: NeighborBatch, params: KNNParams) -> Floats:
    """Return 1 / distance, scaled to 1 for the nearest neighbor of each query: (ranks, queries)."""
    distance = np.maximum(neighbors.distance, neighbors.rounding_error)
    ratio = distance[0] / distance
    return ratio**2 if params.is_angular else ratio  # cosine distance is half the squared chord length


def _sum_votes(target: Array, weights: Floats | None, n_classes: int | None) -> Floats:
    """Sum `weights` by class: (classes, queries). For regression, the weighted sum and the total weight."""
    n_queries = target.shape[1]
    if n_classes is None:
        weights = np.ones(target.shape) if weights is None else weights
        return np.stack([(target * weights).sum(axis=0), weights.sum(axis=0)])
    bins = (target * np.intp(n_queries) + np.arange(n_queries)).ravel()
    totals = np.bincount(bins, None if weights is None else weights.ravel(), n_classes * n_queries)
    return totals.reshape(n_classes, n_queries).astype(float, copy=False)


def _select_winners(
    neighbors: NeighborBatch, totals: Floats, is_resolved: Bools, params: KNNParams, dominated_classes: Bools
) -> VoteResult:
    """Select the class with the largest total for each query, and break ties by `params.ties`."""
    n_classes, n_queries = totals.shape
    tolerance = VOTE_TOLERANCE
    if params.weights == "distance":  # a weight has the relative error of its distance
        error, min_distance = neighbors.rounding_error, neighbors.distance[0]
        relative_error = np.divide(
            error, min_distance, out=np.zeros(n_queries), where=min_distance > 4 * error
        )
        tolerance = tolerance + relative_error
    is_leading = totals >= totals.max(axis=0) * (1 - tolerance)
    is_candidate = is_leading & ~dominated_classes[:, None]
    priorities = np.arange(1, n_classes + 1, dtype=np.min_scalar_type(n_classes))[:, None]
    last_wins = params.ties == "last"
    max_priority = (
        (is_candidate * (priorities if last_wins else priorities[::-1])).max(axis=0).astype(np.intp)
    )
    winner = max_priority - 1 if last_wins else n_classes - max_priority
    if params.ties == "nearest":
        tied = np.flatnonzero((is_candidate.sum(0, priorities.dtype) > 1) & is_resolved)
        if len(tied):
            subset = neighbors.take_queries(tied)
            winner[tied], is_resolved[tied] = _break_ties_by_distance(subset, is_candidate[:, tied])
    return VoteResult(winner, totals, is_leading, is_resolved)


def _break_ties_by_distance(neighbors: NeighborBatch, is_candidate: Bools) -> tuple[Ints, Bools]:
    """Select the candidate class with the nearest point; if equal, the second nearest, and so on.

    `is_candidate` is (classes, queries). Return the winners and `is_resolved`, both (queries,).
    """
    queries = np.arange(is_candidate.shape[1])
    distance = np.where(is_candidate[neighbors.target, queries], neighbors.distance, np.inf)
    winner_distance, winner = distance.min(axis=0), neighbors.target[distance.argmin(axis=0), queries]
    other_distance = np.where(neighbors.target != winner, distance, np.inf).min(axis=0)
    is_resolved = np.ones(len(queries), bool)

    # Where those two distances are equal within the tolerance, compare classes pairwise in sorted order.
    tied = np.flatnonzero(other_distance <= winner_distance + neighbors.get_tolerance(winner_distance))
    is_pending = is_candidate[:, tied]
    winner[tied] = is_pending.argmax(axis=0)
    is_pending[winner[tied], np.arange(len(tied))] = False
    while (has_pending := is_pending.any(axis=0)).any():
        tied, is_pending = tied[has_pending], is_pending[:, has_pending]
        subset = neighbors.take_queries(tied)
        best_class, other_class = winner[tied], is_pending.argmax(axis=0)
        is_pending[other_class, np.arange(len(tied))] = False
        best_radius = _find_majority_radius(subset, best_class, other_class)
        other_radius = _find_majority_radius(subset, other_class, best_class)
        winner[tied] = np.where(other_radius < best_radius, other_class, best_class)
        radius = np.minimum(best_radius, other_radius)
        is_within_search = radius + 2 * subset.get_tolerance(radius) < subset.search_radius
        is_resolved[tied] &= np.isinf(subset.search_radius) | is_within_search
    return winner, is_resolved


def _find_majority_radius(neighbors: NeighborBatch, classes: Ints, other_classes: Ints) -> Floats:
    """Return the smallest radius with more rows of `classes` than of `other_classes`, or inf: (queries,)."""
    is_other = neighbors.target == other_classes
    # Moving the other class nearer by the tolerance keeps rounding from creating a majority.
    distance = neighbors.distance - is_other * neighbors.get_tolerance(neighbors.distance)
    order = np.argsort(distance, axis=0)
    signed_counts = neighbors.row_counts * ((neighbors.target == classes).astype(np.intp) - is_other)
    has_majority = np.take_along_axis(signed_counts, order, axis=0).cumsum(axis=0) > 0
    return np.where(has_majority, np.take_along_axis(distance, order, axis=0), np.inf).min(axis=0)
