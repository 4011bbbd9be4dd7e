"""The table of scorings. It imports only the standard library, so the command line's help can read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from knnviz.errors import InputError, Parameter
from knnviz.i18n import mark_translatable
from knnviz.validation import check_choice

if TYPE_CHECKING:
    from knnviz._typing import Ints

type ClassErrorFunction = Callable[[Ints, Ints, Ints], tuple[Ints, Ints]]


@dataclass(frozen=True)
class Scoring:
    name: str | None
    """The value of the parameter `scoring`, which is scikit-learn's name; None for regression."""
    label: str
    """The name of the score in titles and sentences."""
    error_label: str
    """The name of 1 - score."""
    summary: str = ""
    """What the score measures, for a slide."""
    count_class_errors: ClassErrorFunction | None = None
    """For a mean over classes: maps the counts of correct, true and predicted rows of each class to the
    numerator and denominator of its error. A class whose denominator is 0 is excluded from the mean."""
    favors_guessing: bool = False
    """Whether random guesses score higher than always predicting the majority class."""

    @property
    def is_row_mean(self) -> bool:
        """Whether the error is the mean of a loss per row, so that the errors of folds can be pooled."""
        return self.count_class_errors is None

    @property
    def is_regression(self) -> bool:
        return self.name is None


def _count_recall_errors(correct: Ints, true: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    return true - correct, true


def _count_f1_errors(correct: Ints, true: Ints, predicted: Ints) -> tuple[Ints, Ints]:
    return true + predicted - 2 * correct, true + predicted


ACCURACY = Scoring("accuracy", mark_translatable("accuracy"), mark_translatable("error rate"))
MEAN_SQUARED_ERROR = Scoring(
    None, mark_translatable("mean squared error"), mark_translatable("mean squared error")
)
SCORINGS = {
    str(scoring.name): scoring
    for scoring in (
        ACCURACY,
        Scoring(
            "balanced_accuracy",
            mark_translatable("balanced accuracy"),
            mark_translatable("balanced error rate"),
            "the mean recall of the classes",
            _count_recall_errors,
        ),
        Scoring(
            "f1_macro",
            mark_translatable("macro F1"),
            mark_translatable("macro F1 error"),
            "the mean F1 score of the classes",
            _count_f1_errors,
            favors_guessing=True,
        ),
    )
}


def resolve_scoring(scoring: Any, regression: bool = False) -> Scoring:
    """Validate the parameter `scoring`. None means accuracy or, for `regression`, the mean squared error."""
    if scoring is None:
        return MEAN_SQUARED_ERROR if regression else ACCURACY
    if regression:
        raise InputError(
            t"{Parameter('scoring')} requires classes, since regression is scored by mean squared error; "
            t"got {Parameter('scoring', scoring)}",
            parameter="scoring",
        )
    check_choice("scoring", scoring, SCORINGS)
    return SCORINGS[scoring]
