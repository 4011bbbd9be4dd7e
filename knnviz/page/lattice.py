"""The positions at which a page answers queries, and the neighbors of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.mesh.scene import Scene
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.neighbor_batch import NeighborBatch
from knnviz.neighbors.voting import compute_weights

MAX_NEIGHBOR_ENTRIES = 2_000_000
"""The limit on the number of positions times the length of their neighbor lists."""
LINE_DENSITY = 4
"""A single axis gets this many times as many positions."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """`size` positions along each axis of a scene's map, or one for each category. x varies fastest."""

    scene: Scene
    size: int

    @cached_property
    def axis_values(self) -> list[Floats]:
        """The x and y values. They are short decimals, so the displayed coordinates are exact."""
        is_1d = self.scene.projection.is_1d
        mesh = self.scene.mesh.with_resolution((LINE_DENSITY * self.size, 1) if is_1d else self.size)
        axis_values = []
        for centers, edges, categories in zip(
            (mesh.x, mesh.y), (mesh.x_edges, mesh.y_edges), self.scene.projection.axis_categories, strict=True
        ):
            decimals = np.ceil(-np.log10(np.diff(edges) / 2)).astype(int)
            values = np.array(list(map(round, centers.tolist(), decimals.tolist(), strict=True))) + 0.0
            axis_values.append(
                np.unique(centers.round().clip(0, len(categories) - 1)) if categories else values
            )
        return axis_values

    @cached_property
    def positions(self) -> Floats:
        """Shape (positions, 2), in the coordinates of the map."""
        return np.stack(np.meshgrid(*self.axis_values), axis=-1).reshape(-1, 2)

    @cached_property
    def points(self) -> Floats:
        """The queries, shape (positions, features): the points whose predictions the map shows there."""
        return self.scene.projection.unproject(self.positions)


class Neighborhoods(NamedTuple):
    """The neighbors of many queries for several k. Those for one k are a prefix of each sorted list."""

    rows: Ints
    """Shape (queries, ranks), by ascending distance."""
    batch: NeighborBatch
    """With one entry per row."""
    counts: Ints
    """Shape (ks, queries): k, or more if rows are tied at the k-th distance."""
    tied_counts: Ints
    """Shape (ks, queries): how many of those count as a fraction of a neighbor."""


def find_neighborhoods(model: KNNModel, queries: Floats, ks: list[int]) -> Neighborhoods | None:
    """Return the neighbors of `queries`, or None if they exceed `MAX_NEIGHBOR_ENTRIES`."""
    coordinates, points = model.metric_transform.transform(queries), model.unique_points
    rounding_error = model.metric_transform.estimate_rounding_error(coordinates)
    params = model.params.create_variant(weights="uniform")
    row_count, rank_count = len(model.data), max(ks) + 4
    while (rank_count := min(rank_count, row_count)) * len(queries) <= MAX_NEIGHBOR_ENTRIES:
        distance, point_indices = model.search.find_nearest(coordinates, min(rank_count, len(points)))
        rows, repeats = points.expand_to_rows(point_indices, rank_count)
        distance = np.repeat(distance, repeats.ravel()).reshape(rows.shape).T.copy()
        search_radius = distance[-1] if rank_count < row_count else np.full(len(queries), np.inf)
        batch = NeighborBatch(distance, model.data.target[rows.T], None, rounding_error, search_radius)
        if compute_weights(batch, max(ks), params)[1].all():
            memberships = (compute_weights(batch, k, params)[0] for k in ks)
            counts = np.array(
                [((values > 0).sum(axis=0), (values == 1).sum(axis=0)) for values in memberships]
            )
            return Neighborhoods(rows, batch, counts[:, 0], counts[:, 0] - counts[:, 1])
        rank_count *= 2  # A tie extends past the end of a list.
    return None
