"""Rendering a figure to the bytes of a file: the options of `savefig`, fonts and reproducibility."""

import gzip
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import is_color_like, same_color
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType

from knnviz import limits
from knnviz.errors import InputError, Parameter
from knnviz.formats import get_formats
from knnviz.plotting.fonts import get_font_overrides
from knnviz.plotting.layout import freeze_layout
from knnviz.plotting.matplotlib_adapter import cache_ticks
from knnviz.plotting.postscript import add_flattening_hook
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.theme import DARK_BACKGROUND, is_rc_customized
from knnviz.signatures import OptionGroup
from knnviz.validation import check_choice, check_number

DEFAULT_DPI = 200
POSTSCRIPT_FORMATS = ("eps", "ps")
VECTOR_FORMATS = ("pdf", "svg", "pgf", *POSTSCRIPT_FORMATS)
FORMATS_BY_OPTION = {
    "metadata": ("png", "pdf", "svg", "svgz", *POSTSCRIPT_FORMATS),
    "pil_kwargs": ("png", "jpg", "jpeg", "tif", "tiff", "webp", "avif", "gif"),
    "orientation": POSTSCRIPT_FORMATS,
    "papertype": POSTSCRIPT_FORMATS,
}
"""The options that only some formats support."""


@dataclass(frozen=True, eq=False)
class SaveOptions(OptionGroup):
    """The keywords of `matplotlib.figure.Figure.savefig`. None selects the ``savefig.*`` rcParam.

    Parameters
    ----------
    dpi : float or "figure", optional
        Pixels per inch. By default 200, unless the rcParam ``savefig.dpi`` is set. In a vector format, it
        applies to the rasterized parts: shading, regression surfaces and more than 5,000 points.
    transparent : bool, optional
        Whether the backgrounds of the figure and its axes are transparent.
    bbox_inches : "tight" or matplotlib.transforms.Bbox, optional
        The part of the figure to save, in inches. "tight" crops it to its contents.
    pad_inches : float or "layout", optional
        The margin around a tight bounding box.
    bbox_extra_artists : list of Artist, optional
        The artists that a tight bounding box includes besides the axes.
    facecolor, edgecolor : color or "auto", optional
        The color of the figure's background or frame. "auto" keeps that of the figure.
    orientation : {"portrait", "landscape"}, optional
        The orientation of a PostScript page.
    papertype : str, optional
        The size of a PostScript page, such as "a4".
    metadata : dict, optional
        Entries such as ``{"Title": "Iris"}`` for PNG, PDF, SVG and PostScript. Dates are omitted by default.
    pil_kwargs : dict, optional
        Keywords of `PIL.Image.Image.save` for a raster format, such as ``{"quality": 95}``.
    backend : str, optional
        The matplotlib backend that renders the file, such as "pgf" for a PDF typeset by LaTeX.
    """

    dpi: float | str | None = None
    transparent: bool | None = None
    bbox_inches: str | Bbox | None = None
    pad_inches: float | str | None = None
    bbox_extra_artists: Sequence[Artist] | None = None
    facecolor: ColorType | None = None
    edgecolor: ColorType | None = None
    orientation: str | None = None
    papertype: str | None = None
    metadata: Mapping[str, Any] | None = None
    pil_kwargs: Mapping[str, Any] | None = None
    backend: str | None = None

    def __post_init__(self) -> None:
        if self.dpi not in (None, "figure"):
            check_number("dpi", self.dpi, minimum=10)
        if self.pad_inches not in (None, "layout"):
            check_number("pad_inches", self.pad_inches)
        if not isinstance(self.bbox_inches, Bbox):
            check_choice("bbox_inches", self.bbox_inches, (None, "tight"))
        check_choice("transparent", self.transparent, (None, True, False))
        check_choice("orientation", self.orientation, (None, "portrait", "landscape"))
        for name, value in self.to_keywords().items():
            if name.endswith("color") and not (is_color_like(value) or str(value) == "auto"):
                raise InputError(f"{name} must be a color or 'auto'; got {value!r}", parameter=name)
            if name in ("metadata", "pil_kwargs") and not isinstance(value, Mapping):
                raise InputError(f"{name} must be a dict; got {value!r}", parameter=name)

    def to_keywords(self) -> dict[str, Any]:
        """Return the options that are set."""
        return {name: value for name, value in vars(self).items() if value is not None}


