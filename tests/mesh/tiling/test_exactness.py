"""Every cell equals the model's prediction at its center, and the model follows the tie rules."""

from contextlib import contextmanager
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import knnviz as kv
from knnviz.mesh.classify import compute_regions
from knnviz.mesh.k_sweep import KSweep
from knnviz.mesh.tiling import subdivision, tiles
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Plane, create_identity_projection
from tests.reference import classify_query


def compute_rank_weights(distances):
    return np.arange(distances.shape[1], 0, -1) + 0 * distances


METRICS = ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "mahalanobis"]
OPTIONS = st.fixed_dictionaries(
    {
        "metric": st.sampled_from(METRICS),
        "weights": st.sampled_from(["uniform", "distance", "gaussian", compute_rank_weights]),
        "scale": st.sampled_from([None, "standard", "minmax"]),
        "ties": st.sampled_from(["nearest", "first", "last"]),
    }
)
# With these limits, a small mesh goes through every level and both memory layouts.
SMALL_BATCH_LIMITS = {"MAX_BATCH_PAIRS": 2**13, "BATCH_OVERHEAD_PAIRS": 2**9, "MAX_LEAF_PAIRS": 64}
SMALL_LEVEL_LIMITS = {
    "MAX_FIRST_LEVEL_PAIRS": 2**13,
    "MIN_THREADED_PAIRS": 2**10,
    "MAX_LEVEL_CANDIDATES": 2**9,
    "MAX_QUARTERED_CANDIDATES": 2**7,
}


def create_estimator(k, options, estimator_class=kv.KNNClassifier):
    return estimator_class(k, p=3 if options.get("metric") == "minkowski" else None, **options)


def fit_estimator(k, options, X, y, estimator_class=kv.KNNClassifier):
    """Fit an estimator, and discard the example if the model rightly refuses such degenerate data."""
    if options["scale"]:  # a constant feature is not scaled, so a huge one puts the mesh out of range
        assume(np.ptp(X, axis=0).all() or np.abs(X).max() < 1e100 or options["metric"] == "cosine")
    if options["metric"] == "mahalanobis":
        offsets = X - X[0]
        normalized = offsets / np.maximum(np.abs(offsets).max(axis=0), 1e-300)
        assume(np.linalg.matrix_rank(normalized, tol=1e-4) == X.shape[1])
    return create_estimator(k, options, estimator_class).fit(X, y)


@contextmanager
def patch_constants(module, values):
    """Replace the `monkeypatch` fixture, which Hypothesis does not reset between examples."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setattr(module, name, value)
        yield


def record_query_counts(monkeypatch, model_class):
    """Return a list that receives the number of queries in each call of `model_class.predict`."""
    counts, predict = [], model_class.predict
    monkeypatch.setattr(model_class, "predict", lambda self, X: counts.append(len(X)) or predict(self, X))
    return counts


def assert_regions_equal_votes(regions, model, points):
    votes = model.compute_votes(points)
    assert (regions.codes.ravel() == votes.winner).all()
    assert (regions.tied.ravel() == votes.tied).all()
    fractions = regions.shares.reshape(len(points), -1)
    assert np.allclose(fractions, votes.vote_fractions, rtol=0, atol=1e-12)
    winner_fractions = votes.vote_fractions[np.arange(len(points)), votes.winner]
    assert np.allclose(regions.confidence.ravel(), winner_fractions, rtol=0, atol=1e-12)


@st.composite
def generate_lattice_data(draw):
    """Generate points with small integer coordinates, so that rows are duplicated, collinear and tied."""
    integers = st.integers(-3, 3)
    diagonal, horizontal = integers.map(lambda x: (x, x)), integers.map(lambda x: (x, 1))
    points = draw(st.sampled_from([st.tuples(integers, integers), diagonal, horizontal]))
    rows = draw(st.lists(st.tuples(points, st.sampled_from("abc")), min_size=1, max_size=12))
    return [point for point, _ in rows], [label for _, label in rows], draw(st.integers(1, len(rows)))


@st.composite
def generate_normal_data(draw, feature_count=2):
    """Generate X, y and k with varied rounding, class overlap, offsets and magnitudes."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count, class_count = rng.choice([5, 40, 300]), rng.choice([2, 3, 9])
    X = rng.normal(size=(row_count, feature_count)).round(rng.choice([0, 1, 9]))
    ranks = (X[:, 0] + rng.normal(size=row_count) * rng.choice([0.2, 5])).argsort().argsort()
    X = X * rng.choice([1, 1, 1000], feature_count) + rng.choice([0, 0, 1e9])
    k = int(rng.integers(min(row_count, rng.choice([6, 6, 300])))) + 1
    return X * rng.choice([1e-120, 1, 1e120]), ranks * class_count // row_count, k


