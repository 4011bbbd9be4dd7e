"""Points at one position, drawn as one glyph that is labeled with their count.

A stack of one class is that class's marker, enlarged. A stack of several is a pie. Sizes and labels depend on
the space between the stacks, so they are chosen when the axes are drawn.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import allow_rasterization
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.path import Path

from knnviz._typing import Bools, Floats, Ints
from knnviz.plotting.layers import glyphs, stack_layout
from knnviz.plotting.layers.glyph_groups import group_equal_glyphs
from knnviz.plotting.layers.glyphs import Glyph, PointCollection
from knnviz.plotting.layers.outline_artists import is_vector_output
from knnviz.plotting.layers.position_groups import PositionGroups, hash_positions
from knnviz.plotting.layers.regions import NO_LEGEND
from knnviz.plotting.point_style import get_marker_path, is_filled

MAX_GLYPHS = 5_000
"""With more stacks in view, a typical one is too small for a pie, and gets a plain marker."""
MAX_POINTS_OVER_STACKS = 1_000
"""Up to this many single points are drawn over the glyphs. More would hide them."""
LIGHT_COLOR, DARK_COLOR = (1.0, 1.0, 1.0), (0.12, 0.12, 0.12)
TRANSPARENT = (0.0, 0.0, 0.0, 0.0)

GetMarker = Callable[[int, float], dict[str, Any]]
"""From a class code and a width to the keywords of `scatter`."""
CreateBatches = Callable[[Floats, Ints], list[PathCollection]]
"""From positions and class codes to plain markers."""


class StackLayout(NamedTuple):
    diameters: Floats
    """Of every stack; 0 for one without a glyph."""
    markers: list[PathCollection]
    labels: list[PathCollection]


class Stacks:
    """The stacks of one set of points.

    Parameters
    ----------
    ax, positions, codes, groups
        Where to draw, all the points, their class codes, and which of them are stacked.
    get_marker, create_batches
        How a class is drawn.
    widths : (float, float)
        The least and greatest width of a single point's marker.
    background : color
        The face of a stack whose markers have none.
    hollow : bool
        Whether these are test points, which enclose the others.
    occupied : array, optional
        The positions of points that are drawn over these. A stack there encloses them.
    """

    def __init__(
        self,
        ax: Axes,
        positions: Floats,
        codes: Ints,
        groups: PositionGroups,
        get_marker: GetMarker,
        create_batches: CreateBatches,
        widths: tuple[float, float],
        *,
        background: Any = LIGHT_COLOR,
        hollow: bool = False,
        occupied: Floats | None = None,
    ) -> None:
        self.ax, self.groups, self.widths, self.hollow = ax, groups, widths, hollow
        self._create_batches = create_batches
        self.row_positions = positions[groups.stacked_rows]
        self.positions = np.minimum.reduceat(self.row_positions, groups.starts)
        self._encloses = np.zeros(len(groups.keys), bool)
        if occupied is not None:
            self._encloses = np.isin(groups.keys, hash_positions(occupied, groups.noise_bits))
        self._inner = find_stacks(ax) if occupied is not None else []
        self.is_enclosed = False
        self.is_over_points = not hollow and len(groups.single_rows) > MAX_POINTS_OVER_STACKS
        for inner in self._inner:
            inner.is_enclosed = bool(np.isin(groups.keys, inner.groups.keys).mean() > 0.5)
        self._codes, self._counts, self._bounds = _count_classes(groups, codes[groups.stacked_rows])
        self._markers = {
            code: _to_stack_marker(get_marker(code, widths[1]), background, widths[1])
            for code in np.unique(self._codes).tolist()
        }
        # Along one feature, each class has a height of its own.
        lanes = np.zeros(codes.max() + 1)
        lanes[codes] = positions[:, 1]
        self._in_lanes = len(self._codes) == len(groups.counts) and bool(
            (lanes[codes] == positions[:, 1]).all()
        )
        row_counts = np.bincount(codes)
        self._is_rare = is_rare(row_counts, len(codes))[self._codes]
        self._cached: tuple[bytes, StackLayout] | None = None

    def get_layout(self) -> StackLayout:
        """The glyphs for the axes' current size, limits and scales."""
        ax = self.ax
        with np.errstate(invalid="ignore", divide="ignore"):  # A log axis cannot map positions <= 0.
            centers = (ax.transData.transform(self.positions) - ax.bbox.p0) * 72 / ax.figure.dpi
        size = np.asarray(ax.bbox.size) * 72 / ax.figure.dpi
        key = centers.tobytes() + size.tobytes()
        if self._cached is None or self._cached[0] != key:
            self._cached = key, self._compute_layout(centers, size)
        return self._cached[1]

    def get_diameters(self, positions: Floats) -> Floats:
        """The diameter of the glyph at each position, or 0."""
        keys = hash_positions(positions, self.groups.noise_bits)
        indices = np.searchsorted(self.groups.keys, keys).clip(max=len(self.groups.keys) - 1)
        return np.where(self.groups.keys[indices] == keys, self.get_layout().diameters[indices], 0)

    def _compute_layout(self, centers: Floats, size: Floats) -> StackLayout:
        counts, margin = self.groups.counts, stack_layout.MAX_DIAMETER * size.min() / 2
        in_view = ((centers >= -margin) & (centers <= size + margin)).all(axis=1)
        has_glyph, plain = in_view, []
        if np.count_nonzero(in_view) > MAX_GLYPHS:
            descending = -np.sort(-counts[in_view])
            has_glyph = in_view & (counts > max(descending[MAX_GLYPHS], 8 * np.quantile(descending, 0.9)))
            plain = self._create_plain_markers(in_view & ~has_glyph)
        # The largest first, so that it covers no other.
        stacks = np.flatnonzero(has_glyph)[np.argsort(-counts[has_glyph], kind="stable")]
        diameters = np.zeros(len(counts))
        if not len(stacks):
            return StackLayout(diameters, plain, [])
        diameters[stacks] = stack_layout.compute_diameters(
            centers[stacks], counts[stacks], self.widths, float(size.min()), enclosed=self.is_enclosed
        )
        if len(outer := stacks[self._encloses[stacks]]):
            inner = [inner_stacks.get_diameters(self.positions[outer]) for inner_stacks in self._inner]
            inner_diameters = np.max([np.full(len(outer), self.widths[0]), *inner], axis=0)
            diameters[outer] = stack_layout.compute_enclosing_diameters(inner_diameters)
        markers = [glyph for stack in stacks for glyph in self._create_glyphs(stack, diameters[stack])]
        if self.is_over_points:  # A rim of background sets a large glyph apart from the single points.
            background, large = self.ax.get_facecolor(), stacks[diameters[stacks] > 3 * self.widths[1]]
            for stack in large:
                shape, scale = self._get_shape(stack)
                markers.insert(
                    0,
                    Glyph(shape, self.positions[stack], scale * diameters[stack], background, background, 3),
                )
        labels = self._create_labels(stacks, centers[stacks], diameters[stacks])
        collect = partial(glyphs.collect_glyphs, self.ax)
        return StackLayout(diameters, plain + collect(markers), collect(labels))

    def _create_plain_markers(self, selected: Bools) -> list[PathCollection]:
        """One marker a stack for its majority class, and one for each rare class in it."""
        stacks = np.repeat(np.arange(len(selected)), np.diff(self._bounds))
        is_drawn = self._is_rare.copy()
        is_drawn[self._bounds[:-1]] = True
        is_drawn &= selected[stacks]
        return self._create_batches(self.positions[stacks[is_drawn]], self._codes[is_drawn])

    def _get_entries(self, stack: int) -> slice:
        return slice(self._bounds[stack], self._bounds[stack + 1])

    def _is_ring(self, stack: int) -> bool:
        """Whether the classes of a stack are shown on its outline, and not as the wedges of a pie."""
        return all(self._markers[code]["is_open"] for code in self._codes[self._get_entries(stack)].tolist())

    def _get_shape(self, stack: int) -> tuple[Path, float]:
        """The outline of a stack, and its size relative to a circle that looks as heavy."""
        codes = self._codes[self._get_entries(stack)]
        marker = self._markers[codes[0]]
        # A triangle, say, would be hidden behind what it should enclose.
        if len(codes) > 1 or (self.hollow and self._encloses[stack]):
            return get_marker_path("o"), 1
        scale = marker["s"] ** 0.5 / self.widths[1]
        return get_marker_path(marker["marker"]), scale

    def _create_glyphs(self, stack: int, diameter: float) -> list[Glyph]:
        entries, position = self._get_entries(stack), self.positions[stack]
        markers = [self._markers[code] for code in self._codes[entries].tolist()]
        (shape, scale), first = self._get_shape(stack), markers[0]
        linewidth = first["linewidth"] * min(1, diameter / (1.45 * self.widths[1]))
        if len(markers) == 1:
            return [
                Glyph(shape, position, scale * diameter, first["facecolor"], first["edgecolor"], linewidth)
            ]
        wedges = list(zip(glyphs.get_wedge_paths(self._counts[entries]), markers, strict=True))
        if self._is_ring(stack):
            edges = [(wedge, marker["color"]) for wedge, marker in wedges]
            ring = [
                Glyph(wedge, position, diameter + 1.3 * linewidth, edge, edge, 0) for wedge, edge in edges
            ]
            hole = Glyph(
                shape, position, diameter - 1.3 * linewidth, first["facecolor"], first["facecolor"], 0
            )
            return [*ring, hole]
        # Edges along the radii would hide a thin wedge.
        pie = [
            Glyph(wedge, position, diameter, marker["color"], marker["color"], 0) for wedge, marker in wedges
        ]
        return [*pie, Glyph(shape, position, diameter, TRANSPARENT, (*DARK_COLOR, 0.8), linewidth)]

    def _format_labels(self, stacks: Ints, diameters: Floats) -> list[str]:
        """Each class's count, as in "30+2", if that fits in every pie; otherwise the totals."""
        totals = [stack_layout.format_count(count) for count in self.groups.counts[stacks].tolist()]
        mixed = np.flatnonzero(np.diff(self._bounds)[stacks] > 1)
        # The wedges of up to four points can be counted, and a longer label would cover them.
        if self.groups.counts[stacks[mixed]].max(initial=0) <= 4 or self._encloses[stacks].any():
            return totals
        sums = [
            "+".join(map(str, self._counts[self._get_entries(stack)].tolist())) for stack in stacks[mixed]
        ]
        heights = stack_layout.fit_digit_heights(diameters[mixed], _estimate_aspects(sums))
        if heights.min() >= 1.15 * stack_layout.MIN_DIGIT_HEIGHT:
            for index, label in zip(mixed, sums, strict=True):
                totals[index] = label
        return totals

    def _create_labels(self, stacks: Ints, centers: Floats, diameters: Floats) -> list[Glyph]:
        labels = self._format_labels(stacks, diameters)
        aspects, outside = _estimate_aspects(labels), self._encloses[stacks]
        heights = stack_layout.fit_digit_heights(diameters, aspects) * (self.groups.counts[stacks] > 1)
        # The inside of an outline belongs to the enclosed glyph, so its label is at the upper right.
        heights[outside] = np.minimum(heights[outside], stack_layout.OUTER_DIGIT_HEIGHT)
        shifts = outside[:, None] * (0.4 * diameters[:, None] + np.c_[aspects * heights, heights] / 2)
        is_staggered = self._in_lanes and stack_layout.has_overlapping_glyphs(centers, diameters)
        if is_staggered:
            # There is space beside a lane only for the counts of the training points.
            if self.hollow or (staggered := stack_layout.stagger_labels(centers, diameters)) is None:
                return []
            shifts, outside = staggered, np.ones(len(stacks), bool)
            heights = stack_layout.OUTER_DIGIT_HEIGHT * (self.groups.counts[stacks] > 1)
        is_readable = stack_layout.select_readable_labels(centers + shifts, heights, aspects)
        halos, digits = [], []
        for index in np.flatnonzero(is_readable):
            stack, height = stacks[index], heights[index]
            shape, scale = self._get_shape(stack)
            # A label fits best at the centroid, which for a triangle is not the marker's center.
            shift = shifts[index] if outside[index] else _compute_centroid(shape) * scale * diameters[index]
            path = glyphs.get_label_path(labels[index])
            path = Path(path.vertices + shift / height, path.codes)
            color, halo = self._choose_label_colors(stack, is_staggered=is_staggered)
            halos.append(Glyph(path, self.positions[stack], height, halo, halo, 0.22 * height))
            digits.append(Glyph(path, self.positions[stack], height, color, color, 0))
        return halos + digits

    def _choose_label_colors(self, stack: int, *, is_staggered: bool) -> tuple[Any, Any]:
        """The colors of the digits and of the halo that keeps them legible outside a glyph."""
        codes = self._codes[self._get_entries(stack)]
        if is_staggered:
            return _choose_text_color(self.ax.get_facecolor()), TRANSPARENT
        if len(codes) > 1 and not self._is_ring(stack):
            return LIGHT_COLOR, (*DARK_COLOR, 0.75)
        face = self._markers[codes[0]]["facecolor"]
        return _choose_text_color(face), face


