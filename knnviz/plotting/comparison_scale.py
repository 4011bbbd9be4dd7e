"""One color scale for the regression surfaces of several panels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from knnviz._typing import Array
from knnviz.mesh.scene import Scene
from knnviz.plotting.renderers.regression import RegressionRenderer, ValueStyle, compute_value_range
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.viewport import Viewport, fit_scene_to_viewport, get_viewport


class SharedScale:
    """A `ValueStyle` whose range contains the targets and the visible predictions of every panel."""

    def __init__(self, scenes: Sequence[Scene], plot_styles: Sequence[PlotStyle]) -> None:
        test_values = [
            scene.project_test_set(*plot_style.test)[1]
            for scene, plot_style in zip(scenes, plot_styles, strict=True)
            if plot_style.test
        ]
        self._initial_range = _compute_common_range(scenes, np.concatenate([[], *test_values]))
        self.style = ValueStyle.from_range(plot_styles[0].palette, *self._initial_range)
        self.renderers: list[SurfacePanelRenderer] = []
        self._viewports: list[Viewport] = []

    def update_range(self) -> None:
        """Adapt the range to the current limits: an external model may exceed it in a wider viewport."""
        for renderer in self.renderers:
            renderer.adapt_to_scales()
        viewports = [get_viewport(renderer.ax) for renderer in self.renderers]
        if viewports == self._viewports:
            return
        self._viewports = viewports
        scenes = [
            fit_scene_to_viewport(renderer.scene, viewport)
            for renderer, viewport in zip(self.renderers, viewports, strict=True)
        ]
        norm = self.style.norm
        norm.vmin, norm.vmax = _compute_common_range(scenes, np.array(self._initial_range))


class SurfacePanelRenderer(RegressionRenderer):
    """Draws a surface on a `SharedScale`, and redraws it when another panel changes that scale."""

    def __init__(self, ax: Axes, scene: Scene, plot_style: PlotStyle, scale: SharedScale) -> None:
        self._scale = scale
        self._drawn_range = self._get_scale_range()
        super().__init__(ax, scene, plot_style, caption=False, is_static=True)
        scale.renderers.append(self)

    @property
    def is_view_current(self) -> bool:
        return super().is_view_current and self._drawn_range == self._get_scale_range()

    def update_view(self) -> None:
        self._scale.update_range()
        super().update_view()

    def _get_scale_range(self) -> tuple[float | None, float | None]:
        return self._scale.style.norm.vmin, self._scale.style.norm.vmax

    def _create_style(self) -> ValueStyle:
        return self._scale.style

    def _update_style(self) -> None:
        if self._drawn_range != self._get_scale_range():
            self._drawn_range = self._get_scale_range()
            self.redraw_points(self.scene)


def _compute_common_range(scenes: Sequence[Scene], extra_values: Array) -> tuple[float, float]:
    ranges = np.array([compute_value_range(scene, extra_values) for scene in scenes])
    return float(ranges.min()), float(ranges.max())
