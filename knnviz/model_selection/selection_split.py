"""Disjoint rows for selecting k and for testing it. Decks, sweeps and ``knnviz score`` share this split."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.data.row_order import rank_points
from knnviz.i18n import mark_translatable
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT, DEFAULT_TEST_SIZE, CVSplits, is_splitter

MAX_CROSS_VALIDATED_ROWS = 20_000
"""Above this, one validation split is as precise as five folds are on classroom data."""


@dataclass(frozen=True, eq=False)
class SelectionSplit:
    validation: CVSplits
    """The folds that select k."""
    test: CVSplits | None
    """One split whose test rows are in none of those folds; None if no rows were reserved."""

    @classmethod
    def from_dataset(
        cls,
        data: Dataset,
        cv: Any = None,
        *,
        seed: int = 0,
        test: Dataset | None = None,
        test_size: Any = None,
        required_k: int = 1,
    ) -> Self:
        """With `test`, validate on all of `data`; otherwise reserve the fraction `test_size` of it first.

        No rows are reserved for regression, if `cv` is a splitter, if `test_size` is None and the default
        is too small to test every class, or if the remaining rows cannot validate `required_k`.
        """
        cv = resolve_cv(cv, data)
        if test is not None:
            return cls(CVSplits.from_cv(data, cv, seed=seed), CVSplits.from_test_set(data, test))
        can_reserve = data.classes is not None and not is_splitter(cv)
        if can_reserve and (test_size is not None or can_test_classes(data)):
            holdout = CVSplits.from_holdout(data, DEFAULT_TEST_SIZE if test_size is None else test_size, seed)
            splits = _split_training_rows(holdout, cv, seed)
            if splits is not None and required_k <= splits.max_k:
                return cls(splits, holdout)
        return cls(CVSplits.from_cv(data, cv, seed=seed), None)


def _split_training_rows(holdout: CVSplits, cv: Any, seed: int) -> CVSplits | None:
    """Split the training rows of `holdout` by `cv`. Return None if they are one row, or its duplicates."""
    [(train, test)] = holdout
    has_duplicates = holdout.duplicate_count > 0
    if len(train) < 2 or (has_duplicates and not rank_points(train.points).any()):
        return None
    splits = CVSplits.from_cv(train, cv, seed=seed, has_duplicates=has_duplicates)
    train_count, test_count = len(train), len(test)
    note = mark_translatable(
        t"k is chosen on {train_count:,} rows; the other {test_count:,} are reserved for a test."
    )
    return replace(splits, duplicate_count=holdout.duplicate_count, extra_notes=(note, *splits.extra_notes))


def resolve_cv(cv: Any, data: Dataset) -> Any:
    """Return `cv` or, if it is None, the default for the size of `data`."""
    if cv is not None:
        return cv
    return DEFAULT_TEST_SIZE if len(data) > MAX_CROSS_VALIDATED_ROWS else DEFAULT_FOLD_COUNT


def can_test_classes(data: Dataset) -> bool:
    """Return whether the default test split has at least as many rows as there are classes."""
    return DEFAULT_TEST_SIZE * len(data) >= max(len(np.asarray(data.classes)), 2)
