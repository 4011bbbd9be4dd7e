"""The figure of an animation: its size in pixels, and the colors that its palette must contain."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from knnviz import limits
from knnviz.errors import InputError
from knnviz.plotting.figure import create_figure, use_agg_canvas
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import get_font_size
from knnviz.validation import check_integer

DEFAULT_FRAME_SIZE = (960, 540)
MIN_FRAME_SIDE = 100  # Pixels. Text cannot be rendered much smaller.
MAX_FRAME_SIDE = 16_000  # Pixels. The limit of WebP is only slightly higher.
# The figure area in square inches, which determines the text size relative to the frame.
MAP_AREA = 7.2 * 4.05
MAP_AND_CURVE_AREA = 8.8 * 4.95


@contextmanager
def create_frame_figure(
    plot_style: PlotStyle, size: tuple[int, int] | None, *, has_curve: bool = False
) -> Iterator[Figure]:
    """Yield an empty figure of `size` pixels."""
    figsize, (width, height) = plot_style.figsize, size or DEFAULT_FRAME_SIZE
    if figsize and not size:
        height = round(width * figsize[1] / figsize[0])
    with use_agg_canvas(), create_figure(plot_style) as figure:
        if not figsize:
            figure.get_layout_engine().keep_font_size()  # type: ignore[union-attr]
        # The area grows with the font size, and faster when it holds two axes.
        font_scale = max(get_font_size() / 10, 1)
        area = MAP_AND_CURVE_AREA * font_scale**1.8 if has_curve else MAP_AREA * font_scale**1.2
        dpi = width / figsize[0] if figsize else math.sqrt(width * height / area)
        figure.set_dpi(dpi)
        figure.set_size_inches(width / dpi, height / dpi)
        yield figure


def check_frame_size(size: Any) -> tuple[int, int]:
    """Validate `size` and return it as (width, height) in pixels."""
    if not isinstance(size, tuple | list | np.ndarray) or len(size) != 2:
        raise InputError(
            f"size must be (width, height) in pixels, such as {DEFAULT_FRAME_SIZE}; got {size!r}",
            parameter="size",
        )
    width, height = (
        check_integer("each side of size", side, MIN_FRAME_SIDE, MAX_FRAME_SIDE, "pixels") for side in size
    )
    limits.IMAGE_PIXELS.check_count(width * height)
    return width, height


def get_palette_colors(renderer: SceneRenderer) -> list[Any]:
    """Return the class and legend colors, which a GIF palette must contain exactly."""
    style, legend = renderer.style, renderer.ax.get_legend()
    swatches = [patch.get_facecolor() for patch in legend.findobj(Patch)] if legend else []
    swatches += [entry.handle.get_color() for entry in renderer.get_legend_entries() if entry.has_swatch]
    return [*style.fills, *style.colors, *style.edges, *swatches]
