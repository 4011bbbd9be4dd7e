"""Query panels for data that has no useful map: a grid of thumbnails, and a chart of distances."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from knnviz._typing import Floats, Ints
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.neighbor_table import OMITTED_ROWS
from knnviz.formatting import format_numbers, truncate_middle
from knnviz.i18n import localize_number, translate, use_language
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.colors import is_dark
from knnviz.plotting.decorations import draw_title
from knnviz.plotting.layers.glyphs import draw_marker
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import Theme, get_font_size

SQUARE_CELL_SIZE = (1.22, 1.62)
"""The width and height of the grid cell for a square thumbnail of side 1 and its caption."""
MIN_THUMBNAIL_EMS = 2.5
"""Captions lose a line if they would leave less than this to a thumbnail's longer side."""
CHARACTER_WIDTH_EMS = 0.6


class _Grid(NamedTuple):
    column_count: int
    cell_size: Floats
    """In units of `side`."""
    side: float
    """The longer side of a thumbnail, in points."""
    font_size: float
    line_count: int
    """The number of lines of a caption."""


class NeighborPanel(ABC):
    """A query panel that is cleared and redrawn for each step."""

    def __init__(self, ax: Axes, query_result: QueryResult, plot_style: PlotStyle) -> None:
        self.ax, self.theme = ax, Theme.from_axes(ax, plot_style)
        self._language = plot_style.language
        self.has_point_labels = False
        """Whether a row is labeled "point 3", as in a lecture, instead of "row 3"."""
        data, background = query_result.model.data, self.theme.background
        self.style = None if data.classes is None else ClassStyle.from_dataset(data, plot_style, background)
        with self.theme.apply_rc():
            draw_title(ax, plot_style.title or "")

    def set_query(self, query_result: QueryResult, indices: Ints, step: ExplanationStep) -> None:
        """Display the rows at `indices` of `query_result`, in that order."""
        ax = self.ax
        for artist in (*ax.texts, *ax.lines, *ax.patches, *ax.collections, *ax.images):
            artist.remove()
        with self.theme.apply_rc(), use_language(self._language):
            self._draw_rows(query_result, indices[indices != OMITTED_ROWS], step)

    def _format_row(self, row: int) -> str:
        return translate(t"point {row}") if self.has_point_labels else translate(t"row {row}")

    @abstractmethod
    def _draw_rows(self, query_result: QueryResult, indices: Ints, step: ExplanationStep) -> None: ...


