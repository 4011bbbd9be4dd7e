"""With the grid index for dense data, every cell still equals the model's prediction."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knnviz as kv
from knnviz.mesh.classify import compute_regions
from knnviz.mesh.tiling import grid_index, subdivision
from knnviz.projections.base import Plane

METRICS = [{"metric": name} for name in ("euclidean", "manhattan", "chebyshev")]
METRICS.append({"metric": "minkowski", "p": 3})


def make_perforated_square(seed, row_count=30_000):
    """Return a dense square with circular holes and sparse outliers, and the generator. It has many edges."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (row_count, 2))
    for center in rng.uniform(-1, 1, (6, 2)):
        X = X[np.hypot(*(X - center).T) > rng.uniform(0.03, 0.25)]
    return np.r_[X, rng.uniform(-1.5, 1.5, (30, 2))], rng


@pytest.fixture
def grid_indexes(monkeypatch):
    """The result of each call of `build_grid_index`."""
    results = []

    def record_grid_index(*args):
        results.append(grid_index.build_grid_index(*args))
        return results[-1]

    monkeypatch.setattr(subdivision, "build_grid_index", record_grid_index)
    return results


@pytest.mark.parametrize("metric", METRICS, ids=lambda options: options["metric"])
@pytest.mark.parametrize("resolution", [(256, 256), (300, 200), (20, 20)], ids=str)
def test_lists_contain_every_neighbor(metric, resolution, grid_indexes):
    X, rng = make_perforated_square(0)
    # A mean of random values changes if any one neighbor does.
    model = kv.KNNRegressor(4, **metric).fit(X, rng.random(len(X)))
    mesh = kv.Mesh.around(X, resolution=resolution)
    assert np.allclose(kv.classify_mesh(model, mesh).values.ravel(), model.predict(mesh.points()), 0, 1e-12)
    assert len(grid_indexes[0].outer_candidates) < 0.9 * len(X)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([*METRICS, {"metric": "cosine"}, {"weights": "distance"}]))
def test_dense_data_equals_votes_for_any_limits(seed, options):
    X, rng = make_perforated_square(seed)
    units, offset = rng.choice([1, 1, 2.5], 2) * rng.choice([1e-90, 1]), rng.choice([0, 1e5])
    X = (X.round(rng.choice([2, 9])) + offset) * units
    model = kv.KNNClassifier(int(rng.integers(1, 9)), **options).fit(X, rng.integers(0, 3, len(X)))
    limits = (np.array([[-1, 1], [-1, 1]]) * rng.uniform(0.5, 1.6, (2, 2)) + offset) * units[:, None]
    mesh = kv.Mesh(*map(tuple, limits), resolution=tuple(rng.choice([1, 33, 128, 150], 2).tolist()))
    regions, votes = kv.classify_mesh(model, mesh), model.model_.compute_votes(mesh.points())
    assert (regions.codes.ravel() == votes.winner).all()
    assert np.allclose(regions.confidence.ravel(), votes.vote_fractions.max(axis=1), 0, 1e-12)


@pytest.mark.parametrize(("depth", "has_index"), [(0.01, True), (1, False)])
def test_distance_from_plane_increases_margins(depth, has_index, grid_indexes):
    X, rng = make_perforated_square(1)
    X = np.column_stack([X, rng.uniform(-depth, depth, len(X))])
    model = kv.KNNRegressor(3).fit(X, rng.random(len(X))).model_
    axes = np.array([[1, 0.3, 0], [-0.3, 1, 0]])
    plane = Plane("slice", ("x", "y"), np.zeros(3), axes, np.linalg.pinv(axes))
    mesh = kv.Mesh.around(plane.project(X), resolution=128)
    expected = model.predict(plane.unproject(mesh.points()))
    assert np.allclose(compute_regions(model, mesh, plane).values.ravel(), expected, 0, 1e-12)
    assert bool(grid_indexes[0]) == has_index


def test_sweep_of_dense_data_equals_predict(grid_indexes):
    X, rng = make_perforated_square(2)
    y, ks = (X[:, 0] + rng.normal(0, 0.2, len(X)) > 0).astype(int), [1, 12, 4, 2, 3, 5]
    mesh = kv.Mesh.around(X, resolution=256)
    for k, regions in zip(ks, kv.sweep_k(X, y, ks, mesh=mesh), strict=True):
        assert (regions.labels.ravel() == kv.KNNClassifier(k).fit(X, y).predict(mesh.points())).all()
    assert len(grid_indexes) == 1 and grid_indexes[0]


def test_outliers_do_not_prevent_pruning_of_cluster(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.r_[rng.standard_t(2, (50_000, 2)), [[-3000, -3000], [3000, 2000]]]
    model = kv.KNNClassifier(15).fit(X, rng.integers(0, 2, len(X)))
    mesh = kv.Mesh.around(X, resolution=256)
    candidate_counts, process_level = [], subdivision.TileSubdivider._process_level

    def record_candidate_count(self, tiles):
        candidate_counts.append(len(tiles.candidates))
        return process_level(self, tiles)

    monkeypatch.setattr(subdivision.TileSubdivider, "_process_level", record_candidate_count)
    assert (kv.classify_mesh(model, mesh).labels.ravel() == model.predict(mesh.points())).all()
    assert sum(candidate_counts) < 10 * len(X)
