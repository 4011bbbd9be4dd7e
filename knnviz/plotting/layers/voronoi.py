"""The layer of the Voronoi cells: the lines at which the nearest training point changes."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist

from knnviz._typing import Floats
from knnviz.i18n import translate, use_language
from knnviz.mesh.grid import DEFAULT_RESOLUTION, Mesh
from knnviz.mesh.voronoi import (
    compute_cell_ids,
    compute_straight_edges,
    estimate_cell_ids,
    get_neighbor_model,
)
from knnviz.plotting.layers.boundary import create_line_entry, draw_line
from knnviz.plotting.layers.geometry import MIN_SMOOTHED_RESOLUTION, trace_boundaries
from knnviz.plotting.layers.outlines import Outlines
from knnviz.plotting.layers.regions import TIES_ZORDER, stretch_if_1d
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.theme import Theme
from knnviz.plotting.viewport import get_viewport

if TYPE_CHECKING:
    from knnviz.plotting.renderers.base import SceneRenderer

MIN_RESOLUTION = 256
"""The edges of a coarser mesh would be visible in the lines."""

_edge_cache: WeakKeyDictionary[SceneRenderer, tuple[Any, Mesh, Floats, Outlines]] = WeakKeyDictionary()
"""The last fit, mesh and edges of each renderer. The frames of a sweep over k all have the same."""


def draw_voronoi(renderer: SceneRenderer) -> list[Artist]:
    """Draw the edges of the cells within the viewport, beneath the decision boundary."""
    scene, mesh, outlines = renderer.visible_scene, renderer.visible_scene.mesh, None
    # Tracing takes too long for the frames of a drag, and cannot resolve rays near their origin.
    has_rays = scene.params and scene.params.is_angular
    is_linear = all(scale.is_linear for scale in get_viewport(renderer.ax).scales)
    uses_segments = is_linear and (has_rays or _is_coarse(renderer))
    edges = compute_straight_edges(scene.knn_model, mesh, scene.projection) if uses_segments else None
    if edges is None:
        vertices, outlines = _trace_edges(renderer)
        density = len(vertices) / sum(outlines.mesh.shape)
    else:
        vertices, limits = (
            np.insert(edges, 2, np.nan, axis=1).reshape(-1, 2),
            np.array([mesh.xlim, mesh.ylim]),
        )
        density = (np.ptp(edges.clip(*limits.T), axis=1) / np.ptp(limits, axis=1)).sum() / 2
    # Dense edges get a thinner line, which would otherwise hide the regions.
    line_style = _get_line_style(renderer.theme, float(np.interp(density, [15, 100], [1, 0.35])))
    line = draw_line(renderer.ax, vertices, gid="voronoi", zorder=TIES_ZORDER + 0.1, **line_style)
    if outlines is not None:
        line.set_outlines(outlines)
    return [stretch_if_1d(renderer, line)]


def create_voronoi_entries(renderer: SceneRenderer) -> list[LegendEntry]:
    with use_language(renderer.plot_style.language):
        return [create_line_entry(translate("Voronoi cell"), _get_line_style(renderer.theme), renderer.theme)]


def _is_coarse(renderer: SceneRenderer) -> bool:
    """Return whether `set_scene` has coarsened the mesh, as the explorer does during a drag."""
    mesh = renderer.scene.mesh
    return renderer.visible_scene.mesh.nx < mesh.nx and not mesh.has_fixed_step


def _trace_edges(renderer: SceneRenderer) -> tuple[Floats, Outlines]:
    scene, (xlim, ylim, (xscale, yscale)) = renderer.visible_scene, get_viewport(renderer.ax)
    tile_model = get_neighbor_model(scene.predictor, scene.projection)
    is_coarse = _is_coarse(renderer)
    min_resolution = MIN_SMOOTHED_RESOLUTION if is_coarse else MIN_RESOLUTION
    nx, ny = np.clip([scene.mesh.nx, scene.mesh.ny], min_resolution, 2 * DEFAULT_RESOLUTION).tolist()
    if scene.projection.is_1d:
        mesh = Mesh(xlim, (0, 1), resolution=(nx, 1), xscale=xscale)
    else:
        mesh = Mesh(xlim, ylim, resolution=(nx, ny), xscale=xscale, yscale=yscale)
    fit, cached = tile_model.model.unique_points, _edge_cache.get(renderer)
    if cached is None or cached[0] is not fit or cached[1] != mesh:
        cell_ids = estimate_cell_ids(tile_model.model, mesh, scene.projection) if is_coarse else None
        if cell_ids is None:
            cell_ids = compute_cell_ids(tile_model, mesh, scene.projection)
        cached = _edge_cache[renderer] = fit, mesh, trace_boundaries(cell_ids, mesh), Outlines(cell_ids, mesh)
    return cached[2:]


def _get_line_style(theme: Theme, width_scale: float = 1) -> dict[str, Any]:
    color, width = theme.get_gray(0.6), 0.6 * width_scale * theme.line_width
    return {"color": color, "linewidth": width, "linestyle": "-"}
