"""Literal rendering of user-supplied text: escaping, wrapping and font fallback."""

import logging
import re
import textwrap
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from knnviz.errors import emit_warning
from knnviz.formatting import UNPRINTABLE
from knnviz.i18n import localize_text
from knnviz.i18n.direction import (
    is_rtl_paragraph,
    slice_paragraph,
    strip_direction_marks,
    wrap_paragraph,
)
from knnviz.plotting.latex_adapter import escape_for_latex, is_supported_by_latex
from knnviz.plotting.matplotlib_adapter import fix_pdf_kerning
from knnviz.plotting.rc import lock_rc

LAST_RESORT_FONT = "Last Resort High-Efficiency"
"""matplotlib's font of placeholder glyphs. Listing it explicitly avoids a warning at each draw."""
CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")

MIN_ROW_LENGTH = 9
"""Text that wraps to three or more rows of fewer characters is hard to read."""
MAX_WORD_LENGTH = 24
MAX_LINE_LENGTH = 30
"""Longer words, and texts with more characters per allowed line, are not expected to remain whole."""

# The last-resort font has one weight, and matplotlib would log that for each size of bold text.
logging.getLogger(font_manager.__name__).addFilter(lambda record: LAST_RESORT_FONT not in record.getMessage())


class _TextSource(NamedTuple):
    string: str
    wrapped_string: str
    max_lines: int


class _IdentifierWrapper(textwrap.TextWrapper):
    wordsep_simple_re = re.compile(r"(\s+|[^\s_]*_+)")


_warned_figures: WeakSet[Any] = WeakSet()
_sources: WeakKeyDictionary[Text, _TextSource] = WeakKeyDictionary()
"""What `set_literal_text` wrote into each artist, so that a layout can wrap it again."""


def escape_unprintable(content: object) -> str:
    """Return text that is valid in every output format. Escapes such as ``\\x1b`` keep names distinct."""
    string = localize_text(content).expandtabs(1).replace("\r", "")
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), string)


@lock_rc()
def set_literal_text(text: Text, content: object, *, width: int | None = None, lines: int = 3) -> Text:
    """Set `text` to `content` without interpreting markup. `width` wraps it to at most `lines` lines.

    The layout engine wraps titles, axis labels and captions again, to their measured space.
    """
    string = escape_unprintable(content)
    text.set_text(wrap_text(string, width, lines) if width else string)
    _sources[text] = _TextSource(string, text.get_text(), lines if width else lines + string.count("\n") + 1)
    text.set_usetex(text.get_usetex() and is_supported_by_latex(string))
    escape_for_latex(text)
    if "$" in string:  # Only then, so that a later ax.set_xlabel("$x_1$") is still mathtext.
        text.set_parse_math(False)
    if not string.isascii() and not text.get_usetex():
        _add_fallback_fonts(text)
        vars(text)["draw"] = partial(_draw_text, text)
        if is_rtl_paragraph(string) and text.get_horizontalalignment() == "left":
            text.set_multialignment("right")
    return text


def _draw_text(text: Text, renderer: Any) -> None:
    fix_pdf_kerning(renderer)
    type(text).draw(text, renderer)


def get_source_string(text: Text) -> str | None:
    """Return the unwrapped content of `text`, or None if it was not set by `set_literal_text`."""
    source = _sources.get(text)
    return source.string if source and source.wrapped_string == text.get_text() else None


def rewrap_text(text: Text, max_length: float, measure_length: Callable[[Text], float]) -> bool:
    """Wrap `text` until `measure_length` is at most `max_length`. Return whether it is intact.

    It is not if it was elided, broken within a word, or broken into very short rows. Text that the user has
    set is not changed, since it may be mathtext.
    """
    if not (string := get_source_string(text)):
        return measure_length(text) <= max_length
    source = _sources[text]
    text.set_text(string)
    escape_for_latex(text)
    while (length := measure_length(text)) > max_length:
        width = max(map(len, _get_visible_rows(text)))
        width = min(width - 1, int(1.04 * width * max_length / length))
        text.set_text(wrap_text(string, max(width, 4), source.max_lines))
        escape_for_latex(text)
        if width <= 4:
            break
    _sources[text] = source._replace(wrapped_string=text.get_text())
    string = strip_direction_marks(string)
    words = string.split()
    is_excessive = len(string) > MAX_LINE_LENGTH * source.max_lines or any(
        len(word) > MAX_WORD_LENGTH for word in words
    )
    row_count = text.get_text().count("\n") + 1
    is_fragmented = row_count > max(2, string.count("\n") + 1) and len(string) < MIN_ROW_LENGTH * row_count
    return is_excessive or (" ".join(_get_visible_rows(text)).split() == words and not is_fragmented)


