"""`score_k`: training and validation error for many values of k, from one neighbor search per fold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset
from knnviz.data.dataset import Dataset
from knnviz.data.table import as_table
from knnviz.errors import InputError, emit_warning
from knnviz.formatting import quote_items
from knnviz.i18n import LanguageOption, defer_text, localize_text, mark_translatable
from knnviz.model_selection.baseline import describe_baseline_gap, describe_unpredicted_classes
from knnviz.model_selection.k_values import check_ks, select_default_ks
from knnviz.model_selection.leave_one_out import LeaveOneOutModel
from knnviz.model_selection.prediction_errors import compute_errors, compute_model_errors
from knnviz.model_selection.score_text import describe_selection, format_scores
from knnviz.model_selection.scoring import Scoring, resolve_scoring
from knnviz.model_selection.shared_search import fit_training_models
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT, CVSplits, convert_test_pair
from knnviz.neighbors.fitting import warn_about_data
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.style import PlotStyle
from knnviz.progress import track_progress
from knnviz.signatures import public_function
from knnviz.validation import check_choice

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from knnviz.plotting.error_curve import CurvePlot

ERROR_TOLERANCE = 1e-12  # errors within this relative difference are equal


@dataclass(frozen=True, eq=False, repr=False)
class KScores:
    """The result of `score_k`. An error is 1 - score, or for regression the mean squared error.

    Attributes
    ----------
    scoring : str or None
        The name of the score; None for regression. `measure` is the name of the error.
    ks, train_error, cv_error : array of shape (ks,)
        The values of k and their errors. `train_error` is the slowest, so it is computed on first use.
    fold_errors : array of shape (folds, ks)
        The validation errors; `cv_std` is their standard deviation, and `cv_se` the standard error of their
        mean. Leave-one-out has one row, the error of all predictions together.
    best_k : int
        The k with the lowest validation error, `best_error`; if several are equal (`best_ks`), the smallest.
        With a test set, folds of the training rows select it, and `best_error` is its test error.
    baseline_error : float
        The error of always predicting the majority class, or the mean.
    table : pandas.DataFrame
        The errors, one row per k. `to_dict()` returns all results as built-in types.
    notes : tuple of str
        Notes on duplicated rows, small classes, skipped values of k, and a model no better than the baseline.
    """

    ks: Ints
    fold_errors: Floats
    splits: CVSplits
    params: KNNParams
    skipped_ks: tuple[int, ...]
    """The requested values of k that exceed the size of the smallest training set."""
    predicted_classes: Bools
    """(ks, classes): whether the class was predicted for any validation row."""
    scorer: Scoring

    @classmethod
    def from_dataset(
        cls,
        data: Dataset,
        params: KNNParams,
        ks: Iterable[int] | None = None,
        splits: CVSplits | None = None,
        *,
        scoring: str | None = None,
    ) -> Self:
        """Compute the validation errors. The defaults are those of `score_k`; `params.k` is ignored."""
        scorer = resolve_scoring(scoring, data.classes is None)
        splits = CVSplits.from_cv(data) if splits is None else splits
        requested_ks = select_default_ks(splits) if ks is None else check_ks(ks, len(data))
        splits.check_k(min(requested_ks))
        valid_ks = [k for k in requested_ks if k <= splits.max_k]
        skipped_ks = tuple(k for k in requested_ks if k > splits.max_k)
        params = replace(params, k=1)
        n_classes = 0 if splits.data.classes is None else len(splits.data.classes)
        is_predicted = np.zeros((len(valid_ks), n_classes), bool)
        if splits.is_leave_one_out and splits.row_groups:
            sorted_data = splits.data.take_rows(splits.row_groups.order)
            model = LeaveOneOutModel(sorted_data, params, splits.row_groups.sizes)
            predict_rows = partial(model.predict_rows, ks=valid_ks)
            errors = [
                compute_errors(predict_rows, sorted_data.target, is_predicted.shape, scorer, is_predicted)
            ]
        else:
            errors = [
                compute_model_errors(KNNModel(train, params), validation, valid_ks, scorer, is_predicted)
                for train, validation in track_progress(splits, len(splits), "Validating")
            ]
        return cls(np.array(valid_ks), np.array(errors), splits, params, skipped_ks, is_predicted, scorer)

    @cached_property
    def cv_error(self) -> Floats:
        """The error on the validation rows, or on the test set."""
        return self.splits.average_errors(self.fold_errors, self.scorer)

    @cached_property
    def baseline_error(self) -> float:
        """The error of always predicting the majority class or the mean, on the rows of `cv_error`."""
        return self.splits.compute_baseline_error(self.scorer)

    @cached_property
    def selection(self) -> KScores | None:
        """The scores that select k: `self` or, with a test set, the scores on folds of the training rows.

        With a test set, None if there is only one k or those folds are too small for every k.
        """
        if self.splits.test is None:
            return self
        splits = self.splits.selection
        if splits is None or len(self.ks) == 1 or self.ks.min() > splits.max_k:
            return None
        return KScores.from_dataset(splits.data, self.params, self.ks.tolist(), splits, scoring=self.scoring)

    @property
    def cv_std(self) -> Floats | None:
        """The standard deviation of the errors across folds; None for one split and for leave-one-out."""
        return self.fold_errors.std(axis=0) if len(self.fold_errors) > 1 else None

    @property
    def cv_se(self) -> Floats | None:
        """The sample standard deviation across folds, divided by the square root of their number."""
        return None if self.cv_std is None else self.cv_std / np.sqrt(len(self.fold_errors) - 1)

    @cached_property
    def train_error(self) -> Floats:
        """The error of each fold on its training rows, averaged; for leave-one-out, the error on all rows."""
        # With distance weights, only the rows at distance 0 vote on a training row, for every k.
        ks = [1] if self.params.weights == "distance" else self.ks.tolist()
        models = fit_training_models(self.splits, self.params, max(ks))
        errors = [
            compute_model_errors(model, model.data, ks, self.scorer)
            for model in track_progress(models, len(self.fold_errors), "Training error")
        ]
        return np.resize(np.mean(errors, axis=0), len(self.ks))

    @property
    def best_ks(self) -> list[int]:
        """Every k with the same `cv_error` as `best_k` or, for a mean over rows, the same total loss."""
        if self.selection is not self:
            return self.selection.best_ks if self.selection else [self.best_k]
        best_index = self._get_index(self.best_k)
        is_tied = np.zeros(len(self.ks), bool)
        total_losses = [self.splits.row_counts @ self.fold_errors] if self.scorer.is_row_mean else []
        for errors in (*total_losses, self.cv_error):
            is_tied |= np.abs(errors - errors[best_index]) <= ERROR_TOLERANCE * errors[best_index]
        return sorted(self.ks[is_tied].tolist())

    @property
    def best_k(self) -> int:
        """The smallest k with the lowest validation error. A test set does not affect it."""
        if self.selection is not self:
            return self.selection.best_k if self.selection else int(self.ks.min())
        return int(self.ks[self.cv_error <= self.cv_error.min() * (1 + ERROR_TOLERANCE)].min())

    @property
    def best_error(self) -> float:
        """`cv_error` at `best_k`."""
        return float(self.cv_error[self._get_index(self.best_k)])

    @property
    def caveats(self) -> tuple[str, ...]:
        """Sentences if `best_k` does not significantly beat the baseline, or never predicts a class."""
        data, target = self.splits.data, self.splits.validation_target
        # The sample size counts neither duplicates nor rows that are validated repeatedly.
        duplicate_count = self.splits.duplicate_count * len(target) // len(data)
        row_count = max(min(len(target), len(self.splits.test or data)) - duplicate_count, 1)
        baseline_note = describe_baseline_gap(
            self.best_error, self.baseline_error, target, row_count, self.scorer
        )
        is_predicted = self.predicted_classes[self._get_index(self.best_k)]
        class_note = describe_unpredicted_classes(data.display_labels, target, is_predicted)
        return tuple(filter(None, [baseline_note, class_note]))

    @property
    def regression(self) -> bool:
        return self.splits.data.classes is None

    @property
    def measure(self) -> str:
        """The name of the error measure."""
        return self.scorer.error_label

    @property
    def scoring(self) -> str | None:
        return self.scorer.name

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on the splits, the selection of k and the reliability of the errors."""
        return tuple(map(localize_text, (*self.splits.notes, *describe_selection(self), *self.caveats)))

    @property
    def held_out_name(self) -> str:
        """The name of the rows that `cv_error` is computed on: "validation" or "test"."""
        return "validation" if self.splits.test is None else "test"

    @property
    def skip_reason(self) -> str:
        """A clause that lists `skipped_ks` and gives the size of the smallest training set."""
        ks, method, count = (
            defer_text(quote_items, self.skipped_ks, 3),
            self.splits.description,
            self.splits.max_k,
        )
        return mark_translatable(t"k = {ks}: with {method} there are only {count:,} rows to learn from")

    @property
    def table(self) -> pd.DataFrame:
        """The errors, one row per k."""
        import pandas as pd

        return pd.DataFrame(self.get_columns())

    @public_function(PlotStyle)
    def plot(
        self,
        ax: Axes | None = None,
        *,
        x: str = "k",
        k_axis: bool = False,
        errorbar: str | bool | None = "sd",
        bayes_error: float | None = None,
        train: bool = True,
        validation: bool = True,
        best: bool = True,
        baseline: bool = True,
        label: str | None = None,
        color: Any = None,
        context: str | None = None,
        dark: bool = False,
        language: LanguageOption = None,
        legend: bool | None = None,
        legend_kws: Mapping[str, Any] | None = None,
        title: str | None = None,
        figsize: tuple[float, float] | None = None,
    ) -> CurvePlot:
        """Draw the errors against k, with their spread across folds, the baseline and the best k.

        Calls on one `ax` overlay their curves under one legend. They must have the same `x` and `measure`.

        Parameters
        ----------
        x : {"k", "1/k", "n/k"}, default "k"
            The x axis. The last two are logarithmic; n is the mean number of training rows of a split.
        k_axis : bool, default False
            With "1/k" or "n/k", whether to add a top axis in k.
        errorbar : {"sd", "se"}, False or None, default "sd"
            The spread of the validation error: a band of `cv_std` if there are folds, or bars of `cv_se`.
        bayes_error : float, optional
            The lowest achievable error, if it is known. It is drawn as a horizontal line.
        train : bool, default True
            Whether to draw the training error.
        validation : bool, default True
            With a test set, whether to also draw the validation error that selects k.
        best : bool, default True
            Whether to mark the best k.
        baseline : bool, default True
            Whether to show the error of always predicting the majority class, or the mean.
        label : str, optional
            The name of the curve in the legend. By default, what differs between the curves in `ax`.
        color : color, optional
            The color of the curve. By default, one that no other curve in `ax` has.
        legend : bool, optional
            Whether to draw the legend. By default it is drawn.
        figsize : (width, height), optional
            The size of a new figure, in inches.

        Returns
        -------
        CurvePlot
        """
        arguments = locals()
        from knnviz.plotting.curve_options import CurveOptions
        from knnviz.plotting.error_curve import plot_error_curve

        options = {field.name: arguments[field.name] for field in fields(CurveOptions)}
        return plot_error_curve(self, PlotStyle.from_arguments(arguments), ax, **options)

    def to_dict(self) -> dict[str, Any]:
        """Return the results as JSON-compatible values."""
        columns = {name: values.tolist() for name, values in self.get_columns().items()}
        return {
            "scoring": self.scoring,
            "measure": str(self.measure),
            "validation": str(self.splits.description),
            "best_k": self.best_k,
            "best_ks": self.best_ks,
            "best_error": self.best_error,
            "baseline_error": self.baseline_error,
            "ks": columns.pop("k"),
            "cv_std": None,
            **columns,
            "fold_errors": self.fold_errors.tolist(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return format_scores(self)

    def _get_index(self, k: int) -> int:
        return int((self.ks == k).argmax())

    def get_columns(self) -> dict[str, Array]:
        """Return the columns of `table` by name."""
        columns = {"k": self.ks, "train_error": self.train_error, "cv_error": self.cv_error}
        return columns if self.cv_std is None else {**columns, "cv_std": self.cv_std}


@public_function(KNNParams)
def score_k(
    X: Any,
    y: Any,
    ks: Iterable[int] | None = None,
    *,
    cv: Any = DEFAULT_FOLD_COUNT,
    scoring: str | None = None,
    test: tuple[Any, Any] | None = None,
    groups: Any = None,
    seed: int = 0,
    features: Columns | None = None,
    regression: bool | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
) -> KScores:
    """Compute the training and validation error for many values of k, from one neighbor search per fold.

    Scaling is fitted within each fold.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or SciPy sparse matrix
        The features, one row per point.
    ks : sequence of int, optional
        The values of k. By default from 1 to about three times the square root of the number of rows.
        Values that exceed the training rows of a fold are skipped, with a warning.
    cv : int, "loo", float or scikit-learn splitter, default 5
        A number of stratified folds, leave-one-out, a fraction to hold out, or a splitter. The first three
        do not depend on row order, and keep duplicated rows together. A splitter is followed exactly.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro"}, optional
        The score of a classifier, as in scikit-learn; each error is 1 - score. By default "accuracy". The
        other two give every class equal weight, for imbalanced data. Regression takes none.
    test : (X, y), optional
        A test set on which to compute the error of each k. It does not affect `best_k`, which `cv` selects.
    groups : sequence, optional
        The group of each row, for a splitter such as ``GroupKFold``.
    seed : int, default 0
        The random seed of the folds or of the holdout split.
    regression : bool, optional
        Whether to score by mean squared error. By default, if `y` holds non-integer numbers.

    Returns
    -------
    KScores
        With `ks`, `train_error`, `cv_error`, `best_k`, `table` and `plot`.

    Examples
    --------
    >>> scores = score_k([0, 1, 2, 10, 11, 12], list("aaabbb"), [1, 3, 5], cv="loo")
    >>> scores.cv_error.tolist(), scores.best_k
    ([0.0, 0.0, 1.0], 1)
    """
    params = KNNParams.from_arguments(locals())
    check_choice("regression", regression, (None, True, False))
    data = as_dataset(X, y, features, regression=regression)
    if groups is not None and np.shape(groups) != as_table(X).cells.shape[:1]:
        raise InputError(
            f"groups must have one value for each row of X; got shape {np.shape(groups)}", parameter="groups"
        )
    splits = CVSplits.from_cv(data, cv, seed=seed, groups=groups, test=convert_test_pair(test, data))
    return compute_scores_with_warnings(data, params, ks, splits, scoring)


def compute_scores_with_warnings(
    data: Dataset, params: KNNParams, ks: Iterable[int] | None, splits: CVSplits, scoring: str | None
) -> KScores:
    """Compute the scores, and warn about skipped values of k and about the data."""
    scores = KScores.from_dataset(data, params, ks, splits, scoring=scoring)
    if scores.skipped_ks:
        emit_warning(f"left out {scores.skip_reason}")
    warn_about_data(data, params)
    return scores
