"""Calls that matplotlib's users make out of habit, on knnviz's figures and on their own."""

import pickle
import shutil
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text

import knnviz as kv
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from tests.plotting.helpers import assert_text_fits

IRIS = kv.datasets.iris()
OPTIONS = {"features": [0, 1], "resolution": 16}
FIGURES = {
    "map": lambda: kv.plot_regions(*IRIS, view="pca", resolution=16).figure,
    "comparison": lambda: kv.compare(*IRIS, k=[1, 5], **OPTIONS).figure,
    "probabilities": lambda: kv.plot_probabilities(*IRIS, figsize=(3.3, 2.6), **OPTIONS).figure,
    "pairs": lambda: kv.plot_pairs(*IRIS, **OPTIONS).figure,
    "explanation": lambda: kv.explain(*kv.datasets.moons(20), [0, 0]).plot().figure,
    "explorer": lambda: kv.explore(*IRIS, show=False, **OPTIONS).figure,
}


def get_axes_boxes(figure):
    figure.draw_without_rendering()
    return np.array([ax.bbox.get_points() for ax in figure.axes])


@pytest.mark.parametrize("name", FIGURES)
def test_tight_layout_keeps_the_engine_and_the_positions(name):
    figure = FIGURES[name]()
    engine, expected_boxes = figure.get_layout_engine(), get_axes_boxes(figure)
    plt.tight_layout()
    assert plt.gcf() is figure and figure.get_layout_engine() is engine
    assert get_axes_boxes(figure) == pytest.approx(expected_boxes, abs=2)


def test_tight_layout_of_an_unpickled_figure_applies_rect():
    figure = pickle.loads(pickle.dumps(FIGURES["comparison"]()))
    figure.tight_layout(pad=0.5, rect=(0.2, 0, 0.9, 1))
    assert_text_fits(figure)
    box = figure.get_tightbbox()
    assert 0.2 <= box.x0 / figure.get_figwidth() < box.x1 / figure.get_figwidth() <= 0.9


@pytest.mark.parametrize("figsize", [None, (8, 4)])
def test_footnote_is_below_an_anchored_legend_at_a_legible_size(figsize):
    legend_kws = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.25), "ncols": 4}
    plot = kv.compare(*IRIS, k=[1, 5], legend_kws=legend_kws, figsize=figsize, **OPTIONS)
    assert_text_fits(plot.figure)
    assert plot.ax.xaxis.label.get_fontsize() >= (7 if figsize else 10)


def test_overlap_that_no_font_size_removes_leaves_text_legible():
    plot = kv.plot_regions(*IRIS, figsize=(5, 4), **OPTIONS)
    plot.ax.set_xticks([5, 5.001])
    plot.figure.draw_without_rendering()
    assert plot.ax.xaxis.label.get_fontsize() > MIN_FONT_SIZE + 1


@pytest.mark.parametrize(
    ("location", "pad", "loc"), [("right", 0.05, "outside right"), ("bottom", 0.2, "outside lower center")]
)
def test_legend_avoids_a_colorbar_in_a_user_figure(location, pad, loc):
    figure, ax = plt.subplots()
    kv.plot_regions(*IRIS, ax=ax, legend_kws={"loc": loc}, **OPTIONS)
    colorbar = figure.colorbar(ax.scatter([5, 6], [3, 3], c=[0, 5000]), location=location, pad=pad)
    assert_text_fits(figure)
    colorbar.remove()
    assert_text_fits(figure)


def test_text_in_a_user_figure_has_the_generic_font_family():
    figure, ax = plt.subplots()
    kv.plot_regions(*IRIS, view="pca", resolution=16, ax=ax)
    assert {text.get_fontfamily()[0] for text in figure.findobj(Text)} == {"sans-serif"}


@pytest.mark.skipif(not shutil.which("xelatex"), reason="PGF output measures text with xelatex")
def test_pgf_of_a_user_figure_selects_no_font():
    figure, ax = plt.subplots()
    kv.plot_regions(*IRIS, view="pca", resolution=16, ax=ax)
    figure.savefig(output := BytesIO(), format="pgf")
    body = output.getvalue().partition(b"\\begingroup")[2]  # The header's comments suggest a preamble.
    assert b"setosa" in body and b"setmainfont" not in body


@pytest.mark.parametrize("width", [8.5, 9, 9.5, 10])
def test_explorer_caption_fits_at_another_dpi(width):
    explorer = kv.explore(*IRIS, show=False, view="slice", scale="standard", figsize=(width, 6.4), **OPTIONS)
    for dpi in (72, 90, 100):
        explorer.figure.set_dpi(dpi)
        explorer.figure.draw_without_rendering()
        assert explorer.event_handler.renderer.caption.get_window_extent().x1 < explorer.figure.bbox.x1
