"""Reduction of each training point to two coordinates in the plane of the mesh and a constant."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnviz._typing import Floats
from knnviz.mesh.grid import Mesh
from knnviz.neighbors.metric_transform import (
    COORDINATE_TOLERANCE,
    DIRECTION_TOLERANCE,
    DISTANCE_TOLERANCE,
    compute_norm,
    compute_squared_norm,
)
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Plane

MAX_KEY = 1e25  # keys must stay below the padding key, which fits float32
MAX_DISTANCE = 1e15  # in mesh sizes
UNDERFLOW_DISTANCE = 1e-18  # in mesh sizes; smaller distances count as 0
OFFSET_ERROR = 2.0**-46  # in mesh sizes; from measuring the points and cells from the center of the mesh
MIN_LINEAR_SPREAD = 1e-6  # in mesh sizes; on a smaller scale, `key_error` hides the order of the points
MAX_LOCAL_ERROR = 0.01  # relative; with more, the key of the padding could be mistaken for a real one
MIN_CELL_KEY = 1e-250  # if the key across one cell is smaller, its rounding error underflows


@dataclass(frozen=True)
class LocalError:
    """The change of a key, D ** power, if the distance D changes by its rounding error and tolerance."""

    distance_error: float
    min_distance: float
    """The long side of the smallest cell."""
    power: float
    k: int

    def compute_coefficients(self, distance: Any) -> tuple[Any, Any]:
        """Return a and b of the bound ``a * key + b``. It always holds, and is tight near `distance`.

        By convexity, (D + r * distance) ** p <= (1 + r) ** (p - 1) * (D ** p + r * distance ** p).
        """
        distance = np.maximum(distance, self.min_distance)
        ratio = self.distance_error / distance
        relative = np.expm1(self.power * 4 * DISTANCE_TOLERANCE + (self.power - 1) * np.log1p(ratio))
        # Selecting the k-th key overwrites its lowest bits.
        return relative + self.k * 2.0**-50, (1 + relative) * ratio * distance**self.power

    @property
    def is_small(self) -> bool:
        """Whether the bound is useful, and does not underflow, in every cell."""
        return bool(
            self.compute_coefficients(0)[0] < MAX_LOCAL_ERROR and self.min_distance**self.power > MIN_CELL_KEY
        )


@dataclass(frozen=True, eq=False)
class PlanarPoints:
    """The model's unique points in plane coordinates. Arrays have shape (point,), except `steps`.

    The cell i columns and j rows from the center of the mesh is at ``(s, t) = steps @ (i, j)``. Sorting the
    points by their distance from that cell is equivalent to sorting them by their *key*,
    ``|s - u| ** power + |t - v| ** power + residual``.
    """

    u: Floats
    v: Floats
    residual: Floats
    """The part of the key that is the same in every cell."""
    steps: Floats
    """(plane axis, mesh axis): the displacement by one cell."""
    power: float
    axis_weights: Floats
    """(plane axis,): 1, or less if the points differ so little along it that it rarely reorders them."""
    key_error: Floats
    """A bound on the error of each key, from rounding and from the model's tolerance for equal distances."""
    distance_error: float | None
    """The absolute error of the distance ``key ** (1 / power)``; None if that root is not the distance."""
    distance_unit: float = 1.0
    """The distance between the model's coordinates at which that root is 1."""
    local_error: LocalError | None = None
    """Tighter than `key_error`; None where that suffices."""


@dataclass(frozen=True, eq=False)
class SpatialPoints:
    """The model's unique points in all their coordinates, for a norm or a range that has no planar key.

    The key of a point is its distance, the norm of ``steps @ (i, j) - offsets``.
    """

    offsets: Floats
    """(coordinate, point): from the center of the mesh. One coordinate stands for all the constant ones."""
    steps: Floats
    """(coordinate, mesh axis): the displacement by one cell."""
    power: float
    distance_error: float
    distance_unit: float


