"""Prototype selection: the training rows that a nearest-neighbor classifier keeps."""

import numpy as np

from knnviz._typing import Bools
from knnviz.data.row_order import get_canonical_order
from knnviz.limits import CONDENSED_ROWS
from knnviz.neighbors.metric_transform import DISTANCE_TOLERANCE, compute_norm
from knnviz.neighbors.model import KNNModel


def condense_rows(model: KNNModel, seed: int) -> Bools:
    """Return a mask of the rows that Hart's rule keeps, from which 1-NN classifies every other row correctly.

    The rule scans the rows repeatedly, and keeps each one that the rows kept so far misclassify. A row that
    is equally near to a kept row of another class counts as misclassified. `seed` shuffles the scan order.
    """
    data, transform = model.data, model.metric_transform
    CONDENSED_ROWS.check_count(len(data))
    order = np.random.default_rng(seed).permutation(get_canonical_order(data))
    coordinates, target = transform.transform(data.points[order]), data.target[order]
    rounding_error = transform.estimate_rounding_error(coordinates)
    # From each row to the nearest kept row of its own class, and of any other class.
    own_distance, other_distance = np.full((2, len(data)), np.inf)
    is_kept, index = np.zeros(len(data), bool), 0
    while True:
        is_correct = own_distance * (1 + DISTANCE_TOLERANCE) + rounding_error < other_distance
        if not len(pending := np.flatnonzero(~(is_correct | is_kept))):
            return is_kept[np.argsort(order)]
        # The scan wraps around after the last row.
        index = int(pending[np.searchsorted(pending, index) % len(pending)])
        is_kept[index] = True
        distance = compute_norm(coordinates - coordinates[index], transform.power)
        is_same_class = target == target[index]
        np.minimum(own_distance, np.where(is_same_class, distance, np.inf), out=own_distance)
        np.minimum(other_distance, np.where(is_same_class, np.inf, distance), out=other_distance)


def edit_rows(model: KNNModel) -> Bools:
    """Return a mask of the rows that Wilson's rule keeps: those whose k nearest other rows vote correctly."""
    return model.predict(model.data.points, np.arange(len(model.data))) == model.data.target
