"""The shipped catalogs translate every message of the source."""

import re

import pytest

from knnviz.i18n.extraction import extract_messages, read_catalog
from knnviz.i18n.language import LANGUAGE_CODES, PLACEHOLDER

SCRIPTS = {"en": "[a-zA-Z]", "ru": "[а-яА-Я]", "ar": "[\u0621-\u064a]"}


def get_forms(text):
    return [text] if isinstance(text, str) else list(text)


def get_keys(catalog):
    return {(message.id, message.context) for message in catalog if message.id}


@pytest.fixture(scope="module")
def source_keys():
    return get_keys(extract_messages())


@pytest.mark.parametrize("code", LANGUAGE_CODES)
def test_catalog_has_the_messages_of_the_source(code, source_keys):
    assert get_keys(read_catalog(code)) == source_keys, "run: python -m knnviz.i18n.extraction"


@pytest.mark.parametrize("code", LANGUAGE_CODES)
def test_every_form_is_translated(code):
    catalog, untranslated = read_catalog(code), []
    for message in filter(lambda message: message.id, catalog):
        forms = get_forms(message.string)
        has_words = re.search("[a-z]{3}", PLACEHOLDER.sub("", get_forms(message.id)[-1]))
        is_complete = all(forms) and len(forms) == (catalog.num_plurals if message.pluralizable else 1)
        if message.fuzzy or not is_complete or (has_words and not re.search(SCRIPTS[code], forms[-1])):
            untranslated.append(message.id)
    assert untranslated == []


@pytest.mark.parametrize("code", LANGUAGE_CODES)
def test_translations_keep_their_placeholders(code):
    """Only the last form is checked, since a singular or a dual may spell out its count."""
    mismatched = [
        message.id
        for message in read_catalog(code)
        if message.id
        and set(PLACEHOLDER.findall(get_forms(message.id)[-1]))
        != set(PLACEHOLDER.findall(get_forms(message.string)[-1]))
    ]
    assert mismatched == []
