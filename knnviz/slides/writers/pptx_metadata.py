"""The document properties of a PowerPoint file, and the language of its text runs."""

import unicodedata
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from knnviz.i18n import get_language
from knnviz.slides.writers import pptx_adapter

MAX_TITLE_LENGTH = 255
"""The limit of the file format."""
DEFAULT_TAGS = {"en": "en-GB", "ru": "ru-RU", "ar": "ar-SA"}
"""PowerPoint selects a spelling dictionary by language and region."""
LANGUAGE_BY_SCRIPT = {
    "LATIN": "en-GB",
    "CYRILLIC": "ru-RU",
    "ARABIC": "ar-SA",
    "HEBREW": "he-IL",
    "GREEK": "el-GR",
    "DEVANAGARI": "hi-IN",
    "THAI": "th-TH",
    "CJK": "zh-CN",
    "HIRAGANA": "ja-JP",
    "KATAKANA": "ja-JP",
    "HANGUL": "ko-KR",
}
"""By the first word of a letter's Unicode name, the language of text that is not in the deck's script."""
APP_PROPERTIES = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    '<Properties xmlns="http://schemas.openxmlformats.org/officeDocument/2006/extended-properties">'
    "<Application>knnviz</Application><Slides>{slide_count}</Slides><Notes>{notes_count}</Notes></Properties>"
)


def update_metadata(presentation: Any, title: str) -> None:
    """Replace the properties that describe the template, and register the notes master."""
    properties = presentation.core_properties
    properties.title, properties.language = title[:MAX_TITLE_LENGTH], _get_language_tag()
    properties.last_modified_by, properties.revision = "", 1
    properties.created = properties.modified = datetime.now(UTC)
    notes_count = sum(slide.has_notes_slide for slide in presentation.slides)
    xml = APP_PROPERTIES.format(slide_count=len(presentation.slides), notes_count=notes_count)
    pptx_adapter.replace_app_properties(presentation, xml.encode())
    if notes_count:
        pptx_adapter.register_notes_master(presentation)


def split_language_runs(text: str) -> list[tuple[str, str]]:
    """Split `text` into pairs of text and language tag. A character without a script joins the previous."""
    deck_tag = _get_language_tag()
    tags = LANGUAGE_BY_SCRIPT | dict.fromkeys(_get_native_scripts(), deck_tag)
    character_tags = [tags.get(_get_script(character)) for character in text]
    tag, tagged_characters = next(filter(None, character_tags), deck_tag), []
    for character, character_tag in zip(text, character_tags, strict=True):
        tag = character_tag or tag
        tagged_characters.append((tag, character))
    return [
        ("".join(character for _, character in group), run_tag)
        for run_tag, group in groupby(tagged_characters, lambda item: item[0])
    ]


def _get_language_tag() -> str:
    code = get_language().code
    return DEFAULT_TAGS.get(code, code)


def _get_native_scripts() -> set[str]:
    """Return the scripts of the active language's name in that language, such as "русский"."""
    if (code := get_language().code) == "en":
        return set()
    from babel import Locale

    return set(map(_get_script, Locale.parse(code, sep="-").language_name or "")) - {""}


def _get_script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
