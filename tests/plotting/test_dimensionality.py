"""`plot_dimensionality`, against SciPy's distances and scikit-learn's validation."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnviz as kv
from tests.plotting.helpers import assert_text_fits

MOONS = kv.datasets.moons(30)


def compute_relative_distances(points, metric="euclidean"):
    distances = np.sort(cdist(points, points, metric))[:, 1:]
    return distances[:, [0, -1]].mean(axis=0) / distances.mean()


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "cosine"])
def test_values_without_noise_match_scipy_and_scikit_learn(metric):
    plot = kv.plot_dimensionality(*MOONS, noise_counts=[1], cv="loo", metric=metric)
    assert [plot.nearest[0], plot.farthest[0]] == pytest.approx(compute_relative_distances(MOONS[0], metric))
    scores = cross_val_score(
        KNeighborsClassifier(metric=metric), MOONS[0].values, MOONS[1].tolist(), cv=LeaveOneOut()
    )
    assert plot.accuracy[0] == pytest.approx(scores.mean())
    assert plot.baseline_error == 0.5


def test_values_with_noise_match_an_independent_simulation():
    X, y = kv.datasets.moons(400, noise=0.1)
    plot = kv.plot_dimensionality(X, y, noise_counts=[10, 100])
    for index, count in enumerate([10, 100], 1):
        noise = np.random.default_rng(1).normal(0, X.var().mean() ** 0.5, (len(X), count))
        points = np.hstack([X, noise])
        distances = [plot.nearest[index], plot.farthest[index]]
        assert distances == pytest.approx(compute_relative_distances(points), rel=0.02)
        folds = StratifiedKFold(shuffle=True, random_state=0)
        expected = cross_val_score(KNeighborsClassifier(), points, y.tolist(), cv=folds).mean()
        assert plot.accuracy[index] == pytest.approx(expected, abs=0.05)
    assert np.array_equal(plot.artists["score"].get_ydata(), plot.accuracy)
    assert np.array_equal(plot.artists["nearest"].get_xydata().T, [[0, 10, 100], plot.nearest])


def test_regression_reports_the_mean_squared_error():
    X, y = kv.datasets.wave()
    plot = kv.plot_dimensionality(X, y, noise_counts=[100], cv="loo")
    scores = cross_val_score(
        KNeighborsRegressor(), X.values, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error"
    )
    assert plot.accuracy is None
    assert (plot.error[0], plot.baseline_error) == pytest.approx((-scores.mean(), np.var(y)))
    assert plot.error[1] > 3 * plot.error[0]
    assert "mean squared error" in plot.alt_text


@pytest.mark.parametrize(("factors", "scale"), [(1e6, None), (1e-6, None), ([1e4, 1e-3], "standard")])
def test_units_and_row_order_change_nothing(factors, scale):
    X, y = MOONS
    expected = kv.plot_dimensionality(X, y, noise_counts=[3, 30], scale=scale)
    actual = kv.plot_dimensionality(X[::-1] * factors, y[::-1], noise_counts=[3, 30], scale=scale)
    assert actual.error == pytest.approx(expected.error)
    assert actual.nearest == pytest.approx(expected.nearest)


def test_copies_of_a_row_are_not_its_neighbors():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 2)), rng.integers(2, size=150)
    plot = kv.plot_dimensionality(X.repeat(2, axis=0), y.repeat(2), k=1, noise_counts=[1])
    assert plot.nearest[0] == pytest.approx(compute_relative_distances(X)[0])
    assert plot.accuracy == pytest.approx([0.5, 0.5], abs=0.12)


def test_large_data_is_sampled_and_the_caption_says_so():
    plot = kv.plot_dimensionality(*kv.datasets.moons(1500), noise_counts=[1])
    assert plot.row_count == 2000
    assert "2,000 of 3,000" in plot.figure.get_supxlabel().replace("\n", " ")


def test_default_counts_keep_the_mahalanobis_covariance_nonsingular():
    assert kv.plot_dimensionality(*MOONS, metric="mahalanobis").noise_counts.tolist() == [0, 1, 3, 10]


def test_figure_is_drawn_in_the_supplied_axes():
    axes = Figure().subplots(1, 2)
    axes[0].set_title("mine")
    plot = kv.plot_dimensionality(*MOONS, noise_counts=[1], ax=axes)
    assert (plot.artists["nearest"].axes, plot.artists["score"].axes) == tuple(axes)
    assert axes[0].get_title() == "mine"


@pytest.mark.parametrize("options", [{"context": "talk", "figsize": (12.5, 5.1)}, {"figsize": (3.3, 5)}])
def test_text_fits(options):
    assert_text_fits(kv.plot_dimensionality(*MOONS, noise_counts=[1000], title="Moons", **options).figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise_counts": [0]}, "positive count"),
        ({"noise_counts": [-1]}, "noise_counts must be"),
        ({"noise_counts": [10**9]}, "over the limit"),
        ({"k": 60}, "k must be"),
        ({"cv": KFold()}, "cv must be"),
        ({"ax": Figure().subplots()}, "pair"),
    ],
)
def test_invalid_input_is_refused(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_dimensionality(*MOONS, **options)


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_dimensionality():
    return kv.plot_dimensionality(*kv.datasets.iris()).figure


def test_seed_accepts_a_whole_float():
    actual, expected = (kv.plot_dimensionality(*MOONS, noise_counts=[3], seed=seed) for seed in (2.0, 2))
    assert actual.nearest.tolist() == expected.nearest.tolist()
