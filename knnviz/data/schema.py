"""The original types of a table's columns, and the float codes that represent their categories."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self

import narwhals as nw
import numpy as np

from knnviz._typing import Array, Floats, Ints, Matrix
from knnviz.data.labels import get_declared_categories
from knnviz.data.table import Table, as_floats, is_missing
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list, format_value
from knnviz.i18n import localize_number

if TYPE_CHECKING:
    from knnviz.data.dataset import Dataset

type Container = Literal["numpy", "pandas", "polars"]
type Encoding = Literal["numeric", "nominal", "ordinal", "boolean"]

MAX_CATEGORIES = 256  # the neighbor search has one coordinate for each category of a nominal feature
MIN_IDENTIFIER_COUNT = 10  # fewer distinct values do not indicate names or measurements
MEASUREMENT = re.compile(r"[^\w\s]{0,2}\d[\d,]*(?P<fraction>\.\d+)?\s*[^\d\s]{0,8}")  # 5.1 cm, $1,200


@dataclass(frozen=True, eq=False)
class ColumnType:
    """The type of one column, and the floats that represent its values."""

    name: str
    dtype: Any = None
    """The pandas or polars dtype; None for floats, and for columns of other containers."""
    codes: dict[Any, float] | None = None
    """The float for each value; None for a plain numeric column."""
    encoding: Encoding = "numeric"
    """Unless it is "numeric", the codes are 0, 1, 2, ... A number stored as text is its own code."""
    missing_value: Any = None
    """The column's own marker, since encoders distinguish None from NaN."""

    @classmethod
    def from_column(cls, name: str, column: Any, test_column: Any = None) -> Self:
        """Infer the type of an array or a narwhals series. Values of `test_column` get codes too."""
        is_series = isinstance(column, nw.Series)
        dtype = getattr(column.to_native(), "dtype", None) if is_series else None
        is_number = column.dtype.is_numeric() if is_series else column.dtype.kind in "biuf"
        if is_number:
            return cls(name, dtype if is_series and column.dtype.is_integer() else None)
        values = _to_list(column)
        missing_value = next(filter(is_missing, values), np.nan)
        categories = _find_categories(values, name)
        is_boolean = bool(categories) and all(isinstance(value, bool | np.bool_) for value in categories)
        encoding: Encoding = "nominal"
        is_declared = is_series and column.dtype in (nw.Categorical, nw.Enum)
        if is_boolean:
            encoding, categories = "boolean", [False, True]
        elif is_declared and (column.dtype == nw.Enum or getattr(dtype, "ordered", False)):
            encoding, categories = "ordinal", list(get_declared_categories(column))
        elif is_declared:
            observed = set(categories)
            categories = [
                value for value in get_declared_categories(column) if value in observed
            ] or categories
        elif all(isinstance(value, Real) for value in categories):
            return cls(name)
        if test_column is not None:  # Appended, so that a test set changes no other code.
            categories = list(dict.fromkeys(categories + _find_categories(_to_list(test_column), name)))
        if not (is_boolean or is_declared) and (numbers := _convert_to_distinct_floats(categories)):
            return cls(name, dtype, dict(zip(categories, numbers, strict=True)), "numeric", missing_value)
        return replace(
            cls.from_categories(name, categories, encoding), dtype=dtype, missing_value=missing_value
        )

    @classmethod
    def from_categories(cls, name: str, categories: Sequence[Any], encoding: Encoding = "nominal") -> Self:
        """Return the type whose codes are the indices of `categories`."""
        return cls(name, None, {value: float(index) for index, value in enumerate(categories)}, encoding)

    @cached_property
    def categories(self) -> tuple[Any, ...]:
        """The original values, by code; empty for a numeric column."""
        return () if self.encoding == "numeric" else tuple(self.codes or ())

    @property
    def is_boolean(self) -> bool:
        return self.encoding == "boolean"

    @cached_property
    def is_text(self) -> bool:
        """Whether a category cannot be converted to a number."""
        return not all(map(is_number_like, self.categories))

    def encode_column(self, column: Any) -> Floats:
        """Return the floats of an array or a narwhals series, with NaN for missing values."""
        if not self.categories:
            return as_floats(column, f"column {self.name!r}", "features")
        return np.array(
            [np.nan if is_missing(cell) else self.encode_value(cell) for cell in _to_list(column)], float
        )

    def encode_value(self, value: Any, parameter: str | None = None) -> float:
        """Return the code of a category, or raise an `InputError` that is attributed to `parameter`."""
        assert self.codes is not None
        with suppress(KeyError, TypeError):
            return self.codes[value]
        # A command line cannot distinguish 7 from "007", or True from "true".
        text = str(value).capitalize() if self.is_boolean else str(value)
        for category, code in self.codes.items():
            if str(category) == text or (is_number_like(category) and float(category) == value):
                return code
        raise InputError(
            f"{format_value(value)} does not occur in column {self.name!r}; "
            f"its categories are {format_list(list(self.codes))}",
            parameter=parameter,
        )

    def format_code(self, code: float) -> str:
        """Return the original value of `code` as text."""
        categories = {code: category for category, code in (self.codes or {}).items()}
        # + 0 converts -0.0 to 0.0
        return str(categories[code]) if code in categories else localize_number(f"{code + 0:.10g}")

    def decode_column(self, values: Floats, container: Container, dtype: Any) -> Any:
        """Return `values` as a column of `dtype`. They stay floats if it cannot hold them, as on an axis."""
        if self.codes is None:
            return values if dtype is None else _restore_integers(values, container, dtype)
        if (indices := self._find_indices(values)) is None:
            return values
        categories, has_missing = list(self.codes), bool(np.isnan(values).any())
        if container == "polars":
            import polars as pl

            if isinstance(dtype, pl.Enum):
                dtype = pl.Enum(list(dict.fromkeys([*dtype.categories, *categories])))
            return pl.Series(self.name, [*categories, None], dtype).gather(indices)
        cells = np.fromiter([*categories, *[self.missing_value] * has_missing], object)
        if container == "numpy":
            return cells[indices]
        import pandas as pd

        if isinstance(dtype, pd.CategoricalDtype):
            if test_only := [category for category in categories if category not in dtype.categories]:
                dtype = pd.CategoricalDtype([*dtype.categories, *test_only], dtype.ordered)
        elif has_missing and isinstance(dtype, np.dtype) and dtype.kind == "b":
            dtype = object
        elif dtype is None and self.encoding == "ordinal":
            dtype = pd.CategoricalDtype(categories, ordered=True)
        return pd.Series(cells.tolist(), dtype=dtype).take(indices).reset_index(drop=True)

    def _find_indices(self, values: Floats) -> Ints | None:
        """Return each value's index in `codes`, or their count for NaN; None if a value is not a code."""
        codes = np.array([*(self.codes or {}).values(), np.nan])
        order = codes.argsort()
        indices = order[np.searchsorted(codes[order], values)]
        return indices if np.array_equal(codes[indices], values, equal_nan=True) else None


