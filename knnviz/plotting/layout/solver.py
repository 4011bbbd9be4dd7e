"""The passes that position the panels of a figure at one font scale."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from knnviz._typing import Floats
from knnviz.plotting.layout.attachments import Attachments
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.layout.grid import MIN_BLOCK_FRACTION, GridGeometry, get_box_aspect, get_size
from knnviz.plotting.layout.ticks import separate_offset_texts, thin_ticks
from knnviz.plotting.legend import FittedLegend
from knnviz.plotting.matplotlib_adapter import cache_ticks, get_titles

MAX_PASSES = 7
REARRANGING_PASSES = 2
PANEL_GAP = 0.8
"""In ems."""
TOLERANCE = 0.01
"""In inches."""
OUTWARD = np.array([[-1], [1]])
"""Converts between margins and the offsets of a box's points."""


def find_panels(figure: Figure) -> list[Axes]:
    return [ax for ax in figure.axes if ax.get_subplotspec() and ax.get_in_layout()]


class LayoutSolver:
    """Fits the text to the panels and the panels to the text, in turn. Lengths are in pixels."""

    def __init__(
        self,
        figure: Figure,
        context: LayoutContext,
        get_region: Callable[[], Bbox],
        fitters: Sequence[Callable[[LayoutContext], None]],
        colorbar: Axes | None,
    ) -> None:
        self._figure, self._context, self._get_region, self._fitters = figure, context, get_region, fitters
        self._panels = find_panels(figure)
        self._shared = Attachments.from_figure(figure, colorbar)
        self._attachments = [Attachments.from_axes(ax) for ax in self._panels]
        self._text_widths = [self._get_cell(ax).width for ax in self._panels]
        """The width to which the title and x label of each panel wrap, apart from its margins."""
        self._axes_margins = np.zeros((len(self._panels), 2, 2))
        self._margins = self._axes_margins.copy()
        """`_axes_margins` plus the attachments of each panel."""

    def solve_layout(self, cell_size: Floats | None = None) -> float:
        """Position everything, and return the panels' area as a fraction of their area without any text.

        With `cell_size`, the figure is resized so that each panel gets that size, or less for its aspect.
        """
        context, tolerance = self._context, TOLERANCE * self._figure.dpi
        initial_positions = [ax.get_position(original=True) for ax in self._panels]
        if context.is_refit:
            self._scale_fonts()
        for index in range(MAX_PASSES):
            context.can_rearrange = context.is_refit and cell_size is None and index < REARRANGING_PASSES
            context.has_overlap = context.has_broken_text = False
            for fit_content in self._fitters:
                fit_content(context)
            previous_sizes = self._get_sizes()
            # Tick labels can alternate between two widths, so the margins of late passes only grow.
            with cache_ticks(self._panels):
                self._measure_panels(can_shrink=index <= REARRANGING_PASSES)
            self._position_panels(cell_size)
            if np.abs(self._get_sizes() - previous_sizes).max() < tolerance:
                break
        box = self._position_attachments()
        if cell_size is not None:  # A legend may be taller or wider than the panels.
            self._resize_region(np.maximum(self._get_region().size, box.size))
        region = self._get_region()
        context.has_overlap |= bool(
            (get_size(box) > get_size(region) + max(context.slack, 2 * tolerance)).any()
        )
        offset = (region.p0 + region.p1 - box.p0 - box.p1) / 2
        self._set_cells([self._get_cell(ax).translated(*offset) for ax in self._panels])
        movements = np.subtract([ax.get_position(original=True) for ax in self._panels], initial_positions)
        if (
            np.abs(movements) * self._figure.bbox.size < tolerance
        ).all():  # Repeated saves must be identical.
            self._set_positions(initial_positions)
        self._position_attachments()
        empty = GridGeometry(self._panels, 0 * self._margins, 0)
        max_area = empty.get_axes_sizes(empty.divide_block(get_size(region))).prod(axis=1).sum()
        return float(sum(ax.bbox.width * ax.bbox.height for ax in self._panels) / max_area)

    def _scale_fonts(self) -> None:
        font_scale = self._context.font_scale
        for attachments in (self._shared, *self._attachments):
            attachments.scale_fonts(self._context)
        for ax in self._panels:
            font_scale.scale_axes(ax)
            if isinstance(legend := ax.get_legend(), FittedLegend):
                legend.repack_entries(font_size=font_scale.scale_size(legend.base_font_size))

    def _get_cell(self, ax: Axes) -> Bbox:
        return ax.get_position(original=True).transformed(self._figure.transFigure)

    def _set_cells(self, cells: Sequence[Bbox]) -> None:
        self._set_positions([cell.transformed(self._figure.transFigure.inverted()) for cell in cells])

    def _set_positions(self, positions: Sequence[Bbox]) -> None:
        for ax, position in zip(self._panels, positions, strict=True):
            ax.set_position(position)
            ax.set_in_layout(True)
            ax.apply_aspect()

    def _get_sizes(self) -> Floats:
        for ax in self._panels:
            ax.apply_aspect()
        return np.c_[[get_size(ax.bbox) for ax in self._panels], self._text_widths]

    def _get_block(self) -> Bbox:
        return Bbox.union([ax.bbox for ax in self._panels])

    def _measure_panels(self, *, can_shrink: bool) -> None:
        """Fit the text of each panel to its current size, and update the margins."""
        context, margins = self._context, []
        for axis in (axis for ax in self._panels if ax.axison for axis in (ax.xaxis, ax.yaxis)):
            thin_ticks(axis, context)
        separate_offset_texts(self._panels, context)
        for index, ax in enumerate(self._panels):
            if isinstance(legend := ax.get_legend(), FittedLegend) and legend.is_inside:
                context.has_overlap |= not legend.fit_inside(context.renderer)
            margins.append(self._fit_panel_text(index))
        self._axes_margins = np.maximum(margins, 0 if can_shrink else self._axes_margins)
        if len(self._panels) == 1:
            return  # Its attachments are fitted to the whole region.
        for index, (ax, attachments) in enumerate(zip(self._panels, self._attachments, strict=True)):
            size = np.maximum(self._margins[index], self._axes_margins[index]).sum(axis=0)
            size += self._text_widths[index], self._get_cell(ax).height
            self._margins[index] = attachments.fit_margins(
                context,
                size,
                self._axes_margins[index],
                get_size(ax.bbox),
                np.zeros(2),
                is_fixed=bool(get_box_aspect(ax)),
            )

    def _fit_panel_text(self, index: int) -> Floats:
        """Wrap the titles and labels of a panel, and return its margins without its attachments."""
        ax, attachments, context = self._panels[index], self._attachments[index], self._context
        margins = self._measure_margins(ax, attachments)
        # Centered text may extend over the margins of a single panel or row, or over a part of a gap.
        grid_spec: Any = ax.get_gridspec()
        is_single = len(self._panels) == 1, grid_spec.nrows == 1
        extra = np.where(is_single, 2 * margins.min(axis=0), PANEL_GAP * context.em / 4)
        lengths = dict.fromkeys(get_titles(ax), ax.bbox.width)
        lengths |= dict.fromkeys((ax.title, ax.xaxis.label), self._text_widths[index] + extra[0])
        lengths |= {axes.yaxis.label: axes.bbox.height + extra[1] for axes in (ax, *ax.child_axes)}
        previous_strings = [text.get_text() for text in lengths]
        for text, max_length in lengths.items():
            if text not in context.spanning_labels:
                context.fit_text(text, max_length)
        is_changed = previous_strings != [text.get_text() for text in lengths]
        return self._measure_margins(ax, attachments) if is_changed else margins

    def _measure_centered_texts(self, ax: Axes) -> Floats:
        """Return the length of the title or x label of `ax`, and that of its y label."""
        title, x_label, y_label = (
            0 if text in self._context.spanning_labels else self._context.measure_length(text)
            for text in (ax.title, ax.xaxis.label, ax.yaxis.label)
        )
        return np.array([max(title, x_label), y_label])

    def _measure_margins(self, ax: Axes, attachments: Attachments) -> Floats:
        legend = ax.get_legend()
        excluded = attachments.artists
        if isinstance(legend, FittedLegend) and legend.is_inside:
            excluded.append(legend)
        for artist in excluded:
            artist.set_in_layout(False)
        # A spanning label needs space only across its axis.
        positions = {
            label: label.get_position()
            for label in self._context.spanning_labels
            if label in (ax.xaxis.label, ax.yaxis.label)
        }
        for label in positions:
            label.set(**{"x" if label is ax.xaxis.label else "y": 0.5})
        box = ax.get_tightbbox(self._context.renderer, for_layout_only=True) or ax.bbox
        for artist in excluded:
            artist.set_in_layout(True)
        for label, position in positions.items():
            label.set_position(position)
        return (box.get_points() - ax.bbox.get_points()) * OUTWARD

    def _position_panels(self, cell_size: Floats | None) -> None:
        context, is_single = self._context, len(self._panels) == 1
        geometry = GridGeometry(
            self._panels, self._axes_margins if is_single else self._margins, PANEL_GAP * context.em
        )
        text_width = max(self._measure_centered_texts(ax)[0] for ax in self._panels)
        text_width -= 2 * geometry.outer_margins[:, 0].min() * is_single
        if cell_size is None:
            size = get_size(self._get_region())
            if context.can_rearrange:
                free_size = np.maximum(size - geometry.outer_margins.sum(axis=0), 1)
                tracks = geometry.compress_tracks(geometry.divide_block(free_size), text_width)
                self._shared.arrange_corner_legend(context, geometry.find_empty_corners(tracks))
            margins = self._fit_outer_margins(size, geometry)
            block_size = size - margins.sum(axis=0)
            context.has_overlap |= bool((block_size - geometry.total_gaps < MIN_BLOCK_FRACTION * size).any())
            tracks = geometry.divide_block(np.maximum(block_size, MIN_BLOCK_FRACTION * size))
            # A single panel keeps its whole cell, so that it can change shape while the layout is frozen.
            compressed = tracks if is_single else geometry.compress_tracks(tracks, text_width)
        else:
            tracks = geometry.divide_block(cell_size * geometry.counts + geometry.total_gaps)
            compressed = geometry.compress_tracks(tracks, text_width)
            self._shared.arrange_corner_legend(context, geometry.find_empty_corners(compressed))
            for _ in range(2):  # The height of a caption depends on the width that the first iteration finds.
                margins = self._fit_outer_margins(get_size(self._get_region()), geometry)
                self._resize_region(geometry.get_block_size(compressed) + margins.sum(axis=0))
        origin = self._get_region().p0 + margins[0]
        cells = geometry.get_cells(compressed)
        pairs = zip(geometry.get_cells(tracks), cells, strict=True)
        self._text_widths = [max(cell.width, compressed_cell.width) for cell, compressed_cell in pairs]
        self._set_cells([cell.translated(*origin) for cell in cells])

    def _fit_outer_margins(self, size: Floats, geometry: GridGeometry) -> Floats:
        margins, block = geometry.outer_margins, self._get_block()
        is_fixed = all(map(get_box_aspect, self._panels))
        if (legend := self._shared.legend) and legend.side is None:
            legend.set_block_box(block)
        for attachments in (*self._attachments[: len(self._panels) == 1], self._shared):
            margins = attachments.fit_margins(
                self._context, size, margins, get_size(block), geometry.total_gaps, is_fixed=is_fixed
            )
        return margins

    def _resize_region(self, size: Floats) -> None:
        """Resize the figure so that its region has `size`. The panels keep their boxes in pixels."""
        figure, cells = self._figure, [self._get_cell(ax) for ax in self._panels]
        figure.set_size_inches((get_size(figure.bbox) - self._get_region().size + size) / figure.dpi)
        self._set_cells(cells)

    def _position_attachments(self) -> Bbox:
        """Position all attachments, and return the extent of the figure's contents."""
        context, boxes = self._context, []
        for ax, attachments, margins in zip(self._panels, self._attachments, self._axes_margins, strict=True):
            # The margins omit the length of the centered texts.
            lengths = self._measure_centered_texts(ax)
            margins = np.maximum(margins, (lengths - ax.bbox.size) / 2 * (0, 1))
            box = attachments.position_artists(
                context, ax.bbox, Bbox(ax.bbox.get_points() + margins * OUTWARD)
            )
            boxes += [box, ax.bbox.padded(max(lengths[0] - ax.bbox.width, 0) / 2, 0)]
        return self._shared.position_artists(context, self._get_block(), Bbox.union(boxes))
