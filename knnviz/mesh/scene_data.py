"""Resolving `features`, `view`, `at` and `model` into the model's columns and a projection of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from knnviz.data.column_lookup import find_column, find_features, match_features, restore_feature_names
from knnviz.data.conversion import as_dataset, infer_schema
from knnviz.data.dataset import Dataset
from knnviz.data.schema import Schema, get_schema, infer_encodings
from knnviz.data.table import Table, as_table
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list, format_value
from knnviz.mesh.categorical_slices import SliceConstraints, check_text_accepted, find_shared_columns
from knnviz.mesh.missing_values import impute_medians, select_drawable_rows
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.specs import SceneSpec
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.projections.base import Projection, create_identity_projection, get_axis_categories
from knnviz.projections.embedding import create_custom_embedding, fit_tsne_embedding
from knnviz.projections.linear import fit_lda_plane, fit_pca_plane
from knnviz.projections.one_hot import ProjectionFitter, fit_projection
from knnviz.projections.slice_values import create_slice_plane
from knnviz.validation import check_number

PROJECTION_FITTERS: dict[str, ProjectionFitter] = {
    "pca": fit_pca_plane,
    "lda": fit_lda_plane,
    "tsne": fit_tsne_embedding,
}
VIEW_NAMES = ("slice", *PROJECTION_FITTERS)
MAX_SPARSE_FEATURES = 1_000  # each cell unprojects to a dense row, so a text vocabulary is too wide
MAX_SPARSE_VALUES = 50_000_000


@dataclass(frozen=True, eq=False)
class SceneData:
    """The validated data of a scene, and the requested projection."""

    data: Dataset
    """The columns that the model takes."""
    view: Any
    """One of `VIEW_NAMES`, coordinates of shape (n, 2), or None to select automatically."""
    n_rows: int
    """The number of input rows, including the incomplete ones."""
    slice_axes: list[int] = field(default_factory=list)
    """For a slice, the indices of the features that are its axes."""
    fixed_values: dict[int, float] = field(default_factory=dict)
    """For a slice, the values of `at`, by feature index."""
    is_target_predicted: bool = False
    """Whether `data.target` holds the model's predictions, because there is no `y`."""

    @classmethod
    def from_spec(
        cls,
        X: Any,
        y: Any,
        predictor: Predictor | None,
        spec: SceneSpec,
        test: tuple[Any, Any] | None = None,
        *,
        requires_y: bool = True,
    ) -> Self:
        """Load the data for a fitted `predictor` or, if it is None, for fitting knnviz's own model.

        With ``requires_y=False``, `y` defaults to the labels that `predictor` predicts.
        """
        table, view = as_table(X), _parse_view(spec.view, spec.at)
        all_columns, explicit_columns = _find_columns(table, y, spec)
        selected_columns = all_columns if spec.features is None else explicit_columns
        is_slice = isinstance(view, str) and view == "slice"
        columns = all_columns if is_slice and len(selected_columns) <= 2 else selected_columns
        constraints = None
        if predictor is not None:
            columns = _select_model_columns(predictor, table, columns, all_columns, explicit_columns)
            if predictor.params is None and columns:
                schema = infer_schema(table, columns, test[0] if test else None)
                schema = schema.prepend_categories(spec.shared_categories)
                predictor = predictor.with_schema(schema)
                check_text_accepted(predictor, schema, table, columns)
                constraints = SliceConstraints(schema, predictor.encodes_categories)
        if y is not None or requires_y or predictor is None:
            return cls._from_columns(X, y, table, columns, explicit_columns, spec, predictor, constraints)
        y = np.zeros(table.cells.shape[0], int)  # A placeholder: only converted rows can be predicted.
        loaded = cls._from_columns(X, y, table, columns, explicit_columns, spec, predictor, constraints)
        return replace(loaded, data=predictor.predict_target(loaded.data), is_target_predicted=True)

    @classmethod
    def from_categorical_models(
        cls, X: Any, y: Any, models: Collection[Any], spec: SceneSpec, test: tuple[Any, Any] | None = None
    ) -> Self | None:
        """Load the complete rows for a slice that `models`, fitted or not, share.

        Return None if none of them takes categories, so that any view applies.
        """
        if not models:
            return None
        table = as_table(X)
        all_columns, explicit_columns = _find_columns(table, y, spec)
        if not (columns := find_shared_columns(models, table, all_columns, explicit_columns)):
            return None
        schema = infer_schema(table, columns, test[0] if test else None)
        return cls._from_columns(
            X, y, table, columns, explicit_columns, spec, None, SliceConstraints(schema, True)
        )

    @classmethod
    def _from_columns(
        cls,
        X: Any,
        y: Any,
        table: Table,
        columns: list[int],
        explicit_columns: list[int],
        spec: SceneSpec,
        predictor: Predictor | None,
        constraints: SliceConstraints | None,
    ) -> Self:
        """Resolve the view of the model's `columns` of `table`, and convert them."""
        view = _parse_view(spec.view, spec.at)
        explicit_axes = explicit_columns if len(explicit_columns) <= 2 else []
        schema = constraints.schema if constraints else _select_schema(table, y, columns, spec, predictor)
        requires_slice = constraints is not None and constraints.requires_slice
        # A fitted model cannot be refitted on two features, but it can be sliced through them.
        if view is None and (requires_slice or (explicit_axes and explicit_axes != columns)):
            view = "slice"
        fixed_values, slice_axes = {}, []
        if isinstance(view, str) and view == "slice":
            fixed_values = _parse_fixed_values(
                {} if spec.at is None else spec.at, table, columns, explicit_axes, schema
            )
            free_features = [index for index in range(len(columns)) if index not in fixed_values]
            slice_axes = [columns.index(column) for column in explicit_axes] or free_features[:2]
            if constraints and requires_slice and not explicit_axes:
                slice_axes = constraints.select_axes(table, columns, free_features)
            if columns and not slice_axes:
                raise InputError(
                    t"{Parameter('at')} fixes every feature; omit one or two, which become the axes",
                    parameter="at",
                )
        if constraints:
            constraints.check_view(view, slice_axes)

        axis_columns = range(len(columns)) if view is None and len(columns) <= 2 else slice_axes
        keep_incomplete = partial(select_drawable_rows, predictor, axis_columns)
        data = as_dataset(
            X, y, columns, regression=spec.regression, keep_incomplete=keep_incomplete, schema=schema
        )
        return cls(to_dense(data), view, table.cells.shape[0], slice_axes, fixed_values)

    @property
    def is_automatic(self) -> bool:
        """Whether knnviz selects the projection."""
        return self.view is None and self.data.n_features > 2

    def create_initial_projection(self, metric_transform: MetricTransform) -> Projection:
        """Return the requested projection. If `is_automatic`, use `select_view` instead."""
        if self.slice_axes and self.slice_axes != list(range(self.data.n_features)):
            return create_slice_plane(self.data, self.slice_axes, self.fixed_values)
        data = impute_medians(self.data, self.data)
        if self.slice_axes or self.view is None:
            return create_identity_projection(
                data.feature_names, get_axis_categories(data, range(data.n_features))
            )
        if not isinstance(self.view, str):
            fitter = partial(create_custom_embedding, self.view, n_rows=self.n_rows)
            return fit_projection(fitter, data, metric_transform)
        if data.n_features < 2:
            raise InputError(
                t"{Parameter('view', self.view)} needs at least two features; "
                t"got one: omit {Parameter('view')}",
                parameter="view",
            )
        return fit_projection(PROJECTION_FITTERS[self.view], data, metric_transform)


