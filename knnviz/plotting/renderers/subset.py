"""The base class of the renderers that emphasize a subset of the training rows, and add their own layers."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from knnviz._typing import Array, Bools, Floats
from knnviz.mesh.scene import Scene
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.layers.glyphs import create_marker_collection
from knnviz.plotting.layers.regions import BOUNDARY_ZORDER, MAX_VECTOR_POINTS, NO_LEGEND
from knnviz.plotting.legend import LegendEntry, create_gray_style, create_marker_entry
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.style import PlotStyle

FAINT_WIDTH_SCALE = 0.75
FAINT_FACE_STRENGTH, FAINT_EDGE_STRENGTH = 0.35, 0.7
"""The fractions of the colors in a faint point. The rest is the background, since EPS has no alpha."""


class SubsetRenderer(ClassificationRenderer):
    """Draws the rows in the mask `is_selected` as usual. `draw_faint_points` is a layer for the others."""

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        is_selected: Bools,
        default_title: str,
        **options: Any,
    ) -> None:
        self.is_selected, self.default_title = is_selected, default_title
        super().__init__(ax, scene, plot_style, is_static=True, **options)

    def scatter_points(self, positions: Floats, target: Array, *, is_test: bool) -> list[PathCollection]:
        return super().scatter_points(positions[self.is_selected], target[self.is_selected], is_test=is_test)

    def create_faint_entry(self, label: str) -> LegendEntry:
        marker_style = self.get_faint_style(create_gray_style(self.theme), 0, self.theme.marker_size)
        return create_marker_entry(label, marker_style, self.theme.background)

    def get_faint_style(self, style: ClassStyle, code: int, width: float) -> dict[str, Any]:
        """Return the `scatter` keywords of an unselected point of the class `code`."""
        theme, color = self.theme, style.colors[code]
        face = tuple(mix_colors(theme.background, color, FAINT_FACE_STRENGTH))
        # Toward the foreground, so that the outline is visible on the fill of the same class.
        edge = tuple(
            mix_colors(theme.background, mix_colors(color, theme.foreground, 0.4), FAINT_EDGE_STRENGTH)
        )
        faint_style = style.with_point_options(s=None, color=None, facecolor=face, edgecolor=edge)
        return faint_style.get_marker_style(code, FAINT_WIDTH_SCALE * width)

    def _get_title_text(self) -> str:
        return self.default_title if self.plot_style.title is None else self.plot_style.title


def draw_faint_points(renderer: SubsetRenderer) -> list[Artist]:
    """Draw the unselected rows, as one collection per class."""
    scene, is_faint, artists = renderer.scene, ~renderer.is_selected, list[Artist]()
    for code in np.unique(scene.data.target[is_faint]).tolist():
        positions = np.unique(scene.positions[is_faint & (scene.data.target == code)], axis=0)
        marker_style = renderer.get_faint_style(renderer.style, code, renderer.marker_width)
        points = create_marker_collection(renderer.ax, positions, marker_style)
        points.set(zorder=BOUNDARY_ZORDER - 0.1, rasterized=bool(is_faint.sum() > MAX_VECTOR_POINTS))
        points.set(in_layout=False, label=NO_LEGEND)
        artists.append(renderer.ax.add_collection(points, autolim=False))
    return artists
