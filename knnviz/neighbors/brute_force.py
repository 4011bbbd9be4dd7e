"""Exact Euclidean search for many features: matrix products select candidates, exact distances rank them."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from knnviz._typing import Floats, Ints, Matrix
from knnviz.neighbors.metric_transform import compute_norm, compute_squared_norm
from knnviz.neighbors.parallel import limit_blas_threads, map_in_threads, split_into_blocks


class BruteForceSearch:
    """Searches `coordinates` (points, features), which may be sparse."""

    def __init__(self, coordinates: Matrix) -> None:
        self.coordinates = coordinates
        self.is_sparse = not isinstance(coordinates, np.ndarray)
        # The rounding error of a product grows with the distance from the origin, so center the points.
        sample = coordinates[:: 1 + coordinates.shape[0] // 15]
        self.center = 0 if self.is_sparse else np.sort(sample, axis=0)[len(sample) // 2]
        # float32 is twice as fast. float64 is the fallback if float32 leaves too many candidates.
        self.dtypes = (np.float64,) if self.is_sparse else (np.float32, np.float64)
        self._point_terms: dict[Any, Matrix] = {}

    def find_nearest(self, queries: Matrix, count: int) -> tuple[Floats, Ints]:
        """Return the ascending distances to the nearest points, and their indices: (queries, count)."""
        n_points, n_features = self.coordinates.shape
        # Small enough for the scores to fit the CPU cache, large enough to amortize reading all the points.
        block_size = min(2048, max(2**19 // n_points, min(n_features + 8, 256, 2**24 // n_points)))
        blocks = [queries[block] for block in split_into_blocks(queries.shape[0], block_size)]
        self._get_point_terms(self.dtypes[0])  # fill the cache, or every thread would compute it
        with limit_blas_threads() if len(blocks) > 1 else nullcontext():
            results = map_in_threads(partial(self._search_block, count=count), blocks)
        distances, indices = zip(*results, strict=True)
        return np.concatenate(distances), np.concatenate(indices)

    def _search_block(self, queries: Matrix, count: int) -> tuple[Floats, Ints]:
        n_queries = queries.shape[0]
        for dtype in self.dtypes:
            query_indices, point_indices = self._select_candidates(queries, count, dtype)
            if len(query_indices) <= n_queries * (2 * count + 32):
                break
        pair_count = len(query_indices)
        distances = np.empty(pair_count)
        for block in split_into_blocks(pair_count, 2**14 if self.is_sparse else 2**15 // queries.shape[1]):
            differences = self.coordinates[point_indices[block]]
            differences -= queries[query_indices[block]]
            distances[block] = compute_norm(differences, 2)

        # One row per query, padded with infinity to the largest number of candidates.
        candidate_counts = np.bincount(query_indices, minlength=n_queries)
        starts = candidate_counts.cumsum() - candidate_counts
        padded = np.full((n_queries, candidate_counts.max()), np.inf)
        padded[query_indices, np.arange(pair_count) - starts[query_indices]] = distances
        nearest = starts[:, None] + np.argsort(padded, axis=1, kind="stable")[:, :count]
        return distances[nearest], point_indices[nearest]

    def _select_candidates(self, queries: Matrix, count: int, dtype: Any) -> tuple[Ints, Ints]:
        """Return the (query, point) index pairs, sorted by query, that the error bound cannot exclude."""
        with np.errstate(over="ignore", invalid="ignore"):  # a pair whose score overflows stays a candidate
            scores, squared_norms = self._compute_scores(queries, dtype)
            n_queries, n_points = scores.shape
            # The count-th smallest of the group minima bounds the count-th smallest score, in one pass.
            group_size = int(np.clip(np.sqrt(n_points / count) / 2, 1, 64))
            n_groups = n_points // group_size
            minima = scores[:, : n_groups * group_size].reshape(n_queries, group_size, n_groups).min(axis=1)
            remainder = scores[:, n_groups * group_size :]
            np.minimum(minima[:, : remainder.shape[1]], remainder, out=minima[:, : remainder.shape[1]])
            bound = np.partition(minima, count - 1, axis=1)[:, count - 1]

            # The error of a score is at most relative_error * (|q|² + |x|²), and |x|² <= 2|q|² + 2d².
            relative_error = (queries.shape[1] + 8) * np.finfo(dtype).eps
            error = relative_error * (8 * squared_norms + 6 * np.abs(bound + squared_norms))
            bound = bound + error + np.finfo(dtype).tiny * 2**24
            query_indices, groups = np.divmod(np.flatnonzero(~(minima > bound[:, None])), n_groups)
            point_indices = groups[:, None] + n_groups * np.arange(group_size + 1)
            flat_indices = point_indices + query_indices[:, None] * n_points
            is_excluded = scores.take(flat_indices, mode="clip") > bound[query_indices, None]
        candidates = np.flatnonzero(~is_excluded & (point_indices < n_points))
        return query_indices[candidates // (group_size + 1)], point_indices.ravel()[candidates]

    def _compute_scores(self, queries: Matrix, dtype: Any) -> tuple[Floats, Floats]:
        """Return |q - x|² - |q|², (queries, points), and |q|², (queries,)."""
        if self.is_sparse:
            scores = (self.coordinates @ (-2 * queries).T).T.toarray(order="C")
            return scores + self._get_point_terms(dtype), compute_norm(queries, 2) ** 2
        query_terms = self._center_and_augment(queries, dtype)
        squared_norms = query_terms[:, -1].astype(float)
        query_terms[:, -1] = -0.5
        query_terms *= -2
        return query_terms @ self._get_point_terms(dtype).T, squared_norms

    def _get_point_terms(self, dtype: Any) -> Floats:
        """Return the cached right operand of the product; for sparse points, their squared norms."""
        if dtype not in self._point_terms:
            if self.is_sparse:
                self._point_terms[dtype] = compute_norm(self.coordinates, 2) ** 2
            else:
                self._point_terms[dtype] = self._center_and_augment(self.coordinates, dtype)
        return self._point_terms[dtype]

    def _center_and_augment(self, rows: Floats, dtype: Any) -> Floats:
        """Return `rows - center` with the squared norms as a last column: (rows, features + 1)."""
        augmented = np.empty((len(rows), rows.shape[1] + 1), dtype)
        centered = np.subtract(rows, self.center, out=augmented[:, :-1], casting="same_kind")
        augmented[:, -1] = compute_squared_norm(centered)
        return augmented
