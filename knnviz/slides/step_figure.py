"""The map and neighbor table of one prediction, reduced so that the text is legible when projected."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knnviz.explanation.figure_builder import ExplanationFigureBuilder
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.query_renderer import QueryRenderer
from knnviz.explanation.style import ExplanationStyle
from knnviz.explanation.table_content import TableContent, find_redundant_columns
from knnviz.explanation.table_renderer import MAX_BARS, TableRenderer
from knnviz.formatting import join_parts
from knnviz.i18n import get_language, translate, use_language
from knnviz.mesh.specs import MeshSpec
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.decorations import set_default_text
from knnviz.plotting.figure import create_figure
from knnviz.plotting.layers import LAYERS
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import get_font_size
from knnviz.slides.drawing import finalize_layout
from knnviz.slides.example import MIN_ROWS_FOR_SCORE, Example
from knnviz.slides.layout import POINTS_PER_INCH

MIN_TABLE_ROWS, MAX_TABLE_ROWS = 6, 8
"""Within these bounds, the table lists the neighbors and the next nearest row."""
TABLE_WIDTH_FRACTION, MAX_TABLE_WIDTH_FRACTION = 0.37, 0.46
MIN_TABLE_FONT_SCALE = 0.78
"""A table shrinks to this factor, and then widens. Beyond the maximum width, it omits the feature columns."""
ZOOM_PADDING_FACTOR = 1.15
COORDINATE_SYMBOLS = {1: ("x",), 2: ("x₁", "x₂")}
"""By feature count, the names that relate the table and the axes to the formulas."""


class StepFigure:
    """One figure for all five steps, so that the layout is identical on their slides."""

    def __init__(
        self,
        query_result: QueryResult,
        example: Example,
        plot_style: PlotStyle,
        *,
        has_table: bool,
        shows_targets: bool,
    ) -> None:
        self._query_result, self._language = query_result, get_language()
        data = example.data
        # The lecture introduces the decision regions after these slides.
        options: dict[str, Any] = {layer.option: False for layer in LAYERS if layer.needs_model}
        has_default_legend = plot_style.legend is None and not plot_style.legend_kws
        # The table replaces the legend, or the colorbar of a regression.
        has_class_key = has_table and has_default_legend and len(data.class_names) <= MAX_BARS
        if has_class_key:
            options["legend"] = False
        mesh_spec = MeshSpec(xscale=example.spec.mesh.xscale, yscale=example.spec.mesh.yscale)
        is_linear = {mesh_spec.xscale, mesh_spec.yscale} <= {None, "linear"}
        if plot_style.aspect is None and is_linear and example.is_planar:
            spread = query_result.model.metric_transform.spread
            options["aspect"] = float(spread[0] / spread[1])  # Equal distances then look equal.
        plot_style = replace(plot_style, title="", test=None, **options)
        self._table_renderer: TableRenderer | None = None
        self._content = TableContent(query_result.neighbor_count, has_runners_up=False)
        with create_figure(plot_style) as figure:
            self.figure, map_rect = figure, (0.0, 0.0, 1.0, 1.0)
            if has_table:
                map_rect = self._add_table(figure.add_axes((0, 0, 1, 1)), has_class_key, shows_targets)
            layout_engine: Any = figure.get_layout_engine()
            layout_engine.set(rect=map_rect)
            ax = figure.add_subplot()
            ax.set_position((map_rect[0] + 0.08, 0.15, map_rect[2] - 0.1, 0.82))  # an estimate
            ax.set_in_layout(True)
            style = ExplanationStyle(
                regions=False,
                zoom=has_table and len(data) > MIN_ROWS_FOR_SCORE,
                mesh=mesh_spec,
                zoom_padding_factor=ZOOM_PADDING_FACTOR,
            )
            builder = ExplanationFigureBuilder(query_result, lambda: example.scene, plot_style, style)
            self._query_renderer = builder.create_plot(ax, 1).picture
            if not isinstance(self._query_renderer, QueryRenderer):
                self._query_renderer.has_point_labels = True
            elif not has_table:  # The distances are introduced together with the table.
                self._query_renderer.layer.has_distance_labels = False
            if self._content.max_features and example.scene.projection.has_feature_axes:
                for axis, name, symbol in zip(
                    (ax.xaxis, ax.yaxis),
                    data.feature_names,
                    COORDINATE_SYMBOLS[data.n_features],
                    strict=False,
                ):
                    is_symbol = name in (symbol, normalize("NFKC", symbol))
                    set_default_text(axis.label, symbol if is_symbol else join_parts([symbol, name], ": "))
        finalize_layout(figure)

    def draw_step(self, step: ExplanationStep) -> Figure:
        """Update the map and the table for `step`, and return the shared figure."""
        query_result, renderer = self._query_result, self._query_renderer
        with use_language(self._language):
            columns = self._content.format_columns(query_result, step)
            renderer.set_query(query_result, columns[0].indices, step)
            if self._table_renderer:
                self._table_renderer.update_table(query_result, columns, step, renderer.style, renderer.theme)
        return self.figure

    def _add_table(
        self, ax: Axes, has_class_key: bool, shows_targets: bool
    ) -> tuple[float, float, float, float]:
        """Position the table after the map in reading order, and return the map's rectangle."""
        query_result = self._query_result
        names = query_result.model.data.feature_names
        headers = {"row": translate("point")}
        if len(names) <= 2:
            table = TableContent(max_features=2).create_table(query_result)
            column_names = [column.name for column in table.format_columns()][1 : 1 + len(names)]
            headers |= dict(zip(column_names, COORDINATE_SYMBOLS[len(names)], strict=True))
        renderer = TableRenderer(ax, [query_result], headers=headers, has_class_key=has_class_key)
        if shows_targets:
            renderer.first_steps |= dict.fromkeys(("class", "value"), ExplanationStep.CHOOSE)
        row_count = int(np.clip(query_result.neighbor_count + 1, MIN_TABLE_ROWS, MAX_TABLE_ROWS))
        omitted_columns = ("rank", *find_redundant_columns([query_result]))
        for feature_count in (2, 0) if len(names) <= 2 else (0,):
            self._content = TableContent(row_count, feature_count, omitted_columns)
            geometry = renderer.measure_table(self._content)
            full_width = geometry.size[0] * get_font_size() / POINTS_PER_INCH / self.figure.get_figwidth()
            if (min_width := MIN_TABLE_FONT_SCALE * full_width) <= MAX_TABLE_WIDTH_FRACTION:
                break
        width = min(full_width, float(np.clip(min_width, TABLE_WIDTH_FRACTION, MAX_TABLE_WIDTH_FRACTION)))
        box = 0 if self._language.is_rtl else 1 - width, 0.01, width, 0.98
        renderer.set_geometry(geometry, box, get_font_size())
        self._table_renderer = renderer
        return width + 0.01 if self._language.is_rtl else 0, 0, 0.99 - width, 1


def draw_step(get_step_figure: Callable[[], StepFigure], step: ExplanationStep) -> Figure:
    return get_step_figure().draw_step(step)
