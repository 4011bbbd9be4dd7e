"""Scatter collections for points, and for the rings and crosses that mark points."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from matplotlib.artist import allow_rasterization
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap
from matplotlib.transforms import IdentityTransform

from knnviz._typing import Floats, Ints
from knnviz.plotting.layers.glyphs import PointCollection, create_marker_collection
from knnviz.plotting.layers.position_groups import PositionGroups
from knnviz.plotting.layers.regions import MARKS_ZORDER, MAX_VECTOR_POINTS, NO_LEGEND, POINTS_ZORDER
from knnviz.plotting.layers.stack_layout import compute_enclosing_diameters
from knnviz.plotting.layers.stacks import GetMarker, StackArtist, Stacks, find_stacks, is_rare
from knnviz.plotting.matplotlib_adapter import set_collection_sizes
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.point_style import PointStyle, get_marker_path
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme

BATCH_COUNT = 48
MIN_VISIBLE_WIDTH = 3.5


class ValueColors(Protocol):
    """A color scale for the points of a regression."""

    @property
    def cmap(self) -> Colormap: ...

    @property
    def edges(self) -> Floats:
        """The outline colors of light and of dark points."""

    def to_levels(self, values: Floats) -> Any:
        """Each value's index in `cmap`."""


def compute_marker_width(count: int, theme: Theme, plot_style: PlotStyle | None = None) -> float:
    """Return the marker width in points: that of `scatter_kws`, or the default for `count` points."""
    explicit_width = PointStyle.from_plot_style(plot_style).width if plot_style else None
    return explicit_width or theme.marker_size * _compute_marker_scale(count)


def draw_points(
    ax: Axes, positions: Floats, codes: Ints, style: ClassStyle, width: float, *, hollow: bool = False
) -> list[PathCollection]:
    """Scatter points in their classes' colors and markers, `width` points wide.

    Points at one position become one glyph with their count. Hollow ones enclose any point that is already
    drawn at their position. The image does not depend on the order of the rows.
    """
    occupied = _get_drawn_positions(ax) if hollow else None
    groups = PositionGroups.from_positions(positions, occupied)
    get_marker = partial(style.get_marker_style, hollow=hollow)
    widths = _compute_width_range(width, groups, style.point_style)
    batches = _Batches(get_marker, max(width, min(widths[1], MIN_VISIBLE_WIDTH)), np.bincount(codes))
    layer_style = _get_layer_style(style.point_style, len(codes))
    rows = groups.single_rows
    artists = _add_collections(
        ax, batches.create_collections(ax, positions[rows], codes[rows]), layer_style, is_test=hollow
    )
    if len(groups.counts):
        create_batches = partial(batches.create_collections, ax)
        stacks = Stacks(
            ax,
            positions,
            codes,
            groups,
            get_marker,
            create_batches,
            widths,
            background=style.background,
            hollow=hollow,
            occupied=occupied,
        )
        artists += _add_stacks(stacks, style.point_style, is_test=hollow)
    return artists


def draw_value_points(
    ax: Axes,
    positions: Floats,
    values: Floats,
    style: ValueColors,
    width: float,
    *,
    is_test: bool = False,
    point_style: PointStyle | None = None,
) -> list[PathCollection]:
    """`draw_points` for a regression: circles, or squares if `is_test`. A stack has its mean's color."""
    occupied = _get_drawn_positions(ax) if is_test else None
    groups = PositionGroups.from_positions(positions, occupied)
    point_style = point_style or PointStyle()
    shape = "o" if point_style.marker is None else point_style.marker
    if is_test:
        shape = "D" if shape == "s" else "s"
    get_marker = partial(_get_value_marker, style, point_style, shape)
    levels, rows = style.to_levels(values), groups.single_rows
    layer_style = _get_layer_style(point_style, len(values))
    create_batches = partial(_create_value_collections, ax, get_marker, width)
    artists = _add_collections(
        ax, create_batches(positions[rows], levels[rows]) if len(rows) else [], layer_style, is_test=is_test
    )
    if len(groups.counts):
        # A sum of integers, unlike one of floats, does not depend on the row order.
        sums = np.add.reduceat(levels[groups.stacked_rows], groups.starts, dtype=np.int64)
        levels[groups.stacked_rows] = np.repeat(np.rint(sums / groups.counts), groups.counts)
        widths = _compute_width_range(width, groups, point_style)
        stacks = Stacks(ax, positions, levels, groups, get_marker, create_batches, widths, occupied=occupied)
        artists += _add_stacks(stacks, point_style, is_test=is_test)
    return artists


