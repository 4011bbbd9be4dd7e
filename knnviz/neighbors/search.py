"""Exact nearest-neighbor search, and the choice of its algorithm.

The *size* of a search is queries × points × features.
"""

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np

from knnviz._typing import Floats, Ints, Matrix
from knnviz.neighbors.brute_force import BruteForceSearch
from knnviz.neighbors.leaf_scan import LeafScan
from knnviz.neighbors.metric_transform import compute_norm
from knnviz.neighbors.parallel import THREAD_COUNT, split_into_blocks
from knnviz.neighbors.scan_threshold import scan_threshold

type Algorithm = Literal["numpy_scan", "scipy_scan", "kd_tree", "leaf_scan", "matrix_product"]

MAX_TREE_FEATURES = 10  # with more features, a tree query visits most of the points
MIN_TREE_QUERIES = 33  # fewer queries do not amortize building a tree
MIN_WIDE_FEATURES = 4  # from this many, a tree query visits many leaves
MIN_SORTED_QUERIES = 256  # fewer queries do not amortize sorting them
MIN_LEAF_SCAN_COUNT = 40  # for fewer neighbors, a tree is faster
MAX_SCIPY_POWER = 16  # with a higher finite power, SciPy's sums of powers can underflow
MAX_POWER_SUM = 1e280  # sums up to this, and down to its reciprocal, keep all their digits


