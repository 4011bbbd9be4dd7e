"""The choice of a vote bound for a model and a quantity."""

from knnviz.mesh.regions import Quantity
from knnviz.mesh.tiling.vote_bounds import MeanBound, SingleClassBound, UniformVoteBound, VoteBound
from knnviz.mesh.tiling.weighted_bounds import (
    CellWeightBound,
    GaussianVoteBound,
    WeightedMeanBound,
    WeightedVoteBound,
)
from knnviz.neighbors.model import KNNModel


def create_vote_bound(model: KNNModel, quantity: Quantity, shares_ties: bool = True) -> VoteBound:
    """Return the bound for `quantity` under the model's weights. For regression they must not be a callable.

    `shares_ties` is whether the rows at the k-th distance divide the remaining votes equally. It is False
    for a model that selects among them by a rule of its own.
    """
    is_weighted = model.params.weights != "uniform"
    if model.classes is None:
        return WeightedMeanBound(model) if is_weighted else MeanBound(model)
    if not is_weighted:
        return UniformVoteBound(model, quantity, shares_ties)
    if callable(model.params.weights):
        return SingleClassBound(model, quantity, shares_ties)
    if quantity in ("shares", "confidence"):
        return CellWeightBound(model, quantity, shares_ties)
    bound_class = GaussianVoteBound if model.params.weights == "gaussian" else WeightedVoteBound
    return bound_class(model, quantity, shares_ties)
