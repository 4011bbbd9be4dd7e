"""Converting scikit-learn's ``KNeighborsClassifier`` to a `KNNModel`, so that tiling applies to it.

Only this module reads private attributes of scikit-learn: ``_fit_X``, ``_y``, ``_tree`` and ``_fit_method``.
tests/mesh/test_sklearn_adapter.py checks each of them.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from knnviz._typing import Array, Floats
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.mesh.class_codes import encode_labels
from knnviz.mesh.predictors import TileModel
from knnviz.neighbors.metric_transform import COORDINATE_TOLERANCE, MetricTransform
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.projections.base import Plane

MINKOWSKI_ALIASES = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}
MIN_WHITENED_RATIO = (
    1e-7  # whitening a component with less of the largest deviation amplifies rounding errors
)
MATRIX_TOLERANCE = 1e-11  # allows for cancellation in the matrix product of a projection or of Mahalanobis
BRUTE_FORCE_TOLERANCE = 1e-7
"""scikit-learn's brute-force search derives distances from dot products, which keep half the digits."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SklearnKNNAdapter(TileModel):
    """A model with the neighbors of the scikit-learn classifier wherever no distances tie."""

    gain: Floats
    offset: Floats
    """The earlier steps map x to ``x @ gain + offset``. A `gain` of one dimension is a diagonal."""
    input_columns: list[int]
    """For each feature of the pipeline, its column in the data."""
    is_knnviz_estimator: bool = False
    """Whether the last step is a `KNNClassifier`, which resolves ties as `model` does."""

    shares_ties = False

    def transform_points(self, points: Floats) -> Floats:
        return _apply_gain(points[:, self.input_columns], self.gain) + self.offset

    def transform_plane(self, plane: Plane) -> Plane:
        origin = self.transform_points(plane.origin[None])[0]
        axes = _apply_gain(plane.axes[:, self.input_columns], self.gain)
        return replace(plane, kind="scaled", origin=origin, axes=axes)

    def create_metric_transform(self, feature_count: int) -> MetricTransform | None:
        """Combine the scalers and the metric; None if a step mixes features, or the data has other ones."""
        if self.gain.ndim > 1 or self.model.params.metric_params or len(self.gain) != feature_count:
            return None
        transform, order = copy(self.model.metric_transform), np.argsort(self.input_columns)
        transform.is_scaled = True
        transform.constant_values = transform.constant_values * 0
        transform.shift = -(self.offset / self.gain)[order]
        transform.spread = 1 / self.gain[order]
        return transform


def create_sklearn_adapter(
    model: Any, classes: Array | None = None, input_columns: Sequence[int] | None = None
) -> SklearnKNNAdapter | None:
    """Return None unless `model` is a supported kNN classifier, alone or after affine steps.

    The adapter's codes are indices into `classes`, which must include the classes of `model`.
    """
    if not type(model).__module__.startswith("sklearn."):
        return None
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline

    *steps, classifier = [step for _, step in model.steps] if type(model) is Pipeline else [model]
    if any(map(_has_patched_method, [model, *steps, classifier])):
        return None
    if type(classifier) is KNeighborsClassifier:
        # The training data has no public attribute. If these are absent, every cell is predicted instead.
        points, target = getattr(classifier, "_fit_X", None), getattr(classifier, "_y", 0)
        if not isinstance(points, np.ndarray) or np.ndim(target) != 1:
            return None
        params = _convert_params(classifier)
        if params is None or not 1 <= params.k <= len(points) or _has_stale_tree(classifier):
            return None
    elif knn_model := _get_knnviz_model(classifier):
        points, target, params = knn_model.data.points, knn_model.data.target, knn_model.params
    else:
        return None
    row_count, feature_count = points.shape
    if (affine_map := _compose_steps(steps, feature_count)) is None:
        return None
    gain, offset = affine_map

    classes = classifier.classes_ if classes is None else classes
    codes = encode_labels(classifier.classes_, classes)
    if (np.diff(codes) <= 0).any():  # Tied votes go to the first class, so the class orders must match.
        return None
    names = tuple(map(str, range(feature_count)))
    data = Dataset(points.astype(float), codes[target], classes, names, False, None, np.arange(row_count))
    tile_model = KNNModel(data, params)
    return SklearnKNNAdapter(
        tile_model,
        _estimate_relative_error(classifier, tile_model, gain, offset),
        is_knnviz_estimator=type(classifier) is not KNeighborsClassifier,
        gain=gain,
        offset=offset,
        input_columns=list(input_columns or range(len(gain))),
    )


def _get_knnviz_model(classifier: Any) -> KNNModel | None:
    """Return the model of a `KNNClassifier` whose inputs are dense numbers that it does not rescale."""
    has_model = hasattr(type(classifier), "_get_equivalent_model")
    model: KNNModel | None = classifier._get_equivalent_model() if has_model else None
    if model is None or model.classes is None or not isinstance(model.data.points, np.ndarray):
        return None
    params = model.params
    is_rescaled = params.scale or (params.metric == "mahalanobis" and not params.metric_params)
    is_supported = params.weights in ("uniform", "distance") and params.metric != "correlation"
    return model if is_supported and not (is_rescaled or model.data.feature_categories) else None


def _uses_tree(classifier: Any) -> bool:
    return getattr(classifier, "_fit_method", None) in ("kd_tree", "ball_tree")


