"""The notes and the text table of `KScores`."""

from typing import TYPE_CHECKING

from knnviz.data.encoding_text import describe_encodings
from knnviz.formatting import quote_items
from knnviz.i18n import translate

if TYPE_CHECKING:
    from knnviz.model_selection.k_scores import KScores


def describe_selection(scores: KScores) -> list[str]:
    """Return sentences on the skipped values of k, the rows that selected the best k, and its ties."""
    notes, selection, has_choice = [], scores.selection, len(scores.ks) > 1
    if scores.skipped_ks:
        reason = scores.skip_reason
        notes.append(translate(t"Left out {reason}."))
    if selection is None and has_choice:
        notes.append(translate("There are too few training rows to choose k, so the smallest is taken."))
    elif selection and selection is not scores:
        description = selection.splits.description
        notes.append(translate(t"k was chosen without the test set: {description} on the training rows."))
        notes += selection.splits.notes
    if tied_ks := [k for k in scores.best_ks if k != scores.best_k]:
        ks = quote_items(tied_ks, 12)
        notes.append(translate(t"Equally good: k = {ks}."))
    elif selection and has_choice and scores.best_k == scores.ks.max() < selection.splits.max_k:
        notes.append(translate("The best k is the largest that was tried; a larger one may be better still."))
    return notes


def format_scores(scores: KScores) -> str:
    """Return the table of errors, followed by the best k, the baseline and the notes."""
    error_format = ".4g" if scores.regression else ".4f"
    best_k, columns = scores.best_k, scores.get_columns()
    headings = ["training", scores.held_out_name, "s.d."][: len(columns) - 1]
    lines = [
        f"{capitalize_first(scores.measure)} ({scores.splits.description})",
        f"{'k':>5}" + "".join(f"{heading:>12}" for heading in headings),
    ]
    for k, *errors in zip(*columns.values(), strict=True):
        cells = "".join(f"{error:>12{error_format}}" for error in errors)
        lines.append(f"{k:>5}{cells}{'  <- best' if k == best_k else ''}")
    constant = "mean" if scores.regression else "majority class"
    lines += [
        f"Best k = {best_k}, with a {scores.held_out_name} {scores.measure} "
        f"of {scores.best_error:{error_format}}.",
        f"Baseline: {scores.baseline_error:{error_format}}, by always predicting the {constant}.",
    ]
    return "\n".join([*lines, *describe_encodings(scores.splits.data), *scores.notes])


def capitalize_first(text: str) -> str:
    """Convert the first letter to upper case. `str.capitalize` would also turn "F1" into "f1"."""
    return text[:1].upper() + text[1:]
