"""Legend entries, and legends that a layout can move, scale and divide into columns."""

import difflib
import inspect
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colorbar import Colorbar
from matplotlib.colors import to_rgba
from matplotlib.figure import FigureBase
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import Normal, Stroke
from matplotlib.transforms import Affine2D, Bbox, BboxTransformTo, offset_copy

from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.i18n import get_language
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.matplotlib_adapter import (
    attach_legend,
    find_colorbar_axes,
    get_legend_loc,
    get_renderer,
    mirror_legend,
    move_legend_title_inline,
    repack_legend,
)
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.text import escape_unprintable, estimate_character_count, set_literal_text
from knnviz.plotting.theme import Rgb, Theme, get_font_size

MAX_NAME_WIDTH = 24
"""The number of characters at which a label wraps."""
SPACING = {
    "handlelength": 1.55,
    "handleheight": 1.3,
    "handletextpad": 0.45,
    "labelspacing": 0.35,
    "columnspacing": 0.85,
}
SWATCH_HEIGHT = 1.09
"""The height in ems of a patch handle, which follows from ``SPACING["handleheight"]``."""
SOLID_DASHES = {"dash_offset": 0, "dash_list": None}
MIN_SIDE_SCALE_RATIO = 0.7
"""A legend goes on the right if the axes then keep this fraction of their size with a legend below."""
MARKER_SIZE_RANGE = (0.55, 1.5)
"""In ems."""
SIDE_GAP, BOTTOM_GAP = 0.9, 0.5
"""The distance of a legend from the panels and their text, in ems."""
LEGEND_KEYWORDS = frozenset(inspect.signature(Legend).parameters) - {"parent", "handles", "labels"}
SIDES_BY_LOC = {
    **{f"outside right{suffix}": "right" for suffix in ("", " upper", " center", " lower")},
    "outside center right": "right",
    **{f"outside lower {suffix}": "bottom" for suffix in ("left", "center", "right")},
}


class LegendEntry(NamedTuple):
    """A legend entry. The handle is one artist: `seaborn.move_legend` keeps only the first of a tuple."""

    handle: Any
    label: str
    has_swatch: bool = False
    """Whether the handle is a line as thick as the entry is high, which serves as the marker's background."""


def create_marker_entry(label: str, marker_style: dict[str, Any] | None, fill: Rgb | None) -> LegendEntry:
    """Return an entry with a marker, described by `scatter` keywords, on a swatch of the color `fill`.

    A mark in the foreground color needs the axes' background as its fill: the figure's may not contrast.
    """
    linestyle: Any = "" if fill is None else "-"
    handle = Line2D([], [], marker="", color=fill, linestyle=linestyle, solid_capstyle="butt")
    if marker_style is not None:
        handle.set(
            marker=marker_style["marker"],
            markersize=marker_style["s"] ** 0.5,
            markerfacecolor=marker_style["facecolor"],
            markeredgecolor=marker_style.get("edgecolor", marker_style["facecolor"]),
            markeredgewidth=marker_style["linewidth"],
        )
    return LegendEntry(handle, label, has_swatch=fill is not None)


def create_gray_style(theme: Theme) -> ClassStyle:
    """Return the style of one gray class, for entries that apply to all classes."""
    return ClassStyle(("",), mix_colors([theme.background], theme.foreground, 0.8), theme.background)


def create_swatch_effects(color: Any) -> list[Any]:
    """Return path effects that draw a line handle on a swatch of `color`."""
    return [_SwatchStroke(color, SWATCH_HEIGHT * get_font_size()), Normal()]


class _SwatchStroke(Stroke):
    """A stroke behind a line, but not behind its markers, which are the filled paths."""

    def __init__(self, color: Any, height: float) -> None:
        super().__init__(linewidth=height, foreground=color, capstyle="butt", dashes=SOLID_DASHES)
        self.color = color

    def draw_path(self, renderer: Any, gc: Any, tpath: Any, affine: Any, rgbFace: Any = None) -> None:
        if rgbFace is None:
            super().draw_path(renderer, gc, tpath, affine, None)  # type: ignore[arg-type]


class _ProxyPatch(PathPatch):
    """Only carries a style and a label. The PGF backend would fail to hatch its empty path."""

    def draw(self, renderer: Any) -> None:
        pass


