"""Validating `Deck.phrases`, and applying it to the text in figures."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches

from matplotlib.figure import Figure
from matplotlib.text import Text

from knnviz.errors import InputError
from knnviz.formatting import format_value, split_paragraphs
from knnviz.plotting.text import set_literal_text

type Phrases = Mapping[str, str]


def translate_text(text: str, phrases: Phrases) -> str:
    """Replace `phrases` at word boundaries, in one pass, preferring the longest match.

    A space in a phrase matches any whitespace, because the text may have been wrapped.
    """
    replacements = {
        _normalize_whitespace(str(source)): target
        for source, target in phrases.items()
        if str(source).strip()
    }
    if not replacements:
        return text
    sources = sorted(replacements, key=len, reverse=True)
    alternatives = "|".join(r"\s+".join(map(re.escape, source.split())) for source in sources)

    def get_replacement(match: re.Match[str]) -> str:
        return "\n".join(split_paragraphs(replacements[_normalize_whitespace(match[0])]))

    return re.sub(rf"(?<!\w)(?:{alternatives})(?!\w)", get_replacement, text)


def list_texts(figure: Figure) -> list[str]:
    return [artist.get_text() for artist in figure.findobj(Text)]


def find_unused_phrases(phrases: Phrases, texts: Iterable[str]) -> Phrases:
    """Return the `phrases` that match in none of `texts`, which are read only as far as necessary."""
    unused, remaining_texts = dict(phrases), iter(texts)
    while unused and (text := next(remaining_texts, None)) is not None:
        unused = {key: value for key, value in unused.items() if translate_text(text, {key: ""}) == text}
    return unused


def create_unknown_phrase_error(key: str, texts: Iterable[str]) -> InputError:
    """Return the error for a `key` that is in none of `texts`, with the most similar words that are."""
    word_count = max(len(str(key).split()), 1)
    candidates = {
        " ".join(words[start : start + word_count]).strip(".,:;?()")
        for words in map(str.split, set(texts))
        for start in range(len(words))
    }
    matches = get_close_matches(str(key), sorted(candidates), 1)
    suggestion = f"; did you mean {matches[0]!r}?" if matches else ""
    return InputError(
        f"phrases has the key {format_value(key)}, which is in no text of the deck or its "
        f"figures{suggestion}",
        parameter="phrases",
    )


@contextmanager
def translate_figure(figure: Figure, phrases: Phrases) -> Iterator[None]:
    """Translate all text in `figure`, and restore it on exit."""
    original_texts = {artist: artist.get_text() for artist in figure.findobj(Text)} if phrases else {}
    changed_artists = []
    try:
        for artist, text in original_texts.items():
            if (translated_text := translate_text(text, phrases)) != text:
                changed_artists.append(artist)
                set_literal_text(artist, translated_text)
        yield
    finally:
        for artist in changed_artists:
            artist.set_text(original_texts[artist])


def _normalize_whitespace(text: str) -> str:
    return " ".join(text.split())
