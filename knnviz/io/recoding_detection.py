"""Rules that detect columns derived from the target, which would cause target leakage as features."""

import re

import numpy as np

from knnviz._typing import Floats
from knnviz.data.column_lookup import normalize_name
from knnviz.data.labels import Target
from knnviz.io.column_parsing import FileColumn

_MIN_ROWS = 8  # with fewer, a real feature often matches the classes by chance
_PREFIX_ROWS = 100


def find_recodings(columns: list[FileColumn], target: Target) -> list[FileColumn]:
    """Return the columns that are class codes, a one-hot encoding of the classes, or named after them.

    Being constant within each class is not sufficient: in a table of animals, `milk` is a valid feature.
    """
    if target.classes is None:
        return [column for column in columns if _is_transformed_target(column, target)]
    class_values = {
        column: values for column in columns if (values := _get_class_values(column, target)) is not None
    }
    one_hot = _find_one_hot_columns(class_values, len(target.classes))
    return [
        column
        for column, values in class_values.items()
        if _is_one_to_one(values) or column in one_hot or _is_named_after_target(column, target)
    ]


def _get_class_values(column: FileColumn, target: Target) -> Floats | None:
    """Return the column's value for each class, if it is constant within classes but not overall."""
    assert target.classes is not None
    class_values = np.full(len(target.classes), np.nan)
    for rows in (slice(_PREFIX_ROWS), slice(None)):  # the prefix rejects most columns
        codes, values = target.values[rows], column.numbers[rows]
        is_valid = (codes >= 0) & np.isfinite(values)
        codes, values = codes[is_valid], values[is_valid]
        class_values[codes] = values
        if (class_values[codes] != values).any():
            return None
    has_enough_rows = len(values) >= max(_MIN_ROWS, 2 * len(class_values))
    return class_values if has_enough_rows and np.ptp(values) > 0 else None


def _is_one_to_one(class_values: Floats) -> bool:
    return len(np.unique(class_values, equal_nan=False)) == len(class_values)


def _find_one_hot_columns(class_values: dict[FileColumn, Floats], class_count: int) -> list[FileColumn]:
    """Return the 0/1 indicators of single classes, if at most one class lacks one, as with `drop_first`."""
    indicators = {
        column: int(values.argmax())
        for column, values in class_values.items()
        if (values == 1).sum() == 1 and (values == 0).sum() == class_count - 1
    }
    return list(indicators) if len(set(indicators.values())) >= class_count - 1 else []


def _is_transformed_target(column: FileColumn, target: Target) -> bool:
    """Detect a copy of a regression target, or a monotonic function that is named after it, like log_price.

    Without the name, a monotonic column may be the input of a noise-free curve.
    """
    is_valid = np.isfinite(column.numbers) & ~target.missing
    values, target_values = column.numbers[is_valid], target.values[is_valid]
    if len(values) < _MIN_ROWS:
        return False
    if (values == target_values).all():
        return True
    if not _is_named_after_target(column, target):
        return False
    differences = np.diff(values[np.argsort(target_values)])
    return bool(differences.any() and ((differences >= 0).all() or (differences <= 0).all()))


def _is_named_after_target(column: FileColumn, target: Target) -> bool:
    """Return whether the name contains that of the target or of a class, as in kind_group or is_oak."""
    classes = [] if target.classes is None else target.classes.tolist()
    names = [name for name in (target.name, *classes) if isinstance(name, str)]
    column_tokens = _tokenize_name(column.name)
    name_tokens = map(_tokenize_name, names)
    return column.has_name and any(tokens and tokens <= column_tokens for tokens in name_tokens)


def _tokenize_name(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))
