"""The inset of a zoomed map, which shows all rows and the map's limits."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from knnviz._typing import Floats
from knnviz.data.row_order import sample_rows
from knnviz.i18n import translate
from knnviz.mesh.grid import Mesh
from knnviz.mesh.scene import Scene
from knnviz.plotting.layers.points import compute_marker_width, draw_points
from knnviz.plotting.layers.regions import MARKS_ZORDER
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.theme import Theme, get_font_size
from knnviz.plotting.viewport import get_viewport

MAX_OVERVIEW_ROWS = 3_000
SIDE_FRACTION = 0.235
"""The inset's side, as a fraction of the side of a square with the map's area."""
MIN_SIDE_EMS = 4.4
CHARACTER_WIDTH_EMS = 0.55
"""The width of the title and its padding."""
MIN_COVERING_SIDE = 40
"""In points. A smaller inset is less informative than the markers that it would cover."""
TITLE_HEIGHT_EMS = 1.3
EDGE_GAP = 0.015
ANCHORS = np.array([(x, y) for y in (0, 1, 0.25, 0.75, 0.5) for x in (0, 1)])
"""Candidate positions along the left and right edges, in order of preference; (1, 1) is the upper right."""


class OverviewInset:
    """Draws the rows of `scene` within `full_extent` in an inset of `ax`. `style` is None for regression."""

    def __init__(
        self, ax: Axes, scene: Scene, full_extent: Floats, theme: Theme, style: ClassStyle | None
    ) -> None:
        self._parent = ax
        is_strip = scene.projection.is_1d and style is not None
        self._shape = np.array([1, 0.55 if is_strip else 1])
        xscale, yscale = get_viewport(ax).scales
        ylim = (0, 1) if is_strip else None
        mesh = Mesh.around(full_extent, resolution=1, ylim=ylim, xscale=xscale, yscale=yscale)
        self._data_ylim, self._yscale = mesh.ylim, yscale
        with theme.apply_rc():
            self.ax = inset = ax.inset_axes((0, 0, SIDE_FRACTION, SIDE_FRACTION), zorder=MARKS_ZORDER + 0.02)
            inset.set(xscale=xscale.name, yscale=yscale.name, in_layout=False)
            inset.minorticks_off()
            inset.set(xlim=mesh.xlim, ylim=mesh.ylim, xticks=[], yticks=[], facecolor=theme.background)

            rows = sample_rows(scene.data, MAX_OVERVIEW_ROWS)
            codes = scene.data.target[rows] if style else np.zeros(len(rows), int)
            style = style or ClassStyle(("",), np.array([theme.foreground]), theme.background)
            marker_width = 0.35 * compute_marker_width(len(rows), theme)
            style = style.with_point_options(s=None, linewidth=None)
            draw_points(inset, scene.positions[rows], codes, style, marker_width)

            self._rectangle = Rectangle((0, 0), 0, 0, fill=False, ec=theme.foreground)
            inset.add_artist(self._rectangle).set(zorder=3, linewidth=1.6 * theme.line_width, snap=False)
            size = max(0.75 * get_font_size(), MIN_FONT_SIZE)
            self._title = inset.text(
                0.04, 0.96, translate("all points"), transform=inset.transAxes, va="top", size=size
            )

    def update_bounds(self, positions: Floats, marker_width: float) -> None:
        """Mark the map's limits, and move the inset to where it covers the fewest markers at `positions`.

        In a small map, the inset is hidden if it would cover any marker.
        """
        parent = self._parent
        (left, right), (bottom, top) = parent.get_xbound(), parent.get_ybound()
        self._rectangle.set_bounds(left, bottom, right - left, min(top, self._data_ylim[1]) - bottom)

        map_size = np.asarray(parent.bbox.size) * 72 / parent.figure.dpi
        side, em = SIDE_FRACTION * map_size.prod() ** 0.5, float(self._title.get_fontsize())
        title_ems = CHARACTER_WIDTH_EMS * len(self._title.get_text())
        size = np.maximum(side * self._shape, (max(MIN_SIDE_EMS, title_ems) * em, MIN_SIDE_EMS * em))
        title_margin = TITLE_HEIGHT_EMS * em / (size[1] - TITLE_HEIGHT_EMS * em)
        self.ax.set_ylim(top=self._yscale.add_margin(*self._data_ylim, title_margin)[1])

        size, gap = size / map_size, EDGE_GAP * map_size.min() / map_size
        origins = gap + ANCHORS * (1 - size - 2 * gap)
        centers = (parent.transData - parent.transAxes).transform(positions)
        is_covered = (
            np.abs(centers - (origins + size / 2)[:, None]) < size / 2 + 0.6 * marker_width / map_size
        )
        counts = is_covered.all(axis=2).sum(axis=1)
        box = Bbox.from_bounds(*origins[counts.argmin()], *size)
        self.ax.set_axes_locator(_InsetLocator(parent, box))
        self.ax.set_visible(bool(size.max() < 0.5 and (side >= MIN_COVERING_SIDE or not counts.min())))


class _InsetLocator:
    """Positions an inset at `box`, in the axes coordinates of `parent`. Unlike a closure, it is picklable."""

    def __init__(self, parent: Axes, box: Bbox) -> None:
        self._parent, self._box = parent, box

    def __call__(self, ax: object, renderer: object) -> Bbox:
        return self._box.transformed(self._parent.transAxes - self._parent.figure.transSubfigure)
