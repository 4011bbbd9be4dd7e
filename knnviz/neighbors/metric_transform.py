"""The coordinates in which every metric and scaling is an unweighted Minkowski distance."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from knnviz._typing import Floats, Matrix
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_hash_order
from knnviz.errors import InputError, Parameter
from knnviz.neighbors.metric_params import compute_whitening
from knnviz.neighbors.metrics import METRICS
from knnviz.neighbors.params import KNNParams

# Two distances d are equal if they differ by at most COORDINATE_TOLERANCE * |query| + DISTANCE_TOLERANCE * d.
COORDINATE_TOLERANCE = 2.0**-49  # for storing, converting and scaling the coordinates: 8 ulp
DISTANCE_TOLERANCE = 2.0**-43  # for summing over the features
DIRECTION_TOLERANCE = 2.0**-40  # replaces the first term for unit vectors: centering magnifies rounding
MAX_MULTIPLIED_POWER = 1024
MAX_INDICATOR_VALUES = 2**26  # rows x one-hot coordinates: 512 MB


class MetricTransform:
    """Maps points in data units to coordinates, and distances between coordinates to the metric's values.

    Cosine and correlation become Euclidean distance between unit vectors. A row without a direction (all
    zero, or constant for correlation) maps to an extra axis: it is at distance 1 from every row with a
    direction, and at 0 from every row without. Mahalanobis becomes Euclidean distance after a linear map.
    A nominal feature becomes one indicator per category, such that different categories are 1 apart.
    """

    def __init__(
        self,
        points: Matrix,
        params: KNNParams,
        nominal_features: Mapping[int, int] | None = None,
        coded_features: Mapping[int, int] | None = None,
    ) -> None:
        """The mappings give the category count by feature index. `coded_features` may add ordered ones."""
        _check_metric(points, params)
        self.power = params.power
        self.is_angular = params.is_angular
        self.centers_rows = METRICS[params.metric].centers_rows
        self.is_scaled = params.scale is not None or params.metric == "mahalanobis"
        self.nominal_features = dict(nominal_features or {})
        self.coded_features = {**(coded_features or {}), **self.nominal_features}
        """The features whose values are rounded to the nearest category code."""
        self.shift, self.spread = _fit_scaling(points, params.scale)
        """(features,): a scaled feature is (value - shift) / spread."""
        self.feature_factors: Floats | None = None
        """(features,): the multipliers of the scaled features, from ``metric_params["w"]``."""
        self.whitening: Floats | None = None
        """(features, features): for Mahalanobis, the matrix that multiplies the scaled features."""
        self._error_gain, self._error_floor = 1.0, 1e-300
        self.constant_values = _find_constant_values(points)
        """(features,): each constant feature's value, else 0. Subtracting it keeps tolerances small."""
        self._encode_nominal_features(points)
        if params.metric == "mahalanobis":
            self._fit_whitening(points, params)
        elif params.metric_array:  # w ** (1 / p) would be 1 for w = 0 at infinite p
            weights = params.metric_array.values
            self.feature_factors = np.where(weights > 0, weights ** (1 / self.power), 0)
        values = self._subtract_constants(points) if isinstance(points, np.ndarray) else points.data
        magnitude = max(values.max(initial=0), -values.min(initial=0), bool(self.nominal_features))
        magnitude = magnitude or np.abs(self.constant_values).max(initial=0)
        self.unit = 1.0 if self.is_scaled or not magnitude else 2.0 ** (math.frexp(magnitude)[1] - 1)
        """A divisor that keeps the squares of extreme values finite. As a power of two, it is exact."""

    @classmethod
    def from_dataset(cls, data: Dataset, params: KNNParams) -> Self:
        """Fit to the rows of `data`, with the encodings of its features."""
        nominal_features = data.nominal_features
        if nominal_features and (params.is_angular or params.metric == "mahalanobis"):
            raise InputError(
                t"{Parameter('metric', params.metric)} requires numeric or ordered features; got the "
                t"unordered categories of {data.feature_names[min(nominal_features)]!r}: omit it, or use "
                t"{Parameter('metric', 'euclidean')}",
                parameter="metric",
            )
        category_counts = {index: len(values) for index, values in data.feature_categories.items()}
        return cls(data.points, params, nominal_features, category_counts)

    def transform(self, points: Matrix) -> Matrix:
        """Return the coordinates of `points`: (rows, coordinates). Angular metrics add one column."""
        if not isinstance(points, np.ndarray):
            return _normalize_sparse_rows(points / self.unit) if self.is_angular else points / self.unit
        points = self.round_codes(points)
        if not self.is_angular:
            # `shift` is not applied: it changes no distance, and would hide the size of the rounding errors.
            coordinates = self.scale_offsets(self._subtract_constants(points))
            if self.indicator_count:
                # Two indicators differ between any two categories, so each contributes half of 1 ** power.
                heights = self.scale_offsets(np.full((1, points.shape[1]), 0.5 ** (1 / self.power)))
                is_indicator = self._indicator_codes >= 0
                is_set = points[:, self.source_features] == self._indicator_codes
                np.multiply(is_set, heights, out=coordinates, where=is_indicator)
            return coordinates
        vectors = self.get_unnormalized_vectors(points)
        magnitudes = np.abs(vectors).max(axis=1, keepdims=True)
        is_zero = magnitudes <= self._compute_zero_threshold(points)[:, None]
        vectors = np.divide(vectors, magnitudes, out=np.zeros_like(vectors), where=~is_zero)
        vectors /= np.maximum(compute_norm(vectors, 2), 1)[:, None]
        return np.hstack([vectors, is_zero])

    def round_codes(self, points: Floats) -> Floats:
        """Return `points` with the nearest category code in each of `coded_features`."""
        if not self.coded_features:
            return points
        points, coded = points.copy(), list(self.coded_features)
        max_codes = np.array(list(self.coded_features.values())) - 1
        points[:, coded] = np.clip(np.floor(points[:, coded] + 0.5), 0, max_codes)
        return points

    def scale_offsets(self, offsets: Floats) -> Floats:
        """Convert differences in data units, (rows, features), to differences of coordinates.

        Not for angular metrics. The difference in a nominal feature must be 0.
        """
        offsets = offsets / (self.spread * self.unit) if self.is_scaled else offsets / self.unit
        if self.whitening is not None:  # not BLAS, which can round equal rows differently
            return np.einsum("ij,jk->ik", np.ascontiguousarray(offsets), self.whitening)
        if self.feature_factors is not None:
            offsets *= self.feature_factors
        return offsets.take(self.source_features, axis=1) if self.indicator_count else offsets

    def bound_error_scale(self, magnitudes: Floats) -> float:
        """Bound `estimate_rounding_error` / `COORDINATE_TOLERANCE` where |query| <= `magnitudes`."""
        magnitudes = magnitudes + np.isin(np.arange(len(magnitudes)), list(self.coded_features))
        if self.whitening is None:
            coordinates = self.scale_offsets(magnitudes[None])
        else:
            coordinates = magnitudes[None] / self.spread @ np.abs(self.whitening)
        return float(self.estimate_rounding_error(coordinates)[0]) / COORDINATE_TOLERANCE

    def get_unnormalized_vectors(self, points: Floats, shifted: bool = True) -> Floats:
        """Return the vectors that an angular metric compares. With `shifted` False, convert differences."""
        vectors = (points - self.shift * shifted) / self.spread
        return vectors - vectors.mean(axis=1, keepdims=True) if self.centers_rows else vectors

    def estimate_rounding_error(self, coordinates: Matrix) -> Floats:
        """Return the absolute error that is common to all distances from a query: (queries,)."""
        norms = np.ones(coordinates.shape[0]) if self.is_angular else compute_norm(coordinates, self.power)
        return self.norm_to_rounding_error(norms)

    def norm_to_rounding_error(self, norms: Floats) -> Floats:
        """Return `estimate_rounding_error` for queries whose coordinates have these `norms`."""
        if self.is_angular:
            return np.full(norms.shape, DIRECTION_TOLERANCE)
        return COORDINATE_TOLERANCE * self._error_gain * norms + self._error_floor

    def to_metric_distance(self, distance: Floats) -> Floats:
        """Convert distances between coordinates to distances in the metric."""
        return distance**2 / 2 if self.is_angular else distance * self.unit

    def _encode_nominal_features(self, points: Matrix) -> None:
        """Exempt nominal features from scaling, and assign coordinates to their categories."""
        nominal = list(self.nominal_features)
        self.shift[nominal], self.spread[nominal], self.constant_values[nominal] = 0, 1, 0
        widths = np.ones(points.shape[1], np.intp)
        # The codes of two categories are already 1 apart.
        widths[nominal] = [count if count > 2 else 1 for count in self.nominal_features.values()]
        self.source_features = np.arange(len(widths)).repeat(widths)
        """(coordinates,): the feature from which each coordinate of a Minkowski metric is computed."""
        codes = np.arange(widths.sum()) - (widths.cumsum() - widths).repeat(widths)
        self._indicator_codes = np.where(widths.repeat(widths) > 1, codes, -1)
        self.indicator_count = int(widths[widths > 1].sum())
        if points.shape[0] * self.indicator_count > MAX_INDICATOR_VALUES:
            raise InputError(
                f"rows times categories of unordered features must be at most {MAX_INDICATOR_VALUES:,}; got "
                f"{points.shape[0]:,} rows and {self.indicator_count:,} categories: use fewer of either",
                parameter="features",
            )

    def _fit_whitening(self, points: Floats, params: KNNParams) -> None:
        if params.metric_array:
            spread, self.whitening = params.metric_array.whitening
            self.spread = self.spread * spread
        else:
            self.spread, self.whitening = _fit_covariance(points)
        # The product can cancel, so its rounding error grows with the condition number. The second term is
        # for the error of the matrix itself, which does not vanish for a query at the origin.
        gains = np.linalg.norm(self.whitening, axis=0)
        self._error_gain = gains.max() / gains[gains > 0].min()
        typical_row = np.median(np.abs(self._subtract_constants(points)), axis=0) / self.spread
        self._error_floor += (
            COORDINATE_TOLERANCE * self._error_gain * gains.max() * np.linalg.norm(typical_row)
        )

    def _subtract_constants(self, points: Floats) -> Floats:
        return points - self.constant_values if self.constant_values.any() and not self.is_angular else points

    def _compute_zero_threshold(self, points: Floats) -> Floats:
        """Return the magnitude below which an unnormalized vector is only rounding error: (rows,)."""
        return COORDINATE_TOLERANCE * ((np.abs(points) + np.abs(self.shift)) / self.spread).max(axis=1)