class StackArtist(PointCollection):
    """Draws the markers or the labels of `stacks`. The markers' artist has one offset for each row."""

    def __init__(self, stacks: Stacks, *, labels: bool, is_test: bool = False, **style: Any) -> None:
        offsets = np.empty((0, 2)) if labels else stacks.row_positions
        super().__init__([], offsets=offsets, offset_transform=stacks.ax.transData, **style)
        self.stacks, self.draws_labels, self.is_test = stacks, labels, is_test
        self.set(in_layout=False, label=NO_LEGEND)
        stacks.ax.add_collection(self, autolim=False)
        stacks.ax.update_datalim(stacks.positions)

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if self.get_visible():
            layout = self.stacks.get_layout()
            collections = layout.labels if self.draws_labels else layout.markers
            if self.draws_labels and is_vector_output(renderer):
                collections = [
                    group for labels in collections for group in group_equal_glyphs(self.stacks.ax, labels)
                ]
            for collection in collections:
                if (alpha := self.get_alpha()) is not None:
                    # Not `set_alpha`, which would make the transparent face of a pie's outline visible.
                    for colors in (np.asarray(collection.get_facecolor()), collection.get_edgecolor()):
                        _set_visible_alpha(colors, alpha)
                collection.draw(renderer)
        self.stale = False


