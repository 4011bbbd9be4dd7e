"""The values of k to score."""

import math
from typing import Any

import numpy as np

from knnviz.errors import InputError
from knnviz.model_selection.splits import CVSplits
from knnviz.validation import check_integer


def check_ks(ks: Any, n_rows: int) -> list[int]:
    """Return the distinct values of `ks`, an integer or an iterable; each must be from 1 to `n_rows`."""
    values = ks if np.iterable(ks) and not isinstance(ks, str) else [ks]
    distinct_ks = list(dict.fromkeys(check_integer("k", k, 1, n_rows, "the number of rows") for k in values))
    if not distinct_ks:
        raise InputError("ks is empty; it must have at least one value, such as range(1, 31)", parameter="ks")
    return distinct_ks


def select_default_ks(splits: CVSplits) -> list[int]:
    """Return at most 50 values of k, up to one that exceeds the best k of most data sets."""
    max_k = min(splits.max_k, max(15, round(3 * math.sqrt(len(splits.data)))), 200)
    if max_k <= 50:
        return list(range(1, max_k + 1))
    # The odd values up to 31 are the default frames of a sweep. Later steps are about 12%.
    large_ks = np.geomspace(31, max_k, 1 + round(math.log(max_k / 31, 1.12))).round().astype(int)
    return [*range(1, 11), *range(11, 31, 2), *large_ks.tolist()]
