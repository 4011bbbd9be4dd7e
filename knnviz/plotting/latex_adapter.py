"""Literal text under ``text.usetex`` and in PGF output, through matplotlib's private `_preprocess_math`.

That method prepares each line for both measuring and drawing, so `Text.get_text` is unchanged, and the same
figure can be saved as PGF and as PNG.
"""

import re
import unicodedata
from functools import partial
from typing import Any

from matplotlib.text import Text

from knnviz.latex import escape_latex

MATH_SYMBOLS = {"−": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "→": r"\rightarrow", "∞": r"\infty"}
_ACCENTED_LETTER = r"[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]"
_SUPPORTED_CHARACTERS = re.compile(
    rf"(?:{_ACCENTED_LETTER}|[\n -~\xa0·×…–—°±²³µ‘’“”ßøØ{''.join(MATH_SYMBOLS)}])*+"
)


def is_supported_by_latex(string: str) -> bool:
    """Return whether LaTeX's default fonts have every character of `string`."""
    has_precomposed_letters = all(ord(character) < 0x180 for character in string if character.isalpha())
    return (
        has_precomposed_letters
        and unicodedata.is_normalized("NFC", string)
        and bool(_SUPPORTED_CHARACTERS.fullmatch(unicodedata.normalize("NFD", string)))
    )


def escape_for_latex(text: Text) -> None:
    """Escape the current content of `text` whenever LaTeX typesets it. A later `set_text` is not escaped."""
    vars(text)["_preprocess_math"] = partial(_preprocess_line, text, text.get_text())


def _preprocess_line(text: Text, content: str, line: str) -> tuple[str, Any]:
    line, is_math = type(text)._preprocess_math(text, line)  # type: ignore[attr-defined]
    canvas = getattr(text.get_figure(root=True), "canvas", None)
    is_pgf = type(canvas).__name__ == "FigureCanvasPgf"  # By name, since importing it is slow.
    if text.get_text() != content or not (is_pgf or is_math == "TeX") or line == "\\ ":
        return line, is_math
    line = escape_latex(line)
    for symbol, command in MATH_SYMBOLS.items():
        line = line.replace(symbol, rf"\ensuremath{{{command}}}")
    return line, is_math
