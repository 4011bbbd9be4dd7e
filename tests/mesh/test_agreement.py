"""Agreement per class, with duplicated rows, and under permutations."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnviz as kv
from knnviz.mesh import agreement, view_selection
from knnviz.projections.slice_values import create_slice_plane
from tests.scenes import create_scene

RNG = np.random.default_rng(0)
NOISE, LABELS = RNG.normal(size=(60, 6)), RNG.integers(0, 3, 60)


def create_small_scene(X, y, **options):
    return create_scene(X, y, resolution=16, **options)


def make_imbalanced_data():
    """Return classes of 96% and 4%, separated along a feature that the first two principal axes miss."""
    X = np.random.default_rng(0).normal(size=(400, 10)) * [3, 3, *[0.5] * 8]
    X[:16, 9] += 8
    return X, np.where(np.arange(400) < 16, "rare", "common")


def test_automatic_view_must_agree_per_class():
    X, y = make_imbalanced_data()
    plane, automatic = create_small_scene(X, y, view="pca"), create_small_scene(X, y)
    assert plane.agreement >= 0.95
    assert plane.class_agreement == {"common": 1, "rare": 0}
    assert plane.caption.endswith("and at 0% of those predicted as class rare.")
    assert (automatic.projection.kind, automatic.has_low_agreement) == ("lda", False)
    assert automatic.class_agreement["rare"] > 0.9
    assert "rare" not in automatic.caption


def test_plane_is_kept_and_marked_if_embedding_is_no_better(monkeypatch):
    monkeypatch.setattr(
        view_selection, "fit_tsne_embedding", lambda data, _: create_slice_plane(data, [0, 1], {})
    )
    monkeypatch.setattr(view_selection, "is_lda_overfitted", lambda *_: True)
    automatic = create_small_scene(*make_imbalanced_data())
    assert (automatic.projection.kind, automatic.has_low_agreement) == ("pca", True)


def test_class_agreement_groups_rows_by_predicted_class():
    scene = create_small_scene(NOISE, LABELS, view="pca")
    predicted = kv.KNNClassifier().fit(NOISE, LABELS).predict(None)
    expected = {label: 1 - scene.disagrees[predicted == label].mean() for label in range(3)}
    assert scene.class_agreement == pytest.approx(expected)
    assert create_small_scene(NOISE[:, :2], LABELS).class_agreement is None
    assert create_small_scene(NOISE, NOISE[:, 0], view="pca", regression=True).class_agreement is None


@pytest.mark.parametrize(
    ("count", "error_count", "is_failing"),
    [(1, 1, False), (4, 1, False), (4, 2, True), (50, 6, False), (50, 7, True)],
)
def test_one_outlier_does_not_fail_a_class(count, error_count, is_failing):
    disagrees = np.arange(count) < error_count
    _, failing_classes = agreement._compare_classes(np.array(["a"]), np.zeros(count, int), disagrees)
    assert failing_classes == ["a"] * is_failing


@pytest.mark.parametrize("k", [3, 5, 9, 15])
def test_automatic_view_of_iris_is_pca(k):
    assert create_small_scene(*kv.datasets.iris(), k=k).projection.kind == "pca"


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("model_class", [None, kv.KNNClassifier, KNeighborsClassifier])
def test_duplicates_are_excluded_with_their_row(model_class, weights):
    source_rows = np.repeat(np.arange(60), 1 + np.arange(60) % 3)
    X, y, positions = NOISE[source_rows], LABELS[source_rows], NOISE[source_rows, :2]
    expected = []
    for row, source_row in enumerate(source_rows):
        is_included = source_rows != source_row
        squared_distances = ((positions[is_included] - positions[row]) ** 2).sum(axis=1)
        neighbors = np.argsort(squared_distances)[:8]
        unprojected = np.average(X[is_included][neighbors], axis=0, weights=1 / squared_distances[neighbors])
        reference = KNeighborsClassifier(3, weights=weights).fit(X[is_included], y[is_included])
        expected.append(len(set(reference.predict([X[row], unprojected]))) == 2)
    options = {"k": 3, "weights": weights, "ties": "first"}
    if model_class:
        model = model_class(3, weights=weights)
        model = model.set_params(ties="first") if model_class is kv.KNNClassifier else model
        options = {"model": model.fit(X[::-1], y[::-1])}
    scene = create_small_scene(X, y, view=positions, **options)
    assert scene.disagrees.tolist() == expected
    assert scene.agreement < 0.8


def test_coinciding_rows_on_a_lattice_are_not_excluded():
    X = np.random.default_rng(0).integers(0, 3, (600, 3))
    assert create_small_scene(X, X.sum(axis=1) % 2, view=X @ [[1, 0], [0, 1], [3, 0]]).agreement == 1


def test_agreement_of_external_classifier_uses_its_own_tie_breaking():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (300, 3)).astype(float), rng.integers(0, 2, 300)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(3)).fit(X, y)
    test_points = rng.integers(0, 3, (100, 3)) + np.array([0.5, 0, 0])
    scene = create_small_scene(test_points, y[:100], model=model, view="slice")
    expected = model.predict(test_points) != model.predict(scene.projection.unproject(scene.positions))
    assert np.array_equal(scene.disagrees, expected)


@pytest.mark.parametrize("view", ["pca", "lda", "slice"])
@pytest.mark.parametrize("is_prefitted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_views_and_agreement_ignore_row_order_and_class_names(view, is_prefitted, seed, monkeypatch):
    monkeypatch.setattr(agreement, "MAX_CHECKED_ROWS", 100)
    rng = np.random.default_rng(seed)
    # A full lattice has equal variances, so rounding determines its principal axes.
    X = np.tile(np.indices((4, 4, 4)).reshape(3, -1).T * 0.1, (2, 1))
    y, order = rng.integers(0, 4, len(X)), rng.permutation(len(X))

    def create_view(X, y):
        return create_small_scene(
            X, y, view=view, model=kv.KNNClassifier().fit(X, y) if is_prefitted else None
        )

    first, second = create_view(X, y), create_view(X[order], 3 - y[order])
    assert np.array_equal(first.projection.origin, second.projection.origin)
    assert np.array_equal(first.projection.axes, second.projection.axes)
    assert first.agreement == second.agreement
    assert first.class_agreement == {
        3 - label: fraction for label, fraction in second.class_agreement.items()
    }
