"""An order of the rows that depends on their content, not on their input order, class names or units."""

from collections.abc import Callable

import numpy as np

from knnviz._typing import Array, Floats, Ints, Matrix
from knnviz.data.dataset import Dataset


def get_canonical_order(data: Dataset, point_ranks: Ints | None = None) -> Ints:
    """Return row indices sorted by features, then by target. `point_ranks` is `rank_points(data.points)`.

    Rows that are equal in features and target are interchangeable, and keep their input order.
    """
    if data.nominal_features:
        points = data.points.copy()
        for index, category_ranks in rank_categories(data).items():
            points[:, index] = category_ranks[np.nan_to_num(points[:, index]).astype(np.intp)]
        point_ranks = rank_points(np.where(np.isnan(data.points), np.nan, points))
    ranks = rank_points(data.points) if point_ranks is None else point_ranks
    if ranks.max(initial=-1) + 1 == len(ranks):
        order = np.empty(len(ranks), np.intp)
        order[ranks] = np.arange(len(ranks))
        return order
    targets = _rank_values(data.target) if data.classes is None else rank_classes(data, ranks)[data.target]
    return np.argsort(ranks * (targets.max() + 1) + targets, kind="stable")


def get_hash_order(points: Floats) -> Ints:
    """Return row indices sorted by a hash of the features, for sums that must not depend on the row order.

    For wide data it is several times faster than `get_canonical_order`, but it changes with the units.
    """
    words = np.ascontiguousarray(points).view(np.uint32)
    multipliers = np.full(words.shape[1], 0x9E3779B97F4A7C15, np.uint64).cumprod()  # a polynomial hash
    return np.einsum("ij,j->i", words, multipliers).argsort()


def hash_rows(points: Floats) -> Floats:
    """Return a weighted sum of each row, (rows,), which rarely coincides for different rows."""
    return np.einsum("ij,j->i", points, np.sqrt(np.arange(points.shape[1]) + np.pi))


def sample_rows(data: Dataset, max_count: int) -> Ints:
    """Return the indices of all rows, or of a seeded sample of `max_count`, in canonical order."""
    order = get_canonical_order(data)
    if len(order) <= max_count:
        return order
    return order[np.sort(np.random.default_rng(0).choice(len(order), max_count, replace=False))]


def rank_points(points: Matrix) -> Ints:
    """Return each row's dense rank in lexicographic order, NaN last. Equal rows share a rank.

    Only comparisons within a column are used, so a change of units does not change the ranks.
    """
    if isinstance(points, np.ndarray):
        return _rank_sequences(len(points), points.shape[1], lambda rows, column: points[rows, column])
    return _rank_sparse_rows(points)


def rank_classes(data: Dataset, point_ranks: Ints) -> Ints:
    """Rank the class codes by a hash of their points. Only classes with identical points rank by name."""
    assert data.classes is not None
    return (
        _sum_hashes(_hash_integers(point_ranks), data.target, len(data.classes))
        .argsort(kind="stable")
        .argsort()
    )


def rank_categories(data: Dataset) -> dict[int, Ints]:
    """By nominal feature, rank the codes by a hash of their rows. Only symmetric categories rank by name."""
    counts = data.nominal_features
    numbers = np.delete(data.points, list(counts), axis=1)
    # Missing values have the code after the last category.
    columns = [(np.nan_to_num(data.points[:, i], nan=n).astype(np.intp), n + 1) for i, n in counts.items()]
    if data.classes is None:
        numbers = np.column_stack([numbers, data.target])
    else:
        columns.append((data.target, len(data.classes)))
    hashes = _hash_integers(rank_points(numbers))
    for codes, count in columns * 2:  # Color refinement: a row's hash includes those of its categories.
        hashes = _hash_integers(hashes + _hash_integers(_sum_hashes(hashes, codes, count))[codes])
    return {
        index: _sum_hashes(hashes, codes, count)[:-1].argsort(kind="stable").argsort()
        for index, (codes, count) in zip(counts, columns, strict=False)
    }


def _hash_integers(values: Array) -> Array:
    """SplitMix64."""
    mixed = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))


def _sum_hashes(hashes: Array, codes: Ints, code_count: int) -> Array:
    sums = np.zeros(code_count, np.uint64)
    np.add.at(sums, codes, hashes)
    return sums


def _rank_values(values: Array) -> Ints:
    """Return dense ranks, in which all NaNs are equal."""
    order = values.argsort()
    ordered = values[order]
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = ((ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])).cumsum()
    return ranks


def _rank_sequences(row_count: int, length: int, get_keys: Callable[[Ints, int], Array]) -> Ints:
    """Return lexicographic dense ranks. `get_keys(rows, index)` is called only for rows still tied."""
    starts = np.zeros(row_count, np.intp)  # the sorted index at which each row's group of ties starts
    tied = np.arange(row_count)  # grouped by `starts`
    for index in range(length):
        if not len(tied):
            break
        keys, groups = get_keys(tied, index), starts[tied]
        same_group = groups[1:] == groups[:-1]
        if not (same_group & (keys[1:] != keys[:-1])).any():
            continue
        if groups[0] != groups[-1] or np.isnan(keys).any():
            keys = groups * len(tied) + _rank_values(keys)
        order = keys.argsort()
        tied, keys = tied[order], keys[order]
        is_first = np.ones(len(tied) + 1, bool)
        is_first[1:-1] = keys[1:] != keys[:-1]
        offsets = np.arange(len(tied))
        group_offsets = np.searchsorted(groups, groups) if groups[0] != groups[-1] else 0
        starts[tied] = groups + np.maximum.accumulate(offsets * is_first[:-1]) - group_offsets
        tied = tied[~(is_first[:-1] & is_first[1:])]
    is_start = np.zeros(row_count, bool)
    is_start[starts] = True
    return is_start.cumsum()[starts] - 1


def _rank_sparse_rows(points: Matrix) -> Ints:
    """Return the ranks that the dense matrix would have, from the stored entries alone."""
    points = points.tocsr(copy=True)
    points.sum_duplicates()
    points.eliminate_zeros()
    # At the first entry in which two rows differ, the lower column decides, by the sign of its value.
    signs = np.where(points.data < 0, -1, 1)
    value_ranks = _rank_values(points.data)
    keys = signs * (points.shape[1] - points.indices.astype(np.int64)) * (len(signs) + 1) + value_ranks
    keys = np.append(keys, 0)  # the key after a row's last entry

    def get_keys(rows: Ints, index: int) -> Array:
        entries = points.indptr[rows] + index
        return keys[np.where(entries < points.indptr[rows + 1], entries, -1)]

    return _rank_sequences(points.shape[0], int(np.diff(points.indptr).max(initial=0)), get_keys)
