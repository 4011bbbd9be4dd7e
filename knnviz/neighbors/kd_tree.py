"""A textbook k-d tree whose search records its steps, for `plot_kd_tree`. Models use `NeighborSearch`."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE, compute_norm
from knnviz.neighbors.model import KNNModel


@dataclass(frozen=True, eq=False)
class Node:
    """A cell of the tree. An inner node divides it between its two `children` at `value` on `axis`."""

    bounds: Floats
    """The lower and the upper corner, shape (2, features), in data units. Outer sides are infinite."""
    rows: Ints
    depth: int
    axis: int = 0
    value: float = np.nan
    children: tuple[Node, ...] = ()

    def iterate_nodes(self) -> Iterator[Node]:
        """Yield this node and its descendants, in preorder."""
        yield self
        for child in self.children:
            yield from child.iterate_nodes()


class SearchTrace(NamedTuple):
    visited_leaves: list[Node]
    """In the order of the visits."""
    measured_rows: Ints
    """The rows whose distance from the query was computed."""
    neighbor_rows: Ints
    """The k nearest rows and any that are tied with the k-th, by ascending distance."""
    radius: float
    """The k-th distance, in the model's metric."""


def build_tree(points: Floats, leaf_size: int) -> Node:
    """Split `points` at the median of each feature in turn, until a cell has at most `leaf_size` of them.

    A split lies halfway between two distinct values, so equal points stay in one cell, whatever its size.
    """
    feature_count = points.shape[1]

    def build_node(bounds: Floats, rows: Ints, depth: int, first_axis: int) -> Node:
        for axis in np.roll(range(feature_count), -first_axis).tolist() if len(rows) > leaf_size else ():
            values, counts = np.unique(column := points[rows, axis], return_counts=True)
            if len(values) == 1:
                continue
            index = np.abs(2 * counts.cumsum()[:-1] - len(rows)).argmin()
            value, is_lower = float(values[index : index + 2].mean()), column <= values[index]
            lower_bounds, upper_bounds = bounds.copy(), bounds.copy()
            lower_bounds[1, axis] = upper_bounds[0, axis] = value
            lower = build_node(lower_bounds, rows[is_lower], depth + 1, axis + 1)
            upper = build_node(upper_bounds, rows[~is_lower], depth + 1, axis + 1)
            return Node(bounds, rows, depth, axis, value, (lower, upper))
        return Node(bounds, rows, depth)

    return build_node(np.outer([-np.inf, np.inf], np.ones(feature_count)), np.arange(len(points)), 0, 0)


def search_tree(root: Node, model: KNNModel, query: Floats) -> SearchTrace:
    """Find the neighbors of `query`, shape (features,), under a Minkowski metric of `model`.

    The search is best-first, as in SciPy: it takes the nearest pending cell, until that is beyond the k-th
    distance so far. It therefore visits exactly the leaves that the final neighborhood reaches.
    """
    transform, k = model.metric_transform, model.params.k
    coordinates = transform.transform(query[None])
    rounding_error = transform.estimate_rounding_error(coordinates)[0]

    def compute_distances(points: Floats) -> Floats:
        return compute_norm(transform.transform(points) - coordinates, transform.power)

    leaves: list[Node] = []
    rows, distances, max_distance = np.empty(0, int), np.empty(0), np.inf
    counter = count()  # Orders the cells that are equally near.
    queue = [(0.0, next(counter), root)]
    while queue and queue[0][0] <= max_distance:
        if (node := heapq.heappop(queue)[-1]).children:
            for child in node.children:
                cell_distance = compute_distances(query.clip(*child.bounds)[None])[0]
                heapq.heappush(queue, (cell_distance, next(counter), child))
            continue
        leaves.append(node)
        rows = np.r_[rows, node.rows]
        distances = np.r_[distances, compute_distances(model.data.points[node.rows])]
        if len(rows) >= k:
            max_distance = np.partition(distances, k - 1)[k - 1] * (1 + DISTANCE_TOLERANCE) + rounding_error
    order = np.argsort(distances, kind="stable")
    radius = float(transform.to_metric_distance(distances[order])[k - 1])
    return SearchTrace(leaves, rows, rows[order[distances[order] <= max_distance]], radius)
