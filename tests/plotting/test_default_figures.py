"""Warnings, title suffixes and fallbacks that prevent misleading default figures."""

import numpy as np
import pytest

import knnviz as kv

LOW_RESOLUTION = {"resolution": 16}
POINTS = np.column_stack([np.arange(12), np.arange(12) % 5])


@pytest.mark.parametrize(
    ("labels", "options", "is_tied"),
    [
        ("aaaaabbbbbcc", {"k": 12}, True),
        ("aaaaabbbbbcc", {"k": 11}, False),
        ("aaaaabbbbbcc", {"k": 12, "weights": "distance"}, False),
        ("aaaaaabbbccc", {"k": 12}, False),
    ],
)
def test_title_reports_when_every_vote_is_tied(labels, options, is_tied):
    plot = kv.plot_regions(POINTS, list(labels), **options, **LOW_RESOLUTION)
    assert plot.regions.tied.all() == is_tied
    assert ("every vote is tied" in plot.ax.get_title()) == is_tied


def test_panel_title_reports_when_every_vote_is_tied():
    panels = kv.compare(POINTS, list("ab" * 6), k=[1, 12], **LOW_RESOLUTION)
    assert ["vote is tied" in " ".join(ax.get_title().split()) for ax in panels.figure.axes] == [False, True]


def test_unscaled_wine_data_warns_about_scaling():
    with pytest.warns(kv.KnnvizWarning, match="'proline' dominates the distance"):
        kv.plot_regions(*kv.datasets.wine(), **LOW_RESOLUTION)


def test_one_wide_feature_among_400_does_not_warn():
    X = np.random.default_rng(0).normal(size=(40, 400)) * np.r_[40, np.ones(399)]
    assert kv.score_k(X, [0, 1] * 20, [1]).ks.tolist() == [1]  # a warning would be an error


def test_integer_prices_suggest_regression_and_class_codes_do_not():
    prices = 1000 * np.arange(12) + 450_000
    with pytest.warns(kv.KnnvizWarning, match="12 different numbers .* plot_regression"):
        kv.plot_regions(POINTS, prices, **LOW_RESOLUTION)
    for codes in (np.arange(12), prices.astype(str), np.repeat([100, 200, 300], 4)):
        assert len(kv.plot_regions(POINTS, codes, **LOW_RESOLUTION).regions.classes) == len(set(codes))


@pytest.mark.parametrize("is_mixed", [False, True])
def test_overlapping_classes_get_a_legend_instead_of_region_labels(is_mixed):
    rng = np.random.default_rng(0)
    cluster = np.arange(360) % 6
    positions = 9 * np.column_stack([np.cos(cluster), np.sin(cluster)]) + rng.normal(0, 0.5, (360, 2))
    X = np.column_stack([positions, rng.normal(size=360)])
    plot = kv.plot_points(X, rng.permutation(cluster) if is_mixed else cluster, view=positions)
    assert (plot.ax.get_legend() is not None) == is_mixed


def test_top_batch_of_a_dense_cluster_is_small():
    X = np.random.default_rng(0).normal(size=(1200, 2))
    top_collection = kv.plot_points(X, [0, 1] * 600).ax.collections[-1]
    assert len(top_collection.get_offsets()) <= 100


def test_explanation_of_six_rows_is_not_zoomed():
    X = np.array([[3, 104], [2, 100], [1, 81], [101, 10], [99, 5], [98, 2]])
    ax = kv.explain(X, list("rrraaa"), (18, 90), k=3).plot().ax
    assert ax.get_xlim()[1] > 101 and ax.get_ylim()[0] < 2
