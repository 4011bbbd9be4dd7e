"""`plot_unit_balls`: the positions at distance 1 from the origin, for several Minkowski powers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from knnviz._typing import Floats
from knnviz.errors import InputError
from knnviz.i18n import LanguageOption, translate
from knnviz.limits import UNIT_BALLS
from knnviz.neighbors.metric_transform import compute_norm
from knnviz.plotting.decorations import draw_title, set_default_text
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layers.boundary import create_line_entry
from knnviz.plotting.layers.points import draw_marks
from knnviz.plotting.layout.user_axes import reserve_space
from knnviz.plotting.legend import add_legend_proxies, add_outside_legend
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.plot import Plot
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_number

BALL_VERTEX_COUNT = 720
"""A multiple of 8, so that the vertices include the corners of the L1 and L-infinity balls."""
MIN_POWER = 0.01
"""Far below it, the norm of a diagonal overflows."""
AXIS_LIMIT = 1.15


class UnitBallPlot(Plot):
    """The result of `plot_unit_balls`.

    Attributes
    ----------
    artists : mapping
        "balls", a dict from p to its `Polygon`; "center"; and "legend", if there is one.
    alt_text : str
        A description for screen readers.
    """

    def __init__(self, ax: Axes, artists: Mapping[str, Any], alt_text: str) -> None:
        super().__init__(ax)
        self.artists, self.alt_text = artists, alt_text


def compute_unit_ball(power: float) -> Floats:
    """Return the closed outline of the positions whose Minkowski norm is 1, shape (n, 2)."""
    angles = np.linspace(0, 2 * np.pi, BALL_VERTEX_COUNT + 1)
    # Rounding makes the zeros exact: a small power would magnify their error.
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).round(14)
    return directions / compute_norm(directions, power)[:, None]


@public_function(PlotStyle)
def plot_unit_balls(
    p: float | Sequence[float] = (0.5, 1, 2, math.inf),
    *,
    ax: Axes | None = None,
    palette: str | Sequence[Any] | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    legend: bool | None = None,
    title: str | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> UnitBallPlot:
    """Draw the unit ball of the Minkowski distance for each power `p`.

    Parameters
    ----------
    p : float or sequence of float
        Up to 12 powers, from 0.01 to infinity. Below 1 the triangle inequality fails, so the legend says
        that the distance is not a metric.
    palette : str or list of colors, optional
        The name of a seaborn palette, or one color per ball in ascending order of `p`.
    legend : bool, optional
        False omits the legend.
    title : str, optional
        Replaces the default title. ``""`` omits the title.

    Returns
    -------
    UnitBallPlot
        With `figure`, `ax`, `artists`, `alt_text`, `save` and `show`.

    Examples
    --------
    >>> list(plot_unit_balls(p=[2, 1]).artists["balls"])
    [1.0, 2.0]
    """
    plot_style, powers = PlotStyle.from_arguments(locals()), _parse_powers(p)
    check_choice("legend", plot_style.legend, (None, True, False))
    labels, default_title = (
        [_format_label(power) for power in powers],
        translate("Distance 1 from the centre"),
    )
    with prepare_axes(plot_style, ax, (5.6, 4.8)) as axes:
        theme = Theme.from_axes(axes, plot_style)
        with theme.apply_rc():
            style = ClassStyle.from_labels(np.array(powers), plot_style, theme.background)
            balls, entries = {}, []
            for index, (power, label, fill) in enumerate(
                zip(powers, labels, style.get_tints(0.6), strict=True)
            ):
                line_style: dict[str, Any] = {
                    "color": tuple(style.colors[index]),
                    "linewidth": 2.2 * theme.line_width,
                }
                # A ball contains those of all smaller powers, so it is drawn beneath them.
                balls[power] = Polygon(compute_unit_ball(power), zorder=1 - index / 100, **line_style)
                balls[power].set(facecolor=tuple(fill), joinstyle="round", gid=f"ball-{power:g}")
                axes.add_patch(balls[power])
                entries.append(create_line_entry(label, line_style, theme))
            center_style = {"marker": ".", "s": (1.5 * theme.marker_size) ** 2, "color": theme.foreground}
            artists = {"balls": balls, "center": draw_marks(axes, np.zeros((1, 2)), center_style)}
            limits, ticks = (-AXIS_LIMIT, AXIS_LIMIT), (-1, 0, 1)
            axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, aspect="equal")
            set_default_text(axes.xaxis.label, "x₁")
            set_default_text(axes.yaxis.label, "x₂")
            draw_title(axes, title, default_title)
            add_legend_proxies(axes, entries)
            if plot_style.legend is not False:
                artists["legend"] = fitted_legend = add_outside_legend(axes, entries, None, legend_kws)
                reserve_space(axes, [] if fitted_legend.is_inside else [fitted_legend])
    powers_text = "; ".join(labels)
    alt_text = translate(t"Unit balls of the Minkowski distance, from the innermost: {powers_text}.")
    return UnitBallPlot(axes, artists, alt_text)


def _parse_powers(p: Any) -> list[float]:
    """Return the distinct powers in ascending order."""
    values = UNIT_BALLS.to_bounded_list(p)
    UNIT_BALLS.check_count(len(values))
    if not values:
        raise InputError("p must have at least one power; got none", parameter="p")
    return sorted(
        {
            math.inf
            if np.array_equal(value, math.inf)
            else float(check_number("p", value, minimum=MIN_POWER))
            for value in values
        }
    )


def _format_label(p: float) -> str:
    if p < 1:
        return translate(t"p = {p:g} (not a metric)")
    names = {
        1: translate("p = 1 (Manhattan)"),
        2: translate("p = 2 (Euclidean)"),
        math.inf: translate("p = ∞ (Chebyshev)"),
    }
    return names.get(p) or translate(t"p = {p:g}")
