"""Text fits every type of figure at any size, by bounding boxes."""

import pickle
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.ticker import MaxNLocator
from PIL import Image

import knnviz as kv
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from tests.plotting.helpers import assert_text_fits, get_panel_area_fraction

IRIS = kv.datasets.iris()
COLUMN = (3.3, 2.6)


def create_classes(class_count, name="class {}"):
    X, _ = kv.datasets.blobs(class_count, 8)
    return X, np.repeat([name.format(index) for index in range(class_count)], 8)


def plot_iris(**options):
    return kv.plot_regions(*IRIS, features=[0, 1], resolution=16, **options)


def compare_iris(**options):
    return kv.compare(*IRIS, features=[0, 1], k=[1, 3, 5, 15, 30, 60], resolution=16, **options)


FIGURES = {  # The function, and the minimum fraction of the area for the panels.
    "map": (plot_iris, 0.45),
    "caption": (lambda **options: kv.plot_regions(*IRIS, view="pca", resolution=16, **options), 0.4),
    "surface": (lambda **options: kv.plot_regression(*kv.datasets.hills(), resolution=16, **options), 0.45),
    "panels": (compare_iris, 0.38),
    "pairs": (lambda **options: kv.plot_pairs(*IRIS, features=[0, 1, 2], resolution=16, **options), 0.25),
    "curve": (lambda **options: kv.score_k(*IRIS).plot(**options), 0.5),
    "confusion": (lambda **options: kv.evaluate(*IRIS).plot(**options), 0.3),
    "explanation": (lambda **options: kv.explain(*kv.datasets.pens(), (3, 7), k=3).plot(**options), 0.12),
}


@pytest.mark.parametrize(("figsize", "context"), [(COLUMN, None), ((6, 4), "poster"), ((16, 12), "poster")])
@pytest.mark.parametrize("name", FIGURES)
def test_text_fits_and_panels_keep_their_area(name, figsize, context):
    create_plot, min_area_fraction = FIGURES[name]
    plot = create_plot(figsize=figsize, context=context)
    assert_text_fits(plot.figure)
    assert get_panel_area_fraction(plot.figure) > min_area_fraction
    assert tuple(plot.figure.get_size_inches()) == figsize
    assert name == "explanation" or plot.ax.xaxis.label.get_fontsize() >= MIN_FONT_SIZE


@pytest.mark.parametrize(
    ("class_count", "name", "figsize", "context"),
    [
        (2, "a very long class name that needs two lines {}", COLUMN, "poster"),
        (8, "class {}", COLUMN, "talk"),
        (24, "class {}", COLUMN, "paper"),
        (20, "a rather long class name {}", (6, 4), "poster"),
    ],
)
def test_many_classes_and_long_names_fit(class_count, name, figsize, context):
    X, y = create_classes(class_count, name)
    options = {"figsize": figsize, "context": context}
    assert_text_fits(kv.plot_regions(X, y, resolution=16, **options).figure)
    assert_text_fits(kv.evaluate(X, y).plot(**options).figure)


@pytest.mark.parametrize("dpi", [72, 300])
def test_saved_file_has_the_size_of_figsize_and_a_blank_border(dpi):
    file = BytesIO()
    compare_iris(figsize=(3.5, 2.5)).figure.savefig(file, dpi=dpi)
    pixels = np.asarray(Image.open(file).convert("L"))
    assert pixels.shape == (2.5 * dpi, 3.5 * dpi)
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255


def test_resizing_refits_the_text_and_restores_it():
    plot = plot_iris(title="A title that is much too long for one line in a narrow column")
    legend, size = plot.ax.get_legend(), plot.figure.get_size_inches()
    plot.figure.set_size_inches(COLUMN)
    assert_text_fits(plot.figure)
    assert legend.get_window_extent().y1 < plot.ax.bbox.y0
    assert "\n" in plot.ax.get_title() and plot.ax.xaxis.label.get_fontsize() < 10
    plot.figure.set_size_inches(size + 0.5)
    assert_text_fits(plot.figure)
    assert plot.ax.get_legend() is legend
    assert "\n" not in plot.ax.get_title()
    assert plot.ax.xaxis.label.get_fontsize() == pytest.approx(legend.get_texts()[0].get_fontsize()) == 10


def test_panels_wrap_to_the_shape_of_the_figure():
    plot = compare_iris(figsize=(3.3, 5))
    assert plot.ax.get_gridspec().get_geometry() == (3, 2)
    plot.figure.set_size_inches(14, 2.4)
    assert_text_fits(plot.figure)
    assert plot.ax.get_gridspec().get_geometry() == (1, 6)
    assert sum(ax.yaxis.label.get_visible() for ax in plot.figure.axes) == 1


def test_font_size_of_rcparams_is_kept_at_column_width():
    with plt.rc_context({"font.size": 9}):
        plot = plot_iris(figsize=COLUMN)
    assert_text_fits(plot.figure)
    assert plot.ax.xaxis.label.get_fontsize() == 9


def test_overlapping_ticks_thin_out_until_there_is_space():
    X, y = kv.datasets.blobs()
    plot = kv.plot_regions(X * 1000 + 100_000, y, resolution=16, aspect="auto", figsize=COLUMN)
    plot.ax.xaxis.set_major_locator(locator := MaxNLocator(15))
    assert_text_fits(plot.figure)
    assert 2 <= len(plot.ax.get_xticks()) < len(locator()) / 2
    plot.figure.set_size_inches(16, 4)
    assert_text_fits(plot.figure)
    assert plot.ax.xaxis.get_major_locator() is locator


@pytest.mark.parametrize("create_plot", [plot_iris, compare_iris])
def test_user_additions_are_laid_out(create_plot):
    plot = create_plot()
    plot.figure.suptitle("A title\nof two lines")
    plot.ax.set_ylabel("$x_2$\nin cm")
    assert_text_fits(plot.figure)
    plot.figure.colorbar(plt.cm.ScalarMappable(), ax=plot.figure.axes)
    assert_text_fits(plot.figure)


def test_layout_is_repeatable_and_picklable():
    plot = plot_iris(figsize=COLUMN)
    assert plot.to_bytes("svg") == plot.to_bytes("svg")
    copy = pickle.loads(pickle.dumps(plot.figure))
    copy.set_size_inches(5, 4)
    assert_text_fits(copy)


def test_title_and_label_avoid_the_factor_of_the_ticks():
    X, y = kv.datasets.blobs()
    X.columns = ["mean radius of the nucleus in micrometers", "area"]
    plot = kv.plot_regions(X * 1e8, y, resolution=16, figsize=COLUMN, title="A title as wide as the axes are")
    assert_text_fits(plot.figure)
    assert plot.ax.xaxis.offsetText.get_text() == plot.ax.yaxis.offsetText.get_text() == "1e8"
