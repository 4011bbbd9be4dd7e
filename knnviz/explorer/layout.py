"""The layout of the explorer's window: the control panel, the footer, and a map that fills the rest."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from knnviz._typing import Floats
from knnviz.explorer.controls import SECTION_GAP_COUNT, Controls
from knnviz.explorer.widgets import Column, fit_font_size
from knnviz.i18n import resolve_language, use_language
from knnviz.plotting.figure import get_size_scale
from knnviz.plotting.layout import FittingLayoutEngine
from knnviz.plotting.matplotlib_adapter import set_dpi_without_resizing, set_original_dpi
from knnviz.plotting.text import get_source_string, set_literal_text
from knnviz.plotting.viewport import get_viewport

WINDOW_SIZE = (11.0, 6.6)
"""The initial size, in inches."""
FIGURE_AREA = 51.0
"""In square inches, for 10-point text. A window of any size gets the dpi that gives its figure this area,
which scales text, lines and markers together."""
MIN_SIDEBAR_ASPECT = 0.9
"""In a window whose ratio of width to height is lower, the panel is below the map."""
MAX_PANEL_FRACTION = 0.46
"""The largest fraction of the height for a panel below the map."""
FONT_SCALES = np.geomspace(1, 0.4, 19)
"""The factors that are tried until the panel fits."""
SIDEBAR_WIDTH, PADDING, MAX_EXTRA_GAP = 22.5, 0.8, 1.2  # ems
FOOTER_FONT_SCALE = 0.92
POINT_MARGIN = 0.04
ASPECT_TOLERANCE = 1e-6


class WindowLayout(LayoutEngine):
    """Runs at each full draw, but moves the map only if the size of the window has changed."""

    _adjust_compatible, _colorbar_gridspec = False, False

    def __init__(self, controls: Controls, map_engine: FittingLayoutEngine) -> None:
        super().__init__()
        self._controls, self._renderer, self._map_engine = controls, controls.renderer, map_engine
        self._figure, self._ax = controls.figure, controls.renderer.ax
        self._language = resolve_language(self._renderer.plot_style.language)
        self._scale, self._title_size = get_size_scale(), float(self._renderer.title.get_fontsize())
        self._background = Rectangle((0, 0), 0, 0, fc=self._renderer.theme.get_gray(0.05), lw=0, zorder=-1)
        self._figure.add_artist(self._background).set(transform=self._figure.dpi_scale_trans, in_layout=False)
        self._size, self._dpi = np.zeros(2), 0.0
        self._map_position = self._ax.get_position(original=True)
        self._required_limits = self._limits = self._ax.viewLim.get_points().copy()
        """The corners of the view before and after its extension to the shape of the map."""
        self._is_extensible = np.array([margin is not None for margin in self._renderer.scene.mesh.margins])
        """For each axis, whether it has no explicit limits."""
        self._title_width = math.inf
        map_engine.keep_font_size()

    def update_dpi(self, event: Any = None) -> None:
        """Give the figure `FIGURE_AREA`, without changing its size in pixels."""
        figure, pixel_size = self._figure, np.rint(self._figure.bbox.size)
        if pixel_size.all():
            set_dpi_without_resizing(figure, math.sqrt(pixel_size.prod() / FIGURE_AREA) / self._scale)
            # A canvas derives the dpi from this one when it learns the pixel ratio of its screen.
            set_original_dpi(figure, figure.dpi / figure.canvas.device_pixel_ratio)
            width, height = (pixel_size + 1e-6) / figure.dpi  # A canvas rounds its size down.
            figure.set_size_inches(width, height, forward=False)

    def invalidate_layout(self) -> None:
        self._size = np.zeros(2)

    def include_positions(self, positions: Floats) -> None:
        """Widen the axes without explicit limits to show `positions`, shape (n, 2)."""
        ax, margins = self._ax, self._renderer.scene.mesh.margins
        for index, (name, scale) in enumerate(zip("xy", get_viewport(ax).scales, strict=True)):
            low, high = getattr(ax, f"get_{name}bound")()
            values = positions[:, index]
            if self._is_extensible[index] and (values.min() < low or values.max() > high):
                extent = scale.add_margin(float(values.min()), float(values.max()), margins[index] or 0)
                ax.set(**{f"{name}bound": (min(low, extent[0]), max(high, extent[1]))})

    def execute(self, fig: Figure) -> None:
        ax = self._ax
        if not np.array_equal(ax.viewLim.get_points(), self._limits):  # The user has zoomed or panned.
            self._required_limits = ax.viewLim.get_points().copy()
        self._renderer.adapt_to_scales()
        has_new_dpi = fig.dpi != self._dpi and not fig.canvas.is_saving()  # Hinting changes text widths.
        if has_new_dpi or not np.array_equal(fig.get_size_inches(), self._size):
            self._size, self._dpi = fig.get_size_inches(), fig.dpi
            self._require_visible_points()
            with use_language(self._language), self._renderer.theme.apply_rc():
                self._arrange_map(self._arrange_controls())
        ax.set_position(self._map_position)  # The toolbar's Home restores that of an earlier window size.
        ax.set_in_layout(True)
        self._extend_limits()

    def fit_title(self) -> None:
        """Fit the generated title in one line, so that a change of parameters does not move the map."""
        title = self._renderer.title
        if self._renderer.plot_style.title is None and (content := get_source_string(title)):
            fit_font_size(set_literal_text(title, content), self._title_size, self._title_width)

    def _require_visible_points(self) -> None:
        """Keep the points that were drawn in an extension of the limits in view."""
        positions, limits = self._controls.state.scene.positions, self._required_limits
        low, high = np.sort(self._limits, axis=0)
        visible = positions[((positions >= low) & (positions <= high)).all(axis=1)]
        outside = visible[((visible < limits.min(axis=0)) | (visible > limits.max(axis=0))).any(axis=1)]
        margins = POINT_MARGIN * np.ptp(limits, axis=0)
        corners = np.vstack([limits, outside - margins, outside + margins]).clip(low, high)
        extent = np.array([corners.min(axis=0), corners.max(axis=0)])
        self._required_limits = np.where(limits[0] < limits[1], extent, extent[::-1])

    def _arrange_controls(self) -> Bbox:
        """Position the panel and the footer, and return the box that remains, in inches."""
        (width, height), controls, is_rtl = self._size, self._controls, self._language.is_rtl
        font_size = 10 * self._scale
        padding, has_sidebar = PADDING * font_size / 72, width >= MIN_SIDEBAR_ASPECT * height
        panel_width = SIDEBAR_WIDTH * font_size / 72 if has_sidebar else width
        left = width - panel_width if is_rtl else 0

        def arrange_panel(top: float, size: float, extra_gap: float = 0) -> float:
            column = Column(left + padding, panel_width - 2 * padding, top - padding / 2, size, is_rtl)
            column.section_gap += min(extra_gap / column.em, MAX_EXTRA_GAP)
            controls.arrange_panel(column)
            return top - column.top + padding / 2

        for size in font_size * FONT_SCALES:
            if (panel_height := arrange_panel(height, size)) <= height * (has_sidebar or MAX_PANEL_FRACTION):
                break
        if has_sidebar:
            arrange_panel(height, size, max(height - panel_height - padding / 2, 0) / SECTION_GAP_COUNT)
            self._background.set_bounds(left, 0, panel_width, height)
            box = Bbox.from_bounds(0 if is_rtl else panel_width, 0, width - panel_width, height)
        else:
            arrange_panel(panel_height, size)
            self._background.set_bounds(0, 0, width, panel_height)
            box = Bbox.from_extents(0, panel_height, width, height)

        def arrange_footer(top: float) -> float:
            column = Column(
                box.x0 + padding, box.width - 2 * padding, top, FOOTER_FONT_SCALE * font_size, is_rtl
            )
            controls.arrange_footer(column)
            return top - column.top + padding / 2

        footer_top = box.y0 + arrange_footer(0)
        arrange_footer(footer_top)
        return Bbox.from_extents(box.x0, footer_top, box.x1, box.y1)

    def _arrange_map(self, box: Bbox) -> None:
        ax, title, aspect = self._ax, self._renderer.title, self._ax.get_aspect()
        content = get_source_string(title) if self._renderer.plot_style.title is None else None
        if content is not None:
            set_literal_text(title, "k").set_fontsize(self._title_size)
        self._map_engine.set(rect=Bbox(box.get_points() / self._size).bounds)
        self._map_engine.invalidate_fit()
        for _ in range(2):  # The extended limits can have wider tick labels.
            if self._is_extensible.any():
                ax.set_aspect("auto")
            self._map_engine.execute(self._figure)
            ax.set_aspect(aspect)
            self._extend_limits()
        self._map_position = ax.get_position(original=True)
        center = self._map_position.intervalx.mean() * self._size[0]
        self._title_width = 1.96 * min(center - box.x0, box.x1 - center)
        if content is not None:
            set_literal_text(title, content)
            self.fit_title()

    def _extend_limits(self) -> None:
        """Widen one axis about its center, until a map of fixed aspect fills its box."""
        ax, limits = self._ax, self._required_limits
        is_linear = all(scale.is_linear for scale in get_viewport(ax).scales)
        if is_linear and (aspect := ax.get_aspect()) != "auto":
            spans = limits[1] - limits[0]
            inches_per_unit = ax.get_position(original=True).size * self._size / np.abs(spans) / (1, aspect)
            factors = inches_per_unit / inches_per_unit.min()
            is_extended = self._is_extensible & (factors > 1 + ASPECT_TOLERANCE)
            limits = limits + np.outer((-0.5, 0.5), spans * (factors - 1) * is_extended)
        if is_linear and not np.array_equal(limits, ax.viewLim.get_points()):
            ax.set(xlim=limits[:, 0], ylim=limits[:, 1])
        self._limits = ax.viewLim.get_points().copy()
        ax.apply_aspect()
