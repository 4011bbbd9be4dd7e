"""`plot_bias_variance`, against scikit-learn models fitted to the same samples."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.mesh.ensemble import Ensemble
from knnviz.neighbors.params import KNNParams
from tests.plotting.helpers import assert_text_fits, render_pixels

FAST = {"n_samples": 5, "resolution": 24}


def predict_samples(plot, estimator, points):
    return np.array([estimator.fit(*sample).predict(points) for sample in plot.samples])


def compute_reference_scores(plot, estimator, points, labels, is_regression):
    """Return the variance and the error at `points`, of the models whose sample lacks the point."""
    variances, errors = [], []
    for point, label, column in zip(points, labels, predict_samples(plot, estimator, points).T, strict=True):
        held_out = column[[not (sample == point).all(axis=1).any() for sample, _ in plot.samples]]
        if len(held_out) > 1:
            pairs = combinations(held_out, 2)
            variances.append(np.mean([(a - b) ** 2 / 2 if is_regression else a != b for a, b in pairs]))
            errors.append(np.mean((held_out - label) ** 2 if is_regression else held_out != label))
    return np.mean(variances), np.mean(errors)


@pytest.mark.parametrize("is_regression", [False, True])
def test_scores_of_generated_samples_match_scikit_learn(is_regression):
    generate, estimator_class = [
        (lambda seed: kv.datasets.mixture(20, seed), KNeighborsClassifier),
        (kv.datasets.wave, KNeighborsRegressor),
    ][is_regression]
    plot = kv.plot_bias_variance(generate, k=[1, 7], **FAST)
    points, labels = map(np.concatenate, zip(*plot.samples, strict=True))
    assert len(np.unique(points, axis=0)) == len(points)
    for index, k in enumerate(plot.ks):
        expected = compute_reference_scores(plot, estimator_class(k), points, labels, is_regression)
        assert (plot.variance[index], plot.error[index]) == pytest.approx(expected)


def test_bootstrap_samples_are_stratified_and_scored_out_of_bag():
    X, y = kv.datasets.mixture(30)
    plot = kv.plot_bias_variance(X, y, k=[7], **FAST)
    for points, labels in plot.samples:
        assert len(np.unique(points, axis=0)) < len(points) == 60
        assert (labels == "A").sum() == 30
    expected = compute_reference_scores(plot, KNeighborsClassifier(7), X.to_numpy(), y, False)
    assert (plot.variance[0], plot.error[0]) == pytest.approx(expected)


def test_bootstrap_estimates_the_true_variance_of_one_neighbor():
    # With random labels, two independent models disagree half of the time. Without the correction: 0.27.
    rng = np.random.default_rng(0)
    data = as_dataset(rng.normal(size=(1000, 2)), rng.integers(2, size=1000))
    assert Ensemble.from_bootstrap(data, KNNParams(), [1]).scores[0] == pytest.approx([0.5], abs=0.04)


def test_copies_of_a_held_out_row_do_not_leak():
    rng = np.random.default_rng(0)
    data = as_dataset(rng.normal(size=(300, 2)).repeat(3, axis=0), rng.integers(2, size=300).repeat(3))
    assert Ensemble.from_bootstrap(data, KNNParams(), [1]).scores[1] == pytest.approx([0.5], abs=0.08)


def test_lines_and_fills_follow_the_models_after_a_zoom():
    plot = kv.plot_bias_variance(*kv.datasets.mixture(30), k=[1, 7], **FAST)
    plot.ax.set_xlim(-1, 1)
    lines, scene = plot.artists[1]["samples"], plot.maps[1].visible_scene
    assert scene.mesh.xlim == (-1, 1)
    cells = np.stack(np.meshgrid(scene.mesh.x, scene.mesh.y), axis=-1).reshape(-1, 2)
    is_second = predict_samples(plot, KNeighborsClassifier(7), cells).reshape(5, 24, 24) == "B"
    assert np.array_equal(scene.regions.labels == "B", is_second.mean(axis=0) > 0.5)
    for line, mask in zip(lines, is_second, strict=True):
        edge_count = np.diff(mask, axis=0).sum() + np.diff(mask, axis=1).sum()
        assert np.nansum(np.abs(np.diff(line.get_xydata(), axis=0)) / scene.mesh.step) == pytest.approx(
            edge_count
        )


def test_cells_of_an_embedding_are_predicted_by_each_model():
    X, y = kv.datasets.wine()
    X /= X.std()
    plot = kv.plot_bias_variance(X, y, k=[3, 1], view=X.values[:, [0, 12]], **FAST)
    scene = plot.maps[1].visible_scene
    cells = np.stack(np.meshgrid(scene.mesh.x, scene.mesh.y), axis=-1).reshape(-1, 2)
    expected = predict_samples(plot, KNeighborsClassifier(1), scene.projection.unproject(cells))
    assert scene.classes[scene.sample_codes].reshape(5, -1).tolist() == expected.tolist()


def test_regression_draws_each_curve_their_mean_and_the_true_function():
    plot = kv.plot_bias_variance(kv.datasets.wave, k=5, bayes=np.sin, **FAST)
    artists = plot.artists[0]
    expected = predict_samples(plot, KNeighborsRegressor(5), plot.maps[0].visible_scene.mesh.x[:, None])
    assert np.array([line.get_ydata()[::2] for line in artists["samples"]]) == pytest.approx(expected)
    assert artists["curve"].get_ydata()[:-1] == pytest.approx(expected.mean(axis=0))
    assert artists["bayes"].get_ydata() == pytest.approx(np.sin(artists["bayes"].get_xdata()))


def test_result_depends_on_the_seed_and_not_on_the_row_order():
    X, y = kv.datasets.moons(20)
    plot, reordered = kv.plot_bias_variance(X, y, **FAST), kv.plot_bias_variance(X[::-1], y[::-1], **FAST)
    assert np.array_equal(render_pixels(plot), render_pixels(reordered))
    assert not np.array_equal(plot.variance, kv.plot_bias_variance(X, y, seed=1, **FAST).variance)


@pytest.mark.parametrize(("class_size", "expected"), [(1, [1]), (10, [1, 3, 7]), (100, [1, 15, 75])])
def test_default_ks_suit_the_number_of_rows(class_size, expected):
    assert kv.plot_bias_variance(*kv.datasets.moons(class_size), **FAST).ks == expected


def test_default_ks_stay_below_the_smaller_class():
    X, y = kv.datasets.moons(100)
    assert kv.plot_bias_variance(X[:140], y[:140], **FAST).ks == [1, 11, 31]


def test_large_data_is_sampled_and_the_caption_says_so():
    plot = kv.plot_bias_variance(*kv.datasets.moons(1500), k=1, points=False, **FAST)
    assert len(plot.samples[0][0]) == 2000
    assert "2,000 of 3,000" in plot.alt_text


def test_text_fits_on_a_slide():
    options = {"context": "talk", "figsize": (12.5, 5.1), "class_names": ["one", "two", "three"]}
    plot = kv.plot_bias_variance(*kv.datasets.iris(), view="pca", title="Iris", **options, **FAST)
    assert_text_fits(plot.figure)
    assert f"disagreement {plot.variance[0]:.1%}" in plot.ax.get_title()
    assert plot.artists[0]["legend"].get_texts()[0].get_text() == "one"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (kv.datasets.hills(20), {}, "requires one feature"),
        (kv.datasets.pens(), {"k": [1, 5]}, "k must be an integer from 1 to 4"),
        (kv.datasets.pens(), {"k": []}, "k is empty"),
        (kv.datasets.pens(), {"n_samples": 1}, "n_samples must be"),
        ((kv.datasets.moons, [0]), {}, "y must be omitted"),
        ((lambda seed: np.zeros((4, 2)),), {}, "must return a pair"),
    ],
)
def test_invalid_input_is_refused(arguments, options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_bias_variance(*arguments, **options)


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_bias_variance():
    return kv.plot_bias_variance(
        kv.datasets.mixture, n_samples=7, bayes=kv.datasets.mixture_probability
    ).figure


def test_disagreement_is_at_most_twice_the_error():
    data = as_dataset(*kv.datasets.moons(20, noise=0.3))
    for seed in range(20):
        (variance,), (error,) = Ensemble.from_bootstrap(data, KNNParams(), [1], 3, seed).scores
        assert variance <= 2 * error


def test_class_names_do_not_decide_a_tie_between_models():
    X, y = kv.datasets.moons(30, noise=0.4)
    original, swapped = (
        kv.plot_bias_variance(X, labels, k=1, n_samples=4, resolution=24).maps[0].scene.regions
        for labels in (y == "A", y != "A")
    )
    assert original.tied.any()
    assert np.array_equal(original.labels, ~swapped.labels)
