"""The same calls on knnviz's estimators and on scikit-learn's give the same results."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnviz as kv

pytestmark = pytest.mark.filterwarnings("ignore:Parameter p is found in metric_params")

RNG = np.random.default_rng(0)
X, QUERIES = RNG.normal(size=(120, 3)) @ RNG.normal(size=(3, 3)), RNG.normal(size=(40, 3))
LABELS, VALUES = RNG.integers(0, 3, (120, 4)), RNG.normal(size=(120, 4))


def compute_decaying_weights(distances):
    return np.exp(-distances)


OPTIONS = [
    {"algorithm": "kd_tree", "leaf_size": 5, "n_jobs": -1},
    {"algorithm": "brute", "weights": None, "p": 1},
    {"weights": "distance", "p": np.inf},
    {"weights": compute_decaying_weights, "p": 3},
    {"metric": "manhattan", "p": 2},
    {"metric": "cosine", "p": 1, "metric_params": {}},
    {"metric": "infinity"},
    {"metric_params": {"p": 1.5}},
    {"p": 3, "metric_params": {"w": np.array([1.0, 5, 0.2])}},
    {"metric": "mahalanobis", "metric_params": {"VI": np.linalg.inv(np.cov(X.T))}},
    {"metric": "mahalanobis", "algorithm": "ball_tree", "metric_params": {"V": np.diag([1.0, 4, 9])}},
]


def fit_classifiers(y, points=X, **options):
    model = kv.KNNClassifier(4, ties="first", **options)
    return clone(model).fit(points, y), KNeighborsClassifier(4, **options).fit(points, y)


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
@pytest.mark.parametrize("queries", [QUERIES, None], ids=["queries", "training rows"])
@pytest.mark.parametrize("columns", [0, slice(None)], ids=["one output", "four outputs"])
def test_predictions_match(options, queries, columns):
    model, reference = fit_classifiers(LABELS[:, columns], **options)
    np.testing.assert_array_equal(model.predict(queries), reference.predict(queries), strict=True)
    np.testing.assert_allclose(model.predict_proba(queries), reference.predict_proba(queries), atol=1e-7)
    actual, expected = (
        regressor(4, **options).fit(X, VALUES[:, columns]).predict(queries)
        for regressor in (kv.KNNRegressor, KNeighborsRegressor)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-7, strict=True)


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
def test_attributes_and_graphs_match(options):
    model, reference = fit_classifiers(LABELS[:, 0], **options)
    for name in (
        "n_samples_fit_",
        "effective_metric_",
        "effective_metric_params_",
        "outputs_2d_",
        "classes_",
    ):
        np.testing.assert_equal(getattr(model, name), getattr(reference, name))
    for arguments in [(), (QUERIES, 2, "distance")]:
        actual, expected = model.kneighbors_graph(*arguments), reference.kneighbors_graph(*arguments)
        assert type(actual) is type(expected)
        np.testing.assert_allclose(actual.toarray(), expected.toarray(), atol=1e-7)


@pytest.mark.parametrize("interface", ["sparray", "spmatrix"])
def test_graph_follows_the_sparse_interface(interface):
    model, reference = fit_classifiers(LABELS[:, 0])
    with config_context(sparse_interface=interface):
        assert type(model.kneighbors_graph()) is type(reference.kneighbors_graph())


@pytest.mark.parametrize("convert", [np.ndarray.tolist, pd.DataFrame])
def test_outputs_may_be_lists_or_frames_of_text(convert):
    model, reference = fit_classifiers(convert(np.array(["a", "bb", "c"])[LABELS]))
    assert model.predict(QUERIES).tolist() == reference.predict(QUERIES).tolist()


def test_regressor_keeps_a_single_output_column():
    assert kv.KNNRegressor().fit(X, VALUES[:, :1]).predict(QUERIES).shape == (40, 1)


def test_each_output_follows_the_tie_rules_of_a_single_output():
    points, queries = np.round(X[:, :2]), np.round(QUERIES[:, :2])
    expected = [kv.KNNClassifier(4).fit(points, column).predict(queries).tolist() for column in LABELS.T]
    assert kv.KNNClassifier(4).fit(points, LABELS).predict(queries).T.tolist() == expected


def test_missing_value_in_a_later_output_is_refused():
    with pytest.raises(kv.InputError, match="row 0"):
        kv.KNNRegressor(1).fit([[0], [1]], [[1, np.nan], [2, 3]])


def test_sparse_input_takes_manhattan_distance():
    model, reference = fit_classifiers(LABELS[:, 0], sparse.csr_array(X), metric="manhattan")
    queries = sparse.csr_array(QUERIES)
    assert model.predict(queries).tolist() == reference.predict(queries).tolist()


@pytest.mark.parametrize("n_neighbors", [None, 500])
def test_n_neighbors_is_compared_with_the_rows_when_it_is_used(n_neighbors):
    model = kv.KNNClassifier(n_neighbors).fit(X, LABELS[:, 0])
    assert model.kneighbors(QUERIES, 2)[1].shape == (40, 2)
    with pytest.raises(kv.InputError, match="n_neighbors must be an integer from 1 to 120"):
        model.predict(QUERIES)


def test_grid_search_over_all_parameters_matches():
    grid = {
        "p": [1, 2],
        "metric": ["minkowski", "chebyshev"],
        "leaf_size": [10],
        "weights": [None, "distance"],
    }
    actual, expected = (
        GridSearchCV(model, grid, cv=3, error_score="raise")
        .fit(X, LABELS[:, 0])
        .cv_results_["mean_test_score"]
        for model in (kv.KNNClassifier(ties="first"), KNeighborsClassifier())
    )
    assert actual.tolist() == expected.tolist()


def test_fitted_estimator_survives_pickle():
    model, _ = fit_classifiers(LABELS, **OPTIONS[-1])
    assert pickle.loads(pickle.dumps(model)).predict(QUERIES).tolist() == model.predict(QUERIES).tolist()


@pytest.mark.parametrize(
    ("call", "expected_name"),
    [
        (lambda: kv.KNNClassifier(k=3), "n_neighbors"),
        (lambda: kv.KNNRegressor(k=3), "n_neighbors"),
        (lambda: kv.KNNClassifier().set_params(k=3), "n_neighbors"),
        (lambda: kv.KNNClassifier().kneighbors(k=3), "n_neighbors"),
        (lambda: kv.plot_regions(X, LABELS[:, 0], n_neighbors=3), "k"),
        (lambda: kv.explain(X, LABELS[:, 0], row=0, n_neighbors=3), "k"),
        (lambda: kv.score_k(X, LABELS[:, 0], n_neighbors=3), "ks"),
    ],
)
def test_other_name_of_k_is_suggested(call, expected_name):
    with pytest.raises(kv.InputError, match=f"did you mean '{expected_name}'"):
        call()
