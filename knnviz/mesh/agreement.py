"""How often a projection of wide data shows, at a training row, the prediction of the full model."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Bools, Floats
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import sample_rows
from knnviz.i18n import defer_text, localize_number, translate
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.row_exclusion import predict_excluding, unproject_excluding
from knnviz.projections.base import Projection

MIN_AGREEMENT = 0.95
MAX_CLASS_DISAGREEMENT = 0.1  # of the rows predicted as one class, not counting one outlier
MAX_CHECKED_ROWS = 10_000  # this sample size estimates the fraction to about half a percentage point
REGRESSION_TOLERANCE = 0.1  # two values agree within this fraction of the target's range
MAX_LABEL_LENGTH = 30


@dataclass(frozen=True, eq=False)
class Agreement:
    disagrees: Bools
    """For each row, whether the prediction at its position differs from its own. False if not sampled."""
    fraction: float
    """The fraction of the sampled rows that agree."""
    class_fractions: dict[Any, float]
    """For each predicted class, the fraction of its rows that agree."""
    failing_classes: list[Any]
    """The classes that exceed `MAX_CLASS_DISAGREEMENT`, lowest agreement first."""
    description: str

    @classmethod
    def from_projection(
        cls, predictor: Predictor, projection: Projection, data: Dataset, positions: Floats
    ) -> Self:
        """Compare the prediction for each row with that at its position; `positions` has shape (n, 2).

        The row is excluded from the inverse projection and from the vote.
        """
        rows = sample_rows(data, MAX_CHECKED_ROWS)
        unprojected = unproject_excluding(projection, data, positions, rows)
        expected, actual, is_leave_one_out = predict_excluding(predictor, data, rows, unprojected)
        tolerance = 0 if data.classes is not None else REGRESSION_TOLERANCE * np.ptp(data.target)
        disagrees = np.zeros(len(data), bool)
        disagrees[rows] = np.abs(expected.astype(float) - actual) > tolerance + 1e-12 * np.abs(expected)
        fraction = float((~disagrees[rows]).mean())
        class_fractions, failing_classes = (
            ({}, []) if data.classes is None else _compare_classes(data.classes, expected, disagrees[rows])
        )

        sample_size = len(rows) if len(rows) < len(data) else 0
        description = defer_text(_describe_agreement, fraction, tolerance, sample_size, is_leave_one_out)
        if failing_classes and len(class_fractions) > 1:
            label = failing_classes[0]
            description = defer_text(_describe_class, description, data, label, class_fractions[label])
        return cls(disagrees, fraction, class_fractions, failing_classes, description)

    @property
    def is_sufficient(self) -> bool:
        return self.fraction >= MIN_AGREEMENT and not self.failing_classes

    @property
    def lowest_fraction(self) -> float:
        """The fraction of the first failing class, or else the overall fraction."""
        return self.class_fractions[self.failing_classes[0]] if self.failing_classes else self.fraction


def has_failing_true_class(data: Dataset, disagrees: Bools) -> bool:
    """Apply `MAX_CLASS_DISAGREEMENT` to the rows of each true class, instead of each predicted class."""
    rows = sample_rows(data, MAX_CHECKED_ROWS)
    return bool(_compare_classes(np.asarray(data.classes), data.target[rows], disagrees[rows])[1])


def _compare_classes(
    classes: Array, row_codes: Array, disagrees: Bools
) -> tuple[dict[Any, float], list[Any]]:
    """Return `class_fractions` and `failing_classes`. The rows must be in canonical order."""
    codes, first_rows, row_counts = np.unique(row_codes, return_index=True, return_counts=True)
    error_counts = np.bincount(row_codes, disagrees)[codes]
    labels, fractions = classes[codes].tolist(), (row_counts - error_counts) / row_counts
    order = np.lexsort((first_rows, -row_counts, fractions))
    is_failing = (error_counts - 1) / row_counts > MAX_CLASS_DISAGREEMENT
    failing_classes = [labels[index] for index in order[is_failing[order]]]
    return dict(zip(labels, fractions.tolist(), strict=True)), failing_classes


def _describe_agreement(fraction: float, tolerance: float, count: int, is_leave_one_out: bool) -> str:
    """`count` is the number of sampled points, or 0 if all were checked."""
    percent = _format_percent(fraction)
    if tolerance and count:
        text = translate(
            t"Agrees with the full model, within ±{tolerance:.3g}, at {percent} of {count:,} sampled points"
        )
    elif tolerance:
        text = translate(t"Agrees with the full model, within ±{tolerance:.3g}, at {percent} of the points")
    elif count:
        text = translate(t"Agrees with the full model at {percent} of {count:,} sampled points")
    else:
        text = translate(t"Agrees with the full model at {percent} of the points")
    return translate(t"{text} (leave-one-out)") if is_leave_one_out else text


def _describe_class(agreement: str, data: Dataset, label: Any, fraction: float) -> str:
    name, percent = (
        data.class_names[np.asarray(data.classes).tolist().index(label)],
        _format_percent(fraction),
    )
    name = name if len(name) <= MAX_LABEL_LENGTH else f"{name[: MAX_LABEL_LENGTH - 1]}…"
    return translate(t"{agreement}, and at {percent} of those predicted as class {name}")


def _format_percent(fraction: float) -> str:
    """Round down to 0.1%, so that "100%" means every point."""
    return localize_number(f"{math.floor(round(fraction * 1000, 6)) / 10:g}%")