def replace_text(text: Text, content: str) -> None:
    """Set `text` to `content`, wrapped to about its current width."""
    rows = _get_visible_rows(text)
    set_literal_text(text, content, width=max(map(len, rows)) + 2 if len(rows) > 1 else None, lines=8)


def wrap_text(string: str, width: int, lines: int) -> str:
    """Wrap to `lines` lines of `width` characters, eliding the middle: names often differ at the end."""
    string = escape_unprintable(string)
    rows = [
        row for line in string.split("\n") for row in wrap_paragraph(line, partial(_wrap_line, width=width))
    ]
    if len(rows) > lines and (visible := strip_direction_marks(string).rstrip()):
        tail_length = len(textwrap.wrap(visible[::-1], width - 1)[0])
        tail = slice_paragraph(string.replace("\n", " "), len(visible) - tail_length, len(visible))
        rows = [*rows[: lines - 1], f"…{tail}"]
    return "\n".join(rows)


def _get_visible_rows(text: Text) -> list[str]:
    return strip_direction_marks(text.get_text()).split("\n")


def _wrap_line(line: str, width: int) -> list[str]:
    """Wrap a list such as "k = 5, standardized" at its punctuation, unless that adds a row."""
    if len(line) <= width:
        return [line]
    rows = textwrap.wrap(line, width, break_on_hyphens=False)
    if " ".join(rows).split() != line.split() and "_" in line:  # A long name breaks best at an underscore.
        rows = _IdentifierWrapper(width, break_on_hyphens=False).wrap(line)
    joined_clauses = re.sub(r"(?<![,،;؛]) | (?=[-−\d])", "\0", line)
    clause_rows = textwrap.wrap(joined_clauses, width, break_on_hyphens=False, break_long_words=False)
    if len(clause_rows) == len(rows) and all(width / 3 <= len(row) <= width for row in clause_rows):
        return [row.replace("\0", " ") for row in clause_rows]
    return rows


def estimate_character_count(text: Text, pixels: float) -> int:
    """Estimate how many characters in the font of `text` fit in a length of `pixels`; at least 12."""
    assert text.figure is not None
    return max(12, int(pixels / text.figure.dpi * 72 / (0.55 * float(text.get_fontsize()))))


def _add_fallback_fonts(text: Text) -> None:
    """Append installed fonts for the characters that the theme's font lacks."""
    families = list(text.get_fontfamily())
    font = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
    for character in dict.fromkeys(text.get_text()):
        if character.isprintable() and not font.get_char_index(ord(character)):
            family = _find_font_family(character)
            if family == LAST_RESORT_FONT and text.figure not in _warned_figures:
                if text.figure is not None:
                    _warned_figures.add(text.figure)
                suggestion = _suggest_font(character)
                emit_warning(
                    f"no installed font has {character!r}, so it shows as a box; install {suggestion}"
                )
            families.append(family)
    text.set_fontfamily(sorted(dict.fromkeys(families), key=lambda family: family == LAST_RESORT_FONT))


@cache
def _find_font_family(character: str) -> str:
    upright_fonts = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(
        upright_fonts, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)
    ):
        try:
            if font.name != LAST_RESORT_FONT and FT2Font(font.fname).get_char_index(ord(character)):
                return font.name
        except OSError:  # matplotlib's font cache may list an uninstalled font.
            continue
    return LAST_RESORT_FONT


def _suggest_font(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    if script in CJK_SCRIPTS:
        return "Noto Sans CJK"
    return f"Noto Sans {script.title()}" if character.isalpha() else "Noto Emoji or Noto Sans Symbols"
