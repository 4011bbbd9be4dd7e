"""Artists that draw cells in raster output, and the `Outlines` of those cells in vector output.

Each selects its geometry from the renderer that draws it, so a plain `savefig` gives vectors too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import allow_rasterization
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from knnviz._typing import Floats
from knnviz.plotting.layers.outlines import Outlines
from knnviz.plotting.rc import lock_rc

UNDERLAY_WIDTH = 1.5
"""The width in points of the lines beneath shared edges: two pixels in a viewer at 100%."""


class RegionStyle(NamedTuple):
    gid: str
    hatch_style: dict[str, Any] | None
    """The `Patch` keywords of the pattern, if any."""


class RegionMesh(QuadMesh):
    """A `QuadMesh` that draws one closed path per class in vector output, unless it is rasterized."""

    outlines: Outlines | None = None
    region_styles: Sequence[RegionStyle] = ()
    """Indexed by class code."""
    has_underlay = True
    """Whether to draw lines beneath the shared edges. A solid boundary makes them redundant."""

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        if self.outlines is not None and is_vector_output(renderer) and not self.get_rasterized():
            renderer.open_group("regions", self.get_gid())
            self._draw_polygons(renderer, self.outlines)
            renderer.close_group("regions")
        else:
            super().draw(renderer)
            if self.outlines is not None:
                self._draw_hatches(renderer, self.outlines)
        self.stale = False

    def _draw_polygons(self, renderer: RendererBase, outlines: Outlines) -> None:
        if any(style.hatch_style for style in self.region_styles):
            self._draw_hatches(renderer, outlines)
            return
        alpha: Any = self.get_alpha()
        colors = self.to_rgba(np.arange(len(self.region_styles)), alpha)
        # An antialiasing viewer shows the background through an edge that two polygons share. A line
        # beneath them hides that seam, and unlike an outline it does not move the edge.
        if self.has_underlay and (colors[:, 3] == 1).all():
            renderer.open_group("underlay", "region-underlay")
            for code, color in enumerate(colors):
                line_style = {"fill": False, "edgecolor": color, "lw": UNDERLAY_WIDTH, "joinstyle": "bevel"}
                self._draw_path(renderer, outlines.get_boundary_path(code), line_style)
            renderer.close_group("underlay")
        for code, (style, color) in enumerate(zip(self.region_styles, colors, strict=True)):
            fill_style = {"facecolor": color, "lw": 0, "gid": style.gid}
            self._draw_path(renderer, outlines.get_polygon_path(code), fill_style)

    def _draw_hatches(self, renderer: RendererBase, outlines: Outlines) -> None:
        for code, style in enumerate(self.region_styles):
            if style.hatch_style:
                overrides = {"fill": False, "gid": style.gid, "alpha": self.get_alpha()}
                # In PostScript, the edge color selects the color space of the pattern, even at width 0.
                overrides["edgecolor"] = style.hatch_style["hatchcolor"]
                self._draw_path(renderer, outlines.get_polygon_path(code), style.hatch_style | overrides)

    def _draw_path(self, renderer: RendererBase, path: Path, patch_style: dict[str, Any]) -> None:
        if not len(path):
            return
        patch = PathPatch(path, snap=False, linestyle="-", **patch_style)
        patch.set(transform=self.get_transform(), path_effects=[], sketch_params=None, url=self.get_url())
        patch.set(clip_on=self.get_clip_on(), clip_box=self.get_clip_box(), clip_path=self.get_clip_path())
        patch.draw(renderer)


class OutlineLine(Line2D):
    """A line that, in vector output, has exactly the vertices of the polygons of `outlines`."""

    outlines: Outlines | None = None
    _traced_vertices: Floats | None = None

    def set_outlines(self, outlines: Outlines | None) -> None:
        """Declare that the current data are the boundaries of `outlines`. Other data are drawn as is."""
        self.outlines, self._traced_vertices = outlines, np.column_stack(self.get_data())

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        vertices: Any = self._traced_vertices
        if not (
            self.outlines is not None
            and is_vector_output(renderer)
            and np.array_equal(np.column_stack(self.get_data()), vertices, equal_nan=True)
        ):
            super().draw(renderer)
            return
        try:
            with lock_rc({"path.simplify": False}):  # matplotlib would simplify lines, but not polygons.
                self.set_data(*self.outlines.get_boundaries().T)
                super().draw(renderer)
        finally:
            self.set_data(*vertices.T)
            self.stale = False


class OutlinePatch(PathPatch):
    """A patch that, in vector output, draws the polygon of the true cells of `outlines`."""

    outlines: Outlines | None = None

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        if self.outlines is None or not is_vector_output(renderer):
            super().draw(renderer)
            return
        path = self.get_path()
        try:
            self.set_path(self.outlines.get_polygon_path(True))
            if len(self.get_path()):  # The PGF backend cannot hatch an empty path.
                super().draw(renderer)
        finally:
            self.set_path(path)


def is_vector_output(renderer: RendererBase) -> bool:
    """Return whether `renderer` writes a vector format such as PDF, SVG, PostScript or PGF."""
    return not isinstance(renderer, RendererAgg)
