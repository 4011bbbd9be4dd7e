"""The canonical row order depends only on the values in the rows."""

import numpy as np
import pytest
from scipy import sparse

from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order, get_hash_order, rank_points, sample_rows


def make_dataset(points, target, class_count=None):
    classes = None if class_count is None else np.arange(class_count)
    names = tuple(map(str, range(points.shape[1])))
    return Dataset(points, target, classes, names, False, None, np.arange(len(target)))


@pytest.mark.parametrize("seed", range(10))
def test_ranks_are_lexicographic_for_dense_and_sparse_rows(seed):
    points = np.random.default_rng(seed).choice([-2.0, -1, 0, 0, 0, 3, np.nan], (300, 1 + seed % 5))
    expected = np.unique(np.nan_to_num(points, nan=9), axis=0, return_inverse=True)[1]
    assert np.array_equal(rank_points(points), expected)
    assert np.array_equal(rank_points(sparse.csr_array(points)), expected)


@pytest.mark.parametrize("class_count", [None, 3])
@pytest.mark.parametrize("max_count", [40, 1000])
def test_order_and_sample_ignore_row_order_class_names_and_units(class_count, max_count):
    rng = np.random.default_rng(0)
    points, target = rng.integers(0, 4, (200, 3)).astype(float), rng.integers(0, 3, 200)
    permutation = rng.permutation(200)
    other_target = np.array([2, 0, 1])[target] if class_count else target * 1.8 + 32
    data = make_dataset(points, target, class_count)
    other = make_dataset(
        (points * [2.54, 1e6, 1e-3] - 7)[permutation], other_target[permutation], class_count
    )
    rows, other_rows = sample_rows(data, max_count), permutation[sample_rows(other, max_count)]
    assert len(set(rows)) == min(200, max_count)
    assert np.array_equal(points[rows], points[other_rows])
    assert np.array_equal(target[rows], target[other_rows])
    assert sorted(get_canonical_order(data)) == list(range(200))


def test_hash_order_sorts_any_permutation_alike():
    rng = np.random.default_rng(0)
    points = rng.integers(-2, 3, (500, 6)).astype(float)
    shuffled = np.asfortranarray(rng.permutation(points))
    assert np.array_equal(points[get_hash_order(points)], shuffled[get_hash_order(shuffled)])