@settings(max_examples=120)
@given(
    generate_lattice_data(),
    OPTIONS,
    st.sampled_from([(1, 0), (0.1, 0), (0.1, 70), (1, 1.7e9), (1e-150, 0), (1e150, 0)]),
)
def test_cells_equal_exact_reference(data, options, unit_and_offset):
    (points, labels, k), (unit, offset) = data, unit_and_offset
    if options["metric"] == "cosine":  # the metric depends on the origin, so a cell must be exactly on it
        options, offset, unit = options | {"scale": None}, 0, 2.0 ** round(np.log2(unit))
    if options["scale"] and 1 in {len(set(column)) for column in zip(*points, strict=True)}:
        unit = 1  # a constant feature is not scaled, so its unit would matter
    # The cell centers are on the lattice and halfway between its points.
    limits = (-2.25 * unit + offset, 2.25 * unit + offset)
    model = fit_estimator(k, options, np.array(points) * unit + offset, labels)
    regions = kv.classify_mesh(model, kv.Mesh(limits, limits, resolution=(9, 3)))

    exact_points = [tuple(map(Fraction, point)) for point in points]
    centers = [(Fraction(x, 2), Fraction(y, 2)) for y in (-3, 0, 3) for x in range(-4, 5)]
    expected = [classify_query(exact_points, labels, center, k, **options) for center in centers]
    winners, fractions = zip(*expected, strict=True)
    assert regions.labels.ravel().tolist() == list(winners)
    assert regions.shares.reshape(27, -1) == pytest.approx(np.array(fractions), abs=1e-5 if offset else 1e-9)


@settings(max_examples=80)
@given(generate_normal_data(), OPTIONS, st.sampled_from([(1, 1), (3, 5), (64, 64), (97, 41), (200, 2)]))
def test_tiles_equal_votes(data, options, resolution):
    X, y, k = data
    model, mesh = fit_estimator(k, options, X, y), kv.Mesh.around(X, resolution=resolution)
    with patch_constants(tiles, SMALL_BATCH_LIMITS), patch_constants(subdivision, SMALL_LEVEL_LIMITS):
        assert_regions_equal_votes(kv.classify_mesh(model, mesh), model.model_, mesh.points())


@settings(max_examples=60)
@given(
    generate_normal_data(),
    OPTIONS,
    st.sampled_from(["log", "symlog"]),
    st.sampled_from([None, "log"]),
    st.integers(1, 8),
)
def test_tiles_on_nonuniform_axes_equal_votes(data, options, xscale, yscale, decades):
    X, y, k = data
    X = 10 ** (decades * (X - X.min(axis=0)) / np.maximum(np.ptp(X, axis=0), 1e-300))
    model = fit_estimator(k, options, X, y)
    mesh = kv.Mesh.around(X, resolution=(97, 41), xscale=xscale, yscale=yscale)
    with patch_constants(tiles, SMALL_BATCH_LIMITS):
        assert_regions_equal_votes(kv.classify_mesh(model, mesh), model.model_, mesh.points())


@settings(max_examples=40)
@given(generate_normal_data(feature_count=4), OPTIONS, st.booleans(), st.booleans())
def test_planes_through_four_features_equal_votes(data, options, is_oblique, use_correlation):
    X, y, k = data
    options = options | ({"metric": "correlation"} if use_correlation else {})
    model = fit_estimator(k, options, X, y).model_
    axes = np.array([[1, 2, 0, -1], [1, 0, 3, 1]]) if is_oblique else np.eye(4)[[2, 0]]
    plane = Plane("slice", ("x", "y"), X[0], axes, np.linalg.pinv(axes))
    mesh = kv.Mesh.around(plane.project(X), resolution=(50, 37))
    assert_regions_equal_votes(compute_regions(model, mesh, plane), model, plane.unproject(mesh.points()))


