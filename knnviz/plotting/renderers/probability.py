"""The renderer of one class's probability."""

from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from knnviz._typing import Array, Floats
from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.layers.points import draw_points
from knnviz.plotting.layers.regions import draw_cells, stretch_if_1d
from knnviz.plotting.legend import LegendEntry, create_gray_style, create_marker_entry
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import ValueStyle
from knnviz.plotting.style import PlotStyle

OTHER_POINT_SCALE = 0.55
"""The marker width of the other classes' points, relative to those of the panel's class."""


class ProbabilityRenderer(ClassificationRenderer):
    """Colors each cell by the probability of the class `class_code`, and emphasizes that class's points.

    All panels share `scene_cache`. It holds the last visible scene, so that a zoom predicts its cells once.
    """

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        class_code: int,
        value_style: ValueStyle,
        scene_cache: list[Scene],
    ) -> None:
        self.class_code, self.value_style, self._scene_cache = class_code, value_style, scene_cache
        super().__init__(ax, scene, plot_style, caption=False, is_static=True)

    def get_legend_entries(self, *, classes: bool = True) -> list[LegendEntry]:
        """Return an entry for the gray points, and those of the layers. The title names the class."""
        entries = super().get_legend_entries(classes=False)
        if not self.has_markers or len(self.style) < 2:
            return entries
        marker = self._create_other_style().get_marker_style(0, OTHER_POINT_SCALE * self.theme.marker_size)
        return [create_marker_entry(translate("other classes"), marker, self.theme.background), *entries]

    def scatter_points(self, positions: Floats, target: Array, *, is_test: bool) -> list[PathCollection]:
        is_own, artists = target == self.class_code, []
        if not is_own.all():
            others, width = positions[~is_own], OTHER_POINT_SCALE * self.marker_width
            codes = np.zeros(len(others), int)
            artists += draw_points(self.ax, others, codes, self._create_other_style(), width, hollow=is_test)
        if is_own.any():
            artists += super().scatter_points(positions[is_own], target[is_own], is_test=is_test)
        return artists

    def _create_style(self) -> ClassStyle:
        """Outline the points in the background color, since their own may be as dark as the cells."""
        style = super()._create_style()
        if style.point_style.edgecolor is not None or style.point_style.facecolor is not None:
            return style
        return style.with_point_options(edgecolor=self.theme.background)

    def _create_other_style(self) -> ClassStyle:
        point_style = self.style.point_style
        size = point_style.s and OTHER_POINT_SCALE**2 * point_style.s
        point_style = replace(point_style, s=size, marker=None, color=None, facecolor=None)
        return replace(create_gray_style(self.theme), point_style=point_style)

    def _update_style(self) -> None:
        if self._scene_cache and self._scene_cache[0].mesh == self.visible_scene.mesh:
            self.visible_scene = self._scene_cache[0]
        self._scene_cache[:] = [self.visible_scene]

    def _draw_predictions(self) -> Artist:
        regions = self.visible_scene.regions
        levels = self.value_style.to_levels(regions.shares[..., self.class_code])
        cmap = self.value_style.cmap.with_extremes(under=self.theme.background)
        return stretch_if_1d(self, draw_cells(self.ax, levels, regions.mesh, cmap))
