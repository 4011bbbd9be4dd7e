"""Gaussian and callable weights, the Mahalanobis metric, and nominal features."""

import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.explanation.neighborhood_outline import compute_half_widths, compute_outline
from knnviz.mesh.classify import compute_regions
from knnviz.model_selection.leave_one_out import LeaveOneOutModel
from knnviz.neighbors import metric_transform
from knnviz.neighbors.fitting import warn_about_data
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.query_result import QueryResult
from knnviz.projections.base import Plane
from tests.reference import classify_query

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 2)) @ [[3, 2], [0, 0.7]]
Y = np.digitize(X[:, 0] - 1.5 * X[:, 1] + RNG.normal(size=60) * 0.5, [-0.5, 0.5])
QUERIES = RNG.normal(size=(200, 2)) * 3
COVARIANCE = np.array([[4, 1.5], [1.5, 1]])


def fit_model(points=X, target=Y, regression=False, **params):
    return KNNModel(as_dataset(points, target, regression=regression), KNNParams(**params))


def create_mixed_dataset(rows, labels):
    """Return the features number, color (nominal) and size (ordered), from rows of three integers."""
    numbers, colors, sizes = np.array(rows).T
    frame = pd.DataFrame(
        {
            "number": numbers,
            "color": np.array(list("pqrs"))[colors],
            "size": pd.Categorical.from_codes(sizes, ["S", "M", "L"], ordered=True),
        }
    )
    return as_dataset(frame, labels)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("params", "function"),
    [
        ({"weights": "gaussian"}, lambda d: np.exp(-((d / d[:, -1:]) ** 2) / 2)),
        ({"weights": "gaussian", "bandwidth": 0.8}, lambda d: np.exp(-((d / 0.8) ** 2) / 2)),
        ({}, lambda d: 1 / (1 + d)),
        ({}, lambda d: np.arange(d.shape[1], 0, -1) + 0 * d),
    ],
)
def test_weights_equal_scikit_learn(params, function, metric):
    params = {"weights": function, "metric": metric} | params
    classifier = KNeighborsClassifier(weights=function, metric=metric).fit(X, Y)
    actual = fit_model(**params).predict_vote_fractions(QUERIES)
    assert actual == pytest.approx(classifier.predict_proba(QUERIES), abs=1e-6)
    regressor = KNeighborsRegressor(weights=function, metric=metric).fit(X, Y)
    actual = fit_model(regression=True, **params).predict(QUERIES)
    assert actual == pytest.approx(regressor.predict(QUERIES), abs=1e-6)


def test_small_bandwidth_selects_nearest_neighbor_without_underflow():
    actual = fit_model(weights="gaussian", bandwidth=1e-200).predict(QUERIES)
    assert (actual == fit_model(k=1).predict(QUERIES)).all()


def test_infinite_weights_take_the_whole_vote():
    actual = fit_model(weights=lambda d: 1 / d).predict_vote_fractions(X)
    assert (actual == np.eye(3)[Y]).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda d: -d, "no negative or NaN"),
        (lambda d: d * np.nan, "no negative or NaN"),
        (lambda d: 0 * d, r"a positive one for each query; got \[0.0"),
        (lambda d: d[:, 0], r"\(200, 5\); got shape \(200,\)"),
        (lambda d: "heavy", "got 'heavy'"),
    ],
)
def test_invalid_weights_raise(function, message):
    with pytest.raises(kv.InputError, match=message):
        fit_model(weights=function).predict(QUERIES)


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ({"metric": "mahalanobis"}, {}),
        ({"metric": "mahalanobis", "scale": "minmax"}, {}),
        ({"metric": "mahalanobis", "metric_params": {"V": COVARIANCE}}, {"VI": np.linalg.inv(COVARIANCE)}),
        ({"metric": "mahalanobis", "metric_params": {"VI": [[1, 2], [2, 4]]}}, {"VI": [[1, 2], [2, 4]]}),
        ({"p": 3, "metric_params": {"w": [9, 0.5]}}, {"p": 3, "w": [9, 0.5]}),
    ],
)
def test_distances_equal_scipy(params, options):
    options = options or {"VI": np.linalg.inv(np.cov(X.T))}
    expected = np.sort(cdist(QUERIES, X, params.get("metric", "minkowski"), **options))[:, :5]
    assert fit_model(**params).find_nearest_rows(QUERIES, 5)[0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"bandwidth": 1}, "requires weights='gaussian'"),
        ({"weights": "gaussian", "bandwidth": 0}, "above 0"),
        ({"metric": "hamming"}, "model=KNeighborsClassifier"),
        ({"p": 0.5}, "model=KNeighborsClassifier"),
        ({"metric_params": {"V": COVARIANCE}}, "requires metric='mahalanobis'"),
        ({"metric_params": {"w": [1, -1]}}, "no negative weight"),
        ({"metric": "mahalanobis", "metric_params": {"S": COVARIANCE}}, "one key"),
        ({"metric": "mahalanobis", "metric_params": {"V": [1, 2]}}, r"got \(2,\)"),
        ({"metric": "mahalanobis", "metric_params": {"V": np.eye(3)}}, r"2 feature.*\(3, 3\)"),
        ({"metric": "mahalanobis", "metric_params": {"V": np.ones((2, 2))}}, "nonsingular"),
        ({"metric": "mahalanobis", "metric_params": {"VI": [[1, 2], [2, 1]]}}, "semidefinite"),
        ({"metric": "mahalanobis", "metric_params": {"V": [[2, 1], [0, 2]]}}, "symmetric"),
        ({"metric": "mahalanobis", "points": X[:, [0, 0]] * [1, 3]}, "linear combination"),
        ({"metric": "mahalanobis", "points": X * [1, 0]}, "index 1 is constant"),
    ],
)
def test_invalid_parameters_raise(params, message):
    with pytest.raises(kv.InputError, match=message):
        fit_model(**params)


