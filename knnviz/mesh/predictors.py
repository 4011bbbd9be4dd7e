"""The interface between a scene and any model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.data.column_lookup import match_features, restore_feature_names
from knnviz.data.dataset import Dataset, make_read_only
from knnviz.data.labels import as_target
from knnviz.data.schema import Schema, get_schema
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list
from knnviz.i18n import translate
from knnviz.mesh.class_codes import append_classes, encode_labels, extend_classes
from knnviz.neighbors.metric_transform import COORDINATE_TOLERANCE, MetricTransform
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.projections.base import Plane, Projection

type ColumnIndices = tuple[int, ...] | None
"""For each feature of a model, its column in the data; None if the model takes all columns in order."""

WIDE_VIEW_RESOLUTION = 512
"""The default resolution where each cell is predicted from more than two features, without tiling."""


@dataclass(frozen=True, eq=False)
class TileModel:
    """A `KNNModel` with the same neighbors as a predictor, from which tiling proves its predictions."""

    model: KNNModel
    relative_error: float = COORDINATE_TOLERANCE
    """The relative error of the predictor's distances."""

    shares_ties: ClassVar[bool] = True
    """Whether the predictor, like `model`, divides a vote among the rows tied at the k-th distance."""

    def transform_points(self, points: Floats) -> Floats:
        """Map inputs of the predictor, shape (n, features), to inputs of `model`."""
        return points

    def transform_plane(self, plane: Plane) -> Plane:
        """Map a plane in the predictor's input space to the input space of `model`."""
        return plane


