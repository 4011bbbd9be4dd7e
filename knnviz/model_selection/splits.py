"""Splits of a data set into training rows and validation or test rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Bools, Ints, Matrix
from knnviz.data.conversion import as_test_set
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_points
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value, join_parts, quote_items
from knnviz.i18n import defer_text, mark_translatable, translate_plural
from knnviz.model_selection.baseline import compute_constant_errors
from knnviz.model_selection.duplicates import detect_duplicates
from knnviz.model_selection.row_groups import RowGroups
from knnviz.model_selection.scoring import ACCURACY, Scoring, resolve_scoring
from knnviz.model_selection.user_splits import create_index_pairs, is_splitter
from knnviz.validation import check_integer

DEFAULT_FOLD_COUNT = 5
DEFAULT_TEST_SIZE = 0.25
LEAVE_ONE_OUT = mark_translatable("leave-one-out")


@dataclass(frozen=True, eq=False)
class CVSplits:
    """An iterable of (training set, validation set) pairs, which are the same on every iteration.

    Built-in splits depend only on the content of the rows and the seed, and keep duplicated rows together.
    """

    data: Dataset
    description: str
    index_pairs: Sequence[tuple[Ints, Ints]] = ()
    """The training rows and the validation rows of each split. Empty for leave-one-out and a test set."""
    test: Dataset | None = None
    row_groups: RowGroups | None = None
    """The groups that a built-in split keeps together; None for a splitter or a test set."""
    duplicate_count: int = 0
    extra_notes: tuple[str, ...] = ()
    """The notes other than `duplicates_note`."""
    selection: CVSplits | None = None
    """With a test set, the folds of `data` that select k."""

    @classmethod
    def from_cv(
        cls,
        data: Dataset,
        cv: Any = DEFAULT_FOLD_COUNT,
        *,
        seed: int = 0,
        groups: Any = None,
        test: Dataset | None = None,
        has_duplicates: bool | None = None,
    ) -> Self:
        """Split `data` by the parameters of `score_k`. `has_duplicates` overrides `detect_duplicates`."""
        seed = check_integer("seed", seed, 0)
        if test is not None:
            selection = cls.from_cv(data, cv, seed=seed, groups=groups) if len(data) > 1 else None
            return replace(cls.from_test_set(data, test), selection=selection)
        if groups is not None and not is_splitter(cv):
            raise InputError(
                t"{Parameter('groups')} requires {Parameter('cv')} to be a splitter, such as GroupKFold(5); "
                t"got {format_value(cv)}",
                parameter="groups",
            )
        if len(data) < 2:
            raise InputError(
                "validation requires at least 2 rows, one for training and one for testing; got 1"
            )
        if type(cv).__name__ == "LeaveOneOut":  # a splitter is followed exactly, so duplicates are separated
            return cls._from_groups(data, RowGroups.from_dataset(data, False), LEAVE_ONE_OUT)
        if is_splitter(cv):
            return cls._from_splitter(data, cv, groups)
        if isinstance(cv, str) and cv.lower() == "loo":
            return cls._from_groups(data, RowGroups.from_dataset(data, has_duplicates), LEAVE_ONE_OUT)
        if isinstance(cv, Real) and float(cv).is_integer() and cv != 0:
            return cls._from_fold_count(data, check_integer("cv", cv, 2), seed, has_duplicates)
        if isinstance(cv, Real):
            return cls.from_holdout(data, cv, seed, "cv", has_duplicates)
        raise InputError(
            "cv must be a number of folds, 'loo', a fraction to hold out, a scikit-learn splitter or a list "
            f"of splits; got {format_value(cv)}",
            parameter="cv",
        )

    @classmethod
    def from_holdout(
        cls,
        data: Dataset,
        fraction: Any,
        seed: int,
        parameter: str = "test_size",
        has_duplicates: bool | None = None,
    ) -> Self:
        """Hold out a stratified random `fraction` of the rows. `parameter` is its name in error messages."""
        if not isinstance(fraction, Real) or not 0 < float(fraction) < 1:
            raise InputError(
                f"{parameter} must be a fraction between 0 and 1, such as 0.25; got {format_value(fraction)}",
                parameter=parameter,
            )
        test_count = max(1, math.ceil(round(float(fraction) * len(data), 9)))
        if test_count >= len(data):
            raise InputError(
                t"{Parameter(parameter, fraction)} leaves none of the {len(data):,} rows for training",
                parameter=parameter,
            )
        row_groups = RowGroups.from_dataset(data, has_duplicates)
        is_test = row_groups.select_test_rows(test_count, check_integer("seed", seed, 0))
        count, total = is_test.sum(), len(data)
        description = mark_translatable(t"{count:,} of {total:,} rows held out")
        return cls._from_groups(data, row_groups, description, [is_test])

    @classmethod
    def from_test_set(cls, data: Dataset, test: Dataset) -> Self:
        """Train on all of `data`, and test on `test`, which has the same features and class codes."""
        return cls(data, defer_text(_describe_test_set, len(test)), test=test)

    @classmethod
    def _from_fold_count(cls, data: Dataset, fold_count: int, seed: int, has_duplicates: bool | None) -> Self:
        row_groups = RowGroups.from_dataset(data, has_duplicates)
        if fold_count >= len(row_groups):
            note = mark_translatable(t"There are too few rows for {fold_count:,} folds, so each row is one.")
            notes = (note,) if fold_count > len(row_groups) else ()
            return cls._from_groups(data, row_groups, LEAVE_ONE_OUT, notes=notes)
        folds = row_groups.assign_folds(fold_count, seed)
        masks = [folds == index for index in range(fold_count)]
        description = mark_translatable(t"{fold_count:,}-fold cross-validation")
        return cls._from_groups(
            data, row_groups, description, masks, _describe_small_classes(data, fold_count)
        )

    @classmethod
    def _from_groups(
        cls,
        data: Dataset,
        row_groups: RowGroups,
        description: str,
        masks: Sequence[Bools] = (),
        notes: tuple[str, ...] = (),
    ) -> Self:
        """`masks` mark the validation rows of each split, in canonical order."""
        index_pairs = _LazyIndexPairs(row_groups.order, masks)
        return cls(data, description, index_pairs, None, row_groups, row_groups.duplicate_count, notes)

    @classmethod
    def _from_splitter(cls, data: Dataset, splitter: Any, groups: Any) -> Self:
        index_pairs = create_index_pairs(splitter, data, groups)
        name = type(splitter).__name__ if hasattr(splitter, "split") else ""
        return cls(data, defer_text(_describe_splitter, name, len(index_pairs)), index_pairs)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*filter(None, [self.duplicates_note]), *self.extra_notes)

    @cached_property
    def duplicates_note(self) -> str:
        """A sentence on the duplicates that were kept together, or that leak; empty if there are none."""
        if self.row_groups is None:
            leaked_count = self._count_leaked_rows()
            note = mark_translatable(
                t"Copies of training rows, which flatter a small k: {leaked_count:,} of the scored rows."
            )
            return note if leaked_count else ""
        return defer_text(_describe_duplicates, self.duplicate_count) if self.duplicate_count else ""

    def _count_leaked_rows(self) -> int:
        """Count the validation or test rows that have a duplicate in the training rows of their split."""
        points, index_pairs = self.data.points, self.index_pairs
        if self.test is not None:
            points = _stack_rows(points, self.test.points)
            index_pairs = [(np.arange(len(self.data)), len(self.data) + np.arange(len(self.test)))]
        ranks = rank_points(points)
        is_leaked = np.zeros(len(ranks), bool)
        if detect_duplicates(points, ranks):
            for train, validation in index_pairs:
                is_leaked[validation] |= np.isin(ranks[validation], ranks[train])
        return int(is_leaked.sum())

    @property
    def is_leave_one_out(self) -> bool:
        return not self.index_pairs and self.test is None

    @cached_property
    def max_k(self) -> int:
        """The number of rows in the smallest training set."""
        if self.is_leave_one_out and self.row_groups:
            return len(self.data) - int(self.row_groups.sizes.max())
        return min((len(train) for train, _ in self.index_pairs), default=len(self.data))

    @cached_property
    def mean_train_size(self) -> float:
        """The mean number of training rows of a split."""
        if self.is_leave_one_out:
            return len(self.data) - len(self.data) / len(self)
        return float(np.mean([len(train) for train, _ in self.index_pairs] or len(self.data)))

    def check_k(self, k: Any) -> int:
        """Return `k` if it is an integer from 1 to `max_k`."""
        return check_integer("k", k, 1, self.max_k, f"the number of training rows with {self.description}")

    @cached_property
    def row_counts(self) -> Ints:
        """The number of validation rows in each split. Leave-one-out counts as one split of all rows."""
        counts = [len(validation) for _, validation in self.index_pairs]
        return np.array(counts or [len(self.test or self.data)])

    def average_errors(self, errors: Array, scoring: Scoring = ACCURACY) -> Array:
        """Average `errors` (splits, ...) over the splits.

        Built-in folds are weighted by size, so that equal numbers of misclassified rows give equal errors.
        The folds of a splitter, and means over classes, are weighted equally, as in ``GridSearchCV``.
        """
        is_weighted = self.row_groups and scoring.is_row_mean
        return np.average(errors, axis=0, weights=self.row_counts if is_weighted else None)

    @cached_property
    def validation_target(self) -> Array:
        """The targets of the validation rows, concatenated over the splits."""
        if not self.index_pairs:
            return (self.test or self.data).target
        return self.data.target[np.concatenate([validation for _, validation in self.index_pairs])]

    @cached_property
    def baseline_error(self) -> float:
        """`compute_baseline_error` for the default scoring."""
        return self.compute_baseline_error(resolve_scoring(None, self.data.classes is None))

    def compute_baseline_error(self, scoring: Scoring) -> float:
        """Return the error of always predicting the majority class or, for regression, the mean."""
        # Not refitted per fold: among equal classes, that of a held-out row would never be the majority.
        train_rows = self.index_pairs[0][0] if len(self.index_pairs) == 1 else slice(None)
        test_targets = np.split(self.validation_target, self.row_counts.cumsum()[:-1])
        errors = compute_constant_errors(self.data.target[train_rows], test_targets, scoring)
        # Among equally large classes, select the one with the lowest error, so that labels do not matter.
        return min(float(self.average_errors(column, scoring)) for column in errors.T)

    def __len__(self) -> int:
        if self.is_leave_one_out and self.row_groups:
            return len(self.row_groups)
        return max(1, len(self.index_pairs))

    def __iter__(self) -> Iterator[tuple[Dataset, Dataset]]:
        if self.test is not None:
            yield self.data, self.test
        elif self.is_leave_one_out and self.row_groups:
            order, sizes = self.row_groups.order, self.row_groups.sizes
            for end, size in zip(sizes.cumsum(), sizes, strict=True):
                group = slice(end - size, end)
                yield self.data.take_rows(np.delete(order, group)), self.data.take_rows(order[group])
        for train, validation in self.index_pairs:
            yield self.data.take_rows(train), self.data.take_rows(validation)


@dataclass(frozen=True, eq=False)
class _LazyIndexPairs(Sequence[tuple[Ints, Ints]]):
    """Index arrays that are computed on access from masks, which take an eighth of their memory."""

    order: Ints
    masks: Sequence[Bools]

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, index: Any) -> Any:
        return self.order[~self.masks[index]], self.order[self.masks[index]]


def convert_test_pair(test: Any, data: Dataset) -> Dataset | None:
    """Convert the parameter `test`, None or (X, y), to a data set with the features and classes of `data`."""
    if test is None:
        return None
    if not isinstance(test, tuple | list) or len(test) != 2:
        received = repr(test) if np.isscalar(test) else f"a {type(test).__name__}"
        raise InputError(f"test must be a pair (X, y); got {received}", parameter="test")
    return as_test_set(test[0], test[1], data)


def _stack_rows(top: Matrix, bottom: Matrix) -> Matrix:
    if isinstance(top, np.ndarray) and isinstance(bottom, np.ndarray):
        return np.vstack([top, bottom])
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(top), sparse.csr_array(bottom)], format="csr")


def _describe_small_classes(data: Dataset, fold_count: int) -> tuple[str, ...]:
    """Return a note naming the classes with fewer rows than `fold_count`, if there are any."""
    if data.classes is None:
        return ()
    class_sizes = np.bincount(data.target, minlength=len(data.classes))
    labels = np.asarray(data.display_labels)[(class_sizes > 0) & (class_sizes < fold_count)].tolist()
    names = defer_text(quote_items, labels, 12)
    note = mark_translatable(
        t"Classes with fewer than {fold_count:,} rows are tested in only some folds: {names}."
    )
    return (note,) if labels else ()


def _describe_test_set(count: int) -> str:
    return translate_plural(t"a test set of {count:,} row", t"a test set of {count:,} rows", count)


def _describe_splitter(name: str, count: int) -> str:
    return join_parts([name, translate_plural(t"{count:,} split", t"{count:,} splits", count)])


def _describe_duplicates(count: int) -> str:
    return translate_plural(
        t"{count:,} row is a copy of another; copies stay on the same side of every split.",
        t"{count:,} rows are copies of others; copies stay on the same side of every split.",
        count,
    )
