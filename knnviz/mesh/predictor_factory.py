"""Selecting the `Predictor` implementation for a model."""

from numbers import Integral
from typing import Any

from knnviz.errors import InputError
from knnviz.formatting import format_value
from knnviz.mesh.external_predictor import PREDICTION_METHODS, ExternalPredictor
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.predictors import Predictor
from knnviz.neighbors.model import KNNModel


def as_predictor(model: Any, *, n_jobs: int | None = None) -> Predictor:
    """Wrap a `KNNModel`, the model of a knnviz estimator, or a copy of any other fitted model or function."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be a number of workers, or -1 for all cores; got {format_value(n_jobs)}",
            parameter="n_jobs",
        )
    # Looked up on the type, since a wrapper may forward attributes and still override `predict`.
    if hasattr(type(model), "_get_equivalent_model"):
        model = model._get_equivalent_model() or model
    if isinstance(model, Predictor):
        return model
    if isinstance(model, KNNModel):
        return KNNPredictor(model)
    if isinstance(model, type) or not any(hasattr(model, name) for name in PREDICTION_METHODS):
        raise InputError(
            f"model must be a fitted model with predict, or a function; got {format_value(model)}",
            parameter="model",
        )
    return ExternalPredictor.from_model(model, n_jobs)
