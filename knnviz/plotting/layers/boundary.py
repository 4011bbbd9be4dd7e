"""The layer of the decision boundaries."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from knnviz._typing import Floats
from knnviz.plotting.layers.geometry import trace_boundaries
from knnviz.plotting.layers.outline_artists import OutlineLine
from knnviz.plotting.layers.regions import (
    BOUNDARY_ZORDER,
    MARKS_ZORDER,
    MAX_VECTOR_POINTS,
    NO_LEGEND,
    create_outlines,
    stretch_if_1d,
)
from knnviz.plotting.legend import LegendEntry, create_swatch_effects
from knnviz.plotting.theme import Theme

if TYPE_CHECKING:
    from knnviz.plotting.renderers.classification import ClassificationRenderer


def draw_boundary(renderer: ClassificationRenderer) -> list[Artist]:
    """Draw the lines between the regions of different classes, if the plot has such regions."""
    if renderer.is_regression or not renderer.has_regions:
        return []
    regions = renderer.visible_scene.regions
    vertices = trace_boundaries(regions.codes, regions.mesh)
    # Dense boundaries get a thinner line, which would otherwise hide the regions between them.
    density = len(vertices) / (sum(regions.mesh.shape) if regions.mesh.ny > 1 else 3)
    scale = float(np.interp(density, [4, 30], [1, 0.4]))
    # Many points would hide the line.
    zorder = MARKS_ZORDER if len(renderer.scene.data) > MAX_VECTOR_POINTS else BOUNDARY_ZORDER
    line_style = {"gid": "boundary", "zorder": zorder} | renderer.get_boundary_style(scale)
    line = draw_line(renderer.ax, vertices, **line_style)
    line.set_outlines(create_outlines(renderer, regions.codes))
    return [stretch_if_1d(renderer, line)]


def draw_line(ax: Axes, vertices: Floats, **line_style: Any) -> OutlineLine:
    """Add a line through `vertices`, shape (n, 2), that affects neither limits, layout nor legend."""
    line = OutlineLine(*vertices.T, marker="", zorder=BOUNDARY_ZORDER, solid_capstyle="round", snap=False)
    line.update(line_style | {"in_layout": False, "label": NO_LEGEND})
    ax.add_artist(line)
    return line


def create_line_entry(label: str, line_style: dict[str, Any], theme: Theme) -> LegendEntry:
    """Return the entry of a line, on the background of the axes: that of the figure may not contrast."""
    handle = Line2D([], [], marker="", path_effects=create_swatch_effects(theme.background))
    handle.update({key: value for key, value in line_style.items() if key not in ("gid", "label")})
    return LegendEntry(handle, label)


def get_dashed_style(theme: Theme) -> dict[str, Any]:
    """Return the `Line2D` keywords of a Bayes boundary or a Bayes error line."""
    return {"color": theme.foreground, "linewidth": 1.7 * theme.line_width, "linestyle": (0, (3.5, 2))}