def get_ring_style(width: float, theme: Theme) -> dict[str, Any]:
    """The `scatter` keywords of a ring around a marker that is `width` points wide."""
    edge = min(theme.line_width, width / 5)
    return {
        "marker": "o",
        "s": (2 * width) ** 2,
        "facecolor": "none",
        "edgecolor": theme.foreground,
        "linewidth": edge,
    }


def get_cross_style(width: float, theme: Theme) -> dict[str, Any]:
    """The `scatter` keywords of a cross over a marker that is `width` points wide."""
    return {"marker": "x", "s": (1.4 * width) ** 2, "facecolor": theme.foreground, "linewidth": width / 4.5}


def draw_marks(ax: Axes, positions: Floats, mark: dict[str, Any]) -> PathCollection:
    """Draw `mark`, from `get_ring_style` or `get_cross_style`, at `positions`, shape (n, 2)."""
    layer_style: dict[str, Any] = {"zorder": MARKS_ZORDER, "rasterized": len(positions) > MAX_VECTOR_POINTS}
    positions = positions[np.lexsort(positions.T)]  # Overlapping marks must not depend on the rows' order.
    if mark["marker"] != "o":
        crosses = ax.scatter(positions[:, 0], positions[:, 1], **mark | layer_style)
        crosses.set(in_layout=False, label=NO_LEGEND)
        return crosses
    style = {key: value for key, value in mark.items() if key not in ("marker", "s")}
    rings = _Rings(
        [get_marker_path("o")],
        [mark["s"]],
        offsets=positions,
        offset_transform=ax.transData,
        transform=IdentityTransform(),
        **style | layer_style,
    )
    rings.set(in_layout=False, label=NO_LEGEND)
    ax.add_collection(rings, autolim=False)
    return rings


class _Rings(PathCollection):
    """Rings that widen to enclose the glyph of a stack."""

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        sizes, offsets = self.get_sizes(), np.asarray(self.get_offsets())
        diameters = [stacks.get_diameters(offsets) for stacks in find_stacks(self.axes)]  # type: ignore[arg-type]
        if np.any(diameters):
            enclosing_sizes = compute_enclosing_diameters(np.max(diameters, axis=0)) ** 2
            set_collection_sizes(self, np.maximum(sizes, enclosing_sizes))
        try:
            super().draw(renderer)
        finally:
            set_collection_sizes(self, sizes)


@dataclass(frozen=True, eq=False)
class _Batches:
    """Interleaves large classes in batches and draws small ones last, so that no class hides another."""

    get_marker: GetMarker
    width: float
    class_row_counts: Ints

    def split(self, positions: Floats, codes: Ints) -> list[tuple[Floats, dict[str, Any]]]:
        """The positions and `scatter` keywords of each batch, from back to front."""
        row_count, bounds, batches = int(self.class_row_counts.sum()), _compute_batch_bounds(len(codes)), []
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            rows = np.flatnonzero(codes == code)
            is_rare_class = is_rare(self.class_row_counts[code], row_count)
            marker = self.get_marker(
                code, max(self.width, MIN_VISIBLE_WIDTH) if is_rare_class else self.width
            )
            for depth, batch in enumerate(np.split(rows, bounds[bounds < len(rows)])):
                sign = 1 if depth % 2 else -1  # The class order alternates, so that its bias cancels.
                batches.append(((-depth, sign * len(rows), sign * rows[0]), batch, marker))
        batches.sort(key=lambda batch: batch[0])
        return [(positions.take(rows, axis=0), marker) for _, rows, marker in batches]

    def create_collections(self, ax: Axes, positions: Floats, codes: Ints) -> list[PathCollection]:
        return [create_marker_collection(ax, batch, marker) for batch, marker in self.split(positions, codes)]


