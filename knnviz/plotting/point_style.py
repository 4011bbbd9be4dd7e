"""The appearance of one point: the defaults for its color and width, overridden by `scatter_kws`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from knnviz.plotting.colors import mix_colors
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Rgb

MIN_OUTLINE_WIDTH = 0.4
"""In points, for a marker without a face. A thinner line would not print."""


@dataclass(frozen=True)
class PointStyle:
    """The parsed `scatter_kws`. None selects the default."""

    s: float | None = None
    alpha: float | None = None
    marker: Any = None
    color: Any = None
    facecolor: Any = None
    edgecolor: Any = None
    linewidth: float | None = None
    zorder: float | None = None
    rasterized: bool | None = None

    @classmethod
    def from_plot_style(cls, plot_style: PlotStyle) -> Self:
        return cls(**plot_style.scatter_kws or {})

    @property
    def width(self) -> float | None:
        """The width in points that `s` specifies."""
        return None if self.s is None else self.s**0.5

    def override_marker(
        self, defaults: dict[str, Any], width: float, background: Rgb, *, hollow: bool
    ) -> dict[str, Any]:
        """Return the `scatter` keywords of a point, given the `defaults` for a filled training point.

        `hollow` is for a test point, which must differ from a training point. It is therefore filled if
        the training points are open, and encircled if their marker has no face.
        """
        marker, size = defaults["marker"], self.s or defaults["s"]
        color = defaults["facecolor"] if self.color is None else self.color
        face = color if self.facecolor in (None, "none") else self.facecolor
        edge, linewidth = defaults["edgecolor"], defaults["linewidth"]
        if self.color is not None:
            edge = tuple(mix_colors(color[:3], 0, 0.5))
        has_face, is_open = is_filled(marker), self.facecolor == "none"
        if self.linewidth is not None and (self.linewidth or (has_face and not hollow)):
            linewidth = self.linewidth
        elif is_open != hollow or not has_face:
            linewidth = max((0.15 if is_open else 0.2) * width, MIN_OUTLINE_WIDTH * (not hollow))
        if not has_face:
            # As in `scatter`, an `edgecolor` alone does not replace the color of the class.
            is_recolored = self.facecolor is not None and self.edgecolor not in (None, "face", "none")
            face, edge = "none", self.edgecolor if is_recolored else color
            if hollow:
                marker, size, linewidth = _encircle_marker(marker), 1.7 * size, 0.7 * linewidth
        elif hollow and not is_open:
            face, edge = background, color
        elif is_open and not hollow:
            face, edge = "none", color if self.edgecolor in (None, "face") else self.edgecolor
        elif self.edgecolor is not None:
            edge = face if self.edgecolor == "face" else self.edgecolor
        elif self.facecolor not in (None, "none"):  # Only the outline is left to show the class.
            edge = color
            linewidth = max(linewidth, MIN_OUTLINE_WIDTH) if self.linewidth is None else linewidth
        # The alpha is in the colors, because that of a legend handle would also apply to its swatch.
        face, edge = self._apply_alpha(face), self._apply_alpha(edge)
        return {"marker": marker, "s": size, "facecolor": face, "edgecolor": edge, "linewidth": linewidth}

    def _apply_alpha(self, color: Any) -> Any:
        if self.alpha is None or isinstance(color, str):
            return color
        colors = to_rgba_array(color, self.alpha)
        return tuple(colors[0]) if len(colors) == 1 else colors


@lru_cache(maxsize=64)
def is_filled(marker: Any) -> bool:
    """Return whether a marker has a face: "o" does, and "x" does not."""
    return MarkerStyle(marker, None if isinstance(marker, MarkerStyle) else "full").is_filled()


@lru_cache(maxsize=64)
def get_marker_path(marker: Any) -> Path:
    style = MarkerStyle(marker)
    return style.get_path().transformed(style.get_transform())


@lru_cache(maxsize=64)
def _encircle_marker(marker: Any) -> Path:
    inner = get_marker_path(marker).transformed(Affine2D().scale(1.4))
    return Path.make_compound_path(Path.unit_circle(), inner)
