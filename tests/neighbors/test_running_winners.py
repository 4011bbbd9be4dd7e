"""Predictions for many values of k equal those for each k alone."""

import numpy as np
import pytest

from knnviz.data.conversion import as_dataset
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams


@pytest.mark.parametrize("ties", ["nearest", "first", "last"])
@pytest.mark.parametrize(("class_count", "decimals"), [(2, 9), (4, 2), (70, 9)])
@pytest.mark.parametrize("excluded_rows", [None, np.arange(100)], ids=["all rows", "leave-one-out"])
def test_predictions_for_many_ks_equal_those_for_each(ties, class_count, decimals, excluded_rows):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 2)).round(decimals)
    points[:5] = points[5:10]
    model = KNNModel(as_dataset(points, rng.integers(class_count, size=300)), KNNParams(ties=ties))
    ks = [*range(16, 2, -1), 1]
    expected = [model.with_k(k).predict(points[:100], excluded_rows) for k in ks]
    assert np.array_equal(model.predict_for_ks(points[:100], ks, excluded_rows), expected)