def create_planar_points(
    model: KNNModel, plane: Plane, mesh: Mesh, relative_error: float = COORDINATE_TOLERANCE
) -> PlanarPoints | SpatialPoints | None:
    """Return the model's points in plane coordinates if possible; None if tiling does not apply.

    `relative_error` is the error of the model's arithmetic, relative to the magnitude of a query.
    """
    transform, coordinates = model.metric_transform, model.unique_points.coordinates
    if not isinstance(coordinates, np.ndarray):
        return None
    if plane.axes[:, list(transform.coded_features)].any():  # rounding to a category is not affine
        return None
    limits = np.array([mesh.xlim, mesh.ylim])
    center = plane.unproject(limits.mean(axis=1)[None])
    steps = plane.axes * np.array(mesh.step)[:, None]
    max_magnitude = np.abs(plane.origin) + np.abs(limits).max(axis=1) @ np.abs(plane.axes)
    cell_counts = np.array([mesh.nx, mesh.ny], float)
    points: PlanarPoints | SpatialPoints | None
    with np.errstate(all="ignore"):  # an overflow fails the comparison with MAX_KEY below
        if transform.is_angular:
            scaled_magnitude = (max_magnitude + np.abs(transform.shift)) / transform.spread
            query_error = relative_error * float(compute_norm(scaled_magnitude, 1))
            steps = transform.get_unnormalized_vectors(steps, shifted=False)
            center = transform.get_unnormalized_vectors(transform.round_codes(center))[0]
            points = _reduce_angular(coordinates[:, :-1], center, steps, cell_counts, query_error)
        else:
            query_error = relative_error * transform.bound_error_scale(max_magnitude)
            offsets, steps = coordinates - transform.transform(center), transform.scale_offsets(steps)
            cell_sizes = (
                [np.diff(edges).min() for edges in (mesh.x_edges, mesh.y_edges)]
                if not mesh.is_uniform
                else mesh.step
            )
            min_steps = steps * np.divide(cell_sizes, mesh.step)[:, None]
            points = _reduce_minkowski(model, offsets, steps, min_steps, cell_counts, query_error)
    if isinstance(points, PlanarPoints):
        # key_error is at least DISTANCE_TOLERANCE times the largest key, so this limits the keys too.
        return points if points.key_error.max() < MAX_KEY * DISTANCE_TOLERANCE else None
    return points


def _reduce_minkowski(
    model: KNNModel,
    offsets: Floats,
    steps: Floats,
    min_steps: Floats,
    cell_counts: Floats,
    query_error: float,
) -> PlanarPoints | SpatialPoints | None:
    """Reduce `offsets` (point, feature) from the center of the mesh.

    `steps` and `min_steps` are (mesh axis, feature): the displacements by the mean and the smallest cell.
    """
    power = model.metric_transform.power
    # In units of the mesh size, powers neither overflow nor underflow, and every cell is within 1 of 0.
    step_norms = compute_norm(np.vstack([steps, min_steps]), power)
    mesh_size = float(cell_counts @ step_norms[:2])
    offsets, steps, query_error = offsets / mesh_size, steps / mesh_size, query_error / mesh_size
    max_distance = compute_norm(offsets, power) + 1
    varying = np.flatnonzero(steps.any(axis=0))
    if not (len(varying) and max_distance.max() + query_error < MAX_DISTANCE):
        return None
    cell_size = float(step_norms[2:].max()) / mesh_size
    key_power = 1 if power == math.inf else power
    # Other norms are not invariant under rotation, so at most two features may vary over the mesh.
    has_planar_key = power == 2 or (offsets.shape[1] if power == math.inf else len(varying)) <= 2
    if has_planar_key and key_power * max_distance.max() ** key_power < MAX_KEY / 8:
        u, v, plane_steps = (
            _project_onto_plane(offsets, steps) if power == 2 else _select_axes(offsets, steps, power)
        )
        spreads = _estimate_spreads(u, v)
        is_linear = power == 2 and spreads.min(where=spreads > 0, initial=cell_size) > MIN_LINEAR_SPREAD
        distance_error = 4 * query_error + (1e-7 if is_linear else OFFSET_ERROR)
        local_error = None if is_linear else LocalError(distance_error, cell_size, key_power, model.params.k)
        if not local_error or local_error.is_small:
            tolerance = 4 * (query_error + DISTANCE_TOLERANCE * max_distance)
            return PlanarPoints(
                u,
                v,
                residual=np.maximum((max_distance - 1) ** 2 - u**2 - v**2, 0)
                if is_linear
                else _compute_residuals(offsets, steps, key_power),
                steps=plane_steps,
                power=key_power,
                # Points near a line have their neighbors in an interval along it.
                axis_weights=np.minimum(
                    spreads / max(float(spreads.max()) * model.params.k / len(model.data), 1e-300), 1
                ),
                # By the mean value theorem.
                key_error=key_power * (max_distance + tolerance) ** (key_power - 1) * tolerance,
                distance_error=distance_error,
                distance_unit=mesh_size,
                local_error=local_error,
            )
    if len(varying) < offsets.shape[1]:
        residual = compute_norm(np.delete(offsets, varying, axis=1), power)
        offsets, steps = np.c_[offsets[:, varying], residual], np.c_[steps[:, varying], [0, 0]]
    return SpatialPoints(offsets.T.copy(), steps.T, power, 4 * query_error + UNDERFLOW_DISTANCE, mesh_size)


