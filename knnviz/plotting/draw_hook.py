"""Hooks that run when axes are laid out or drawn, since only then are their limits and scales final."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch

from knnviz.plotting.layers.outline_artists import OutlineLine, OutlinePatch, RegionMesh
from knnviz.plotting.layers.regions import MARKS_ZORDER
from knnviz.plotting.matplotlib_adapter import set_quad_coordinates
from knnviz.plotting.postscript import add_flattening_hook


class ScaleHook(Artist):
    """An empty artist that calls `owner.adapt_to_scales` when `ax` is laid out or drawn.

    A pickled copy has no owner, since a model may not be picklable.
    """

    def __init__(self, ax: Axes, owner: Any) -> None:
        super().__init__()
        self.owner = owner
        ax.add_artist(self).set(zorder=-np.inf, clip_on=False)

    def get_tightbbox(self, renderer: Any = None) -> None:
        if self.owner:
            self.owner.adapt_to_scales()

    def draw(self, renderer: Any) -> None:
        if self.owner:
            self.owner.adapt_to_scales()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "owner": None}  # type: ignore[dict-item]


class DrawHook(ScaleHook):
    """A `ScaleHook` that calls `owner.update_view` at a draw.

    The axes collect their children before they draw the first one. The hook therefore disables the artists
    that `update_view` removes, and draws those that it adds, above the points.
    """

    def __init__(self, ax: Axes, owner: Any) -> None:
        super().__init__(ax, owner)
        self._added = _AddedArtists()
        ax.add_artist(self._added).set(zorder=MARKS_ZORDER - 0.01, in_layout=False)
        add_flattening_hook(ax)

    def draw(self, renderer: Any) -> None:
        if self.owner:
            self._record_changes(self.owner.update_view)

    def _record_changes(self, update: Callable[[], None]) -> None:
        assert self.axes is not None
        previous = set(self.axes.get_children())
        update()
        current = self.axes.get_children()
        for artist in previous.difference(current):
            # Hiding it is not enough: an invisible collection still accesses its figure, which is now None.
            vars(artist)["draw"] = lambda renderer: None
        self._added.artists = [artist for artist in current if artist not in previous]


class _AddedArtists(Artist):
    """Draws `artists` once."""

    def __init__(self) -> None:
        super().__init__()
        self.artists: list[Artist] = []

    def draw(self, renderer: Any) -> None:
        artists, self.artists = self.artists, []
        for artist in sorted(artists, key=Artist.get_zorder):
            artist.draw(renderer)


def find_renderers(axes: list[Axes]) -> list[Any]:
    """Return the owners of the hooks in `axes`, in order of creation within each Axes."""
    return [hook.owner for ax in axes for hook in ax.artists if isinstance(hook, DrawHook) and hook.owner]


def update_artists(artists: list[Artist], replacements: list[Artist]) -> None:
    """Make `artists` show the geometry of `replacements`, and remove the redundant ones from their axes.

    Meshes, path patches and lines are reused, which keeps the styles that the user has set on them. Other
    artists are replaced in the list, and so are all if the two lists differ in length.
    """
    if len(artists) != len(replacements):
        for artist in artists:
            artist.remove()
        artists[:] = replacements
        return
    for index, (artist, replacement) in enumerate(zip(artists, replacements, strict=True)):
        if _copy_geometry(replacement, artist):
            replacement.remove()
        else:
            artist.remove()
            artists[index] = replacement


def _copy_geometry(source: Artist, target: Artist) -> bool:
    """Copy the geometry of `source` to `target`. Return False if their types do not support that."""
    if isinstance(source, RegionMesh) and isinstance(target, RegionMesh):
        set_quad_coordinates(target, np.asarray(source.get_coordinates()))
        target.set(array=source.get_array(), cmap=source.get_cmap())
        target.outlines, target.region_styles = source.outlines, source.region_styles
    elif isinstance(source, PathPatch) and isinstance(target, PathPatch):
        target.set_path(source.get_path())
        if isinstance(source, OutlinePatch) and isinstance(target, OutlinePatch):
            target.outlines = source.outlines
    elif isinstance(source, Line2D) and isinstance(target, Line2D):
        target.set_data(*source.get_data())
        if isinstance(source, OutlineLine) and isinstance(target, OutlineLine):
            target.set_outlines(source.outlines)
    else:
        return False
    return True
