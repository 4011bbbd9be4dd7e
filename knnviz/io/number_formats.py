"""Converting cells between text files and workbooks, so that they display identically in both."""

import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

from knnviz.io.cells import Cells

_MAX_DIGITS = 15  # significant digits in a spreadsheet
_PLAIN_NUMBER = re.compile(r"(?!-[0.,]*$)-?(0|[1-9][0-9]*)(?:[.,]([0-9]{1,30}))?")
_SCIENTIFIC_NUMBER = re.compile(r"-?[0-9][.,]?[0-9]*[eE][+-][0-9]{1,2}")
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')


class FormattedValue(NamedTuple):
    """A workbook cell with a number format, such as ``00000`` or ``0%``."""

    value: Any
    number_format: str


def is_percent_format(number_format: str | None) -> bool:
    """Return whether a format displays 0.12 as 12%."""
    return "%" in _FORMAT_LITERAL.sub("", number_format or "")


def convert_to_numbers(texts: list[str], numbers: list[float], *, is_feature: bool) -> list[Any]:
    """Return workbook cells for a column of numerals: numbers that display as `texts`, or else `texts`.

    A column other than a feature may hold codes, such as 1E5 or the sections 1.1 and 1.10. It is converted
    only if all its numerals can be, and no two distinct texts have the same value.
    """
    cells = [_convert_to_number(text.strip(), number) for text, number in zip(texts, numbers, strict=True)]
    numeric_rows = [row for row, number in enumerate(numbers) if not math.isnan(number)]
    if is_feature:
        for row in numeric_rows:
            if _SCIENTIFIC_NUMBER.fullmatch(texts[row]):
                cells[row] = numbers[row]
    else:
        unique_text_count = len({texts[row].strip() for row in numeric_rows})
        if any(cells[row] is None or _count_digits(texts[row]) > _MAX_DIGITS for row in numeric_rows):
            return texts
        if unique_text_count != len({numbers[row] for row in numeric_rows}):
            return texts
    return [text if cell is None else cell for text, cell in zip(texts, cells, strict=True)]


def _convert_to_number(text: str, number: float) -> float | FormattedValue | None:
    """Return a numeric cell that displays as `text`, or None if `text` is not a plain decimal number."""
    match = _PLAIN_NUMBER.fullmatch(text)
    if not match or float(text.replace(",", ".")) != number or len(match[1]) > _MAX_DIGITS:
        return None
    decimals = match[2] or ""
    if len(text) <= 10 and not decimals.endswith("0"):  # the General format rounds longer numbers
        return number
    return FormattedValue(number, f"0.{'0' * len(decimals)}".removesuffix("."))


def _count_digits(text: str) -> int:
    return len(re.sub(r"\D", "", text).lstrip("0"))


def copy_values(cells: Cells, column: int) -> list[Any]:
    """Return a workbook's column as cells for another workbook."""
    return [
        FormattedValue(value, number_format) if number_format else value
        for value, number_format in _pair_with_formats(cells, column)
    ]


def convert_to_text(cells: Cells, column: int) -> list[Any]:
    """Return a workbook's column as it is displayed, except that no number is rounded and dates are ISO."""
    pairs = _pair_with_formats(cells, column)
    displayed = {pair: _format_number(*pair) for pair in set(pairs) if _is_formatted_number(*pair)}
    if not all(_has_all_digits(text, value) for (value, _), text in displayed.items()):
        displayed = {
            (value, number_format): f"{value * 100:.{_MAX_DIGITS}g}%"
            for value, number_format in displayed
            if is_percent_format(number_format)
        }
    texts = cells.text[:, column].tolist()
    return [
        displayed.get(pair) or _convert_value(pair[0], text) for pair, text in zip(pairs, texts, strict=True)
    ]


def _pair_with_formats(cells: Cells, column: int) -> list[tuple[Any, Any]]:
    assert cells.values is not None and cells.number_formats is not None
    return list(zip(cells.values[:, column].tolist(), cells.number_formats[:, column].tolist(), strict=True))


def _is_formatted_number(value: Any, number_format: str | None) -> bool:
    return bool(number_format) and type(value) in (int, float)


def _format_number(value: float, number_format: str) -> str:
    from xlfmt import format_value

    with suppress(ArithmeticError):  # over 28 digits, as for 1e30 in the format 0.00
        return format_value(value, number_format).strip()
    return ""


def _has_all_digits(text: str, value: float) -> bool:
    """Return whether `text` contains the sign and the significant digits of `value`."""
    if value < 0 and not re.search("[-−(]", text):  # a format may show the sign only as a color
        return False
    mantissa = f"{abs(value):.{_MAX_DIGITS - 1}e}".partition("e")[0]
    return bool(text) and mantissa.replace(".", "").strip("0") in re.sub(r"E[+-]\d+|\D", "", text)


def _convert_value(value: Any, text: str) -> Any:
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str | int | float) else text
