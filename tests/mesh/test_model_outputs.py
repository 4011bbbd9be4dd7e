"""Models with decision functions, per-class outputs, outlier labels and restrictions on their input."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

import knnviz as kv
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("error")

FRAME, LABELS = kv.datasets.iris()
FRAME, LABELS = FRAME.iloc[:, 2:], np.asarray(LABELS, object)
X, CODES = FRAME.to_numpy(), np.unique(LABELS, return_inverse=True)[1]
IS_VIRGINICA = (CODES == 2).astype(int)
LOGISTIC, BINARY_LOGISTIC = (LogisticRegression().fit(X, y) for y in (CODES, IS_VIRGINICA))


def create_model_scene(model, X=X, y=CODES, **options):
    return create_scene(X, y, model=model, **{"resolution": 40} | options)


def assert_cells_equal(scene, predict):
    assert scene.regions.labels.ravel().tolist() == predict(scene.mesh.points()).tolist()


def convert_to_confidence(margins, scene):
    lowest = 1 / len(scene.classes)
    return lowest + (1 - lowest) * np.clip(margins / scene.predictor.margin_scale, 0, 1)


@pytest.mark.parametrize("model", [SVC(), LinearSVC(), RidgeClassifier()], ids=repr)
def test_binary_confidence_is_scaled_distance_from_boundary(model):
    scene = create_model_scene(model.fit(X, IS_VIRGINICA), y=IS_VIRGINICA)
    upper_quartile = np.percentile(np.abs(model.decision_function(X)), 75)
    assert scene.predictor.margin_scale == pytest.approx(upper_quartile, rel=0.05)
    margins = np.abs(model.decision_function(scene.mesh.points()))
    assert scene.regions.confidence.ravel() == pytest.approx(convert_to_confidence(margins, scene))


@pytest.mark.parametrize("model", [LinearSVC(), RidgeClassifier(), OneVsRestClassifier(SVC())], ids=repr)
def test_one_vs_rest_confidence_is_lead_over_second_class(model):
    scene = create_model_scene(model.fit(X, LABELS), y=LABELS)
    scores = np.sort(model.decision_function(scene.mesh.points()))
    expected = convert_to_confidence(scores[:, -1] - scores[:, -2], scene)
    assert scene.regions.confidence.ravel() == pytest.approx(expected)


@pytest.mark.parametrize("y", [CODES, np.where(X[:, 0] > 5.7, 3, CODES)], ids=["three", "four"])
@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="linear", decision_function_shape="ovo"),
        GridSearchCV(make_pipeline(FunctionTransformer(), SVC(kernel="linear")), {"svc__C": [1]}, cv=2),
        OneVsOneClassifier(SVC(kernel="linear")),
    ],
    ids=["ovo", "ovr in a search", "meta-estimator"],
)
def test_one_vs_one_confidence_is_smallest_pairwise_margin(model, y):
    scene = create_model_scene(model.fit(X, y), y=y)
    cells, codes = scene.mesh.points(), scene.regions.codes.ravel()
    margins = np.full(len(cells), np.inf)
    for code in np.unique(y):
        for other in np.setdiff1d(y, code):
            rows = np.isin(y, [code, other])
            scores = SVC(kernel="linear").fit(X[rows], y[rows] == code).decision_function(cells)
            margins = np.where(codes == code, np.minimum(margins, scores), margins)
    assert scene.regions.confidence.ravel() == pytest.approx(convert_to_confidence(margins, scene), abs=0.01)
    assert_cells_equal(scene, model.predict)


def test_margin_is_that_of_drawn_class():
    class ShiftedSVC(LinearSVC):
        def predict(self, X):
            return (self.decision_function(X) > -1).astype(int)

    model = ShiftedSVC().fit(X, IS_VIRGINICA)
    scene = create_model_scene(model, y=IS_VIRGINICA)
    scores = model.decision_function(scene.mesh.points())
    assert set(scene.regions.confidence.ravel()[(scores > -1) & (scores < 0)]) == {0.5}


def test_zoom_does_not_change_confidence():
    scene = create_model_scene(LinearSVC().fit(X, CODES), xlim=(0, 8), ylim=(0, 4))
    zoomed = scene.with_mesh(kv.Mesh((4, 6), (1, 2), resolution=10))
    assert zoomed.regions.confidence == pytest.approx(scene.regions.confidence[10:20, 20:30])


def test_margins_are_not_called_probabilities_or_votes():
    scene = create_model_scene(SVC().fit(X, CODES))
    assert (scene.confidence_label, scene.shows_probabilities) == ("decision margin", False)
    assert list(scene.get_confidence_levels()) == pytest.approx([1, 2 / 3, 1 / 3])
    assert all(label.startswith("margin ") for label in scene.get_confidence_levels().values())
    with pytest.raises(kv.InputError, match="predict_proba"):
        _ = scene.regions.shares
    assert create_model_scene(LOGISTIC).confidence_label == "probability"
    assert create_scene(X, CODES).confidence_label == "share of the vote"


@pytest.mark.parametrize(("y", "outlier_label"), [(CODES, -1), (LABELS, "none"), (LABELS, -1)])
def test_outlier_label_has_a_region(y, outlier_label):
    warnings.filterwarnings("ignore", "Outlier label")  # scikit-learn warns in every call of predict.
    model = RadiusNeighborsClassifier(0.4, outlier_label=outlier_label).fit(X, y)
    scene = create_model_scene(model, y=y)
    assert_cells_equal(scene, model.predict)
    is_outlier = scene.regions.labels == outlier_label
    assert is_outlier.any()
    assert not scene.regions.tied[is_outlier].any()
    assert scene.regions.confidence[~is_outlier].min() > 1 / 3


@pytest.mark.parametrize("table", [X.astype(np.float32), FRAME.astype(np.float32)], ids=["array", "frame"])
def test_model_that_requires_float32(table):
    model = make_pipeline(StandardScaler(copy=False), KMeans(3, random_state=0)).fit(table.copy())
    scene = create_model_scene(model, table, LABELS)
    cells = scene.mesh.points().astype(np.float32)
    expected = model.predict(
        cells if isinstance(table, np.ndarray) else pd.DataFrame(cells, columns=FRAME.columns)
    )
    assert scene.regions.labels.ravel().tolist() == expected.tolist()


@pytest.mark.parametrize(
    "table", [pl.DataFrame(FRAME.to_dict("list")), FRAME, X], ids=["polars", "pandas", "array"]
)
def test_model_that_requires_polars(table):
    squares = FunctionTransformer(lambda frame: frame.select(pl.all() ** 2))
    model = make_pipeline(squares, SVC()).fit(pl.DataFrame(FRAME.to_dict("list")), CODES)
    scene = create_model_scene(model, table)
    assert_cells_equal(scene, lambda cells: model.predict(pl.DataFrame(cells, list(FRAME.columns))))


def test_transformer_that_requires_frame_without_declaring_names():
    class ColumnPicker(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def transform(self, X):
            return X[FRAME.columns[::-1]]

    model = make_pipeline(ColumnPicker(), SVC()).fit(FRAME, CODES)
    scene = create_model_scene(model, FRAME)
    assert_cells_equal(scene, lambda cells: model.predict(pd.DataFrame(cells, columns=FRAME.columns)))


def test_feature_names_with_underscores_for_spaces():
    class LightGBMStub:
        classes_ = LOGISTIC.classes_
        feature_names_in_ = np.array([name.replace(" ", "_") for name in FRAME.columns])

        def predict(self, frame):
            return LOGISTIC.predict(frame.to_numpy())

    scene = create_model_scene(LightGBMStub(), FRAME.iloc[:, ::-1])
    assert scene.projection.axis_names == tuple(FRAME.columns[::-1])
    assert_cells_equal(scene, lambda cells: LOGISTIC.predict(cells[:, ::-1]))


class KerasStub:
    def __init__(self, predict):
        self.predict = predict


@pytest.mark.parametrize("y", [CODES, LABELS], ids=["codes", "text"])
@pytest.mark.parametrize("is_probability", [True, False])
def test_one_column_per_class(y, is_probability):
    def predict(points):
        logits = LOGISTIC.decision_function(points)
        return softmax(logits, axis=1) if is_probability else logits

    scene = create_model_scene(KerasStub(predict), y=y)
    assert_cells_equal(scene, lambda cells: np.unique(y)[LOGISTIC.predict(cells)])
    assert scene.confidence_label == ("probability" if is_probability else "decision margin")
    scores = np.sort(predict(scene.mesh.points()))
    expected = (
        scores[:, -1] if is_probability else convert_to_confidence(scores[:, -1] - scores[:, -2], scene)
    )
    assert scene.regions.confidence.ravel() == pytest.approx(expected)


def test_integer_labels_index_columns_if_a_class_is_absent():
    scene = create_model_scene(KerasStub(LOGISTIC.predict_proba), X[50:], CODES[50:], xlim=(0, 7))
    assert_cells_equal(scene, LOGISTIC.predict)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_single_probability_column(shape):
    model = KerasStub(lambda points: expit(BINARY_LOGISTIC.decision_function(points)).reshape(shape))
    scene = create_model_scene(model, y=IS_VIRGINICA)
    assert_cells_equal(scene, BINARY_LOGISTIC.predict)
    expected = BINARY_LOGISTIC.predict_proba(scene.mesh.points())
    assert scene.regions.shares.reshape(-1, 2) == pytest.approx(expected)
    with pytest.raises(kv.InputError, match="continuous"):
        create_model_scene(model, y=CODES)


def test_probabilities_without_declared_classes():
    class MlxtendStub:
        predict, predict_proba = LOGISTIC.predict, LOGISTIC.predict_proba

    scene = create_model_scene(MlxtendStub())
    assert scene.regions.shares.reshape(-1, 3) == pytest.approx(LOGISTIC.predict_proba(scene.mesh.points()))


def test_margins_replace_predict_proba_that_is_unavailable():
    class StackingStub(LinearSVC):
        def predict_proba(self, X):
            return super().predict_proba(X)

    scene, expected = (create_model_scene(model.fit(X, CODES)) for model in (StackingStub(), LinearSVC()))
    assert scene.regions.confidence == pytest.approx(expected.regions.confidence)


def test_margin_of_mesh_stays_within_known_categories():
    model = CategoricalNB().fit(np.floor(X) + 1, CODES)
    assert_cells_equal(create_model_scene(model, np.floor(X) + 1, margin=0.3), model.predict)


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_model_without_predict(method):
    model = type("Scorer", (), {"classes_": LOGISTIC.classes_, method: getattr(LOGISTIC, method)})()
    assert_cells_equal(create_model_scene(model), LOGISTIC.predict)


@pytest.mark.parametrize(
    "model", [GaussianMixture(2, random_state=0), IsolationForest(n_estimators=5, random_state=0)], ids=repr
)
def test_unsupervised_labels_need_not_match_y(model):
    scene = create_model_scene(model.fit(X), y=LABELS)
    assert_cells_equal(scene, model.predict)
    assert scene.regions.confidence.max() == pytest.approx(1)


def test_search_over_regressor_with_integer_predictions():
    model = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1]}).fit(X, CODES)
    regions = kv.classify_mesh(model, kv.Mesh.around(X, resolution=10))
    assert regions.classes is None
    assert regions.values.ravel().tolist() == model.predict(regions.mesh.points()).tolist()
    with pytest.raises(kv.InputError, match="got a regressor: use plot_regression"):
        kv.plot_regions(X, CODES, model=model)