def add_legend_proxies(ax: Axes, entries: list[LegendEntry]) -> None:
    """Add an empty labeled artist for each entry, so that a later ``ax.legend()`` finds the entries first."""
    existing_labels = ax.get_legend_handles_labels()[1]
    for handle, name, has_swatch in entries:
        # matplotlib parses text between dollar signs, and skips a label that starts with an underscore.
        label = "\N{ZERO WIDTH SPACE}" * name.startswith("_") + escape_unprintable(name).replace("$", r"\$")
        if label in existing_labels:
            continue
        proxy = handle if isinstance(handle, Line2D) else _ProxyPatch(Path(np.empty((0, 2))))
        proxy.update_from(handle)
        if has_swatch:
            proxy.set_linewidth(0.8 * get_font_size(mpl.rcParams["legend.fontsize"]))
        ax.add_artist(proxy).set(label=label, in_layout=False)


class FittedLegend(Legend):
    """A legend whose columns, font size and position can change. What `legend_kws` sets does not change.

    Attributes
    ----------
    side : {"right", "bottom", "corner"} or None
        Its position relative to the panels; None if it has a `loc` or `bbox_to_anchor` of its own.
    is_movable : bool
        Whether a layout may change `side`.
    base_font_size : float
        The font size before any scaling by a layout.
    """

    def __init__(
        self,
        parent: Axes | FigureBase,
        entries: list[LegendEntry],
        title: str | None,
        legend_kws: Mapping[str, Any],
        defaults: Mapping[str, Any],
    ) -> None:
        self._entries = entries[::-1] if legend_kws.get("reverse") else entries
        options = {"frameon": False, "alignment": "left", "numpoints": 1, **SPACING, **defaults}
        self._is_mirrored = get_language().is_rtl
        if self._is_mirrored:
            options |= {"markerfirst": False, "alignment": "right"}
        self.side, self.is_movable = _resolve_side(options | dict(legend_kws)), "loc" not in legend_kws
        self._block_box, self._colorbar_shift = Bbox.unit(), Affine2D()
        if not isinstance(parent, Axes):
            options["bbox_transform"] = BboxTransformTo(self._block_box) + parent.figure.transSubfigure
        has_anchor = "bbox_to_anchor" in legend_kws
        if self.side is None and (has_anchor or "loc" in legend_kws):
            options |= _get_backing_style(parent, is_visible=_is_anchor_inside(legend_kws))
        if legend_kws.keys() & {"fontsize", "prop"}:
            options["title_fontsize"] = legend_kws.get("fontsize")
        if "title_fontproperties" in legend_kws:
            options.pop("title_fontsize", None)
        options |= {key: value for key, value in legend_kws.items() if key not in ("reverse", "title")}
        if self.side:
            options |= {"loc": "upper left", "borderaxespad": 0}
            options.setdefault("borderpad", 0.4 * options["frameon"])
        handles = [entry.handle for entry in self._entries]
        super().__init__(parent, handles, [""] * len(entries), **options)  # type: ignore[arg-type]
        for text, entry in zip(self.get_texts(), self._entries, strict=True):
            set_literal_text(text, entry.label, width=MAX_NAME_WIDTH)
        if title := legend_kws.get("title", title):
            self.set_title(" ")
            set_literal_text(self.get_title(), title, width=MAX_NAME_WIDTH)
        self.base_font_size = self._font_size = self.prop.get_size_in_points()
        self._max_column_count = self._column_count = options.get("ncols", 1)
        self._is_title_inline = False
        self._has_fixed_columns = "ncols" in legend_kws
        self._has_fixed_font = bool(legend_kws.keys() & {"fontsize", "prop"})
        self._marker_scale = legend_kws.get("markerscale")
        self._is_marker_first = options.get("markerfirst", True)
        self._location = self._get_location()
        if self._is_mirrored:
            mirror_legend(self)
        self._resize_handles()

    @property
    def is_managed(self) -> bool:
        """False once the user has hidden or moved the legend."""
        return self.get_visible() and self.get_in_layout() and self._location == self._get_location()

    @property
    def is_inside(self) -> bool:
        """Whether a `loc` alone positions the legend in its axes."""
        is_anchored = self.get_bbox_to_anchor() is not self.parent.bbox or isinstance(
            get_legend_loc(self), tuple
        )
        return self.is_managed and self.side is None and not is_anchored

    def estimate_sizes(self, renderer: RendererBase, *, is_title_inline: bool = False) -> dict[int, Floats]:
        """Return the width and height in pixels for each allowed number of columns."""
        current_size = np.asarray(self.get_window_extent(renderer).size)
        em = self._font_size * self.figure.dpi / 72
        sizes = np.array([text.get_window_extent(renderer).size for text in self.get_texts()])
        sizes[:, 0] += (self.handlelength + self.handletextpad + self.columnspacing) * em
        sizes[:, 1] = np.maximum(sizes[:, 1] + 0.1 * em, self.handleheight * em) + self.labelspacing * em

        def add_sizes(column_count: int, is_inline: bool) -> Floats:
            columns = np.array_split(sizes, min(column_count, len(sizes)))
            width = sum(column[:, 0].max() for column in columns) - self.columnspacing * em
            height = max(column[:, 1].sum() for column in columns)
            if is_inline and title_width:
                return np.array([width + self.columnspacing * em + title_width, max(height, title_height)])
            return np.array([max(width, title_width), height + title_height])

        title_width, title_height = self.get_title().get_window_extent(renderer).size
        if not self.get_title().get_visible():
            title_width = title_height = 0
        title_height += self.labelspacing * em * bool(title_width)
        padding = current_size - add_sizes(self._column_count, self._is_title_inline)
        # Of the counts with equally many rows, only the lowest gives columns of equal length.
        counts = sorted({math.ceil(len(sizes) / row_count) for row_count in range(1, len(sizes) + 1)})
        counts = [self._column_count] if self._has_fixed_columns else counts
        return {count: add_sizes(count, is_title_inline) + padding for count in counts}

    def repack_entries(
        self,
        *,
        column_count: int | None = None,
        font_size: float | None = None,
        is_title_inline: bool = False,
    ) -> None:
        """Change the font size in points, or the number of columns together with the title's position."""
        is_title_inline = is_title_inline if column_count else self._is_title_inline
        column_count = column_count or self._column_count
        font_size = self._font_size if self._has_fixed_font or font_size is None else font_size
        state = column_count, font_size, is_title_inline and self.get_title().get_visible()
        if state == (self._column_count, self._font_size, self._is_title_inline):
            return
        ratio = font_size / self._font_size
        for text in (*self.get_texts(), self.get_title()):
            text.set_fontsize(ratio * float(text.get_fontsize()))
        self._column_count, self._font_size, self._is_title_inline = state
        handles = [entry.handle for entry in self._entries]
        repack_legend(self, handles, column_count, font_size, self._is_marker_first)
        if self._is_title_inline:
            move_legend_title_inline(self, self.columnspacing * font_size)
        if self._is_mirrored:
            mirror_legend(self)
        self._resize_handles()

    def fit_inside(self, renderer: RendererBase) -> bool:
        """Remove columns until the legend is within its axes, and return whether it is."""
        padding = 2 * self.borderaxespad * self._font_size * self.figure.dpi / 72
        max_size = np.asarray(self.parent.bbox.size) - padding
        sizes = self.estimate_sizes(renderer)
        counts = [count for count, size in sizes.items() if (size <= max_size).all()]
        if counts:
            self.repack_entries(
                column_count=min(
                    counts,
                    key=lambda count: (count > self._max_column_count, abs(count - self._max_column_count)),
                )
            )
        return bool(counts) or self._has_fixed_font

    def move_to(self, upper_left: tuple[float, float]) -> None:
        """Move the upper left corner to a position in pixels. It then follows the right edge of its axes."""
        figure: Any = self.get_figure(root=True)
        if isinstance(self.parent, Axes):
            anchor = (0.5, 0) if self.side == "bottom" else (1, 1)
            x, y = (upper_left - self.parent.transAxes.transform(anchor)) * 72 / figure.dpi
            transform = offset_copy(self.parent.transAxes, figure, x, y, units="points")
            self.set_bbox_to_anchor(anchor, transform + self._colorbar_shift)
        else:
            self.set_bbox_to_anchor(tuple(upper_left / figure.bbox.size), figure.transFigure)
        self._location = self._get_location()

    def get_block_box(self) -> Bbox:
        """Return the box in pixels to which the `bbox_to_anchor` of a figure's legend refers."""
        return self._block_box.transformed(self.parent.figure.transSubfigure)

    def set_block_box(self, box: Bbox) -> None:
        self._block_box.set(box.transformed(self.parent.figure.transSubfigure.inverted()))

    def draw(self, renderer: RendererBase) -> None:
        self._avoid_colorbars(renderer)
        super().draw(renderer)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        self._avoid_colorbars(renderer)
        return super().get_tightbbox(renderer)

    def _avoid_colorbars(self, renderer: RendererBase | None) -> None:
        """Shift the legend outward past colorbars that were added later, if no layout engine does that."""
        figure: Any = self.get_figure(root=True)
        self._colorbar_shift.clear()
        if self.side is None or isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine):
            return
        em = self._font_size * figure.dpi / 72
        for ax in find_colorbar_axes(figure):
            box, colorbar_box = self.get_window_extent(renderer), ax.get_tightbbox(renderer)
            if colorbar_box is None or not box.overlaps(colorbar_box):
                continue
            if self.side == "right":
                self._colorbar_shift.translate(colorbar_box.x1 + SIDE_GAP * em - box.x0, 0)
            else:
                self._colorbar_shift.translate(0, colorbar_box.y0 - BOTTOM_GAP * em - box.y1)

    def _get_location(self) -> tuple[Any, Any]:
        return get_legend_loc(self), self.get_bbox_to_anchor()

    def _compute_marker_scale(self) -> float:
        """Return the factor that makes small markers legible, and large ones fit their rows."""
        lines = [entry.handle for entry in self._entries if isinstance(entry.handle, Line2D)]
        sizes = [
            line.get_markersize() / self._font_size for line in lines if line.get_marker() not in ("", "None")
        ]
        if not (sizes := list(filter(None, sizes))):
            return 1
        scale = max(mpl.rcParams["legend.markerscale"], MARKER_SIZE_RANGE[0] / min(sizes))
        return float(min(scale, MARKER_SIZE_RANGE[1] / max(sizes)))

    def _resize_handles(self) -> None:
        height = SWATCH_HEIGHT * self._font_size
        marker_scale = self._marker_scale or self._compute_marker_scale()
        handles: list[Any] = self.legend_handles
        for handle, entry in zip(handles, self._entries, strict=True):
            if entry.has_swatch:
                handle.set(linewidth=height)
            if isinstance(entry.handle, Line2D):
                handle.set_markersize(marker_scale * entry.handle.get_markersize())
            if effects := handle.get_path_effects():
                handle.set_path_effects([_resize_swatch_effect(effect, height) for effect in effects])


