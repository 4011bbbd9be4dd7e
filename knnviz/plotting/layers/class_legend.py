"""The legend entry of a class: its marker on a swatch of its region."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.patheffects import AbstractPathEffect
from matplotlib.transforms import IdentityTransform

from knnviz.formatting import join_parts
from knnviz.plotting.legend import LegendEntry, create_marker_entry
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.theme import Theme

type Swatch = dict[str, Any]
"""`Patch` keywords: `facecolor` and, for a pattern, `hatch`, `hatchcolor` and `hatch_linewidth`."""

LEGEND_WIDTH_RANGE = (0.55, 1.6)
"""The bounds of a marker's width in a legend, relative to the default: it must be visible, and fit."""


class ClassSymbol(NamedTuple):
    """How one plot shows a class."""

    name: str
    marker: dict[str, Any] | None
    """None if the class has no points."""
    swatch: Swatch | None
    """None if the class can have no filled region."""


def get_legend_marker(style: ClassStyle, code: int, theme: Theme, *, hollow: bool = False) -> dict[str, Any]:
    """Return the `scatter` keywords of the marker of a class in a legend."""
    if width := style.point_style.width:
        style = style.with_point_options(
            s=np.clip(width, *np.multiply(LEGEND_WIDTH_RANGE, theme.marker_size)) ** 2
        )
    return style.get_marker_style(code, theme.marker_size, hollow=hollow)


def merge_class_entries[K: Hashable](symbols: Iterable[tuple[K, ClassSymbol]]) -> dict[K, LegendEntry]:
    """Return one entry per key, with its last name, marker and swatch. A key with neither has no entry."""
    merged: dict[K, ClassSymbol] = {}
    for key, symbol in symbols:
        previous = merged.get(key, symbol)
        merged[key] = ClassSymbol(
            symbol.name, symbol.marker or previous.marker, symbol.swatch or previous.swatch
        )
    return {
        key: _create_class_entry(*symbol) for key, symbol in merged.items() if symbol.marker or symbol.swatch
    }


def format_legend_title(subjects: Sequence[str | None]) -> str | None:
    """Join the distinct `subjects`. Return None if one is None: the others would not cover all entries."""
    return join_parts(dict.fromkeys(subjects), " / ") if subjects and all(subjects) else None


def _create_class_entry(name: str, marker: dict[str, Any] | None, swatch: Swatch | None) -> LegendEntry:
    entry = create_marker_entry(name, marker, swatch["facecolor"] if swatch else None)
    if swatch and swatch.get("hatch"):
        entry.handle.set_path_effects([_HatchedStroke(swatch)])
    return entry


class _HatchedStroke(AbstractPathEffect):
    """Draws the thick line of a handle as a hatched rectangle, so that the handle remains one artist."""

    def __init__(self, swatch: Swatch) -> None:
        super().__init__()
        self._swatch = swatch

    def draw_path(self, renderer: Any, gc: Any, tpath: Any, affine: Any, rgbFace: Any = None) -> None:
        swatch = self._swatch
        face = to_rgba(swatch["facecolor"])
        if rgbFace is not None or gc.get_rgb() != face:  # The marker.
            renderer.draw_path(gc, tpath, affine, rgbFace)
            return
        (left, y), (right, _) = affine.transform(tpath.vertices)[[0, -1]]
        bottom, top = y + renderer.points_to_pixels(gc.get_linewidth()) * np.array([-0.5, 0.5])
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        patch_gc = renderer.new_gc()
        patch_gc.copy_properties(gc)
        patch_gc.set_foreground(swatch["hatchcolor"])
        patch_gc.set_linewidth(swatch["hatch_linewidth"])
        patch_gc.set_hatch(swatch["hatch"])
        patch_gc.set_hatch_color(to_rgba(swatch["hatchcolor"]))
        patch_gc.set_hatch_linewidth(swatch["hatch_linewidth"])
        renderer.draw_path(patch_gc, Path(corners, closed=True), IdentityTransform(), face)
        patch_gc.restore()
