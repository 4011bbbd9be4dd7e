"""Interpreting a model's per-class outputs: probabilities, logits and decision functions."""

from copy import copy
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.errors import InputError
from knnviz.formatting import format_list
from knnviz.mesh.introspection import apply_transformers, get_final_estimator

MARGIN_PERCENTILE = 75
"""This percentile of the margins at the rows of the data gets the strongest shade."""
PROBABILITY_TOLERANCE = 1e-2  # A half-precision softmax sums to 1 only roughly.


@dataclass(frozen=True, eq=False)
class ScoreOutput:
    """The meaning of the output of a model that returns scores instead of labels, as Keras does."""

    classes: Array
    """The label of each column. A single column is the score of the second of two classes."""
    is_probability: bool

    @classmethod
    def from_output(cls, output: Array, classes: Array, *, may_be_labels: bool) -> Self | None:
        """Interpret the `output` for rows of data with `classes`. Return None if it does not hold scores."""
        if output.ndim not in (1, 2) or output.dtype.kind not in "biuf":
            return None
        columns = output.reshape(len(output), -1).astype(float)
        is_probability = bool(((columns >= 0) & (columns <= 1)).all())
        if columns.shape[1] > 1:
            is_probability &= np.allclose(columns.sum(axis=1), 1, rtol=0, atol=PROBABILITY_TOLERANCE)
        elif may_be_labels and not (is_probability and (columns % 1).any() and len(classes) == 2):
            return None
        column_classes = infer_column_classes(max(columns.shape[1], 2), classes)
        return None if column_classes is None else cls(column_classes, is_probability)

    def to_labels(self, output: Array) -> Array:
        columns = expand_binary_scores(output, is_probability=self.is_probability)
        if np.isnan(columns).any():
            raise InputError("the model must predict a class for every row; got NaN", parameter="model")
        return self.classes[columns.argmax(axis=1)]


def infer_column_classes(column_count: int, classes: Array) -> Array | None:
    """Return the label of each output column of a model without ``classes_``; None if it is ambiguous."""
    if column_count == len(classes):
        return classes
    return np.arange(column_count) if set(classes.tolist()) <= set(range(column_count)) else None


def expand_binary_scores(output: Array, *, is_probability: bool) -> Floats:
    """Return one column per class. A single column is the probability or the margin of the second class."""
    columns = np.asarray(output, float).reshape(len(output), -1)
    if columns.shape[1] > 1:
        return columns
    return np.hstack([1 - columns if is_probability else np.zeros_like(columns), columns])


def compute_class_margins(scores: Array) -> Floats:
    """Return each class's score minus the best other score, shape (n, classes). It is 0 on a boundary."""
    scores = expand_binary_scores(scores, is_probability=False)
    second, best = np.sort(scores, axis=1)[:, -2:].T[:, :, None]
    return scores - np.where(scores == best, second, best)


def compute_decision_margins(model: Any, inputs: Any, class_count: int) -> Floats:
    """Return the margin of each class, shape (n, classes), from the ``decision_function`` of `model`."""
    estimator = get_final_estimator(model)
    # For one-vs-one models, the default output counts votes, so it jumps at a boundary and is flat elsewhere.
    if class_count > 2 and hasattr(estimator, "decision_function_shape"):
        estimator = copy(estimator)
        estimator.decision_function_shape = "ovo"
        return _reduce_pairs(estimator.decision_function(apply_transformers(model, inputs)), class_count)
    if class_count > 2 and _has_pairwise_estimators(estimator):
        features = apply_transformers(model, inputs)
        scores = np.column_stack([pair.decision_function(features) for pair in estimator.estimators_])
        return _reduce_pairs(-scores, class_count)
    scores = np.asarray(model.decision_function(inputs))
    if class_count > 3 and scores.shape[1:] == (class_count * (class_count - 1) // 2,):
        return _reduce_pairs(scores, class_count)
    return compute_class_margins(scores)


def compute_margin_scale(margins: Floats) -> float:
    """Return the margin of the strongest shade, rounded for the legend, from the `margins` of the rows."""
    positive = margins[np.isfinite(margins) & (margins > 0)]
    return float(f"{np.percentile(positive, MARGIN_PERCENTILE):.2g}") if len(positive) else 1.0


def reorder_columns(columns: Floats, column_classes: Array, classes: Array, fill_value: float) -> Floats:
    """Return one column for each of `classes`, with `fill_value` for those that the model does not score."""
    if columns.shape[1] != len(column_classes):
        raise InputError(
            f"the model must return one score for each of its classes ({format_list(column_classes, 5)}); "
            f"got {columns.shape[1]} columns",
            parameter="model",
        )
    index_by_label = {label: index for index, label in enumerate(column_classes.tolist())}
    indices: Ints = np.array([index_by_label.get(label, -1) for label in classes.tolist()])
    return np.where(indices >= 0, columns[:, indices], fill_value)


def _has_pairwise_estimators(estimator: Any) -> bool:
    return (
        type(estimator).__name__ == "OneVsOneClassifier"
        and estimator.pairwise_indices_ is None
        and hasattr(estimator.estimators_[0], "decision_function")
    )


def _reduce_pairs(scores: Floats, class_count: int) -> Floats:
    """Return each class's smallest margin against another. A positive score favors a pair's first class."""
    margins = np.full((len(scores), class_count), np.inf)
    for pair_scores, (first, second) in zip(scores.T, combinations(range(class_count), 2), strict=True):
        margins[:, first] = np.minimum(margins[:, first], pair_scores)
        margins[:, second] = np.minimum(margins[:, second], -pair_scores)
    return margins