def _find_columns(table: Table, y: Any, spec: SceneSpec) -> tuple[list[int], list[int]]:
    """Return all columns but the target, and those that `spec.features` names."""
    target_column = find_column(y, table.names) if isinstance(y, str | Integral) else None  # type: ignore[arg-type]
    explicit_columns = (
        [] if spec.features is None else find_features(spec.features, table.names, target_column)
    )
    return find_features(None, table.names, target_column), explicit_columns


def _select_schema(
    table: Table, y: Any, columns: list[int], spec: SceneSpec, predictor: Predictor | None
) -> Schema | None:
    """Return the encodings of `columns` for knnviz's own model: those of `predictor`, if it is fitted."""
    if predictor is not None and predictor.params is not None:
        names = tuple(table.names[column] for column in columns)
        input_columns = predictor.match_columns(names, table.has_names) or range(len(columns))
        return get_schema(predictor.knn_model.data).select_columns(np.argsort(input_columns).tolist())
    named_columns = _find_columns(table, y, spec)[1]
    if isinstance(spec.at, Mapping):
        named_columns += [find_column(feature, table.names, noun="feature") for feature in spec.at]
    unnamed_columns = set(columns) - set(named_columns)
    schema = infer_encodings(table, columns, unnamed_columns, has_target=isinstance(y, str | Integral))
    return schema and schema.prepend_categories(spec.shared_categories)


