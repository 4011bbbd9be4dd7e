"""Rings and crosses that become smaller, thinner and more transparent where they are dense."""

import math
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import allow_rasterization
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.transforms import IdentityTransform

from knnviz._typing import Floats
from knnviz.plotting.layers.glyphs import get_marker_path
from knnviz.plotting.layers.regions import MARKS_ZORDER, MAX_VECTOR_POINTS, NO_LEGEND
from knnviz.plotting.layers.stack_layout import compute_enclosing_diameters
from knnviz.plotting.layers.stacks import find_stacks

FULL_STYLE_COVERAGE = 0.16
"""Marks keep their full style while their strokes cover at most this fraction of the area around them."""
COVERAGE_EXPONENT = 0.25
"""Above that fraction, the coverage grows with this power of the density, so denser areas stay darker."""
MIN_LINE_WIDTH = 0.25
"""In points. Thinner lines do not print reliably, and PDF viewers widen them to a pixel."""
MIN_OPACITY = 0.04
MIN_BIN_WIDTH = 5
"""In points."""
HALO_WIDTH_RATIO = 2.2


class MarkShape(NamedTuple):
    stroke_length: float
    """In units of the mark's width."""
    min_scale: float
    """The smallest factor of the width. At this, a ring still encloses its point."""


SHAPES = {"o": MarkShape(math.pi, 0.62), "x": MarkShape(2 * math.sqrt(2), 0.5)}


class MarkCollection(PathCollection):
    """One mark at each distinct position. The style of each is computed at every draw, in display space.

    The collection's own size, line width and edge color are those of an isolated mark.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The collection is added to it.
    positions : ndarray of shape (n, 2)
    mark_style : dict
        From `get_ring_style` or `get_cross_style`.
    halo_color : color, optional
        The color of a wider stroke behind each mark.
    """

    axes: Axes

    def __init__(
        self, ax: Axes, positions: Floats, mark_style: dict[str, Any], halo_color: Any = None
    ) -> None:
        positions = np.unique(positions, axis=0)  # Also sorts, so the image does not depend on the row order.
        self._marker, self._halo_color = mark_style["marker"], halo_color
        super().__init__(
            [get_marker_path(self._marker)],
            [mark_style["s"]],
            offsets=positions,
            offset_transform=ax.transData,
            transform=IdentityTransform(),
            facecolor="none",
            edgecolor=mark_style.get("edgecolor", mark_style["facecolor"]),
            linewidth=mark_style["linewidth"],
            zorder=MARKS_ZORDER,
        )
        self.set(in_layout=False, label=NO_LEGEND, rasterized=len(positions) > MAX_VECTOR_POINTS)
        ax.add_collection(self, autolim=False)

    def compute_styles(self) -> tuple[Floats, Floats, Floats]:
        """Return the width and line width in points, and the opacity, of each mark in the current view."""
        shape, offsets = SHAPES[self._marker], np.asarray(self.get_offsets())
        width, line_width = np.sqrt(self.get_sizes()), np.asarray(self.get_linewidth())
        bin_width = max(1.5 * width.max(), MIN_BIN_WIDTH)
        coverage = _estimate_density(self.axes, offsets, bin_width) * shape.stroke_length * width * line_width
        # The factor of each mark's stroke area, which is divided among its width, line width and opacity.
        factors = np.maximum(coverage / FULL_STYLE_COVERAGE, 1) ** (COVERAGE_EXPONENT - 1)
        scales = np.maximum(factors**0.4, shape.min_scale)
        min_line_width = np.minimum(line_width, MIN_LINE_WIDTH)
        line_factors, widths = factors / scales, width * scales
        line_widths = np.maximum(line_width * line_factors, min_line_width)
        opacities = np.clip(line_width * line_factors / np.maximum(line_widths, 1e-9), MIN_OPACITY, 1)
        if self._marker == "o":  # A ring widens to enclose the glyph of a stack.
            for stacks in find_stacks(self.axes):
                if (diameters := stacks.get_diameters(offsets)).any():
                    widths = np.maximum(widths, compute_enclosing_diameters(diameters))
        return widths, line_widths, opacities

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if not (self.get_visible() and len(np.asarray(self.get_offsets()))):
            return
        widths, line_widths, opacities = self.compute_styles()
        if not supports_transparency(renderer):
            line_widths, opacities = line_widths * opacities, np.ones(len(opacities))
        strokes = [] if self._halo_color is None else [(self._halo_color, HALO_WIDTH_RATIO)]
        for color, width_ratio in [*strokes, (self.get_edgecolor(), 1)]:
            colors = to_rgba_array(color) * np.column_stack([np.ones((len(opacities), 3)), opacities])
            # A copy has no `stale_callback`, so its setters do not request another draw of the figure.
            styled = copy(self)
            styled.set(alpha=None, sizes=widths**2, edgecolor=colors, linewidth=width_ratio * line_widths)
            PathCollection.draw(styled, renderer)
        self.stale = False


def supports_transparency(renderer: Any) -> bool:
    """Return False for the PostScript renderer. Only it has `create_hatch`, and importing it is slow."""
    return not hasattr(renderer, "create_hatch")


def _estimate_density(ax: Axes, offsets: Floats, bin_width: float) -> Floats:
    """Return the number of marks per square point around each of `offsets`; 0 for those outside `ax`."""
    pixels_per_bin = bin_width * ax.figure.dpi / 72
    # Two bins of padding include the marks that are partly visible.
    coordinates = (ax.transData.transform(offsets) - ax.bbox.min) / pixels_per_bin + 2
    shape = np.ceil(np.divide(ax.bbox.size, pixels_per_bin)).astype(int) + 5
    is_inside = ((coordinates >= 0) & (coordinates < shape - 1)).all(axis=1)
    fractions, corners = np.modf(coordinates[is_inside])
    # Linear binning and interpolation, which make the estimate continuous in the positions.
    steps = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, None]
    bins = (corners.astype(int) + steps) @ (shape[1], 1)
    weights = np.where(steps, fractions, 1 - fractions).prod(axis=2)
    counts = np.bincount(bins.ravel(), weights.ravel())
    density = np.zeros(len(offsets))
    density[is_inside] = (counts[bins] * weights).sum(axis=0) / bin_width**2
    return density
