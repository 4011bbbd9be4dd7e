"""Writing a deck as a PDF with vector figures: one page per slide, or several for an animation."""

from functools import cache
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import ContentStream, NameObject, RectangleObject, TextStringObject

from knnviz.formatting import join_lines
from knnviz.i18n import get_language, translate
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import DARK_BACKGROUND, DARK_FOREGROUND, LIGHT_FOREGROUND
from knnviz.progress import track_progress
from knnviz.slides import layout
from knnviz.slides.formula import draw_formula
from knnviz.slides.layout import BODY_BOX, POINTS_PER_INCH, SLIDE_HEIGHT, SLIDE_WIDTH, Box, SlideLayout
from knnviz.slides.rendering import PdfPageBuffer
from knnviz.slides.slide import DeckContent, Slide
from knnviz.slides.text_fitting import FONT_FAMILY, fit_font_size, measure_text_height, wrap_lines

# Vertical alignments: the fraction of a box's free height that is above the text.
ALIGN_TOP, ALIGN_MIDDLE, ALIGN_BOTTOM = 0, 0.5, 1
ASCENT_EMS = 0.95
"""The distance from the top of a line to its baseline."""


def write_pdf(content: DeckContent, path: Path) -> None:
    slides, figure_buffer, text_buffer = content.slides, PdfPageBuffer(), PdfPageBuffer()
    figure_pages = [
        slide.image.render_pdf_pages(content.phrases, figure_buffer) if slide.image else []
        for slide in track_progress(slides, len(slides), "Drawing slides")
    ]
    # The layout of the text depends on the size of the figure's page, so the figures are read first.
    writer, overlays = PdfWriter(), []
    read_pages = cache(lambda document: PdfReader(BytesIO(document)).pages)
    for slide_number, slide in enumerate(track_progress(slides, len(slides), "Writing slides"), 1):
        first_page_index = len(writer.pages)
        pages = [read_pages(document)[index] for document, index in figure_pages[slide_number - 1]]
        for figure_page in pages or (None,):
            page, slide_layout = _add_figure_page(writer, slide, figure_page)
            text_figure = _draw_text_page(slide, slide_layout, slide_number, content.dark)
            overlays.append((page, text_buffer.add_figure(text_figure)))
        bookmark_title = join_lines(slide.title) or translate(t"Slide {slide_number}")
        writer.add_outline_item(title=bookmark_title, page_number=first_page_index)
    for page, [(document, index)] in overlays:
        page.merge_page(read_pages(document)[index], over=False)
        page.compress_content_streams()
    writer.add_metadata({"/Title": content.title, "/Creator": "knnviz"})
    writer.root_object[NameObject("/Lang")] = TextStringObject(get_language().code)
    writer.compress_identical_objects()
    writer.write(path)


def _add_figure_page(
    writer: PdfWriter, slide: Slide, figure_page: PageObject | None
) -> tuple[PageObject, SlideLayout]:
    """Add a page with the slide's figure, if it has one, and return it with the layout around that figure."""
    if figure_page is None:
        return writer.add_blank_page(SLIDE_WIDTH, SLIDE_HEIGHT), SlideLayout.from_slide(slide, BODY_BOX, None)
    page = writer.add_page(figure_page)
    slide_layout = SlideLayout.from_slide(slide, BODY_BOX, page.mediabox.width / page.mediabox.height)
    _position_figure(page, slide_layout.image_box)
    return page, slide_layout


def _position_figure(page: PageObject, box: Box) -> None:
    """Resize a figure's page to the slide size, with the figure scaled and clipped to `box`.

    The content stream is wrapped as bytes, because `add_transformation` would parse each of its operators.
    """
    width, height, figure_stream = page.mediabox.width, page.mediabox.height, page.get_contents()
    assert figure_stream is not None
    scale, bottom = box.width / width, SLIDE_HEIGHT - box.top - box.height
    prefix = f"q {scale:f} 0 0 {scale:f} {box.left:f} {bottom:f} cm 0 0 {width:f} {height:f} re W n\n"
    stream = ContentStream(None, page.pdf)
    stream.set_data(prefix.encode() + figure_stream.get_data() + b"\nQ\n")
    page.replace_contents(stream)
    page.mediabox = RectangleObject((0, 0, SLIDE_WIDTH, SLIDE_HEIGHT))