def _compute_batch_bounds(row_count: int) -> Ints:
    """The indices that split a class into batches, from front to back.

    The front batches are smaller, because one of full size would cover the center of a dense cluster.
    """
    growth = np.minimum(1.25 ** np.arange(-12, BATCH_COUNT + 1), 1)
    return np.maximum(100, growth * (row_count // BATCH_COUNT)).astype(int).cumsum()


def _compute_marker_scale(count: int) -> float:
    return float(np.interp(math.log10(max(count, 1)), range(1, 6), [1.6, 1.05, 0.68, 0.36, 0.19]))


def _compute_width_range(
    width: float, groups: PositionGroups, point_style: PointStyle
) -> tuple[float, float]:
    """`width`, which suits the number of rows, and the width that suits the number of positions."""
    if point_style.width:
        return point_style.width, point_style.width
    row_count = len(groups.single_rows) + len(groups.stacked_rows)
    scales = _compute_marker_scale(max(groups.position_count, 100)), _compute_marker_scale(row_count)
    return width, width * max(scales[0] / scales[1], 1)


def _get_drawn_positions(ax: Axes) -> Floats:
    layers = [artist for artist in ax.collections if isinstance(artist, PointCollection)]
    return np.vstack([np.empty((0, 2)), *(np.asarray(artist.get_offsets()) for artist in layers)])


def _get_layer_style(point_style: PointStyle, point_count: int) -> dict[str, Any]:
    zorder, rasterized = point_style.zorder, point_style.rasterized
    return {
        "alpha": point_style.alpha,
        "zorder": POINTS_ZORDER if zorder is None else zorder,
        "rasterized": point_count > MAX_VECTOR_POINTS if rasterized is None else rasterized,
    }


def _add_stacks(stacks: Stacks, point_style: PointStyle, *, is_test: bool) -> list[PathCollection]:
    """Add the glyphs, and their labels over all points. Those of test points are under all other points."""
    style = _get_layer_style(point_style, stacks.groups.position_count)
    zorder = style.pop("zorder")
    shift = -0.02 if is_test else 0.01 if stacks.is_over_points else -0.01
    return [
        StackArtist(stacks, labels=False, is_test=is_test, zorder=zorder + shift, **style),
        StackArtist(stacks, labels=True, is_test=is_test, zorder=zorder + 0.02),
    ]


def _get_value_marker(
    style: ValueColors, point_style: PointStyle, shape: Any, levels: Any, width: float
) -> dict[str, Any]:
    colors, width = np.asarray(style.cmap(levels))[..., :3], point_style.width or width
    # A point with zero residual has the color of the surface, so only its outline is visible.
    is_light = colors @ (0.3, 0.59, 0.11) > 0.6
    defaults = {
        "marker": shape,
        "s": width**2,
        "facecolor": colors,
        "edgecolor": np.where(is_light[..., None], *style.edges),
        "linewidth": 0.11 * width if width > 2.5 else 0,
    }
    return point_style.override_marker(defaults, width, (1, 1, 1), hollow=False)


def _create_value_collections(
    ax: Axes, get_marker: Any, width: float, positions: Floats, levels: Ints
) -> list[PathCollection]:
    return [create_marker_collection(ax, positions, get_marker(levels, width))]


def _add_collections(
    ax: Axes, collections: list[Any], style: dict[str, Any], *, is_test: bool
) -> list[PathCollection]:
    """Add `collections` to `ax`, with autoscaling deferred: each would rescale all shared axes."""
    autoscale = {"autoscalex_on": ax.get_autoscalex_on(), "autoscaley_on": ax.get_autoscaley_on()}
    ax.set_autoscale_on(False)
    for collection in collections:
        collection.update({**style, "in_layout": False, "label": NO_LEGEND})
        collection.is_test = is_test
        ax.add_collection(collection)
    ax.update(autoscale)
    return collections
