"""Measurement and line breaking of text, and the widths of table columns. Lengths are in points."""

import re
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from knnviz.exercises.document import Position, Table
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.text import set_literal_text

PAGE_MARGIN = 42
FONT_SIZE, TABLE_FONT_SIZE = 9.5, 8.5
CELL_PADDING = 5
MAX_MEASURED_LENGTH = 60
"""Longer text is measured only word by word."""
MIN_COLUMN_WIDTH = 16
HANDWRITING_WIDTH = 110
"""The width that a column of blank cells gets if the page has room."""

_CJK = "\u3000-\u9fff\uff00-\uffef"
_UNBREAKABLE = "\u2066[^\u2069]*\u2069|\u2068[ -~]{1,30}\u2069|k = "
_WORD = re.compile(f"[{_CJK}] *|(?:{_UNBREAKABLE}|[^ {_CJK}])+ *")


def get_text_width(page_size: Position) -> float:
    return page_size[0] - 2 * PAGE_MARGIN


@lru_cache(maxsize=4096)
@lock_rc()
def get_font(text: str, font_size: float, is_bold: bool) -> FontProperties:
    """Return the font that matplotlib bundles, with fallbacks for the characters of `text` that it lacks."""
    weight = "bold" if is_bold else "normal"
    font = FontProperties(
        family="DejaVu Sans",
        style="normal",
        variant="normal",
        weight=weight,
        stretch="normal",
        size=font_size,
    )
    return set_literal_text(Text(fontproperties=font, usetex=False), text).get_fontproperties()


@lru_cache(maxsize=16384)
@lock_rc()
def measure_width(text: str, font_size: float, is_bold: bool = False) -> float:
    font = get_font("" if text.isascii() else text, font_size, is_bold)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def measure_advance(text: str, font_size: float, is_bold: bool) -> float:
    """Return the offset of the text after `text`. Unlike the width, it includes spaces and bearings."""
    return measure_width(f"|{text}|", font_size, is_bold) - measure_width("||", font_size, is_bold)


def split_words(text: str) -> list[str]:
    """Split `text` where a line can break. Each word keeps the spaces after it."""
    return _WORD.findall(text)


def wrap_text(text: str, width: float, font_size: float, is_bold: bool = False) -> list[str]:
    """Break `text` into at least one line. Only a line of one word can exceed `width`."""
    if len(text) <= MAX_MEASURED_LENGTH and measure_width(text, font_size, is_bold) <= width + 0.01:
        return [text]
    # Words are measured separately, since they recur and lines do not.
    lines, line_width = [""], 0.0
    for word in split_words(text):
        word_width = measure_advance(word, font_size, is_bold)
        if lines[-1] and line_width + word_width > width:
            lines.append("")
            line_width = 0
        lines[-1] += word
        line_width += word_width
    return [line.rstrip() for line in lines]


def fit_columns(table: Table, width: float) -> tuple[list[float], float]:
    """Return column widths that sum to `width`, and the font size at which no word overflows its column."""
    minimum_widths, preferred_widths = [], []
    for column in table.columns:
        cell_width = max(measure_width(cell, TABLE_FONT_SIZE) for cell in column.cells)
        words = wrap_text(column.header, 0, TABLE_FONT_SIZE, True)
        minimum = max(
            MIN_COLUMN_WIDTH, cell_width, *(measure_width(word, TABLE_FONT_SIZE, True) for word in words)
        )
        header_width = measure_width(column.header, TABLE_FONT_SIZE, True)
        blank_width = 0 if any(column.cells) else min(HANDWRITING_WIDTH, 1.5 * header_width)
        minimum_widths.append(minimum)
        preferred_widths.append(max(minimum, header_width, blank_width))
    available = width - 2 * CELL_PADDING * len(table.columns)
    minimum_sum, preferred_sum = sum(minimum_widths), sum(preferred_widths)
    if minimum_sum < available < preferred_sum:
        ratio = (available - minimum_sum) / (preferred_sum - minimum_sum)
        widths = [
            low + ratio * (high - low) for low, high in zip(minimum_widths, preferred_widths, strict=True)
        ]
    else:
        widths = minimum_widths if available <= minimum_sum else preferred_widths
    scale = available / sum(widths)
    return [scale * item + 2 * CELL_PADDING for item in widths], TABLE_FONT_SIZE * min(1, scale)
