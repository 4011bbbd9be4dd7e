"""Parsing a file's feature columns as numbers or as category codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from knnviz._typing import Array, Bools, Floats
from knnviz.data.schema import ColumnType
from knnviz.io.column_parsing import FileColumn
from knnviz.io.number_parsing import is_missing_value
from knnviz.io.target_parsing import AMBIGUOUS_NA_VALUES, match_classes, merge_spellings

_BOOLEANS = {"false": False, "true": True}


def parse_features(
    columns: list[FileColumn], is_usable: Bools, training_types: Sequence[ColumnType] | None = None
) -> tuple[Floats, list[ColumnType], list[str]]:
    """Return points of shape (n_rows, len(columns)), each column's type, and notes on merged spellings.

    Rows that are incomplete or not in `is_usable` contribute no category. For a test file, `training_types`
    determines which columns are categorical.
    """
    points = np.zeros((len(is_usable), len(columns)), order="F")
    values_by_index: dict[int, Array] = {}
    notes: list[str] = []
    for index, column in enumerate(columns):
        known = training_types[index].categories if training_types else ()
        if known or (column.is_categorical and not training_types):
            values_by_index[index], column_notes = parse_categories(column, known)
            points[np.equal(values_by_index[index], np.array(None)), index] = np.nan
            notes += column_notes
        else:
            points[:, index] = column.get_validated_numbers()
    column_types = [ColumnType(column.name) for column in columns]
    for index, values in values_by_index.items():
        rows = is_usable & ~np.isnan(points).any(axis=1)
        column_types[index] = _create_column_type(columns[index], set(values[rows]))
        points[rows, index] = column_types[index].encode_column(values[rows])
    return points, column_types, notes


def parse_categories(column: FileColumn, known_categories: Sequence[Any] = ()) -> tuple[Array, list[str]]:
    """Return the categories of shape (n_rows,), with None if missing, and notes on merged spellings.

    Spellings are merged as those of class labels are, and then matched to `known_categories`.
    """
    column.check_calculated()
    declared = column.declaration.categories or ()
    na_values = AMBIGUOUS_NA_VALUES if column.table.options.na_values is None else frozenset()
    counts = {
        text: count
        for text, count in column.value_counts.items()
        if text in declared or not (is_missing_value(text) or text.lower() in na_values)
    }
    categories: dict[str, Any]
    notes: list[str]
    if not known_categories and all(text.lower() in _BOOLEANS for text in counts):
        categories, notes = {text: _BOOLEANS[text.lower()] for text in counts}, []
    elif declared:
        categories, notes = {text: text for text in counts}, []
    else:
        categories, notes = merge_spellings(counts, "category")
    spellings = np.array(list(categories.values()), dtype=object)
    categories = dict(
        zip(categories, match_classes(spellings, np.array(known_categories, object)), strict=True)
    )
    codes, texts = column.factorized
    return np.fromiter(map(categories.get, texts), dtype=object, count=len(texts))[codes], notes


def _create_column_type(column: FileColumn, values: set[Any]) -> ColumnType:
    """Return a type with the declared categories in their order, followed by the other `values`, sorted."""
    if values and all(isinstance(value, bool) for value in values):
        return ColumnType.from_categories(column.name, [False, True], "boolean")
    categories = dict.fromkeys([*(column.declaration.categories or ()), *sorted(values, key=str)])
    return ColumnType.from_categories(column.name, list(categories))
