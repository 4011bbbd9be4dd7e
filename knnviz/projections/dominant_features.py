"""Planes whose axes are two features that dominate the distance, in their own units."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_hash_order
from knnviz.i18n import defer_text, translate
from knnviz.neighbors.fitting import compute_feature_spreads
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.projections.base import Plane, Projection
from knnviz.projections.linear import format_variance_ratio
from knnviz.projections.one_hot import fit_projection

MIN_DOMINANT_VARIANCE_RATIO = 0.95  # of the two axes together
MAX_PLANE_COUNT = 3


def fit_dominant_planes(data: Dataset, metric_transform: MetricTransform) -> Iterator[Projection]:
    """Pair the unscaled feature of largest variance with each of the next, if the pair dominates."""
    if metric_transform.is_scaled or metric_transform.is_angular:
        return
    spreads = compute_feature_spreads(data)
    if metric_transform.feature_factors is not None:
        spreads *= metric_transform.feature_factors
    if not spreads.any():
        return
    variances = np.square(spreads / spreads.max())
    ratios = variances / variances.sum()
    order = np.argsort(-ratios, kind="stable")[: np.count_nonzero(ratios)].tolist()
    first, *others = [index for index in order if index not in data.feature_categories] or [0]
    for second in others[:MAX_PLANE_COUNT]:
        if ratios[first] + ratios[second] >= MIN_DOMINANT_VARIANCE_RATIO:
            names = data.feature_names[first], data.feature_names[second]
            description = defer_text(_describe_plane, names[0], format_variance_ratio(ratios[first]))
            # One-hot coordinates move the nominal features behind the others.
            columns = [
                index - sum(other < index for other in data.nominal_features) for index in (first, second)
            ]
            yield fit_projection(partial(_fit_plane, columns, names, description), data, metric_transform)


def _fit_plane(
    columns: list[int], axis_names: tuple[str, str], description: str, data: Dataset, _: MetricTransform
) -> Plane:
    """Return the plane of `columns`, on which each other feature is its least-squares fit to those two."""
    points = data.points[get_hash_order(data.points)]  # so that the rounding is independent of row order
    center = points[0] + (points - points[0]).mean(axis=0)  # exact for a constant feature
    offsets = points - center
    scales = np.abs(offsets[:, columns]).max(axis=0)
    axes = np.linalg.lstsq(offsets[:, columns] / scales, offsets)[0] / scales[:, None]
    axes[:, columns] = np.eye(2)
    projection_matrix = np.zeros(axes.T.shape)
    projection_matrix[columns] = np.eye(2)
    return Plane(
        "dominant", axis_names, center - center[columns] @ axes, axes, projection_matrix, description
    )


def _describe_plane(name: str, percent: str) -> str:
    return translate(
        t"{name} has {percent} of the variance. The features not shown follow a linear fit to the axes"
    )
