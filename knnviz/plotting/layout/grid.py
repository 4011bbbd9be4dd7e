"""The positions of the panels of one gridspec.

Lengths are in pixels. Margins have shape (2, 2), like the points of a `Bbox`: [[left, bottom], [right, top]].
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, BboxBase

from knnviz._typing import Floats

MIN_BLOCK_FRACTION = 0.1
"""The panels keep this fraction of the available size, even if their text then overlaps."""


def get_size(box: BboxBase) -> Floats:
    return np.asarray(box.size)


def get_box_aspect(ax: Axes) -> float | None:
    """Return the height of `ax` divided by its width, or None if it can have any shape."""
    if (box_aspect := ax.get_box_aspect()) is not None:
        return box_aspect
    if ax.get_aspect() == "auto" or ax.get_adjustable() != "box":
        return None
    return float(ax.get_aspect()) * ax.get_data_ratio()


def fit_box_aspect(size: Floats, box_aspect: float | None) -> Floats:
    """Return the largest size within `size` that has `box_aspect`."""
    return size if box_aspect is None else np.minimum(size, (size[1] / box_aspect, size[0] * box_aspect))


class GridGeometry:
    """The columns (dimension 0) and rows (dimension 1, from the bottom) of `panels`: their tracks.

    `margins`, shape (n_panels, 2, 2), are the extents of each panel's text beyond its axes.
    """

    def __init__(self, panels: Sequence[Axes], margins: Floats, padding: float) -> None:
        specs: list[Any] = [ax.get_subplotspec() for ax in panels]
        grid_spec = specs[0].get_gridspec()
        self._ratios = [np.array(grid_spec.get_width_ratios()), np.array(grid_spec.get_height_ratios())[::-1]]
        self.counts = np.array([grid_spec.ncols, grid_spec.nrows])
        self._starts = np.array([(spec.colspan.start, grid_spec.nrows - spec.rowspan.stop) for spec in specs])
        self._stops = np.array([(spec.colspan.stop, grid_spec.nrows - spec.rowspan.start) for spec in specs])
        self._box_aspects = [get_box_aspect(ax) for ax in panels]
        is_outer = np.stack([self._starts == 0, self._stops == self.counts], axis=1)
        self.outer_margins: Floats = (margins * is_outer).max(axis=0)
        self._gaps = np.array([self._compute_gap(margins, dimension) for dimension in (0, 1)]) + padding
        self.total_gaps: Floats = self._gaps * (self.counts - 1)

    def _compute_gap(self, margins: Floats, dimension: int) -> float:
        """Return the largest space that two adjacent panels need. Text may extend into an empty cell."""
        starts, stops, other = self._starts, self._stops, 1 - dimension
        is_adjacent = stops[:, None, dimension] == starts[:, dimension]
        is_adjacent &= (starts[:, None, other] < stops[:, other]) & (starts[:, other] < stops[:, None, other])
        return float((margins[:, None, 1, dimension] + margins[:, 0, dimension])[is_adjacent].max(initial=0))

    def divide_block(self, block_size: Floats) -> list[Floats]:
        """Return the track sizes of each dimension for a block of panels of `block_size`."""
        totals = np.maximum(block_size - self.total_gaps, MIN_BLOCK_FRACTION * block_size)
        return [total * ratios / ratios.sum() for total, ratios in zip(totals, self._ratios, strict=True)]

    def get_cells(self, tracks: Sequence[Floats]) -> list[Bbox]:
        """Return the box of each panel, relative to the lower left corner of the block."""
        x_edges, y_edges = (
            np.r_[0, np.cumsum(sizes + gap)] for sizes, gap in zip(tracks, self._gaps, strict=True)
        )
        return [
            Bbox.from_extents(
                x_edges[start[0]],
                y_edges[start[1]],
                x_edges[stop[0]] - self._gaps[0],
                y_edges[stop[1]] - self._gaps[1],
            )
            for start, stop in zip(self._starts, self._stops, strict=True)
        ]

    def get_axes_sizes(self, tracks: Sequence[Floats]) -> Floats:
        """Return the size of each panel at its aspect, shape (n_panels, 2)."""
        cells = zip(self.get_cells(tracks), self._box_aspects, strict=True)
        return np.array([fit_box_aspect(get_size(cell), box_aspect) for cell, box_aspect in cells])

    def get_block_size(self, tracks: Sequence[Floats]) -> Floats:
        return np.array([sizes.sum() for sizes in tracks]) + self.total_gaps

    def compress_tracks(self, tracks: Sequence[Floats], min_width: float) -> list[Floats]:
        """Shrink the tracks to their panels. Tracks of panels without a fixed aspect take the free space."""
        sizes = np.maximum(self.get_axes_sizes(tracks), (min_width, 0))
        is_fixed = np.array([box_aspect is not None for box_aspect in self._box_aspects])
        compressed = []
        for dimension, available in enumerate(tracks):
            starts, stops = self._starts[:, dimension], self._stops[:, dimension]
            required, is_flexible = available.copy(), np.zeros(len(available), bool)
            for index in range(len(available)):
                if (is_inside := (starts <= index) & (index < stops)).any():
                    required[index] = min(sizes[is_inside, dimension].max(), available[index])
                    is_flexible[index] = not is_fixed[is_inside].any()
            required[is_flexible] += (available - required).sum() / max(int(is_flexible.sum()), 1)
            compressed.append(required)
        return compressed

    def find_empty_corners(self, tracks: Sequence[Floats]) -> list[Floats]:
        """Return the sizes of the rectangles without a panel in the upper right corner of the block."""
        corners: list[Floats] = []
        for row in range(1, self.counts[1]):
            column = self._stops[self._stops[:, 1] > row, 0].max(initial=0)
            if column < self.counts[0]:
                spans = tracks[0][column:], tracks[1][row:]
                corners.append(
                    [span.sum() for span in spans] + self._gaps * [len(span) - 1 for span in spans]
                )
        return corners
