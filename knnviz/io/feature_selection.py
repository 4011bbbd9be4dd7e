"""Default selection of the feature columns."""

from collections.abc import Callable

import numpy as np

from knnviz.data.labels import Target
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.io.column_parsing import FileColumn
from knnviz.io.id_detection import is_id_column
from knnviz.io.recoding_detection import find_recodings

type _ExclusionRule = Callable[[list[FileColumn], Target], list[FileColumn]]


def select_features(columns: list[FileColumn], target: Target) -> tuple[list[FileColumn], dict[str, str]]:
    """Return the default features among `columns`, and the reason for each exclusion by column name."""
    features = columns
    reasons: dict[FileColumn, str] = {}
    for find_columns, reason in _EXCLUSION_RULES:
        reasons |= dict.fromkeys(find_columns(features, target), reason)
        features = [column for column in features if column not in reasons]
    excluded_columns = {
        column.name: reasons[column].format(example=_format_example(column))
        for column in columns
        if column in reasons and (column.has_name or not column.is_empty)
    }
    if not features:
        examples = "; ".join(f"{name!r} is {reason}" for name, reason in list(excluded_columns.items())[:3])
        details = f" ({examples})" if examples else ""
        raise InputError(
            t"no column besides the target holds measurements{details}; "
            t"name the columns to use with {Parameter('features')}",
            parameter="features",
        )
    return features, excluded_columns


def _format_example(column: FileColumn) -> str:
    """Return a cell that is not a number, or else the first cell."""
    cells = column.invalid_cells.values() if column.is_numeric and column.has_mixed_codes else column.sample
    return format_value(next(iter(cells), ""))


def _match_each(predicate: Callable[[FileColumn], bool]) -> _ExclusionRule:
    """Return a rule that tests each column independently."""
    return lambda columns, _target: list(filter(predicate, columns))


def _find_sparse_columns(columns: list[FileColumn], target: Target) -> list[FileColumn]:
    """Return the columns with under half the values of the fullest. As features they would drop most rows."""
    has_label = ~target.missing
    counts = [np.count_nonzero(np.isfinite(column.numbers) & has_label) for column in columns]
    min_count = max(counts, default=0) / 2
    return [column for column, count in zip(columns, counts, strict=True) if count < min_count]


_EXCLUSION_RULES: tuple[tuple[_ExclusionRule, str], ...] = (
    (_match_each(lambda column: column.is_empty), "empty"),
    (_match_each(lambda column: column.declaration.is_metadata), "marked as metadata"),
    (_match_each(lambda column: not column.is_numeric), "text, such as {example}"),
    (_match_each(is_id_column), "a row number or ID"),
    (_match_each(lambda column: column.has_mixed_codes), "a mix of numbers and codes, such as {example}"),
    (_match_each(lambda column: column.is_categorical), "declared as categories"),
    (find_recodings, "a recoding of the target"),
    (_find_sparse_columns, "missing in most rows"),
)
"""Applied in order. Each rule receives the columns that no earlier rule has excluded."""
