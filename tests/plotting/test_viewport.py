"""The pixel at a position has the color of the model's prediction there, for any limits and scales."""

import pickle
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import QuadMesh
from PIL import Image
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import knnviz as kv
from knnviz.plotting.draw_hook import find_renderers
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, find_artist, get_legend_labels, to_rgb255

NO_OVERLAYS = {"points": False, "boundary": False}
RNG = np.random.default_rng(0)
POSITIVE_X = 10 ** RNG.uniform(-2, 3, (80, 2))
POSITIVE_Y = np.where(POSITIVE_X.prod(axis=1) > 10, "large", "small")


def render_figure(figure):
    """Return the RGB pixels from `savefig`, with row 0 at the bottom."""
    file = BytesIO()
    figure.savefig(file, format="png", dpi=figure.dpi)
    return np.asarray(Image.open(file).convert("RGB"))[::-1].astype(int)


def sample_pixels(ax, predict):
    """Return the colors of a lattice of pixels, and the predictions, where those are locally constant."""
    image = render_figure(ax.figure.figure)
    fractions = np.stack(np.meshgrid(*[np.linspace(0.04, 0.96, 18)] * 2), axis=-1).reshape(-1, 2)
    pixels = ax.transAxes.transform(fractions).astype(int)
    offsets = np.array([(0, 0), *((x, y) for x in (-2, -1, 0, 1, 2) for y in (-2, -1, 0, 1, 2))])
    positions = ax.transData.inverted().transform((pixels + 0.5 + offsets[:, None]).reshape(-1, 2))
    predictions = np.asarray(predict(positions)).reshape(len(offsets), -1)
    is_interior = (predictions == predictions[0]).all(axis=0)
    assert is_interior.mean() > 0.3
    return image[pixels[:, 1], pixels[:, 0]][is_interior], predictions[0][is_interior]


def assert_pixels_match_model(ax, predict, min_fraction=1.0):
    colors, labels = sample_pixels(ax, predict)
    style = find_renderers([ax])[-1].style
    expected = to_rgb255(style.fills)[[style.names.index(str(label)) for label in labels]]
    assert (colors == expected).all(axis=1).mean() >= min_fraction


def draw_regions(X, y, **options):
    return kv.plot_regions(X, y, **options, **NO_OVERLAYS).ax


def draw_comparison(X, y, k, **options):
    return kv.compare(X, y, k=[k, 1], **options, **NO_OVERLAYS).axes[0, 0]


def draw_pairs(X, y, **options):
    return kv.plot_pairs(X, y, resolution=512, **options, **NO_OVERLAYS).ax


def draw_animation_frame(X, y, k, **options):
    animation = kv.animate_k(X, y, [1, k], **options, **NO_OVERLAYS)
    animation.frame_sequence.set_frame(1)
    return animation.figure.axes[0]


def draw_explorer(X, y, **options):
    ax = kv.explore(X, y, show=False, hatch_ties=False, boundary=False, **options).ax
    for points in find_renderers([ax])[0].point_artists:
        points.set_visible(False)
    return ax


VIEW_CHANGES = {
    "none": lambda ax: None,
    "log": lambda ax: ax.set(xscale="log", yscale="log"),
    "log x": lambda ax: ax.set_xscale("log"),
    "symlog": lambda ax: ax.set_yscale("symlog", linthresh=0.5),
    "square root": lambda ax: (ax.set_xlim(0, 60), ax.set_xscale("function", functions=(np.sqrt, np.square))),
    "inverted": lambda ax: (ax.invert_xaxis(), ax.invert_yaxis()),
    "zoomed": lambda ax: ax.set(xlim=(2, 6), ylim=(2, 5)),
    "widened": lambda ax: ax.set(xlim=(-100, 150), ylim=(-80, 120)),
}


