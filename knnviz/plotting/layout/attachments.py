"""The title, colorbar, legend and caption around one panel, or around the block of all panels."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from knnviz._typing import Floats
from knnviz.i18n.direction import is_rtl_paragraph
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.layout.grid import fit_box_aspect
from knnviz.plotting.layout.ticks import thin_ticks
from knnviz.plotting.legend import BOTTOM_GAP, SIDE_GAP, FittedLegend
from knnviz.plotting.matplotlib_adapter import get_figure_texts, is_horizontal_colorbar

# Lengths are in ems.
TEXT_GAP = 0.5
COLORBAR_WIDTH = 1.2
BOTTOM_COLORBAR_SIZE = (6, 0.7)
BOTTOM_WEIGHTS = (0.95, 1.25)
"""The factor on the area with a legend below: for one column, and for several, whose titles need width."""


class Caption(Annotation):
    """The caption of one panel, which the layout engine wraps and moves below the legend."""

    width_fraction: float = 1
    """The fraction of the available width to which it wraps."""


@dataclass
class Attachments:
    """Artists that are stacked around a box. Margins have the shape of those of `GridGeometry`."""

    legend: FittedLegend | None = None
    caption: Text | None = None
    title: Text | None = None
    colorbar: Axes | None = None
    bottom_colorbar: Axes | None = None
    """A horizontal colorbar, which shares its row with a legend below the panels."""

    @classmethod
    def from_axes(cls, ax: Axes) -> Self:
        legend = ax.get_legend()
        is_outside = isinstance(legend, FittedLegend) and legend.is_managed and legend.side is not None
        caption = next((text for text in ax.texts if isinstance(text, Caption) and _is_visible(text)), None)
        return cls(legend if is_outside else None, caption)  # type: ignore[arg-type]

    @classmethod
    def from_figure(cls, figure: Figure, colorbar: Axes | None) -> Self:
        legend = next((item for item in figure.legends if isinstance(item, FittedLegend)), None)
        title, caption, _ = (
            text if text and _is_visible(text) else None for text in get_figure_texts(figure)
        )
        colorbar = colorbar if colorbar in figure.axes else None
        colorbars = (None, colorbar) if colorbar and is_horizontal_colorbar(colorbar) else (colorbar, None)
        return cls(legend if legend and legend.is_managed else None, caption, title, *colorbars)

    @property
    def artists(self) -> list[Artist]:
        return [artist for artist in vars(self).values() if artist is not None]

    def scale_fonts(self, context: LayoutContext) -> None:
        for text in filter(None, (self.caption, self.title)):
            context.font_scale.scale_text(text)
        if colorbar := self.colorbar or self.bottom_colorbar:
            context.font_scale.scale_axes(colorbar)
        if self.legend:
            self.legend.repack_entries(font_size=context.font_scale.scale_size(self.legend.base_font_size))

    def fit_margins(
        self,
        context: LayoutContext,
        size: Floats,
        margins: Floats,
        block_size: Floats,
        gaps: Floats,
        *,
        is_fixed: bool,
    ) -> Floats:
        """Fit the artists into a box of `size`, and return `margins` plus the space that they need.

        `block_size` is the current size of the panels with their `gaps`, and `is_fixed` whether they have a
        fixed aspect.
        """
        margins, em = margins.copy(), context.em
        side_margin = margins[0, 1]  # A legend on the right may extend beside the x axis label.
        overhang = np.zeros((2, 2))
        if (legend := self.legend) and legend.side is None:  # The user's `bbox_to_anchor`.
            box = legend.get_window_extent(context.renderer).get_points()
            overhang = (box - legend.get_block_box().get_points()) * [[-1], [1]]
        # The title and the caption are stacked beyond such a legend, but the colorbar is not.
        margins[:, 1] = np.maximum(margins[:, 1], overhang[:, 1])
        for text, edge in ((self.title, 1), (self.caption, 0)):
            if text:
                context.fit_text(text, size[0] * (text.width_fraction if isinstance(text, Caption) else 1))
                margins[edge, 1] += context.measure_size(text)[1] + TEXT_GAP * em
        if colorbar := self.colorbar:
            context.fit_text(colorbar.yaxis.label, block_size[1])
            thin_ticks(colorbar.yaxis, context)
            margins[1, 0] += (SIDE_GAP + COLORBAR_WIDTH) * em + self._measure_colorbar_text(context)
        row_size = np.zeros(2)
        if colorbar := self.bottom_colorbar:
            context.fit_text(colorbar.yaxis.label, 0.3 * size[0])
            row_size = np.add(
                self._move_bottom_colorbar(context, (0, 0)).size, (SIDE_GAP * em, BOTTOM_GAP * em)
            )
            margins[0, 1] += row_size[1]
        if not legend or legend.side is None:
            return np.maximum(margins, overhang)
        if context.can_rearrange and legend.side != "corner":
            free_size = size - margins.sum(axis=0)
            panel_size = np.maximum(block_size - gaps, 1)
            box_aspect = panel_size[1] / panel_size[0] if is_fixed else None
            max_size = size[0] - row_size[0], free_size[1] + side_margin
            weight = BOTTOM_WEIGHTS[bool(gaps[0])]
            _arrange_legend(legend, context, free_size - gaps, max_size, box_aspect, weight)
        width, height = context.measure_size(legend)
        if legend.side == "right":
            margins[1, 0] += width + SIDE_GAP * em
        elif legend.side == "bottom":
            margins[0, 1] += max(height + BOTTOM_GAP * em - row_size[1], 0)
        return margins

    def arrange_corner_legend(self, context: LayoutContext, corner_sizes: list[Floats]) -> None:
        """Move the legend into the first of the empty `corner_sizes` in which it fits, if there is one."""
        if not (legend := self.legend) or legend.side is None or not legend.is_movable:
            return
        legend.side = "right" if legend.side == "corner" else legend.side
        for column_count, size in legend.estimate_sizes(context.renderer).items() if corner_sizes else ():
            if any((size <= corner_size).all() for corner_size in corner_sizes):
                legend.side = "corner"
                legend.repack_entries(column_count=column_count)
                return

    def position_artists(self, context: LayoutContext, block: Bbox, tight_box: Bbox) -> Bbox:
        """Position the artists around `block`, whose text extends to `tight_box`. Return the total extent."""
        em, box = context.em, tight_box
        if colorbar := self.colorbar:
            bar = Bbox.from_bounds(box.x1 + SIDE_GAP * em, block.y0, COLORBAR_WIDTH * em, block.height)
            colorbar.set_position(bar.transformed(colorbar.figure.transFigure.inverted()))
            colorbar.set_in_layout(True)
            box = Bbox.union([box, colorbar.get_tightbbox(context.renderer) or bar])
        row_top, row_box = box.y0 - BOTTOM_GAP * em, None
        if self.bottom_colorbar:
            row_box = self._move_bottom_colorbar(context, (box.x1, row_top))
            box = Bbox.union([box, row_box])
        if legend := self.legend:
            width, height = context.measure_size(legend)
            start = _clamp_start(block.intervalx.mean() - width / 2, width, box)
            if row_box is not None:
                start = min(block.x0, row_box.x0 - SIDE_GAP * em - width)
            corners = {
                "right": (box.x1 + SIDE_GAP * em, block.y1),
                "bottom": (start, row_top),
                "corner": (block.x1 - width, block.y1),
            }
            if legend.side is None:
                legend.set_block_box(block)
            else:
                legend.move_to(corners[legend.side])
            box = Bbox.union([box, legend.get_window_extent(context.renderer)])
        for text in filter(None, (self.caption, self.title)):
            width, height = context.measure_size(text)
            start = block.x0 if isinstance(text, Caption) else block.intervalx.mean() - width / 2
            if isinstance(text, Caption) and is_rtl_paragraph(text.get_text()):
                start = block.x1 - width
            x = _clamp_start(start, width, box)
            y = box.y1 + TEXT_GAP * em if text is self.title else box.y0 - TEXT_GAP * em - height
            if isinstance(text, Caption):  # The axis label, its initial anchor, moves only when it is drawn.
                text.xycoords = "axes fraction"
            _move_text(text, np.subtract((x, y), text.get_window_extent(context.renderer).p0))
            box = Bbox.union([box, Bbox.from_bounds(x, y, width, height)])
        return box

    def _move_bottom_colorbar(self, context: LayoutContext, upper_right: tuple[float, float]) -> Bbox:
        """Move the box of the colorbar and its text to `upper_right`, in pixels, and return that box."""
        colorbar: Any = self.bottom_colorbar
        to_figure = colorbar.figure.transFigure.inverted()
        bar = Bbox.from_bounds(0, 0, *np.multiply(BOTTOM_COLORBAR_SIZE, context.em))
        colorbar.set_position(bar.transformed(to_figure))
        box: Bbox = colorbar.get_tightbbox(context.renderer)
        offset = upper_right - box.p1
        colorbar.set_position(bar.translated(*offset).transformed(to_figure))
        colorbar.set_in_layout(True)
        return box.translated(*offset)

    def _measure_colorbar_text(self, context: LayoutContext) -> float:
        assert self.colorbar is not None
        box = self.colorbar.get_tightbbox(context.renderer, for_layout_only=True) or self.colorbar.bbox
        return box.x1 - self.colorbar.bbox.x1


def _arrange_legend(
    legend: FittedLegend,
    context: LayoutContext,
    free_size: Floats,
    max_size: tuple[float, float],
    box_aspect: float | None,
    bottom_weight: float,
) -> None:
    """Select the side, columns and title position that leave the panels the largest part of `free_size`."""

    def compute_area(side: str, is_title_inline: bool, column_count: int) -> float:
        width, height = sizes[is_title_inline][column_count]
        is_right = side == "right"
        if (overflow := height / max(max_size[1], 1) if is_right else width / max_size[0]) > 1:
            return -overflow
        size = free_size - (
            (width + SIDE_GAP * context.em, 0) if is_right else (0, height + BOTTOM_GAP * context.em)
        )
        if box_aspect is None:  # The length of an elongated panel adds little.
            size = np.minimum(size, size[::-1] * (2, 1.2))
        area = float(fit_box_aspect(np.maximum(size, 0), box_aspect).prod())
        # If the aspect makes areas equal, the legend that takes the least space wins.
        return area * (1 if is_right else bottom_weight) + 1 / (width if is_right else height)

    sizes = [
        legend.estimate_sizes(context.renderer, is_title_inline=is_inline) for is_inline in (False, True)
    ]
    sides = ("right", "bottom") if legend.is_movable else (str(legend.side),)
    candidates = [item for item in product(sides, (False, True), sizes[0]) if item[:2] != ("right", True)]
    legend.side, is_title_inline, column_count = max(candidates, key=lambda item: compute_area(*item))
    legend.repack_entries(column_count=column_count, is_title_inline=is_title_inline)


def _is_visible(text: Text) -> bool:
    return bool(text.get_text() and text.get_visible() and text.get_in_layout())


def _clamp_start(start: float, width: float, box: Bbox) -> float:
    """Return the x nearest to `start` at which `width` is within `box`, or else centered on it."""
    free_width = box.width - width
    return box.x0 + (min(max(start - box.x0, 0), free_width) if free_width > 0 else free_width / 2)


def _move_text(text: Text, offset: Floats) -> None:
    figure = text.get_figure(root=True)
    assert figure is not None
    pixels_per_unit = figure.dpi / 72 if isinstance(text, Caption) else figure.bbox.size
    text.set_position(tuple(text.get_position() + offset / pixels_per_unit))
