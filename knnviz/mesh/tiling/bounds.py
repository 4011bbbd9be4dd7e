"""Lower and upper bounds on each candidate's key over each child of a tile.

Only the order of the candidates matters, so the bounds apply to each key relative to that of a *pivot*, a
candidate near the child. That difference is monotonic along each axis, so its extremes are at the child's
corners. Far from the points it also varies much less than the keys do.

Arrays have the axes (candidate, child row, child column, tile), or broadcast to them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.cell_distances import CellDistances, combine_differences
from knnviz.mesh.tiling.planar_points import PlanarPoints, SpatialPoints
from knnviz.mesh.tiling.tiles import MAX_SHORT_LENGTH
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE, raise_to_power

ROUNDING_ERROR = 8 * float(np.finfo(np.float32).eps)  # of a float32 key, relative to the size of its terms
UNDERFLOW_ERROR = 1e-36  # near this magnitude, float32 starts to lose digits
PADDING_KEY = 1e30  # the key of the dummy point, index -1, that pads short lists
MAX_SHARED_PIVOT_LENGTH = 26  # up to this list length, all children of a tile have the same pivot
MAX_CENTROID_RATIO = 16  # likewise up to this many candidates per remaining neighbor, for Euclidean keys
MAX_PIVOT_SAMPLE = 1024  # candidates of a long list that are searched for the pivot


class KeyEstimate(NamedTuple):
    """The keys of a batch, minus any function of the cell that is the same for all candidates."""

    tile_keys: Floats
    """(candidate, 1, 1, tile): at the center of the tile, minus the key of its reference candidate."""
    keys: Floats
    slopes: list[Floats]
    """For each axis, the change of the key from the center of the child to its edge. If the
    reference is the pivot, they are minus its own."""
    error: Floats


class KeyBounds(ABC):
    """Computes bounds on the keys and distances of `points` for any batch of tiles."""

    points: PlanarPoints | SpatialPoints
    point_count: int
    cell_extents: Floats
    """(mesh axis,): the length of a cell, without the coordinates in which all points are equal."""
    cell_distances: CellDistances | None = None
    """None for wide data, and for a model with other arithmetic than `KNNModel`."""
    has_corner_order = False
    """Whether a candidate that precedes another at the corners of a child does so in all its cells."""

    def compute_key_bounds(self, batch: TileBatch) -> tuple[Floats, Floats]:
        """Return `lower` and `upper`, with ``lower <= key - shift <= upper`` in each cell of a child.

        `shift` depends on the cell but not on the candidate, so it does not affect their order.
        """
        estimate = self._estimate_keys(batch)
        keys, margin = estimate.keys, estimate.error
        if not batch.is_leaf:
            for variation in self._iter_slope_differences(estimate, batch):
                margin = np.add(np.abs(variation), margin, order=batch.memory_order)  # type: ignore[assignment]
        return keys - margin, np.add(keys, margin, out=keys)

    @abstractmethod
    def compute_distance_bounds(self, batch: TileBatch) -> tuple[Floats, Floats] | None:
        """Return lower and upper bounds on the distances in each child; None for an angular metric.

        By the triangle inequality, they are the distance from the child's center ± the child's radius.
        """

    @abstractmethod
    def _estimate_keys(self, batch: TileBatch) -> KeyEstimate: ...

    def _iter_slope_differences(self, estimate: KeyEstimate, batch: TileBatch) -> Iterator[Floats]:
        """Yield the slopes minus those of each child's pivot. Any pivot is valid; a near one is tight."""
        if len(estimate.keys) <= MAX_SHARED_PIVOT_LENGTH:  # the reference, whose slopes are 0
            return iter(estimate.slopes)
        return _subtract_nearest_slopes(estimate, batch)


def create_key_bounds(
    points: PlanarPoints | SpatialPoints, cell_distances: CellDistances | None
) -> KeyBounds:
    bounds: KeyBounds
    if isinstance(points, SpatialPoints):
        bounds = SpatialBounds(points)
    else:
        bounds = LinearBounds(points) if points.local_error is None else PowerBounds(points)
    bounds.cell_distances = cell_distances
    return bounds


