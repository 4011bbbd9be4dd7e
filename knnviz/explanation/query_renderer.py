"""A map with one query on it, and with limits at which the query's neighbors are visible."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from knnviz._typing import Floats, Ints
from knnviz.explanation.limit_fitter import LimitFitter
from knnviz.explanation.neighbor_layer import ExplanationStep, NeighborLayer
from knnviz.explanation.overview_inset import OverviewInset
from knnviz.explanation.query_extent import compute_full_extent, compute_zoom_extent, extend_to_square
from knnviz.explanation.style import ExplanationStyle
from knnviz.explanation.table_renderer import MAX_BARS
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import frame_positions
from knnviz.mesh.specs import MeshSpec
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.layers import LAYERS
from knnviz.plotting.layers.points import compute_marker_width
from knnviz.plotting.layers.stack_legend import create_stack_entries
from knnviz.plotting.layout import get_engine
from knnviz.plotting.renderers.artists import ArtistMapping
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle

DEFAULT_MARGIN = 0.08
MAX_MARKER_FRACTION = 1 / 42
"""The limit on `Theme.marker_size`, as a fraction of the side of a square with the map's area."""
MAX_NEIGHBORS_FOR_RUNNERS_UP = 7
"""With more neighbors than this, spokes to the runners-up would clutter the map."""


