"""`evaluate`: the per-class metrics of one classifier on test rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from knnviz import limits
from knnviz._typing import Array, Floats, Ints
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset
from knnviz.data.dataset import Dataset
from knnviz.data.encoding_text import describe_encodings
from knnviz.i18n import LanguageOption, localize_text
from knnviz.model_selection.baseline import describe_baseline_gap, describe_unpredicted_classes
from knnviz.model_selection.prediction_errors import compute_error
from knnviz.model_selection.score_text import capitalize_first
from knnviz.model_selection.scoring import ACCURACY, Scoring
from knnviz.model_selection.splits import DEFAULT_TEST_SIZE, CVSplits, convert_test_pair
from knnviz.neighbors.fitting import resolve_k, warn_about_data
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from knnviz.plotting.plot import Plot

MAX_PRINTED_CLASSES = 30  # in the text form of the confusion matrix


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`.

    Attributes
    ----------
    accuracy : float
        `n_correct` divided by `n_test`.
    baseline_error : float
        The test error of always predicting the majority class of the training rows.
    classes, precision, recall, f1, support : array of shape (classes,)
        The labels and their metrics. A metric is NaN if its denominator is 0: the class was never
        predicted, or never tested.
    confusion : array of shape (classes, classes)
        Counts, with one row per true class and one column per predicted class.
    table : pandas.DataFrame
        The metrics, one row per class. `to_dict()` returns all results as built-in types.
    notes : tuple of str
        Notes on duplicated rows, on classes never predicted, and on a model that does not beat the baseline.
    """

    test: Dataset
    """The test rows; `test.rows` has their indices in the input table."""
    predicted: Ints
    """The predicted class code of each test row."""
    params: KNNParams
    n_train: int
    baseline_error: float
    split_notes: tuple[str, ...]
    scorer: Scoring
    """The scoring that selected k. `score`, `baseline_score` and `caveats` use it."""
    baseline_score: float

    @classmethod
    def from_splits(cls, splits: CVSplits, params: KNNParams, scorer: Scoring = ACCURACY) -> Self:
        """Fit and test on the only split of `splits`: a holdout or a test set."""
        [(train, test)] = splits
        splits.check_k(params.k)
        test = test.take_rows(np.argsort(test.rows))
        predicted = KNNModel(train, params).predict(test.points)
        baseline_score = 1 - splits.compute_baseline_error(scorer)
        return cls(
            test, predicted, params, len(train), splits.baseline_error, splits.notes, scorer, baseline_score
        )

    @property
    def classes(self) -> Array:
        return np.asarray(self.test.classes)

    @property
    def n_test(self) -> int:
        return len(self.test)

    @property
    def n_correct(self) -> int:
        return int(self._true_positives.sum())

    @property
    def accuracy(self) -> float:
        return self.n_correct / self.n_test

    @cached_property
    def score(self) -> float:
        return 1 - compute_error(self.predicted, self.test.target, self.scorer)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Sentences for a model that does not significantly beat the baseline, or never predicts a class."""
        is_predicted = self._count_by_class(self.predicted) > 0
        baseline_note = describe_baseline_gap(
            1 - self.score, 1 - self.baseline_score, self.test.target, self.n_test, self.scorer
        )
        class_note = describe_unpredicted_classes(self.test.display_labels, self.test.target, is_predicted)
        return tuple(filter(None, [baseline_note, class_note]))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*map(localize_text, self.split_notes), *self.caveats)

    @cached_property
    def confusion(self) -> Ints:
        """Counts, with one row per true class and one column per predicted class."""
        n_classes = len(self.classes)
        limits.CONFUSION_CLASSES.check_count(n_classes)
        counts = np.bincount(self.test.target * n_classes + self.predicted, minlength=n_classes**2)
        return counts.reshape(n_classes, n_classes)

    @property
    def support(self) -> Ints:
        """The number of test rows of each class."""
        return self._count_by_class(self.test.target)

    @property
    def precision(self) -> Floats:
        """For each class, the fraction of its predictions that are correct."""
        return _divide_or_nan(self._true_positives, self._count_by_class(self.predicted))

    @property
    def recall(self) -> Floats:
        """For each class, the fraction of its test rows that are predicted correctly."""
        return _divide_or_nan(self._true_positives, self.support)

    @property
    def f1(self) -> Floats:
        """For each class, the harmonic mean of precision and recall."""
        return _divide_or_nan(2 * self._true_positives, self.support + self._count_by_class(self.predicted))

    @property
    def table(self) -> pd.DataFrame:
        """Precision, recall, F1 and support, one row per class."""
        import pandas as pd

        return pd.DataFrame(
            self._get_columns(), pd.Index(self.classes, name=self.test.target_name or "class")
        )

    @public_function(PlotStyle)
    def plot(
        self,
        ax: Axes | None = None,
        *,
        class_order: Sequence[Any] | None = None,
        class_names: Mapping[Any, str] | Sequence[str] | None = None,
        context: str | None = None,
        dark: bool = False,
        language: LanguageOption = None,
        legend: bool | None = None,
        title: str | None = None,
        figsize: tuple[float, float] | None = None,
    ) -> Plot:
        """Draw the confusion matrix as a heat map.

        Parameters
        ----------
        legend : bool, optional
            Has no effect. It is accepted so that one set of options serves `KScores.plot` too.
        figsize : (width, height), optional
            The size of a new figure, in inches.

        Returns
        -------
        Plot
        """
        from knnviz.plotting.confusion_matrix import plot_confusion_matrix

        return plot_confusion_matrix(self, PlotStyle.from_arguments(locals()), ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the results as JSON-compatible values. None replaces NaN and an oversized `confusion`."""
        columns = {name: _to_json_values(values) for name, values in self._get_columns().items()}
        has_confusion = len(self.classes) <= limits.CONFUSION_CLASSES.maximum
        return {
            "k": int(self.params.k),
            "accuracy": self.accuracy,
            "baseline_error": self.baseline_error,
            "n_train": self.n_train,
            "n_test": self.n_test,
            "n_correct": self.n_correct,
            "classes": _to_json_values(self.classes),
            **columns,
            "confusion": self.confusion.tolist() if has_confusion else None,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        names = list(map(str, self.classes.tolist()))
        columns = [
            ["-" if np.isnan(value) else f"{value:.3f}" for value in column]
            for column in (self.precision, self.recall, self.f1)
        ]
        metrics = _format_table(self._get_columns(), names, zip(*columns, self.support, strict=True))
        if len(names) > MAX_PRINTED_CLASSES:
            matrix = f"{len(names):,} classes are too many to print"
        else:
            matrix = _format_table(names, names, self.confusion)
        baseline = f"Baseline {1 - self.baseline_error:.1%}, by always predicting the majority class."
        score = f"{capitalize_first(self.scorer.label)} {self.score:.1%}; baseline {self.baseline_score:.1%}."
        notes = [*describe_encodings(self.test), *self.notes]
        summary = "\n".join([baseline, *[score] * (self.scorer != ACCURACY), *notes])
        return (
            f"Accuracy {self.accuracy:.1%}: {self.n_correct:,} of {self.n_test:,} test rows right "
            f"({self.params.description}; {self.n_train:,} training rows)\n{summary}\n\n{metrics}\n\n"
            f"Confusion matrix (rows: true class; columns: predicted class)\n{matrix}"
        )

    @property
    def _true_positives(self) -> Ints:
        return self._count_by_class(self.predicted[self.predicted == self.test.target])

    def _count_by_class(self, codes: Ints) -> Ints:
        return np.bincount(codes, minlength=len(self.classes))

    def _get_columns(self) -> dict[str, Array]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, "support": self.support}