@settings(max_examples=40)
@given(generate_normal_data(), OPTIONS, st.sampled_from([1, 2]))
def test_regression_cells_equal_predict(data, options, feature_count):
    X, y, k = data
    options = {name: value for name, value in options.items() if name != "ties"}
    target = y + np.sin(np.arange(len(y)))
    model = fit_estimator(k, options, X[:, :feature_count], target, kv.KNNRegressor)
    mesh = kv.Mesh.around(X, resolution=(70, 45))
    expected = model.predict(mesh.points()[:, :feature_count])
    assert np.allclose(kv.classify_mesh(model, mesh).values.ravel(), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_cells_are_invariant_to_row_order_and_class_names(k, metric):
    X, y = kv.datasets.iris()
    X, mesh = X.iloc[:, :2], kv.Mesh.around(X.iloc[:, :2], resolution=150)
    new_names = {"setosa": "z", "versicolor": "m", "virginica": "a"}
    order = np.random.default_rng(0).permutation(len(y))
    original = kv.KNNClassifier(k, metric=metric).fit(X, y)
    permuted = kv.KNNClassifier(k, metric=metric).fit(X.iloc[order], y.iloc[order].map(new_names))
    expected = np.vectorize(new_names.get)(kv.classify_mesh(original, mesh).labels)
    assert (kv.classify_mesh(permuted, mesh).labels == expected).all()


def test_region_of_one_cell_is_preserved():
    mesh = kv.Mesh((0, 1), (0, 1), resolution=1024)
    X = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) / 1024 + [mesh.x[700], mesh.y[333]]
    regions = kv.classify_mesh(kv.KNNClassifier(1).fit(X, [1, 0, 0, 0, 0]), mesh)
    assert np.argwhere(regions.codes).tolist() == [[333, 700]]


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (15, {}),
        (4, {}),
        (5, {"metric": "chebyshev"}),
        (5, {"metric": "cosine"}),
        (5, {"weights": "distance"}),
        (5, {"weights": "gaussian"}),
        (5, {"metric": "mahalanobis"}),
    ],
    ids=str,
)
def test_large_mesh_is_exact_and_99_percent_proven(k, options, monkeypatch):
    X, y = kv.datasets.moons()
    model, mesh = create_estimator(k, options).fit(X, y).model_, kv.Mesh.around(X, resolution=500)
    expected = model.predict(mesh.points())
    query_counts = record_query_counts(monkeypatch, KNNModel)
    assert (kv.classify_mesh(model, mesh).codes.ravel() == expected).all()
    assert sum(query_counts) < len(expected) / 100


def test_partly_retired_position_is_not_tied_with_another():
    rng = np.random.default_rng(112)
    rng.integers(3)  # advances to the state in which a random search found this case
    X = rng.normal(size=(20, 2))
    X = np.r_[X, X[:10], X[10:] + rng.normal(size=(10, 2)) * 0.03]
    rng.integers(3)
    model = kv.KNNClassifier(8, metric="manhattan").fit(X, rng.integers(0, 2, len(X)))
    mesh = kv.Mesh.around(X, resolution=512)
    assert (kv.classify_mesh(model, mesh).labels.ravel() == model.predict(mesh.points())).all()


def test_dense_data_equals_predict():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 2))
    model = kv.KNNClassifier(9).fit(X, np.digitize(X[:, 0] + rng.normal(size=len(X)), [-1, 1]))
    mesh = kv.Mesh.around(X, resolution=(200, 150))
    assert (kv.classify_mesh(model, mesh).labels.ravel() == model.predict(mesh.points())).all()


