"""Rules that detect a column of row numbers or IDs."""

import re

import numpy as np

from knnviz.io.column_parsing import FileColumn

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: [\d.]+|\.\.\.1|#|№|(row|obs|sample|case|serial|record|s)?[\W_]*"
    r"(no|nr|num|number|names?)?\.?|index|idx|(row|case|user|sample)id|.*code number)|.*[a-z]I[Dd]"
)
_FIRST_COLUMN_ID_NAME = re.compile(
    r"(?i)(\b|_)(no|nr)\.?$|(number|nummer)$|^(participant|subject|patient|respondent|student|pupil|person)$"
)
_UNAMBIGUOUS_ID_NAME = re.compile(r"(?i)id$|^id|^unnamed|^\.\.\.")  # an ID even if its values repeat


def is_id_column(column: FileColumn) -> bool:
    """Return whether the name or the values of a numeric column indicate row identifiers."""
    return _is_unnamed_index(column) or (column.is_integer and any(rule(column) for rule in _INTEGER_RULES))


def has_id_name(column: FileColumn) -> bool:
    """Return whether the name is typical of IDs. That is not sufficient: `Number` may be a count."""
    name = column.name
    return column.has_name and bool(_ID_NAME.fullmatch(name) or _FIRST_COLUMN_ID_NAME.search(name))


def _is_unnamed_index(column: FileColumn) -> bool:
    """Detect R's row names and pandas' index: an unnamed first column in a table with a header."""
    return column.index == 0 and not column.has_name and bool(column.table.header)


def _is_named_id(column: FileColumn) -> bool:
    """Detect an ID name that is unambiguous or has nearly unique values."""
    name = column.name
    is_id_name = _ID_NAME.fullmatch(name) or (column.index == 0 and _FIRST_COLUMN_ID_NAME.search(name))
    if not column.has_name or not is_id_name:
        return False
    return bool(_UNAMBIGUOUS_ID_NAME.search(name)) or _compute_unique_fraction(column) > 0.9


def _is_group_counter(column: FileColumn) -> bool:
    """Detect a name such as Sample Number with values that restart in each group of another column."""
    if not has_id_name(column):
        return False
    return column.finite_numbers.min() in (0, 1) and any(
        _is_counter_within_groups(column, other)
        for other in column.table_columns
        if other is not column and not (other.is_numeric and other.has_fractions)
    )


def _is_counter_within_groups(column: FileColumn, group_column: FileColumn) -> bool:
    """Return whether the values are unique within each group, with few gaps, in any row order."""
    values = column.finite_numbers
    if len(group_column.value_counts) > len(values) / 3:
        return False
    pairs = set(zip(group_column.get_texts(np.isfinite(column.numbers)), values.tolist(), strict=True))
    group_maxima = dict(sorted(pairs))
    return len(pairs) > 0.95 * len(values) and sum(group_maxima.values()) <= 1.5 * len(values)


def _is_long_id(column: FileColumn) -> bool:
    """Detect nearly unique values, mostly of five or more digits, in an unnamed first column."""
    if column.index != 0 or column.has_name or len(values := column.finite_numbers) < 20:
        return False
    return bool((values >= 10_000).mean() >= 0.9) and _compute_unique_fraction(column) > 0.9


def _is_row_counter(column: FileColumn) -> bool:
    """Detect consecutive integers; the first column may have gaps. A short column must also be sorted."""
    values, is_first = column.finite_numbers, column.index == 0
    row_count, span = len(values), float(np.ptp(values)) + 1
    if span == row_count and (is_first or values.min() in (0, 1)):
        min_sorted_rows, min_shuffled_rows = 4, 10
    elif is_first and row_count < span <= 2 * row_count:
        min_sorted_rows, min_shuffled_rows = 10, 20
    else:
        return False
    if (values[1:] > values[:-1]).all():
        return row_count >= min_sorted_rows
    return row_count >= min_shuffled_rows and column.distinct_number_count == row_count


def _compute_unique_fraction(column: FileColumn) -> float:
    return column.distinct_number_count / len(column.finite_numbers)


_INTEGER_RULES = (_is_named_id, _is_group_counter, _is_long_id, _is_row_counter)
