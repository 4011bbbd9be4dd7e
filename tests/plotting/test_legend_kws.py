"""The option `legend_kws`."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

import knnviz as kv
from tests.plotting.helpers import assert_text_fits, contains_box

IRIS = kv.datasets.iris()
FIGURES = {
    "map": lambda **options: kv.plot_regions(*IRIS, features=[0, 1], resolution=16, **options),
    "curve": lambda **options: kv.plot_regression(np.arange(9), np.arange(9.0), resolution=16, **options),
    "panels": lambda **options: kv.compare(*IRIS, features=[0, 1], k=[1, 5], resolution=16, **options),
    "pairs": lambda **options: kv.plot_pairs(*IRIS, features=[0, 1], resolution=16, **options),
}


def get_legend(plot):
    return plot.ax.get_legend() or plot.figure.legends[0]


@pytest.mark.parametrize("name", FIGURES)
def test_keywords_apply_and_survive_a_layout(name):
    legend_kws = {"title": "$a$ kind", "fontsize": 7, "ncol": 2, "frameon": True, "labelcolor": "red"}
    plot = FIGURES[name](legend_kws=legend_kws | {"loc": "outside lower center"}, figsize=(3.3, 2.6))
    assert_text_fits(plot.figure)
    legend = get_legend(plot)
    assert (legend.get_title().get_text(), legend.get_frame_on()) == ("$a$ kind", True)
    assert {(text.get_fontsize(), to_hex(text.get_color())) for text in legend.get_texts()} == {
        (7, "#ff0000")
    }
    assert len({round(text.get_window_extent().x0) for text in legend.get_texts()}) == 2
    assert legend.get_window_extent().y1 < plot.ax.bbox.y0


@pytest.mark.parametrize("name", FIGURES)
def test_inside_legend_has_a_backing_and_takes_no_space(name):
    plot = FIGURES[name](legend_kws={"loc": "upper left"})
    assert_text_fits(plot.figure)
    legend = get_legend(plot)
    assert contains_box(plot.ax.bbox, legend.get_window_extent())
    assert legend.get_frame_on() and legend.get_frame().get_alpha() > 0.8
    assert plot.figure.get_size_inches() == pytest.approx(
        FIGURES[name](legend=False).figure.get_size_inches()
    )


@pytest.mark.parametrize("name", FIGURES)
def test_anchored_legend_gets_space(name):
    plot = FIGURES[name](legend_kws={"loc": "center left", "bbox_to_anchor": (1.02, 0.5)})
    assert_text_fits(plot.figure)
    assert get_legend(plot).get_window_extent().x0 > max(ax.bbox.x1 for ax in plot.figure.axes)


def test_inside_legend_leaves_the_position_of_user_axes_unchanged():
    ax = plt.figure().add_subplot()
    bounds = ax.get_position(original=True).bounds
    FIGURES["map"](ax=ax, legend_kws={"loc": "best"})
    assert ax.get_position(original=True).bounds == bounds


def test_legend_that_the_user_moves_stays_there():
    plot = FIGURES["map"]()
    plot.ax.get_legend().set(bbox_to_anchor=(0, 0, 1, 1), loc="lower right")
    assert_text_fits(plot.figure)
    assert contains_box(plot.ax.bbox.padded(1), plot.ax.get_legend().get_window_extent())


def test_colorbar_takes_a_title_and_refuses_a_location():
    plot = kv.plot_regression(*kv.datasets.hills(), resolution=16, legend_kws={"title": "m"})
    assert plot.renderer.colorbar.ax.get_ylabel() == "m"
    with pytest.raises(kv.InputError, match="only 'title' and 'fontsize'; got 'loc'"):
        kv.plot_regression(*kv.datasets.hills(), resolution=16, legend_kws={"loc": "best"})


@pytest.mark.parametrize(
    ("legend_kws", "message"),
    [
        ({"framon": True}, "no key 'framon'; did you mean 'frameon'"),
        ({"labels": ["a"]}, "use class_names"),
        ({"loc": "top"}, "invalid value: 'top'"),
        ({"loc": "outside upper center"}, "an outside loc"),
        ({"ncols": 0}, "positive integer; got 0"),
        ({"fontsize": "huge"}, "invalid value"),
        ("upper left", "must be a dict"),
    ],
)
def test_invalid_keywords_raise(legend_kws, message):
    with pytest.raises(kv.InputError, match=message) as error:
        FIGURES["map"](legend_kws=legend_kws)
    assert (error.value.parameter, plt.get_fignums()) == ("legend_kws", [])


@pytest.mark.parametrize("name", FIGURES)
def test_keywords_without_a_legend_raise(name):
    with pytest.raises(kv.InputError, match="requires a legend"):
        FIGURES[name](legend=False, legend_kws={"ncols": 2})
    assert not plt.get_fignums()
