"""The error of predictions under a scoring: 1 - score for classes, or the mean squared error."""

from collections.abc import Callable

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.model_selection.scoring import Scoring
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.unique_points import UniquePoints

MAX_BLOCK_PREDICTIONS = 2**21  # in memory at once


def compute_error(predictions: Array, target: Array, scoring: Scoring) -> float:
    """Return the error of `predictions` for `target`. Both are (rows,), and hold class codes or values."""
    class_count = 0 if scoring.is_row_mean else int(max(predictions.max(), target.max())) + 1
    return float(compute_errors(lambda rows: predictions[None, rows], target, (1, class_count), scoring)[0])


def compute_model_errors(
    model: KNNModel, data: Dataset, ks: list[int], scoring: Scoring, is_predicted: Bools | None = None
) -> Floats:
    """Return the error of `model` on `data`: (ks,). Equal rows are predicted only once."""

    def predict_rows(rows: Ints) -> Array:
        queries = UniquePoints.from_points(data.points[rows], np.zeros_like(rows), 1)
        predictions = model.predict_for_ks(queries.coordinates, ks)
        return predictions if queries.inverse is None else predictions[:, queries.inverse]

    shape = len(ks), 0 if data.classes is None else len(data.classes)
    return compute_errors(predict_rows, data.target, shape, scoring, is_predicted)


def compute_errors(
    predict_rows: Callable[[Ints], Array],
    target: Array,
    shape: tuple[int, int],
    scoring: Scoring,
    is_predicted: Bools | None = None,
) -> Floats:
    """Return the errors, (ks,), and set `is_predicted[k, class]` for each prediction.

    `shape` is (ks, classes). `predict_rows` returns (ks, rows); it is called on blocks, since all rows might
    not fit in memory.
    """
    k_count, class_count = shape
    rows, k_indices = np.arange(len(target)), np.arange(k_count)[:, None]
    total_losses, counts = np.zeros(k_count), np.zeros((2, k_count * class_count), np.intp)
    for block in split_into_blocks(len(target), MAX_BLOCK_PREDICTIONS // k_count):
        predictions, expected = predict_rows(rows[block]), target[block]
        if scoring.is_row_mean:
            losses = np.square(predictions - expected) if scoring.is_regression else predictions != expected
            total_losses += losses.sum(axis=1)
        else:
            bins = class_count * k_indices + predictions
            counts[0] += np.bincount(bins[predictions == expected], minlength=counts.shape[1])
            counts[1] += np.bincount(bins.ravel(), minlength=counts.shape[1])
        if is_predicted is not None and not is_predicted.all():
            is_predicted[k_indices, predictions] = True
    if scoring.count_class_errors is None:
        return total_losses / len(target)
    correct_counts, predicted_counts = counts.reshape(2, *shape)
    true_counts = np.broadcast_to(np.bincount(target, minlength=class_count), shape)
    numerators, denominators = scoring.count_class_errors(correct_counts, true_counts, predicted_counts)
    class_errors = np.sort(numerators / np.maximum(denominators, 1))  # sorted: the same sum for any labels
    return class_errors.sum(axis=1) / np.count_nonzero(denominators, axis=1)
