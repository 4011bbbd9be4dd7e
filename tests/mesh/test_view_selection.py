"""The automatic view: planes of dominant features, and the conditions on LDA."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import knnviz as kv
from knnviz.mesh import view_selection
from knnviz.projections.linear import is_lda_overfitted
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("ignore:.*dominates? the distance")


def create_small_scene(X, y, **options):
    return create_scene(X, y, resolution=16, **options)


def make_dominated_data():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(200, 4))
    mass = 4000 + 800 * noise[:, 0]
    X = pd.DataFrame(
        {"depth": noise[:, 1], "length": 40 + 9 * noise[:, 2], "mass": mass, "age": mass / 800 + noise[:, 3]}
    )
    return X, np.where(mass > 4200, "large", "small")


def make_rare_class_data():
    """Return a class of 4% that differs in one feature, which the noise of the others hides from kNN."""
    X = np.random.default_rng(0).normal(size=(400, 12)) * [*[3] * 11, 0.1]
    X[:16, -1] += 5
    return X, np.arange(400) < 16


def test_dominant_features_are_axes_and_other_features_follow_linear_fit():
    X, y = make_dominated_data()
    scene = create_small_scene(X, y)
    assert scene.projection.axis_names == ("mass", "length")
    assert scene.positions == pytest.approx(X[["mass", "length"]].to_numpy())
    assert scene.caption.startswith("mass has >99% of the variance.")
    coefficients = np.linalg.lstsq(np.c_[scene.positions, np.ones(len(X))], X)[0]
    cells = np.c_[scene.mesh.points(), np.ones(16**2)] @ coefficients
    assert scene.projection.unproject(scene.mesh.points()) == pytest.approx(cells)
    expected = kv.KNNClassifier().fit(X.to_numpy(), y).predict(cells)
    assert scene.regions.labels.ravel().tolist() == expected.tolist()


@pytest.mark.parametrize("options", [{"scale": "standard"}, {"metric": "cosine"}, {"view": "pca"}])
def test_dominant_plane_requires_unscaled_distance_and_automatic_view(options):
    assert create_small_scene(*make_dominated_data(), **options).projection.kind != "dominant"


def test_dominant_plane_accepts_nominal_feature():
    X, y = make_dominated_data()
    X.insert(0, "site", pd.Categorical(np.resize(list("abc"), len(X))))
    scene = create_small_scene(X, y, features=list(X))
    assert scene.projection.axis_names == ("mass", "length")
    assert scene.positions == pytest.approx(X[["mass", "length"]].to_numpy())


def test_dominant_plane_ignores_row_order():
    X, y = make_dominated_data()
    first, second = create_small_scene(X, y).projection, create_small_scene(X[::-1], y[::-1]).projection
    assert np.array_equal(first.axes, second.axes)
    assert np.array_equal(first.origin, second.origin)


def test_dominant_plane_is_rejected_if_another_feature_determines_predictions():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 2, (300, 4)) * [1000, 30, 20, 10], rng.integers(0, 2, 300)]
    scene = create_small_scene(X, X[:, 4])
    assert scene.projection.kind != "dominant"
    assert scene.agreement > 0.95


def test_insufficient_dominant_plane_is_kept_only_if_nearly_as_faithful(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)) * [800, 40, 20], rng.integers(0, 3, 200)
    monkeypatch.setattr(view_selection, "fit_tsne_embedding", view_selection.fit_pca_plane)
    scene = create_small_scene(X, y)
    assert (scene.projection.kind, scene.has_low_agreement) == ("dominant", True)
    monkeypatch.setattr(view_selection, "MAX_AGREEMENT_LOSS", -0.05)
    assert create_small_scene(X, y).projection.kind == "pca"


def test_lda_plane_replaces_pca_without_importing_sklearn():
    script = (
        "import sys, numpy as np; from tests.scenes import create_scene\n"
        "X, y = np.random.default_rng(0).normal(size=(200, 4)) * [3, 3, 3, 0.1], np.arange(200) % 2\n"
        "X[:, 3] += 4 * y\n"
        "print(create_scene(X, y, resolution=8).caption, 'sklearn' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert output.startswith("LDA plane through 4 features.")
    assert output.endswith("False\n")


@pytest.mark.parametrize(("row_count", "feature_count", "class_size"), [(100, 200, 50), (400, 60, 16)])
def test_lda_of_random_labels_is_overfitted(row_count, feature_count, class_size):
    X, y = np.random.default_rng(0).normal(size=(row_count, feature_count)), np.arange(row_count) < class_size
    scene = create_small_scene(X, y, view="lda")
    assert is_lda_overfitted(scene.data, scene.positions)
    assert create_small_scene(X, y).projection.kind != "lda"


def test_lda_of_iris_is_not_overfitted():
    scene = create_small_scene(*kv.datasets.iris(), view="lda")
    assert not is_lda_overfitted(scene.data, scene.positions)


def test_lda_must_not_show_a_class_that_the_model_misses(monkeypatch):
    X, y = make_rare_class_data()
    scene = create_small_scene(X, y, view="lda")
    assert scene.agreement >= 0.95
    assert not is_lda_overfitted(scene.data, scene.positions)
    assert view_selection.has_failing_true_class(scene.data, scene.disagrees)
    monkeypatch.setattr(view_selection, "accepts_plane", lambda _, plane, positions: plane.kind == "lda")
    assert create_small_scene(X, y).projection.kind == "embedding"
