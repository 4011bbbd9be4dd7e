"""The panels of `plot_probabilities`."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import knnviz as kv
from knnviz.plotting.colors import compute_lightness

X, y = kv.datasets.blobs(3, 15, spread=1.2)


def create_plot(**options):
    return kv.plot_probabilities(X, y, resolution=12, **options)


def read_probabilities(plot, ax, points):
    """Return the colorbar's value for the rendered color at each of `points`."""
    plot.figure.canvas.draw()
    image = np.asarray(plot.figure.canvas.buffer_rgba())[::-1, :, :3]
    columns, rows = ax.transData.transform(points).astype(int).T
    colors = 255 * plot.artists[0]["colorbar"].cmap(np.arange(256))[:, :3]
    return np.linalg.norm(image[rows, columns, None] - colors, axis=2).argmin(axis=1) / 255


@pytest.mark.parametrize("is_external", [False, True])
def test_colors_show_each_class_probability_also_after_a_zoom(is_external):
    model = (LogisticRegression() if is_external else KNeighborsClassifier(7)).fit(X.to_numpy(), y)
    order = list(model.classes_[::-1])
    options = {"model": model} if is_external else {"k": 7}
    plot = create_plot(**options, class_order=order, points=False, boundary=False)
    assert plot.classes == order == [ax.get_title() for ax in plot.axes.flat]
    assert plot.artists[0]["colorbar"].ax.get_ylabel() == (
        "probability" if is_external else "share of the vote"
    )
    for xlim in (plot.ax.get_xlim(), (9, -7)):
        plot.ax.set_xlim(xlim)
        plot.figure.canvas.draw()
        [scene] = {renderer.visible_scene for renderer in plot.maps}
        assert scene.mesh.xlim == pytest.approx(sorted(xlim))
        points = np.column_stack([scene.mesh.x, scene.mesh.y])[1:-1]
        for ax, expected in zip(plot.axes.flat, model.predict_proba(points).T[::-1], strict=True):
            assert read_probabilities(plot, ax, points) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("dark", [False, True])
def test_default_colormap_is_uniform_in_lightness(dark):
    colorbar = create_plot(dark=dark).artists[0]["colorbar"]
    lightness = compute_lightness(colorbar.cmap(np.linspace(0, 1, 11))[:, :3])
    steps = np.diff(lightness)
    assert (colorbar.vmin, colorbar.vmax) == (0, 1) and abs(steps.sum()) > 55
    assert steps == pytest.approx(np.full(10, steps.mean()), rel=0.2)


def test_points_of_the_panel_class_are_largest():
    plot = create_plot(ncols=2)
    assert plot.axes.shape == (2, 2) and plot.axes[1, 1] is None
    for label, artists in zip(plot.classes, plot.artists, strict=True):
        others, own = artists["points"]
        assert sorted(own.get_offsets().tolist()) == sorted(X[y == label].to_numpy().tolist())
        assert len(others.get_offsets()) == 30 and 2 * others.get_sizes()[0] < own.get_sizes()[0]


def test_wide_data_has_a_caption_and_is_not_faded():
    iris = kv.datasets.iris()
    plot = kv.plot_probabilities(*iris, view=iris[0].to_numpy()[:, 2:], resolution=12, legend=False)
    assert 0.8 < plot.agreement <= 1 and plot.figure.get_supxlabel()
    assert not {"fade", "legend", "colorbar"} & set(plot.artists[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": LinearSVC().fit(X, y)}, "LinearSVC gives no probabilities"),
        ({"model": lambda points: np.where(points[:, 0] > 0, "A", "B")}, "must have predict_proba"),
        ({"model": LogisticRegression().fit(X, y), "k": 3}, "got both"),
        ({"shade": True}, "shows a probability"),
        ({"legend": "regions"}, "legend must be"),
        ({"cmap": "nope"}, "colormap"),
        ({"ncols": 1.5}, "ncols must be"),
    ],
)
def test_invalid_arguments_raise_and_leave_no_figure(options, message):
    figure_numbers = plt.get_fignums()
    with pytest.raises(kv.InputError, match=message):
        create_plot(**options)
    assert plt.get_fignums() == figure_numbers


def test_horizontal_colorbar_has_the_decimal_symbol_of_the_language():
    plot = kv.plot_probabilities(*kv.datasets.moons(), figsize=(3.3, 4), resolution=8, language="ru")
    assert [label.get_text() for label in plot.figure.axes[-1].get_xticklabels()] == ["0", "0,5", "1"]