def compute_norm(vectors: Matrix, power: float) -> Floats:
    """Return the Minkowski norm along the last axis. For a sparse matrix, `power` must be 2."""
    if not isinstance(vectors, np.ndarray):
        return np.sqrt(vectors.multiply(vectors).sum(axis=1))
    if vectors.shape[-1] > 3 and power == 2:
        return np.sqrt(compute_squared_norm(vectors))
    # NumPy reduces a short last axis slowly, so with few features that axis becomes the first in memory.
    magnitudes = np.abs(np.moveaxis(vectors, -1, 0), order="C" if vectors.shape[-1] <= 3 else "K")
    if power == 1:
        return magnitudes.sum(axis=0)
    if power == 2:
        return np.sqrt(np.square(magnitudes, out=magnitudes).sum(axis=0))
    largest = magnitudes.max(axis=0)
    if power == math.inf:
        return largest
    magnitudes /= np.maximum(largest, np.finfo(float).tiny)  # so that a high power cannot overflow
    return largest * raise_to_power(magnitudes, power).sum(axis=0) ** (1 / power)


def raise_to_power(values: Floats, power: float) -> Floats:
    """Return ``values ** power``. May overwrite `values`."""
    if power % 1 or power > MAX_MULTIPLIED_POWER:
        return np.power(values, power, out=values)
    # Repeated squaring is about ten times as fast as `np.power`.
    bits = f"{int(power):b}"[1:]
    result = values.copy(order="K") if "1" in bits else values
    for bit in bits:
        np.square(result, out=result)
        if bit == "1":
            result *= values
    return result


