"""Nonlinear projections: t-SNE, and coordinates that the user supplies."""

import logging
from copy import copy
from typing import Any

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_points, sample_rows
from knnviz.data.table import as_table
from knnviz.errors import InputError, Parameter
from knnviz.i18n import defer_text, mark_translatable, translate, translate_plural
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.search import NeighborSearch
from knnviz.projections.base import Projection, normalize_for_metric
from knnviz.projections.linear import fit_pca_plane
from knnviz.projections.tsne import compute_tsne_positions

INTERPOLATION_POINT_COUNT = 8  # a position maps to the 1/d²-weighted mean of this many nearest anchors
MAX_TSNE_ROWS = 5_000  # t-SNE fits this many in a few seconds; other rows are interpolated


class Embedding(Projection):
    """A projection that interpolates between *anchors*: training rows with known positions.

    The order of the anchors breaks ties of distance, so it must depend only on their content.
    """

    kind = "embedding"

    def __init__(
        self,
        name: str,
        data: Dataset,
        metric_transform: MetricTransform,
        anchors: Ints,
        positions: Floats,
        description: str,
    ) -> None:
        """`anchors` (n,) are row indices of `data`, and `positions` (n, 2) their positions."""
        self.axis_names = mark_translatable(t"{name} 1"), mark_translatable(t"{name} 2")
        self.description = description
        self._metric_transform = _round_scaling(metric_transform)
        self._anchor_rows, self._anchor_positions = anchors, positions
        self._anchor_points = normalize_for_metric(data.points[anchors], metric_transform)
        self._position_scale = np.abs(positions).max() or 1  # keeps squared distances from overflowing
        self._position_search = NeighborSearch(positions / self._position_scale, 2)
        coordinates = self._metric_transform.transform(data.points[anchors])
        self._point_search = NeighborSearch(coordinates, metric_transform.power)

    def unproject(self, positions: Floats, leave_out: Ints | None = None) -> Floats:
        count = min(INTERPOLATION_POINT_COUNT + (leave_out is not None), len(self._anchor_rows))
        distances, neighbors = self._position_search.find_nearest(positions / self._position_scale, count)
        if leave_out is not None:
            is_excluded = self._anchor_rows[neighbors] == leave_out[:, None]
            retained = np.argsort(is_excluded, axis=1, kind="stable")[:, : max(1, count - 1)]
            distances = np.take_along_axis(distances, retained, axis=1)
            neighbors = np.take_along_axis(neighbors, retained, axis=1)
        weights = compute_inverse_square_weights(distances)
        points = np.empty((len(neighbors), self._anchor_points.shape[1]))
        for block in split_into_blocks(len(points), 2**14 // points.shape[1]):  # sized for the CPU cache
            np.einsum("ij,ijk->ik", weights[block], self._anchor_points[neighbors[block]], out=points[block])
        return points

    def project(self, points: Floats) -> Floats:
        """Return the weighted geometric median of the nearest anchors; a mean may lie between clusters."""
        count = min(INTERPOLATION_POINT_COUNT, len(self._anchor_rows))
        coordinates = self._metric_transform.transform(points)
        distances, neighbors = self._point_search.find_nearest(coordinates, count)
        weights = step_weights = compute_inverse_square_weights(distances)
        neighbor_positions = self._anchor_positions[neighbors] / self._position_scale
        for _ in range(6):  # Weiszfeld's algorithm, stopped early so that the positions do not coincide
            positions = np.einsum("ij,ijk->ik", step_weights, neighbor_positions)
            step_weights = weights / (np.linalg.norm(neighbor_positions - positions[:, None], axis=2) + 1e-3)
            step_weights /= step_weights.sum(axis=1, keepdims=True)
        is_anchor = distances[:, :1] == 0
        return np.where(is_anchor, self._anchor_positions[neighbors[:, 0]], positions * self._position_scale)

    def project_training_rows(self, data: Dataset) -> Floats:
        """Return the positions (n_rows, 2) of the training rows. Equal anchors keep distinct positions."""
        positions = np.empty((len(data), 2))
        positions[self._anchor_rows] = self._anchor_positions
        if len(other_rows := np.delete(np.arange(len(data)), self._anchor_rows)):
            positions[other_rows] = self.project(data.points[other_rows])
        return positions


def fit_tsne_embedding(data: Dataset, metric_transform: MetricTransform) -> Embedding:
    """Fit a deterministic t-SNE to the model's distances between at most `MAX_TSNE_ROWS` rows."""
    anchors = sample_rows(data, MAX_TSNE_ROWS)
    sample, rounded_transform = data.take_rows(anchors), _round_scaling(metric_transform)
    initial_positions = fit_pca_plane(sample, rounded_transform).project(sample.points)
    if len(data) < 4 or not initial_positions.any():
        received = f"{len(data)} rows" if initial_positions.any() else "identical rows"
        raise InputError(
            t"{Parameter('view', 'tsne')} requires at least 4 rows that are not all identical; "
            t"got {received}: use {Parameter('view', 'pca')}",
            parameter="view",
        )

    logging.getLogger(__name__).info(
        "laying out %s rows with t-SNE, which can take a while", f"{len(sample):,}"
    )
    coordinates = rounded_transform.transform(sample.points)
    positions = compute_tsne_positions(coordinates, metric_transform.power, initial_positions)
    description = defer_text(_describe_tsne, data.n_features, len(sample), len(data))
    return Embedding("t-SNE", data, metric_transform, anchors, positions, description)


def create_custom_embedding(
    coordinates: Any, data: Dataset, metric_transform: MetricTransform, n_rows: int
) -> Embedding:
    """Create an embedding from one pair of `coordinates` for each row of `data`, or for each input row.

    `n_rows` is the number of input rows, before incomplete ones were dropped.
    """
    table = as_table(coordinates)
    if table.cells.shape not in ((n_rows, 2), (len(data), 2)):
        raise InputError(
            f"the coordinates in view must have shape ({n_rows}, 2), a pair per row; got {table.cells.shape}",
            parameter="view",
        )
    positions = table.to_floats([0, 1])
    positions = positions[data.rows] if len(positions) == n_rows else positions
    if len(invalid := np.flatnonzero(~np.isfinite(positions).all(axis=1))):
        raise InputError(
            "the coordinates in view must be finite numbers; "
            f"got {positions[invalid[0]].tolist()} in row {data.rows[invalid[0]]}",
            parameter="view",
        )
    description = defer_text(_describe_custom_embedding, data.n_features)
    anchors = np.lexsort((*positions.T, rank_points(data.points)))
    return Embedding(
        mark_translatable("embedding"), data, metric_transform, anchors, positions[anchors], description
    )


def _round_scaling(metric_transform: MetricTransform) -> MetricTransform:
    """Round the shift and spread to 24 bits: the other bits depend on row order, and t-SNE amplifies them."""
    rounded = copy(metric_transform)
    mantissas, exponents = np.frexp(metric_transform.spread)
    rounded.spread = np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
    rounded.shift = np.round(metric_transform.shift / rounded.spread * 2**24) / 2**24 * rounded.spread
    return rounded


def compute_inverse_square_weights(distances: Floats) -> Floats:
    """Return 1/d² weights that sum to 1 in each ascending row. Zero distances divide all of the weight."""
    distances = np.maximum(distances, 1e-100)
    weights = (distances[:, :1] / distances) ** 2
    return weights / weights.sum(axis=1, keepdims=True)


def _describe_tsne(count: int, sample_size: int, row_count: int) -> str:
    description = translate_plural(
        t"t-SNE map of {count:,} feature", t"t-SNE map of {count:,} features", count
    )
    if sample_size < row_count:
        return translate(t"{description}, laid out on {sample_size:,} sampled rows")
    return description


def _describe_custom_embedding(count: int) -> str:
    return translate_plural(
        t"Given embedding of {count:,} feature", t"Given embedding of {count:,} features", count
    )
