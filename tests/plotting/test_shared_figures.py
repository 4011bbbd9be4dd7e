"""Plots in user-created figures: shared axes, class styles, titles and legends."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import seaborn as sns

import knnviz as kv
from knnviz.plotting.draw_hook import find_renderers
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, get_legend_labels

RNG = np.random.default_rng(0)
CENTERS = {"ant": (0, 0), "bee": (10, 4), "cow": (25, 15)}
GROUPS = {"north": ["ant", "cow"], "south": ["ant", "bee"], "west": ["bee"]}
TABLE = pd.DataFrame(
    [
        (group, name, *RNG.normal(CENTERS[name]))
        for group, names in GROUPS.items()
        for name in names
        for _ in range(8)
    ],
    columns=["group", "name", "x", "y"],
)
LEVELS = ["low", "medium", "high"]


def draw_subset(data, ax, **options):
    return kv.plot_regions(data, "name", features=["x", "y"], ax=ax, resolution=32, **options)


def get_class_styles(ax):
    style = find_renderers([ax])[-1].style
    return {name: (tuple(style.colors[code]), style.markers[code]) for code, name in enumerate(style.names)}


def draw_subplots(**options):
    figure, axes = plt.subplots(1, 3, sharex=True, sharey=True)
    for ax, (group, data) in zip(axes, TABLE.groupby("group"), strict=True):
        ax.set_title(f"group = {group}")
        draw_subset(data, ax, **options)
    return figure


def draw_facet_grid(**options):
    grid = sns.FacetGrid(TABLE, col="group")
    grid.map_dataframe(lambda data, **_: draw_subset(data, plt.gca(), **options))
    return grid.add_legend().figure


@pytest.mark.parametrize("options", [{}, {"palette": "viridis"}, {"palette": ["r", "g", "b"]}, {"step": 0.5}])
@pytest.mark.parametrize("draw", [draw_subplots, draw_facet_grid])
def test_subsets_in_shared_axes_keep_their_points_styles_and_titles(draw, options):
    figure, styles = draw(**options), {}
    figure.draw_without_rendering()
    for ax, (group, data) in zip(figure.axes, TABLE.groupby("group"), strict=True):
        assert ax.bbox.count_contains(ax.transData.transform(data[["x", "y"]])) == len(data)
        assert ax.get_title() == f"group = {group}"
        mesh = find_renderers([ax])[0].visible_scene.mesh
        assert mesh.xlim[0] <= ax.get_xlim()[0] + 1e-3 and ax.get_xlim()[1] - 1e-3 <= mesh.xlim[1]
        for name, style in get_class_styles(ax).items():
            assert styles.setdefault(name, style) == style
    colors, markers = zip(*styles.values(), strict=True)
    assert len(set(colors)) == len(set(markers)) == 3
    assert len({ax.get_aspect() for ax in figure.axes}) == 1


def test_explicit_colors_override_earlier_plots_and_are_inherited():
    _, axes = plt.subplots(1, 3)
    draw_subset(TABLE, axes[0])
    draw_subset(TABLE, axes[1], palette=["red", "lime", "blue"])
    draw_subset(TABLE[TABLE.name != "ant"], axes[2], colors={"cow": "black"})
    assert get_class_styles(axes[1])["ant"][0] == (1, 0, 0)
    assert [color for color, _ in get_class_styles(axes[2]).values()] == [(0, 1, 0), (0, 0, 0)]


def test_cleared_figure_starts_from_the_first_color():
    figure = plt.figure()
    first = get_class_styles(draw_subset(TABLE, figure.add_subplot()).ax)["ant"]
    figure.clear()
    assert (
        get_class_styles(kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, ax=figure.add_subplot()).ax)["cat"]
        == first
    )


def test_user_settings_are_kept_and_generated_text_is_replaced():
    _, ax = plt.subplots()
    ax.set(xlabel="mine", xlim=(-4, 4), aspect=2)
    ax.invert_yaxis()
    kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, ax=ax)
    draw_subset(TABLE, ax, k=3)
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("k = 3", "mine", "y")
    assert (ax.get_xlim(), ax.get_aspect(), ax.yaxis_inverted()) == ((-4, 4), 2, True)


def test_left_title_suppresses_the_default_but_not_an_explicit_title():
    _, axes = plt.subplots(1, 2)
    for ax, title in zip(axes, (None, "explicit"), strict=True):
        ax.set_title("(a)", loc="left")
        kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, ax=ax, title=title)
    assert [(ax.get_title("left"), ax.get_title()) for ax in axes] == [("(a)", ""), ("(a)", "explicit")]


def get_legend_styles(ax):
    return [
        (tuple(handle.get_markerfacecolor()), handle.get_marker())
        for handle in ax.get_legend().legend_handles
    ]


@pytest.mark.parametrize("draw", [kv.plot_regions, kv.plot_points])
def test_rebuilt_legends_keep_the_class_entries(draw):
    plot = draw(TABLE, "name", features=["x", "y"])
    expected = list(get_class_styles(plot.ax).values())
    sns.move_legend(plot.ax, "lower right")
    assert (get_legend_labels(plot), get_legend_styles(plot.ax)) == (list(CENTERS), expected)
    plot.ax.legend(["a", "b", "c"])
    assert get_legend_styles(plot.ax) == expected
    plot.ax.plot([0, 1], [0, 1], label="line")
    plot.ax.legend()
    assert get_legend_labels(plot) == [*CENTERS, "line"]


def test_rebuilt_legend_shows_names_literally_and_once():
    plot = kv.plot_points(FOUR_POINTS, ["_a", "_a", r"$\oops$", r"$\oops$"])
    kv.plot_regions(FOUR_POINTS, ["_a", "_a", r"$\oops$", r"$\oops$"], k=1, ax=plot.ax, hatch_ties=True)
    plot.ax.legend()
    plot.figure.draw_without_rendering()
    assert get_legend_labels(plot) == [r"\$\oops\$", "\N{ZERO WIDTH SPACE}_a", "tied vote"]


X = np.column_stack([np.arange(9.0), np.arange(9) % 2])
CATEGORICALS = {
    "pandas": pd.Series(pd.Categorical(np.repeat(LEVELS, 3), LEVELS, ordered=True)),
    "cut": pd.cut(pd.Series(X[:, 0]), 3, labels=LEVELS),
    "polars": pl.Series(np.repeat(LEVELS, 3), dtype=pl.Enum(LEVELS)),
}


@pytest.mark.parametrize("y", CATEGORICALS.values(), ids=CATEGORICALS)
def test_categories_fix_the_legend_order_and_the_styles(y):
    plot = kv.plot_regions(X, y, k=1, palette=["red", "lime", "blue"], resolution=32)
    assert get_legend_labels(plot) == LEVELS
    assert [color for color, _ in get_legend_styles(plot.ax)] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    full, subset = (get_class_styles(kv.plot_points(X[start:], y[start:]).ax) for start in (0, 3))
    assert subset == {name: full[name] for name in LEVELS[1:]}
    pairs = kv.plot_pairs(X, y, k=1, resolution=16)
    assert get_class_styles(pairs.ax) == full
    assert [text.get_text() for text in pairs.figure.legends[0].get_texts()] == LEVELS


def test_shade_of_an_external_model_is_labeled_as_a_probability():
    from sklearn.linear_model import LogisticRegression

    plot = kv.plot_regions(
        FOUR_POINTS,
        FOUR_LABELS,
        model=LogisticRegression().fit(FOUR_POINTS, FOUR_LABELS),
        shade=True,
        resolution=16,
    )
    assert get_legend_labels(plot)[2] == "probability 100%"
    assert "100% of the vote" in get_legend_labels(
        kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, shade=True, resolution=16)
    )


def test_lanes_and_confusion_matrix_follow_the_category_order():
    y = CATEGORICALS["pandas"]
    heights = kv.plot_regions(X[:, 0], y, k=1).renderer.scene.positions[::3, 1]
    assert heights[0] > heights[1] > heights[2]
    ax = kv.evaluate(X, y, k=1, test=(X[[0, 1, 4]], ["low", "low", "high"])).plot().ax
    assert [label.get_text() for label in ax.get_yticklabels()] == LEVELS
    assert [text.get_text() for text in ax.texts] == list("200000010")


def test_score_figures_keep_user_text_and_legend_entries():
    _, axes = plt.subplots(1, 2, subplot_kw={"title": "mine", "xlabel": "my label"})
    curve = kv.score_k(TABLE[["x", "y"]], TABLE.name, [1, 3]).plot(axes[0])
    kv.evaluate(TABLE[["x", "y"]], TABLE.name).plot(axes[1])
    assert {(ax.get_title(), ax.get_xlabel()) for ax in axes} == {("mine", "my label")}
    curve.ax.legend()
    assert get_legend_labels(curve)[:3] == ["validation", "training", "best k = 1 (0.0%)"]


def test_lazy_figures_keep_a_copy_of_the_test_set():
    def render_results(*, overwrite):
        test_X = np.array([[1.0, 0.5], [2.0, 0.5]])
        options = {"test": (test_X, ["cat", "dog"]), "resolution": 16}
        results = (
            kv.animate_k(FOUR_POINTS, FOUR_LABELS, [1], **options),
            kv.explain(FOUR_POINTS, FOUR_LABELS, [1, 1], k=1, **options),
        )
        test_X += 0.4 * overwrite
        return results[0].to_gif(), results[1].plot().to_bytes(dpi=40)

    assert render_results(overwrite=True) == render_results(overwrite=False)
