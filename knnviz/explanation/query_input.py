"""Validates the data and the query of `explain`, and evaluates the query."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Matrix
from knnviz.data.conversion import as_dataset, as_queries
from knnviz.data.dataset import Dataset
from knnviz.data.table import is_sparse
from knnviz.errors import InputError, Parameter
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import SceneSpec
from knnviz.neighbors.fitting import fit_model, resolve_k
from knnviz.neighbors.query_result import QueryResult
from knnviz.validation import check_choice, check_integer


def load_scene_data(X: Any, y: Any, spec: SceneSpec, feature_names: Sequence[str] | None) -> SceneData:
    """Convert `X` and `y`, and apply `feature_names`. Sparse data stays sparse unless `spec` has a view."""
    check_choice("regression", spec.regression, (None, True, False))
    if is_sparse(X) and spec.view is None and spec.at is None:
        scene_data = SceneData(as_dataset(X, y, spec.features, regression=spec.regression), None, X.shape[0])
    else:
        scene_data = SceneData.from_spec(X, y, None, spec)
    data = scene_data.data
    if feature_names is not None:
        if np.shape(feature_names) != (data.n_features,):
            raise InputError(
                f"feature_names needs a name for each of {data.n_features:,} features; "
                f"got {np.size(feature_names):,}",
                parameter="feature_names",
            )
        data = replace(data, feature_names=tuple(map(str, feature_names)), has_feature_names=True, columns=())
    return replace(scene_data, data=data)


def compute_query_result(scene_data: SceneData, query: Any, row: Any, spec: SceneSpec) -> QueryResult:
    """Fit the model of `spec`, and evaluate it on `query`, or on `row` with that row excluded."""
    if (query is None) == (row is None):
        raise InputError(
            t"pass one point as {Parameter('query')}, or one row of the data as {Parameter('row')}; "
            t"got {'neither' if row is None else 'both'}"
        )
    data = scene_data.data
    excluded_row = None if row is None else _find_row_index(row, data)
    point = _convert_query(query, data) if excluded_row is None else data.points[[excluded_row]]
    k = resolve_k(spec.k, len(data) - (row is not None))
    return QueryResult.from_query(fit_model(data, k, spec.params), point, excluded_row)


def _find_row_index(row: Any, data: Dataset) -> int:
    """Convert a row number of the input table to an index into `data`, which has only the complete rows."""
    if len(data) < 2:
        raise InputError(
            t"{Parameter('row')} requires at least 2 rows of data, since the row is excluded from its own "
            t"neighbors; got 1",
            parameter="row",
        )
    row = check_integer("row", row, 0, int(data.rows[-1]), "the last complete row, counting from 0")
    index = int(np.searchsorted(data.rows, row))
    if data.rows[index] != row:
        raise InputError(
            t"row {row} has a missing value and was dropped; {Parameter('row')} must be a complete row",
            parameter="row",
        )
    return index


def _convert_query(query: Any, data: Dataset) -> Matrix:
    """Return `query` with shape (1, features). It is sparse if and only if `data` is."""
    if isinstance(query, np.ndarray) and query.ndim > 1 and query.size == data.n_features:
        query = query.reshape(1, -1)  # Flatten an image.
    points = as_queries(query, data)
    if points.shape[0] != 1:
        raise InputError(f"explain takes one query; got {points.shape[0]:,}", parameter="query")
    if isinstance(data.points, np.ndarray):
        return points.toarray() if is_sparse(points) else points.copy()
    return type(data.points)(points)
