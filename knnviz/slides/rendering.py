"""Rendering the figures of slides to PNG files and PDF pages."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from knnviz.formats import get_formats
from knnviz.plotting.fonts import get_font_overrides
from knnviz.plotting.layout import freeze_layout
from knnviz.plotting.matplotlib_adapter import cache_ticks
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.theme import DARK_BACKGROUND, DARK_FOREGROUND, LIGHT_FOREGROUND
from knnviz.slides.formula import draw_formula, measure_formula

MAX_IMAGE_SIZE = (1920, 1000)
"""In pixels: the area below the title on a full-HD projector."""


class PdfPage(NamedTuple):
    document: bytes
    page_index: int


def render_figure(figure: Figure, file_format: str, *, tight: bool = False) -> bytes:
    """Return `figure` as a file that fits `MAX_IMAGE_SIZE`. `tight` crops it to the extent of its artists."""
    buffer = BytesIO()
    _save_figure(figure, buffer, file_format, tight, get_formats("figure")[file_format].savefig_options)
    return buffer.getvalue()


@lock_rc()
def render_formula(formula: str, *, dark: bool) -> bytes:
    """Return a nonempty `formula` as a PNG file. Like a figure, it is opaque, to be legible on a template."""
    width, height = measure_formula(formula)
    figure = Figure((width / 72, height / 72), facecolor=DARK_BACKGROUND if dark else "white")
    draw_formula(figure, formula, Bbox.unit(), LIGHT_FOREGROUND if dark else DARK_FOREGROUND)
    return render_figure(figure, "png")


@lock_rc()
def _save_figure(figure: Figure, output: Any, file_format: str, tight: bool, options: Any) -> None:
    dpi = float(np.min(MAX_IMAGE_SIZE / figure.get_size_inches()))
    overrides = {"savefig.bbox": "tight" if tight else "standard"} | get_font_overrides(figure, file_format)
    with freeze_layout(figure), cache_ticks(figure.axes), lock_rc(overrides):
        figure.savefig(output, format=file_format, dpi=dpi, facecolor="auto", transparent=False, **options)


class PdfPageBuffer:
    """Collects figures as pages that share their fonts: embedding a TrueType font takes about 0.1 s."""

    def __init__(self) -> None:
        self._documents: dict[tuple[Any, ...], tuple[Any, Callable[[], bytes]]] = {}

    @lock_rc()
    def add_figure(self, figure: Figure, *, tight: bool = False) -> Iterator[PdfPage]:
        """Draw `figure`, and return a lazy iterator of its page. Once one is read, no page can be added."""
        from matplotlib.backends.backend_pdf import PdfPages

        font_rc = get_font_overrides(figure, "pdf")
        key = tuple(font_rc.items())  # A document has one font type.
        if key not in self._documents:
            buffer = BytesIO()
            document = PdfPages(buffer, metadata={"CreationDate": None})
            self._documents[key] = document, cache(partial(_close_document, document, buffer, font_rc))
        document, get_contents = self._documents[key]
        page_count = document.get_pagecount()
        _save_figure(figure, document, "pdf", tight, {})
        return (PdfPage(get_contents(), page_index) for page_index in [page_count])


def _close_document(document: Any, buffer: BytesIO, font_rc: dict[str, Any]) -> bytes:
    with lock_rc(font_rc):
        document.close()
    return buffer.getvalue()
