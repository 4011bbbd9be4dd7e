"""The removal of ticks whose labels would overlap, and space for their common factor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, Locator

from knnviz._typing import Floats
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.matplotlib_adapter import get_drawn_ticks, get_title_pad, set_title_pad

MIN_LABEL_GAPS = {"x": 0.5, "y": 0.2}
"""In ems."""


class StridedLocator(Locator):
    """Keeps every `stride`-th tick of `locator`."""

    def __init__(self, locator: Locator, stride: int) -> None:
        self.locator, self.stride = locator, stride

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        values = np.asarray(self.locator())
        low, high = sorted(axis.get_view_interval())
        values = values[(low <= values) & (values <= high)]
        if len(values) < 2:
            return list(values)
        # Multiples of the new step are the roundest values, unless fewer than two of them are in view.
        start = -round(values[0] / (values[1] - values[0])) % self.stride
        return list(values[start if start + self.stride < len(values) else 0 :: self.stride])

    def set_params(self, **kwargs: Any) -> None:
        self.locator.set_params(**kwargs)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.locator.nonsingular(v0, v1)

    def view_limits(self, vmin: float, vmax: float) -> tuple[float, float]:
        return self.locator.view_limits(vmin, vmax)


def thin_ticks(axis: Axis, context: LayoutContext) -> None:
    """Omit major ticks until no labels overlap. Fixed ticks may name categories, so they all remain."""
    if not (axis.get_visible() and axis.get_major_ticks(1)[0].label1.get_visible()):
        return
    locator = axis.get_major_locator()
    if isinstance(locator, StridedLocator):
        locator = axis.major.locator = locator.locator
    intervals = _measure_labels(axis, context)
    if isinstance(locator, FixedLocator):
        context.has_overlap |= _has_overlap(intervals, 0)
        return
    stride, gap = 1, MIN_LABEL_GAPS[axis.axis_name] * context.em  # type: ignore[attr-defined]
    while any(_has_overlap(intervals[start::stride], gap) for start in range(stride)):
        stride += 1
    if stride > 1:
        # Unlike `set_major_locator`, this lets a later change of scale replace a default locator.
        axis.major.locator = strided_locator = StridedLocator(locator, stride)
        strided_locator.set_axis(locator.axis)


def separate_offset_texts(panels: Sequence[Axes], context: LayoutContext) -> None:
    """Move the titles or x labels of all `panels` outward if one would cover a factor such as "1e8"."""

    def measure_covered_height(ax: Axes, axis: Any, text: Text) -> float:
        if not (axis.get_visible() and (offset := axis.get_major_formatter().get_offset())):
            return 0
        axis.offsetText.set_text(offset)
        width, height = context.measure_size(axis.offsetText)
        is_covered = context.measure_length(text) / 2 + width + context.em / 4 > ax.bbox.width / 2
        return float(height * 72 / ax.figure.dpi + axis.OFFSETTEXTPAD) if is_covered and height else 0

    title_pad = max(measure_covered_height(ax, ax.yaxis, ax.title) for ax in panels)
    label_pad = max(measure_covered_height(ax, ax.xaxis, ax.xaxis.label) for ax in panels)
    for ax in panels:
        if title_pad and title_pad + 2 > get_title_pad(ax):
            set_title_pad(ax, title_pad + 2)
        if label_pad:
            ax.xaxis.labelpad = max(ax.xaxis.labelpad, label_pad + 1)


def _measure_labels(axis: Axis, context: LayoutContext) -> Floats:
    """Return the sorted intervals along `axis` of its horizontal and vertical labels, shape (n, 2)."""
    labels = [tick.label1 for tick in get_drawn_ticks(axis) if tick.label1.get_text()]
    boxes = [label.get_window_extent(context.renderer) for label in labels if label.get_rotation() % 90 == 0]
    is_x = axis is axis.axes.xaxis
    return np.reshape(sorted(tuple(box.intervalx if is_x else box.intervaly) for box in boxes), (-1, 2))


def _has_overlap(intervals: Floats, gap: float) -> bool:
    return bool((intervals[1:, 0] - intervals[:-1, 1] < gap).any())