@pytest.mark.parametrize("scalers", [[], [StandardScaler()], [RobustScaler(), MinMaxScaler()]], ids=len)
@pytest.mark.parametrize(
    "options", [{}, {"p": 1}, {"weights": "distance"}, {"algorithm": "brute"}, {"metric": "cosine"}], ids=str
)
def test_sklearn_tie_breaking_is_preserved(scalers, options, monkeypatch):
    X, y = kv.datasets.iris()
    X = X.to_numpy()[:, :2]
    model = make_pipeline(*scalers, KNeighborsClassifier(4, **options)).fit(X, y)
    mesh = kv.Mesh((3.9875, 8.0125), (1.9875, 4.5125), step=0.025)
    expected = model.predict(mesh.points())
    query_counts = record_query_counts(monkeypatch, KNeighborsClassifier)
    regions = kv.classify_mesh(model, mesh)
    assert (regions.labels.ravel() == expected).all()
    assert sum(query_counts) < len(expected) / 2
    assert np.allclose(regions.shares.reshape(-1, 3), model.predict_proba(mesh.points()))


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("feature_count", [2, 4])
@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([NeighborhoodComponentsAnalysis(max_iter=3)], {}),
        ([StandardScaler(), NeighborhoodComponentsAnalysis(2, max_iter=3)], {"weights": "distance"}),
        ([PCA(1)], {}),
        ([PCA(2, whiten=True)], {"p": 1}),
        ([MinMaxScaler(), PCA(whiten=True), PCA(2), RobustScaler()], {"algorithm": "brute"}),
        ([], {"metric": "mahalanobis", "key": "V"}),
        ([StandardScaler()], {"metric": "mahalanobis", "key": "VI"}),
    ],
)
def test_linear_sklearn_pipelines_are_tiled_and_equal_predict(
    steps, options, feature_count, offset, monkeypatch
):
    X, y = kv.datasets.iris()
    # Without the jitter, rounding would decide ties, differently for each batch size of `predict`.
    jitter = np.random.default_rng(0).normal(0, 0.01, (len(X), feature_count))
    X, y, options = X.to_numpy()[:, :feature_count] + offset + jitter, y.factorize()[0], dict(options)
    if "key" in options:
        options["metric_params"] = {options.pop("key"): np.cov(X.T)}
    model = make_pipeline(*steps, KNeighborsClassifier(4, **options)).fit(X, y)
    axes = np.eye(feature_count)[:2]
    plane = Plane("slice", ("x", "y"), X[70] * ~axes.any(axis=0), axes, axes.T)
    mesh = kv.Mesh(np.add((3.975, 8.025), offset), np.add((1.975, 4.525), offset), resolution=(81, 51))
    expected = model.predict(plane.unproject(mesh.points()))
    query_counts = record_query_counts(monkeypatch, KNeighborsClassifier)
    assert (compute_regions(model, mesh, plane).labels.ravel() == expected).all()
    if not (offset and "algorithm" in options):  # the error bound of brute force grows with the offset
        assert sum(query_counts) < len(expected) / 10


@pytest.mark.parametrize("row_count", [150, 5000])
def test_sweep_equals_classify_mesh_for_each_k(row_count):
    X, y = kv.datasets.blobs(3, row_count // 3)
    X, ks = X.round(2), [9, 1, 2, 31, 9, 4, 15, row_count // 3]
    mesh = kv.Mesh.around(X, resolution=(130, 90))
    for k, regions in zip(ks, kv.sweep_k(X, y, ks, mesh=mesh, metric="manhattan"), strict=True):
        expected = kv.classify_mesh(kv.KNNClassifier(k, metric="manhattan").fit(X, y), mesh)
        assert (regions.labels == expected.labels).all()


@settings(max_examples=30)
@given(
    generate_normal_data(), OPTIONS, st.booleans(), st.sampled_from([(1, 1), (64, 64), (97, 41), (200, 2)])
)
def test_sweep_with_shared_ranks_equals_predict(data, options, is_regression, resolution):
    X, y, _ = data
    ks = [k for k in (12, 1, 2, 3, 4, 5, 6, 30, 150) if k <= len(X)]
    if is_regression:
        options = {name: value for name, value in options.items() if name != "ties"}
    model = fit_estimator(1, options, X, y, kv.KNNRegressor if is_regression else kv.KNNClassifier).model_
    mesh = kv.Mesh.around(X, resolution=resolution)
    sweep = KSweep(model, mesh, create_identity_projection(("x", "y")), ks)
    actual = [sweep.compute_regions(k).codes.ravel() for k in ks]
    assert np.allclose(actual, model.predict_for_ks(mesh.points(), ks), rtol=0, atol=1e-12)


def test_sweep_validates_ks_before_iteration():
    X, y = kv.datasets.pens()
    with pytest.raises(kv.InputError, match="from 1 to 4"):
        kv.sweep_k(X, y, [1, 9], mesh=kv.Mesh.around(X))


@pytest.mark.parametrize(("ties", "winner"), [("nearest", "a"), ("first", "a"), ("last", "c")])
def test_classes_with_identical_points_need_no_exhaustive_search(ties, winner, monkeypatch):
    X = np.random.default_rng(0).normal(size=(300, 2))
    X, y = np.r_[X, X, [[9, 9]] * 5], ["c"] * 300 + ["a"] * 300 + ["b"] * 5
    model = kv.KNNClassifier(5, ties=ties).fit(X, y)
    neighbor_counts, find_nearest = [], model.model_.search.find_nearest

    def record_neighbor_count(queries, count, *args):
        neighbor_counts.append(count)
        return find_nearest(queries, count, *args)

    monkeypatch.setattr(model.model_.search, "find_nearest", record_neighbor_count)
    mesh = kv.Mesh.around(X, resolution=40)
    labels = kv.classify_mesh(model, mesh).labels.ravel()
    assert set(labels) == {winner, "b"}
    assert (labels == model.predict(mesh.points())).all()
    assert max(neighbor_counts) < 20
