"""Validation and conversion of training data, test sets and queries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import narwhals as nw
import numpy as np

from knnviz._typing import Bools, Floats, Ints, Matrix
from knnviz.data.column_lookup import Columns, find_column, find_features, match_features
from knnviz.data.dataset import Dataset, make_read_only
from knnviz.data.labels import Target, as_target
from knnviz.data.schema import Schema, infer_encodings
from knnviz.data.table import Table, as_table, is_sparse, wrap_dataframe
from knnviz.errors import InputError, emit_warning
from knnviz.formatting import format_list

type RowFilter = Callable[[Table], Bools]
"""Takes the rows that have a missing feature, and returns a mask of those to keep."""


def as_dataset(
    X: Any,
    y: Any,
    features: Columns | None = None,
    *,
    regression: bool | None = False,
    missing: Literal["drop", "error"] = "drop",
    keep_incomplete: RowFilter | None = None,
    schema: Schema | None = None,
) -> Dataset:
    """Validate features and labels, and return read-only copies of them as floats and class codes.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or SciPy sparse matrix
        One row per point. A 1-D sequence is one feature.
    y : sequence, str or int
        The labels, or the column of `X` that holds them.
    features : sequence of str or int, optional
        Columns of `X`, by name or 0-based index. By default, all but `y`. Text is encoded as
        categories, except in a table that holds `y` and whose `features` are not named.
    regression : bool or None
        Whether `y` holds values and not classes. None: only if it holds non-integer numbers.
    missing : {"drop", "error"}
        Whether a row with a missing value is dropped, with one warning, or raises an error.
    keep_incomplete : callable, optional
        Selects rows to keep although they have a missing feature.
    schema : Schema, optional
        The types of `features`. By default they are inferred.

    Examples
    --------
    >>> data = as_dataset([[7, 7], [3, 4], [1, 4]], ["bad", "good", "good"])
    >>> data.classes.tolist(), data.target.tolist()
    (['bad', 'good'], [0, 1, 1])
    """
    table = _as_nonempty_table(X)
    target_index = _find_target_column(y, table)
    columns = find_features(features, table.names, target_index)
    unnamed_columns = set(columns if features is None else ())
    schema = schema or infer_encodings(table, columns, unnamed_columns, has_target=target_index is not None)
    points, names = _extract_features(table, columns, schema)
    target_name = None
    if target_index is not None:
        target_name = table.names[target_index] if table.has_names else None
        # The table of a dict holds object arrays, which have lost their categorical dtypes.
        column: Any = list(X.values())[target_index] if isinstance(X, Mapping) else None
        y = column if hasattr(column, "dtype") and np.ndim(column) == 1 else table.get_column(target_index)
    target = as_target(y, regression, target_name)
    selected = Table(points, names, table.has_names, table.rows)
    data = drop_incomplete_rows(selected, target, strict=missing == "error", keep_incomplete=keep_incomplete)
    if len(data) < len(target.values):
        emit_warning(describe_dropped_rows(len(data), len(target.values)))
    return replace(data, columns=table.names, schema=schema)


def infer_schema(table: Table, columns: Sequence[int], test_features: Any = None) -> Schema:
    """Return the types of `columns`, with codes also for the categories that only `test_features` has."""
    schema = Schema.from_table(table, columns)
    if test_features is None or all(column.codes is None for column in schema.columns):
        return schema
    test_table = _as_nonempty_table(test_features)
    indices = _match_test_columns(test_table, schema.names, table.has_names, table.names)
    return Schema.from_table(table, columns, [test_table.get_column(index) for index in indices])


def as_test_set(X: Any, y: Any, data: Dataset, keep_incomplete: RowFilter | None = None) -> Dataset:
    """Convert a labeled test set to the features and class codes of the training set `data`.

    Named columns are matched by name. Other tables must have the columns of the training table, or only
    its features.
    """
    table = _as_nonempty_table(X)
    columns = _match_test_columns(table, data.feature_names, data.has_feature_names, data.columns)
    if not (table.has_names and data.has_feature_names) and len(table.names) == len(data.columns):
        table = replace(table, names=data.columns, has_names=data.has_feature_names)
    target_index = _find_target_column(y, table)
    labels = y if target_index is None else table.get_column(target_index)
    points = _encode_features(table, columns, data.schema, copy=False)
    selected = Table(points, data.feature_names, data.has_feature_names)
    test = as_dataset(selected, labels, regression=data.classes is None, keep_incomplete=keep_incomplete)
    if test.classes is not None and data.classes is not None:
        codes = {label: code for code, label in enumerate(data.classes.tolist())}
        for label in test.classes.tolist():
            if label not in codes:
                raise InputError(f"the test class {label!r} is not among the training classes {list(codes)}")
        test = replace(test, target=np.array([codes[label] for label in test.classes.tolist()])[test.target])
    return replace(
        data, points=test.points, target=test.target, rows=test.rows, input_row_count=test.input_row_count
    )


def drop_incomplete_rows(
    table: Table, target: Target, *, strict: bool = False, keep_incomplete: RowFilter | None = None
) -> Dataset:
    """Join float features to their target. Rows with a missing value are dropped, or raise if `strict`."""
    points, row_count = table.cells, table.cells.shape[0]
    if len(target.values) != row_count:
        raise InputError(f"X has {row_count:,} rows but y has {len(target.values):,}; they must match")
    incomplete = _find_incomplete_rows(points, table.names, strict=strict)
    if keep_incomplete and incomplete.any():
        incomplete[incomplete] = ~keep_incomplete(Table(points[incomplete], table.names, table.has_names))
    rows = _select_complete_rows(incomplete | _find_unlabeled_rows(target, strict))
    if len(rows) < row_count:
        points, target = points[rows], target.take_rows(rows)
    rows = rows if table.rows is None else table.rows[rows]
    input_row_count = row_count if table.rows is None else int(table.rows.max()) + 1
    # Results expose these arrays and compute from them lazily.
    points, values, classes, rows = map(make_read_only, (points, target.values, target.classes, rows))
    return Dataset(
        points,
        values,
        classes,
        table.names,
        table.has_names,
        target.name,
        rows,
        categories=target.categories,
        schema=table.schema,
        input_row_count=input_row_count,
    )


def as_points(X: Any) -> Floats:
    """Return the complete rows of unlabeled data as floats, of shape (n_rows, n_features).

    Examples
    --------
    >>> as_points([[1, 2], [3, None]])
    array([[1., 2.]])
    """
    table = _as_nonempty_table(X)
    points, names = _extract_features(table, find_features(None, table.names), copy=False)
    rows = _select_complete_rows(_find_incomplete_rows(points, names, strict=False))
    return points[rows] if len(rows) < points.shape[0] else points


def as_queries(Q: Any, data: Dataset, *, copy: bool = True) -> Matrix:
    """Return one or more query points as an array (n_queries, n_features) with the features of `data`.

    A frame, dict or labeled series is matched by name if the features have names; other columns are
    ignored. A 1-D sequence is one point, unless there is only one feature. `copy=False` allows the result
    to share memory with `Q`.

    Examples
    --------
    >>> data = as_dataset({"a": [0, 1], "b": [0, 1]}, ["no", "yes"])
    >>> as_queries({"b": 7, "a": 3}, data)
    array([[3., 7.]])
    """
    table = as_table(_wrap_single_query(Q, data))
    columns = _match_query_columns(table, data.feature_names, data.has_feature_names)
    queries = _encode_features(table, columns, data.schema, copy=copy)
    _find_incomplete_rows(queries, data.feature_names, strict=True)
    return queries


def _find_target_column(y: Any, table: Table) -> int | None:
    """Return the index of the column that `y` names; None if `y` holds the labels."""
    return find_column(y, table.names) if isinstance(y, str | Integral) else None  # type: ignore[arg-type]


def _match_test_columns(
    table: Table, feature_names: Sequence[str], has_names: bool, training_columns: Sequence[str]
) -> list[int]:
    """Like `_match_query_columns`, but `table` may also have all of `training_columns`, in their order."""
    if not (table.has_names and has_names) and len(table.names) == len(training_columns):
        return match_features(feature_names, training_columns)
    return _match_query_columns(table, feature_names, has_names)


def _match_query_columns(table: Table, feature_names: Sequence[str], has_names: bool) -> list[int]:
    """Return the index in `table` of each feature: by name if both have names, else in order."""
    if has_names and table.has_names:
        return match_features(feature_names, table.names)
    if len(table.names) != len(feature_names):
        names = f" ({format_list(feature_names, 6)})" if has_names else ""
        raise InputError(
            f"a query needs one value for each of the {len(feature_names):,} features{names}; "
            f"got {len(table.names):,}"
        )
    return list(range(len(feature_names)))


def describe_dropped_rows(kept_count: int, row_count: int) -> str:
    """Return the warning text for incomplete rows that were dropped."""
    return f"left out {row_count - kept_count:,} of {row_count:,} rows, which had missing values"


def _select_complete_rows(incomplete: Bools) -> Ints:
    """Return the indices at which `incomplete` is false. There must be at least one."""
    if incomplete.all():
        raise InputError(
            f"each of the {len(incomplete):,} rows has a missing value; at least one must be complete"
        )
    return np.flatnonzero(~incomplete)


def _wrap_single_query(Q: Any, data: Dataset) -> Any:
    """Convert a single point, in any supported form, to a table of one row. Leave tables unchanged."""
    if isinstance(Q, Real) or (isinstance(Q, str) and data.feature_categories):
        return [[Q]]
    if is_sparse(Q):
        return Q.reshape(1, -1) if Q.ndim == 1 else Q
    if isinstance(wrap_dataframe(Q), nw.Series):
        has_labels = hasattr(Q, "index") and all(isinstance(label, str) for label in Q.index)
        Q = Q.to_dict() if has_labels else Q.to_numpy()
    if isinstance(Q, np.ndarray):
        is_1d = Q.ndim == 1
    elif isinstance(Q, Sequence):
        is_1d = not any(np.ndim(item) or isinstance(item, Mapping) for item in Q[:1])
    else:
        is_1d = False
    return [Q] if is_1d and data.n_features > 1 else Q


def _as_nonempty_table(X: Any) -> Table:
    table = as_table(X)
    if not table.cells.shape[0]:
        raise InputError("the data has no rows; at least one is needed")
    return table


def _extract_features(
    table: Table, columns: list[int], schema: Schema | None = None, *, copy: bool = True
) -> tuple[Matrix, tuple[str, ...]]:
    if not columns:
        raise InputError("the data has no features; at least one column of numbers is needed")
    return _encode_features(table, columns, schema, copy=copy), tuple(map(table.names.__getitem__, columns))


def _encode_features(table: Table, columns: list[int], schema: Schema | None, *, copy: bool) -> Matrix:
    return schema.encode_table(table, columns, copy=copy) if schema else table.to_floats(columns, copy=copy)


def _find_incomplete_rows(points: Matrix, names: Sequence[str], *, strict: bool) -> Bools:
    """Mark the rows that hold NaN, or raise if `strict`. Infinity always raises."""
    incomplete = np.zeros(points.shape[0], dtype=bool)
    if np.isfinite(points.data if is_sparse(points) else points).all():
        return incomplete
    if is_sparse(points):
        entries = points.tocoo()
        non_finite = ~np.isfinite(entries.data)
        rows, columns, values = entries.row[non_finite], entries.col[non_finite], entries.data[non_finite]
    else:
        rows, columns = np.divmod(np.flatnonzero(~np.isfinite(points)), points.shape[1])
        values = points[rows, columns]
    if (is_invalid := np.isinf(values) | strict).any():
        index = is_invalid.argmax()
        value = "NaN (missing)" if np.isnan(values[index]) else values[index]
        raise InputError(
            f"row {rows[index]}, column {names[columns[index]]!r} is {value}; it must be a finite number"
        )
    incomplete[rows] = True
    return incomplete


def _find_unlabeled_rows(target: Target, strict: bool) -> Bools:
    """Mark the rows without a target, or raise if `strict`."""
    missing = target.missing
    if strict and missing.any():
        column = f"column {target.name!r}" if target.name else "y"
        message = f"row {missing.argmax()}, {column} is NaN (missing); every row needs a target"
        raise InputError(message, parameter="y")
    return missing
