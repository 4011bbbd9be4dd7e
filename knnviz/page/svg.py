"""Conversion of matplotlib's artists to the layers, axes and legend swatches of a `Panel`."""

import base64
import io
import re
from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogitFormatter, ScalarFormatter
from PIL import Image

from knnviz._typing import Floats
from knnviz.formatting import format_numbers
from knnviz.html_fragments import create_data_url
from knnviz.i18n import localize_number
from knnviz.page.content import Layer, PanelAxis, Tick
from knnviz.plotting.export import SaveOptions, export_figure
from knnviz.plotting.legend import SWATCH_HEIGHT, LegendEntry, create_marker_entry
from knnviz.plotting.matplotlib_adapter import get_drawn_ticks
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.text import get_source_string
from knnviz.plotting.theme import Theme

POINTS_PER_INCH = 72
SWATCH_SIZE = (16, 12)
"""In points. The template has the same view box."""
SWATCH_MARKER_WIDTH = 8
TICK_FONT_SIZE = 13
"""Locators select the number of ticks for this size, which leaves space for the labels on a phone."""

_UNUSED_MARKUP = re.compile(
    r'^.*?<svg[^>]*>|</svg>|<!--.*?-->|<(metadata|style).*?</\1>|(?<=<g) id="[^"]*"', flags=re.DOTALL
)


def _create_figure(size: tuple[float, float]) -> Figure:
    """Return a figure of `size` points, without a layout engine."""
    return Figure((size[0] / POINTS_PER_INCH, size[1] / POINTS_PER_INCH), layout="none")  # type: ignore[arg-type]


def create_plot_area(size: tuple[float, float]) -> Axes:
    """Return axes that fill a figure of `size` points."""
    ax = _create_figure(size).add_axes((0, 0, 1, 1))
    ax.tick_params(labelsize=TICK_FONT_SIZE)
    return ax


def render_figure(figure: Figure, raster_width: float = 1000, decimals: int = 2) -> str:
    """Return the SVG elements of `figure`. Rasterized artists have `raster_width` pixels across it."""
    options = SaveOptions(
        dpi=max(raster_width / figure.get_figwidth(), 10), transparent=True, bbox_inches=figure.bbox_inches
    )
    markup = _UNUSED_MARKUP.sub("", export_figure(figure, "svg", options)[0].decode())
    markup = re.sub(r'data:image/png;base64,([^"]*)', _convert_png_url, markup)

    def round_numbers(attribute: re.Match[str]) -> str:
        # The vertices of a marker or a glyph are relative to its origin, and need more precision.
        precision = 2 if attribute[1] else decimals
        return re.sub(r"\d+\.\d+", lambda number: f"{round(float(number[0]), precision):g}", attribute[0])

    markup = re.sub(r'(id="[^"]*")? [dxy]="[^"]*"', round_numbers, markup)
    return re.sub(r"\s+", " ", markup)


def render_artists(
    ax: Axes, artists: Collection[Artist], raster_width: float = 1000, decimals: int = 2
) -> str:
    """Like `render_figure`, for only some children of `ax`."""
    hidden_artists = [child for child in ax.get_children() if child.get_visible() and child not in artists]
    for artist in hidden_artists:
        artist.set_visible(False)
    markup = render_figure(ax.get_figure(root=True), raster_width, decimals)  # type: ignore[arg-type]
    for artist in hidden_artists:
        artist.set_visible(True)
    return markup


def list_data_artists(ax: Axes) -> list[Artist]:
    """Return the visible artists within `ax` in draw order, without its frame, axes and text."""
    artists = {*ax.collections, *ax.lines, *ax.patches, *ax.images, *ax.artists}
    visible = (child for child in ax.get_children() if child in artists and child.get_visible())
    return sorted(visible, key=Artist.get_zorder)


def render_swatch(entry: LegendEntry) -> Layer:
    """Return the handle of a legend entry, in a box of `SWATCH_SIZE`."""
    width, height = SWATCH_SIZE
    font_size = height / SWATCH_HEIGHT
    figure = _create_figure(SWATCH_SIZE)
    paddings: dict[str, Any] = dict.fromkeys(["borderpad", "borderaxespad", "handletextpad"], 0)
    box = {"handlelength": width / font_size, "handleheight": 1.3, "fontsize": font_size}
    legend = figure.legend([entry.handle], [""], loc="center", frameon=False, **paddings | box)
    if entry.has_swatch:
        legend.legend_handles[0].set(linewidth=height)  # type: ignore[union-attr]
    return Layer(render_figure(figure))


def render_class_markers(style: ClassStyle, theme: Theme) -> list[Layer]:
    """Return the marker of each class as a swatch, by class code."""
    with theme.apply_rc():
        markers = (style.get_marker_style(code, SWATCH_MARKER_WIDTH) for code in range(len(style)))
        return [render_swatch(create_marker_entry("", marker, None)) for marker in markers]


def to_fractions(axis: Axis, values: Any) -> Floats:
    """Map data values, shape (n,), to positions along `axis`: 0 at its start and 1 at its end."""
    scale = axis.get_transform().transform
    start, stop = scale(np.array(axis.get_view_interval()))
    return (scale(np.asarray(values, float)).ravel() - start) / (stop - start)


def read_axis(axis: Axis) -> PanelAxis:
    """Return the label and the major ticks of `axis`."""
    ticks = [tick for tick in get_drawn_ticks(axis) if tick in axis.majorTicks]
    values, labels = [tick.get_loc() for tick in ticks], [tick.label1.get_text() for tick in ticks]
    # These formatters write mathtext, or omit a common factor.
    if isinstance(axis.get_major_formatter(), ScalarFormatter | LogFormatter | LogitFormatter):
        labels = format_tick_values(values)
    fractions = to_fractions(axis, values).tolist()
    return PanelAxis(get_source_string(axis.label) or "", list(map(Tick, fractions, labels, strict=True)))


def format_tick_values(values: Any) -> list[str]:
    return [localize_number(text).replace("-", "−") for text in format_numbers(values)]


def create_webp_url(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "webp", lossless=True, quality=25, method=1)
    return create_data_url(buffer.getvalue(), "webp")


def _convert_png_url(url: re.Match[str]) -> str:
    return create_webp_url(Image.open(io.BytesIO(base64.b64decode(url[1]))))
