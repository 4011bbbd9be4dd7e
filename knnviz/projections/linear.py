"""Affine projections of data with more than two features: the planes of PCA and LDA."""

import numpy as np

from knnviz._typing import Floats
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order, get_hash_order
from knnviz.errors import InputError, Parameter
from knnviz.i18n import defer_text, localize_number, mark_translatable, translate_plural
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.projections.base import Plane, normalize_for_metric

DISCRIMINANT_NAMES = mark_translatable("LD 1"), mark_translatable("LD 2")
MIN_VARIANCE_RATIO = 1e-13  # a smaller fraction of the variance is rounding error
MAX_CHANCE_SEPARATION = 0.25  # as a fraction of the squared distance of a class mean from the center
NEGLIGIBLE_SEPARATION = 0.05  # a squared distance, in standard deviations, that a figure does not show


def fit_pca_plane(data: Dataset, metric_transform: MetricTransform) -> Plane:
    """Fit the least-squares plane of the points, after the model's scaling and normalization."""
    center, offsets = _center_points(data.take_rows(get_hash_order(data.points)), metric_transform)
    ratios, axes = _compute_principal_axes(offsets)
    axis_names = _format_axis_name(1, ratios[0]), _format_axis_name(2, ratios[1])
    # An axis without variance would show only the rounding errors of collinear points.
    matrix = axes[:2].T * (ratios[:2] > 0)
    return _create_unscaled_plane(
        "pca", data.n_features, axis_names, center, axes[:2], matrix, metric_transform
    )


def fit_lda_plane(data: Dataset, metric_transform: MetricTransform) -> Plane:
    """Fit the plane of Fisher's discriminants. With two classes, axis 2 has the most residual variance."""
    n_classes = 0 if data.classes is None else len(np.unique(data.target))
    if n_classes < 2:
        received = "one class" if n_classes else "a continuous target"
        raise InputError(
            t"{Parameter('view', 'lda')} needs at least two classes; "
            t"got {received}: use {Parameter('view', 'pca')}",
            parameter="view",
        )
    data = data.take_rows(get_canonical_order(data))
    center, offsets = _center_points(data, metric_transform)
    if not offsets.any():
        return fit_pca_plane(data, metric_transform)
    matrix = _compute_discriminants(offsets, data, min(2, n_classes - 1))
    positions = offsets @ matrix
    # Of all planes with these coordinates, the least-squares one.
    axes = np.linalg.lstsq(positions, offsets)[0]
    if len(axes) == 2:
        return _create_unscaled_plane(
            "lda", data.n_features, DISCRIMINANT_NAMES, center, axes, matrix, metric_transform
        )
    residuals = offsets - positions @ axes
    max_residual = np.abs(residuals).max()
    if max_residual < 1e-9 * np.abs(offsets).max():  # the points are collinear
        return fit_pca_plane(data, metric_transform)
    second_axis = _compute_principal_axes(residuals)[1][0]
    deviation = max_residual * (residuals @ second_axis / max_residual).std()  # scaled against overflow
    matrix = np.column_stack([matrix, (second_axis - matrix @ axes @ second_axis) / deviation])
    axes = np.vstack([axes, second_axis * deviation])
    axis_names = DISCRIMINANT_NAMES[0], mark_translatable("main axis of the remaining variance")
    return _create_unscaled_plane("lda", data.n_features, axis_names, center, axes, matrix, metric_transform)


def is_lda_overfitted(data: Dataset, positions: Floats) -> bool:
    """Test whether random labels would explain much of a class's separation at the LDA `positions` (n, 2).

    In whitened coordinates, the mean of m random rows out of n has an expected squared norm of
    rank * (1 / m - 1 / n), and LDA rotates that offset into its plane.
    """
    _, codes, counts = np.unique(data.target, return_inverse=True, return_counts=True)
    rank = np.count_nonzero(np.ptp(data.points, axis=0))
    rank += sum(count - 2 for count in data.nominal_features.values() if count > 2)
    expected = rank * (1 / counts - 1 / len(data))
    actual = sum((np.bincount(codes, column) / counts) ** 2 for column in positions.T)
    return bool((expected > np.maximum(MAX_CHANCE_SEPARATION * actual, NEGLIGIBLE_SEPARATION)).any())


