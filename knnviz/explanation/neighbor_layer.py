"""The layer of one query: its marker, labeled spokes to its neighbors, and the neighborhood's outline."""

from enum import IntEnum

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from knnviz._typing import Floats, Ints
from knnviz.explanation.annotations import SPOKE_SAMPLE_COUNT, SpokeLabels
from knnviz.explanation.neighborhood_outline import compute_outline
from knnviz.formatting import format_numbers
from knnviz.i18n import get_language, localize_number, translate, use_language
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.layers.points import draw_marks, get_ring_style
from knnviz.plotting.layers.regions import BOUNDARY_ZORDER, MARKS_ZORDER
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from knnviz.plotting.theme import Rgb, Theme, get_font_size

MAX_LABELS = 12
MAX_SPOKES = 600
"""More spokes would merge into a solid area. Half of the limit goes to the nearest, half to the farthest."""
MAX_OBSTACLES = 1_500
"""The maximum number of visible points that labels avoid: those nearest to the query."""
MAX_RINGS = 40
"""With more neighbors than this, none gets a ring, and the outline is drawn above the points."""
UNPREDICTED_QUERY_Y = 0.05
"""The height of a one-feature regression's query before its prediction, as a fraction of the axes."""


class ExplanationStep(IntEnum):
    """The steps of the algorithm. The figure of a step includes the content of the earlier steps."""

    CHOOSE = 0
    MEASURE = 1
    RANK = 2
    READ = 3
    VOTE = 4