class NeighborSearch:
    """Searches `coordinates` (points, features) by the Minkowski distance with `power`."""

    def __init__(self, coordinates: Matrix, power: float) -> None:
        self.coordinates = coordinates
        self.power = power
        self._is_scipy_accurate = not MAX_SCIPY_POWER < power < math.inf
        # Read once, since queries may run on worker threads, which do not inherit the context.
        self._scan_threshold = scan_threshold.get()
        self._leaf_scan: LeafScan | None = None

    def find_nearest(self, queries: Matrix, count: int, job_query_count: int = 0) -> tuple[Floats, Ints]:
        """Return the ascending distances to the nearest points, and their indices: (queries, count).

        If `queries` are a subset of a larger job, `job_query_count` is the number of queries in that job,
        over which the cost of a tree is amortized.
        """
        algorithm = self.select_algorithm(queries.shape[0], count, job_query_count)
        if algorithm == "matrix_product":
            return self._brute_force.find_nearest(queries, count)
        if algorithm == "leaf_scan":
            return self._scan_leaves(queries, count)
        if algorithm == "kd_tree":
            if not self._is_scipy_accurate:
                return self._search_with_chebyshev_tree(queries, count, 2 * count + 2)
            distance, indices = self._query_tree(queries, count, self.power)
            if np.isfinite(distance[:, -1]).all():  # otherwise a distance overflowed: scan instead
                return distance, indices
        return self._scan_points(queries, count, uses_scipy=algorithm != "numpy_scan")

    def select_algorithm(self, n_queries: int, count: int, job_query_count: int = 0) -> Algorithm:
        """Return the fastest algorithm for `find_nearest`. Earlier calls and imports do not affect it."""
        n_points, n_features = self.coordinates.shape
        if not isinstance(self.coordinates, np.ndarray):
            return "matrix_product"
        if n_queries * n_points * n_features < self._scan_threshold:
            return "numpy_scan"
        scan: Algorithm = "scipy_scan" if self._is_scipy_accurate else "numpy_scan"
        if count * 4 >= n_points:
            return scan
        if n_features == 2 and self.power in (1, 2, math.inf) and count >= MIN_LEAF_SCAN_COUNT:
            # The job must amortize building the leaves, and each tile of queries measures all of them.
            is_large_job = max(n_queries, job_query_count) * count >= 4 * n_points
            if is_large_job and 8 * count <= n_points <= 16 * count**2:
                return "leaf_scan"
        # For Euclidean distance, a tree beats matrix products only with enough points to prune well.
        prefers_tree = (
            self.power != 2 or n_features <= 4 or n_points > 3.8 ** min(n_features, MAX_TREE_FEATURES)
        )
        amortizes_tree = max(n_queries, job_query_count) >= MIN_TREE_QUERIES
        if n_features <= MAX_TREE_FEATURES and prefers_tree and amortizes_tree:
            return "kd_tree"
        return "matrix_product" if self.power == 2 and n_features > 3 else scan

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        is_wide = self.coordinates.shape[1] >= MIN_WIDE_FEATURES
        return KDTree(self.coordinates, 32 if is_wide else 16, compact_nodes=is_wide, balanced_tree=False)

    @cached_property
    def _brute_force(self) -> BruteForceSearch:
        return BruteForceSearch(self.coordinates)

    def _scan_leaves(self, queries: Floats, count: int) -> tuple[Floats, Ints]:
        if (leaf_scan := self._leaf_scan) is None or leaf_scan.count != count:
            leaf_scan = self._leaf_scan = LeafScan(self.coordinates, self.power, count)
        distance, indices, is_exact = leaf_scan.find_nearest(queries)
        if len(pending := np.flatnonzero(~is_exact)):
            distance[pending], indices[pending] = self._query_tree(queries[pending], count, self.power)
        return distance, indices

    def _query_tree(self, queries: Floats, count: int, power: float) -> tuple[Floats, Ints]:
        workers = THREAD_COUNT if len(queries) * count > 2048 else 1
        order: Ints | slice = slice(None)
        if queries.shape[1] >= MIN_WIDE_FEATURES and len(queries) >= MIN_SORTED_QUERIES:
            # Consecutive queries in the order of a tree visit the same points, which stay in the CPU cache.
            order = type(self._tree)(queries, balanced_tree=False).indices
        distance, indices = self._tree.query(queries[order], count, p=power, workers=workers)
        inverse = order if isinstance(order, slice) else order.argsort()
        return distance.reshape(-1, count)[inverse], indices.reshape(-1, count)[inverse]

    def _search_with_chebyshev_tree(
        self, queries: Floats, count: int, candidate_count: int
    ) -> tuple[Floats, Ints]:
        """For a high power, rank the nearest points by Chebyshev distance, which is a tight lower bound."""
        if candidate_count * 2 >= len(self.coordinates):
            return self._scan_points(queries, count, uses_scipy=False)
        distance, indices = np.empty((len(queries), count)), np.empty((len(queries), count), np.intp)
        is_pending, min_distance = np.empty(len(queries), bool), np.empty(len(queries))
        for block in split_into_blocks(len(queries), 2**17 // candidate_count):
            lower_bounds, candidates = self._query_tree(queries[block], candidate_count, math.inf)
            pairwise = compute_norm(self.coordinates[candidates] - queries[block, None], self.power)
            nearest = np.arange(len(pairwise))[:, None], np.argsort(pairwise, axis=1)[:, :count]
            distance[block], indices[block] = pairwise[nearest], candidates[nearest]
            is_pending[block], min_distance[block] = (
                distance[block, -1] > lower_bounds[:, -1],
                lower_bounds[:, 0],
            )
        # Far from a cluster, that bound is loose. SciPy is accurate there if the powers are in range.
        max_root = MAX_POWER_SUM ** (1 / self.power)
        max_distance = np.abs(queries).max(axis=1) + np.abs([self._tree.mins, self._tree.maxes]).max()
        if (is_in_range := is_pending & (min_distance > 1 / max_root) & (max_distance < max_root)).any():
            distance[is_in_range], indices[is_in_range] = self._query_tree(
                queries[is_in_range], count, self.power
            )
            is_pending ^= is_in_range
        if is_pending.any():
            result = self._search_with_chebyshev_tree(queries[is_pending], count, 4 * candidate_count)
            distance[is_pending], indices[is_pending] = result
        return distance, indices

    def _scan_points(self, queries: Floats, count: int, uses_scipy: bool) -> tuple[Floats, Ints]:
        """Compute all pairwise distances, in blocks of queries, and keep the `count` smallest per query."""
        distance, indices = np.empty((len(queries), count)), np.empty((len(queries), count), np.intp)
        points = self.coordinates if uses_scipy else np.asfortranarray(self.coordinates)
        for block in split_into_blocks(len(queries), 2**17 // (len(points) if uses_scipy else points.size)):
            if uses_scipy:
                from scipy.spatial.distance import cdist

                pairwise = cdist(queries[block], points, "minkowski", p=self.power)
            else:
                differences = queries[block].T[:, :, None] - points.T[:, None, :]
                pairwise = compute_norm(np.moveaxis(differences, 0, -1), self.power)
            rows = np.arange(len(pairwise))[:, None]
            nearest = np.argpartition(pairwise, count - 1, axis=1)[:, :count]
            indices[block] = nearest[rows, np.argsort(pairwise[rows, nearest], axis=1)]
            distance[block] = pairwise[rows, indices[block]]
        return distance, indices
