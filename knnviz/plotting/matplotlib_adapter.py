"""Every use of matplotlib's private attributes. Each has a test that fails if matplotlib changes it."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.legend import Legend
from matplotlib.offsetbox import HPacker, TextArea
from matplotlib.text import Text

from knnviz._typing import Array


def get_render_lock() -> AbstractContextManager[Any]:
    """Return the reentrant lock that `Figure.draw` holds, or a new one if matplotlib has none."""
    return getattr(Figure, "_render_lock", None) or threading.RLock()


def load_font(properties: FontProperties, dpi: float) -> FT2Font:
    """Return the font that matplotlib selects for `properties`, with its size set, but read from memory.

    From a file, FreeType refills a buffer for each glyph, which makes text six times slower.
    """
    paths = fontManager._find_fonts_by_props(properties)
    rc_values = mpl.rcParams["font.enable_last_resort"], mpl.rcParams["text.kerning_factor"]
    font: Any = _create_font(tuple(paths), *rc_values, (os.getpid(), threading.get_ident()))
    font._set_transform([[0x10000, 0], [0, 0x10000]], [0, 0])  # Drawing a glyph leaves its own transform.
    font.clear()
    font.set_size(properties.get_size_in_points(), dpi)
    return font


@lru_cache(maxsize=32)
def _create_font(
    paths: tuple[Any, ...], has_last_resort: bool, kerning_factor: Any, thread_key: Any
) -> FT2Font:
    """Return the first of `paths` with the others as fallbacks. Threads and forks must not share a font."""
    last_resort = Path(mpl.get_data_path(), "fonts", "ttf", "LastResortHE-Regular.ttf").resolve()

    def open_font(path: Any, **options: Any) -> FT2Font:
        file, face_index = BytesIO(_read_font_file(path)), getattr(path, "face_index", 0)
        font = FT2Font(file, face_index=face_index, _kerning_factor=kerning_factor, **options)
        if Path(path) == last_resort:
            font.set_charmap(0)  # Its default character map is empty.
        return font

    fallbacks = list(map(open_font, paths[1:]))
    if has_last_resort and last_resort not in map(Path, paths):
        fallbacks.append(open_font(last_resort, _warn_if_used=True))
    return open_font(paths[0], _fallback_list=fallbacks)


@lru_cache(maxsize=16)
def _read_font_file(path: str | Path) -> bytes:
    return Path(path).read_bytes()


class MemoryFontRenderer(RendererAgg):
    """Renders like its base class, with the fonts of `load_font`."""

    def _prepare_font(self, font_prop: FontProperties) -> FT2Font:
        return load_font(font_prop, self.dpi)


class MemoryFontCanvas(FigureCanvasAgg):
    def get_renderer(self) -> RendererAgg:
        renderer = super().get_renderer()
        renderer.__class__ = MemoryFontRenderer  # The base class has no parameter for it.
        return renderer


def set_quad_coordinates(quads: QuadMesh, coordinates: Array) -> None:
    """Replace the corners of a `QuadMesh`, shape (rows + 1, columns + 1, 2), which has no public setter."""
    quads._coordinates = coordinates  # type: ignore[attr-defined]


def set_collection_sizes(collection: PathCollection, sizes: Array) -> None:
    """Replace the marker areas during a draw. `set_sizes` would mark the figure stale each time."""
    collection._sizes = sizes  # type: ignore[attr-defined]


def set_original_dpi(figure: Figure, dpi: float) -> None:
    """Set the dpi that `savefig` and a closing window fall back on, which `set_dpi` does not update."""
    figure._original_dpi = dpi  # type: ignore[attr-defined]


def set_dpi_without_resizing(figure: Figure, dpi: float) -> None:
    """Set the dpi. `Figure.set_dpi` would also resize the figure's window."""
    figure._set_dpi(dpi, forward=False)  # type: ignore[attr-defined]


def get_renderer(figure: Any) -> RendererBase:
    """Return the renderer for the current canvas and dpi. A `Text` would measure itself with its last one."""
    return figure.figure._get_renderer()


def get_figure_texts(figure: Any) -> tuple[Text | None, Text | None, Text | None]:
    """Return the artists of `suptitle`, `supxlabel` and `supylabel`."""
    return figure._suptitle, figure._supxlabel, figure._supylabel


def find_colorbar_axes(figure: Figure) -> list[Axes]:
    """Return the axes of `figure` that hold a colorbar, including those that were passed as `cax`."""
    return [ax for ax in figure.axes if hasattr(ax, "_colorbar")]


def is_horizontal_colorbar(ax: Any) -> bool:
    return bool(ax._colorbar.orientation == "horizontal")


def get_titles(ax: Any) -> tuple[Text, Text, Text]:
    return ax._left_title, ax.title, ax._right_title


def get_title_pad(ax: Any) -> float:
    """Return the distance between `ax` and its titles, in points."""
    return float(ax.titleOffsetTrans.get_matrix()[1, 2] * 72 / ax.figure.dpi)


def set_title_pad(ax: Axes, pad: float) -> None:
    """Set the distance in points. `set_title` would also reset the title's font."""
    ax._set_title_offset_trans(pad)  # type: ignore[attr-defined]