class NeighborLayer:
    """Draws a query over a map. The artists are created once, so `set_query` can track the mouse pointer.

    Parameters
    ----------
    ax, theme, marker_width
        Those of the map's renderer; `marker_width` is in points.
    projected : bool
        Whether the map is a projection of more features. No outline would be correct, so none is drawn.
    """

    def __init__(self, ax: Axes, theme: Theme, marker_width: float, *, projected: bool = False) -> None:
        self.ax, self.theme, self.is_projected = ax, theme, projected
        self._language = get_language()
        self.is_1d = False
        """Whether only x is a feature. Spokes then start on a vertical line, at the y of their rows."""
        self.has_distance_labels = True
        self._muted_color = theme.get_gray(0.62)
        self.outline = Polygon(
            np.empty((0, 2)), fc=(*theme.foreground, 0.05), ec=theme.foreground, lw=1.1 * theme.line_width
        )
        self.outline.set(linestyle=(0, (5, 3)), zorder=BOUNDARY_ZORDER + 0.1, gid="outline")
        self.spokes = LineCollection([], colors=theme.foreground, zorder=BOUNDARY_ZORDER + 0.3, gid="spokes")
        self.dotted_lines = LineCollection(
            [], colors=self._muted_color, lw=1.3 * theme.line_width, linestyles=":", zorder=BOUNDARY_ZORDER
        )
        for artist in (self.outline, self.spokes, self.dotted_lines):
            ax.add_artist(artist).set_in_layout(False)
        self.rings = draw_marks(ax, np.empty((0, 2)), get_ring_style(marker_width, theme))
        query_style = {"marker": "*", "edgecolor": theme.foreground, "gid": "query"}
        self.query_marker = draw_marks(ax, np.empty((0, 2)), query_style)
        self.query_marker.set_zorder(MARKS_ZORDER + 0.05)
        with theme.apply_rc():
            bbox = {"boxstyle": "round,pad=0.12", "fc": theme.background, "lw": 0, "alpha": 0.85}
            size = max(0.9 * get_font_size(), min(get_font_size(), MIN_FONT_SIZE))
            self.spoke_labels = SpokeLabels(ax, MAX_LABELS + 1, MARKS_ZORDER + 0.06, size=size, bbox=bbox)
        self.resize_markers(theme, marker_width)

    def resize_markers(self, theme: Theme, marker_width: float) -> None:
        """Adapt the rings and the query's marker to points that are `marker_width` points wide."""
        self.theme, ring_style = theme, get_ring_style(marker_width, theme)
        self.rings.set(sizes=[ring_style["s"]], linewidth=ring_style["linewidth"])
        query_width = 3 * max(theme.marker_size, 0.7 * marker_width)
        halo = withStroke(linewidth=4 * theme.line_width, foreground=theme.background)
        self.query_marker.set(sizes=[query_width**2], linewidth=theme.line_width, path_effects=[halo])
        self.spoke_labels.clearance = max(marker_width, query_width / 2.6)

    @property
    def artists(self) -> list[Artist]:
        """The artists that `set_query` modifies, in z-order."""
        shapes = [self.dotted_lines, self.outline, self.spokes, self.rings, self.query_marker]
        artists: list[Artist] = [*shapes, self.spoke_labels, *self.spoke_labels.texts]
        return sorted(artists, key=lambda artist: artist.get_zorder())

    def set_query(
        self,
        query_result: QueryResult,
        positions: Floats,
        query_position: Floats,
        color: Rgb,
        step: ExplanationStep = ExplanationStep.VOTE,
        runner_up_count: int = 0,
    ) -> None:
        """Display a query at `query_position`, shape (2,), among training rows at `positions`, shape (n, 2).

        At the step `VOTE`, the query's marker is filled with `color`. The `runner_up_count` nearest rows
        outside the neighborhood get dotted spokes.
        """
        if self.is_1d and query_result.model.classes is None and step < ExplanationStep.VOTE:
            # The y of `query_position` is the prediction, which only the last step may reveal.
            axes_to_data = self.ax.transAxes + self.ax.transData.inverted()
            query_position = np.array(
                [query_position[0], axes_to_data.transform((0, UNPREDICTED_QUERY_Y))[1]]
            )
        neighbor_count, is_ranked = query_result.neighbor_count, step >= ExplanationStep.RANK
        spoke_count = min(neighbor_count + runner_up_count, len(query_result.rows))
        indices = np.arange(spoke_count if step >= ExplanationStep.MEASURE else 0)
        indices = indices[(indices < MAX_SPOKES // 2) | (indices >= len(indices) - MAX_SPOKES // 2)]
        endpoints = positions[query_result.rows[indices]]
        spokes = self._compute_spokes(query_result, query_position, endpoints)
        is_solid = (indices < neighbor_count) & is_ranked
        width_scale = np.interp(is_solid.sum(), [5, 30, 200], [1.3, 0.7, 0.2])
        self.spokes.set_segments(list(spokes[is_solid]))
        self.spokes.set_linewidth(self.theme.line_width * width_scale)

        dotted_lines = list(spokes[~is_solid])
        if self.is_1d:
            dotted_lines.append(np.array([(query_position[0], y) for y in self.ax.get_ylim()]))
        self.dotted_lines.set_segments(dotted_lines)
        is_dense = neighbor_count > MAX_RINGS
        self.rings.set_offsets(endpoints[is_solid & (step >= ExplanationStep.READ and not is_dense)])
        self.query_marker.set_offsets(np.array([query_position]))
        self.query_marker.set_facecolor(color if step == ExplanationStep.VOTE else self.theme.background)

        vertices: Floats = np.empty((0, 2))
        if is_ranked and not self.is_projected:
            vertices = compute_outline(query_result, self.ax.get_xlim(), self.ax.get_ylim())
        self.outline.set_xy(vertices)
        # Dense points would hide an outline that is below them.
        self.outline.set_zorder(MARKS_ZORDER if is_dense else BOUNDARY_ZORDER + 0.1)

        query_spoke = np.tile(query_position, (1, SPOKE_SAMPLE_COUNT, 1))
        with use_language(self._language):  # A change of the limits calls this at draw time.
            self._update_labels(
                query_result, indices, np.concatenate([spokes, query_spoke]), positions, is_ranked
            )

    def clear_query(self) -> None:
        """Display nothing until the next call of `set_query`."""
        self.outline.set_xy(np.empty((0, 2)))
        for lines in (self.spokes, self.dotted_lines):
            lines.set_segments([])
        for markers in (self.rings, self.query_marker):
            markers.set_offsets(np.empty((0, 2)))
        self.spoke_labels.clear_labels()

    def add_halos(self) -> None:
        """Stroke the lines with the background color, so that they are visible on any colormap."""
        halo = withStroke(linewidth=3 * self.theme.line_width, foreground=self.theme.background)
        for artist in (self.spokes, self.rings, self.outline):
            artist.set_path_effects([halo])

    def _compute_spokes(self, query_result: QueryResult, query_position: Floats, endpoints: Floats) -> Floats:
        """Return the polylines from the query to `endpoints`, shape (n, SPOKE_SAMPLE_COUNT, 2)."""
        fractions = np.linspace(0, 1, SPOKE_SAMPLE_COUNT)
        spokes = query_position + fractions[:, None] * (endpoints[:, None] - query_position)
        if not self.is_1d:
            return spokes
        spokes[..., 1] = endpoints[:, 1:]  # y encodes the target and does not contribute to the distance.
        classes = query_result.model.classes
        if classes is not None:  # Use parabolic arcs, because straight spokes of one class would coincide.
            lengths = np.abs(endpoints[:, :1] - query_position[0])
            heights = (0.1 + 0.4 * lengths / (lengths.max(initial=0) or 1)) / len(classes)
            spokes[..., 1] += heights * 4 * fractions * (1 - fractions)
        return spokes

    def _update_labels(
        self, query_result: QueryResult, indices: Ints, spokes: Floats, positions: Floats, is_ranked: bool
    ) -> None:
        """Label the query, and each spoke with its distance; above `MAX_LABELS` neighbors, only the k-th.

        `spokes` has one polyline for each of `indices`, and then one of length 0 for the query.
        """
        neighbor_count = query_result.neighbor_count
        selected = np.arange(len(indices))
        if neighbor_count > MAX_LABELS:
            selected = np.flatnonzero(indices == neighbor_count - 1)
        selected = selected if self.has_distance_labels else selected[:0]
        # Rows at the same position have the same spoke, so they get one label with their count.
        _, first_indices, counts = np.unique(
            spokes[selected, -1], axis=0, return_index=True, return_counts=True
        )
        order = np.argsort(first_indices)[:MAX_LABELS]
        selected, counts = selected[first_indices[order]], counts[order]
        distances = map(localize_number, format_numbers(query_result.distance[indices[selected]]))
        labels = [
            f"{distance} ×{count}" if count > 1 else distance
            for distance, count in zip(distances, counts, strict=True)
        ]

        (left, right), (bottom, top) = sorted(self.ax.get_xlim()), sorted(self.ax.get_ylim())
        is_visible = ((positions >= (left, bottom)) & (positions <= (right, top))).all(axis=1)
        labeled_spokes, obstacles = spokes[np.r_[selected, -1]], positions[is_visible]
        if len(obstacles) > MAX_OBSTACLES:
            offsets = np.abs(obstacles - spokes[-1, -1]) / (right - left, top - bottom)
            obstacles = obstacles[np.argpartition(np.maximum(*offsets.T), MAX_OBSTACLES)[:MAX_OBSTACLES]]
        self.spoke_labels.set_labels(
            [*labels, translate("query")], labeled_spokes, labeled_spokes[:, -1], obstacles
        )
        is_outside = (indices[selected] >= neighbor_count) & is_ranked
        for text, is_muted in zip(self.spoke_labels.texts, [*is_outside, False], strict=False):
            text.set_color(self._muted_color if is_muted else self.theme.foreground)