class PlanarBounds(KeyBounds):
    """Keys that are a sum of one term per axis."""

    points: PlanarPoints

    def __init__(self, points: PlanarPoints) -> None:
        self.points, self.point_count = points, len(points.u)
        self.cell_extents = points.axis_weights @ np.abs(points.steps)
        self.has_corner_order = points.power == 2 or not points.steps.all(axis=1).any()

    def compute_distance_bounds(self, batch: TileBatch) -> tuple[Floats, Floats] | None:
        points, power = self.points, self.points.power
        if points.distance_error is None:
            return None
        u, v, residual = map(batch.gather_values, self._padded_coordinates)
        x, y = batch.center_x + batch.offset_x, batch.center_y + batch.offset_y
        s, t = (_to_plane_coordinate(step, x, y) for step in points.steps)
        keys = batch.allocate_array(float)
        np.add(
            raise_to_power(np.abs(s - u), power) + residual, raise_to_power(np.abs(t - v), power), out=keys
        )
        distances = keys ** (1 / power)
        radii = [_to_plane_coordinate(np.abs(step), *batch.child_radius) for step in points.steps]
        radius = (radii[0] ** power + radii[1] ** power) ** (1 / power) + points.distance_error
        radius += 1e-300 ** (1 / power)  # the distance below which a key underflows
        return distances * (1 - 1e-6) - radius, distances * (1 + 1e-6) + radius

    @cached_property
    def _padded_coordinates(self) -> list[Floats]:
        """u, v and residual, each of shape (point + 1,)."""
        points = self.points
        return [np.append(points.u, 0), np.append(points.v, 0), np.append(points.residual, PADDING_KEY)]


class LinearBounds(PlanarBounds):
    """Euclidean keys in float32. Without s² + t², they are linear in the mesh coordinates x and y."""

    @cached_property
    def _linear_coefficients(self) -> Floats:
        """(point + 1, 4): the value at the mesh center, x and y gradients, and error of ``key - s² - t²``."""
        u, v, steps = self.points.u, self.points.v, -2 * self.points.steps
        intercepts = np.append(u * u + v * v + self.points.residual, PADDING_KEY)
        gradients = (np.append(u * steps[0, axis] + v * steps[1, axis], 0) for axis in (0, 1))
        return np.stack(
            [intercepts, *gradients, np.append(self.points.key_error + UNDERFLOW_ERROR, 0)], axis=1
        )

    def _estimate_keys(self, batch: TileBatch) -> KeyEstimate:
        intercepts, gradient_x, gradient_y, error = batch.gather_values(self._linear_coefficients)
        tile_keys = intercepts + gradient_x * batch.center_x + gradient_y * batch.center_y
        reference = _select_reference(tile_keys, batch)
        tile_keys, gradient_x, gradient_y = (
            _subtract_reference(values, reference) for values in (tile_keys, gradient_x, gradient_y)
        )
        radius_x, radius_y, child_radius_x, child_radius_y, offset_x, offset_y = map(
            np.float32, (*batch.tile_radius, *batch.child_radius, batch.offset_x, batch.offset_y)
        )
        magnitude = np.abs(tile_keys) + np.abs(gradient_x) * radius_x + np.abs(gradient_y) * radius_y
        error = ROUNDING_ERROR * magnitude + error.astype(np.float32)
        order = batch.memory_order
        column_terms = np.multiply(gradient_x, offset_x, order=order) + tile_keys
        keys = np.add(column_terms, np.multiply(gradient_y, offset_y, order=order), order=order)
        slopes = [] if batch.is_leaf else [gradient_x * child_radius_x, gradient_y * child_radius_y]
        return KeyEstimate(tile_keys, keys, slopes, error)

    def _iter_slope_differences(self, estimate: KeyEstimate, batch: TileBatch) -> Iterator[Floats]:
        if batch.lengths.sum() > MAX_CENTROID_RATIO * batch.remaining_k.sum():
            return super()._iter_slope_differences(estimate, batch)
        # The last neighbors lie on a circle that is large for the tile, so their centroid is a tighter pivot.
        is_outer = (estimate.tile_keys >= 0) & (batch.candidates >= 0)
        weights = is_outer / is_outer.sum(axis=0, dtype=np.float32)
        return (slope - (slope * weights).sum(axis=0) for slope in estimate.slopes)


