"""The error curve: training and validation error as a function of k. Several curves can share one `Axes`."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text

from knnviz.errors import InputError, Parameter
from knnviz.i18n import translate
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting.curve_artists import CurveArtists, find_curves, get_x_numerator
from knnviz.plotting.curve_axes import configure_x_axis, configure_y_axis
from knnviz.plotting.curve_labels import format_best_k, format_curve_labels, format_curve_title, format_error
from knnviz.plotting.curve_legend import draw_curve_legend, remove_curve_legend
from knnviz.plotting.curve_options import CurveOptions
from knnviz.plotting.decorations import draw_title
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layers.boundary import get_dashed_style
from knnviz.plotting.layers.regions import NO_LEGEND
from knnviz.plotting.layout import get_engine
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.plot import Plot
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme

CURVE_FIGURE_SIZE = (6.4, 4.2)
MAX_BASELINE_RATIO = 1.5
"""A baseline above this multiple of the highest error would flatten the curves, so only the legend has it."""


class CurveRenderer:
    """Adds the curves of `scores` to `ax`, with a cursor at one value of k that an animation can move.

    The limits, title, legend and horizontal lines are redrawn for all curves in `ax`.

    Parameters
    ----------
    ax, scores, plot_style
        The axes, the data and the style. Only `context`, `dark`, `legend` and `title` of the style apply.
    **options
        The fields of `CurveOptions`.

    Attributes
    ----------
    validation, training, best : Line2D or None
        The curve of `cv_error`, that of `train_error`, and the marker of the best k.
    baseline : Line2D or None
        The first line of a baseline error in `ax`; None if none is drawn.
    animated_artists : list of Artist
        The cursor's artists in z-order. Only these change in `mark_k`; they are hidden until its first call.
    """

    def __init__(self, ax: Axes, scores: KScores, plot_style: PlotStyle, **options: Any) -> None:
        curve_options, previous_curves = CurveOptions(**options), find_curves(ax)
        curve_options.check_scores(scores)
        _check_overlay(previous_curves, scores, curve_options)
        self.ax, self.scores, self.theme = ax, scores, Theme.from_axes(ax, plot_style)
        if previous_curves and self.theme.rc == previous_curves[0].theme.rc:
            self.theme = previous_curves[0].theme  # Its line widths depend on the size that `ax` had then.
        with self.theme.apply_rc():
            curve = self.lines = CurveArtists(ax, scores, curve_options, self.theme, plot_style.title)
            self.validation, self.training, self.best = curve.held_out, curve.training, curve.best
            self._curves = [*previous_curves, curve]
            if previous_curves:
                for new_curve in self._curves if len(previous_curves) == 1 else [curve]:
                    new_curve.apply_overlay_style()
                remove_curve_legend(ax, previous_curves[-1].placement)
                for line in previous_curves[-1].references:
                    if line.axes is ax:
                        line.remove()
            entries = [*self._create_curve_entries(), *self._draw_baselines()]
            self.baseline = next(iter(curve.references), None)
            entries += self._draw_bayes_errors()
            configure_x_axis(ax, self._curves)
            configure_y_axis(ax, scores)
            self._cursor_top = ax.get_ylim()[1]  # The legend is added above this value.
            self.title = self._draw_title()
            if plot_style.legend is not False:
                legend_kws = _get_last_value([item.options.legend_kws for item in self._curves])
                curve.placement = draw_curve_legend(ax, entries, legend_kws)
            self._cursor_line, self._cursor_marker = self._create_cursor()
        if engine := get_engine(ax.figure):  # A previous curve may have had a smaller legend.
            engine.invalidate_fit()
        self.animated_artists: list[Artist] = [self._cursor_line, self._cursor_marker]

    def mark_k(self, k: int | None) -> None:
        """Move the cursor to `k`. It is hidden if `k` is None or has no score."""
        is_selected = self.scores.ks == k
        x = self.lines.convert_ks(self.scores.ks[is_selected])
        self._cursor_line.set(data=(x.repeat(2), [0, self._cursor_top] * len(x)), visible=True)
        self._cursor_marker.set(data=(x, self.scores.cv_error[is_selected]), visible=True)

    def _create_curve_entries(self) -> list[LegendEntry]:
        """Return the entries of one curve's lines, or one entry per curve and a key to the line styles."""
        curves = self._curves
        if len(curves) == 1:
            self.lines.label_lines(self.lines.options.label)
            return self.lines.create_entries()
        labels = format_curve_labels(
            [curve.scores for curve in curves], [curve.options.label for curve in curves]
        )
        entries = []
        for curve, label in zip(curves, labels, strict=True):
            curve.label_lines(label)
            best_k_row = f"\n{format_best_k(curve.scores)}" if curve.best else ""
            entries.append(LegendEntry(curve.held_out, label + best_k_row))
        key = {entry.label: entry for curve in curves for entry in curve.create_entries(is_key=True)}
        return [*entries, *key.values()]

    def _draw_baselines(self) -> list[LegendEntry]:
        """Draw the errors of a constant prediction; if all are too high, only an arrow in the legend."""
        errors = {curve: curve.scores.baseline_error for curve in self._curves if curve.options.baseline}
        if not errors:
            return []
        theme, scores = self.theme, self.scores
        low, high = (format_error(select(errors.values()), scores) for select in (min, max))
        error = low if low == high else translate(t"{low} to {high}")
        label = translate(t"mean ({error})") if scores.regression else translate(t"majority class ({error})")
        if min(errors.values()) > MAX_BASELINE_RATIO * max(curve.max_error for curve in self._curves):
            arrow = Line2D([], [], color=theme.foreground, linestyle="", marker=r"$\uparrow$", mew=0)
            arrow.set_markersize(1.6 * theme.marker_size)
            return [LegendEntry(arrow, label)]
        style = {"color": theme.foreground, "linewidth": 1.4 * theme.line_width, "linestyle": ":"}
        return [self._draw_references(errors, label, style)]

    def _draw_bayes_errors(self) -> list[LegendEntry]:
        errors = {curve: error for curve in self._curves if (error := curve.options.bayes_error) is not None}
        return (
            [self._draw_references(errors, translate("Bayes error"), get_dashed_style(self.theme))]
            if errors
            else []
        )

    def _draw_references(
        self, errors: dict[CurveArtists, float], label: str, style: dict[str, Any]
    ) -> LegendEntry:
        """Draw a horizontal line at each distinct error. One that belongs to a single curve has its color."""
        groups: dict[str, list[CurveArtists]] = {}
        for curve, error in errors.items():
            groups.setdefault(format_error(error, self.scores), []).append(curve)
        for index, (curve, *others) in enumerate(groups.values()):
            color: dict[str, Any] = {"color": curve.color} if len(groups) > 1 and not others else {}
            line = self.ax.axhline(
                errors[curve], marker="", label=NO_LEGEND if index else label, **style | color
            )
            self.ax.update_datalim([(1, errors[curve])], updatex=False)
            self.lines.references.append(line)
        return LegendEntry(Line2D([], [], marker="", **style), label)

    def _draw_title(self) -> Text:
        curves = self._curves
        default = format_curve_title([curve.scores for curve in curves])
        # With this rcParam, the title is positioned above the labels of a top axis.
        has_top_labels = mpl.rcParams["xtick.labeltop"] or any(curve.options.k_axis for curve in curves)
        with lock_rc({"xtick.labeltop": bool(has_top_labels)}):
            return draw_title(self.ax, _get_last_value([curve.title for curve in curves]), default)

    def _create_cursor(self) -> tuple[Line2D, Line2D]:
        """Return the cursor's vertical line and marker, both hidden."""
        theme = self.theme
        line = Line2D([], [], color=theme.foreground, lw=theme.line_width, marker="")
        marker = Line2D([], [], marker="o", ms=1.5 * theme.marker_size, mfc=self.lines.color)
        marker.set(mec=theme.foreground, mew=theme.line_width, clip_on=False)
        for artist in (line, marker):
            self.ax.add_artist(artist).set(zorder=4, visible=False, in_layout=False, label=NO_LEGEND)
        return line, marker


