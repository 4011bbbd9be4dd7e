"""The reduction of wide data to two features, which a map can show exactly."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from knnviz._typing import Floats
from knnviz.data.conversion import as_test_set
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import sample_rows
from knnviz.i18n import translate
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.model_selection.prediction_errors import compute_error
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.projections.linear import fit_pca_plane
from knnviz.slides.example import Example

MAX_SAMPLE_ROWS, MAX_PCA_ROWS = 500, 250
MAX_CANDIDATE_FEATURES = 6
MIN_DISTINCT_VALUES = 18
"""A feature with fewer values draws as stripes of coincident points. Small data needs one per two rows."""
ERROR_RATIO_TOLERANCE = 1.05
"""Pairs within this ratio of the lowest error, plus one misclassified row, are equally good."""
MIN_RETAINED_GAIN = 0.7
"""Two features represent the data if they keep this fraction of the full model's lead over the baseline."""


def rank_features(example: Example) -> list[int]:
    """Return the most informative continuous features, judged without the reserved test rows."""
    data = _sample_training_data(example)
    min_count = min(MIN_DISTINCT_VALUES, len(data) // 2)
    features = [
        index
        for index, column in enumerate(data.points.T)
        if index not in data.feature_categories and len(np.unique(column)) >= max(min_count, 2)
    ]
    explained = [_compute_explained_variance(data.points[:, index], data) for index in features]
    return [features[index] for index in np.argsort(-np.round(explained, 9), kind="stable")]


def select_informative_pair(example: Example) -> Example | None:
    """Return the model of the two features that predict best; None if no pair represents `example`."""
    pairs = combinations(rank_features(example)[:MAX_CANDIDATE_FEATURES], 2)
    note = translate("Shown on the two most informative features.")
    pair = select_best_pair(example, pairs, note)
    if pair is None or not example.can_compare_scores:
        return pair
    gain, full_gain = (example.baseline_error - item.get_error(item.params) for item in (pair, example))
    return pair if gain >= MIN_RETAINED_GAIN * full_gain or full_gain <= 0 else None


def create_pca_example(example: Example) -> Example | None:
    """Return the model of a sample's first two principal components; None unless it has a signal.

    The components do not depend on the targets, so the model's validation scores are not optimistic.
    """
    params = example.params
    if params.is_angular or params.metric_params or example.data.feature_categories or not example.has_signal:
        return None
    data = _sample_training_data(example, MAX_PCA_ROWS)
    plane = fit_pca_plane(data, example.model.metric_transform)
    names = tuple(translate(t"principal component {number}") for number in (1, 2))
    data = replace(data.select_features((0, 1)), points=plane.project(data.points), feature_names=names)
    pca_example = replace(
        example,
        model=KNNModel(data, replace(params, scale=None, k=min(params.k, len(data)))),
        scene_data=SceneData(data, None, len(data)),
        spec=SceneSpec(mesh=MeshSpec(example.spec.mesh.resolution)),
        splits=CVSplits.from_cv(data),
        plot_style=replace(example.plot_style, test=None, bayes=None, within=None),
        ks=None,
        note=translate("Shown on two principal components of a sample."),
    )
    return pca_example if pca_example.has_signal else None


def select_best_pair(example: Example, pairs: Iterable[tuple[int, int]], note: str) -> Example | None:
    """Return the model of the first pair with the lowest leave-one-out error, on the splits of `example`.

    The result is None without `pairs`, and for an angular metric, which does not carry over to two features.
    """
    data, params = _sample_training_data(example), example.params
    if params.is_angular or len(data) < 2:
        return None

    def compute_pair_error(pair: tuple[int, int]) -> float:
        pair_params = replace(params.select_features(pair, data.n_features), k=min(params.k, len(data) - 1))
        model = KNNModel(data.select_features(pair), pair_params)
        predictions = model.predict(model.data.points, np.arange(len(data)))
        return float(f"{compute_error(predictions, data.target, example.scorer):.9g}")

    errors = {pair: compute_pair_error(pair) for pair in pairs}
    max_error = ERROR_RATIO_TOLERANCE * min(errors.values(), default=0)
    max_error += 0 if example.is_regression else 1 / len(data)
    best_pair = next((pair for pair, error in errors.items() if error <= max_error), None)
    return best_pair and _create_pair_example(example, best_pair, note)


def _create_pair_example(example: Example, pair: tuple[int, int], note: str) -> Example:
    data, splits, test = example.data.select_features(pair), example.splits, example.plot_style.test
    if test is not None:
        test_data = as_test_set(*test, example.data).select_features(pair)
        test = test_data.points, test_data.labels
    mesh = example.spec.mesh
    return replace(
        example,
        model=KNNModel(data, example.params.select_features(pair, example.data.n_features)),
        scene_data=SceneData(data, None, len(data)),
        spec=SceneSpec(mesh=MeshSpec(mesh.resolution, margin=mesh.margin)),
        splits=splits and replace(splits, data=splits.data.select_features(pair)),
        plot_style=replace(example.plot_style, test=test, bayes=None, within=None),
        note=note,
    )


def _sample_training_data(example: Example, max_count: int = MAX_SAMPLE_ROWS) -> Dataset:
    data = example.splits.data if example.splits else example.data
    return data.take_rows(sample_rows(data, max_count))


def _compute_explained_variance(column: Floats, data: Dataset) -> float:
    """Return the fraction of the variance of `column` that is between classes, or deciles of the target."""
    groups = data.target
    if data.classes is None:
        groups = np.searchsorted(np.quantile(groups, np.linspace(0.1, 0.9, 9)), groups)
    column = column / np.abs(column).max()
    offsets = column - column.mean()
    sums, counts = np.bincount(groups, offsets), np.maximum(np.bincount(groups), 1)
    return float((sums**2 / counts).sum() / (offsets @ offsets))