@lock_rc()
def _draw_text_page(slide: Slide, slide_layout: SlideLayout, slide_number: int, dark: bool) -> Figure:
    """Return a figure with the background and all text of `slide`, but without its image."""
    figure_size = (SLIDE_WIDTH / POINTS_PER_INCH, SLIDE_HEIGHT / POINTS_PER_INCH)
    figure = Figure(figure_size, dpi=POINTS_PER_INCH, facecolor=DARK_BACKGROUND if dark else "white")
    color = LIGHT_FOREGROUND if dark else DARK_FOREGROUND
    if slide.is_cover:
        title_box, title_font_size = layout.COVER_TITLE_BOX, layout.COVER_TITLE_FONT_SIZE
        _draw_text(figure, slide.title, title_box, title_font_size, ALIGN_BOTTOM, bold=True)
        _draw_text(figure, slide.text, layout.SUBTITLE_BOX, layout.SUBTITLE_FONT_SIZE, ALIGN_TOP)
    else:
        _draw_text(figure, slide.title, layout.TITLE_BOX, layout.TITLE_FONT_SIZE - 2, ALIGN_MIDDLE, bold=True)
        alignment = ALIGN_MIDDLE if slide.image else ALIGN_TOP
        _draw_text(figure, slide.text, slide_layout.text_box, layout.TEXT_FONT_SIZE, alignment)
        box = layout.SLIDE_NUMBER_BOX.mirror_within(layout.SLIDE_BOX)
        x, y = _convert_box(box).get_points().mean(axis=0)
        figure.text(
            x, y, str(slide_number), ha="center", va="center", size=12, family=FONT_FAMILY, usetex=False
        )
    _draw_text(figure, slide.footnote, slide_layout.footnote_box, layout.FOOTNOTE_FONT_SIZE, ALIGN_MIDDLE)
    draw_formula(figure, slide.formula, _convert_box(slide_layout.formula_box), color)
    title_color = layout.LIGHT_TITLE_COLOR if dark else layout.DARK_TITLE_COLOR
    for artist in figure.texts:
        artist.set_color(title_color if artist.get_fontweight() == "bold" else color)
    return figure


def _convert_box(box: Box) -> Bbox:
    """Return `box` in the figure coordinates of a page."""
    bottom = SLIDE_HEIGHT - box.top - box.height
    return Bbox(
        Bbox.from_bounds(box.left, bottom, box.width, box.height).get_points() / (SLIDE_WIDTH, SLIDE_HEIGHT)
    )


def _draw_text(
    figure: Figure, text: str, box: Box, max_font_size: float, alignment: float, *, bold: bool = False
) -> None:
    """Draw `text` in `box`, wrapped and shrunk to fit. `alignment` is one of the `ALIGN_*` constants."""
    font_size = fit_font_size(text, box.width, box.height, max_font_size, bold=bold)
    top = box.top + alignment * (box.height - measure_text_height(text, box.width, font_size, bold=bold))
    for line in wrap_lines(text, box.width, font_size, bold=bold):
        x, side = (box.left + box.width, "right") if line.is_right_to_left else (box.left, "left")
        baseline = top + line.top + ASCENT_EMS * font_size
        artist = figure.text(x / SLIDE_WIDTH, 1 - baseline / SLIDE_HEIGHT, "", ha=side, usetex=False)
        artist.set(family=FONT_FAMILY, size=font_size, weight="bold" if bold else "normal")
        set_literal_text(artist, line.text)
