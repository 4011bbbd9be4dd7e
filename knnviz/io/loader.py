"""Loading labeled data from a file or a built-in data set, with a summary of what was read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.builtin_names import BUILTIN_NAMES
from knnviz.data.column_lookup import Column, Columns, find_column, find_features
from knnviz.data.conversion import as_dataset, drop_incomplete_rows
from knnviz.data.dataset import Dataset
from knnviz.data.encoding_text import describe_encodings
from knnviz.data.labels import Target, as_target
from knnviz.data.schema import ColumnType, Schema, get_schema, infer_encodings
from knnviz.data.table import Table
from knnviz.datasets import BUILT_IN_DATASETS, create_dataset_arrays
from knnviz.errors import InputError
from knnviz.formatting import format_list, format_value
from knnviz.io.column_parsing import FileColumn, create_columns, find_truncated_rows, match_percent_scales
from knnviz.io.feature_parsing import parse_features
from knnviz.io.feature_selection import select_features
from knnviz.io.raw_reader import FileSource, read_cells
from knnviz.io.read_options import ReadOptions
from knnviz.io.table_detection import detect_table
from knnviz.io.target_parsing import match_classes, parse_target
from knnviz.io.target_selection import select_target


@dataclass(frozen=True)
class ColumnLayout:
    """The columns of the target and the features, for matching a table without a header by position."""

    names: tuple[str, ...]
    target_index: int
    feature_indices: tuple[int, ...]
    percent_scales: tuple[int | None, ...]
    """The `FileColumn.percent_scale` of each feature."""

    @property
    def column_count(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class LoadedData:
    """A `Dataset` with its source, and the rows and columns that loading excluded."""

    data: Dataset
    source: FileSource
    layout: ColumnLayout
    dropped_row_count: int
    excluded_columns: dict[str, str]
    """By column name, the reason for its exclusion from the default features."""
    notes: tuple[str, ...]
    """Status lines on skipped rows, merged labels and heuristics. Those naming a keyword are `Message`s."""

    @property
    def X(self) -> Table:
        """The features, as input for the public functions. Unlike a frame, this does not import pandas."""
        data = self.data
        return Table(data.points, data.feature_names, data.has_feature_names, data.rows, data.schema)

    @property
    def y(self) -> Table:
        """The target, as a table of one column."""
        return Table(self.labels[:, None], (self.target_name,), self.data.target_name is not None)

    @property
    def labels(self) -> Array:
        return self.data.labels

    @property
    def target_name(self) -> str:
        return self.data.target_name or f"column {self.layout.target_index}"

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.data.feature_names

    @property
    def row_count(self) -> int:
        return len(self.data)

    def resolve_feature(self, column: Column) -> str:
        """Return the name in `X` of a column, from its name or position in the file."""
        index = find_column(column, self.layout.names)
        if index not in self.layout.feature_indices:
            raise InputError(
                f"column {column!r} is not a feature; the features are {format_list(self.feature_names)}"
            )
        return self.feature_names[self.layout.feature_indices.index(index)]

    def to_dict(self) -> dict[str, Any]:
        """Return the column names and row counts as JSON-compatible values."""
        return {
            "target": self.target_name,
            "features": list(self.feature_names),
            "rows_used": self.row_count,
            "rows_left_out": self.dropped_row_count,
        }

    def get_summary_lines(self) -> list[str]:
        """Return the status lines that a command prints after loading. Some may be `Message`s."""
        classes = self.data.classes
        target_type = "values" if classes is None else f"{len(classes):,} class{'es' * (len(classes) > 1)}"
        drop_reason = " (missing values)" if self.dropped_row_count else ""
        return [
            f"target: {self.target_name} ({target_type})",
            f"features: {format_list(self.feature_names, 20)}",
            f"rows: {self.row_count:,} used, {self.dropped_row_count:,} left out{drop_reason}",
            *(f"left out column {name!r}: {reason}" for name, reason in self.excluded_columns.items()),
            *describe_encodings(self.data),
            *self.notes,
            *(
                f"only one row has the class {format_value(label)}"
                for label in self._find_singleton_classes()
            ),
        ]

    def _find_singleton_classes(self) -> Array:
        """Return up to three classes of one row, if the median class is larger. They are often typos."""
        if self.data.classes is None:
            return np.empty(0)
        counts = np.bincount(self.data.target)
        return self.data.classes[(counts == 1) & (np.median(counts) > 2)][:3]


def load_data(
    source: FileSource,
    target: Column | None = None,
    features: Columns | None = None,
    *,
    regression: bool | None = False,
    sliced: bool = False,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (immutable)
    training_types: Sequence[ColumnType] | None = None,
) -> LoadedData:
    """Load a file or, if no such file exists, the built-in data set named `source`.

    `source`, `target` and `features` are as in `read_table`, and `regression` is as in `as_dataset`. With
    `sliced`, one or two `features` are only the axes of a slice, and the default features are loaded too.
    `training_types` is as in `parse_features`.
    Exclusions are reported by `LoadedData.get_summary_lines`, not as warnings.

    Examples
    --------
    >>> print(*load_data("pens").get_summary_lines(), sep="\\n")
    target: quality (2 classes)
    features: 'durability', 'strength'
    rows: 4 used, 0 left out
    """
    features = None if isinstance(features, list | tuple) and not features else features
    sliced = sliced and isinstance(features, list | tuple) and len(features) <= 2
    if isinstance(source, str) and source != "-" and not Path(source).expanduser().is_file():
        if source.lower() in BUILT_IN_DATASETS:
            return _load_built_in(source.lower(), target, None if sliced else features, regression)
        if source.isalnum() and not Path(source).exists():
            raise InputError(
                f"{source!r} is neither a file nor a built-in data set: {', '.join(BUILT_IN_DATASETS)}"
            )
    return load_file(
        source,
        target,
        features,
        regression=regression,
        sliced=sliced,
        options=options,
        training_types=training_types,
    )


def load_test_data(file: FileSource, data: LoadedData, options: ReadOptions) -> LoadedData:
    """Load a test set for the training `data`. Columns match by name or, if `data` has none, by position."""
    layout, training_set = data.layout, data.data
    regression = training_set.classes is None
    by_name = training_set.has_feature_names
    test = load_data(
        file,
        data.target_name if by_name else layout.target_index,
        data.feature_names if by_name else layout.feature_indices,
        regression=regression,
        options=options,
        training_types=get_schema(training_set).columns,
    )
    if not by_name and test.layout.column_count != layout.column_count:
        raise InputError(
            f"the test rows have {test.layout.column_count} columns; matching by position requires the "
            f"source's {layout.column_count}"
        )
    points = match_percent_scales(test.data.points, test.layout.percent_scales, layout.percent_scales)
    labels = test.labels
    if training_set.classes is not None and test.data.classes is not None:
        labels = np.array(match_classes(test.data.classes, training_set.classes), dtype=object)[
            test.data.target
        ]
    target = as_target(labels, regression, test.data.target_name)
    return replace(test, data=drop_incomplete_rows(replace(test.X, cells=points), target))


def load_file(
    file: FileSource,
    target: Column | None,
    features: Columns | None,
    *,
    regression: bool | None,
    sliced: bool = False,
    options: ReadOptions,
    training_types: Sequence[ColumnType] | None = None,
) -> LoadedData:
    """Load the table in `file`. A `target` or `features` of None is selected automatically."""
    expected_names = [target] if isinstance(target, str) and not target.strip(" -").isdecimal() else []
    table = detect_table(read_cells(file, options), options, expected_names)
    table = table.drop_non_data_rows().trim_columns()
    columns = create_columns(table)
    target_column, feature_columns, notes = _resolve_columns(columns, target, features, regression)
    encoded_target, label_notes = parse_target(target_column, regression)
    notes += label_notes
    excluded_columns: dict[str, str] = {}
    if sliced or not feature_columns:
        candidates = [column for column in columns if column is not target_column]
        feature_columns, excluded_columns = _add_default_features(candidates, feature_columns, encoded_target)

    is_truncated = find_truncated_rows(columns)
    is_usable = ~(is_truncated | encoded_target.missing)
    points, column_types, category_notes = parse_features(feature_columns, is_usable, training_types)
    notes += category_notes
    points[is_truncated] = np.nan
    for row in np.flatnonzero(is_truncated)[:3].tolist():
        notes.append(f"{table.cells.format_location(row)} has too few cells")
    names, has_names = _make_unique_names(feature_columns), table.header is not None
    feature_table = Table(points, names, has_names)
    if any(column_type.categories for column_type in column_types):
        named_types = (replace(column, name=name) for column, name in zip(column_types, names, strict=True))
        feature_table = replace(feature_table, schema=Schema(tuple(named_types), "numpy", has_names))
        infer_encodings(feature_table, range(len(names)))  # enforces the limit on the category count
    data = drop_incomplete_rows(feature_table, encoded_target)
    layout = ColumnLayout(
        names=table.names,
        target_index=target_column.index,
        feature_indices=tuple(column.index for column in feature_columns),
        percent_scales=tuple(column.percent_scale for column in feature_columns),
    )
    return LoadedData(data, file, layout, len(table) - len(data), excluded_columns, (*table.notes, *notes))


def _resolve_columns(
    columns: list[FileColumn], target: Column | None, features: Columns | None, regression: bool | None
) -> tuple[FileColumn, list[FileColumn], list[str]]:
    """Return the target column, the columns of `features` (none if it is None), and notes on the choice."""
    names = columns[0].table.names
    target_index = None if target is None else find_column(target, names)
    feature_indices = [] if features is None else find_features(features, names, target_index)
    feature_columns = [columns[index] for index in feature_indices]
    if target_index is None:
        candidates = [column for column in columns if column not in feature_columns]
        target_column, notes = select_target(candidates, regression, feature_columns)
    else:
        target_column, notes = columns[target_index], []
    for column in [target_column, *feature_columns]:
        if not column.sample:
            raise InputError(f"{column.display_name} is empty; the target and each feature must hold values")
    return target_column, feature_columns, notes


def _add_default_features(
    columns: list[FileColumn], requested: list[FileColumn], target: Target
) -> tuple[list[FileColumn], dict[str, str]]:
    """Return the `requested` and the default features in file order, and the reasons for the exclusions."""
    defaults, excluded_columns = select_features(columns, target)
    features = {*defaults, *requested}
    for column in requested:
        excluded_columns.pop(column.name, None)
    return [column for column in columns if column in features], excluded_columns


def _make_unique_names(columns: list[FileColumn]) -> tuple[str, ...]:
    counts = Counter(column.name for column in columns)
    return tuple(
        f"{column.name} (column {column.index})" if counts[column.name] > 1 else column.name
        for column in columns
    )


def _load_built_in(
    name: str, target: Column | None, features: Columns | None, regression: bool | None
) -> LoadedData:
    points, labels, feature_names, target_name = create_dataset_arrays(name)
    columns = dict(zip(feature_names, np.transpose(points), strict=True)) | {
        target_name: np.asarray(labels, object)
    }
    columns = {BUILTIN_NAMES.get(key, key): values for key, values in columns.items()}  # For translation.
    names = list(columns)
    target_index = len(feature_names) if target is None else find_column(target, names)
    feature_indices = find_features(features, names[:-1] if features is None else names, target_index)
    data = as_dataset(columns, target_index, feature_indices, regression=regression)
    layout = ColumnLayout(tuple(names), target_index, tuple(feature_indices), (None,) * len(feature_indices))
    return LoadedData(data, name, layout, dropped_row_count=0, excluded_columns={}, notes=())
