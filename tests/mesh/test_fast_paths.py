"""Tiling applies only where it reproduces the model's own `predict`."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, PowerTransformer, RobustScaler, StandardScaler

import knnviz as kv
from knnviz.mesh.classify import create_subdivider, get_identity_projection
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.sklearn_adapter import create_sklearn_adapter
from knnviz.neighbors.model import KNNModel
from tests.scenes import create_scene

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 2)) * [1, 3] + [1, 2]
Y = (X[:, 0] + RNG.normal(0, 0.7, 120) > 1).astype(int)
MESH = kv.Mesh.around(X, resolution=60, margin=0.3)


def can_use_tiling(model, mesh=MESH):
    predictor = as_predictor(model)
    return create_subdivider(predictor, mesh, get_identity_projection(predictor, mesh), "winner") is not None


def assert_matches_predict(model, *, uses_tiling):
    regions = kv.classify_mesh(model, MESH)
    assert regions.labels.ravel().tolist() == model.predict(MESH.points()).tolist()
    assert can_use_tiling(model) == uses_tiling


class ThresholdClassifier(kv.KNNClassifier):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.1).astype(int)


class RejectingClassifier(kv.KNNClassifier):
    def predict(self, X):
        return np.where(self.kneighbors(X)[0][:, 0] > 1.5, -1, super().predict(X))


class SmoothedClassifier(kv.KNNClassifier):
    def predict_proba(self, X):
        return (super().predict_proba(X) + 0.5) / 2


class InheritingClassifier(kv.KNNClassifier):
    pass


class ClippedRegressor(kv.KNNRegressor):
    def predict(self, X):
        return super().predict(X).clip(0.3, 0.6)


class InvertedNeighbors(KNeighborsClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


class InvertingWrapper:
    def __init__(self):
        self.estimator = kv.KNNClassifier().fit(X, Y)

    def __getattr__(self, name):  # Forwards `model_` too.
        return getattr(vars(self).get("estimator"), name)

    def predict(self, X):
        return 1 - self.estimator.predict(X)


@pytest.mark.parametrize(
    "estimator_class",
    [ThresholdClassifier, RejectingClassifier, SmoothedClassifier, ClippedRegressor, InvertedNeighbors],
)
def test_overriding_subclass_disables_tiling(estimator_class):
    assert_matches_predict(estimator_class().fit(X, Y), uses_tiling=False)


def test_subclass_without_overrides_uses_tiling():
    assert_matches_predict(InheritingClassifier().fit(X, Y), uses_tiling=True)


def test_wrapper_with_model_attribute_disables_tiling():
    assert isinstance(InvertingWrapper().model_, KNNModel)
    assert_matches_predict(InvertingWrapper(), uses_tiling=False)


def test_undeclared_label_is_added_to_classes():
    model = RejectingClassifier().fit(X, Y)
    radius_model = RadiusNeighborsClassifier(1.5, outlier_label=-1).fit(X, Y)
    assert create_scene(X, Y, model=model, resolution=30).classes.tolist() == [-1, 0, 1]
    with pytest.warns(UserWarning, match="Outlier label"):
        assert create_scene(X, Y, model=radius_model, resolution=30).regions.classes.tolist() == [-1, 0, 1]


@pytest.mark.parametrize("estimator_class", [kv.KNNClassifier, KNeighborsClassifier])
def test_patched_instance_disables_tiling(estimator_class):
    model = estimator_class().fit(X, Y)
    model.predict = lambda points: (points[:, 1] > 0).astype(int)
    assert_matches_predict(model, uses_tiling=False)


def test_patched_scaler_disables_tiling():
    model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X, Y)
    model[0].transform = lambda points: points
    assert_matches_predict(model, uses_tiling=False)


@pytest.mark.parametrize("estimator_class", [kv.KNNClassifier, KNeighborsClassifier])
@pytest.mark.parametrize("classes", [["b", "a"], ["a", "a"]])
def test_reassigned_classes_disable_tiling(estimator_class, classes):
    model = estimator_class(4).fit(X, Y)
    model.classes_ = np.array(classes)
    assert_matches_predict(model, uses_tiling=False)


@pytest.mark.parametrize("algorithm", ["kd_tree", "ball_tree", "brute"])
@pytest.mark.parametrize(
    ("initial_params", "changed_params", "uses_tiling"),
    [
        ({}, {"n_neighbors": 9}, True),
        ({}, {"weights": "distance"}, True),
        ({}, {"metric": "euclidean"}, True),
        ({}, {"metric": "manhattan"}, False),
        ({}, {"p": 1}, False),
        ({"p": 3}, {}, True),
        ({"p": 3}, {"p": 8}, False),
        ({"metric": "chebyshev"}, {"metric": "minkowski"}, False),
    ],
    ids=str,
)
def test_classifier_parameters_set_after_fit(algorithm, initial_params, changed_params, uses_tiling):
    model = KNeighborsClassifier(algorithm=algorithm, **initial_params).fit(X, Y).set_params(**changed_params)
    assert_matches_predict(model, uses_tiling=uses_tiling)


@pytest.mark.parametrize(
    ("estimator_class", "changed_params", "uses_tiling"),
    [
        (StandardScaler, {"with_std": False}, True),
        (StandardScaler, {"with_mean": False}, True),
        (RobustScaler, {"with_scaling": False}, True),
        (RobustScaler, {"with_centering": False}, True),
        (MinMaxScaler, {"feature_range": (0, 9)}, True),
        (MinMaxScaler, {"clip": True}, False),
        (MaxAbsScaler, {}, True),
        (MaxAbsScaler, {"clip": True}, False),
        (PowerTransformer, {}, False),
    ],
)
def test_scaler_parameters_set_after_fit(estimator_class, changed_params, uses_tiling):
    model = make_pipeline(estimator_class(), "passthrough", KNeighborsClassifier()).fit(X, Y)
    model[0].set_params(**changed_params)
    assert_matches_predict(model, uses_tiling=uses_tiling)


@pytest.mark.filterwarnings("ignore:Parameter p is found", "ignore:Mind that for 0 < p < 1")
@pytest.mark.parametrize(
    "params",
    [
        {"metric": "canberra"},
        {"metric": "correlation"},
        {"p": 0.5},
        {"weights": lambda distance: np.exp(-distance)},
        {"metric_params": {"w": np.array([9.0, 1])}},
        {"metric_params": {"p": 1}, "algorithm": "brute"},
    ],
)
def test_unsupported_classifier_params_disable_tiling(params):
    assert_matches_predict(KNeighborsClassifier(**params).fit(X, Y), uses_tiling=False)


def test_feature_weights_removed_after_fit_disable_tiling():
    model = KNeighborsClassifier(p=3, metric_params={"w": np.array([9.0, 1])}).fit(X, Y)
    assert_matches_predict(model.set_params(metric_params=None), uses_tiling=False)


@pytest.mark.parametrize("estimator_class", [kv.KNNClassifier, KNeighborsClassifier])
def test_model_fitted_on_sparse_matrix_disables_tiling(estimator_class):
    assert_matches_predict(estimator_class().fit(sparse.csr_array(X), Y), uses_tiling=False)


@pytest.mark.parametrize("algorithm", ["kd_tree", "ball_tree"])
def test_training_array_modified_after_fit_disables_tiling(algorithm):
    points = X.copy()
    model = KNeighborsClassifier(algorithm=algorithm, leaf_size=5).fit(points, Y)
    points[:] = points[::-1].copy()
    assert_matches_predict(model, uses_tiling=False)


def test_model_that_cannot_predict_has_no_adapter():
    def fit_pipeline(scaler):
        return make_pipeline(scaler, KNeighborsClassifier()).fit(X, Y)

    assert create_sklearn_adapter(fit_pipeline(StandardScaler())) is not None
    for model in (
        KNeighborsClassifier(),
        KNeighborsClassifier(121).fit(X, Y),
        KNeighborsClassifier().fit(X, Y).set_params(n_neighbors=2.5),
        KNeighborsClassifier().fit(X, np.c_[Y, Y]),
        fit_pipeline(StandardScaler()).set_params(standardscaler=StandardScaler()),
        fit_pipeline(StandardScaler(with_std=False)).set_params(standardscaler__with_std=True),
    ):
        assert create_sklearn_adapter(model) is None


def test_multi_output_classifier_raises():
    with pytest.raises(kv.InputError, match="one target"):
        kv.classify_mesh(KNeighborsClassifier().fit(X, np.c_[Y, Y]), MESH)


def test_regression_with_callable_weights_disables_tiling():
    assert_matches_predict(kv.KNNRegressor(weights=np.exp2).fit(X, X[:, 0]), uses_tiling=False)


@pytest.mark.parametrize(
    ("options", "uses_tiling"),
    [
        ({"view": "slice", "metric": "manhattan"}, True),
        ({"view": "slice", "metric": "chebyshev"}, True),
        ({"view": "pca", "metric": "manhattan"}, True),
        ({"view": X}, False),
    ],
)
def test_planes_are_tiled_and_embeddings_are_not(options, uses_tiling):
    points = np.c_[X, X[::-1, 0]]
    scene = create_scene(points, Y, resolution=30, **options)
    model = kv.KNNClassifier(metric=options.get("metric", "euclidean")).fit(points, Y)
    assert np.array_equal(
        scene.regions.labels.ravel(), model.predict(scene.projection.unproject(scene.mesh.points()))
    )
    assert (
        create_subdivider(scene.predictor, scene.mesh, scene.projection, "winner") is not None
    ) == uses_tiling


def test_mesh_whose_keys_overflow_disables_tiling():
    model, mesh = kv.KNNClassifier().fit(X, Y), kv.Mesh((0, 1e-15), (0, 1e-15), resolution=8)
    assert not can_use_tiling(model, mesh)
    assert np.array_equal(kv.classify_mesh(model, mesh).labels.ravel(), model.predict(mesh.points()))


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.05, response_method="predict_proba"),
        ThresholdClassifier(),
    ],
)
def test_confidence_is_probability_of_predicted_class(model):
    points = MESH.points()
    model.fit(X, Y)
    expected = model.predict_proba(points)[np.arange(len(points)), model.predict(points)]
    assert expected.min() < 0.25
    assert kv.classify_mesh(model, MESH).confidence.ravel() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (kv.KNNClassifier(), False),
        (ThresholdClassifier(), False),
        (make_pipeline(PowerTransformer(), KNeighborsClassifier()), False),
        (GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3]}), False),
        (SmoothedClassifier(), True),
        (LogisticRegression(), True),
    ],
)
def test_shows_probabilities_unless_vote_fractions(model, expected):
    assert create_scene(X, Y, model=model.fit(X, Y), resolution=4).shows_probabilities == expected


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_tied_cells_of_external_classifier_match_its_probabilities(metric):
    model = KNeighborsClassifier(4, metric=metric).fit(X, Y)
    expected = model.predict_proba(MESH.points())[:, 0] == 0.5
    assert expected.any()
    assert np.array_equal(kv.classify_mesh(model, MESH).tied.ravel(), expected)


def test_invalid_mesh_or_quantity_raises():
    with pytest.raises(kv.InputError, match="mesh must be a Mesh"):
        kv.classify_mesh(kv.KNNClassifier().fit(X, Y), X)
    with pytest.raises(kv.InputError, match="a model of 4 features"):
        kv.classify_mesh(kv.KNNClassifier().fit(np.c_[X, X], Y), MESH)
    with pytest.raises(kv.InputError, match="only a classifier's regions"):
        _ = kv.classify_mesh(kv.KNNRegressor().fit(X, X[:, 0]), MESH).confidence
