"""Lookup of columns by user-supplied names and indices."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Integral

from knnviz.errors import InputError
from knnviz.formatting import format_list, format_value

type Column = str | int
type Columns = Column | Iterable[Column]


def find_column(column: Column, names: Sequence[str], *, noun: str = "column") -> int:
    """Return the index in `names` of `column`, which is a name or a 0-based index; -1 is the last.

    Names match regardless of letter case and surrounding whitespace. A string of digits, as from a command
    line, is a name if a column has it, and otherwise an index. Error messages call the column a `noun`.

    Examples
    --------
    >>> find_column(" Width", ["length", "width"])
    1
    """
    if isinstance(column, str):
        return _find_by_name(column, names, noun)
    if not isinstance(column, Integral) or isinstance(column, bool):
        raise InputError(f"a {noun} must be a name or a 0-based position; got {format_value(column)}")
    if 0 <= column < len(names):
        return int(column)
    if str(column) in names:
        return names.index(str(column))
    if -len(names) <= column < 0:
        return int(column) + len(names)
    raise InputError(f"there is no {noun} {column}; positions run from 0 to {len(names) - 1}")


def find_features(
    features: Columns | None, names: Sequence[str], target_index: int | None = None
) -> list[int]:
    """Return the column indices of `features`: by default, of every column but the target."""
    if features is None:
        return [index for index in range(len(names)) if index != target_index]
    requested = features if isinstance(features, Iterable) and not isinstance(features, str) else [features]
    indices: dict[int, None] = {}  # an ordered set
    for feature in requested:
        index = find_column(feature, names)
        if index == target_index:
            message = f"column {names[index]!r} is the target, so it cannot be a feature too"
            raise InputError(message, parameter="features")
        if index in indices:
            message = f"column {names[index]!r} is given twice; features must be distinct"
            raise InputError(message, parameter="features")
        indices[index] = None
    return list(indices)


def match_features(feature_names: Sequence[str], column_names: Sequence[str]) -> list[int]:
    """Return the index in `column_names` of each feature. Digits are never read as an index."""
    exact = {name: index for index, name in enumerate(column_names)}
    if len(exact) < len(column_names):  # `_find_by_name` rejects a duplicated name
        exact = {}
    return [
        exact[name] if name in exact else _find_by_name(name, column_names, "column", allow_index=False)
        for name in feature_names
    ]


def restore_feature_names(feature_names: Sequence[str], column_names: Sequence[str]) -> tuple[str, ...]:
    """Undo the replacement of spaces by underscores that LightGBM applies to its feature names."""
    originals = {name.replace(" ", "_"): name for name in column_names} | {
        name: name for name in column_names
    }
    return tuple(originals.get(name, name) for name in feature_names)


def clean_text(text: str) -> str:
    """Return `text` in Unicode form NFC, without surrounding whitespace and zero-width characters."""
    return unicodedata.normalize("NFC", text).strip().strip("\0\u200b\ufeff").strip()


def normalize_name(text: str) -> str:
    """Return a key for comparing names regardless of case, whitespace and Unicode normalization."""
    return " ".join(clean_text(text).casefold().split())


def _find_by_name(requested: str, names: Sequence[str], noun: str, *, allow_index: bool = True) -> int:
    key = normalize_name(requested)
    matches = [index for index, name in enumerate(names) if name == requested]
    matches = matches or [index for index, name in enumerate(names) if normalize_name(name) == key]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{noun}s {format_list(matches)} are all called {requested!r}; rename one or give a position"
        )
    if allow_index and key.removeprefix("-").isdecimal():
        return find_column(int(key), names, noun=noun)
    names_by_key = {normalize_name(name): name for name in names}
    similar_keys = difflib.get_close_matches(key, names_by_key)
    similar_keys = similar_keys or [other for other in names_by_key if key and key in other][:3]
    suggestions = " or ".join(format_value(names_by_key[other]) for other in similar_keys)
    hint = f"did you mean {suggestions}?" if similar_keys else f"the {noun}s are {format_list(names)}"
    raise InputError(f"there is no {noun} {requested!r}; {hint}")
