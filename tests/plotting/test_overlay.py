"""``fill=False``, several models in one Axes, and `plot.artists`."""

import numpy as np
import pytest
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgb

import knnviz as kv
from knnviz.plotting.colors import compute_lightness
from tests.plotting.helpers import get_colors_at, get_legend_labels, render_pixels

X = np.random.default_rng(0).normal(size=(30, 2))
Y = (X[:, 0] > 0).astype(int)


def overlay_models(*calls, X=X):
    plots, ax = [], None
    for options in calls:
        plots.append(kv.plot_regions(X, Y, ax=ax, **{"fill": False, "resolution": 32} | options))
        ax = plots[-1].ax
    return plots


def count_points(ax):
    return sum(len(artist.get_offsets()) for artist in ax.collections if not isinstance(artist, QuadMesh))


def test_unfilled_map_has_a_labeled_boundary_and_no_fill():
    [plot] = overlay_models({"k": 3})
    assert get_legend_labels(plot) == ["0", "1", "k = 3"]
    assert (get_colors_at(plot, [[X[:, 0].min(), X[:, 1].max()]]) == 255).all()
    assert "regions" not in plot.artists


@pytest.mark.parametrize("fill", [False, True, "hatch"])
@pytest.mark.parametrize("dark", [False, True])
def test_models_share_the_legend_the_points_and_the_title(fill, dark):
    plots = overlay_models({"k": 1, "fill": fill, "dark": dark}, {"k": 5}, {"k": 9})
    assert get_legend_labels(plots[0]) == ["0", "1", "k = 1", "k = 5", "k = 9"]
    assert sorted(plots[0].ax.get_legend_handles_labels()[1]) == get_legend_labels(plots[0])
    assert plots[0].ax.get_title() == "Decision boundaries"
    assert count_points(plots[0].ax) == len(X)
    assert plots[2].artists["points"] == plots[0].artists["points"]
    colors = [to_rgb(plot.artists["boundary"].get_color()) for plot in plots]
    assert np.diff(np.sort(compute_lightness(colors))).min() > 4
    assert len({repr(plot.renderer.get_boundary_style()["linestyle"]) for plot in plots}) == 3


def test_bayes_boundary_has_one_entry():
    options = {"bayes": lambda points: 0.5 + points[:, 0]}
    _, plot = overlay_models({"k": 1, **options}, {"k": 5, **options})
    assert get_legend_labels(plot) == ["0", "1", "k = 1", "k = 5", "Bayes boundary"]


def test_labels_are_unique_and_explicit_styles_are_not_reused():
    plots = overlay_models({"boundary_kws": {"color": "k", "ls": "--", "label": "mine"}}, {}, {})
    assert get_legend_labels(plots[0])[2:] == ["mine", "k = 5", "k = 5 (2)"]
    line = plots[1].artists["boundary"]
    assert line.get_linestyle() == "-"
    assert compute_lightness(to_rgb(line.get_color())) > 30


def test_later_calls_keep_the_options_of_the_first():
    options = {"title": "Mine", "class_names": ["b", "a"], "class_order": [1, 0], "scatter_kws": {"s": 16}}
    first, second = overlay_models({"k": 1, "markers": "x", **options}, {"k": 5})
    assert (second.ax.get_title(), get_legend_labels(second)[:2]) == ("Mine", ["b", "a"])
    assert second.artists["points"] == first.artists["points"]
    assert second.artists["legend"].legend_handles[0].get_marker() == "x"


def test_later_point_style_replaces_the_points():
    _, second = overlay_models({"k": 1}, {"k": 5, "scatter_kws": {"s": 9}})
    assert count_points(second.ax) == len(X)
    assert all(artist.get_sizes() == 9 for artist in second.artists["points"])


def test_only_different_points_are_added():
    ax = kv.plot_points(X, Y).ax
    kv.plot_regions(X[::-1], Y[::-1], ax=ax, fill=False, resolution=32)
    assert (count_points(ax), ax.get_title()) == (len(X), "k = 5")
    kv.plot_regions(X + 0.1, Y, ax=ax, fill=False, resolution=32)
    assert count_points(ax) == 2 * len(X)


def test_projections_must_match_and_share_one_caption():
    wide = np.column_stack([X, 5 * X[::-1, 0] + 1])
    first, second = overlay_models({"k": 1, "view": "pca"}, {"k": 9, "view": "pca"}, X=wide)
    assert [text for text in second.ax.texts if text.get_text()] == [second.renderer.caption]
    with pytest.raises(kv.InputError, match="same projection"):
        kv.plot_regions(wide, Y, ax=first.ax, fill=False, view="pca", scale="standard", resolution=32)


def test_artists_stay_valid_after_a_zoom():
    plot = kv.plot_regions(X, Y, k=2, hatch_ties=True, misclassified=True, test=(X + 0.1, Y), resolution=32)
    artists = plot.artists
    assert set(artists) == {"regions", "boundary", "points", "test", "legend", "hatch_ties", "misclassified"}
    artists["boundary"].set_color("red")
    plot.ax.set(xlim=(-0.5, 0.5), ylim=(-0.5, 0.5))
    render_pixels(plot)
    assert artists["boundary"].get_color() == "red"
    assert np.nanmax(np.abs(artists["boundary"].get_xydata())) <= 0.51
    for name, value in artists.items():
        assert all(artist.axes is plot.ax for artist in (value if isinstance(value, list) else [value])), name


def test_artists_of_a_regression():
    assert set(kv.plot_regression(X[:, 0], X[:, 1]).artists) == {"curve", "points", "legend"}
    assert set(kv.plot_regression(X, X[:, 1], resolution=32).artists) == {"regions", "points", "colorbar"}
