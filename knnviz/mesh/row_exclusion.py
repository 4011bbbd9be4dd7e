"""Predicting and unprojecting without a training row, and without its duplicates, which would replace it."""

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_points
from knnviz.mesh.predictors import Predictor
from knnviz.model_selection.duplicates import detect_duplicates
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Projection
from knnviz.projections.embedding import INTERPOLATION_POINT_COUNT, Embedding, compute_inverse_square_weights


def unproject_excluding(projection: Projection, data: Dataset, positions: Floats, rows: Ints) -> Floats:
    """Unproject the position of each of `rows` without using that row. Return shape (rows, features)."""
    if isinstance(projection, Embedding) and (row_groups := _group_duplicates(data.points)) is not None:
        projection = _GroupExcludingEmbedding(projection, row_groups)
    return projection.unproject(positions[rows], rows)


def predict_excluding(
    predictor: Predictor, data: Dataset, rows: Ints, unprojected: Floats
) -> tuple[Array, Array, bool]:
    """Predict `rows` of `data` and their `unprojected` points, shape (rows, features), without each row.

    Return both predictions, and whether any row was found in the model's training data and excluded.
    """
    points = data.points[rows]
    if (tile_model := predictor.tile_model) is None:
        return predictor.predict(points), predictor.predict(unprojected), False

    model, training_rows = tile_model.model, rows
    if model.data is not data:
        training_rows = _find_training_rows(model, tile_model.transform_points(points), data.target[rows])
    position_ids, row_groups = model.unique_points.position_ids, None
    if position_ids is not None and position_ids.any() and _group_duplicates(model.data.points) is not None:
        row_groups = position_ids[model.unique_points.inverse]

    queries, excluded_rows = np.vstack([points, unprojected]), np.tile(training_rows, 2)
    can_exclude = (excluded_rows >= 0) & (len(model.data) > 1)
    predictions = np.empty(len(queries), model.data.target.dtype)
    if not can_exclude.all():
        predictions[~can_exclude] = predictor.predict(queries[~can_exclude])
    if can_exclude.any():
        predictions[can_exclude] = predictor.predict_excluding(
            queries[can_exclude], excluded_rows[can_exclude], row_groups
        )
    return predictions[: len(rows)], predictions[len(rows) :], bool(can_exclude.any())


def _group_duplicates(points: Floats) -> Ints | None:
    """Return a group index for each row; None if equal rows are absent or are coincidences."""
    ranks = rank_points(points)
    return ranks if ranks.any() and detect_duplicates(points, ranks) else None


def _find_training_rows(model: KNNModel, points: Floats, target: Array) -> Ints:
    """Return the index of each of `points`, shape (n, features), in the model's training data, or -1."""
    nearest_rows, unique_points = model.find_nearest_rows(points, 1)[1][:, 0], model.unique_points
    if unique_points.position_ids is not None:  # Among equal rows, select one with the same target.
        position_ids = unique_points.position_ids[unique_points.inverse]
        row_by_key = {key: row for row, key in enumerate(zip(position_ids, model.data.target, strict=True))}
        keys = zip(position_ids[nearest_rows], target, strict=True)
        nearest_rows = np.array([row_by_key.get(key, -1) for key in keys])
    # A scaler rounds, possibly in single precision, so the coordinates need not be exactly equal.
    tolerance = 1e-6 * np.ptp(points, axis=0) + 1e-12 * np.abs(points)
    is_match = (np.abs(model.data.points[nearest_rows] - points) <= tolerance).all(axis=1)
    return np.where(is_match, nearest_rows, -1)


class _GroupExcludingEmbedding(Embedding):
    """The same embedding, in which `leave_out` excludes the row's entire group."""

    def __init__(self, embedding: Embedding, row_groups: Ints) -> None:
        vars(self).update(vars(embedding))
        self._row_groups = row_groups

    def unproject(self, positions: Floats, leave_out: Ints | None = None) -> Floats:
        assert leave_out is not None
        anchor_groups, excluded_groups = self._row_groups[self._anchor_rows], self._row_groups[leave_out]
        group_sizes = np.bincount(anchor_groups, minlength=len(self._row_groups))[excluded_groups]
        points = np.zeros((len(positions), self._anchor_points.shape[1]))
        for group_size in np.unique(group_sizes).tolist():
            selected = group_sizes == group_size
            count = min(INTERPOLATION_POINT_COUNT + group_size, len(anchor_groups))
            distances, anchors = self._position_search.find_nearest(
                positions[selected] / self._position_scale, count
            )
            is_excluded = anchor_groups[anchors] == excluded_groups[selected, None]
            kept_ranks = np.argsort(is_excluded, axis=1, kind="stable")[:, : max(1, count - group_size)]
            weights = compute_inverse_square_weights(np.take_along_axis(distances, kept_ranks, 1))
            anchors = np.take_along_axis(anchors, kept_ranks, 1)
            for rank_weights, rank_anchors in zip(weights.T, anchors.T, strict=True):
                points[selected] += rank_weights[:, None] * self._anchor_points[rank_anchors]
        return points