class PowerBounds(PlanarBounds):
    """Keys in float64, whose error is relative to their own size and not to that of the mesh."""

    def _estimate_keys(self, batch: TileBatch) -> KeyEstimate:
        """Evaluate each term at both ends of the child. The key has their mean."""
        power, steps = self.points.power, self.points.steps
        *coordinates, residual = map(batch.gather_values, self._padded_coordinates)
        terms, slopes, tile_keys = [], [], residual
        for coordinate, step in zip(coordinates, steps, strict=True):
            offset = _to_plane_coordinate(step, batch.center_x, batch.center_y) - coordinate
            child_offset = _to_plane_coordinate(step, batch.offset_x, batch.offset_y)
            difference = np.add(child_offset, offset, order=batch.memory_order)
            if batch.is_leaf:
                terms.append(raise_to_power(np.abs(difference, out=difference), power))
                continue
            radius = _to_plane_coordinate(np.abs(step), *batch.child_radius)
            start, end = (raise_to_power(np.abs(difference + shift), power) for shift in (-radius, radius))
            terms.append((start + end) / 2)
            slopes.append((end - start) / 2)
            tile_keys = tile_keys + raise_to_power(np.abs(offset), power)
        keys = np.add(terms[0] + residual, terms[1], out=batch.allocate_array(float))
        if not batch.is_leaf:
            reference = _select_reference(tile_keys, batch)
            tile_keys = _subtract_reference(tile_keys, reference, float)
            if len(keys) <= MAX_SHARED_PIVOT_LENGTH:  # otherwise it would cancel digits of a nearer pivot's
                slopes = [_subtract_reference(slope, reference, float) for slope in slopes]
        assert self.points.local_error
        min_distances = keys.min(axis=0).min(axis=(0, 1)) ** (1 / power)
        relative_error, absolute_error = self.points.local_error.compute_coefficients(min_distances)
        # In a child, a key is at most twice its mean.
        return KeyEstimate(tile_keys, keys, slopes, keys * (2 * relative_error) + absolute_error)


class SpatialBounds(KeyBounds):
    """Keys that are distances. They are convex, which bounds their deviation from a linear function."""

    points: SpatialPoints

    def __init__(self, points: SpatialPoints) -> None:
        self.points, self.point_count = points, points.offsets.shape[1]
        self.cell_extents = np.abs(points.steps).sum(axis=0)

    def compute_distance_bounds(self, batch: TileBatch) -> tuple[Floats, Floats]:
        points = self.points
        distances = self._compute_distances(batch, batch.offset_x, batch.offset_y)
        radius = points.distance_error + combine_differences(
            lambda: (
                np.atleast_1d(_to_plane_coordinate(step, *batch.child_radius))
                for step in np.abs(points.steps)
            ),
            points.power,
        )
        return distances * (1 - 1e-6) - radius, distances * (1 + 1e-6) + radius

    def _estimate_keys(self, batch: TileBatch) -> KeyEstimate:
        padding = np.where(batch.candidates < 0, PADDING_KEY, 0)
        tile_distances = self._compute_distances(batch, np.zeros(1), np.zeros(1))
        reference = _select_reference(tile_distances + padding, batch)
        x, y, (radius_x, radius_y) = batch.offset_x, batch.offset_y, batch.child_radius
        distances = max_distances = self._compute_distances(batch, x, y)
        slopes = []
        curvature: Floats | float = 0.0
        if not batch.is_leaf:
            lower_left, lower_right, upper_left, upper_right = (
                self._compute_distances(batch, x + sign_x * radius_x, y + sign_y * radius_y)
                for sign_y in (-1, 1)
                for sign_x in (-1, 1)
            )
            rise, antidiagonal_rise = upper_right - lower_left, lower_right - upper_left
            slopes = [(rise + antidiagonal_rise) / 4, (rise - antidiagonal_rise) / 4]
            slopes = [_subtract_reference(slope, reference) for slope in slopes]
            max_distances = np.maximum(upper_right + lower_left, lower_right + upper_left)
            curvature = np.abs(max_distances / 2 - distances)
        keys = np.add(
            _subtract_reference(distances, reference),
            padding.astype(np.float32),
            out=batch.allocate_array(np.float32),
        )
        error = (
            curvature * (1 + ROUNDING_ERROR)
            + 4 * DISTANCE_TOLERANCE * max_distances
            + self.points.distance_error
        ).astype(np.float32)
        error += ROUNDING_ERROR * sum(map(np.abs, slopes), np.abs(keys))
        return KeyEstimate(_subtract_reference(tile_distances + padding, reference), keys, slopes, error)

    def _compute_distances(self, batch: TileBatch, offset_x: Floats, offset_y: Floats) -> Floats:
        """Return the distances from the positions at these offsets from the center of each tile."""
        x, y, points = batch.center_x + offset_x, batch.center_y + offset_y, self.points
        distances = combine_differences(
            lambda: (
                np.subtract(
                    _to_plane_coordinate(step, x, y) if step.any() else 0,
                    batch.gather_coordinates(offsets),
                    order=batch.memory_order,
                )
                for step, offsets in zip(points.steps, points.offsets, strict=True)
            ),
            points.power,
        )
        return np.broadcast_to(distances, np.broadcast_shapes(distances.shape, x.shape, y.shape))


