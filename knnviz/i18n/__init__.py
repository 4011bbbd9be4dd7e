"""Translation of generated text. Errors, warnings and the command line's help are not translated."""

from knnviz.i18n.language import (
    Language,
    LanguageOption,
    get_language,
    resolve_language,
    use_language,
    use_stored_language,
)
from knnviz.i18n.messages import (
    DeferredText,
    defer_text,
    localize_number,
    localize_text,
    mark_translatable,
    translate,
    translate_plural,
)

__all__ = [
    "DeferredText",
    "Language",
    "LanguageOption",
    "defer_text",
    "get_language",
    "localize_number",
    "localize_text",
    "mark_translatable",
    "resolve_language",
    "translate",
    "translate_plural",
    "use_language",
    "use_stored_language",
]
