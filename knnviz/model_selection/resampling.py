"""Random subsets and bootstrap samples that depend only on the content of the rows and on a seed."""

import math
from dataclasses import replace

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.model_selection.row_groups import RowGroups
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams

NEAREST_CHANGE_PROBABILITY = 2 / (math.e + 1)
"""The probability that a query's nearest row differs between two bootstrap samples.

A sample omits each row with probability q = 1/e, so both select the same with probability (1 - q) / (1 + q).
"""


def round_to_odd(value: float) -> int:
    """Return the nearest odd integer, which as k avoids tied votes between two classes."""
    return 2 * int(value / 2) + 1


def shuffle_rows(data: Dataset, seed: int) -> Ints:
    """Return the row indices in a random order, in which every prefix is stratified by class."""
    groups = RowGroups.from_dataset(data, has_duplicates=False)
    shuffled = np.random.default_rng(seed).permutation(len(data))
    shuffled = shuffled[np.argsort(groups.strata[shuffled], kind="stable")]
    strata = groups.strata[shuffled]
    quantiles = (np.arange(len(data)) - np.searchsorted(strata, strata)) / np.bincount(strata)[strata]
    return groups.order[shuffled[np.argsort(quantiles, kind="stable")]]


def create_bootstrap_samples(data: Dataset, sample_count: int, seed: int) -> list[Ints]:
    """Return the row indices of each sample, stratified by class.

    Copies of a row are drawn together, so that a held-out row has no copy in the sample.
    """
    groups, rng = RowGroups.from_dataset(data), np.random.default_rng(seed)
    draw_counts = np.empty((sample_count, len(groups)), np.intp)
    for stratum, size in zip(*np.unique(groups.strata, return_counts=True), strict=True):
        draw_counts[:, groups.strata == stratum] = rng.multinomial(
            size, np.full(size, 1 / size), sample_count
        )
    return [groups.order.repeat(counts.repeat(groups.sizes)) for counts in draw_counts]


def compute_overlap_factors(data: Dataset, params: KNNParams, queries: Floats) -> Floats:
    """Return the ratio of the bootstrap variance at k = 1 to the true one at `queries`, rows of `data`.

    It is 1 where several rows are nearest, since their vote varies as it does for a larger k.
    """
    groups = RowGroups.from_dataset(data)
    distinct = data.take_rows(groups.order[groups.sizes.cumsum() - 1])
    if len(distinct) < 3:
        return np.ones(len(queries))
    _, nearest, second = KNNModel(distinct, replace(params, k=1)).find_nearest_rows(queries, 3)[0].T
    return np.where(np.isclose(nearest, second, rtol=1e-9, atol=0), 1, NEAREST_CHANGE_PROBABILITY)
