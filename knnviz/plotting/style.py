"""The appearance options of all plotting functions."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.i18n import Language, get_language, resolve_language
from knnviz.plotting.option_parsing import OPTION_PARSERS
from knnviz.signatures import OptionGroup
from knnviz.validation import check_choice, check_number

CONTEXTS = (None, "paper", "notebook", "talk", "poster")
CLASS_OPTIONS = ("colors", "class_order", "class_names", "markers")
"""The options without a layer that have no meaning for a regression, besides `fill`."""
CHOICES_BY_TYPE: dict[Any, tuple[Any, ...]] = {bool: (True, False), bool | None: (None, True, False)}


@dataclass(frozen=True, eq=False)
class PlotStyle(OptionGroup):
    """The options that control the appearance of a figure.

    Parameters
    ----------
    palette : str or list of colors, optional
        The name of a seaborn palette, or one color per class in legend order. By default, the theme's
        color cycle if one is set, and otherwise a color-blind-safe palette.
    colors : dict, optional
        Colors by class label, for some or all classes. They take precedence over `palette`.
    class_order : sequence, optional
        The class labels in the order of legends, and of the assignment of colors and markers.
        Classes that it omits follow. It does not affect predictions.
    class_names : dict or list of str, optional
        The names to display for the classes: by label, or one for each class in legend order.
        Results such as `regions.labels` keep the labels.
    markers : str, list or dict, optional
        matplotlib markers: one for all classes, one for each class in legend order, or by label.
    context : {"paper", "notebook", "talk", "poster"}, optional
        The seaborn context that scales text, lines and markers. By default, the current rcParams apply.
    dark : bool
        Whether to draw on a dark background.
    language : str or path, optional
        The language of the generated text: "en" (the default), "ru", "ar", or the path of a gettext catalog.
    fill : bool or "hatch"
        False draws only labeled boundaries, so that several models can share one `ax`. "hatch" fills the
        regions with patterns, for printing in gray.
    shade : bool
        Whether to tint each cell by the winning class's fraction of the vote: paler for a closer vote.
    hatch_ties : bool
        Whether to hatch the cells in which the vote is tied.
    voronoi : bool
        Whether to outline the Voronoi cell of each training point: the positions that it is nearest to,
        under the model's metric and `scale`. A view of wide data shows its cross-section of the cells.
        The limit is 10,000 distinct points.
    misclassified : bool
        Whether to draw a ring around each misclassified training or test point. Rings and crosses are
        smaller, thinner and more transparent where they are dense.
    disagreement : bool, optional
        For a 2D view of more than two features, whether to draw a cross on each point where the view's
        prediction differs from the model's. By default, crosses are drawn if the agreement is low.
    test : tuple of (X, y), optional
        Test points, which are not used for fitting. They are drawn hollow, or as squares on a surface.
    bayes : callable, optional
        For two classes, a function from points of shape (n, n_features) to the true probability of the
        second class, shape (n,). Its 0.5 contour, the Bayes boundary, is drawn dashed.
    points : bool
        Whether to draw the training points.
    within : float or dict, optional
        For a slice, draw only the points near it. A dict gives the maximum absolute difference from the held
        value for each feature that it names, by name or position as in `at`. A number is that many standard
        deviations of every held feature; text and binary features must then match exactly. The model, the
        regions and the limits do not change.
    fade : bool, optional
        Whether to fade the regions and boundaries that are far from every training point. By default True
        for an embedding, whose map was checked against the model only at the points. PostScript has no
        transparency, so EPS leaves those areas blank.
    boundary : bool
        Whether to draw the decision boundaries between the regions.
    legend : bool or "regions", optional
        True draws a legend outside the axes, False omits it, and "regions" writes the class names on their
        regions. By default True, or "regions" for an embedding of six or more classes whose names fit.
    title : str, optional
        Replaces the default title, which describes the model. ``""`` omits the title.
    aspect : {"equal", "auto"} or float, optional
        The aspect ratio of the axes. By default "equal" if both axes are linear and their ranges are within
        a factor of 3, unless `scale` applies to their features; otherwise "auto". With `figsize`, default
        limits extend to fill the figure or, if that would more than double a range, the aspect is "auto".
    scatter_kws : dict, optional
        Keywords of `matplotlib.axes.Axes.scatter`, with one value for all points: `s`, `alpha`, `marker`,
        `color`, `facecolor`, `edgecolor`, `linewidth`, `zorder` and `rasterized`.
        ``{"facecolor": "none"}`` draws open markers in the class colors, and test points filled.
    boundary_kws : dict, optional
        Keywords of `matplotlib.lines.Line2D` for the boundaries or a regression curve, such as
        ``{"linestyle": "--"}``. A `label` gives the line a legend entry.
    legend_kws : dict, optional
        Keywords of `matplotlib.axes.Axes.legend`, such as ``{"loc": "upper left"}``.
    figsize : tuple of (width, height), optional
        The size of a new figure in inches. By default, the figure is fitted to its contents.
    """

    palette: str | Sequence[Any] | None = None
    colors: Mapping[Any, Any] | None = None
    class_order: Sequence[Any] | None = None
    class_names: Mapping[Any, str] | Sequence[str] | None = None
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None
    context: str | None = None
    dark: bool = False
    language: Language = field(default_factory=get_language)
    fill: bool | str = True
    shade: bool = False
    hatch_ties: bool = False
    voronoi: bool = False
    misclassified: bool = False
    disagreement: bool | None = None
    test: tuple[Any, Any] | None = None
    bayes: Callable[[Floats], Any] | None = None
    points: bool = True
    within: float | Mapping[Any, float] | None = None
    fade: bool | None = None
    boundary: bool = True
    legend: bool | str | None = None
    title: str | None = None
    aspect: str | float | None = None
    scatter_kws: Mapping[str, Any] | None = None
    boundary_kws: Mapping[str, Any] | None = None
    legend_kws: Mapping[str, Any] | None = None
    figsize: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.bool_):
                object.__setattr__(self, name, bool(value))
        object.__setattr__(self, "language", resolve_language(self.language))
        for option in fields(self):
            if option.type in CHOICES_BY_TYPE:
                check_choice(option.name, getattr(self, option.name), CHOICES_BY_TYPE[option.type])
        check_choice("context", self.context, CONTEXTS)
        check_choice("legend", self.legend, (None, True, False, "regions"))
        if self.aspect is None or isinstance(self.aspect, str):
            check_choice("aspect", self.aspect, (None, "equal", "auto"))
        else:
            check_number("aspect", self.aspect, above=0)
        self._check_type("title", isinstance(self.title, str), "text, or '' for none")
        self._check_type("colors", isinstance(self.colors, Mapping), "a dict from class to color")
        self._check_type("bayes", callable(self.bayes), "a function from points to probabilities")
        self._check_type("test", _is_pair(self.test), "a pair (X, y)")
        self._check_type("figsize", _is_pair(self.figsize), "(width, height) in inches")
        for length in self.figsize or ():
            check_number("figsize", length, above=0)
        for name, parse_option in OPTION_PARSERS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, parse_option(value))
        check_choice("fill", self.fill, (True, False, "hatch"))
        self._check_conflicts()

    def _check_conflicts(self) -> None:
        if self.shade and not self.fill:
            raise InputError(
                t"{Parameter('shade', True)} tints the regions, which {Parameter('fill', False)} omits",
                parameter="shade",
            )
        if self.markers is not None and "marker" in (self.scatter_kws or {}):
            raise InputError(
                t"pass either {Parameter('markers')} or a 'marker' in {Parameter('scatter_kws')}; got both",
                parameter="markers",
            )

    def check_regression(self, *, is_curve: bool = True) -> None:
        """Raise an `InputError` if an option is set that applies only to classes and their regions."""
        names = [name for name in CLASS_OPTIONS if getattr(self, name) is not None]
        for name in names + ["fill"] * (self.fill is not True):
            raise InputError(
                t"{Parameter(name)} shows classes, and a regression has none; leave it out", parameter=name
            )
        if self.boundary_kws is not None and not is_curve:
            raise InputError(
                t"{Parameter('boundary_kws')} styles the curve of one feature, and a surface has none",
                parameter="boundary_kws",
            )

    def _check_type(self, name: str, is_valid: bool, expected: str) -> None:
        value = getattr(self, name)
        if value is not None and not is_valid:
            received = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
            raise InputError(f"{name} must be {expected}; got {received}", parameter=name)

    @classmethod
    def _select_fields(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        # Copy mutable values, since animations, decks and explanations are drawn after the call returns.
        selected = super()._select_fields(arguments)
        return selected | {
            name: deepcopy(selected[name]) for name in selected.keys() & {"palette", "colors", "test"}
        }


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2
