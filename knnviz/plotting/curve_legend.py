"""The legend of error curves, which by default is inside the axes, above the curves."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.gridspec import SubplotSpec
from matplotlib.transforms import Bbox

from knnviz.plotting.layout import freeze_layout, get_engine
from knnviz.plotting.layout.user_axes import reserve_space
from knnviz.plotting.legend import (
    FittedLegend,
    LegendEntry,
    add_outside_legend,
    create_legend,
    is_inside_location,
)
from knnviz.plotting.matplotlib_adapter import get_renderer
from knnviz.plotting.theme import get_font_size

MAX_LEGEND_FRACTION = 0.45
"""A legend that needs more of the height of the axes is outside them."""


class AxesPlacement(NamedTuple):
    """The location of axes in their figure, before they shrank to make space for a legend."""

    subplot_spec: SubplotSpec | None
    position: Bbox


def remove_curve_legend(ax: Axes, placement: AxesPlacement | None) -> None:
    """Remove the legend of the previous curves, and return the space that it took to the axes."""
    if isinstance(legend := ax.get_legend(), FittedLegend):
        legend.remove()
    if placement and placement.subplot_spec:
        ax.set_subplotspec(placement.subplot_spec)
    elif placement:
        ax.set_position(placement.position)


def draw_curve_legend(
    ax: Axes, entries: list[LegendEntry], legend_kws: Mapping[str, Any] | None
) -> AxesPlacement | None:
    """Draw the legend where `legend_kws` positions it, or else where it covers no curve.

    Return the previous placement of `ax` if the legend is outside it.
    """
    has_position = bool(legend_kws and legend_kws.keys() & {"loc", "bbox_to_anchor"})
    if not has_position or is_inside_location(legend_kws):
        # The legend depends on the size of the axes. A `cell_size` is that size, without a layout.
        engine = get_engine(ax.figure)
        has_cell_size = engine is not None and engine.cell_size is not None
        with nullcontext() if has_cell_size else freeze_layout(ax.figure.figure):
            font_size = get_font_size() * min(max(ax.bbox.width / ax.figure.dpi / 4.5, 0.75), 0.95)
            defaults = {"loc": "upper center", "ncols": 1 if has_position else len(entries)}
            legend = create_legend(ax, entries, None, legend_kws, fontsize=font_size, **defaults)
            is_within_axes = legend.fit_inside(get_renderer(ax.figure))
        if has_position:
            return None
        if is_within_axes and _get_height_fraction(ax, legend) <= MAX_LEGEND_FRACTION:
            _add_headroom(ax, legend)
            if engine:  # Nothing is outside the axes, so the figure keeps its size.
                engine.cell_size = None
            return None
    subplot_spec = ax.get_subplotspec() if ax.get_in_layout() else None
    placement = AxesPlacement(subplot_spec, ax.get_position(original=True))
    reserve_space(ax, [add_outside_legend(ax, entries, legend_kws=legend_kws)])
    return placement


def _get_height_fraction(ax: Axes, legend: FittedLegend) -> float:
    return legend.get_window_extent(get_renderer(ax.figure)).height / ax.bbox.height


def _add_headroom(ax: Axes, legend: FittedLegend) -> None:
    """Raise the y limit by the height of `legend`, now and after each fit of the layout engine."""
    limits = curve_limits = ax.get_ylim()

    def update_y_limit() -> None:
        nonlocal limits
        if ax.get_legend() is legend and legend.is_managed and ax.get_ylim() == limits:  # not set by the user
            limits = ax.set_ylim(top=curve_limits[1] / max(0.98 - _get_height_fraction(ax, legend), 0.3))

    update_y_limit()
    if engine := get_engine(ax.figure):
        engine.callbacks.append(update_y_limit)
