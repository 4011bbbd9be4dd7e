from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
import pytest

import knnviz as kv
from knnviz.mesh.scene import Scene
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.plot import Plot
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.style import PlotStyle
from tests.plotting.helpers import get_legend_labels, render_pixels
from tests.scenes import create_scene

CAPTION = "A plane through 64 features, which agrees with the real model on 52% of the points, each left out."


class LowAgreementScene(Scene):
    """A stub of a projection that has low agreement with the model."""

    caption = CAPTION
    has_low_agreement = True
    disagrees = property(lambda self: np.arange(len(self.data)) < 3)


def create_blob_scene(classes=3, name="class {}", stretch=(1, 1), scene_class=Scene):
    X, _ = kv.datasets.blobs(classes, 4)
    y = np.repeat([name.format(n) for n in range(classes)], 4)
    scene = create_scene(X.values * stretch, y, k=1, resolution=16, quiet=True)
    return scene_class(*(getattr(scene, field.name) for field in fields(scene)))


def contains_box(outer, inner):
    return outer.contains(*inner.p0) and outer.contains(*inner.p1)


def assert_no_clipping_or_overlap(renderer, other_axes=()):
    ax = renderer.ax
    render_pixels(Plot(ax))
    figure_box, legend = ax.figure.figure.bbox.padded(1), ax.get_legend().get_window_extent()
    tight_box = ax.get_tightbbox()
    assert contains_box(figure_box, tight_box)
    texts = [ax.xaxis.label, *([renderer.caption] if renderer.caption else [])]
    boxes = [ax.bbox, *(text.get_window_extent() for text in texts)]
    assert not legend.count_overlaps([*boxes, *(other.get_tightbbox() for other in other_axes)])


@pytest.mark.parametrize(
    "plot_style", [PlotStyle(), PlotStyle(figsize=(6, 6)), PlotStyle(context="poster", shade=True)]
)
@pytest.mark.parametrize(
    "data",
    [
        {},
        {"classes": 60},
        {"name": "a long name " * 9 + "{}"},
        {"stretch": (1, 2.5), "scene_class": LowAgreementScene},
        {"scene_class": LowAgreementScene},
    ],
)
def test_nothing_is_clipped_or_overlapped(data, plot_style):
    with prepare_axes(plot_style) as ax:
        renderer = ClassificationRenderer(ax, create_blob_scene(**data), plot_style)
    assert_no_clipping_or_overlap(renderer)


@pytest.mark.parametrize("layout", [None, "constrained", "tight", "tight afterwards"])
@pytest.mark.parametrize(
    ("grid", "size", "scene_class"),
    [((1, 1), None, LowAgreementScene), ((2, 2), (8, 7), Scene), ((1, 3), (12, 4), LowAgreementScene)],
)
def test_legend_does_not_overlap_neighboring_axes(grid, size, scene_class, layout):
    figure, _ = plt.subplots(*grid, figsize=size, layout=None if layout == "tight afterwards" else layout)
    renderers = [
        ClassificationRenderer(ax, create_blob_scene(scene_class=scene_class), PlotStyle())
        for ax in figure.axes
    ]
    if layout == "tight afterwards":
        figure.tight_layout()
    for renderer in renderers:
        assert_no_clipping_or_overlap(renderer, [ax for ax in figure.axes if ax is not renderer.ax])


@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_points])
def test_ax_is_used_and_other_axes_are_unchanged(function):
    figure = plt.figure(figsize=(9, 4))
    left, right = (subfigure.subplots() for subfigure in figure.subfigures(1, 2))
    original_bounds = right.get_position().bounds
    plot = function(*kv.datasets.blobs(), resolution=16, ax=left)
    assert (plot.ax, plot.figure, len(plt.get_fignums())) == (left, figure, 1)
    assert (right.get_position().bounds, right.has_data(), *figure.get_size_inches()) == (
        original_bounds,
        False,
        9,
        4,
    )
    assert_no_clipping_or_overlap(plot.renderer, [right])


def test_low_agreement_adds_a_caption_and_crosses():
    scene = create_blob_scene(scene_class=LowAgreementScene)
    renderer = ClassificationRenderer(plt.gca(), scene, PlotStyle())
    assert renderer.caption.get_text().split() == CAPTION.split()
    assert sorted(renderer.mark_artists[0].get_offsets().tolist()) == sorted(scene.positions[:3].tolist())
    assert get_legend_labels(renderer)[-1] == "map disagrees"
    assert not ClassificationRenderer(plt.figure().gca(), scene, PlotStyle(disagreement=False)).mark_artists


def draw_embedding(X, y):
    return kv.plot_regions(np.c_[X, X], y, view=np.asarray(X), resolution=64).renderer


def test_embedding_of_many_classes_gets_region_labels():
    renderer = draw_embedding(*kv.datasets.blobs(6, 10, spread=0.05))
    assert (len(renderer.labels), renderer.ax.get_legend(), len(renderer.ax.get_xticks())) == (6, None, 0)


def test_embedding_gets_a_legend_if_a_region_label_does_not_fit():
    X, y = kv.datasets.blobs(6, 10, spread=0.05)
    y[0] = "rare"
    renderer = draw_embedding(X, y)
    assert (get_legend_labels(renderer), list(renderer.ax.texts)) == ([*"ABCDEF", "rare"], [renderer.caption])


@pytest.mark.parametrize(("grid", "size"), [((1, 2), (7, 3)), ((2, 2), (8, 7))])
def test_constrained_layout_clips_nothing_around_axes_of_equal_aspect(grid, size):
    figure, axes = plt.subplots(*grid, figsize=size, layout="constrained")
    for ax in axes.flat:
        kv.plot_regions(*kv.datasets.iris(), features=[0, 1], resolution=16, ax=ax)
    figure.draw_without_rendering()
    for ax in axes.flat:
        artists = [ax.title, ax.xaxis.label, ax.yaxis.label, ax.get_legend()]
        assert all(contains_box(figure.bbox, artist.get_window_extent()) for artist in artists)


IRIS = kv.datasets.iris()
FIGURES = {
    "map": lambda: kv.plot_regions(*IRIS, resolution=16),
    "surface": lambda: kv.plot_regression(*kv.datasets.hills(), resolution=16),
    "panels": lambda: kv.compare(*IRIS, k=[1, 5], resolution=16, title="Two"),
    "pairs": lambda: kv.plot_pairs(*IRIS, features=[0, 1], resolution=16),
    "curve": lambda: kv.score_k(*IRIS).plot(),
    "confusion": lambda: kv.evaluate(*IRIS).plot(),
    "explanation": lambda: kv.explain(*kv.datasets.pens(), (3, 7), k=3).plot(),
    "thumbnails": lambda: kv.explain(*kv.datasets.digits(), row=0).plot(caption=False),
}


@pytest.mark.parametrize("name", FIGURES)
def test_tight_bounding_box_contains_all_text(name):
    figure = FIGURES[name]().figure
    figure.draw_without_rendering()
    crop = figure.get_tightbbox().padded(0.02).transformed(figure.dpi_scale_trans)
    artists = [
        *figure.texts,
        *figure.legends,
        *(text for ax in figure.axes for text in (ax.title, *ax.texts)),
    ]
    boxes = [artist.get_window_extent() for artist in artists]
    assert all(contains_box(crop, box) for box in boxes if box.width and box.height > 1)
