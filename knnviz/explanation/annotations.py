"""Labels on line segments, positioned so that they overlap neither each other nor the markers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from knnviz._typing import Bools, Floats
from knnviz.plotting.layers.stack_layout import compute_enclosing_diameters
from knnviz.plotting.layers.stacks import find_stacks

SPOKE_SAMPLE_COUNT = 25
"""The number of vertices of a spoke: the polyline from the query to a training row."""
CANDIDATE_FRACTIONS = np.array([0.5, 0.6, 0.4, 0.7, 0.3, 0.8])
"""Candidate label positions as fractions of the spoke's length, in order of preference."""
CANDIDATE_ANGLES = np.radians([0, 40, -40, 80, -80, 120, -120, 160, -160])
"""Further candidates around the spoke's endpoint, as angles relative to its direction."""
MAX_SPARSE_POINTS = 100
"""Among more points than this, the label of the query may cover some, since no table replaces it."""

# A candidate's cost is its index in the order of preference, plus these penalties.
POINT_OVERLAP_COST = 20
SPOKE_OVERLAP_COST = 15
AMBIGUITY_COST = 12


class SpokeLabels(Artist):
    """Positions its `texts` at draw time, because their extents and the axes' limits are known only then.

    A label without a valid position is hidden. This artist must be drawn before its texts.
    `clearance` is the minimum distance, in points, between a label and the center of a marker.
    """

    def __init__(self, ax: Axes, label_count: int, zorder: float, **text_kws: Any) -> None:
        super().__init__()
        self.set(zorder=zorder, in_layout=False)
        ax.add_artist(self)
        self.ax, self.clearance = ax, 0.0
        text_kws = {"ha": "center", "va": "center", "zorder": zorder + 0.01, "in_layout": False, **text_kws}
        self.texts = [ax.text(0, 0, "", visible=False, **text_kws) for _ in range(label_count)]
        self.clear_labels()

    def set_labels(self, labels: Sequence[str], spokes: Floats, endpoints: Floats, obstacles: Floats) -> None:
        """Assign one label to each of `spokes`, shape (n, SPOKE_SAMPLE_COUNT, 2), in data coordinates.

        The last label is the query's. Labels avoid rings at `endpoints`, shape (n, 2), and markers at
        `obstacles`, shape (m, 2).
        """
        self._spokes, self._endpoints, self._obstacles = spokes, endpoints, obstacles
        for index, text in enumerate(self.texts):
            is_used = index < len(labels)
            text.set(text=labels[index] if is_used else "", visible=is_used)

    def clear_labels(self) -> None:
        self.set_labels([], np.empty((0, SPOKE_SAMPLE_COUNT, 2)), np.empty((0, 2)), np.empty((0, 2)))

    def draw(self, renderer: Any) -> None:
        """Move each text, greedily, to its valid candidate of lowest cost. All lengths are in pixels."""
        transform, bbox = self.ax.transData, self.ax.bbox
        pixels_per_point = renderer.points_to_pixels(1)
        clearance = self.clearance * pixels_per_point
        spokes = transform.transform(self._spokes.reshape(-1, 2)).reshape(-1, SPOKE_SAMPLE_COUNT, 2)
        endpoints, obstacles = transform.transform(self._endpoints), transform.transform(self._obstacles)
        diameters = self._get_stack_diameters(self._endpoints)
        ring_diameters = np.where(diameters, compute_enclosing_diameters(diameters), 0)
        ring_radii = np.maximum(clearance, ring_diameters[:, None] * pixels_per_point / 2)
        marker_radii = (
            np.maximum(clearance, self._get_stack_diameters(self._obstacles)[:, None] * pixels_per_point) / 2
        )
        # The occupied boxes: the insets, and then each label that has been positioned.
        inset_boxes = [inset.bbox.get_points() for inset in self.ax.child_axes if inset.get_visible()]
        insets = np.reshape(inset_boxes, (-1, 2, 2))
        box_centers, box_half_sizes = insets.mean(axis=1), np.ptp(insets, axis=1) / 2
        for index, (text, spoke) in enumerate(zip(self.texts, spokes, strict=False)):
            half_size = _measure_text(text, renderer) / 2 + 2 * pixels_per_point
            candidates = _generate_candidates(spoke, half_size, ring_radii[index, 0])
            is_valid = ((candidates - half_size >= bbox.min) & (candidates + half_size <= bbox.max)).all(
                axis=1
            )
            is_valid &= ~_find_overlaps(candidates, endpoints, half_size + ring_radii).any(axis=1)
            is_valid &= ~_find_overlaps(candidates, box_centers, half_size + box_half_sizes).any(axis=1)

            overlap_counts = _find_overlaps(
                candidates, obstacles, half_size - pixels_per_point + marker_radii
            ).sum(axis=1)
            if index < len(spokes) - 1 or len(obstacles) <= MAX_SPARSE_POINTS:
                is_valid &= overlap_counts == 0
            costs = np.arange(len(candidates)) + POINT_OVERLAP_COST * overlap_counts
            other_spokes = np.delete(spokes, index, axis=0).reshape(-1, 2)
            costs += SPOKE_OVERLAP_COST * _find_overlaps(candidates, other_spokes, half_size).any(axis=1)
            # A label that is not on its spoke appears to belong to whichever point is adjacent to it.
            off_spoke = slice(len(CANDIDATE_FRACTIONS), None)
            other_points = obstacles[np.abs(obstacles - spoke[-1]).max(axis=1) > 1]
            is_adjacent = _find_overlaps(candidates[off_spoke], other_points, half_size + 1.3 * clearance)
            costs[off_spoke] += AMBIGUITY_COST * is_adjacent.any(axis=1)

            text.set_visible(bool(is_valid.any() and bbox.contains(*spoke[-1])))
            if text.get_visible():
                center = candidates[np.where(is_valid, costs, np.inf).argmin()]
                text.set_position(tuple(transform.inverted().transform(center)))
                box_centers = np.vstack([box_centers, center])
                box_half_sizes = np.vstack([box_half_sizes, half_size])

    def _get_stack_diameters(self, positions: Floats) -> Floats:
        """Return the diameter, in points, of the glyph of coincident rows at each of `positions`, or 0."""
        diameters = [stacks.get_diameters(positions) for stacks in find_stacks(self.ax) if len(positions)]
        return np.max([np.zeros(len(positions)), *diameters], axis=0)


