"""Hart's and Wilson's rules, against direct implementations on SciPy's and scikit-learn's distances."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.prototypes import condense_rows, edit_rows

X, y = map(np.asarray, kv.datasets.moons(40))


def create_model(points, labels, **params):
    return KNNModel(as_dataset(points, labels), KNNParams(**{"k": 1} | params))


def condense_by_scanning(distances, labels, order):
    kept, previous_count = [order[0]], 0
    while len(kept) > previous_count:
        previous_count = len(kept)
        for row in order:
            if labels[kept[distances[row, kept].argmin()]] != labels[row]:
                kept.append(row)
    return sorted(kept)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine"])
@pytest.mark.parametrize("seed", [0, 1])
def test_condensing_equals_a_scan_of_one_row_at_a_time(metric, seed):
    order = np.random.default_rng(seed).permutation(np.argsort(X[:, 0]))
    expected = condense_by_scanning(cdist(X, X, metric), y, order)
    assert np.flatnonzero(condense_rows(create_model(X, y, metric=metric), seed)).tolist() == expected


def test_condensing_preserves_every_training_prediction_among_ties_and_conflicting_duplicates():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 7, (150, 2)) / 10
    labels = (points.sum(axis=1) > 0.6) ^ (rng.random(150) < 0.05)
    is_kept = condense_rows(create_model(points, labels), 0)
    predictions = kv.KNNClassifier(1).fit(points[is_kept], labels[is_kept]).predict(points)
    assert is_kept.sum() < 100
    assert (predictions == labels)[~is_kept].all()
    # A position whose vote is tied is decided by other points, which may have been removed.
    full_model = kv.KNNClassifier(1).fit(points, labels)
    is_decided = full_model.predict_proba(points).max(axis=1) > 0.5
    assert (predictions == full_model.predict(points))[is_decided].all()


@pytest.mark.parametrize("k", [1, 3, 7])
def test_editing_equals_leave_one_out_in_scikit_learn(k):
    expected = cross_val_predict(KNeighborsClassifier(k), X, y, cv=LeaveOneOut()) == y
    assert edit_rows(create_model(X, y, k=k)).tolist() == expected.tolist()


@pytest.mark.parametrize("select_rows", [lambda model: condense_rows(model, 0), edit_rows])
def test_selection_does_not_depend_on_the_row_order(select_rows):
    points, labels = map(np.asarray, kv.datasets.iris())

    def get_kept_content(order):
        rows = order[select_rows(create_model(points[order, :2], labels[order], k=3))]
        return sorted(zip(points[rows, :2].tolist(), labels[rows], strict=True))

    assert get_kept_content(np.arange(150)) == get_kept_content(np.random.default_rng(0).permutation(150))


def test_condensing_refuses_too_many_rows():
    with pytest.raises(kv.InputError, match="20,001 rows to condense"):
        condense_rows(create_model(np.arange(20_001), np.arange(20_001) % 2), 0)
