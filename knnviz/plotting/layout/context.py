"""The state that the parts of a layout share: font scaling, text measurement, and what did not fit."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from knnviz._typing import Floats
from knnviz.plotting.matplotlib_adapter import get_title_pad, get_titles, set_title_pad
from knnviz.plotting.text import rewrap_text

MIN_FONT_SIZE = 6.0
"""In points. Text is smaller only if it would otherwise overlap."""


@dataclass
class FontScale:
    """Scales fonts and paddings by `factor`, relative to their sizes before the first scaling."""

    factor: float = 1
    min_size: float = MIN_FONT_SIZE
    _sizes: dict[tuple[Artist, str], tuple[float, float]] = field(default_factory=dict)
    """The original and the applied value of each property."""

    def scale_size(self, size: float) -> float:
        return max(size * self.factor, min(size, self.min_size))

    def scale_text(self, text: Text) -> None:
        self._scale_property((text, "size"), float(text.get_fontsize()), text.set_fontsize)

    def scale_axes(self, ax: Axes) -> None:
        """Scale the texts and ticks of `ax` and of its inset axes."""
        for text in (*get_titles(ax), *ax.texts):
            self.scale_text(text)
        self._scale_property((ax, "pad"), get_title_pad(ax), lambda pad: set_title_pad(ax, pad))
        for axis in (ax.xaxis, ax.yaxis):
            self._scale_axis(axis)
        for child in ax.child_axes:
            self.scale_axes(child)  # type: ignore[arg-type]

    def _scale_axis(self, axis: Any) -> None:
        self.scale_text(axis.label)
        self.scale_text(axis.offsetText)
        tick = axis.get_major_ticks(1)[0]
        properties: dict[str, tuple[float, Callable[[float], None]]] = {
            "size": (tick.label1.get_fontsize(), lambda size: axis.set_tick_params("both", labelsize=size)),
            "pad": (tick.get_pad(), lambda pad: axis.set_tick_params(pad=pad)),
            "length": (tick.tick1line.get_markersize(), lambda length: axis.set_tick_params(length=length)),
            "labelpad": (axis.labelpad, lambda pad: setattr(axis, "labelpad", pad)),
        }
        for name, (value, set_value) in properties.items():
            self._scale_property((axis, name), value, set_value)

    def _scale_property(
        self, key: tuple[Artist, str], value: float, set_value: Callable[[float], None]
    ) -> None:
        original, applied = self._sizes.get(key, (value, value))
        if abs(value - applied) > 1e-6:  # The user has set it since.
            original = value
        scaled = self.scale_size(original) if key[1] == "size" else original * self.factor
        self._sizes[key] = original, scaled
        if abs(scaled - value) > 1e-6:
            set_value(scaled)


@dataclass
class LayoutContext:
    """One attempt to lay out a figure at one font scale. Lengths are in pixels."""

    renderer: RendererBase
    font_scale: FontScale
    em: float
    """The scaled size of an axis label."""
    is_refit: bool
    """False keeps the line breaks and the legend location of the previous layout, where they still fit."""
    slack: float = 0
    """The part of the figure's padding that text may enter, if another dpi has made it wider."""
    spanning_labels: Collection[Text] = ()
    """Axis labels that serve several panels, so that they need not fit their own."""
    can_rearrange: bool = False
    """Whether this pass may move the legend or change the number of columns."""
    has_overlap: bool = False
    has_broken_text: bool = False
    """Whether a text was elided, or wrapped within a word or into very short rows."""

    def measure_size(self, artist: Artist) -> Floats:
        if isinstance(artist, Text) and not (artist.get_visible() and artist.get_text()):
            return np.zeros(2)
        return np.asarray(artist.get_window_extent(self.renderer).size)

    def measure_length(self, text: Text) -> float:
        """Return the extent of `text` along its baseline."""
        return float(self.measure_size(text)[int(text.get_rotation() % 180 == 90)])

    def fit_text(self, text: Text, max_length: float) -> None:
        """Wrap `text` to `max_length`."""
        if text.get_visible() and (self.is_refit or self.measure_length(text) > max_length + self.slack):
            self.has_broken_text |= not rewrap_text(text, max_length, self.measure_length)
