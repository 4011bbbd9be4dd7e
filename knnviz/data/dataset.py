"""`Dataset`: validated features and targets, the input of every other package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Ints, Matrix
from knnviz.data.builtin_names import BUILTIN_NAMES
from knnviz.data.schema import Schema
from knnviz.i18n import DeferredText, localize_text


def make_read_only(values: Any) -> Any:
    """Return a read-only view of an array, and anything else unchanged."""
    if not isinstance(values, np.ndarray):
        return values
    view = values.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Dataset:
    points: Matrix
    """(n_rows, n_features): unscaled float64; finite, except for NaN in rows kept by `keep_incomplete`."""
    target: Array
    """(n_rows,): class codes, which are indices into `classes`; for regression, float values."""
    classes: Array | None
    """The distinct labels in sorted order; None for regression."""
    feature_names: tuple[str, ...]
    has_feature_names: bool
    """Whether the feature names come from the input, so that other tables are matched to them by name."""
    target_name: str | None
    rows: Ints
    """(n_rows,): each row's index in the input table, before incomplete rows were dropped."""
    columns: tuple[str, ...] = ()
    """The names of all columns of the input table."""
    categories: tuple[Any, ...] = ()
    """The declared categories of a categorical target, in their declared order, including unused ones."""
    display_names: Mapping[str, str] = field(default_factory=dict)
    """The names that replace labels in figures and text, by `class_keys`."""
    schema: Schema | None = None
    """The original types of the features, if there are category codes or an external model."""
    input_row_count: int = 0
    """The row count of the input table, before incomplete rows were dropped; for a file, a lower bound."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    @property
    def feature_categories(self) -> dict[int, tuple[Any, ...]]:
        """By feature index, the values that the codes 0, 1, ... of each non-numeric feature represent."""
        columns = self.schema.columns if self.schema else ()
        return {index: column.categories for index, column in enumerate(columns) if column.categories}

    @property
    def nominal_features(self) -> dict[int, int]:
        """By feature index, the category count of each feature whose codes have no order or distance."""
        columns = enumerate(self.schema.columns if self.schema else ())
        return {index: len(column.categories) for index, column in columns if column.encoding == "nominal"}

    @property
    def labels(self) -> Array:
        """(n_rows,): the original labels; for regression, the values."""
        return self.target if self.classes is None else self.classes[self.target]

    @cached_property
    def class_keys(self) -> tuple[str, ...]:
        """The `str` of each label, by class code. It identifies a class across data sets."""
        return () if self.classes is None else tuple(map(str, self.classes))

    @property
    def class_names(self) -> tuple[str, ...]:
        """The text that a reader sees for each class, by class code."""
        return tuple(map(localize_text, self._class_names)) if self._is_builtin else self._class_names

    @cached_property
    def _class_names(self) -> tuple[str, ...]:
        names = {**(BUILTIN_NAMES if self._is_builtin else {}), **self.display_names}
        return tuple(names.get(key, key) for key in self.class_keys)

    @property
    def _is_builtin(self) -> bool:
        return isinstance(self.target_name, DeferredText)

    @property
    def display_labels(self) -> Array | None:
        """`classes` for messages: the names if there are any, and otherwise the labels with their type."""
        return (
            np.array(self.class_names, dtype=object) if self.class_names != self.class_keys else self.classes
        )

    @property
    def class_order(self) -> list[int]:
        """The class codes in display order: declared categories first, then any others in sorted order."""
        ranks = {category: rank for rank, category in enumerate(self.categories)}
        labels = [] if self.classes is None else self.classes.tolist()
        return sorted(range(len(labels)), key=lambda code: ranks.get(labels[code], len(ranks)))

    def take_rows(self, rows: Array) -> Self:
        """Return a subset of the rows. `classes` and the codes are unchanged, even for absent classes."""
        rows = np.arange(len(self))[rows]
        # For few features, `take` is several times faster than indexing.
        points = self.points.take(rows, axis=0) if isinstance(self.points, np.ndarray) else self.points[rows]
        return replace(self, points=points, target=self.target[rows], rows=self.rows[rows])

    def select_features(self, columns: Sequence[int]) -> Self:
        """Return a subset of the features."""
        names = tuple(self.feature_names[column] for column in columns)
        schema = self.schema and self.schema.select_columns(columns)
        return replace(self, points=self.points[:, list(columns)], feature_names=names, schema=schema)