@public_function(KNNParams)
def evaluate(
    X: Any,
    y: Any,
    *,
    k: int | None = None,
    test_size: float = DEFAULT_TEST_SIZE,
    test: tuple[Any, Any] | None = None,
    seed: int = 0,
    features: Columns | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
) -> Evaluation:
    """Fit a classifier to training rows, and compute its metrics on test rows.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or SciPy sparse matrix
        The features, one row per point.
    y : sequence, or the name of a column of `X`
        The class of each row.
    test_size : float, default 0.25
        The fraction of the rows to hold out for the test, stratified by class.
    test : (X, y), optional
        A test set, which replaces that split.
    seed : int, default 0
        The random seed of the split, which equals that of ``score_k(cv=test_size, seed=seed)``.

    Returns
    -------
    Evaluation
        With `accuracy`, `precision`, `recall`, `f1`, `support`, `confusion`, `table` and `plot`.

    Examples
    --------
    >>> result = evaluate([0, 1, 10, 11], list("aabb"), k=1, test=([2, 7, 9], list("aab")))
    >>> result.confusion.tolist()
    [[1, 1], [0, 1]]
    """
    params = KNNParams.from_arguments(locals())
    data = as_dataset(X, y, features)
    if (test_set := convert_test_pair(test, data)) is None:
        splits = CVSplits.from_holdout(data, test_size, seed)
    else:
        splits = CVSplits.from_test_set(data, test_set)
    evaluation = Evaluation.from_splits(splits, replace(params, k=resolve_k(k, splits.max_k)))
    warn_about_data(data, params)
    return evaluation


def _format_table(header: Iterable[str], row_names: list[str], rows: Iterable[Iterable[Any]]) -> str:
    """Format a text table with left-aligned `row_names` and right-aligned cells."""
    table = [["", *header], *([name, *map(str, row)] for name, row in zip(row_names, rows, strict=True))]
    name_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([name.ljust(name_width), *map(str.rjust, row, widths, strict=True)]) for name, *row in table
    )


def _divide_or_nan(numerator: Ints, denominator: Ints) -> Floats:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator > 0)


def _to_json_values(values: Array) -> list[Any]:
    return list(map(_to_json_value, values.tolist()))


def _to_json_value(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value != value:  # NaN
        return None
    return value if isinstance(value, str | int | float) else str(value)