def format_variance_ratio(variance_ratio: float) -> str:
    """Return a percentage that reads 0% or 100% only if `variance_ratio` is exactly that."""
    percent = f"{variance_ratio:.0%}"
    if 0 < variance_ratio <= 0.005:
        percent = "<1%"
    elif 0.995 <= variance_ratio < 1 - MIN_VARIANCE_RATIO:
        percent = ">99%"
    return defer_text(localize_number, percent)


def _format_axis_name(number: int, variance_ratio: float) -> str:
    percent = format_variance_ratio(variance_ratio)
    return mark_translatable(t"PC {number} ({percent} of variance)")


def _describe_plane(method: str, count: int) -> str:
    return translate_plural(
        t"{method} plane through {count:,} feature", t"{method} plane through {count:,} features", count
    )


def _center_points(data: Dataset, metric_transform: MetricTransform) -> tuple[Floats, Floats]:
    """Return the mean (n_features,), and the scaled offsets (n_rows, n_features) from it.

    Pass the rows sorted by content: where variances are equal, rounding determines the axes.
    """
    points = normalize_for_metric(data.points, metric_transform)
    offsets = points - points[0]
    center = points[0] + offsets.mean(axis=0)  # exact for a constant feature
    np.subtract(points, center, out=offsets)
    offsets /= metric_transform.spread
    return center, offsets


def _create_unscaled_plane(
    kind: str,
    feature_count: int,
    axis_names: tuple[str, str],
    center: Floats,
    axes: Floats,
    projection_matrix: Floats,
    metric_transform: MetricTransform,
) -> Plane:
    """Create a plane in the units of the data, from `axes` and `projection_matrix` in scaled units."""
    description = defer_text(_describe_plane, kind.upper(), feature_count)
    axes = axes * metric_transform.spread
    projection_matrix = projection_matrix / metric_transform.spread[:, None]
    return Plane(kind, axis_names, center, axes, projection_matrix, description, metric_transform)


def _compute_principal_axes(offsets: Floats) -> tuple[Floats, Floats]:
    """Return the explained variance ratios (m,), descending, and the unit axes (m, n_features); m >= 2."""
    offsets = offsets / (max(offsets.max(), -offsets.min()) or 1)
    if offsets.shape[1] <= max(len(offsets), 2):
        eigenvalues, eigenvectors = np.linalg.eigh(offsets.T @ offsets)
        variances, axes = eigenvalues[::-1], eigenvectors.T[::-1]
    else:
        padded = np.vstack([offsets, 0 * offsets[:1]])  # so that a single row gives two axes
        _, singular_values, axes = np.linalg.svd(padded, full_matrices=False)
        variances = singular_values**2
    ratios = variances / (variances.sum() or 1)
    return np.where(ratios > MIN_VARIANCE_RATIO, ratios, 0), _normalize_signs(axes)


def _compute_discriminants(offsets: Floats, data: Dataset, max_count: int) -> Floats:
    """Return Fisher's directions (n_features, at most `max_count`), scaled to give unit variance."""
    scales = np.abs(offsets).max(axis=0)
    scales[scales == 0] = 1
    ratios, axes = _compute_principal_axes(offsets / scales)
    # With nearly as many axes as rows, any labeling could be separated perfectly.
    basis = axes[: min(np.count_nonzero(ratios), max(2, len(data) // 2))].T / scales[:, None]
    basis /= (offsets @ basis).std(axis=0)
    # After whitening, the discriminants are the principal axes of the class means.
    _, first_rows, codes = np.unique(data.target, return_index=True, return_inverse=True)
    codes = first_rows.argsort().argsort()[codes]  # in order of appearance, not of class names
    sums = np.column_stack([np.bincount(codes, column) for column in (offsets @ basis).T])
    directions = np.linalg.svd(sums / np.sqrt(np.bincount(codes))[:, None], full_matrices=False)[2]
    return _normalize_signs(directions[:max_count] @ basis.T).T


def _normalize_signs(axes: Floats) -> Floats:
    """Make the largest component of each row positive, so that a figure's orientation is reproducible."""
    magnitudes = np.abs(axes)
    largest = (magnitudes >= magnitudes.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    return axes * np.sign(axes[np.arange(len(axes)), largest])[:, None]
