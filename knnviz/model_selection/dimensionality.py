"""Neighbor distances and validation error as noise features are added to a data set."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order
from knnviz.errors import InputError
from knnviz.limits import NOISE_STEPS, NOISY_TABLE_CELLS
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.resampling import shuffle_rows
from knnviz.model_selection.row_groups import RowGroups
from knnviz.model_selection.splits import CVSplits, is_splitter
from knnviz.neighbors.fitting import compute_feature_spreads, resolve_k, warn_about_data
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.validation import check_integer

NOISE_COUNTS = (0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)
MIN_NOISE_RATIO = 100
"""By default, the counts end at 1,000, or at the first with this many noise features for each real one."""
MIN_ROWS, MAX_ROWS = 100, 2000
MAX_VALUES = 4_000_000
"""Rows are sampled so that the widest table has at most this many values, down to `MIN_ROWS`."""
MAX_REPEATS, REPEAT_ROWS = 5, 1000
"""Small data sets are averaged over several draws of the noise, with about this many rows in total."""
MIN_QUERIES, MAX_DIFFERENCES = 10, 10_000_000
"""Distances are measured from as many rows as have this many coordinate differences in total."""


@dataclass(frozen=True, eq=False)
class DimensionalityScores:
    """The arrays have one value for each of `noise_counts`. `DimensionalityPlot` describes them."""

    noise_counts: Ints
    nearest: Floats
    farthest: Floats
    error: Floats
    splits: CVSplits
    """Those of the sampled rows without noise."""
    params: KNNParams
    total_row_count: int
    """The number of rows before sampling."""

    @classmethod
    def from_dataset(
        cls, data: Dataset, params: KNNParams, k: int | None, noise_counts: Any, cv: Any, seed: int
    ) -> Self:
        if is_splitter(cv):
            raise InputError(
                f"cv must be a number of folds, 'loo' or a fraction, since rows are sampled and sorted; "
                f"got a {type(cv).__name__}",
                parameter="cv",
            )
        seed = check_integer("seed", seed, 0)
        counts = _resolve_noise_counts(noise_counts, data.n_features)
        if noise_counts is None and params.metric == "mahalanobis":  # Its covariance needs more rows.
            counts = counts[:2] + [
                n for n in counts[2:] if n + data.n_features < min(len(data), MAX_ROWS) / 2
            ]
        width, total_row_count = data.n_features + counts[-1], len(data)
        data = data.take_rows(shuffle_rows(data, 0)[: min(max(MAX_VALUES // width, MIN_ROWS), MAX_ROWS)])
        data = data.take_rows(get_canonical_order(data))
        NOISY_TABLE_CELLS.check_count(len(data) * width)
        if not isinstance(data.points, np.ndarray):
            data = replace(data, points=data.points.toarray())
        splits, groups = CVSplits.from_cv(data, cv, seed=seed), RowGroups.from_dataset(data)
        params = replace(params, k=splits.check_k(resolve_k(k, splits.max_k)))
        spreads = compute_feature_spreads(data)
        if not spreads.any():
            raise InputError("X must have at least 2 different rows; all are equal", parameter="X")
        warn_about_data(data, params)
        # One noise feature adds as much to a squared distance as the mean real one, in any unit.
        noise_spread = math.hypot(*spreads) / math.sqrt(np.count_nonzero(spreads))
        distinct_rows = groups.sizes.cumsum() - 1  # Copies are adjacent in canonical order.
        repeat_count = min(max(REPEAT_ROWS // len(data), 1), MAX_REPEATS)

        def measure_draw(count: int, repeat: int) -> tuple[float, float, float]:
            rng = np.random.default_rng([seed, count, repeat])
            noise = rng.normal(0, noise_spread, (len(groups), count)).repeat(groups.sizes, axis=0)
            names = data.feature_names + ("noise",) * count
            noisy = replace(data, points=np.hstack([data.points, noise]), feature_names=names)
            scores = KScores.from_dataset(noisy, params, [params.k], replace(splits, data=noisy))
            return *measure_distances(noisy.take_rows(distinct_rows), params, rng), scores.cv_error[0]

        draws = [[measure_draw(count, repeat) for repeat in range(repeat_count)] for count in counts]
        return cls(np.array(counts), *np.mean(draws, axis=1).T, splits, params, total_row_count)  # type: ignore[call-arg]


def measure_distances(data: Dataset, params: KNNParams, rng: np.random.Generator) -> tuple[float, float]:
    """Return the mean distance from a row to its nearest and its farthest row, over the mean distance."""
    # Few queries suffice where they are costly: with many features, all rows have similar distances.
    query_count = max(MAX_DIFFERENCES // data.points.size, MIN_QUERIES)
    queries = data.points[rng.permutation(len(data))[:query_count]]
    distances = KNNModel(data, replace(params, k=1)).find_nearest_rows(queries, len(data))[0][:, 1:]
    mean_distance = distances.mean() or np.nan  # An angular metric can be 0 between all rows.
    return float(distances[:, 0].mean() / mean_distance), float(distances[:, -1].mean() / mean_distance)


def _resolve_noise_counts(noise_counts: Iterable[int] | None, feature_count: int) -> list[int]:
    """Return ascending counts that start at 0."""
    if noise_counts is None:
        last_index = np.searchsorted(NOISE_COUNTS, max(MIN_NOISE_RATIO * feature_count, 1000))
        return list(NOISE_COUNTS[: last_index + 1])
    counts = {check_integer("noise_counts", count, 0) for count in NOISE_STEPS.to_bounded_list(noise_counts)}
    if not any(counts):
        raise InputError(
            f"noise_counts must have a positive count; got {sorted(counts)}", parameter="noise_counts"
        )
    return sorted(counts | {0})
