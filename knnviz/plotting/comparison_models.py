"""Fitting and cross-validating the `models` of a comparison."""

from typing import Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order
from knnviz.errors import InputError, Parameter
from knnviz.mesh.class_codes import encode_labels
from knnviz.mesh.introspection import get_estimator_type
from knnviz.mesh.model_input import to_model_input
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.scene import Scene
from knnviz.model_selection.splits import CVSplits
from knnviz.progress import track_progress
from knnviz.validation import check_choice

PROBE_RESOLUTION = 48  # a clone is compared with the drawn model on about this many cells per axis
VALUE_TOLERANCE = 1e-9  # of the range of the targets: the rounding error of a refitted regressor


def infer_regression(models: dict[str, Any], regression: bool | None) -> bool | None:
    """Return `regression` or, if it is None, whether the estimators are regressors; None if unknown."""
    check_choice("regression", regression, (None, True, False))
    for name, model in models.items():
        estimator_type = None if isinstance(model, type) else get_estimator_type(model)
        if estimator_type not in ("classifier", "regressor"):
            continue
        if regression is None:
            regression = estimator_type == "regressor"
        elif regression != (estimator_type == "regressor"):
            raise InputError(
                t"{Parameter('models')} must all be {'regressors' if regression else 'classifiers'}; "
                t"got the {estimator_type} {name!r}",
                parameter="models",
            )
    return regression


def reset_estimator(model: Any) -> Any:
    """Return an unfitted clone if `model` is an estimator that can be refitted, and otherwise `model`."""
    if not _can_refit(model):
        return model
    from sklearn.base import clone

    return clone(model)


def fit_if_needed(name: str, model: Any, data: Dataset) -> Any:
    """Return a clone fitted on `data` if `model` is an unfitted estimator, and otherwise `model`."""
    if not _can_refit(model) or _is_fitted(model):
        return model
    feature_names = data.feature_names if data.has_feature_names else None
    try:
        return _fit_clone(model, data.take_rows(get_canonical_order(data)), feature_names)
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"the model {name!r} cannot be fitted: {reason}", parameter="models") from error


def predict_folds(model: Any, scene: Scene, splits: CVSplits) -> list[tuple[Array, Array]] | None:
    """Return the predictions of a clone and the targets, as codes or values, for each of `splits`.

    Return None if they would not describe the model in `scene`.
    """
    if not _can_refit(model):
        return None
    predictor = scene.predictor
    # An external pipeline may select columns by name. knnviz's own estimators need one only for categories.
    needs_frame = predictor.params is None or scene.data.feature_categories
    feature_names = predictor.feature_names if needs_frame else None

    def select_columns(data: Dataset) -> Dataset:
        return data if predictor.input_columns is None else data.select_features(predictor.input_columns)

    try:
        if _is_fitted(model):
            refitted_model = _fit_clone(model, select_columns(scene.data), feature_names)
            if not _reproduces_scene(refitted_model, scene):
                return None
        folds = []
        for split in track_progress(splits, len(splits), "Validating"):
            train_data, test_data = map(select_columns, split)
            fold_model = _fit_clone(model, train_data, feature_names)
            predictions = np.ravel(fold_model.predict(to_model_input(test_data, feature_names)))
            if scene.classes is not None:
                predictions = encode_labels(predictions, scene.classes)
            folds.append((predictions, test_data.target))
    except ValueError:  # A split has too few rows or classes for the model.
        return None
    return folds


def _reproduces_scene(refitted_model: Any, scene: Scene) -> bool:
    """Test whether `refitted_model` predicts like the scene's model at the rows and on a coarse mesh.

    It does not if that model was fitted with sample weights, on other rows, or with an unseeded generator.
    """
    x, y = (centers[:: max(1, len(centers) // PROBE_RESOLUTION)] for centers in (scene.mesh.x, scene.mesh.y))
    positions = np.column_stack([coordinates.ravel() for coordinates in np.meshgrid(x, y)])
    original, refitted = scene.predictor, as_predictor(refitted_model).align(scene.data)[0]
    tolerance = VALUE_TOLERANCE * np.ptp(scene.data.target)
    return np.array_equal(np.asarray(original.classes), np.asarray(refitted.classes)) and all(
        np.allclose(original.predict(points), refitted.predict(points), rtol=0, atol=tolerance)
        for points in (scene.data.points, scene.projection.unproject(positions))
    )


def _fit_clone(model: Any, data: Dataset, feature_names: tuple[str, ...] | None) -> Any:
    from sklearn.base import clone

    return clone(model).fit(to_model_input(data, feature_names), data.labels)


def _is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _can_refit(model: Any) -> bool:
    """Test whether `model` is a scikit-learn estimator with no frozen component."""
    if isinstance(model, type) or not hasattr(model, "get_params"):
        return False
    from sklearn.base import BaseEstimator
    from sklearn.frozen import FrozenEstimator

    components = [model, *model.get_params(deep=True).values()]
    has_frozen_component = any(isinstance(component, FrozenEstimator) for component in components)
    return isinstance(model, BaseEstimator) and not has_frozen_component
