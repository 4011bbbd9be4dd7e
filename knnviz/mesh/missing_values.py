"""Rows with missing features, which an external model may accept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knnviz._typing import Bools, Floats
from knnviz.data.dataset import Dataset
from knnviz.data.labels import as_target
from knnviz.data.table import Table, is_sparse
from knnviz.mesh.predictors import Predictor


def select_drawable_rows(predictor: Predictor | None, axis_columns: Sequence[int], table: Table) -> Bools:
    """Return a mask of the incomplete rows in `table` that have a position and that the model predicts."""
    if predictor is None or not predictor.may_accept_missing_values:
        return np.zeros(table.cells.shape[0], bool)
    predictor = predictor.with_layout(
        predictor.match_columns(table.names, table.has_names), predictor.classes
    )
    points = table.cells.toarray() if is_sparse(table.cells) else table.cells
    is_missing = np.isnan(points)
    is_drawable = ~(is_missing[:, list(axis_columns)].any(axis=1) | is_missing.all(axis=1))
    if not is_drawable.any() or _accepts_rows(predictor, points[is_drawable]):
        return is_drawable
    # A pipeline may impute only some columns. Test each pattern of missing columns, smallest first:
    # a superset of a rejected pattern is rejected too.
    is_untested = is_drawable.copy()
    while is_untested.any():
        pattern = is_missing[is_untested][is_missing[is_untested].sum(axis=1).argmin()]
        has_pattern = is_untested & (is_missing == pattern).all(axis=1)
        if not _accepts_rows(predictor, points[has_pattern]):
            has_pattern = is_missing[:, pattern].all(axis=1)
            is_drawable &= ~has_pattern
        is_untested &= ~has_pattern
    return is_drawable


def _accepts_rows(predictor: Predictor, points: Floats) -> bool:
    """Test by predicting, since pipelines and functions do not declare whether they accept NaN."""
    try:
        with np.errstate(invalid="ignore"):
            return not as_target(predictor.predict_labels(points), regression=None).missing.any()
    except Exception:  # Libraries reject NaN with many exception types; other faults recur on complete rows.
        return False


def impute_medians(data: Dataset, reference: Dataset) -> Dataset:
    """Replace NaN by the column medians of `reference`, for projections. The model still receives the NaN."""
    is_missing = np.isnan(data.points)
    if not is_missing.any():
        return data
    points = data.points.copy()
    for column in np.flatnonzero(is_missing.any(axis=0)):
        observed = reference.points[~np.isnan(reference.points[:, column]), column]
        if column in data.feature_categories:  # A median of codes may not be a code.
            observed = np.bincount(observed.astype(int), minlength=1).argmax(keepdims=True)
        points[is_missing[:, column], column] = np.median(observed) if len(observed) else 0
    return replace(data, points=points)