def _resize_swatch_effect(effect: Any, height: float) -> Any:
    return _SwatchStroke(effect.color, height) if isinstance(effect, _SwatchStroke) else effect


def _resolve_side(options: Mapping[str, Any]) -> str | None:
    if "bbox_to_anchor" in options:
        return None
    loc = options.get("loc")
    return "right" if loc is None else SIDES_BY_LOC.get(loc) if isinstance(loc, str) else None


def _is_anchor_inside(legend_kws: Mapping[str, Any]) -> bool:
    anchor = legend_kws.get("bbox_to_anchor")
    return not isinstance(anchor, tuple | list) or all(0 < value < 1 for value in anchor[:2])


def _get_backing_style(parent: Axes | FigureBase, *, is_visible: bool) -> dict[str, Any]:
    """Return the keywords of a frame that keeps a legend legible over the regions and points."""
    color = parent.get_facecolor() if to_rgba(parent.get_facecolor())[3] else "white"
    return {"frameon": is_visible, "facecolor": color, "framealpha": 0.9, "edgecolor": (0.6, 0.6, 0.6)}


def is_inside_location(legend_kws: Mapping[str, Any] | None) -> bool:
    """Return whether `legend_kws` positions a legend within axes, so that it needs no space."""
    return bool(legend_kws and "bbox_to_anchor" not in legend_kws and _resolve_side(legend_kws) is None)


