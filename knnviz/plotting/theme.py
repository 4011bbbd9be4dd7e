"""The user's matplotlib theme, combined with the `dark` and `context` options."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb, to_rgba

from knnviz._typing import Floats
from knnviz.plotting.colors import is_dark, mix_colors
from knnviz.plotting.fonts import TrueTypeFigure
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.style import PlotStyle

type Rgb = tuple[float, float, float]

MAX_POINTS_PER_INCH = 3.4
"""The largest font size of a context, per inch of the side of a square with the area of `figsize`."""
DARK_BACKGROUND, LIGHT_FOREGROUND, DARK_FOREGROUND = "#16181d", "#e8e8e8", "#262626"
DARK_RC = {
    **dict.fromkeys(["figure.facecolor", "figure.edgecolor", "axes.facecolor"], DARK_BACKGROUND),
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.titlecolor", "xtick.color", "ytick.color"], LIGHT_FOREGROUND
    ),
    **dict.fromkeys(["xtick.labelcolor", "ytick.labelcolor", "legend.labelcolor"], LIGHT_FOREGROUND),
    "axes.edgecolor": "#9a9da3",
    "grid.color": "#3a3d44",
}


@lock_rc()
def get_rc_overrides(plot_style: PlotStyle) -> dict[str, Any]:
    """Return the rcParams that `plot_style` overrides. All others keep the user's values."""
    overrides: dict[str, Any] = dict(DARK_RC) if plot_style.dark else {}
    if plot_style.context:
        import seaborn

        sizes = seaborn.plotting_context(plot_style.context)
        scale = 1.0
        if (
            plot_style.figsize
        ):  # Lines, markers and text in the axes shrink too, which a layout cannot do later.
            max_font_size = max(MAX_POINTS_PER_INCH * math.sqrt(math.prod(plot_style.figsize)), 10)
            scale = min(max_font_size / sizes["font.size"], 1)
        overrides |= {key: scale * size for key, size in sizes.items()}
        overrides |= {
            "axes.labelpad": overrides["font.size"] / 3,
            "axes.titlepad": overrides["font.size"] / 2,
        }
    if not mpl.rcParams["text.usetex"]:
        # "sans-serif" would be resolved at each draw, when other rcParams may be active.
        overrides["font.family"] = [_resolve_font_family(family) for family in mpl.rcParams["font.family"]]
    return overrides


@lock_rc()
def is_rc_customized(key: Any) -> bool:
    """Return whether the rcParam `key` differs from matplotlib's default."""
    return bool(mpl.rcParams[key] != mpl.rcParamsDefault[key])


@lock_rc()
def get_font_size(size: Any = None) -> float:
    """Convert a font size such as "small" to points. The default is the size of axis labels."""
    return font_manager.FontProperties(size=size or mpl.rcParams["axes.labelsize"]).get_size_in_points()


@dataclass(frozen=True)
class Theme:
    """The rcParams, colors and sizes with which layers draw in one Axes."""

    rc: dict[Any, Any]
    background: Rgb
    """The color behind the data."""
    foreground: Rgb
    """The color of lines and marks, which contrasts with `background`."""
    line_width: float
    """The width of a boundary, in points."""
    marker_size: float
    """The width of a marker in a plot of about 100 rows, in points."""
    axes_length: float = math.inf
    """The size of the axes that these widths suit, in inches."""

    @classmethod
    @lock_rc()
    def from_axes(cls, ax: Axes, plot_style: PlotStyle) -> Self:
        """Apply the `dark` and `context` options to `ax`, and return its theme."""
        rc = get_rc_overrides(plot_style)
        if not isinstance(ax.figure.figure, TrueTypeFigure):
            # The user's own text has the generic family too, which in PGF selects the document's font.
            rc.pop("font.family", None)
        figure_background = _find_visible_color(ax.figure.get_facecolor(), ax.figure.figure.get_facecolor())
        if plot_style.dark:
            ax.set_facecolor(DARK_BACKGROUND)
            if not is_dark(figure_background):  # Text around the axes must be legible on the user's figure.
                rc = {key: value for key, value in rc.items() if key not in DARK_RC}
        if plot_style.context:
            _apply_context_sizes(ax, rc)
        background = _find_visible_color(ax.get_facecolor(), figure_background)
        line_width = rc.get("lines.linewidth", mpl.rcParams["lines.linewidth"])
        marker_size = rc.get("lines.markersize", mpl.rcParams["lines.markersize"])
        foreground = to_rgb(LIGHT_FOREGROUND if is_dark(background) else DARK_FOREGROUND)
        theme = cls(rc, background, foreground, 0.65 * line_width, marker_size)
        return theme.scale_to_length(max(ax.bbox.size) / ax.figure.dpi)

    def scale_to_length(self, axes_length: float) -> Self:
        """Return the theme for axes of `axes_length` inches. Small axes get smaller lines and markers."""
        line_scale, marker_scale = _compute_scales(axes_length) / _compute_scales(self.axes_length)
        sizes = {"line_width": self.line_width * line_scale, "marker_size": self.marker_size * marker_scale}
        return replace(self, axes_length=axes_length, **sizes)

    def get_gray(self, strength: float) -> Rgb:
        """Return the opaque color between `background` (`strength` 0) and `foreground` (`strength` 1)."""
        return to_rgb(tuple(mix_colors(self.background, self.foreground, strength)))

    def apply_rc(self) -> AbstractContextManager[None]:
        """Return a context manager in which new artists use this theme's rcParams."""
        return lock_rc(self.rc)


def _compute_scales(axes_length: float) -> Floats:
    """Return the factors of the line width and of the marker width."""
    line_scale = min(max(axes_length / 4.5, 0.3), 1) ** 0.5
    return np.array([line_scale, line_scale * min(max(axes_length / 2.5, 0.3), 1) ** 0.3])


def _resolve_font_family(family: str) -> str:
    if family not in font_manager.font_family_aliases:
        return family
    font_path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return font_manager.get_font(font_path).family_name


def _find_visible_color(*colors: Any) -> Rgb:
    """Return the first of `colors` that is not fully transparent, or white."""
    return to_rgb(next((color for color in colors if to_rgba(color)[3] > 0), "white"))


def _apply_context_sizes(ax: Axes, rc: dict[str, Any]) -> None:
    """Apply the sizes of a seaborn context to axes that were created without it."""
    ax.tick_params(
        labelsize=rc["xtick.labelsize"], length=rc["xtick.major.size"], width=rc["xtick.major.width"]
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize(rc["axes.labelsize"])
        axis.labelpad = rc["axes.labelpad"]
    ax.spines[:].set_linewidth(rc["axes.linewidth"])
