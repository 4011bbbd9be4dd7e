"""The page of an explanation: for each step, its picture, its sentence and an HTML table."""

from dataclasses import replace

from knnviz.animation.base import Animation
from knnviz.animation.frame_sequence import describe_step
from knnviz.explanation.figure_builder import MAX_TABLE_FEATURES, ExplanationFigureBuilder
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.neighbor_table import OMITTED_ROWS, NeighborTable
from knnviz.explanation.query_renderer import QueryRenderer
from knnviz.explanation.sentences import ExplanationText
from knnviz.explanation.table_content import TableContent
from knnviz.explanation.table_renderer import FIRST_STEP_BY_COLUMN
from knnviz.i18n import translate
from knnviz.page import svg
from knnviz.page.content import Layer, Page, Panel, StepTable
from knnviz.plotting.figure import use_agg_canvas
from knnviz.plotting.rc import lock_rc

PICTURE_SIZE = (4.6, 4.3)
"""In inches. At the width of a phone, its text is about 11 CSS pixels high."""
PHONE_COLUMNS = ("row", "distance", "class", "value", "weight", "status")
"""A narrow screen hides the other columns."""


def create_explanation_page(builder: ExplanationFigureBuilder, animation: Animation) -> Page:
    query_result, text = builder.query_result, ExplanationText(builder.query_result)
    plot_style = replace(builder.plot_style, title=None, context=None, figsize=PICTURE_SIZE)
    picture_builder = replace(builder, plot_style=plot_style, style=replace(builder.style, table=False))
    with use_agg_canvas():
        plot = picture_builder.create_plot(None, None)
    query_panel, is_map = plot.picture, isinstance(plot.picture, QueryRenderer)
    table = NeighborTable(query_result, max_features=MAX_TABLE_FEATURES if is_map else 0)
    markers = svg.render_class_markers(query_panel.style, query_panel.theme) if query_panel.style else []
    width, height = plot.figure.get_size_inches() * svg.POINTS_PER_INCH
    picture, steps = Panel(size=(width, height)), []
    for step, (title, sentence) in zip(ExplanationStep, text.steps, strict=True):
        with lock_rc():
            indices = TableContent().format_columns(query_result, step)[0].indices
            query_panel.set_query(query_result, indices, step)
            picture.frames.append([Layer(svg.render_figure(plot.figure))])
        picture.descriptions.append(sentence)
        steps.append((title, sentence, _create_step_table(table, step, markers)))
    notes = table.feature_notes if len(table.features) else []
    if isinstance(query_panel, QueryRenderer) and query_panel.is_projected:
        notes.append(translate("Distances use all features, so the nearest rows need not look nearest."))
    return Page(
        title=animation.title,
        picture=picture,
        background=query_panel.theme.background,
        durations=animation.durations,
        loop=animation.frame_sequence.loop,
        slider_name="step",
        slider_values=[step + 1 for step in ExplanationStep],
        slider_labels=list(map(describe_step, ExplanationStep)),
        notes=notes,
        steps=steps,
    )


def _create_step_table(table: NeighborTable, step: ExplanationStep, markers: list[Layer]) -> StepTable:
    """Return the columns of `table`, with empty cells in those that are not known at `step`."""
    query_result, is_ranked = table.query_result, step >= ExplanationStep.RANK
    columns = [
        column
        if step >= FIRST_STEP_BY_COLUMN.get(column.name, step)
        else replace(column, cells=[""] * len(column.cells))
        for column in table.format_columns(ranked=is_ranked)
    ]
    indices = columns[0].indices.tolist()
    row_classes = [
        "" if not is_ranked else "neighbor" if index < query_result.neighbor_count else "outside"
        for index in indices
    ]
    swatches = {
        row_index: markers[query_result.target[index]]
        for row_index, index in enumerate(indices, 1)
        if markers and step >= ExplanationStep.READ and index != OMITTED_ROWS
    }
    swatch_column = next((index for index, column in enumerate(columns) if column.name == "class"), None)
    column_classes = [
        f"{'number' * column.is_right_aligned} {'optional' * (column.name not in PHONE_COLUMNS)}"
        for column in columns
    ]
    return StepTable(columns, column_classes, ["query-row", *row_classes], swatches, swatch_column)
