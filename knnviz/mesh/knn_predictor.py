"""The `Predictor` of knnviz's own k-nearest-neighbors model."""

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.i18n import translate
from knnviz.mesh.class_codes import extend_classes
from knnviz.mesh.grid import DEFAULT_RESOLUTION
from knnviz.mesh.predictors import WIDE_VIEW_RESOLUTION, ColumnIndices, Predictor, TileModel
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.search import MAX_TREE_FEATURES
from knnviz.projections.base import Projection

MIN_EMBEDDING_RESOLUTION = 128
MAX_BRUTE_FORCE_RESOLUTION = 384  # every cell of an embedding is compared with every row
MAX_SEARCH_OPERATIONS = 5e11  # cells x rows x features: about ten seconds of brute-force search


class KNNPredictor(Predictor):
    """A `Predictor` that delegates to a `KNNModel`."""

    is_defined_everywhere = True
    may_accept_missing_values = False

    def __init__(self, model: KNNModel) -> None:
        self.model = model
        self.classes = model.classes

    @property
    def title(self) -> str:
        return self.params.description

    @property
    def title_suffix(self) -> str:
        return f" {translate('(every vote is tied)')}" if self.model.is_always_tied else ""

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self.model.data.feature_names if self.model.data.has_feature_names else None

    @property
    def n_features(self) -> int:
        return self.model.data.n_features

    @property
    def is_regressor(self) -> bool:
        return self.classes is None

    @property
    def declares_all_classes(self) -> bool:
        return True

    @property
    def fitted_classes(self) -> Array | None:
        return None if self.classes is None else self.classes[np.unique(self.model.data.target)]

    @property
    def has_vote_fractions(self) -> bool:
        return True

    @property
    def tile_model(self) -> TileModel:
        return TileModel(self.model)

    @property
    def params(self) -> KNNParams:
        return self.model.params

    @property
    def knn_model(self) -> KNNModel:
        return self.model

    @property
    def bounding_values(self) -> Array:
        """The training targets: a mean of neighbors stays within their range for every k."""
        return self.model.data.target

    def predict(self, points: Floats) -> Array:
        return self.model.predict(points)

    def predict_vote_fractions(self, points: Floats) -> Floats:
        return self.model.predict_vote_fractions(points)

    def find_ties(self, points: Floats) -> Bools:
        return self.model.find_ties(points)

    def predict_excluding(self, points: Floats, excluded_rows: Ints, row_groups: Ints | None) -> Array:
        model, max_excluded_count = self.model, 1
        if row_groups is not None:
            model, max_excluded_count = _GroupExcludingModel(model), int(np.bincount(row_groups).max())
        k = min(model.params.k, len(model.data) - max_excluded_count)
        return model.with_k(k).predict(points, excluded_rows)

    def get_default_resolution(self, projection: Projection) -> int:
        if not projection.is_embedding:
            # Category codes that vary along a fitted axis are rounded, which prevents tiling.
            is_tiled = projection.has_feature_axes or not self.model.metric_transform.coded_features
            return DEFAULT_RESOLUTION if is_tiled else WIDE_VIEW_RESOLUTION
        if self.n_features <= MAX_TREE_FEATURES:
            return WIDE_VIEW_RESOLUTION
        resolution = (MAX_SEARCH_OPERATIONS / (len(self.model.data) * self.n_features)) ** 0.5
        return int(np.clip(resolution, MIN_EMBEDDING_RESOLUTION, MAX_BRUTE_FORCE_RESOLUTION))

    def get_metric_transform(self, data: Dataset) -> MetricTransform:
        return self.model.metric_transform

    def with_layout(self, input_columns: ColumnIndices, classes: Array | None) -> Predictor:
        """Refit on the reordered and re-encoded training data, if it differs."""
        data = self.model.data if classes is None else extend_classes(self.model.data, classes)
        params = self.params
        if input_columns is not None:
            order = np.argsort(input_columns).tolist()
            data, params = data.select_features(order), params.select_features(order, data.n_features)
        return self if data is self.model.data else KNNPredictor(KNNModel(data, params))

    def align(self, data: Dataset) -> tuple[Predictor, Dataset]:
        return (self, data) if data is self.model.data else super().align(data)

    def _accepts_column_count(self, matched_count: int, total_count: int) -> bool:
        """`with_layout` can permute the columns, but cannot skip any."""
        return self.n_features == matched_count == total_count


class _GroupExcludingModel(KNNModel):
    """The same fit, in which excluding a row also excludes every row with the same coordinates."""

    def __init__(self, model: KNNModel) -> None:
        vars(self).update(vars(model))
        self._point_groups = np.asarray(self.unique_points.position_ids)
        self._row_groups = self._point_groups[self.unique_points.inverse]
        self._max_excluded_points = int(np.bincount(self._point_groups).max())

    def _exclude_rows(
        self, point_indices: Ints, target: Array, counts: Ints | None, excluded_rows: Ints
    ) -> tuple[Array, Ints]:
        target, remaining_counts = super()._exclude_rows(point_indices, target, counts, excluded_rows)
        remaining_counts[self._point_groups[point_indices] == self._row_groups[excluded_rows]] = 0
        return target, remaining_counts
