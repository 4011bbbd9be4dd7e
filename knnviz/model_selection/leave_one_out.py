"""Leave-one-out predictions from one fit, with each row also excluded from the scaling and the covariance."""

from collections.abc import Sequence

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints, Matrix
from knnviz.data.dataset import Dataset
from knnviz.model_selection.leave_one_out_angles import ExcludedRowAngles
from knnviz.neighbors.metric_transform import DIRECTION_TOLERANCE, compute_norm, compute_squared_norm
from knnviz.neighbors.model import MAX_BLOCK_ELEMENTS, KNNModel
from knnviz.neighbors.neighbor_batch import NeighborBatch
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.unique_points import UniquePoints

MIN_VARIANCE_RATIO = 0.25  # a row whose exclusion leaves less of a feature's variance gets a separate fit
MAX_REFIT_COUNT = 32


class LeaveOneOutModel(KNNModel):
    """Predicts each training row as a model that is fitted, and scaled, on all other rows would.

    Excluding a row changes each standard deviation slightly, so the distances to its neighbors are
    recomputed with per-row scale factors. It changes a covariance by a term of rank one, which stretches the
    whitened coordinates along the row's direction. Angles also depend on the mean: see `ExcludedRowAngles`.
    The few rows that change more get a separate fit.
    """

    def __init__(self, data: Dataset, params: KNNParams, group_sizes: Ints | None = None) -> None:
        """`group_sizes` divides the rows into consecutive groups of duplicates, excluded together."""
        super().__init__(data, params)
        n_rows = len(data)
        self._angles: ExcludedRowAngles | None = None
        if (
            params.is_angular
            and params.scale == "standard"
            and np.count_nonzero(np.ptp(data.points, axis=0)) > 1
        ):
            # Rows with one direction have different directions from another mean, so they are not merged.
            self.unique_points = UniquePoints.from_points(data.points, data.target, self.n_classes)
            self.search = self._angles = ExcludedRowAngles(
                self.unique_points.coordinates, self.metric_transform
            )
        group_sizes = np.ones(n_rows, np.intp) if group_sizes is None else group_sizes
        self._row_groups = np.arange(len(group_sizes)).repeat(group_sizes)
        self._point_groups: Ints | None = None
        """(unique points,): the group of the point's rows, or -1 if they are in several."""
        self._scale_factors: Floats | None = None
        """(rows, features): the spread of all rows, divided by that without the row's group."""
        self._means = np.zeros((0, data.n_features))
        """(rows, features): for ``scale="standard"``, the mean of the z-scores without the row's group."""
        self._stretches: Floats | None = None
        """(rows, features): for Mahalanobis, v such that a difference d first becomes d + (d · v) v."""
        self._needs_refit: Bools = (
            np.zeros(n_rows, bool) if len(group_sizes) == n_rows else self._assign_point_groups(group_sizes)
        )
        excluded_counts = group_sizes[self._row_groups, None]
        is_scaled = ~np.isin(np.arange(data.n_features), list(data.nominal_features))
        self._inverse_whitening: Floats | None = None
        """(features, features): for a given Mahalanobis matrix with `scale`, the inverse of `whitening`."""
        whitening = self.metric_transform.whitening if params.scale and not params.fits_covariance else None
        if whitening is not None and whitening.any(axis=0).all():
            self._inverse_whitening = np.linalg.inv(whitening)
        elif whitening is not None:  # A singular matrix gives no bound on the search radius.
            self._needs_refit[:] = True
        if params.fits_covariance:
            self._downdate_covariance(excluded_counts)
        elif params.scale == "minmax":
            self._downdate_ranges(group_sizes, is_scaled)
        elif params.scale:
            z_scores = (data.points - self.metric_transform.shift) / self.metric_transform.spread
            if whitening is not None and params.metric_array:  # `spread` includes that of the given matrix
                z_scores *= params.metric_array.whitening[0]
            mean_error = z_scores.mean(axis=0)
            z_scores -= mean_error
            remaining_counts = n_rows - excluded_counts
            variance_ratios = (
                (1 - excluded_counts * z_scores**2 / remaining_counts) * n_rows / remaining_counts
            )
            variance_ratios[:, ~is_scaled] = 1
            self._needs_refit |= (variance_ratios < MIN_VARIANCE_RATIO).any(axis=1)
            self._needs_refit |= params.is_angular and self._angles is None
            self._scale_factors = np.maximum(variance_ratios, MIN_VARIANCE_RATIO) ** -0.5
            self._means = mean_error - z_scores * excluded_counts / remaining_counts

    def predict_rows(self, rows: Ints, ks: Sequence[int]) -> Array:
        """Predict each of the training `rows` without its group: (ks, rows)."""
        predictions = np.empty((len(ks), len(rows)), self.data.target.dtype)
        is_batched = ~self._needs_refit[rows]
        if len(batch_rows := rows[is_batched]):
            predictions[:, is_batched] = self.predict_for_ks(self.data.points[batch_rows], ks, batch_rows)
        for index in np.flatnonzero(self._needs_refit[rows]):  # `_find_neighbors` may have added rows
            row = rows[index]
            model = KNNModel(self.data.take_rows(self._row_groups != self._row_groups[row]), self.params)
            predictions[:, index] = model.predict_for_ks(self.data.points[[row]], ks)[:, 0]
        return predictions

    def _downdate_ranges(self, group_sizes: Ints, is_scaled: Bools) -> None:
        """Set the scale factors of the groups that are the only minimum or maximum of a feature."""
        points = self.data.points[group_sizes.cumsum() - group_sizes]
        low, second_low, second_high, high = np.partition(points, [0, 1, -2, -1], axis=0)[[0, 1, -2, -1]]
        ranges = np.where(points == high, second_high, high) - np.where(points == low, second_low, low)
        ratios = np.divide(ranges, high - low, out=np.ones(points.shape), where=is_scaled & (high > low))
        ratios = ratios[self._row_groups]
        # Angles also depend on the minimum. For few rows, separate fits take less time than rescaling all.
        is_changed = (ratios < 1).any(axis=1)
        if self.params.is_angular or is_changed.sum() <= MAX_REFIT_COUNT:
            self._needs_refit |= is_changed
        else:
            self._needs_refit |= (ratios**2 < MIN_VARIANCE_RATIO).any(axis=1)
            self._scale_factors = 1 / np.maximum(ratios, MIN_VARIANCE_RATIO**0.5)

    def _downdate_covariance(self, excluded_counts: Ints) -> None:
        """Apply the Sherman-Morrison formula for each row's group, whose size is (rows, 1)."""
        points, n_rows = self.data.points, len(self.data)
        z_scores = self.metric_transform.scale_offsets(points - points[0])
        z_scores -= z_scores.mean(axis=0)
        remaining_counts = np.maximum(n_rows - excluded_counts, 2)
        coefficients = excluded_counts * n_rows / (remaining_counts * (n_rows - 1))
        variance_ratios = 1 - coefficients * compute_squared_norm(z_scores)[:, None]
        self._needs_refit |= ((variance_ratios < MIN_VARIANCE_RATIO) | (remaining_counts <= 2))[:, 0]
        roots = np.sqrt(np.maximum(variance_ratios, MIN_VARIANCE_RATIO))
        self._stretches = z_scores * np.sqrt(coefficients / (roots * (1 + roots)))
        self._scale_factors = np.broadcast_to(np.sqrt((remaining_counts - 1) / (n_rows - 1)), points.shape)

    def _assign_point_groups(self, group_sizes: Ints) -> Bools:
        """Set `_point_groups`, and return which rows are duplicates that share a point with another group."""
        inverse = self.unique_points.inverse
        row_points = np.arange(len(self.data)) if inverse is None else inverse
        point_groups = self._point_groups = np.empty(len(self.unique_points), np.intp)
        point_groups[row_points] = self._row_groups
        # Distinct rows can share a point: for cosine distance, parallel rows do.
        point_groups[row_points[point_groups[row_points] != self._row_groups]] = -1
        self._max_excluded_points = int(np.bincount(point_groups[point_groups >= 0]).max(initial=1))
        shares_point = np.bincount(self._row_groups, point_groups[row_points] < 0) > 0
        return (shares_point & (group_sizes > 1))[self._row_groups]

    def _exclude_rows(
        self, point_indices: Ints, target: Array, counts: Ints | None, excluded_rows: Ints
    ) -> tuple[Array, Ints]:
        target, remaining_counts = super()._exclude_rows(point_indices, target, counts, excluded_rows)
        if self._point_groups is not None:
            remaining_counts[self._point_groups[point_indices] == self._row_groups[excluded_rows]] = 0
        return target, remaining_counts

    def _find_neighbors(
        self, coordinates: Matrix, count: int, excluded_rows: Ints | None, job_query_count: int = 0
    ) -> tuple[NeighborBatch, Ints]:
        if self._scale_factors is None or excluded_rows is None:
            return super()._find_neighbors(coordinates, count, excluded_rows, job_query_count)
        # Rescaling shrinks the search radius. Without more neighbors, most rows would be searched twice.
        count = min(count + count // 16 + 4, len(self.unique_points))
        neighbors, point_indices = super()._find_neighbors(coordinates, count, excluded_rows, job_query_count)
        distance, error, radius = map(
            np.copy, (neighbors.distance, neighbors.rounding_error, neighbors.search_radius)
        )
        measure_distances = self._measure_angles if self._angles else self._measure_differences
        for block in split_into_blocks(len(radius), MAX_BLOCK_ELEMENTS // (4 * count * coordinates.shape[1])):
            rescaled, error[block], radius[block] = measure_distances(
                coordinates[block], excluded_rows[block], point_indices[:, block], error[block], radius[block]
            )
            np.copyto(distance[:, block], rescaled, where=neighbors.row_counts[:, block] > 0)
        order = np.argsort(distance, axis=0, kind="stable"), np.arange(len(radius))
        target, counts = neighbors.target[order], neighbors.row_counts[order]
        return NeighborBatch(distance[order], target, counts, error, radius), point_indices[order]

    def _measure_differences(
        self, coordinates: Floats, rows: Ints, point_indices: Ints, error: Floats, radius: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the distances to `point_indices`, the rounding error and the radius, without `rows`."""
        assert self._scale_factors is not None
        factors = self._scale_factors[rows][:, self.metric_transform.source_features]
        min_gain, max_gain = factors.min(axis=1), factors.max(axis=1)
        differences = self.unique_points.coordinates[point_indices] - coordinates
        if self._stretches is not None:
            differences += np.vecdot(differences, self._stretches[rows])[..., None] * self._stretches[rows]
            max_gain *= MIN_VARIANCE_RATIO**-0.5
        if self._inverse_whitening is None:
            differences *= factors
        else:  # The factors apply before the given matrix.
            assert self.metric_transform.whitening is not None
            matrices = self._inverse_whitening * factors[:, None] @ self.metric_transform.whitening
            differences = (differences.swapaxes(0, 1) @ matrices).swapaxes(0, 1)
            deviations = np.linalg.matrix_norm(matrices - np.eye(factors.shape[1]))
            # The lower bound stays positive, since it may multiply an infinite radius.
            min_gain, max_gain = np.maximum(1 - deviations, np.finfo(float).tiny), 1 + deviations
        return compute_norm(differences, self.metric_transform.power), error * max_gain, radius * min_gain

    def _measure_angles(
        self, coordinates: Floats, rows: Ints, point_indices: Ints, error: Floats, radius: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Like `_measure_differences`. Mark the rows whose ties depend on rounding for a separate fit."""
        assert self._angles and self._scale_factors is not None
        points = self.unique_points
        queries = rows if points.inverse is None else points.inverse[rows]
        distance, noise, max_decrease = self._angles.compute_distances(
            point_indices, queries, self._means[rows], self._scale_factors[rows]
        )
        is_ambiguous = np.zeros(len(rows), bool)
        if len(noisy := np.flatnonzero(noise.max(axis=0) > DIRECTION_TOLERANCE / 2)):
            order = np.argsort(distance[:, noisy], axis=0), noisy
            positions = (
                point_indices if points.position_ids is None else points.position_ids[point_indices]
            )[order]
            is_close = (
                np.diff(distance[order], axis=0) <= noise[order][1:] + noise[order][:-1] + 2 * error[noisy]
            )
            is_ambiguous[noisy] = (is_close & (np.diff(positions, axis=0) != 0)).any(axis=0)
            self._needs_refit[rows[is_ambiguous]] = True
        return distance, error, np.where(is_ambiguous, np.inf, radius - max_decrease)
