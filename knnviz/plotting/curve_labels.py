"""The title and the labels of error curves: what they have in common, and what differs between them."""

from collections import Counter
from collections.abc import Sequence

from knnviz.formatting import join_items, join_parts, select_error_format
from knnviz.i18n import localize_number, translate, translate_plural
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.score_text import capitalize_first

MAX_NAMED_FEATURES = 2
LABELED_PARAMETERS = ("metric", "weights", "scale", "ties")


def format_curve_title(curves: Sequence[KScores]) -> str:
    """Return the validation method and the non-default parameters that all `curves` share."""
    first, *others = (
        [
            scores.splits.description,
            *(label for name, label in scores.params.get_labels().items() if name != "k"),
        ]
        for scores in curves
    )
    return capitalize_first(join_parts(part for part in first if all(part in parts for parts in others)))


def format_curve_labels(curves: Sequence[KScores], user_labels: Sequence[str | None]) -> list[str]:
    """Return the user's label of each curve, or else its properties that differ between the curves."""
    columns = [column for column in zip(*map(_list_properties, curves), strict=True) if len(set(column)) > 1]
    labels = [
        user_label or join_parts(column[index] for column in columns)
        for index, user_label in enumerate(user_labels)
    ]
    counts = Counter(labels)
    return [
        user_label or (label if label and counts[label] == 1 else f"{label or translate('curve')} ({number})")
        for number, (label, user_label) in enumerate(zip(labels, user_labels, strict=True), 1)
    ]


def format_error(error: float, scores: KScores) -> str:
    return localize_number(format(error, select_error_format(error) if scores.regression else ".1%"))


def format_best_k(scores: KScores) -> str:
    k, error = scores.best_k, format_error(scores.best_error, scores)
    if scores.held_out_name == "test":
        return translate(t"best k = {k} (test {error})")
    return translate(t"best k = {k} ({error})")


def _list_properties(scores: KScores) -> list[str]:
    params, splits = scores.params, scores.splits
    names, labels = splits.data.feature_names, params.get_labels(LABELED_PARAMETERS)
    feature_count, row_count = len(names), len(splits.data)
    return [
        *(labels[name] for name in LABELED_PARAMETERS),
        join_items(names)
        if len(names) <= MAX_NAMED_FEATURES
        else translate_plural(t"{feature_count:,} feature", t"{feature_count:,} features", feature_count),
        translate_plural(t"{row_count:,} row", t"{row_count:,} rows", row_count),
        translate(splits.description).removeprefix("a "),
    ]
