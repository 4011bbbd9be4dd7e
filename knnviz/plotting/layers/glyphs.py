"""The paths that stacks of points are drawn with, and a list of them that becomes one collection."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from knnviz._typing import Floats, Ints
from knnviz.plotting.point_style import get_marker_path

MIN_WEDGE_FRACTION = 0.06
"""The minimum fraction of a pie that a class gets, so that one row among thousands is visible."""


class Glyph(NamedTuple):
    path: Path
    position: Any
    """In data coordinates."""
    size: float
    """The length in points of one unit of `path`."""
    facecolor: Any
    edgecolor: Any
    linewidth: float


class PointCollection(PathCollection):
    """The markers of training points or, if `is_test`, of test points."""

    is_test = False


def create_collection(ax: Axes, paths: Any, sizes: Any, offsets: Any, **style: Any) -> PointCollection:
    """Create a collection in the data coordinates of `ax` and clipped to it, without adding it to `ax`."""
    collection = PointCollection(
        paths, sizes, offsets=offsets, offset_transform=ax.transData, transform=IdentityTransform(), **style
    )
    collection.set_figure(ax.figure)
    collection.set_clip_path(ax.patch)
    return collection


def create_marker_collection(ax: Axes, positions: Any, marker: dict[str, Any]) -> PointCollection:
    """`create_collection` for the `scatter` keywords `marker`. Unlike `scatter`, it never warns about "x"."""
    style = {key: value for key, value in marker.items() if key not in ("marker", "s")}
    return create_collection(ax, [get_marker_path(marker["marker"])], [marker["s"]], positions, **style)


def draw_marker(ax: Axes, x: float, y: float, marker: dict[str, Any], zorder: float = 1) -> None:
    """Draw one unclipped marker, described by `scatter` keywords."""
    collection = create_marker_collection(ax, [(x, y)], marker)
    ax.add_collection(collection, autolim=False).set(clip_on=False, zorder=zorder)


def collect_glyphs(ax: Axes, glyphs: list[Glyph]) -> list[PathCollection]:
    if not glyphs:
        return []
    paths, positions, sizes, faces, edges, linewidths = zip(*glyphs, strict=True)
    style = {"facecolors": faces, "edgecolors": edges, "linewidths": linewidths}
    # Snapping would shift digits and wedges against each other by a pixel.
    return [create_collection(ax, paths, np.square(sizes), np.array(positions), snap=False, **style)]


def get_wedge_paths(counts: Ints) -> list[Path]:
    """A pie of diameter 1, clockwise from the top."""
    fractions = np.maximum(counts / counts.sum(), min(MIN_WEDGE_FRACTION, 0.5 / len(counts)))
    ends = np.rint(360 * fractions.cumsum() / fractions.sum()).astype(int).tolist()
    return [_get_wedge_path(start, end) for start, end in zip([0, *ends], ends, strict=False)]


@lru_cache(maxsize=4096)
def _get_wedge_path(start: int, end: int) -> Path:
    return Path.wedge(90 - end, 90 - start).transformed(Affine2D().scale(0.5))


@lru_cache(maxsize=4096)
def get_label_path(label: str) -> Path:
    """Centered digits of height 1. As paths, a hundred labels cost less than a few `Text` artists."""
    path = TextPath((0, 0), label, 100, FontProperties(family="DejaVu Sans", weight="bold", style="normal"))
    vertices: Floats = np.asarray(path.vertices)
    outline = vertices[np.asarray(path.codes) != Path.CLOSEPOLY]
    low, high = outline.min(axis=0), outline.max(axis=0)
    return Path((vertices - (low + high) / 2) / (high - low)[1], path.codes)
