"""Fitted views of data with categories, whose codes are not coordinates."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_categories
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.neighbors.params import KNNParams
from knnviz.projections.base import Projection

type ProjectionFitter = Callable[[Dataset, MetricTransform], Projection]


def fit_projection(fitter: ProjectionFitter, data: Dataset, metric_transform: MetricTransform) -> Projection:
    """Call `fitter`, on one-hot coordinates if `data` has a nominal or an ordinal feature."""
    if data.schema and data.schema.has_arbitrary_codes:
        return OneHotProjection(fitter, data, metric_transform)
    return fitter(data, metric_transform)


class OneHotProjection(Projection):
    """A projection of the scaled features, in which each category of a nominal one has its own coordinate.

    A position maps back to the nearest categories, so every cell shows a point that a row could be.
    """

    def __init__(self, fitter: ProjectionFitter, data: Dataset, metric_transform: MetricTransform) -> None:
        self._category_counts = {index: len(values) for index, values in data.feature_categories.items()}
        # In canonical order, so that the names of the categories do not affect the view.
        self._nominal_codes = {index: ranks.argsort() for index, ranks in rank_categories(data).items()}
        self._numeric_features = np.setdiff1d(range(data.n_features), list(self._nominal_codes)).astype(int)
        self._shift = metric_transform.shift[self._numeric_features]
        self._spread = metric_transform.spread[self._numeric_features]
        self._indicator_value = 0.5 ** (1 / metric_transform.power)  # two categories are then 1 apart
        self._feature_count = data.n_features
        expanded = self._expand_dataset(data)
        params = (
            KNNParams(metric="cosine") if metric_transform.is_angular else KNNParams(p=metric_transform.power)
        )
        self._inner = inner = fitter(expanded, MetricTransform(expanded.points, params))
        self.kind, self.axis_names, self.description = inner.kind, inner.axis_names, inner.description

    def unproject(self, positions: Floats, leave_out: Ints | None = None) -> Floats:
        coordinates, start = self._inner.unproject(positions, leave_out), len(self._numeric_features)
        points = np.empty((len(positions), self._feature_count))
        points[:, self._numeric_features] = coordinates[:, :start] * self._spread + self._shift
        for index, codes in self._nominal_codes.items():
            points[:, index] = codes[coordinates[:, start : start + len(codes)].argmax(axis=1)]
            start += len(codes)
        for index, count in self._category_counts.items():
            points[:, index] = points[:, index].round().clip(0, count - 1)
        return points

    def project(self, points: Floats) -> Floats:
        return self._inner.project(self._expand_points(points))

    def project_training_rows(self, data: Dataset) -> Floats:
        return self._inner.project_training_rows(self._expand_dataset(data))

    def _expand_points(self, points: Floats) -> Floats:
        indicators = (points[:, [index]] == codes for index, codes in self._nominal_codes.items())
        scaled = (points[:, self._numeric_features] - self._shift) / self._spread
        return np.hstack([scaled, *(self._indicator_value * block for block in indicators)])

    def _expand_dataset(self, data: Dataset) -> Dataset:
        """`feature_names` stay those of `data`, so that a description counts the original features."""
        return replace(data, points=self._expand_points(data.points), schema=None)
