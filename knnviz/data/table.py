"""`Table`: a common interface to arrays, sparse matrices and data frames, with conversion to floats."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from knnviz._typing import Array, Floats, Ints, Matrix
from knnviz.data.builtin_names import mark_builtin_name
from knnviz.errors import InputError
from knnviz.formatting import format_value
from knnviz.i18n import DeferredText, translate

if TYPE_CHECKING:
    from knnviz.data.schema import Schema


@dataclass(frozen=True, eq=False)
class Table:
    cells: Any
    """A 2-D array, a sparse matrix or a narwhals frame."""
    names: tuple[str, ...]
    has_names: bool
    """Whether `names` come from the input, and are not generated."""
    rows: Ints | None = None
    """Each row's index in the source file, if rows of that file were dropped."""
    schema: Schema | None = None
    """The types of the columns, if `cells` is a float array that holds category codes."""
    series: Mapping[int, Any] = field(default_factory=dict)
    """By column index, the narwhals series whose dtype `cells` has lost."""

    @property
    def is_numeric_array(self) -> bool:
        """Whether `cells` is an array or a sparse matrix of numbers that are not category codes."""
        return not (self.schema or isinstance(self.cells, nw.DataFrame)) and self.cells.dtype.kind in "biuf"

    def get_column(self, index: int) -> Any:
        """Return one column without conversion: an array or a narwhals series."""
        if index in self.series:
            return self.series[index]
        if self.schema:
            return self.schema.columns[index].decode_column(self.cells[:, index], "numpy", None)
        return self.cells[:, [index]].toarray().ravel() if is_sparse(self.cells) else self.cells[:, index]

    def to_floats(self, columns: Sequence[int], *, copy: bool = True) -> Matrix:
        """Return (n_rows, len(columns)) float64 values, NaN if missing. `copy=False` allows shared memory."""
        selects_all = list(columns) == list(range(len(self.names)))
        if is_sparse(self.cells):
            return (self.cells.copy() if copy else self.cells) if selects_all else self.cells[:, columns]
        if self.is_numeric_array:
            cells = self.cells if selects_all else self.cells.take(columns, axis=1)
            return np.array(cells, dtype=np.float64, order="C", copy=(copy and selects_all) or None)
        transposed = np.empty((len(columns), len(self.cells)))
        for output, index in zip(transposed, columns, strict=True):
            output[:] = as_floats(self.get_column(index), f"column {self.names[index]!r}", "features")
        return np.ascontiguousarray(transposed.T)


def as_table(X: Any) -> Table:
    """Wrap an array, a list of rows, a dict of columns, a frame, a series or a sparse matrix."""
    if isinstance(X, Table):
        return X
    if is_sparse(X):
        return _wrap_sparse_matrix(X)
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = {name: [row.get(name) for row in X] for name in X[0]}
    if isinstance(X, Mapping):
        return _wrap_column_dict(X)
    wrapped = wrap_dataframe(X)
    if isinstance(wrapped, nw.Series):
        return _wrap_column_dict({wrapped.name or 0: X})
    if isinstance(wrapped, nw.DataFrame):
        return _create_table(wrapped, wrapped.columns)
    cells = _convert_to_2d_array(X)
    return _create_table(cells, range(cells.shape[1]))


