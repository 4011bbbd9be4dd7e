"""The x axes and error bars of error curves, and several curves in one `Axes`."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy.stats import sem

import knnviz as kv

KS = [1, 3, 9, 27]
DATA, TEST_DATA = kv.datasets.mixture(), kv.datasets.mixture(200, seed=1)


@pytest.fixture(scope="module")
def scores():
    return kv.score_k(*DATA, KS)


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_tick_labels(ax):
    low, high = sorted(ax.get_xlim())
    return {
        text.get_text(): x for text in ax.get_xticklabels() if low <= (x := text.get_position()[0]) <= high
    }


@pytest.mark.parametrize(
    ("x", "options", "numerator"),
    [
        ("1/k", {}, 1),
        ("n/k", {}, 160),
        ("n/k", {"cv": "loo"}, 199),
        ("n/k", {"cv": 0.25}, 150),
        ("n/k", {"test": TEST_DATA}, 200),
    ],
)
def test_reciprocal_axis_uses_the_training_size(x, options, numerator):
    scores = kv.score_k(*DATA, KS, **options)
    curve = scores.plot(x=x).curve
    curve.mark_k(9)
    assert curve.validation.get_xydata() == pytest.approx(np.c_[numerator / scores.ks, scores.cv_error])
    assert curve.best.get_xdata() == pytest.approx([numerator / scores.best_k])
    assert curve.animated_artists[1].get_xdata() == pytest.approx([numerator / 9])
    ticks = get_tick_labels(curve.ax)
    assert curve.ax.get_xscale() == "log" and len(ticks) > 2
    assert list(map(float, ticks)) == pytest.approx(list(ticks.values()))


def test_k_axis_is_aligned_and_below_the_title(scores):
    plot = scores.plot(x="n/k", k_axis=True)
    scores.plot(plot.ax, x="n/k", k_axis=True).figure.canvas.draw()
    [k_axes] = plot.ax.child_axes
    assert {"1", "10"} <= get_tick_labels(k_axes).keys()
    assert k_axes.transData.transform((10, 0))[0] == pytest.approx(plot.ax.transData.transform((16, 0))[0])
    assert k_axes.xaxis.label.get_window_extent().y1 <= plot.ax.title.get_window_extent().y0


@pytest.mark.parametrize("test", [None, TEST_DATA])
def test_bars_are_standard_errors_of_the_folds(test):
    scores = kv.score_k(*DATA, KS, cv=10, test=test)
    plot, folds = scores.plot(errorbar="se"), scores.selection
    [bars] = plot.ax.collections
    expected = folds.cv_error[:, None] + sem(folds.fold_errors)[:, None] * [-1, 1]
    assert np.array(bars.get_segments())[:, :, 1] == pytest.approx(expected)
    assert "validation ± 1 s.e." in get_legend_labels(plot.ax)


@pytest.mark.parametrize("errorbar", [False, None])
def test_optional_elements_can_be_omitted(errorbar):
    scores = kv.score_k(*DATA, KS, test=TEST_DATA)
    plot = scores.plot(errorbar=errorbar, validation=False, best=False, baseline=False, color="navy")
    assert get_legend_labels(plot.ax) == ["test", "training"] and "selection" not in vars(scores)
    assert to_hex(plot.curve.validation.get_color()) == to_hex("navy")
    assert not kv.score_k(*DATA, KS).plot(errorbar=errorbar).ax.collections


@pytest.mark.parametrize("figsize", [None, (3.3, 2.6)])
def test_overlay_has_distinct_styles_and_one_legend(figsize):
    all_scores = [
        kv.score_k(*DATA, ks, metric=metric, scale="standard")
        for metric, ks in (("euclidean", KS), ("cosine", [2, 40]), ("manhattan", [5, 7]))
    ]
    plot = all_scores[0].plot(bayes_error=0.2, figsize=figsize)
    curves = [plot.curve, *(scores.plot(plot.ax, bayes_error=0.2).curve for scores in all_scores[1:])]
    ax = plot.ax
    plot.figure.canvas.draw()
    assert len({to_hex(curve.validation.get_color()) for curve in curves}) == 3
    assert len({curve.validation.get_marker() for curve in curves}) == 3
    assert all(curve.training.get_color() == curve.validation.get_color() for curve in curves)
    labels = get_legend_labels(ax)
    for label, scores in zip(labels, all_scores, strict=False):
        assert label == f"{scores.params.metric_name}\nbest k = {scores.best_k} ({scores.best_error:.1%})"
    assert labels[3:] == [
        "validation ± 1 s.d.",
        "training",
        "best k",
        "majority class (50.0%)",
        "Bayes error",
    ]
    assert [list(line.get_ydata()) for line in ax.lines].count([0.2, 0.2]) == 1
    assert " ".join(ax.get_title().split()) == "5-fold cross-validation, standardised"
    assert ax.get_xlim()[0] < 1 and ax.get_xlim()[1] > 40
    top = max((scores.cv_error + scores.cv_std).max() for scores in all_scores)
    box = ax.get_legend().get_window_extent()
    assert top < ax.get_ylim()[1]
    assert ax.transData.transform((1, top))[1] < box.y0 or box.x0 > ax.bbox.x1 or box.y1 < ax.bbox.y0


def test_overlay_labels_and_user_text(scores):
    ax = scores.plot(title="Mine", label="$5 to $9", legend_kws={"title": "Model"}, best=False).ax
    assert get_legend_labels(ax)[0] == "$5 to $9 ± 1 s.d."
    for _ in range(2):
        scores.plot(ax, best=False)
    assert get_legend_labels(ax)[:3] == ["$5 to $9", "curve (2)", "curve (3)"]
    assert (ax.get_title(), ax.get_legend().get_title().get_text()) == ("Mine", "Model")
    assert {"curve (2)", "curve (2), training"} <= set(ax.get_legend_handles_labels()[1])


def test_regression_overlay_shows_each_baseline():
    first, second = (kv.score_k(*kv.datasets.wave(n), [1, 25]) for n in (40, 80))
    ax = second.plot(first.plot().ax).ax
    assert [label.split("\n")[0] for label in get_legend_labels(ax)[:2]] == ["40 rows", "80 rows"]
    heights = [line.get_ydata()[0] for line in ax.lines if line.get_linestyle() == ":"]
    assert heights == [first.baseline_error, second.baseline_error]


def test_coincident_best_markers_are_all_visible(scores):
    first = scores.plot().curve
    assert scores.plot(first.ax).curve.best.get_markersize() < first.best.get_markersize()


def test_cleared_axes_have_no_previous_curves(scores):
    ax = scores.plot(x="1/k").ax
    ax.clear()
    assert get_legend_labels(scores.plot(ax).ax) == get_legend_labels(scores.plot().ax)


def test_outside_legend_shrinks_user_axes_once(scores):
    _, ax = plt.subplots()
    widths = [scores.plot(ax, legend_kws={"loc": "outside right"}).ax.bbox.width for _ in range(3)]
    assert widths[2] == pytest.approx(widths[1], rel=0.03)


def test_user_y_limits_survive_a_resize(scores):
    plot = scores.plot()
    plot.ax.set_ylim(0.1, 0.4)
    plot.figure.set_size_inches(4, 3)
    plot.figure.canvas.draw()
    assert plot.ax.get_ylim() == (0.1, 0.4)


@pytest.mark.parametrize(
    ("score_options", "x", "message"),
    [
        ({}, "k", "same x axis"),
        ({"scoring": "f1_macro"}, "n/k", "same measure"),
        ({"cv": 10}, "n/k", "160 and 180 rows"),
    ],
)
def test_incompatible_overlay_is_refused_before_drawing(scores, score_options, x, message):
    ax = scores.plot(x="n/k", k_axis=True).ax
    children = ax.get_children()
    with pytest.raises(kv.InputError, match=message):
        kv.score_k(*DATA, KS, **score_options).plot(ax, x=x)
    assert ax.get_children() == children


@pytest.mark.parametrize(
    "options",
    [
        {"x": "log"},
        {"k_axis": True},
        {"errorbar": "ci"},
        {"errorbar": "se"},
        {"validation": False},
        {"baseline": "no"},
        {"label": 3},
        {"color": "nocolor"},
        {"legend_kws": {"location": 1}},
        {"legend_kws": {"loc": 1}, "legend": False},
    ],
)
def test_invalid_option_is_refused(options):
    with pytest.raises(kv.InputError) as error:
        kv.score_k(*DATA, KS, cv="loo").plot(**options)
    assert error.value.parameter == next(iter(options)) and not plt.get_fignums()
