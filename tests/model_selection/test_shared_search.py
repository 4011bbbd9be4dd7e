"""The shared search gives the training error of separately fitted models."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

import knnviz as kv
from knnviz.model_selection.shared_search import SubsetSearch, fit_training_models
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.search import NeighborSearch

RNG = np.random.default_rng(0)
POINTS, LABELS = RNG.normal(size=(200, 3)), RNG.integers(3, size=200)
LATTICE = np.indices((20, 10)).reshape(2, -1).T / 10
REPEATED_ROWS = [(np.r_[:190, :5], np.r_[190:200])] * 4


@pytest.mark.parametrize(
    ("points", "target", "options", "is_shared"),
    [
        (POINTS, LABELS, {}, True),
        (POINTS, POINTS[:, 0] ** 2, {"weights": "gaussian", "metric": "cosine"}, True),
        (LATTICE, LABELS, {"metric": "manhattan"}, True),
        (LATTICE, LABELS, {"cv": KFold(5)}, True),
        (POINTS, LABELS, {"cv": REPEATED_ROWS}, False),
        (POINTS, LABELS, {"scale": "minmax"}, False),
        (POINTS.round(), LABELS, {"weights": "distance"}, False),
    ],
)
def test_training_error_equals_that_of_separate_models(points, target, options, is_shared):
    ks = [1, 2, 7, 20]
    scores = kv.score_k(points, target, ks, **options)
    models = fit_training_models(scores.splits, scores.params, 20)
    assert any(isinstance(model.search, SubsetSearch) for model in models) == is_shared
    errors = []
    for train, _ in scores.splits:
        differences = KNNModel(train, scores.params).predict_for_ks(train.points, ks) - train.target
        errors.append(np.mean(differences**2 if scores.regression else differences != 0, axis=1))
    assert scores.train_error == pytest.approx(np.mean(errors, axis=0), abs=1e-14)


def test_query_that_is_not_in_the_table_is_searched():
    scores = kv.score_k(POINTS, LABELS, [5])
    search = next(fit_training_models(scores.splits, scores.params, 5)).search
    queries = np.r_[search.coordinates[:9], search.coordinates[:9] + 0.1]
    expected = NeighborSearch(search.coordinates, 2).find_nearest(queries, 6)
    assert isinstance(search, SubsetSearch)
    assert np.array_equal(search.find_nearest(queries, 6)[1], expected[1])