def _select_axes(offsets: Floats, steps: Floats, power: float) -> tuple[Floats, Floats, Floats]:
    """Return u, v and the (2, 2) steps, for the one or two features that vary over the mesh."""
    varying = np.flatnonzero(steps.any(axis=0))
    has_v = len(varying) - 1
    u, v = offsets[:, varying[0]], offsets[:, varying[-1]] * has_v
    steps = steps[:, varying[[0, -1]]].T * [[1], [has_v]]
    if power == math.inf:  # max(|a|, |b|) = |a + b| / 2 + |a - b| / 2: Manhattan, rotated by 45°
        return (u + v) / 2, (u - v) / 2, np.array([[1, 1], [1, -1]]) @ steps / 2
    return u, v, steps


def _compute_residuals(offsets: Floats, steps: Floats, power: float) -> Floats:
    """Return `PlanarPoints.residual` without cancellation."""
    if power != 2:
        return (np.abs(offsets[:, ~steps.any(axis=0)]) ** power).sum(axis=1)
    basis = np.linalg.qr(steps.T)[0]
    return compute_squared_norm(offsets - offsets @ basis @ basis.T) * (offsets.shape[1] > 2)


def _estimate_spreads(u: Floats, v: Floats) -> Floats:
    """Return the interquartile ranges of samples of `u` and `v`, or their whole ranges where those are 0."""
    sample = np.sort([values[:: 1 + len(u) // 32] for values in (u, v)])
    quartile = sample.shape[1] // 4
    spreads = sample[:, -1 - quartile] - sample[:, quartile]
    return spreads if spreads.all() else np.where(spreads, spreads, [np.ptp(u), np.ptp(v)])


def _reduce_angular(
    directions: Floats, center: Floats, steps: Floats, cell_counts: Floats, query_error: float
) -> PlanarPoints:
    """Reduce unit vectors (point, feature). The key is -2 * direction · query, plus a term common to all."""
    max_norm = float(compute_norm(center, 2) + cell_counts @ compute_norm(steps, 2))
    u, v, steps = _project_onto_plane(directions, steps / max_norm)
    residual = directions @ (-2 * center / max_norm) - u**2 - v**2
    key_error = np.full(len(u), 8 * (DIRECTION_TOLERANCE + query_error / max_norm))
    return PlanarPoints(u, v, residual, steps, 2, np.ones(2), key_error, None)


def _project_onto_plane(vectors: Floats, steps: Floats) -> tuple[Floats, Floats, Floats]:
    """Return u, v and the (2, 2) steps, in an orthonormal basis of the plane that `steps` spans."""
    if steps.shape[1] <= 2:
        missing_axes = 2 - steps.shape[1]
        padded_steps = np.vstack([steps.T, np.zeros((missing_axes, 2))])
        return vectors[:, 0], vectors[:, -1] * (1 - missing_axes), padded_steps
    basis, steps = np.linalg.qr(steps.T)
    u, v = basis.T @ vectors.T
    return u, v, steps
