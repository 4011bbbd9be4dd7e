"""`class_order`, `class_names`, `markers`, `scatter_kws`, `boundary_kws` and the lightness of fills."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.markers import MarkerStyle

import knnviz as kv
from knnviz.plotting.alt_text import describe_map
from knnviz.plotting.colors import compute_lightness
from knnviz.plotting.palette import DEFAULT_COLORS, ClassStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import DARK_BACKGROUND
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, get_colors_at, get_legend_labels, render_pixels

NAMES = {"cat": "Felis", "dog": "Canis"}
STACKED_POINTS = np.array([[0, 0], [0, 0], [1, 1], [1, 1], [3, 0], [3, 1]])
STACKED_LABELS = ["cat", "cat", "cat", "dog", "dog", "dog"]


def plot_pets(X=FOUR_POINTS, y=FOUR_LABELS, k=1, **options):
    return kv.plot_regions(X, y, k=k, resolution=32, **options)


def get_handles(plot):
    return plot.artists["legend"].legend_handles


@pytest.mark.parametrize("ties", ["first", "last", "nearest"])
def test_class_order_changes_the_legend_and_colors_but_no_prediction(ties):
    default, reordered = (plot_pets(k=4, ties=ties, class_order=order) for order in (None, ["dog"]))
    assert get_legend_labels(reordered) == ["dog", "cat"]
    assert np.array_equal(reordered.renderer.style.colors, default.renderer.style.colors[::-1])
    assert np.array_equal(reordered.regions.labels, default.regions.labels)


def test_class_order_sets_the_lanes_of_one_feature():
    heights = plot_pets(FOUR_POINTS[:, 0], class_order=["dog", "cat"]).renderer.scene.positions[:, 1]
    assert heights[2] > heights[0]


@pytest.mark.parametrize(
    "names", [{0: "a", 1: "b"}, {"0": "a", "1": "b"}, np.array(["a", "b"]), pd.Series({1: "b", 0: "a"})]
)
def test_class_names_are_displayed_and_results_keep_the_labels(names):
    plot = plot_pets(y=[0, 0, 1, 1], class_names=names)
    assert get_legend_labels(plot) == ["a", "b"]
    assert "a: 50%; b: 50%" in describe_map(plot.renderer.scene)
    assert set(plot.regions.labels.ravel()) == {0, 1}


def test_lists_follow_class_order():
    plot = plot_pets(class_order=["dog", "cat"], class_names=["Canis", "Felis"], markers=["^", "x"])
    assert plot.renderer.style.names == ("Felis", "Canis")
    assert plot.renderer.style.markers == ("x", "^")


def test_list_may_include_unused_categories():
    y = pd.Categorical(FOUR_LABELS, ["bird", "dog", "cat"])
    assert get_legend_labels(plot_pets(y=y, class_names=["Avis", "Canis", "Felis"])) == ["Canis", "Felis"]


def test_class_names_reach_region_labels():
    labels = plot_pets(class_names=NAMES, legend="regions").artists["labels"]
    assert [label.get_text() for label in labels] == ["Felis", "Canis"]


def test_lists_remain_valid_if_a_zoom_reveals_a_class():
    def predict_labels(points):
        return np.select([points[:, 0] > 9, points[:, 0] > 1], ["ant", "dog"], "cat")

    plot = plot_pets(k=None, model=predict_labels, class_names=["Felis", "Canis"], markers=["x", "+"])
    plot.ax.set_xlim(0, 20)
    render_pixels(plot)
    assert plot.renderer.style.names == ("ant", "Felis", "Canis")
    assert plot.renderer.style.markers[1:] == ("x", "+")


def test_class_names_reach_explanations():
    explanation = kv.explain(FOUR_POINTS, FOUR_LABELS, (0, 0.2), k=3, class_names=["Felis", "Canis"])
    assert (explanation.prediction, explanation.votes) == ("cat", {"cat": 2, "dog": 1})
    assert "2 for Felis and 1 for Canis" in repr(explanation)
    assert not {"cat", "dog"} & set(repr(explanation).split())
    assert explanation.plot(class_order=["dog", "cat"]).picture.style.names == ("Felis", "Canis")
    figure = explanation.plot(class_names={"cat": "kitten"}, markers="x").figure
    texts = " ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))
    assert "classified as kitten" in texts
    assert "Felis" not in texts
    assert "kitten" not in repr(explanation)


@pytest.mark.parametrize(
    "marker", ["x", "+", "1", "$a$", (5, 1), MarkerStyle("s", "none"), [[0, 0], [1, 0], [0, 1]]]
)
def test_any_marker_is_visible_also_in_stacks_and_test_points(marker):
    test = ([[2, 0.5]], ["dog"])
    plot = plot_pets(STACKED_POINTS, STACKED_LABELS, markers={"dog": marker}, test=test, fill=False)
    image = render_pixels(plot)
    for x, y in plot.ax.transData.transform([[3, 0], [2, 0.5], [1, 1]]).astype(int):
        window = image[len(image) - y - 8 : len(image) - y + 8, x - 8 : x + 8]
        assert (window[..., 0] - window[..., 2]).max() > 100  # Orange.


def test_default_marker_is_replaced_if_another_class_uses_it():
    assert len(set(plot_pets(markers={"dog": "o"}).renderer.style.markers)) == 2


def test_scatter_kws_reach_points_stacks_test_points_and_legend():
    scatter_kws = {"s": 49, "alpha": 0.5, "lw": 2, "edgecolors": "red", "zorder": 7, "rasterized": True}
    test = ([[2, 0.5]], ["cat"])
    plot = plot_pets(STACKED_POINTS, STACKED_LABELS, scatter_kws=scatter_kws, test=test)
    points, stacks, _ = plot.artists["points"]
    assert (points.get_sizes().tolist(), list(points.get_linewidth())) == ([49], [2])
    assert tuple(points.get_edgecolor()[0]) == to_rgba("red", 0.5)
    for artist in (points, stacks, *plot.artists["test"]):
        assert (artist.get_alpha(), round(artist.get_zorder()), artist.get_rasterized()) == (0.5, 7, True)
    handle = get_handles(plot)[0]
    assert handle.get_markersize() == 7
    assert handle.get_markeredgecolor() == to_rgba("red", 0.5)


def test_open_markers_have_the_class_color_and_test_points_are_filled():
    plot = plot_pets(scatter_kws={"facecolors": "none", "marker": "o"}, test=([[1, 0.5]], ["cat"]))
    points, [test_points] = plot.artists["points"], plot.artists["test"]
    assert all(len(artist.get_facecolor()) == 0 for artist in points)
    assert {tuple(artist.get_edgecolor()[0]) for artist in points} == set(map(to_rgba, DEFAULT_COLORS[:2]))
    assert tuple(test_points.get_facecolor()[0]) == to_rgba(DEFAULT_COLORS[0])
    assert get_handles(plot)[0].get_markerfacecolor() == "none"


def test_alpha_does_not_darken_a_pie():
    opaque, translucent = (
        plot_pets(STACKED_POINTS, STACKED_LABELS, scatter_kws={"alpha": alpha, "s": 400})
        for alpha in (1, 0.9)
    )
    position = opaque.ax.transData.inverted().transform(
        np.add(opaque.ax.transData.transform([[1, 1]]), [13, 0])
    )
    assert np.abs(get_colors_at(opaque, position) - get_colors_at(translucent, position)).max() < 30


def test_boundary_kws_style_the_line_and_its_legend_entry():
    plot = plot_pets(boundary_kws={"c": "red", "lw": 3, "ls": "--", "label": "1-NN"})
    assert get_legend_labels(plot) == ["cat", "dog", "1-NN"]
    for line in (plot.artists["boundary"], get_handles(plot)[2]):
        assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("red", 3, "--")


def test_boundary_kws_of_plot_points_style_the_bayes_boundary():
    options = {"boundary_kws": {"color": "purple", "label": "truth"}}
    plot = kv.plot_points(FOUR_POINTS, FOUR_LABELS, bayes=lambda points: points[:, 0] / 3, **options)
    assert (plot.artists["bayes"].get_color(), get_legend_labels(plot)[-1]) == ("purple", "truth")
    with pytest.raises(kv.InputError, match="requires bayes="):
        kv.plot_points(FOUR_POINTS, FOUR_LABELS, **options)


def test_hatch_swatches_have_a_pattern():
    plot = plot_pets(fill="hatch", points=False)
    image = render_pixels(plot)
    swatches = []
    for handle in get_handles(plot):
        (left, y), (right, _) = handle.get_transform().transform(handle.get_xydata()[[0, -1]]).astype(int)
        swatches.append(image[len(image) - y - 4 : len(image) - y + 4, left + 3 : right - 3])
    assert all(np.ptp(swatch.sum(axis=2)) > 50 for swatch in swatches)


def test_options_are_snapshots():
    options = {"class_order": ["a"], "class_names": {"a": "b"}, "markers": ["o"], "within": {"x": 1}}
    options |= {"scatter_kws": {"s": 1}, "boundary_kws": {"color": "red"}, "legend_kws": {"loc": "best"}}
    plot_style = PlotStyle.from_arguments(options)
    for name, value in options.items():
        value.clear()
        assert len(getattr(plot_style, name)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_order": "cat"}, "list of class labels"),
        ({"class_order": ["cat", "dgo"]}, "got 'dgo'"),
        ({"class_order": ["cat", "cat"]}, "once; got 'cat'"),
        ({"class_names": {"Cat": "x"}}, "got 'Cat'"),
        ({"class_names": ["x"]}, "one item for each.*got 1"),
        ({"class_names": {"cat": "dog"}}, "own name; got 'dog'"),
        ({"class_names": {"cat": None}}, "text"),
        ({"markers": "circle"}, "got 'circle'"),
        ({"markers": ["o", "none"]}, "visible"),
        ({"markers": "o", "scatter_kws": {"marker": "s"}}, "got both"),
        ({"scatter_kws": {"size": 3}}, "got 'size'"),
        ({"scatter_kws": {"s": [1, 2, 3, 4]}}, r"\['s'\] must be a finite number"),
        ({"scatter_kws": {"alpha": 2}}, "from 0 to 1"),
        ({"scatter_kws": {"ec": "blak"}}, "got 'blak'"),
        ({"scatter_kws": {"lw": 1, "linewidths": 2}}, "twice"),
        ({"scatter_kws": {"fc": "none", "ec": "none"}}, "needs an outline"),
        ({"boundary_kws": {"colour": "red"}}, "got 'colour'"),
        ({"boundary_kws": {"ls": "wavy"}}, "invalid 'linestyle'"),
        ({"legend_kws": "upper left"}, "must be a dict"),
        ({"fill": "none"}, "got 'none'"),
        ({"shade": True, "fill": False}, "fill=False"),
        ({"within": "near"}, "finite number"),
        ({"fade": 0.5}, "got 0.5"),
    ],
)
def test_invalid_options_raise_with_the_value(options, message):
    with pytest.raises(kv.InputError, match=message) as error:
        plot_pets(**options)
    assert error.value.parameter == next(iter(options))


@pytest.mark.parametrize("options", [{"class_names": ["a"]}, {"markers": "x"}, {"fill": False}])
def test_regression_refuses_class_options(options):
    X, y = [0, 1, 2], [0.5, 1.5, 2.5]
    for function, arguments in ((kv.plot_regression, ()), (kv.explain, ([1],)), (kv.animate_k, ([1, 2],))):
        with pytest.raises(kv.InputError, match=next(iter(options))):
            function(X, y, *arguments, **options)


@pytest.mark.parametrize(
    ("palette", "background"),
    [(None, "white"), (None, DARK_BACKGROUND), ("deep", "white"), ("tab10", "white")],
)
def test_first_four_fills_differ_in_gray(palette, background):
    style = ClassStyle.from_labels(np.arange(4), PlotStyle(palette=palette), to_rgb(background))
    lightness = compute_lightness([*style.fills, to_rgb(background)])
    assert min(abs(first - second) for first, second in combinations(lightness, 2)) > 4.5
    assert np.abs(compute_lightness(style.colors) - lightness[:4]).min() > 12


def test_fills_do_not_depend_on_later_classes():
    two, five = (ClassStyle.from_labels(np.arange(count), PlotStyle()).fills for count in (2, 5))
    assert np.array_equal(two, five[:2])


def test_lightness_matches_reference_values():
    assert compute_lightness([(1, 1, 1), (1, 0, 0), (0, 0, 0)]) == pytest.approx([100, 53.24, 0], abs=0.02)
