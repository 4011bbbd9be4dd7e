"""The lines of one `KScores`: its held-out, validation and training errors, and its best k."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from knnviz._typing import Array, Floats
from knnviz.i18n import translate
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.curve_labels import format_best_k
from knnviz.plotting.curve_legend import AxesPlacement
from knnviz.plotting.curve_options import ERRORBAR_LABELS, CurveOptions
from knnviz.plotting.layers.regions import NO_LEGEND
from knnviz.plotting.legend import LegendEntry, create_swatch_effects
from knnviz.plotting.palette import MARKER_SCALES, ClassStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Rgb, Theme

MAX_MARKERS = 40
"""With more values of k than this, a curve has markers only to distinguish it from others."""
MARKER_SPACING = 0.08
"""The distance between those markers, as a fraction of the diagonal of the axes."""
OVERLAY_MARKERS = "os^DvPX<>p"
COLOR_ORDER = [5, 0, 2, 3, 1, 4]
"""The sixth color is first, because a map next to the curve uses the first ones for its classes."""
MIN_RGB_DISTANCE = 0.2
BAND_STRENGTH = 0.18
OVERLAY_LINESTYLES = {"training": (0, (2, 1.2)), "validation": (0, (5, 1.2, 1, 1.2))}


class CurveArtists(Artist):
    """Draws the lines of one `KScores`. It stays in the axes, so that later curves find it until `cla`.

    Attributes
    ----------
    held_out : Line2D
        The test error if there is a test set, and otherwise the validation error.
    selection, training, best : Line2D or None
        With a test set, the validation error; the training error; and the marker of the best k.
    spread : Collection or None
        The band or the bars of the validation error.
    references : list of Line2D
        The baseline and Bayes error lines of all curves. Only the last curve of the axes has them.
    placement : AxesPlacement or None
        The result of `draw_curve_legend`, if this curve has drawn the legend.
    """

    def __init__(
        self, ax: Axes, scores: KScores, options: CurveOptions, theme: Theme, title: str | None
    ) -> None:
        super().__init__()
        self.scores, self.options, self.theme, self.title = scores, options, theme, title
        previous_curves = find_curves(ax)
        self.x_numerator = get_x_numerator(scores, options.x)
        self.max_error = 0.0
        self.references: list[Line2D] = []
        self.spread: Collection | None = None
        self.placement: AxesPlacement | None = None
        self._ax, self._marker = ax, OVERLAY_MARKERS[len(previous_curves) % len(OVERLAY_MARKERS)]
        used_colors = [curve.color for curve in previous_curves]
        self.color: Any = (
            _select_color(used_colors, theme) if options.color is None else to_rgb(options.color)
        )

        self.held_out = self._draw_line(scores, scores.cv_error, self.color, self._marker, 2)
        self.held_out.set_zorder(2.7)
        self._validation_line, self.selection, self.training, self.best = self.held_out, None, None, None
        # The curve that selected k shows why the best k is not at the minimum of the test curve.
        validated = (options.validation and scores.selection) or scores
        if validated is not scores:
            color = _select_color([self.color], theme)
            self.selection = self._draw_line(validated, validated.cv_error, color, "^", 1.4)
            if len(validated.ks) > MAX_MARKERS:  # In gray, it would look like the training error.
                self.selection.set(marker="^", markevery=MARKER_SPACING)
            self._validation_line = self.selection
        if options.errorbar and validated.cv_std is not None:
            self.spread = self._draw_spread(validated)
        if options.train:
            self.training = self._draw_line(scores, scores.train_error, theme.get_gray(0.6), "s", 1.4)
        if options.best:
            self.best = self._draw_best_k(previous_curves)
        self.set(visible=False, in_layout=False)
        ax.add_artist(self)

    def convert_ks(self, ks: Array) -> Array:
        """Return the x coordinates of `ks`."""
        return ks if self.x_numerator is None else self.x_numerator / ks

    def apply_overlay_style(self) -> None:
        """Identify all lines by one color and one marker, and their roles by dashes."""
        theme, x_count = self.theme, len(self.scores.ks)
        size = 0.6 * theme.marker_size * MARKER_SCALES[self._marker]
        # The offset keeps the markers of nearly equal curves from covering each other.
        offset = MARKER_SPACING * (0.37 * OVERLAY_MARKERS.index(self._marker) % 1)
        spacing = (offset, MARKER_SPACING) if x_count > MAX_MARKERS / 2 else None
        self.held_out.set(marker=self._marker, ms=1.45 * size, markevery=spacing)
        for role, line in (("training", self.training), ("validation", self.selection)):
            if line is not None:
                line.set(color=self.color, linestyle=OVERLAY_LINESTYLES[role], lw=1.1 * theme.line_width)
                line.set(marker=self._marker, ms=size, mfc=theme.background, mew=0.8 * theme.line_width)
                line.set(markevery=spacing)
        if self.best is not None:
            self.best.set(mfc=self.color, mec=theme.foreground)
        if self.spread is not None and self.options.errorbar == "se":
            self.spread.set_color(self.color)
        elif self.spread is not None:  # Still pale in PostScript, which ignores alpha.
            self.spread.set(facecolor=self._get_band_color(self.color, 0.3), alpha=0.45)

    def create_entries(self, *, is_key: bool = False) -> list[LegendEntry]:
        """Return an entry for each line. With `is_key`, they are gray and explain the lines of all curves."""
        labels = self._get_roles()
        if is_key and self.best:
            labels[self.best] = translate("best k")
        elif self.options.label and not is_key:
            labels[self.held_out] = self.options.label
        return [self._create_entry(line, label, is_key) for line, label in labels.items()]

    def label_lines(self, label: str | None) -> None:
        """Set the labels that a later ``ax.legend()`` reads. `label` names this curve among several."""
        for line, role in self._get_roles().items():
            name = label if label and line is self.held_out else f"{label}, {role}" if label else role
            line.set_label(name.replace("$", r"\$"))

    def _get_roles(self) -> dict[Line2D, str]:
        roles = [
            (
                self.held_out,
                translate("test") if self.scores.held_out_name == "test" else translate("validation"),
            ),
            (self.selection, translate("validation")),
            (self.training, translate("training")),
            (self.best, format_best_k(self.scores) if self.best else ""),
        ]
        return {line: role for line, role in roles if line is not None}

    def _create_entry(self, line: Line2D, label: str, is_key: bool) -> LegendEntry:
        handle = Line2D([], [])
        handle.update_from(line)
        if is_key and line is self.best:
            handle.set_markerfacecolor(self.theme.get_gray(0.6))
        elif is_key:
            handle.set(color=self.theme.get_gray(0.75), marker="")
        if line is self._validation_line and self.spread is not None:
            label = f"{label} {translate(ERRORBAR_LABELS[self.options.errorbar])}"
            if self.options.errorbar == "sd":
                color = self._get_band_color(to_rgb(handle.get_color()), BAND_STRENGTH)
                handle.set_path_effects(create_swatch_effects(color))
        return LegendEntry(handle, label)

    def _get_band_color(self, color: Rgb, strength: float) -> Rgb:
        return to_rgb(tuple(mix_colors(self.theme.background, color, strength)))

    def _draw_line(
        self, scores: KScores, errors: Floats, color: Rgb, marker: str, width_scale: float
    ) -> Line2D:
        theme, order = self.theme, np.argsort(scores.ks)
        [line] = self._ax.plot(self.convert_ks(scores.ks[order]), errors[order], "-", color=color)
        marker = marker if len(scores.ks) <= MAX_MARKERS else ""
        line.set(linewidth=width_scale * theme.line_width, marker=marker, ms=0.6 * theme.marker_size, mew=0)
        line.set(clip_on=False, zorder=2.6, in_layout=False)  # An error of 0 lies on the bottom spine.
        self.max_error = max(self.max_error, float(errors.max()))
        return line

    def _draw_spread(self, scores: KScores) -> Collection:
        """Draw a band of one standard deviation, or bars of one standard error."""
        x, mean = np.transpose(self._validation_line.get_xydata())
        color, is_band = to_rgb(self._validation_line.get_color()), self.options.errorbar == "sd"
        spread = np.asarray(scores.cv_std if is_band else scores.cv_se)[np.argsort(scores.ks)]
        low, high = (mean - spread).clip(0), np.minimum(mean + spread, np.inf if scores.regression else 1)
        self.max_error = max(self.max_error, high.max())
        if is_band:
            color = self._get_band_color(color, BAND_STRENGTH)
            return self._ax.fill_between(x, low, high, fc=color, lw=0, zorder=0.4, label=NO_LEGEND)
        width = 0.9 * self.theme.line_width
        return self._ax.vlines(x, low, high, colors=[color], lw=width, zorder=2.55, label=NO_LEGEND)

    def _draw_best_k(self, previous_curves: list[CurveArtists]) -> Line2D:
        theme, point = self.theme, (self.convert_ks(np.array(self.scores.best_k)), self.scores.best_error)
        # A marker is smaller than those of other curves at the same point, so that all are visible.
        covered_count = sum(
            np.allclose(curve.best.get_xydata(), np.array(point)) for curve in previous_curves if curve.best
        )
        [marker] = self._ax.plot(*point, ls="", marker="*", zorder=3, clip_on=False, color=theme.foreground)
        marker.set(ms=2.4 * theme.marker_size * 0.55**covered_count, in_layout=False)
        marker.set(mec=theme.background, mew=0.6 * theme.line_width)
        return marker


def find_curves(ax: Axes) -> list[CurveArtists]:
    """Return the error curves in `ax`, in the order in which they were drawn."""
    return [artist for artist in ax.artists if isinstance(artist, CurveArtists)]


def get_x_numerator(scores: KScores, x: str) -> float | None:
    """Return the number that the option `x` divides by k; None if `x` is k itself."""
    return None if x == "k" else 1 if x == "1/k" else scores.splits.mean_train_size


def _select_color(used_colors: list[Rgb], theme: Theme) -> Rgb:
    """Return the first color of the theme's palette that is distinct from `used_colors`."""

    def get_palette(count: int) -> Any:
        return np.asarray(ClassStyle.from_labels(np.arange(count), PlotStyle(), theme.background).colors)

    colors = get_palette(len(COLOR_ORDER))[COLOR_ORDER]
    if len(used_colors) >= len(COLOR_ORDER):
        colors = get_palette(len(used_colors) + 1)
    distances = np.linalg.norm(colors[:, None] - np.reshape(used_colors, (-1, 3)), axis=2)
    return to_rgb(tuple(colors[distances.min(axis=1, initial=MIN_RGB_DISTANCE).argmax()]))
