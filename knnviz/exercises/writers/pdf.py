"""Writes a worksheet as a PDF with embedded fonts and selectable text.

matplotlib shapes each distinct word once, and the pages repeat its operators. Most words recur in every
variant, so this is several times faster than drawing each page.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ContentStream, NameObject, PdfObject, TextStringObject

from knnviz.exercises.document import Label, Polyline, Worksheet
from knnviz.exercises.page_layout import layout_pages
from knnviz.exercises.rendering import RC_OVERRIDES, create_figure, get_left_edge
from knnviz.exercises.text_layout import FONT_SIZE, get_font, measure_advance, split_words
from knnviz.i18n.direction import has_rtl_characters
from knnviz.plotting.fonts import get_font_overrides
from knnviz.plotting.rc import lock_rc

TEXT_OBJECT = re.compile(rb"^BT\b.*?^ET$", re.MULTILINE | re.DOTALL)


def write_pdf(worksheet: Worksheet, path: Path) -> None:
    pages = [
        list(_split_labels(page))
        for variant in worksheet.variants
        for page in layout_pages(worksheet, variant)
    ]
    labels = {_reset_position(shape): None for page in pages for shape in page if isinstance(shape, Label)}
    text_objects, resources = _render_labels(list(labels))
    writer, (width, height) = PdfWriter(), worksheet.page_size
    for shapes in pages:
        stream = ContentStream(None, writer)
        stream.set_data(
            b"\n".join([b"1 J 1 j", *(_format_shape(item, height, text_objects) for item in shapes)])
        )
        page = writer.add_blank_page(width, height)
        page[NameObject("/Resources")] = resources.clone(writer)
        page.replace_contents(stream)
        page.compress_content_streams()
    writer.root_object[NameObject("/Lang")] = TextStringObject(worksheet.language.code)
    writer.add_metadata({"/Title": worksheet.title, "/Creator": "knnviz", f"/{worksheet.marker}": "1"})
    writer.write(path)


def _split_labels(shapes: list[Polyline | Label]) -> Iterator[Polyline | Label]:
    """Replace each label with its words, unless the bidirectional algorithm has to order them."""
    for shape in shapes:
        if isinstance(shape, Polyline) or has_rtl_characters(shape.text):
            yield shape
            continue
        x = get_left_edge(shape)
        for word in split_words(shape.text):
            yield Label(word, (x, shape.position[1]), 0, shape.font_size, shape.is_bold)
            x += measure_advance(word, shape.font_size, shape.is_bold)


def _reset_position(label: Label) -> Label:
    return Label(label.text, (0, 0), 0, label.font_size, label.is_bold)


@lock_rc(RC_OVERRIDES)
def _render_labels(labels: list[Label]) -> tuple[dict[Label, bytes], PdfObject]:
    """Return the operators that draw each label at the origin, and the resources with their fonts."""
    characters = "".join(sorted(set().union(*(label.text for label in labels))))
    # `get_font_overrides` reads the fonts from `Text` artists, which `create_figure` does not use.
    font_sample, buffer = Figure(), BytesIO()
    font_sample.text(0, 0, characters, fontproperties=get_font(characters, FONT_SIZE, False))
    with lock_rc(get_font_overrides(font_sample, "pdf")):
        create_figure(labels, (72, 72)).savefig(buffer, format="pdf")
    page = PdfReader(buffer).pages[0]
    stream = page.get_contents()
    assert stream is not None
    text_objects = TEXT_OBJECT.findall(stream.get_data())
    return dict(zip(labels, text_objects, strict=True)), page["/Resources"]


def _format_shape(shape: Polyline | Label, page_height: float, text_objects: dict[Label, bytes]) -> bytes:
    """Return the PDF operators that draw `shape`."""
    if isinstance(shape, Label):
        x, y = get_left_edge(shape), page_height - shape.position[1]
        return b"q 0 g 1 0 0 1 %.2f %.2f cm\n%b\nQ" % (x, y, text_objects[_reset_position(shape)])
    first, *others = (f"{x:.2f} {page_height - y:.2f}" for x, y in shape.vertices)
    style = f"{shape.line_width} w {shape.stroke_gray} G {shape.fill_gray or 0} g"
    operator = "S" if shape.fill_gray is None else "B"
    return f"{style} {first} m {' l '.join(others)} l {operator}".encode()
