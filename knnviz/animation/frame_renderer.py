"""Repeated rendering of a figure, with the static artists cached as raster layers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from knnviz import limits
from knnviz._typing import Array, Ints
from knnviz.plotting.matplotlib_adapter import MemoryFontRenderer

type ArtistGroup = tuple[Artist, ...]
"""Artists that are consecutive in draw order, and are either all animated or all static."""


@dataclass(frozen=True, eq=False)
class RasterLayer:
    """Artists rendered on a transparent background, cropped to their bounding box."""

    pixels: Array
    """RGBA, shape (height, width, 4)."""
    left: int
    top: int
    frame_width: int

    def composite_onto(self, frame: Array) -> None:
        """Blend the layer into the opaque, contiguous RGBA `frame`. Transparent pixels are skipped."""
        indices, premultiplied, transparency = self._blend_terms
        packed = frame.view(np.uint32).reshape(-1)
        blended = (premultiplied + transparency * packed[indices].view(np.uint8)) // 255
        packed[indices] = blended.astype(np.uint8).view(np.uint32)

    @cached_property
    def _blend_terms(self) -> tuple[Ints, Array, Array]:
        """Frame indices, shape (n,), and the offset and factor of each channel, uint16 of shape (4 * n,)."""
        rows, columns = np.nonzero(self.pixels[..., 3])
        colors = self.pixels[rows, columns]
        alpha = colors[:, 3].repeat(4).astype(np.uint16)
        colors[:, 3] = 255
        indices = (rows + self.top) * self.frame_width + columns + self.left
        return indices, colors.ravel() * alpha + 127, 255 - alpha  # 127 rounds the division by 255.


class FrameRenderer:
    """Renders the frames of a figure whose layout is frozen.

    Each group of static artists is rendered once. Its cached layer is composited between the animated
    artists, which preserves the draw order.
    """

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.width, self.height = get_pixel_size(figure)
        self._frame_buffer = MemoryFontRenderer(self.width, self.height, figure.dpi)
        self._layer_buffer = MemoryFontRenderer(self.width, self.height, figure.dpi)
        self._static_layers: dict[ArtistGroup, RasterLayer] = {}

    def render_frame(self, animated_artists: Iterable[Artist] | None = None) -> Array:
        """Return the figure as opaque RGBA pixels, shape (height, width, 4).

        Only `animated_artists` may have changed since the previous call. None redraws the entire figure.
        """
        buffer = self._frame_buffer
        pixels = np.asarray(buffer.buffer_rgba())
        for group, layer in self._group_artists(animated_artists):
            if layer is None:
                self._draw_group(group, buffer)
            elif self._is_background(group):
                pixels[:] = layer.pixels
            else:
                layer.composite_onto(pixels)
        return pixels.copy()

    def render_layers(self, animated_artists: Iterable[Artist] | None = None) -> list[RasterLayer]:
        """Return the figure as layers, bottom first. A static layer is the same object in every call."""
        groups = self._group_artists(animated_artists)
        layers = (layer or self._render_layer(group) for group, layer in groups)
        return [layer for layer in layers if layer.pixels.size]

    def _group_artists(
        self, animated_artists: Iterable[Artist] | None
    ) -> list[tuple[ArtistGroup, RasterLayer | None]]:
        """Return the groups in draw order, each with its cached layer, or with None if it is animated."""
        if animated_artists is None:
            return [((self.figure,), None)]
        animated = set(animated_artists)
        artists = _iterate_draw_order(self.figure, animated)
        groups = [tuple(group) for _, group in groupby(artists, animated.__contains__)]
        self._static_layers = {
            group: self._static_layers.get(group) or self._render_layer(group)
            for group in groups
            if group[0] not in animated
        }
        return [(group, self._static_layers.get(group)) for group in groups]

    def _render_layer(self, group: ArtistGroup) -> RasterLayer:
        self._layer_buffer.clear()
        self._draw_group(group, self._layer_buffer)
        pixels = np.asarray(self._layer_buffer.buffer_rgba())
        left, top, right, bottom = Image.fromarray(pixels).getbbox() or (0, 0, 0, 0)
        return RasterLayer(pixels[top:bottom, left:right].copy(), left, top, self.width)

    def _draw_group(self, group: ArtistGroup, buffer: RendererAgg) -> None:
        if self._is_background(group):  # Video has no alpha channel, so a transparent figure becomes white.
            np.asarray(buffer.buffer_rgba()).fill(255)
        for artist in group:
            artist.draw(buffer)

    def _is_background(self, group: ArtistGroup) -> bool:
        return group[0] is self.figure or group[0] is self.figure.patch


def get_pixel_size(figure: Figure) -> tuple[int, int]:
    """Return (width, height) in pixels. Raise if their product exceeds `limits.IMAGE_PIXELS`."""
    width, height = (round(side) for side in figure.bbox.size)
    limits.IMAGE_PIXELS.check_count(width * height)
    return width, height


def _iterate_draw_order(parent: Figure | Axes, animated: set[Artist]) -> Iterator[Artist]:
    """Yield the visible artists in matplotlib's draw order, descending into axes that are not `animated`."""
    children = parent.get_children()
    hidden: list[Artist] = []
    if isinstance(parent, Axes) and not (parent.axison and parent.get_frame_on()):
        hidden = [parent.patch, *parent.spines.values()]
        hidden += [] if parent.axison else [parent.xaxis, parent.yaxis]
    for child in sorted(children, key=lambda child: (child is not parent.patch, child.get_zorder())):
        if child in hidden or not child.get_visible():
            continue
        if isinstance(child, Axes) and child not in animated:
            yield from _iterate_draw_order(child, animated)
        else:
            yield child