class QueryRenderer:
    """Draws a scene whose limits include all `query_results`, and displays one of them at a time.

    It zooms in only if there is a single result. `query_positions` overrides the projection for the
    queries that it contains, by ``query.tobytes()``. `has_tally` is whether all frames show the votes.
    """

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        query_results: Sequence[QueryResult],
        style: ExplanationStyle,
        query_positions: Mapping[bytes, Floats],
        *,
        has_tally: bool = False,
    ) -> None:
        self.ax, self.scene = ax, scene
        self._query_positions = query_positions
        self._excluded_row = query_results[0].excluded_row
        projection, is_path = scene.projection, len(query_results) > 1
        self._is_1d = projection.is_1d
        self.is_projected = bool(projection.description or projection.band_counts) or not (
            self._is_1d or projection.is_identity
        )

        full_extent, zoom_extent = self._compute_extents(query_results, style)
        scales = {style.mesh.xscale or ax.get_xscale(), style.mesh.yscale or ax.get_yscale()}
        has_free_shape = not (plot_style.figsize or plot_style.aspect or self._is_1d) and scales == {"linear"}
        if zoom_extent is not None and has_free_shape:  # With `figsize`, a `LimitFitter` selects the shape.
            zoom_extent = extend_to_square(zoom_extent)
        self.scene = scene = self._apply_extent(
            full_extent if zoom_extent is None else zoom_extent, style.mesh
        )
        if plot_style.title is None:
            plot_style = replace(plot_style, title=scene.title)
        can_omit_legend = has_tally and plot_style.figsize and plot_style.legend is None
        if zoom_extent is not None and plot_style.legend in (None, "regions"):
            plot_style = replace(plot_style, legend=True)  # Most regions, and their labels, are out of view.
        has_regions = style.regions
        if has_regions is None:
            has_regions = self.is_projected or is_path or _has_vote_layer(plot_style)
        renderer_class = RegressionRenderer if scene.classes is None else ClassificationRenderer
        neighbor_rows = np.concatenate([result.rows[: result.neighbor_count] for result in query_results])
        renderer = renderer_class(
            ax,
            scene,
            plot_style,
            regions=has_regions,
            is_static=True,
            autoscale=False,
            pinned_rows=neighbor_rows,
        )
        self.theme, self.artists = renderer.theme, ArtistMapping(renderer)
        self.style = renderer.style if isinstance(renderer, ClassificationRenderer) else None

        self.needs_stack_note = False
        """Whether the legend's entry for coincident points was removed."""
        if can_omit_legend:
            self._remove_redundant_legend(renderer)

        self._visible_rows = np.arange(len(scene.data))
        self._update_visible_points(renderer)
        self._draw_query: Callable[[], None] | None = None
        renderer.view_callbacks.append(partial(self._update_view, renderer))
        self.overview = (
            None if zoom_extent is None else OverviewInset(ax, scene, full_extent, self.theme, self.style)
        )
        self._update_overview(renderer)
        if engine := get_engine(ax.figure):
            if plot_style.figsize and style.mesh.xlim is None and style.mesh.ylim is None:
                is_centered = zoom_extent is not None and (zoom_extent != full_extent).all()
                LimitFitter(ax, can_crop=bool(is_centered)).register_with(engine)
            engine.callbacks.append(partial(self._adapt_to_layout, renderer))

        is_small = query_results[0].neighbor_count <= MAX_NEIGHBORS_FOR_RUNNERS_UP
        self._shows_runners_up = is_small and not is_path and not self.is_projected
        self.layer = NeighborLayer(ax, self.theme, renderer.marker_width, projected=self.is_projected)
        self.layer.is_1d = self._is_1d
        if has_regions and scene.classes is None and not self._is_1d:
            self.layer.add_halos()

    @property
    def animated_artists(self) -> list[Artist]:
        return self.layer.artists

    def set_query(self, query_result: QueryResult, indices: Ints, step: ExplanationStep) -> None:
        """Display a query at `step`. `indices` are the table's rows, which determine the runners-up."""
        color: Any = self.theme.background
        if self.style is not None:
            color = tuple(self.style.colors[query_result.winner])
        runner_up_count = (
            max(indices.max() + 1 - query_result.neighbor_count, 0) if self._shows_runners_up else 0
        )
        positions, query_position = self.scene.positions, self.project_query(query_result)
        self._draw_query = partial(
            self.layer.set_query, query_result, positions, query_position, color, step, runner_up_count
        )
        self._draw_query()

    def project_query(self, query_result: QueryResult) -> Floats:
        """Return the map position of a query, shape (2,). On a regression curve, y is its prediction."""
        projection, point = self.scene.projection, query_result.point
        if query_result.model.classes is None and self._is_1d:
            return np.array([projection.project(point[None])[0, 0], query_result.winner])
        if query_result.excluded_row is not None:
            return self.scene.positions[query_result.excluded_row]
        position = self._query_positions.get(point.tobytes())
        return projection.project(point[None])[0] if position is None else position

    def _compute_extents(
        self, query_results: Sequence[QueryResult], style: ExplanationStyle
    ) -> tuple[Floats, Floats | None]:
        """Return the extent of the full map, and the zoomed extent or None."""
        positions, has_outline = self.scene.positions, not self.is_projected
        queries = [(query_result, self.project_query(query_result)) for query_result in query_results]
        full_extent, zoom_extent = compute_full_extent(positions, queries, has_outline=has_outline), None
        has_limits = style.mesh.xlim is not None or style.mesh.ylim is not None
        projection = self.scene.projection  # Bands are always shown in full, so only a numeric axis zooms.
        has_numeric_axis = len(projection.band_counts) < 2 - projection.is_1d
        if style.zoom is not False and has_numeric_axis and not has_limits and len(queries) == 1:
            [(query_result, query_position)] = queries
            row_count = query_result.neighbor_count
            if not query_result.radius:  # Neighbors at distance 0 define no scale, so add the next row.
                row_count = int(np.count_nonzero(query_result.distance == 0)) + 1
            zoom_extent = compute_zoom_extent(
                query_result,
                query_position,
                positions[query_result.rows[:row_count]],
                full_extent,
                has_outline=has_outline,
                force=bool(style.zoom),
                padding_factor=style.zoom_padding_factor,
            )
        full_extent = _clip_to_scales(full_extent, positions, style.mesh)
        return full_extent, None if zoom_extent is None else _clip_to_scales(
            zoom_extent, positions, style.mesh
        )

    def _apply_extent(self, extent: Floats, mesh_spec: MeshSpec) -> Scene:
        """Return a copy of the scene whose limits are `extent` plus a margin."""
        scene = frame_positions(self.scene, extent, mesh_spec.with_defaults(MeshSpec(margin=DEFAULT_MARGIN)))
        if self._is_1d and scene.classes is None:
            y_spec = MeshSpec(1, margin=DEFAULT_MARGIN, ylim=mesh_spec.ylim, yscale=mesh_spec.yscale)
            scene = replace(scene, ylim=y_spec.create_mesh(extent).ylim, yscale=y_spec.yscale)
        return scene

    def _remove_redundant_legend(self, renderer: SceneRenderer) -> None:
        """Remove a default legend if the tally shows all its classes, and a caption can replace the rest."""
        legend, plot_style = self.ax.get_legend(), renderer.plot_style
        if (
            not isinstance(renderer, ClassificationRenderer)
            or legend is None
            or len(renderer.style) > MAX_BARS
        ):
            return
        stack_entries = create_stack_entries(renderer.point_artists, self.theme)
        has_other_entries = len(renderer.get_legend_entries(classes=False)) > len(stack_entries)
        if not (has_other_entries or plot_style.legend_kws or plot_style.fill == "hatch"):
            legend.remove()
            self.needs_stack_note = bool(stack_entries)

    def _adapt_to_layout(self, renderer: SceneRenderer) -> None:
        """Scale the markers and lines down if they are too large for the final size of the axes."""
        side = np.prod(self.ax.bbox.size) ** 0.5 * 72 / self.ax.figure.dpi
        scale = min(MAX_MARKER_FRACTION * side / self.theme.marker_size, 1)
        marker_size, line_width = scale * self.theme.marker_size, scale**0.5 * self.theme.line_width
        if renderer.plot_style.figsize and abs(marker_size / renderer.theme.marker_size - 1) > 0.02:
            renderer.theme = replace(self.theme, marker_size=marker_size, line_width=line_width)
            self._visible_rows = np.array([-1])  # Forces a redraw.
        self._update_view(renderer)
        if renderer.plot_style.figsize:
            self.layer.resize_markers(renderer.theme, renderer.marker_width)

    def _update_view(self, renderer: SceneRenderer) -> None:
        """Redraw the visible points, and the query, whose outline may be closed just outside the limits."""
        self._update_visible_points(renderer)
        self._update_overview(renderer)
        if self._draw_query:
            self._draw_query()

    def _update_overview(self, renderer: SceneRenderer) -> None:
        if self.overview:
            self.overview.update_bounds(self.scene.positions[self._visible_rows], renderer.marker_width)

    def _update_visible_points(self, renderer: SceneRenderer) -> None:
        """Draw only the rows within the limits, except the query's, with a marker size for their count."""
        scene, (low, high) = self.scene, np.sort(self.ax.viewLim.get_points(), axis=0)
        is_visible = ((scene.positions >= low) & (scene.positions <= high)).all(axis=1)
        is_visible &= renderer.slice_filter.select_rows(scene.data)
        rows = np.flatnonzero(is_visible & (np.arange(len(is_visible)) != self._excluded_row))
        if np.array_equal(rows, self._visible_rows):
            return
        self._visible_rows = rows
        renderer.marker_width = compute_marker_width(len(rows), renderer.theme, renderer.plot_style)
        visible_scene = replace(scene, data=scene.data.take_rows(rows), positions=scene.positions[rows])
        with self.theme.apply_rc():
            renderer.redraw_points(visible_scene)


def _has_vote_layer(plot_style: PlotStyle) -> bool:
    """Return whether an option is set that styles the regions or displays votes, and so implies them."""
    has_region_style = plot_style.fill is not True or bool(plot_style.boundary_kws) or plot_style.voronoi
    return has_region_style or any(
        getattr(plot_style, layer.option)
        for layer in LAYERS
        if layer.needs_model and layer.classification_only
    )


def _clip_to_scales(extent: Floats, positions: Floats, mesh_spec: MeshSpec) -> Floats:
    """Replace each bound of `extent` that `xscale` or `yscale` cannot display with that of `positions`."""
    extent = extent.copy()
    for axis, parameter in enumerate(("xscale", "yscale")):
        scale = AxisScale.from_option(parameter, getattr(mesh_spec, parameter))
        for corner, data_bound in enumerate((positions[:, axis].min(), positions[:, axis].max())):
            if scale.count_invalid(extent[[corner], axis]):
                extent[corner, axis] = data_bound
    return extent
