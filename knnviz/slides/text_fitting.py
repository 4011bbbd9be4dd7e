"""Line breaking and font size selection for slide text. Lengths are in points unless named as ems."""

import textwrap
from functools import lru_cache, partial
from typing import NamedTuple

from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text

from knnviz.errors import InputError, suppress_warnings
from knnviz.formatting import format_value, split_paragraphs
from knnviz.i18n.direction import LEFT_TO_RIGHT_MARK, RIGHT_TO_LEFT_MARK, wrap_paragraph
from knnviz.plotting.matplotlib_adapter import load_font
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.text import set_literal_text
from knnviz.slides.text_formatting import is_right_to_left

FONT_FAMILY = "DejaVu Sans"
"""The font of a PDF. It is wider than most template fonts, so text that fits in it fits in PowerPoint too."""
LINE_HEIGHT_EMS = 1.22
PARAGRAPH_GAP_EMS = 0.6
MIN_FONT_SIZE = 10
MAX_SAMPLE_LENGTH = 500
"""The number of characters from which a paragraph's mean character width is estimated."""
MAX_MEASURED_LINES = 50
"""This many lines overflow any slide, so the widths of later lines are irrelevant."""


class TextLine(NamedTuple):
    text: str
    top: float
    """The offset from the top of the first line."""
    is_right_to_left: bool


def wrap_lines(text: object, width: float, font_size: float, *, bold: bool = False) -> list[TextLine]:
    """Break each paragraph of `text` into lines no wider than `width`."""
    lines, top = [], 0.0
    for paragraph in split_paragraphs(text):
        right_to_left = is_right_to_left(paragraph)
        # Each line is shaped separately, so bidirectional text needs the mark of its paragraph's direction.
        marked_paragraph = (RIGHT_TO_LEFT_MARK if right_to_left else LEFT_TO_RIGHT_MARK) + paragraph
        wrap_line = partial(_wrap_paragraph, width_ems=width / font_size, bold=bold)
        for line_text in wrap_paragraph(marked_paragraph, wrap_line):
            lines.append(TextLine(line_text, top, right_to_left))
            top += LINE_HEIGHT_EMS * font_size
        top += PARAGRAPH_GAP_EMS * font_size
    return lines


def measure_text_height(text: object, width: float, font_size: float, *, bold: bool = False) -> float:
    """Return the height of `text` when wrapped to `width`; 0 if it is empty."""
    lines = wrap_lines(text, width, font_size, bold=bold)
    return lines[-1].top + LINE_HEIGHT_EMS * font_size if lines else 0


def fit_font_size(
    text: object, width: float, height: float, max_font_size: float, *, bold: bool = False
) -> float:
    """Return the largest font size, in steps of 1 down from `max_font_size`, at which `text` fits."""
    font_size, min_font_size = max_font_size, min(MIN_FONT_SIZE, max_font_size / 2)
    while measure_text_height(text, width, font_size, bold=bold) > height + 0.01:
        font_size -= 1
        if font_size < min_font_size:
            raise InputError(
                f"{format_value(text)} is too long to be read on a slide, at {len(str(text)):,} characters; "
                "shorten it, or move it to the notes"
            )
    return font_size


def _wrap_paragraph(paragraph: str, width_ems: float, bold: bool) -> list[str]:
    """Wrap at an estimated character count, and reduce the count until the measured lines fit."""
    sample = paragraph[:MAX_SAMPLE_LENGTH]
    line_length = max(1, int(width_ems * len(sample) / max(_measure_width_ems(sample, bold), 1)))
    while True:
        lines = textwrap.wrap(paragraph, line_length, break_on_hyphens=False)
        widths = (_measure_width_ems(line, bold) for line in lines[:MAX_MEASURED_LINES])
        if line_length == 1 or all(width <= width_ems for width in widths):
            return lines
        line_length = min(line_length - 1, round(0.97 * line_length))


@lru_cache(maxsize=4096)
@lock_rc()
def _measure_width_ems(line: str, bold: bool) -> float:
    font_size = 100
    artist = Text(size=font_size, family=FONT_FAMILY, weight="bold" if bold else "normal", usetex=False)
    with suppress_warnings():  # PowerPoint may have a font for glyphs that are missing on this machine
        set_literal_text(artist, line)
    font = load_font(artist.get_fontproperties(), dpi=72)
    font.set_text(artist.get_text(), flags=LoadFlags.NO_HINTING)
    return font.get_width_height()[0] / 64 / font_size  # FreeType's unit is 1/64 pixel.
