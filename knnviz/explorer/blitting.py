"""Blitting: redrawing only the layers of an interactive figure that have changed."""

from collections.abc import Callable
from itertools import chain
from time import process_time
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.figure import Figure


class LayerUpdate(NamedTuple):
    first_stale_index: int
    """The index of the lowest layer that has changed."""
    layers: list[list[Artist]]
    """The animated artists of all layers, bottom first."""


def is_browser_canvas(canvas: Any) -> bool:
    """Return whether a canvas, or a canvas class, belongs to ipympl or WebAgg."""
    return hasattr(canvas, "get_diff_image")


class BlitManager:
    """Draws layers of animated artists over a cached background, starting at the lowest stale layer.

    `on_frame` receives the CPU time of each frame. `update_layers` updates the artists. It is
    called only when a frame is drawn, so updates do not queue up behind a browser, which requests one frame
    at a time.
    """

    def __init__(
        self, figure: Figure, update_layers: Callable[[], LayerUpdate], on_frame: Callable[[float], None]
    ) -> None:
        self.figure = figure
        self._update_layers, self._on_frame = update_layers, on_frame
        # The pixels below each non-empty layer. The list stays empty if the canvas cannot blit.
        self._backgrounds: list[Any] = []
        figure.canvas.mpl_connect("draw_event", self._on_draw)
        figure.canvas.mpl_connect("resize_event", self.clear_backgrounds)
        for artist in chain(*update_layers().layers):
            artist.set_animated(True)  # Excludes the artist from the background.

    def redraw_figure(self) -> None:
        """Blit the stale layers, or request a full draw if there is no cached background."""
        canvas: Any = self.figure.canvas
        if not (self._backgrounds and canvas.supports_blit):  # The canvas of a closed window cannot blit.
            canvas.draw_idle()
            return
        start_time = process_time()
        first_index, layers = self._update_layers()
        first_index = min(first_index, len(self._backgrounds) - 1)
        canvas.restore_region(self._backgrounds[first_index])
        self._draw_layers(first_index, layers, canvas.get_renderer())
        canvas.blit()
        self._on_frame(process_time() - start_time)

    def clear_backgrounds(self, event: Any = None) -> None:
        """Make the next `redraw_figure` draw the entire figure."""
        self._backgrounds = []

    def _on_draw(self, event: Any) -> None:
        if event.canvas.is_saving():  # `savefig` draws the animated artists of axes, but not of the figure.
            for text in filter(Artist.get_animated, self.figure.texts):
                text.draw(event.renderer)
            return
        self.clear_backgrounds()
        start_time = process_time()
        self._draw_layers(0, self._update_layers().layers, event.renderer)
        self._on_frame(process_time() - start_time)

    def _draw_layers(self, first_index: int, layers: list[list[Artist]], renderer: Any) -> None:
        canvas: Any = self.figure.canvas
        del self._backgrounds[first_index + 1 :]
        for index, layer in enumerate(layers[first_index:], first_index):
            if layer and canvas.supports_blit and index == len(self._backgrounds):
                self._backgrounds.append(canvas.copy_from_bbox(self.figure.bbox))
            for artist in layer:
                artist.set_animated(True)
                artist.draw(renderer)