@dataclass(frozen=True, eq=False)
class Schema:
    """The types of the features of a data set."""

    columns: tuple[ColumnType, ...]
    container: Container
    has_names: bool

    @classmethod
    def from_table(cls, table: Table, columns: Sequence[int], test_columns: Sequence[Any] = ()) -> Self:
        """Infer the types of `columns`. `test_columns` are the same columns of a test set, if any."""
        if table.schema and not test_columns:
            return cls(tuple(table.schema.columns[index] for index in columns), "numpy", table.has_names)
        if table.is_numeric_array:
            return cls(tuple(ColumnType(table.names[index]) for index in columns), "numpy", table.has_names)
        container: Container = "numpy"
        if isinstance(table.cells, nw.DataFrame):
            library = table.cells.implementation
            container = "polars" if library.is_polars() else "pandas" if library.is_pandas() else "numpy"
        column_types = (
            ColumnType.from_column(table.names[index], table.get_column(index), test_column)
            for index, test_column in zip(columns, test_columns or [None] * len(columns), strict=True)
        )
        return cls(tuple(column_types), container, table.has_names)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def text_columns(self) -> list[ColumnType]:
        return [column for column in self.columns if column.is_text]

    @property
    def has_arbitrary_codes(self) -> bool:
        """Whether a code differs from the number, if any, that it represents."""
        return any(column.encoding in ("nominal", "ordinal") for column in self.columns)

    def prepend_categories(self, categories_by_name: Mapping[str, Sequence[Any]]) -> Self:
        """Return the schema in which these categories of a nominal column have the first codes."""

        def prepend_to_column(column: ColumnType) -> ColumnType:
            if column.encoding != "nominal" or column.name not in categories_by_name:
                return column
            categories = list(dict.fromkeys([*categories_by_name[column.name], *column.categories]))
            return replace(column, codes=ColumnType.from_categories(column.name, categories).codes)

        return replace(self, columns=tuple(map(prepend_to_column, self.columns)))

    def select_columns(self, indices: Sequence[int]) -> Self:
        return replace(self, columns=tuple(self.columns[index] for index in indices))

    def encode_table(self, table: Table, indices: Sequence[int], *, copy: bool = True) -> Matrix:
        """Like `Table.to_floats`, with category codes. `indices` locates each of `columns` in `table`."""
        if not any(column.categories for column in self.columns):
            return table.to_floats(indices, copy=copy)
        pairs = zip(self.columns, indices, strict=True)
        return np.column_stack([column.encode_column(table.get_column(index)) for column, index in pairs])

    def decode_points(self, points: Floats, container: Container, names: Sequence[str] | None = None) -> Any:
        """Return a copy of `points`, shape (n, columns), with the original values and dtypes."""
        if container == "numpy" and not self.text_columns:
            points = points.copy()
            for column, values in zip(self.columns, points.T, strict=True):
                if column.encoding in ("nominal", "ordinal"):
                    values[:] = np.interp(
                        values, range(len(column.categories)), np.array(column.categories, float)
                    )
            return points
        columns = [
            column.decode_column(values, container, column.dtype if container == self.container else None)
            for column, values in zip(self.columns, points.T.copy(), strict=True)
        ]
        if container == "numpy":
            return np.stack(columns, axis=1, dtype=object)
        # scikit-learn rejects a subclass of `str`, such as `DeferredText`.
        columns_by_name = dict(zip(map(str, names or self.names), columns, strict=True))
        if container == "polars":
            import polars as pl

            return pl.DataFrame(columns_by_name, nan_to_null=True)
        import pandas as pd

        return pd.DataFrame(columns_by_name)