def test_params_with_a_matrix_are_values():
    params = KNNParams(metric="mahalanobis", metric_params={"V": COVARIANCE}, weights="gaussian", bandwidth=2)
    copies = {
        params,
        pickle.loads(pickle.dumps(params)),
        replace(params, metric_params={"V": COVARIANCE.tolist()}),
    }
    assert len(copies) == 1
    assert params != replace(params, metric_params={"VI": COVARIANCE})
    assert params.create_variant(k=2) == replace(params, k=2)
    assert params.create_variant(metric="euclidean", weights="uniform") == KNNParams()


def test_selecting_features_marginalizes_an_inverse_covariance():
    covariance = np.cov(kv.datasets.iris()[0] * [1, 1e6, 1, 1e-3], rowvar=False)
    params = KNNParams(metric="mahalanobis", metric_params={"VI": np.linalg.inv(covariance)})
    expected = np.linalg.inv(covariance[np.ix_([2, 0], [2, 0])])
    assert params.select_features([2, 0], 4).metric_params.values == pytest.approx(expected)


def test_matrix_follows_reordered_columns():
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = KNNModel(as_dataset(frame, Y), KNNParams(metric="mahalanobis", metric_params={"V": COVARIANCE}))
    regions = kv.plot_regions(frame[["b", "a"]], Y, model=model, resolution=32).regions
    assert (regions.codes.ravel() == model.predict(regions.mesh.points()[:, ::-1])).all()


def test_explanation_states_gaussian_weights():
    explanation = kv.explain([1, 2, 9], ["a", "b", "b"], 0, k=2, weights="gaussian")
    assert explanation.table["weight"].tolist() == pytest.approx(np.r_[np.exp([-1 / 8, -1 / 2]), 0])
    assert "h = 2, the k-th distance" in str(explanation)
    assert "0.8825 for a and 0.6065 for b" in str(explanation)


