"""Reading the rows to predict, and writing them back with their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from knnviz._typing import Array, Bools, Floats
from knnviz.atomic_write import PathLike
from knnviz.data.column_lookup import match_features, normalize_name
from knnviz.data.schema import ColumnType, get_schema
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list
from knnviz.io.column_parsing import (
    FileColumn,
    collect_decimal_marks,
    create_columns,
    find_truncated_rows,
    match_percent_scales,
)
from knnviz.io.feature_parsing import parse_categories
from knnviz.io.loader import LoadedData
from knnviz.io.number_formats import convert_to_numbers, convert_to_text, copy_values
from knnviz.io.raw_reader import FileSource, read_cells
from knnviz.io.read_options import ReadOptions
from knnviz.io.table_detection import RawTable, detect_table
from knnviz.io.writer import get_table_format, write_table


@dataclass(frozen=True, eq=False)
class PredictionInput:
    """A table of rows to predict, whose columns are matched to the features of the training data."""

    queries: Floats
    """The complete rows, of shape (n_queries, n_features), in the feature order of `training_data`."""
    is_complete: Bools
    """The mask of the table's rows that are in `queries`."""
    notes: tuple[str, ...]
    source: FileSource
    training_data: LoadedData
    columns: list[FileColumn]
    feature_columns: list[FileColumn]

    def get_summary_lines(self) -> list[str]:
        """Return the status lines that a command prints."""
        counts = f"new rows: {len(self.queries):,} labelled, {int((~self.is_complete).sum()):,} left empty"
        return [counts, *self.notes]

    def write(self, path: PathLike | None, predictions: Array, vote_fractions: Floats | None = None) -> None:
        """Write all input rows with their `predictions` and `vote_fractions`, of shape (n_queries,)."""
        to_workbook = get_table_format(path, self.source, self.training_data.source) == "xlsx"
        table = self.columns[0].table
        decimal_comma = collect_decimal_marks(self.columns) == {","} and not to_workbook
        results = {f"predicted {self.training_data.data.target_name or 'label'}": predictions}
        if vote_fractions is not None:
            results["vote share"] = np.round(vote_fractions, 6)
        categorical = self.training_data.data.feature_categories
        features = {column for index, column in enumerate(self.feature_columns) if index not in categorical}
        columns = [
            _copy_column(column, to_workbook, is_feature=column in features) for column in self.columns
        ]
        columns += [self._expand_to_rows(values, decimal_comma) for values in results.values()]
        names = table.header or table.names
        header = [*names, *(_make_unique_name(name, names) for name in results)]
        write_table(path, header, columns, separator=";" if table.cells.separator == ";" else ",")

    def _expand_to_rows(self, values: Array, decimal_comma: bool) -> list[Any]:
        """Return one cell per input row from one value per query, with None for the incomplete rows."""
        cells = np.full(len(self.is_complete), None)
        cells[self.is_complete] = values
        return [
            str(cell).replace(".", ",") if decimal_comma and isinstance(cell, float) else cell
            for cell in cells
        ]


def read_prediction_input(file: FileSource, data: LoadedData, options: ReadOptions) -> PredictionInput:
    """Read the rows to predict with a model of the training `data`.

    Columns are matched by name if both tables have a header, and otherwise by position.

    Examples
    --------
    >>> import io
    >>> from knnviz.io.loader import load_data
    >>> file = io.StringIO("id,strength,durability\\n007,7,3\\n008,,3\\n")
    >>> prediction_input = read_prediction_input(file, load_data("pens"), ReadOptions())
    >>> prediction_input.write("-", np.array(["GOOD"]), np.array([0.75]))
    id,strength,durability,predicted quality,vote share
    007,7,3,GOOD,0.75
    008,,3,,
    """
    table = _read_raw_table(file, data, options)
    if table.header and data.data.has_feature_names:
        table = table.trim_columns()
        feature_indices = match_features(data.feature_names, table.names)
    else:
        table, feature_indices = _match_by_position(table, data)
    columns = create_columns(table)
    for column in columns:  # all columns are copied to the output
        column.check_calculated()
    features = [columns[index] for index in feature_indices]
    parsed = list(map(_parse_feature, features, get_schema(data.data).columns, strict=True))
    points = np.stack([values for values, _ in parsed], axis=1)
    percent_scales = [column.percent_scale for column in features]
    points = match_percent_scales(points, percent_scales, data.layout.percent_scales)
    is_complete = np.isfinite(points).all(axis=1) & ~find_truncated_rows(features)
    invalid_cell_notes = [note for _, notes in parsed for note in notes]
    if invalid_cell_notes and not is_complete.any():
        raise InputError(f"none of the new rows can be labelled: {invalid_cell_notes[0]}")
    notes = (*table.notes, *invalid_cell_notes[:3])
    return PredictionInput(points[is_complete], is_complete, notes, file, data, columns, features)


