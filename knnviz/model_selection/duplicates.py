"""Distinguishing duplicated rows, which must share a fold, from rows that are equal by chance."""

from collections.abc import Iterator

import numpy as np

from knnviz._typing import Floats, Ints, Matrix

MIN_EXCESS_RATIO = 10  # equal rows are duplicates if they are this many times as frequent as by chance


def detect_duplicates(points: Matrix, point_ranks: Ints) -> bool:
    """Return whether equal rows are too frequent for chance. `point_ranks` is `rank_points(points)`."""
    group_sizes = np.bincount(point_ranks)
    if len(group_sizes) == len(point_ranks):
        return False
    total_pairs = _count_pairs(np.array([len(point_ranks)]))
    equal_pairs, expected_pairs = _count_pairs(group_sizes), total_pairs
    repeated_count = np.count_nonzero(group_sizes > 1)
    for values, counts in _count_column_values(points):
        expected_pairs *= _count_pairs(counts) / total_pairs  # assuming independent columns
        if equal_pairs > MIN_EXCESS_RATIO * expected_pairs:
            return True
        # Duplicates inflate that estimate for a column that alone identifies most points, such as the only
        # continuous one. There, chance repeats are about as frequent as values one resolution step apart.
        is_identifying = 2 * len(values) > len(group_sizes)
        if is_identifying and repeated_count > MIN_EXCESS_RATIO * _count_smallest_gaps(values):
            return True
    return False


def _count_pairs(group_sizes: Ints) -> float:
    """Return the number of unordered pairs of rows within groups."""
    return float((group_sizes * (group_sizes - 1)).sum() / 2)


def _count_smallest_gaps(values: Floats) -> int:
    """Return the number of gaps between sorted `values` that are about the smallest; at least 1."""
    gaps = np.diff(values[~np.isnan(values)])
    return max(1, int(np.count_nonzero(gaps < 1.41 * gaps.min(initial=np.inf))))


def _count_column_values(points: Matrix) -> Iterator[tuple[Floats, Ints]]:
    """Yield the sorted distinct values of each column, and their counts."""
    if isinstance(points, np.ndarray):
        yield from (np.unique(column, return_counts=True) for column in points.T)
        return
    columns = points.tocsc()
    for index in np.flatnonzero(np.diff(columns.indptr)):
        stored_values = columns.data[columns.indptr[index] : columns.indptr[index + 1]]
        values, counts = np.unique(np.append(stored_values, 0), return_counts=True)
        counts[values == 0] += points.shape[0] - len(stored_values) - 1
        yield values[counts > 0], counts[counts > 0]
