"""The confusion matrix, as a heatmap."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.text import Text

from knnviz import limits
from knnviz.data.class_options import apply_class_options
from knnviz.formatting import truncate_middle
from knnviz.i18n import translate, translate_plural
from knnviz.model_selection.evaluation import Evaluation
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.decorations import draw_title, set_default_text
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layout import get_engine
from knnviz.plotting.layout.context import FontScale, LayoutContext
from knnviz.plotting.matplotlib_adapter import get_renderer
from knnviz.plotting.palette import DEFAULT_COLORS
from knnviz.plotting.plot import Plot
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import Theme

MAX_NAME_WIDTH = 18
"""The number of characters at which a class name is wrapped."""


def plot_confusion_matrix(evaluation: Evaluation, plot_style: PlotStyle, ax: Axes | None = None) -> Plot:
    """Draw the counts, with the true classes as rows and the predicted classes as columns."""
    limits.FIGURE_CLASSES.check_count(len(evaluation.classes))
    test_data = apply_class_options(evaluation.test, plot_style.class_order, plot_style.class_names)
    evaluation = replace(evaluation, test=test_data)
    side_length = max(4.2, 2 + 0.33 * len(evaluation.classes))
    with prepare_axes(plot_style, ax, (side_length, side_length)) as axes:
        theme = Theme.from_axes(axes, plot_style)
        with theme.apply_rc():
            count_texts = _draw_cells(axes, evaluation, theme)
            labels = np.asarray(evaluation.test.display_labels)
            names = [str(labels[code]) for code in evaluation.test.class_order]
            _draw_axis_labels(axes, evaluation, names)
            fit_text = partial(_fit_text, axes, count_texts, names)
            fit_text(LayoutContext(get_renderer(axes.figure), FontScale(), 0, is_refit=True))
            if engine := get_engine(axes.figure):
                engine.fitters.append(fit_text)
            draw_title(axes, plot_style.title, _format_title(evaluation))
    return Plot(axes)


def _format_title(evaluation: Evaluation) -> str:
    model, accuracy, baseline = (
        evaluation.params.description,
        evaluation.accuracy,
        1 - evaluation.baseline_error,
    )
    correct, total = evaluation.n_correct, evaluation.n_test
    details = translate_plural(
        t"({correct:,} of {total:,} test row; baseline {baseline:.1%})",
        t"({correct:,} of {total:,} test rows; baseline {baseline:.1%})",
        total,
    )
    return "\n".join([translate(t"{model}: accuracy {accuracy:.1%}"), details])


def _draw_cells(ax: Axes, evaluation: Evaluation, theme: Theme) -> list[Text]:
    order = evaluation.test.class_order
    counts = evaluation.confusion[np.ix_(order, order)]
    # The jump from 0.02 to 0.1 distinguishes a count of 1 from 0, even among thousands of rows.
    # The maximum of 0.5 keeps the text legible.
    color_fractions = np.r_[0.02, np.linspace(0.1, 0.5, 255)][:, None]
    colormap = ListedColormap(mix_colors(theme.background, to_rgb(DEFAULT_COLORS[0]), color_fractions))
    max_count = max(int(counts.max()), 1)
    color_values = np.where(counts > 0, np.maximum(counts, max_count / 255), 0)
    edge_style: dict[str, Any] = {"linewidths": theme.line_width, "edgecolor": theme.background}
    ax.pcolormesh(color_values, cmap=colormap, vmin=0, vmax=max_count, **edge_style)
    ax.set(xlim=(0, len(counts)), ylim=(len(counts), 0), aspect="equal")
    ax.spines[:].set_visible(False)
    text_style: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
    return [
        ax.text(
            column + 0.5, row + 0.5, f"{count:,d}", color=theme.get_gray(1 if count else 0.45), **text_style
        )
        for (row, column), count in np.ndenumerate(counts)
    ]


def _draw_axis_labels(ax: Axes, evaluation: Evaluation, names: list[str]) -> None:
    ax.tick_params(length=0)
    labels = translate("predicted class"), translate("true class")
    if target_name := evaluation.test.target_name:
        labels = translate(t"predicted {target_name}"), translate(t"true {target_name}")
    for axis, label in zip((ax.xaxis, ax.yaxis), labels, strict=True):
        axis.set_ticks(np.arange(len(names)) + 0.5, [""] * len(names))
        set_default_text(axis.label, label, width=2 * MAX_NAME_WIDTH)


def _fit_text(ax: Axes, count_texts: list[Text], names: list[str], context: LayoutContext) -> None:
    """Size the counts for their cells, and wrap and rotate the class names so that they do not overlap."""
    ax.apply_aspect()
    cell_size = min(ax.bbox.size) / len(names) * 72 / ax.figure.dpi
    max_length = max(len(text.get_text()) for text in count_texts)
    font_size = min(1.2 * float(ax.xaxis.label.get_fontsize()), 1.3 * cell_size / max_length, 0.6 * cell_size)
    for text in count_texts:
        text.set_fontsize(font_size)
    line_height = 1.2 * float(ax.xaxis.get_major_ticks(1)[0].label1.get_fontsize())
    if cell_size < 2 * line_height:
        names = [truncate_middle(" ".join(name.split()), MAX_NAME_WIDTH) for name in names]
    for axis in (ax.xaxis, ax.yaxis):
        labels = axis.get_ticklabels()
        for label, name in zip(labels, names, strict=False):
            set_literal_text(label, name, width=MAX_NAME_WIDTH, lines=2)
        axis.set_ticklabels([label.get_text() for label in labels])
    labels = ax.get_xticklabels()
    for label in labels:
        label.set(rotation=0, ha="center", va="top", rotation_mode="default")
    width, height = np.max([context.measure_size(label) for label in labels], axis=0) * 72 / ax.figure.dpi
    if width > 0.95 * cell_size:
        is_diagonal = height < cell_size * np.sin(np.pi / 4)
        for label in labels:
            label.set(rotation=45 if is_diagonal else 90, ha="right", rotation_mode="anchor")
            label.set_verticalalignment("top" if is_diagonal else "center")