def wrap_dataframe(value: Any) -> Any:
    """Wrap a data frame or series in narwhals; return any other value unchanged."""
    if isinstance(value, np.ndarray):
        return value
    try:
        return nw.from_native(value, eager_only=True, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        names = list(value.columns)
        duplicate = format_value(next(name for name in names if names.count(name) > 1))
        raise InputError(f"two columns are called {duplicate}; column names must be unique") from None


def as_floats(values: Any, subject: str, role: str) -> Floats:
    """Convert one column to float64, or raise an `InputError` for its first non-numeric value.

    The message has the form "<subject> holds ...; <role> must be numbers".
    """
    cells = values.to_numpy() if isinstance(values, nw.Series) else values
    if cells.dtype.kind in "biuf":
        return np.asarray(cells, dtype=np.float64)
    if cells.dtype.kind not in "OUST":
        raise InputError(f"{subject} holds {cells.dtype} values such as {cells[0]}; {role} must be numbers")
    try:
        return cells.astype(np.float64)
    except TypeError, ValueError:
        return np.array([_convert_cell(cell, row, subject, role) for row, cell in enumerate(cells.tolist())])


def is_missing(value: Any) -> bool:
    """Whether a single value is None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def is_sparse(value: Any) -> bool:
    """Whether `value` is a SciPy sparse matrix, without importing SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def fill_masked_array(values: Any) -> Array:
    """Convert `values` to an array, with None for the masked entries of a masked array."""
    if hasattr(values, "filled") and hasattr(values, "mask"):
        return np.where(values.mask, np.array(None), values.data)
    return np.asarray(values)


def _convert_cell(cell: Any, row: int, subject: str, role: str) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell)
    except TypeError, ValueError:
        kind = "text" if isinstance(cell, str) else "values"
        raise InputError(
            f"{subject} holds {kind} such as {format_value(cell)} (row {row}); {role} must be numbers"
        ) from None


def _convert_to_2d_array(X: Any) -> Array:
    try:
        cells = fill_masked_array(X)
    except ValueError:
        raise InputError("the rows differ in length; each must have one number for each feature") from None
    if cells.dtype.kind == "U" and not isinstance(X, np.ndarray):
        cells = np.asarray(X, dtype=object)  # otherwise one text column converts all numbers to text
    if cells.ndim not in (1, 2):
        received = f"an array of shape {cells.shape}" if cells.ndim else format_value(X)
        raise InputError(f"the data must be a 1-D or 2-D array, a list of rows or a frame; got {received}")
    return cells[:, None] if cells.ndim == 1 else cells


def _wrap_sparse_matrix(X: Any) -> Table:
    from scipy.sparse import csr_array

    cells = csr_array(X.reshape(-1, 1) if X.ndim == 1 else X, dtype=np.float64)
    if not cells.has_canonical_format:
        cells = cells.copy()
        cells.sum_duplicates()
    return _create_table(cells, range(cells.shape[1]))


def _wrap_column_dict(X: Mapping[Any, Any]) -> Table:
    columns = [np.atleast_1d(np.asarray(values, dtype=object)) for values in X.values()]
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        lengths = format_value([len(column) for column in columns])
        raise InputError(f"the values of a dict must be 1-D columns of equal length; got lengths {lengths}")
    wrapped = enumerate(map(wrap_dataframe, X.values()))
    series = {
        index: column
        for index, column in wrapped
        if isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum)
    }
    return replace(_create_table(np.stack(columns, axis=1), list(X)), series=series)


def _create_table(cells: Any, labels: Sequence[Any]) -> Table:
    # The labels 0, 1, 2, ... do not count as names, even in a frame.
    if list(labels) == list(range(len(labels))):
        return Table(cells, _generate_feature_names(len(labels)), has_names=False)
    if isinstance(cells, nw.DataFrame) and not all(isinstance(label, str) for label in labels):
        cells = wrap_dataframe(cells.to_native().set_axis(list(map(str, labels)), axis=1))
    source = cells.to_native() if isinstance(cells, nw.DataFrame) else None
    return Table(cells, tuple(mark_builtin_name(label, source) for label in labels), has_names=True)


class _FeatureName(DeferredText):
    """The name "feature 3". It stores no function, since sparse data may have millions of features."""

    def generate_text(self) -> str:
        index = int(self.removeprefix("feature "))
        return translate(t"feature {index}")


@lru_cache(maxsize=2)
def _generate_feature_names(count: int) -> tuple[str, ...]:
    """Return names for unnamed columns. Cached: for images and text, this takes longer than a search."""
    return tuple(_FeatureName(f"feature {index}") for index in range(count))