def _select_reference(tile_keys: Floats, batch: TileBatch) -> Ints:
    """Return the index of each tile's `remaining_k`-th nearest candidate, and at least second: (tile,).

    The candidates that compete for the last vote are near it, unlike the nearest, which may be an outlier.
    A leaf batch with short lists needs no pivot, and gets the middle entry of each list without a search.
    """
    if batch.is_leaf and len(tile_keys) <= MAX_SHORT_LENGTH:
        return batch.lengths // 2
    lists, ranks = tile_keys[:, 0, 0].T, np.minimum(np.maximum(batch.remaining_k, 2), batch.lengths) - 1
    smallest = np.partition(lists, ranks.max())[:, : ranks.max() + 1] if lists.shape[1] > 256 else lists
    return (lists == np.sort(smallest)[np.arange(len(lists)), ranks, None]).argmax(axis=1)


def _subtract_reference(values: Floats, reference: Ints, dtype: type = np.float32) -> Floats:
    """Subtract the entries of each tile's `reference` candidate. Only the differences fit float32."""
    reference_values = values.T[np.arange(len(reference)), :, :, reference].T
    return np.subtract(values, reference_values, out=np.empty_like(values, dtype))


def _subtract_nearest_slopes(estimate: KeyEstimate, batch: TileBatch) -> Iterator[Floats]:
    """Use as pivot each child's nearest candidate beyond the reference, which is therefore not an outlier."""
    stride = 1 + len(estimate.keys) // MAX_PIVOT_SAMPLE
    keys = estimate.keys[::stride] + (estimate.tile_keys[::stride] < 0) * np.float32(PADDING_KEY / 2)
    if batch.has_long_lists:
        if stride > 1:  # an outlier may be near the child but not the tile, so also skip the nearest
            np.put_along_axis(keys.T, keys.T.argmin(axis=-1, keepdims=True), PADDING_KEY, axis=-1)
        pivots = keys.T.argmin(axis=-1).T * stride
    else:  # an argmin that is vectorized over the tiles; short lists have at most 255 entries
        indices = np.arange(len(keys), dtype=np.uint8)[:, None, None, None]
        pivots = ((keys == keys.min(axis=0)).view(np.uint8) * indices).max(axis=0)
    row, column, tile = np.indices(pivots.shape, sparse=True)
    for slope in estimate.slopes:
        pivot_slope = slope[pivots, row % slope.shape[1], column % slope.shape[2], tile]
        yield np.subtract(slope, pivot_slope, out=batch.allocate_array(slope.dtype))


def _to_plane_coordinate(step: Floats, x: Floats, y: Floats) -> Floats:
    """Return ``step[0] * x + step[1] * y``, without broadcasting over a term whose factor is 0."""
    if step[0] == 0:
        return step[1] * y
    return step[0] * x if step[1] == 0 else step[0] * x + step[1] * y
