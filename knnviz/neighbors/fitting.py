"""Fitting a model with the default k, and warnings about data that does not suit it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.errors import REGRESSION_HINT, Parameter, emit_warning
from knnviz.formatting import format_list
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.params import KNNParams

DEFAULT_K = 5
DOMINANCE_RATIO = 10  # features with this many times the spread of all the others have 99% of the variance


def fit_model(data: Dataset, k: int | None, params: KNNParams, *, quiet: bool = False) -> KNNModel:
    """Fit a model with `params` and `k`, or the default k. `quiet` suppresses the warnings about the data."""
    model = KNNModel(data, replace(params, k=resolve_k(k, len(data))))
    if not quiet:
        warn_about_data(data, model.params)
    return model


def resolve_k(k: int | None, n_rows: int) -> int:
    """Return `k` or, if it is None, the smaller of `DEFAULT_K` and `n_rows`."""
    return min(DEFAULT_K, n_rows) if k is None else k


def warn_about_data(data: Dataset, params: KNNParams) -> None:
    """Warn if the classes resemble a regression target, or if unscaled features dominate the distance."""
    _warn_about_numeric_classes(data)
    if params.depends_on_units:
        _warn_about_dominant_features(data)


def compute_feature_spreads(data: Dataset) -> Floats:
    """Return `compute_spreads`; for a nominal feature, that of numbers with its mean squared difference."""
    spreads = compute_spreads(data.points)
    for index in data.nominal_features:
        counts = np.unique_counts(data.points[:, index]).counts
        spreads[index] = np.sqrt((1 - np.square(counts).sum() / len(data) ** 2) / 2)
    return spreads


def compute_spreads(points: Floats) -> Floats:
    """Return the standard deviation of each column, to 7 digits, so that row order cannot break a tie."""
    magnitude = max(points.max(), -points.min()) or 1  # dividing by it keeps the squares from overflowing
    sums, squared_sums = np.zeros((2, points.shape[1]))
    memory_order: Literal["C", "F"] = "C" if points.shape[1] < 32 else "F"  # NumPy is slow along short axes
    for block in split_into_blocks(len(points), 2**16 // points.shape[1]):
        # Offsets from the first row: a constant column gives exactly 0, and a large mean cancels no digits.
        offsets = np.divide(points[block].T, magnitude, order=memory_order)
        offsets -= points[0, :, None] / magnitude
        sums += offsets.sum(axis=1)
        squared_sums += np.einsum("ij,ij->i", offsets, offsets)
    variances = np.maximum(squared_sums / len(points) - (sums / len(points)) ** 2, 0)
    mantissas, exponents = np.frexp(np.sqrt(variances))
    return np.ldexp(mantissas.astype(np.float32).astype(float), exponents) * magnitude


def find_dominant_features(spreads: Floats) -> Ints:
    """Return the smallest set of features with 99% of the variance, by descending spread, if it dominates.

    It dominates if each member has `DOMINANCE_RATIO` times the spread of any other feature or, for a set of
    at most half of the non-constant features, that many times the median variance of the others.
    Otherwise the result is empty.
    """
    order = np.argsort(-spreads, kind="stable")[: np.count_nonzero(spreads > 1e-12 * spreads.max())]
    variances = np.square(spreads[order] / spreads.max()) if len(order) else spreads[:0]
    cumulative = variances.cumsum()
    count = 1 + np.count_nonzero(cumulative <= DOMINANCE_RATIO**2 * (variances.sum() - cumulative))
    if count >= len(order):
        return order[:0]
    min_variance = variances[count - 1]
    is_dominant = min_variance > DOMINANCE_RATIO**2 * variances[count] or (
        2 * count <= len(order) and min_variance > DOMINANCE_RATIO * np.median(variances[count:])
    )
    return order[: count * is_dominant]


def _warn_about_numeric_classes(data: Dataset) -> None:
    # Integers that rarely repeat and are widely spaced are more often measurements than class codes.
    classes = data.classes
    if classes is None or classes.dtype.kind not in "iuf" or len(classes) < max(6, len(data) / 5):
        return
    if np.ptp(classes.astype(float)) > 3 * len(classes):
        emit_warning(
            t"each of the target's {len(classes):,} different numbers is treated as a class; "
            t"if they are measurements, {REGRESSION_HINT}"
        )


def _warn_about_dominant_features(data: Dataset) -> None:
    if data.n_features < 2 or not isinstance(data.points, np.ndarray):
        return
    spreads = compute_feature_spreads(data)
    if not len(dominant := find_dominant_features(spreads)):
        return
    names = [data.feature_names[index] for index in dominant]
    next_feature = np.argsort(-spreads, kind="stable")[len(dominant)]
    verb, subject = ("dominates", "it") if len(names) == 1 else ("dominate", repr(names[0]))
    ratio = spreads[dominant[0]] / spreads[next_feature]
    emit_warning(
        t"{format_list(names)} {verb} the distance: {subject} has {ratio:,.0f} times the standard deviation "
        t"of {data.feature_names[next_feature]!r}; "
        t"{Parameter('scale', 'standard')} weights all features equally"
    )