def _measure_text(text: Text, renderer: Any) -> Floats:
    """Return the width and height of `text` in pixels."""
    text.set_visible(True)  # A hidden text has no extent.
    return np.asarray(text.get_window_extent(renderer).size)


def _generate_candidates(spoke: Floats, half_size: Floats, clearance: float) -> Floats:
    """Return the candidate centers of a label, shape (n, 2): those on `spoke`, then those around its end."""
    vertex_indices = np.rint(CANDIDATE_FRACTIONS * (SPOKE_SAMPLE_COUNT - 1)).astype(int)
    dx, dy = spoke[-1] - spoke[-2]
    angles = (np.arctan2(dy, dx) if dx or dy else np.pi / 2) + CANDIDATE_ANGLES
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    distances = 1.02 / (np.abs(directions) / (half_size + clearance)).max(axis=1, keepdims=True)
    return np.vstack([spoke[vertex_indices], spoke[-1] + directions * distances])


def _find_overlaps(centers: Floats, points: Floats, min_offsets: Floats) -> Bools:
    """Return a mask, shape (centers, points), of the pairs that are within `min_offsets` in both x and y."""
    min_offsets = np.broadcast_to(min_offsets, points.shape)
    in_x, in_y = (np.abs(centers[:, [axis]] - points[:, axis]) < min_offsets[:, axis] for axis in (0, 1))
    return in_x & in_y
