import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import knnviz as kv


def make_data(row_count, feature_count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(row_count, feature_count)), rng.integers(0, 3, row_count)


@parametrize_with_checks([kv.KNNClassifier(), kv.KNNRegressor(), kv.KNNRegressor(weights="distance")])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("features", [3, 8, 40])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation"]
)
def test_agrees_with_scikit_learn_where_no_distances_tie(metric, weights, features):
    (X, y), (queries, _) = make_data(500, features), make_data(100, features, seed=1)
    options = {"metric": metric, "weights": weights} | ({"p": 3} if metric == "minkowski" else {})
    model, reference = kv.KNNClassifier(6, ties="first", **options), KNeighborsClassifier(6, **options)
    assert (model.fit(X, y).predict(queries) == reference.fit(X, y).predict(queries)).all()
    assert model.predict_proba(queries) == pytest.approx(reference.predict_proba(queries), abs=1e-6)
    assert (model.kneighbors(queries)[1] == reference.kneighbors(queries)[1]).all()
    assert model.kneighbors()[0] == pytest.approx(reference.kneighbors()[0])
    values = [
        regressor(6, **options).fit(X, X[:, 0]).predict(queries)
        for regressor in (kv.KNNRegressor, KNeighborsRegressor)
    ]
    assert values[0] == pytest.approx(values[1], abs=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_scale_matches_scaler_pipeline(scale, scaler, metric):
    (X, y), (queries, _) = make_data(200, 3), make_data(50, 3, seed=1)
    X, queries = X * [1, 1000, 0] + 7, queries * [1, 1000, 1] + 7
    model = kv.KNNClassifier(scale=scale, metric=metric, weights="distance").fit(X, y)
    reference = make_pipeline(scaler(), KNeighborsClassifier(metric=metric, weights="distance")).fit(X, y)
    assert model.predict_proba(queries) == pytest.approx(reference.predict_proba(queries))


def test_works_in_a_pipeline_under_grid_search():
    X, y = make_data(150, 2)
    searches = [
        GridSearchCV(make_pipeline(StandardScaler(), model), {f"{name}__n_neighbors": [1, 4, 9]}).fit(X, y)
        for name, model in [
            ("knnclassifier", kv.KNNClassifier(ties="first")),
            ("kneighborsclassifier", KNeighborsClassifier()),
        ]
    ]
    actual, expected = (search.cv_results_["mean_test_score"].tolist() for search in searches)
    assert actual == expected


@pytest.mark.parametrize("gap", [1e3, 1e9])
def test_brute_force_search_is_exact_for_distant_clusters(gap):
    X, y = make_data(1200, 30)
    X[::2] += gap
    distance, rows = kv.KNNClassifier(4).fit(X[100:], y[100:]).kneighbors(X[:100])
    pairwise = cdist(X[:100], X[100:])
    assert (rows == pairwise.argsort()[:, :4]).all()
    assert distance == pytest.approx(np.sort(pairwise)[:, :4], rel=1e-12)


@pytest.mark.parametrize("size", [1e-200, 1e200])
@pytest.mark.parametrize("options", [{}, {"scale": "standard"}, {"metric": "cosine"}, {"p": 60}], ids=str)
def test_predictions_are_invariant_to_extreme_units(size, options):
    (X, y), (queries, _) = make_data(300, 2), make_data(200, 2, seed=1)
    model = kv.KNNClassifier(**options)
    assert (model.fit(X, y).predict(queries) == model.fit(X * size, y).predict(queries * size)).all()


def test_kneighbors_returns_every_duplicate():
    model = kv.KNNClassifier(4).fit([[5], [0], [1], [0], [1], [0]], list("abbbbb"))
    distance, rows = model.kneighbors([[0], [5]])
    assert distance.tolist() == [[0, 0, 0, 1], [0, 4, 4, 5]]
    assert rows.tolist() == [[1, 3, 5, 2], [0, 2, 4, 1]]


def test_regression_excludes_row_from_mean_of_duplicates():
    model = kv.KNNRegressor(1).fit([[0], [0], [0], [9]], [1.0, 2.0, 6.0, 0.0])
    assert model.predict(None) == pytest.approx([4, 3.5, 1.5, 3])


def test_sparse_input_stays_sparse():
    rng = np.random.default_rng(0)
    columns = np.c_[rng.integers(0, 20, (400, 6)), rng.integers(0, 10**6, 400)]
    terms = sparse.csr_array(
        (rng.random(columns.size), columns.ravel(), np.arange(401) * 7), shape=(400, 10**6)
    )  # 3 GB if it were dense
    terms.sum_duplicates()
    y = rng.integers(0, 3, 300)
    model = kv.KNNClassifier(metric="cosine", weights="distance").fit(terms[:300], y)
    reference = KNeighborsClassifier(metric="cosine", weights="distance").fit(terms[:300], y)
    assert model.predict_proba(terms[300:]) == pytest.approx(reference.predict_proba(terms[300:]))
    assert sparse.issparse(model.model_.unique_points.coordinates)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_matched_by_name(frame):
    model = kv.KNNClassifier(1).fit(frame({"a": [0, 9], "b": [9, 0], "kind": ["x", "y"]}), "kind")
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(frame({"b": [0], "a": [9]})).tolist() == ["y"]


def test_n_neighbors_can_be_set_after_fit():
    model = kv.KNNClassifier(1).fit([[0], [1], [2]], ["a", "b", "b"])
    assert model.set_params(n_neighbors=3).predict([[0]]).tolist() == ["b"]


@pytest.mark.parametrize(
    "params",
    [{"weights": "distance"}, {"metric": "cosine"}, {"p": 1}, {"scale": "standard"}, {"ties": "last"}],
    ids=str,
)
def test_parameters_set_after_fit_are_applied(params):
    (X, y), (queries, _) = make_data(80, 2), make_data(300, 2, seed=1)
    X = X * [1, 3]
    model = kv.KNNClassifier(4).fit(X, y)
    original, expected = model.predict(queries), kv.KNNClassifier(4, **params).fit(X, y)
    model.set_params(**params)
    assert np.array_equal(model.kneighbors(queries), expected.kneighbors(queries))
    assert np.array_equal(model.predict_proba(queries), expected.predict_proba(queries))
    assert np.array_equal(model.predict(queries), expected.predict(queries))
    assert not np.array_equal(model.predict(queries), original)


def test_invalid_parameter_set_after_fit_raises():
    model = kv.KNNRegressor(1).fit([[0], [1]], [0, 1]).set_params(weights="heavy")
    with pytest.raises(kv.InputError, match="weights must be"):
        model.predict([[0]])


@pytest.mark.parametrize("params", [{"metric": "euclidean", "p": 1}, {"metric": "l2", "p": 3}, {"p": 1}, {}])
def test_metric_and_p_combine_as_in_scikit_learn(params):
    X, y = make_data(50, 3)
    expected = KNeighborsClassifier(**params).fit(X, y).kneighbors()[0]
    assert kv.KNNClassifier(**params).fit(X, y).kneighbors()[0] == pytest.approx(expected)


def test_fitted_estimator_ignores_later_changes_to_inputs():
    X, _ = make_data(50, 2)
    y = X[:, 0].copy()
    model = kv.KNNRegressor().fit(X, y)
    expected = model.predict(None)
    X[:], y[:] = 0, 0
    assert np.array_equal(model.predict(None), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 0}, "n_neighbors .* at least 1; got 0"),
        ({"n_neighbors": 2.5}, "n_neighbors must be an integer .* got 2.5"),
        ({"algorithm": "tree"}, "'ball_tree'.* got 'tree'"),
        ({"metric": "hamming"}, "model="),
        ({"metric": lambda a, b: 0}, "model="),
        ({"metric": "correlation"}, "only two directions"),
        ({"metric": "hamming"}, "'euclidean', 'manhattan'.* got 'hamming'"),
        ({"metric": "minkowski", "p": 0.5}, "at least 1; got 0.5"),
        ({"ties": "random"}, "'nearest', 'first', 'last'; got 'random'"),
    ],
)
def test_invalid_parameters_raise(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.KNNClassifier(**{"n_neighbors": 1} | options).fit([[0, 0], [0, 1], [3, 0], [3, 1]], [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 0], [1, np.nan]], [0, 1], "row 1, column 'feature 1' is NaN"),
        (pd.DataFrame({"b": ["1.5", "2.5", "3.5", "4 cm"]}), [0, 0, 1, 1], "column 'b' .*'4 cm'"),
        ([[0], [1]], [0.5, 1.5], "KNNRegressor"),
    ],
)
def test_invalid_data_raises(X, y, message):
    with pytest.raises(kv.InputError, match=message):
        kv.KNNClassifier(1).fit(X, y)
