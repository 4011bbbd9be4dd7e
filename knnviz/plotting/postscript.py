"""Transparency in PostScript, which has none: it draws translucent artists and raster layers opaque."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection, QuadMesh
from matplotlib.colors import to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch


class FlatteningHook(Artist):
    """In PostScript output, draws the contents of its axes up to the last translucent artist as one image.

    Without such an artist, all stay vectors. Text always does, and the boxes behind it become opaque.
    """

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._overridden_artists: list[Artist] = []
        ax.add_artist(self).set(zorder=np.finfo(float).min, in_layout=False)

    def draw(self, renderer: Any) -> None:
        while self._overridden_artists:
            vars(self._overridden_artists.pop()).pop("draw", None)
        if not hasattr(renderer, "create_hatch"):  # Only `RendererPS` has it, and importing that is slow.
            return
        ax: Any = self.axes
        artists = self._get_clipped_artists(ax)
        while artists and not _has_transparency(artists[-1]):
            artists.pop()
        if artists:
            _RasterGroup(ax, [ax.patch, *artists] if ax.axison else artists).draw(renderer)
        # The axes have already collected the artists to draw.
        for artist in artists:
            self._override_draw(artist, _skip_draw)
        for artist in {*ax.collections, *ax.texts, ax.get_legend(), *ax.figure.legends} - {*artists, None}:
            self._override_draw(artist, _draw_without_warning)

    def _get_clipped_artists(self, ax: Axes) -> list[Artist]:
        """Return the visible artists inside `ax`, in draw order."""
        artists: list[Artist] = []
        for child in sorted(ax.get_children(), key=Artist.get_zorder):
            if isinstance(child, Axis):
                child.get_majorticklabels()  # Updates the positions of the ticks.
                ticks = [*child.get_major_ticks(), *child.get_minor_ticks()]
                artists += [tick.gridline for tick in ticks if ax.axison and child.get_visible()]
            elif child.get_clip_on() and (child.get_clip_box() or child.get_clip_path()):
                artists += [child] if child.get_zorder() > self.get_zorder() else []
        return [artist for artist in artists if artist.get_visible()]

    def _override_draw(self, artist: Artist, draw: Callable[[Any, Any], None]) -> None:
        vars(artist)["draw"] = partial(draw, artist)
        self._overridden_artists.append(artist)


def add_flattening_hook(ax: Axes) -> None:
    """Add a `FlatteningHook` to `ax`, unless it has one."""
    if not any(isinstance(artist, FlatteningHook) for artist in ax.artists):
        FlatteningHook(ax)


class _RasterGroup(Artist):
    def __init__(self, ax: Axes, artists: list[Artist]) -> None:
        super().__init__()
        self.artists = artists
        self.set(figure=ax.figure, rasterized=True)

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        for artist in self.artists:
            artist.draw(renderer)


def _skip_draw(artist: Artist, renderer: Any) -> None:
    del vars(artist)["draw"]


def _draw_without_warning(artist: Artist, renderer: Any) -> None:
    """Draw an artist whose only translucent parts are halos or boxes behind text, which may be opaque."""
    del vars(artist)["draw"]
    logger = logging.getLogger("matplotlib.backends.backend_ps")
    logger.addFilter(_is_other_message)
    try:
        artist.draw(renderer)
    finally:
        logger.removeFilter(_is_other_message)


def _is_other_message(record: logging.LogRecord) -> bool:
    return "transparency" not in record.getMessage()


def _has_transparency(artist: Any) -> bool:
    if artist.get_rasterized() and not isinstance(artist, QuadMesh):
        return True  # Its image is transparent between the markers.
    colors = []
    if isinstance(artist, AxesImage):
        values: Any = artist.get_array()
        return bool((artist.to_rgba(values, artist.get_alpha())[..., 3] < 1).any())
    if isinstance(artist, Collection):
        artist.update_scalarmappable()
    if isinstance(artist, Collection | Patch):
        colors = [artist.get_facecolor(), artist.get_edgecolor()]
    elif isinstance(artist, Line2D):
        colors = [artist.get_color()]
    alphas = [to_rgba_array(color)[:, 3] for color in colors]
    if artist.get_alpha() is not None:
        alphas.append(np.asarray(artist.get_alpha()))
    return any(((alpha > 0) & (alpha < 1)).any() for alpha in alphas)