def test_outline_is_the_ellipse_of_the_kth_distance():
    result = QueryResult.from_query(fit_model(metric="mahalanobis"), QUERIES[:1])
    outline = compute_outline(result, (-9, 9), (-9, 9))
    distances = cdist(outline, QUERIES[:1], "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    assert distances == pytest.approx(result.radius)
    assert np.ptp(outline, axis=0) / 2 == pytest.approx(compute_half_widths(result), rel=1e-4)


@pytest.mark.parametrize("copy_count", [1, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mahalanobis", "weights": "gaussian", "bandwidth": 0.3},
        {"metric": "mahalanobis", "metric_params": {"V": COVARIANCE}, "scale": "standard"},
        {"metric_params": {"w": [3, 1]}, "scale": "standard", "weights": "gaussian"},
    ],
)
def test_leave_one_out_equals_refitting(options, copy_count):
    points = np.r_[X[:25], [[-9, 9]]].repeat(copy_count, axis=0)
    data, params = as_dataset(points, np.sin(points[:, 0]), regression=True), KNNParams(4, **options)
    groups = np.arange(len(data)) // copy_count
    models = [KNNModel(data.take_rows(groups != group), params) for group in groups]
    expected = [model.predict(points[[row]])[0] for row, model in enumerate(models)]
    model = LeaveOneOutModel(data, params, np.bincount(groups))
    assert model.predict_rows(np.arange(len(data)), [4])[0] == pytest.approx(expected, abs=1e-11)
    if copy_count == 1:
        assert QueryResult.from_query(KNNModel(data, params), points[[3]], 3).winner == pytest.approx(
            expected[3]
        )


@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian"])
@pytest.mark.parametrize("excluded_rows", [None, np.arange(60)])
def test_row_weights_reproduce_tied_votes(weights, excluded_rows):
    model = fit_model(X.round(), weights=weights)
    actual = model.compute_row_weights(X.round(), excluded_rows) @ np.eye(3)[Y]
    assert actual == pytest.approx(model.compute_votes(X.round(), excluded_rows).vote_fractions)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 2), st.sampled_from("abc")),
        min_size=5,
        max_size=12,
    ),
    st.fixed_dictionaries(
        {
            "k": st.integers(1, 4),
            "metric": st.sampled_from(["euclidean", "manhattan", "chebyshev", "minkowski"]),
            "scale": st.sampled_from([None, "standard", "minmax"]),
        }
    ),
    st.sampled_from([{}, {"weights": "distance"}, {"weights": "gaussian", "bandwidth": 2}]),
)
def test_coded_features_equal_exact_reference(rows, options, weight_options):
    options, labels = options | weight_options, [row[3] for row in rows]
    data = create_mixed_dataset([row[:3] for row in rows], labels)
    params = KNNParams(p=3 if options["metric"] == "minkowski" else None, **options)
    points = [tuple(map(Fraction, point)) for point in data.points]

    def classify_point(query, excluded_row=None):
        kept = [row for row in range(len(points)) if row != excluded_row]
        training_set = [points[row] for row in kept], [labels[row] for row in kept]
        return classify_query(*training_set, query, nominal_features={1}, **options)

    winners, fractions = zip(*map(classify_point, points), strict=True)
    votes = KNNModel(data, params).compute_votes(data.points + np.array([0, 0.4, -0.4]))
    assert data.classes[votes.winner].tolist() == list(winners)
    assert votes.vote_fractions == pytest.approx(np.array(fractions))
    predictions = LeaveOneOutModel(data, params).predict_rows(np.arange(len(data)), [params.k])[0]
    assert data.classes[predictions].tolist() == [
        classify_point(point, row)[0] for row, point in enumerate(points)
    ]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("axes", [[0, 1], [0, 2], [0, 3]])
def test_slices_with_coded_features_equal_predict(axes, metric):
    frame = pd.DataFrame(
        {"x": X[:, 0], "color": np.array(list("pqr"))[np.arange(60) % 3], "flag": X[:, 0] > 0, "y": X[:, 1]}
    )
    model = KNNModel(as_dataset(frame, Y), KNNParams(metric=metric, scale="standard"))
    plane_axes = np.eye(4)[axes]
    plane = Plane(
        "slice", ("x", "y"), np.array([0, 2, 1, 0.5]) * ~plane_axes.any(axis=0), plane_axes, plane_axes.T
    )
    mesh = kv.Mesh((-5, 5), (-0.5, 2.5), resolution=60)
    expected = model.predict(plane.unproject(mesh.points()))
    assert (compute_regions(model, mesh, plane).codes.ravel() == expected).all()


def test_nominal_features_have_limits(monkeypatch):
    data = create_mixed_dataset([(row, row % 4, row % 3) for row in range(12)], list("ab") * 6)
    for metric in ("cosine", "mahalanobis"):
        with pytest.raises(kv.InputError, match="unordered categories of 'color'"):
            KNNModel(data, KNNParams(metric=metric))
    monkeypatch.setattr(metric_transform, "MAX_INDICATOR_VALUES", 47)
    with pytest.raises(kv.InputError, match="12 rows and 4 categories"):
        KNNModel(data, KNNParams())


@pytest.mark.filterwarnings("error")
def test_unit_warning_ignores_the_size_of_nominal_codes():
    frame = pd.DataFrame({"name": pd.Categorical([f"n{row}" for row in range(60)]), "x": X[:, 0] / 3})
    warn_about_data(as_dataset(frame, Y), KNNParams())
    with pytest.warns(UserWarning, match="'x' dominates"):
        warn_about_data(as_dataset(frame.assign(x=X[:, 0] * 100), Y), KNNParams())


@pytest.mark.parametrize("bandwidth", [0.02, 0.5, 1e9])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "mahalanobis"])
def test_tiles_with_a_bandwidth_equal_votes(bandwidth, metric):
    model = fit_model(
        np.r_[X, X[:9]] * 5, np.r_[Y, Y[1:10]], k=4, metric=metric, weights="gaussian", bandwidth=bandwidth
    )
    mesh = kv.Mesh.around(X * 5, resolution=200)
    regions, votes = kv.classify_mesh(model, mesh), model.compute_votes(mesh.points())
    assert (regions.codes.ravel() == votes.winner).all()
    assert (regions.tied.ravel() == votes.tied).all()
