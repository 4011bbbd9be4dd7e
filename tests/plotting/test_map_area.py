"""In a figure of an explicit size, the maps get most of the area."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import knnviz as kv
from knnviz.plotting.layout.solver import LayoutSolver
from knnviz.plotting.text import wrap_text
from tests.plotting.helpers import assert_text_fits, get_panel_area_fraction

COLUMN = (3.3, 2.6)
KS = [1, 3, 5, 15, 30, 60]


def create_data(range_ratio=1.0):
    """Return three classes whose y range is `range_ratio` times their x range."""
    X, y = kv.datasets.blobs(3, 30)
    X = (X - X.min()) / (X.max() - X.min()) * [30, 30 * range_ratio] + [30, 170]
    X.columns = ["bill_length_mm", "flipper_length_mm"]
    return X, y.map({"A": "Adelie", "B": "Chinstrap", "C": "Gentoo"}).rename("species")


def plot_map(range_ratio=1.0, **options):
    return kv.plot_regions(*create_data(range_ratio), resolution=16, **options)


def get_legend_strings(plot):
    return [text.get_text() for text in plot.artists[0]["legend"].get_texts()]


@pytest.mark.parametrize("figsize", [COLUMN, (3.3, 3.3)])
@pytest.mark.parametrize(
    ("range_ratio", "options"),
    [(1, {}), (2, {}), (0.5, {}), (2, {"scale": "standard"}), (2, {"context": "poster"})],
)
def test_map_has_over_half_of_the_area(range_ratio, options, figsize):
    plot = plot_map(range_ratio, figsize=figsize, **options)
    assert_text_fits(plot.figure)
    assert get_panel_area_fraction(plot.figure) > 0.5
    assert plot.ax.xaxis.label.get_fontsize() >= 7


def test_default_aspect_is_auto_only_if_all_models_scale_the_feature_axes():
    assert plot_map(scale="standard").ax.get_aspect() == "auto"
    assert plot_map(scale="standard", view="pca").ax.get_aspect() == 1
    comparison = kv.compare(*create_data(), scale=["standard", None], resolution=16, scores=False)
    assert [ax.get_aspect() for ax in comparison.axes.flat] == [1, 1]


def test_limits_are_extended_at_equal_aspect_and_follow_a_resize():
    plot = plot_map(figsize=COLUMN)
    plot.figure.draw_without_rendering()
    assert plot.ax.get_aspect() == 1
    assert plot.ax.get_ylim() == pytest.approx(plot.regions.mesh.ylim)
    assert plot.ax.viewLim.width > 1.2 * plot.ax.viewLim.height
    assert plot.renderer.visible_scene.mesh.xlim == pytest.approx(plot.ax.get_xlim())
    plot.figure.set_size_inches(3.3, 5)
    plot.figure.draw_without_rendering()
    assert plot.ax.get_xlim() == pytest.approx(plot.regions.mesh.xlim)
    assert get_panel_area_fraction(plot.figure) > 0.5


@pytest.mark.parametrize("options", [{"aspect": "equal"}, {"xlim": (28, 62)}, {"margin": 0}])
def test_explicit_options_keep_the_limits_and_the_aspect(options):
    plot = plot_map(2, figsize=COLUMN, **options)
    assert plot.ax.get_aspect() == 1
    assert plot.ax.get_xlim() == pytest.approx(plot.regions.mesh.xlim)
    assert plot.ax.get_ylim() == pytest.approx(plot.regions.mesh.ylim)


@pytest.mark.parametrize(("name", "value"), [("xlim", (40, 50)), ("aspect", 1), ("xmargin", 0.3)])
def test_later_axes_settings_are_kept_in_a_refit(name, value):
    plot = plot_map(2.5, figsize=COLUMN)
    plot.ax.set(**{name: value})
    plot.figure.set_size_inches(4, 3)
    plot.figure.draw_without_rendering()
    assert getattr(plot.ax, f"get_{name}")() == value


def test_later_log_scale_removes_the_extension():
    plot = plot_map(figsize=COLUMN)
    plot.ax.set_xscale("log")
    plot.figure.draw_without_rendering()
    assert (plot.ax.get_aspect(), plot.ax.margins()) == ("auto", plot.regions.mesh.margins)


def test_markers_and_lines_are_scaled_to_the_final_axes():
    narrow, wide = (plot_map(2, figsize=COLUMN, aspect=aspect).artists for aspect in ("equal", "auto"))
    assert narrow["points"][0].get_sizes()[0] < 0.7 * wide["points"][0].get_sizes()[0]
    assert narrow["boundary"].get_linewidth() < wide["boundary"].get_linewidth()
    assert plot_map(figsize=COLUMN, scatter_kws={"s": 30}).artists["points"][0].get_sizes() == pytest.approx(
        30
    )


def test_legend_title_is_inline_below_a_small_map():
    plot = plot_map(0.5, figsize=COLUMN)
    plot.figure.draw_without_rendering()
    legend = plot.ax.get_legend()
    title, *labels = (text.get_window_extent() for text in (legend.get_title(), *legend.get_texts()))
    assert all(title.x1 < label.x0 and title.containsy(label.intervaly.mean()) for label in labels)


def test_overlay_is_refitted():
    first = plot_map(2, k=1, fill=False, figsize=(3.3, 3.3))
    second = plot_map(2, k=45, fill=False, ax=first.ax)
    assert_text_fits(second.figure)
    assert get_panel_area_fraction(second.figure) > 0.5
    assert second.renderer.theme.line_width == pytest.approx(first.renderer.theme.line_width)


def test_default_figure_grows_for_the_legend_of_an_overlay():
    first = plot_map(0.5, k=1, fill=False)
    width = first.ax.bbox.width
    plot_map(0.5, k=45, weights="distance", fill=False, ax=first.ax)
    assert_text_fits(first.figure)
    assert first.ax.bbox.width == pytest.approx(width, rel=0.02)


def test_overlay_without_view_takes_the_earlier_projection():
    first = kv.plot_regions(*kv.datasets.iris(), k=1, view="lda", fill=False, resolution=16)
    second = kv.plot_regions(
        *kv.datasets.iris(), k=45, scale="standard", fill=False, ax=first.ax, resolution=16
    )
    assert second.renderer.scene.projection is first.renderer.scene.projection
    assert second.renderer.scene.params.k == 45


@pytest.mark.parametrize(("range_ratio", "scale"), [(2, "standard"), (2, None), (1, None)])
def test_small_panels_have_compact_titles(range_ratio, scale):
    plot = kv.compare(*create_data(range_ratio), k=KS, scale=scale, resolution=16, figsize=COLUMN)
    assert_text_fits(plot.figure)
    assert get_panel_area_fraction(plot.figure) > 0.42
    expected_titles = [f"k = {k}: {score:.1%}" for k, score in zip(KS, plot.scores.values(), strict=True)]
    assert [ax.get_title() for ax in plot.axes.flat] == expected_titles


def test_shared_settings_appear_once_and_stay_in_the_keys():
    plot = kv.compare(*create_data(), k=[1, 5], scale="standard", resolution=16, scores=False)
    assert [ax.get_title() for ax in plot.axes.flat] == ["k = 1", "k = 5"]
    assert plot.figure.get_supxlabel() == "All panels: standardised."
    assert list(plot.scores) == ["k = 1, standardised", "k = 5, standardised"]


def test_long_name_breaks_at_an_underscore():
    assert wrap_text("flipper_length_mm", 16, 3) == "flipper_length_\nmm"


def test_shading_legend_and_footnote_describe_every_panel():
    models = {"rbf": SVC(), "linear": SVC(kernel="linear"), "lr": LogisticRegression()}
    plot = kv.compare(*kv.datasets.moons(), k=15, models=models, shade=True, resolution=16, scores=False)
    assert {"80% of the vote", "margin m/2", "probability 75%"} < set(get_legend_strings(plot))
    footnote = " ".join(plot.figure.get_supxlabel().split())
    assert "share of the vote (kNN)" in footnote and "probability (lr)" in footnote
    for panel in plot.panels[1:3]:
        assert f"m = {panel.scene.predictor.margin_scale:g} ({panel.name})" in footnote


def test_shading_legend_distinguishes_class_counts():
    datasets = {"two": kv.datasets.moons(), "three": kv.datasets.blobs(3)}
    labels = get_legend_strings(kv.compare(datasets, k=5, shade=True, resolution=16, scores=False))
    assert {"100% of the vote", "60% of the vote (2 classes)"} < {" ".join(label.split()) for label in labels}


def test_shading_legend_spans_the_vote_fractions_of_all_panels():
    plot = kv.compare(*kv.datasets.moons(), k=[1, 3, 5], shade=True, resolution=16, scores=False)
    assert get_legend_strings(plot)[-3:] == [f"{percent}% of the vote" for percent in (100, 80, 60)]


def test_error_curve_is_fitted_once(monkeypatch):
    refit_flags, solve_layout = [], LayoutSolver.solve_layout

    def record_layout(solver, *arguments):
        refit_flags.append(solver._context.is_refit)
        return solve_layout(solver, *arguments)

    monkeypatch.setattr(LayoutSolver, "solve_layout", record_layout)
    kv.score_k(*kv.datasets.iris()).plot().to_bytes()
    assert np.count_nonzero(refit_flags) == 1


@pytest.mark.parametrize(("class_count", "ncols"), [(2, None), (3, 3), (4, None)])
def test_probability_panels_have_about_half_of_a_column(class_count, ncols):
    data = kv.datasets.blobs(class_count, 30)
    plot = kv.plot_probabilities(*data, figsize=COLUMN, ncols=ncols, resolution=16)
    assert_text_fits(plot.figure)
    assert get_panel_area_fraction(plot.figure) > 0.48
    colorbar_box, legend_box = (
        artist.get_window_extent() for artist in (plot.artists[0]["colorbar"].ax, plot.artists[0]["legend"])
    )
    assert legend_box.x1 < colorbar_box.x0 and legend_box.y0 < colorbar_box.y1 < plot.ax.bbox.y0
