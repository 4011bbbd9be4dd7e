"""The error curve and the confusion matrix."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import knnviz as kv

compare_to_baseline = pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)


@pytest.fixture(scope="module")
def scores():
    return kv.score_k(*kv.datasets.mixture(), [9, 1, 3, 5, 25, 15])


def test_curve_data_matches_scores(scores):
    curve, order = scores.plot(bayes_error=0.1).curve, np.argsort(scores.ks)
    assert curve.validation.get_xydata().tolist() == np.c_[scores.ks, scores.cv_error][order].tolist()
    assert curve.training.get_ydata().tolist() == scores.train_error[order].tolist()
    assert curve.best.get_xydata().tolist() == [[scores.best_k, scores.best_error]]
    band = curve.ax.collections[0].get_paths()[0].vertices
    assert band[:, 1].max() == (scores.cv_error + scores.cv_std).max()
    assert [0.1, 0.1] in [list(line.get_ydata()) for line in curve.ax.lines]


def test_mark_k_changes_only_the_cursor(scores):
    curve = scores.plot().curve
    limits, artist_count = curve.ax.axis(), len(curve.ax.get_children())
    curve.mark_k(9)
    assert curve.animated_artists[1].get_xydata().tolist() == [[9, scores.cv_error[0]]]
    curve.mark_k(199)
    assert [len(artist.get_xdata()) for artist in curve.animated_artists] == [0, 0]
    assert (curve.ax.axis(), len(curve.ax.get_children())) == (limits, artist_count)


@pytest.mark.parametrize("options", [{}, {"context": "poster"}, {"figsize": (3, 2.5)}])
def test_legend_does_not_overlap_curves(scores, options):
    plot = scores.plot(bayes_error=0.1, **options)
    plot.figure.canvas.draw()
    legend = plot.ax.get_legend().get_window_extent()
    band_top = plot.ax.transData.transform((1, (scores.cv_error + scores.cv_std).max()))[1]
    is_within_width = plot.ax.bbox.x0 <= legend.x0 and legend.x1 <= plot.ax.bbox.x1
    assert (band_top < legend.y0 and is_within_width) or not legend.overlaps(plot.ax.bbox)


def test_train_false_does_not_compute_training_error():
    scores = kv.score_k(*kv.datasets.moons())
    assert scores.plot(train=False).curve.training is None
    assert "train_error" not in vars(scores)


def test_large_squared_error_is_a_whole_number():
    X, y = kv.datasets.wave()
    scores = kv.score_k(X, 1000 * y, [3])
    labels = [" ".join(text.get_text().split()) for text in scores.plot().ax.get_legend().get_texts()]
    assert f"best k = 3 ({scores.best_error:,.0f})" in labels


def test_single_k_has_valid_y_limits():
    plot = kv.score_k(*kv.datasets.pens(), [1]).plot()
    assert plot.ax.get_ylim()[0] == 0 < plot.ax.get_ylim()[1]


def test_plots_use_existing_axes_and_preserve_rcparams(scores):
    _, (left, right) = plt.subplots(1, 2)
    original_rc = dict(mpl.rcParams)
    assert scores.plot(left, context="talk").ax is left
    assert kv.evaluate(*kv.datasets.iris()).plot(right, dark=True).ax is right
    assert dict(mpl.rcParams) == original_rc and len(plt.get_fignums()) == 1


@pytest.mark.parametrize("dark", [False, True])
def test_confusion_counts_have_sufficient_contrast(dark):
    plot = kv.evaluate(*kv.datasets.iris(), features=[0, 1]).plot(dark=dark)
    plot.to_bytes()
    for text, cell in zip(plot.ax.texts, plot.ax.collections[0].get_facecolors(), strict=True):
        colors = np.array([mpl.colors.to_rgb(text.get_color()), cell[:3]])
        low_luminance, high_luminance = np.sort(colors**2.2 @ (0.2126, 0.7152, 0.0722)) + 0.05
        assert high_luminance / low_luminance > 7 or text.get_text() == "0"


def test_confusion_matrix_rows_are_true_classes():
    names = ["$$", "$5 to $9", "_other"]
    plot = kv.evaluate([0, 10, 20], names, k=1, test=([1, 2, 19], [names[0], names[1], names[1]])).plot()
    plot.to_bytes()
    assert [text.get_text() for text in plot.ax.texts] == list("100101000")
    for labels in (plot.ax.get_xticklabels(), plot.ax.get_yticklabels()):
        assert [(label.get_text(), label.get_parse_math()) for label in labels[:2]] == [
            (name, False) for name in names[:2]
        ]
    assert (plot.ax.get_ylabel(), plot.ax.get_xlabel()) == ("true class", "predicted class")


@compare_to_baseline
def test_curve_with_bayes_error():
    return kv.score_k(*kv.datasets.mixture()).plot(bayes_error=kv.datasets.mixture_bayes_error()).figure


@compare_to_baseline
def test_curve_of_regression_with_marker():
    plot = kv.score_k(*kv.datasets.wave(), [1, 2, 3, 5, 8, 13, 21, 34]).plot(dark=True)
    plot.curve.mark_k(13)
    return plot.figure


@compare_to_baseline
def test_confusion_matrix():
    return kv.evaluate(*kv.datasets.iris(), features=[0, 1]).plot().figure


def test_shared_limits_contain_both_curves():
    _, axes = plt.subplots(1, 2, sharex=True, sharey=True)
    noisy_scores = kv.score_k(*kv.datasets.moons(noise=1), range(1, 20))
    noisy_scores.plot(axes[0], bayes_error=0.1)
    kv.score_k(*kv.datasets.moons(noise=0.1), range(3, 6)).plot(axes[1])
    assert axes[0].get_xlim() == (0.5, 19.5)
    assert axes[0].get_ylim()[1] > (noisy_scores.cv_error + noisy_scores.cv_std).max()
