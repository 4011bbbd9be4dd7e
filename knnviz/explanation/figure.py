"""The figure of an explanation: a query panel, a table with the votes, a heading and a caption."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.query_renderer import QueryRenderer
from knnviz.explanation.sentences import ExplanationText
from knnviz.explanation.table_content import TableContent
from knnviz.explanation.table_renderer import TableGeometry, TableRenderer
from knnviz.explanation.thumbnails import NeighborPanel
from knnviz.i18n import mark_translatable, translate, use_language
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.figure import create_figure, finish_layout
from knnviz.plotting.layout import FittingLayoutEngine
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.plot import Plot
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import estimate_character_count, set_literal_text
from knnviz.plotting.theme import get_font_size

type QueryPanel = QueryRenderer | NeighborPanel

BASE_FIGURE_SIZE = (5.9, 5.4)
"""The size in inches before the width of the table is added."""
MIN_SIDE_BY_SIDE_RATIO = 1.15
"""In a figure with a lower ratio of width to height, the table is below the query panel."""
MAX_TABLE_WIDTH_FRACTION = 0.54
MIN_PANEL_WIDTH_EMS = 29
"""A table beside the panel may exceed `MAX_TABLE_WIDTH_FRACTION` if the panel keeps this width."""
MAX_TABLE_HEIGHT_FRACTION, FALLBACK_TABLE_HEIGHT_FRACTION = 0.42, 0.55
"""For a table below the panel, as fractions of the body: the area between the heading and the caption."""
MIN_BODY_FRACTION = 0.3
"""The minimum fraction of the height for the body."""
PANEL_EMS_PER_AREA_RATIO = 44
"""Text shrinks until the panel's shorter side has this many ems, times the engine's `min_area_ratio`."""
MIN_TABLE_FONT_SCALE, MAX_TABLE_FONT_SCALE = 0.8, 1.1
"""The table's font size, relative to that of the axis labels. A table that needs less is reduced."""
DEFAULT_SIZE_MIN_TABLE_FONT_SCALE = 0.6
"""Without `figsize`, the figure grows less than the font of a context, but should keep the whole table."""
MAX_HEADING_LINES = 3
MAX_CAPTION_LINES = 10
PATH_OMITTED_COLUMNS = ("rank", "status")
"""Along a path the table changes many times per second, so it has neither these columns nor features."""
STACK_NOTE = mark_translatable("Larger markers are coincident points.")
PROJECTION_NOTE = mark_translatable("The map is flat, so the nearest points need not look nearest on it.")


class ExplanationPlot(Plot):
    """The figure of one prediction.

    Attributes
    ----------
    picture : QueryRenderer, ThumbnailGrid or DistanceChart
        The content of `ax`.
    """

    def __init__(self, query_panel: QueryPanel) -> None:
        super().__init__(query_panel.ax)
        self.picture = query_panel

    @property
    def artists(self) -> Mapping[str, Any]:
        """The artists of the map, by name; empty for thumbnails or a distance chart."""
        return self.picture.artists if isinstance(self.picture, QueryRenderer) else {}

    @property
    def agreement(self) -> float | None:
        """For a projection of more features, the fraction of points where the map agrees with the model."""
        return self.picture.scene.agreement if isinstance(self.picture, QueryRenderer) else None


class _Arrangement(NamedTuple):
    """A division of the body. The boxes are (left, bottom, width, height) in figure coordinates."""

    geometry: TableGeometry
    table_font_size: float
    table_box: tuple[float, float, float, float]
    panel_box: tuple[float, float, float, float]


