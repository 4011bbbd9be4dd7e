"""The step curve and the surface of `plot_regression`."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import knnviz as kv
from tests.plotting.helpers import find_artist, get_colors_at, to_rgb255
from tests.plotting.test_images import compare_to_baseline

POINTS = np.random.default_rng(0).uniform(-2, 2, (60, 3))
VALUES = np.sin(2 * POINTS[:, 0]) + POINTS[:, 1] / 3
CLASSIFICATION_OPTIONS = ("colors", "shade", "hatch_ties", "misclassified", "bayes")


def create_plot(feature_count, **options):
    return kv.plot_regression(POINTS[:, :feature_count], VALUES, **{"resolution": 128} | options)


@pytest.mark.parametrize("feature_count", [1, 2, 3])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_every_cell_is_the_mean_of_its_neighbors(feature_count, weights):
    scene = create_plot(
        feature_count, weights=weights, view="pca" if feature_count == 3 else None
    ).renderer.scene
    reference = KNeighborsRegressor(weights=weights).fit(POINTS[:, :feature_count], VALUES)
    assert scene.regions.values.ravel() == pytest.approx(
        reference.predict(scene.projection.unproject(scene.mesh.points()))
    )


def test_steps_are_vertical_at_midpoints():
    vertices = find_artist(kv.plot_regression([0, 1, 3], [1, 5, 2], k=1), "curve").get_path().vertices
    segments = np.diff(vertices, axis=0)
    assert not segments.all(axis=1).any()
    assert vertices[1:][segments[:, 1] != 0] == pytest.approx(np.array([[0.5, 5], [2, 2]]), abs=0.004)


def test_surface_points_and_colorbar_use_one_norm():
    X, y = [[0, 0], [4, 0], [0, 4]], [10, 20, 50]
    plot = kv.plot_regression(X, y, k=1)
    expected = to_rgb255(plt.get_cmap("viridis")([0.0, 0.25, 1.0]))
    for positions in (X, [[1, 1], [3, 1], [1, 3]]):
        plot.to_bytes()
        assert np.abs(get_colors_at(plot, positions) - expected).max() <= 1
    assert plot.renderer.colorbar.ax.get_ylim() == (10, 50)


@pytest.mark.parametrize("feature_count", [1, 2])
def test_set_scene_with_new_k_matches_new_plot(feature_count):
    plot, expected_plot = create_plot(feature_count, k=1), create_plot(feature_count, k=40)
    plot.renderer.set_scene(plot.renderer.scene.with_k(40))
    assert plot.to_bytes(dpi=50) == expected_plot.to_bytes(dpi=50)
    assert plot.ax.get_title() == "k = 40"


def test_colorbar_covers_predictions_of_external_model():
    X, y = [[0, 0], [1, 0], [0, 1]], [0, 1, 1]
    plot = kv.plot_regression(X, y, model=LinearRegression().fit(X, y), resolution=50)
    assert plot.renderer.colorbar.ax.get_ylim() == (plot.regions.values.min(), plot.regions.values.max())


def test_explicit_limits_literal_names_and_constant_target():
    plot = kv.plot_regression({"$x$": [0, 1], "$5 to $9": [3, 3]}, "$5 to $9", ylim=(-1, 9))
    assert (plot.ax.get_ylim(), plot.ax.get_ylabel()) == ((-1, 9), "$5 to $9")
    assert kv.plot_regression([[0, 0], [1, 1]], [3, 3]).renderer.colorbar.ax.get_ylim() == (1.5, 4.5)


def test_colorbar_in_existing_axes_does_not_overlap_next_axes():
    figure, (left_ax, right_ax) = plt.subplots(1, 2, figsize=(9, 4))
    colorbar_ax = create_plot(2, ax=left_ax).renderer.colorbar.ax
    figure.draw_without_rendering()
    assert colorbar_ax.get_tightbbox().x1 < right_ax.get_tightbbox().x0
    assert colorbar_ax.bbox.height == pytest.approx(left_ax.bbox.height)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({name: True}, f"{name}=: it applies only to classification") for name in CLASSIFICATION_OPTIONS),
        ({"palette": "nope"}, "must be a colormap"),
        ({"view": "lda"}, "got a continuous target"),
        ({"model": SVC().fit(POINTS[:, :2], VALUES > 0)}, "use plot_regions"),
    ],
)
def test_invalid_options_raise_without_opening_figure(options, message):
    with pytest.raises(kv.InputError, match=message):
        create_plot(2, **options)
    assert not plt.get_fignums()


@compare_to_baseline
def test_regression_curve():
    return create_plot(1, resolution=512, test=([-1, 0.5], [0, 0])).figure


@compare_to_baseline
def test_regression_surface():
    return create_plot(2).figure
