"""Slices: the values at which they hold the features that are not their axes, and their captions."""

from collections.abc import Mapping, Sequence

import numpy as np

from knnviz._typing import Floats
from knnviz.data.dataset import Dataset
from knnviz.data.schema import ColumnType, get_schema
from knnviz.formatting import SEMICOLON, join_parts
from knnviz.i18n import defer_text, translate, translate_plural
from knnviz.projections.base import Plane, get_axis_categories

MAX_LEVEL_COUNT = 10  # a column with at most this many values, each repeated on average, is discrete
type Assignments = list[tuple[str, ColumnType, float]]

MAX_CAPTION_VALUES = 6  # held values that a caption lists


def create_slice_plane(data: Dataset, axis_columns: Sequence[int], at: Mapping[int, float]) -> Plane:
    """Return the plane of two features, or the line of one. Others are held at `at` or typical values."""
    column_types = get_schema(data).columns
    default_columns = sorted(set(range(data.n_features)).difference(axis_columns, at))
    # Booleans may be a one-hot group, so they are selected jointly with the other binary columns.
    modes = {
        column: _compute_mode(data.points[:, column])
        for column in default_columns
        if column_types[column].codes and not column_types[column].is_boolean
    }
    numeric_columns = [column for column in default_columns if column not in modes]
    medians, row_values = compute_held_values(data.points, numeric_columns, at)
    modes |= {column: medians.pop(column) for column in list(medians) if column_types[column].is_boolean}
    origin = np.zeros(data.n_features)
    for values in (modes, medians, row_values, at):
        origin[list(values)] = list(values.values())
    axes = np.zeros((2, data.n_features))
    axes[range(len(axis_columns)), axis_columns] = 1
    names = [data.feature_names[column] for column in axis_columns] + [""]
    assignments = list(zip(data.feature_names, column_types, origin, strict=True))
    groups = ([assignments[column] for column in group] for group in (at, sorted(modes), row_values, medians))
    kind = "slice" if len(axis_columns) == 2 else "line"
    return Plane(
        kind,
        (names[0], names[1]),
        origin,
        axes,
        axes.T,
        defer_text(_describe_slice, *groups),
        axis_categories=get_axis_categories(data, axis_columns),
    )


def compute_held_values(
    points: Floats, columns: Sequence[int], at: Mapping[int, float]
) -> tuple[dict[int, float], dict[int, float]]:
    """Return held values for `columns`, by column index: the medians, and the values taken from a row.

    Binary columns are taken jointly from one row, since the medians of a one-hot group can all be 0.
    """
    medians, binary_columns = {}, []
    for index in [*at, *columns]:
        values = np.sort(points[~np.isnan(points[:, index]), index])
        level_count = 1 + np.count_nonzero(values[1:] != values[:-1])
        if index not in at:
            medians[index] = _compute_median(values, int(level_count))
        if level_count == 2:
            binary_columns.append(index)
    joint_values = _select_binary_values(points, binary_columns, at) if binary_columns else {}
    row_values = {
        index: value for index, value in joint_values.items() if index not in at and value != medians[index]
    }
    return {index: value for index, value in medians.items() if index not in row_values}, row_values


def _describe_slice(
    explicit: Assignments, modes: Assignments, row_values: Assignments, medians: Assignments
) -> str:
    """Return the caption text from the assignments, such as "width = 3", for each kind of held value."""
    parts = [_format_assignments(explicit[:MAX_CAPTION_VALUES])] if explicit else []
    available = MAX_CAPTION_VALUES - len(explicit)
    if (count := -available) > 0:
        parts.append(translate(t"{count:,} more as given"))
    if (count := len(modes)) > max(1, available):
        parts.append(
            translate_plural(
                t"the mode of {count:,} categorical feature",
                t"the modes of {count:,} categorical features",
                count,
            )
        )
    elif values := _format_assignments(modes):
        parts.append(translate(t"{values} (modes)") if count > 1 else translate(t"{values} (mode)"))
        available -= count
    if (count := len(row_values)) > max(2, available):
        parts.append(
            translate_plural(
                t"{count:,} binary feature as in a typical row",
                t"{count:,} binary features as in a typical row",
                count,
            )
        )
    elif values := _format_assignments(row_values):
        parts.append(translate(t"{values} (as in a typical row)"))
    if (count := len(medians)) > max(1, available - len(row_values)):
        parts.append(
            translate_plural(
                t"the median of {count:,} other feature", t"the medians of {count:,} other features", count
            )
        )
    elif values := _format_assignments(medians):
        parts.append(translate(t"{values} (medians)") if count > 1 else translate(t"{values} (median)"))
    values = join_parts(parts, SEMICOLON)
    return values and translate(t"Slice at {values}")


def _format_assignments(assignments: Assignments) -> str:
    return join_parts(
        join_parts([name, column_type.format_code(value)], " = ") for name, column_type, value in assignments
    )


def _compute_mode(values: Floats) -> float:
    """Return the most frequent value other than NaN; among equally frequent ones, the smallest."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return float(levels[counts.argmax()]) if len(levels) else np.nan


def _compute_median(sorted_values: Floats, level_count: int) -> float:
    """Return the median; for a discrete column the lower median, which is one of its values."""
    if not len(sorted_values):
        return np.nan
    lower, upper = sorted_values[[(len(sorted_values) - 1) // 2, len(sorted_values) // 2]]
    has_few_levels = level_count <= max(2, min(MAX_LEVEL_COUNT, len(sorted_values) / 2))
    is_discrete = has_few_levels or np.array_equal(sorted_values, np.floor(sorted_values))
    return float(lower if is_discrete else (lower + upper) / 2)


def _select_binary_values(points: Floats, columns: list[int], at: Mapping[int, float]) -> dict[int, float]:
    """Return the values of the row that matches `at` best and then agrees with the most other rows."""
    values = points[:, columns]
    frequencies = np.zeros(len(points), np.intp)
    matches = np.zeros(len(points), np.intp)
    for index, column in zip(columns, values.T, strict=True):
        for level in (np.nanmin(column), np.nanmax(column)):
            frequencies += (column == level) * np.count_nonzero(column == level)
        matches += column == at.get(index, np.nan)
    is_best = matches == matches.max()
    candidates = values[is_best & (frequencies == frequencies[is_best].max())]
    for index in range(len(columns)):  # The lexicographic minimum does not depend on row order.
        column = np.nan_to_num(candidates[:, index], nan=np.inf)
        candidates = candidates[column == column.min()]
    return dict(zip(columns, candidates[0].tolist(), strict=True))
