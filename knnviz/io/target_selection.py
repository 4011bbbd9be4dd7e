"""Default selection of the target column."""

import re
from collections.abc import Callable
from enum import IntEnum

from knnviz.data.column_lookup import normalize_name
from knnviz.errors import InputError, Message, Parameter
from knnviz.formatting import format_list
from knnviz.io.column_parsing import FileColumn
from knnviz.io.id_detection import has_id_name, is_id_column
from knnviz.io.number_parsing import is_missing_value
from knnviz.io.row_classification import LABEL_NAMES
from knnviz.io.table_detection import SAMPLE_SIZE
from knnviz.limits import FIGURE_CLASSES

_MAX_TYPICAL_CLASSES = 20
_CONVENTIONAL_NAMES = frozenset({"class", "label", "target", "type", "outcome"})
_LIKELY_NAMES = LABEL_NAMES | {"y", "diagnosis", "survived", "result", "status"}


def select_target(
    columns: list[FileColumn], regression: bool | None, features: list[FileColumn]
) -> tuple[FileColumn, list[str]]:
    """Return the target among `columns` with a note on the choice, or raise an error that lists candidates.

    `features` are the columns that the user has selected as features, which `columns` excludes.
    """
    for column in columns:
        if len(column.uncalculated_rows) > len(column.table) / 2:  # it may be the target
            column.check_calculated()
    candidates = _find_candidates(columns, regression)
    if len(candidates) == 1:
        return candidates[0], []
    for applies, reason in _TARGET_RULES:
        if len(matches := list(filter(applies, candidates))) == 1:
            choice = f"took {matches[0].display_name} as the target, because {reason}"
            return matches[0], [Message(t"{choice}; to use another, give {Parameter('target')}")]
    role = "the values to predict" if regression else "a class label"
    listed = sorted(candidates, key=_score_likelihood, reverse=True) or columns
    names = format_list(column.name if column.has_name else column.index for column in listed)
    if candidates:
        problem = f"{len(candidates)} columns could be {role}: {names}"
    else:
        cause = _explain_missing_target(columns, regression, features)
        problem = f"no column looks like {role} among {names or 'the non-feature columns'}{cause}"
    raise InputError(t"{problem}; name one with {Parameter('target')}", parameter="target")


def _is_marked(column: FileColumn) -> bool:
    return column.declaration.is_target


def _has_conventional_name(column: FileColumn) -> bool:
    return normalize_name(column.name) in _CONVENTIONAL_NAMES


def _is_last_without_header(column: FileColumn) -> bool:
    """Not for a text label followed by features on one scale, as in UCI's letter recognition data."""
    first, *others = column.table_columns
    if column.table.header or column not in others[-1:]:
        return False
    return first.is_numeric or len(others) < 2 or column.value_counts.keys() != others[-2].value_counts.keys()


_TARGET_RULES: tuple[tuple[Callable[[FileColumn], bool], str], ...] = (
    (_is_marked, "the file marks it as the class"),
    (_has_conventional_name, "of its name"),
    (_is_last_without_header, "it is last in a file without a header"),
)
"""The first rule that applies to exactly one candidate selects it."""


def _score_likelihood(column: FileColumn) -> tuple[bool, bool, bool]:
    """Return the sort key of a candidate in an error message."""
    has_likely_name = not _LIKELY_NAMES.isdisjoint(re.split(r"[\W_]+", normalize_name(column.name)))
    is_last = column is column.table_columns[-1] and bool(column.table.header)
    return has_likely_name, is_last, column.index == 0


def _find_candidates(columns: list[FileColumn], regression: bool | None) -> list[FileColumn]:
    """Return the marked columns and those with the best score, in file order."""
    if regression:
        return [column for column in columns if column.is_numeric and not is_id_column(column)]
    scores = {column: _score_label_column(column) for column in columns}
    best_score = max([_LabelScore.WEAK, *scores.values()])
    return [column for column in columns if scores[column] == best_score or _is_marked(column)]


def _explain_missing_target(
    columns: list[FileColumn], regression: bool | None, features: list[FileColumn]
) -> str:
    """Return the probable cause as a parenthesized message suffix, or ""."""
    for column in columns:
        if column.has_name and column.is_empty:
            return f" ({column.display_name} is empty)"
    for column in features:
        if not regression and _score_label_column(column) == _LabelScore.STRONG:
            return f" ({column.display_name} does, but is a feature)"
    return ""


class _LabelScore(IntEnum):
    """The strength of the evidence that a column contains class labels."""

    NONE = 0
    WEAK = 1
    """Text that is mostly empty, constant or unique."""
    MODERATE = 2
    """Integers with few rows per value, or with many distinct values."""
    STRONG = 3


def _score_label_column(column: FileColumn) -> _LabelScore:
    if not column.sample or column.declaration.is_metadata:
        return _LabelScore.NONE
    if column.declaration.categories is not None:
        return _score_text_column(column)
    return _score_numeric_column(column) if column.is_numeric else _score_text_column(column)


def _score_numeric_column(column: FileColumn) -> _LabelScore:
    if is_id_column(column) or not column.is_integer:
        return _LabelScore.NONE
    row_count, class_count = len(column.finite_numbers), column.distinct_number_count
    if class_count <= 1:
        return _LabelScore.NONE
    has_label_name = normalize_name(column.name) in _LIKELY_NAMES
    if class_count <= (row_count / 2 if has_label_name else min(_MAX_TYPICAL_CLASSES, row_count / 5)):
        return _LabelScore.STRONG
    if has_id_name(column):
        return _LabelScore.NONE
    max_classes = max(min(_MAX_TYPICAL_CLASSES, row_count / 2), min(FIGURE_CLASSES.maximum, row_count / 20))
    return _LabelScore.MODERATE if class_count <= max_classes else _LabelScore.NONE


def _score_text_column(column: FileColumn) -> _LabelScore:
    if len(set(column.sample)) == SAMPLE_SIZE:
        return _LabelScore.NONE  # names or IDs: counting them would be slow
    counts = column.value_counts
    row_count = counts.total() - counts[""]
    class_count = len({normalize_name(text) for text in counts if not is_missing_value(text)})
    if row_count < counts[""]:  # probably a column of comments
        return _LabelScore.WEAK
    if 1 < class_count <= max(row_count / 5, min(FIGURE_CLASSES.maximum, row_count * 0.75)):
        return _LabelScore.STRONG
    return _LabelScore.WEAK if class_count <= _MAX_TYPICAL_CLASSES else _LabelScore.NONE
