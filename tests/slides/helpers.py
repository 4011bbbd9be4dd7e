"""Small decks, sample text and synthetic languages for the slide tests."""

import re
from functools import cache
from gettext import NullTranslations

import knnviz as kv
from knnviz.i18n import Language
from knnviz.slides.layout import BODY_BOX, SlideLayout

RUSSIAN_TEXT = "Метод ближайших соседей"
ARABIC_TEXT = "خوارزمية أقرب الجيران"
STEP_NAMES = [f"step{number}" for number in range(1, 6)]
LATIN_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class SyntheticTranslations(NullTranslations):
    """Replaces each word outside the placeholders with one that is 40% longer, in the script of `letters`."""

    def __init__(self, letters):
        super().__init__()
        self._table = str.maketrans(LATIN_LETTERS, letters)

    def gettext(self, message):
        return re.sub(r"\{\w+\}|([A-Za-z]{2,})", self._convert_word, message)

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)

    def _convert_word(self, match):
        word = match[0]
        return (2 * word)[: round(1.4 * len(word))].lower().translate(self._table) if match[1] else word


class SyntheticLanguage(Language):
    @property
    def translations(self):
        return SyntheticTranslations(
            "ابتثجحخدذرزسشصضطظعغفقكلمنه" if self.is_rtl else "абцдефгхийклмнопкрстувшхыз"
        )


CYRILLIC_LANGUAGE = SyntheticLanguage("ru", False, ",", " ")
RTL_LANGUAGE = SyntheticLanguage("ar", True)


def create_pens_deck(slides=None, **options):
    return kv.lecture(*kv.datasets.pens(), slides=slides, resolution=32, **options)


def create_sepal_deck(slides=None, **options):
    return kv.lecture(*kv.datasets.iris(), slides=slides, features=[0, 1], resolution=32, **options)


@cache
def get_wine_deck():
    """Return the default deck of wide data. Tests share it and its figures, and must not modify it."""
    return kv.lecture(*kv.datasets.wine(), resolution=32)


@cache
def get_regression_deck():
    """Return the shared default deck of a regression."""
    return kv.lecture(*kv.datasets.wave(), resolution=32)


def compute_layout(slide):
    width, height = slide.image.get_figure().get_size_inches()
    return SlideLayout.from_slide(slide, BODY_BOX, width / height)


def join_texts(slide):
    return " ".join([slide.title, slide.text, slide.footnote, slide.notes, slide.alt])