def _parse_view(view: Any, at: Any) -> Any:
    """Return one of `VIEW_NAMES`, the coordinates, or None. `at` implies a slice."""
    name = view.lower().replace("-", "") if isinstance(view, str) else None
    is_coordinates = name is None and hasattr(view, "__len__")
    if not (view is None or is_coordinates or name in VIEW_NAMES):
        raise InputError(
            f"view must be one of {format_list(VIEW_NAMES)}, or (n, 2) coordinates; got {format_value(view)}",
            parameter="view",
        )
    if at is None:
        return name or view
    if view is not None and name != "slice":
        received = "coordinates" if is_coordinates else format_value(view)
        raise InputError(
            t"{Parameter('at')} requires {Parameter('view', 'slice')}; got {received}", parameter="at"
        )
    return "slice"


def _select_model_columns(
    predictor: Predictor,
    table: Table,
    requested_columns: list[int],
    all_columns: list[int],
    explicit_columns: list[int],
) -> list[int]:
    """Return the columns of `table` that a fitted model takes, which must include `explicit_columns`."""
    names = predictor.feature_names
    if not (names and table.has_names):
        # Without names, a model that takes all columns takes them in the order of the table.
        takes_all_columns = predictor.n_features == len(all_columns)
        return all_columns if takes_all_columns and len(requested_columns) <= 2 else requested_columns
    model_columns = sorted(match_features(restore_feature_names(names, table.names), table.names))
    for column in explicit_columns:
        if column not in model_columns:
            raise InputError(
                f"the model takes the features {format_list(names)}; got {table.names[column]!r}",
                parameter="features",
            )
    return requested_columns if sorted(requested_columns) == model_columns else model_columns


def _parse_fixed_values(
    at: Any, table: Table, columns: list[int], axis_columns: list[int], schema: Schema | None
) -> dict[int, float]:
    """Return the values of `at`, keyed by index into `columns`."""
    if not hasattr(at, "items"):
        raise InputError(
            f"at must map features to values, as in {{'width': 1.5}}; got {format_value(at)}", parameter="at"
        )
    fixed_values = {}
    for feature, value in at.items():
        column = find_column(feature, table.names, noun="feature")
        if column in axis_columns or column not in columns:
            valid_names = [table.names[other] for other in columns if other not in axis_columns]
            raise InputError(
                t"{Parameter('at')} accepts the model's features that are not axes "
                t"({format_list(valid_names) or 'it has none'}); got {table.names[column]!r}",
                parameter="at",
            )
        index = columns.index(column)
        if schema and schema.columns[index].codes is not None:
            fixed_values[index] = schema.columns[index].encode_value(value, "at")
        else:
            fixed_values[index] = check_number(f"at[{feature!r}]", value)
    return fixed_values


def to_dense(data: Dataset) -> Dataset:
    """Return `data` with dense points. Raise `InputError` if a sparse matrix is too large to convert."""
    if isinstance(data.points, np.ndarray):
        return data
    if data.n_features > MAX_SPARSE_FEATURES or len(data) * data.n_features > MAX_SPARSE_VALUES:
        raise InputError(
            t"a sparse matrix of {len(data):,} rows and {data.n_features:,} columns is too large to map; "
            t"select columns with {Parameter('features')}, or reduce it with scikit-learn's TruncatedSVD",
            parameter="X",
        )
    return replace(data, points=data.points.toarray())
