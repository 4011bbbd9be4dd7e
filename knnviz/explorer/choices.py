"""The choices of the explorer's switches. Each maps a label to changes of `KNNParams`."""

from typing import Any

from knnviz.data.dataset import Dataset
from knnviz.i18n import translate
from knnviz.neighbors.metrics import METRICS
from knnviz.neighbors.params import KNNParams

type Choices = dict[str, dict[str, Any]]


def get_metric_choices(params: KNNParams, data: Dataset) -> Choices:
    """Return every metric with a symbol, two more for several ordered features, and that of `params`."""
    names = [metric.name for metric in METRICS.values() if metric.symbol]
    names += ["cosine", "mahalanobis"] if data.n_features > 1 and not data.nominal_features else []
    choices = [*(KNNParams(metric=name) for name in names), params]
    return {translate(choice.metric_name): {"metric": choice.metric, "p": choice.p} for choice in choices}


def get_weights_choices(params: KNNParams) -> Choices:
    """Return the built-in weights, and the function in `params` if there is one."""
    choices: dict[str, Any] = {
        translate("uniform", context="weights"): "uniform",
        translate("distance", context="weights"): "distance",
        translate("Gaussian", context="weights"): "gaussian",
    }
    if callable(params.weights):
        choices[params.weights_name] = params.weights
    return {label: {"weights": weights} for label, weights in choices.items()}


def get_scale_choices() -> Choices:
    return {
        translate("none", context="scaling"): {"scale": None},
        translate("standardised", context="scaling"): {"scale": "standard"},
        translate("min–max", context="scaling"): {"scale": "minmax"},
    }