@pytest.mark.parametrize(
    "draw", [draw_regions, draw_comparison, draw_pairs, draw_animation_frame, draw_explorer]
)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 1000),
    change=st.sampled_from(list(VIEW_CHANGES)),
    metric=st.sampled_from(["euclidean", "manhattan", "cosine"]),
    xscale=st.sampled_from([None, None, "log"]),
)
def test_pixels_have_the_color_of_the_prediction(draw, seed, change, metric, xscale):
    X = np.exp(np.random.default_rng(seed).normal(1.3, 0.9, (30, 2)))
    y = np.array(["a", "b", "c"])[np.argsort(np.argsort(X[:, 0] / X[:, 1])) // 10]
    model = kv.KNNClassifier(3, metric=metric).fit(X, y)
    ax = draw(X, y, k=3, metric=metric, xscale=None if change in ("widened", "square root") else xscale)
    VIEW_CHANGES[change](ax)
    assert_pixels_match_model(ax, model.predict)
    plt.close("all")


@pytest.mark.parametrize("change", VIEW_CHANGES)
def test_each_view_change_recomputes_the_regions(change):
    X = np.exp(np.random.default_rng(1).normal(1.3, 0.9, (30, 2)))
    y = X[:, 0] > X[:, 1]
    ax = draw_regions(X, y, k=1)
    VIEW_CHANGES[change](ax)
    assert_pixels_match_model(ax, kv.KNNClassifier(1).fit(X, y).predict)


@pytest.mark.parametrize("scale", [None, "standard"])
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), change=st.sampled_from(list(VIEW_CHANGES)))
def test_surface_pixels_have_the_color_of_the_predicted_value(scale, seed, change):
    X = np.exp(np.random.default_rng(seed).normal(1.3, 0.9, (12, 2)))
    y = np.log(X).sum(axis=1)
    plot = kv.plot_regression(X, y, k=1, scale=scale, points=False)
    VIEW_CHANGES[change](plot.ax)
    colors, values = sample_pixels(plot.ax, kv.KNNRegressor(1, scale=scale).fit(X, y).predict)
    assert np.abs(colors - to_rgb255(plot.renderer.style.cmap(plot.renderer.style.norm(values)))).max() <= 3
    plt.close("all")


@pytest.mark.parametrize("change", ["none", "log", "widened"])
def test_explanation_pixels_have_the_color_of_the_prediction(change):
    explanation = kv.explain(POSITIVE_X, POSITIVE_Y, [100, 100], k=1)
    ax = explanation.plot(regions=True, table=False, zoom=False, **NO_OVERLAYS).ax
    ax.findobj(lambda artist: artist.get_gid() == "outline")[0].set_visible(False)
    VIEW_CHANGES[change](ax)
    predict = kv.KNNClassifier(1).fit(POSITIVE_X, POSITIVE_Y).predict
    assert_pixels_match_model(ax, predict, min_fraction=0.9)  # the query, spokes and labels cover some


def test_widening_a_zoomed_explanation_reveals_all_points():
    plot = kv.explain(POSITIVE_X, POSITIVE_Y, [1, 1], k=3).plot(zoom=True, table=False)
    [renderer] = find_renderers([plot.ax])
    assert sum(len(points.get_offsets()) for points in renderer.point_artists) < len(POSITIVE_X)
    plot.ax.set(xlim=(-10, 1100), ylim=(-10, 1100))
    first_image = render_figure(plot.figure)
    assert sum(len(points.get_offsets()) for points in renderer.point_artists) == len(POSITIVE_X)
    assert np.abs(first_image - render_figure(plot.figure)).mean() < 0.5  # only the z-order may differ


def test_log_axes_set_before_the_call_select_the_mesh():
    _, ax = plt.subplots(subplot_kw={"xscale": "log", "yscale": "log"})
    plot = kv.plot_regions(POSITIVE_X, POSITIVE_Y, k=3, ax=ax, **NO_OVERLAYS)
    assert np.allclose(np.diff(np.log(plot.regions.mesh.x), 2), 0)
    assert_pixels_match_model(ax, kv.KNNClassifier(3).fit(POSITIVE_X, POSITIVE_Y).predict)


