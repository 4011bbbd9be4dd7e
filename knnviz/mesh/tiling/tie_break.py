"""Breaking tied votes in many cells at once, where the nearest points of the tied classes coincide.

Between two classes, ``ties="nearest"`` compares their sorted distances. Rows of both at one position cancel
in that comparison, so its result is the vote with k = 1 among the rows that remain.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.mesh.tiling.subdivision import TileSubdivider, UnprovenCells, concatenate_indices
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE
from knnviz.neighbors.model import MAX_BLOCK_ELEMENTS, KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.params import KNNParams

MIN_PAIR_CELLS = 200  # for fewer cells of one pair of classes, `predict` is faster than a model of the pair
# A subdivision is faster than a search for more cells than these, in all and per point.
MIN_SUBDIVIDED_CELLS = 15_000
MIN_SUBDIVIDED_CELLS_PER_POINT = 50


def break_ties(
    model: KNNModel,
    groups: list[UnprovenCells],
    get_points: Callable[[Ints], Floats],
    subdivide: Callable[[KNNModel, Ints], TileSubdivider | None],
) -> Ints:
    """Return the winner in each cell of the concatenated `groups`, or -1 where it remains unknown.

    `get_points` converts cell indices to queries. `subdivide` takes a model and the required cells, and
    returns a subdivider for its winners.
    """
    cells = concatenate_indices(groups)
    is_tied, start = np.zeros(((model.n_classes or 0) + 1, len(cells)), bool), 0
    for group in groups:
        if group.tied_classes is not None:
            is_tied[group.tied_classes, np.arange(start, start + len(group.indices))] = True
        start += len(group.indices)
    is_tied = is_tied[:-1]  # without the padding
    frequent_classes = np.flatnonzero(is_tied.sum(axis=1) >= MIN_PAIR_CELLS).tolist()
    for pair in combinations(frequent_classes, 2):
        indices = np.flatnonzero(is_tied[pair[0]] & is_tied[pair[1]])
        if len(indices) < MIN_PAIR_CELLS:
            continue
        pair_model, pair_cells = _create_pair_model(model, *pair), cells[indices]
        min_cells = MIN_SUBDIVIDED_CELLS + MIN_SUBDIVIDED_CELLS_PER_POINT * len(pair_model.unique_points)
        if len(indices) > min_cells and (subdivider := subdivide(pair_model, pair_cells)):
            winners = _prove_winners(subdivider, pair_cells)
        else:
            blocks = split_into_blocks(len(indices), MAX_BLOCK_ELEMENTS // model.data.n_features)
            winners = np.concatenate(
                [_search_winners(pair_model, get_points(pair_cells[block])) for block in blocks]
            )
        is_tied[pair[0], indices], is_tied[pair[1], indices] = winners != pair[1], winners != pair[0]
    return np.where(is_tied.sum(axis=0) == 1, is_tied.argmax(axis=0), -1)


def _prove_winners(subdivider: TileSubdivider, cells: Ints) -> Ints:
    """Return the winner in `cells`, or -1 where it is unproven."""
    winners, unproven = subdivider.fill_cells()
    is_proven = np.ones(winners.size, bool)
    is_proven[concatenate_indices(unproven)] = False
    return np.where(is_proven[cells], winners.take(cells).astype(int), -1)


def _search_winners(model: KNNModel, points: Floats) -> Ints:
    """Return the class of the nearest point, or -1 where the second is about as near."""
    coordinates, point_count = model.metric_transform.transform(points), len(model.unique_points)
    distance, indices = model.search.find_nearest(coordinates, min(2, point_count))
    tolerance = (
        model.metric_transform.estimate_rounding_error(coordinates) + DISTANCE_TOLERANCE * distance[:, -1]
    )
    is_clear = (distance[:, -1] - distance[:, 0] > 4 * tolerance) | (point_count == 1)
    return np.where(is_clear, model.unique_points.target[indices[:, 0]], -1)


def _create_pair_model(model: KNNModel, first_class: int, second_class: int) -> KNNModel:
    """Return the model with k = 1 of the rows by which one class outnumbers the other at each position."""
    points = model.unique_points
    assert points.position_ids is not None and points.counts is not None and points.inverse is not None
    signs = (points.target == first_class).astype(int) - (points.target == second_class)
    differences = np.bincount(points.position_ids, signs * points.counts).astype(int)
    surpluses = differences[points.position_ids] * signs
    point_rows = np.empty(len(points), np.intp)
    point_rows[points.inverse] = np.arange(len(points.inverse))
    rows = point_rows.repeat(np.maximum(surpluses, 0))
    return KNNModel(model.data.take_rows(rows), KNNParams(1), model.metric_transform)
