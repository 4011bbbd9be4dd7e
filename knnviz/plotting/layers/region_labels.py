"""Class names drawn on their regions, instead of a legend."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from knnviz._typing import Bools, Floats, Ints
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import Theme, get_font_size

GRID_SIZE = 160
"""The number of candidate label positions along each axis."""
MIN_COMPONENT_AREA = 0.006
"""A detached region gets a label too if it covers more than this fraction of the axes."""
NEAREST_POINT_COUNT = 7
"""Without regions, most of this many points nearest to a label must be of its class."""


def draw_region_labels(renderer: SceneRenderer) -> tuple[list[Text], bool]:
    """Label each class inside its region, near its points but not over any, and on its large components.

    Returns the labels, and whether every class has such an unobstructed position.
    """
    ax, scene = renderer.ax, renderer.visible_scene
    ax.apply_aspect()
    to_axes = ax.transScale + ax.transLimits
    indices = np.arange(GRID_SIZE)
    centers = indices + 0.5
    # The data coordinates of the grid: each column's x, and each row's y.
    coordinates = to_axes.inverted().transform(np.column_stack([centers / GRID_SIZE] * 2))
    points = to_axes.transform(scene.positions) * GRID_SIZE
    is_in_view = ((points >= 0) & (points <= GRID_SIZE)).all(axis=1)
    points, target = points[is_in_view], scene.data.target[is_in_view]
    occupancy, codes = _count_points(points).clip(max=1), None
    if renderer.has_regions:
        columns, rows = (
            scene.mesh.to_cell_coordinates(index, coordinates[:, index]).astype(int).clip(0, count - 1)
            for index, count in enumerate((scene.mesh.nx, scene.mesh.ny))
        )
        codes = scene.regions.codes[np.ix_(rows, columns)]
    # In pixels, for a marker and the label's frame.
    padding = (renderer.marker_width + 0.6 * get_font_size()) * ax.figure.dpi / 72
    labels, all_unobstructed = [], True
    for code in range(len(renderer.style)):
        region = np.full(occupancy.shape, code in target) if codes is None else codes == code
        components = _find_components(region, points[target == code], include_detached=renderer.is_static)
        for rank, (component, (x, y)) in enumerate(components):
            label = _create_label(ax, code, renderer.style, renderer.theme)
            size = np.add(label.get_window_extent().size, padding)
            radii = np.rint(size / ax.bbox.size * GRID_SIZE / 2).astype(int)
            overlap = _apply_box_filter(occupancy, radii)
            outside_fraction = _apply_box_filter(1.0 - component, radii)
            is_free = component & (overlap == 0) & (outside_fraction < 0.4)
            distance = np.hypot(centers - x, centers[:, None] - y) / GRID_SIZE
            cost = 9 * ~is_free + 9 * overlap + 2 * outside_fraction + distance
            row, column = divmod(int(cost.argmin()), GRID_SIZE)
            if rank > 0 and not is_free[row, column]:
                label.remove()
                continue
            all_unobstructed &= bool(is_free[row, column])
            if codes is None:
                nearest = np.hypot(*(points - centers[[column, row]]).T).argsort()[:NEAREST_POINT_COUNT]
                all_unobstructed &= bool(np.mean(target[nearest] == code) > 0.5)
            label.set_position((coordinates[column, 0], coordinates[row, 1]))
            occupancy[np.ix_(abs(indices - row) < radii[1], abs(indices - column) < radii[0])] = 9
            labels.append(label)
    return labels, all_unobstructed


def _find_components(region: Bools, points: Floats, *, include_detached: bool) -> Iterator[tuple[Bools, Any]]:
    """Yield the mask and center (x, y) of connected components of `region`, shape (GRID_SIZE, GRID_SIZE).

    The first is the one that contains most of `points`. With `include_detached`, other large ones follow.
    """
    from scipy import ndimage

    component_ids, _ = ndimage.label(region)
    areas = np.bincount(component_ids.ravel())
    point_counts = np.bincount(component_ids.ravel(), _count_points(points).ravel())
    main_id = int((point_counts + areas / region.size)[1:].argmax()) + 1 if region.any() else -1
    if len(points) or region.any():
        center = np.median(points if len(points) else np.argwhere(region)[:, ::-1], axis=0)
        yield component_ids == main_id, center
    if include_detached:
        for component_id in np.flatnonzero(areas > MIN_COMPONENT_AREA * region.size):
            if component_id not in (0, main_id):
                mask = component_ids == component_id
                yield mask, np.argwhere(mask).mean(axis=0)[::-1]


def _count_points(points: Floats) -> Floats:
    """Return the number of `points` in each grid cell, shape (GRID_SIZE, GRID_SIZE)."""
    return np.histogram2d(points[:, 1], points[:, 0], GRID_SIZE, [(0, GRID_SIZE)] * 2)[0]


def _create_label(ax: Axes, code: int, style: ClassStyle, theme: Theme) -> Text:
    color = style.colors[code]
    box = {"boxstyle": "round,pad=0.22", "fc": theme.background, "ec": tuple(color), "lw": theme.line_width}
    label = ax.text(0, 0, "", ha="center", va="center", size=get_font_size(), weight="bold", bbox=box)
    label.set(color=tuple(mix_colors(color, theme.foreground, 0.65)), in_layout=False)
    return set_literal_text(label, style.names[code], width=16)


def _apply_box_filter(cost: Floats, radii: Ints) -> Floats:
    """Return the mean of `cost` in a box around each cell. Cells outside the grid have a prohibitive cost."""
    x_radius, y_radius = radii
    padded = np.pad(cost, ((y_radius + 1, y_radius), (x_radius + 1, x_radius)), constant_values=99)
    integral_image = padded.cumsum(0).cumsum(1)
    height, width = 2 * y_radius + 1, 2 * x_radius + 1
    row_sums = integral_image[height:] - integral_image[:-height]
    return (row_sums[:, width:] - row_sums[:, :-width]) / (height * width)