@pytest.mark.parametrize("limits", [{}, {"xlim": (-50, 1100)}])
def test_log_axes_set_after_the_call_show_all_points_at_a_usable_aspect(limits):
    plot = kv.plot_regions(POSITIVE_X, POSITIVE_Y, **limits)
    plot.ax.set_xscale("log")
    render_figure(plot.figure)
    assert plot.ax.bbox.count_contains(plot.ax.transData.transform(POSITIVE_X)) == len(POSITIVE_X)
    assert plot.ax.get_xlim()[0] > POSITIVE_X.min() / 10
    assert 0.5 < plot.ax.bbox.width / plot.ax.bbox.height < 2


def test_log_scale_set_later_adapts_shared_axes_that_are_drawn_first():
    plot = kv.plot_pairs(POSITIVE_X, POSITIVE_Y, resolution=16)
    plot.ax.set(xscale="log", yscale="log")
    assert np.array_equal(render_figure(plot.figure), render_figure(plot.figure))
    assert plot.figure.axes[0].get_xlim()[0] > 0


def test_log_scale_rejects_nonpositive_values():
    with pytest.raises(kv.InputError, match=r"xscale='log' needs values above 0; got 2 outside.*'symlog'"):
        kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, xscale="log")
    with pytest.raises(kv.InputError, match="yscale must be one of 'linear', 'log'"):
        kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, yscale="ln")


def fit_pipeline(function, X):
    return make_pipeline(FunctionTransformer(function), KNeighborsClassifier(3)).fit(X, POSITIVE_Y)


def test_positive_only_model_gets_log_axes_by_default():
    model = fit_pipeline(np.log, POSITIVE_X)
    ax = draw_regions(POSITIVE_X, POSITIVE_Y, model=model, resolution=400)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert_pixels_match_model(ax, model.predict)


def test_margin_and_widened_view_stop_at_the_domain_of_the_model():
    X = np.floor(POSITIVE_X)  # with zeros, which a log axis cannot display
    plot = kv.plot_regions(X, POSITIVE_Y, model=fit_pipeline(np.sqrt, X), resolution=64, **NO_OVERLAYS)
    assert (plot.ax.get_xscale(), plot.ax.get_xlim()[0]) == ("linear", 0)
    plot.ax.set_xlim(-1000, 1000)
    image = render_figure(plot.figure)
    (left, row), (right, _) = plot.ax.transData.transform([(-500, 500), (500, 500)]).astype(int)
    assert (image[row, left] == 255).all()
    assert (image[row, right] == to_rgb255(plot.renderer.style.fills[0])).all()


def test_explicit_step_keeps_its_cell_size_and_alignment():
    plot = kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, step=0.25)
    assert plot.ax.get_xlim() == pytest.approx(plot.regions.mesh.xlim)
    plot.ax.set_xlim(-5, 9)
    render_figure(plot.figure)
    mesh = plot.renderer.visible_scene.mesh
    assert mesh.step == pytest.approx((0.25, 0.25))
    assert mesh.xlim[0] <= -5 < 9 <= mesh.xlim[1]
    assert np.abs(mesh.x - plot.regions.mesh.x[0]).min() < 1e-9


def test_zooming_keeps_the_artists_their_styles_and_the_result():
    plot = kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1)
    cells, boundary, mesh = find_artist(plot, "regions"), find_artist(plot, "boundary"), plot.regions.mesh
    boundary.set(color="red", linewidth=4)
    plot.ax.set_ylim(-5, 5)
    render_figure(plot.figure)
    assert isinstance(cells, QuadMesh) and cells is find_artist(plot, "regions")
    assert (cells.get_coordinates()[..., 1].min(), np.nanmax(boundary.get_ydata())) == (-5, 5)
    assert (boundary.get_color(), boundary.get_linewidth(), plot.regions.mesh) == ("red", 4, mesh)


