"""Synchronization of the explorer's map and query artists with its state."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch

from knnviz._typing import Floats
from knnviz.explanation.neighbor_layer import NeighborLayer
from knnviz.explorer.coarsening import CoarseningController
from knnviz.explorer.state import ExplorerState
from knnviz.explorer.tied_regions import cache_tied_regions
from knnviz.mesh.scene import Scene
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.layers import LAYERS
from knnviz.plotting.layers.points import draw_points
from knnviz.plotting.layers.stacks import StackArtist
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.style import PlotStyle

MAX_POINTS_FOR_DISTANCE_LABELS = 40
"""With more points in view, distance labels would cover the neighbors."""


class MapRenderer(ClassificationRenderer):
    """A renderer whose layers can change. The legend omits the Voronoi layer, which its switch names."""

    def __init__(self, ax: Axes, scene: Scene, plot_style: PlotStyle, **options: Any) -> None:
        super().__init__(ax, scene, replace(plot_style, voronoi=False), **options)
        self._fixed_layers = self.layers

    @property
    def shade_levels(self) -> dict[float, str]:
        """A continuous scale, since the legend stays while k and the weights change."""
        return self.scene.get_confidence_levels()

    def select_layers(self, *, has_model: bool, voronoi: bool) -> None:
        """Select what the next `set_scene` draws. Without a model, there are no regions."""
        if voronoi != self.plot_style.voronoi:
            self.plot_style = replace(self.plot_style, voronoi=voronoi)
        self.has_regions = has_model
        self.layers = [
            layer
            for layer in LAYERS
            if (voronoi if layer.option == "voronoi" else layer in self._fixed_layers)
            and (has_model or not layer.needs_model)
        ]

    def _draw_predictions(self) -> Artist:
        if self.has_layer("hatch_ties"):
            cache_tied_regions(self.visible_scene)
        return super()._draw_predictions()


class InteractiveRenderer:
    """Updates the map of `renderer` from `state`, and draws the query and its neighbors on it."""

    def __init__(self, renderer: ClassificationRenderer, state: ExplorerState) -> None:
        self.renderer, self.state, self.ax = renderer, state, renderer.ax
        is_embedding = state.scene.projection.is_embedding
        self._controller = CoarseningController(max(state.scene.mesh.shape), is_slow=is_embedding)
        self._has_query = True
        self._coarsening = 1
        layer = NeighborLayer(self.ax, renderer.theme, renderer.marker_width, projected=not state.is_editable)
        layer.is_1d = state.scene.projection.is_1d
        # The query marker must not cover the point that the user is about to drag.
        layer.query_marker.set_sizes(layer.query_marker.get_sizes() / 2)
        self.neighbor_layer = layer

    @property
    def map_artists(self) -> list[Artist]:
        """The artists in the axes other than those of the query, sorted by zorder."""
        ax, query_artists = self.ax, self.neighbor_layer.artists
        # Agg would render the hatch pattern of an empty patch.
        patches = [item for item in ax.patches if not isinstance(item, PathPatch) or len(item.get_path())]
        artists = [*ax.collections, *ax.lines, *patches, *ax.texts, *ax.spines.values()]
        return sorted((artist for artist in artists if artist not in query_artists), key=Artist.get_zorder)

    def update_map(self, *, allow_coarse: bool) -> bool:
        """Recompute the map if it is stale, or if it is coarse and must not be. Return whether it was."""
        renderer, state = self.renderer, self.state
        assert isinstance(renderer, MapRenderer)
        previous_scene, scene = renderer.scene, state.scene
        is_current = scene is previous_scene and state.has_voronoi == renderer.plot_style.voronoi
        if is_current and renderer.is_view_current and (allow_coarse or self._coarsening == 1):
            return False
        self._coarsening = self._controller.factor if allow_coarse else 1
        renderer.select_layers(has_model=state.has_model, voronoi=state.has_voronoi)
        renderer.set_scene(scene, self._coarsening)
        if scene.data.target is not previous_scene.data.target:
            renderer.redraw_points(scene)
        elif scene.data is not previous_scene.data:
            _move_markers(renderer, previous_scene.positions)
        return True

    def record_frame_time(self, seconds: float) -> None:
        """Record the CPU time of a frame in which the map was recomputed."""
        self._controller.record_frame(seconds, self._coarsening)

    def update_query(self, position: Floats | None) -> QueryResult | None:
        """Draw the query at `position`, shape (2,), and return its result. None removes the query."""
        layer = self.neighbor_layer
        had_query, self._has_query = self._has_query, position is not None
        if position is None:
            if had_query:
                layer.clear_query()
            return None
        query_result, positions = self.state.query_position(position), self.state.scene.positions
        layer.set_query(
            query_result, positions, position, tuple(self.renderer.style.colors[query_result.winner])
        )
        pixels = self.ax.transData.transform(positions)
        if self.ax.bbox.count_contains(pixels) > MAX_POINTS_FOR_DISTANCE_LABELS:
            layer.spoke_labels.clear_labels()
        return query_result


def _move_markers(renderer: ClassificationRenderer, previous_positions: Floats) -> None:
    """Update only the markers of moved points. Recreating all markers takes a tenth of the frame time."""
    scene, positions = renderer.scene, renderer.scene.positions
    for row in np.flatnonzero((positions != previous_positions).any(axis=1)):
        collections = renderer.point_artists
        all_offsets = [np.asarray(collection.get_offsets()) for collection in collections]
        masks = [(offsets == previous_positions[row]).all(axis=1) for offsets in all_offsets]
        joins_stack = any((offsets == positions[row]).all(axis=1).any() for offsets in all_offsets)
        indices = [index for index, mask in enumerate(masks) if mask.any()]
        if joins_stack or len(indices) != 1 or isinstance(collections[indices[0]], StackArtist):
            renderer.redraw_points(scene)  # The glyph of a stack changes.
            return
        [index] = indices
        collection, remaining_offsets = collections[index], all_offsets[index][~masks[index]]
        if collection is collections[-1] and not len(remaining_offsets):
            collection.set_offsets(positions[[row]])
            continue
        # A separate collection, added last, keeps the dragged point above the other single points.
        collection.set_offsets(remaining_offsets)
        if not len(remaining_offsets):
            collections.pop(index).remove()
        renderer.point_artists += draw_points(
            renderer.ax, positions[[row]], scene.data.target[[row]], renderer.style, renderer.marker_width
        )
