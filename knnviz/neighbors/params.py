"""The hyperparameters of a k-nearest-neighbors model."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any, Self

from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value, join_parts
from knnviz.i18n import defer_text, mark_translatable, translate
from knnviz.neighbors.metric_params import MetricParams
from knnviz.neighbors.metrics import METRICS, resolve_metric_name
from knnviz.signatures import OptionGroup
from knnviz.validation import check_choice, check_number

type Weights = str | Callable[[Floats], Any]

WEIGHTS = ("uniform", "distance", "gaussian")
SCALE_NAMES = {
    None: mark_translatable("unscaled"),
    "standard": mark_translatable("standardised"),
    "minmax": mark_translatable("min–max scaled"),
}
SCALES = tuple(SCALE_NAMES)
TIE_LABELS = {
    "nearest": mark_translatable("nearest", context="tie rule"),
    "first": mark_translatable("first", context="tie rule"),
    "last": mark_translatable("last", context="tie rule"),
}
TIES = tuple(TIE_LABELS)
DEPENDENT_PARAMETERS = {
    "p": ("metric", "minkowski"),
    "metric_params": ("metric", "mahalanobis"),
    "bandwidth": ("weights", "gaussian"),
}
"""For a parameter, the other parameter and the value that it belongs to."""


@dataclass(frozen=True)
class KNNParams(OptionGroup):
    """The hyperparameters of a model. All are validated here, except `k`, which depends on the data.

    Parameters
    ----------
    k : int, optional
        The number of neighbors that vote, from 1 to the number of training rows. By default 5, or all rows
        if there are fewer. Rows tied at the k-th distance share the remaining votes equally.
    weights : {"uniform", "distance", "gaussian"} or callable, default "uniform"
        The weight of a neighbor's vote: 1, 1 / distance, or exp(-(distance / bandwidth)² / 2). A function
        maps distances of shape (queries, k) to weights of that shape. With "distance", neighbors at distance
        0 take the whole vote.
    metric : str, default "minkowski"
        The distance metric: "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation" or
        "mahalanobis". The default is Euclidean unless `p` is set. "correlation" requires at least 3 features.
    p : float, optional
        The power of the Minkowski metric, at least 1: 1 is Manhattan, 2 (the default) is Euclidean, and
        infinity is Chebyshev. As in scikit-learn, ``metric="euclidean"`` ignores it.
    metric_params : dict, optional
        For "mahalanobis", ``{"V": covariance}`` or ``{"VI": inverse}``. By default, the covariance of the
        training rows. For the Minkowski metrics, ``{"w": weights}``, one per feature. All of these
        apply to the features after `scale`.
    bandwidth : float, optional
        The standard deviation of "gaussian" weights. By default, each query's k-th distance.
    scale : {None, "standard", "minmax"}, default None
        The scaling of each feature before distances are computed: none, to mean 0 and standard deviation 1,
        or to the range 0 to 1. It is fitted to the training rows. Queries and axes stay in data units.
    ties : {"nearest", "first", "last"}, default "nearest"
        Which class wins if several have the most votes: the one with the nearest point, or the first
        (scikit-learn's rule) or the last in sorted order.
    """

    k: int = 5
    weights: Weights = "uniform"
    metric: str = "minkowski"
    p: float | None = None
    scale: str | None = None
    ties: str = "nearest"
    metric_params: Mapping[str, Any] | MetricParams | None = None
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.k, float) and self.k.is_integer():
            object.__setattr__(self, "k", int(self.k))
        if isinstance(self.metric, str):
            object.__setattr__(self, "metric", resolve_metric_name(self.metric))
        self._check_weights()
        self._check_metric_support()
        check_choice("scale", self.scale, SCALES)
        check_choice("ties", self.ties, TIES)
        if self.p is not None and self.p != math.inf:
            check_number("p", self.p, minimum=1)
        if self.metric == "euclidean" or (self.metric == "minkowski" and self.p is None):
            object.__setattr__(self, "metric", "euclidean")
            object.__setattr__(self, "p", None)
        if self.p is not None and self.p != self.power:
            raise InputError(
                t"{Parameter('p', self.p)} requires {Parameter('metric', 'minkowski')}; "
                t"got {Parameter('metric', self.metric)}",
                parameter="p",
            )

        self._check_metric_params()

    def create_variant(self, **changes: Any) -> Self:
        """Return a copy with `changes`, without a `bandwidth` or `metric_params` that no longer applies."""
        cleared_options: dict[str, Any] = {"bandwidth": None, "metric_params": None}
        variant = replace(self, **cleared_options | changes)
        options: dict[str, Any] = {}
        if variant.weights == "gaussian":
            options["bandwidth"] = self.bandwidth
        if self.metric_array and self.metric_array.key in variant._metric_param_keys:
            options["metric_params"] = self.metric_array
        return replace(variant, **options | changes)

    def select_features(self, features: Sequence[int], feature_count: int) -> Self:
        """Return the parameters for `features` of data that has `feature_count` of them."""
        if self.metric_array is None:
            return self
        self.metric_array.check_feature_count(feature_count)
        return replace(self, metric_params=self.metric_array.select_features(features))

    @property
    def metric_array(self) -> MetricParams | None:
        """`metric_params`, in the type that validation converts it to."""
        return self.metric_params if isinstance(self.metric_params, MetricParams) else None

    @property
    def has_kernel(self) -> bool:
        """Whether the weights are "gaussian" or a callable, which may depend on all k distances."""
        return self.weights not in ("uniform", "distance")

    @property
    def fits_covariance(self) -> bool:
        """Whether the metric is Mahalanobis with the covariance of the training rows."""
        return self.metric == "mahalanobis" and self.metric_params is None

    @property
    def depends_on_units(self) -> bool:
        """Whether the units of the features alone determine their influence on the distance."""
        return not (self.scale or self.metric_params or self.fits_covariance)

    @property
    def power(self) -> float:
        """The Minkowski power; 2 for angular metrics, which are Euclidean between unit vectors."""
        return METRICS[self.metric].power or float(self.p or 2)

    @property
    def is_angular(self) -> bool:
        return METRICS[self.metric].is_angular

    @property
    def supports_sparse(self) -> bool:
        """Whether sparse rows can be searched: the distance is a matrix product, and zeros stay zeros."""
        return self.power == 2 and not METRICS[self.metric].centers_rows and self.depends_on_units

    @property
    def metric_name(self) -> str:
        """The name of the metric in titles and sentences, as a `DeferredText`."""
        if not self._is_minkowski:
            return METRICS[self.metric].label
        labels = (metric.label for metric in METRICS.values() if metric.power == self.power)
        power = self.power
        return next(labels, None) or mark_translatable(t"Minkowski p = {power:g}")

    @property
    def weights_name(self) -> str:
        """The weights in titles and legends."""
        if callable(self.weights):
            name = getattr(self.weights, "__name__", "")
            return translate(t"weights by {name}") if name.isidentifier() else translate("custom weights")
        if (bandwidth := self.bandwidth) is not None:
            return translate(t"Gaussian weights (bandwidth {bandwidth:g})")
        if self.weights == "gaussian":
            return translate("Gaussian weights")
        return translate("distance weights") if self.weights == "distance" else translate("uniform weights")

    @property
    def description(self) -> str:
        """Text for a title: k, and the metric, weights and scale if they are not the defaults."""
        return join_parts(self.get_labels().values())

    def get_labels(self, required_names: Collection[str] = ()) -> dict[str, str]:
        """Return a `DeferredText` for each parameter that is in `required_names` or is not the default."""
        rule = TIE_LABELS[self.ties]
        labels = {
            "k": (f"k = {self.k}", True),
            "metric": (self.metric_name, self.metric_name != "Euclidean"),
            "metric_params": (
                mark_translatable("weighted features"),
                self.metric_params and self._is_minkowski,
            ),
            "weights": (defer_text(getattr, self, "weights_name"), self.weights != "uniform"),
            "scale": (SCALE_NAMES[self.scale], self.scale),
            "ties": (mark_translatable(t"ties: {rule}"), False),
        }
        return {
            name: label
            for name, (label, is_visible) in labels.items()
            if is_visible or name in required_names
        }

    @property
    def _is_minkowski(self) -> bool:
        return not self.is_angular and self.metric != "mahalanobis"

    @property
    def _metric_param_keys(self) -> tuple[str, ...]:
        return ("w",) if self._is_minkowski else () if self.is_angular else ("V", "VI")

    def _check_weights(self) -> None:
        if self.weights is None:  # as in scikit-learn
            object.__setattr__(self, "weights", "uniform")
        if not (callable(self.weights) or (isinstance(self.weights, str) and self.weights in WEIGHTS)):
            raise InputError(
                f"weights must be one of {', '.join(map(repr, WEIGHTS))}, or a function; "
                f"got {format_value(self.weights)}",
                parameter="weights",
            )
        if self.bandwidth is None:
            return
        object.__setattr__(self, "bandwidth", check_number("bandwidth", self.bandwidth, above=0))
        if self.weights != "gaussian":
            raise InputError(
                t"{Parameter('bandwidth', self.bandwidth)} requires {Parameter('weights', 'gaussian')}; "
                t"got {Parameter('weights', self.weights)}",
                parameter="bandwidth",
            )

    def _check_metric_support(self) -> None:
        """Raise an error that points to `model` for a metric or a `p` that only other libraries have."""
        if not isinstance(self.metric, str) or self.metric not in METRICS:
            name, value, expected = "metric", self.metric, f"one of {', '.join(map(repr, METRICS))}"
        elif isinstance(self.p, Real) and 0 < self.p < 1:
            name, value, expected = "p", self.p, "a finite number of at least 1"
        else:
            return
        raise InputError(
            f"{name} must be {expected}; got {format_value(value)}. To plot another metric from Python, "
            f"pass model=KNeighborsClassifier({name}=...).fit(X, y)",
            parameter=name,
        )

    def _check_metric_params(self) -> None:
        value = self.metric_params
        if value is not None and not isinstance(value, MetricParams):
            value = None if isinstance(value, Mapping) and not value else MetricParams.from_mapping(value)
            object.__setattr__(self, "metric_params", value)
        if value and value.key not in self._metric_param_keys:
            expected = "minkowski" if value.key == "w" else "mahalanobis"
            raise InputError(
                t"{value.key!r} in metric_params requires {Parameter('metric', expected)}; "
                t"got {Parameter('metric', self.metric)}",
                parameter="metric_params",
            )


def expand_param_grid(grid: Mapping[str, Sequence[Any]]) -> list[KNNParams]:
    """Return every combination of the values in `grid`, with its last parameter varying fastest.

    If the value that a dependent parameter belongs to is listed, the parameter applies only to that value.
    """
    combinations = []
    for values in product(*grid.values()):
        arguments = dict(zip(grid, values, strict=True))
        for name, (owner, owner_value) in DEPENDENT_PARAMETERS.items():
            is_listed = any(str(value).lower() == owner_value for value in grid.get(owner, ()))
            if is_listed and str(arguments[owner]).lower() != owner_value:
                arguments[name] = None
        combinations.append(KNNParams(**arguments))
    return combinations
