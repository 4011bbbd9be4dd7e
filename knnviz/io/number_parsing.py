"""Parsing numbers in locale-dependent notation: 1.5, 1,5, 1,234.5, 1 234,5, −3, $12."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import repeat

import numpy as np

from knnviz._typing import Floats

_MISSING_VALUES = frozenset(["", "?", "<na>", "\\n", "#n/a", "#nv", "#n/d", "#n/b", "#н/д", "#getting_data"])
_MISSING_NUMBERS = _MISSING_VALUES.union(
    ["na", "n/a", "n.a.", "nan", "null", "none", "missing", "-", "--", "–", "—", "."]
)
# Excel's errors in any language, such as #DIV/0!, #SPILL!, #WERT! or #¿NOMBRE?, and LibreOffice's Err:502.
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d_a-z]{3,}(/0)?[!?]|Err:\d{3}")
_UNIT_SYMBOLS = "$€£¥₹₽%"
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[+-]?(?=[{decimal}]?\d)([1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+|\d*)"
        rf"([{decimal}]\d*)?([eE][+-]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}
"""The pattern of a number, by decimal mark."""


def is_missing_value(cell: str) -> bool:
    """Return whether a cell means a missing value in a column of any type."""
    return cell.lower() in _MISSING_VALUES or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def is_missing_number(cell: str) -> bool:
    """Return whether a cell means a missing value in a numeric column. In a text column it may be a class."""
    return cell.lower() in _MISSING_NUMBERS or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def is_numeral(cell: str) -> bool:
    """Return whether a cell is a number with either decimal mark, and optionally a unit symbol."""
    if cell.isdecimal():
        return True
    normalized = _normalize_characters(cell).strip(_UNIT_SYMBOLS + " ")
    return bool(_NUMBER_PATTERNS["."].fullmatch(normalized) or _NUMBER_PATTERNS[","].fullmatch(normalized))


def is_mostly_numeric(cells: Iterable[str]) -> bool:
    """Return whether at least half of the non-missing cells are numerals."""
    non_missing = [cell for cell in cells if cell.isdecimal() or not is_missing_number(cell)]
    return bool(non_missing) and 2 * sum(map(is_numeral, non_missing)) >= len(non_missing)


def is_ambiguous_number(cell: str) -> bool:
    """Return whether the value of a cell depends on the decimal mark, as that of 1,234 does."""
    return bool(_AMBIGUOUS_NUMBER.fullmatch(_normalize_characters(cell)))


def format_unambiguous_number(number: float) -> str:
    """Format a number so that it parses to the same value with either decimal mark."""
    text = repr(number)
    return f"{text}0" if _AMBIGUOUS_NUMBER.fullmatch(text) else text


def detect_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that the cells imply: 1,5 and 1.234,5 imply ","; 1,234 and 12 imply none."""
    valid_marks = (
        [mark for mark, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(_normalize_characters(cell))]
        for cell in cells
        if not cell.isdigit()
    )
    return {marks[0] for marks in valid_marks if len(marks) == 1}


def strip_unit_symbol(cells: list[str]) -> list[str]:
    """Remove a currency or percent symbol that all numerals contain, or else return `cells` itself."""
    first_numeral = next(filter(is_numeral, cells), "")
    for symbol in set(first_numeral) & set(_UNIT_SYMBOLS):
        if all(symbol in cell or not is_numeral(cell) for cell in cells):
            return [cell.replace(symbol, "").strip() for cell in cells]
    return cells


def parse_numbers(cells: list[str], decimal: str) -> Floats:
    """Parse cells as floats, with NaN for other text. `decimal` is the decimal mark of ambiguous cells."""
    joined = "".join(cells)
    if "_" in joined or (decimal == "," and "." in joined):  # `float` would misread these
        return np.array([_parse_with_patterns(cell, decimal) for cell in cells])
    with suppress(ValueError):  # fast path: most columns contain only plain numbers
        return np.fromiter(map(float, cells), dtype=np.float64, count=len(cells))
    return np.fromiter(map(lru_cache(_parse_number), cells, repeat(decimal)), np.float64, len(cells))


def _parse_number(cell: str, decimal: str) -> float:
    try:
        return float(cell.replace(decimal, "."))
    except ValueError:
        return _parse_with_patterns(cell, decimal)


def _parse_with_patterns(cell: str, decimal: str) -> float:
    normalized = _normalize_characters(cell)
    for mark in (decimal, *_NUMBER_PATTERNS):
        if _NUMBER_PATTERNS[mark].fullmatch(normalized):
            return float(re.sub(rf"[^\d{mark}eE+-]", "", normalized).replace(mark, "."))
    return math.nan


def _normalize_characters(cell: str) -> str:
    """Convert full-width digits, no-break spaces and typographic minus signs to ASCII, but not ² or ½."""
    if cell.isascii() or any(unicodedata.category(character) == "No" for character in cell):
        return cell
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