def get_schema(data: Dataset) -> Schema:
    """Return the types of the features of `data`: all floats, unless it has a schema."""
    return data.schema or Schema(tuple(map(ColumnType, data.feature_names)), "numpy", data.has_feature_names)


def infer_encodings(
    table: Table, columns: Sequence[int], unnamed_columns: Collection[int] = (), *, has_target: bool = False
) -> Schema | None:
    """Return the types of `columns` for knnviz's own model; None if all of them are numbers.

    The user did not name `unnamed_columns` as features. Text in them is an error if `table` also holds the
    target, or if it resembles identifiers or measurements.
    """
    if table.is_numeric_array:
        return None
    schema, column_types = Schema.from_table(table, columns), []
    for index, column_type in zip(columns, schema.columns, strict=True):
        if column_type.categories and not table.schema:
            column, is_unnamed = table.get_column(index), index in unnamed_columns
            cells = [cell for cell in _to_list(column) if not is_missing(cell)]
            is_declared = isinstance(column, nw.Series) and column.dtype == nw.Categorical
            is_inferred = column_type.encoding == "nominal" and not is_declared
            if is_inferred and _holds_invalid_numbers(column_type.categories, cells):
                column_type = ColumnType(column_type.name)  # Its conversion names the first invalid cell.
            elif (
                is_unnamed and column_type.is_text and (has_target or (is_inferred and _is_free_text(cells)))
            ):
                example = next(cell for cell in cells if not is_number_like(cell))
                row_index = list(map(str, _to_list(column))).index(str(example))
                raise InputError(
                    t"column {column_type.name!r} holds text such as {format_value(example)} "
                    t"(row {row_index}); features must be numbers, "
                    t"unless you name them in {Parameter('features')}"
                    t"{'' if has_target else ' or give them a categorical dtype'}",
                    parameter="features",
                )
        if column_type.encoding == "nominal" and len(column_type.categories) > MAX_CATEGORIES:
            raise InputError(
                f"column {column_type.name!r} has {len(column_type.categories):,} categories; the limit for "
                f"a feature is {MAX_CATEGORIES}: omit the column, or merge its rare categories",
                parameter="features",
            )
        column_types.append(column_type if column_type.categories else ColumnType(column_type.name))
    has_categories = any(column_type.categories for column_type in column_types)
    return replace(schema, columns=tuple(column_types)) if has_categories else None


