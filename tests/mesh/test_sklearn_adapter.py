"""The private attributes of scikit-learn that knnviz/mesh/sklearn_adapter.py reads."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.neighbors import BallTree, KDTree, KNeighborsClassifier

from knnviz.mesh.predictor_factory import as_predictor

X = np.random.default_rng(0).normal(size=(40, 2))
Y = np.where(X[:, 0] > 0, "a", "b")


def get_private_attribute(classifier, name):
    assert hasattr(classifier, name), format_failure(name)
    return getattr(classifier, name)


def format_failure(name):
    return (
        f"KNeighborsClassifier.{name} changed in scikit-learn {sklearn.__version__}; "
        "update knnviz/mesh/sklearn_adapter.py"
    )


def test_fit_x_holds_training_points():
    points = get_private_attribute(KNeighborsClassifier().fit(X, Y), "_fit_X")
    assert isinstance(points, np.ndarray) and np.array_equal(points, X), format_failure("_fit_X")


def test_y_holds_class_codes():
    codes = get_private_attribute(KNeighborsClassifier().fit(X, Y), "_y")
    assert np.array_equal(codes, np.unique(Y, return_inverse=True)[1]), format_failure("_y")


@pytest.mark.parametrize(
    ("algorithm", "tree_class"), [("kd_tree", KDTree), ("ball_tree", BallTree), ("brute", type(None))]
)
def test_fit_method_and_tree_describe_search(algorithm, tree_class):
    classifier = KNeighborsClassifier(algorithm=algorithm).fit(X, Y)
    assert get_private_attribute(classifier, "_fit_method") == algorithm, format_failure("_fit_method")
    assert isinstance(get_private_attribute(classifier, "_tree"), tree_class), format_failure("_tree")
    assert as_predictor(classifier).tile_model is not None


def test_adapter_is_cached_but_not_pickled():
    predictor = as_predictor(KNeighborsClassifier().fit(X, Y))
    assert predictor.tile_model is predictor.tile_model
    restored = pickle.loads(pickle.dumps(predictor))
    assert "tile_model" not in vars(restored)
    assert np.array_equal(restored.predict(X), predictor.predict(X))
