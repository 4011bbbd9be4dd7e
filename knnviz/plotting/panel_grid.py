"""A grid of panels with shared axes, and one legend, colorbar and footnote."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from knnviz import limits
from knnviz._typing import Floats
from knnviz.i18n import get_language
from knnviz.mesh.scene import Scene
from knnviz.plotting.decorations import resolve_aspect
from knnviz.plotting.figure import create_figure, finish_layout, get_size_scale
from knnviz.plotting.layout import FittingLayoutEngine
from knnviz.plotting.layout.attachments import Attachments
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.layout.grid import fit_box_aspect
from knnviz.plotting.legend import (
    LegendEntry,
    check_legend_kws,
    create_legend,
    is_inside_location,
    label_colorbar,
)
from knnviz.plotting.matplotlib_adapter import get_renderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import get_source_string, rewrap_text, set_literal_text
from knnviz.plotting.theme import get_font_size

PANEL_SIZE = 2.8
"""The longer side of a panel, in inches."""
AXIS_TEXT_SIZE = (4, 3.5)
"""The typical width and height of the tick labels and axis labels around a grid, in ems."""
AREA_RATIO_FACTOR = 1.15
"""Small panels need a larger fraction of the area than a single map does."""
MAX_COMPACT_WIDTH = 16
"""A narrower panel gets a compact title. In ems."""
EMPTY_CELL_PENALTY = 0.93
"""A grid with empty cells is preferred only if its panels are larger by this factor for each."""


class PanelGrid:
    """The figure and axes of a grid. Text is passed unwrapped: the layout engine fits it to the figure.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
    axes : list of matplotlib.axes.Axes
        In row-major order.
    column_count : int
        Final when the block of `create_panel_grid` has ended, unless the figure is resized later.
    """

    def __init__(self, figure: Figure, axes: list[Axes], plot_style: PlotStyle, panel_size: Floats) -> None:
        self.figure, self.axes, self._plot_style, self._panel_size = figure, axes, plot_style, panel_size
        engine: Any = figure.get_layout_engine()
        self._engine: FittingLayoutEngine = engine
        self._engine.min_area_ratio *= AREA_RATIO_FACTOR
        self._title_forms: dict[Text, tuple[str, ...]] = {}
        self._row_labels: list[Text] = []
        if plot_style.title:
            set_literal_text(figure.suptitle(""), plot_style.title)

    @property
    def column_count(self) -> int:
        return self.axes[0].get_gridspec().ncols  # type: ignore[union-attr]

    def set_panel_title(self, ax: Axes, text: str, *compact_forms: str) -> Text:
        """Set a title. Small panels get the first of their equally many `compact_forms` that fits in all."""
        title = ax.set_title("", size=get_font_size(), y=1)  # A fixed `y` avoids measuring the axes.
        if compact_forms:
            self._title_forms[title] = text, *compact_forms
        return set_literal_text(title, text)

    def add_legend(self, entries: list[LegendEntry], title: str | None = None) -> Legend | None:
        """Add the legend of all panels, with `legend_kws`. Return None if there are no `entries`.

        A `loc` refers to the first panel and, with `bbox_to_anchor`, to the block of all panels.
        """
        if not entries:
            return None
        legend_kws = check_legend_kws(self._plot_style.legend_kws)
        if is_inside_location(legend_kws):
            return create_legend(self.axes[0], entries, title, legend_kws)
        legend = create_legend(self.figure, entries, title, legend_kws)
        # The columns in a figure that is resized to its contents. For a given size, the engine selects them.
        grid_spec: Any = self.axes[0].get_gridspec()
        block_size = self._panel_size * (grid_spec.ncols, grid_spec.nrows) * self.figure.dpi
        sizes, dimension = legend.estimate_sizes(get_renderer(self.figure)), int(legend.side != "bottom")
        counts = sorted(sizes, reverse=not dimension)
        legend.repack_entries(
            column_count=next((n for n in counts if sizes[n][dimension] <= block_size[dimension]), counts[-1])
        )
        return legend

    def add_colorbar(self, mappable: ScalarMappable, label: str, *, is_horizontal: bool = False) -> Colorbar:
        """Add the colorbar of all panels. `legend_kws` apply to it unless the grid has a legend by then.

        A horizontal one is short and below the panels, with its label on the left, in the row of the legend.
        """
        self._engine.colorbar = self.figure.add_axes((0.9, 0.1, 0.02, 0.8))
        colorbar = self.figure.colorbar(
            mappable, self._engine.colorbar, orientation="horizontal" if is_horizontal else "vertical"
        )
        if is_horizontal:
            colorbar.ax.yaxis.set_label_position("left")
            colorbar.ax.yaxis.label.set(rotation=0, ha="right", va="center")
            if legend := Attachments.from_figure(self.figure, None).legend:
                legend.side, legend.is_movable = "bottom", False
        has_legend = self.figure.legends or self.axes[0].get_legend()
        label_colorbar(colorbar, label, None if has_legend else self._plot_style.legend_kws)
        return colorbar

    def set_footnote(self, text: str) -> Text:
        alignment = "right" if get_language().is_rtl else "left"
        footnote = self.figure.supxlabel("", size=0.85 * get_font_size(), multialignment=alignment)
        return set_literal_text(footnote, text, lines=12)

    def finish_layout(self) -> None:
        finish_layout(self.figure, None if self._plot_style.figsize else self._panel_size)

    def _add_row_labels(self, labels: Sequence[str]) -> None:
        for ax, label in zip(self.axes[:: self.column_count], labels, strict=False):
            anchor = (ax.yaxis.label, "axes fraction")
            text = ax.annotate("", (0, 0.5), (-0.4, 0), anchor, "offset fontsize", size=get_font_size())
            text.set(rotation=90, rotation_mode="anchor", ha="center", va="bottom", weight="bold")
            self._row_labels.append(set_literal_text(text, label))
        self._engine.fitters.append(self._fit_row_labels)

    def _fit_row_labels(self, context: LayoutContext) -> None:
        for text in self._row_labels:
            context.font_scale.scale_text(text)
            context.fit_text(text, text.axes.bbox.height)  # type: ignore[union-attr]

    def _select_titles(self, context: LayoutContext) -> None:
        titles = {
            text: forms for text, forms in self._title_forms.items() if get_source_string(text) in forms
        }
        width = self.axes[0].get_position(original=True).width * self.figure.bbox.width
        is_small = bool(self._plot_style.figsize) and width < MAX_COMPACT_WIDTH * context.em
        for strings in list(zip(*titles.values(), strict=True))[int(is_small) :]:
            for title, string in zip(titles, strings, strict=True):
                set_literal_text(title, string)
            if not is_small or max(map(context.measure_length, titles)) <= width:
                break

    def _hide_inner_labels(self) -> None:
        column_count = self.column_count
        for index, ax in enumerate(self.axes):
            is_left, is_bottom = index % column_count == 0, index + column_count >= len(self.axes)
            # Each labeled row has its own limits.
            has_x_ticks = is_bottom or bool(self._row_labels)
            has_x_label = is_bottom or (has_x_ticks and len({ax.get_xlabel() for ax in self.axes}) > 1)
            ax.tick_params(which="both", labelleft=is_left, labelbottom=has_x_ticks)
            ax.yaxis.label.set_visible(is_left)
            ax.yaxis.offsetText.set_visible(is_left)
            ax.xaxis.label.set_visible(has_x_label)
            ax.xaxis.offsetText.set_visible(has_x_ticks)

    def _merge_axis_labels(self, context: LayoutContext) -> None:
        """Replace the equal labels of an axis with one for all panels, if they would wrap."""
        self._hide_inner_labels()
        self._engine.spanning_labels.clear()
        last_row = self.axes[(len(self.axes) - 1) // self.column_count * self.column_count :]
        corner_ax, block = last_row[0], Bbox.union([ax.bbox for ax in self.axes])
        for dimension, name in enumerate("x" if self._row_labels else "xy"):
            labels = [getattr(ax, f"{name}axis").label for ax in self.axes]
            label, center = getattr(corner_ax, f"{name}axis").label, 0.5
            length = corner_ax.bbox.size[dimension]
            is_shared = len({get_source_string(other) for other in labels}) == 1 and get_source_string(label)
            rewrap_text(label, np.inf, context.measure_length)
            if is_shared and length < min(context.measure_length(label), 0.6 * block.size[dimension]):
                for other in labels:
                    other.set_visible(other is label)
                context.fit_text(label, block.size[dimension])
                self._engine.spanning_labels.append(label)
                center = corner_ax.transAxes.inverted().transform(block.get_points().mean(axis=0))[dimension]
            if is_shared:
                for other in labels:
                    other.set(**{name: center if other is label else 0.5})

    def _wrap_panels(self, context: LayoutContext) -> None:
        """Change the number of columns to the one that gives the largest panels."""
        if not context.can_rearrange:
            return
        em, attachments = context.em, Attachments.from_figure(self.figure, self._engine.colorbar)
        size = self._engine.get_region(self.figure).size - np.multiply(AXIS_TEXT_SIZE, em)
        for text in filter(None, (attachments.title, attachments.caption)):
            font_size = float(text.get_fontsize()) * self.figure.dpi / 72
            size[1] -= _estimate_text_height(get_source_string(text) or text.get_text(), font_size, size[0])
        size[0] -= 6 * em * bool(attachments.colorbar)
        block_sizes = [size]
        if attachments.legend and attachments.legend.side:
            legend_sizes = attachments.legend.estimate_sizes(context.renderer).values()
            block_sizes = [
                size - (width + em, 0)
                for width, height in legend_sizes
                if height <= size[1] + 3 * em and not attachments.bottom_colorbar
            ]
            block_sizes += [size - (0, height) for width, height in legend_sizes if width <= size[0] + 3 * em]
        # A narrow panel has the last form of its title.
        titles = [
            self._title_forms.get(ax.title, [get_source_string(ax.title) or ax.get_title()])[-1]
            for ax in self.axes
        ]
        column_count = _select_column_count(
            len(self.axes), self._panel_size, block_sizes or [size], em, titles
        )
        if column_count != self.column_count:
            grid_spec = self.figure.add_gridspec(math.ceil(len(self.axes) / column_count), column_count)
            for index, ax in enumerate(self.axes):
                ax.set_subplotspec(grid_spec[index])
                ax.apply_aspect()


@contextmanager
def create_panel_grid(
    plot_style: PlotStyle,
    panel_count: int,
    *,
    scene: Scene,
    ncols: int | None = None,
    row_labels: Sequence[str] | None = None,
) -> Iterator[PanelGrid]:
    """Yield a grid of empty panels in the shape of `scene`, under the title `plot_style.title`.

    All panels share their limits. With `row_labels`, there is one row per label, and each row shares its own.
    ``ncols=None`` selects the number of columns that suits `figsize`.
    """
    if row_labels:
        ncols = math.ceil(panel_count / len(row_labels))
    panel_size = np.array(_get_panel_size(scene, plot_style))
    with create_figure(plot_style) as figure:
        if ncols or not plot_style.figsize:
            column_count = min(ncols or _get_default_column_count(panel_count), panel_count)
        else:
            column_count = _select_column_count(
                panel_count, panel_size, [np.asarray(figure.bbox.size)], 0, []
            )
        row_count = math.ceil(panel_count / column_count)
        panel_size *= get_size_scale()
        if not plot_style.figsize:  # An estimate, from which the renderers derive their line widths.
            size = panel_size * (column_count, row_count) * 1.25 + 0.3
            limits.IMAGE_PIXELS.check_count(size.prod() * figure.dpi**2)
            figure.set_size_inches(size)
        grid_spec, axes = figure.add_gridspec(row_count, column_count), list[Axes]()
        for index in range(panel_count):
            first = index - index % column_count if row_labels else 0
            shared = axes[first] if index > first else None
            axes.append(figure.add_subplot(grid_spec[index], sharex=shared, sharey=shared))
        grid = PanelGrid(figure, axes, plot_style, panel_size)
        yield grid
        if row_labels:
            grid._add_row_labels(row_labels)
        grid._hide_inner_labels()
        if ncols is None:
            grid._engine.fitters.append(grid._wrap_panels)
        grid._engine.fitters += [grid._select_titles, grid._merge_axis_labels]
    grid.finish_layout()


def _get_default_column_count(panel_count: int) -> int:
    return 2 if panel_count == 4 else max(3, math.ceil(math.sqrt(panel_count)))


def _select_column_count(
    panel_count: int, panel_size: Floats, block_sizes: Sequence[Floats], em: float, titles: Sequence[str]
) -> int:
    """Return the number of columns with the largest panels in any of `block_sizes`, in pixels."""

    def estimate_width(column_count: int, block_size: Floats) -> float:
        row_count = math.ceil(panel_count / column_count)
        cell_size = (block_size + em) / (column_count, row_count) - em
        cell_size[1] -= max((_estimate_text_height(title, em, cell_size[0]) for title in titles), default=0)
        width = fit_box_aspect(cell_size, panel_size[1] / panel_size[0])[0]
        return float(
            width * EMPTY_CELL_PENALTY ** (np.sign(width) * (column_count * row_count - panel_count))
        )

    counts = range(1, panel_count + 1)
    return max(counts, key=lambda count: max(estimate_width(count, size) for size in block_sizes))


def _estimate_text_height(string: str, em: float, width: float) -> float:
    """Estimate the height in pixels of `string` and its padding, if it is wrapped to `width`."""
    lines = string.splitlines()
    return em * (0.5 + 1.2 * sum(math.ceil(0.55 * em * len(line) / max(width, em)) for line in lines))


def _get_panel_size(scene: Scene, plot_style: PlotStyle) -> tuple[float, float]:
    """Return the width and height of a panel, in inches."""
    if scene.projection.is_1d and scene.classes is not None:  # Each class is drawn at its own height.
        return PANEL_SIZE, PANEL_SIZE * max(1 / 3, len(scene.classes) / 25)
    aspect = resolve_aspect(scene, plot_style)
    fills_cell = plot_style.figsize and plot_style.aspect is None and all(scene.mesh.margins)
    if aspect == "auto" or fills_cell:
        return PANEL_SIZE, 0.8 * PANEL_SIZE
    data_ratio = np.ptp(scene.mesh.ylim) / np.ptp(scene.mesh.xlim)
    box_aspect = data_ratio * (1 if aspect == "equal" else float(aspect))
    width = PANEL_SIZE / np.clip(box_aspect, 1, 1.2)  # A title would not fit in a narrower panel.
    return width, width * np.clip(box_aspect, 0.3, 3)
