"""Draws the table of neighbors and the bar chart of votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from knnviz._typing import Floats, Ints
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.neighbor_table import OMITTED_ROWS, TableColumn
from knnviz.explanation.table_content import TableContent
from knnviz.formatting import format_number, format_numbers, truncate_middle
from knnviz.i18n import get_language, localize_number, localize_text, translate, use_language
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.layers.glyphs import draw_marker
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.text import set_literal_text, wrap_text
from knnviz.plotting.theme import Theme

# Lengths and data coordinates are in ems, so that the table scales with its font.
ROW_HEIGHT, COLUMN_GAP = 1.7, 1.1
COMPACT_ROW_HEIGHT, COMPACT_COLUMN_GAP = 1.35, 0.75
MARKER_WIDTH = 1.3
MIN_BAR_WIDTH = 2.5

MAX_BARS = 5
MAX_CELL_LENGTH = 20
FIRST_STEP_BY_COLUMN = {
    "distance": ExplanationStep.MEASURE,
    "rank": ExplanationStep.RANK,
    "status": ExplanationStep.RANK,
    "class": ExplanationStep.READ,
    "value": ExplanationStep.READ,
    "weight": ExplanationStep.VOTE,
}
"""The step at which the cells of a column appear. Other columns appear from the start."""


@dataclass(frozen=True, eq=False)
class TableGeometry:
    """The layout of a table and its tally of votes, in ems from the upper left corner."""

    content: TableContent
    headers: list[str]
    column_edges: Floats
    column_gap: float
    row_count: int
    row_height: float
    has_query_row: bool
    """The query's row contains only features, so it is omitted if the table has none."""
    bar_count: int
    bar_offset: float
    """The width of the tally to the left of its bars."""
    vote_label_width: float
    min_tally_width: float
    is_tally_beside: bool = False

    @property
    def header_height(self) -> float:
        return 0.6 + 1.2 * max(header.count("\n") + 1 for header in self.headers)

    @property
    def body_top(self) -> float:
        return self.header_height + self.row_height * self.has_query_row

    @property
    def size(self) -> Floats:
        width, height = self.column_edges[-1], self.body_top + self.row_height * self.row_count
        if self.is_tally_beside:
            tally_height = self.header_height + self.row_height * self.bar_count
            return np.array([width + COLUMN_GAP / 2 + self.min_tally_width, max(height, tally_height)])
        return np.array([max(width, self.min_tally_width), height + self.row_height * (self.bar_count + 1.7)])


