"""Several regression curves in one Axes, and `boundary_kws` for a curve."""

import numpy as np
import pytest
from matplotlib.colors import same_color, to_hex

import knnviz as kv
from tests.plotting.helpers import assert_text_fits, get_legend_labels

X = np.linspace(0, 5, 20)
Y = np.sin(X)


def overlay_curves(*calls):
    plots, ax = [], None
    for options in calls:
        plots.append(kv.plot_regression(X, Y, ax=ax, resolution=32, **options))
        ax = plots[-1].ax
    return plots


def test_curves_share_the_legend_the_points_and_the_title():
    plots = overlay_curves({"k": 1}, {"k": 5}, {"k": 9, "points": False})
    ax, curves = plots[0].ax, [plot.artists["curve"] for plot in plots]
    assert get_legend_labels(plots[0]) == ["k = 1", "k = 5", "k = 9", "training point"]
    assert sorted(ax.get_legend_handles_labels()[1]) == get_legend_labels(plots[0])
    assert ax.get_title() == "Regression curves"
    assert sum(len(artist.get_offsets()) for artist in ax.collections) == len(X)
    assert plots[1].artists["points"] == plots[0].artists["points"]
    colors = [to_hex(curve.get_color()) for curve in curves]
    assert len(set(colors)) == 3
    assert [to_hex(handle.get_color()) for handle in ax.get_legend().legend_handles[:3]] == colors
    assert [curve.is_dashed() for curve in curves] == [False, True, True]
    assert_text_fits(ax.figure)


def test_later_curve_inherits_the_title_and_the_point_color():
    plots = overlay_curves({"title": "Sine", "palette": ["gray", "red"]}, {}, {"palette": ["gray", "green"]})
    assert plots[0].ax.get_title() == "Sine"
    assert get_legend_labels(plots[0])[:3] == ["k = 5", "k = 5 (2)", "k = 5 (3)"]
    assert plots[2].artists["points"] == plots[0].artists["points"]
    assert not same_color(plots[1].artists["curve"].get_color(), "red")
    assert same_color(plots[2].artists["curve"].get_color(), "green")


def test_boundary_kws_style_the_curve_and_its_entry():
    [plot] = overlay_curves({"boundary_kws": {"c": "red", "lw": 3, "ls": "--", "label": "fit"}})
    plot.ax.set_xlim(1, 2)
    assert "regions" not in plot.artists
    assert get_legend_labels(plot) == ["fit", "training point"]
    for line in (plot.artists["curve"], plot.artists["legend"].legend_handles[0]):
        assert (line.get_color(), line.get_linestyle()) == ("red", "--")
    assert plot.artists["curve"].get_linewidth() == 3


def test_boundary_kws_style_the_curves_of_a_comparison():
    comparison = kv.compare(X, Y, k=[1, 3], boundary_kws={"color": "red"}, scores=False, resolution=16)
    assert [artists["curve"].get_color() for artists in comparison.artists] == ["red", "red"]


def test_surface_refuses_boundary_kws():
    with pytest.raises(kv.InputError, match="a surface has none"):
        kv.plot_regression(np.c_[X, Y], Y, boundary_kws={"color": "red"}, resolution=16)