def test_bayes_line_and_region_labels_follow_the_limits():
    def compute_probability(points):
        return np.clip(points[:, 0] / 3, 0, 1)

    plot = kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, bayes=compute_probability, legend="regions")
    plot.ax.set(xlim=(0.5, 2.5), ylim=(5, 7))
    first_image = render_figure(plot.figure)
    bayes_y = find_artist(plot, "bayes").get_ydata()
    assert (np.nanmin(bayes_y), np.nanmax(bayes_y)) == (5, 7)
    positions = {label.get_text(): label.get_position() for label in plot.renderer.labels}
    assert 0.5 < positions["cat"][0] < 1.5 < positions["dog"][0] < 2.5
    assert 5 < positions["cat"][1] < 7
    assert np.array_equal(first_image, render_figure(plot.figure))


def test_class_that_appears_only_in_a_wider_view_is_added_to_the_legend():
    def classify_points(points):
        return np.select([points[:, 0] > 6, points[:, 0] > 1.5], ["bird", "dog"], "cat")

    plot = kv.plot_regions(
        FOUR_POINTS, FOUR_LABELS, model=classify_points, resolution=400, aspect="auto", **NO_OVERLAYS
    )
    colors = dict(zip(plot.renderer.style.names, plot.renderer.style.colors.tolist(), strict=True))
    plot.ax.set_xlim(-1, 10)
    assert_pixels_match_model(plot.ax, classify_points)
    assert get_legend_labels(plot) == ["cat", "dog", "bird"]
    assert plot.renderer.style.colors[1:].tolist() == [colors["cat"], colors["dog"]]


def test_color_scale_grows_with_the_values_in_view():
    X = RNG.uniform(0, 1, (20, 2))
    model = LinearRegression().fit(X, X[:, 0])
    plot = kv.plot_regression(X, X[:, 0], model=model, resolution=100)
    plot.ax.set_xlim(-2, 3)
    render_figure(plot.figure)
    assert plot.renderer.colorbar.ax.get_ylim() == pytest.approx((-2, 3), abs=0.03)


def test_one_feature_figures_follow_the_axes():
    x = np.geomspace(0.01, 1000, 30)
    strip = kv.plot_regions(x, x > 1, k=1, xscale="log", **NO_OVERLAYS)
    strip.ax.set(xlim=(0.1, 10), ylim=(-1, 2))
    model = kv.KNNClassifier(1).fit(x[:, None], x > 1)
    assert_pixels_match_model(strip.ax, lambda points: model.predict(points[:, :1]))

    curve = kv.plot_regression(x, x**2, k=1, xscale="log", yscale="log")
    curve.ax.set_xlim(0.009, 0.0101)
    render_figure(curve.figure)
    assert curve.ax.get_yscale() == "log"
    assert find_artist(curve, "curve").get_ydata() == pytest.approx(np.full(1025, 1e-4))


def test_figure_of_an_unpicklable_model_can_be_pickled():
    plot = kv.plot_regions(
        FOUR_POINTS, FOUR_LABELS, model=lambda points: np.where(points[:, 0] > 1, "dog", "cat"), resolution=32
    )
    assert np.array_equal(render_figure(plot.figure), render_figure(pickle.loads(pickle.dumps(plot.figure))))


def test_positive_only_model_of_wide_data_gets_an_embedding():
    X = np.column_stack([POSITIVE_X, POSITIVE_X.sum(axis=1)])
    model = fit_pipeline(np.log, X)
    assert kv.plot_regions(X, POSITIVE_Y, model=model, resolution=32).ax.get_xlabel() == "t-SNE 1"
    with pytest.raises(kv.InputError, match="rejects points of the view='pca' plane"):
        kv.plot_regions(X, POSITIVE_Y, model=model, view="pca")