class Predictor(ABC):
    """A fitted model: a `KNNPredictor` or an `ExternalPredictor`. `as_predictor` creates one.

    The `points` of every method have shape (n, features) and are in the units of the data.
    """

    classes: Array | None
    """The labels that class codes index. None for regression, and while a function's labels are unknown."""
    input_columns: ColumnIndices = None

    is_defined_everywhere: ClassVar[bool] = False
    """Whether the model is known to accept all finite points, so that its domain need not be tested."""
    may_accept_missing_values: ClassVar[bool] = True

    @property
    @abstractmethod
    def title(self) -> str:
        """The name of the model in a figure."""

    @property
    def title_suffix(self) -> str:
        """Text appended to the title when the regions alone would mislead."""
        return ""

    @property
    @abstractmethod
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the model's features; None if it was fitted without names."""

    @property
    @abstractmethod
    def n_features(self) -> int | None:
        """The number of the model's features; None if unknown."""

    @property
    @abstractmethod
    def is_regressor(self) -> bool | None:
        """None if unknown, as for a function."""

    @property
    @abstractmethod
    def declares_all_classes(self) -> bool:
        """Whether every prediction is certain to be in `classes`."""

    @property
    @abstractmethod
    def has_vote_fractions(self) -> bool:
        """Whether `predict_vote_fractions` returns fractions of neighbors' votes, not other probabilities."""

    @property
    def is_supervised(self) -> bool:
        """False for a clusterer or an outlier detector, whose labels are unrelated to those of the data."""
        return True

    @property
    def output_name(self) -> str:
        """The noun for a predicted label, in a legend's title."""
        return translate("prediction")

    @property
    @abstractmethod
    def fitted_classes(self) -> Array | None:
        """The labels that the model was fitted on; None if unknown. `align` adds others to `classes`."""

    @property
    def encodes_categories(self) -> bool:
        """Whether the model treats some columns as categories, between which it cannot interpolate."""
        return False

    @property
    def has_margins(self) -> bool:
        """Whether `predict_confidence` uses decision margins, since the model has no probabilities."""
        return False

    @property
    def margin_scale(self) -> float:
        """With `has_margins`, the margin at which the confidence reaches 1, on any mesh."""
        return 1.0

    @property
    @abstractmethod
    def tile_model(self) -> TileModel | None:
        """None if the model's neighbors are unknown, so that every cell must be predicted."""

    @property
    def params(self) -> KNNParams | None:
        """The parameters of `knn_model`; None for an external model."""
        return None

    @property
    def knn_model(self) -> KNNModel:
        """The underlying `KNNModel`. Raises `InputError` for an external model."""
        raise InputError(
            t"k and the metric can be varied only for knnviz's own model; leave out {Parameter('model')}",
            parameter="model",
        )

    @property
    def bounding_values(self) -> Array | None:
        """For regression, values whose range contains every prediction; None if unknown."""
        return None

    @abstractmethod
    def predict(self, points: Floats) -> Array:
        """Return the class codes or, for regression, the values, shape (n,)."""

    def predict_labels(self, points: Floats) -> Array:
        """Return the class labels or, for regression, the values, shape (n,)."""
        return self.predict(points) if self.classes is None else self.classes[self.predict(points)]

    @abstractmethod
    def predict_vote_fractions(self, points: Floats) -> Floats:
        """Return the vote fraction or the probability of each class, shape (n, classes)."""

    def predict_confidence(self, points: Floats, codes: Ints) -> Floats:
        """Return the confidence in the class `codes[i]` at each point, as in `Regions.confidence`."""
        return self.predict_vote_fractions(points)[np.arange(len(points)), codes]

    @abstractmethod
    def find_ties(self, points: Floats) -> Bools:
        """Return a mask, shape (n,), of the points at which several classes have the largest fraction."""

    @abstractmethod
    def predict_excluding(self, points: Floats, excluded_rows: Ints, row_groups: Ints | None) -> Array:
        """Like `predict`, but each point ignores one training row of `tile_model`, which must exist.

        `excluded_rows` has shape (n,). With `row_groups`, the group index of each training row, the point
        ignores that row's entire group.
        """

    def map_batches[T, R](self, function: Callable[[T], R], batches: Sequence[T]) -> Iterable[R]:
        """Apply `function`, which calls this predictor, to each batch of cells, keeping their order."""
        return map(function, batches)

    def record_predictions(self, get_points: Callable[[], Floats]) -> None:
        """Store reference predictions for `check_unchanged`. An immutable model needs none."""
        return

    def check_points(self, points: Floats) -> None:
        """Raise the model's own exception if it rejects `points`."""
        self.predict(points)

    def check_unchanged(self) -> None:
        """Raise `ModelChangedError` if the model does not reproduce the recorded predictions."""
        return

    @abstractmethod
    def get_default_resolution(self, projection: Projection) -> int:
        """Return the number of cells per side that the model can fill in reasonable time."""

    @abstractmethod
    def get_metric_transform(self, data: Dataset) -> MetricTransform:
        """Return the transform under which a projection of `data` is fitted."""

    @abstractmethod
    def with_layout(self, input_columns: ColumnIndices, classes: Array | None) -> Predictor:
        """Return the same model, reading `input_columns` and returning indices into `classes`."""

    def with_schema(self, schema: Schema) -> Predictor:
        """Return the same model, for points whose columns have the original types in `schema`."""
        return self

    def align(self, data: Dataset) -> tuple[Predictor, Dataset]:
        """Return a predictor that takes the columns of `data`, and `data`, both with the union of classes."""
        input_columns = self.match_columns(data.feature_names, data.has_feature_names)
        if self.params is not None:
            _check_same_categories(self.knn_model.data, data, input_columns)
        if data.classes is not None:
            # Declared classes are sorted with those of `data`, as in a figure of the model's training set.
            add_classes = append_classes if self.classes is None else extend_classes
            data = add_classes(data, self._find_classes(data, input_columns))
        elif self.classes is not None:
            raise InputError(
                "model must be a regressor; got a classifier: use plot_regions", parameter="model"
            )
        return self.with_layout(input_columns, data.classes), data

    def predict_target(self, data: Dataset) -> Dataset:
        """Return `data` with the predicted labels as its target."""
        self._check_classifier()
        input_columns = self.match_columns(data.feature_names, data.has_feature_names)
        labels = self.with_layout(input_columns, self.classes).predict_labels(data.points)
        classes = np.asarray(as_target(labels, False, "prediction").classes)
        target = make_read_only(encode_labels(labels, classes))
        return replace(data, target=target, classes=make_read_only(classes))

    def match_columns(self, column_names: tuple[str, ...], has_names: bool) -> ColumnIndices:
        """Find the model's features among the columns: by name if both have names, else by position."""
        all_columns = list(range(len(column_names)))
        names = self.feature_names
        columns = all_columns
        if names and has_names:
            columns = match_features(restore_feature_names(names, column_names), column_names)
        if not self._accepts_column_count(len(columns), len(all_columns)):
            raise InputError(
                f"the model takes {self.n_features} features; "
                f"got {len(all_columns)} ({format_list(column_names, 6)})",
                parameter="model",
            )
        return None if columns == all_columns else tuple(columns)

    def _accepts_column_count(self, matched_count: int, total_count: int) -> bool:
        return self.n_features in (None, matched_count)

    def _check_classifier(self) -> None:
        if self.is_regressor:
            raise InputError(
                "model must be a classifier; got a regressor: use plot_regression", parameter="model"
            )

    def _find_classes(self, data: Dataset, input_columns: ColumnIndices) -> list[Any]:
        """Return the classes that the model declares, or else those that it predicts for `data`."""
        self._check_classifier()
        classes = self.classes
        if classes is None:
            predictions = self.with_layout(input_columns, None).predict_labels(data.points)
            classes = as_target(predictions, False, "prediction").classes
        model_classes, data_classes = np.asarray(classes).tolist(), np.asarray(data.classes).tolist()
        is_disjoint = set(model_classes).isdisjoint(data_classes)
        if is_disjoint and min(len(model_classes), len(data_classes)) > 1 and self.is_supervised:
            raise InputError(
                f"the model's classes ({format_list(model_classes, 5)}) are not those of y "
                f"({format_list(data_classes, 5)}); pass y with the labels that the model was fitted on",
                parameter="y",
            )
        return model_classes


def _check_same_categories(training_data: Dataset, data: Dataset, input_columns: ColumnIndices) -> None:
    """Raise `InputError` unless the codes in `data` mean what they do in a fitted model's `training_data`."""
    if not (training_data.feature_categories or data.feature_categories):
        return
    columns = get_schema(data).select_columns(input_columns or range(data.n_features)).columns
    for expected, actual in zip(get_schema(training_data).columns, columns, strict=True):
        if expected.categories != actual.categories and not (expected.is_boolean or actual.is_boolean):
            raise InputError(
                f"the model was fitted on {format_list(expected.categories) or 'numbers'} in column "
                f"{actual.name!r}; got {format_list(actual.categories) or 'numbers'}",
                parameter="model",
            )
