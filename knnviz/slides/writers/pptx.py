"""Writing a deck as a PowerPoint file with editable text.

Font sizes are in the points of `slides.layout`, except where a name ends in `_pt`: those are PowerPoint's
points, which differ if a template's slides are not 540 points high.
"""

import math
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt

from knnviz.formatting import join_lines, split_paragraphs
from knnviz.progress import track_progress
from knnviz.slides.layout import FOOTNOTE_FONT_SIZE, TEXT_FONT_SIZE, Box, SlideLayout
from knnviz.slides.rendering import render_formula
from knnviz.slides.slide import DeckContent, Slide
from knnviz.slides.text_fitting import PARAGRAPH_GAP_EMS, fit_font_size
from knnviz.slides.text_formatting import is_right_to_left
from knnviz.slides.writers import pptx_adapter
from knnviz.slides.writers.pptx_metadata import split_language_runs, update_metadata
from knnviz.slides.writers.pptx_template import (
    BODY_TYPES,
    SLIDE_NUMBER_TYPES,
    TITLE_TYPES,
    PlaceholderTypes,
    PptxTemplate,
    find_placeholder,
    set_shape_box,
)

MIN_SHARED_TITLE_FONT_SIZE = 24
"""All titles have the same font size, down to this limit. A title that needs less is shrunk individually."""
DEFAULT_FONT_SIZE_CENTIPOINTS = 1800


def write_pptx(content: DeckContent, path: Path) -> None:
    """Write the slides of `content`, after any slides that its template contains."""
    template = PptxTemplate.from_path(content.template_path, dark=content.dark)
    title_font_sizes = [
        _fit_placeholder_font_size(template, template.content_layout, TITLE_TYPES, slide.title)
        for slide in content.slides
        if not slide.is_cover
    ]
    title_font_size = max(min(title_font_sizes, default=0), MIN_SHARED_TITLE_FONT_SIZE)
    for slide in track_progress(content.slides, len(content.slides), "Drawing slides"):
        _add_slide(template, slide, content, math.inf if slide.is_cover else title_font_size)
    update_metadata(template.presentation, content.title)
    template.presentation.save(str(path))


def _add_slide(
    template: PptxTemplate, slide: Slide, content: DeckContent, max_title_font_size: float
) -> None:
    image = slide.image.render_image(content.phrases) if slide.image else None
    pptx_layout = template.cover_layout if slide.is_cover else template.content_layout
    pptx_slide = template.presentation.slides.add_slide(pptx_layout)
    _fill_placeholder(template, pptx_slide, TITLE_TYPES, slide.title, max_title_font_size)
    slide_layout = SlideLayout.from_slide(
        slide, template.body_box, _read_aspect_ratio(image) if image else None
    )
    body_shape = find_placeholder(pptx_slide, BODY_TYPES)
    if image:
        _add_image(template, pptx_slide, image, slide_layout.image_box, slide.alt or slide.title)
    if slide.is_cover and body_shape is not None:
        _fill_placeholder(template, pptx_slide, BODY_TYPES, slide.text, math.inf)
    elif split_paragraphs(slide.text):
        if body_shape is None:
            body_shape = pptx_slide.shapes.add_textbox(0, 0, 1, 1)
        _fill_text_box(template, body_shape, slide.text, slide_layout.text_box, TEXT_FONT_SIZE)
        body_shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE if image else MSO_ANCHOR.TOP
    if slide_layout.formula_box.height:
        formula_image = render_formula(slide.formula, dark=content.dark)
        _add_image(template, pptx_slide, formula_image, slide_layout.formula_box, slide.formula)
    if split_paragraphs(slide.footnote):
        footnote_shape = pptx_slide.shapes.add_textbox(0, 0, 1, 1)
        _fill_text_box(
            template, footnote_shape, slide.footnote, slide_layout.footnote_box, FOOTNOTE_FONT_SIZE
        )
    _remove_empty_placeholders(pptx_slide)
    if not slide.is_cover:
        _add_slide_number(pptx_slide)
    if split_paragraphs(slide.notes):
        _set_notes(pptx_slide.notes_slide, slide.notes)


def _add_image(template: PptxTemplate, pptx_slide: Any, image: bytes, box: Box, alt_text: str) -> None:
    image_shape = pptx_slide.shapes.add_picture(BytesIO(image), 0, 0)
    set_shape_box(image_shape, box, template.emu_per_point)
    pptx_adapter.set_alt_text(image_shape, join_lines(alt_text))


def _read_aspect_ratio(image: bytes) -> float:
    width, height = Image.open(BytesIO(image)).size
    return width / height


