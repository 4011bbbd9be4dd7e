"""The layers that mark points: rings for misclassified ones, and crosses where a projection disagrees."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist

from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.layers.mark_collection import MarkCollection
from knnviz.plotting.layers.points import get_cross_style, get_ring_style
from knnviz.plotting.legend import LegendEntry, create_marker_entry

if TYPE_CHECKING:
    from knnviz.plotting.renderers.base import SceneRenderer

LEGEND_MARKER_SCALE = 0.8


def draw_misclassified(renderer: SceneRenderer) -> list[Artist]:
    """Draw a ring around each misclassified point, omitting the training points if they are hidden."""
    scene, test_set = renderer.scene, renderer.test_set
    is_drawn = renderer.slice_filter.select_rows(scene.data) & renderer.plot_style.points
    positions = scene.positions[scene.misclassified & is_drawn]
    if test_set:
        positions = np.vstack([positions, test_set.positions[test_set.is_misclassified]])
    return [MarkCollection(renderer.ax, positions, get_ring_style(renderer.marker_width, renderer.theme))]


def create_misclassified_entries(renderer: SceneRenderer) -> list[LegendEntry]:
    theme = renderer.theme
    ring_style = get_ring_style(LEGEND_MARKER_SCALE * theme.marker_size, theme)
    return [create_marker_entry(translate("misclassified"), ring_style, theme.background)]


def is_disagreement_enabled(scene: Scene, disagreement: bool | None) -> bool:
    """Resolve the `disagreement` option: None enables the layer if the scene's agreement is low."""
    is_requested = scene.has_low_agreement if disagreement is None else disagreement
    return bool(is_requested) and scene.disagrees is not None


def draw_disagreement(renderer: SceneRenderer) -> list[Artist]:
    """Draw a cross on each point whose prediction in the projection differs from the model's."""
    scene, theme = renderer.scene, renderer.theme
    # A colormap may include the foreground color, so the crosses on a surface get a halo.
    halo_color = theme.background if renderer.is_regression else None
    positions = scene.positions[renderer.slice_filter.select_rows(scene.data) & np.asarray(scene.disagrees)]
    return [MarkCollection(renderer.ax, positions, get_cross_style(renderer.marker_width, theme), halo_color)]


def create_disagreement_entries(renderer: SceneRenderer) -> list[LegendEntry]:
    theme = renderer.theme
    cross_style = get_cross_style(LEGEND_MARKER_SCALE * theme.marker_size, theme)
    return [create_marker_entry(translate("map disagrees"), cross_style, theme.background)]
