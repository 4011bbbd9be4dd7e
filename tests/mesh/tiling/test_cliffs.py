"""Inputs that defeat simple bounds: every cell is exact, and the work stays small."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knnviz as kv
from knnviz.mesh import classify
from knnviz.mesh.tiling import subdivision, tie_break
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.neighbors.collinear_search import CollinearSearch
from knnviz.projections.base import Plane
from tests.reference import classify_query

RESOLUTION = 128
CELL_COUNT = RESOLUTION**2
SHAPES = {
    "normal": lambda X: X,
    "sentinel": lambda X: np.r_[[[999_999_999, *X[0, 1:]]], X[1:]],
    "constant": lambda X: np.where(np.arange(X.shape[1]) == 1, 1, X),
    "lattice": lambda X: np.unique((4 * X).round(), axis=0),
    "duplicates": lambda X: X.round(1),
    "elongated": lambda X: X * np.geomspace(1000, 1, X.shape[1]),
}


def create_case(shape, options, quantity, row_count=1000, feature_count=2, is_oblique=False, seed=0):
    """Return a model, a plane and the positions of the rows in it."""
    rng = np.random.default_rng(seed)
    X = SHAPES[shape](rng.normal(size=(row_count, feature_count)))
    y = np.tanh(X[:, 0]) + rng.normal(0, 0.3, len(X))
    if quantity == "values":
        estimator = kv.KNNRegressor(**options).fit(X, y)
    else:
        estimator = kv.KNNClassifier(**options).fit(X, np.digitize(y, [-0.4, 0.4]))
    axes = np.linalg.qr(rng.normal(size=(feature_count, 2)))[0].T if is_oblique else np.eye(feature_count)[:2]
    plane = Plane("slice", ("x", "y"), X[-1] * ~axes.any(axis=0), axes, axes.T)
    return estimator.model_, plane, plane.project(X)


def assert_cells_equal_predict(cells, quantity, model, plane, mesh):
    predict = model.predict_vote_fractions if quantity == "shares" else model.predict
    expected = predict(plane.unproject(mesh.points()))
    assert np.allclose(cells.reshape(expected.shape), expected, rtol=0, atol=1e-12)


@pytest.fixture
def work_counts(monkeypatch):
    """The number of (child, candidate) "pairs" that are bounded, and of cells that are "predicted"."""
    counts, from_tiles, predict_cells = Counter(), TileBatch.from_tiles, classify.predict_cells

    def count_pairs(*args):
        batch = from_tiles(*args)
        counts["pairs"] += batch.lists.size * len(batch.columns) * len(batch.rows)
        return batch

    def count_cells(*args):
        counts["predicted"] += len(np.r_[args[-1]])
        return predict_cells(*args)

    monkeypatch.setattr(TileBatch, "from_tiles", count_pairs)
    monkeypatch.setattr(classify, "predict_cells", count_cells)
    return counts


@pytest.mark.parametrize(
    ("shape", "options", "quantity", "layout"),
    [
        ("sentinel", {}, "codes", {}),
        ("sentinel", {"metric": "manhattan"}, "codes", {}),
        ("constant", {}, "values", {}),
        ("elongated", {}, "values", {}),
        ("normal", {"p": 20}, "codes", {}),
        ("normal", {"p": 400}, "codes", {}),
        ("normal", {"metric": "chebyshev"}, "codes", {"feature_count": 4}),
        ("normal", {"metric": "manhattan"}, "codes", {"feature_count": 4, "is_oblique": True}),
        ("lattice", {"metric": "manhattan"}, "shares", {}),
        ("lattice", {"metric": "chebyshev"}, "values", {}),
        ("normal", {"weights": "distance"}, "shares", {}),
        ("normal", {"weights": "distance", "metric": "cosine"}, "codes", {}),
        ("duplicates", {"weights": "gaussian"}, "shares", {}),
        ("normal", {"weights": "distance"}, "values", {}),
        ("normal", {"weights": "gaussian", "bandwidth": 0.5}, "values", {}),
        ("normal", {"weights": "distance", "n_neighbors": 90}, "values", {}),
        ("normal", {"weights": "gaussian", "n_neighbors": 90}, "shares", {}),
        ("normal", {"weights": "gaussian", "n_neighbors": 1, "p": 20}, "values", {}),
        ("sentinel", {"scale": "standard"}, "values", {}),
        ("sentinel", {}, "values", {"feature_count": 4}),
        ("constant", {"metric": "chebyshev"}, "values", {"feature_count": 3, "is_oblique": True}),
        ("constant", {"metric": "chebyshev"}, "shares", {"feature_count": 3}),
    ],
    ids=str,
)
def test_cliff_is_exact_and_needs_little_work(shape, options, quantity, layout, work_counts):
    model, plane, positions = create_case(shape, options, quantity, **layout)
    mesh = kv.Mesh.around(positions, resolution=RESOLUTION)
    regions = classify.compute_regions(model, mesh, plane)
    if quantity == "shares":
        work_counts.clear()
    assert_cells_equal_predict(getattr(regions, quantity), quantity, model, plane, mesh)
    assert work_counts["pairs"] < 100 * CELL_COUNT  # a scan has 1,000 per cell
    assert work_counts["predicted"] < CELL_COUNT / 20


@pytest.mark.parametrize("options", [{}, {"p": 3, "scale": "standard"}], ids=str)
def test_log_axes_with_unequal_units_need_little_work(options, work_counts):
    X = np.exp(3 * np.random.default_rng(0).normal(size=(5000, 2))) * [1000, 1]
    model = kv.KNNRegressor(**options).fit(X, np.log(X).sum(axis=1))
    mesh = kv.Mesh.around(X, resolution=RESOLUTION, xscale="log", yscale="log")
    values = kv.classify_mesh(model, mesh).values
    assert np.allclose(values.ravel(), model.predict(mesh.points()), rtol=0, atol=1e-12)
    assert work_counts["pairs"] < 280 * CELL_COUNT  # a scan has 5,000 per cell


def test_tiles_whose_lists_do_not_shrink_go_to_predict(work_counts):
    model, plane, positions = create_case("sentinel", {"p": 3}, "codes", 3000, 4, is_oblique=True)
    mesh = kv.Mesh.around(positions, resolution=64)
    assert_cells_equal_predict(
        classify.compute_regions(model, mesh, plane).codes, "codes", model, plane, mesh
    )
    assert work_counts["pairs"] < 1000 * 64**2  # a scan has 3,000 per cell


@pytest.mark.parametrize("min_subdivided_cells", [-np.inf, np.inf], ids=["subdivision", "search"])
@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 1},
        {"n_neighbors": 4, "p": 1},
        {"weights": "distance"},
        {"weights": "gaussian", "ties": "last"},
    ],
    ids=str,
)
def test_ties_between_coincident_rows_do_not_need_predict(
    options, min_subdivided_cells, work_counts, monkeypatch
):
    monkeypatch.setattr(tie_break, "MIN_SUBDIVIDED_CELLS", min_subdivided_cells)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2)).repeat(6, axis=0)
    model, mesh = (
        kv.KNNClassifier(**options).fit(X, rng.integers(0, 3, len(X))),
        kv.Mesh.around(X, resolution=RESOLUTION),
    )
    regions, votes = kv.classify_mesh(model, mesh), model.model_.compute_votes(mesh.points())
    assert votes.tied.mean() > 0.1
    assert (regions.codes.ravel() == votes.winner).all()
    assert (regions.tied.ravel() == votes.tied).all()
    assert work_counts["predicted"] < CELL_COUNT / 100


@pytest.mark.parametrize("seed", range(4))
def test_every_tile_has_a_remaining_neighbor(seed, monkeypatch):
    remaining_ks, create_children = [], subdivision.create_children

    def record_remaining_k(*args):
        children = create_children(*args)
        remaining_ks.append(children.remaining_k.min())
        return children

    monkeypatch.setattr(subdivision, "create_children", record_remaining_k)
    model, plane, positions = create_case(
        "elongated", {"n_neighbors": 40, "scale": "standard"}, "values", seed=seed
    )
    mesh = kv.Mesh.around(positions, resolution=(61, 37), xscale="symlog", yscale="symlog")
    assert_cells_equal_predict(
        classify.compute_regions(model, mesh, plane).values, "values", model, plane, mesh
    )
    assert min(remaining_ks) >= 1


def test_high_power_keeps_the_digits_of_a_near_pivot():
    model, plane, positions = create_case("normal", {"n_neighbors": 1, "p": 20}, "values", 200, seed=23233)
    mesh = kv.Mesh.around(positions, resolution=(61, 37))
    assert_cells_equal_predict(
        classify.compute_regions(model, mesh, plane).values, "values", model, plane, mesh
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_random_cliffs_equal_predict(seed):
    rng = np.random.default_rng(seed)
    shape, quantity = rng.choice(list(SHAPES)), rng.choice(["codes", "shares", "values"])
    options = {"n_neighbors": int(rng.choice([1, 4, 30])), "p": rng.choice([1, 1.5, 2, 7, 20, 400, np.inf])}
    options["weights"] = str(rng.choice(["uniform", "distance", "gaussian"]))
    layout = int(rng.choice([2, 2, 3])), bool(rng.random() < 0.3)
    model, plane, positions = create_case(shape, options, quantity, 200, *layout, seed)
    scale = "symlog" if rng.random() < 0.3 else None
    mesh = kv.Mesh.around(positions, resolution=(61, 37), xscale=scale, yscale=scale)
    cells = getattr(classify.compute_regions(model, mesh, plane), quantity)
    assert_cells_equal_predict(cells, quantity, model, plane, mesh)


def test_confidence_is_that_of_the_winner_of_a_tie_within_tolerance():
    # The two rows of "b" lead by less than the rounding error of the coordinates, so the nearest row wins.
    X = np.array([[1, 0], [0, 2 - 2**-21], [0, -2 + 2**-21]]) + 2**30
    model = kv.KNNClassifier(3, weights="distance").fit(X, ["a", "b", "b"])
    limits = (2**30 - 1, 2**30 + 1)
    regions = kv.classify_mesh(model, kv.Mesh(limits, limits, resolution=1))
    assert regions.labels.item() == "a"
    assert regions.confidence.item() < 0.5


def test_collinear_chebyshev_search_merges_tied_points(monkeypatch):
    query_entries, find_neighbors = [], CollinearSearch.find_neighbors

    def count_entries(self, queries, count, rounding_error):
        query_entries.append(len(queries) * count)
        return find_neighbors(self, queries, count, rounding_error)

    monkeypatch.setattr(CollinearSearch, "find_neighbors", count_entries)
    model, plane, positions = create_case("constant", {"metric": "chebyshev"}, "codes", row_count=300)
    mesh = kv.Mesh.around(positions, resolution=32)
    codes = classify.compute_regions(model, mesh, plane).codes
    assert 0 < sum(query_entries) < 10 * codes.size
    rows = [tuple(map(Fraction, row)) for row in model.data.points.tolist()]
    for query, code in zip(mesh.points()[::101].tolist(), codes.ravel()[::101], strict=True):
        assert code == classify_query(rows, model.data.target, tuple(map(Fraction, query)), 5, "chebyshev")[0]


@pytest.mark.parametrize("quantity", ["codes", "shares", "values"])
@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian"])
def test_collinear_chebyshev_search_equals_general_search(quantity, weights):
    options = {"metric": "chebyshev", "weights": weights}
    model, plane, positions = create_case("constant", options, quantity, row_count=100)
    mesh = kv.Mesh.around(positions, resolution=31)
    cells = getattr(classify.compute_regions(model, mesh, plane), quantity)
    model.collinear_search = None
    assert_cells_equal_predict(cells, quantity, model, plane, mesh)
