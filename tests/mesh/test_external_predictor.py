"""Scenes of fitted models and plain functions."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv
from knnviz.mesh.predictor_factory import as_predictor
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("error")

X_WIDE, Y = kv.datasets.iris()
X = X_WIDE.iloc[:, 2:]
MODEL_FACTORIES = {
    "knnviz": kv.KNNClassifier,
    "tree": lambda: DecisionTreeClassifier(random_state=0),
    "pipeline": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "neighbors": lambda: make_pipeline(StandardScaler(), KNeighborsClassifier(4)),
}
parametrize_models = pytest.mark.parametrize("make_model", MODEL_FACTORIES.values(), ids=MODEL_FACTORIES)


def create_model_scene(model, X=X, y=Y, **options):
    return create_scene(X, y, model=model, **{"resolution": 30} | options)


def assert_cells_match_model(scene, model, columns):
    names = list(map(str, scene.data.feature_names))
    cells = pd.DataFrame(scene.projection.unproject(scene.mesh.points()), columns=names)
    assert scene.regions.labels.ravel().tolist() == model.predict(cells[list(columns)]).tolist()


@parametrize_models
@pytest.mark.parametrize("table", [X, X_WIDE], ids=["two", "wide"])
def test_model_receives_columns_by_name_in_fitted_order(make_model, table):
    columns = np.roll(table.columns, 1)
    model = make_model().fit(table[columns], Y)
    scene = create_model_scene(model, table.assign(note="text"), view="pca" if table is X_WIDE else None)
    assert scene.data.feature_names == tuple(table.columns)
    assert_cells_match_model(scene, model, columns)


@parametrize_models
def test_arrays_and_frames_mix_without_warnings(make_model):
    frame_model, array_model = make_model().fit(X, Y), make_model().fit(X.to_numpy(), Y)
    expected = create_model_scene(frame_model).regions.codes
    for model, table in (
        (frame_model, X.to_numpy()),
        (array_model, X),
        (frame_model, pl.DataFrame(X.to_dict("list"))),
    ):
        assert np.array_equal(create_model_scene(model, table).regions.codes, expected)
    assert np.array_equal(create_model_scene(array_model, features=[1, 0]).regions.codes, expected.T)


@parametrize_models
def test_two_features_of_a_wider_model_are_a_slice(make_model):
    model = make_model().fit(X_WIDE, Y)
    scene = create_model_scene(model, X_WIDE, features=[3, 2])
    assert scene.projection.axis_names == tuple(X_WIDE.columns[[3, 2]])
    assert scene.caption.startswith("Slice at")
    assert_cells_match_model(scene, model, X_WIDE.columns)


@parametrize_models
@pytest.mark.parametrize(
    ("train_rows", "plotted_rows"), [(slice(None), slice(50, None)), (slice(50, None), slice(None))]
)
def test_model_may_have_more_or_fewer_classes_than_y(make_model, train_rows, plotted_rows):
    model = make_model().fit(X[train_rows], Y[train_rows])
    scene = create_model_scene(model, X[plotted_rows], Y[plotted_rows], xlim=(0, 7), ylim=(0, 3))
    assert scene.classes.tolist() == ["setosa", "versicolor", "virginica"]
    assert scene.classes[scene.data.target].tolist() == Y[plotted_rows].tolist()
    assert_cells_match_model(scene, model, X.columns)
    assert scene.regions.shares[..., 0].any() == (train_rows.start is None)


def test_class_that_function_predicts_in_one_cell_is_added():
    def apply_rule(points):
        is_corner = (points > 29).all(axis=1)
        return np.where(is_corner, "rare", np.where(points[:, 0] < 2.5, "setosa", "virginica"))

    scene = create_model_scene(apply_rule, xlim=(0, 30), ylim=(0, 30))
    assert scene.classes.tolist() == ["rare", "setosa", "versicolor", "virginica"]
    assert scene.regions.labels.ravel().tolist() == apply_rule(scene.mesh.points()).tolist()
    assert scene.classes[scene.data.target].tolist() == Y.tolist()
    assert scene.title == "apply_rule"


def test_with_models_gives_all_scenes_the_same_classes():
    base_scene = create_scene(X[50:], Y[50:], resolution=10)
    scenes = base_scene.with_models([base_scene.predictor, SVC().fit(X, Y)])
    assert [scene.classes.tolist() for scene in scenes] == [["setosa", "versicolor", "virginica"]] * 2
    assert np.array_equal(scenes[0].regions.labels, base_scene.regions.labels)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_batches_are_bounded_and_backends_give_equal_regions(backend):
    def apply_rule(points):
        assert len(points) <= 2**16
        return np.where(points[:, 0] > 3 * points[:, 1], "setosa", "virginica")

    with joblib.parallel_config(backend=backend):
        scene = create_model_scene(apply_rule, resolution=300, n_jobs=2)
    x, y = scene.mesh.points().T
    assert np.array_equal(scene.regions.labels.ravel() == "setosa", x > 3 * y)


def test_in_place_scaler_does_not_modify_data():
    points = np.ascontiguousarray(X)
    model = make_pipeline(StandardScaler(copy=False), SVC()).fit(points.copy(), Y)
    assert create_model_scene(model, points).misclassified.mean() < 0.1
    assert np.array_equal(points, X)


def test_prefitted_knn_has_same_projection_and_agreement_as_builtin():
    X, y = kv.datasets.wine()
    expected = create_scene(X, y, k=1, scale="standard", view="pca")
    sklearn_model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    for model in (sklearn_model, kv.KNNClassifier(1, scale="standard")):
        scene = create_model_scene(model.fit(X.iloc[::-1, ::-1], y[::-1]), X, y, view="pca")
        assert scene.positions == pytest.approx(expected.positions)
        assert np.array_equal(scene.disagrees, expected.disagrees)
        assert "leave-one-out" in scene.caption
    assert "leave-one-out" not in create_model_scene(SVC().fit(X, y), X, y, view="pca").caption


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SVC().fit(X, Y), {"k": 3}, "model= or k=; got both"),
        (SVC().fit(X, Y), {"metric": "cosine"}, "model= or metric=; got both"),
        (SVC().fit(X, Y), {"n_jobs": 0}, "n_jobs must be"),
        (SVC().fit(X, Y), {"X": X_WIDE, "features": [0, 2]}, "takes the features.*got 'sepal length"),
        (SVC().fit(X_WIDE, Y), {}, "there is no column 'sepal length"),
        (SVC().fit(X_WIDE.to_numpy(), Y), {}, "takes 4 features; got 2"),
        (SVC().fit(X, Y.factorize()[0]), {}, r"classes \(0, 1, 2\) are not those of y"),
        (SVC(), {}, "must be fitted"),
        (kv.KNNClassifier(), {}, "must be fitted"),
        (SVC, {}, "fitted model with predict, or a function"),
        ("tree", {}, "fitted model with predict, or a function"),
        (LinearRegression().fit(X, range(150)), {}, "use plot_regression"),
        (lambda points: points[:, 0], {}, "continuous"),
        (lambda points: points, {}, "one prediction for each of 150 rows"),
        (lambda points: [None] * len(points), {}, "a missing value"),
    ],
)
def test_invalid_model_raises(model, options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_regions(**{"X": X, "y": Y, "model": model, "resolution": 30} | options)


def test_shading_requires_probabilities_or_margins():
    with pytest.raises(kv.InputError, match="predict_proba or decision_function; this one has neither"):
        kv.plot_regions(X, Y, model=lambda points: ["setosa"] * len(points), shade=True, resolution=10)


def test_ties_require_predict_proba():
    with pytest.raises(kv.InputError, match="predict_proba; SVC has none"):
        kv.plot_regions(X, Y, model=SVC().fit(X, Y), hatch_ties=True, resolution=10)


def test_title_names_every_step_of_a_pipeline():
    preprocessing = make_pipeline(StandardScaler(), "passthrough", NeighborhoodComponentsAnalysis())
    model = make_pipeline(preprocessing, KNeighborsClassifier()).fit(X, Y == "setosa")
    assert as_predictor(model).title == "StandardScaler + NCA + KNeighborsClassifier"


@pytest.mark.parametrize("estimator_class", [KNeighborsClassifier, kv.KNNClassifier])
def test_multi_output_error_suggests_a_call_that_works(estimator_class):
    points, targets = np.array([[0, 0], [1, 0], [4, 4]]), np.array([[0, 7], [0, 8], [1, 8]])
    model = estimator_class(1).fit(points, targets)
    with pytest.raises(kv.InputError, match=r"predicts 2: .*model=lambda X: model.predict\(X\)\[:, 0\]"):
        kv.plot_regions(points, targets[:, 0], model=model)
    plot = kv.plot_regions(points, targets[:, 0], model=lambda X: model.predict(X)[:, 0], resolution=2)
    assert plot.regions.labels[[0, -1], [0, -1]].tolist() == [0, 1]
