"""The views of a model with categorical features, which a slice holds fixed and other views cannot show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knnviz.data.column_lookup import match_features, restore_feature_names
from knnviz.data.schema import Schema, is_number_like
from knnviz.data.table import Table, is_sparse
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list, format_value
from knnviz.mesh.introspection import has_category_encoder
from knnviz.mesh.predictors import Predictor
from knnviz.projections.slice_values import MAX_LEVEL_COUNT

MAX_REASON_LENGTH = 200


@dataclass(frozen=True, eq=False)
class SliceConstraints:
    """What the types of an external model's columns imply for its view."""

    schema: Schema
    encodes_categories: bool

    @property
    def requires_slice(self) -> bool:
        """Whether the default view is a slice, since a fitted plane would interpolate between categories."""
        return self.encodes_categories or bool(self.schema.text_columns)

    @cached_property
    def categorical_columns(self) -> list[int]:
        """The columns that cannot vary continuously. For a numeric model, a boolean is just a number."""
        indices = [index for index, column in enumerate(self.schema.columns) if column.codes is not None]
        return indices if self.requires_slice else []

    def select_axes(self, table: Table, columns: Sequence[int], candidates: Sequence[int]) -> list[int]:
        """Return the first two numeric `candidates`, which index `columns`, preferring many-valued ones.

        A numeric column with few values, such as a year or a ticket class, is often encoded as a category.
        """

        def is_discrete(index: int) -> bool:
            values = table.to_floats([columns[index]], copy=False)
            return len(np.unique(values.data if is_sparse(values) else values)) <= MAX_LEVEL_COUNT

        numeric_candidates = [index for index in candidates if index not in self.categorical_columns]
        return sorted(sorted(numeric_candidates, key=is_discrete)[:2]) or list(candidates[:2])

    def check_view(self, view: Any, axes: Sequence[int]) -> None:
        """Raise `InputError` unless `view` is a slice whose `axes` are numbers or have bands."""
        names, categorical_columns = self.schema.names, self.categorical_columns
        if categorical_columns and not (isinstance(view, str) and view == "slice"):
            received = repr(view) if isinstance(view, str) else "coordinates"
            raise InputError(
                t"the categorical column {names[categorical_columns[0]]!r} cannot be interpolated, "
                t"so it requires {Parameter('view', 'slice')}; got {received}",
                parameter="view",
            )
        if categorical_axes := [
            index
            for index in axes
            if index in categorical_columns and not self.schema.columns[index].categories
        ]:
            numeric_names = [name for index, name in enumerate(names) if index not in categorical_columns]
            raise InputError(
                t"the axes must be numeric features ({format_list(numeric_names) or 'the model has none'}); "
                t"got the categorical column {names[categorical_axes[0]]!r}: pass it in {Parameter('at')}",
                parameter="features",
            )


def find_shared_columns(
    models: Iterable[Any], table: Table, all_columns: list[int], requested_columns: list[int] | None
) -> list[int] | None:
    """Return the columns that `models`, fitted or not, take together; None if none takes categories."""
    column_types = Schema.from_table(table, all_columns).columns
    categorical_columns = {i for i, type_ in zip(all_columns, column_types, strict=True) if type_.codes}
    text_columns = {i for i, type_ in zip(all_columns, column_types, strict=True) if type_.is_text}
    shared_columns, takes_categories = set(requested_columns or ()), False
    for model in models:
        names, has_encoder = getattr(model, "feature_names_in_", None), has_category_encoder(model)
        if names is not None and table.has_names:
            columns = match_features(restore_feature_names(names, table.names), table.names)
        elif requested_columns and (len(requested_columns) > 2 or not (has_encoder and categorical_columns)):
            columns = requested_columns
            has_encoder &= len(columns) > 2
        else:  # Two `features` are the axes of a slice, since an encoder needs the other columns.
            columns = all_columns
        shared_columns.update(columns)
        takes_categories |= has_encoder or not text_columns.isdisjoint(columns)
    return sorted(shared_columns) if takes_categories else None


def check_text_accepted(predictor: Predictor, schema: Schema, table: Table, columns: Sequence[int]) -> None:
    """Raise `InputError` if the model fails on text, which may be a typo or a column that it never saw."""
    if not schema.text_columns:
        return
    points = schema.encode_table(table, columns)
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return
    try:
        input_columns = predictor.match_columns(schema.names, schema.has_names)
        predictor.with_layout(input_columns, predictor.classes).check_points(points)
    except Exception as error:  # Libraries reject text with many exception types.
        if isinstance(error, InputError) and predictor.n_features in (None, len(columns)):
            raise
        column = schema.text_columns[0]
        example = next((value for value in column.codes or () if not is_number_like(value)), None)
        reason = " ".join(str(error).split())[:MAX_REASON_LENGTH]
        raise InputError(
            t"column {column.name!r} holds text such as {format_value(example)}, and the model fails "
            t"({reason}); correct the column, or select others with {Parameter('features')}",
            parameter="model",
        ) from error
