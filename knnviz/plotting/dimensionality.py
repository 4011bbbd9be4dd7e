"""`plot_dimensionality`: distances and validation accuracy against the number of noise features."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset
from knnviz.data.encoding_text import describe_encodings
from knnviz.errors import InputError
from knnviz.formatting import format_value, select_error_format
from knnviz.i18n import LanguageOption, localize_number, translate, translate_plural
from knnviz.model_selection.dimensionality import DimensionalityScores
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.decorations import draw_title, set_default_text
from knnviz.plotting.figure import create_figure, finish_layout, prepare_axes
from knnviz.plotting.legend import LegendEntry, create_legend
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.plot import Plot
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import Theme, get_font_size
from knnviz.signatures import public_function
from knnviz.validation import check_choice

FIGURE_SIZE = (9, 4)


class DimensionalityPlot(Plot):
    """The result of `plot_dimensionality`. Its arrays have one value for each of `noise_counts`.

    Attributes
    ----------
    axes : array of two matplotlib.axes.Axes
        The distances and the validation score. `ax` is the first.
    noise_counts : array
        The numbers of added features, ascending from 0.
    nearest, farthest : array
        The mean distance from a point to its nearest and its farthest point, divided by the mean distance.
    error : array
        The validation error rate; for regression, the mean squared error.
    accuracy : array or None
        1 - `error`; None for regression.
    baseline_error : float
        The error of always predicting the majority class or, for regression, the mean.
    k : int
    row_count : int
        The number of rows that were used.
    artists : dict
        The lines "nearest", "farthest", "score" and "baseline", and the fill "range".
    alt_text : str
    """

    def __init__(self, axes: Sequence[Axes], scores: DimensionalityScores) -> None:
        super().__init__(axes[0])
        self.axes = np.array(axes)
        self.noise_counts, self.nearest, self.farthest = scores.noise_counts, scores.nearest, scores.farthest
        self.error, self.baseline_error = scores.error, scores.splits.baseline_error
        self.accuracy = None if scores.splits.data.classes is None else 1 - scores.error
        self.k, self.row_count = scores.params.k, len(scores.splits.data)
        self.artists: dict[str, Any] = {}
        self.alt_text = _describe_plot(self)

    def __repr__(self) -> str:
        return f"<DimensionalityPlot of up to {self.noise_counts[-1]:,} noise features>"


@public_function(KNNParams, PlotStyle)
def plot_dimensionality(
    X: Any,
    y: Any,
    *,
    k: int | None = None,
    noise_counts: Iterable[int] | None = None,
    cv: Any = DEFAULT_FOLD_COUNT,
    seed: int = 0,
    features: Columns | None = None,
    regression: bool | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    ax: Sequence[Axes] | None = None,
    palette: str | Sequence[Any] | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    legend: bool | None = None,
    caption: bool = True,
    title: str | None = None,
    figsize: tuple[float, float] | None = None,
) -> DimensionalityPlot:
    """Add noise features, and draw how the distances converge and the validation accuracy falls.

    Each noise feature is Gaussian, with the mean variance of the features that vary, and `scale` applies to
    it too. Large data is sampled: to 2,000 rows, or fewer if there are more than 2,000 features in total.

    Parameters
    ----------
    noise_counts : sequence of int, optional
        The numbers of noise features; 0 is always included. By default 0, 1, 3, 10 ... 1,000, and up to
        10,000 for more than 10 features.
    cv : int, "loo" or float, default 5
        A number of folds, leave-one-out, or a fraction to hold out. All counts have the same splits.
    seed : int, default 0
        The random seed of the noise and of the splits.
    ax : pair of matplotlib.axes.Axes, optional
        The axes of the distances and of the score. By default, those of a new figure.
    palette : str or list of colors, optional
        The colors of the nearest distance, the farthest distance and the score.
    legend : bool, optional
        False omits the legends.
    caption : bool, default True
        Whether to describe the model and the noise below the panels of a new figure.
    title : str, optional
        A title above both panels of a new figure; with `ax`, that of the first panel.

    Returns
    -------
    DimensionalityPlot
        With `noise_counts`, `nearest`, `farthest`, `accuracy`, `error`, `baseline_error`, `alt_text`,
        `axes`, `artists`, `save` and `show`.

    Examples
    --------
    >>> import knnviz as kv
    >>> plot = plot_dimensionality(*kv.datasets.iris(), noise_counts=[1000])
    >>> (plot.accuracy > 0.9).tolist(), (plot.nearest > 0.9).tolist()
    ([True, False], [False, True])
    """
    params, plot_style = KNNParams.from_arguments(locals()), PlotStyle.from_arguments(locals())
    check_choice("regression", regression, (None, True, False))
    check_choice("legend", plot_style.legend, (None, True, False))
    check_choice("caption", caption, (True, False))
    if ax is not None and np.shape(ax) != (2,):  # type: ignore[arg-type]
        raise InputError(f"ax must be a pair of matplotlib Axes; got {format_value(ax)}", parameter="ax")
    data = as_dataset(X, y, features, regression=regression)
    scores = DimensionalityScores.from_dataset(data, params, k, noise_counts, cv, seed)
    return draw_dimensionality(scores, plot_style, ax, caption=caption)


def draw_dimensionality(
    scores: DimensionalityScores,
    plot_style: PlotStyle,
    ax: Sequence[Axes] | None = None,
    *,
    caption: bool = True,
) -> DimensionalityPlot:
    """Draw `scores` into the pair `ax` or, if that is None, into a new figure."""
    footnote = _describe_method(scores) if caption else ""
    with _prepare_panels(plot_style, ax, footnote) as axes:
        plot = DimensionalityPlot(axes, scores)
        themes = [Theme.from_axes(panel, plot_style) for panel in axes]
        colors = ClassStyle.from_labels(np.arange(3), plot_style, themes[0].background).colors
        with themes[0].apply_rc():
            entries = (
                _draw_distances(plot, themes[0], colors),
                _draw_scores(plot, themes[1], colors[2], scores.params.description),
            )
            for panel, panel_entries in zip(axes, entries, strict=True):
                _configure_x_axis(panel, plot.noise_counts[-1])
                if plot_style.legend is not False:
                    create_legend(panel, panel_entries, legend_kws={"loc": "best"})
            if ax is not None and plot_style.title is not None:
                draw_title(axes[0], plot_style.title)
    return plot


@contextmanager
def _prepare_panels(
    plot_style: PlotStyle, axes: Sequence[Axes] | None, footnote: str
) -> Iterator[list[Axes]]:
    if axes is not None:
        with prepare_axes(plot_style, axes[0]), prepare_axes(plot_style, axes[1]):
            yield list(axes)
        return
    with create_figure(plot_style, FIGURE_SIZE) as figure:
        is_tall = figure.get_figwidth() < figure.get_figheight()
        yield list(figure.subplots(*((2, 1) if is_tall else (1, 2))))
        if plot_style.title:
            set_literal_text(figure.suptitle(""), plot_style.title)
        if footnote:
            text = figure.supxlabel("", size=0.85 * get_font_size(), multialignment="left")
            set_literal_text(text, footnote, lines=12)
    finish_layout(figure)


def _draw_distances(plot: DimensionalityPlot, theme: Theme, colors: Floats) -> list[LegendEntry]:
    ax, counts, artists = plot.axes[0], plot.noise_counts, plot.artists
    artists["range"] = ax.fill_between(counts, plot.nearest, plot.farthest, color=theme.get_gray(0.08), lw=0)
    curves = [
        ("farthest", translate("farthest point"), colors[1], "s"),
        ("nearest", translate("nearest point"), colors[0], "o"),
    ]
    for name, label, color, marker in curves:
        [artists[name]] = ax.plot(
            counts, getattr(plot, name), label=label, color=color, marker=marker, **_get_line_style(theme)
        )
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
    set_default_text(ax.yaxis.label, translate("distance / mean distance"))
    first, last = (plot.nearest / plot.farthest)[[0, -1]]
    draw_title(ax, None, translate(t"Nearest / farthest: from {first:.2f} to {last:.2f}"))
    return [_create_entry(artists[name]) for name, *_ in curves]


def _draw_scores(plot: DimensionalityPlot, theme: Theme, color: Floats, label: str) -> list[LegendEntry]:
    ax = plot.axes[1]
    if plot.accuracy is None:
        values, baseline = plot.error, plot.baseline_error
        first, last, spec = values[0], values[-1], select_error_format(baseline)
        title = translate(t"Error: from {first:{spec}} to {last:{spec}}")
        y_label, baseline_label = translate("mean squared error"), translate(t"mean ({baseline:{spec}})")
        ax.set_ylim(0, 1.1 * max(float(values.max()), baseline) or 1)
    else:
        values, baseline = plot.accuracy, 1 - plot.baseline_error
        first, last = values[[0, -1]]
        title = translate(t"Accuracy: from {first:.0%} to {last:.0%}")
        y_label = translate("validation accuracy")
        baseline_label = translate(t"majority class ({baseline:.0%})")
        ax.set_ylim(0, 1.04)
        ax.yaxis.set_major_formatter("{x:.0%}")
    [plot.artists["score"]] = ax.plot(
        plot.noise_counts, values, label=label, color=color, marker="o", **_get_line_style(theme)
    )
    plot.artists["baseline"] = ax.axhline(
        baseline, label=baseline_label, color=theme.foreground, lw=1.4 * theme.line_width, ls=":", marker=""
    )
    set_default_text(ax.yaxis.label, y_label)
    draw_title(ax, None, title)
    return [_create_entry(plot.artists[name]) for name in ("score", "baseline")]


def _get_line_style(theme: Theme) -> dict[str, Any]:
    return {"linestyle": "-", "linewidth": 2.2 * theme.line_width, "markersize": 0.85 * theme.marker_size}


def _create_entry(line: Line2D) -> LegendEntry:
    return LegendEntry(line, str(line.get_label()))


def _configure_x_axis(ax: Axes, max_count: int) -> None:
    """Use a logarithmic axis that starts at 0."""
    ax.set_xscale("symlog", linthresh=1, linscale=0.45)
    ticks = [0, *(10**exponent for exponent in range(len(str(max_count))))]
    ax.set_xticks(ticks, [localize_number(f"{tick:,}") for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(-0.3, 1.4 * max_count)
    set_default_text(ax.xaxis.label, translate("noise features added"))


def _describe_method(scores: DimensionalityScores) -> str:
    total_count = scores.total_row_count
    row_count, feature_count = len(scores.splits.data), scores.splits.data.n_features
    sentences = [
        translate_plural(
            t"The data has {feature_count:,} real feature.",
            t"The data has {feature_count:,} real features.",
            feature_count,
        ),
        translate("A noise feature has the same variance as the average real one."),
    ]
    if row_count < total_count:
        sentences.append(translate(t"The points are a random subset: {row_count:,} of {total_count:,}."))
    return " ".join([*sentences, *describe_encodings(scores.splits.data)])


def _describe_plot(plot: DimensionalityPlot) -> str:
    count = plot.noise_counts[-1]
    first, last = (plot.nearest / plot.farthest)[[0, -1]]
    distance_text = translate(
        t"Two curves against the number of noise features, from 0 to {count:,}. The ratio of the nearest to "
        t"the farthest distance goes from {first:.2f} to {last:.2f}."
    )
    if plot.accuracy is None:
        first, last, baseline = plot.error[0], plot.error[-1], plot.baseline_error
        spec = select_error_format(baseline)
        score_text = translate(
            t"The mean squared error goes from {first:{spec}} to {last:{spec}}; "
            t"always predicting the mean gives {baseline:{spec}}."
        )
    else:
        first, last, baseline = plot.accuracy[0], plot.accuracy[-1], 1 - plot.baseline_error
        score_text = translate(
            t"The accuracy goes from {first:.0%} to {last:.0%}; "
            t"always predicting the majority class gives {baseline:.0%}."
        )
    return f"{distance_text} {score_text}"
