"""The layers of the training points and the test points."""

from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.collections import PathCollection

from knnviz.i18n import translate
from knnviz.plotting.layers.class_legend import get_legend_marker
from knnviz.plotting.legend import LegendEntry, create_gray_style, create_marker_entry
from knnviz.plotting.point_style import PointStyle

if TYPE_CHECKING:
    from knnviz.plotting.renderers.base import SceneRenderer


def draw_training_points(renderer: SceneRenderer) -> list[PathCollection]:
    scene = renderer.point_scene
    is_drawn = renderer.slice_filter.select_rows(scene.data)
    return renderer.scatter_points(scene.positions[is_drawn], scene.data.target[is_drawn], is_test=False)


def draw_test_points(renderer: SceneRenderer) -> list[PathCollection]:
    test_set = renderer.test_set
    assert test_set is not None
    return renderer.scatter_points(test_set.positions, test_set.target, is_test=True)


def create_test_entries(renderer: SceneRenderer) -> list[LegendEntry]:
    theme = renderer.theme
    style = replace(create_gray_style(theme), point_style=PointStyle.from_plot_style(renderer.plot_style))
    return [
        create_marker_entry(
            translate("test point"), get_legend_marker(style, 0, theme, hollow=True), theme.background
        )
    ]