class TableRenderer:
    """Draws a table and the votes into `ax`, in a layout that fits each of `query_results`.

    More than one result denotes a sample of the queries along a path. `headers` replaces the headers of
    columns, by name. With `has_class_key`, the tally lists the classes before the vote too, as a legend.
    """

    geometry: TableGeometry

    def __init__(
        self,
        ax: Axes,
        query_results: Sequence[QueryResult],
        *,
        headers: Mapping[str, str] | None = None,
        has_class_key: bool = False,
    ) -> None:
        self.ax, self.font_size, self._query_results = ax, 10.0, query_results
        self._headers, self._has_class_key, self._language = headers or {}, has_class_key, get_language()
        self.first_steps = dict(FIRST_STEP_BY_COLUMN)
        ax.set_axis_off()

    def measure_table(self, content: TableContent, renderer: Any = None) -> TableGeometry:
        """Return the geometry of `content` with the tally below it, in the font of the current rcParams."""
        with use_language(self._language):  # A layout engine may call this when another language is active.
            return self._compute_geometry(content, renderer)

    def _compute_geometry(self, content: TableContent, renderer: Any) -> TableGeometry:
        results, is_path = self._query_results, len(self._query_results) > 1
        tables = [content.format_columns(result, ExplanationStep.VOTE) for result in results]
        headers = [self._headers.get(column.name) or _wrap_header(column) for column in tables[0]]
        widths = []
        for index, header in enumerate(headers):
            cells = [_truncate_cell(cell) for columns in tables for cell in columns[index].cells]
            widths.append(self._measure_max_width([header, *cells], renderer) + _get_indent(tables[0][index]))

        all_codes = [_select_tally_classes(result) for result in results]
        class_names = results[0].model.data.class_names if len(results[0].votes) else ()
        names = [_truncate_cell(class_names[code]) for codes in all_codes for code in codes[:MAX_BARS]]
        bar_offset = COLUMN_GAP + MARKER_WIDTH + 1.15 * self._measure_max_width(names, renderer)
        labels = [
            label
            for result, codes in zip(results, all_codes, strict=True)
            for label in format_numbers(result.votes[codes[:MAX_BARS]])
        ]
        winner_width = self._measure_max_width([_format_winner_label("")], renderer)
        label_width = 0.7 * max([*map(len, labels), 4 * is_path]) + 1.15 * winner_width + 0.5
        titles = [_format_tally_title(result) for result in results]
        title_width = COLUMN_GAP + 1.15 * self._measure_max_width(titles, renderer)
        column_gap = COLUMN_GAP if content.has_runners_up else COMPACT_COLUMN_GAP
        return TableGeometry(
            content,
            headers,
            column_edges=np.cumsum([0, *np.add(widths, column_gap)]),
            column_gap=column_gap,
            # Along a path, a frame that was not sampled can have more rows and bars.
            row_count=min(content.max_rows, len(results[0].rows)) if is_path else len(tables[0][0].indices),
            row_height=ROW_HEIGHT if content.has_runners_up else COMPACT_ROW_HEIGHT,
            has_query_row=any(column.cells[0] for column in tables[0][1:]),
            bar_count=min(len(class_names if is_path else all_codes[0]), MAX_BARS),
            bar_offset=bar_offset,
            vote_label_width=label_width,
            min_tally_width=max(bar_offset + MIN_BAR_WIDTH + label_width, title_width),
        )

    def set_geometry(self, geometry: TableGeometry, box: Sequence[float], max_font_size: float) -> None:
        """Scale the table to fit `box` (left, bottom, width, height in figure coordinates), and center it."""
        self.geometry = geometry
        figure_points = np.multiply(self.ax.figure.bbox.size, 72 / self.ax.figure.dpi)
        self.font_size = min(max_font_size, *(np.multiply(box[2:], figure_points) / geometry.size))
        size = geometry.size * self.font_size / figure_points
        origin = np.add(box[:2], np.subtract(box[2:], size) / 2)
        self.ax.set_position((*origin, *size))
        self.ax.set(xlim=(0, geometry.size[0]), ylim=(geometry.size[1], 0), autoscale_on=False)
        self.ax.xaxis.set_inverted(self._language.is_rtl)

    def update_table(
        self,
        query_result: QueryResult,
        columns: list[TableColumn],
        step: ExplanationStep,
        style: ClassStyle | None,
        theme: Theme,
    ) -> None:
        """Redraw the table with the content that is known at `step`. `style` is None for regression."""
        ax = self.ax
        for artist in (*ax.texts, *ax.lines, *ax.patches, *ax.collections):
            artist.remove()
        self._theme, self._style = theme, style
        with theme.apply_rc(), use_language(self._language):
            self._draw_background(query_result.neighbor_count, columns[0].indices, step)
            for column_index, column in enumerate(columns):
                self._draw_column(query_result, column, column_index, step)
            if (has_votes := step == ExplanationStep.VOTE) or self._has_class_key:
                self._draw_tally(query_result, len(columns[0].indices), has_votes=has_votes)

    def _draw_background(self, neighbor_count: int, indices: Ints, step: ExplanationStep) -> None:
        """Draw the horizontal lines and, once the rows are ranked, the highlight behind the neighbors."""
        geometry, top = self.geometry, self.geometry.body_top
        bottom = top + geometry.row_height * len(indices)
        for y, width_scale in ((0, 1.2), (geometry.header_height, 0.7), (bottom, 1.2)):
            self._draw_line(y, width_scale, "-")
        if step >= ExplanationStep.RANK:
            height = geometry.row_height * np.count_nonzero(indices < neighbor_count)
            self._draw_rectangle(0, top, geometry.column_edges[-1], height, self._theme.get_gray(0.06))
            if indices.max() >= neighbor_count:
                self._draw_line(top + height, 1, (0, (5, 3)))

    def _draw_column(
        self, query_result: QueryResult, column: TableColumn, column_index: int, step: ExplanationStep
    ) -> None:
        geometry = self.geometry
        # In a mirrored table, the start of a column is its right edge.
        if column.is_right_aligned and not self._language.is_rtl:
            x, alignment = geometry.column_edges[column_index + 1] - geometry.column_gap / 2, "right"
        else:
            x, alignment = geometry.column_edges[column_index] + geometry.column_gap / 2, "left"
        header = geometry.headers[column_index]
        self._draw_text(x, geometry.header_height - 0.35, header, ha=alignment, va="bottom", ma=alignment)
        if step < self.first_steps.get(column.name, ExplanationStep.CHOOSE):
            return
        indent = _get_indent(column)
        indices = [OMITTED_ROWS, *column.indices]  # Line 0, the query, is not a training row either.
        for line, (cell, index) in enumerate(zip(column.cells, indices, strict=True)):
            y = geometry.body_top + geometry.row_height * (line - 0.5)
            if indent and index != OMITTED_ROWS:
                self._draw_marker(x, y, query_result.target[index])
            if cell and (line or geometry.has_query_row):
                is_outside = step >= ExplanationStep.RANK and index >= query_result.neighbor_count
                color = self._theme.get_gray(0.62 if is_outside else 1)
                self._draw_text(x + indent, y, _truncate_cell(cell), ha=alignment, color=color)

    def _draw_tally(self, query_result: QueryResult, row_count: int, *, has_votes: bool) -> None:
        """Draw one bar per class; for regression, the predicted value. The table has `row_count` rows."""
        geometry, style = self.geometry, self._style
        x, y = 0.0, geometry.body_top + geometry.row_height * (row_count + 1.2)
        if geometry.is_tally_beside:
            x, y = (
                geometry.column_edges[-1] + COLUMN_GAP / 2,
                geometry.header_height - geometry.row_height / 2,
            )
        left, bar_left = x + COLUMN_GAP / 2, x + geometry.bar_offset
        if has_votes:
            self._draw_text(left, y, _format_tally_title(query_result), weight="normal" if style else "bold")
        if style is None:
            return
        codes = (_select_tally_classes(query_result) if len(style) > MAX_BARS else np.array(style.order))[
            :MAX_BARS
        ]
        labels = map(localize_number, format_numbers(query_result.votes[codes]))
        max_bar_width = geometry.size[0] - bar_left - geometry.vote_label_width
        bar_widths = query_result.vote.vote_fractions[0, codes] * max_bar_width
        for code, label, bar_width in zip(codes, labels, bar_widths, strict=True):
            y += geometry.row_height
            is_winner = has_votes and code == query_result.winner
            weight = "bold" if is_winner else "normal"
            self._draw_marker(left, y, code)
            self._draw_text(left + MARKER_WIDTH, y, _truncate_cell(style.names[code]), weight=weight)
            if has_votes:
                self._draw_rectangle(bar_left, y - 0.55, bar_width, 1.1, tuple(style.colors[code]))
                text = _format_winner_label(label) if is_winner else label
                self._draw_text(bar_left + bar_width + 0.4, y, text, weight=weight)

    def _draw_text(self, x: float, y: float, text: str, **text_kws: Any) -> Text:
        text_kws = {
            "size": self.font_size,
            "va": "center_baseline",
            "color": self._theme.foreground,
            **text_kws,
        }
        if self._language.is_rtl:
            text_kws |= {"ha": "right", "ma": "right"}
        return set_literal_text(self.ax.text(x, y, "", in_layout=False, **text_kws), text)

    def _draw_marker(self, x: float, y: float, code: Any) -> None:
        assert self._style is not None
        marker_style = self._style.with_point_options(s=None).get_marker_style(code, 0.75 * self.font_size)
        draw_marker(self.ax, x + 0.4, y, marker_style)

    def _draw_line(self, y: float, width_scale: float, linestyle: Any) -> None:
        width = width_scale * self.font_size / 10
        length = self.geometry.column_edges[-1] / self.geometry.size[0]
        span = (1 - length, 1) if self._language.is_rtl else (0, length)
        self.ax.axhline(
            y, *span, color=self._theme.foreground, lw=width, ls=linestyle, marker="", clip_on=False
        )

    def _draw_rectangle(self, x: float, y: float, width: float, height: float, color: Any) -> None:
        self.ax.add_artist(Rectangle((x, y), width, height, facecolor=color, linewidth=0, zorder=0.5))

    def _measure_max_width(self, texts: Sequence[str], renderer: Any) -> float:
        """Return the largest width of `texts` in ems. For speed, only the 4 longest are measured."""
        artist = self.ax.text(0, 0, "", size=10)
        longest_texts = sorted(dict.fromkeys(texts), key=len)[-4:]
        widths = [set_literal_text(artist, text).get_window_extent(renderer).width for text in longest_texts]
        artist.remove()
        return max(widths, default=0) / self.ax.figure.dpi * 7.2  # 72 points per inch, 10 points per em


