"""Test sets, sweeps and refits of a `Scene`."""

import numpy as np
import pytest

import knnviz as kv
from knnviz.data.conversion import as_dataset, as_test_set
from knnviz.neighbors.params import KNNParams
from tests.scenes import create_scene

TABLE = np.array([[0.0, 10, 20], [1, 11, 21]])


@pytest.mark.parametrize(("column_count", "features"), [(2, [1, 0]), (3, [2, 0])])
def test_test_set_with_training_columns_selects_same_features(column_count, features):
    data = as_dataset(TABLE[:, :column_count], ["a", "b"], features)
    assert as_test_set(TABLE[:, :column_count], ["b", "b"], data).points.tolist() == data.points.tolist()


def test_test_set_with_only_feature_columns_drops_incomplete_rows():
    data = as_dataset(TABLE, ["a", "b"], [2, 0])
    with pytest.warns(kv.KnnvizWarning, match="1 of 2 rows"):
        test_data = as_test_set([[np.nan, 0], [20, 1]], ["a", "b"], data)
    assert (test_data.points.tolist(), test_data.target.tolist()) == ([[20, 1]], [1])


def test_regions_of_function_have_classes_and_codes():
    mesh = kv.Mesh((-1, 1), (0, 1), resolution=(2, 1))
    regions = kv.classify_mesh(lambda points: np.where(points[:, 0] < 0, "west", "east"), mesh)
    assert (regions.classes.tolist(), regions.codes.tolist()) == (["east", "west"], [[1, 0]])


@pytest.mark.parametrize("is_embedding", [False, True])
def test_sweep_matches_independently_computed_regions(is_embedding):
    X, y = kv.datasets.iris()
    scene = create_scene(X, y, view=X.to_numpy()[:, :2] if is_embedding else "pca", resolution=40)
    sweep_scene = scene.prepare_sweep([1, 8, 30])
    for k in (30, 1, 8, 4):
        assert (sweep_scene.with_k(k).regions.codes == scene.with_k(k).regions.codes).all()
    params = KNNParams(k=8, metric="manhattan")
    refitted_codes = sweep_scene.with_params(params).regions.codes
    assert (refitted_codes == scene.with_params(params).regions.codes).all()


@pytest.mark.parametrize(("row_count", "expected_k"), [(20, 5), (3, 3)])
def test_with_data_refits_on_the_same_mesh_and_limits_k(row_count, expected_k):
    X, y = kv.datasets.moons(20)
    scene = create_scene(X, y, k=5, metric="manhattan", resolution=20)
    data = scene.data.take_rows(np.arange(row_count))
    refitted = scene.with_data(data)
    expected = kv.KNNClassifier(expected_k, metric="manhattan").fit(data.points, data.labels)
    assert (refitted.params.k, refitted.mesh) == (expected_k, scene.mesh)
    assert np.array_equal(refitted.positions, data.points)
    assert np.array_equal(refitted.regions.labels.ravel(), expected.predict(scene.mesh.points()))
