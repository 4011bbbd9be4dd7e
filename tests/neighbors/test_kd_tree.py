"""The traced k-d tree, against SciPy's distances and the model's neighbors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knnviz.data.conversion import as_dataset
from knnviz.neighbors.kd_tree import build_tree, search_tree
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.query_result import QueryResult

RANDOM_POINTS = np.random.default_rng(0).normal(size=(128, 2)) * (1, 3)
LATTICE_POINTS = np.random.default_rng(0).integers(0, 8, (128, 2)) / 10


def get_leaves(root):
    return [node for node in root.iterate_nodes() if not node.children]


def create_model(points, **params):
    return KNNModel(as_dataset(points, np.arange(len(points)) % 2), KNNParams(**params))


def test_splits_halve_the_rows_on_alternating_axes():
    root = build_tree(RANDOM_POINTS, 4)
    assert [len(leaf.rows) for leaf in get_leaves(root)] == [4] * 32
    for node in root.iterate_nodes():
        if node.children:
            assert node.axis == node.depth % 2
            assert node.value == pytest.approx(np.median(RANDOM_POINTS[node.rows, node.axis]))


@pytest.mark.parametrize("points", [RANDOM_POINTS, LATTICE_POINTS, LATTICE_POINTS * (0, 1), np.ones((5, 2))])
def test_each_row_is_strictly_inside_one_leaf(points):
    leaves = get_leaves(build_tree(points, 1))
    assert len(leaves) == len(np.unique(points, axis=0))
    for leaf in leaves:
        is_inside = ((leaf.bounds[0] < points) & (points < leaf.bounds[1])).all(axis=1)
        assert np.flatnonzero(is_inside).tolist() == leaf.rows.tolist()


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("scale", [None, "standard"])
def test_search_measures_exactly_the_leaves_within_the_kth_distance(p, scale):
    root, model = build_tree(RANDOM_POINTS, 4), create_model(RANDOM_POINTS, k=5, p=p, scale=scale)
    spread, leaves = RANDOM_POINTS.std(axis=0) if scale else 1, get_leaves(root)
    for query in np.random.default_rng(1).normal(size=(10, 2)) * 3:
        trace = search_tree(root, model, query)
        distances = cdist([query / spread], RANDOM_POINTS / spread, "minkowski", p=p)[0]
        assert trace.neighbor_rows.tolist() == distances.argsort()[:5].tolist()
        assert trace.radius == pytest.approx(np.sort(distances)[4])
        gaps = [
            np.maximum(leaf.bounds[0] - query, query - leaf.bounds[1]).clip(0) / spread for leaf in leaves
        ]
        is_reached = np.linalg.norm(gaps, p, axis=1) <= trace.radius
        expected = [row for index in np.flatnonzero(is_reached) for row in leaves[index].rows]
        assert sorted(trace.measured_rows) == sorted(expected)


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("k", [1, 6, 128])
def test_search_finds_the_rows_that_are_tied_in_the_model(p, k):
    root, model = build_tree(LATTICE_POINTS, 3), create_model(LATTICE_POINTS, k=k, p=p)
    for query in np.random.default_rng(1).integers(-2, 18, (10, 2)) / 20:
        result = QueryResult.from_query(model, query[None])
        assert set(search_tree(root, model, query).neighbor_rows) == set(result.rows[: result.neighbor_count])
