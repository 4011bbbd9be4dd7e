"""Distances from single cells to their candidates, in the model's own coordinates and in float64."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, reduce

import numpy as np

from knnviz._typing import Floats
from knnviz.mesh.grid import Mesh
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.neighbors.metric_transform import compute_norm, raise_to_power
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Plane

MAX_CELL_COORDINATES = 32  # with more, key bounds and `predict` are faster, and use less memory
MIN_POWER_SUM = 1e-280  # a smaller sum may have lost terms to underflow


def has_cell_distances(model: KNNModel, shares_ties: bool) -> bool:
    """Test whether `CellDistances` applies. Without `shares_ties`, another library computes the distances."""
    return shares_ties and model.unique_points.coordinates.shape[1] <= MAX_CELL_COORDINATES


class CellDistances:
    """Computes the distances that `model` would, so that its tolerance and its weights apply to them."""

    def __init__(self, model: KNNModel, plane: Plane, mesh: Mesh) -> None:
        self.model, self.plane, self.mesh = model, plane, mesh
        self.transform = model.metric_transform

    def compute_queries(self, batch: TileBatch) -> tuple[list[Floats], Floats]:
        """Return each coordinate of the cells of a leaf batch, and the rounding error of their distances."""
        columns, rows = batch.columns, batch.rows
        if self._axis_coordinates is None:
            x, y = np.broadcast_arrays(
                self.mesh.x.take(columns, mode="clip"), self.mesh.y.take(rows, mode="clip")
            )
            queries = list(self._transform_positions(x.ravel(), y.ravel()).reshape(-1, *x.shape))
        else:
            queries = [
                table.take((columns, rows)[axis], mode="clip") for axis, table in self._axis_coordinates
            ]
        with np.errstate(over="ignore"):
            query_norms = combine_differences(lambda: map(np.copy, queries), self.transform.power)
        return queries, self.transform.norm_to_rounding_error(query_norms)

    def compute_distances(self, batch: TileBatch, queries: list[Floats]) -> Floats:
        """Return the distances from the `queries` of a leaf batch: (candidate, row, column, tile)."""
        with np.errstate(over="ignore"):  # the caller leaves infinite distances to `predict`
            distances = combine_differences(
                lambda: (
                    np.subtract(query, batch.gather_coordinates(values), order=batch.memory_order)
                    for query, values in zip(queries, self._coordinates, strict=True)
                ),
                self.transform.power,
            )
        return np.broadcast_to(distances, (len(distances), len(batch.rows), *batch.columns.shape))

    @cached_property
    def _coordinates(self) -> Floats:
        """(coordinate, point)."""
        return np.ascontiguousarray(self.model.unique_points.coordinates.T)

    @cached_property
    def _axis_coordinates(self) -> list[tuple[int, Floats]] | None:
        """Per coordinate, a mesh axis and the values along it; None if a coordinate depends on both axes."""
        x, y = self.mesh.x, self.mesh.y
        if (
            self.transform.is_angular
            or (is_varying := self.transform.scale_offsets(self.plane.axes) != 0).all(axis=0).any()
        ):
            return None
        tables = (
            self._transform_positions(x, np.full_like(x, y[0])),
            self._transform_positions(np.full_like(y, x[0]), y),
        )
        return [(axis, tables[axis][index]) for index, axis in enumerate(is_varying[1].astype(int).tolist())]

    def _transform_positions(self, x: Floats, y: Floats) -> Floats:
        """Return the model's coordinates of positions in the plane: (coordinate, position)."""
        return self.transform.transform(self.plane.unproject(np.stack([x, y]).T)).T


def combine_differences(iter_differences: Callable[[], Iterator[Floats]], power: float) -> Floats:
    """Return the Minkowski norm of one array per coordinate. The arrays broadcast, and are overwritten."""
    if power == 2:
        sums = reduce(np.add, (np.square(values, out=values) for values in iter_differences()))
        return np.sqrt(sums, out=sums)
    magnitudes = (np.abs(values, out=values) for values in iter_differences())
    if power == 1:
        return reduce(np.add, magnitudes)
    if power == math.inf:
        return reduce(np.maximum, magnitudes)
    with np.errstate(over="ignore"):
        sums = reduce(np.add, (raise_to_power(values, power) for values in magnitudes))
    norms = sums ** (1 / power)
    if (is_out_of_range := (sums < MIN_POWER_SUM) | np.isinf(sums)).any():
        vectors = [np.broadcast_to(values, sums.shape)[is_out_of_range] for values in iter_differences()]
        norms[is_out_of_range] = compute_norm(np.transpose(vectors), power)
    return norms
