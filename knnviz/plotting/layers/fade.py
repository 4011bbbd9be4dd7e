"""The layer that fades the areas far from every training point, where the model was never checked."""

from copy import copy
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.mesh.scales import DOMAIN_DESCRIPTIONS
from knnviz.mesh.scene import Scene
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.layers.mark_collection import supports_transparency
from knnviz.plotting.layers.regions import BOUNDARY_ZORDER, MARKS_ZORDER, MAX_VECTOR_POINTS, NO_LEGEND
from knnviz.plotting.viewport import MAX_EQUAL_ASPECT_RATIO, Viewport, get_viewport

if TYPE_CHECKING:
    from knnviz.plotting.renderers.base import SceneRenderer

FADE_OPACITY = 0.7
MIN_RADIUS, MAX_RADIUS = 0.03, 0.2
"""The bounds of the radius around a point that is not faded, as fractions of the extent of all points."""
KERNEL_SHARPNESS = 5.0
"""A point contributes exp(-KERNEL_SHARPNESS * d²) at a distance of d radii. Less gives a smoother edge."""
BINS_PER_RADIUS = 8
GRID_SIZE = 200
"""The number of samples of the distance along each axis."""


def is_fade_enabled(scene: Scene, fade: bool | None) -> bool:
    """Resolve the `fade` option: None enables the layer for an embedding."""
    if fade and scene.projection.is_1d:
        raise InputError(
            t"{Parameter('fade', True)} requires a map with two axes; got a plot of one feature",
            parameter="fade",
        )
    return scene.projection.is_embedding if fade is None else fade


def draw_fade(renderer: SceneRenderer) -> list[Artist]:
    """Cover the distant regions and boundaries with a translucent polygon in the background color."""
    ax, positions = renderer.ax, renderer.scene.positions
    for other in takewhile(lambda other: other is not renderer, find_renderers([ax])):
        if other.has_layer("fade") and np.array_equal(other.scene.positions, positions):
            return []  # For several models in one Axes: a second overlay would hide their boundaries.
    # With many points, the boundary is drawn above them.
    boundary_zorder = MARKS_ZORDER if len(positions) > MAX_VECTOR_POINTS else BOUNDARY_ZORDER
    overlay = _FadeOverlay(compute_fade_path(positions, get_viewport(ax)), linewidth=0, snap=False)
    overlay.set(facecolor=renderer.theme.background, edgecolor="none")
    overlay.set(zorder=boundary_zorder + 0.005, in_layout=False, gid="fade", label=NO_LEGEND)
    return [ax.add_artist(overlay)]


def compute_fade_path(positions: Floats, viewport: Viewport) -> Path:
    """Return the part of `viewport` that is far from `positions`, shape (n, 2), in data coordinates.

    The radius is the spacing that the points would have on a square lattice. It does not depend on the
    limits, so a zoom shows the same area in more detail.
    """
    scales = viewport.scales
    for index, scale in enumerate(scales):
        if scale.name in DOMAIN_DESCRIPTIONS:  # The scale may have been set after the data was validated.
            values = positions[:, index]
            positions = positions[(values > 0) & ((values < 1) | (scale.name == "log"))]
    if not len(positions):
        return Path(np.empty((0, 2)))
    scaled = np.array([scale.to_scaled(values) for scale, values in zip(scales, positions.T, strict=True)])
    limits = np.array([scale.to_scaled(bounds) for scale, bounds in zip(scales, viewport[:2], strict=True)])
    origin, extents = scaled.min(axis=1, keepdims=True), np.ptp(scaled, axis=1, keepdims=True)
    extents = np.where(extents > 0, extents, np.ptp(limits, axis=1, keepdims=True))
    is_linear = all(scale.is_linear for scale in scales)
    if is_linear and extents.max() <= MAX_EQUAL_ASPECT_RATIO * extents.min():  # As for the default aspect.
        extents[:] = extents.max()
    radii = extents * np.clip(len(positions) ** -0.5, MIN_RADIUS, MAX_RADIUS)

    x, y, distances = _sample_distances((scaled - origin) / radii, (limits - origin) / radii)
    [vertices], [codes] = contour_generator(x, y, distances, fill_type="ChunkCombinedCode").filled(1, np.inf)  # type: ignore[misc]
    if vertices is None:
        return Path(np.empty((0, 2)))
    columns = zip(scales, origin + radii * vertices.T, strict=True)
    return Path(np.column_stack([scale.to_data(values) for scale, values in columns]), codes)


def _sample_distances(points: Floats, limits: Floats) -> tuple[Floats, Floats, Floats]:
    """Return x, y and the smoothed distance to the nearest point, shape (len(y), len(x)), in radii.

    `points` has shape (2, n) and is nonnegative; `limits` has one row per axis. The distance is a soft
    minimum: a sum of Gaussians, which is separable, and so costs two matrix products for any n.
    """
    bins = np.rint(points * BINS_PER_RADIUS).astype(int)
    occupancy = np.zeros(bins.max(axis=1) + 1)
    occupancy[*bins] = 1
    samples, kernels = [], []
    for (low, high), bin_count in zip(limits, occupancy.shape, strict=True):
        # Sample only near the points, so that a wide viewport does not make the grid coarser.
        start, stop = np.clip([-2, bin_count / BINS_PER_RADIUS + 2], low, high)
        padding = 0.01 * (high - low)  # Puts the antialiased outer edge outside the axes.
        samples.append(np.unique([low - padding, *np.linspace(start, stop, GRID_SIZE), high + padding]))
        offsets = samples[-1][:, None] - np.arange(bin_count) / BINS_PER_RADIUS
        # The bound prevents subnormal products, which are slow.
        kernels.append(np.exp(-KERNEL_SHARPNESS * np.minimum(offsets**2, 9)))
    sums = kernels[1] @ occupancy.T @ kernels[0].T
    return samples[0], samples[1], np.sqrt(np.maximum(-np.log(sums), 0) / KERNEL_SHARPNESS)


class _FadeOverlay(PathPatch):
    """A patch that is drawn with `FADE_OPACITY`, unless it has an `alpha` or the output is PostScript.

    Its own color is opaque, since a translucent artist would make the PostScript of the map a raster image.
    """

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        overlay = copy(self)  # A copy has no `stale_callback`.
        if self.get_alpha() is None and supports_transparency(renderer):
            overlay.set_alpha(FADE_OPACITY)
        PathPatch.draw(overlay, renderer)
        self.stale = False