class ThumbnailGrid(NeighborPanel):
    """Draws the query and each row as an image of `shape`. A neighbor's border has its class's color."""

    def __init__(
        self, ax: Axes, query_result: QueryResult, plot_style: PlotStyle, shape: Sequence[int]
    ) -> None:
        super().__init__(ax, query_result, plot_style)
        self.shape = tuple(shape)
        self._thumbnail_size = np.array([shape[1], shape[0]]) / max(shape[:2])
        ax.set(aspect="equal", autoscale_on=False)
        ax.set_axis_off()

    def _draw_rows(self, query_result: QueryResult, indices: Ints, step: ExplanationStep) -> None:
        foreground = self.theme.foreground
        images = np.vstack([query_result.point, query_result.get_points(indices)])
        low, high = min(float(images.min()), 0), float(images.max())
        images = (images - low) / (high - low or 1)

        query_color = self._get_color(query_result.winner) if step == ExplanationStep.VOTE else foreground
        cells: list[tuple[str, Any, tuple[Any, float]]] = [
            (translate("query"), foreground, (query_color, 3.5))
        ]
        distances = list(map(localize_number, format_numbers(query_result.distance[indices])))
        for index, distance in zip(indices, distances, strict=True):
            is_outside = step >= ExplanationStep.RANK and index >= query_result.neighbor_count
            caption = self._format_row(query_result.model.data.rows[query_result.rows[index]])
            border: tuple[Any, float] = self.theme.get_gray(0.45), 0.8
            if step >= ExplanationStep.READ:
                target = query_result.target[index]
                caption = self._format_target(target)
                border = border if is_outside else (self._get_color(target), 2.5)
            if step >= ExplanationStep.MEASURE:
                caption += f"\n{_format_distance(distance, is_outside)}"
            cells.append((caption, self.theme.get_gray(0.62 if is_outside else 1), border))

        # The grid must not depend on `step`, so it fits the longest distance line that any step can have.
        has_runners_up = bool(indices.max() >= query_result.neighbor_count)
        line_length = len(_format_distance(max(distances, key=len), has_runners_up))
        grid = self._select_grid(len(cells), line_length)
        width, height = grid.cell_size * (grid.column_count, math.ceil(len(cells) / grid.column_count))
        left = (self._thumbnail_size[0] - grid.cell_size[0]) / 2
        self.ax.set(xlim=(left, left + width), ylim=(height - 0.1, -0.1))
        for cell, (caption, text_color, (border_color, border_width)) in enumerate(cells):
            x, y = grid.cell_size * (cell % grid.column_count, cell // grid.column_count)
            self._draw_thumbnail(x, y, images[cell], border_color, border_width * min(grid.side / 55, 1))
            x, y = (x, y) + self._thumbnail_size * (0.5, 1) + (0, 0.08)
            text = self.ax.text(x, y, "", ha="center", va="top", color=text_color, in_layout=False)
            max_length = int(grid.cell_size[0] * grid.side / grid.font_size / CHARACTER_WIDTH_EMS)
            lines = [
                truncate_middle(line, max(max_length, line_length * bool(index), 8))
                for index, line in enumerate(caption.split("\n")[: grid.line_count])
            ]
            set_literal_text(text, "\n".join(lines)).set_fontsize(grid.font_size)

    def _select_grid(self, cell_count: int, line_length: int) -> _Grid:
        """Return the grid with the largest thumbnails whose captions fit, with as many lines as possible."""
        box = self.ax.get_position(original=True).transformed(self.ax.figure.transSubfigure)
        size = np.asarray(box.size) * 72 / self.ax.figure.dpi
        min_cell_size = self._thumbnail_size + np.array(SQUARE_CELL_SIZE) - 1
        min_font_size = min(get_font_size(), MIN_FONT_SIZE)
        square_column_count = math.ceil(math.sqrt(cell_count) + (cell_count > 9) / 2)
        for line_count, length in ((2, line_length), (1, len("class 10")), (0, 0)):
            caption_ems = np.array([CHARACTER_WIDTH_EMS * length, 1.25 * line_count + 0.5])
            grids = []
            for column_count in range(1, cell_count + 1):
                cell = size / (column_count, math.ceil(cell_count / column_count))
                side = (cell / min_cell_size).min()
                font_size = min(
                    0.9 * get_font_size(), 0.6 * side / caption_ems[1], cell[0] / max(caption_ems[0], 1)
                )
                font_size = max(font_size, min_font_size)
                caption_size = caption_ems * font_size
                side = min(side, (cell[1] - caption_size[1]) / (self._thumbnail_size[1] + 0.08))
                if not line_count or (
                    caption_size[0] <= cell[0] + 1e-6 and side >= MIN_THUMBNAIL_EMS * font_size
                ):
                    side = max(side, 1)
                    cell_size = np.maximum(
                        min_cell_size, caption_size / side + (0, self._thumbnail_size[1] + 0.08)
                    )
                    grids.append(_Grid(column_count, cell_size, side, font_size, line_count))
            if grids:
                break
        return max(
            grids, key=lambda grid: grid.side * (1.15 if grid.column_count == square_column_count else 1)
        )

    def _draw_thumbnail(
        self, x: float, y: float, pixels: Floats, border_color: Any, border_width: float
    ) -> None:
        """Draw flat `pixels` in [0, 1], with the top left corner at `x` and `y`."""
        width, height = self._thumbnail_size
        colormap = "gray" if is_dark(self.theme.background) else "gray_r"
        image, extent = pixels.reshape(self.shape), (x, x + width, y + height, y)
        self.ax.imshow(
            image, colormap, extent=extent, vmin=0, vmax=1, interpolation="nearest", origin="upper"
        )
        self.ax.add_artist(Rectangle((x, y), width, height, fill=False, color=border_color, lw=border_width))

    def _format_target(self, target: Any) -> str:
        if self.style is None:
            return localize_number(format_numbers([target])[0])
        name = self.style.names[target]
        return translate(t"class {name}") if name.isdigit() else name

    def _get_color(self, code: Any) -> tuple[float, ...]:
        return self.theme.foreground if self.style is None else tuple(self.style.colors[code])


def _format_distance(distance: str, is_outside: bool) -> str:
    return translate(t"at {distance}, out") if is_outside else translate(t"at {distance}")


class DistanceChart(NeighborPanel):
    """A lollipop chart of each row's distance from the query, which is exact for any number of features."""

    def _draw_rows(self, query_result: QueryResult, indices: Ints, step: ExplanationStep) -> None:
        ax, theme, model = self.ax, self.theme, query_result.model
        distances = query_result.distance[indices]
        ax.set_yticks(
            range(len(indices)),
            [self._format_row(row) for row in model.data.rows[query_result.rows[indices]]],
        )
        ax.set(xlim=(0, 1.08 * distances.max() or 1), ylim=(len(indices) - 0.4, -0.6))
        metric = model.params.metric_name
        set_literal_text(ax.xaxis.label, translate(t"{metric} distance from the query"))
        if step < ExplanationStep.MEASURE:
            return
        is_ranked, muted_color = step >= ExplanationStep.RANK, theme.get_gray(0.55)
        for y, (index, distance) in enumerate(zip(indices, distances, strict=True)):
            line_style: dict[str, Any] = {"color": muted_color, "ls": ":"}
            if is_ranked and index < query_result.neighbor_count:
                line_style = {"color": theme.foreground}
            ax.plot([0, distance], [y, y], linewidth=1.3 * theme.line_width, marker="", **line_style)
            marker_style: dict[str, Any] = {
                "marker": "o",
                "s": (1.4 * theme.marker_size) ** 2,
                "color": muted_color,
            }
            if self.style and step >= ExplanationStep.READ:
                marker_style = self.style.get_marker_style(
                    query_result.target[index], 1.6 * theme.marker_size
                )
            draw_marker(ax, distance, y, marker_style, zorder=3)
        if is_ranked:
            radius = query_result.radius
            ax.axvspan(0, radius, color=theme.get_gray(0.05), linewidth=0, zorder=0)
            ax.axvline(
                radius, color=theme.foreground, linewidth=1.1 * theme.line_width, linestyle=(0, (5, 3))
            )
