"""Lookup of messages in the active catalog, and substitution of their placeholders."""

import re
from collections.abc import Callable
from functools import partial
from numbers import Real
from string.templatelib import Interpolation, Template
from typing import Any

from knnviz.i18n.direction import (
    LEFT_TO_RIGHT_ISOLATE,
    POP_ISOLATE,
    has_rtl_characters,
    isolate_text,
    set_paragraph_direction,
    strip_direction_marks,
)
from knnviz.i18n.language import ENGLISH, PLACEHOLDER, get_language, use_language

_FORMULA = re.compile(r"(?:\b[A-Za-z] ?[=≈<>≤≥] ?|[±√×])\{\w+\}|\{\w+\}/\{\w+\}")
"""An expression such as "k = {k}" or "{a}/{b}", which runs left to right in any language."""


class DeferredText(str):
    """Text that is stored before its language is known. As a string it is English, for errors and keys.

    `translate`, its placeholders, the functions that join lists, and figures show it in the active language.
    """

    generate_text: Callable[[], str]


def translate(message: str | Template, *, context: str | None = None) -> str:
    """Return `message` in the active language. `context` distinguishes messages with equal English text.

    Each interpolation must be a plain variable, whose name is the placeholder in the catalog.

    Examples
    --------
    >>> accuracy = 0.953
    >>> translate(t"The accuracy is {accuracy:.1%}.")
    'The accuracy is 95.3%.'
    """
    if isinstance(message, DeferredText):
        return message.generate_text()
    translations, message_id = get_language().translations, _get_message_id(message)
    text = translations.pgettext(context, message_id) if context else translations.gettext(message_id)
    return _substitute_placeholders(text, message)


def translate_plural(singular: str | Template, plural: str | Template, count: int) -> str:
    """Return the form of a message that agrees with `count` in the active language.

    Examples
    --------
    >>> count = 1200
    >>> translate_plural(t"{count:,} point", t"{count:,} points", count)
    '1,200 points'
    """
    message_ids = _get_message_id(singular), _get_message_id(plural)
    text = get_language().translations.ngettext(*message_ids, int(count))
    return _substitute_placeholders(text, singular, plural)


def mark_translatable(message: str | Template, *, context: str | None = None) -> DeferredText:
    """Add `message` to the catalogs, and defer its translation until it is shown."""
    return defer_text(translate, message, context=context)


def defer_text(function: Callable[..., str], *args: Any, **kwargs: Any) -> DeferredText:
    """Return the English result of a call, which is repeated to show it in another language."""
    generate_text = partial(function, *args, **kwargs)
    with use_language(ENGLISH):
        text = DeferredText(strip_direction_marks(generate_text()))
    text.generate_text = generate_text
    return text


def localize_text(value: object) -> str:
    """Return a `DeferredText` in the active language. Any other value is a user's, and is not translated."""
    return value.generate_text() if isinstance(value, DeferredText) else str(value)


def localize_number(text: str) -> str:
    """Replace the decimal, group and percent symbols in a number that Python has formatted."""
    language = get_language()
    symbols = {".": language.decimal_symbol, ",": language.group_symbol, "%": language.percent_suffix}
    return text.translate(str.maketrans(symbols))


def _get_message_id(message: str | Template) -> str:
    if isinstance(message, str):
        return message
    return "".join(part if isinstance(part, str) else f"{{{part.expression}}}" for part in message)


def _substitute_placeholders(text: str, *messages: str | Template) -> str:
    # `str.format` would let a catalog read attributes, and fail on a literal brace.
    values = {
        interpolation.expression: _format_interpolation(interpolation)
        for message in messages
        if isinstance(message, Template)
        for interpolation in message.interpolations
    }
    if get_language().is_rtl:
        text = _FORMULA.sub(lambda match: _format_formula(match[0], values), text)
    return set_paragraph_direction(PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text))


def _format_formula(formula: str, values: dict[str, str]) -> str:
    text = PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), formula)
    if has_rtl_characters(text):  # A list such as "3 and 5" in Arabic.
        return formula
    return f"{LEFT_TO_RIGHT_ISOLATE}{strip_direction_marks(text)}{POP_ISOLATE}"


def _format_interpolation(interpolation: Interpolation) -> str:
    """Format a value, and isolate it if its direction could reorder the sentence around it."""
    value = interpolation.value
    if not isinstance(value, Real):
        return isolate_text(format(localize_text(value), interpolation.format_spec))
    text = localize_number(format(value, interpolation.format_spec))
    return f"{LEFT_TO_RIGHT_ISOLATE}{text}{POP_ISOLATE}" if get_language().is_rtl else text