def compute_squared_norm(vectors: Floats) -> Floats:
    """Return the squared Euclidean norm along the last axis."""
    # `vecdot` makes one BLAS call per row, which is faster only for long, contiguous rows.
    uses_blas = vectors.shape[-1] >= 32 and vectors.strides[-1] == vectors.itemsize
    return np.vecdot(vectors, vectors) if uses_blas else np.einsum("...i,...i->...", vectors, vectors)


def _check_metric(points: Matrix, params: KNNParams) -> None:
    metric = Parameter("metric", params.metric)
    if METRICS[params.metric].centers_rows and points.shape[1] < 3:
        raise InputError(
            t"{metric} requires at least 3 features, since with 2 only two directions exist; "
            t"got {points.shape[1]} feature(s): use more features, or {Parameter('metric', 'cosine')}",
            parameter="metric",
        )
    if params.metric_array:
        params.metric_array.check_feature_count(points.shape[1])
    if not params.supports_sparse and not isinstance(points, np.ndarray):
        raise InputError(
            t"a sparse matrix requires {Parameter('metric', 'cosine')} or 'euclidean', and no scale "
            t"or metric_params; got {metric}, {Parameter('scale', params.scale)}",
            parameter="scale" if params.scale else "metric",
        )


def _find_constant_values(points: Matrix) -> Floats:
    """Return the value of each constant column, and 0 for other columns. Empty for a sparse matrix."""
    if not isinstance(points, np.ndarray):
        return np.zeros(0)
    first_row, sample = points[0], points[:: 1 + len(points) // 16]
    candidates = np.flatnonzero((sample == first_row).all(axis=0) & (first_row != 0))
    values = np.zeros(points.shape[1])
    values[candidates] = first_row[candidates] * (points[:, candidates] == first_row[candidates]).all(axis=0)
    return values


def _fit_covariance(points: Floats) -> tuple[Floats, Floats]:
    """Return the result of `compute_whitening` for the sample covariance of `points`."""
    row_count, feature_count = points.shape
    if row_count > feature_count:
        points = points[get_hash_order(points)]  # so that the rounding is independent of row order
        low, span = _fit_scaling(points, "minmax")
        is_varying = np.ptp(points, axis=0) == span
        covariance = np.atleast_2d(np.cov((points - low) / span, rowvar=False))
        if is_varying.all() and (whitening := compute_whitening(covariance)):
            return span * whitening[0], whitening[1]
        reason = "a feature is a linear combination of others"
        if not is_varying.all():
            reason = f"the feature at index {is_varying.argmin()} is constant"
    else:
        reason = f"they must outnumber the {feature_count:,} feature(s)"
    raise InputError(
        t"{Parameter('metric', 'mahalanobis')} requires a nonsingular covariance; that of the {row_count:,} "
        t"training row(s) is singular, since {reason}: select fewer {Parameter('features')}",
        parameter="metric",
    )


def _fit_scaling(points: Floats, scale: str | None) -> tuple[Floats, Floats]:
    """Return the shift and the spread of each feature. A constant feature has spread 1."""
    if scale is None:
        return np.zeros(points.shape[1]), np.ones(points.shape[1])
    columns = np.ascontiguousarray(points.T) if points.shape[1] <= 16 else points.T
    low, high = columns.min(axis=1), columns.max(axis=1)
    is_varying = high - low > COORDINATE_TOLERANCE * np.abs(high)
    span = np.where(is_varying, high - low, 1)
    if scale == "minmax":
        return low, span
    fractions = (columns - low[:, None]) / span[:, None]
    return low + span * fractions.mean(axis=1), np.where(is_varying, span * fractions.std(axis=1), 1)


def _normalize_sparse_rows(points: Matrix) -> Matrix:
    """Return unit rows, with a last column that is 1 for zero rows."""
    from scipy import sparse

    norms = compute_norm(points, 2)
    rows = sparse.diags_array(1 / np.where(norms > 0, norms, 1)) @ points
    return sparse.hstack([rows, sparse.csr_array((norms == 0)[:, None])], format="csr")
