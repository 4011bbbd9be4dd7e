"""Space for the text around a user's axes, whose figure has another layout engine or none."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import Bbox

from knnviz.plotting.layout.engine import get_engine


def stabilize_margins(ax: Axes) -> None:
    """Make the text around user-supplied axes require the same margins at each layout pass."""
    if ax.get_aspect() == "auto" or get_engine(ax.figure) or not _has_constrained_layout(ax):
        return
    ax.add_artist(_MarginPlaceholder()).set_clip_on(False)
    # With a variable number of ticks, a pass may change a label from "2" to the wider "2.5".
    if isinstance(ax.yaxis.get_major_locator(), AutoLocator):
        ax.locator_params("y", nbins=min(max(ax.yaxis.get_tick_space(), 2), 9))


def _has_constrained_layout(ax: Axes) -> bool:
    return isinstance(ax.figure.figure.get_layout_engine(), ConstrainedLayoutEngine)


class _MarginPlaceholder(Artist):
    """Reports the margins around the allocated box, since the layout ignores text inside that box."""

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        ax: Any = self.axes
        self.set_in_layout(False)  # Prevents recursion while the other artists are measured.
        overhang = ax.get_tightbbox(renderer, for_layout_only=True).get_points() - ax.bbox.get_points()
        self.set_in_layout(True)
        position = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        return Bbox(position.get_points() + overhang)


def reserve_space(ax: Axes, artists: list[Artist]) -> None:
    """Shrink the axes, as a colorbar does, until `artists` (legend, caption) fit in the original box."""
    if not artists or get_engine(ax.figure):
        return
    if _has_constrained_layout(ax):
        # The engine reserves the space, but too little for two artists below centered, fixed-aspect axes.
        if sum(artist.get_window_extent().y1 < ax.bbox.y0 for artist in artists) > 1:
            ax.set_anchor("S")
        return
    box = ax.get_position(original=True)
    width, height = box.transformed(ax.figure.transSubfigure).size
    subplot_spec = ax.get_subplotspec() if ax.get_in_layout() else None
    legends = [artist for artist in artists if isinstance(artist, Legend)]
    for _ in range(2):  # Narrower axes may be shorter too, and then the legend extends below them.
        ax.get_tightbbox()  # Positions the axis label, to which the caption is anchored.
        right = (legends[0].get_window_extent().x1 - ax.bbox.x1) / width if legends else 0
        bottom = (ax.bbox.y0 - min(artist.get_window_extent().y0 for artist in artists)) / height
        right, bottom = min(max(right, 0), 0.7), min(max(bottom, 0), 0.7)
        if subplot_spec is None:
            ax.set_position(box.shrunk(1 - right, 1 - bottom).anchored("NW", box))
        else:  # A nested gridspec, unlike a position, is preserved by a later `tight_layout`.
            ratios = {"width_ratios": (1 - right, right), "height_ratios": (1 - bottom, bottom)}
            ax.set_subplotspec(subplot_spec.subgridspec(2, 2, wspace=0, hspace=0, **ratios)[0, 0])
