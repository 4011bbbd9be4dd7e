"""The pair grid, and the baseline images of slices and embeddings."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn

import knnviz as kv
from tests.plotting.test_images import compare_to_baseline

X, Y = kv.datasets.iris()


def test_each_panel_matches_plot_regions_of_its_pair():
    initial_rc = dict(mpl.rcParams)
    plot = kv.plot_pairs(X, Y, k=3, features=[3, 0, 1], metric="manhattan", resolution=40, context="talk")
    assert isinstance(plot.grid, seaborn.PairGrid)
    assert dict(mpl.rcParams) == initial_rc
    assert len(plot.maps) == 3
    for pair, renderer in plot.maps.items():
        single_plot = kv.plot_regions(X, Y, k=3, features=pair, metric="manhattan", resolution=40)
        assert np.array_equal(renderer.scene.regions.labels, single_plot.regions.labels)
        assert (renderer.ax.get_xlim(), renderer.ax.get_ylim()) == (
            single_plot.ax.get_xlim(),
            single_plot.ax.get_ylim(),
        )
    assert [ax.get_xlabel().replace("\n", " ") for ax in plot.grid.axes[-1]] == list(X.columns[[3, 0, 1]])


def test_pair_grid_methods_draw_in_the_figure_of_the_plot():
    plot = kv.plot_pairs(X, Y, features=[0, 1, 2], resolution=20)
    figure_numbers, calls = plt.get_fignums(), []
    plot.grid.map_lower(lambda x, y, **_: calls.append((plt.gca(), x.iloc[0], y.iloc[0])))
    assert plot.grid.figure is plot.figure, "PairGrid no longer stores its figure in _figure"
    assert calls == [
        (renderer.ax, X[x_name][0], X[y_name][0]) for (x_name, y_name), renderer in plot.maps.items()
    ]
    assert plt.get_fignums() == figure_numbers


@pytest.mark.parametrize(
    ("method_name", "function"), [("map_lower", seaborn.scatterplot), ("map_diag", plt.hist)]
)
def test_pair_grid_methods_keep_the_axis_labels(method_name, function):
    plot = kv.plot_pairs(X, Y, features=[0, 1, 2], resolution=20)
    labels = [ax.xaxis.label for ax in plot.grid.axes[-1]] + [ax.yaxis.label for ax in plot.grid.axes[1:, 0]]
    expected = [label.get_text() for label in labels]
    getattr(plot.grid, method_name)(function)
    assert [label.get_text() for label in labels] == expected


@pytest.mark.parametrize("class_count", [3, 40])
def test_single_legend_is_inside_figure_and_overlaps_no_panel(class_count):
    plot = kv.plot_pairs(*kv.datasets.blobs(class_count, 5), resolution=20)
    plot.figure.draw_without_rendering()
    (legend,) = plot.figure.legends
    box = legend.get_window_extent()
    assert len(legend.get_texts()) == class_count
    assert not any(ax.get_legend() or box.overlaps(ax.bbox) for ax in plot.figure.axes)
    assert plot.figure.bbox.contains(*box.p0) and plot.figure.bbox.contains(*box.p1)


def test_missing_value_and_unit_warnings_are_emitted_once():
    table = X.assign(salary=np.r_[np.nan, np.arange(149) * 1e3])
    with pytest.warns(kv.KnnvizWarning) as records:
        kv.plot_pairs(table, Y, features=[0, 1, 4], resolution=10)
    assert [str(warning.message)[:8] for warning in records] == ["left out", "'salary'"]


def test_limits_include_test_points_of_unnamed_data():
    plot = kv.plot_pairs(X.to_numpy()[:, :3], Y, test=([[9, 3, 4]], ["setosa"]), resolution=10)
    assert plot.ax.get_xlim()[1] > 9


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (np.zeros((150, 15)), {}, "105 panels is over the limit"),
        (X, {"features": [0]}, "at least two features"),
        (X, {"view": "pca"}, "plot_pairs does not take view=.*use plot_regions"),
        (X, {"pallete": "deep"}, "did you mean 'palette'"),
    ],
)
def test_invalid_arguments_raise(table, options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_pairs(table, Y, **options)


@compare_to_baseline
def test_pairs_of_iris():
    return kv.plot_pairs(X, Y, features=[0, 1, 2], resolution=128).figure


@compare_to_baseline
def test_wide_slice():
    return kv.plot_regions(X, Y, features=[2, 3], at={0: 6.5}, resolution=128).figure


@compare_to_baseline
def test_wide_embedding():
    # Explicit coordinates, since those of t-SNE differ between machines.
    angle, radius = X.iloc[:, 2], X.iloc[:, 1]
    coordinates = np.column_stack([radius * np.cos(angle * 0.8), radius * np.sin(angle * 0.8)])
    return kv.plot_regions(X, Y, view=coordinates, disagreement=True, resolution=128).figure


@pytest.mark.parametrize("fill", [True, "hatch"])
def test_histograms_have_the_hatches_of_the_regions(fill):
    plot = kv.plot_pairs(
        [[0, 0], [0, 1], [3, 0], [3, 1]], list("aabb"), k=1, fill=fill, class_order=["b", "a"]
    )
    renderer = next(iter(plot.maps.values()))
    expected = [renderer.get_swatch(code).get("hatch") for code in range(2)]
    assert len(set(expected)) == (2 if fill == "hatch" else 1)
    for ax in plot.grid.axes.diagonal():
        assert [patch.get_hatch() for patch in ax.patches] == expected
        assert all(patch.get_facecolor()[3] < 1 and patch.get_linewidth() > 0 for patch in ax.patches)
