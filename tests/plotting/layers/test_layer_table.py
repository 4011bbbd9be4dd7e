"""A layer needs only its functions, a row in `LAYERS` and a field of `PlotStyle`."""

import inspect
from dataclasses import dataclass, fields
from pkgutil import resolve_name

import numpy as np
import pytest
from matplotlib.lines import Line2D

import knnviz as kv
from knnviz.plotting import layers
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layers import LAYERS, Layer
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.plot import Plot
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, find_artist, get_colors_at, get_legend_labels
from tests.scenes import create_scene

RED = [255, 0, 0]


@dataclass(frozen=True, eq=False)
class CenterStyle(PlotStyle):
    center: bool = False


def get_center(ax):
    return np.mean(ax.get_xlim()), np.mean(ax.get_ylim())


def draw_center_line(renderer):
    x, y = get_center(renderer.ax)
    return [renderer.ax.add_artist(Line2D([x], [y], marker="s", color="red", zorder=3, gid="center"))]


def draw_center_collection(renderer):
    return [renderer.ax.scatter(*get_center(renderer.ax), color="red", zorder=3, gid="center")]


def create_center_entries(renderer):
    return [LegendEntry(Line2D([], [], marker="s", color="red"), "center")]


@pytest.fixture
def register_layer(monkeypatch):
    def register_center_layer(draw=draw_center_line, **layer_fields):
        names = {"draw": f"{__name__}:{draw.__name__}", "legend": f"{__name__}:create_center_entries"}
        monkeypatch.setattr(layers, "LAYERS", (*LAYERS, Layer("center", **names, **layer_fields)))

    return register_center_layer


def create_renderer(plot_style, *, regions=True):
    scene = create_scene(FOUR_POINTS, FOUR_LABELS, k=1, resolution=16)
    with prepare_axes(plot_style) as ax:
        return ClassificationRenderer(ax, scene, plot_style, regions=regions)


def is_center_drawn(ax):
    plot, center = Plot(ax), get_center(ax)
    return get_colors_at(plot, [center])[0].tolist() == RED


@pytest.mark.parametrize("draw", [draw_center_line, draw_center_collection])
@pytest.mark.parametrize("redraw_on", ["viewport", "scene_or_viewport"])
def test_registered_layer_is_drawn_listed_in_the_legend_and_redrawn_on_zoom(register_layer, draw, redraw_on):
    register_layer(draw, redraw_on=redraw_on)
    renderer = create_renderer(CenterStyle(center=True, hatch_ties=True))
    assert is_center_drawn(renderer.ax)
    assert get_legend_labels(renderer) == ["cat", "dog", "tied vote", "center"]
    child_count = len(renderer.ax.get_children())
    for xlim in [(2, 3), (0, 1)]:
        renderer.ax.set_xlim(xlim)
        assert is_center_drawn(renderer.ax)
    renderer.set_scene(renderer.scene.with_k(3))
    assert len(renderer.ax.get_children()) == child_count


@pytest.mark.parametrize(
    ("redraw_on", "expected"), [("scene", True), ("scene_or_viewport", True), ("viewport", False)]
)
def test_new_scene_replaces_only_the_layers_that_depend_on_it(register_layer, redraw_on, expected):
    register_layer(redraw_on=redraw_on)
    renderer = create_renderer(CenterStyle(center=True))
    original = find_artist(renderer, "center")
    renderer.set_scene(renderer.scene.with_k(3))
    assert (find_artist(renderer, "center") is not original) == expected
    assert (find_artist(renderer, "center") in renderer.animated_artists) == expected


def test_new_scene_after_a_zoom_updates_the_viewport_layers(register_layer):
    register_layer(redraw_on="viewport")
    renderer = create_renderer(CenterStyle(center=True))
    renderer.ax.set_xlim(2, 3)
    renderer.set_scene(renderer.scene)
    assert is_center_drawn(renderer.ax)


def test_layer_is_omitted_if_its_option_is_off_or_it_lacks_a_model(register_layer):
    register_layer(needs_model=True)
    for renderer in create_renderer(CenterStyle()), create_renderer(CenterStyle(center=True), regions=False):
        assert not is_center_drawn(renderer.ax)
        assert get_legend_labels(renderer) == ["cat", "dog"]


def test_regression_draws_a_layer_unless_it_is_for_classification_only(register_layer):
    scene, plot_style = (
        kv.plot_regression([0, 1, 2], [1.0, 3, 7], k=1).renderer.scene,
        CenterStyle(center=True),
    )
    register_layer()
    with prepare_axes(plot_style) as ax:
        assert get_legend_labels(RegressionRenderer(ax, scene, plot_style))[-1] == "center"
    assert is_center_drawn(ax)
    register_layer(classification_only=True)
    with pytest.raises(kv.InputError, match="center= shows classes"):
        RegressionRenderer(ax, scene, plot_style)


def test_boolean_field_of_a_new_layer_is_validated():
    with pytest.raises(kv.InputError, match="center must be one of True, False; got 'yes'"):
        CenterStyle(center="yes")


@pytest.mark.parametrize("row", LAYERS, ids=lambda row: row.option)
def test_row_names_existing_functions_and_a_documented_option(row):
    assert all(callable(resolve_name(name)) for name in (row.draw, row.legend, row.condition) if name)
    assert row.option in {field.name for field in fields(PlotStyle)}
    assert row.option in inspect.signature(kv.plot_regions).parameters
    assert f"\n{row.option} : " in kv.plot_regions.__doc__


def test_legend_order_is_classes_shades_stacks_and_other_layers():
    options = {"shade": True, "hatch_ties": True, "misclassified": True, "points": False, "resolution": 16}
    test = [[1, 1], [1, 1]], ["cat", "cat"]
    plot = kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=2, test=test, bayes=lambda X: X[:, 0] / 3, **options)
    assert get_legend_labels(plot) == [
        *("cat", "dog", "100% of the vote", "50% of the vote", "2 points"),
        *("tied vote", "Bayes boundary", "test point", "misclassified"),
    ]