def _parse_feature(column: FileColumn, column_type: ColumnType) -> tuple[Floats, list[str]]:
    """Return the numbers or codes of `column`, with NaN for invalid cells, and notes on those cells."""
    if not column_type.categories:
        notes = (
            [f"{column.describe_invalid_cell()}, which is not a finite number"]
            if column.invalid_cells
            else []
        )
        return column.numbers, notes
    values, _ = parse_categories(column, column_type.categories)
    codes, notes = {}, []
    for value in dict.fromkeys(values.tolist()):
        try:
            codes[value] = np.nan if value is None else column_type.encode_value(value)
        except InputError as error:
            codes[value] = np.nan
            notes.append(str(error))
    return np.array([codes[value] for value in values.tolist()]), notes


def _read_raw_table(file: FileSource, data: LoadedData, options: ReadOptions) -> RawTable:
    expected_names = data.feature_names if data.data.has_feature_names else ()
    table = detect_table(read_cells(file, options), options, expected_names, keep_all_rows=True)
    is_single_feature = not table.header and len(expected_names) == 1
    if is_single_feature and normalize_name(expected_names[0]) in map(normalize_name, table.title_lines[-1:]):
        table = _merge_columns(table)
    # Blank lines are dropped, but a row of empty cells above the last filled row is an incomplete row.
    is_filled = table.is_filled.any(axis=1)
    is_row = is_filled | (table.cells.widths > 1) | (len(table.names) == 1) | table.cells.is_workbook
    is_row[np.flatnonzero(is_filled)[-1] + 1 :] = False
    return table if is_row.all() else replace(table, cells=table.cells.select_rows(is_row))


def _merge_columns(table: RawTable) -> RawTable:
    """Rejoin each row under the last title line. Below the only feature's name, 1,5 is a single number."""
    rows = zip(table.cells.text[:].tolist(), table.cells.widths, strict=True)
    joined = [[(table.cells.separator or " ").join(row[:width])] for row, width in rows]
    cells = table.cells.replace_text(np.array(joined, dtype=object), table.cells.widths.clip(max=1))
    return replace(table, cells=cells, header=table.title_lines[-1:], notes=cells.notes)


def _match_by_position(table: RawTable, data: LoadedData) -> tuple[RawTable, list[int]]:
    """Return the trimmed table and the index of each feature in it.

    The table may have all columns of the training data, all but the target, or only the features.
    """
    layout = data.layout
    indices_by_width = {
        len(layout.feature_indices): list(range(len(layout.feature_indices))),
        layout.column_count - 1: [index - (index > layout.target_index) for index in layout.feature_indices],
        layout.column_count: list(layout.feature_indices),
    }
    untrimmed = replace(table, cells=table.cells.select_columns(0, int(table.cells.widths.max())))
    has_valid_width = (
        not table.header and not table.cells.is_workbook and len(untrimmed.names) in indices_by_width
    )
    table = untrimmed if has_valid_width else table.trim_columns()
    width, feature_names = len(table.names), format_list(data.feature_names, 6)
    if width not in indices_by_width:
        raise InputError(
            f"the new rows have {width} columns; matching by position requires the source's "
            f"{layout.column_count}, with or without its target, or only {feature_names}"
        )
    indices = indices_by_width[width]
    if len(indices) == width and indices != sorted(indices):
        raise InputError(
            t"the new rows' {width} columns are matched by position, and may be in the order of the source "
            t"or of {Parameter('features')}, {feature_names}; list the features in the source's order",
            parameter="features",
        )
    return table, indices


def _copy_column(column: FileColumn, to_workbook: bool, *, is_feature: bool) -> list[Any]:
    """Return output cells that display as the input cells of `column` did."""
    cells = column.table.cells
    if cells.is_workbook:
        return copy_values(cells, column.index) if to_workbook else convert_to_text(cells, column.index)
    texts = cells.text[:, column.index].tolist()
    if not to_workbook or not (is_feature or column.is_numeric):
        return texts
    try:
        return convert_to_numbers(texts, column.numbers.tolist(), is_feature=is_feature)
    except InputError:  # an ambiguous number, such as 1,234, stays text
        return texts


def _make_unique_name(name: str, existing_names: Sequence[str]) -> str:
    """Return `name`, with the lowest available numeric suffix if it is among `existing_names`."""
    existing = set(map(normalize_name, existing_names))
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if normalize_name(candidate) not in existing)