def get_drawn_ticks(axis: Axis) -> list[Tick]:
    """Return the ticks within the limits of `axis`, with their current positions and labels."""
    return axis._update_ticks()  # type: ignore[attr-defined]


class _TickCache:
    """The last ticks and label boxes of an axis, which are valid while its geometry and tickers are equal."""

    def __init__(self, axis: Any) -> None:
        self._axis = axis
        self._key: tuple[Any, ...] = ()
        self._ticks: list[Tick] = []
        self._label_boxes: dict[tuple[Any, ...], Any] = {}

    def update_ticks(self) -> list[Tick]:
        axis = self._axis
        key = *axis.get_view_interval(), *axis.axes.bbox.extents, axis.major.locator, axis.major.formatter
        if key != self._key:
            self._key, self._ticks, self._label_boxes = key, type(axis)._update_ticks(axis), {}
        return self._ticks

    def get_label_boxes(self, ticks: list[Tick], renderer: RendererBase) -> Any:
        if (key := (renderer, *ticks)) not in self._label_boxes:
            self._label_boxes[key] = type(self._axis)._get_ticklabel_bboxes(self._axis, ticks, renderer)
        return self._label_boxes[key]


@contextmanager
def cache_ticks(axes: Iterable[Axes]) -> Iterator[None]:
    """Compute the ticks of `axes` once in the block, which must not change their style.

    To measure or draw one Axes, matplotlib locates, formats and measures its ticks up to eight times.
    """
    all_attributes = [
        (axis, vars(axis)) for ax in axes if ax.name == "rectilinear" for axis in (ax.xaxis, ax.yaxis)
    ]
    for axis, attributes in all_attributes:
        cache = _TickCache(axis)
        attributes.update(_update_ticks=cache.update_ticks, _get_ticklabel_bboxes=cache.get_label_boxes)
    try:
        yield
    finally:
        for _, attributes in all_attributes:
            attributes.pop("_update_ticks", None)
            attributes.pop("_get_ticklabel_bboxes", None)


def attach_legend(parent: Any, legend: Any) -> None:
    """Add `legend` as ``parent.legend()`` would, which cannot create a subclass."""
    if isinstance(parent, Axes):
        parent.legend_, legend._remove_method = legend, parent._remove_legend  # type: ignore[attr-defined]
    else:
        parent.legends.append(legend)
        legend._remove_method = parent.legends.remove
    parent.stale = True


def get_legend_loc(legend: Legend) -> Any:
    """Return the location code or coordinates of `legend`."""
    return legend._loc  # type: ignore[attr-defined]


def repack_legend(
    legend: Any, handles: list[Any], column_count: int, font_size: float, markerfirst: bool
) -> None:
    """Rebuild the boxes of `legend`, which `set_ncols` does not do. Its `Text` artists are reused."""

    def get_rows() -> list[Any]:
        return [row for column in legend._legend_handle_box.get_children() for row in column.get_children()]

    text_areas = [area for row in get_rows() for area in row.get_children() if isinstance(area, TextArea)]
    text_areas.sort(key=lambda area: legend.texts.index(area.get_children()[0]))  # It may be mirrored.
    texts, title_area = legend.texts, legend._legend_title_box
    legend._ncols, legend._fontsize = column_count, font_size
    legend._init_legend_box(handles, [""] * len(handles), markerfirst)
    for row, area in zip(get_rows(), text_areas, strict=True):
        row.get_children()[int(markerfirst)] = area
    legend.texts = texts
    legend._legend_title_box = legend._legend_box.get_children()[0] = title_area
    legend._legend_box.set_offset(legend._findoffset)


def move_legend_title_inline(legend: Any, gap: float) -> None:
    """Move the title to `gap` points left of the first row of `legend`, until the next `repack_legend`."""
    children = legend._legend_box.get_children()
    children[:] = [HPacker(pad=0, sep=gap, align="baseline", children=list(children))]
    children[0].set_figure(legend.figure)


def mirror_legend(legend: Any) -> None:
    """Order the columns and an inline title from right to left, until the next `repack_legend`."""
    legend._legend_handle_box.get_children().reverse()
    if isinstance(row := legend._legend_box.get_children()[0], HPacker):
        row.get_children().reverse()


def fix_pdf_kerning(renderer: RendererBase) -> None:
    """Stop a PDF renderer from applying kerning twice. Other renderers are not changed.

    matplotlib positions the first glyph after a change of font subset absolutely, and then adds its kerning
    again. After a direction mark that is the width of a space, which splits or overlaps Arabic words.
    """
    file: Any = getattr(renderer, "file", None)
    if type(file).__name__ != "PdfFile" or "output" in vars(file):
        return
    from matplotlib.backends.backend_pdf import Op

    write_operands, is_positioned = file.output, False

    def write_without_kerning(*data: Any) -> None:
        nonlocal is_positioned
        operator = data[-1] if data else None
        if operator is Op.showkern and is_positioned and isinstance(data[0][0], float):
            data = data[0][1:], operator
        if operator is not Op.textrise:
            is_positioned = operator is Op.textpos
        write_operands(*data)

    file.output = write_without_kerning