def _select_tally_classes(query_result: QueryResult) -> Ints:
    """Return the class codes by rank; with more than `MAX_BARS` classes, only those that have votes."""
    if query_result.model.classes is None:
        return np.empty(0, int)
    codes = query_result.class_ranking
    return codes[query_result.votes[codes] > 0] if len(codes) > MAX_BARS else codes


def _format_tally_title(query_result: QueryResult) -> str:
    if query_result.model.classes is None:
        prediction = localize_number(format_number(float(query_result.winner)))
        return translate(t"prediction: {prediction}")
    class_count, bar_count = len(_select_tally_classes(query_result)), MAX_BARS
    if class_count > bar_count:
        return translate(t"votes (the first {bar_count} of {class_count} classes)")
    return translate("votes")


def _format_winner_label(votes: str) -> str:
    return translate(t"{votes}  wins")


def _get_indent(column: TableColumn) -> float:
    """Return the width that is reserved for a class marker before each cell."""
    return MARKER_WIDTH if column.name == "class" else 0.0


def _wrap_header(column: TableColumn) -> str:
    """Wrap the column's name at its spaces or, if it has none, after its underscores."""
    name = localize_text(column.name)
    has_spaces = " " in name
    name = name if has_spaces else name.replace("_", "_ ")
    max_length = max(map(len, [*column.cells, *name.split()]))
    header = wrap_text(name, min(max(max_length, 8), 14), 3)
    return header if has_spaces else header.replace(" ", "")


def _truncate_cell(text: str) -> str:
    return truncate_middle(text.replace("\n", " "), MAX_CELL_LENGTH)