def _fill_placeholder(
    template: PptxTemplate, pptx_slide: Any, types: PlaceholderTypes, text: str, max_font_size: float
) -> None:
    """Set a placeholder's text in the template's style. The font size is overridden only to shrink it."""
    pptx_layout = pptx_slide.slide_layout
    font_size = min(_fit_placeholder_font_size(template, pptx_layout, types, text), max_font_size)
    is_inherited = font_size == _get_inherited_font_size(template, pptx_layout, types)
    font_size_pt = None if is_inherited else font_size * template.emu_per_point / Pt(1)
    is_centered = _get_inherited_property(pptx_layout, types, "/@algn") == "ctr"
    _set_text(find_placeholder(pptx_slide, types).text_frame, text, font_size_pt, is_centered=is_centered)


def _fit_placeholder_font_size(
    template: PptxTemplate, pptx_layout: Any, types: PlaceholderTypes, text: str
) -> float:
    """Return the largest font size, up to the inherited one, at which `text` fits in a placeholder."""
    box = template.get_shape_box(find_placeholder(pptx_layout, types))
    max_font_size = _get_inherited_font_size(template, pptx_layout, types)
    if template.is_default:
        return fit_font_size(text, box.width, box.height, max_font_size, bold=True)
    # A custom template may have text margins and a wide font.
    return fit_font_size(text, box.width - 15, box.height - 7, max_font_size, bold=True)


def _get_inherited_font_size(template: PptxTemplate, pptx_layout: Any, types: PlaceholderTypes) -> float:
    centipoints = _get_inherited_property(pptx_layout, types, "/a:defRPr/@sz")
    return Pt(int(centipoints or DEFAULT_FONT_SIZE_CENTIPOINTS) / 100) / template.emu_per_point


def _get_inherited_property(pptx_layout: Any, types: PlaceholderTypes, xpath: str) -> str | None:
    """Return the value at `xpath` below a placeholder's first-level paragraph properties, or None.

    The lookup order is the layout's placeholder, the master's placeholder, and the master's text style.
    """
    master = pptx_layout.slide_master
    shapes = [find_placeholder(parent, types) for parent in (pptx_layout, master)]
    matches = [shape.element.xpath(f".//a:lvl1pPr{xpath}") for shape in shapes if shape is not None]
    style_tag = "p:titleStyle" if types == TITLE_TYPES else "p:bodyStyle"
    matches.append(master.element.xpath(f".//{style_tag}/a:lvl1pPr{xpath}"))
    return next((values[0] for values in matches if values), None)


def _fill_text_box(template: PptxTemplate, shape: Any, text: str, box: Box, max_font_size: float) -> None:
    """Move `shape` to `box` and set its text, shrunk to fit, without margins, indents or bullets."""
    set_shape_box(shape, box, template.emu_per_point)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    font_size_pt = fit_font_size(text, box.width, box.height, max_font_size) * template.emu_per_point / Pt(1)
    _set_text(frame, text, font_size_pt)
    for index, paragraph in enumerate(frame.paragraphs):
        paragraph.line_spacing, paragraph.space_after = 1.0, Pt(0)
        paragraph.space_before = Pt(PARAGRAPH_GAP_EMS * font_size_pt if index else 0)
        properties = pptx_adapter.get_paragraph_properties(paragraph)
        properties.attrib.update({"marL": "0", "indent": "0"})
        properties.append(pptx_adapter.create_element("a:buNone"))


def _set_text(frame: Any, text: str, font_size_pt: float | None = None, *, is_centered: bool = False) -> None:
    """Set the paragraphs of a text frame and their directions. If `font_size_pt` is None, it is inherited."""
    frame.text = "\n".join(split_paragraphs(text))
    for paragraph in frame.paragraphs:
        if is_right_to_left(paragraph.text):
            pptx_adapter.get_paragraph_properties(paragraph).set("rtl", "1")
            paragraph.alignment = None if is_centered else PP_ALIGN.RIGHT
        runs = split_language_runs(paragraph.text)
        paragraph.clear()
        for run_text, language_code in runs:
            run = paragraph.add_run()
            run.text = run_text
            pptx_adapter.set_run_language(run, language_code)
            run.font.size = None if font_size_pt is None else Pt(font_size_pt)


def _remove_empty_placeholders(pptx_slide: Any) -> None:
    """Remove empty placeholders except the title, because PowerPoint displays "Click to add text" in them."""
    for shape in list(pptx_slide.placeholders):
        if shape.placeholder_format.type not in TITLE_TYPES and not getattr(shape, "text", ""):
            shape.element.getparent().remove(shape.element)


def _add_slide_number(pptx_slide: Any) -> None:
    """Copy the layout's slide number placeholder, which python-pptx omits from a new slide."""
    if (placeholder := find_placeholder(pptx_slide.slide_layout, SLIDE_NUMBER_TYPES)) is not None:
        pptx_adapter.copy_placeholder(pptx_slide, placeholder)


def _set_notes(notes_slide: Any, notes: str) -> None:
    if notes_slide.notes_text_frame is None:  # the template's notes master has no body placeholder
        pptx_adapter.add_notes_placeholder(notes_slide)
    _set_text(notes_slide.notes_text_frame, notes)
