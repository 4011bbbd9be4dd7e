"""A fitted k-nearest-neighbors model."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints, Matrix
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.neighbors.collinear_search import CollinearSearch
from knnviz.neighbors.kernels import Kernel
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.neighbors.neighbor_batch import EXCLUDED_DISTANCE, NeighborBatch
from knnviz.neighbors.parallel import raise_malloc_thresholds, split_into_blocks
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.search import NeighborSearch
from knnviz.neighbors.unique_points import UniquePoints
from knnviz.neighbors.voting import (
    VoteResult,
    compute_running_winners,
    compute_votes,
    compute_weights,
    find_distinct_queries,
)
from knnviz.validation import check_integer

MAX_BLOCK_ELEMENTS = 2**18  # neighbors or vote totals in memory at once
MAX_COORDINATE = 1e19  # up to this, no power that SciPy computes overflows


@dataclass(frozen=True, eq=False)
class VoteDetails:
    """The contribution of every training row to the vote on one query. The arrays are (rows,)."""

    distance: Floats
    """In the model's metric; NaN for an excluded row."""
    membership: Floats
    """1 for a neighbor, 0 for any other row, and a fraction for rows tied at the k-th distance."""
    weight: Floats
    """`membership`, times the weight of the row's distance."""
    tolerance: Floats
    """The largest difference from `distance` that counts as equal."""
    vote: VoteResult


