"""Formatting of numbers, user values and lists for messages, tables and captions."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from knnviz._typing import Floats
from knnviz.i18n import get_language, localize_text, mark_translatable, translate, translate_plural
from knnviz.i18n.direction import (
    has_rtl_characters,
    isolate_text,
    set_paragraph_direction,
    strip_direction_marks,
)

MAX_LISTED_ITEMS = 6
MAX_VALUE_LENGTH = 60
MIN_DIGITS, MAX_DIGITS = 4, 13  # significant digits; beyond the maximum they are rounding error

COMMA = mark_translatable(", ", context="list separator")
SEMICOLON = mark_translatable("; ", context="list separator")
DECIMAL_COMMA = re.compile(r"\d,\d")

UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""Control characters other than newline, surrogates and noncharacters. XML forbids most of them."""


def format_numbers(values: Floats | Sequence[float], *, aligned: bool = False) -> list[str]:
    """Format `values` with four significant digits, or with more if distinct values would look equal.

    With `aligned`, all have the same number of decimals, as in a table column.

    Examples
    --------
    >>> format_numbers([3, 13**0.5]), format_numbers([3, 13**0.5], aligned=True)
    (['3', '3.606'], ['3.000', '3.606'])
    >>> format_numbers([1.00001, 1.00002])
    ['1.00001', '1.00002']
    """
    numbers = [float(f"{value:.{MAX_DIGITS}g}") + 0.0 for value in values]  # adding 0.0 turns -0.0 into 0.0
    magnitude = max(map(abs, numbers), default=0) or 1
    is_positional = 1e-4 <= magnitude < 1e13
    for digits in range(MIN_DIGITS, MAX_DIGITS + 1):
        decimals = max(digits - 1 - int(np.floor(np.log10(magnitude))), 0)
        rounded = [
            round(value, decimals) if is_positional else float(f"{value:.{digits}g}") for value in numbers
        ]
        if len({0, *rounded}) == len({0, *numbers}):
            break
    else:  # the magnitudes differ too much for a common number of decimals
        return [format_number(value) for value in numbers]
    if not is_positional:
        return [f"{value:.{digits}g}" for value in rounded]
    texts = [np.format_float_positional(value + 0.0, trim="-") for value in rounded]
    max_decimals = max((len(text.partition(".")[2]) for text in texts), default=0)
    return [f"{value + 0.0:.{max_decimals}f}" for value in rounded] if aligned else texts


def format_number(value: float) -> str:
    """Format one number with four significant digits."""
    return format_numbers([value])[0]


def select_error_format(error: float) -> str:
    """Return the format specification of a squared error: three significant digits, or a whole number.

    Examples
    --------
    >>> [format(error, select_error_format(error)) for error in (0.04321, 3456.7, 2e9)]
    ['0.0432', '3,457', '2e+09']
    """
    return ",.0f" if 99.95 <= error < 1e7 else ".3g"


def format_value(value: Any) -> str:
    """Return the `repr` of a user's value, on one line and truncated. NumPy scalars appear as Python's."""
    text = " ".join(repr(value.item() if getattr(value, "ndim", None) == 0 else value).splitlines())
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[: MAX_VALUE_LENGTH - 3]}..."


def format_list(values: Iterable[Any], max_items: int = 12) -> str:
    """Join the `repr` of up to `max_items` values with commas, and append the count of the others."""
    items = list(values)
    suffix = f" and {len(items) - max_items:,} more" if len(items) > max_items else ""
    return ", ".join(map(format_value, items[:max_items])) + suffix


def truncate_middle(text: str, width: int) -> str:
    """Replace the middle of a `text` longer than `width` with an ellipsis. Names often differ at one end."""
    text = localize_text(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def split_paragraphs(text: object) -> list[str]:
    """Return the non-empty lines of `text`, with each control character replaced by a space."""
    lines = (
        UNPRINTABLE.sub(" ", line).strip()
        for line in ("" if text is None else localize_text(text)).splitlines()
    )
    return [line for line in lines if line]


def join_lines(text: object) -> str:
    """Return `text` as one line without control characters."""
    return " ".join(split_paragraphs(text))


def format_count(count: int, noun: str) -> str:
    """Return `count` and the singular or plural of `noun` in English, for errors and status lines."""
    return f"{count:,} {noun}" + ("es" if noun.endswith("s") else "s") * bool(count != 1)


def join_items(items: Sequence[str], max_items: int = MAX_LISTED_ITEMS, *, are_classes: bool = False) -> str:
    """Join `items` as "a, b and c", by the active language's rules.

    Two or more items past `max_items` are replaced by their count.
    """
    if len(items) > max_items + 1:
        count = len(items) - max_items
        remainder = translate_plural(t"{count:,} other class", t"{count:,} other classes", count)
        items = [*items[:max_items], remainder if are_classes else translate(t"{count:,} more")]
    if len(items) < 2:
        return "".join(map(localize_text, items))
    others, last = join_parts(items[:-1]), items[-1]
    return translate(t"{others} and {last}")


def quote_items(values: Sequence[Any], max_items: int) -> str:
    """Like `format_list`, but in the active language. A number is not quoted."""
    names = (truncate_middle(value, MAX_VALUE_LENGTH) if isinstance(value, str) else None for value in values)
    texts = [
        format_value(value) if name is None else translate(t"'{name}'")
        for value, name in zip(values[:max_items], names, strict=False)
    ]
    count = len(values) - max_items
    return join_items([*texts, translate(t"{count:,} more")], max_items) if count > 0 else join_parts(texts)


def join_parts(parts: Iterable[str | None], separator: str = COMMA) -> str:
    """Join the nonempty `parts` in the active language. With decimal commas, `COMMA` is a semicolon."""
    texts = [localize_text(part) for part in parts if part]
    if len(texts) < 2:
        return "".join(texts)
    if separator == COMMA and get_language().decimal_symbol == "," and any(map(DECIMAL_COMMA.search, texts)):
        separator = SEMICOLON
    return set_paragraph_direction(
        strip_direction_marks(localize_text(separator)).join(map(isolate_text, texts))
    )


def format_coordinates(values: Iterable[str]) -> str:
    """Join formatted `values` as "(3, 7)", or as "(3; 7)" in a language with a decimal comma."""
    separator = "; " if get_language().decimal_symbol == "," else ", "
    return f"({separator.join(isolate_text(text) if has_rtl_characters(text) else text for text in values)})"
