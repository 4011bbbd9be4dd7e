"""The direction of text: Unicode's isolates and marks, and their preservation across line breaks."""

import re
import unicodedata
from collections.abc import Callable

from knnviz.i18n.language import get_language

LEFT_TO_RIGHT_MARK, RIGHT_TO_LEFT_MARK = "\u200e", "\u200f"
LEFT_TO_RIGHT_ISOLATE, RIGHT_TO_LEFT_ISOLATE = "\u2066", "\u2067"
FIRST_STRONG_ISOLATE, POP_ISOLATE = "\u2068", "\u2069"

_OPENING_ISOLATES = LEFT_TO_RIGHT_ISOLATE + RIGHT_TO_LEFT_ISOLATE + FIRST_STRONG_ISOLATE
_DIRECTION_MARK = re.compile("[\u200e\u200f\u2066-\u2069]")
_RTL_CHARACTER = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)


def has_rtl_characters(text: str) -> bool:
    """Return whether `text` has a letter or a punctuation mark of a right-to-left script."""
    return not text.isascii() and bool(_RTL_CHARACTER.search(text))


def is_rtl_paragraph(text: str) -> bool:
    """Return whether the first strong character outside isolates is right-to-left: Unicode's rule P2."""
    depth = 0
    for character in text:
        depth += (character in _OPENING_ISOLATES) - (character == POP_ISOLATE)
        if depth < 0:  # `text` starts within an isolate, which ends here.
            break
        if not depth and (bidi_class := unicodedata.bidirectional(character)) in ("L", "R", "AL"):
            return bidi_class != "L"
    return False


def isolate_text(text: str) -> str:
    """Enclose `text` in an isolate if a sentence of the active language could reorder it, or the reverse."""
    if text and (get_language().is_rtl or has_rtl_characters(text)):
        return f"{FIRST_STRONG_ISOLATE}{text}{POP_ISOLATE}"
    return text


def set_paragraph_direction(text: str) -> str:
    """Make a generated `text` run in the active language's direction, even if it starts with a Latin name."""
    if not get_language().is_rtl or is_rtl_paragraph(text):
        return text
    # A formula such as "k = 5" runs left to right in any language.
    return RIGHT_TO_LEFT_MARK + text if has_rtl_characters(text) else strip_direction_marks(text)


def strip_direction_marks(text: str) -> str:
    """Return `text` without isolates and direction marks, which have no width."""
    return text if text.isascii() else _DIRECTION_MARK.sub("", text)


def wrap_paragraph(text: str, wrap_line: Callable[[str], list[str]]) -> list[str]:
    """Break the visible characters of `text` with `wrap_line`, and give each line its own marks."""
    visible = strip_direction_marks(text)
    if not has_rtl_characters(visible):
        return wrap_line(visible)
    lines, stop = [], 0
    for line in wrap_line(visible):
        start = visible.index(line, stop)
        stop = start + len(line)
        lines.append(slice_paragraph(text, start, stop))
    return lines


def slice_paragraph(text: str, start: int, stop: int) -> str:
    """Return the visible characters from `start` to `stop` as a line that is ordered as it is in `text`.

    The line starts with a mark of the paragraph's direction, and reopens the isolates that span its start.
    """
    if not has_rtl_characters(text):
        return strip_direction_marks(text)[start:stop]
    line, open_isolates, index = "", list[str](), 0
    for offset, character in enumerate(text):
        if index == stop:
            break
        if character == FIRST_STRONG_ISOLATE:  # Its first letter may be on another line.
            is_rtl = is_rtl_paragraph(text[offset + 1 :])
            character = RIGHT_TO_LEFT_ISOLATE if is_rtl else LEFT_TO_RIGHT_ISOLATE
        if character in _OPENING_ISOLATES:
            open_isolates.append(character)
        elif character == POP_ISOLATE:
            del open_isolates[-1:]
        line = line + character if index >= start else "".join(open_isolates)
        index += not _DIRECTION_MARK.match(character)
    line += POP_ISOLATE * len(open_isolates)
    if is_rtl_paragraph(line) == (is_rtl := is_rtl_paragraph(text)):
        return line
    return (RIGHT_TO_LEFT_MARK if is_rtl else LEFT_TO_RIGHT_MARK) + line


def remove_isolated_text(text: str) -> str:
    """Remove each balanced pair of isolates with its content, which does not affect the text around it."""
    replacement_count = 1
    while replacement_count:  # Isolates can be nested.
        text, replacement_count = re.subn("[\u2066-\u2068][^\u2066-\u2069]*\u2069", "", text)
    return text