class KNNModel:
    """Predicts for queries in data units, (queries, features).

    `excluded_rows`, (queries,), holds for each query the index of a training row that does not vote on it.
    """

    _max_excluded_points = 1
    """The largest number of unique points that one entry of `excluded_rows` can remove."""

    def __init__(
        self, data: Dataset, params: KNNParams, metric_transform: MetricTransform | None = None
    ) -> None:
        """Fit to `data`. By default, `metric_transform` is fitted to all its rows."""
        raise_malloc_thresholds()
        self.data = data
        self.classes = data.classes
        self.n_classes = None if data.classes is None else len(data.classes)
        self.params = replace(params, k=self.check_k(params.k))
        self.metric_transform = metric_transform or MetricTransform.from_dataset(data, params)
        self.kernel = Kernel(params, self.metric_transform.to_metric_distance) if params.has_kernel else None
        coordinates = self.metric_transform.transform(data.points)
        self.unique_points = UniquePoints.from_points(coordinates, data.target, self.n_classes)
        self.dominated_classes = (
            self.unique_points.find_dominated_classes(self.n_classes, params.ties == "last")
            if self.n_classes
            else None
        )
        self.search = NeighborSearch(self.unique_points.coordinates, self.metric_transform.power)
        self.collinear_search = None
        if self.metric_transform.power == np.inf:
            self.collinear_search = CollinearSearch.from_points(self.unique_points, self.n_classes)

    def check_k(self, k: Any, excludes_row: bool = False) -> int:
        """Return `k` if it is from 1 to the number of rows, which is one less if `excludes_row`."""
        if excludes_row:
            reason = "the number of other rows"
        else:  # scikit-learn's estimator checks look for "one sample"
            reason = "the number of rows" if len(self.data) > 1 else "the data is one sample"
        return check_integer("k", k, 1, len(self.data) - excludes_row, reason)

    @property
    def is_always_tied(self) -> bool:
        """Whether every vote is tied: all rows vote with equal weight, and the largest classes are equal."""
        if self.classes is None or self.params.k < len(self.data) or self.params.weights != "uniform":
            return False
        class_sizes = np.bincount(self.data.target)
        return bool(np.count_nonzero(class_sizes == class_sizes.max()) > 1)

    def with_k(self, k: int) -> Self:
        """Return a model with `k` that shares the fitted state of this one."""
        if self.check_k(k) == self.params.k:
            return self
        model = copy.copy(self)
        model.params = replace(self.params, k=int(k))
        return model

    def predict(self, queries: Matrix, excluded_rows: Ints | None = None) -> Array:
        """Return class codes, or values for regression: (queries,)."""
        return self.predict_for_ks(queries, [self.params.k], excluded_rows)[0]

    def predict_for_ks(self, queries: Matrix, ks: Sequence[int], excluded_rows: Ints | None = None) -> Array:
        """Return the predictions for all `ks` from one search: (ks, queries)."""
        valid_ks = [self.check_k(k, excluded_rows is not None) for k in ks]
        sorted_ks, inverse = np.unique(valid_ks, return_inverse=True)
        predictions = np.empty((len(sorted_ks), queries.shape[0]), self.data.target.dtype)
        for k_index, indices, vote in self._iterate_votes(
            queries, sorted_ks.tolist(), excluded_rows, predictions
        ):
            predictions[k_index, indices] = vote.winner
        return predictions if valid_ks == sorted_ks.tolist() else predictions[inverse]

    def compute_votes(self, queries: Matrix, excluded_rows: Ints | None = None) -> VoteResult:
        """Return the predictions with the vote total of each class."""
        k, n_queries = self.check_k(self.params.k, excluded_rows is not None), queries.shape[0]
        winner = np.empty(n_queries, self.data.target.dtype)
        totals = np.empty((self.n_classes or 1, n_queries))
        is_leading = np.empty(totals.shape, bool)
        for _, indices, vote in self._iterate_votes(queries, [k], excluded_rows):
            winner[indices] = vote.winner
            totals[:, indices] = vote.totals
            is_leading[:, indices] = vote.is_leading
        return VoteResult(winner, totals, is_leading, np.ones(n_queries, bool))

    def predict_vote_fractions(self, queries: Matrix) -> Floats:
        """Return the fraction of the vote for each class: (queries, classes)."""
        return self.compute_votes(queries).vote_fractions

    def find_ties(self, queries: Matrix) -> Bools:
        """Return whether more than one class has the most votes: (queries,)."""
        return self.compute_votes(queries).tied

    def find_nearest_rows(self, queries: Matrix, count: int) -> tuple[Floats, Ints]:
        """Return the ascending distances to the nearest rows, and their indices: (queries, count)."""
        coordinates = self._transform_queries(queries)
        distance, point_indices = self.search.find_nearest(coordinates, min(count, len(self.unique_points)))
        rows, repeats = self.unique_points.expand_to_rows(point_indices, count)
        row_distance = np.repeat(distance, repeats.ravel()).reshape(rows.shape)
        return self.metric_transform.to_metric_distance(row_distance), rows

    def compute_row_weights(self, queries: Matrix, excluded_rows: Ints | None = None) -> Matrix:
        """Return each training row's fraction of each vote, as a CSR array: (queries, rows)."""
        from scipy.sparse import csr_array, eye_array, vstack

        k, points = self.check_k(self.params.k, excluded_rows is not None), self.unique_points
        blocks = []
        for block in split_into_blocks(queries.shape[0], MAX_BLOCK_ELEMENTS // (k + 2)):
            coordinates, count, is_resolved = self._transform_queries(queries[block]), 1, np.zeros(1, bool)
            excluded = None if excluded_rows is None else excluded_rows[block]
            while not is_resolved.all():
                count = min(max(2 * count, k + 1 + self._max_excluded_points), len(points))
                neighbors, point_indices = self._find_neighbors(coordinates, count, excluded)
                weights, is_resolved = compute_weights(neighbors, k, self.params, self.kernel)
            weights /= weights.sum(axis=0) * np.maximum(neighbors.row_counts, 1)
            ranks, indices = np.nonzero(weights)
            entries = weights[ranks, indices], (indices, point_indices[ranks, indices])
            blocks.append(csr_array(entries, shape=(weights.shape[1], len(points))))
        row_weights = vstack(blocks, format="csr")
        if points.inverse is not None:
            row_weights = row_weights[:, points.inverse]
        if excluded_rows is not None:
            row_weights -= row_weights * eye_array(len(self.data), format="csr")[excluded_rows]
        return row_weights

    def get_vote_details(self, query: Matrix, excluded_row: int | None = None) -> VoteDetails:
        """Return the contribution of every training row to the vote on `query`, (1, features)."""
        excluded_rows = None if excluded_row is None else np.array([excluded_row])
        vote = self.compute_votes(query, excluded_rows)
        coordinates = self._transform_queries(query)
        neighbors, point_indices = self._find_neighbors(coordinates, len(self.unique_points), excluded_rows)
        ranks = np.argsort(point_indices[:, 0])
        if self.unique_points.inverse is not None:
            ranks = ranks[self.unique_points.inverse]

        def compute_weights_by_row(params: KNNParams, kernel: Kernel | None) -> Floats:
            point_weights, _ = compute_weights(neighbors, params.k, params, kernel)
            return (point_weights / np.maximum(neighbors.row_counts, 1))[ranks, 0]

        membership = compute_weights_by_row(KNNParams(self.params.k), None)
        weight = compute_weights_by_row(self.params, self.kernel)
        to_metric_distance = self.metric_transform.to_metric_distance
        raw_distance, min_distance = neighbors.distance[ranks, 0], neighbors.distance[0, 0]
        distance = to_metric_distance(raw_distance)
        tolerance = to_metric_distance(raw_distance + neighbors.get_tolerance(raw_distance)) - distance
        if self.params.weights == "distance" and min_distance > neighbors.rounding_error[0]:
            weight /= to_metric_distance(min_distance)  # `compute_weights` is relative to the nearest point
        if excluded_row is not None:
            distance[excluded_row], membership[excluded_row], weight[excluded_row] = np.nan, 0, 0
        return VoteDetails(distance, membership, weight, tolerance, vote)

    def _transform_queries(self, queries: Matrix) -> Matrix:
        """Validate `queries` and return their coordinates, which are sparse if the training data is."""
        if queries.shape[1] != self.data.n_features:
            raise InputError(f"the model has {self.data.n_features} features; got {queries.shape[1]}")
        is_dense = isinstance(self.data.points, np.ndarray)
        if is_dense != isinstance(queries, np.ndarray):
            queries = queries.toarray() if is_dense else type(self.data.points)(queries)
        with np.errstate(over="ignore"):
            coordinates = self.metric_transform.transform(queries)
        if coordinates.shape[0] and max(coordinates.max(), -coordinates.min()) > MAX_COORDINATE:
            raise InputError(
                f"a point at {abs(queries).max():g} is too far from the data for its distances to differ; "
                f"it must be within {MAX_COORDINATE:g} times the magnitude of the data"
            )
        return coordinates

    def _iterate_votes(
        self, queries: Matrix, ks: list[int], excluded_rows: Ints | None, winners: Array | None = None
    ) -> Iterator[tuple[int, Ints | slice, VoteResult]]:
        """Yield (index in `ks`, query indices, vote). A later vote on a query replaces an earlier one.

        If `winners`, (ks, queries), is given, a vote may be omitted and its winner stored there.
        """
        n_queries = queries.shape[0]
        if self.params.weights != "uniform" or len(ks) < max(4, ks[-1] / 8):
            winners = None  # counting rank by rank is faster only if many of the ranks are in `ks`
        neighbor_count = ks[-1] + 1 + (0 if excluded_rows is None else self._max_excluded_points)
        dominated_classes = self.dominated_classes
        if dominated_classes is not None and excluded_rows is not None:
            dominated_classes = np.zeros_like(
                dominated_classes
            )  # an exclusion makes identical classes differ
        pending: Ints | None = None  # None stands for all queries
        max_block_size = 0
        while pending_count := n_queries if pending is None else len(pending):
            neighbor_count = min(neighbor_count, len(self.unique_points))
            is_unresolved = np.zeros(n_queries, bool)
            width = max(neighbor_count, self.n_classes or 1, ks[-1] if self.kernel else 1)
            block_size = MAX_BLOCK_ELEMENTS // max(width, self.metric_transform.indicator_count // 16)
            max_block_size = max(max_block_size, min(block_size, pending_count))
            for block in split_into_blocks(pending_count, block_size):
                indices = block if pending is None else pending[block]
                coordinates = self._transform_queries(queries[indices])
                excluded = None if excluded_rows is None else excluded_rows[indices]
                if self.collinear_search and excluded is None:
                    error = self.metric_transform.estimate_rounding_error(coordinates)
                    neighbors = self.collinear_search.find_neighbors(coordinates, neighbor_count, error)
                else:
                    neighbors, _ = self._find_neighbors(coordinates, neighbor_count, excluded, max_block_size)
                if winners is not None and self.n_classes:
                    is_distinct = find_distinct_queries(neighbors, ks[-1])
                    if is_distinct.mean() > 0.25:
                        target = neighbors.target[: ks[-1]]
                        running_winners = compute_running_winners(target, self.n_classes, self.params.ties)
                        winners[:, indices] = running_winners[np.subtract(ks, 1)]
                        if not len(tied := np.flatnonzero(~is_distinct)):
                            continue
                        indices, neighbors = np.r_[indices][tied], neighbors.take_queries(tied)
                votes = compute_votes(neighbors, ks, self.params, dominated_classes, self.kernel)
                for k_index, vote in enumerate(votes):
                    is_unresolved[indices] |= ~vote.is_resolved
                    yield k_index, indices, vote
            # Where a tie extends past the last neighbor found, search again for more neighbors.
            pending, neighbor_count = np.flatnonzero(is_unresolved), 2 * neighbor_count + 4

    def _find_neighbors(
        self, coordinates: Matrix, count: int, excluded_rows: Ints | None, job_query_count: int = 0
    ) -> tuple[NeighborBatch, Ints]:
        """Return the `count` nearest unique points, and their indices: (count, queries).

        `job_query_count` is passed to `NeighborSearch.find_nearest`.
        """
        distance, point_indices = self.search.find_nearest(coordinates, count, job_query_count)
        distance, point_indices = distance.T.copy(), point_indices.T.copy()
        points, n_queries = self.unique_points, distance.shape[1]
        search_radius = distance[-1].copy() if count < len(points) else np.full(n_queries, np.inf)
        target = points.target[point_indices]
        counts = None if points.counts is None else points.counts[point_indices]
        if excluded_rows is not None:
            target, counts = self._exclude_rows(point_indices, target, counts, excluded_rows)
            is_empty = counts == 0
            order = np.argsort(is_empty, axis=0, kind="stable"), np.arange(n_queries)
            distance = np.where(is_empty, EXCLUDED_DISTANCE, distance)[order]
            point_indices, target, counts = point_indices[order], target[order], counts[order]
        rounding_error = self.metric_transform.estimate_rounding_error(coordinates)
        return NeighborBatch(distance, target, counts, rounding_error, search_radius), point_indices

    def _exclude_rows(
        self, point_indices: Ints, target: Array, counts: Ints | None, excluded_rows: Ints
    ) -> tuple[Array, Ints]:
        """Return `target` and `counts` of the unique points, (ranks, queries), without `excluded_rows`."""
        inverse = self.unique_points.inverse
        has_excluded_row = point_indices == (excluded_rows if inverse is None else inverse[excluded_rows])
        remaining_counts = (1 if counts is None else counts) - has_excluded_row.astype(np.intp)
        if self.n_classes is None:  # remove the row from the mean target of its unique point
            deviation = target - self.data.target[excluded_rows]
            target = target + has_excluded_row * deviation / np.maximum(remaining_counts, 1)
        return target, remaining_counts
