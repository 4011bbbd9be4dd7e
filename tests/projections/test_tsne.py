"""t-SNE: its metric, its determinism and degenerate data."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from knnviz.projections import tsne

NOISE = np.random.default_rng(0).normal(size=(100, 5))


@pytest.mark.parametrize(("power", "expected_cluster"), [(1, 1), (2, 2)])
def test_nearest_cluster_depends_on_power(power, expected_cluster):
    # The origin is 4 from the first center by both powers, and 6 or 2.7 from the second.
    centers = np.array([[4, 0, 0, 0, 0], [-1.2] * 5])
    points = np.r_[np.zeros((1, 5)), centers.repeat(50, axis=0) + 0.05 * NOISE]
    positions = tsne.compute_tsne_positions(points, power, points[:, :2])
    assert 1 + cdist(positions[:1], positions[1:]).argmin() // 50 == expected_cluster


def test_each_fit_stops_after_100_iterations(monkeypatch):
    fit, last_iterations = TSNE.fit, []

    def record_fit(estimator, graph):
        last_iterations.append(fit(estimator, graph).n_iter_)
        return estimator

    monkeypatch.setattr(TSNE, "fit", record_fit)
    tsne.compute_tsne_positions(NOISE, 2, NOISE[:, :2])
    assert last_iterations == [99, 99]


def test_positions_are_independent_of_units_threads_and_sklearn_config():
    expected = tsne.compute_tsne_positions(NOISE, 2, NOISE[:, :2])
    with threadpool_limits(2), config_context(transform_output="pandas"):
        actual = tsne.compute_tsne_positions(NOISE * 2.0**70, 2, NOISE[:, :2])
    assert type(actual) is np.ndarray
    assert np.array_equal(actual, expected)


@pytest.mark.parametrize(
    "points",
    [
        NOISE[:4],
        NOISE[:3].repeat(70, axis=0),
        np.outer(range(100), [1.0, 2, 3]),
        np.r_[NOISE[:50], [[1e9] * 5]],
    ],
    ids=["four rows", "duplicates", "collinear", "outlier"],
)
def test_degenerate_data_has_finite_positions_with_bounded_elongation(points):
    extents = np.ptp(tsne.compute_tsne_positions(points, 2, points[:, :2] * [1, 0]), axis=0)
    assert 0 < extents.max() <= tsne.MAX_ELONGATION * extents.min()
