"""Formatting names, scores and captions for slide text."""

import unicodedata

from knnviz.data.dataset import Dataset
from knnviz.formatting import join_lines, truncate_middle
from knnviz.i18n import get_language, localize_number, localize_text, translate
from knnviz.i18n.direction import remove_isolated_text
from knnviz.model_selection.scoring import Scoring

MAX_NAME_LENGTH = 36
MAX_LISTED_ITEMS = 12
"""The limit on a list of classes or features in the speaker notes."""


def is_right_to_left(text: str) -> bool:
    """Return whether the first letter, or more than two thirds of the letters, are right-to-left.

    The first test is Unicode's rule. The second is for Arabic text that starts with, for example, "k = 5".
    In a right-to-left language, one such letter is enough.
    """
    text = remove_isolated_text(text)
    bidi_classes = [name for name in map(unicodedata.bidirectional, text) if name in ("L", "R", "AL")]
    left_to_right_count = bidi_classes.count("L")
    if get_language().is_rtl:
        return not bidi_classes or left_to_right_count < len(bidi_classes)
    return bool(bidi_classes) and (bidi_classes[0] != "L" or len(bidi_classes) > 3 * left_to_right_count)


def quote_name(name: object) -> str:
    """Quote a class or feature name, truncated to `MAX_NAME_LENGTH` characters."""
    name = truncate_middle(join_lines(name), MAX_NAME_LENGTH)
    return translate(t"“{name}”")


def quote_class_name(data: Dataset, code: int) -> str:
    name = data.class_names[code]
    # A bare number would read as a count.
    return translate(t"class {name}") if name.isdigit() and len(name) <= MAX_NAME_LENGTH else quote_name(name)


def format_percent(fraction: float) -> str:
    """Format `fraction` as an integer percentage, which is 0% or 100% only if that is exact."""
    if 0 < fraction < 0.005:
        return localize_number("<1%")
    return localize_number(">99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}")


def format_error(error: float, scorer: Scoring) -> str:
    """Format an error rate as a percentage, or a mean squared error with three significant digits."""
    return localize_number(f"{float(f'{error:.3g}'):,g}" if scorer.is_regression else f"{error:.1%}")


def format_score(error: float, scorer: Scoring) -> str:
    """Format the quantity that `scorer.label` names: 1 - `error`, or the mean squared error."""
    return format_error(error if scorer.is_regression else 1 - error, scorer)


def describe_baseline(error: float, scorer: Scoring) -> str:
    score = format_score(error, scorer)
    if scorer.is_regression:
        return translate(t"Always predicting the mean gives {score}.")
    return translate(t"Always predicting the majority class gives {score}.")


def join_sentences(*sentences: str | None) -> str:
    """Join the nonempty `sentences` as one paragraph."""
    return join_lines(join_paragraphs(*sentences))


def join_paragraphs(*paragraphs: str | None) -> str:
    """Join the nonempty `paragraphs` with newlines."""
    return "\n".join(localize_text(paragraph) for paragraph in paragraphs if paragraph)


def describe_measured_area() -> str:
    """Return the footnote for a percentage of a map, which a slide may draw wider than it was measured."""
    return translate("Area is measured in the rectangle around the data.")