def check_legend_kws(legend_kws: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return `legend_kws` without aliases and without None values. Raise `InputError` for an unknown key."""
    if legend_kws is not None and not isinstance(legend_kws, Mapping):
        received = type(legend_kws).__name__
        raise InputError(
            t"{Parameter('legend_kws')} must be a dict; got a {received}", parameter="legend_kws"
        )
    options = {"ncols" if key == "ncol" else key: value for key, value in (legend_kws or {}).items()}
    for key in options.keys() - LEGEND_KEYWORDS:
        matches = difflib.get_close_matches(str(key), LEGEND_KEYWORDS, 1)
        hint = f"did you mean {matches[0]!r}?" if matches else "it takes the keywords of Axes.legend"
        hint = "use class_names and class_order" if key in ("labels", "handles") else hint
        raise InputError(t"{Parameter('legend_kws')} has no key {key!r}; {hint}", parameter="legend_kws")
    loc = options.get("loc")
    if (
        isinstance(loc, str)
        and loc.startswith("outside")
        and (loc not in SIDES_BY_LOC or "bbox_to_anchor" in options)
    ):
        expected = "'outside right' or 'outside lower center', without bbox_to_anchor"
        message = t"an outside loc in {Parameter('legend_kws')} must be {expected}; got {loc!r}"
        raise InputError(message, parameter="legend_kws")
    if "ncols" in options and not (isinstance(options["ncols"], int | np.integer) and options["ncols"] > 0):
        message = t"ncols in {Parameter('legend_kws')} must be a positive integer; got {options['ncols']!r}"
        raise InputError(message, parameter="legend_kws")
    return {
        key: "" if value is None else value
        for key, value in options.items()
        if value is not None or key == "title"
    }


def create_legend(
    parent: Axes | FigureBase,
    entries: list[LegendEntry],
    title: str | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    **defaults: Any,
) -> FittedLegend:
    """Add a legend to axes or a figure. The user's `legend_kws` override `defaults`, such as `loc`.

    Without a `loc`, the layout engine selects a position outside the panels.
    """
    legend_kws = check_legend_kws(legend_kws)
    if "bbox_to_anchor" in legend_kws and not isinstance(parent, Axes):
        defaults.setdefault("loc", "upper right")
    try:
        legend = FittedLegend(parent, entries, title, legend_kws, defaults)
    except (ValueError, TypeError) as error:
        if not legend_kws:
            raise
        raise InputError(
            t"{Parameter('legend_kws')} has an invalid value: {error}", parameter="legend_kws"
        ) from None
    attach_legend(parent, legend)
    return legend


def label_colorbar(colorbar: Colorbar, label: str, legend_kws: Mapping[str, Any] | None) -> None:
    """Label a colorbar that replaces a legend. Of `legend_kws`, it supports `title` and `fontsize`."""
    options = check_legend_kws(legend_kws)
    if unsupported := sorted(options.keys() - {"title", "fontsize"}):
        raise InputError(
            t"for a colorbar, {Parameter('legend_kws')} takes only 'title' and 'fontsize'; "
            t"got {unsupported[0]!r}",
            parameter="legend_kws",
        )
    text = colorbar.ax.yaxis.label
    if "fontsize" in options:
        text.set_fontsize(options["fontsize"])
        colorbar.ax.tick_params(labelsize=options["fontsize"])
    set_literal_text(
        text, options.get("title", label), width=estimate_character_count(text, colorbar.ax.bbox.height)
    )


def add_outside_legend(
    ax: Axes,
    entries: list[LegendEntry],
    title: str | None = None,
    legend_kws: Mapping[str, Any] | None = None,
) -> FittedLegend:
    """Add a legend to the right of the axes, or below them if that leaves the axes much larger.

    This is its final position in a user's axes, and in a figure that is resized to its contents.
    """
    ax.apply_aspect()
    available = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    font_size = get_font_size(mpl.rcParams["legend.fontsize"])
    title_size = get_font_size(mpl.rcParams["legend.title_fontsize"] or font_size)
    legend = create_legend(ax, entries, title, legend_kws, fontsize=font_size, title_fontsize=title_size)
    font_size *= min(max(max(available.size) / ax.figure.dpi / 3.5, 0.75), 1)
    legend.repack_entries(font_size=font_size)
    if legend.side is None or getattr(ax.figure.figure.get_layout_engine(), "is_deferred", False):
        return legend
    renderer, em = get_renderer(ax.figure), font_size * ax.figure.dpi / 72
    sizes = legend.estimate_sizes(renderer)

    # For each side: the number of columns, and the factor by which the axes would shrink.
    max_height = (available.height + ax.bbox.height) / 2
    side_columns = min((count for count in sizes if sizes[count][1] <= max_height), default=max(sizes))
    side_scale = min(1, (available.width - sizes[side_columns][0] - SIDE_GAP * em) / ax.bbox.width)
    bottom_columns = max((count for count in sizes if sizes[count][0] <= available.width), default=min(sizes))
    bottom_scale = min(1, (available.height - sizes[bottom_columns][1] - 4 * em) / ax.bbox.height)
    if legend.is_movable and side_scale < MIN_SIDE_SCALE_RATIO * bottom_scale:
        legend.side = "bottom"
    if legend.side == "right":
        legend.repack_entries(column_count=side_columns)
        legend.move_to((ax.bbox.x1 + em, ax.bbox.y1))
    else:
        legend.repack_entries(column_count=bottom_columns)
        legend.set_in_layout(False)
        top = ax.get_tightbbox(renderer).y0 - BOTTOM_GAP * em  # type: ignore[union-attr]
        legend.set_in_layout(True)
        legend.move_to((ax.bbox.intervalx.mean() - legend.get_window_extent(renderer).width / 2, top))
    return legend