def find_stacks(ax: Axes) -> list[Stacks]:
    artists = (artist for artist in ax.collections if isinstance(artist, StackArtist))
    return [artist.stacks for artist in artists if not artist.draws_labels]


def is_rare(class_row_count: Any, row_count: int) -> Any:
    """Whether a class has so few rows that its small markers would not be visible among the others."""
    return class_row_count < min(200, row_count / 100)


def _to_stack_marker(marker: dict[str, Any], background: Any, width: float) -> dict[str, Any]:
    """Give `marker` a face for the digits, and add the `color` of its class and whether it `is_open`."""
    if not is_filled(marker["marker"]):
        marker = marker | {"marker": "o", "s": width**2}
    face = background if isinstance(marker["facecolor"], str) else marker["facecolor"]
    is_open = to_rgb(face) == to_rgb(background)
    color = marker["edgecolor"] if is_open else face
    return marker | {"facecolor": to_rgba(face), "color": color, "is_open": is_open}


def _set_visible_alpha(colors: Any, alpha: float) -> None:
    """Set the alpha of the RGBA `colors` that are not transparent, in place. It never becomes 0."""
    colors[colors[:, 3] > 0, 3] = max(alpha, 1e-6)


def _count_classes(groups: PositionGroups, codes: Ints) -> tuple[Ints, Ints, Ints]:
    """The class codes in each stack with their counts, descending, and the bounds of each stack's entries."""
    class_count = int(codes.max()) + 1
    stacks = np.repeat(np.arange(len(groups.counts)), groups.counts)
    pairs, counts = np.unique(stacks * class_count + codes, return_counts=True)
    stacks, codes = np.divmod(pairs, class_count)
    # Break ties by a hash of the stack and the class's positions, so that no name or class is favored.
    signatures = np.bincount(codes, counts * (groups.keys[stacks] >> np.uint64(44)))
    tie_breaks = hash_positions(np.c_[signatures[codes], groups.keys[stacks]], 0)
    order = np.lexsort((tie_breaks, -counts, stacks))
    return codes[order], counts[order], np.searchsorted(stacks, np.arange(len(groups.counts) + 1))


def _estimate_aspects(labels: list[str]) -> Floats:
    return stack_layout.estimate_label_aspects([len(label) for label in labels])


def _choose_text_color(background: Any) -> tuple[float, float, float]:
    return LIGHT_COLOR if np.dot(background[:3], (0.3, 0.59, 0.11)) < 0.55 else DARK_COLOR


def _compute_centroid(shape: Path) -> Floats:
    return np.asarray(shape.vertices)[:-1].mean(axis=0) if len(shape) == 4 else np.zeros(2)
