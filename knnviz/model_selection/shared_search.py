"""One neighbor search for all training sets, which have most of their rows in common."""

import math
from collections.abc import Iterator

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.row_order import hash_rows
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.search import NeighborSearch

MAX_SHARED_NEIGHBORS = 2**22  # rows times neighbors, at 16 bytes each


def fit_training_models(splits: CVSplits, params: KNNParams, max_k: int) -> Iterator[KNNModel]:
    """Yield a model of each training set, for predicting that set. Leave-one-out has one, of all rows."""
    if not splits.index_pairs:
        yield KNNModel(splits.data, params)
        return
    table = NeighborTable.from_splits(splits, params, max_k)
    for rows, _ in splits.index_pairs:
        model = KNNModel(splits.data.take_rows(rows), params)
        if table and np.array_equal(model.search.coordinates, table.coordinates[rows]):
            model.search = SubsetSearch(table, rows)
        yield model


class NeighborTable:
    """The `count` nearest points of every point of `search`."""

    def __init__(self, search: NeighborSearch, count: int) -> None:
        self.coordinates, self.power = search.coordinates, search.power
        self.distance, self.indices = search.find_nearest(search.coordinates, count)
        hashes = hash_rows(self.coordinates)
        self._hash_order = hashes.argsort()
        self._sorted_hashes = hashes[self._hash_order]

    @classmethod
    def from_splits(cls, splits: CVSplits, params: KNNParams, max_k: int) -> NeighborTable | None:
        """Return a table that has `max_k` + 1 neighbors in nearly every training set, if it saves time."""
        data = splits.data
        fraction = splits.mean_train_size / len(data)
        count = math.ceil((max_k + 1 + 3 * math.sqrt((max_k + 1) * max(1 - fraction, 0))) / fraction)
        is_faster = (
            fraction**2 * len(splits) > 2 and count <= len(data) and count * len(data) <= MAX_SHARED_NEIGHBORS
        )
        if not is_faster or params.scale or params.fits_covariance or not isinstance(data.points, np.ndarray):
            return None
        model = KNNModel(data, params)
        return cls(model.search, count) if model.unique_points.inverse is None else None

    def find_rows(self, queries: Floats) -> Ints:
        """Return the index of the point that equals each query, or else of an arbitrary point."""
        return self._hash_order.take(self._sorted_hashes.searchsorted(hash_rows(queries)), mode="clip")


class SubsetSearch(NeighborSearch):
    """Searches the distinct `rows` of `table`. It looks up every query for which the table has the answer."""

    def __init__(self, table: NeighborTable, rows: Ints) -> None:
        super().__init__(table.coordinates[rows], table.power)
        self._table = table
        self._subset_indices = np.full(len(table.coordinates), -1)
        self._subset_indices[rows] = np.arange(len(rows))

    def find_nearest(self, queries: Floats, count: int, job_query_count: int = 0) -> tuple[Floats, Ints]:
        table = self._table
        if count > table.indices.shape[1]:
            return super().find_nearest(queries, count, job_query_count)
        rows = table.find_rows(queries)
        indices = self._subset_indices.take(table.indices.take(rows, axis=0))
        is_selected = indices >= 0
        ranks = is_selected.cumsum(axis=1, dtype=np.int32)
        is_selected &= ranks <= count
        pending = np.flatnonzero((ranks[:, -1] < count) | (table.coordinates[rows] != queries).any(axis=1))
        is_selected[pending] = np.arange(indices.shape[1]) < count
        selected = np.flatnonzero(is_selected).reshape(-1, count)
        distance, indices = table.distance.take(rows, axis=0).take(selected), indices.take(selected)
        if len(pending):
            distance[pending], indices[pending] = super().find_nearest(queries[pending], count)
        return distance, indices
