"""Conversion of labels of any type to class codes, or to float values for regression."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import narwhals as nw
import numpy as np

from knnviz._typing import Array, Bools, Ints
from knnviz.data.builtin_names import mark_builtin_name
from knnviz.data.table import Table, as_floats, fill_masked_array, is_missing, wrap_dataframe
from knnviz.errors import InputError
from knnviz.formatting import format_value


class ContinuousTargetError(InputError):
    """A classifier received a continuous target. `problem` is the message without the suggested fix."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}; use plot_regression or KNNRegressor", parameter="y")
        self.problem = problem
        self.args = (problem,)  # unpickling calls the constructor with these

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, eq=False)
class Target:
    values: Array
    """(n_rows,): class codes, with -1 for a missing label; for regression, floats with NaN."""
    classes: Array | None
    name: str | None
    categories: tuple[Any, ...] = ()
    """The declared categories, in their declared order."""

    @property
    def missing(self) -> Bools:
        return np.isnan(self.values) if self.classes is None else self.values < 0

    def take_rows(self, rows: Ints) -> Self:
        """Return a subset of the labeled rows, re-encoded with only the classes that occur in it."""
        if self.classes is None:
            return replace(self, values=self.values[rows])
        present, codes = _encode_labels(self.values[rows])
        return replace(self, values=codes, classes=self.classes[present])

    def insert_missing(self, present: Bools) -> Self:
        """Expand to `len(present)` rows, with a missing label wherever `present` is false."""
        if present.all():
            return self
        values = np.full(len(present), np.nan if self.classes is None else -1)
        values[present] = self.values
        return replace(self, values=values)


def as_target(y: Any, regression: bool | None, name: str | None = None) -> Target:
    """Validate and encode `y`. If `regression` is None, non-integer numbers imply regression."""
    if isinstance(y, Table):
        y, name = y.get_column(0), y.names[0] if y.has_names else None
    y = wrap_dataframe(y)
    if isinstance(y, nw.DataFrame) and y.shape[1] == 1:
        y = y[:, 0]
    target = _convert_column(y, regression, name)
    return target if target.classes is None else replace(target, categories=get_declared_categories(y))


def get_declared_categories(y: Any) -> tuple[Any, ...]:
    """Return the categories that the dtype of `y` declares. A polars Categorical declares none."""
    dtype = getattr(y.to_native() if isinstance(y, nw.Series) else y, "dtype", None)
    categories: Any = getattr(dtype, "categories", None)
    return tuple(categories.to_numpy().tolist()) if hasattr(categories, "to_numpy") else ()


def _convert_column(y: Any, regression: bool | None, name: str | None) -> Target:
    if not isinstance(y, nw.Series):
        return _convert_array(_flatten_labels(y), regression, name)
    # Drop the nulls before conversion, because they would convert integers to floats.
    present = ~y.is_null().to_numpy()
    name = mark_builtin_name(y.name, y.to_native()) if y.name and isinstance(y.name, str) else name
    values = (y if present.all() else y.drop_nulls()).to_numpy()
    return _convert_array(values, regression, name).insert_missing(present)


def _flatten_labels(y: Any) -> Array:
    values = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else fill_masked_array(y)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        received = f"shape {values.shape}" if values.ndim else format_value(y)
        raise InputError(
            f"y must be one label for each row, or the name of a column of X; got {received}", parameter="y"
        )
    return values


def _convert_array(values: Array, regression: bool | None, name: str | None) -> Target:
    subject = f"the target {name!r}" if name else "the target"
    if regression or _is_continuous(values, subject, regression):
        values = as_floats(values, subject, "the values of a regression").copy()
        return Target(_check_finite(values, subject), None, name)
    if values.dtype == object:
        return _convert_objects(values.tolist(), regression, name)
    present = ~np.isnan(values) if values.dtype.kind in "fmM" else np.ones(len(values), dtype=bool)
    classes, codes = _encode_labels(values if present.all() else values[present])
    return Target(codes, classes, name).insert_missing(present)


def _convert_objects(labels: list[Any], regression: bool | None, name: str | None) -> Target:
    """Encode Python objects. One pass hashes them, so that all other work is on the distinct labels."""
    try:
        code_by_label = dict.fromkeys(labels, -1)
    except TypeError as error:
        message = f"each label must be one value, such as a number or a string; got {error}"
        raise InputError(message, parameter="y") from None
    classes = sorted((label for label in code_by_label if not is_missing(label)), key=_get_sort_key)
    code_by_label.update(zip(classes, range(len(classes)), strict=True))
    codes = np.fromiter(map(code_by_label.__getitem__, labels), dtype=np.intp, count=len(labels))
    if classes and all(map(_is_number, classes)) and (numbers := np.array(classes)).dtype != object:
        distinct, present = _convert_array(numbers, regression, name), codes >= 0
        return replace(distinct, values=distinct.values[codes[present]]).insert_missing(present)
    return Target(codes, np.fromiter(classes, dtype=object, count=len(classes)), name)


def _is_continuous(values: Array, subject: str, regression: bool | None) -> bool:
    """Whether `values` has a non-integer float. That is an error if `regression` is False."""
    if values.dtype.kind != "f":
        return False
    non_integers = values[_check_finite(values, subject) > np.floor(values)]
    if len(non_integers) and regression is False:
        raise ContinuousTargetError(
            f"{subject} is continuous (it holds {non_integers[0]:g}), and a classifier needs class labels"
        )
    return len(non_integers) > 0


def _check_finite(values: Array, subject: str) -> Array:
    if np.isinf(values).any():
        value = values[np.isinf(values)][0]
        raise InputError(f"{subject} holds {value}; its values must be finite", parameter="y")
    return values


def _encode_labels(values: Array) -> tuple[Array, Ints]:
    """Return the sorted classes and each value's index in them, without sorting every row."""
    if values.dtype.kind in "bi" and len(values) and int(values.max()) - int(values.min()) <= len(values):
        offsets = values.astype(np.intp) - int(values.min())
        present = np.bincount(offsets) > 0
        classes = (np.flatnonzero(present) + int(values.min())).astype(values.dtype)
        return classes, offsets if present.all() else (np.cumsum(present) - 1)[offsets]
    classes = np.unique(values)
    return classes, np.searchsorted(classes, values)


def _is_number(label: Any) -> bool:
    return isinstance(label, Real | np.bool_)


def _get_sort_key(label: Any) -> tuple[int, Any]:
    """Order numbers by value, then all other labels as text, so that mixed types can be sorted."""
    return (0, label) if _is_number(label) else (1, str(label))
