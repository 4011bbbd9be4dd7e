"""Training rows with duplicates merged, so that the cost of a search does not grow with their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knnviz._typing import Array, Bools, Ints, Matrix
from knnviz.data.row_order import hash_rows


@dataclass(frozen=True, eq=False)
class UniquePoints:
    """One point per distinct (position, class); for regression, one per position, with the mean target.

    `counts`, `position_ids` and `inverse` are None if all rows have distinct positions.
    """

    coordinates: Matrix
    target: Array
    counts: Ints | None = None
    """(points,): the number of rows merged into each point."""
    position_ids: Ints | None = None
    """(points,), ascending: equal for points with equal coordinates."""
    inverse: Ints | None = None
    """(rows,): the index of each row's point."""

    def __len__(self) -> int:
        return len(self.target)

    @classmethod
    def from_points(cls, coordinates: Matrix, target: Array, n_classes: int | None) -> Self:
        """Merge the duplicates in `coordinates` (rows, features). `n_classes` is None for regression."""
        position_ids = _compute_position_ids(coordinates)
        if position_ids is None:
            return cls(coordinates, target)
        keys = position_ids * n_classes + target if n_classes else position_ids
        _, first_rows, inverse, counts = np.unique_all(keys)
        merged_target = target[first_rows] if n_classes else np.bincount(inverse, target) / counts
        return cls(coordinates[first_rows], merged_target, counts, position_ids[first_rows], inverse)

    def find_dominated_classes(self, n_classes: int, last_wins: bool) -> Bools:
        """Return which classes always lose the tie with a class that has identical points: (classes,)."""
        if self.position_ids is None or self.counts is None or self.position_ids[-1] + 1 == len(self):
            return np.zeros(n_classes, bool)
        records = np.column_stack([self.position_ids, self.counts])[np.argsort(self.target, kind="stable")]
        class_ends = np.bincount(self.target, minlength=n_classes).cumsum()
        class_keys = [class_records.tobytes() for class_records in np.split(records, class_ends[:-1])]
        # Among classes with equal keys, the dict keeps the last one inserted.
        codes = range(n_classes) if last_wins else reversed(range(n_classes))
        winners = {class_keys[code]: code for code in codes}
        is_dominated = np.ones(n_classes, bool)
        is_dominated[list(winners.values())] = False
        return is_dominated

    def expand_to_rows(self, point_indices: Ints, row_count: int) -> tuple[Ints, Ints]:
        """Replace `point_indices` (queries, ranks) by the indices of their rows, up to `row_count` per query.

        Return the rows, (queries, row_count), and the number taken from each point, (queries, ranks).
        """
        if self.counts is None or self.inverse is None:
            is_taken = np.arange(point_indices.shape[1]) < row_count
            return point_indices[:, :row_count], np.broadcast_to(is_taken, point_indices.shape).astype(int)
        repeats = np.diff(np.minimum(self.counts[point_indices].cumsum(axis=1), row_count), prepend=0)
        starts, lengths = (self.counts.cumsum() - self.counts)[point_indices].ravel(), repeats.ravel()
        indices = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        return np.argsort(self.inverse, kind="stable")[indices].reshape(-1, row_count), repeats


def _compute_position_ids(coordinates: Matrix) -> Ints | None:
    """Return an id per row that only equal rows share; None if the rows are all distinct, or sparse.

    A hash collision can give equal rows different ids, which costs time but changes no result.
    """
    if not isinstance(coordinates, np.ndarray):
        return None
    # Sorting one hash per row is much faster than sorting the rows.
    hashes = hash_rows(coordinates)
    if np.diff(np.sort(hashes)).all():
        return None
    order = np.argsort(hashes)
    matches = np.flatnonzero(np.diff(hashes[order]) == 0)
    is_first = np.ones(len(order), bool)
    is_first[matches + 1] = (coordinates[order[matches]] != coordinates[order[matches + 1]]).any(axis=1)
    position_ids = np.empty(len(order), np.intp)
    position_ids[order] = is_first.cumsum() - 1
    return None if is_first.all() else position_ids
