"""Encoding the labels of a model and of a data set as indices into one array of classes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Array, Ints
from knnviz.data.dataset import Dataset, make_read_only
from knnviz.data.labels import as_target
from knnviz.errors import InputError
from knnviz.formatting import format_list


class UnknownLabelsError(InputError):
    """A model predicted labels that are not among the known classes. `args` holds those labels."""

    def __init__(self, *labels: Any) -> None:
        super().__init__(
            f"the model predicted {format_list(labels, 5)}, which is not among its classes or those of y",
            parameter="model",
        )
        self.args = labels  # Unpickling calls the class with `args`, when a joblib worker raises this.

    def __str__(self) -> str:
        return self.message


def encode_labels(labels: Any, classes: Array) -> Ints:
    """Return the index of each label in `classes`, or raise `UnknownLabelsError`."""
    target = as_target(labels, False, "prediction")
    if target.missing.any():
        raise InputError(
            "the model must predict a class for every row; got a missing value", parameter="model"
        )
    code_by_label = {label: code for code, label in enumerate(classes.tolist())}
    unique_labels = np.asarray(target.classes).tolist()
    if unknown_labels := [label for label in unique_labels if label not in code_by_label]:
        raise UnknownLabelsError(*unknown_labels)
    return np.array([code_by_label[label] for label in unique_labels], dtype=np.intp)[target.values]


def merge_classes(classes: Array | None, labels: Iterable[Any]) -> Array:
    """Return the sorted union of `classes` and `labels`."""
    return np.asarray(as_target([*np.asarray(classes).tolist(), *labels], regression=False).classes)


def extend_classes(data: Dataset, labels: Iterable[Any]) -> Dataset:
    """Return `data` encoded with the union of its classes and `labels`; `data` itself if none is new."""
    old_classes, new_classes = np.asarray(data.classes), merge_classes(data.classes, labels)
    if len(new_classes) == len(old_classes):
        return data
    target = encode_labels(old_classes, new_classes)[data.target]
    return replace(data, classes=make_read_only(new_classes), target=target)


def append_classes(data: Dataset, labels: Iterable[Any]) -> Dataset:
    """Like `extend_classes`, but new labels are last in `class_order`, so the others keep their colors."""
    if (extended := extend_classes(data, labels)) is data:
        return data
    previous_labels = np.asarray(data.classes).tolist()
    return replace(extended, categories=tuple(dict.fromkeys([*data.categories, *previous_labels])))
