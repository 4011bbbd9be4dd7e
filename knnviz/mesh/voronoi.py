"""The Voronoi cells of a model's training points, on a mesh."""

from dataclasses import replace

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_points
from knnviz.errors import InputError, Parameter
from knnviz.limits import VORONOI_CELLS
from knnviz.mesh.classify import compute_regions
from knnviz.mesh.grid import Mesh
from knnviz.mesh.predictors import Predictor, TileModel
from knnviz.neighbors.metric_transform import DIRECTION_TOLERANCE
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Plane, Projection

SAMPLE_OFFSETS = (np.pi * 1e-4, np.e * 1e-3)
"""The x and y offsets of a sample from its cell's center, in cells. In symmetric data, the centers would lie
exactly on bisectors, and each would be outlined as a tie."""
MAX_SCANNED_POINTS = 1_000
"""With more points, comparing every cell with every point is slower than tiling."""


def get_neighbor_model(predictor: Predictor, projection: Projection) -> TileModel:
    """Return the model whose metric defines the cells. Raise `InputError` if the metric is unknown."""
    tile_model = predictor.tile_model
    if tile_model is None or not (isinstance(projection, Plane) or predictor.params):
        raise InputError(
            t"{Parameter('voronoi')} requires the metric of a KNNClassifier or, on a plane, of a "
            t"KNeighborsClassifier; got {predictor.title or 'a function'}",
            parameter="voronoi",
        )
    return tile_model


def select_distinct_rows(data: Dataset) -> Ints:
    """Return the index of one row per Voronoi cell. Raise `InputError` if they exceed `VORONOI_CELLS`."""
    rows = np.unique(rank_points(data.points), return_index=True)[1]
    VORONOI_CELLS.check_count(len(rows))
    return rows


def compute_straight_edges(model: KNNModel, mesh: Mesh, projection: Projection) -> Floats | None:
    """Return the edges that `mesh` may contain, shape (n, 2, 2), if they are all straight; otherwise None.

    This is much faster than tracing cells. Unless the metric is cosine, it imports SciPy.
    """
    is_linear = mesh.is_uniform and not (projection.description or projection.band_counts)
    if not is_linear or model.params.power != 2 or model.data.n_features != 2:
        return None
    if model.params.is_angular:
        return _compute_rays(model, mesh, projection)
    from scipy.spatial import QhullError, Voronoi

    points = model.unique_points.coordinates
    origin, spans = np.array([mesh.xlim[0], mesh.ylim[0]]), np.ptp([mesh.xlim, mesh.ylim], axis=1)
    corners = model.metric_transform.transform(
        projection.unproject(origin + spans * [(0, 0), (1, 0), (0, 1)])
    )
    points, axes = points - corners[0], corners[1:] - corners[0]
    # Four distant points make every edge finite, and are never the nearest within the mesh.
    radius = 10 * max(np.abs(points).max(), np.abs(axes).max())
    try:
        diagram = Voronoi(np.vstack([points / radius, [(-1, -1), (-1, 1), (1, -1), (1, 1)]]))
        vertices = origin + spans * (radius * diagram.vertices @ np.linalg.inv(axes))
    except QhullError, np.linalg.LinAlgError:
        return None
    return vertices[np.array(diagram.ridge_vertices)[(diagram.ridge_points < len(points)).all(axis=1)]]


def _compute_rays(model: KNNModel, mesh: Mesh, projection: Projection) -> Floats | None:
    """Return the bisectors of the angles between adjacent points, which bound the cells under cosine."""
    x, y, is_zero = model.unique_points.coordinates.T
    if is_zero.any():  # A point without a direction is at the same distance from every position.
        return None
    angles = np.sort(np.arctan2(y, x))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    bisectors = (angles + gaps / 2)[gaps > DIRECTION_TOLERANCE]
    if len(bisectors) < 2:
        return np.empty((0, 2, 2))
    transform = model.metric_transform
    corners = projection.unproject(np.column_stack([mesh.xlim, mesh.ylim]))
    radius = 2 * np.abs(transform.get_unnormalized_vectors(corners)).max()
    ends = radius * np.column_stack([np.cos(bisectors), np.sin(bisectors)])
    rays = transform.shift + transform.spread * np.stack([np.zeros_like(ends), ends], axis=1)
    return projection.project(rays.reshape(-1, 2)).reshape(rays.shape)


def estimate_cell_ids(model: KNNModel, mesh: Mesh, projection: Projection) -> Ints | None:
    """Like `compute_cell_ids`, but faster for a small mesh; an area of equal distances gets one point's id.

    Return None unless the metric is Manhattan or Chebyshev, on few points whose two features are the axes.
    """
    points, transform = model.unique_points.coordinates, model.metric_transform
    combine = {1: np.add, np.inf: np.maximum}.get(model.params.power)
    if not combine or projection.description or points.shape[1] != 2 or len(points) > MAX_SCANNED_POINTS:
        return None
    if projection.band_counts or not np.array_equal(projection.unproject(np.eye(2)), np.eye(2)):
        return None
    centers = [
        transform.transform(np.column_stack([values, values]))[:, axis]
        for axis, values in enumerate((mesh.x, mesh.y))
    ]
    # Integer sums are exact, so rounding does not fragment an area of equal distances.
    unit = max(np.abs(values).max() for values in (points, *centers)) / 2**28
    x_distances, y_distances = (
        np.abs(np.subtract.outer((values / unit).astype(np.int32), (coordinates / unit).astype(np.int32)))
        for values, coordinates in zip(centers, points.T, strict=True)
    )
    return np.array([combine(x_distances, row).argmin(axis=1) for row in y_distances])


def compute_cell_ids(tile_model: TileModel, mesh: Mesh, projection: Projection) -> Array:
    """Return an id of the nearest training point of each mesh cell, shape (ny, nx).

    An area in which several points are equally near, as under the Manhattan metric, has an id of its own.
    """
    model = tile_model.model
    rows = select_distinct_rows(model.data)
    # 1-NN regression predicts the nearest id, or the mean of tied ids. Random ids differ from such means,
    # and their fractional part keeps the rounding of a mean from changing its integer part.
    ids = np.random.default_rng(0).choice(2**31 - 1, len(rows), replace=False) + np.pi % 1
    data = replace(model.data.take_rows(rows), target=ids, classes=None)
    params = replace(model.params, k=1, weights="uniform", bandwidth=None)
    xlim, ylim = (
        tuple(mesh.to_data_coordinates(index, [offset, count + offset]))
        for index, (offset, count) in enumerate(zip(SAMPLE_OFFSETS, (mesh.nx, mesh.ny), strict=True))
    )
    samples = Mesh(xlim, ylim, resolution=(mesh.nx, mesh.ny), xscale=mesh.scales[0], yscale=mesh.scales[1])
    if isinstance(projection, Plane):
        projection = tile_model.transform_plane(projection)
    regions = compute_regions(KNNModel(data, params, model.metric_transform), samples, projection)
    return regions.codes.astype(np.int32)
