"""The legend entry that explains the count in a stack of points."""

from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from knnviz.i18n import translate
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.layers.glyphs import get_label_path
from knnviz.plotting.layers.stacks import StackArtist
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.theme import Theme


def create_stack_entries(point_artists: Iterable[Artist], theme: Theme) -> list[LegendEntry]:
    """Return one entry if `point_artists` draw two or more rows at one position; otherwise none."""
    stack_artists = (artist for artist in point_artists if isinstance(artist, StackArtist))
    if not any(artist.stacks.groups.counts.max() > 1 for artist in stack_artists):
        return []
    # The digit winds against the circle, so it is a hole and the handle can be one artist.
    digit = get_label_path("2").transformed(Affine2D().scale(1.15))
    marker = Path.make_compound_path(Path.unit_circle(), digit)
    color = tuple(mix_colors([theme.background], theme.foreground, 0.7)[0])
    handle = Line2D(
        [], [], linestyle="", marker=marker, markersize=1.9 * theme.marker_size, color=color, mew=0
    )
    return [LegendEntry(handle, translate("2 points"))]
