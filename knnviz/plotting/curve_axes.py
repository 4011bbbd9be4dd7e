"""The scales, limits, ticks and labels of the axes of error curves."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from knnviz._typing import Floats, Ints
from knnviz.i18n import translate
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting.curve_artists import CurveArtists
from knnviz.plotting.curve_options import X_LABELS
from knnviz.plotting.decorations import set_default_text

K_AXIS_LABEL = "<k axis>"
"""Identifies the top axis among the child axes."""
LOG_SUBDIVISIONS = ((1, 2, 5), (1, 3), (1,))


class _PlainLogLocator(LogLocator):
    """Places the most ticks per decade that fit. Omitting every second one would omit powers of 10."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        axis: Any = self.axis
        for subs in LOG_SUBDIVISIONS:
            # With the default `numticks`, a short axis would have no subdivided ticks at all.
            values = LogLocator(subs=subs, numticks=30).tick_values(vmin, vmax)
            visible_count = sum(min(vmin, vmax) <= value <= max(vmin, vmax) for value in values)
            if visible_count <= max(axis.get_tick_space(), 3):
                break
        return values


def configure_x_axis(ax: Axes, curves: Sequence[CurveArtists]) -> None:
    x = curves[0].options.x
    # Shared limits must contain the curves of all axes.
    data_limits = [sibling.dataLim for sibling in ax.get_shared_x_axes().get_siblings(ax)]
    low, high = min(bbox.x0 for bbox in data_limits), max(bbox.x1 for bbox in data_limits)
    if x != "k" or ax.get_xscale() == "log" or any(_is_geometric(curve.scores.ks) for curve in curves):
        low = min(bbox.minposx for bbox in data_limits)
        factor = max((high / low) ** 0.04, 1.05)
        ax.set_xscale("log")
        ax.set_xlim(low / factor, high * factor)
        _set_log_ticks(ax.xaxis)
    else:
        margin = max(0.025 * (high - low), 0.5)
        ax.set_xlim(max(low - margin, 0.01), high + margin)
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        ax.xaxis.set_major_formatter("{x:,.0f}")
    set_default_text(ax.xaxis.label, translate(X_LABELS[x]))
    if any(curve.options.k_axis for curve in curves):
        k_axes = next((child for child in ax.child_axes if child.get_label() == K_AXIS_LABEL), None)
        axis = (k_axes or _add_k_axis(ax, curves[0].x_numerator or 1)).xaxis
        _set_log_ticks(axis)
        axis.set_major_formatter(_format_k)


def configure_y_axis(ax: Axes, scores: KScores) -> None:
    top = 1.06 * max(sibling.dataLim.y1 for sibling in ax.get_shared_y_axes().get_siblings(ax))
    ax.set_ylim(0, top or (1 if scores.regression else 0.1))
    if not scores.regression:
        ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(_format_percent)
    set_default_text(ax.yaxis.label, translate(scores.measure))


def _is_geometric(ks: Ints) -> bool:
    """Return whether `ks` would overlap at the left edge of a linear axis."""
    steps = np.diff(np.sort(ks))
    return bool(len(steps) > 1 and ks.max() >= 30 * ks.min() and steps.max() >= 4 * steps.min())


def _set_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(_PlainLogLocator())
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter(NullFormatter())


def _add_k_axis(ax: Axes, numerator: float) -> Any:
    """Add a top axis with the values of k, for an x axis that shows `numerator` / k."""
    invert = partial(_invert_values, numerator)
    k_axes = ax.secondary_xaxis("top", functions=(invert, invert), label=K_AXIS_LABEL)
    ax.tick_params(axis="x", which="both", top=False)
    k_axes.tick_params(labelsize=ax.xaxis.get_major_ticks(1)[0].label1.get_fontsize())
    set_default_text(k_axes.xaxis.label, translate(X_LABELS["k"]))
    return k_axes


def _invert_values(numerator: float, values: Any) -> Floats:
    with np.errstate(divide="ignore"):
        return numerator / np.asarray(values, float)


def _format_k(k: float, _: Any) -> str:
    return f"{k:,.0f}" if np.isclose(k, round(k)) else ""


def _format_percent(rate: float, _: Any) -> str:
    return f"{100 * rate:g}%" if rate <= 1 + 1e-9 else ""  # The space for the legend may extend above 100%.