def _estimate_relative_error(classifier: Any, model: KNNModel, gain: Floats, offset: Floats) -> float:
    """Return a bound on the error of the pipeline's distances, relative to the magnitude of a query."""
    params = model.params
    error = COORDINATE_TOLERANCE if _uses_tree(classifier) or params.is_angular else BRUTE_FORCE_TOLERANCE
    if params.metric_array:
        error += MATRIX_TOLERANCE * min(np.linalg.cond(params.metric_array.whitening[1]), 1e9)
    if gain.ndim > 1:  # PCA subtracts the mean after the product, which cancels more digits
        offset_ratio = float(np.abs(offset).max() / (np.abs(model.data.points).max() or 1))
        error += MATRIX_TOLERANCE + COORDINATE_TOLERANCE * len(gain) * offset_ratio
    return float(error)


def _has_patched_method(step: Any) -> bool:
    """Test whether an instance attribute replaces a method of the class."""
    return any(callable(getattr(type(step), name, None)) for name in getattr(step, "__dict__", ()))


def _has_stale_tree(classifier: Any) -> bool:
    """Test whether the training array, which scikit-learn does not copy, changed after the tree was built."""
    tree = getattr(classifier, "_tree", None)
    if tree is None:
        return False
    metric, metric_params = classifier.effective_metric_, classifier.effective_metric_params_
    rebuilt_tree = type(tree)(classifier._fit_X, classifier.leaf_size, metric=metric, **metric_params)
    return not all(map(np.array_equal, tree.get_arrays(), rebuilt_tree.get_arrays(), strict=True))


def _convert_params(classifier: Any) -> KNNParams | None:
    """Return the equivalent parameters; None if there are none."""
    metric, p = classifier.metric, None
    if metric == "minkowski":
        metric = MINKOWSKI_ALIASES.get(classifier.p, metric)
        p = classifier.p if metric == "minkowski" else None
    fitted_params = {
        name: value for name, value in classifier.effective_metric_params_.items() if value is not None
    }
    # After set_params, `predict` uses the new metric or the fitted one, depending on its algorithm.
    if metric != classifier.effective_metric_:
        return None
    matrices = classifier.metric_params or {}
    # Without a tree, `predict` rejects "V".
    if bool(matrices) != (metric == "mahalanobis") or ("V" in matrices and not _uses_tree(classifier)):
        return None
    if not all(np.array_equal(fitted_params.pop(key, None), matrix) for key, matrix in matrices.items()):
        return None
    if fitted_params.pop("p", None) != p or fitted_params:
        return None
    if metric == "correlation" or not isinstance(classifier.n_neighbors, Integral):
        return None
    weights = classifier.weights or "uniform"
    if weights not in ("uniform", "distance"):  # scikit-learn accepts negative weights from a function
        return None
    try:
        return KNNParams(
            int(classifier.n_neighbors), weights, metric, p, ties="first", metric_params=matrices
        )
    except InputError:  # knnviz does not support the metric.
        return None


def _apply_gain(rows: Floats, gain: Floats) -> Floats:
    return rows * gain if gain.ndim == 1 else rows @ gain


def _compose_steps(steps: Sequence[Any], output_count: int) -> tuple[Floats, Floats] | None:
    """Return the gain and offset of all `steps` in order; None if one is unsupported."""
    gain: Floats = np.ones(output_count)
    offset: Floats = np.zeros(output_count)
    for step in reversed(steps):
        if step is None or step == "passthrough":
            continue
        coefficients = _get_projection_coefficients(step, len(gain)) or _get_scaler_coefficients(
            step, len(gain)
        )
        if coefficients is None:
            return None
        step_gain, step_offset = coefficients
        offset = offset + _apply_gain(np.broadcast_to(step_offset, len(gain)), gain)
        gain = _apply_gain(step_gain, gain) if np.ndim(step_gain) > 1 else (gain.T * step_gain).T
    return gain, offset


def _get_projection_coefficients(step: Any, output_count: int) -> tuple[Floats, Floats] | None:
    """Return the matrix, (inputs, `output_count`), and the offset of a fitted PCA or NCA; else None."""
    from sklearn.decomposition import PCA
    from sklearn.neighbors import NeighborhoodComponentsAnalysis

    if type(step) not in (PCA, NeighborhoodComponentsAnalysis):
        return None
    if len(getattr(step, "components_", ())) != output_count:
        return None
    matrix = step.components_.T.astype(float)
    if type(step) is not PCA:
        return matrix, np.zeros(output_count)
    # As in `PCA.transform`, these terms are computed in the precision of the training data.
    center, scale = (step.mean_.reshape(1, -1) @ step.components_.T)[0], np.ones(output_count)
    if step.whiten:
        scale = np.sqrt(step.explained_variance_)
        scale = np.maximum(scale, np.finfo(scale.dtype).eps).astype(float)
        if scale.min() < MIN_WHITENED_RATIO * scale.max():
            return None
    return matrix / scale, -center / scale


def _get_scaler_coefficients(scaler: Any, feature_count: int) -> tuple[Any, Any] | None:
    """Return the gain and offset of a step that scales each feature independently; else None."""
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

    scaler_type = type(scaler)
    if scaler_type not in (MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler):
        return None
    if getattr(scaler, "clip", False) or getattr(scaler, "n_features_in_", None) != feature_count:
        return None
    if scaler_type is MinMaxScaler:
        return scaler.scale_.astype(float), scaler.min_.astype(float)
    # `transform` reads the current flags, which set_params may have changed since `fit`.
    if scaler_type is StandardScaler:
        center = scaler.mean_ if scaler.with_mean else 0
        scale = scaler.scale_ if scaler.with_std else 1
    elif scaler_type is RobustScaler:
        center = scaler.center_ if scaler.with_centering else 0
        scale = scaler.scale_ if scaler.with_scaling else 1
    else:
        center, scale = 0, scaler.scale_
    if center is None or scale is None:
        return None
    gain = 1 / np.asarray(scale, float)
    return gain, -np.asarray(center, float) * gain
