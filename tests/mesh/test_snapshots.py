"""Results are isolated from later changes to their inputs."""

import threading

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnviz as kv
from knnviz.mesh.model_snapshot import ModelChangedError
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("error")

MESH = kv.Mesh((-1, 1), (-1, 1), resolution=20)


def make_data(feature_count=2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, feature_count))
    return X, (X[:, 0] + rng.normal(0, 0.7, 80) > 0).astype(int)


def get_results(scene):
    regions = scene.regions
    return regions.codes, regions.confidence, scene.misclassified, scene.with_mesh(MESH).regions.codes


def assert_same_results(actual, expected):
    for actual_array, expected_array in zip(get_results(actual), get_results(expected), strict=True):
        assert np.array_equal(actual_array, expected_array)


@pytest.mark.parametrize("view", [None, "pca", "slice", "coordinates"])
def test_scene_ignores_later_changes_to_arrays(view):
    def create_scene_and_inputs():
        X, y = make_data(2 if view is None else 3)
        coordinates = X[:, :2].copy()
        scene = create_scene(X, y, view=coordinates if view == "coordinates" else view, resolution=20)
        return scene, (X, y, coordinates)

    (scene, inputs), (expected, _) = create_scene_and_inputs(), create_scene_and_inputs()
    for array in inputs:
        array[:] = 0
    assert_same_results(scene, expected)


def test_scores_ignore_later_changes_to_arrays():
    X, y = make_data()
    scores, expected = kv.score_k(X, y, [3, 9]), kv.score_k(*make_data(), [3, 9])
    X[:], y[:] = 0, 0
    assert np.array_equal(scores.train_error, expected.train_error)


@pytest.mark.parametrize(
    "make_model",
    [
        kv.KNNClassifier,
        KNeighborsClassifier,
        LogisticRegression,
        lambda: make_pipeline(StandardScaler(), KNeighborsClassifier()),
    ],
)
def test_scene_ignores_later_refit(make_model):
    X, y = make_data()
    model = make_model().fit(X, y)
    scene, regions = create_scene(X, y, model=model, resolution=20), kv.classify_mesh(model, MESH)
    model.fit(X[:, ::-1] * 3, 1 - y)
    X[:] = 0  # scikit-learn's kNN kept a reference to this array.
    expected = create_scene(*make_data(), model=make_model().fit(*make_data()), resolution=20)
    assert_same_results(scene, expected)
    assert np.array_equal(regions.shares, expected.with_mesh(MESH).regions.shares)


@pytest.mark.parametrize("name", ["classes", "codes", "labels", "shares", "confidence", "tied"])
def test_region_arrays_are_read_only(name):
    regions = kv.classify_mesh(kv.KNNClassifier().fit(*make_data()), MESH)
    with pytest.raises(ValueError, match="read-only"):
        getattr(regions, name)[...] = 0


class LockedModel:
    """A model that `deepcopy` cannot copy."""

    def __init__(self, estimator):
        self.estimator, self.lock = estimator, threading.Lock()

    def __getattr__(self, name):
        return getattr(vars(self).get("estimator"), name)


@pytest.mark.parametrize(
    "wrap_model", [LockedModel, lambda estimator: lambda points: estimator.predict(points)]
)
def test_uncopyable_model_is_used_only_while_unchanged(wrap_model):
    X, y = make_data()
    estimator = KNeighborsClassifier(3).fit(X, y)
    scene = create_scene(X, y, model=wrap_model(estimator), resolution=20)
    expected = scene.regions.codes.copy()
    assert np.array_equal(scene.with_mesh(MESH).regions.labels.ravel(), estimator.predict(MESH.points()))

    estimator.set_params(n_neighbors=5)
    with pytest.warns(kv.KnnvizWarning, match="keep their previous limits"):
        assert np.array_equal(scene.with_mesh(MESH).regions.codes, expected)
    with pytest.raises(ModelChangedError):
        _ = scene.regions.confidence


def test_nondeterministic_function_is_not_reported_as_changed():
    rng = np.random.default_rng(0)
    scene = create_scene(*make_data(), model=lambda points: rng.integers(0, 2, len(points)), resolution=20)
    assert scene.with_mesh(MESH).regions.mesh == MESH
