"""The geometry of a slide. Lengths are in points, from the top left of a slide that is 540 points high."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from knnviz.i18n import get_language
from knnviz.slides.formula import measure_formula
from knnviz.slides.slide import Slide
from knnviz.slides.text_fitting import measure_text_height

POINTS_PER_INCH = 72
SLIDE_WIDTH, SLIDE_HEIGHT = 960, 540
COVER_TITLE_FONT_SIZE = 44
SUBTITLE_FONT_SIZE = 24
TITLE_FONT_SIZE = 28
TEXT_FONT_SIZE = 20
FOOTNOTE_FONT_SIZE = 14
BOX_GAP = 6
LINE_GAP = 12
"""The space above a formula or a footnote."""
IMAGE_WIDTH_FRACTION = 0.69
"""The fraction of the body's width that an image occupies when the text is beside it."""
MAX_TEXT_HEIGHT_FRACTION = 0.4
MAX_FORMULA_HEIGHT_FRACTION = 0.4
MAX_FOOTNOTE_HEIGHT_FRACTION = 0.2
MIN_FORMULA_SCALE = 0.6
"""A formula that would shrink by more than this beside the image is below it."""
LIGHT_TITLE_COLOR, DARK_TITLE_COLOR = "#9cc9f0", "#17456e"


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def split_bottom(self, height: float, gap: float = BOX_GAP) -> tuple[Self, Self]:
        """Return the upper box, and a bottom box of `height`. If `height` > 0, `gap` separates them."""
        upper_height = self.height - height
        bottom_box = self._replace(top=self.top + upper_height, height=height)
        return self._replace(height=upper_height - (gap if height else 0)), bottom_box

    def fit_aspect_ratio(self, aspect_ratio: float) -> Self:
        """Return the largest centered box inside this one whose width / height is `aspect_ratio`."""
        width = min(self.width, self.height * aspect_ratio)
        height = width / aspect_ratio
        free_width, free_height = self.width - width, self.height - height
        # A nearly full box is top-aligned, so that an image does not move when the text below it changes.
        top_offset = free_height / 2 if free_height > self.height / 4 else 0
        return type(self)(self.left + free_width / 2, self.top + top_offset, width, height)

    def mirror_within(self, outer: Box) -> Self:
        """Return the box's position in the active language: reflected in `outer` if that is right-to-left."""
        mirrored_left = 2 * outer.left + outer.width - self.left - self.width
        return self._replace(left=mirrored_left) if get_language().is_rtl else self


SLIDE_BOX = Box(0, 0, SLIDE_WIDTH, SLIDE_HEIGHT)
COVER_TITLE_BOX = Box(72, 120, 816, 170)
SUBTITLE_BOX = Box(72, 306, 816, 130)
TITLE_BOX = Box(30, 3, 900, 56)
BODY_BOX = Box(30, 59, 900, 474)
SLIDE_NUMBER_BOX = Box(931, 513, 26, 18)


@dataclass(frozen=True)
class SlideLayout:
    """The division of a slide's body among the image, the text, the formula and the footnote."""

    image_box: Box
    text_box: Box
    formula_box: Box
    footnote_box: Box

    @classmethod
    def from_slide(cls, slide: Slide, body_box: Box, aspect_ratio: float | None) -> Self:
        """Put the text below or beside the image, whichever gives the larger image.

        `aspect_ratio` is the image's width / height, or None for a slide without an image.
        """
        if aspect_ratio is None:
            content_box, footnote_box = _split_footnote(slide, body_box)
            return cls(content_box, *_stack_text_and_formula(slide, content_box, 0), footnote_box)
        below, beside = cls.with_text_below(slide, body_box), cls.with_text_beside(slide, body_box)
        has_legible_formula = beside.formula_box.width >= MIN_FORMULA_SCALE * below.formula_box.width
        candidates = [below, beside] if has_legible_formula else [below]
        best = max(candidates, key=lambda layout: layout.image_box.fit_aspect_ratio(aspect_ratio).width)
        return replace(best, image_box=best.image_box.fit_aspect_ratio(aspect_ratio))

    @classmethod
    def with_text_below(cls, slide: Slide, body_box: Box) -> Self:
        content_box, footnote_box = _split_footnote(slide, body_box)
        formula_width, formula_height = _fit_formula(slide, content_box)
        content_box, formula_box = content_box.split_bottom(formula_height, LINE_GAP)
        text_height = measure_text_height(slide.text, body_box.width, TEXT_FONT_SIZE)
        image_box, text_box = content_box.split_bottom(
            min(text_height, MAX_TEXT_HEIGHT_FRACTION * body_box.height)
        )
        return cls(image_box, text_box, _center_horizontally(formula_box, formula_width), footnote_box)

    @classmethod
    def with_text_beside(cls, slide: Slide, body_box: Box) -> Self:
        content_box, footnote_box = _split_footnote(slide, body_box)
        image_box = content_box._replace(width=IMAGE_WIDTH_FRACTION * content_box.width)
        offset = image_box.width + 3 * BOX_GAP
        column = content_box._replace(left=content_box.left + offset, width=content_box.width - offset)
        text_boxes = _stack_text_and_formula(slide, column.mirror_within(body_box), 0.5)
        return cls(image_box.mirror_within(body_box), *text_boxes, footnote_box)


def _stack_text_and_formula(slide: Slide, column: Box, alignment: float) -> tuple[Box, Box]:
    """Return the boxes of the text and of the formula below it. `alignment` is the free fraction above."""
    formula_width, formula_height = _fit_formula(slide, column)
    if not formula_height:
        return column, column._replace(width=0, height=0)
    max_text_height = column.height - formula_height - 4 * BOX_GAP
    text_height = min(measure_text_height(slide.text, column.width, TEXT_FONT_SIZE), max_text_height)
    text_box = column._replace(
        top=column.top + alignment * (max_text_height - text_height), height=text_height
    )
    formula_box = column._replace(top=text_box.top + text_height + 4 * BOX_GAP, height=formula_height)
    return text_box, _center_horizontally(formula_box, formula_width)


def _fit_formula(slide: Slide, box: Box) -> tuple[float, float]:
    """Return the width and height of the slide's formula, shrunk to fit in its part of `box`."""
    width, height = measure_formula(slide.formula)
    divisor = max(1, width / box.width, height / (MAX_FORMULA_HEIGHT_FRACTION * box.height))
    return width / divisor, height / divisor


def _center_horizontally(box: Box, width: float) -> Box:
    return box._replace(left=box.left + (box.width - width) / 2, width=width)


def _split_footnote(slide: Slide, body_box: Box) -> tuple[Box, Box]:
    """Return the box for the image and text, and the box for the footnote."""
    height = measure_text_height(slide.footnote, body_box.width, FOOTNOTE_FONT_SIZE)
    return body_box.split_bottom(min(height, MAX_FOOTNOTE_HEIGHT_FRACTION * body_box.height), LINE_GAP)
