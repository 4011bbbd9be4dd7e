"""Rings and crosses on dense data."""

import logging

import numpy as np
import pytest
from matplotlib.figure import Figure

import knnviz as kv
from knnviz.plotting.layers.mark_collection import MarkCollection
from tests.plotting.helpers import render_pixels

RING_STYLE = {"marker": "o", "s": 100, "facecolor": "none", "edgecolor": "black", "linewidth": 1}


def plot_noise(row_count, option, **options):
    """Plot random labels, so that about 40% of the points are marked."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 2 if option == "misclassified" else 8))
    view = None if option == "misclassified" else "pca"
    return kv.plot_regions(
        X,
        rng.integers(2, size=row_count),
        k=15,
        view=view,
        resolution=8,
        boundary=False,
        **{option: True},
        **options,
    )


def get_center_brightness(plot):
    """Return the largest RGB component of each pixel within 0.75 of the origin."""
    plot.figure.set_dpi(200)
    image = render_pixels(plot)[::-1]
    (left, bottom), (right, top) = plot.ax.transData.transform([[-0.75] * 2, [0.75] * 2]).astype(int)
    return image[bottom:top, left:right].max(axis=2)


@pytest.mark.parametrize("figsize", [(3.3, 3), None])
@pytest.mark.parametrize(
    ("option", "row_count"), [("misclassified", 1_250), ("misclassified", 20_000), ("disagreement", 1_600)]
)
def test_dense_marks_are_visible_but_leave_few_dark_pixels(option, row_count, figsize):
    plot = plot_noise(row_count, option, figsize=figsize)
    [marks], scene = plot.renderer.mark_artists, plot.renderer.scene
    is_marked = scene.misclassified if option == "misclassified" else scene.disagrees
    assert sorted(marks.get_offsets().tolist()) == sorted(scene.positions[is_marked].tolist())
    brightness = get_center_brightness(plot)
    assert (brightness < 80).mean() < 0.25  # With the full style for every mark, from 0.53 to 1.
    marks.set_visible(False)
    assert 0.55 < brightness.mean() / get_center_brightness(plot).mean() < 0.95


def create_cluster_and_outlier():
    ax = Figure().add_subplot(xlim=(-1, 11), ylim=(-1, 11))
    positions = np.vstack([np.random.default_rng(0).random((300, 2)), [[10, 10]]])
    return ax, MarkCollection(ax, positions, RING_STYLE)


def test_isolated_mark_keeps_its_style_and_a_zoom_restores_the_others():
    ax, marks = create_cluster_and_outlier()
    styles = np.column_stack(marks.compute_styles())
    assert styles[-1].tolist() == [10, 1, 1]
    assert (styles[:-1] < styles[-1]).all()
    x, y = marks.get_offsets()[150]
    ax.set(xlim=(x + 0.01, x - 0.01), ylim=(y - 0.01, y + 0.01))
    assert np.column_stack(marks.compute_styles())[150].tolist() == [10, 1, 1]


def test_styles_do_not_depend_on_the_dpi():
    ax, marks = create_cluster_and_outlier()
    expected = marks.compute_styles()
    ax.figure.set_dpi(600)
    np.testing.assert_allclose(marks.compute_styles(), expected)


def test_coincident_marks_are_one_mark_of_full_style():
    marks = MarkCollection(Figure().add_subplot(), np.full((500, 2), 0.5), RING_STYLE)
    assert np.column_stack(marks.compute_styles()).tolist() == [[10, 1, 1]]


def test_draw_changes_no_property_and_uses_no_alpha_in_postscript(tmp_path, caplog):
    ax, marks = create_cluster_and_outlier()
    with caplog.at_level(logging.WARNING):
        ax.figure.savefig(tmp_path / "marks.eps")
    assert not caplog.records
    assert (marks.get_sizes().tolist(), list(marks.get_linewidth()), marks.stale) == ([100], [1], False)
