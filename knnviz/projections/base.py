"""The `Projection` interface, and affine projections."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.neighbors.metric_transform import MetricTransform


class Projection(ABC):
    """A mapping between *points* in feature space and *positions* on the two axes of a figure."""

    kind: str
    """One of "features", "line", "slice", "dominant", "pca", "lda" and "embedding"."""
    axis_names: tuple[str, str]
    description: str
    """Text for the caption; empty if the axes show every feature."""
    axis_categories: tuple[tuple[Any, ...], ...] = ((), ())
    """For each axis, the categories that its bands at 0, 1, 2, ... show; empty for a numeric axis."""

    @property
    def band_counts(self) -> dict[int, int]:
        """The number of bands, by axis index."""
        return {index: len(categories) for index, categories in enumerate(self.axis_categories) if categories}

    @property
    def is_1d(self) -> bool:
        """Whether only the x coordinate of a position is a feature."""
        return self.kind == "line"

    @property
    def is_identity(self) -> bool:
        """Whether the axes are the only two features, numeric and in order: a position is a point."""
        return self.kind == "features" and not self.band_counts

    @property
    def is_embedding(self) -> bool:
        """Whether the projection is nonlinear, so that its coordinates have no units and need no ticks."""
        return self.kind == "embedding"

    @property
    def has_feature_axes(self) -> bool:
        """Whether each axis is one feature, and every other feature is constant."""
        return self.kind in ("features", "line", "slice")

    @abstractmethod
    def unproject(self, positions: Floats, leave_out: Ints | None = None) -> Floats:
        """Map positions (n, 2) to points (n, n_features).

        `leave_out`, of shape (n,), gives for each position a training row to exclude from the interpolation.
        """

    @abstractmethod
    def project(self, points: Floats) -> Floats:
        """Map points (n, n_features) to positions (n, 2)."""

    def project_training_rows(self, data: Dataset) -> Floats:
        """Return the positions (n_rows, 2) of the rows to which the projection was fitted."""
        return self.project(data.points)


@dataclass(frozen=True, eq=False)
class Plane(Projection):
    """An affine projection: position (x, y) maps to the point ``origin + x * axes[0] + y * axes[1]``."""

    kind: str
    axis_names: tuple[str, str]
    origin: Floats
    """(n_features,)."""
    axes: Floats
    """(2, n_features)."""
    projection_matrix: Floats
    """(n_features, 2): maps a point's offset from the origin to its position."""
    description: str = ""
    metric_transform: MetricTransform | None = None
    """The transform under which the plane was fitted, if any."""
    axis_categories: tuple[tuple[Any, ...], ...] = ((), ())

    def unproject(self, positions: Floats, leave_out: Ints | None = None) -> Floats:
        if self.is_identity:
            return positions
        for index, count in self.band_counts.items():
            positions = positions.astype(float)
            positions[:, index] = positions[:, index].round().clip(0, count - 1)
        # Not a matrix product, whose rounding depends on the number of rows.
        return self.origin + positions[:, :1] * self.axes[0] + positions[:, 1:] * self.axes[1]

    def project(self, points: Floats) -> Floats:
        if self.is_identity:
            return points
        # The origin of a slice is NaN in a feature that has no observed value.
        offsets = normalize_for_metric(points, self.metric_transform) - np.nan_to_num(self.origin)
        positions = offsets @ self.projection_matrix
        if self.is_1d:
            positions[:, 1] = 0.5
        return positions


def create_identity_projection(
    feature_names: tuple[str, ...], axis_categories: tuple[tuple[Any, ...], ...] = ((), ())
) -> Plane:
    """Return the projection of data with one or two features, which are the axes."""
    origin, axes = np.zeros(len(feature_names)), np.eye(2)[:, : len(feature_names)]
    if len(feature_names) == 1:
        return Plane("line", (feature_names[0], ""), origin, axes, axes.T, axis_categories=axis_categories)
    return Plane(
        "features",
        (feature_names[0], feature_names[1]),
        origin,
        axes,
        axes.T,
        axis_categories=axis_categories,
    )


def get_axis_categories(data: Dataset, axis_columns: Sequence[int]) -> tuple[tuple[Any, ...], ...]:
    """Return `Projection.axis_categories` for axes that show these one or two features."""
    return (*(data.feature_categories.get(column, ()) for column in axis_columns), ())[:2]


def normalize_for_metric(points: Floats, metric_transform: MetricTransform | None) -> Floats:
    """For an angular metric, normalize `points` as it does, then restore their units; else return them."""
    if metric_transform is None or not metric_transform.is_angular:
        return points
    return metric_transform.shift + metric_transform.spread * metric_transform.transform(points)[:, :-1]
