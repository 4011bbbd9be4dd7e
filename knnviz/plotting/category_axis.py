"""The ticks and separators of an axis with one band per category."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis

from knnviz.plotting.text import escape_unprintable, estimate_character_count, set_literal_text, wrap_text

MAX_LABEL_WIDTH = 16
MAX_LABELS = 30


def set_category_ticks(axis: Axis, categories: Sequence[Any]) -> None:
    """Name the bands at 0, 1, 2, ... and draw a line between them."""
    is_x, count = axis is axis.axes.xaxis, len(categories)
    stride = -(-count // MAX_LABELS)
    names = [escape_unprintable(category) for category in categories[::stride]]
    width = max(estimate_character_count(axis.label, axis.axes.bbox.width) // len(names) - 1, 1)
    is_rotated = is_x and max(len(word) for name in names for word in name.split() or [""]) > width
    if is_x and not is_rotated:
        labels = [wrap_text(name, width, 3) for name in names]
    else:
        labels = [wrap_text(name, MAX_LABEL_WIDTH, 2 if count <= 8 else 1) for name in names]
    axis.set_ticks(range(0, count, stride), labels)
    for tick, label in zip(axis.get_major_ticks(), labels, strict=False):
        set_literal_text(tick.label1, label)
    axis.set_tick_params(which="major", length=0, gridOn=False, labelrotation=90 * is_rotated)
    axis.set_ticks(np.arange(count - 1) + 0.5, minor=True)
    axis.grid(True, which="minor", color=axis.axes.get_facecolor(), linewidth=1.5, alpha=1)