def _get_last_value[T](values: Sequence[T | None]) -> T | None:
    return next((value for value in reversed(values) if value is not None), None)


def _check_overlay(curves: Sequence[CurveArtists], scores: KScores, options: CurveOptions) -> None:
    """Raise `InputError` unless the axes of `curves` also apply to the new curve."""
    if not curves:
        return
    first = curves[0]
    if options.x != first.options.x:
        raise InputError(
            t"the curves in one {Parameter('ax')} must have the same x axis; it has "
            t"{Parameter('x', first.options.x)}, got {Parameter('x', options.x)}",
            parameter="x",
        )
    if scores.measure != first.scores.measure:
        raise InputError(
            t"the curves in one {Parameter('ax')} must have the same measure; it has the "
            t"{first.scores.measure}, got the {scores.measure}",
            parameter="ax",
        )
    numerators = {get_x_numerator(scores, options.x), *(curve.x_numerator for curve in curves)}
    if len(numerators) > 1 and (options.k_axis or any(curve.options.k_axis for curve in curves)):
        sizes = " and ".join(f"{size:,g}" for size in sorted(filter(None, numerators)))
        raise InputError(
            t"{Parameter('k_axis', True)} with {Parameter('x', 'n/k')} requires the same training size for "
            t"all curves; got {sizes} rows",
            parameter="k_axis",
        )


class CurvePlot(Plot):
    """The figure of an error curve.

    Attributes
    ----------
    curve : CurveRenderer
        The artists of the curves, and the cursor.
    """

    def __init__(self, curve: CurveRenderer) -> None:
        super().__init__(curve.ax)
        self.curve = curve


def plot_error_curve(
    scores: KScores,
    plot_style: PlotStyle,
    ax: Axes | None,
    train: bool,
    bayes_error: float | None,
    **options: Any,
) -> CurvePlot:
    """Draw the error curve into `ax` or, if that is None, into a new figure. See `CurveOptions`."""
    if plot_style.legend is False and options.get("legend_kws"):
        raise InputError(
            t"{Parameter('legend_kws')} requires a legend; got {Parameter('legend', False)}",
            parameter="legend_kws",
        )
    with prepare_axes(plot_style, ax, CURVE_FIGURE_SIZE) as axes:
        curve = CurveRenderer(axes, scores, plot_style, train=train, bayes_error=bayes_error, **options)
    return CurvePlot(curve)
