"""Vote weights that are a function of a query's k distances: "gaussian", or a callable."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnviz._typing import Floats
from knnviz.errors import InputError
from knnviz.formatting import format_value
from knnviz.neighbors.neighbor_batch import NeighborBatch
from knnviz.neighbors.params import KNNParams

MAX_BANDWIDTHS = 20  # if the nearest neighbor is farther, weights are relative to its own, against underflow


@dataclass(frozen=True, eq=False)
class Kernel:
    """The weight function of `params`, for distances between coordinates."""

    params: KNNParams
    to_metric_distance: Callable[[Floats], Floats]

    def compute_weights(self, distance: Floats) -> Floats:
        """Return the weights for the k ascending distances of each query. Both are (k, queries)."""
        if not distance.size:
            return distance
        distance = self.to_metric_distance(distance)
        if callable(self.params.weights):
            return _call_weight_function(self.params.weights, np.ascontiguousarray(distance.T)).T
        return self.compute_gaussian(distance, distance[0], distance[-1])

    def compute_gaussian(self, distance: Floats, min_distance: Floats, kth_distance: Floats) -> Floats:
        """Return the Gaussian weights of `distance`, (neighbors, ...), in any order and in metric units."""
        bandwidth = self.params.bandwidth or np.where(kth_distance > 0, kth_distance, 1)
        reference = np.where(min_distance > MAX_BANDWIDTHS * bandwidth, min_distance, 0)
        with np.errstate(over="ignore"):
            if reference.any():
                exponent = (distance - reference) / bandwidth * (reference + distance) / bandwidth
            else:
                exponent = np.square(distance / bandwidth)
        return np.exp(np.multiply(exponent, -0.5, out=exponent), out=exponent)

    def compute_tied_weights(self, neighbors: NeighborBatch, k: int) -> Floats:
        """Return the weight of one row of each point, (ranks, queries), if points are tied or duplicated.

        Distances that are equal within the tolerance are passed as equal. Their rows get the mean of their
        weights, so that row order has no effect even on a function of the rank.
        """
        distance = neighbors.distance
        distance = np.where(distance > neighbors.rounding_error, distance, 0)
        starts_group = (np.diff(distance, axis=0, prepend=-np.inf) > neighbors.get_tolerance(distance)).T
        groups = starts_group.cumsum() - 1  # flat over (query, rank)
        row_counts = np.broadcast_to(neighbors.row_counts, distance.shape)
        repeats = np.diff(np.minimum(row_counts.cumsum(axis=0), k), axis=0, prepend=0)
        neighbor_groups, group_distances = groups.repeat(repeats.T.ravel()), distance.T[starts_group]
        weights = self.compute_weights(group_distances[neighbor_groups].reshape(-1, k).T)
        sums = np.bincount(neighbor_groups, weights.T.ravel(), len(group_distances))
        means = sums / np.maximum(np.bincount(neighbor_groups, minlength=len(sums)), 1)
        return means[groups].reshape(starts_group.shape).T


def _call_weight_function(function: Callable[[Floats], object], distance: Floats) -> Floats:
    """Return the validated weights, (queries, k). Infinite weights take the whole vote, in equal parts."""
    with np.errstate(divide="ignore"):
        result = function(distance.copy())  # a copy, since the function may work in place
    try:
        weights = np.asarray(result, float)
    except TypeError, ValueError:
        weights = np.empty(())
    if weights.shape != distance.shape:
        raise InputError(
            f"weights must return numbers in the shape of its distances, (queries, k) = {distance.shape}; "
            f"got {f'shape {weights.shape}' if weights.ndim else format_value(result)}",
            parameter="weights",
        )
    totals = weights.sum(axis=1)
    if not (weights.min() >= 0 and totals.all()):
        query = (~(weights >= 0).all(axis=1) | (totals == 0)).argmax()
        raise InputError(
            "weights must return no negative or NaN weight, and a positive one for each query; got "
            f"{format_value(weights[query].tolist())} "
            f"for the distances {format_value(distance[query].tolist())}",
            parameter="weights",
        )
    is_infinite = np.isinf(totals)
    return np.where(is_infinite[:, None], np.isinf(weights), weights) if is_infinite.any() else weights
