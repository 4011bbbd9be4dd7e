"""The choice of search algorithm, the table of metrics, and the absence of import side effects."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import knnviz as kv
from knnviz.neighbors.leaf_scan import LeafScan
from knnviz.neighbors.metrics import METRICS, Metric
from knnviz.neighbors.scan_threshold import avoid_scipy_import
from knnviz.neighbors.search import NeighborSearch


def make_points(row_count, feature_count, seed=0):
    return np.random.default_rng(seed).normal(size=(row_count, feature_count))


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("feature_count", "power", "query_count", "count", "algorithm"),
    [
        (2, 2, 5, 3, "numpy_scan"),
        (2, 60, 100, 3, "kd_tree"),
        (8, 17, 100, 3, "kd_tree"),
        (4, 2, 300, 3, "kd_tree"),
        (2, 60, 20, 3, "numpy_scan"),
        (2, 2, 100, 3, "kd_tree"),
        (2, 2, 20, 3, "scipy_scan"),
        (2, 2, 100, 500, "scipy_scan"),
        (2, 2, 300, 50, "leaf_scan"),
        (2, 1, 300, 125, "leaf_scan"),
        (20, 1, 100, 3, "scipy_scan"),
        (20, 2, 100, 3, "matrix_product"),
    ],
)
def test_every_algorithm_is_exact(feature_count, power, query_count, count, algorithm):
    points, queries = make_points(1000, feature_count), make_points(query_count, feature_count, seed=1)
    search = NeighborSearch(points, power)
    assert search.select_algorithm(query_count, count) == algorithm
    distance, indices = search.find_nearest(queries, count)
    pairwise = cdist(queries, points, "minkowski", p=power)
    assert np.array_equal(indices, pairwise.argsort()[:, :count])
    assert distance == pytest.approx(np.sort(pairwise)[:, :count])


@pytest.mark.parametrize("unit", [1e-30, 1, 1e18], ids=["underflow", "in range", "overflow"])
def test_high_power_is_exact_far_from_a_cluster(unit):
    points, queries = make_points(1000, 3), 100 + 10 * make_points(100, 3, seed=1)
    distance, indices = NeighborSearch(points * unit, 20).find_nearest(queries * unit, 3)
    pairwise = cdist(queries, points, "minkowski", p=20)
    assert np.array_equal(indices, pairwise.argsort()[:, :3])
    assert distance / unit == pytest.approx(np.sort(pairwise)[:, :3], rel=1e-14)


@pytest.mark.parametrize("power", [1, 2, np.inf])
@pytest.mark.parametrize(
    "transform",
    [
        lambda points: points.round(1),
        lambda points: points.round(),
        lambda points: points * [1, 0],
        lambda points: points**7,
        lambda points: points * 1e-13 + 1,
    ],
    ids=["near ties", "duplicates", "collinear", "outliers", "few bits"],
)
def test_leaf_scan_is_exact_on_irregular_points(transform, power):
    points, queries = transform(make_points(777, 2)), transform(make_points(333, 2, seed=1))
    pairwise = cdist(queries, points, "minkowski", p=power)
    distance, indices = NeighborSearch(points, power).find_nearest(queries, 45)
    assert np.array_equal(distance, np.sort(pairwise)[:, :45])
    assert np.array_equal(distance, np.take_along_axis(pairwise, indices, axis=1))
    assert np.diff(np.sort(indices)).all()


def test_leaf_scan_resolves_most_queries():
    _, _, is_exact = LeafScan(make_points(3000, 2), 2, 50).find_nearest(make_points(700, 2, seed=1))
    assert is_exact.mean() > 0.9


def test_algorithm_is_independent_of_earlier_queries():
    search = NeighborSearch(make_points(1000, 2), 2)
    search.find_nearest(make_points(100, 2), 3)
    assert search.select_algorithm(20, 3) == "scipy_scan"
    assert search.select_algorithm(20, 3, job_query_count=100) == "kd_tree"


def test_algorithm_is_independent_of_imports():
    code = """if True:
        import numpy as np
        from knnviz.neighbors.search import NeighborSearch
        print(NeighborSearch(np.zeros((1000, 2)), 2).select_algorithm(100, 3))
        import scipy.spatial
        print(NeighborSearch(np.zeros((1000, 2)), 2).select_algorithm(100, 3))
    """
    assert run_python(code) == ["kd_tree", "kd_tree"]


def test_avoid_scipy_import_applies_to_searches_created_in_its_block():
    points = make_points(1000, 2)
    with avoid_scipy_import():
        search = NeighborSearch(points, 2)
    assert search.select_algorithm(100, 3) == "numpy_scan"
    assert search.select_algorithm(10_000, 3) == "kd_tree"
    assert NeighborSearch(points, 2).select_algorithm(100, 3) == "kd_tree"


def test_malloc_thresholds_are_raised_by_first_fit_not_by_import():
    code = """if True:
        import knnviz as kv
        from knnviz.neighbors.parallel import raise_malloc_thresholds
        score_k = kv.score_k
        print(raise_malloc_thresholds.cache_info().misses)
        score_k(range(20), [0, 1] * 10)
        print(raise_malloc_thresholds.cache_info().misses)
    """
    assert run_python(code) == ["0", "1"]


def test_minkowski_metric_requires_only_a_table_entry(monkeypatch):
    monkeypatch.setitem(METRICS, "cubic", Metric("cubic", "cubic", 3.0, ("l3",)))
    model = kv.KNNClassifier(1, metric="l3").fit([[3, 4]], ["a"])
    assert model.kneighbors([[0, 0]])[0][0] == pytest.approx([91 ** (1 / 3)])
    assert model.model_.params.description == "k = 1, cubic"
