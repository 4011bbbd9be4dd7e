"""Rows in canonical order, in groups that a split never divides."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knnviz._typing import Bools, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order, rank_classes, rank_points
from knnviz.model_selection.duplicates import detect_duplicates


@dataclass(frozen=True, eq=False)
class RowGroups:
    """A group is one row with all its duplicates."""

    order: Ints
    """(rows,): row indices in canonical order, in which the rows of a group are adjacent."""
    sizes: Ints
    """(groups,): the number of rows in each group."""
    strata: Ints
    """(groups,): a code for the class of the group's first row that does not depend on the class labels."""

    @classmethod
    def from_dataset(cls, data: Dataset, has_duplicates: bool | None = None) -> Self:
        """Group equal rows if `has_duplicates`, which defaults to the result of `detect_duplicates`."""
        ranks = rank_points(data.points)
        order = get_canonical_order(data, ranks)
        if has_duplicates is None:
            has_duplicates = detect_duplicates(data.points, ranks)
        sizes = np.bincount(ranks) if has_duplicates else np.ones(len(data), np.intp)
        if data.classes is None:
            return cls(order, sizes, np.zeros(len(sizes), np.intp))
        first_rows = order[sizes.cumsum() - sizes]
        return cls(order, sizes, rank_classes(data, ranks)[data.target[first_rows]])

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def duplicate_count(self) -> int:
        return len(self.order) - len(self)

    def assign_folds(self, fold_count: int, seed: int) -> Ints:
        """Return the fold of each row of `order`: round-robin over the groups, sorted by stratum and size."""
        groups = np.random.default_rng(seed).permutation(len(self))
        groups = groups[np.lexsort((-self.sizes[groups], self.strata[groups]))]
        sorted_folds: Ints = np.arange(len(self)) % fold_count
        if self.duplicate_count:
            balanced_folds = _balance_folds(sorted_folds, self.strata[groups], self.sizes[groups], fold_count)
            if np.bincount(balanced_folds, minlength=fold_count).all():
                sorted_folds = balanced_folds
        folds = np.empty(len(self), np.intp)
        folds[groups] = sorted_folds
        return folds.repeat(self.sizes)

    def select_test_rows(self, row_count: int, seed: int) -> Bools:
        """Return a mask over `order`: a stratified sample of groups, with nearly `row_count` rows."""
        groups = np.random.default_rng(seed).permutation(len(self))
        groups = groups[np.argsort(self.strata[groups], kind="stable")]
        strata, sizes = self.strata[groups], self.sizes[groups]
        totals = np.bincount(strata, sizes)
        # After sorting by quantile within the stratum, every prefix is a stratified sample.
        quantiles = (sizes.cumsum() - sizes / 2 - (totals.cumsum() - totals)[strata]) / totals[strata]
        groups = groups[np.argsort(quantiles, kind="stable")]
        group_count = 1 + np.abs(self.sizes[groups[:-1]].cumsum() - row_count).argmin()
        is_selected = np.zeros(len(self), bool)
        is_selected[groups[:group_count]] = True
        return is_selected.repeat(self.sizes)


def _balance_folds(folds: Ints, strata: Ints, sizes: Ints, fold_count: int) -> Ints:
    """Reassign single rows to the round-robin slots that larger groups leave free. `strata` is sorted."""
    slot_strata, is_single = strata.repeat(sizes), sizes == 1
    slot_folds = np.arange(len(slot_strata)) % fold_count
    stratum_count = strata[-1] + 1
    group_keys, slot_keys = strata * fold_count + folds, slot_strata * fold_count + slot_folds
    used_counts = np.bincount(group_keys[~is_single], sizes[~is_single], stratum_count * fold_count)
    is_free = _enumerate_within_runs(slot_strata) // fold_count >= used_counts[slot_keys]
    free_strata, free_folds = slot_strata[is_free], slot_folds[is_free]
    single_counts = np.bincount(strata[is_single], minlength=stratum_count)
    balanced_folds = folds.copy()
    balanced_folds[is_single] = free_folds[_enumerate_within_runs(free_strata) < single_counts[free_strata]]
    return balanced_folds


def _enumerate_within_runs(values: Ints) -> Ints:
    """Return the index of each of the sorted `values` within its run of equal values."""
    return np.arange(len(values)) - np.searchsorted(values, values)
