"""The table of metrics. It uses only the standard library, so the command line's help can read it."""

import math
from dataclasses import dataclass

from knnviz.i18n import mark_translatable


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    """The name in titles and sentences."""
    power: float | None
    """The Minkowski power of the distance between transformed rows; None if the parameter `p` gives it."""
    aliases: tuple[str, ...] = ()
    is_angular: bool = False
    """Whether rows are compared by direction, as Euclidean distance between unit vectors."""
    symbol: str = ""
    """The name of the norm. The explorer offers every metric that has one."""
    summary: str = ""
    """What the metric measures, for a slide."""
    centers_rows: bool = False
    """For an angular metric, whether each row's mean is subtracted before normalization."""


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "euclidean", mark_translatable("Euclidean"), 2.0, ("l2",), symbol="L2", summary="a straight line"
        ),
        Metric(
            "manhattan",
            mark_translatable("Manhattan"),
            1.0,
            ("l1", "cityblock"),
            symbol="L1",
            summary="the sum of the gaps",
        ),
        Metric(
            "chebyshev",
            mark_translatable("Chebyshev"),
            math.inf,
            ("infinity",),
            symbol="L∞",
            summary="the largest gap",
        ),
        Metric("minkowski", mark_translatable("Minkowski"), None, ("p",)),
        Metric("cosine", mark_translatable("cosine"), 2.0, is_angular=True, summary="the angle"),
        Metric(
            "correlation",
            mark_translatable("correlation"),
            2.0,
            ("pearson",),
            is_angular=True,
            centers_rows=True,
            summary="the shape",
        ),
        Metric(
            "mahalanobis",
            mark_translatable("Mahalanobis"),
            2.0,
            summary="a straight line, after the features are whitened",
        ),
    )
}


def resolve_metric_name(name: str) -> str:
    """Return the key in `METRICS` for a name or alias in any letter case; otherwise the lowercase name."""
    return next((metric.name for metric in METRICS.values() if name.lower() in metric.aliases), name.lower())