def _holds_invalid_numbers(categories: Sequence[Any], cells: list[Any]) -> bool:
    """Whether a column holds objects such as dates, or numbers in at least half of its `cells`."""
    if not all(isinstance(value, str | Real) for value in categories):
        return True
    numbers = set(filter(is_number_like, categories))
    return 2 * sum(cell in numbers for cell in cells) >= len(cells)


def _is_free_text(cells: list[Any]) -> bool:
    """Whether nearly all `cells` are distinct, as names are, or most values are numbers with a unit."""
    values = set(cells)
    matches = [match for value in values if (match := MEASUREMENT.fullmatch(str(value).strip()))]
    has_many_values = len(values) >= MIN_IDENTIFIER_COUNT
    if 2 * len(matches) > len(values) and (has_many_values or any(match["fraction"] for match in matches)):
        return True
    return has_many_values and len(values) > 0.9 * len(cells)


def _to_list(column: Any) -> list[Any]:
    return column.to_list() if isinstance(column, nw.Series) else column.tolist()


def _find_categories(values: list[Any], name: str) -> list[Any]:
    """Return the distinct values, in an order that does not depend on that of the rows."""
    try:
        distinct = set(values)
    except TypeError as error:
        raise InputError(
            f"each cell of column {name!r} must be a number or a category; got {error}"
        ) from None
    present = [value for value in distinct if not is_missing(value)]
    return sorted(
        present, key=lambda value: (0, value, "") if isinstance(value, Real) else (1, 0, str(value))
    )


def _convert_to_distinct_floats(categories: list[Any]) -> list[float] | None:
    numbers = [float(category) for category in categories if is_number_like(category)]
    return numbers if len(set(numbers)) == len(categories) else None


def is_number_like(value: Any) -> bool:
    """Whether `value` converts to a float."""
    try:
        float(value)
    except TypeError, ValueError:
        return False
    return True


def _restore_integers(values: Floats, container: Container, dtype: Any) -> Array | Any:
    """Cast `values` to the integer `dtype` of `container` if that changes none of them."""
    if (values % 1 > 0).any():
        return values
    if container == "polars":
        import polars as pl

        restored = pl.Series(values, nan_to_null=True).cast(dtype, strict=False)
    else:
        import pandas as pd

        try:
            restored = pd.Series(values).astype(dtype)
        except TypeError, ValueError:
            return values
    return restored if np.array_equal(restored.to_numpy(), values, equal_nan=True) else values
