"""The HTML preview of a deck in a notebook: a grid with one card per slide."""

import html
from collections.abc import Sequence

from knnviz.formatting import split_paragraphs
from knnviz.html_fragments import NO_MATH_CLASSES, create_image_tag
from knnviz.slides.formula import measure_formula
from knnviz.slides.rendering import render_formula
from knnviz.slides.slide import AnimatedImage, DeckContent, Slide

GRID_CSS = "display: grid; gap: 1em; grid-template-columns: repeat(auto-fill, minmax(min(26em, 100%), 1fr))"
CARD_CSS = "border: 1px solid #8888; padding: 1em"


def render_preview(names: Sequence[str], content: DeckContent) -> str:
    cards = "".join(
        _render_card(name, slide, content) for name, slide in zip(names, content.slides, strict=True)
    )
    return f'<div style="{GRID_CSS}">{cards}</div>'


def _render_card(name: str, slide: Slide, content: DeckContent) -> str:
    image_tag = ""
    if slide.image:
        file_format = "gif" if isinstance(slide.image, AnimatedImage) else "png"
        image_tag = create_image_tag(slide.image.render_image(content.phrases), file_format, slide.alt)
    header = _render_paragraphs("code", name) + _render_paragraphs("h4", slide.title)
    footer = _render_paragraphs("p", slide.text)
    if formula_width := measure_formula(slide.formula)[0]:
        formula_tag = create_image_tag(render_formula(slide.formula, dark=content.dark), "png", slide.formula)
        footer += f'<div style="max-width: {0.7 * formula_width:.0f}px; margin: auto">{formula_tag}</div>'
    footer += _render_paragraphs("small", slide.footnote)
    return f'<div class="{NO_MATH_CLASSES}" style="{CARD_CSS}">{header}{image_tag}{footer}</div>'


def _render_paragraphs(tag: str, text: str) -> str:
    """Escape each paragraph of `text`, and wrap it in a `tag` element."""
    return "".join(f'<{tag} dir="auto">{html.escape(line)}</{tag}>' for line in split_paragraphs(text))