class ExplanationFigure:
    """A figure with one fixed layout that fits each of `query_results` and, with `has_steps`, each step.

    `create_panel` draws the query panel into the axes that it receives. More than one result denotes a
    query that moves along a path.
    """

    def __init__(
        self,
        create_panel: Callable[[Axes, PlotStyle], QueryPanel],
        query_results: Sequence[QueryResult],
        plot_style: PlotStyle,
        *,
        max_features: int,
        has_caption: bool,
        has_steps: bool,
    ) -> None:
        self._plot_style, self._query_results = plot_style, query_results
        self._steps = tuple(ExplanationStep) if has_steps else (None,)
        content = TableContent(max_features=max_features)
        if len(query_results) > 1:
            content = TableContent(omitted_columns=PATH_OMITTED_COLUMNS)
        self._contents = content.list_reductions(query_results)
        self._max_caption_lines = MAX_CAPTION_LINES
        self._wrapped_strings: dict[tuple[Text, str], str] = {}
        self._current_query: tuple[QueryResult, ExplanationStep | None] | None = None
        self._fitted_state: tuple[float, ...] = ()
        self._needs_smaller_font = self._is_table_stale = False
        with use_language(plot_style.language), create_figure(plot_style, BASE_FIGURE_SIZE) as figure:
            self.figure, self._font_size = figure, get_font_size()
            self.table_renderer = TableRenderer(figure.add_axes((0, 0, 1, 1)), query_results)
            self._geometries = {content: self.table_renderer.measure_table(content)}
            panel_fraction = self._allocate_table_width(self._geometries[content])
            self.heading = self._add_text(0.975, 1.35, "top", "bold") if plot_style.title != "" else None
            self.caption = self._add_text(0.025, 1.05, "bottom", "normal") if has_caption else None

            ax = figure.add_subplot()
            ax.set_position((0.07, 0.18, panel_fraction - 0.14, 0.68))  # Approximates the final layout.
            ax.set_in_layout(True)
            panel = create_panel(ax, replace(plot_style, title=query_results[0].model.params.description))
            self.query_panel = panel
        self._engine = cast(FittingLayoutEngine, figure.get_layout_engine())
        self._engine.fitters.append(self._fit_content)
        self._engine.callbacks.append(self._restore_query)
        if plot_style.figsize:  # The panel draws its annotations in the font size that this selects.
            finish_layout(figure)
        else:
            self._engine.keep_font_size()
            with lock_rc():
                self._fit_content(self._engine.create_context(figure, is_refit=True))

    @property
    def animated_artists(self) -> list[Artist]:
        """The artists that `set_query` modifies."""
        panel = self.query_panel
        panel_artists = panel.animated_artists if isinstance(panel, QueryRenderer) else [panel.ax]
        return [*panel_artists, self.table_renderer.ax, *filter(None, (self.heading, self.caption))]

    @lock_rc()
    def set_query(self, query_result: QueryResult, step: ExplanationStep | None = None) -> None:
        """Display one step of the algorithm or, if `step` is None, the complete explanation."""
        self._current_query, self._is_table_stale = (query_result, step), False
        last_step = ExplanationStep.VOTE if step is None else step
        content, panel = self.table_renderer.geometry.content, self.query_panel
        with use_language(self._plot_style.language):
            columns = content.format_columns(query_result, last_step)
            panel.set_query(query_result, columns[0].indices, last_step)
            self.table_renderer.update_table(query_result, columns, last_step, panel.style, panel.theme)
        self._update_texts(query_result, step, content)

    def _add_text(self, y: float, font_scale: float, alignment: str, weight: str) -> Text:
        size = font_scale * get_font_size()
        return self.figure.text(0.5, y, "", size=size, ha="center", va=alignment, weight=weight)

    def _update_texts(
        self, query_result: QueryResult, step: ExplanationStep | None, content: TableContent
    ) -> None:
        """Set the heading and the caption."""
        with use_language(self._plot_style.language):
            title, sentences = self._create_texts(query_result, step, content)
        if self.heading:  # Its width fraction is lower, because bold characters are wider.
            self._set_wrapped_text(self.heading, self._plot_style.title or title, 0.8, MAX_HEADING_LINES)
        if self.caption:
            self._set_wrapped_text(self.caption, " ".join(sentences), 0.93, self._max_caption_lines)

    def _create_texts(
        self, query_result: QueryResult, step: ExplanationStep | None, content: TableContent
    ) -> tuple[str, list[str]]:
        """Return the heading, and the sentences of the caption."""
        text = ExplanationText(query_result)
        if step is not None:
            number, (title, sentence) = step + 1, text.steps[step]
            return translate(t"{number}. {title}"), [sentence]
        sentences, table, panel = text.detail_sentences, content.create_table(query_result), self.query_panel
        if len(table.features):
            sentences += table.feature_notes
        if isinstance(panel, QueryRenderer):
            notes = [PROJECTION_NOTE] * panel.is_projected + [STACK_NOTE] * panel.needs_stack_note
            sentences += map(translate, notes)
        return text.headline, sentences

    def _set_wrapped_text(self, artist: Text, text: str, width_fraction: float, max_lines: int) -> None:
        """Wrap `text`. The line breaks of the layout are reused, since another dpi could add a line."""
        if wrapped_string := self._wrapped_strings.get((artist, text)):
            set_literal_text(artist, wrapped_string)
            return
        width = estimate_character_count(artist, width_fraction * self.figure.bbox.width)
        set_literal_text(artist, text, width=width, lines=max_lines)
        # The estimate saves measurements in each frame, but is too high for wide characters. With `figsize`,
        # lines are always measured, and leave a margin: hinting widens small text by up to 13% at 100 dpi.
        has_figsize = bool(self._plot_style.figsize)
        context = self._engine.create_context(self.figure, is_refit=has_figsize)
        context.fit_text(artist, (0.86 if has_figsize else 0.95) * self.figure.bbox.width)
        self._wrapped_strings[artist, text] = artist.get_text()

    def _allocate_table_width(self, geometry: TableGeometry) -> float:
        """Widen the figure for the table, unless `figsize` is set. Return the remaining width fraction."""
        width, height = self.figure.get_size_inches()
        table_width = (geometry.size[0] + 2) * MAX_TABLE_FONT_SCALE * get_font_size() / 72
        if self._plot_style.figsize:
            return 1 - min(table_width / width, MAX_TABLE_WIDTH_FRACTION)
        # Multiples of 1/4 inch give integer pixel sizes at common resolutions.
        size = np.ceil(np.array([width + table_width, height]) * 4) / 4
        self.figure.set_size_inches(size)
        return 1 - table_width / size[0]

    def _fit_content(self, context: LayoutContext) -> None:
        """Position the heading, caption and table, and leave the rest of the figure to the layout engine."""
        font_scale = context.font_scale
        if (state := (*self.figure.get_size_inches(), font_scale.factor)) != self._fitted_state:
            self._fitted_state, self._is_table_stale = state, True
            self._wrapped_strings.clear()
            for text in filter(None, (self.heading, self.caption)):
                font_scale.scale_text(text)
            geometry, font_size, table_box, panel_box = self._select_arrangement(context)
            self._engine.set(rect=panel_box)
            self.table_renderer.set_geometry(geometry, table_box, font_size)
            neighbor_count = max(result.neighbor_count for result in self._query_results)
            panel_ems = np.multiply(panel_box[2:], self.figure.bbox.size).min() / context.em
            self._needs_smaller_font = (
                geometry.content.max_rows < min(neighbor_count, self._contents[0].max_rows)
                or font_size < self._get_min_table_font_size(context)
                or panel_ems < PANEL_EMS_PER_AREA_RATIO * self._engine.min_area_ratio
            )
        context.has_broken_text |= self._needs_smaller_font
        context.has_overlap |= self.table_renderer.font_size < font_scale.min_size / 1.3

    def _get_min_table_font_size(self, context: LayoutContext) -> float:
        font_scale = context.font_scale
        font_size = font_scale.scale_size(self._font_size)
        scale = MIN_TABLE_FONT_SCALE if self._plot_style.figsize else DEFAULT_SIZE_MIN_TABLE_FONT_SCALE
        return max(scale * font_size, min(font_size, font_scale.min_size))

    def _select_arrangement(self, context: LayoutContext) -> _Arrangement:
        """Return the most detailed arrangement whose table is legible, or else that with the largest font."""
        width, height = self.figure.get_size_inches()
        height_fractions = [None, MAX_TABLE_HEIGHT_FRACTION, FALLBACK_TABLE_HEIGHT_FRACTION]
        if width < MIN_SIDE_BY_SIDE_RATIO * height:
            height_fractions = [MAX_TABLE_HEIGHT_FRACTION, None, FALLBACK_TABLE_HEIGHT_FRACTION]
        min_font_size = self._get_min_table_font_size(context)
        font_size = context.font_scale.scale_size(self._font_size)
        bodies: dict[int, tuple[float, float]] = {}  # By `max_features`, since the caption describes them.
        rejected = []
        for height_fraction, content in product(height_fractions, self._contents):
            if content not in self._geometries:
                with self.query_panel.theme.apply_rc():
                    self._geometries[content] = self.table_renderer.measure_table(content, context.renderer)
            if content.max_features not in bodies:
                bodies[content.max_features] = self._reserve_text_margins(context, content)
            for is_tally_beside in (True, False) if height_fraction else (False,):
                geometry = replace(self._geometries[content], is_tally_beside=is_tally_beside)
                arrangement = self._divide_body(
                    geometry, bodies[content.max_features], font_size, height_fraction
                )
                if arrangement.table_font_size >= min_font_size:
                    return arrangement
                rejected.append(arrangement)
        return max(rejected, key=lambda arrangement: arrangement.table_font_size)

    def _divide_body(
        self,
        geometry: TableGeometry,
        body: tuple[float, float],
        font_size: float,
        height_fraction: float | None,
    ) -> _Arrangement:
        """Divide the figure between the y coordinates `body`. `font_size` is that of the axis labels.

        The table gets at most `height_fraction` of the body below the panel or, for None, is beside it.
        """
        bottom, height = body[0], max(body[1] - body[0], MIN_BODY_FRACTION)
        figure_size = self.figure.get_size_inches() * 72
        size = geometry.size / figure_size  # At a font size of 1 point.
        margin = 0.015
        if height_fraction:
            max_size = 1 - 2 * margin, height_fraction * height
        else:
            max_width = max(MAX_TABLE_WIDTH_FRACTION, 1 - MIN_PANEL_WIDTH_EMS * font_size / figure_size[0])
            max_size = max_width - margin, height - 2 * margin
        max_font_scale = MAX_TABLE_FONT_SCALE if geometry.content == self._contents[0] else 1
        table_font_size = min(max_font_scale * font_size, *(max_size / size))
        table_width, table_height = size * table_font_size
        if height_fraction:
            table_box = (0.0, bottom + margin / 2, 1.0, table_height)
            panel_box = (0.0, bottom + margin + table_height, 1.0, height - margin - table_height)
        else:
            box_width = min(table_width + 2 * table_font_size / figure_size[0], max_size[0] + margin)
            table_box = (1 - box_width - margin / 3, bottom, box_width, height)
            panel_box = (margin / 3, bottom, 1 - box_width - 2 * margin / 3, height)
        return _Arrangement(geometry, table_font_size, table_box, panel_box)

    def _restore_query(self) -> None:
        """Redraw the query after a fit has changed the fonts and measured the texts of other steps."""
        self.query_panel.theme.rc.update(self._engine.get_font_rc())
        if self._current_query and self._is_table_stale:
            self.set_query(*self._current_query)

    def _reserve_text_margins(self, context: LayoutContext, content: TableContent) -> tuple[float, float]:
        """Return the bottom and top, in figure coordinates, of the area that no heading or caption enters.

        Later captions are limited to the line count measured here, so the layout is the same in all frames.
        """
        height, padding = self.figure.bbox.height, 0.45 * context.em
        bottom, top, line_count = 0.0, height, 1
        self._max_caption_lines = MAX_CAPTION_LINES
        for query_result in self._query_results:
            for step in self._steps:
                self._update_texts(query_result, step, content)
                if self.caption:
                    box = self.caption.get_window_extent(context.renderer)
                    bottom = max(
                        bottom, box.y1 + max(padding, 0.16 * box.height)
                    )  # Line heights vary by dpi.
                    line_count = max(line_count, self.caption.get_text().count("\n") + 1)
                if self.heading:
                    top = min(top, self.heading.get_window_extent(context.renderer).y0 - padding)
        self._max_caption_lines = line_count
        return bottom / height, top / height
