"""Loading of gettext catalogs, and the language that is active in a thread."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnviz.errors import InputError, Parameter

if TYPE_CHECKING:
    from babel.messages import Message

type LanguageOption = str | os.PathLike[str] | Language | None

CATALOG_DIRECTORY = Path(__file__).parent / "catalogs"
LANGUAGE_CODES = ("en", "ru", "ar")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Language:
    """A catalog's messages, and the conventions of its locale. The default is English."""

    code: str = "en"
    """The BCP 47 tag, such as "ru" or "pt-BR"."""
    is_rtl: bool = False
    decimal_symbol: str = "."
    group_symbol: str = ","
    percent_suffix: str = "%"
    compiled_catalog: bytes = field(default=b"", repr=False)
    """The catalog in MO format. Unlike `translations`, it can be pickled."""

    @property
    def translations(self) -> NullTranslations:
        return _parse_compiled_catalog(self.compiled_catalog)


ENGLISH = Language()
_active_language = ContextVar("language", default=ENGLISH)


def get_language() -> Language:
    """Return the active language. An object that generates text after its constructor returns stores it."""
    return _active_language.get()


@contextmanager
def use_language(language: LanguageOption) -> Iterator[None]:
    """Activate `language` in this thread until the block ends. None keeps the active language."""
    token = _active_language.set(resolve_language(language))
    try:
        yield
    finally:
        _active_language.reset(token)


def use_stored_language[**P, R](method: Callable[P, R]) -> Callable[P, R]:
    """Run `method` in the `language` of its object, whichever thread or event calls it."""

    @wraps(method)
    def call_method(*args: P.args, **kwargs: P.kwargs) -> R:
        instance: Any = args[0]
        with use_language(instance.language):
            return method(*args, **kwargs)

    return call_method


def resolve_language(language: LanguageOption) -> Language:
    """Return the `Language` for a code or the path of a PO file; for None, the active one."""
    if language is None or isinstance(language, Language):
        return language or get_language()
    if language == "en":  # The source text, which avoids importing Babel.
        return ENGLISH
    if language in LANGUAGE_CODES:
        return _load_catalog((CATALOG_DIRECTORY / f"{language}.po").read_bytes())
    if not isinstance(language, str | os.PathLike) or not Path(language).is_file():
        raise InputError(
            t"{Parameter('language')} must be {', '.join(LANGUAGE_CODES)} or the path of a .po file; "
            t"got {language!r}",
            parameter="language",
        )
    try:
        return _load_catalog(Path(language).read_bytes())
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"cannot use the catalog {os.fspath(language)!r}: {reason}", parameter="language"
        ) from error


@cache
def _load_catalog(content: bytes) -> Language:
    """Parse a PO file. Raise `ValueError` if it is invalid."""
    from babel.messages import mofile, pofile
    from babel.numbers import get_decimal_symbol, get_group_symbol

    try:
        catalog = pofile.read_po(BytesIO(content.removeprefix(BOM_UTF8)), abort_invalid=True)
    except pofile.PoFileError as error:
        raise ValueError(f"it is not in PO format: {error}") from error
    if (locale := catalog.locale) is None:
        raise ValueError('its header must name a known language, such as "Language: de"')
    for message in filter(lambda message: message.id, catalog):
        _check_placeholders(message)
    mofile.write_mo(compiled := BytesIO(), catalog)
    return Language(
        str(locale).replace("_", "-"),
        locale.text_direction == "rtl",
        get_decimal_symbol(locale),
        get_group_symbol(locale),
        "\N{NO-BREAK SPACE}%" if locale.percent_formats[None].suffix[0].startswith("\xa0") else "%",
        compiled.getvalue(),
    )


def _check_placeholders(message: Message) -> None:
    source_names, translated_names = (
        set(PLACEHOLDER.findall(text if isinstance(text, str) else " ".join(text)))
        for text in (message.id, message.string or "")
    )
    if unknown_names := sorted(translated_names - source_names):
        raise ValueError(f"the message {message.id!r} has no placeholder {{{unknown_names[0]}}}")


@cache
def _parse_compiled_catalog(content: bytes) -> NullTranslations:
    return GNUTranslations(BytesIO(content)) if content else NullTranslations()
