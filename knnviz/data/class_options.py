"""Matching the options that have one value per class with the labels of a data set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list


def apply_class_options(
    data: Dataset, class_order: Sequence[Any] | None, class_names: Mapping[Any, str] | Sequence[str] | None
) -> Dataset:
    """Return `data` with another display order and display names. Its classes and codes are unchanged."""
    if class_order is not None:
        data = replace(data, categories=_order_categories(data, class_order))
    if class_names is None:
        return data
    names = index_by_code("class_names", class_names, data)
    data = replace(data, display_names={data.class_keys[code]: name for code, name in names.items()})
    name, count = Counter(data.class_names).most_common(1)[0]
    if count > 1:
        raise InputError(
            t"{Parameter('class_names')} must give each class its own name; got {name!r} for {count} classes",
            parameter="class_names",
        )
    return data


def index_by_code[T](parameter: str, option: Mapping[Any, T] | Sequence[T], data: Dataset) -> dict[int, T]:
    """Return the values of an option by class code. A sequence has one value per class, in display order."""
    if isinstance(option, Mapping):
        codes = find_class_codes(parameter, list(option), list(np.asarray(data.classes)))
        return {code: option[key] for key, code in codes.items()}
    order = data.class_order
    if len(option) == len(order):
        return dict(zip(order, option, strict=True))
    if len(option) == len(data.categories):  # The sequence includes the categories that have no rows.
        values, labels = dict(zip(data.categories, option, strict=True)), np.asarray(data.classes).tolist()
        return {code: values[label] for code, label in enumerate(labels) if label in values}
    classes = format_list([data.class_keys[code] for code in order])
    raise InputError(
        t"{Parameter(parameter)} needs one item for each of the classes {classes}; got {len(option)}",
        parameter=parameter,
    )


def find_class_codes(parameter: str, keys: Sequence[Any], labels: Sequence[Any]) -> dict[Any, int]:
    """Return the index in `labels` of each key, which is a label or, as on the command line, its `str`."""
    code_by_key = {key: code for code, label in enumerate(labels) for key in (str(label), label)}
    codes = {key: code_by_key[key] for key in keys if key in code_by_key}
    unknown_keys = [key for key in keys if key not in codes]
    # One option may serve several data sets, so an unknown key is an error only if a class has no key.
    if unknown_keys and len(set(codes.values())) < len(labels):
        raise InputError(
            t"the labels in {Parameter(parameter)} must be among the classes "
            t"{format_list(map(str, labels))}; got {unknown_keys[0]!r}",
            parameter=parameter,
        )
    return codes


def omit_unknown_labels(parameter: str, option: Any, data: Dataset, all_classes: Array) -> Any:
    """Validate a dict by label, or a list of labels, against the `all_classes` of several data sets.

    Return it without the labels that only data sets other than `data` have.
    """
    codes = find_class_codes(parameter, list(option), list(all_classes))
    own_labels = {key for label in np.asarray(data.classes) for key in (str(label), label)}
    keys = [key for key in option if key in own_labels or key not in codes]
    return {key: option[key] for key in keys} if isinstance(option, Mapping) else keys


def _order_categories(data: Dataset, class_order: Sequence[Any]) -> tuple[Any, ...]:
    """Return the labels of `class_order`, followed by the other classes in their previous order."""
    classes = np.asarray(data.classes)
    codes, labels = find_class_codes("class_order", class_order, list(classes)), classes.tolist()
    listed = [labels[codes[key]] if key in codes else key for key in class_order]
    if repeated := [label for label, count in Counter(listed).items() if count > 1]:
        raise InputError(
            t"{Parameter('class_order')} must list each class once; got {repeated[0]!r} more than once",
            parameter="class_order",
        )
    return tuple(dict.fromkeys([*listed, *(labels[code] for code in data.class_order)]))
