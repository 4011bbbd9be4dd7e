"""Parsers from the text of a flag to the value of a keyword. The public functions validate the values."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from click import BadParameter

_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False, "none": False}


def parse_number(text: str) -> float:
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text.replace("−", "-"))
    raise BadParameter(f"{text!r} is not a number")


def parse_number_or_name(text: str) -> float | str:
    with suppress(BadParameter):
        return parse_number(text)
    return text


def parse_numbers(text: str) -> float | tuple[float, ...]:
    """Parse one number or a tuple: ``512``, ``-1,1``, ``960x540``."""
    numbers = tuple(map(parse_number, re.split("[,x]", text)))
    return numbers if len(numbers) > 1 else numbers[0]


def parse_list(text: str) -> list[str]:
    """Parse a comma-separated list. As in CSV, an item in double quotes may contain a comma."""
    return [item.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for item in row]


def parse_names(text: str) -> str | list[str]:
    """Parse one name or a comma-separated list."""
    return parse_list(text) if "," in text else text


def parse_class_names(text: str) -> list[str] | dict[str, str]:
    """Parse ``benign,malignant`` or ``0=benign,1=malignant``."""
    return parse_mapping(text) if "=" in text else parse_list(text)


def parse_markers(text: str) -> str | list[str] | dict[str, str]:
    """Parse ``o``, ``o,s`` or ``cat=o,dog=s``."""
    return parse_mapping(text) if "=" in text else parse_names(text)


def parse_ks(text: str) -> Sequence[float]:
    """Parse a comma-separated list, or a range with an inclusive end.

    Examples
    --------
    >>> list(parse_ks("1:7:2")), parse_ks("1,3,5")
    ([1, 3, 5, 7], [1, 3, 5])
    """
    if ":" not in text:
        return [parse_number(k) for k in text.split(",")]
    if match := re.fullmatch(r"(\d{1,9}):(\d{1,9})(?::(-?[1-9]\d{0,8}))?", text.strip()):
        first, last, step = map(int, match.groups("1"))
        if ks := range(first, last + (1 if step > 0 else -1), step):
            return ks
    raise BadParameter(
        f"expected FIRST:LAST or FIRST:LAST:STEP, such as 1:31:2, or a list, such as 1,3,5; got {text!r}"
    )


def parse_point(text: str) -> list[float | str] | dict[str, float | str]:
    """Parse ``3,7``, ``f,30`` or ``sex=f,age=30``."""
    if "=" in text:
        return parse_value_mapping(text)
    return [parse_number_or_name(value) for value in parse_list(text.strip("()[] "))]


def parse_value_mapping(text: str) -> dict[str, float | str]:
    return {name: parse_number_or_name(value) for name, value in parse_mapping(text).items()}


def parse_mapping(text: str) -> dict[str, str]:
    """Parse ``cat=red,dog=blue``. A comma only ends a value, so a name may contain one."""
    if not re.fullmatch(r"[^=]+=[^,]+(,[^=]+=[^,]+)*", text):
        raise BadParameter(f"expected NAME=VALUE, or a comma-separated list of those; got {text!r}")
    return {name.strip(): value.strip() for name, value in re.findall(r"([^=]+)=([^,]+),?", text)}


def parse_number_mapping(text: str) -> dict[str, float]:
    return {name: parse_number(value) for name, value in parse_mapping(text).items()}


def parse_number_or_mapping(text: str) -> float | dict[str, float]:
    return parse_number_mapping(text) if "=" in text else parse_number(text)


def parse_boolean_or_name(text: str) -> bool | str:
    return _BOOLEANS.get(text.lower(), text)


def parse_image_shape(text: str) -> Any:
    return False if parse_boolean_or_name(text) is False else parse_numbers(text)


def parse_scale(text: str) -> str | None:
    return None if text.lower() == "none" else text


def parse_scales(text: str) -> list[str | None]:
    return [parse_scale(name) for name in parse_list(text)]


def parse_separator(text: str) -> str:
    """Accept names for whitespace, which is difficult to type in a shell."""
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


def parse_palette(text: str) -> str | list[str]:
    """Parse a list of colors, or a seaborn palette name, which may contain commas: ``blend:red,blue``."""
    return text if ":" in text.replace("tab:", "").replace("xkcd:", "") else parse_names(text)