@lock_rc()
def export_figure(
    figure: Figure, extension: str, options: SaveOptions, stem: str = "figure"
) -> tuple[bytes, dict[str, bytes]]:
    """Return the contents of the file, and by name those of the images that a PGF file `stem` includes."""
    if extension == "svgz":  # matplotlib would store the current time in the gzip header.
        return gzip.compress(export_figure(figure, "svg", options)[0], mtime=0), {}
    keywords = _resolve_keywords(figure, extension, options)
    _check_latex(figure, extension, options.backend)
    if extension in POSTSCRIPT_FORMATS:
        for ax in figure.axes:
            add_flattening_hook(ax)
    overrides = {"svg.hashsalt": mpl.rcParams["svg.hashsalt"] or "knnviz", "svg.image_inline": True}
    dpi = figure.dpi if keywords["dpi"] == "figure" else check_number("dpi", keywords["dpi"], minimum=10)
    # Hinting makes the size of text depend on the resolution, but only in raster formats.
    layout_dpi = DEFAULT_DPI if extension in VECTOR_FORMATS else dpi
    limits.IMAGE_PIXELS.check_count(figure.get_size_inches().prod() * dpi**2)
    with lock_rc(overrides | get_font_overrides(figure, extension)), ExitStack() as stack:
        if options.pad_inches != "layout":  # That padding is read from the layout engine.
            stack.enter_context(freeze_layout(figure, layout_dpi))
            stack.enter_context(cache_ticks(figure.axes))
        _check_bounding_box(figure, keywords, dpi)
        if extension == "pgf":
            with tempfile.TemporaryDirectory() as directory:
                figure.savefig(Path(directory, f"{stem}.pgf"), **keywords)
                files = {path.name: path.read_bytes() for path in sorted(Path(directory).iterdir())}
            return files.pop(f"{stem}.pgf"), files
        buffer = BytesIO()
        figure.savefig(buffer, **keywords)
    if extension in POSTSCRIPT_FORMATS:
        return re.sub(rb"(?m)^%%CreationDate: .*\n", b"", buffer.getvalue()), {}
    return buffer.getvalue(), {}


def _resolve_keywords(figure: Figure, extension: str, options: SaveOptions) -> dict[str, Any]:
    keywords = options.to_keywords()
    for name, extensions in FORMATS_BY_OPTION.items():
        if name in keywords and extension not in extensions:
            raise InputError(
                t"{Parameter(name)} applies only to the formats {', '.join(extensions)}; got {extension!r}",
                parameter=name,
            )
    if options.backend is None:  # Other backends reject some of the defaults.
        for name, defaults in get_formats("figure")[extension].savefig_options.items():
            keywords[name] = {**defaults, **keywords.get(name, {})}
    keywords.setdefault(
        "dpi", mpl.rcParams["savefig.dpi"] if is_rc_customized("savefig.dpi") else DEFAULT_DPI
    )
    if extension in POSTSCRIPT_FORMATS:
        keywords.setdefault("orientation", mpl.rcParams["savefig.orientation"])
    is_transparent = keywords.get("transparent", mpl.rcParams["savefig.transparent"])
    if not is_transparent and same_color(figure.get_facecolor(), DARK_BACKGROUND):
        keywords.setdefault("facecolor", "auto")  # `dark=True` takes precedence over the rcParam.
    return keywords | {"format": extension}


def _check_bounding_box(figure: Figure, keywords: Mapping[str, Any], dpi: float) -> None:
    """Apply the pixel limit to `bbox_inches`, which may be larger than the figure."""
    box = keywords.get("bbox_inches", mpl.rcParams["savefig.bbox"])
    if box == "tight":
        padding = keywords.get("pad_inches", mpl.rcParams["savefig.pad_inches"])
        box = figure.get_tightbbox(bbox_extra_artists=keywords.get("bbox_extra_artists"))
        box = box.padded(0 if padding == "layout" else padding)
    if box is not None:
        limits.IMAGE_PIXELS.check_count(np.prod(box.size) * dpi**2)


def _check_latex(figure: Figure, extension: str, backend: str | None) -> None:
    if extension == "pgf" or backend == "pgf":
        program, reason = mpl.rcParams["pgf.texsystem"], "PGF output"
        remedy = "set the rcParam pgf.texsystem to an installed program, or save a PDF"
    elif mpl.rcParams["text.usetex"] and any(text.get_usetex() for text in figure.findobj(Text)):
        program, reason, remedy = "latex", "text.usetex", "disable that rcParam"
    else:
        return
    if shutil.which(program) is None:
        raise InputError(f"{reason} requires {program!r}, which is not on PATH; install LaTeX, or {remedy}")
