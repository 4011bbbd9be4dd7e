"""The error of a constant prediction, and notes for a model that does no better."""

import math

import numpy as np

from knnviz._typing import Array, Bools, Floats
from knnviz.formatting import quote_items
from knnviz.i18n import translate
from knnviz.model_selection.prediction_errors import compute_error
from knnviz.model_selection.scoring import Scoring

MIN_Z_SCORE = 2  # a difference of more standard errors than this is significant


def compute_constant_errors(train_target: Array, test_targets: list[Array], scoring: Scoring) -> Floats:
    """Return the errors of predicting the mean, or each majority class, of `train_target`.

    `test_targets` has one array per split. The result is (splits, constants).
    """
    if scoring.is_regression:
        mean = np.sort(train_target).mean()  # sorted: the same sum in any row order
        return np.array([[np.sort(np.square(target - mean)).mean()] for target in test_targets])
    class_count = max(target.max() for target in (train_target, *test_targets)) + 1
    train_counts = np.bincount(train_target, minlength=class_count)
    codes = np.flatnonzero(train_counts == train_counts.max())
    # Classes with equal counts in every split have equal errors, so one of them is enough.
    test_counts = [np.bincount(target, minlength=class_count)[codes] for target in test_targets]
    codes = codes[np.unique(test_counts, axis=1, return_index=True)[1]] if len(codes) > 1 else codes
    return np.array(
        [
            [compute_error(np.full_like(target, code), target, scoring) for code in codes]
            for target in test_targets
        ]
    )


def is_significantly_lower(
    error: float, reference: float, target: Array, row_count: int, scoring: Scoring
) -> bool:
    """Return whether `error` is below `reference` by more than the sampling noise of a classifier.

    `target` gives the class proportions, and `row_count` the number of independent rows.
    """
    sample_size = float(row_count)
    if not scoring.is_row_mean:  # The small classes dominate the variance of a mean over classes.
        proportions = np.unique_counts(target).counts / len(target)
        sample_size *= len(proportions) ** 2 / (1 / proportions).sum()
    return reference - error > MIN_Z_SCORE * math.sqrt(reference * (1 - reference) / sample_size)


def describe_baseline_gap(
    error: float, baseline: float, target: Array, row_count: int, scoring: Scoring
) -> str:
    """Return a sentence if `error` is not significantly below `baseline`; otherwise an empty string."""
    is_random = scoring.favors_guessing and error < baseline * (1 - 1e-12)
    if is_random:  # Guesses in the proportions of the classes have an expected score of 1 / classes.
        baseline = min(baseline, 1 - 1 / len(np.unique(target)))
    score_name = scoring.label
    # The tolerance is for rounding: an average over splits may differ from an equal baseline.
    if error >= baseline * (1 - 1e-12):
        if scoring.is_regression:
            return translate("The model does not beat always predicting the mean.")
        if is_random:
            return translate(t"The model does not beat random guessing in {score_name}.")
        if scoring.is_row_mean:
            return translate("The model does not beat always predicting the majority class.")
        return translate(t"The model does not beat always predicting the majority class in {score_name}.")
    if scoring.is_regression or is_significantly_lower(error, baseline, target, row_count, scoring):
        return ""
    if is_random:
        return translate(t"The model's lead in {score_name} over random guessing may be chance.")
    if scoring.is_row_mean:
        return translate("The model's lead over always predicting the majority class may be chance.")
    return translate(
        t"The model's lead in {score_name} over always predicting the majority class may be chance."
    )


def describe_unpredicted_classes(classes: Array | None, test_target: Array, is_predicted: Bools) -> str:
    """Return a sentence naming the classes in `test_target` that were never predicted, or an empty string."""
    if classes is None:
        return ""
    missing = classes[(np.bincount(test_target, minlength=len(classes)) > 0) & ~is_predicted]
    names = quote_items(missing.tolist(), 6)
    if len(missing) > 1:
        return translate(t"The model never predicts classes {names}.")
    return names and translate(t"The model never predicts class {names}.")
